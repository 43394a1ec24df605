//! The rows of `linalg` for norms, eigenvalues and singular values.

use super::*;
use crate::error::{ensure, error};
use crate::layout::Axes;
use crate::linalg::{self, Cutoff, NormOrder, Pencil, Structure, SvdMode, Triangle};

functions! {
    in "linalg";

    /// A vector norm along one axis, or a matrix norm along two: "fro", "nuc", 1, 2, infinity or their negatives.
    fn norm(x: Array, /, ord: Value = None, axis: Axes = None, keepdims: bool = false) -> Computed
        [rust("Array::norm")] =>
        norm(&x, ord, axis.keepdims(keepdims));

    /// `sum(abs(x) ** ord) ** (1 / ord)`, with all of these axes taken as one vector.
    fn vector_norm(x: Array, /, *, axis: Axes = None, keepdims: bool = false, ord: f64 = 2) -> Computed
        [rust("Array::vector_norm")] =>
        x.vector_norm(ord, axis.keepdims(keepdims));

    /// `norm` along the last two axes.
    fn matrix_norm(x: Array, /, *, keepdims: bool = false, ord: Value = "fro") -> Computed [rust("Array::norm")] =>
        norm(&x, ord, Axes::from([-2, -1]).keepdims(keepdims));

    /// The ascending eigenvalues of Hermitian matrices, and their eigenvectors as columns. One triangle is read.
    /// With a positive definite `b` it solves SciPy's generalised problem of that `type`: 1 is `a v = w b v`.
    fn eigh(a: Array, UPLO: Triangle = "L", *, b: Option<Array> = None, r#type: Pencil = 1)
        -> EighResult { eigenvalues, eigenvectors } [checked, cost(Product)] =>
        match b {
            None => linalg::eigh(&a, UPLO),
            Some(b) => linalg::eigh_generalized(&a, &b, UPLO, r#type),
        };

    /// The eigenvalues that `eigh` gives, for less work.
    fn eigvalsh(a: Array, UPLO: Triangle = "L", *, b: Option<Array> = None, r#type: Pencil = 1) -> Array
        [checked, cost(Product)] =>
        match b {
            None => linalg::eigvalsh(&a, UPLO),
            Some(b) => linalg::eigvalsh_generalized(&a, &b, UPLO, r#type),
        };

    /// The eigenvalues and right eigenvectors of any square matrices. It runs on the host.
    async fn eig(a: Array) -> EigResult { eigenvalues, eigenvectors } [cost(Product)] => linalg::eig_async(&a).await;

    /// The eigenvalues of any square matrices. It runs on the host.
    async fn eigvals(a: Array) -> Array [cost(Product)] => linalg::eigvals_async(&a).await;

    /// `a = U @ diag(S) @ Vh`, with `S` descending. Without `compute_uv` it gives `S` alone.
    fn svd(a: Array, full_matrices: bool = true, compute_uv: bool = true, hermitian: bool = false)
        -> SVDResult { U, S, Vh } [or_one, checked, cost(Product)] =>
        match (compute_uv, hermitian) {
            (false, false) => linalg::svdvals(&a).map(|values| vec![values]),
            (false, true) => linalg::svdvals_hermitian(&a).map(|values| vec![values]),
            (true, true) => linalg::svd_hermitian(&a).map(Results::into_arrays),
            (true, false) if full_matrices => linalg::svd(&a, SvdMode::Full).map(Results::into_arrays),
            (true, false) => linalg::svd(&a, SvdMode::Reduced).map(Results::into_arrays),
        };

    /// The singular values of each matrix, descending.
    fn svdvals(x: Array, /) -> Array [checked, cost(Product)] => linalg::svdvals(&x);

    /// The pseudoinverse. Singular values up to `rcond` or `rtol` times the largest are taken for zero.
    fn pinv(a: Array, rcond: Option<Operand> = None, hermitian: bool = false, *, rtol: Option<Operand> = None) -> Array
        [checked, cost(Product)] =>
        linalg::pinv(&a, &cutoff(rcond.map(Cutoff::Relative), rtol, "pinv: rcond")?, structure(hermitian));

    /// How many singular values are above `tol`, or above `rtol` times the largest.
    fn matrix_rank(A: Array, tol: Option<Operand> = None, hermitian: bool = false, *, rtol: Option<Operand> = None)
        -> Computed [checked, cost(Product)] =>
        linalg::matrix_rank(&A, &cutoff(tol.map(Cutoff::Absolute), rtol, "matrix_rank: tol")?, structure(hermitian));

    /// The shortest `x` that minimises `|b - a @ x|`, the squared residuals, the rank of `a` and its singular values.
    async fn lstsq(a: Array, b: Array, rcond: Option<f64> = None) -> LstsqResult { x, residuals, rank, s }
        [checked, cost(Product)] =>
        least_squares(&a, &b, rcond).await;

    /// The condition number in the matrix norm `p`, which is 2 by default.
    fn cond(x: Array, p: Value = None) -> Computed [checked, cost(Product)] =>
        match p {
            Value::Word(word) if word == "fro" => linalg::cond(&x, NormOrder::Frobenius),
            Value::Word(word) if word == "nuc" => linalg::cond(&x, NormOrder::Nuclear),
            Value::Word(word) => Err(error!(Value, "cond: there is no order {word:?}")),
            number => linalg::cond(&x, Option::<f64>::from_value(number)?.unwrap_or(2.0)),
        };
}

words!(Triangle { "L" => Triangle::Lower, "U" => Triangle::Upper });

impl Argument for Pencil {
    const KIND: Kind = Kind::Int;

    fn from_value(value: Value) -> Result<Self> {
        match isize::from_value(value)? {
            1 => Ok(Self::Ratio),
            2 => Ok(Self::Product),
            3 => Ok(Self::ReversedProduct),
            other => Err(error!(Value, "expected 1, 2 or 3, not {other}")),
        }
    }
}

fn structure(is_hermitian: bool) -> Structure {
    if is_hermitian { Structure::Hermitian } else { Structure::General }
}

/// The cutoff that NumPy's older parameter of this `name` gives, or else `rtol`.
fn cutoff(older: Option<Cutoff>, rtol: Option<Operand>, name: &str) -> Result<Cutoff> {
    ensure!(older.is_none() || rtol.is_none(), Value, "{name} and rtol can't both be given");
    Ok(older.or(rtol.map(Cutoff::Relative)).unwrap_or_default())
}

async fn least_squares(a: &Array, b: &Array, rcond: Option<f64>) -> Result<Vec<Array>> {
    // As in LAPACK, a fraction outside (0, 1) means the precision of the dtype.
    let is_single = [a, b].iter().all(|operand| operand.dtype().real() == DType::F32);
    let precision = if is_single { f64::from(f32::EPSILON) } else { f64::EPSILON } / 2.0;
    let fraction = rcond.map(|given| if given > 0.0 && given < 1.0 { given } else { precision });
    let cutoff = fraction.map(|fraction| Cutoff::Relative(fraction.into())).unwrap_or_default();
    let fit = linalg::lstsq_async(a, b, &cutoff).await?;
    Ok(vec![fit.solution, fit.residuals, fit.rank, fit.singular_values])
}

fn norm(x: &Array, order: Value, axes: Axes) -> Result<Array> {
    let order = match order {
        Value::Word(word) if word == "fro" && axes.as_listed(x.ndim())?.len() == 2 => None,
        Value::Word(word) if word == "nuc" && axes.as_listed(x.ndim())?.len() == 2 => return x.nuclear_norm(axes),
        Value::Word(word) => return Err(error!(Value, "norm: there is no order {word:?} for these axes")),
        number => Option::<f64>::from_value(number).map_err(|error| error.during("norm: ord"))?,
    };
    x.norm(order, axes)
}
