//! Operations on weak numbers alone. The host does them once for a call, as Python would before NumPy saw the result.

use std::cmp::Ordering;

use num_complex::Complex64;

use super::Op;
use crate::dtype::Scalar;
use crate::error::{Result, error};

/// `None` leaves the operation to the kernel, which either computes it or says why it is not defined.
pub(super) fn fold(op: Op, operands: &[Scalar]) -> Result<Option<Scalar>> {
    let op = op.accurate();
    let (conditions, values) = operands.split_at(usize::from(op == Op::Where));
    let (a, b) = (values[0], values[values.len() - 1]);
    let (is_a, is_b) = (!a.is_zero(), !b.is_zero());
    let all_bool = values.iter().all(|value| matches!(value, Scalar::Bool(_)));
    let truth = |value: bool| Ok(Some(Scalar::Bool(value)));
    match op {
        Op::LogicalAnd => return truth(is_a & is_b),
        Op::LogicalOr => return truth(is_a | is_b),
        Op::LogicalXor => return truth(is_a ^ is_b),
        Op::LogicalNot => return truth(!is_a),
        Op::BitwiseAnd | Op::Minimum | Op::Fmin if all_bool => return truth(is_a & is_b),
        Op::BitwiseOr | Op::Maximum | Op::Fmax if all_bool => return truth(is_a | is_b),
        Op::BitwiseXor if all_bool => return truth(is_a ^ is_b),
        Op::BitwiseInvert if all_bool => return truth(!is_a),
        Op::Where if all_bool => return truth(if conditions[0].is_zero() { is_b } else { is_a }),
        Op::Where => {
            // Both count for the kind, so that it doesn't depend on the condition.
            let chosen = if conditions[0].is_zero() { b } else { a };
            return Ok(Some(match (a, b, whole(chosen)) {
                (Scalar::Complex(_), ..) | (_, Scalar::Complex(_), _) => chosen.to_complex().into(),
                (Scalar::Float(_), ..) | (_, Scalar::Float(_), _) | (.., None) => chosen.to_complex().re.into(),
                (.., Some(value)) => Scalar::Int(value),
            }));
        }
        Op::Clip => {
            let Some(raised) = fold(Op::Maximum, &values[..2])? else { return Ok(None) };
            return fold(Op::Minimum, &[raised, b]);
        }
        _ => {}
    }
    if let Some((a, b)) = whole(a).zip(whole(b))
        && let Some(result) = of_integers(op, a, b)?
    {
        return Ok(Some(result));
    }
    Ok(match (a, b) {
        (Scalar::Complex(_), _) | (_, Scalar::Complex(_)) => of_complex(op, a.to_complex(), b.to_complex()),
        _ => of_reals(op, a.to_complex().re, b.to_complex().re),
    })
}

fn whole(value: Scalar) -> Option<i128> {
    match value {
        Scalar::Bool(value) => Some(value.into()),
        Scalar::Int(value) => Some(value),
        _ => None,
    }
}

fn compare(op: Op, order: Option<Ordering>) -> Option<Scalar> {
    Some(Scalar::Bool(match op {
        Op::Equal => order.is_some_and(Ordering::is_eq),
        Op::NotEqual => !order.is_some_and(Ordering::is_eq),
        Op::Less => order.is_some_and(Ordering::is_lt),
        Op::LessEqual => order.is_some_and(Ordering::is_le),
        Op::Greater => order.is_some_and(Ordering::is_gt),
        Op::GreaterEqual => order.is_some_and(Ordering::is_ge),
        _ => return None,
    }))
}

/// Here and below, `b` repeats `a` for an operation of one operand.
fn of_integers(op: Op, a: i128, b: i128) -> Result<Option<Scalar>> {
    let rounds_up = |rest: i128| rest != 0 && (rest < 0) != (b < 0);
    let result = match op {
        Op::Add => a.checked_add(b),
        Op::Subtract => a.checked_sub(b),
        Op::Multiply | Op::Square => a.checked_mul(b),
        Op::FloorDivide | Op::Remainder | Op::Fmod if b == 0 => Some(0),
        Op::FloorDivide => a.checked_rem(b).map(|rest| a / b - i128::from(rounds_up(rest))),
        Op::Remainder => a.checked_rem(b).map(|rest| if rounds_up(rest) { rest + b } else { rest }),
        Op::Fmod => a.checked_rem(b),
        Op::Pow if b >= 0 => u32::try_from(b).ok().and_then(|power| a.checked_pow(power)),
        Op::Negative => a.checked_neg(),
        Op::Abs => a.checked_abs(),
        Op::Sign => Some(a.signum()),
        Op::Reciprocal => Some(if a.unsigned_abs() == 1 { a } else { 0 }),
        Op::Positive | Op::Floor | Op::Ceil | Op::Trunc | Op::Round | Op::Real | Op::Conj => Some(a),
        Op::Imag => Some(0),
        Op::Maximum | Op::Fmax => Some(a.max(b)),
        Op::Minimum | Op::Fmin => Some(a.min(b)),
        Op::BitwiseAnd => Some(a & b),
        Op::BitwiseOr => Some(a | b),
        Op::BitwiseXor => Some(a ^ b),
        Op::BitwiseInvert => Some(!a),
        Op::BitwiseLeftShift if b >= 0 => (b < 127).then(|| a.checked_mul(1 << b)).flatten(),
        Op::BitwiseRightShift if b >= 0 => Some(a >> b.min(127)),
        _ => return Ok(compare(op, Some(a.cmp(&b)))),
    };
    result.map(|value| Some(Scalar::Int(value))).ok_or_else(|| error!(Overflow, "the integer result is too large"))
}

pub(super) fn of_reals(op: Op, a: f64, b: f64) -> Option<Scalar> {
    let rest = a % b;
    let rounds_up = rest != 0.0 && (rest < 0.0) != (b < 0.0);
    Some(Scalar::Float(match op {
        Op::Add => a + b,
        Op::Subtract => a - b,
        Op::Multiply | Op::Square => a * b,
        Op::Divide => a / b,
        Op::FloorDivide if b == 0.0 => a / b,
        Op::FloorDivide => ((a - rest) / b - f64::from(rounds_up)).round().copysign(a / b),
        Op::Remainder => (if rounds_up { rest + b } else { rest }).copysign(b),
        Op::Fmod => rest,
        Op::Pow => a.powf(b),
        Op::Negative => -a,
        Op::Positive | Op::Real | Op::Conj => a,
        Op::Imag => 0.0,
        Op::Abs => a.abs(),
        Op::Sign if a == 0.0 => 0.0,
        Op::Sign => a.signum(),
        Op::Reciprocal => a.recip(),
        Op::Maximum | Op::Minimum if a.is_nan() || b.is_nan() => f64::NAN,
        Op::Maximum | Op::Fmax => a.max(b),
        Op::Minimum | Op::Fmin => a.min(b),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::Trunc => a.trunc(),
        Op::Round => a.round_ties_even(),
        Op::Copysign => a.copysign(b),
        Op::Nextafter => libm::nextafter(a, b),
        Op::Sqrt => a.sqrt(),
        Op::IsNan => return Some(a.is_nan().into()),
        Op::IsInf => return Some(a.is_infinite().into()),
        Op::IsFinite => return Some(a.is_finite().into()),
        Op::Signbit => return Some(a.is_sign_negative().into()),
        Op::Complex => return Some(Complex64::new(a, b).into()),
        // The smallest build has no expressions of users' own, and so need not link the host's maths library.
        _ if !cfg!(any(feature = "fusion", feature = "kernels", feature = "stencil")) => {
            return compare(op, a.partial_cmp(&b));
        }
        Op::Cbrt => a.cbrt(),
        Op::Hypot => a.hypot(b),
        Op::Exp => a.exp(),
        Op::Exp2 => a.exp2(),
        Op::Expm1 => a.exp_m1(),
        Op::Log => a.ln(),
        Op::Log2 => a.log2(),
        Op::Log10 => a.log10(),
        Op::Log1p => a.ln_1p(),
        Op::Logaddexp if a == b => a + std::f64::consts::LN_2,
        Op::Logaddexp => a.max(b) + (-(a - b).abs()).exp().ln_1p(),
        Op::Sin => a.sin(),
        Op::Cos => a.cos(),
        Op::Tan => a.tan(),
        Op::Asin => a.asin(),
        Op::Acos => a.acos(),
        Op::Atan => a.atan(),
        Op::Atan2 => a.atan2(b),
        Op::Sinh => a.sinh(),
        Op::Cosh => a.cosh(),
        Op::Tanh => a.tanh(),
        Op::Asinh => libm::asinh(a),
        Op::Acosh => libm::acosh(a),
        Op::Atanh => libm::atanh(a),
        Op::Erf => libm::erf(a),
        Op::Lgamma => libm::lgamma(a),
        Op::J0 => libm::j0(a),
        Op::J1 => libm::j1(a),
        _ => return compare(op, a.partial_cmp(&b)),
    }))
}

/// Only what has one obvious formula. The shader library is more careful with the rest than `num_complex` is.
fn of_complex(op: Op, a: Complex64, b: Complex64) -> Option<Scalar> {
    Some(match op {
        Op::Add => (a + b).into(),
        Op::Subtract => (a - b).into(),
        Op::Multiply | Op::Square => (a * b).into(),
        Op::Divide if b.im == 0.0 => (a / b.re).into(),
        Op::Negative => (-a).into(),
        Op::Positive => a.into(),
        Op::Conj => a.conj().into(),
        Op::Real => a.re.into(),
        Op::Imag => a.im.into(),
        Op::Abs => a.norm().into(),
        _ => return None,
    })
}
