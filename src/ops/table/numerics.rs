//! The rows of formulas, of the calculus of samples, of covariances and of windows.

use std::f64::consts::TAU;

use super::*;
use crate::error::ensure;
use crate::layout::Axes;
use crate::ops::{
    Beyond, Covariance, Overlap, Replacements, Spacing, convolve, correlate, float_power, heaviside, interp, logaddexp2,
};

words!(Overlap { "full" => Self::Full, "same" => Self::Same, "valid" => Self::Valid });

functions! {
    in "";

    /// 0 where `x1` is negative, 1 where it is positive, and `x2` where it is zero.
    fn heaviside(x1: Operand, x2: Operand, /) -> Computed => heaviside(x1, x2);

    /// `x1` to the power `x2`, in float64 or complex128.
    fn float_power(x1: Operand, x2: Operand, /) -> Computed => float_power(x1, x2);

    /// `log2(exp2(x1) + exp2(x2))`, without overflow.
    fn logaddexp2(x1: Operand, x2: Operand, /) -> Computed => logaddexp2(x1, x2);

    /// The fractional and the whole part, both with the sign of `x`.
    fn modf(x: Array, /) -> Tuple => x.modf();

    /// `sin(πx) / (πx)`, and 1 at zero.
    fn sinc(x: Array) -> Computed => x.sinc();

    /// Whether real `x` is positive infinity.
    fn isposinf(x: Array, out: Out = None) -> Computed => x.isposinf();

    /// Whether real `x` is negative infinity.
    fn isneginf(x: Array, out: Out = None) -> Computed => x.isneginf();

    /// Whether the imaginary part is zero.
    fn isreal(x: Array) -> Computed => x.isreal();

    /// Whether the imaginary part is not zero.
    fn iscomplex(x: Array) -> Computed => x.iscomplex();

    /// A copy with numbers for NaN and the infinities: by default zero, and the greatest and the least finite ones.
    fn nan_to_num(x: Array, *, nan: Option<Operand> = None, posinf: Option<Operand> = None,
        neginf: Option<Operand> = None) -> Computed =>
        x.nan_to_num(&Replacements { nan, positive_infinity: posinf, negative_infinity: neginf });

    /// The real parts if every imaginary part is within `tol` of zero. Above 1, `tol` counts the dtype's epsilon.
    async fn real_if_close(a: Array, tol: f64 = 100) -> Array => a.real_if_close_async(tol).await;

    /// The discrete convolution of two vectors, by direct sums.
    fn convolve(a: Array, v: Array, mode: Overlap = "full") -> Array [cost(Product)] => convolve(&a, &v, mode);

    /// The cross-correlation of two vectors: the sum of `a[n + k] * conj(v[n])` for each shift `k`.
    fn correlate(a: Array, v: Array, mode: Overlap = "valid") -> Array [cost(Product)] => correlate(&a, &v, mode);

    /// At each `x`, the polygon through the points `(xp, fp)`. `xp` ascends, unless there is a period.
    fn interp(x: Array, xp: Array, fp: Array, left: Option<Operand> = None, right: Option<Operand> = None,
        period: Option<f64> = None) -> Computed [positional(&[]), cost(Sort)] =>
        interp(&x, &xp, &fp, &period.map_or(Beyond::Values(left, right), Beyond::Periodic));

    /// The derivative along each axis, by central differences. Each spacing is a step or a vector of coordinates.
    fn gradient(f: Array, spacings: Arrays<true>, axis: Axes = None, edge_order: usize = 1)
        -> Arrays [or_one, cost(Pass)] => {
        let spacing = |x: Array| if x.ndim() == 0 { Spacing::Step(x.into()) } else { Spacing::Coordinates(x) };
        f.gradient(&spacings.0.into_iter().map(spacing).collect::<Vec<_>>(), axis, edge_order)
    };

    /// The integral along an axis by the trapezoidal rule, over the coordinates `x` or in steps of `dx`.
    fn trapezoid(y: Array, x: Option<Array> = None, dx: Operand = 1.0, axis: isize = -1) -> Computed [cost(Pass)] =>
        y.trapezoid(&x.map_or(Spacing::Step(dx), Spacing::Coordinates), axis);

    /// Adds multiples of `period`, by default 2π, so that no step along an axis is over `discont` or half a period.
    fn unwrap(p: Array, discont: Option<f64> = None, axis: isize = -1, *, period: Option<Scalar> = None)
        -> Array [cost(Pass)] => p.unwrap(period.unwrap_or(TAU.into()), discont, axis);

    /// The differences of neighbours in the flattened array, after `to_begin` and before `to_end`.
    fn ediff1d(ary: Array, to_end: Option<Array> = None, to_begin: Option<Array> = None) -> Array [positional(&[])] =>
        ary.ediff1d(to_begin.as_ref(), to_end.as_ref());

    /// The covariance matrix of the rows of `m` and `y`, or of their columns. `ddof` is 1, or with `bias` 0.
    fn cov(m: Array, y: Option<Array> = None, rowvar: bool = true, bias: bool = false, ddof: Option<f64> = None,
        fweights: Option<Array> = None, aweights: Option<Array> = None, *, dtype: Option<DType> = None)
        -> Array [cost(Product)] => {
        let ddof = whole("cov: ddof", ddof.unwrap_or(f64::from(!bias)))?;
        m.cov(&Covariance { y, rowvar, ddof, fweights, aweights, dtype })
    };

    /// Pearson's coefficients of correlation of the rows of `x` and `y`, or of their columns.
    fn corrcoef(x: Array, y: Option<Array> = None, rowvar: bool = true, *, dtype: Option<DType> = None)
        -> Computed [cost(Product)] => x.corrcoef(&Covariance { y, rowvar, dtype, ..Covariance::default() });

    /// A triangular window of `M` points.
    fn bartlett(M: f64, *, device: Device = None) -> Array => device.bartlett(length(M)?);

    /// The Hann window of `M` points.
    fn hanning(M: f64, *, device: Device = None) -> Array => device.hanning(length(M)?);

    /// The Hamming window of `M` points.
    fn hamming(M: f64, *, device: Device = None) -> Array => device.hamming(length(M)?);

    /// The Blackman window of `M` points.
    fn blackman(M: f64, *, device: Device = None) -> Array => device.blackman(length(M)?);
}

/// For a parameter that NumPy lets be a float with no fraction.
pub(super) fn whole(name: &str, number: f64) -> Result<isize> {
    ensure!(number.fract() == 0.0, Value, "{name} must be a whole number, not {number}");
    Ok(number as isize)
}

pub(super) fn length(points: f64) -> Result<usize> {
    Ok(whole("the length of a window", points)?.max(0) as usize)
}
