//! The rows of `random`, which are methods of a generator.

use super::argument::expected;
use super::*;
use crate::error::ensure;

functions! {
    in "random";

    /// Random uint64.
    fn bits(generator: SharedGenerator, /, size: Size = None) -> Drawn => generator.lock().bits(shape(&size));

    /// Floats from 0 up to but not including 1.
    fn random(generator: SharedGenerator, /, size: Size = None, dtype: DType = "float64", out: Out = None)
        -> Drawn [positional(&["size", "dtype"])] =>
        generator.lock().random(filling(&size, dtype, &out)?.unwrap_or_default(), dtype);

    /// Floats spread evenly from `low` to `high`.
    fn uniform(generator: SharedGenerator, /, low: NumberOrArray = 0.0, high: NumberOrArray = 1.0, size: Size = None, *,
        dtype: DType = "float64") -> Drawn [small, positional(&["low", "high", "size", "dtype"])] =>
        match parameters("uniform", [low, high])? {
            [Operand::Scalar(low), Operand::Scalar(high)] =>
                generator.lock().uniform(low.to_complex().re, high.to_complex().re, shape(&size), dtype),
            [low, high] => generator.lock().uniform_each(low, high, given(&size), dtype),
        };

    /// Normally distributed floats, with mean 0 and deviation 1.
    fn standard_normal(generator: SharedGenerator, /, size: Size = None, dtype: DType = "float64", out: Out = None)
        -> Drawn [positional(&["size", "dtype"]), rust("Generator::normal")] =>
        generator.lock().normal(0.0, 1.0, filling(&size, dtype, &out)?.unwrap_or_default(), dtype);

    /// Normally distributed floats.
    fn normal(generator: SharedGenerator, /, loc: NumberOrArray = 0.0, scale: NumberOrArray = 1.0, size: Size = None, *,
        dtype: DType = "float64") -> Drawn [small, checked, positional(&["loc", "scale", "size", "dtype"])] =>
        match parameters("normal", [loc, scale])? {
            [Operand::Scalar(mean), Operand::Scalar(deviation)] =>
                generator.lock().normal(mean.to_complex().re, deviation.to_complex().re, shape(&size), dtype),
            [mean, deviation] => generator.lock().normal_each(mean, deviation, given(&size), dtype),
        };

    /// Integers from `low` up to but not including `high`. One argument is the `high`.
    fn integers(generator: SharedGenerator, /, low: Bound, high: Option<Bound> = None, size: Size = None,
        dtype: DType = "int64", endpoint: bool = false) -> Drawn [small, positional(&["high", "size", "dtype"])] => {
        let (low, high) = high.map_or((0, low.0), |high| (low.0, high.0));
        generator.lock().integers(low, high.saturating_add(endpoint.into()), shape(&size), dtype)
    };

    /// A copy shuffled along an axis, or the integers below `x` in a random order.
    fn permutation(generator: SharedGenerator, /, x: NumberOrArray, axis: isize = 0)
        -> Array [cost(Sort)] => match x.0 {
        Value::Array(x) => generator.lock().shuffled_along(&x, axis),
        length => generator.lock().permutation(usize::from_value(length).map_err(|error| error.during("permutation"))?),
    };
}

pub(super) type Size = Option<Shape>;

fn shape(size: &Size) -> &[usize] {
    given(size).unwrap_or_default()
}

pub(super) fn given(size: &Size) -> Option<&[usize]> {
    size.as_ref().map(|size| &size.0[..])
}

/// The size, or else the shape of `out`. As in NumPy, that must have the dtype that is drawn.
pub(super) fn filling<'a>(size: &'a Size, dtype: DType, out: &'a Out) -> Result<Option<&'a [usize]>> {
    let Some(out) = out else { return Ok(given(size)) };
    ensure!(out.0.dtype() == dtype, DType, "out has dtype {}, but {dtype} is drawn", out.0.dtype());
    Ok(given(size).or(Some(out.0.shape())))
}

/// The two parameters of a distribution, each a real number or an array.
fn parameters(distribution: &str, given: [NumberOrArray; 2]) -> Result<[Operand; 2]> {
    let [first, second] = given.map(|parameter| match parameter.0 {
        Value::Array(array) => Ok(Operand::Array(array)),
        number => f64::from_value(number).map(Operand::from).map_err(|error| error.during(distribution)),
    });
    Ok([first?, second?])
}

/// An end of a range of integers. As in NumPy, a float such as `1e6` is truncated.
struct Bound(i128);

impl Argument for Bound {
    const KIND: Kind = Kind::Int;

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Number(Scalar::Int(number), _) => Ok(Self(number)),
            Value::Number(Scalar::Float(number), _) if number.is_finite() => Ok(Self(number as i128)),
            other => Err(expected("a whole number", &other)),
        }
    }
}
