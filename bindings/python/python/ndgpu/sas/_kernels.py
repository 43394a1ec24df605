"""Inputs, and the kernels that evaluate a model at them."""

from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ndgpu import _ndgpu
from ndgpu._ndgpu import Array

Values: TypeAlias = Mapping[str, Any]

# The keys of each type of resolution in the engine's order, and their defaults.
_RESOLUTIONS: dict[str, dict[str, Any]] = {
    "pinhole": {"dq": None},
    "slit": {"length": None, "width": 0.0},
    "pinhole2d": {"dq_par": None, "dq_perp": None, "accuracy": "converged", "nsigma": 3.0},
}


def floats(values: Any) -> NDArray[np.float64]:
    """A flat float64 array on the host."""
    return np.asarray(values).astype(np.float64, casting="same_kind", copy=False).ravel()


def resolution_fields(resolution: Mapping[str, Any]) -> tuple[Any, ...]:
    """The tuple that the engine takes. A `q_calc` is ignored, since the grid follows from the rest."""
    if not isinstance(resolution, Mapping):
        raise TypeError(f'write a resolution as {{"type": "pinhole", "dq": 0.05 * q}}, not {resolution!r:.60}')
    kind = resolution.get("type")
    if kind not in _RESOLUTIONS:
        raise ValueError(f"a resolution's type must be one of {', '.join(_RESOLUTIONS)}, not {kind!r}")
    defaults = _RESOLUTIONS[kind]
    if unknown := resolution.keys() - {"type", "q_calc", *defaults}:
        raise ValueError(f"a {kind} resolution has {', '.join(defaults)}, and no {min(unknown)!r}")
    fields = {key: resolution.get(key, default) for key, default in defaults.items()}
    if missing := [key for key, value in fields.items() if value is None]:
        raise ValueError(f"a {kind} resolution needs {missing[0]!r}")
    return tuple(value if key in ("accuracy", "nsigma") else floats(value) for key, value in fields.items())


class Releasable:
    """What is released by `release()`, at the end of a `with` block, or when it is collected."""

    _handle: Any

    def release(self) -> None:
        """Frees what it holds now. Using it afterwards, or a kernel made from it, is an error."""
        self._handle.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class Input(Releasable):
    """The q values of a data set and their resolution, on a device. `Model.make_input` makes one."""

    def __init__(self, handle: _ndgpu.SasInput) -> None:
        self._handle: _ndgpu.SasInput = handle

    @property
    def size(self) -> int:
        """The number of active points, which is the length of a result."""
        return self._handle.size()

    @property
    def is_2d(self) -> bool:
        """Whether it was made from `[qx, qy]`."""
        return self._handle.is_2d()

    def __repr__(self) -> str:
        return f"<Input of {self.size} points in {1 + self.is_2d}-D>"


class Kernel(Releasable):
    """A model bound to an input. `Model.make_kernel` makes one."""

    def __init__(self, handle: _ndgpu.SasKernel) -> None:
        self._handle: _ndgpu.SasKernel = handle

    def __call__(self, pars: Values | Iterable[Values] | None = None, cutoff: float = 0.0) -> Array:
        """The intensity at each active point, as a device array. A list of dictionaries gives a row for each.

        `pars` overrides the defaults. A size or an angle `X` is dispersed by `X_pd` and `X_pd_type`, or by giving `X`
        as `(values, weights)`. The points cover the distribution, unless `X_pd_n` and `X_pd_nsigma` set them. Of
        points that you set, only those whose joint weight is above `cutoff` count.
        """
        if pars is None or isinstance(pars, Mapping):
            return self._handle.call(dict(pars or {}), cutoff)
        return self._handle.call_many([dict(values) for values in pars], cutoff)
