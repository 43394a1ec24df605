//! The resolution of one point of a 1-D curve, as a weight on |q|.

use std::f64::consts::{SQRT_2, TAU};

use crate::quadrature::unit_rule;

/// A pinhole's Gaussian is cut off this many deviations below its centre, and above, as in sasmodels. No real
/// instrument has the far tails, which would outweigh the rest on a steep curve.
const BELOW: f64 = 2.5;
const ABOVE: f64 = 3.0;

/// A window that spans less than this fraction of q is left sharp, since float64 can't place points within it.
const NARROWEST: f64 = 1e-9;

#[derive(Clone, Copy, Debug)]
pub(super) enum Window {
    Pinhole { q: f64, dq: f64 },
    Slit { q: f64, length: f64, width: f64 },
}

impl Window {
    pub fn slit(q: f64, length: f64, width: f64) -> Self {
        // The weight across a width is a difference of angles, which cancels beyond these ratios. Neither change moves
        // q by a part in 1e10.
        if width <= 1e-6 * q {
            Self::Slit { q, length, width: 0.0 }
        } else {
            Self::Slit { q, length: length.max(1e-5 * (q + width)), width }
        }
    }

    pub fn q(self) -> f64 {
        let (Self::Pinhole { q, .. } | Self::Slit { q, .. }) = self;
        q
    }

    /// The least and greatest |q| that it sees.
    pub fn reach(self) -> (f64, f64) {
        match self {
            Self::Pinhole { q, dq } => ((q - BELOW * dq).max(0.0), q + ABOVE * dq),
            Self::Slit { q, length, width } => ((q - width).max(0.0), (q + width).hypot(length)),
        }
    }

    pub fn is_sharp(self) -> bool {
        let (low, high) = self.reach();
        high - low <= NARROWEST * high
    }

    /// The distance in q over which it blurs a peak. A slit's edge is sharp, so it has none to offer.
    pub fn deviation(self) -> f64 {
        match self {
            Self::Pinhole { dq, .. } => dq,
            Self::Slit { .. } => f64::INFINITY,
        }
    }

    /// Whether its weight is smooth across this range, and a little way below it.
    pub fn is_smooth_on(self, low: f64, high: f64) -> bool {
        match self {
            Self::Pinhole { q, dq } => low >= (q - BELOW * dq).abs() && high <= q + ABOVE * dq,
            Self::Slit { q, length, width } => {
                let clear = low - (high - low) / 2.0;
                q + width <= clear && high <= if width > 0.0 { length } else { q.hypot(length) }
            }
        }
    }

    /// The weight for each unit of |q|, within its reach. For a pinhole, without the part that is folded at q = 0.
    pub fn density(self, x: f64) -> f64 {
        match self {
            Self::Pinhole { q, dq } => {
                let kept = (libm::erf(BELOW / SQRT_2) + libm::erf(ABOVE / SQRT_2)) / 2.0;
                (-0.5 * ((x - q) / dq).powi(2)).exp() / (kept * TAU.sqrt() * dq)
            }
            Self::Slit { q, length, width: 0.0 } => x / (length * ((x - q) * (x + q)).sqrt()),
            // The length of the arc of radius x that lies within the slit's rectangle, over the rectangle's area.
            Self::Slit { q, length, width } => {
                let nearest = ((x - length) * (x + length)).max(0.0).sqrt();
                let angle = |along: f64| (along / x).min(1.0).acos();
                let arc = |from: f64, to: f64| if from < to { angle(from) - angle(to) } else { 0.0 };
                x * (arc(nearest.max(q - width), q + width) + arc(nearest, width - q)) / (2.0 * width * length)
            }
        }
    }

    /// Visits the points and weights of a rule for its part between `low` and `high`, made of rules of `order` points.
    pub fn integrate(self, low: f64, high: f64, order: usize, visit: &mut impl FnMut(f64, f64)) {
        let rule = |from: f64, to: f64| {
            let nodes = if from < to { unit_rule(order) } else { &[] };
            nodes.iter().map(move |&(t, weight)| (from + t * (to - from), weight * (to - from)))
        };
        match self {
            Self::Pinhole { q, dq } => {
                let (start, end) = (q - BELOW * dq, q + ABOVE * dq);
                for (x, weight) in rule(low.max(start), high.min(end)).chain(rule(start.max(-high), -low)) {
                    visit(x.abs(), weight * self.density(x));
                }
            }
            // Along the slit the weight is flat, where in q it has a pole.
            Self::Slit { q, length, width: 0.0 } => {
                let along = |x: f64| ((x - q) * (x + q)).max(0.0).sqrt().min(length);
                rule(along(low), along(high)).for_each(|(u, weight)| visit(q.hypot(u), weight / length));
            }
            Self::Slit { q, length, width } => {
                let (near, far) = ((q - width).abs(), q + width);
                let corners = [near, far, length, near.hypot(length)];
                let (mut from, end) = (low.max(self.reach().0), high.min(self.reach().1));
                while from < end {
                    // The weight goes as a square root after each corner. So a step's points crowd towards its start,
                    // and no step is long beside its distance from the corner before.
                    let limit = |corner: f64| if corner > from { corner } else { from + 4.0 * (from - corner) };
                    let to = corners.into_iter().map(limit).filter(|&to| to > from).fold(end, f64::min);
                    for (t, weight) in rule(0.0, 1.0) {
                        let x = from + t * t * (to - from);
                        visit(x, 2.0 * t * weight * (to - from) * self.density(x));
                    }
                    from = to;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slit_has_unit_weight_and_its_second_moment() {
        for length in [1e-7, 1e-3, 0.9, 1.0, 30.0] {
            for width in [0.0, 2e-6, 1e-3, 0.5, 1.0, 7.0] {
                let (window, mut sums) = (Window::slit(1.0, length, width), [0.0; 2]);
                let edges = [0.0].into_iter().chain((-3..8).map(|power| 1.1 * 2f64.powi(power))).collect::<Vec<_>>();
                for pair in edges.windows(2) {
                    window.integrate(pair[0], pair[1], 32, &mut |x, w| sums = [sums[0] + w, sums[1] + w * x * x]);
                }
                let moment = 1.0 + (length * length + width * width) / 3.0;
                assert!((sums[0] - 1.0).abs() < 1e-6 && (sums[1] / moment - 1.0).abs() < 1e-6, "{window:?}: {sums:?}");
            }
        }
    }
}
