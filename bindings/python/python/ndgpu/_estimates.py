"""What the results of likelihood fits and of scattering fits have in common."""

from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy
from numpy.typing import NDArray

from ndgpu._arguments import ArrayLike
from ndgpu._ndgpu import FitOutcome, Parameter, SasFit

Handle = TypeVar("Handle", FitOutcome, SasFit)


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

    It is scaled as the errors are, so a rise of 1 is always one standard deviation.
    """

    values: NDArray[numpy.float64]
    rises: NDArray[numpy.float64]
    converged: NDArray[numpy.bool]


def name_of(parameter: str | Parameter) -> str:
    return parameter.name if isinstance(parameter, Parameter) else parameter


class Estimates(Generic[Handle]):
    """The errors that a fit found, and the profiles that it can go on to."""

    def __init__(self, handle: Handle) -> None:
        self._handle: Handle = handle
        vars(self).update(handle.fields())
        self.errors: dict[str, float] = dict(handle.errors())
        self.covariance = numpy.array(handle.covariance(), numpy.float64).reshape((len(self.errors),) * 2)
        self.asymmetric_errors: dict[str, AsymmetricError] = {}

    def minos(self, *parameters: str | Parameter) -> dict[str, AsymmetricError]:
        """Finds the asymmetric errors of these parameters, or of all, and keeps them in `asymmetric_errors`."""
        names = [name_of(parameter) for parameter in parameters] or list(self.errors)
        for name in names:
            self._handle, ends = self._handle.with_minos(name)
            self.asymmetric_errors[name] = AsymmetricError(*ends)
        return {name: self.asymmetric_errors[name] for name in names}

    def profile(self, parameter: str | Parameter, values: ArrayLike) -> Profile:
        """Scans a parameter over values within its bounds, minimising over the others at each."""
        points = numpy.array(values, numpy.float64)
        rises, converged = self._handle.profile(name_of(parameter), points.tolist())
        return Profile(points, numpy.array(rises), numpy.array(converged, numpy.bool))

    def to_json(self) -> str:
        """The whole result as JSON, with a format version."""
        return self._handle.to_json()

    def __repr__(self) -> str:
        return str(self._handle)
