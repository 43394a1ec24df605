//! `ndgpu bench`.

mod cases;
mod serve;

use std::io::Write;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{ArgMatches, Command, arg};
use ndgpu::{Array, DType, Device};
use serde::Serialize;
use serde_json::json;

use cases::{Call, Case, Outcome};

const JSON_VERSION: u32 = 1;
const SECONDS_FOR_A_ROW: f64 = 1.0;
const FEWEST_CALLS: usize = 3;

pub fn command() -> Command {
    Command::new("bench")
        .about("Time a device on standard work, and check the results")
        .arg(arg!([FILTER] "Run only the rows whose name contains this"))
        .arg(arg!(--json "Print JSON"))
        .arg(arg!(--serve "Take requests from benches/run.py").hide(true))
}

#[derive(Serialize)]
struct Row {
    name: &'static str,
    median_ms: f64,
    first_call_ms: f64,
    calls: usize,
    relative_error: f64,
    correct: bool,
}

pub fn run(arguments: &ArgMatches, out: &mut dyn Write) -> Result<()> {
    let (device, as_json) = (&crate::devices::open(arguments)?, arguments.get_flag("json"));
    if arguments.get_flag("serve") {
        return serve::run(device, out);
    }
    let filter = arguments.get_one::<String>("FILTER").map(|filter| filter.to_lowercase()).unwrap_or_default();
    let (cases, others): (Vec<_>, Vec<_>) =
        cases::all().into_iter().partition(|c| c.name.to_lowercase().contains(&filter));
    let names: Vec<_> = others.iter().map(|case| case.name).collect();
    ensure!(!cases.is_empty(), "no row matches {filter:?}; the rows are: {}", names.join("; "));
    if cfg!(debug_assertions) {
        log::warn!("this is a debug build, whose times mean little");
    }

    let f64_kind = if device.has_native_f64() { "native" } else { "emulated" };
    if !as_json {
        writeln!(out, "{device}, profile {}, {f64_kind} f64", device.profile())?;
        writeln!(out, "{:<26}{:>12}{:>16}{:>10}", "work", "median ms", "first call ms", "error")?;
    }
    let mut rows = Vec::new();
    for case in &cases {
        let row = measure(case, device, SECONDS_FOR_A_ROW)?;
        if !as_json {
            let Row { name, median_ms, first_call_ms, relative_error, .. } = row;
            let verdict = if row.correct { "" } else { "  WRONG" };
            writeln!(out, "{name:<26}{median_ms:>12.3}{first_call_ms:>16.1}{relative_error:>10.1e}{verdict}")?;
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
            "rows": rows,
        });
        writeln!(out, "{report:#}")?;
    }
    let wrong: Vec<_> = rows.iter().filter(|row| !row.correct).map(|row| row.name).collect();
    ensure!(wrong.is_empty(), "wrong results in: {}", wrong.join("; "));
    Ok(())
}

/// Times one call, and leaves its outcome in `latest`.
fn time(call: &Call, latest: &mut Option<Outcome>) -> ndgpu::Result<f64> {
    // Freed first, so that the pool can hand out the same memory again.
    *latest = None;
    let start = Instant::now();
    *latest = Some(call()?);
    Ok(start.elapsed().as_secs_f64())
}

fn measure(case: &Case, device: &Device, budget_seconds: f64) -> Result<Row> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut value = || if case.dtype == DType::F32 { random.f32().into() } else { random.f64() };
    let inputs: Vec<Vec<f64>> =
        case.shapes.iter().map(|shape| (0..shape.iter().product::<usize>()).map(|_| value()).collect()).collect();
    let upload = |(values, shape): (&Vec<f64>, &Vec<usize>)| match case.dtype {
        DType::F32 => device.array(&values.iter().map(|&value| value as f32).collect::<Vec<_>>(), shape),
        _ => device.array(values, shape),
    };
    let call = case.work.prepare(inputs.iter().zip(&case.shapes).map(upload).collect::<Result<_, _>>()?)?;
    device.synchronize()?;

    let mut latest = None;
    let first_call = time(&call, &mut latest)?;
    let (mut seconds, start) = (Vec::new(), Instant::now());
    while seconds.len() < FEWEST_CALLS || start.elapsed().as_secs_f64() < budget_seconds {
        seconds.push(time(&call, &mut latest)?);
    }
    seconds.sort_by(f64::total_cmp);

    let result = to_f64(&into_array(latest, device)?)?;
    let relative_error = relative_error(&result, &case.work.expected(&inputs, &case.shapes[0]));
    Ok(Row {
        name: case.name,
        median_ms: 1e3 * seconds[seconds.len() / 2],
        first_call_ms: 1e3 * first_call,
        calls: seconds.len(),
        relative_error,
        correct: relative_error <= case.tolerance(),
    })
}

fn into_array(outcome: Option<Outcome>, device: &Device) -> Result<Array> {
    match outcome {
        Some(Outcome::OnDevice(array)) => Ok(array),
        Some(Outcome::OnHost(values)) => Ok(device.array(&values, &[values.len()])?),
        None => anyhow::bail!("nothing has run"),
    }
}

fn to_f64(array: &Array) -> ndgpu::Result<Vec<f64>> {
    match array.dtype() {
        DType::F32 => Ok(array.to_vec::<f32>()?.into_iter().map(f64::from).collect()),
        _ => array.to_vec(),
    }
}

/// The largest difference over the largest expected value. A NaN or another length is infinitely wrong.
fn relative_error(result: &[f64], expected: &[f64]) -> f64 {
    if result.len() != expected.len() || result.iter().any(|value| value.is_nan()) {
        return f64::INFINITY;
    }
    let difference = result.iter().zip(expected).map(|(ours, right)| (ours - right).abs()).fold(0.0, f64::max);
    difference / expected.iter().map(|value| value.abs()).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_right_and_runs_a_kernel_on_every_call() {
        let device = Device::options().open().unwrap();
        for mut case in cases::all() {
            case.shapes.iter_mut().flatten().for_each(|extent| *extent = 21);
            let before = device.stats().dispatches;
            let row = measure(&case, &device, 0.0).unwrap();
            assert!(row.correct, "{} is off by {}", case.name, row.relative_error);
            assert!(device.stats().dispatches - before > row.calls as u64, "{} skips its work", case.name);
        }
    }

    #[test]
    fn no_mistake_passes_the_check() {
        assert_eq!(relative_error(&[1.0, 3.0], &[1.0, 4.0]), 0.25);
        assert_eq!(relative_error(&[1.0, f64::NAN], &[1.0, 4.0]), f64::INFINITY);
        assert_eq!(relative_error(&[1.0], &[1.0, 4.0]), f64::INFINITY);
    }
}
