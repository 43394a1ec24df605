//! The rows of reductions, running totals and comparisons of whole arrays.

use super::*;
use crate::error::ensure;
use crate::layout::{Axes, Order};
use crate::ops::common::with_dtype;
use crate::ops::{Cumulative, Tolerance, Total, allclose, array_equal, array_equiv, isclose};

functions! {
    in "";

    /// The pairwise sum. Integers and bool are summed in 64 bits.
    fn sum(x: Array, /, axis: Axes = None, dtype: Option<DType> = None, out: CastOut = None, keepdims: bool = false,
        initial: Option<Operand> = None, r#where: Operand = true) -> Computed [method, small, cost(Pass)] =>
        x.sum_with(along(&x, axis, keepdims), &total(accumulator(&x, dtype, &out), initial, r#where));

    /// The product, in the dtype that `sum` would give.
    fn prod(x: Array, /, axis: Axes = None, dtype: Option<DType> = None, out: CastOut = None, keepdims: bool = false,
        initial: Option<Operand> = None, r#where: Operand = true) -> Computed [method, small, cost(Pass)] =>
        x.prod_with(along(&x, axis, keepdims), &total(accumulator(&x, dtype, &out), initial, r#where));

    /// The mean: float64 for integers and bool.
    fn mean(x: Array, /, axis: Axes = None, dtype: Option<DType> = None, out: CastOut = None, keepdims: bool = false,
        *, r#where: Operand = true) -> Computed [method, small, cost(Pass)] =>
        cast(averaged(x, dtype, &out)?.mean_with(axis.keepdims(keepdims), &only(r#where))?, dtype);

    /// The weighted mean, and if `returned` the sum of the weights. They have the shape of `a`, or that of its `axis`.
    fn average(a: Array, axis: Axes = None, weights: Option<Array> = None, returned: bool = false, *,
        keepdims: bool = false) -> Tuple [or_one, cost(Pass)] =>
        a.average(axis.keepdims(keepdims), weights.as_ref()).map(|(mean, total)| if returned { vec![mean, total] } else { vec![mean] });

    /// The middle element, or the mean of the middle two. The input is never overwritten.
    fn median(x: Array, /, axis: Axes = None, out: CastOut = None, overwrite_input: bool = false,
        keepdims: bool = false) -> Computed [cost(Sort)] => x.median(axis.keepdims(keepdims));

    /// The least element, or NaN if there is one.
    fn min(x: Array, /, axis: Axes = None, out: CastOut = None, keepdims: bool = false,
        initial: Option<Operand> = None, r#where: Operand = true) -> Computed [method, small, cost(Pass), also(&["amin"])] =>
        x.min_with(along(&x, axis, keepdims), &total(None, initial, r#where));

    /// The greatest element, or NaN if there is one.
    fn max(x: Array, /, axis: Axes = None, out: CastOut = None, keepdims: bool = false,
        initial: Option<Operand> = None, r#where: Operand = true) -> Computed [method, small, cost(Pass), also(&["amax"])] =>
        x.max_with(along(&x, axis, keepdims), &total(None, initial, r#where));

    /// The index of the first NaN, or else of the first least element.
    fn argmin(x: Array, /, axis: Axes = None, out: CastOut = None, keepdims: bool = false)
        -> Computed [method, small, cost(Pass)] => x.argmin(along(&x, axis, keepdims));

    /// The index of the first NaN, or else of the first greatest element.
    fn argmax(x: Array, /, axis: Axes = None, out: CastOut = None, keepdims: bool = false)
        -> Computed [method, small, cost(Pass)] => x.argmax(along(&x, axis, keepdims));

    /// Whether any element is nonzero.
    fn any(x: Array, /, axis: Axes = None, out: CastOut = None, keepdims: bool = false, *, r#where: Operand = true)
        -> Computed [method, small, cost(Pass)] => only(r#where).masked(&x, false)?.any(along(&x, axis, keepdims));

    /// Whether every element is nonzero.
    fn all(x: Array, /, axis: Axes = None, out: CastOut = None, keepdims: bool = false, *, r#where: Operand = true)
        -> Computed [method, small, cost(Pass)] => only(r#where).masked(&x, true)?.all(along(&x, axis, keepdims));

    /// How many elements are nonzero.
    fn count_nonzero(x: Array, /, axis: Axes = None, *, keepdims: bool = false) -> Computed [small, cost(Pass)] =>
        x.count_nonzero(axis.keepdims(keepdims));

    /// The greatest element less the least.
    fn ptp(x: Array, /, axis: Axes = None, out: Out = None, keepdims: bool = false) -> Computed [cost(Pass)] => {
        let dtype = out.map(|out| out.0.dtype().promote(x.dtype()));
        cast(x.clone(), dtype)?.ptp(along(&x, axis, keepdims))
    };

    /// The variance: the sum of squared distances from the mean, over the count less `ddof` or `correction`.
    fn var(x: Array, /, axis: Axes = None, dtype: Option<DType> = None, out: CastOut = None, ddof: f64 = 0,
        keepdims: bool = false, *, correction: Option<f64> = None, r#where: Operand = true, mean: Option<Array> = None)
        -> Computed [method, small, cost(Pass)] => {
        let (x, ddof) = (widened(x, dtype, &out)?, either(ddof, correction)?);
        cast(x.var_with(axis.keepdims(keepdims), ddof, mean.as_ref(), &only(r#where))?, dtype)
    };

    /// The standard deviation: the square root of `var`.
    fn std(x: Array, /, axis: Axes = None, dtype: Option<DType> = None, out: CastOut = None, ddof: f64 = 0,
        keepdims: bool = false, *, correction: Option<f64> = None, r#where: Operand = true, mean: Option<Array> = None)
        -> Computed [method, small, cost(Pass)] => {
        let (x, ddof) = (widened(x, dtype, &out)?, either(ddof, correction)?);
        cast(x.std_with(axis.keepdims(keepdims), ddof, mean.as_ref(), &only(r#where))?, dtype)
    };

    /// The sum of the elements that are not NaN.
    fn nansum(x: Array, /, axis: Axes = None, dtype: Option<DType> = None, out: CastOut = None, keepdims: bool = false,
        initial: Option<Operand> = None, r#where: Operand = true) -> Computed [small, cost(Pass)] =>
        x.sum_with(along(&x, axis, keepdims), &total(accumulator(&x, dtype, &out), initial, r#where).skip_nan(true));

    /// The product of the elements that are not NaN.
    fn nanprod(x: Array, /, axis: Axes = None, dtype: Option<DType> = None, out: CastOut = None, keepdims: bool = false,
        initial: Option<Operand> = None, r#where: Operand = true) -> Computed [small, cost(Pass)] =>
        x.prod_with(along(&x, axis, keepdims), &total(accumulator(&x, dtype, &out), initial, r#where).skip_nan(true));

    /// The mean of the elements that are not NaN.
    fn nanmean(x: Array, /, axis: Axes = None, dtype: Option<DType> = None, out: CastOut = None, keepdims: bool = false,
        *, r#where: Operand = true) -> Computed [small, cost(Pass)] => {
        let x = averaged(keeping_nan("nanmean", x, dtype)?, dtype, &out)?;
        cast(x.mean_with(axis.keepdims(keepdims), &only(r#where).skip_nan(true))?, dtype)
    };

    /// The least element that is not NaN.
    fn nanmin(x: Array, /, axis: Axes = None, out: CastOut = None, keepdims: bool = false,
        initial: Option<Operand> = None, r#where: Operand = true) -> Computed [small, cost(Pass)] =>
        x.min_with(along(&x, axis, keepdims), &total(None, initial, r#where).skip_nan(true));

    /// The greatest element that is not NaN.
    fn nanmax(x: Array, /, axis: Axes = None, out: CastOut = None, keepdims: bool = false,
        initial: Option<Operand> = None, r#where: Operand = true) -> Computed [small, cost(Pass)] =>
        x.max_with(along(&x, axis, keepdims), &total(None, initial, r#where).skip_nan(true));

    /// The index of the first least element that is not NaN.
    fn nanargmin(x: Array, /, axis: Axes = None, out: CastOut = None, keepdims: bool = false)
        -> Computed [small, cost(Pass)] => x.nanargmin(along(&x, axis, keepdims));

    /// The index of the first greatest element that is not NaN.
    fn nanargmax(x: Array, /, axis: Axes = None, out: CastOut = None, keepdims: bool = false)
        -> Computed [small, cost(Pass)] => x.nanargmax(along(&x, axis, keepdims));

    /// The variance of the elements that are not NaN.
    fn nanvar(x: Array, /, axis: Axes = None, dtype: Option<DType> = None, out: CastOut = None, ddof: f64 = 0,
        keepdims: bool = false, *, correction: Option<f64> = None, r#where: Operand = true, mean: Option<Array> = None)
        -> Computed [cost(Pass)] => {
        let (x, ddof) = (widened(keeping_nan("nanvar", x, dtype)?, dtype, &out)?, either(ddof, correction)?);
        cast(x.var_with(axis.keepdims(keepdims), ddof, mean.as_ref(), &only(r#where).skip_nan(true))?, dtype)
    };

    /// The standard deviation of the elements that are not NaN.
    fn nanstd(x: Array, /, axis: Axes = None, dtype: Option<DType> = None, out: CastOut = None, ddof: f64 = 0,
        keepdims: bool = false, *, correction: Option<f64> = None, r#where: Operand = true, mean: Option<Array> = None)
        -> Computed [cost(Pass)] => {
        let (x, ddof) = (widened(keeping_nan("nanstd", x, dtype)?, dtype, &out)?, either(ddof, correction)?);
        cast(x.std_with(axis.keepdims(keepdims), ddof, mean.as_ref(), &only(r#where).skip_nan(true))?, dtype)
    };

    /// The running sums along an axis.
    fn cumulative_sum(x: Array, /, *, axis: Option<isize> = None, dtype: Option<DType> = None, out: CastOut = None,
        include_initial: bool = false) -> Array [cost(Pass)] =>
        x.cumulative_sum(Cumulative::along(axis).dtype(accumulator(&x, dtype, &out)).include_initial(include_initial));

    /// The running products along an axis.
    fn cumulative_prod(x: Array, /, *, axis: Option<isize> = None, dtype: Option<DType> = None, out: CastOut = None,
        include_initial: bool = false) -> Array [cost(Pass)] =>
        x.cumulative_prod(Cumulative::along(axis).dtype(accumulator(&x, dtype, &out)).include_initial(include_initial));

    /// The running sums along an axis, or of the flattened array.
    fn cumsum(x: Array, /, axis: Option<isize> = None, dtype: Option<DType> = None, out: CastOut = None)
        -> Array [method, small, positional(&["axis", "dtype"]), cost(Pass), rust("Array::cumulative_sum")] =>
        flat_without(&x, axis)?.cumulative_sum(Cumulative::along(axis).dtype(accumulator(&x, dtype, &out)));

    /// The running products along an axis, or of the flattened array.
    fn cumprod(x: Array, /, axis: Option<isize> = None, dtype: Option<DType> = None, out: CastOut = None)
        -> Array [method, small, positional(&["axis", "dtype"]), cost(Pass), rust("Array::cumulative_prod")] =>
        flat_without(&x, axis)?.cumulative_prod(Cumulative::along(axis).dtype(accumulator(&x, dtype, &out)));

    /// The running sums, in which NaN counts as 0.
    fn nancumsum(x: Array, /, axis: Option<isize> = None, dtype: Option<DType> = None, out: CastOut = None)
        -> Array [positional(&["axis", "dtype"]), cost(Pass), rust("Array::cumulative_sum")] =>
        flat_without(&x, axis)?.cumulative_sum(Cumulative::along(axis).dtype(accumulator(&x, dtype, &out)).skip_nan(true));

    /// The running products, in which NaN counts as 1.
    fn nancumprod(x: Array, /, axis: Option<isize> = None, dtype: Option<DType> = None, out: CastOut = None)
        -> Array [positional(&["axis", "dtype"]), cost(Pass), rust("Array::cumulative_prod")] =>
        flat_without(&x, axis)?.cumulative_prod(Cumulative::along(axis).dtype(accumulator(&x, dtype, &out)).skip_nan(true));

    /// Whether each element of `a` is within `atol + rtol * abs(b)` of that of `b`.
    fn isclose(a: Operand, b: Operand, rtol: f64 = 1e-5, atol: f64 = 1e-8, equal_nan: bool = false)
        -> Computed [positional(&[])] => isclose(a, b, Tolerance { rtol, atol, equal_nan });

    /// Whether `isclose` holds everywhere.
    fn allclose(a: Operand, b: Operand, rtol: f64 = 1e-5, atol: f64 = 1e-8, equal_nan: bool = false)
        -> Truth [positional(&[])] => allclose(a, b, Tolerance { rtol, atol, equal_nan });

    /// Whether both have the same shape and elements.
    fn array_equal(a: Array, b: Array, equal_nan: bool = false) -> Truth [positional(&[])] =>
        array_equal(&a, &b, equal_nan);

    /// Whether both broadcast to one shape, and then have the same elements.
    fn array_equiv(a1: Array, a2: Array) -> Truth => array_equiv(&a1, &a2);

    /// `x` rounded to this many decimal places, and halves to the even neighbour.
    fn around(x: Array, /, decimals: isize = 0, out: Out = None) -> Computed => x.around(decimals);
}

/// NumPy's ufuncs let what has no axes be reduced along the first or the last.
fn along(x: &Array, axes: Axes, keepdims: bool) -> Axes {
    let is_lenient = x.ndim() == 0 && (axes == 0.into() || axes == (-1).into());
    if is_lenient { Axes::default() } else { axes }.keepdims(keepdims)
}

fn only(mask: Operand) -> Total {
    Total::default().mask(mask)
}

fn total(dtype: Option<DType>, initial: Option<Operand>, mask: Operand) -> Total {
    initial.into_iter().fold(Total::default().dtype(dtype).mask(mask), Total::initial)
}

/// As in NumPy, an `out` that is wider than `x` is not only filled but computed in.
pub(super) fn accumulator(x: &Array, dtype: Option<DType>, out: &CastOut) -> Option<DType> {
    dtype.or_else(|| out.as_ref().map(|out| out.0.dtype().promote(x.dtype())))
}

fn cast(x: Array, dtype: Option<DType>) -> Result<Array> {
    let dtype = dtype.unwrap_or(x.dtype());
    with_dtype(x, dtype)
}

/// `x` in a dtype that holds it, and is as precise as `dtype` or else `out`. Integers go to float64 in any case.
fn widened(x: Array, dtype: Option<DType>, out: &CastOut) -> Result<Array> {
    let wider = accumulator(&x, dtype, out).filter(|_| x.dtype().is_inexact()).map(|dtype| dtype.promote(x.dtype()));
    cast(x, wider)
}

/// With an integer dtype, NumPy truncates each element before it adds them.
fn averaged(x: Array, dtype: Option<DType>, out: &CastOut) -> Result<Array> {
    if dtype.is_some_and(|dtype| !dtype.is_inexact()) { cast(x, dtype) } else { widened(x, dtype, out) }
}

/// `x`, unless `dtype` would turn its NaNs into numbers.
fn keeping_nan(name: &str, x: Array, dtype: Option<DType>) -> Result<Array> {
    let own = x.dtype();
    ensure!(!own.is_inexact() || dtype.is_none_or(DType::is_inexact), DType, "{name}: {own} needs an inexact dtype");
    Ok(x)
}

fn either(ddof: f64, correction: Option<f64>) -> Result<f64> {
    ensure!(correction.is_none() || ddof == 0.0, Value, "ddof and correction are the same thing; give only one");
    Ok(correction.unwrap_or(ddof))
}

fn flat_without(x: &Array, axis: Option<isize>) -> Result<Array> {
    if axis.is_some() { Ok(x.clone()) } else { x.ravel(Order::C) }
}
