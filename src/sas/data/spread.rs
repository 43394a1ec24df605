//! The ways that files give an error or a width, other than as a standard deviation.

use std::f64::consts::LN_2;

use super::units::{simplified, words};

pub(super) const RELATIVE: [&str; 5] = ["rel", "relative", "fractional", "percent", "pct"];

/// How a column gives an error or a width.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Spread {
    is_variance: bool,
    /// The part of the quantity that 1 stands for, if it is relative.
    pub fraction: Option<f64>,
    is_full_width: bool,
}

impl Spread {
    pub fn of(name: &str) -> Self {
        let (text, quantity) = (simplified(name), name.split(['(', '[']).next().unwrap_or(name));
        let is_relative = |(before, word, after): (&str, &str, &str)| {
            before.trim_end().ends_with('/') && ["q", "i"].contains(&word)
                || ["relerr", "relerror", "relsigma", "relstd"].contains(&word)
                // But "rel. units" are arbitrary ones.
                || RELATIVE.contains(&word) && !matches!(words(after).next(), Some((_, "u" | "unit" | "units", _)))
        };
        let has = |wanted: &[&str]| words(&text).any(|(_, word, _)| wanted.contains(&word));
        let is_squared = |square: &&str| quantity.contains(square) || name.ends_with(&format!("){square}"));
        let is_percent = name.contains('%') || has(&["percent", "pct"]);
        Self {
            is_variance: ["^2", "**2", "²"].iter().any(is_squared) || has(&["var", "variance"]),
            fraction: if is_percent { Some(0.01) } else { words(&text).any(is_relative).then_some(1.0) },
            is_full_width: text.contains("fwhm"),
        }
    }

    pub fn is_derived(self) -> bool {
        self.is_variance || self.fraction.is_some()
    }

    /// The standard deviation of a `quantity`, from the column's `value`.
    pub fn deviation(self, value: f64, quantity: f64) -> f64 {
        let value = if self.is_variance { value.sqrt() } else { value };
        let value = self.fraction.map_or(value, |fraction| value * fraction * quantity.abs());
        if self.is_full_width { value / (8.0 * LN_2).sqrt() } else { value }
    }
}
