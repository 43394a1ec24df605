//! Figures, read back from their files.

use ndgpu::ErrorKind;
use ndgpu::plot::{Axis, Curve, Figure, Series};

fn figure(x: &[f64], y: &[f64], is_log: bool) -> Figure {
    let curve = Curve::new("fit", x.into(), y.into());
    let series = Series {
        label: "data".into(),
        x: x.into(),
        y: y.into(),
        y_error: y.into(),
        y_error_above: x.into(),
        residuals: y.into(),
        fit: curve.clone(),
        components: vec![curve],
    };
    let axis = Axis { label: "axis".into(), is_log };
    Figure { x: axis.clone(), y: axis, series: vec![series], ..Figure::default() }
}

fn attributes(svg: &str, tag: &str, name: &str) -> Vec<f64> {
    let lines = svg.lines().filter(|line| line.starts_with(&format!("<{tag} ")));
    lines
        .map(|line| line.split(&format!(" {name}=\"")).nth(1).unwrap().split('"').next().unwrap().parse().unwrap())
        .collect()
}

#[test]
fn decades_are_evenly_spaced_on_log_axes() {
    let mut figure = figure(&[1.0, 10.0, 100.0, 50.0], &[1e4, 1e2, 1.0, -1.0], true);
    figure.series[0].residuals.clear();
    figure.series[0].label.clear();
    let svg = figure.to_svg().unwrap();
    for coordinate in ["cx", "cy"] {
        let [a, b, c] = attributes(&svg, "circle", coordinate)[..] else { panic!("{svg}") };
        assert!(b - a > 300.0 && ((c - b) - (b - a)).abs() <= 2.0, "{a} {b} {c}");
    }
    assert!(svg.contains("1 point not shown"));
}

#[test]
fn text_stays_text() {
    let text = "<script>a & b</script>\0\u{ffff}";
    let mut figure = figure(&[1.0, 2.0], &[1.0, 2.0], false);
    (figure.title, figure.x.label, figure.series[0].label) = (text.into(), text.into(), text.into());
    figure.notes = vec![text.into(), "long ".repeat(10_000)];
    let svg = figure.to_svg().unwrap();
    assert_eq!(svg.matches("&lt;script&gt;a &amp; b&lt;/script&gt;").count(), 4);
    assert!(!svg.contains(['\0', '\u{ffff}']) && !svg.contains("<script") && svg.contains('…'));
}

#[test]
fn awkward_data_stays_on_the_page() {
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    let columns: [&[f64]; 8] = [
        &[1.0, 2.0, 3.0],
        &[nan; 3],
        &[7.0; 3],
        &[0.0; 3],
        &[-1.0, -2.0, 0.0],
        &[infinity, 1.0, -infinity],
        &[f64::MAX, f64::MIN, 1.0],
        &[5e-324, 1e300, -1e300],
    ];
    let pairs = columns.iter().flat_map(|x| columns.iter().map(move |y| (*x, *y))).chain([(&[][..], &[][..])]);
    for figure in pairs.flat_map(|(x, y)| [figure(x, y, false), figure(x, y, true)]).chain([Figure::default()]) {
        let svg = figure.to_svg().unwrap();
        let can_show = |value: &f64| value.abs() < 1e300 && (*value > 1e-300 || !figure.x.is_log);
        let points = figure.series.iter().flat_map(|series| series.x.iter().zip(&series.y));
        // Each point has a dot, and each axis has its label.
        let (dots, labels) = (points.filter(|(x, y)| can_show(x) && can_show(y)).count(), 2);
        for (tag, name, end) in [("circle", "cx", 2100.0), ("circle", "cy", 1680.0), ("text", "x", 2100.0)] {
            let places = attributes(&svg, tag, name);
            assert!(places.len() >= if tag == "text" { labels } else { dots }, "{} of {tag}: {figure:?}", places.len());
            assert!(places.iter().all(|at| (1.0..end).contains(at)), "{figure:?}");
        }
        assert!(!svg.contains("NaN") && !svg.contains("inf"), "{figure:?}");
    }
}

#[test]
fn files_are_written_whole_or_not_at_all() {
    let folder = temp_dir::TempDir::new().unwrap();
    let mut figure = figure(&[1.0, 2.0, 2.0, 4.0], &[1.0, f64::NAN, 3.0, 3.0], true);
    let path = folder.path().join("figure.PNG");
    figure.save(&path).unwrap();
    let bytes = std::fs::read(&path).unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(&bytes)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    assert_eq!(reader.next_frame(&mut pixels).unwrap().width, 2100);
    assert!(pixels.chunks(3).step_by(5).any(|pixel| pixel == [0, 114, 178]), "the dots are drawn");

    assert!(figure.save(folder.path().join("figure.pdf")).unwrap_err().to_string().contains(".png or .svg"));
    assert_eq!(figure.save(folder.path().join("no/figure.svg")).unwrap_err().kind(), ErrorKind::Io);
    figure.series[0].y_error.pop();
    assert!(figure.save(&path).unwrap_err().to_string().contains("4 x and 3 errors"));
    assert_eq!(std::fs::read(&path).unwrap(), bytes);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}
