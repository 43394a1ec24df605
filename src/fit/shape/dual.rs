//! Numbers that carry their slope along one direction, so that a formula gives its own derivative.

use std::ops::{Add, Div, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug)]
pub struct Dual {
    pub value: f64,
    pub slope: f64,
}

impl Dual {
    /// A function of it, with this value and derivative.
    pub fn through(self, value: f64, derivative: f64) -> Self {
        Self { value, slope: if self.slope == 0.0 { 0.0 } else { derivative * self.slope } }
    }

    pub fn exp(self) -> Self {
        self.through(self.value.exp(), self.value.exp())
    }

    pub fn ln(self) -> Self {
        self.through(self.value.ln(), self.value.recip())
    }

    pub fn ln_1p(self) -> Self {
        self.through(self.value.ln_1p(), (1.0 + self.value).recip())
    }

    pub fn abs(self) -> Self {
        if self.value < 0.0 { -self } else { self }
    }

    pub fn min(self, other: Self) -> Self {
        if self.value <= other.value { self } else { other }
    }

    pub fn max(self, other: Self) -> Self {
        if self.value >= other.value { self } else { other }
    }

    /// Whether adding it to `total` changes neither the value nor the slope.
    pub fn is_negligible_in(self, total: Self) -> bool {
        let tiny = |part: f64, whole: f64| part.abs() <= 1e-16 * whole || part.is_nan();
        tiny(self.value, total.value.abs()) && tiny(self.slope, total.slope.abs() + 1e-3 * total.value.abs())
    }
}

impl From<f64> for Dual {
    fn from(value: f64) -> Self {
        Self { value, slope: 0.0 }
    }
}

impl Neg for Dual {
    type Output = Self;

    fn neg(self) -> Self {
        Self { value: -self.value, slope: -self.slope }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $slope:expr;)*) => {$(
        impl<T: Into<Dual>> $trait<T> for Dual {
            type Output = Dual;

            fn $method(self, other: T) -> Dual {
                let ($a, $b): (Dual, Dual) = (self, other.into());
                Dual { value: $a.value.$method($b.value), slope: $slope }
            }
        }

        impl $trait<Dual> for f64 {
            type Output = Dual;

            fn $method(self, other: Dual) -> Dual {
                Dual::from(self).$method(other)
            }
        }
    )*};
}

operators! {
    Add add |a, b| a.slope + b.slope;
    Sub sub |a, b| a.slope - b.slope;
    Mul mul |a, b| a.slope * b.value + a.value * b.slope;
    Div div |a, b| (a.slope - a.value / b.value * b.slope) / b.value;
}
