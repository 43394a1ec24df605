//! Functions of the bits of a number, which no formula of the operations reaches. All fuse.

use super::common::named;
use super::floats::{common_dtype, float_dtype};
use crate::array::functions::negative;
use crate::array::{Array, Input, Operand, compose, elementwise};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::expr::{Expr, Routine};

const SHORT: Routine = Routine { name: "", length: 1, calls: 1, rounds: 0, polynomials: 0, has_rare_paths: false };
const LDEXP: Routine = Routine { name: "times_two_to_the", ..SHORT };
const EXPONENT: Routine = Routine { name: "exponent", ..SHORT };
const COUNT_BITS: Routine = Routine { name: "count_bits", ..SHORT };
const GCD: Routine = Routine { name: "gcd", calls: 16, rounds: 129, ..SHORT };

/// A power of two beyond this takes any float to zero or infinity.
const MAX_PLACES: i32 = 4096;

/// A routine of the broadcast operands, whose result has this dtype.
fn call<const N: usize>(routine: &'static Routine, operands: [&Array; N], dtype: DType) -> Result<Array> {
    elementwise(operands[0].device(), &mut operands.map(Input::from), None, &|formula, values| {
        let typed: [_; N] = std::array::from_fn(|place| (values[place], operands[place].dtype()));
        formula.routine(routine, &typed, dtype)
    })
}

/// `x` times 2 to the power of the integer `n`, rounded once.
pub fn ldexp(x: impl Into<Operand>, n: impl Into<Operand>) -> Result<Array> {
    let (x, n) = (x.into(), n.into());
    named("ldexp", || {
        let (dtype, counter) = (float_dtype(std::slice::from_ref(&x))?, common_dtype(std::slice::from_ref(&n)));
        ensure!(!counter.is_inexact(), DType, "the exponent must be an integer, not {counter}");
        let device = Input::device(&[x.clone().into(), n.clone().into()])?;
        let places = compose(&device, [n.into()], None, |[n]| {
            let n = n.astype(if counter == DType::U64 { counter } else { counter.promote(DType::I32) });
            let n = n.minimum(MAX_PLACES);
            if counter == DType::U64 { n } else { n.maximum(-MAX_PLACES) }.astype(DType::I32)
        })?;
        call(&LDEXP, [&places, &compose(&device, [x.into()], None, |[x]| x.astype(dtype))?], dtype)
    })
}

/// The sizes of integers of this dtype, as uint32 or uint64.
fn magnitudes(device: &Device, x: Input, dtype: DType) -> Result<Array> {
    let (signed, unsigned) = if dtype.is_wide() { (DType::I64, DType::U64) } else { (DType::I32, DType::U32) };
    let is_signed = dtype.integer_range().is_some_and(|(least, _)| least < 0);
    compose(device, [x], None, |[x]| {
        if is_signed { x.astype(dtype).astype(signed).abs() } else { x.astype(dtype) }.astype(unsigned)
    })
}

/// `finish` of the sizes of both operands and their greatest common divisor, in the operands' common dtype.
fn with_divisor(operands: [Operand; 2], finish: fn([Expr; 3]) -> Expr) -> Result<Array> {
    let dtype = common_dtype(&operands);
    ensure!(dtype.is_integer(), DType, "not defined for {dtype}, the operands' common dtype");
    let inputs = operands.map(Input::from);
    let device = Input::device(&inputs)?;
    let [a, b] = inputs.map(|input| magnitudes(&device, input, dtype));
    let (a, b) = (a?, b?);
    let divisor = call(&GCD, [&a, &b], a.dtype())?;
    compose(&device, [a.into(), b.into(), divisor.into()], None, |values| finish(values).astype(dtype))
}

/// The greatest common divisor of the sizes of two integers.
pub fn gcd(a: impl Into<Operand>, b: impl Into<Operand>) -> Result<Array> {
    named("gcd", || with_divisor([a.into(), b.into()], |[_, _, divisor]| divisor))
}

/// The least common multiple of the sizes of two integers. It wraps if it doesn't fit.
pub fn lcm(a: impl Into<Operand>, b: impl Into<Operand>) -> Result<Array> {
    named("lcm", || with_divisor([a.into(), b.into()], |[a, b, divisor]| a.floor_divide(divisor) * b))
}

impl Array {
    /// A significand from 0.5 up to 1 in size, and the int32 power of two that [`ldexp`] scales it back by.
    /// Zero, infinity and NaN stay as they are, with the exponent 0.
    pub fn frexp(&self) -> Result<(Array, Array)> {
        named("frexp", || {
            let x = self.as_float()?;
            let inputs = [(&x).into(), call(&EXPONENT, [&x], DType::I32)?.into()];
            let exponent = compose(x.device(), inputs, None, |[x, exponent]| {
                x.isfinite().logical_and(x.not_equal(0)).r#where(exponent + 1, 0)
            })?;
            Ok((call(&LDEXP, [&negative(&exponent)?, &x], x.dtype())?, exponent))
        })
    }

    /// The step from each element to the next float away from zero. As in NumPy, float16 always steps up.
    pub fn spacing(&self) -> Result<Array> {
        named("spacing", || {
            let x = self.as_float()?;
            let (dtype, limits) = (x.dtype(), x.dtype().finfo()?);
            if dtype == DType::F16 {
                return x.formula(|x| x.isinf().r#where(f64::NAN, x.nextafter(f64::INFINITY) - &x));
            }
            let normal = x.formula(|x| x.abs().maximum(limits.smallest_normal))?;
            let exponent = call(&EXPONENT, [&normal], DType::I32)?;
            let step = call(&LDEXP, [&exponent, &x.device().fill(&[], limits.eps.into(), dtype)?], dtype)?;
            compose(x.device(), [(&x).into(), step.into()], None, |[x, step]| {
                let step = x.abs().equal(limits.max).r#where(f64::INFINITY, step);
                x.isfinite().r#where(x.less(0).r#where(-&step, &step), f64::NAN)
            })
        })
    }

    /// How many bits are set in the size of each integer, as uint8.
    pub fn bitwise_count(&self) -> Result<Array> {
        named("bitwise_count", || {
            let dtype = self.dtype();
            ensure!(!dtype.is_inexact(), DType, "not defined for {dtype}");
            let sizes = magnitudes(self.device(), self.into(), dtype)?;
            call(&COUNT_BITS, [&sizes], DType::U32)?.astype(DType::U8)
        })
    }
}
