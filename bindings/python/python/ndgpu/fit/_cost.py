"""Cost functions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy
from numpy.typing import NDArray

from ndgpu._arguments import DTypeLike, Ints
from ndgpu._ndgpu import FitCost, Parameter
from ndgpu.fit._data import BinnedDataSet, DataSet
from ndgpu.fit._inference import ToyStudy, drawing
from ndgpu.fit._pdf import PDF, handles
from ndgpu.fit._resident import floats
from ndgpu.fit._result import EventCount, FitResult
from ndgpu.fit._workspace import Saved


@dataclass(frozen=True)
class Category:
    """One PDF with its data, for a simultaneous fit. The fields are as for `Cost`."""

    fcn: str
    pdf: PDF
    data: DataSet | BinnedDataSet
    _: KW_ONLY
    range: str | None = None
    dtype: DTypeLike = "float64"

    def __post_init__(self) -> None:
        if not isinstance(self.data, DataSet | BinnedDataSet):
            raise TypeError(f"expected a DataSet or a BinnedDataSet, not {type(self.data).__name__}")


def _engine_cost(categories: Sequence[Category], constraints: Sequence[PDF]) -> FitCost:
    parts = [(each.fcn, handles([each.pdf])[0], each.data._handle, each.range, each.dtype) for each in categories]
    return FitCost(parts, handles(constraints))


def _point(values: tuple[Any, ...]) -> list[float]:
    return floats(values[0] if len(values) == 1 and numpy.ndim(values[0]) == 1 else values)


class Cost(Saved[FitCost]):
    """A function of the free parameters on the scale of -2 ln L, with its exact gradient from the same pass.

    `fcn` is "uml" or "ueml" for events, and "bml", "beml", "chi2" or "echi2" for bins; those with an "e" are extended.
    `range` names the fit range. A constraint is a PDF whose observables are parameters. With `dtype="float32"` each
    event's term has that precision, and the totals have float64.

    A parameter that is named as a column of the data is that column. One that is only in a constraint on another
    parameter is a measured value. Neither floats.

    It keeps the parameters as they are now, and it is an error if it is not defined there. Other minimisers take it as
    it is:

        iminuit.Minuit(cost, *cost.start)
        scipy.optimize.minimize(cost, cost.start, jac=cost.grad, bounds=cost.bounds)
    """

    errordef = 1.0

    def __init__(
        self,
        fcn: str,
        pdf: PDF,
        data: DataSet | BinnedDataSet,
        *,
        range: str | None = None,
        constraints: Sequence[PDF] = (),
        dtype: DTypeLike = "float64",
    ) -> None:
        self._handle = _engine_cost([Category(fcn, pdf, data, range=range, dtype=dtype)], constraints)

    @classmethod
    def simultaneous(cls, categories: Sequence[Category], *, constraints: Sequence[PDF] = ()) -> Self:
        """The sum over categories, which may share parameters and be on different backends."""
        return cls._wrap(_engine_cost(categories, constraints))

    @property
    def parameters(self) -> list[Parameter]:
        """The free parameters, in the order that it takes them."""
        return self._handle.parameters()

    @property
    def start(self) -> NDArray[numpy.float64]:
        """Their start values."""
        return numpy.array(self._handle.start())

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """Their bounds."""
        return self._handle.bounds()

    @property
    def events(self) -> list[EventCount]:
        """For each category, how much of its data lies inside and outside the fit range."""
        return [EventCount(*count) for count in self._handle.events()]

    @property
    def _parameters(self) -> dict[str, tuple[float, float]]:
        """Where iminuit looks for names and limits."""
        return {parameter.name: bounds for parameter, bounds in zip(self.parameters, self.bounds, strict=True)}

    def __call__(self, *values: Any) -> float:
        """The value, for a number for each parameter or one array of them. Where it is not defined it is infinite."""
        found = self._handle.try_evaluate(_point(values))
        return math.inf if found is None else found[0]

    def grad(self, *values: Any) -> NDArray[numpy.float64]:
        """The gradient, which costs nothing more at the point of the last call. Where it is not defined it is NaN."""
        found = self._handle.try_evaluate(point := _point(values))
        return numpy.full(len(point), math.nan) if found is None else numpy.array(found[1])

    def evaluate(self, *values: Any) -> tuple[float, NDArray[numpy.float64]]:
        """The value and the gradient. Where they are not defined, a ValueError says why."""
        value, gradient = self._handle.evaluate(_point(values))
        return value, numpy.array(gradient)

    def minimize(self, *, progress: Callable[[int, float], object] | None = None) -> FitResult:
        """Finds the minimum from the start values. A fit that fails is no error: look at the result's `valid`.

        After each call of the cost, `progress` gets the number of calls and the least cost so far. If it returns true,
        the fit stops with the best values so far, and is not valid.
        """
        return FitResult(self._handle.minimize(progress))

    def toy_study(self, toys: int, *, seed: int | None = None, progress: bool = True) -> ToyStudy:
        """Draws toys at the start values, and fits them together. `progress` shows a bar on a terminal.

        A toy has the data's range and bins, and as many events as the data or else a Poisson number around the yields.
        The measurements behind constraints are drawn anew too, and so are templates that have errors.
        """
        with drawing(toys, seed, progress) as drawn:
            return ToyStudy(self._handle.toy_study(drawn))

    def __repr__(self) -> str:
        return repr(self._handle)


def minimize(
    fcn: str,
    pdf: PDF,
    data: DataSet | BinnedDataSet,
    *,
    range: str | None = None,
    constraints: Sequence[PDF] = (),
    dtype: DTypeLike = "float64",
    progress: Callable[[int, float], object] | None = None,
) -> FitResult:
    """Fits a PDF to data: `Cost(...).minimize()`. The parameters keep their values until the result's `apply`."""
    return Cost(fcn, pdf, data, range=range, constraints=constraints, dtype=dtype).minimize(progress=progress)


def toy_study(
    fcn: str,
    pdf: PDF,
    toys: int,
    size: int | None = None,
    *,
    bins: Ints = 100,
    given: DataSet | None = None,
    range: str | None = None,
    constraints: Sequence[PDF] = (),
    dtype: DTypeLike = "float64",
    seed: int | None = None,
    progress: bool = True,
) -> ToyStudy:
    """`Cost.toy_study` with no data: toys of `size` events, or else of a Poisson number around the yields.

    A binned cost has `bins` equal bins between the bounds. `given` is as for `PDF.generate`.
    """
    if size is not None and fcn.lower() in ("ueml", "beml", "echi2"):
        raise ValueError(f"with {fcn} the yields set the number of events; leave out the size")
    # Only its form counts, and the columns that it was given.
    events = pdf.generate(len(given) if given and size is None else size, 0, range, given=given)
    data = events if fcn.lower() in ("uml", "ueml") else events.make_binned(bins)
    cost = Cost(fcn, pdf, data, range=range, constraints=constraints, dtype=dtype)
    return cost.toy_study(toys, seed=seed, progress=progress)
