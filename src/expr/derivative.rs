//! Symbolic derivatives, by the chain rule from the leaves up.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10, PI};

use smallvec::SmallVec;

use super::Op;
use super::expression::{Expr, Kind};
use super::graph::Graph;
use crate::dtype::Scalar;
use crate::error::{Result, error};

/// A derivative, or `None` where it is zero whatever the values are. Such terms are left out, so they make no NaN.
type Derivative = Option<Expr>;

impl Expr {
    /// The derivative with respect to a real variable, which shares its subexpressions with `self`.
    ///
    /// Steps, such as comparisons, `floor` and casts to integers, count as flat. Where `maximum`, `minimum` or `clip`
    /// has a tie, the first operand decides. Bitwise operations and `nextafter` of the variable are errors.
    pub fn derivative(&self, variable: &str) -> Result<Expr> {
        let graph = Graph::new([self]);
        let mut derivatives: Vec<Derivative> = Vec::with_capacity(graph.size());
        for vertex in &graph.vertices {
            let inner: SmallVec<[Derivative; 3]> =
                vertex.operands.iter().map(|&operand| derivatives[operand].clone()).collect();
            let expr = &vertex.expr;
            derivatives.push(match vertex.kind() {
                Kind::Variable(leaf) => (*leaf.name == *variable).then(|| 1.into()),
                _ if inner.iter().all(Option::is_none) => None,
                Kind::Constant(_) => None,
                Kind::Cast(dtype) => {
                    inner[0].as_ref().filter(|_| dtype.is_inexact()).map(|derivative| derivative.astype(*dtype))
                }
                Kind::Promote => inner[0].as_ref().map(|derivative| derivative.promote(expr)),
                Kind::Call(op) => chain(*op, expr, &inner).map_err(|error| expr.blame(error).during("derivative"))?,
            });
        }
        Ok(derivatives.swap_remove(graph.outputs[0]).unwrap_or_else(|| 0.into()))
    }
}

fn product(a: &Expr, b: &Expr) -> Expr {
    match (a.as_constant(), b.as_constant()) {
        (Some(Scalar::Int(1)), _) => b.clone(),
        (_, Some(Scalar::Int(1))) => a.clone(),
        _ => a * b,
    }
}

fn times(factor: Expr, derivative: &Derivative) -> Derivative {
    derivative.as_ref().map(|derivative| product(&factor, derivative))
}

fn over(derivative: &Derivative, divisor: Expr) -> Derivative {
    derivative.as_ref().map(|derivative| derivative / divisor)
}

fn plus(a: Derivative, b: Derivative) -> Derivative {
    match (a, b) {
        (Some(a), Some(b)) => Some(a + b),
        (a, b) => a.or(b),
    }
}

fn minus(a: Derivative, b: Derivative) -> Derivative {
    match (a, b) {
        (Some(a), Some(b)) => Some(a - b),
        (a, b) => a.or(b.map(|b| -b)),
    }
}

fn or_zero(derivative: &Derivative) -> Expr {
    derivative.clone().unwrap_or_else(|| 0.into())
}

/// `where` of two weak numbers would be 64 bits wide, so the result takes the dtype of `model`.
fn choose(condition: Expr, a: &Derivative, b: &Derivative, model: &Expr) -> Derivative {
    (a.is_some() || b.is_some()).then(|| condition.r#where(or_zero(a).promote(model), or_zero(b)))
}

/// The derivative of `y`, which is `op` of its operands, from theirs.
fn chain(op: Op, y: &Expr, derivatives: &[Derivative]) -> Result<Derivative> {
    let operands = &y.0.operands;
    let second = 1.min(operands.len() - 1);
    let (a, b, da, db) = (&operands[0], &operands[second], &derivatives[0], &derivatives[second]);
    // A narrow operand must not make a part of the derivative less precise than `y`.
    let (wide_a, wide_b) = (a.promote(y), b.promote(y));
    let along_sign = |sign: Expr| times(sign.conj(), da).map(|derivative| derivative.real());
    Ok(match op {
        Op::Add => plus(da.clone(), db.clone()),
        Op::Subtract => minus(da.clone(), db.clone()),
        Op::Multiply => plus(da.as_ref().map(|da| product(da, b)), times(a.clone(), db)),
        Op::Divide | Op::FastDivide => over(&minus(da.clone(), times(y.clone(), db)), b.clone()),
        Op::Remainder => minus(da.clone(), times(a.floor_divide(b), db)),
        Op::Fmod => minus(da.clone(), times(((a - y) / b).round(), db)),
        Op::Pow | Op::FastPow => plus(times(power_rule(op, a, b), da), times(y * (wide_a + a.equal(0)).log(), db)),
        Op::Negative => minus(None, da.clone()),
        Op::Positive => da.clone(),
        Op::Square => times(2 * a, da),
        Op::Reciprocal => times(-y.square(), da),
        // These two hold for complex values as well.
        Op::Abs => along_sign(a.sign()),
        Op::Sign => {
            let turning = over(&minus(da.clone(), times(y.clone(), &along_sign(y.clone()))), a.abs());
            choose(a.equal(0), &None, &turning, y)
        }
        Op::Maximum | Op::Minimum | Op::Fmax | Op::Fmin => choose(y.equal(a), da, db, y),
        Op::Clip => choose(y.equal(a), da, &choose(y.equal(&operands[2]), &derivatives[2], db, y), y),
        Op::Where => choose(a.clone(), db, &derivatives[2], y),
        Op::Copysign => times(Expr::from(1).copysign(&wide_a) * Expr::from(1).copysign(y), da),
        Op::Real | Op::Imag | Op::Conj => da.clone().map(|derivative| Expr::new(Kind::Call(op), [derivative])),
        Op::Complex => Some(or_zero(da).promote(&y.real()).complex(or_zero(db))),
        Op::Sqrt | Op::FastSqrt => over(da, 2 * y),
        Op::Cbrt => over(da, 3 * y.square()),
        Op::Hypot => plus(times(a / y, da), times(b / y, db)),
        Op::Exp | Op::FastExp => times(y.clone(), da),
        Op::Exp2 => times(LN_2 * y, da),
        Op::Expm1 => times(a.exp(), da),
        Op::Log | Op::FastLog => over(da, a.clone()),
        Op::Log2 => over(da, LN_2 * a),
        Op::Log10 => over(da, LN_10 * a),
        Op::Log1p => over(da, 1.0 + a),
        Op::Logaddexp => plus(over(da, 1 + (&wide_b - a).exp()), over(db, 1 + (&wide_a - b).exp())),
        Op::Sin => times(a.cos(), da),
        Op::Cos => times(-a.sin(), da),
        Op::FastSin => times(a.fast_cos(), da),
        Op::FastCos => times(-a.fast_sin(), da),
        Op::Tan | Op::FastTan => times(1 + y.square(), da),
        Op::Asin => over(da, ((1.0 - a) * (1.0 + a)).sqrt()),
        Op::Acos => over(da, -((1.0 - a) * (1.0 + a)).sqrt()),
        Op::Atan => over(da, 1 + wide_a.square()),
        Op::Atan2 => {
            let radius = a.hypot(b);
            over(&minus(times(b / &radius, da), times(a / &radius, db)), radius)
        }
        Op::Sinh => times(a.cosh(), da),
        Op::Cosh => times(a.sinh(), da),
        // 1 - tanh² would cancel in the tails.
        Op::Tanh | Op::FastTanh => over(da, a.cosh().square()),
        Op::Asinh => over(da, (1 + wide_a.square()).sqrt()),
        Op::Acosh => over(da, (a - 1.0).sqrt() * (a + 1.0).sqrt()),
        Op::Atanh => over(da, (1.0 - a) * (1.0 + a)),
        Op::Erf => times(FRAC_2_SQRT_PI * (-wide_a.square()).exp(), da),
        Op::Lgamma => times(digamma(&wide_a), da),
        Op::J0 => times(-a.j1(), da),
        Op::J1 => times(a.equal(0).r#where(0.5, a.j0() - y / a), da),
        Op::FloorDivide | Op::Floor | Op::Ceil | Op::Trunc | Op::Round => None,
        Op::Equal | Op::NotEqual | Op::Less | Op::LessEqual | Op::Greater | Op::GreaterEqual => None,
        Op::LogicalAnd | Op::LogicalOr | Op::LogicalXor | Op::LogicalNot => None,
        Op::IsNan | Op::IsInf | Op::IsFinite | Op::Signbit => None,
        Op::BitwiseAnd
        | Op::BitwiseOr
        | Op::BitwiseXor
        | Op::BitwiseInvert
        | Op::BitwiseLeftShift
        | Op::BitwiseRightShift
        | Op::Nextafter => return Err(error!(Value, "{op} is not differentiable")),
    })
}

/// `n xⁿ⁻¹`, which is 0 for `n = 0` even where `x` is 0.
fn power_rule(op: Op, x: &Expr, n: &Expr) -> Expr {
    let lowered = match n.as_constant() {
        Some(Scalar::Int(2)) => return n * x,
        Some(Scalar::Int(whole @ 1..)) => Scalar::Int(whole - 1).into(),
        _ => n - n.not_equal(0),
    };
    n * Expr::new(Kind::Call(op), [x.clone(), lowered])
}

/// The derivative of `lgamma`. Ten steps of ψ(x) = ψ(x + 1) - 1/x lead to where the asymptotic series is good to 1e-16.
fn digamma(x: &Expr) -> Expr {
    // The Bernoulli numbers B(2k) / 2k, from k = 6 down.
    const SERIES: [f64; 6] = [-691.0 / 32760.0, 1.0 / 132.0, -1.0 / 240.0, 1.0 / 252.0, -1.0 / 120.0, 1.0 / 12.0];
    let is_negative = x.less(0);
    let positive = is_negative.r#where(1 - x, x);
    let far = &positive + 10;
    let inverse = 1.0 / &far;
    let square = inverse.square();
    let series = SERIES.iter().fold(&square / 12, |sum, &coefficient| (sum + coefficient) * &square);
    let direct = (0..10).fold(far.log() - 0.5 * inverse - series, |sum, step| sum - 1.0 / (&positive + step));
    is_negative.r#where(&direct - PI / (PI * (x - x.round())).tan(), &direct)
}
