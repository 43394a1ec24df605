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
use ndgpu::Device;
use ndgpu::sas::{
    DataFile, DataSet, FitFile, FitOptions, FitResult, FitStatus, Geometry, Model, Precision, ReadOptions,
    choose_curves, fit_each, load_model_with, with_flags,
};
use signal_hook::consts::SIGINT;

use crate::fit_options::{self, Scan};
use crate::{devices, files, fit_batch, python};

pub const NOT_CONVERGED: u8 = 3;
/// What a shell reports for Ctrl-C.
pub const INTERRUPTED: u8 = 130;

pub fn run(arguments: &ArgMatches, out: &mut dyn Write) -> Result<ExitCode> {
    let paths: Vec<&PathBuf> = arguments.get_many("DATA").expect("it is required").collect();
    if arguments.get_flag("each") || arguments.get_flag("chain") {
        return fit_batch::run(arguments, &paths, out);
    }
    let outputs = outputs(arguments, &paths, &["json", "csv", "png"])?;
    let reading = fit_options::reading(arguments);
    let options = fit_options::fitting(arguments)?;
    let files: Vec<_> = paths.iter().map(|path| read(path, &reading)).collect::<Result<_>>()?;
    let mut warnings = Vec::new();
    for (path, file) in paths.iter().zip(&files) {
        warnings.extend(file.warnings().iter().map(|warning| with_flags(&format!("{}: {warning}", path.display()))));
    }
    warnings.iter().for_each(|warning| log::warn!("{warning}"));
    if arguments.get_flag("list") {
        paths.iter().zip(&files).try_for_each(|(path, file)| list(path, file, out))?;
        return Ok(ExitCode::SUCCESS);
    }

    let sets = choose(arguments, &paths, &files)?;
    let models = models(arguments)?;
    let (mut result, is_interrupted) = fit_with_progress(&models, &sets, &options, arguments.get_flag("minos"))?;
    result.warnings.iter().for_each(|warning| log::warn!("{warning}"));
    result.warnings.splice(..0, warnings);

    // It is printed first, so that a file that can't be written does not lose a long fit.
    let printed = if arguments.get_flag("json") { result.to_json() } else { format!("{result}\n") };
    files::print_all(out, printed.as_bytes())?;
    files::save_all(out, |_| Ok(outputs.iter().try_for_each(|path| result.save(path))?))?;
    if !is_interrupted {
        print_further(arguments, &result, out)?;
    }
    Ok(match result.status {
        _ if is_interrupted => INTERRUPTED.into(),
        status if status.is_minimum() => ExitCode::SUCCESS,
        _ => NOT_CONVERGED.into(),
    })
}

pub fn read(path: &Path, options: &ReadOptions) -> Result<DataFile> {
    match DataFile::other_format(path) {
        Some(format) => python::read_data(path, format, options),
        None => DataFile::load(path, options),
    }
    .map_err(explained)
}

pub fn models(arguments: &ArgMatches) -> Result<Vec<Model>> {
    let device = devices::open(arguments)?;
    let precision = arguments.get_one("precision").copied().unwrap_or(Precision::best_on(&device));
    arguments.get_many::<String>("model").unwrap_or_default().map(|name| load(name, precision, &device)).collect()
}

fn load(expression: &str, precision: Precision, device: &Device) -> Result<Model> {
    let model = load_model_with(expression, precision, device, &|name| python::find_model(name, precision, device))?;
    if model.precision() != precision {
        log::warn!("{device} has no native float64, so the model {expression:?} falls back to float32");
    }
    Ok(model)
}

/// A name without an extension stands for a file with each of the `usual` ones.
pub fn outputs(arguments: &ArgMatches, inputs: &[&PathBuf], usual: &[&str]) -> Result<Vec<PathBuf>> {
    let mut outputs = Vec::new();
    for path in arguments.get_many::<PathBuf>("output").unwrap_or_default() {
        ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
        match path.extension() {
            Some(_) => outputs.push(path.clone()),
            None => outputs.extend(usual.iter().map(|extension| path.with_extension(extension))),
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
    let chosen = choose_curves(&files.iter().collect::<Vec<_>>(), &which, arguments.get_flag("joint"));
    let mut sets = Vec::new();
    for ((path, file), indices) in paths.iter().zip(files).zip(chosen) {
        let indices = indices.map_err(explained);
        sets.extend(indices.with_context(|| path.display().to_string())?.into_iter().map(|index| &file.sets[index]));
    }
    Ok(sets)
}

/// The first Ctrl-C ends a fit with what it has, and the second ends the process.
pub fn watch_for_interrupt() -> Result<Arc<AtomicBool>> {
    let is_interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_default(SIGINT, is_interrupted.clone())?;
    signal_hook::flag::register(SIGINT, is_interrupted.clone())?;
    Ok(is_interrupted)
}

/// Also tells whether Ctrl-C cut it short.
fn fit_with_progress(
    models: &[Model],
    sets: &[&DataSet],
    options: &FitOptions,
    minos: bool,
) -> Result<(FitResult, bool)> {
    let is_interrupted = watch_for_interrupt()?;
    // It draws on standard error, and only if that is a terminal.
    let spinner = ProgressBar::new_spinner().with_message("compiling the model");
    spinner.enable_steady_tick(Duration::from_millis(100));
    let mut result = fit_each(models, sets, options, |progress| {
        let stage =
            if progress.iterations == 0 { "searching".into() } else { format!("iteration {}", progress.iterations) };
        spinner.set_message(format!("{stage}, χ² = {:.6e} (Ctrl-C keeps this)", progress.chi2));
        if is_interrupted.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let mut is_cut_short = result.as_ref().is_ok_and(|result| result.status == FitStatus::Stopped);
    if minos
        && let Ok(result) = &mut result
        && result.status.is_minimum()
    {
        for name in result.varied().map(|parameter| parameter.name.clone()).collect::<Vec<_>>() {
            is_cut_short = is_interrupted.load(Ordering::Relaxed);
            spinner.set_message(format!("finding the asymmetric errors of {name}"));
            // A parameter that has none must not lose the fit.
            if !is_cut_short && let Err(error) = result.minos(&name) {
                result.warnings.push(format!("{name} has no asymmetric errors: {error}"));
            }
        }
    }
    spinner.finish_and_clear();
    is_interrupted.store(false, Ordering::Relaxed);
    Ok((result?, is_cut_short))
}

/// The formulas and the profiles that were asked for.
fn print_further(arguments: &ArgMatches, result: &FitResult, out: &mut dyn Write) -> Result<()> {
    for formula in arguments.get_many::<String>("propagate").unwrap_or_default() {
        let (value, error) = result.propagate(formula).context("--propagate")?;
        writeln!(out, "\n{formula} = {value:.6e} ± {error:.2e}")?;
    }
    for Scan { name, values } in arguments.get_many("profile").unwrap_or_default() {
        let profile = result.profile(name, values).context("--profile")?;
        writeln!(out, "\n{name:>14}  rise")?;
        for ((value, rise), converged) in values.iter().zip(profile.rises).zip(profile.converged) {
            writeln!(out, "{value:>14.6e}  {rise:.3}{}", if converged { "" } else { "  (not converged)" })?;
        }
    }
    Ok(())
}

fn list(path: &Path, file: &DataFile, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "{}", path.display())?;
    for (number, set) in (1..).zip(&file.sets) {
        let optional =
            [("dI", &set.error), ("dq", &set.dq), ("slit length", &set.slit_length), ("slit width", &set.slit_width)];
        let columns: String =
            optional.iter().filter(|(_, values)| values.is_some()).flat_map(|(name, _)| [", ", name]).collect();
        let ends = |(low, high): (f64, f64), &q: &f64| (low.min(q), high.max(q));
        let (points, (low, high)) = (set.q.len(), set.q.iter().fold((f64::INFINITY, 0.0), ends));
        let title = if set.title.is_empty() { String::new() } else { format!(" ({})", set.title) };
        let (kind, x, unit) = match set.geometry {
            Geometry::Detector { .. } => ("pixels of qx, qy, I", "q", "1/Å"),
            Geometry::SpinEcho { .. } => ("points of SESANS", "spin-echo length", "Å"),
            _ => ("points of q, I", "q", "1/Å"),
        };
        let name = &set.name;
        writeln!(out, "  {number}: {name}{title}: {points} {kind}{columns}; {x} from {low:.4e} to {high:.4e} {unit}")?;
    }
    for skipped in &file.skipped {
        writeln!(out, "  line {} is not used ({}): {}", skipped.line, skipped.reason, skipped.text)?;
    }
    Ok(())
}

fn explained(error: ndgpu::Error) -> anyhow::Error {
    anyhow!(with_flags(&error.to_string()))
}
