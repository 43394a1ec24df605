"""The outcome of a fit."""

from __future__ import annotations

import json
import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy
from numpy.typing import NDArray

from ndgpu._arguments import ArrayLike, count
from ndgpu._ndgpu import FitOutcome, Parameter
from ndgpu.fit._resident import floats

if TYPE_CHECKING:
    from ndgpu.fit._cost import Cost


class EventCount(NamedTuple):
    """The events, or the contents of bins, inside and outside the fit range."""

    used: float
    outside: float


@dataclass(frozen=True)
class AsymmetricError:
    """The signed distances to the ends of an interval of one standard deviation.

    An end is at a limit if it is a bound, or where the cost stops being defined, and the cost has risen by less.
    """

    lower: float
    upper: float
    lower_at_limit: bool
    upper_at_limit: bool


class Profile(NamedTuple):
    """A parameter's values, the rise of the cost at each, and whether the minimisation over the others converged.

    A rise of 1 is one standard deviation, with weights too.
    """

    values: NDArray[numpy.float64]
    rises: NDArray[numpy.float64]
    converged: NDArray[numpy.bool]


def _number(stored: float | None) -> float:
    return math.nan if stored is None else stored


def _name(parameter: str | Parameter) -> str:
    return parameter.name if isinstance(parameter, Parameter) else parameter


class FitResult:
    """What a fit found. `print` it for a summary.

    - `values`, `errors` and `asymmetric_errors` are by name, and `covariance` is in their order. `constants` has the
      other parameters. What could not be determined is NaN.
    - `valid` needs `converged` and `hessian_is_positive`, and not `density_is_negative`. `problems` says in words what
      went wrong, and `at_bound` lists the parameters that lie on a bound.
    - `fval` is the cost at the minimum, `edm` how much further it could fall, and `calls` how often it was computed.
    - `events` counts each category's data inside and outside the fit range.
    """

    def __init__(self, handle: FitOutcome) -> None:
        self._read(handle)

    def _read(self, handle: FitOutcome) -> None:
        stored = json.loads(handle.to_json())
        status, estimates = stored["status"], {estimate["name"]: estimate for estimate in stored["estimates"]}
        self._handle = handle
        self.values: dict[str, float] = {name: each["value"] for name, each in estimates.items()}
        self.errors = {name: _number(each["error"]) for name, each in estimates.items()}
        self.asymmetric_errors = {
            name: AsymmetricError(**error) for name, each in estimates.items() if (error := each["asymmetric_error"])
        }
        self.at_bound: list[str] = [name for name, each in estimates.items() if each["at_bound"]]
        self.constants: dict[str, float] = stored["constants"]
        self.covariance = numpy.array(stored["covariance"], numpy.float64).reshape(len(estimates), len(estimates))
        self.fval: float = stored["fval"]
        self.events = [EventCount(**count) for count in stored["events"]]
        self.valid = handle.is_valid()
        self.converged: bool = status["converged"]
        self.hessian_is_positive: bool = status["hessian_is_positive"]
        self.density_is_negative: bool = status["density_is_negative"]
        self.edm = _number(status["edm"])
        self.calls: int = status["calls"]
        self.problems: list[str] = status["problems"]

    def minos(self, *parameters: str | Parameter) -> dict[str, AsymmetricError]:
        """Finds the asymmetric errors of these parameters, or of all, and keeps them in `asymmetric_errors`."""
        names = [_name(parameter) for parameter in parameters] or list(self.values)
        for name in names:
            self._read(self._handle.with_minos(name))
        return {name: self.asymmetric_errors[name] for name in names}

    def profile(self, parameter: str | Parameter, values: ArrayLike) -> Profile:
        """Scans a parameter over values within its bounds, minimising over the others at each."""
        points = floats(values)
        rises, converged = self._handle.profile(_name(parameter), points)
        return Profile(numpy.array(points), numpy.array(rises), numpy.array(converged, numpy.bool))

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
        name = None if observable is None else _name(observable)
        self._handle.plot(path, (count("plot", category), name, count("plot", bins), log))

    def to_json(self) -> str:
        """JSON that `from_json` reads back exactly, with a format version."""
        return self._handle.to_json()

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return type(self).from_json, (self.to_json(),)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the JSON to a file, whole or not at all."""
        self._handle.save(path)

    @classmethod
    def from_json(cls, text: str, cost: Cost | None = None) -> Self:
        """Reads a result. Only with its `cost` can it be profiled, plotted or applied."""
        return cls._with_cost(FitOutcome.from_json(text), cost)

    @classmethod
    def load(cls, path: str | os.PathLike[str], cost: Cost | None = None) -> Self:
        """Like `from_json`, from a file."""
        return cls._with_cost(FitOutcome.load(path), cost)

    @classmethod
    def _with_cost(cls, handle: FitOutcome, cost: Cost | None) -> Self:
        return cls(handle if cost is None else handle.attached(cost._handle))

    def __repr__(self) -> str:
        return str(self._handle)
