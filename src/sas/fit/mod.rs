//! Least-squares fits of a model to measured curves.

mod batch;
mod constraints;
mod intervals;
mod labels;
mod measured;
mod problem;
mod report;
mod result;
mod rows;
mod score;
mod search;
mod spin_echo;
mod start;
mod variables;

use std::cell::RefCell;
use std::ops::{ControlFlow, RangeInclusive};
use std::sync::Arc;

pub use batch::{Batch, BatchRow};
pub use intervals::Objective;
pub use measured::ResolutionChoice;
pub use report::FitFile;
pub use result::{FitResult, FitStatus, FittedCurve, FittedParameter};

use super::{DataFile, DataSet, Model, Prior, Value};
use crate::Result;
use crate::minimise::least_squares::Contest;
use crate::minimise::{Monitor, Progress};
use intervals::Source;
use problem::Problem;

/// What to vary, from where, and over which points.
///
/// Unless `fixed`, a fit varies whatever has a start, bounds or a prior, and every other parameter that matters apart
/// from SLDs, angles and the widths of distributions. A name that ends in a curve's number from 1, as `sld[2]` does, is
/// for that curve alone.
#[derive(Clone, Debug, PartialEq)]
pub struct FitOptions {
    /// Starting values. Others start at the model's defaults, but `scale` and `background` at their best values.
    /// Settings such as `radius_pd_n` may stand here too, and never vary.
    pub start: Vec<(String, Value)>,
    /// They narrow the model's own limits. Either end may be infinite.
    pub bounds: Vec<(String, RangeInclusive<f64>)>,
    /// What other measurements say. A parameter without a start begins at its prior's mean.
    pub priors: Vec<(String, Prior)>,
    /// What does not vary: at this value, or else at its start.
    pub fixed: Vec<(String, Option<Value>)>,
    /// Parameters that take a value of their own in each data set. The others are shared.
    pub separate: Vec<String>,
    /// Parameters that are [formulas](crate::Expr::parse) of others, such as `2 * radius` or `radius[1] + 5`. A name
    /// that no model has is a new parameter, if it is given a start, bounds, a prior or a fixed value.
    pub constraints: Vec<(String, String)>,
    /// A factor on each data set's χ², or none.
    pub weights: Vec<f64>,
    /// The points that count, in 1/Å.
    pub q: RangeInclusive<f64>,
    /// How the model is smeared.
    pub resolution: ResolutionChoice,
    /// As for [`Kernel::call`](super::Kernel::call).
    pub cutoff: f64,
    /// For each start. With 0, the model is only compared with the data.
    pub max_iterations: usize,
    /// Whether to scan the sizes that vary for better starts. Without it, the fit only goes downhill from its own.
    pub search: bool,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self {
            start: Vec::new(),
            bounds: Vec::new(),
            priors: Vec::new(),
            fixed: Vec::new(),
            separate: Vec::new(),
            constraints: Vec::new(),
            weights: Vec::new(),
            q: 0.0..=f64::INFINITY,
            resolution: ResolutionChoice::File,
            cutoff: 0.0,
            max_iterations: 200,
            search: true,
        }
    }
}

impl FitOptions {
    /// Varies a parameter, from this value.
    pub fn start(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.start.push((name.into(), value.into()));
        self
    }

    /// Varies a parameter, within these bounds.
    pub fn bound(mut self, name: &str, bounds: RangeInclusive<f64>) -> Self {
        self.bounds.push((name.into(), bounds));
        self
    }

    /// Varies a parameter, which another measurement has found to be `mean ± sigma`.
    pub fn prior(mut self, name: &str, mean: f64, sigma: f64) -> Self {
        self.priors.push((name.into(), Prior { mean, sigma }));
        self
    }

    /// Makes a parameter a formula of others.
    pub fn constrain(mut self, name: &str, formula: &str) -> Self {
        self.constraints.push((name.into(), formula.into()));
        self
    }

    /// Holds a parameter at this value.
    pub fn fix(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.fixed.push((name.into(), Some(value.into())));
        self
    }
}

/// How far a fit has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FitProgress {
    /// The iterations that are done, from all the starts. It is 0 during the search.
    pub iterations: usize,
    /// The least χ² so far.
    pub chi2: f64,
}

/// Finds the least χ² over one data set or several at once: it scans the sizes, and refines the best starts.
///
/// A fit that runs but does not succeed is no error: see its [`status`](FitResult::status).
pub fn fit(model: &Model, data: &[&DataSet], options: &FitOptions) -> Result<FitResult> {
    fit_with(model, data, options, |_| ControlFlow::Continue(()))
}

/// Like [`fit`], and calls `progress` during the search and before each iteration. A break gives the best values so
/// far.
pub fn fit_with(
    model: &Model,
    data: &[&DataSet],
    options: &FitOptions,
    progress: impl FnMut(FitProgress) -> ControlFlow<()>,
) -> Result<FitResult> {
    fit_each(std::slice::from_ref(model), data, options, progress)
}

/// Like [`fit_with`], with one model for all the data sets or one for each. Parameters of one name are shared.
pub fn fit_each(
    models: &[Model],
    data: &[&DataSet],
    options: &FitOptions,
    progress: impl FnMut(FitProgress) -> ControlFlow<()>,
) -> Result<FitResult> {
    let source =
        Source { models: models.into(), data: data.iter().copied().cloned().collect(), options: options.clone() };
    let mut warnings = Vec::new();
    let problem = Problem::new(&source, &mut warnings)?;
    let start = start::values(&problem)?;

    let progress = RefCell::new(progress);
    let listener = |now: Progress| progress.borrow_mut()(FitProgress { iterations: now.steps, chi2: now.cost });
    let contest =
        Contest { problem: &problem.least_squares(), monitor: &Monitor::new(&listener), most: options.max_iterations };
    let searches = options.search && contest.most > 0;
    let outcome = if searches { search::best_minimum(&problem, &contest, &start) } else { contest.refine(&start) }?;
    FitResult::new(&problem, &outcome, warnings, Arc::new(source))
}

/// For each of several files that are fitted jointly, the curves that it [gives](DataFile::choose). `which` is about
/// the files that have a choice of curves or, if none has, about them all.
#[doc(hidden)]
pub fn choose_curves(files: &[&DataFile], which: &[String], joint: bool) -> Vec<Result<Vec<usize>>> {
    let has_choice = |file: &&DataFile| file.sets.len() > 1;
    let is_meant = |file: &&DataFile| has_choice(file) || !files.iter().any(has_choice);
    files.iter().map(|file| file.choose(if is_meant(file) { which } else { &[] }, joint)).collect()
}
