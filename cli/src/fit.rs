//! `ndgpu fit`.

use std::collections::HashSet;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use clap::ArgMatches;
use indicatif::ProgressBar;
use ndgpu::sas::{
    DataFile, DataSet, FitFile, FitOptions, FitResult, FitStatus, Model, Precision, fit_with, has_double, load_model,
};
use signal_hook::consts::SIGINT;

use crate::{devices, files, fit_options};

const NOT_CONVERGED: u8 = 3;
/// What a shell reports for Ctrl-C.
const INTERRUPTED: u8 = 130;

pub fn run(arguments: &ArgMatches, out: &mut dyn Write) -> Result<ExitCode> {
    let paths: Vec<&PathBuf> = arguments.get_many("DATA").expect("it is required").collect();
    let outputs = outputs(arguments, &paths)?;
    let reading = fit_options::reading(arguments);
    let options = fit_options::fitting(arguments)?;
    let files: Vec<_> =
        paths.iter().map(|path| DataFile::load(path, &reading).map_err(with_flags)).collect::<Result<_>>()?;
    let mut warnings = Vec::new();
    for (path, file) in paths.iter().zip(&files) {
        warnings.extend(file.warnings().iter().map(|warning| flags(&format!("{}: {warning}", path.display()))));
    }
    warnings.iter().for_each(|warning| log::warn!("{warning}"));
    if arguments.get_flag("list") {
        paths.iter().zip(&files).try_for_each(|(path, file)| list(path, file, out))?;
        return Ok(ExitCode::SUCCESS);
    }

    let sets = choose(arguments, &paths, &files)?;
    let device = devices::open(arguments)?;
    let best = if has_double(&device) { Precision::Double } else { Precision::Single };
    let precision = arguments.get_one("precision").copied().unwrap_or(best);
    let model = load_model(arguments.get_one::<String>("model").expect("it is required"), precision, Some(&device))?;
    let mut result = fit_with_progress(&model, &sets, &options)?;
    result.warnings.iter().for_each(|warning| log::warn!("{warning}"));
    result.warnings.splice(..0, warnings);

    // It is printed first, so that a file that can't be written does not lose a long fit.
    let printed = if arguments.get_flag("json") { result.to_json() } else { format!("{result}\n") };
    files::print_all(out, printed.as_bytes())?;
    files::save_all(out, |_| Ok(outputs.iter().try_for_each(|path| result.save(path))?))?;
    Ok(match result.status {
        FitStatus::Stopped => INTERRUPTED.into(),
        status if status.is_minimum() => ExitCode::SUCCESS,
        _ => NOT_CONVERGED.into(),
    })
}

/// A name without an extension stands for three files.
fn outputs(arguments: &ArgMatches, inputs: &[&PathBuf]) -> Result<Vec<PathBuf>> {
    let mut outputs = Vec::new();
    for path in arguments.get_many::<PathBuf>("output").unwrap_or_default() {
        ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
        match path.extension() {
            Some(_) => outputs.push(path.clone()),
            None => outputs.extend(["json", "csv", "png"].map(|extension| path.with_extension(extension))),
        }
    }
    let mut named = HashSet::new();
    outputs.retain(|path| named.insert(path.clone()));
    ndgpu::ensure_writable(&outputs)?;
    for path in &outputs {
        FitFile::of(path)?;
        let is_input = |real: PathBuf| inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == real));
        ensure!(!path.canonicalize().is_ok_and(is_input), "cannot write {}: it is the data", path.display());
    }
    Ok(outputs)
}

fn choose<'a>(arguments: &ArgMatches, paths: &[&PathBuf], files: &'a [DataFile]) -> Result<Vec<&'a DataSet>> {
    let which: Vec<String> = arguments.get_many("dataset").unwrap_or_default().cloned().collect();
    let has_choice = |file: &DataFile| file.sets.len() > 1;
    let mut sets = Vec::new();
    for (path, file) in paths.iter().zip(files) {
        let which = if has_choice(file) || !files.iter().any(has_choice) { &which[..] } else { &[] };
        let places = file.choose(which, arguments.get_flag("joint")).map_err(with_flags);
        sets.extend(places.with_context(|| path.display().to_string())?.into_iter().map(|place| &file.sets[place]));
    }
    Ok(sets)
}

fn fit_with_progress(model: &Model, sets: &[&DataSet], options: &FitOptions) -> Result<FitResult> {
    // The first Ctrl-C ends the fit with what it has, and the second ends the process.
    let is_interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_default(SIGINT, is_interrupted.clone())?;
    signal_hook::flag::register(SIGINT, is_interrupted.clone())?;

    // It draws on standard error, and only if that is a terminal.
    let spinner = ProgressBar::new_spinner().with_message("compiling the model");
    spinner.enable_steady_tick(Duration::from_millis(100));
    let result = fit_with(model, sets, options, |progress| {
        let stage =
            if progress.iterations == 0 { "searching".into() } else { format!("iteration {}", progress.iterations) };
        spinner.set_message(format!("{stage}, χ² = {:.6e} (Ctrl-C keeps this)", progress.chi2));
        if is_interrupted.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    spinner.finish_and_clear();
    is_interrupted.store(false, Ordering::Relaxed);
    Ok(result?)
}

fn list(path: &Path, file: &DataFile, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "{}", path.display())?;
    for (number, set) in (1..).zip(&file.sets) {
        let optional =
            [("dI", &set.error), ("dq", &set.dq), ("slit length", &set.slit_length), ("slit width", &set.slit_width)];
        let columns: String =
            optional.iter().filter(|(_, values)| values.is_some()).flat_map(|(name, _)| [", ", name]).collect();
        let (points, low, high) = (set.q.len(), set.q[0], set.q[set.q.len() - 1]);
        let title = if set.title.is_empty() { String::new() } else { format!(" ({})", set.title) };
        writeln!(
            out,
            "  {number}: {}{title}: {points} points of q, I{columns}; q from {low:.4e} to {high:.4e} 1/Å",
            set.name
        )?;
    }
    for skipped in &file.skipped {
        writeln!(out, "  line {} is not used ({}): {}", skipped.line, skipped.reason, skipped.text)?;
    }
    Ok(())
}

fn with_flags(error: ndgpu::Error) -> anyhow::Error {
    anyhow!(flags(&error.to_string()))
}

/// Spells the library's options as the command's.
fn flags(message: &str) -> String {
    let options = ["q_unit", "columns", "decimal", "skip_bad_rows", "dataset", "joint"];
    options.iter().fold(message.into(), |text: String, name| {
        text.replace(&format!("`{name}`"), &format!("--{}", name.replace('_', "-")))
    })
}
