use std::fs;

use serde_json::Value;

use crate::{Folder, run};

/// Guinier's law for a radius of gyration of 30 Å, as a spreadsheet in Paris saves it.
fn guinier(scale: f64) -> String {
    let row = |step: u8| {
        let q = 0.002 * f64::from(step);
        let intensity = scale * (-(30.0 * q).powi(2) / 3.0).exp() + 0.5;
        format!("{:.3};{intensity:.6};{:.6}\r\n", 10.0 * q, 0.01 * intensity).replace('.', ",")
    };
    format!("Lysozyme\r\nq (1/nm);I;dI\r\n{}", (1..=40).map(row).collect::<String>())
}

fn folder(text: &str) -> Folder {
    let folder = Folder::new();
    fs::write(folder.path("data.csv"), text).unwrap();
    folder
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[test]
fn a_fit_is_printed_saved_and_drawn() {
    let folder = folder(&guinier(8.0));
    let table = folder.prints(&words(
        "fit data.csv -m guinier --start rg=20 --bounds rg=5: --fix background=0.5 --q-max 0.061 -o out -o out.svg",
    ));
    let rg = table.lines().find(|line| line.starts_with("rg")).unwrap();
    assert!(
        rg.contains(" 30.00")
            && rg.contains('±')
            && table.contains("28 degrees of freedom")
            && table.contains("status: converged"),
        "{table}"
    );

    let json: Value = serde_json::from_slice(&fs::read(folder.path("out.json")).unwrap()).unwrap();
    assert_eq!((&json["version"], &json["varied"]), (&1.into(), &["scale", "rg"].into()));
    assert!((json["parameters"]["scale"]["value"].as_f64().unwrap() - 8.0).abs() < 1e-3);
    let curve = fs::read_to_string(folder.path("out.csv")).unwrap();
    let last: Vec<f64> = curve.lines().nth(30).unwrap().split(',').map(|cell| cell.parse().unwrap()).collect();
    assert!((last[0] - 0.06).abs() < 1e-12 && (last[3] / last[1] - 1.0).abs() < 1e-4, "{curve}");
    assert!(fs::read(folder.path("out.png")).unwrap().starts_with(b"\x89PNG"));
    assert!(fs::read_to_string(folder.path("out.svg")).unwrap().contains("data.csv"));
}

#[test]
fn a_fit_gives_intervals_profiles_and_formulas() {
    let folder = folder(&guinier(8.0));
    let options =
        "--fix rg=30,background=0.5 --prior scale=8+-0.01 --minos --profile scale=7.9:8.1:3 --propagate 2*scale";
    let printed = folder.prints(&words(&format!("fit data.csv -m guinier {options} -o out.json")));
    // Each point tells the scale to 1% of its intensity.
    let weight = |step: u8| (0.01 * (8.0 + 0.5 * ((0.06 * f64::from(step)).powi(2) / 3.0).exp())).powi(-2);
    let error = ((1..=40).map(weight).sum::<f64>() + 1e4).powf(-0.5);
    let json: Value = serde_json::from_slice(&fs::read(folder.path("out.json")).unwrap()).unwrap();
    let upper = json["parameters"]["scale"]["asymmetric_error"]["upper"].as_f64().unwrap();
    let last: f64 = printed.split_whitespace().last().unwrap().parse().unwrap();
    assert!((upper / error - 1.0).abs() < 0.01 && (last / (0.1 / error).powi(2) - 1.0).abs() < 0.01, "{printed}");
    assert!(printed.contains(&format!("e1 ± {:.2e}", 2.0 * error)) && printed.contains("(-0.008"), "{printed}");
    folder.refuses(&words("fit data.csv -m guinier --prior rg=30"), &["NAME=MEAN+-SIGMA"]);
}

#[test]
fn a_fit_searches_and_converts_units() {
    let row = |step: u8| {
        let x = 0.2 * f64::from(step);
        let form = 3.0 * (x.sin() - x * x.cos()) / x.powi(3);
        // Spheres of 100 Å at a volume fraction of 0.01, in 1/m.
        format!("{},{},2\n", x / 10.0, 25e-4 * 4.0 / 3.0 * std::f64::consts::PI * 1e6 * form * form + 0.1)
    };
    let folder = folder(&format!("q (1/nm),I (1/m),dI (%)\n{}", (1..=100).map(row).collect::<String>()));
    let fitted = |option: &str| {
        let outcome = run(&mut folder.command(&words(&format!("fit data.csv -m sphere --json{option}"))));
        let json: Value = serde_json::from_str(&outcome.stdout).unwrap();
        ["radius", "scale"].map(|name| json["parameters"][name]["value"].as_f64().unwrap())
    };
    let [radius, scale] = fitted("");
    assert!((radius - 100.0).abs() < 1e-2 && (scale - 0.01).abs() < 1e-5, "{radius}, {scale}");
    assert!((fitted(" --no-search")[0] - 100.0).abs() > 10.0);
}

#[test]
fn several_data_sets_need_a_choice() {
    let folder = folder(&(guinier(8.0) + &guinier(3.0)));
    folder.refuses(&words("fit data.csv -m guinier"), &["1: line 3 (40 points)", "--dataset", "--joint"]);
    let listing = folder.prints(&words("fit data.csv --list"));
    assert!(
        listing.contains("2: line 45: 40 points of q, I, dI;") && listing.contains("line 43 is not used"),
        "{listing}"
    );
    for (choice, name) in [("--dataset 2", "scale"), ("--joint --separate scale", "scale[2]")] {
        let json: Value =
            serde_json::from_str(&folder.prints(&words(&format!("fit data.csv -m guinier --json {choice}")))).unwrap();
        assert!((json["parameters"][name]["value"].as_f64().unwrap() - 3.0).abs() < 1e-3, "{json}");
    }
}

#[test]
fn trouble_shows_in_the_messages_and_the_status() {
    let folder = folder(&guinier(8.0).replace("0,100;", "0,09;oops;1\r\n0,100;"));
    folder.refuses(&words("fit data.csv -m guinier"), &["data.csv", "line 7", "oops", "--skip-bad-rows"]);
    folder.refuses(&words("fit data.csv -m guinier -o data"), &["data.csv", "it is the data"]);
    folder.refuses(&words("fit data.csv -m guinier -o fit.pdf"), &["fit.pdf", ".json"]);
    folder.refuses(&words("fit data.csv -m guinier --bounds rg=5"), &["NAME=LOW:HIGH"]);

    let outcome = run(&mut folder.command(&words("fit data.csv -m guinier --skip-bad-rows --max-iterations 0")));
    assert!(outcome.status == Some(3) && outcome.stdout.contains("status: not converged"), "{}", outcome.stdout);
    assert!(outcome.messages[0].contains("line 7 is left out") && outcome.messages[1].contains("did not converge"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_cannot_be_saved_leaves_the_others_as_they_were() {
    let (folder, elsewhere) = (folder(&guinier(8.0)), Folder::new());
    folder.refuses(&words("fit data.csv -m guinier -o out -o ./out.json"), &["out.json", "twice"]);
    fs::write(folder.path("out.json"), "an earlier fit").unwrap();
    std::os::unix::fs::symlink("/dev/full", elsewhere.path("full.csv")).unwrap();
    let before = folder.contents();
    let outcome = run(folder.command(&words("fit data.csv -m guinier -o out.json -o")).arg(elsewhere.path("full.csv")));
    assert!(outcome.status == Some(1) && outcome.stdout.contains("status: converged"), "{:?}", outcome.messages);
    assert_eq!(folder.contents(), before);
}
