use serde_json::Value;

use crate::{Folder, run};

#[test]
fn a_filter_picks_rows_that_are_timed_and_checked() {
    let outcome = run(&mut Folder::new().command(&["bench", "--json", "TINY"]));
    assert_eq!(outcome.status, Some(0), "{:?}", outcome.messages);
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let [row] = &report["rows"].as_array().unwrap()[..] else { panic!("not one row: {report}") };
    assert_eq!(row["correct"], true);
    assert!(row["median_ms"].as_f64().unwrap() > 0.0 && row["first_call_ms"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_filter_that_matches_nothing_lists_the_rows() {
    Folder::new().refuses(&["bench", "fft"], &["fft", "matmul 1024^3"]);
}
