//! Densities that come from samples: histograms, morphs between them, and kernel estimates.

use std::sync::Arc;

use super::model::{Curve, Histogram, Interpolation, LOWEST_LOG, Tabulated};
use super::node::Kind;
use super::{Backend, BinnedDataSet, DataSet, Parameter, Pdf, between, even_edges};
use crate::Result;

/// Beyond this many bandwidths more than the nearest event's, a kernel adds under 1e-17 of that event's share.
const REACH: f64 = 9.0;

impl Backend {
    /// The density that is flat in each bin of a histogram, and zero beyond. The histogram is taken as exact.
    pub fn histogram(&self, name: &str, histogram: &BinnedDataSet) -> Result<Pdf> {
        self.piecewise_flat(name, histogram, false)
    }

    /// Like [`histogram`](Self::histogram), and a fit counts the statistical error of each bin. That needs a binned
    /// likelihood, whose edges are among the template's.
    pub fn template(&self, name: &str, histogram: &BinnedDataSet) -> Result<Pdf> {
        self.piecewise_flat(name, histogram, true)
    }

    fn piecewise_flat(&self, name: &str, data: &BinnedDataSet, is_uncertain: bool) -> Result<Pdf> {
        let variances = is_uncertain.then(|| data.variances.as_ref().unwrap_or(&data.contents).to_vec()).transpose()?;
        let histogram = Histogram { edges: data.edges.clone(), contents: data.contents.to_vec()?, variances };
        self.of_histogram(name, data.observables.clone(), histogram)
    }

    pub(super) fn of_histogram(&self, name: &str, observables: Vec<Parameter>, histogram: Histogram) -> Result<Pdf> {
        self.assemble(name, &[], || {
            histogram.ensure_valid(observables.len())?;
            Ok((Kind::Histogram(Arc::new(histogram)), observables, Vec::new()))
        })
    }

    /// The PDF that is each of `parts` where `parameter` is at its position, and a weighted sum of them elsewhere.
    ///
    /// The weights follow a natural cubic spline, or straight lines, and go on straight beyond the ends.
    pub fn morph(&self, name: &str, parameter: &Parameter, parts: &[(f64, &Pdf)], how: Interpolation) -> Result<Pdf> {
        let mut parts = parts.to_vec();
        parts.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (positions, pdfs): (Vec<f64>, Vec<&Pdf>) = parts.into_iter().unzip();
        let are_apart = between(&positions).all(|(low, high)| (high - low).is_normal());
        require!(pdfs.len() > 1 && are_apart, "`{name}`: a morph needs two or more distinct positions: {positions:?}");
        let weight = |index: usize| {
            let text = weight_formula(&positions, index, how).replace('@', parameter.name());
            Parameter::formula(&format!("{name}[{index}]"), &text, &[parameter])
        };
        let weights: Vec<_> = (0..pdfs.len() - 1).map(weight).collect::<Result<_>>()?;
        self.sum(name, &pdfs, &weights.iter().collect::<Vec<_>>())
    }

    /// A Gaussian kernel estimate from the events of one observable. The kernel's standard deviation is `bandwidth`,
    /// or else follows Scott's rule. With `mirrors`, what falls outside the bounds is reflected back in.
    pub fn kernel_density(
        &self,
        name: &str,
        x: &Parameter,
        sample: &DataSet,
        bandwidth: Option<f64>,
        mirrors: bool,
    ) -> Result<Pdf> {
        self.assemble(name, &[], || {
            let values = sample.stored(x.name())?.to_vec::<f64>()?;
            let weights = sample.stored_weights().map_or_else(|| Ok(vec![1.0; values.len()]), |w| w.to_vec())?;
            let ((low, high), events) = (x.bounds(), values.into_iter().zip(weights));
            require!((high - low).is_finite(), "{x} needs finite bounds");
            let is_kept = |&(x, weight): &(f64, f64)| weight != 0.0 && (!mirrors || (low..=high).contains(&x));
            let mut events: Vec<_> = events.filter(is_kept).collect();
            require!(events.iter().all(|(x, _)| x.is_finite()), "an event is infinite");
            require!(events.iter().map(|(_, weight)| weight).sum::<f64>() > 0.0, "it needs events of positive weight");
            let width = bandwidth.unwrap_or_else(|| scott(&events));
            require!(width > 0.0 && width.is_finite(), "the bandwidth must be positive, not {width}");
            if mirrors {
                let images = |&(x, weight): &(f64, f64)| [(2.0 * low - x, weight), (2.0 * high - x, weight)];
                events.extend(events.iter().flat_map(images).collect::<Vec<_>>());
            }
            events.sort_by(|a, b| a.0.total_cmp(&b.0));
            let edges = even_edges((low, high), (((high - low) / width / 4.0) as usize).clamp(1, 1024));
            let curve = Curve::tabulate(&edges, Tabulated::LogDensity, |x| Ok(vec![log_estimate(&events, width, x)]))
                .map_err(|error| failure!(Value, "{error}; give a bandwidth above {width}"))?;
            Ok((Kind::LogPoints(Arc::new(curve)), vec![x.clone()], Vec::new()))
        })
    }
}

/// The weight of one position, with `@` for the parameter.
fn weight_formula(positions: &[f64], index: usize, how: Interpolation) -> String {
    let widths: Vec<f64> = between(positions).map(|(low, high)| high - low).collect();
    let value = |knot: usize| f64::from(knot == index);
    let slopes: Vec<f64> = (0..widths.len()).map(|piece| (value(piece + 1) - value(piece)) / widths[piece]).collect();
    // The second derivatives, by Thomas's algorithm. They are zero at the ends.
    let mut bends = vec![0.0; positions.len()];
    if how == Interpolation::Spline {
        let mut ratios = bends.clone();
        for knot in 1..widths.len() {
            let (left, right) = (widths[knot - 1], widths[knot]);
            let pivot = 2.0 * (left + right) - left * ratios[knot - 1];
            ratios[knot] = right / pivot;
            bends[knot] = (6.0 * (slopes[knot] - slopes[knot - 1]) - left * bends[knot - 1]) / pivot;
        }
        (1..widths.len()).rev().for_each(|knot| bends[knot] -= ratios[knot] * bends[knot + 1]);
    }
    let line = |knot: usize, slope: f64| format!("{:?} + {slope:?} * (@ - {:?})", value(knot), positions[knot]);
    let last = widths.len() - 1;
    let mut text = format!("@_{} = {}; ", last + 1, line(last + 1, slopes[last] + widths[last] * bends[last] / 6.0));
    for (piece, &width) in widths.iter().enumerate().rev() {
        let (a, b, d) = (bends[piece], bends[piece + 1], format!("(@ - {:?})", positions[piece]));
        let start = line(piece, slopes[piece] - width * (2.0 * a + b) / 6.0);
        let cubic = format!("{start} + {d} * {d} * ({:?} + {d} * {:?})", a / 2.0, (b - a) / width / 6.0);
        text += &format!("@_{piece} = where(@ < {:?}, {cubic}, @_{}); ", positions[piece + 1], piece + 1);
    }
    text + &format!("where(@ < {:?}, {}, @_0)", positions[0], line(0, slopes[0] - widths[0] * bends[1] / 6.0))
}

/// Scott's rule, with the effective number of weighted events, as in SciPy.
fn scott(events: &[(f64, f64)]) -> f64 {
    let total: f64 = events.iter().map(|(_, weight)| weight).sum();
    let mean_of = |value: &dyn Fn(f64, f64) -> f64| events.iter().map(|&(x, w)| w * value(x, w)).sum::<f64>() / total;
    let (mean, count) = (mean_of(&|x, _| x), total / mean_of(&|_, weight| weight));
    (mean_of(&|x, _| (x - mean).powi(2)) * count / (count - 1.0)).sqrt() * count.powf(-0.2)
}

/// The logarithm of the sum of the kernels of ascending events. Where negative weights win, the density is zero.
fn log_estimate(events: &[(f64, f64)], width: f64, x: f64) -> f64 {
    let after = |x: f64| events.partition_point(|event| event.0 < x);
    let neighbours = &events[after(x).saturating_sub(1)..events.len().min(after(x) + 1)];
    let nearest = neighbours.iter().map(|event| (event.0 - x).abs() / width).fold(f64::INFINITY, f64::min);
    let reach = 1.000_001 * nearest.hypot(REACH) * width;
    let kernel = |&(at, weight): &(f64, f64)| weight * ((nearest * nearest - ((at - x) / width).powi(2)) / 2.0).exp();
    let sum: f64 = events[after(x - reach)..after(x + reach)].iter().map(kernel).sum();
    if sum > 0.0 { sum.ln() - nearest * nearest / 2.0 } else { LOWEST_LOG }
}
