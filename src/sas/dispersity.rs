//! The points and weights of one dispersed parameter.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::coverage::{Fringes, Shape};
use super::spelling::unknown;
use super::{Parameter, ParameterKind};
use crate::error::{ensure, error};
use crate::{Error, Result};

pub(super) const MAX_POINTS: usize = 1 << 22;

/// Where the distributions of positive numbers start.
pub(super) const LEAST_POSITIVE: f64 = 1e-8;

/// The shape of a dispersity, with centre c and width σ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Distribution {
    /// σ is the standard deviation.
    #[default]
    Gaussian,
    /// c is the median, and σ/c the standard deviation of the logarithm.
    Lognormal,
    /// A gamma distribution with mean c and standard deviation σ.
    Schulz,
    /// Flat from c − σ to c + σ, whatever `nsigma` is.
    Uniform,
    /// Flat, with standard deviation σ.
    Rectangle,
    /// exp(−|x − c|/σ).
    Boltzmann,
    /// The values and weights that were given for the parameter.
    Array,
}

impl Distribution {
    const ALL: [Self; 7] =
        [Self::Gaussian, Self::Lognormal, Self::Schulz, Self::Uniform, Self::Rectangle, Self::Boltzmann, Self::Array];

    /// Its spelling as a `_pd_type`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gaussian => "gaussian",
            Self::Lognormal => "lognormal",
            Self::Schulz => "schulz",
            Self::Uniform => "uniform",
            Self::Rectangle => "rectangle",
            Self::Boltzmann => "boltzmann",
            Self::Array => "array",
        }
    }

    /// The logarithm of the density at `x`, up to a constant, or `None` outside its support.
    fn log_density(self, x: f64, centre: f64, sigma: f64) -> Option<f64> {
        let (distance, ratio) = ((x - centre).abs(), x / centre);
        match self {
            Self::Gaussian => Some(-0.5 * (distance / sigma).powi(2)),
            Self::Lognormal | Self::Schulz if x < LEAST_POSITIVE => None,
            Self::Lognormal => Some(-0.5 * (ratio.ln() * centre / sigma).powi(2) - ratio.ln()),
            Self::Schulz => Some((centre / sigma).powi(2) * (ratio.ln() - (ratio - 1.0)) - ratio.ln()),
            Self::Rectangle => (distance <= 3f64.sqrt() * sigma).then_some(0.0),
            Self::Boltzmann => Some(-distance / sigma),
            Self::Uniform | Self::Array => Some(0.0),
        }
    }
}

impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Distribution {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|distribution| distribution.name() == text);
        found.ok_or_else(|| unknown("distribution", text, Self::ALL.map(Self::name)))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Points {
    pub values: Vec<f64>,
    pub weights: Vec<f64>,
    /// Whether their number was chosen to make the integral converge, and not by the user.
    pub is_converged: bool,
}

impl Points {
    pub fn single(value: f64) -> Self {
        Self { values: vec![value], weights: vec![1.0], is_converged: false }
    }

    pub fn checked(name: &str, values: Vec<f64>, weights: Vec<f64>) -> Result<Self> {
        let (count, other) = (values.len(), weights.len());
        ensure!(count == other, Shape, "`{name}` has {count} values but {other} weights");
        ensure!(count <= MAX_POINTS, Limit, "`{name}` has {count} values, but the limit is {MAX_POINTS}");
        ensure!(values.iter().all(|value| value.is_finite()), Value, "the values of `{name}` must be finite");
        let total: f64 = weights.iter().sum();
        let are_valid = weights.iter().all(|&weight| weight >= 0.0) && total.is_finite() && total > 0.0;
        ensure!(are_valid, Value, "the weights of `{name}` must be finite, none negative and not all zero");
        Ok(Self { values, weights, is_converged: false })
    }

    fn normalised(pairs: impl Iterator<Item = (f64, f64)>) -> Self {
        let (values, mut weights): (_, Vec<f64>) = pairs.filter(|&(_, weight)| weight > 0.0).unzip();
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        Self { values, weights, is_converged: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Dispersity {
    pub distribution: Distribution,
    pub width: f64,
    /// These two are chosen for each call, unless the user gave them.
    pub count: Option<usize>,
    pub sigmas: Option<f64>,
    pub given: Option<Arc<Points>>,
}

impl Dispersity {
    /// Where the number depends on q, a large one.
    pub fn likely_points(&self) -> usize {
        match &self.given {
            Some(given) if self.distribution == Distribution::Array => given.values.len(),
            _ if self.width > 0.0 => self.count.unwrap_or(200).max(1),
            _ => 1,
        }
    }

    /// The points within the parameter's limits, whose weights add up to 1. For an angle they are the jitter.
    pub fn points(&self, parameter: &Parameter, value: f64, fringes: Fringes) -> Result<Points> {
        let (points, name) = (self.surviving_points(parameter, value, fringes)?, &parameter.name);
        ensure!(
            !points.values.is_empty(),
            Value,
            "no point of the distribution of `{name}` has weight within its limits"
        );
        Ok(points)
    }

    fn surviving_points(&self, parameter: &Parameter, value: f64, fringes: Fringes) -> Result<Points> {
        let (Parameter { name, limits: (low, high), .. }, distribution) = (parameter, self.distribution);
        if distribution == Distribution::Array {
            let missing = || error!(Value, "`{name}_pd_type` is array, but `{name}` was given no values and weights");
            let Points { values, weights, .. } = self.given.as_deref().ok_or_else(missing)?;
            let pairs = values.iter().copied().zip(weights.iter().copied());
            return Ok(Points::normalised(pairs.filter(|&(x, _)| parameter.allows(x))));
        }
        let is_angle = parameter.kind == ParameterKind::Orientation;
        ensure!(is_angle || parameter.allows(value), Value, "`{name}` is {value}, outside its limits, {low} to {high}");
        let (centre, sigma) = if is_angle { (0.0, self.width) } else { (value, self.width * value.abs()) };
        // A width that rounding would swallow is none.
        let reach = if distribution == Distribution::Uniform { Some(sigma) } else { self.sigmas.map(|n| n * sigma) };
        let is_swallowed = |length: f64| length <= centre.abs() * f64::EPSILON;
        if is_swallowed(sigma) || reach.is_some_and(is_swallowed) || self.count.is_some_and(|count| count < 2) {
            return Ok(Points::single(centre));
        }
        let needs_positive = matches!(distribution, Distribution::Lognormal | Distribution::Schulz);
        ensure!(
            centre > 0.0 || !needs_positive,
            Value,
            "`{name}` can't be {distribution}, which is for positive sizes"
        );

        let is_finite = (2.0 * reach.unwrap_or(sigma)).is_finite();
        ensure!(is_finite, Value, "the distribution of `{name}` is too wide for float64");
        let limits = reach.map_or((*low, *high), |reach| (low.max(centre - reach), high.min(centre + reach)));
        let shape = Shape { distribution, centre, sigma, limits };
        let too_many = || {
            error!(
                Limit,
                "`{name}` = {value} with a width of {:?} needs over {MAX_POINTS} points at this q", self.width
            )
        };
        let steps = match (self.count, reach) {
            (Some(count), Some(reach)) => {
                let step = 2.0 * reach / (count - 1) as f64;
                let offsets = (0..count - 1).map(|index| index as f64 * step - reach).chain([reach]);
                offsets.map(|offset| (centre + offset, 1.0)).collect()
            }
            (Some(count), None) => shape.spread(count),
            (None, _) => shape.converged(fringes).ok_or_else(too_many)?,
        };
        let logs: Vec<(f64, f64, f64)> = steps
            .into_iter()
            .filter(|&(x, _)| parameter.allows(x))
            .filter_map(|(x, step)| Some((x, step, distribution.log_density(x, centre, sigma)?)))
            .collect();
        let peak = logs.iter().fold(f64::NEG_INFINITY, |peak, &(.., log)| peak.max(log));
        let points = Points::normalised(logs.into_iter().map(|(x, step, log)| (x, step * (log - peak).exp())));
        Ok(Points { is_converged: self.count.is_none(), ..points })
    }
}
