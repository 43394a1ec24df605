//! `ndgpu tune`, its files, and `--timings`.

use std::fs;

use serde_json::Value;

use crate::{Folder, Outcome, count, run};

fn with_tuning(folder: &Folder, arguments: &[&str]) -> Outcome {
    run(folder.command(arguments).env("NDGPU_TUNING", folder.path("tuning")))
}

fn tune(folder: &Folder, arguments: &[&str]) -> (Value, Vec<String>) {
    let outcome = with_tuning(folder, &[&["tune", "--json"], arguments].concat());
    assert_eq!(outcome.status, Some(0), "{:?}", outcome.messages);
    (serde_json::from_str(&outcome.stdout).unwrap(), outcome.messages)
}

#[test]
fn a_sweep_checks_each_candidate_and_saves_the_winners() {
    let folder = Folder::new();
    let (report, messages) = tune(&folder, &["stencil_plane"]);
    let attempts = report["attempts"].as_array().unwrap();
    assert_eq!((attempts.len(), &report["untried"], messages), (2, &0.into(), vec![]));
    assert!(attempts.iter().all(|attempt| attempt["speedup"].as_f64().unwrap() > 0.0), "{report}");
    let winner = attempts.iter().rfind(|attempt| attempt["kept"] == true).map(|attempt| &attempt["value"]);
    assert_eq!(report["choices"].get("stencil_plane_patch"), winner);
    assert_eq!(tune(&folder, &["--seconds=0", "--dry-run"]).0["choices"], report["choices"]);
}

#[test]
fn mistakes_are_refused_before_the_sweep() {
    let folder = Folder::new();
    assert!(with_tuning(&folder, &["tune", "warp"]).messages[0].contains("the parameters are: contract_tile"));
    assert!(run(folder.command(&["tune"]).env("NDGPU_TUNING", "OFF")).messages[0].contains("set NDGPU_TUNING"));
}

#[test]
fn a_good_file_is_used_and_a_damaged_or_stale_one_is_ignored() {
    let folder = Folder::new();
    let path = tune(&folder, &["--seconds=0"]).0["saved_to"].as_str().unwrap().to_owned();
    let good = fs::read_to_string(&path).unwrap().replace("\nend\n", "\nstencil_turns = 16\nend\n");
    let choices_from = |contents: &[u8]| {
        fs::write(&path, contents).unwrap();
        let (report, messages) = tune(&folder, &["--seconds=0", "--dry-run"]);
        (report["choices"].to_string(), messages)
    };
    for text in [good.clone(), format!("\u{feff}{}", good.replace('\n', "\r\n"))] {
        assert_eq!(choices_from(text.as_bytes()), (r#"{"stencil_turns":"16"}"#.into(), vec![]));
    }
    for (contents, cause) in [
        (good.replace("driver = ", "driver = old ").into_bytes(), "made for the driver"),
        (good.replace("tuning 1", "tuning 2").into_bytes(), "does not start with"),
        (good.replace("= 16", "= 0").into_bytes(), "stencil_turns cannot be"),
        (good.replace("stencil_turns", "turns").into_bytes(), "no tuning parameter"),
        (good.replace("\nend\n", "").into_bytes(), "cut short"),
        (vec![0xff; 100], "UTF-8"),
    ] {
        let (choices, messages) = choices_from(&contents);
        assert_eq!((choices.as_str(), messages.len()), ("{}", 1), "{cause}");
        assert!(messages[0].contains("warning: ignoring") && messages[0].contains(cause), "{}", messages[0]);
    }
}

#[test]
fn timings_name_the_kernels() {
    let folder = Folder::new().with("x.npy", &count(64), &[64]);
    for (arguments, kernel) in
        [(["einsum", "i->", "x.npy"], "reduce-"), (["stencil", "u[1] - u", "u=x.npy"], "stencil-")]
    {
        let output = folder.command(&arguments).arg("--timings").output().unwrap();
        let table = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && table.contains(kernel) && table.contains("MiB in use"), "{table}");
    }
}
