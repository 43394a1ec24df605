//! `ndgpu tune`: tries each candidate of each parameter in turn, and keeps those that are faster.

use std::collections::HashMap;
use std::io::Write;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{ArgMatches, Command, arg, value_parser};
use ndgpu::{Device, DeviceKind, TunedWork, TuningChoices, TuningParameter};
use serde::Serialize;
use serde_json::json;

use crate::bench::cases::{self, Case};
use crate::bench::trial::{self, Trial, median, relative_error};

const JSON_VERSION: u32 = 1;
/// A candidate must be this much faster, and then be so again, so that noise seldom wins.
const LEAST_GAIN: f64 = 1.04;
const SECONDS_FOR_A_DUEL: f64 = 0.25;
const FEWEST_CALLS: usize = 5;

pub fn command() -> Command {
    Command::new("tune")
        .about("Find the fastest kernel parameters for a device, and save them for every later program")
        .arg(arg!([FILTER]... "Sweep only the parameters whose name contains one of these, such as tile or stencil"))
        .arg(arg!(--seconds <N> "Try no more candidates after this long").value_parser(value_parser!(u64)))
        .arg(arg!(--"dry-run" "Save nothing"))
        .arg(arg!(--json "Print JSON"))
}

/// The benchmark's row that stands for a kind of work.
fn row_name(work: TunedWork, kind: DeviceKind) -> &'static str {
    match (work, kind) {
        (TunedWork::Contraction, DeviceKind::Discrete) => cases::LARGE_MATMUL,
        (TunedWork::Contraction, _) => cases::MATMUL,
        (TunedWork::WideContraction, DeviceKind::Discrete) => cases::LARGE_WIDE_MATMUL,
        (TunedWork::WideContraction, _) => "f64 matmul 512^3",
        (TunedWork::Transpose, _) => "transpose 4096^2",
        (TunedWork::Reduction, _) => "sum 16M",
        (TunedWork::Stencil, _) => "stencil 5-point 2048^2",
        (TunedWork::VolumeStencil, _) => "stencil 7-point 192^3",
        (TunedWork::FusedStencil, _) => "stencil 100 steps 2048^2",
        _ => "chain a*b+sin(c) 16M",
    }
}

/// A row, with a result from the built-in parameters that plain loops have checked.
struct Yardstick {
    case: Case,
    inputs: Vec<Vec<f64>>,
    result: Vec<f64>,
}

impl Yardstick {
    fn new(name: &str, built_in: &Device) -> Result<Self> {
        let case = cases::all(1).into_iter().find(|case| case.name == name).context("the row is missing")?;
        let inputs = trial::inputs(&case);
        let mut trial = Trial::of_row(built_in, &case, &inputs)?;
        trial.time()?;
        let result = trial.values()?;
        let (sample, expected) = case.with_expected(result.clone(), &inputs);
        ensure!(relative_error(&sample, &expected) <= case.tolerance(), "{name} is wrong on this device");
        Ok(Self { case, inputs, result })
    }

    /// A trial that has been warmed up and checked.
    fn enter(&self, device: &Device) -> Result<Trial> {
        let mut trial = Trial::of_row(device, &self.case, &self.inputs)?;
        trial.time()?;
        let error = relative_error(&trial.values()?, &self.result);
        ensure!(error <= self.case.tolerance(), "{} is off by {error:.1e}", self.case.name);
        Ok(trial)
    }
}

/// How many times as fast the challengers are, in geometric mean. The two sides take turns.
fn duel(holders: &mut [Trial], challengers: &mut [Trial]) -> Result<f64> {
    let mut logarithm = 0.0;
    for (holder, challenger) in holders.iter_mut().zip(challengers) {
        let (mut theirs, mut ours, start) = (Vec::new(), Vec::new(), Instant::now());
        while ours.len() < FEWEST_CALLS || start.elapsed().as_secs_f64() < SECONDS_FOR_A_DUEL {
            theirs.push(holder.time()?);
            ours.push(challenger.time()?);
        }
        logarithm += (median(theirs) / median(ours)).ln();
    }
    Ok((logarithm / holders.len() as f64).exp())
}

#[derive(Serialize)]
struct Attempt {
    parameter: &'static str,
    value: &'static str,
    /// Over the best choices so far.
    speedup: Option<f64>,
    kept: bool,
    error: Option<String>,
}

impl std::fmt::Display for Attempt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:<22}{:<16}", self.parameter, self.value)?;
        self.speedup.map_or(Ok(()), |speedup| write!(f, "{speedup:.2}x{}", if self.kept { "  kept" } else { "" }))?;
        self.error.as_ref().map_or(Ok(()), |error| write!(f, "failed: {error}"))
    }
}

struct Sweep {
    built_in: Device,
    yardsticks: HashMap<&'static str, Yardstick>,
    best: TuningChoices,
}

/// Another device on the same queue, which costs far less than opening the adapter again.
fn reopen(device: &Device, choices: TuningChoices) -> Result<Device> {
    let options = Device::options().profile(device.profile()).tuning(choices);
    Ok(options.wrap(device.wgpu_device().clone(), device.wgpu_queue().clone())?)
}

impl Sweep {
    fn enter(&mut self, work: &[TunedWork], choices: TuningChoices) -> Result<Vec<Trial>> {
        let (device, mut trials) = (reopen(&self.built_in, choices)?, Vec::new());
        for name in work.iter().map(|&work| row_name(work, device.info().kind)) {
            if !self.yardsticks.contains_key(name) {
                self.yardsticks.insert(name, Yardstick::new(name, &self.built_in)?);
            }
            trials.push(self.yardsticks[name].enter(&device)?);
        }
        Ok(trials)
    }

    fn challenge(&mut self, work: &[TunedWork], choices: TuningChoices, holders: &mut Vec<Trial>) -> Result<f64> {
        let mut challengers = self.enter(work, choices.clone())?;
        let mut speedup = duel(holders, &mut challengers)?;
        if speedup >= LEAST_GAIN {
            speedup = speedup.min(duel(holders, &mut challengers)?);
        }
        if speedup >= LEAST_GAIN {
            (*holders, self.best) = (challengers, choices);
        }
        Ok(speedup)
    }
}

fn select(mut parameters: Vec<TuningParameter>, filters: &[&String]) -> Result<Vec<TuningParameter>> {
    let names: Vec<_> = parameters.iter().map(|parameter| parameter.name).collect();
    let matches = |name: &str, filter: &str| name.contains(&filter.to_lowercase());
    for filter in filters {
        let is_known = names.iter().any(|name| matches(name, filter));
        ensure!(is_known, "no parameter matches {filter:?}; the parameters are: {}", names.join(", "));
    }
    parameters.retain(|parameter| filters.is_empty() || filters.iter().any(|filter| matches(parameter.name, filter)));
    Ok(parameters)
}

pub fn run(arguments: &ArgMatches, out: &mut dyn Write) -> Result<()> {
    let (device, as_json, start) = (crate::devices::open(arguments)?, arguments.get_flag("json"), Instant::now());
    let filters: Vec<_> = arguments.get_many("FILTER").unwrap_or_default().collect();
    let parameters = select(device.tuning_parameters(), &filters)?;
    let path = (!arguments.get_flag("dry-run")).then(|| device.tuning_path()).transpose()?;
    let has_time = || arguments.get_one("seconds").is_none_or(|&seconds| start.elapsed().as_secs() < seconds);
    if !as_json {
        writeln!(out, "{device}, profile {}\n{:<22}{:<16}speed-up", device.profile(), "parameter", "value")?;
    }

    let built_in = reopen(&device, TuningChoices::default())?;
    let mut sweep = Sweep { built_in, yardsticks: HashMap::new(), best: device.tuning_choices().clone() };
    // Before the sweep too, so that a folder that can't be written shows at once, and all along, for Ctrl-C.
    let save = |choices: &TuningChoices| -> Result<()> {
        if path.is_some() {
            reopen(&device, choices.clone())?.save_tuning()?;
        }
        Ok(())
    };
    save(&sweep.best)?;
    let mut attempts = Vec::new();
    for TuningParameter { name, work, candidates, .. } in parameters.iter().take_while(|_| has_time()) {
        // A saved value must earn its place again, against the built-in one, and is the first to try.
        let saved = sweep.best.clone();
        sweep.best = saved.clone().without(name);
        let (mut holders, before) = (sweep.enter(work, sweep.best.clone())?, attempts.len());
        let mut in_order = candidates.to_vec();
        in_order.sort_by_key(|&value| !saved.iter().any(|choice| choice == (*name, value)));
        for value in in_order.into_iter().take_while(|_| has_time()) {
            let outcome = sweep.challenge(work, sweep.best.clone().with(name, value), &mut holders);
            let (speedup, error) = (outcome.as_ref().ok().copied(), outcome.err().map(|error| format!("{error:#}")));
            attempts.push(Attempt { parameter: name, value, speedup, kept: speedup >= Some(LEAST_GAIN), error });
            if !as_json {
                writeln!(out, "{}", attempts[attempts.len() - 1])?;
            }
        }
        if attempts.len() - before < candidates.len() && !attempts[before..].iter().any(|attempt| attempt.kept) {
            sweep.best = saved;
        }
        save(&sweep.best)?;
    }

    let untried = parameters.iter().map(|parameter| parameter.candidates.len()).sum::<usize>() - attempts.len();
    if as_json {
        let choices: HashMap<_, _> = sweep.best.iter().collect();
        let report = json!({
            "version": JSON_VERSION,
            "adapter": device.info().name,
            "profile": device.profile().name(),
            "attempts": attempts,
            "untried": untried,
            "choices": choices,
            "saved_to": path.map(|path| path.display().to_string()),
        });
        return Ok(writeln!(out, "{report:#}")?);
    }
    if untried > 0 {
        writeln!(out, "out of time, with {untried} candidates untried")?;
    }
    Ok(path.map_or(Ok(()), |path| writeln!(out, "saved to {}", path.display()))?)
}
