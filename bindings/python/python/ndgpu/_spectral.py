"""What Python adds to the spectral rows: SciPy's spelling of `eigh`, and NumPy's two defaults of `pinv`."""

from typing import Any

import numpy

import ndgpu
from ndgpu._arguments import ArrayLike
from ndgpu._generated import linalg as rows
from ndgpu._ndgpu import Array

UNSET: Any = object()


def eigh(
    a: ArrayLike,
    b: ArrayLike | str | None = None,
    *,
    UPLO: str | None = None,
    lower: bool | None = None,
    eigvals_only: bool = False,
    type: int = 1,
    subset_by_index: tuple[int, int] | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Any:
    """The ascending eigenvalues of Hermitian matrices, and their eigenvectors as columns.

    The second argument is NumPy's `UPLO`, which names the triangle that is read, or SciPy's positive definite `b`, for
    the generalised problem `a v = w b v`. The other options are SciPy's.
    """
    if isinstance(b, str) and UPLO is None:
        b, UPLO = None, b
    if UPLO is None:
        UPLO = "L" if lower is None or lower else "U"
    elif lower is not None:
        raise TypeError("eigh: UPLO and lower can't both be given")
    if eigvals_only:
        values = rows.eigvalsh(a, UPLO, b=b, type=type)
        return values if subset_by_index is None else values[..., _subset(subset_by_index, values.shape[-1])]
    pairs = rows.eigh(a, UPLO, b=b, type=type)
    if subset_by_index is None:
        return pairs
    subset = _subset(subset_by_index, pairs.eigenvalues.shape[-1])
    return rows.EighResult(*(part[..., subset] for part in pairs))


def eigvalsh(a: ArrayLike, b: ArrayLike | str | None = None, **options: Any) -> Array:
    """The eigenvalues that `eigh` gives, for less work. It takes the same options."""
    values: Array = eigh(a, b, eigvals_only=True, **options)
    return values


def _subset(ends: tuple[int, int], count: int) -> slice:
    first, last = ends
    if not 0 <= first <= last < count:
        raise ValueError(f"eigh: subset_by_index must be in order and from 0 to {count - 1}, not {ends}")
    return slice(first, last + 1)


def pinv(a: ArrayLike, rcond: ArrayLike = None, hermitian: bool = False, *, rtol: ArrayLike = UNSET) -> Array:
    """The pseudoinverse. Singular values up to `rcond` or `rtol` times the largest are taken for zero.

    As in NumPy, `rtol=None` asks for the Array API's default: the longer side times the dtype's epsilon.
    """
    if rtol is None and rcond is None:
        a = ndgpu.asarray(a)
        rtol = max(a.shape[-2:], default=0) * float(numpy.finfo(a.dtype if a.dtype.kind in "fc" else float).eps)
    return rows.pinv(a, rcond, hermitian, rtol=None if rtol is UNSET else rtol)
