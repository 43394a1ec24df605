//! How the host differentiates: forward, with dual numbers. A formula that is written for [`Dual`] gives its own
//! derivative, and [`Varying::of`] carries whole gradients through it.

use std::ops::{Add, Div, Mul, Neg, Sub};

use smallvec::{SmallVec, smallvec};

/// A number, with its gradient along the variables.
#[derive(Clone, Debug)]
pub struct Varying {
    pub value: f64,
    pub gradient: Gradient,
}

/// Most fits have so few variables that it needs no allocation.
pub type Gradient = SmallVec<[f64; 8]>;

impl Varying {
    pub fn constant(value: f64, variables: usize) -> Self {
        Self { value, gradient: smallvec![0.0; variables] }
    }

    /// One of the variables themselves, at a point.
    pub fn variable(point: &[f64], index: usize) -> Self {
        Self { value: point[index], gradient: (0..point.len()).map(|other| f64::from(other == index)).collect() }
    }

    /// A formula of some arguments. It runs once for the value, and once for each argument that is not constant.
    pub fn of(arguments: &[Varying], variables: usize, formula: impl Fn(&[Dual]) -> Dual) -> Self {
        let mut duals: SmallVec<[Dual; 8]> = arguments.iter().map(|argument| argument.value.into()).collect();
        let mut result = Self::constant(formula(&duals).value, variables);
        for (index, argument) in arguments.iter().enumerate().filter(|(_, a)| a.gradient.iter().any(|&g| g != 0.0)) {
            duals[index].derivative = 1.0;
            result.add_gradient(formula(&duals).derivative, argument);
            duals[index].derivative = 0.0;
        }
        result
    }

    /// A formula of it alone.
    pub fn map(&self, formula: impl Fn(Dual) -> Dual) -> Self {
        let Dual { value, derivative } = formula(Dual { value: self.value, derivative: 1.0 });
        Self { value, gradient: self.gradient.iter().map(|part| derivative * part).collect() }
    }

    /// Adds `factor` times another's gradient.
    pub fn add_gradient(&mut self, factor: f64, other: &Varying) {
        // A derivative along a constant may be anything.
        let pairs = self.gradient.iter_mut().zip(&other.gradient).filter(|(_, part)| **part != 0.0);
        pairs.for_each(|(total, part)| *total += factor * part);
    }

    pub fn add(&mut self, factor: f64, other: &Varying) {
        self.value += factor * other.value;
        self.add_gradient(factor, other);
    }

    pub fn is_finite(&self) -> bool {
        self.value.is_finite() && self.gradient.iter().all(|part| part.is_finite())
    }
}

/// A number, with its derivative along one direction.
#[derive(Clone, Copy, Debug)]
pub struct Dual {
    pub value: f64,
    pub derivative: f64,
}

impl Dual {
    /// A function of it, with this value and derivative.
    pub fn through(self, value: f64, derivative: f64) -> Self {
        Self { value, derivative: if self.derivative == 0.0 { 0.0 } else { derivative * self.derivative } }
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

    pub fn asinh(self) -> Self {
        self.through(self.value.asinh(), self.value.hypot(1.0).recip())
    }

    pub fn atan2(self, x: Self) -> Self {
        let radius = self.value.hypot(x.value);
        let derivative = (x.value / radius * self.derivative - self.value / radius * x.derivative) / radius;
        Self { value: self.value.atan2(x.value), derivative }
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

    /// Whether adding it to `total` changes neither the value nor the derivative.
    pub fn is_negligible_in(self, total: Self) -> bool {
        let tiny = |part: f64, whole: f64| part.abs() <= 1e-16 * whole || part.is_nan();
        tiny(self.value, total.value.abs()) && tiny(self.derivative, total.derivative.abs() + 1e-3 * total.value.abs())
    }
}

impl From<f64> for Dual {
    fn from(value: f64) -> Self {
        Self { value, derivative: 0.0 }
    }
}

impl Neg for Dual {
    type Output = Self;

    fn neg(self) -> Self {
        Self { value: -self.value, derivative: -self.derivative }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $derivative:expr;)*) => {$(
        impl<T: Into<Dual>> $trait<T> for Dual {
            type Output = Dual;

            fn $method(self, other: T) -> Dual {
                let ($a, $b): (Dual, Dual) = (self, other.into());
                Dual { value: $a.value.$method($b.value), derivative: $derivative }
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
    Add add |a, b| a.derivative + b.derivative;
    Sub sub |a, b| a.derivative - b.derivative;
    Mul mul |a, b| a.derivative * b.value + a.value * b.derivative;
    Div div |a, b| (a.derivative - a.value / b.value * b.derivative) / b.value;
}
