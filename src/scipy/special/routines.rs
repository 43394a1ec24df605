//! The error, gamma and Bessel functions, most of which are routines in `shaders/special/`.

use super::{dtype_of, formula};
use crate::array::{Array, Input, Operand, compose, elementwise, require};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::expr::{Expr, Routine};
use crate::ops::common::named;

/// The greatest size of a Bessel function's order. Each order is a round of a loop.
pub const MAX_ORDER: i32 = 1000;
/// The rounds of the recurrence, and then those of `continued_fraction`.
const ORDER_ROUNDS: usize = MAX_ORDER as usize + 180;

const fn routine(name: &'static str, length: usize, calls: usize, rounds: usize, polynomials: usize) -> Routine {
    Routine { name, length, calls, rounds, polynomials, has_rare_paths: false }
}

/// One that is a wave far from 0.
const fn wave(name: &'static str, length: usize, calls: usize, rounds: usize, polynomials: usize) -> Routine {
    Routine { has_rare_paths: true, ..routine(name, length, calls, rounds, polynomials) }
}

/// Those of two operands exist only in float64, since their terms cancel, or their errors add up over many rounds.
fn call<const N: usize>(routine: &'static Routine, operands: [Operand; N]) -> Result<Array> {
    named(routine.name, || {
        let mut inputs = operands.map(Input::from);
        let dtype = dtype_of(&inputs)?;
        let working = if N == 1 { dtype } else { DType::F64 };
        elementwise(&Input::device(&inputs)?, &mut inputs, None, &|formula, values| {
            let operands: Vec<_> = values.iter().map(|&value| (value, working)).collect();
            let result = formula.routine(routine, &operands, working)?;
            formula.convert(result, dtype)
        })
    })
}

/// Refuses a bad number at once, and a bad element of an array when the result is read.
fn checked_order(name: &str, order: Operand) -> Result<Operand> {
    let fault = error!(Value, "{name}: the order must be a whole number from -{MAX_ORDER} to {MAX_ORDER}");
    let is_valid = |order: Expr| order.equal(order.floor()) & order.clip(-MAX_ORDER, MAX_ORDER).equal(&order);
    named(name, || dtype_of(&[order.clone().into()]))?;
    match order {
        Operand::Scalar(number) if is_valid(number.into()).evaluate(&[])?.is_zero() => Err(fault),
        Operand::Scalar(_) => Ok(order),
        Operand::Array(array) => {
            let are_valid = compose(array.device(), [(&array).into()], None, |[it]| is_valid(it.astype(DType::F64)))?;
            Ok(require(&array, &are_valid, fault)?.eval()?.into())
        }
    }
}

/// A row: the description, the function, and the costs that [`Routine`] describes.
macro_rules! routines {
    ($($(#[$doc:meta])+ $name:ident($($operand:ident $(: $check:ident)?),+) = $kind:ident($($cost:expr),+);)*) => {$(
        $(#[$doc])+
        pub fn $name($($operand: impl Into<Operand>),+) -> Result<Array> {
            static ROUTINE: Routine = $kind(stringify!($name), $($cost),+);
            $(
                let $operand = $operand.into();
                $(let $operand = $check(stringify!($name), $operand)?;)?
            )+
            call(&ROUTINE, [$($operand),+])
        }
    )*};
}

routines! {
    /// `1 - erf(x)`, accurate where that is small.
    erfc(x) = routine(3, 3, 0, 3);
    /// `exp(x²) erfc(x)`.
    erfcx(x) = routine(3, 3, 0, 3);
    /// The inverse of `erf`.
    erfinv(x) = routine(3, 4, 0, 3);
    /// The inverse of `erfc`.
    erfcinv(x) = routine(3, 4, 0, 3);
    /// The distribution function of the standard normal law.
    ndtr(x) = routine(3, 3, 0, 3);
    /// The inverse of `ndtr`.
    ndtri(x) = routine(3, 4, 0, 3);
    /// `log(ndtr(x))`, accurate in both tails.
    log_ndtr(x) = routine(5, 5, 0, 5);
    /// The gamma function.
    gamma(x) = routine(8, 8, 24, 6);
    /// The derivative of `gammaln`.
    digamma(x) = routine(5, 5, 9, 5);
    /// `gamma(a) gamma(b) / gamma(a + b)`.
    beta(a, b) = routine(10, 16, 32, 21);
    /// `log(abs(beta(a, b)))`, without overflow.
    betaln(a, b) = routine(10, 16, 32, 21);
    /// The binomial coefficient, for any real `n` and `k`.
    binom(n, k) = routine(11, 20, 96, 21);
    /// The regularised lower incomplete gamma function.
    gammainc(a, x) = routine(14, 30, 280, 12);
    /// The regularised upper incomplete gamma function, `1 - gammainc(a, x)`.
    gammaincc(a, x) = routine(14, 30, 280, 12);
    /// The Bessel function of the second kind and order 0.
    y0(x) = wave(6, 6, 8, 11);
    /// The Bessel function of the second kind and order 1.
    y1(x) = wave(6, 6, 8, 11);
    /// The modified Bessel function of the first kind and order 0.
    i0(x) = routine(3, 4, 0, 5);
    /// The modified Bessel function of the first kind and order 1.
    i1(x) = routine(3, 4, 0, 5);
    /// `exp(-abs(x)) i0(x)`.
    i0e(x) = routine(3, 4, 0, 5);
    /// `exp(-abs(x)) i1(x)`.
    i1e(x) = routine(3, 4, 0, 5);
    /// The modified Bessel function of the second kind and order 0.
    k0(x) = routine(4, 5, 0, 9);
    /// The modified Bessel function of the second kind and order 1.
    k1(x) = routine(4, 5, 0, 9);
    /// `exp(x) k0(x)`.
    k0e(x) = routine(4, 5, 0, 9);
    /// `exp(x) k1(x)`.
    k1e(x) = routine(4, 5, 0, 9);
    /// The Bessel function of the first kind, of a whole order up to [`MAX_ORDER`] in size.
    jv(order: checked_order, x) = wave(10, 100, ORDER_ROUNDS, 38);
    /// The Bessel function of the second kind, of a whole order up to [`MAX_ORDER`] in size.
    yv(order: checked_order, x) = wave(9, 100, ORDER_ROUNDS, 38);
    /// The modified Bessel function of the first kind, of a whole order up to [`MAX_ORDER`] in size.
    iv(order: checked_order, x) = routine(8, 100, ORDER_ROUNDS, 20);
    /// `exp(-abs(x)) iv(order, x)`.
    ive(order: checked_order, x) = routine(8, 100, ORDER_ROUNDS, 20);
    /// The modified Bessel function of the second kind, of a whole order up to [`MAX_ORDER`] in size.
    kv(order: checked_order, x) = routine(6, 100, ORDER_ROUNDS, 20);
    /// `exp(x) kv(order, x)`.
    kve(order: checked_order, x) = routine(6, 100, ORDER_ROUNDS, 20);
}

/// The error function. Unlike [`crate::erf`], it has SciPy's dtypes.
pub fn erf(x: impl Into<Operand>) -> Result<Array> {
    formula("erf", [x.into()], |[x]| x.erf())
}

/// The logarithm of the absolute value of the gamma function.
pub fn gammaln(x: impl Into<Operand>) -> Result<Array> {
    formula("gammaln", [x.into()], |[x]| x.isinf().r#where(&x, x.lgamma()))
}

/// The Bessel function of the first kind and order 0.
pub fn j0(x: impl Into<Operand>) -> Result<Array> {
    formula("j0", [x.into()], |[x]| x.j0())
}

/// The Bessel function of the first kind and order 1.
pub fn j1(x: impl Into<Operand>) -> Result<Array> {
    formula("j1", [x.into()], |[x]| x.j1())
}

/// `gamma(n + 1)` in float64, or 0 for a negative `n`. It is exact up to 22.
pub fn factorial(n: &Array) -> Result<Array> {
    ensure!(!n.dtype().is_complex(), DType, "factorial: not defined for {}", n.dtype());
    let product = gamma(crate::add(n.astype(DType::F64)?, 1)?)?;
    crate::r#where(crate::less(n, 0)?, 0, product)
}

/// [`factorial`] of integers, as int64. One above 20 is an error when the result is read.
pub fn exact_factorial(n: &Array) -> Result<Array> {
    ensure!(n.dtype().is_integer(), Value, "factorial: only integers have an exact one, not {}", n.dtype());
    let fault = error!(Overflow, "factorial: that of a number above 20 does not fit int64");
    factorial(require(n, &crate::less_equal(n, 20)?, fault)?.eval()?)?.astype(DType::I64)
}
