//! Interval arithmetic. It is not rounded outward, since it only guides where a quadrature looks.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::ops::{Add, Mul, Neg, Sub};

use crate::Op;

/// All values that something takes where it is defined. If it is defined nowhere, both ends are NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub low: f64,
    pub high: f64,
}

const INF: f64 = f64::INFINITY;
/// Where the gamma function is least.
const GAMMA_MINIMUM: f64 = 1.461_632_144_968_362;

/// A product in which zero wins over infinity.
pub fn times(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

impl Span {
    pub const ZERO: Self = Self::point(0.0);
    pub const WHOLE: Self = Self { low: -INF, high: INF };
    const NOWHERE: Self = Self::point(f64::NAN);

    pub const fn point(value: f64) -> Self {
        Self { low: value, high: value }
    }

    pub fn new(a: f64, b: f64) -> Self {
        Self { low: a.min(b), high: a.max(b) }
    }

    pub fn width(self) -> f64 {
        if self.low < self.high { self.high - self.low } else { 0.0 }
    }

    pub fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }

    pub fn halves(self) -> [Self; 2] {
        [Self { high: self.middle(), ..self }, Self { low: self.middle(), ..self }]
    }

    pub fn has(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    /// The greatest absolute value.
    pub fn size(self) -> f64 {
        self.high.max(-self.low)
    }

    pub fn abs(self) -> Self {
        if self.has(0.0) { Self::new(0.0, self.size()) } else { self.through(f64::abs) }
    }

    fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn within(self, low: f64, high: f64) -> Self {
        let meets = self.low <= high && low <= self.high;
        if meets { Self { low: self.low.max(low), high: self.high.min(high) } } else { Self::NOWHERE }
    }

    /// A monotonic function of it.
    fn through(self, function: impl Fn(f64) -> f64) -> Self {
        if self.low == self.high {
            Self::point(function(self.low))
        } else {
            Self::new(function(self.low), function(self.high))
        }
    }

    pub fn recip(self) -> Self {
        match (self.low, self.high) {
            (0.0, high) => Self::new(high.abs().recip(), INF),
            (low, 0.0) => Self::new(-INF, low.recip()),
            _ if self.has(0.0) => Self::WHOLE,
            _ => self.through(f64::recip),
        }
    }

    pub fn ln(self) -> Self {
        self.within(0.0, INF).through(f64::ln)
    }

    pub fn pow(self, power: Self) -> Self {
        let n = power.low;
        if power.width() > 0.0 {
            (power * self.ln()).through(f64::exp)
        } else if n < 0.0 {
            self.pow(-power).recip()
        } else if n % 2.0 == 0.0 {
            self.abs().through(|x| x.powf(n))
        } else {
            if n.fract() == 0.0 { self } else { self.within(0.0, INF) }.through(|x| x.powf(n))
        }
    }

    /// Whether it holds `phase` plus a multiple of `period`.
    fn meets(self, phase: f64, period: f64) -> bool {
        self.width() > 0.0 && ((self.low - phase) / period).ceil() <= (self.high - phase) / period
    }

    /// The sine or the cosine, which is 1 at `crest`.
    fn wave(self, function: fn(f64) -> f64, crest: f64) -> Self {
        let ends = self.through(function);
        let low = if self.meets(crest + PI, TAU) { -1.0 } else { ends.low };
        Self { low, high: if self.meets(crest, TAU) { 1.0 } else { ends.high } }
    }

    fn truth(is_sure: bool, is_possible: bool) -> Self {
        Self { low: is_sure.into(), high: is_possible.into() }
    }

    fn is_nonzero(self) -> Self {
        Self::truth(!self.has(0.0), self != Self::ZERO)
    }

    fn not(self) -> Self {
        Self::point(1.0) - self.is_nonzero()
    }

    fn max(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.max(other.high) }
    }

    fn min(self, other: Self) -> Self {
        -(-self).max(-other)
    }

    fn atan2(self, x: Self) -> Self {
        match () {
            () if x.low > 0.0 => (self * x.recip()).through(f64::atan),
            () if self.has(0.0) => Self::new(-PI, PI),
            () => Self::point(FRAC_PI_2.copysign(self.low)) - (x * self.recip()).through(f64::atan),
        }
    }

    /// An operation of the real formulas that an `Evaluator` takes. Unused operands repeat the first.
    pub fn apply(op: Op, [a, b, c]: [Self; 3]) -> Self {
        let rest = |round: fn(f64) -> f64| (a - (a * b.recip()).through(round) * b).within(-b.size(), b.size());
        let bessel = |function: fn(f64) -> f64| {
            // Neither is steeper than 1, nor larger.
            let centre = function(a.middle());
            if a.width() < 4.0 {
                Self::new(centre - a.width() / 2.0, centre + a.width() / 2.0)
            } else {
                Self::new(-1.0, 1.0)
            }
        };
        match op {
            Op::Add => a + b,
            Op::Subtract => a - b,
            Op::Multiply => a * b,
            Op::Divide => a * b.recip(),
            Op::Reciprocal => a.recip(),
            Op::FloorDivide => (a * b.recip()).through(f64::floor),
            Op::Remainder => rest(f64::floor),
            Op::Fmod => rest(f64::trunc),
            Op::Pow => a.pow(b),
            Op::Negative => -a,
            Op::Positive | Op::Real | Op::Conj | Op::Nextafter => a,
            Op::Imag => Self::ZERO,
            Op::Abs => a.abs(),
            Op::Sign => a.through(|x| if x == 0.0 { 0.0 } else { x.signum() }),
            Op::Square => a.abs().through(|x| x * x),
            Op::Maximum | Op::Fmax => a.max(b),
            Op::Minimum | Op::Fmin => a.min(b),
            Op::Clip => a.max(b).min(c),
            Op::Where if a == Self::ZERO => c,
            Op::Where if a.has(0.0) => b.hull(c),
            Op::Where => b,
            Op::Equal => Self::truth(a == b && a.width() == 0.0, a.low <= b.high && b.low <= a.high),
            Op::NotEqual => Self::apply(Op::Equal, [a, b, c]).not(),
            Op::Less => Self::truth(a.high < b.low, a.low < b.high),
            Op::LessEqual => Self::truth(a.high <= b.low, a.low <= b.high),
            Op::Greater => Self::apply(Op::Less, [b, a, c]),
            Op::GreaterEqual => Self::apply(Op::LessEqual, [b, a, c]),
            Op::LogicalAnd | Op::BitwiseAnd => a.is_nonzero().min(b.is_nonzero()),
            Op::LogicalOr | Op::BitwiseOr => a.is_nonzero().max(b.is_nonzero()),
            Op::LogicalXor | Op::BitwiseXor => (a.is_nonzero() - b.is_nonzero()).abs(),
            Op::LogicalNot | Op::BitwiseInvert => a.not(),
            Op::IsNan => Self::point(a.low.is_nan().into()),
            Op::IsInf => Self::point((a.abs().low == INF).into()),
            Op::IsFinite => Self::point(a.abs().low.is_finite().into()),
            Op::Signbit => a.through(|x| x.is_sign_negative().into()),
            Op::Copysign => a.abs() * b.through(f64::signum),
            Op::Floor => a.through(f64::floor),
            Op::Ceil => a.through(f64::ceil),
            Op::Trunc => a.through(f64::trunc),
            Op::Round => a.through(f64::round_ties_even),
            Op::Sqrt => a.within(0.0, INF).through(f64::sqrt),
            Op::Cbrt => a.through(f64::cbrt),
            Op::Hypot => Self::new(a.abs().low.hypot(b.abs().low), a.size().hypot(b.size())),
            Op::Exp => a.through(f64::exp),
            Op::Exp2 => a.through(f64::exp2),
            Op::Expm1 => a.through(f64::exp_m1),
            Op::Log => a.ln(),
            Op::Log2 => a.within(0.0, INF).through(f64::log2),
            Op::Log10 => a.within(0.0, INF).through(f64::log10),
            Op::Log1p => a.within(-1.0, INF).through(f64::ln_1p),
            Op::Logaddexp => a.max(b) + (-(a - b).abs()).through(|gap| gap.exp().ln_1p()),
            Op::Sin => a.wave(f64::sin, FRAC_PI_2),
            Op::Cos => a.wave(f64::cos, 0.0),
            Op::Tan if !a.meets(FRAC_PI_2, PI) => a.through(f64::tan),
            Op::Asin => a.within(-1.0, 1.0).through(f64::asin),
            Op::Acos => a.within(-1.0, 1.0).through(f64::acos),
            Op::Atan => a.through(f64::atan),
            Op::Atan2 => a.atan2(b),
            Op::Sinh => a.through(f64::sinh),
            Op::Cosh => a.abs().through(f64::cosh),
            Op::Tanh => a.through(f64::tanh),
            Op::Asinh => a.through(libm::asinh),
            Op::Acosh => a.within(1.0, INF).through(libm::acosh),
            Op::Atanh => a.within(-1.0, 1.0).through(libm::atanh),
            Op::Erf => a.through(libm::erf),
            Op::Lgamma if a.low >= 0.0 || a.width() == 0.0 => {
                a.through(libm::lgamma).hull(Self::point(libm::lgamma(GAMMA_MINIMUM.max(a.low).min(a.high))))
            }
            Op::J0 => bessel(libm::j0),
            Op::J1 => bessel(libm::j1),
            _ => Self::WHOLE,
        }
    }
}

impl Neg for Span {
    type Output = Self;

    fn neg(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

impl Add for Span {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (low, high) = (self.low + other.low, self.high + other.high);
        if low.is_nan() == high.is_nan() { Self { low, high } } else { Self::WHOLE }
    }
}

impl Sub for Span {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Span {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let by = |factor: f64| Self::new(times(self.low, factor), times(self.high, factor));
        if other.low == other.high { by(other.low) } else { by(other.low).hull(by(other.high)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Evaluator, Expr};

    #[test]
    fn a_span_holds_every_value_of_every_operation() {
        let (mut rng, names) = (fastrand::Rng::with_seed(1), ["a", "b", "c"]);
        for &op in Op::ALL {
            let call = Expr::apply(op, names[..op.arity()].iter().map(|name| Expr::variable(name))).unwrap();
            let op = call.subexpressions().pop().and_then(|whole| whole.op).unwrap();
            let Ok(evaluator) = Evaluator::new(&[call], &names) else { continue };
            for _ in 0..200 {
                let spans = [(); 3].map(|()| {
                    let low = 8.0 * rng.f64() - 4.0;
                    if rng.u8(..4) == 0 {
                        Span::point(low.floor())
                    } else {
                        Span::new(low, low + 5.0 * rng.f64().powi(3))
                    }
                });
                let [a, b, c] = spans.map(|span| [span.low + rng.f64() * span.width()]);
                let value = evaluator.run(&[&a, &b, &c]).unwrap()[0][0];
                let is_skipped = !value.is_finite() || (spans[1] == Span::ZERO && op.arity() == 2);
                let (span, slack) = (Span::apply(op, spans), 1e-12 * (1.0 + value.abs()));
                assert!(is_skipped || (span.low - slack..=span.high + slack).contains(&value), "{op} of {spans:?}");
            }
        }
    }
}
