//! Where a smeared model is evaluated, and with what weights. The grids are sasmodels', so that results agree.

use std::f64::consts::{SQRT_2, TAU};
use std::ops::Range;

use super::Accuracy;
use crate::Result;
use crate::error::ensure;

/// A pinhole's Gaussian is cut off this many deviations below its centre, and above.
const BELOW: f64 = 2.5;
const ABOVE: f64 = 3.0;

/// No grid point is nearer to zero than this fraction of the data's least q.
const NEAREST_TO_ZERO: f64 = 0.02;

/// A slit's width is sampled this many times to either side.
const WIDTH_SAMPLES: i32 = 30;

/// The points that are added at an end where the data has no step, and at most where its step is tiny.
const STEPLESS_EXTENSION: f64 = 15.0;
const LONGEST_EXTENSION: f64 = 8192.0;

/// The weights of consecutive grid points.
pub(super) struct Row {
    pub first: usize,
    pub weights: Vec<f64>,
}

impl Row {
    pub fn span(&self) -> Range<usize> {
        self.first..self.first + self.weights.len()
    }
}

/// The data's own q in order, extended at both ends.
pub(super) struct Grid {
    pub points: Vec<f64>,
    /// The bounds of the points' bins.
    edges: Vec<f64>,
}

impl Grid {
    pub fn for_pinhole(q: &[f64], dq: &[f64]) -> Result<Self> {
        let sorted = sorted(q);
        ensure!(sorted[0] >= 0.0, Value, "q can't be negative where it is smeared, but it is {}", sorted[0]);
        let ends = q.iter().zip(dq).map(|(q, dq)| (q - BELOW * dq, q + ABOVE * dq));
        let last = sorted.len() - 1;
        let steps = [sorted[1.min(last)] - sorted[0], sorted[last] - sorted[last.saturating_sub(1)]];
        Self::extended(sorted, ends, |from, to, side| {
            let count = if steps[side] > 0.0 { (to - from).abs() / steps[side] } else { STEPLESS_EXTENSION };
            fractions(count).map(|fraction| from + fraction * (to - from)).collect()
        })
    }

    /// Each slit is a length and a width.
    pub fn for_slit(q: &[f64], slits: &[(f64, f64)]) -> Result<Self> {
        let sorted = sorted(q);
        let (least, greatest) = (sorted[0], sorted[sorted.len() - 1]);
        ensure!(least > 0.0, Value, "q must be positive for a slit, but it is {least}");
        let has_length = slits.iter().all(|&(length, width)| length > 0.0 || width == 0.0);
        ensure!(has_length, Value, "a slit with a width must have a length too");
        let low = |q: f64, width: f64| if q > width { q - width } else { NEAREST_TO_ZERO * least };
        let ends = q.iter().zip(slits).map(|(&q, &(length, width))| (low(q, width), (q + width).hypot(length)));
        let step = if greatest > least { (greatest / least).ln() / (q.len() - 1) as f64 } else { 10f64.ln() / 10.0 };
        Self::extended(sorted, ends, |from, to, _| {
            let span = (to / from).ln();
            fractions(span.abs() / step).map(|fraction| from * (fraction * span).exp()).collect()
        })
    }

    /// `between` gives the points strictly between an end of the data and the farthest of the `ends` on that side.
    fn extended(
        mut points: Vec<f64>,
        ends: impl Iterator<Item = (f64, f64)>,
        between: impl Fn(f64, f64, usize) -> Vec<f64>,
    ) -> Result<Self> {
        let (least, greatest) = (points[0], points[points.len() - 1]);
        let (low, high) = ends.fold((least, greatest), |(low, high), end| (low.min(end.0), high.max(end.1)));
        ensure!((high - low).is_finite(), Value, "the resolution is too wide for float64");
        for (side, (from, to)) in [(least, low), (greatest, high)].into_iter().enumerate() {
            if from != to {
                points.extend(between(from, to, side).into_iter().chain([to]));
            }
        }
        points.retain(|point| point.abs() >= NEAREST_TO_ZERO * least);
        let points = sorted(&points);
        let last = points.len() - 1;
        let outer = |end: usize, next: usize| points[end] + (points[end] - points[next]) / 2.0;
        let middles = points.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0);
        let edges = [outer(0, 1.min(last))].into_iter().chain(middles).chain([outer(last, last.saturating_sub(1))]);
        Ok(Self { edges: edges.collect(), points })
    }

    fn unsmeared(&self, q: f64) -> Row {
        Row { first: self.points.partition_point(|&point| point < q), weights: vec![1.0] }
    }

    /// The Gaussian's mass in each bin whose point is within reach, normalised.
    pub fn pinhole_row(&self, q: f64, dq: f64) -> Row {
        let first = self.points.partition_point(|&point| point < q - BELOW * dq);
        let end = self.points.partition_point(|&point| point <= q + ABOVE * dq);
        let masses: Vec<f64> =
            self.edges[first..=end].iter().map(|edge| libm::erf((edge - q) / (SQRT_2 * dq))).collect();
        let total = masses[masses.len() - 1] - masses[0];
        if dq > 0.0 && total > 0.0 {
            Row { first, weights: masses.windows(2).map(|pair| (pair[1] - pair[0]) / total).collect() }
        } else {
            self.unsmeared(q)
        }
    }

    /// The share of the slit's length that falls in each bin, averaged across its width.
    pub fn slit_row(&self, q: f64, (length, width): (f64, f64)) -> Row {
        let (nearest, farthest) = ((q - width).max(0.0), (q + width).hypot(length));
        if farthest == q {
            return self.unsmeared(q);
        }
        let first = self.edges.partition_point(|&edge| edge <= nearest).saturating_sub(1);
        let edges = &self.edges[first..=self.edges.partition_point(|&edge| edge < farthest).min(self.points.len())];
        let samples = if width > 0.0 { WIDTH_SAMPLES } else { 0 };
        let mut reached = vec![0.0; edges.len()];
        for sample in -samples..=samples {
            let centre = (q + width * f64::from(sample) / f64::from(WIDTH_SAMPLES)).abs();
            for (reached, &edge) in reached.iter_mut().zip(edges).filter(|(_, edge)| **edge > centre) {
                *reached += ((edge - centre) * (edge + centre)).sqrt().min(length);
            }
        }
        let total = length * f64::from(2 * samples + 1);
        Row { first, weights: reached.windows(2).map(|pair| (pair[1] - pair[0]) / total).collect() }
    }
}

fn sorted(numbers: &[f64]) -> Vec<f64> {
    let mut sorted = numbers.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

/// The inner ends of at least `count` equal steps from 0 to 1.
fn fractions(count: f64) -> impl Iterator<Item = f64> {
    let count = count.ceil().min(LONGEST_EXTENSION);
    (1..count as usize).map(move |step| step as f64 / count)
}

/// Samples of a 2-D Gaussian, on rings about its centre.
pub(super) struct Rings {
    /// Along q and across it, in standard deviations.
    offsets: Vec<(f64, f64)>,
    pub weights: Vec<f64>,
}

impl Rings {
    pub fn new(accuracy: Accuracy, reach: f64) -> Result<Self> {
        ensure!((1e-3..=100.0).contains(&reach), Value, "the resolution's nsigma must be 0.001 to 100, not {reach}");
        let (rings, spokes) = accuracy.rings_and_spokes();
        let step = reach / rings as f64;
        let mass_within = |rings: usize| -(-0.5 * (rings as f64 * step).powi(2)).exp_m1();
        let sample = |place: usize| {
            let (ring, (sine, cosine)) = (place / spokes, (TAU * (place % spokes) as f64 / spokes as f64).sin_cos());
            let (radius, mass) = ((ring as f64 + 0.5) * step, mass_within(ring + 1) - mass_within(ring));
            ((radius * cosine, radius * sine), mass / (mass_within(rings) * spokes as f64))
        };
        let (offsets, weights) = (0..rings * spokes).map(sample).unzip();
        Ok(Self { offsets, weights })
    }

    pub fn around(&self, (qx, qy): (f64, f64), (along, across): (f64, f64)) -> impl Iterator<Item = (f64, f64)> {
        let (sine, cosine) = qy.atan2(qx).sin_cos();
        self.offsets.iter().map(move |&(forward, sideways)| {
            let (forward, sideways) = (forward * along, sideways * across);
            (qx + forward * cosine - sideways * sine, qy + forward * sine + sideways * cosine)
        })
    }
}
