//! Polynomials far from their origin. There the powers of `x` are nearly alike, so they are rewritten in a variable
//! that runs from -1 to 1 over the range.

use super::Shape;
use crate::Expr;
use crate::fit::Interval;

/// The variable `u = (x - middle) / half`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    pub middle: f64,
    pub half: f64,
}

impl Frame {
    const PLAIN: Self = Self { middle: 0.0, half: 1.0 };

    pub fn of((low, high): Interval) -> Self {
        Self { middle: low.midpoint(high), half: (high - low) / 2.0 }
    }

    pub fn variable(self, x: f64) -> f64 {
        (x - self.middle) / self.half
    }
}

impl Shape {
    /// How many of its arguments come before a polynomial's coefficients, if it has those.
    pub(in crate::fit) fn leading_arguments(self) -> Option<usize> {
        match self {
            Self::Polynomial | Self::Chebyshev { .. } => Some(0),
            Self::ExpPoly => Some(1),
            _ => None,
        }
    }

    /// The shape that has powers in place of this one's polynomials.
    pub(in crate::fit) fn in_powers(self) -> Self {
        if self == Self::ExpPoly { self } else { Self::Polynomial }
    }

    fn frame(self) -> Frame {
        if let Self::Chebyshev { domain } = self { Frame::of(domain) } else { Frame::PLAIN }
    }

    /// Whether it is a polynomial whose origin lies outside a range.
    pub(in crate::fit) fn is_far_from(self, (low, high): Interval) -> bool {
        self.leading_arguments().is_some() && !(low..=high).contains(&self.frame().middle)
    }

    /// Each of its first `count` polynomials, from the constant on, as ascending powers of a frame's variable.
    pub(in crate::fit) fn basis(self, count: usize, frame: Frame) -> Vec<Vec<f64>> {
        let (offset, scale) = (self.frame().variable(frame.middle), frame.half / self.frame().half);
        let mut basis = vec![(0..count).map(|power| f64::from(power == 0)).collect::<Vec<_>>()];
        for order in 1..count {
            let last = &basis[order - 1];
            let entry = |power: usize| {
                let raised = offset * last[power] + power.checked_sub(1).map_or(0.0, |lower| scale * last[lower]);
                let recurs = order > 1 && matches!(self, Self::Chebyshev { .. });
                if recurs { 2.0 * raised - basis[order - 2][power] } else { raised }
            };
            basis.push((0..count).map(entry).collect());
        }
        basis
    }

    /// The shape, arguments and frame with which it is computed over a range. Powers come with their constant term.
    /// If `frame` is given, the coefficients are already of its variable.
    pub(in crate::fit) fn conditioned(
        self,
        mut arguments: Vec<Expr>,
        frame: Option<Frame>,
        span: Interval,
    ) -> (Self, Vec<Expr>, Frame) {
        let Some(leading) = self.leading_arguments() else { return (self, arguments, Frame::PLAIN) };
        let is_moved = frame.is_none() && self.is_far_from(span) && arguments.len() > leading;
        if !is_moved && self != self.in_powers() {
            return (self, arguments, self.frame());
        }
        arguments.insert(leading, 1.0.into());
        if !is_moved {
            return (self, arguments, frame.unwrap_or(Frame::PLAIN));
        }
        let (given, frame) = (arguments.split_off(leading), Frame::of(span));
        let basis = self.basis(given.len(), frame);
        let sum = |weight: &dyn Fn(&[f64]) -> f64| {
            given.iter().zip(&basis).fold(Expr::from(0.0), |sum, (given, row)| sum + given * weight(row))
        };
        // A polynomial that is 1 at its origin may be negative all over the range, as a steep rising line is.
        let mean = sum(&|row| row.iter().enumerate().step_by(2).map(|(power, part)| part / (power + 1) as f64).sum());
        let sign = Expr::from(1.0).copysign(mean);
        arguments.extend((0..given.len()).map(|power| &sign * sum(&|row| row[power])));
        (self.in_powers(), arguments, frame)
    }
}
