//! A range of q on which the intensity is taken for a polynomial through Gauss-Legendre nodes.

use std::array::from_fn;
use std::sync::LazyLock;

use super::window::Window;
use crate::quadrature::{legendre, unit_rule};

/// A high order needs few points for each fringe: about 7, where 16 nodes need 14.
pub(super) const ORDER: usize = 32;

/// How many of the polynomial's highest Legendre coefficients measure its error. One or two can vanish by chance.
const TAIL: usize = 4;

struct Basis {
    /// For interpolation in the barycentric form.
    barycentric: [f64; ORDER],
    /// Each gives one of the highest coefficients from the values at the nodes.
    tail: [[f64; ORDER]; TAIL],
}

static BASIS: LazyLock<Basis> = LazyLock::new(|| {
    let rule = unit_rule(ORDER);
    let coefficient =
        |degree: usize| from_fn(|j| (2 * degree + 1) as f64 * rule[j].1 * legendre(degree, 2.0 * rule[j].0 - 1.0).1);
    Basis {
        barycentric: from_fn(|j| (-1f64).powi(j as i32) * (rule[j].0 * (1.0 - rule[j].0) * rule[j].1).sqrt()),
        tail: from_fn(|index| coefficient(ORDER - 1 - index)),
    }
});

/// The ends of a panel. They come from halving powers of two, so they are exact, and the same from call to call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    pub fn width(self) -> f64 {
        self.high - self.low
    }

    pub fn split(self, parts: usize) -> impl Iterator<Item = Self> {
        let edge = move |part: usize| self.low + self.width() * part as f64 / parts as f64;
        (0..parts).map(move |part| Self { low: edge(part), high: edge(part + 1) })
    }

    pub fn nodes(self) -> impl Iterator<Item = f64> {
        unit_rule(ORDER).iter().map(move |&(t, _)| self.low + t * self.width())
    }

    pub fn meets(self, window: Window) -> bool {
        let (low, high) = window.reach();
        low < self.high && self.low < high
    }

    /// What the value at each node adds to a smeared point.
    pub fn weights(self, window: Window) -> [f64; ORDER] {
        let (rule, width) = (unit_rule(ORDER), self.width());
        if window.is_smooth_on(self.low, self.high) {
            return from_fn(|j| rule[j].1 * width * window.density(self.low + rule[j].0 * width));
        }
        let (mut weights, mut terms, barycentric) = ([0.0; ORDER], [0.0; ORDER], &BASIS.barycentric);
        window.integrate(self.low, self.high, ORDER, &mut |x, weight| {
            let (t, mut total) = ((x - self.low) / width, 0.0);
            for j in 0..ORDER {
                // On a node, its own term outweighs all the others.
                terms[j] = barycentric[j] / if t == rule[j].0 { 1e-100 } else { t - rule[j].0 };
                total += terms[j];
            }
            let share = weight / total;
            for j in 0..ORDER {
                weights[j] += share * terms[j];
            }
        });
        weights
    }
}

/// Four running sums, so that no addition waits for the last. The host spends most of its time here.
pub(super) fn weigh(weights: &[f64; ORDER], values: &[f64]) -> f64 {
    let ([mut a, mut b, mut c, mut d], mut j) = ([0.0; 4], 0);
    while j < ORDER {
        a += weights[j] * values[j];
        b += weights[j + 1] * values[j + 1];
        c += weights[j + 2] * values[j + 2];
        d += weights[j + 3] * values[j + 3];
        j += 4;
    }
    (a + b) + (c + d)
}

/// About how far the polynomial through these values may be from the function.
pub(super) fn interpolation_error(values: &[f64]) -> f64 {
    BASIS.tail.iter().map(|row| weigh(row, values).abs()).fold(0.0, f64::max)
}
