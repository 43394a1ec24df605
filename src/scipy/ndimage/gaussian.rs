//! Gaussian filters and their derivatives.

use super::filter::{Filter, MAX_WINDOW, Span, Window, for_each_axis, in_passes, sum_dtype};
use super::linear::{Parity, correlate_pairs, output_dtype, sum_over_axes};
use crate::array::Array;
use crate::array::functions::{multiply, sqrt};
use crate::error::{Result, ensure};
use crate::ops::common::named;

/// As in SciPy, an axis with no greater deviation is left as it is.
const NEGLIGIBLE_SIGMA: f64 = 1e-15;
/// A higher derivative's weights are far beyond any float.
const MAX_ORDER: usize = 256;

/// A Gaussian along each axis of a filter.
#[derive(Clone, Debug)]
#[must_use]
pub struct Gaussian {
    sigma: Vec<f64>,
    order: Vec<usize>,
    truncate: f64,
    radius: Vec<Option<usize>>,
}

impl Gaussian {
    /// With these standard deviations, in cells. It reaches four of them from its centre.
    pub fn new(sigma: &[f64]) -> Self {
        Self { sigma: sigma.into(), order: vec![0], truncate: 4.0, radius: vec![None] }
    }

    /// Which derivative to take along each axis.
    pub fn order(self, order: &[usize]) -> Self {
        Self { order: order.into(), ..self }
    }

    /// How many standard deviations it reaches.
    pub fn truncate(self, truncate: f64) -> Self {
        Self { truncate, ..self }
    }

    /// How many cells it reaches along each axis, where that is not left to [`truncate`](Self::truncate).
    pub fn radius(self, radius: &[Option<usize>]) -> Self {
        Self { radius: radius.into(), ..self }
    }
}

/// A sum in NumPy's order. With other rounding, a flat image of integers may be truncated to the next one down.
fn pairwise_sum(terms: &[f64]) -> f64 {
    let (eights, rest) = terms.as_chunks::<8>();
    if terms.len() > 128 {
        let (first, second) = terms.split_at(eights.len() / 2 * 8);
        return pairwise_sum(first) + pairwise_sum(second);
    }
    let lane = |lane: usize| eights.iter().map(|eight| eight[lane]).sum::<f64>();
    let four = |first: usize| (lane(first) + lane(first + 1)) + (lane(first + 2) + lane(first + 3));
    rest.iter().fold(four(0) + four(4), |sum, term| sum + term)
}

/// The weights to correlate with.
fn weights(sigma: f64, order: usize, radius: usize) -> Vec<f64> {
    let (variance, places) = (sigma * sigma, (0..=2 * radius).map(|n| radius as f64 - n as f64));
    let bell: Vec<_> = places.clone().map(|x| (-0.5 / variance * (x * x)).exp()).collect();
    let total = pairwise_sum(&bell);
    // Each derivative is the bell times a Hermite polynomial.
    let factor =
        |x: f64| (0..order).fold((0.0, 1.0), |(lower, last), n| (last, -(x * last + n as f64 * lower) / variance)).1;
    places.zip(bell).map(|(x, height)| factor(x) * (height / total)).collect()
}

fn smooth(input: &Array, gaussian: &Gaussian, how: &Filter) -> Result<Array> {
    let (spans, output) = (how.clone().origin(&[0]).window(input.ndim(), &[1])?.spans, output_dtype(how, input, false));
    let (count, truncate) = (spans.len(), gaussian.truncate);
    let (sigmas, orders) =
        (for_each_axis("sigma", &gaussian.sigma, count)?, for_each_axis("order", &gaussian.order, count)?);
    let radii = for_each_axis("radius", &gaussian.radius, count)?;
    ensure!(sigmas.iter().all(|sigma| sigma.is_finite()), Value, "sigma must be finite");
    ensure!(truncate >= 0.0, Value, "truncate cannot be {truncate}");
    in_passes(input, output, (0..count).filter(|&n| sigmas[n] > NEGLIGIBLE_SIGMA), |array, n| {
        let (sigma, order, most) = (sigmas[n], orders[n], MAX_WINDOW / 2 - 1);
        let radius = radii[n].unwrap_or((truncate * sigma + 0.5) as usize);
        ensure!(radius <= most, Value, "the radius is {radius}, but the limit is {most}");
        ensure!(order <= MAX_ORDER, Value, "the order is {order}, but the limit is {MAX_ORDER}");
        let line = Window::line(Span { margins: (radius, radius), ..spans[n] }, how.cval);
        let parity = if order.is_multiple_of(2) { Parity::Even } else { Parity::Odd };
        correlate_pairs(array, &line, &weights(sigma, order, radius), parity, sum_dtype(array.dtype(), output))
    })
}

/// Smooths with a Gaussian, or with its derivatives.
pub fn gaussian_filter(input: &Array, gaussian: &Gaussian, how: &Filter) -> Result<Array> {
    named("gaussian_filter", || smooth(input, gaussian, how))
}

/// A derivative along one axis. As in SciPy, that axis's mode serves all those that are smoothed.
fn derivative(input: &Array, gaussian: &Gaussian, how: &Filter, span: Span, order: usize) -> Result<Array> {
    let orders: Vec<_> =
        how.axes.as_listed(input.ndim())?.iter().map(|&axis| order * usize::from(axis == span.axis)).collect();
    smooth(input, &gaussian.clone().order(&orders), &how.clone().mode(&[span.mode]))
}

/// The sum of the Gaussian second derivatives.
pub fn gaussian_laplace(input: &Array, gaussian: &Gaussian, how: &Filter) -> Result<Array> {
    named("gaussian_laplace", || {
        let sum = sum_over_axes(input, how, |span| derivative(input, gaussian, how, span, 2))?;
        sum.map_or_else(|| input.astype(output_dtype(how, input, false)), Ok)
    })
}

/// The length of the gradient along the filter's axes, by Gaussian derivatives. As in SciPy, every axis is smoothed.
pub fn gaussian_gradient_magnitude(input: &Array, gaussian: &Gaussian, how: &Filter) -> Result<Array> {
    named("gaussian_gradient_magnitude", || {
        let everywhere = how.clone().axes(..);
        let square =
            |span| derivative(input, gaussian, &everywhere, span, 1).and_then(|slope| multiply(&slope, &slope));
        let length = sum_over_axes(input, how, square)?.map(sqrt).transpose()?;
        length.as_ref().unwrap_or(input).astype(output_dtype(how, input, false))
    })
}
