//! The rows of `linalg` that rest on factorisations and products.

use super::reductions::accumulator;
use super::*;
use crate::array::functions::isfinite;
use crate::array::require;
use crate::error::error;
use crate::linalg::{self, QrMode, Transpose, Triangle, Triangular};
use crate::ops::Total;

functions! {
    in "linalg";

    /// The factor `L` of `a = L Lᴴ`, or `U` of `a = Uᴴ U`. Only that triangle of `a` is read.
    fn cholesky(a: Array, /, *, upper: bool = false) -> Array [checked, cost(Product)] =>
        linalg::cholesky(&a, triangle(!upper));

    /// Solves `a @ x = b`, where `b` is one vector or a stack of matrices.
    fn solve(a: Array, b: Array) -> Array [checked, cost(Product)] => linalg::solve(&a, &b);

    /// The inverse of each matrix.
    fn inv(a: Array) -> Array [checked, cost(Product)] => linalg::inv(&a);

    /// The determinant of each matrix.
    fn det(a: Array) -> Computed [cost(Product)] => linalg::det(&a);

    /// The sign of each determinant, and the logarithm of its size.
    fn slogdet(a: Array) -> SlogdetResult { sign, logabsdet } [cost(Product)] => linalg::slogdet(&a);

    /// `a = Q R`, with orthonormal columns in `Q`. Mode "r" gives `R` alone, and "raw" LAPACK's reflectors and tau.
    fn qr(a: Array, mode: Mode = "reduced") -> QRResult { Q, R } [or_one, cost(Product)] =>
        match mode {
            Mode::Both(mode) => linalg::qr(&a, mode).map(|(q, r)| vec![q, r]),
            Mode::R => linalg::qr_r(&a).map(|r| vec![r]),
            Mode::Raw => linalg::qr_raw(&a).map(|(h, tau)| vec![h, tau]),
        };

    /// Each matrix to a whole power, which may be negative.
    fn matrix_power(a: Array, n: Power) -> Array [checked, cost(Product)] => linalg::matrix_power(&a, n.0);

    /// The product of a chain of matrices, in the cheapest order. The first and the last may be vectors.
    fn multi_dot(arrays: Arrays, *, out: Out = None) -> Computed [cost(Product)] =>
        linalg::multi_dot(&arrays.borrowed());

    /// The `x` for which `tensordot(a, x, x.ndim)` is `b`, once `axes` of `a` are moved to its end.
    fn tensorsolve(a: Array, b: Array, axes: Option<Ints> = None) -> Array [checked, cost(Product)] =>
        linalg::tensorsolve(&a, &b, &axes.map(|axes| axes.0).unwrap_or_default());

    /// The inverse of `a` under `tensordot` over `ind` axes.
    fn tensorinv(a: Array, ind: usize = 2) -> Array [checked, cost(Product)] => linalg::tensorinv(&a, ind);

    /// The cross products of vectors of three.
    fn cross(x1: Array, x2: Array, /, *, axis: isize = -1) -> Array [cost(Pass)] => linalg::cross(&x1, &x2, axis);

    /// The outer product of two vectors.
    fn outer(x1: Array, x2: Array, /) -> Array => linalg::outer(&x1, &x2);

    /// A read-only view of a diagonal of each matrix.
    fn diagonal(x: Array, /, *, offset: isize = 0) -> Array [rust("Array::diagonal")] =>
        x.diagonal(offset, [-2, -1]);

    /// The sum along a diagonal of each matrix.
    fn trace(x: Array, /, *, offset: isize = 0, dtype: Option<DType> = None) -> Computed [rust("Array::trace")] =>
        x.diagonal(offset, [-2, -1])?.sum_with(-1, &Total::default().dtype(accumulator(&x, dtype, &None)));

    /// Solves `a @ x = b`, reading one triangle of `a`. `trans` is 0 or "N", 1 or "T", or 2 or "C".
    fn solve_triangular(a: Array, b: Array, trans: Transpose = 0, lower: bool = false, unit_diagonal: bool = false,
        overwrite_b: bool = false, check_finite: bool = true) -> Array [checked, cost(Product)] =>
        linalg::solve_triangular(
            &finite(a, check_finite)?,
            &finite(b, check_finite)?,
            Triangular::from(triangle(lower)).transpose(trans).unit_diagonal(unit_diagonal),
        );

    /// `L` and `U` in one matrix, and the row that each row was swapped with.
    fn lu_factor(a: Array, overwrite_a: bool = false, check_finite: bool = true) -> Arrays [checked, cost(Product)] =>
        linalg::lu_factor(&finite(a, check_finite)?);

    /// Solves `a @ x = b`, given the two results of `lu_factor(a)`.
    fn lu_solve(lu_and_piv: Arrays, b: Array, trans: Transpose = 0, overwrite_b: bool = false,
        check_finite: bool = true) -> Array [checked, cost(Product)] =>
        match &lu_and_piv.0[..] {
            [lu, pivots] => linalg::lu_solve(lu, pivots, &finite(b, check_finite)?, trans),
            _ => Err(error!(Value, "lu_solve: expected the two arrays that lu_factor gives")),
        };

    /// The Cholesky factor, for `cho_solve`. Python gives it in a pair with `lower`, as SciPy does.
    fn cho_factor(a: Array, lower: bool = false, overwrite_a: bool = false, check_finite: bool = true) -> Array
        [checked, cost(Product), rust("linalg::cholesky")] =>
        linalg::cholesky(&finite(a, check_finite)?, triangle(lower));

    /// Solves `a @ x = b`, given `cho_factor(a, lower)`. Python takes `c` and `lower` as a pair, as SciPy does.
    fn cho_solve(c: Array, b: Array, lower: bool = false, overwrite_b: bool = false, check_finite: bool = true) -> Array
        [checked, cost(Product)] =>
        linalg::cho_solve(&finite(c, check_finite)?, &finite(b, check_finite)?, triangle(lower));

    /// The exponential of each matrix.
    async fn expm(A: Array) -> Array [cost(Product)] => linalg::expm_async(&A).await;
}

#[derive(Clone, Copy)]
enum Mode {
    Both(QrMode),
    R,
    Raw,
}

words!(Mode {
    "reduced" => Mode::Both(QrMode::Reduced),
    "complete" => Mode::Both(QrMode::Complete),
    "r" => Mode::R,
    "raw" => Mode::Raw,
});

/// An exponent, which may be far larger than any length.
struct Power(i128);

impl Argument for Power {
    const KIND: Kind = Kind::Int;

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Number(Scalar::Int(number), _) => Ok(Self(number)),
            other => Err(argument::expected("a whole number", &other)),
        }
    }
}

impl Argument for Transpose {
    const KIND: Kind = Kind::Plain;

    fn from_value(value: Value) -> Result<Self> {
        let place = match value {
            Value::Number(Scalar::Int(number @ 0..=2), _) => Ok(number as usize),
            Value::Number(number, _) => Err(error!(Value, "expected 0, 1 or 2, not {number}")),
            word => argument::choose(&["N", "T", "C"], &word),
        };
        Ok([Self::No, Self::Plain, Self::Conjugate][place?])
    }
}

pub(super) fn triangle(is_lower: bool) -> Triangle {
    if is_lower { Triangle::Lower } else { Triangle::Upper }
}

/// SciPy's `check_finite`. The check fuses into whatever first reads the array.
pub(super) fn finite(array: Array, checks: bool) -> Result<Array> {
    if !checks || !array.dtype().is_inexact() {
        return Ok(array);
    }
    require(&array, &isfinite(&array)?, error!(Value, "array must not contain infs or NaNs"))
}
