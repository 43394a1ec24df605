"""The outcome of a fit."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple, Self

from ndgpu._arguments import count
from ndgpu._estimates import AsymmetricError, Estimates, name_of
from ndgpu._ndgpu import FitOutcome, Parameter

if TYPE_CHECKING:
    from ndgpu.fit._cost import Cost


class EventCount(NamedTuple):
    """The events, or the contents of bins, inside and outside the fit range."""

    used: float
    outside: float


class FitResult(Estimates[FitOutcome]):
    """What a fit found. `print` it for a summary.

    - `values`, `errors` and `asymmetric_errors` are by name, and `covariance` is in their order. `constants` has the
      other parameters. What could not be determined is NaN.
    - `valid` needs `converged` and `hessian_is_positive`, and not `density_is_negative`. `problems` says in words what
      went wrong, and `at_bound` lists the parameters that lie on a bound.
    - `fval` is the cost at the minimum, `edm` how much further it could fall, and `calls` how often it was computed.
    - `events` counts each category's data inside and outside the fit range.
    """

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

    def plot(
        self,
        path: str | os.PathLike[str],
        observable: str | Parameter | None = None,
        *,
        bins: int = 60,
        category: int = 0,
        log: bool = False,
    ) -> None:
        """Draws the data, the fit and the parts of a sum above the pulls, into a .png or .svg file.

        Other observables are summed over their fit range. A histogram keeps its own bins.
        """
        name = None if observable is None else name_of(observable)
        self._handle.plot(path, count("plot", category), name, count("plot", bins), log)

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
