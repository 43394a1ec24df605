//! `ndgpu bench`.

pub mod cases;
mod contraction;
mod cross;
mod serve;
mod tccg;
pub mod trial;

use std::io::Write;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{ArgMatches, Command, arg, value_parser};
use ndgpu::{Device, DeviceKind};
use serde::Serialize;
use serde_json::json;

use cases::{Case, Work};
use trial::{Trial, median, relative_error};

const JSON_VERSION: u32 = 1;
const SECONDS_FOR_A_ROW: f64 = 1.0;
const FEWEST_CALLS: usize = 3;

pub fn command() -> Command {
    Command::new("bench")
        .about("Time a device on standard work, and check the results")
        .arg(arg!([FILTER]... "Run only the rows whose name contains one of these, such as tccg or stencil"))
        .arg(
            arg!(--"tccg-mib" <MIB> "The TCCG rows' target size [default: 200, or 3 on a software adapter]")
                .value_parser(value_parser!(u16).range(1..=1024)),
        )
        .arg(arg!(--json "Print JSON"))
        .arg(arg!(--serve "Take requests from benches/run.py").hide(true))
}

#[derive(Serialize)]
struct Row {
    name: String,
    median_ms: f64,
    first_call_ms: f64,
    calls: usize,
    relative_error: f64,
    correct: bool,
    /// A contraction's rate.
    gflops: Option<f64>,
    /// A TCCG row's rate over the matmul row's.
    of_matmul: Option<f64>,
    /// A stencil's time for a step over that of a plain copy of its array.
    copies: Option<f64>,
}

impl std::fmt::Display for Row {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Row { name, median_ms, first_call_ms, relative_error, .. } = self;
        write!(f, "{name:<26}{median_ms:>12.3}{first_call_ms:>16.1}{relative_error:>10.1e}")?;
        if !self.correct {
            return write!(f, "  WRONG");
        }
        self.gflops.map_or(Ok(()), |rate| write!(f, "  {rate:.1} GFLOP/s"))?;
        self.of_matmul.map_or(Ok(()), |fraction| write!(f, ", {fraction:.2} of matmul's"))?;
        self.copies.map_or(Ok(()), |copies| write!(f, "  a step takes {copies:.2} copies"))
    }
}

/// The rows that match a filter. TCCG rows bring the matmul row, which is their yardstick.
fn select(mut cases: Vec<Case>, filters: &[String]) -> Result<Vec<Case>> {
    let matches = |case: &Case, filter: &String| case.name.to_lowercase().contains(&filter.to_lowercase());
    for filter in filters {
        let names: Vec<_> = cases.iter().map(|case| case.name.as_str()).collect();
        let is_known = cases.iter().any(|case| matches(case, filter));
        ensure!(is_known, "no row matches {filter:?}; the rows are: {}", names.join("; "));
    }
    let is_wanted = |case: &Case| filters.is_empty() || filters.iter().any(|filter| matches(case, filter));
    let has_tccg = cases.iter().any(|case| case.is_tccg() && is_wanted(case));
    cases.retain(|case| is_wanted(case) || has_tccg && case.name == cases::MATMUL);
    Ok(cases)
}

pub fn run(arguments: &ArgMatches, out: &mut dyn Write) -> Result<()> {
    let (device, as_json) = (&crate::devices::open(arguments)?, arguments.get_flag("json"));
    let usual_mib = if device.info().kind == DeviceKind::Software { tccg::SCALED_MIB } else { tccg::FULL_MIB };
    let tccg_mib = arguments.get_one("tccg-mib").copied().unwrap_or(usual_mib);
    let filters: Vec<String> = arguments.get_many("FILTER").unwrap_or_default().cloned().collect();
    let mut cases = select(cases::all(tccg_mib), &filters)?;
    if device.info().kind == DeviceKind::Software {
        cases.retain(|case| !case.is_for_gpus() || filters.iter().any(|filter| case.name.eq_ignore_ascii_case(filter)));
    }
    if arguments.get_flag("serve") {
        return serve::run(device, &cases, tccg_mib, out);
    }
    if cfg!(debug_assertions) {
        log::warn!("this is a debug build, whose times mean little");
    }

    let f64_kind = if device.has_native_f64() { "native" } else { "emulated" };
    if !as_json {
        writeln!(out, "{device}, profile {}, {f64_kind} f64, TCCG at {tccg_mib} MiB", device.profile())?;
        writeln!(out, "{:<26}{:>12}{:>16}{:>10}", "work", "median ms", "first call ms", "error")?;
    }
    let mut rows: Vec<Row> = Vec::new();
    for case in &cases {
        let mut row = measure(case, device, SECONDS_FOR_A_ROW)?;
        if case.is_tccg() {
            let matmul = rows.iter().find(|row| row.name == cases::MATMUL).and_then(|row| row.gflops);
            row.of_matmul = row.gflops.zip(matmul).map(|(rate, matmul)| rate / matmul);
        }
        if let Work::Cross(cross) = case.work {
            let copy = Case { name: "copy".into(), work: Work::Copy, dtype: case.dtype, shapes: case.shapes.clone() };
            let copy = measure(&copy, device, SECONDS_FOR_A_ROW / 2.0)?;
            row.copies = (row.correct && copy.correct).then(|| row.median_ms / cross.steps as f64 / copy.median_ms);
        }
        if !as_json {
            writeln!(out, "{row}")?;
        }
        rows.push(row);
    }
    if as_json {
        let info = device.info();
        let report = json!({
            "version": JSON_VERSION,
            "adapter": info.name,
            "backend": info.backend.name(),
            "driver": info.driver,
            "profile": device.profile().name(),
            "native_f64": device.has_native_f64(),
            "tccg_mib": tccg_mib,
            "rows": rows,
        });
        writeln!(out, "{report:#}")?;
    }
    let wrong: Vec<_> = rows.iter().filter(|row| !row.correct).map(|row| row.name.as_str()).collect();
    ensure!(wrong.is_empty(), "wrong results in: {}", wrong.join("; "));
    Ok(())
}

fn measure(case: &Case, device: &Device, budget_seconds: f64) -> Result<Row> {
    let inputs = trial::inputs(case);
    let mut trial = Trial::of_row(device, case, &inputs)?;
    let first_call = trial.time()?;
    let (mut seconds, start) = (Vec::new(), Instant::now());
    while seconds.len() < FEWEST_CALLS || start.elapsed().as_secs_f64() < budget_seconds {
        seconds.push(trial.time()?);
    }

    let (result, expected) = case.with_expected(trial.values()?, &inputs);
    let relative_error = relative_error(&result, &expected);
    let (calls, median, correct) = (seconds.len(), median(seconds), relative_error <= case.tolerance());
    Ok(Row {
        name: case.name.clone(),
        median_ms: 1e3 * median,
        first_call_ms: 1e3 * first_call,
        calls,
        relative_error,
        correct,
        gflops: case.flops().filter(|_| correct).map(|flops| 1e-9 * flops / median),
        of_matmul: None,
        copies: None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_right_and_runs_a_kernel_on_every_call() {
        let device = Device::options().open().unwrap();
        for mut case in cases::all(tccg::SCALED_MIB) {
            let is_tccg = case.is_tccg();
            case.shapes.iter_mut().flatten().for_each(|extent| *extent = if is_tccg { 2 + *extent % 5 } else { 21 });
            let before = device.stats().dispatches;
            let row = measure(&case, &device, 0.0).unwrap();
            assert!(row.correct, "{} is off by {}", case.name, row.relative_error);
            assert!(device.stats().dispatches - before > row.calls as u64, "{} skips its work", case.name);
        }
    }

    #[test]
    fn filters_add_up_and_tccg_brings_its_yardstick() {
        let cases = select(cases::all(1), &["TCCG 21".into(), "tiny".into()]).unwrap();
        let names: Vec<_> = cases.iter().map(|case| case.name.as_str()).collect();
        assert_eq!(names, [cases::MATMUL, "tiny add, read back", "tccg 21 ca,bc->ba"]);
    }
}
