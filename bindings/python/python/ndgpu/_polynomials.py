"""`poly1d`, and the table's functions of polynomials for it."""

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any, Self, TypeVar, cast

import numpy

from ndgpu._arguments import ArrayLike, DTypeLike
from ndgpu._conversion import asarray, asnumpy
from ndgpu._generated import functions
from ndgpu._ndgpu import Array
from ndgpu._scalars import isscalar

__all__ = ["poly1d", "polyadd", "polyder", "polydiv", "polyint", "polymul", "polysub", "polyval", "roots"]

Function = TypeVar("Function", bound=Callable[..., Any])


def _plain(p: Any) -> Any:
    return p.coeffs if isinstance(p, poly1d) else p


def _keeping_kind(function: Function) -> Function:
    """The function, which gives a `poly1d` if it is given one."""

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        result = function(*map(_plain, args), **{name: _plain(value) for name, value in kwargs.items()})
        if not any(isinstance(given, poly1d) for given in (*args, *kwargs.values())):
            return result
        return tuple(map(poly1d, result)) if isinstance(result, tuple) else poly1d(result)

    return cast(Function, wrapper)


polyadd = _keeping_kind(functions.polyadd)
polyder = _keeping_kind(functions.polyder)
polydiv = _keeping_kind(functions.polydiv)
polyint = _keeping_kind(functions.polyint)
polymul = _keeping_kind(functions.polymul)
polysub = _keeping_kind(functions.polysub)


def polyval(p: ArrayLike, x: ArrayLike) -> Any:
    """The polynomial `p`, whose highest power comes first, at each `x`. With a `poly1d` for `x` it composes them."""
    if not isinstance(x, poly1d):
        return functions.polyval(_plain(p), x)
    return functools.reduce(lambda total, coefficient: total * x + coefficient, asarray(_plain(p)), poly1d([0]))


def roots(p: ArrayLike) -> Array:
    """The roots of a polynomial. Its companion matrix goes to `linalg.eigvals`, which runs on the host."""
    return functions.roots(_plain(p))


class poly1d:
    """A polynomial with its coefficients on the device, from the highest power down, or with `r` from its roots.

    Making one waits for the device, to drop leading zeros. Calling one does not.
    """

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, c_or_r: ArrayLike, r: bool = False, variable: str | None = None) -> None:
        self.variable: str = variable or getattr(c_or_r, "variable", "x")
        given = functions.atleast_1d(functions.poly(c_or_r) if r else _plain(c_or_r))
        if given.ndim > 1:
            raise ValueError(f"poly1d: coefficients must be a vector, not of shape {given.shape}")
        places = functions.flatnonzero(given)
        self.coeffs: Array = given[int(places[0]) :] if places.size else functions.zeros_like(given, shape=1)

    c = coef = coefficients = property(operator.attrgetter("coeffs"))

    @property
    def order(self) -> int:
        """The degree."""
        return self.coeffs.size - 1

    @property
    def roots(self) -> Array:
        """Where it is zero."""
        return roots(self)

    o, r = order, roots

    def __call__(self, x: ArrayLike) -> Any:
        return polyval(self, x)

    def deriv(self, m: int = 1) -> "poly1d":
        """The derivative of order `m`."""
        return poly1d(functions.polyder(self.coeffs, m))

    def integ(self, m: int = 1, k: ArrayLike = 0) -> "poly1d":
        """The antiderivative of order `m`, with the constants `k`."""
        return poly1d(functions.polyint(self.coeffs, m, k))

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> Any:
        return self.coeffs.__array__(dtype, copy)

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[Array]:
        return iter(self.coeffs)

    def __getitem__(self, power: int) -> Any:
        return self.coeffs[-1 - power] if 0 <= power <= self.order else functions.zeros_like(self.coeffs)[0]

    def __setitem__(self, power: int, value: ArrayLike) -> None:
        if power < 0:
            raise ValueError("poly1d: there are no negative powers")
        if power > self.order:
            self.coeffs = functions.pad(self.coeffs, (power - self.order, 0))
        self.coeffs[-1 - power] = value

    def __eq__(self, other: object) -> bool:
        return functions.array_equal(self.coeffs, other.coeffs) if isinstance(other, poly1d) else NotImplemented

    def __pos__(self) -> Self:
        return self

    def __neg__(self) -> "poly1d":
        return poly1d(-self.coeffs)

    def __add__(self, other: ArrayLike) -> Any:
        return polyadd(self, other)

    def __sub__(self, other: ArrayLike) -> Any:
        return polysub(self, other)

    def __rsub__(self, other: ArrayLike) -> Any:
        return polysub(other, self)

    def __mul__(self, other: ArrayLike) -> Any:
        return poly1d(self.coeffs * other) if isscalar(other) else polymul(self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: ArrayLike) -> Any:
        return poly1d(self.coeffs / other) if isscalar(other) else polydiv(self, poly1d(other))

    def __rtruediv__(self, other: ArrayLike) -> Any:
        return poly1d(other / self.coeffs) if isscalar(other) else polydiv(poly1d(other), self)

    def __pow__(self, power: int) -> Any:
        if not isscalar(power) or int(power) != power or power < 0:
            raise ValueError("poly1d: the power must be a whole number that is not negative")
        return functools.reduce(operator.mul, [self] * int(power), poly1d(asarray([1], device=self.coeffs.device)))

    def __repr__(self) -> str:
        return repr(numpy.poly1d(asnumpy(self.coeffs)))

    def __str__(self) -> str:
        return str(numpy.poly1d(asnumpy(self.coeffs), variable=self.variable))
