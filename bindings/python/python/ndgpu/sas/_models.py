"""Models and their parameter tables."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ndgpu import _ndgpu
from ndgpu._arguments import DTypeLike
from ndgpu._ndgpu import Device, default_device
from ndgpu.sas._environment import Program, precision, settle
from ndgpu.sas._kernels import Input, Kernel, Releasable, Values, floats, resolution_fields
from ndgpu.sas._sasmodels import find_model


class Parameter(NamedTuple):
    """A row of a parameter table. `kind` is "plain", "sld", "volume", "orientation", "mode" or "magnetic"."""

    name: str
    units: str = ""
    default: float = 0.0
    limits: tuple[float, float] = (-math.inf, math.inf)
    kind: str = "plain"
    description: str = ""


@dataclass(frozen=True)
class Table:
    """What the head of a model file holds, under the same names."""

    name: str = ""
    parameters: Sequence[Parameter] = ()
    description: str = ""
    radius_effective_modes: Sequence[str] = ()
    diameter: str | None = None
    width: str | None = None
    mirror_symmetric: bool = False
    structure_factor: str | None = None


class Model(Releasable):
    """A scattering model in one precision, on one device: WGSL functions and their table. See also `load_model`."""

    def __init__(self, source: str, table: Table, dtype: DTypeLike = "single", device: Device | None = None) -> None:
        self._handle: _ndgpu.SasModel = _ndgpu.SasModel(source, table, *settle(dtype, device))
        self._recipe: tuple[Any, ...] | None = Model, (source, table, precision(dtype))

    @classmethod
    def _of(cls, handle: _ndgpu.SasModel, recipe: tuple[Any, ...] | None = None) -> Self:
        model = cls.__new__(cls)
        model._handle, model._recipe = handle, recipe
        return model

    @classmethod
    def from_program(cls, program: Program, device: Device | None = None) -> Self:
        """A model from a program, in that program's precision."""
        return cls._of(_ndgpu.SasModel.from_program(program, device or default_device()))

    @property
    def name(self) -> str:
        """The expression that it was loaded by, or its table's name."""
        return self._handle.name()

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision that it got, which may be less than was asked for."""
        return self._handle.dtype()

    @property
    def device(self) -> Device:
        """The device that it runs on."""
        return self._handle.device()

    @property
    def parameters(self) -> dict[str, Parameter]:
        """Every parameter by name, starting with `scale` and `background`."""
        return {row[0]: Parameter(*row) for row in self._handle.parameters()}

    def weights(self, name: str, pars: Values) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The values that a call with `pars` takes for a size, or the jitter for an angle, and their weights.

        Without a `_pd_n` they are those for low q, and a call that reaches higher takes more.
        """
        values, weights = self._handle.weighted(name, dict(pars))
        return np.array(values), np.array(weights)

    def make_input(self, q: Sequence[Any], resolution: Mapping[str, Any] | None = None, mask: Any = None) -> Input:
        """Puts `[q]` or `[qx, qy]` on the device, flattened. Any model with this device and dtype can use the result.

        `mask` is true at the active points, and results have a value for each of those. `resolution` is one of these,
        where a width is a number or has a value for each point:

            {"type": "pinhole", "dq": ...}
            {"type": "slit", "length": ..., "width": 0}
            {"type": "pinhole2d", "dq_par": ..., "dq_perp": ..., "accuracy": "converged", "nsigma": 3}
        """
        if any(np.ndim(axis) == 0 for axis in q):
            raise ValueError("an input is a list of vectors, [q] or [qx, qy], and not q alone")
        fields = None if resolution is None else resolution_fields(resolution)
        widths = [width for key, width in (resolution or {}).items() if key != "q_calc"]
        if len(shapes := {np.shape(grid) for grid in (*q, mask, *widths) if np.ndim(grid) > 1}) > 1:
            raise ValueError(f"q, the mask and the widths must have one shape, not {sorted(shapes)}")
        active = None if mask is None else np.asarray(mask).astype(bool, casting="safe").tobytes()
        return Input(self._handle.make_input([floats(axis) for axis in q], fields, active))

    def make_kernel(self, input: Input) -> Kernel:
        """Binds the model to an input."""
        if not isinstance(input, Input):
            raise TypeError(f"write make_kernel(model.make_input([q])): it takes an Input, not {type(input).__name__}")
        return Kernel(self._handle.make_kernel(input._handle))

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickling loads it again, on the default device."""
        if self._recipe is None:
            raise TypeError("a model from a program can't be pickled; make it with load_model or Model")
        return self._recipe

    def __repr__(self) -> str:
        return f"<Model {self.name} in {self.dtype}>"


def load_model(name: str | os.PathLike[str], dtype: DTypeLike = "single", device: Device | None = None) -> Model:
    """A model by its name, a model file or a plugin by its path, or a combination such as "sphere@hardsphere+guinier".

    A name that is not built in, or that starts with "sasmodels:", is one of the installed sasmodels'.

    `dtype` is "f", "float32" or "single", or "d", "float64" or "double". Where float64 is not native, sasmodels' models
    emulate it, and the others fall back to float32 with a warning.
    """
    expression, wanted, device = os.fspath(name), precision(dtype), device or default_device()
    handle = _ndgpu.SasModel.load(expression, wanted, device, partial(find_model, dtype=wanted, device=device))
    if handle.dtype() != wanted:
        settle(wanted, device)
    return Model._of(handle, (load_model, (expression, wanted)))


def built_in_models() -> dict[str, str]:
    """The file of each built-in model by its name, to read or to start your own from."""
    return dict(_ndgpu.sas_built_in_models())
