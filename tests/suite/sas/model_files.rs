//! Users' own models, and their mistakes.

use ndgpu::ErrorKind;
use ndgpu::sas::{Model, Parameter, Precision, Resolution, Table, load_model};

use super::{assert_within, by_precision, geometric, intensity, model_on, precisions, sinc, with, written};
use crate::support::{assert_error, device};

fn guides_files() -> Vec<&'static str> {
    let blocks = include_str!("../../../docs/scattering-models.md").split("```wgsl\n").skip(1);
    blocks.map(|rest| rest.split("```").next().unwrap()).collect()
}

#[test]
fn a_model_file_may_be_in_utf_16_or_have_comments_in_latin_1() {
    let (folder, text) = (temp_dir::TempDir::new().unwrap(), format!("{}// in Å\n", guides_files()[0]));
    let utf_16: Vec<u8> = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let latin_1 = [guides_files()[0].as_bytes(), b"// in \xc5\n"].concat();
    let [first, others @ ..] = [text.into_bytes(), utf_16, latin_1].map(|bytes| {
        std::fs::write(folder.child("ball.wgsl"), bytes).unwrap();
        let model = model_on(&device(), folder.child("ball.wgsl").to_str().unwrap(), Precision::Single);
        intensity(&model, &[&[0.01, 0.1]], None, &model.defaults(), 0.0)
    });
    assert_eq!(others, [first.clone(), first]);
}

#[test]
fn the_guides_models_load_from_files_and_match_the_built_in_ones() {
    let folder = temp_dir::TempDir::with_prefix("c++ @home").unwrap();
    let [ball, rod, graded, gas] = guides_files()[..] else { panic!("the guide has four files") };
    let save = |name: &str, text: &str| {
        std::fs::write(folder.child(name), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        folder.child(name).display().to_string()
    };
    let (q, pinhole) = (geometric(2e-3, 0.2, 40), Resolution::Pinhole { dq: vec![1e-3] });
    for precision in precisions() {
        let at = |name: &str, extra: &[_]| {
            let model = model_on(&device(), name, precision);
            let common = [("radius", 40.into()), ("radius_pd", 0.1.into()), ("radius_pd_n", 9.into())];
            let set = with(&model, &[&common[..], &[("sld", 2.into()), ("sld_solvent", 5.into())], extra].concat());
            intensity(&model, &[&q], Some(&pinhole), &set, 0.0)
        };
        let (tolerance, beta) = (by_precision(precision, 1e-4, 1e-10), [("structure_factor_mode", 1.into())]);
        let own = format!("{}@hardsphere", save("ball.wgsl", ball));
        assert_within(&at(&own, &beta), &at("sphere@hardsphere", &beta), tolerance, "ball");
        assert_within(&at(&save("rod.wgsl", rod), &[]), &at("cylinder", &[]), tolerance, "rod");
        let uniform = at(&save("graded.wgsl", graded), &[("steepness", 0.into())]);
        assert_within(&uniform, &at("sphere", &[]), tolerance, "graded");
        let thin = [("volfraction", 1e-4.into()), ("background", 0.into())];
        let own = format!("sphere@{}", save("gas.wgsl", gas));
        assert_within(&at(&own, &thin), &at("sphere@hardsphere", &thin), 1e-5, "gas");
    }
}

#[test]
fn one_source_is_exact_in_both_precisions() {
    let source = "const THIRD = 1.0 / 3.0 * PI; // sin(1.0) /* is no code
        /* fn Fq( /* nested */ 0.5 */
        fn cube(x: real) -> real { return 0.1 * x; }
        fn Iq(q: real, p: Parameters) -> real {
            let tenth = 1e-1;
            var total = select(.0, 0.7, q > 0.) + sqrt(2.0) * THIRD + pow(q, p.n) + cube(tenth);
            for (var i = 0u; i < 5u; i++) {
                total += gauss5(i).weight * square(square(gauss5(i).x + 1)) + gauss2(i % 2u).x;
            }
            return total * exp(-q);
        }";
    let table = Table { parameters: vec![Parameter::new("n", 2.5)], ..Table::default() };
    let constant = 0.7 + 2f64.sqrt() * std::f64::consts::FRAC_PI_3 + 0.01 + 6.4 - 3f64.sqrt().recip();
    let expected = (constant + 0.3f64.powf(2.5)) * (-0.3f64).exp() + 0.001;
    for precision in precisions() {
        let model = Model::new(source, table.clone(), precision, None).unwrap();
        let actual = intensity(&model, &[&[0.3]], None, &model.defaults(), 0.0);
        assert_within(&actual, &[expected], by_precision(precision, 1e-6, 1e-14), "literals");
    }
}

#[test]
fn invalid_points_leave_every_sum() {
    let table = "parameters = [{ name = 'r', default = 1, kind = 'volume' }]";
    let source = "fn valid(p: Parameters) -> bool { return p.r < 5; }
        fn form_volume(p: Parameters) -> real { return p.r; }
        fn Iq(q: real, p: Parameters) -> real { return sqrt(5 - p.r) * sinc(q); }";
    let model = written(table, source, Precision::Single).unwrap();
    let set = with(&model, &[("r", (vec![1.0, 9.0, 4.0], vec![1.0; 3]).into()), ("background", 0.into())]);
    assert_within(&intensity(&model, &[&[1.0]], None, &set, 0.0), &[0.6 * sinc(1.0)], 1e-6, "two of three");
}

#[test]
fn mistakes_show_the_users_own_line() {
    let function = |body: &str| format!("fn Iq(q: real, p: Parameters) -> real {{\n    {body}\n}}");
    for precision in precisions() {
        let line = "return 0.5 * sin(PI * q) * p.raduis;";
        let parts = ["model: line 6, column 34", "raduis", line];
        assert_error(written("", &function(line), precision), ErrorKind::Shader, &parts);
    }
    let fine = function("return q;");
    let row = |entries: &str| format!("parameters = [{{ {entries} }}]");
    let oriented = "fn Iqac(qab: real, qc: real, p: Parameters) -> real { return qc; }";
    let structure = "parameters = [{ name = 'radius_effective', default = 1 }, { name = 'volfraction', default = 0 }]";
    let cases: [(&str, &str, ErrorKind, &[&str]); 16] = [
        ("", &function("return 4/3 * PI * q;"), ErrorKind::Shader, &["line 6, column 12", "write 4.0 / 3.0"]),
        ("", &function("if q > 0 { return q;"), ErrorKind::Shader, &["line 5", "never closed"]),
        ("", &function("return q +;"), ErrorKind::Shader, &["line 6", "return q +;"]),
        ("", "fn Iq(q: real) -> real { return q; }", ErrorKind::Shader, &["fn Iq(q: real, p: Parameters) -> real"]),
        ("", "fn IQ() {}", ErrorKind::Value, &["exactly one of", "has 0"]),
        ("", &function("return gauss0(0u).x;"), ErrorKind::Limit, &["no gauss0"]),
        ("", oriented, ErrorKind::Value, &["needs a `diameter`"]),
        ("diameter = '2 * r'", oriented, ErrorKind::Value, &["line 3, column 17", "`r`"]),
        ("paramters = []", &fine, ErrorKind::Format, &["line 3, column 1", "paramters"]),
        ("radius_effective_modes = ['r']", &fine, ErrorKind::Value, &["go together"]),
        (&row("name = 'r'"), &fine, ErrorKind::Format, &["line 3", "default"]),
        (&row("name = 'r: real } //', default = 1"), &fine, ErrorKind::Value, &["is not a name"]),
        (&row("name = 'scale', default = 1"), &fine, ErrorKind::Value, &["`scale` is taken"]),
        (&row("name = 'r', default = 1, limits = [2, inf]"), &fine, ErrorKind::Value, &["not within its limits"]),
        (&format!("{structure}\nstructure_factor = '1 + $'"), "", ErrorKind::Value, &["line 4, column 25"]),
        (&format!("{structure}\nstructure_factor = 'volfrac'"), "", ErrorKind::Value, &["mean \"volfraction\""]),
    ];
    for (table, source, kind, parts) in cases {
        assert_error(written(table, source, Precision::Single), kind, parts);
    }
}

#[test]
fn a_node_past_the_end_of_a_rule_is_an_error() {
    let model =
        written("", "fn Iq(q: real, p: Parameters) -> real { return gauss3(3u).x; }", Precision::Single).unwrap();
    let result = model.make_kernel(&model.make_input(&[&[0.1]], None).unwrap()).unwrap().call(&model.defaults(), 0.0);
    assert_error(result.and_then(|result| result.to_vec::<f32>()), ErrorKind::Index, &["gauss"]);
}

#[test]
fn files_of_other_formats_are_refused() {
    let folder = temp_dir::TempDir::new().unwrap();
    let path = folder.child("model.wgsl").display().to_string();
    assert_error(load_model(&path, Precision::Single, None), ErrorKind::Io, &[&path]);
    for (text, part) in
        [("/* format = 2\nnovelty = 1 */", "has format 2"), ("/* name = 'a' */", "format = 1"), ("fn Iq() {}", "table")]
    {
        std::fs::write(&path, text).unwrap();
        assert_error(load_model(&path, Precision::Single, None), ErrorKind::Format, &[&path, part]);
    }
}
