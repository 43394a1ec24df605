"""`vectorize`, which calls a function of numbers with expressions, and so learns the formula of one kernel."""

import functools
import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy

import ndgpu
from ndgpu import _ndgpu
from ndgpu._arguments import DTypeLike
from ndgpu._conversion import asarray, together
from ndgpu._generated import functions
from ndgpu._ndgpu import Array, Expr

__all__ = ["vectorize"]

_ADVICE = (
    "It may use operators and elementwise functions, with `where` in place of `if`. "
    "To run any other function on the host, use numpy.vectorize on ndgpu.asnumpy of the arrays"
)


class ExprProtocols:
    """What `Expr` gets from Python."""

    def __array_ufunc__(self: Any, ufunc: numpy.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
        function = getattr(ndgpu, ufunc.__name__, None)
        return function(*inputs) if function and method == "__call__" and not options else NotImplemented


def _formula(result: Any) -> Expr:
    if isinstance(result, Expr):
        return result
    if isinstance(result, numbers.Number | numpy.bool) and not isinstance(result, Array):
        return Expr.constant(result)  # type: ignore[arg-type]
    raise TypeError(f"it returned a {type(result).__name__}, and not a number")


class vectorize:
    """Applies a function of arithmetic to each element of its broadcast arguments, as one kernel.

    The function is called with expressions in place of numbers, so it cannot branch on them, or hand them to `math`.
    One that does is refused with a `TypeError`. `excluded` arguments, by place or name, are passed as they are.
    """

    def __init__(
        self,
        pyfunc: Callable[..., Any] | None = None,
        otypes: str | Sequence[DTypeLike] | None = None,
        doc: str | None = None,
        excluded: Iterable[int | str] | None = None,
        cache: bool = False,
        signature: str | None = None,
    ) -> None:
        if signature is not None:
            raise TypeError("vectorize: a function of whole arrays cannot be traced; write it with broadcasting")
        if pyfunc is not None and not callable(pyfunc):
            raise TypeError("vectorize: the first argument must be a function; give the others by keyword")
        self.otypes = None if otypes is None else [numpy.dtype(dtype) for dtype in otypes]
        self.excluded, self.cache, self.signature, self._doc = set(excluded or ()), cache, signature, doc
        self.pyfunc: Any = None
        if pyfunc is not None:
            self._adopt(pyfunc)

    def _adopt(self, pyfunc: Callable[..., Any]) -> None:
        functools.update_wrapper(self, pyfunc, updated=())
        self.pyfunc, self.__doc__ = pyfunc, self._doc or pyfunc.__doc__

    def _trace(self, arguments: dict[int | str, Any]) -> tuple[list[Expr], bool]:
        """The formula of each result, and whether they came as a tuple."""
        by_place = [value for key, value in arguments.items() if isinstance(key, int)]
        results = self.pyfunc(*by_place, **{key: value for key, value in arguments.items() if isinstance(key, str)})
        is_tuple = isinstance(results, tuple)
        return [_formula(result) for result in (results if is_tuple else [results])], is_tuple

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.pyfunc is None:
            # As a decorator with keywords.
            self._adopt(*args, **kwargs)
            return self
        given: dict[int | str, Any] = {**dict(enumerate(args)), **kwargs}  # type: ignore[dict-item]
        names = {key: f"x{number}" for number, key in enumerate(given) if key not in self.excluded}
        if not names:
            return self.pyfunc(*args, **kwargs)
        arrays = functions.broadcast_arrays(*together(*(given[key] for key in names)))
        traced = given | {key: Expr.variable(name) for key, name in names.items()}
        name = getattr(self.pyfunc, "__name__", "the function")
        try:
            (formulas, is_tuple), (again, _) = self._trace(traced), self._trace(traced)
        except (TypeError, AttributeError) as error:
            raise TypeError(f"vectorize: {name} cannot be traced into a kernel: {error}. {_ADVICE}") from error
        if list(map(str, formulas)) != list(map(str, again)):
            raise TypeError(f"vectorize: {name} differs from call to call, so one trace can't serve every element")
        if self.otypes is not None:
            if len(self.otypes) != len(formulas):
                raise ValueError(
                    f"vectorize: {name} has {len(formulas)} results, but there are {len(self.otypes)} otypes"
                )
            formulas = [formula.astype(dtype) for formula, dtype in zip(formulas, self.otypes, strict=True)]
        results = [asarray(x) for x in _ndgpu.Map(formulas).run(dict(zip(names.values(), arrays, strict=True)))]
        return tuple(results) if is_tuple else results[0]
