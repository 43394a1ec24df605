//! The points that cover a distribution, where the user has left their number or their reach open.
//!
//! The intensity weights a size by up to its sixth power, so the tail on the large side counts for much more than its
//! number. And at a given q it has fringes in each size, which the points must follow.

use std::f64::consts::{PI, TAU};

use super::Distribution;
use super::dispersity::{LEAST_POSITIVE, MAX_POINTS};
use crate::quadrature::{LONGEST_UNIT_RULE, unit_rule};

/// A tail ends where its weight has fallen by this many factors of e, 4.9 σ for a Gaussian. The depth of a fringe goes
/// as the variance, of which this loses 3e-5.
const FALL: f64 = 12.0;
/// The same for a given number of points, which a longer reach would thin out: 4 σ, and 1e-3 of the variance.
const SHORT_FALL: f64 = 8.0;

/// How I(0) grows with a size.
const FORWARD_POWER: f64 = 6.0;

/// A bell of unit width has no frequencies above this, to a part in 1e6.
const BELL_FREQUENCY: f64 = 5.5;

/// How fast the intensity can change with a parameter.
#[derive(Clone, Copy, Default)]
pub(super) struct Fringes {
    /// In radians for each unit of the parameter.
    pub frequency: f64,
    /// How the intensity grows with a size where it has fringes.
    pub power: f64,
    /// Points to add for each that these call for.
    pub surplus: f64,
}

pub(super) struct Shape {
    pub distribution: Distribution,
    /// Zero for an angle.
    pub centre: f64,
    pub sigma: f64,
    /// The parameter's limits, and any reach that was given.
    pub limits: (f64, f64),
}

impl Shape {
    fn is_skewed(&self) -> bool {
        matches!(self.distribution, Distribution::Lognormal | Distribution::Schulz)
    }

    /// The lower end of the distribution, and its upper end when it is weighted by this power of the size.
    fn tails(&self, fall: f64, power: f64) -> (f64, f64) {
        let (centre, sigma, sigmas) = (self.centre.abs(), self.sigma, (2.0 * fall).sqrt());
        let (power, width) = (if centre > 0.0 { power } else { 0.0 }, sigma / centre);
        let (low, high) = match self.distribution {
            Distribution::Gaussian => {
                let peak = (centre + centre.hypot(2.0 * sigma * power.sqrt())) / 2.0;
                (centre - sigmas * sigma, peak + sigmas * sigma)
            }
            Distribution::Lognormal => {
                (centre * (-sigmas * width).exp(), centre * (width * (sigmas + power * width)).exp())
            }
            Distribution::Schulz => {
                let order = width.powi(-2);
                let [low, high] = [gamma_tails(fall / order)[0], gamma_tails(fall / (order + power))[1]];
                (centre * low, centre * high * (1.0 + power / order))
            }
            Distribution::Boltzmann => {
                let grown = |high: f64| if power > 0.0 { power * (high / centre).ln() } else { 0.0 };
                (centre - fall * sigma, (0..4).fold(centre, |high, _| centre + sigma * (fall + grown(high))))
            }
            Distribution::Rectangle => (centre - 3f64.sqrt() * sigma, centre + 3f64.sqrt() * sigma),
            Distribution::Uniform | Distribution::Array => (centre - sigma, centre + sigma),
        };
        if self.centre < 0.0 { (-high, -low) } else { (low, high) }
    }

    fn within_limits(&self, (low, high): (f64, f64)) -> (f64, f64) {
        let least = if self.is_skewed() { LEAST_POSITIVE } else { f64::NEG_INFINITY };
        (low.max(self.limits.0).max(least), high.min(self.limits.1))
    }

    /// So many points, each with the length that it stands for, in equal steps of the size or, if skewed, its
    /// logarithm.
    pub fn spread(&self, count: usize) -> Vec<(f64, f64)> {
        // With few points, this loses as much to the tails as to the steps.
        let fall = SHORT_FALL.min(PI * count as f64 / 2.0);
        let (low, high) = self.within_limits(self.tails(fall, FORWARD_POWER));
        match self.is_skewed() {
            true => midpoints(low.ln(), high.ln(), count).map(|(log, step)| (log.exp(), step * log.exp())).collect(),
            false => midpoints(low, high, count).collect(),
        }
    }

    /// As many points as the integral needs to converge, each with the length that it stands for. None if too many.
    pub fn converged(&self, fringes: Fringes) -> Option<Vec<(f64, f64)>> {
        let tails = self.tails(FALL, FORWARD_POWER);
        let (low, high) = self.within_limits(tails);
        // Beyond here a size counts only at q too low for it to have many fringes.
        let far = if self.is_skewed() { self.tails(FALL, fringes.power).1.min(high).max(low) } else { high };
        let edges = self.edges(low, far, high);
        let fineness = 1.0 + fringes.surplus;
        let most = fineness * (fringes.frequency * (far - low)).max(0.0) / 3.0;
        if !(most < MAX_POINTS as f64 && high.is_finite()) {
            return None;
        }
        // Equal steps are the most efficient, but only for what is smooth and fades at both ends.
        if self.distribution == Distribution::Gaussian && (low, high) == tails && edges.len() == 2 {
            let count = (high - low) * (fringes.frequency + BELL_FREQUENCY / self.sigma) / TAU;
            return Some(midpoints(low, high, ((count + 2.0) * fineness) as usize).collect());
        }
        let mut points = Vec::new();
        for pair in edges.windows(2).filter(|pair| pair[0] < pair[1]) {
            let (from, length) = (pair[0], pair[1] - pair[0]);
            let phase = fringes.frequency * length;
            let phase = if from < far { phase } else { phase.min(64.0) } + self.own_phase(from, pair[1]);
            // The shortest rule is worth 24 radians.
            let phase = phase + fringes.surplus * (phase + 24.0);
            // Gauss-Legendre rules, with a point for every 4 radians and a margin for an error near 1e-6.
            let parts = (phase / (3.3 * LONGEST_UNIT_RULE as f64)).floor() + 1.0;
            let (phase, step) = (phase / parts, length / parts);
            let rule = unit_rule((phase / 4.0 + 1.5 * phase.cbrt()) as usize + 5);
            for part in 0..parts as usize {
                points.extend(rule.iter().map(|&(t, weight)| (from + (part as f64 + t) * step, weight * step)));
            }
        }
        Some(points)
    }

    /// Cuts the range into parts on which the density is smooth.
    fn edges(&self, low: f64, far: f64, high: f64) -> Vec<f64> {
        let mut edges = vec![low, high];
        if self.is_skewed() && low < high && high.is_finite() {
            // It is smooth on the scale of the size itself.
            for (from, to) in [(low, far), (far, high)] {
                let parts = (to / from).log(4.0).ceil();
                edges.extend((0..parts as u32).map(|part| from * (to / from).powf(f64::from(part) / parts)));
            }
        }
        edges.extend((self.distribution == Distribution::Boltzmann).then_some(self.centre));
        // The weight of a jitter has a kink at the poles.
        edges.extend(if self.centre == 0.0 { &[-90.0, 90.0][..] } else { &[] });
        edges.retain(|edge| (low..=high).contains(edge));
        edges.sort_by(f64::total_cmp);
        edges
    }

    /// The phase of a wave that is as hard to integrate as the density is.
    fn own_phase(&self, from: f64, to: f64) -> f64 {
        match self.distribution {
            Distribution::Gaussian => 4.0 * (to - from) / self.sigma,
            Distribution::Lognormal | Distribution::Schulz => 4.0 * (to / from).ln() * self.centre / self.sigma,
            Distribution::Boltzmann => (to - from) / self.sigma,
            _ => 0.0,
        }
    }
}

fn midpoints(low: f64, high: f64, count: usize) -> impl Iterator<Item = (f64, f64)> {
    let step = (high - low) / count as f64;
    (0..if step > 0.0 { count } else { 0 }).map(move |index| (low + (index as f64 + 0.5) * step, step))
}

/// The two solutions of t − 1 − ln t = `fall`, by Newton's method on ln t from outside them.
fn gamma_tails(fall: f64) -> [f64; 2] {
    let root = (2.0 * fall).sqrt();
    let solve = |log: f64| (0..8).fold(log, |log: f64, _| log - (log.exp_m1() - log - fall) / log.exp_m1()).exp();
    [-root - fall, root.min((2.0 + 2.0 * fall).ln())].map(solve)
}
