//! `ndgpu fit --each` and `--chain`.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use anyhow::Result;
use clap::ArgMatches;
use indicatif::ProgressBar;
use ndgpu::sas::{Batch, BatchRow, DataSet, FitOptions, Model, fit_each, with_flags};

use crate::fit::{self, INTERRUPTED, NOT_CONVERGED};
use crate::{files, fit_options};

pub fn run(arguments: &ArgMatches, paths: &[&PathBuf], out: &mut dyn Write) -> Result<ExitCode> {
    let outputs = fit::outputs(arguments, paths, &["csv", "png"])?;
    outputs.iter().try_for_each(|path| Batch::ensure_savable(path))?;
    let (options, models) = (fit_options::fitting(arguments)?, fit::models(arguments)?);
    let (is_interrupted, bar) = (fit::watch_for_interrupt()?, ProgressBar::new(paths.len() as u64));
    let goes_on = || !is_interrupted.load(Ordering::Relaxed);
    let mut batch = Batch { x_label: "number".into(), rows: Vec::new() };
    for path in paths.iter().take_while(|_| goes_on()) {
        let parts = parts(arguments, path).unwrap_or_else(|error| vec![(path.display().to_string(), Err(error))]);
        bar.inc_length(parts.len() as u64 - 1);
        for (name, sets) in parts.into_iter().take_while(|_| goes_on()) {
            let last = batch.last_minimum().filter(|_| arguments.get_flag("chain"));
            let options = last.map_or(options.clone(), |last| options.clone().after(last));
            let result = sets.and_then(|sets| fit_one(&models, &sets, &options, &goes_on));
            for warning in result.iter().flat_map(|result| &result.warnings) {
                bar.suspend(|| log::warn!("{name}: {warning}"));
            }
            let (x, result) =
                (batch.rows.len() as f64 + 1.0, result.map_err(|error| with_flags(&format!("{error:#}"))));
            batch.rows.push(BatchRow { name, x, result });
            bar.inc(1);
        }
    }
    bar.finish_and_clear();
    let was_interrupted = is_interrupted.swap(false, Ordering::Relaxed);
    files::print_all(out, format!("{batch}\n").as_bytes())?;
    files::save_all(out, |_| Ok(outputs.iter().try_for_each(|path| batch.save(path))?))?;
    let are_good = batch.rows.iter().all(|row| row.result.as_ref().is_ok_and(|result| result.status.is_minimum()));
    Ok(match was_interrupted {
        true => INTERRUPTED.into(),
        false if are_good => ExitCode::SUCCESS,
        false => NOT_CONVERGED.into(),
    })
}

type Part = (String, Result<Vec<DataSet>>);

/// The fits that a file gives: one for each chosen curve, or one of them all.
fn parts(arguments: &ArgMatches, path: &Path) -> Result<Vec<Part>> {
    let (file, name) = (fit::read(path, &fit_options::reading(arguments))?, path.display().to_string());
    file.warnings().iter().for_each(|warning| log::warn!("{name}: {}", with_flags(warning)));
    let which: Vec<String> = arguments.get_many("dataset").unwrap_or_default().cloned().collect();
    let sets: Vec<_> = file.choose(&which, true)?.into_iter().map(|index| file.sets[index].clone()).collect();
    if arguments.get_flag("joint") || sets.len() == 1 {
        return Ok(vec![(name, Ok(sets))]);
    }
    Ok(sets.into_iter().map(|set| (format!("{name}: {}", set.name), Ok(vec![set]))).collect())
}

fn fit_one(
    models: &[Model],
    sets: &[DataSet],
    options: &FitOptions,
    goes_on: &dyn Fn() -> bool,
) -> Result<ndgpu::sas::FitResult> {
    let listener = |_| if goes_on() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    Ok(fit_each(models, &sets.iter().collect::<Vec<_>>(), options, listener)?)
}
