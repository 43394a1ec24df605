"""The outcome of a fit."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy

from ndgpu._arguments import count
from ndgpu._estimates import AsymmetricError, Estimates, name_of
from ndgpu._ndgpu import Array, FitOutcome, Parameter
from ndgpu.fit._data import DataSet
from ndgpu.fit._inference import CLs, Floats, Goodness, Projection, Significance, ToyStudy, UpperLimit, drawing

if TYPE_CHECKING:
    from ndgpu.fit._cost import Cost


class EventCount(NamedTuple):
    """The events, or the contents of bins, inside and outside the fit range."""

    used: float
    outside: float


def _view(observable: str | Parameter | None, bins: int, category: int) -> dict[str, Any]:
    name = None if observable is None else name_of(observable)
    return {"observable": name, "bins": count("bins", bins), "category": count("category", category)}


class FitResult(Estimates[FitOutcome]):
    """What a fit found. `print` it for a summary.

    - `values`, `errors` and `asymmetric_errors` are by name, and `covariance` is in their order. `constants` has the
      other parameters. What could not be determined is NaN.
    - `valid` needs `converged` and `hessian_is_positive`, and not `density_is_negative`. `problems` says in words what
      went wrong, and `at_bound` lists the parameters that lie on a bound.
    - `fval` is the cost at the minimum, `edm` how much further it could fall, and `calls` how often it was computed.
    - `events` counts each category's data inside and outside the fit range.
    - `blind` lists the parameters whose values have a hidden offset.
    """

    blind: list[str]
    constants: dict[str, float]
    fval: float
    valid: bool
    converged: bool
    hessian_is_positive: bool
    density_is_negative: bool
    edm: float
    calls: int
    problems: list[str]

    def __init__(self, handle: FitOutcome) -> None:
        super().__init__(handle)
        estimates = handle.estimates()
        self.values = {name: value for name, value, _, _ in estimates}
        self.at_bound = [name for name, _, at_bound, _ in estimates if at_bound]
        self.asymmetric_errors = {name: AsymmetricError(*ends) for name, _, _, ends in estimates if ends}
        self.events = [EventCount(*count) for count in handle.events()]

    def propagate(self, formula: Parameter) -> tuple[float, float]:
        """The value and the error of a `Formula` of the fit's parameters, to first order."""
        return self._handle.propagate(formula)

    def apply(self) -> None:
        """Gives the free parameters their fitted values, for further fits or toys.

        Yields and fractions go on referring to this fit's range, so the PDFs have the fitted shapes in any range.
        """
        self._handle.apply()

    def unblind(self, key: str) -> Self:
        """The result with the true values of the parameters that were blinded by this key."""
        return type(self)(self._handle.unblind(key))

    def sweights(self, category: int = 0) -> dict[str, Array]:
        """For each yield of a "ueml" fit, by its name, a weight for each event. Outside the fit range it is zero."""
        return dict(self._handle.sweights(count("sweights", category)))

    def sweighted(self, coefficient: str | Parameter, category: int = 0) -> DataSet:
        """The events of the fit range, with the sWeights of one yield.

        The errors of an unbinned fit to them allow for the weights' being estimates from the same events. With the
        plain arrays of `sweights` a fit takes the weights as exact.
        """
        return DataSet._wrap(self._handle.sweighted(name_of(coefficient), count("sweighted", category)))

    def toy_study(self, toys: int, *, seed: int | None = None, progress: bool = True) -> ToyStudy:
        """`Cost.toy_study` at the fitted values."""
        with drawing(toys, seed, progress) as drawn:
            return ToyStudy(self._handle.toy_study(drawn))

    def significance(
        self,
        parameter: str | Parameter,
        *,
        null: float = 0.0,
        toys: int | None = None,
        seed: int | None = None,
        progress: bool = True,
    ) -> Significance:
        """How significantly a parameter, such as a signal's yield, lies above `null`, by q₀.

        Without `toys` it takes the asymptotic formula. It is local: it doesn't allow for having looked elsewhere.
        """
        with nullcontext() if toys is None else drawing(toys, seed, progress) as drawn:
            return Significance(*self._handle.significance(name_of(parameter), null, drawn))

    def cls(
        self,
        parameter: str | Parameter,
        value: float,
        *,
        null: float = 0.0,
        toys: int | None = None,
        seed: int | None = None,
        progress: bool = True,
    ) -> CLs:
        """CLs for one value of a parameter, by q̃."""
        with nullcontext() if toys is None else drawing(toys, seed, progress, is_total=False) as drawn:
            _, observed, *expected = self._handle.cls(name_of(parameter), value, null, drawn)
        return CLs(observed, numpy.array(expected))

    def upper_limit(
        self,
        parameter: str | Parameter,
        level: float = 0.95,
        *,
        null: float = 0.0,
        toys: int | None = None,
        seed: int | None = None,
        progress: bool = True,
    ) -> UpperLimit:
        """The CLs upper limit on a parameter, with the limits that are expected if it is `null`.

        Without `toys` it takes the asymptotic formulas. With them it draws so many at each of twelve values.
        """
        with nullcontext() if toys is None else drawing(toys, seed, progress, is_total=False) as drawn:
            return UpperLimit(self._handle.upper_limit(name_of(parameter), level, null, drawn))

    def goodness_of_fit(
        self, bins: int | None = None, *, toys: int | None = None, seed: int | None = None, progress: bool = True
    ) -> Goodness:
        """Tests the fit against the saturated model, by χ² or else by toys, which bins with few events need.

        Events are put into bins of equal content, `bins` along each observable, and fitted again. With weights, or with
        a parameter for each event, it takes the χ² of the pulls along the first observable.
        """
        bins = None if bins is None else count("goodness_of_fit", bins)
        with nullcontext() if toys is None else drawing(toys, seed, progress) as drawn:
            return Goodness(*self._handle.goodness_of_fit(bins, drawn))

    def contour(
        self, x: str | Parameter, y: str | Parameter, probability: float = 0.6827, *, points: int = 40
    ) -> Floats:
        """A closed line around the region that holds two parameters with this probability: a row for each point."""
        return numpy.array(self._handle.contour(name_of(x), name_of(y), probability, count("contour", points)))

    def projection(self, observable: str | Parameter | None = None, *, bins: int = 60, category: int = 0) -> Projection:
        """The numbers that `plot` draws, as arrays."""
        return Projection(self._handle.project(_view(observable, bins, category)))

    def plot(
        self,
        path: str | os.PathLike[str],
        observable: str | Parameter | None = None,
        *,
        bins: int = 60,
        category: int = 0,
        log: bool = False,
        xlabel: str | None = None,
        unit: str | None = None,
        ylabel: str | None = None,
        title: str = "",
        parameters: Sequence[str | Parameter] | None = None,
    ) -> None:
        """Draws the data, the fit and the parts of a sum above the pulls, into a .png or .svg file.

        Other observables are summed over their fit range. A histogram keeps its own bins. The legend has the values of
        `parameters`, or else of all the free ones if there are at most eight. Labels are plain text.
        """
        shown = None if parameters is None else [name_of(parameter) for parameter in parameters]
        looks = {"log": log, "xlabel": xlabel, "unit": unit, "ylabel": ylabel, "title": title, "parameters": shown}
        self._handle.plot(path, _view(observable, bins, category) | looks)

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return type(self).from_json, (self.to_json(),)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the JSON to a file, whole or not at all."""
        self._handle.save(path)

    @classmethod
    def from_json(cls, text: str, cost: Cost | None = None) -> Self:
        """Reads what `to_json` gave, exactly. Only with its `cost` can it be profiled, plotted or applied."""
        return cls._with_cost(FitOutcome.from_json(text), cost)

    @classmethod
    def load(cls, path: str | os.PathLike[str], cost: Cost | None = None) -> Self:
        """Like `from_json`, from a file."""
        return cls._with_cost(FitOutcome.load(path), cost)

    @classmethod
    def _with_cost(cls, handle: FitOutcome, cost: Cost | None) -> Self:
        return cls(handle if cost is None else handle.attached(cost._handle))
