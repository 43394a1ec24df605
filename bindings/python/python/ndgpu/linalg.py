"""NumPy's `linalg`, and the most used parts of SciPy's, over stacks of matrices on the device."""

from typing import TYPE_CHECKING

from numpy.linalg import LinAlgError as LinAlgError

if TYPE_CHECKING:  # A type checker believes the first definition that it sees.
    from ndgpu._spectral import eigh as eigh
    from ndgpu._spectral import eigvalsh as eigvalsh
    from ndgpu._spectral import pinv as pinv

from ndgpu._arguments import ArrayLike
from ndgpu._generated import linalg as _rows
from ndgpu._generated.linalg import *  # type: ignore[assignment]  # noqa: F403
from ndgpu._ndgpu import Array
from ndgpu._spectral import eigh as eigh
from ndgpu._spectral import eigvalsh as eigvalsh
from ndgpu._spectral import pinv as pinv

__all__ = [*_rows.__all__, "LinAlgError"]


def cho_factor(  # type: ignore[no-redef]
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, bool]:
    """The Cholesky factor and `lower`, as the pair that `cho_solve` takes."""
    return _rows.cho_factor(a, lower, overwrite_a, check_finite), lower


def cho_solve(  # type: ignore[no-redef]
    c_and_lower: tuple[ArrayLike, bool], b: ArrayLike, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """Solves `a @ x = b`, given `cho_factor(a)`."""
    c, lower = c_and_lower
    return _rows.cho_solve(c, b, lower, overwrite_b, check_finite)
