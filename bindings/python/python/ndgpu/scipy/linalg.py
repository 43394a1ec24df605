"""SciPy's signatures for `ndgpu.linalg`, and matrices with a structure.

The keywords that choose a LAPACK driver, or let it overwrite an operand, change nothing here.
"""

from typing import Any

import numpy

import ndgpu
from ndgpu import linalg as _ours
from ndgpu._arguments import ArrayLike, Axes
from ndgpu._generated import scipy_linalg as _rows
from ndgpu._generated.scipy_linalg import *  # noqa: F403
from ndgpu._ndgpu import Array
from ndgpu.linalg import LinAlgError, cho_factor, cho_solve, expm, lu_factor, lu_solve, solve_triangular
from ndgpu.scipy._lacking import lacking as _lacking

# fmt: off
__all__ = [
    "LinAlgError", "cho_factor", "cho_solve", "cholesky", "det", "eigh", "eigvalsh", "expm", "inv", "lstsq",
    "lu_factor", "lu_solve", "norm", "pinv", "qr", "solve_triangular", "svd", "svdvals",
]
# fmt: on
__all__ += _rows.__all__
__getattr__ = _lacking(__name__)


def _operand(a: ArrayLike, check_finite: bool) -> Array:
    array = ndgpu.asarray(a)
    if check_finite and array.dtype.kind in "fc" and not ndgpu.isfinite(array).all():
        raise ValueError("array must not contain infs or NaNs")
    return array.astype(ndgpu.float32) if array.dtype == ndgpu.float16 else array


def cholesky(a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The factor `U` of `a = Uᴴ U`, or with `lower` the factor `L` of `a = L Lᴴ`. Only that triangle is read."""
    return _ours.cholesky(ndgpu.atleast_2d(_operand(a, check_finite)), upper=not lower)


def inv(
    a: ArrayLike,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
) -> Array:
    """The inverse of each matrix. `assume_a` and `lower` are as in `solve`."""
    a = _operand(a, check_finite)
    if assume_a is None or a.ndim < 2:
        return _ours.inv(a)
    identity = ndgpu.eye(a.shape[-1], dtype=a.dtype, device=a.device)
    return _rows.solve(a, identity, lower, check_finite=False, assume_a=assume_a)


def det(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The determinant of each matrix, in double precision, which a product of single-precision pivots often needs."""
    a = _operand(a, check_finite)
    return _ours.det(a.astype(numpy.promote_types(a.dtype, float), copy=False))


def norm(a: ArrayLike, ord: Any = None, axis: Axes = None, keepdims: bool = False, check_finite: bool = True) -> Array:
    """A vector norm along one axis, or a matrix norm along two."""
    return _ours.norm(_operand(a, check_finite), ord, axis, keepdims)


def qr(
    a: ArrayLike,
    overwrite_a: bool = False,
    lwork: int | None = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> tuple[Any, ...]:
    """`a = Q R`. The modes are "full", "economic", "r" for `(R,)`, and "raw" for `((reflectors, tau), R)`."""
    if pivoting:
        raise NotImplementedError("qr: there is no pivoting; svd finds a matrix's rank")
    a = _operand(a, check_finite)
    match mode:
        case "full" | "qr" | "economic":
            return tuple(_ours.qr(a, "reduced" if mode == "economic" else "complete"))
        case "r" | "raw":
            reflectors, tau = _ours.qr(a, "raw")
            r = ndgpu.triu(reflectors.mT)
            return (r,) if mode == "r" else ((reflectors.mT, tau), r[..., : a.shape[-1], :])
    raise ValueError(f"qr: mode must be 'full', 'economic', 'r' or 'raw', not {mode!r}")


def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Any:
    """`a = U @ diag(s) @ Vh`, with `s` descending. Without `compute_uv` it gives `s` alone."""
    return _ours.svd(_operand(a, check_finite), full_matrices, compute_uv)


def svdvals(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The singular values of each matrix, descending."""
    return _ours.svdvals(_operand(a, check_finite))


def eigh(
    a: ArrayLike,
    b: ArrayLike = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: tuple[int, int] | None = None,
    subset_by_value: tuple[float, float] | None = None,
    driver: str | None = None,
) -> Any:
    """The ascending eigenvalues of Hermitian matrices, and their eigenvectors as columns.

    With a positive definite `b` it solves `a v = w b v`. `subset_by_value` keeps those above its first value and up to
    its second.
    """
    a, b = _operand(a, check_finite), None if b is None else _operand(b, check_finite)
    if subset_by_value is not None and (
        subset_by_index is not None or a.ndim > 2 or not subset_by_value[0] < subset_by_value[1]
    ):
        raise ValueError("eigh: subset_by_value takes one matrix, two ascending values and no subset_by_index")
    result = _ours.eigh(a, b, lower=lower, eigvals_only=eigvals_only, type=type, subset_by_index=subset_by_index)
    if subset_by_value is None:
        return result
    values = result if eigvals_only else result[0]
    kept = (values > subset_by_value[0]) & (values <= subset_by_value[1])
    return values[kept] if eigvals_only else (values[kept], result[1][:, kept])


def eigvalsh(a: ArrayLike, b: ArrayLike = None, **options: Any) -> Array:
    """The eigenvalues that `eigh` gives, for less work. It takes the same options."""
    values: Array = eigh(a, b, eigvals_only=True, **options)
    return values


def lstsq(
    a: ArrayLike,
    b: ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
) -> tuple[Array, Array, int, Array]:
    """The shortest `x` that minimises `|b - a @ x|`, the squared residuals, the rank of `a` and its singular values."""
    x, residuals, rank, values = _ours.lstsq(_operand(a, check_finite), _operand(b, check_finite), cond)
    return x, residuals[0] if x.ndim == 1 and residuals.size else residuals, int(rank), values


def pinv(
    a: ArrayLike,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    """The pseudoinverse. Singular values up to `atol` plus `rtol` times the largest are taken for zero."""
    a = _operand(a, check_finite)
    if rtol is None:
        rtol = max(a.shape[-2:], default=0) * float(numpy.finfo(a.dtype if a.dtype.kind in "fc" else float).eps)
    if min(atol or 0, rtol) < 0:
        raise ValueError("pinv: atol and rtol must not be negative")
    fraction = rtol + atol / _ours.svdvals(a)[..., 0] if atol and a.size else rtol
    inverse = _ours.pinv(a, fraction)
    return (inverse, _ours.matrix_rank(a, rtol=fraction)) if return_rank else inverse
