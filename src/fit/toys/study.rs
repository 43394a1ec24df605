//! Fits to many toys: their pulls and their coverage.

use std::fmt;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::Toys;
use crate::fit::blinding::discreet;
use crate::fit::statistics::{normal_tail, poisson_errors};
use crate::fit::{Cost, FitResult, between, even_edges, stored};
use crate::minimise::Monitor;
use crate::plot::{Axis, Curve, Figure, Series};
use crate::{ErrorKind, Result};

const FORMAT: &str = "ndgpu-toy-study";
const VERSION: u32 = 1;

/// The fits of a toy study. A toy whose cost is not defined at the true values has NaN for its numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToyStudy {
    /// Of the free parameters.
    pub names: Vec<String>,
    /// What the toys were drawn at. A value that is blind has its offset, and so have the toys' values.
    pub truth: Vec<f64>,
    /// By parameter, and then by toy.
    #[serde(deserialize_with = "stored::matrix_or_nan")]
    pub values: Vec<Vec<f64>>,
    /// In the same order.
    #[serde(deserialize_with = "stored::matrix_or_nan")]
    pub errors: Vec<Vec<f64>>,
    /// Whether each toy's fit is valid.
    pub valid: Vec<bool>,
    /// Each toy's least cost.
    #[serde(deserialize_with = "stored::vector_or_nan")]
    pub fvals: Vec<f64>,
}

/// A parameter's pulls, `(value - truth) / error`, in the valid fits that give it an error.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pulls {
    /// In the order of the toys.
    pub pulls: Vec<f64>,
    /// Their mean, which should be 0.
    pub mean: f64,
    /// Their standard deviation, which should be 1.
    pub width: f64,
    /// The share of them between -1 and 1, which should be 0.683.
    pub coverage: f64,
}

impl Cost {
    /// Draws toys at the start values, and fits each from there.
    ///
    /// A toy has the data's range and bins, and as many events as the data or else a Poisson number around the
    /// yields. The measurements behind constraints are drawn anew too, and so are templates that have errors.
    pub fn toy_study(&self, toys: Toys) -> Result<ToyStudy> {
        let shown = |(name, truth): (&String, &f64)| {
            self.inputs.secret.contains(name).then(|| truth + self.inputs.blind[name].offset(name))
        };
        let study = self.open_study(toys).map_err(|error| discreet(error, !self.inputs.secret.is_empty()))?;
        let truth: Vec<_> = study.names.iter().zip(&study.truth).map(|pair| shown(pair).unwrap_or(*pair.1)).collect();
        Ok(study.around(truth))
    }

    fn open_study(&self, toys: Toys) -> Result<ToyStudy> {
        let start = &self.inputs.start;
        // Centred coefficients have no bounds.
        let is_unbounded = |&index: &usize| self.bounds[index] == crate::fit::WHOLE_LINE;
        let centring = self.centring(start)?.filter(|centring| centring.indices.iter().all(is_unbounded));
        let outcomes = centring.as_ref().map_or(self, |centring| &centring.cost).for_toys(toys, |toy| {
            let mut outcome = toy.fit(&Monitor::new(&|_| ControlFlow::Continue(())))?;
            let is_positive = match toy.ensure_not_negative(&outcome.values) {
                Err(error) if error.kind() == ErrorKind::Value => false,
                other => other.map(|()| true)?,
            };
            centring.iter().for_each(|centring| centring.restore(&mut outcome));
            Ok((outcome.converged && outcome.covariance.is_some() && is_positive, outcome))
        })?;
        let each = |number: &dyn Fn(&crate::minimise::scalar::Outcome) -> Option<f64>| -> Vec<f64> {
            outcomes
                .iter()
                .map(|toy| toy.as_ref().and_then(|(_, outcome)| number(outcome)).unwrap_or(f64::NAN))
                .collect()
        };
        Ok(ToyStudy {
            names: self.parameters().iter().map(|parameter| parameter.name().into()).collect(),
            truth: start.clone(),
            values: (0..start.len()).map(|p| each(&|outcome| Some(outcome.values[p]))).collect(),
            errors: (0..start.len())
                .map(|p| each(&|outcome| Some(outcome.covariance.as_ref()?.matrix[p][p].sqrt())))
                .collect(),
            valid: outcomes.iter().map(|toy| toy.as_ref().is_some_and(|(is_valid, _)| *is_valid)).collect(),
            fvals: each(&|outcome| Some(outcome.cost)),
        })
    }
}

impl FitResult {
    /// [`Cost::toy_study`] at the fitted values.
    pub fn toy_study(&self, toys: Toys) -> Result<ToyStudy> {
        Ok(self.openly(|result| result.cost()?.starting_at(&result.point()).open_study(toys))?.around(self.point()))
    }
}

impl ToyStudy {
    /// With each parameter's values moved as far as its truth.
    fn around(mut self, truth: Vec<f64>) -> Self {
        for ((values, old), new) in self.values.iter_mut().zip(&self.truth).zip(&truth) {
            values.iter_mut().for_each(|value| *value += new - old);
        }
        Self { truth, ..self }
    }

    /// JSON that [`from_json`](Self::from_json) reads back exactly, with a format version.
    pub fn to_json(&self) -> String {
        stored::to_json(FORMAT, VERSION, self)
    }

    /// Reads that.
    pub fn from_json(text: &str) -> Result<Self> {
        let study: Self = stored::from_json(text, FORMAT, VERSION, "a saved toy study")?;
        let counts = [study.truth.len(), study.values.len(), study.errors.len()];
        require!(counts == [study.names.len(); 3], "the study's lists do not fit its parameters");
        Ok(study)
    }

    /// The pulls of the free parameter with this name.
    pub fn pulls(&self, name: &str) -> Result<Pulls> {
        let index = self.names.iter().position(|known| known == name);
        let index = index
            .ok_or_else(|| failure!(Value, "`{name}` is not among the free parameters ({})", self.names.join(", ")))?;
        let fits =
            self.values[index].iter().zip(&self.errors[index]).zip(&self.valid).filter(|(_, is_valid)| **is_valid);
        let pulls: Vec<f64> = fits
            .map(|((value, error), _)| (value - self.truth[index]) / error)
            .filter(|pull| pull.is_finite())
            .collect();
        let (count, sum_of) =
            (pulls.len() as f64, |term: &dyn Fn(f64) -> f64| pulls.iter().map(|&pull| term(pull)).sum::<f64>());
        let mean = sum_of(&|pull| pull) / count;
        let width = if count > 1.0 { (sum_of(&|pull| (pull - mean).powi(2)) / (count - 1.0)).sqrt() } else { f64::NAN };
        let coverage = sum_of(&|pull| f64::from(pull.abs() <= 1.0)) / count;
        Ok(Pulls { pulls, mean, width, coverage })
    }

    /// A histogram of a parameter's pulls, under the standard normal curve.
    pub fn figure(&self, name: &str) -> Result<Figure> {
        const STEP: f64 = 0.25;
        let found = self.pulls(name)?;
        let mut series = Series { label: "toys".into(), ..Series::default() };
        for (low, high) in between(&even_edges((-5.0, 5.0), 40)) {
            let count = found.pulls.iter().filter(|pull| (low..high).contains(*pull)).count() as f64;
            let (below, above) = poisson_errors(count);
            series.x.push(low + STEP / 2.0);
            series.y.push(count);
            series.y_error.push(below);
            series.y_error_above.push(above);
        }
        let x = even_edges((-5.0, 5.0), 200);
        let expected = |x: &f64| found.pulls.len() as f64 * (normal_tail(x - STEP / 2.0) - normal_tail(x + STEP / 2.0));
        series.fit = Curve::new("standard normal", x.clone(), x.iter().map(expected).collect());
        let beyond = found.pulls.len() as f64 - series.y.iter().sum::<f64>();
        let mut notes = Vec::from(found.summary());
        notes.extend((beyond > 0.0).then(|| format!("{beyond} beyond ±5")));
        let (x, y) = (Axis::linear(format!("pull of {name}")), Axis::linear(format!("toys / {STEP}")));
        Ok(Figure { x, y, series: vec![series], notes, ..Figure::default() })
    }
}

impl Pulls {
    /// The three figures, with their standard errors.
    fn summary(&self) -> [String; 3] {
        let (&Self { mean, width, coverage, .. }, count) = (self, self.pulls.len() as f64);
        [
            format!("mean {mean:+.3} ± {:.3}", width / count.sqrt()),
            format!("width {width:.3} ± {:.3}", width / (2.0 * count).sqrt()),
            format!("coverage {coverage:.3} ± {:.3}", (coverage * (1.0 - coverage) / count).sqrt()),
        ]
    }
}

impl fmt::Display for ToyStudy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let valid = self.valid.iter().filter(|&&is_valid| is_valid).count();
        write!(f, "{valid} of {} toys have a valid fit. Their pulls:", self.valid.len())?;
        let width = self.names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        let line =
            |name: &String| self.pulls(name).map(|pulls| format!("\n  {name:width$}  {}", pulls.summary().join("  ")));
        self.names.iter().flat_map(line).try_for_each(|line| f.write_str(&line))
    }
}
