//! Adaptive integration on the host, of a function together with its derivatives.

use crate::Result;
use crate::fit::{Interval, between};
use crate::quadrature::unit_rule;

const ORDER: usize = 12;
/// For the difference between a panel and its halves, whose sum is then far better.
const TOLERANCE: f64 = 1e-11;
const DERIVATIVE_TOLERANCE: f64 = 1e-9;
/// What may stay unresolved where a singularity meets the spacing of floats.
const LARGEST_DOUBT: f64 = 1e-6;
const MOST_LEVELS: usize = 600;
const MOST_SPLITS: usize = 20_000;
/// A derivative that is all rounding error never settles, so derivatives have fewer splits.
const MOST_SPLITS_FOR_DERIVATIVES: usize = 200;
/// From this level on, a panel at an edge crowds its nodes there, which makes a square root smooth.
const CROWDING_LEVEL: usize = 3;

/// Gives the function's values at the points, and then those of each derivative.
pub type Integrand<'a> = &'a dyn Fn(&[f64]) -> Result<Vec<Vec<f64>>>;

#[derive(Clone, Copy)]
struct Panel {
    ends: Interval,
    /// Whether each end is an edge, where there may be a singularity.
    at_edge: (bool, bool),
}

impl Panel {
    fn halves(self) -> [Panel; 2] {
        let ((low, high), (first, last)) = (self.ends, self.at_edge);
        let middle = (low + high) / 2.0;
        [Panel { ends: (low, middle), at_edge: (first, false) }, Panel { ends: (middle, high), at_edge: (false, last) }]
    }

    fn node(self, node: f64, weight: f64, crowds: bool) -> (f64, f64) {
        let (low, high) = self.ends;
        let width = high - low;
        match self.at_edge {
            (true, _) if crowds => (low + width * node * node, 2.0 * node * weight * width),
            (_, true) if crowds => (high - width * node * node, 2.0 * node * weight * width),
            _ => (low + width * node, weight * width),
        }
    }

    fn is_too_narrow(self) -> bool {
        self.ends.1 - self.ends.0 < 1e-12 * self.ends.0.abs().max(self.ends.1.abs())
    }
}

/// The integral of each component over one panel, and that of its absolute value.
#[derive(Clone)]
struct Sums {
    signed: Vec<f64>,
    sizes: Vec<f64>,
}

fn estimate(panels: &[Panel], crowds: bool, function: Integrand) -> Result<Vec<Sums>> {
    let nodes =
        panels.iter().flat_map(|panel| unit_rule(ORDER).iter().map(move |&(t, weight)| panel.node(t, weight, crowds)));
    let (points, weights): (Vec<f64>, Vec<f64>) = nodes.unzip();
    let components = function(&points)?;
    let sums = |panel: usize| {
        let mut sums = Sums { signed: vec![0.0; components.len()], sizes: vec![0.0; components.len()] };
        for (part, values) in components.iter().enumerate() {
            for node in panel * ORDER..(panel + 1) * ORDER {
                sums.signed[part] += weights[node] * values[node];
                sums.sizes[part] += weights[node] * values[node].abs();
            }
        }
        sums
    };
    Ok((0..panels.len()).map(sums).collect())
}

fn add_finite(totals: &mut [f64], terms: &[f64]) {
    totals.iter_mut().zip(terms).filter(|(_, term)| term.is_finite()).for_each(|(total, term)| *total += term);
}

/// The integrals of a function and of its derivatives. `edges` ascend, and should hold its peaks, kinks and
/// singularities. `noise` is the function's relative error, if that may be above the usual tolerance.
pub fn integrate(edges: &[f64], noise: f64, function: Integrand) -> Result<Vec<f64>> {
    let first: Vec<_> = between(edges).map(|ends| Panel { ends, at_edge: (true, true) }).collect();
    let estimates = estimate(&first, false, function)?;
    let mut totals = vec![0.0; estimates[0].signed.len()];
    let (mut closed_sizes, mut doubt, mut splits) = (totals.clone(), 0.0, 0);
    let mut open: Vec<_> = first.into_iter().zip(estimates).map(|(panel, sums)| (panel, sums.signed, 0.0)).collect();

    for level in 1..=MOST_LEVELS {
        let halves: Vec<_> = open.iter().flat_map(|(panel, ..)| panel.halves()).collect();
        let finer = estimate(&halves, level >= CROWDING_LEVEL, function)?;
        let mut sizes = closed_sizes.clone();
        finer.iter().for_each(|sums| add_finite(&mut sizes, &sums.sizes));
        let mut next = Vec::new();
        for ((panel, coarse, last_error), pair) in open.into_iter().zip(finer.chunks(2)) {
            let fine: Vec<f64> = pair[0].signed.iter().zip(&pair[1].signed).map(|(a, b)| a + b).collect();
            let exceeds =
                |part: usize, tolerance: f64| (fine[part] - coarse[part]).abs() > (tolerance + noise) * sizes[part];
            let is_rough = exceeds(0, TOLERANCE)
                || (splits < MOST_SPLITS_FOR_DERIVATIVES
                    && (1..fine.len()).any(|part| exceeds(part, DERIVATIVE_TOLERANCE)));
            let (error, is_stuck) = ((fine[0] - coarse[0]).abs(), splits > MOST_SPLITS || level == MOST_LEVELS);
            // A node has been rounded onto a singularity.
            let has_hit = (level > 1 || panel.is_too_narrow()) && !fine.iter().all(|sum| sum.is_finite());
            if is_rough && !(has_hit || is_stuck || panel.is_too_narrow()) {
                splits += 1;
                next.extend(
                    panel.halves().into_iter().zip(pair).map(|(half, sums)| (half, sums.signed.clone(), error)),
                );
                continue;
            }
            if has_hit {
                doubt += last_error;
                add_finite(&mut totals, &coarse);
            } else {
                doubt += error;
                totals.iter_mut().zip(&fine).for_each(|(total, sum)| *total += sum);
                pair.iter().for_each(|sums| add_finite(&mut closed_sizes, &sums.sizes));
            }
        }
        open = next;
        if open.is_empty() {
            break;
        }
    }
    require!(!totals[0].is_nan(), "the density is NaN in a part of the range");
    require!(
        doubt <= (LARGEST_DOUBT + 100.0 * noise) * closed_sizes[0],
        "its integral over the range does not converge"
    );
    // A derivative that cancels, as that of a term in cos(φ) does, would be noise that an outer integral tries to
    // resolve.
    for (total, size) in totals.iter_mut().zip(closed_sizes).skip(1) {
        *total = if total.abs() < 1e-13 * size { 0.0 } else { *total };
    }
    Ok(totals)
}

/// The ends of an interval and those of `marks` that lie between them, in order.
pub fn edges_within((low, high): Interval, marks: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut edges: Vec<f64> = marks.into_iter().filter(|&mark| low < mark && mark < high).chain([low, high]).collect();
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    edges
}
