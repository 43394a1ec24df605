"""One of sasmodels' models as a part of ours. `src/sas/external.rs` is the other side."""

import json
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sasmodels import core, details, generate

from ndgpu._ndgpu import Device
from ndgpu.sas._points import MODE, PARAMETERS, WEIGHT, Floats, Sums, magnetisations
from ndgpu.sas._translated import TranslatedModel

# Compact particles, whose curves have no peak narrower than their fringes.
_COMPACT = tuple(f"shape:{shape}" for shape in ("sphere", "ellipsoid", "cylinder", "parallelepiped", "polyhedron"))


class HostModel:
    """A model in Python, which sasmodels evaluates at one point of a mesh after another."""

    is_turned = False

    def __init__(self, info: Any) -> None:
        self._model = core.build_model(info)

    def sums(self, q: Sequence[Floats], rows: Floats, counts: NDArray[np.intp]) -> Sums:
        kernel, size = self._model.make_kernel(list(q)), len(q[0])
        sums = Sums(np.zeros((len(counts), size)), np.zeros((len(counts), size)), np.zeros((len(counts), 4)))
        for row, mesh in zip(rows, np.repeat(np.arange(len(counts)), counts), strict=True):
            points = [(value, [value], [1.0]) for value in (1.0, 0.0, *row[PARAMETERS:])]
            call, values, is_magnetic = details.make_kernel_args(kernel, points)
            amplitudes, squares, radius, shell, ratio = kernel.Fq(call, values, 0.0, is_magnetic, int(row[MODE]))
            # That is how such a model marks a point as invalid.
            if counts[mesh] > 1 and np.isnan(squares).any():
                continue
            sums.squares[mesh] += row[WEIGHT] * squares
            sums.amplitudes[mesh] += 0 if amplitudes is None else row[WEIGHT] * amplitudes
            sums.totals[mesh] += row[WEIGHT] * np.array([1, ratio * shell, shell, radius])
        return sums


class ExternalModel:
    def __init__(self, info: Any, dtype: str, device: Device, is_plugin: bool) -> None:
        # Where sasmodels distrusts float32, so do we.
        chosen = np.dtype(dtype if info.single and not info.structure_factor else "float64")
        self._model = TranslatedModel(info, chosen, device) if info.compiled else HostModel(info)
        self._table = table = info.parameters
        # The engine adds the angles of an oriented model itself, and only C has magnetism.
        left_out = {"orientation": self._model.is_turned, "magnetic": not info.compiled}
        own = {at: each for at, each in enumerate(table.call_parameters[2:], PARAMETERS) if not left_out.get(each.type)}
        self._columns = [*range(PARAMETERS), *own]
        is_hollow = generate.contains_shell_volume([generate.make_source(info)["dll"]]) if info.compiled else False
        functions = {"shell_volume": is_hollow or info.shell_volume, "valid": info.valid}
        model = {
            "name": info.id,
            "parameters": [_row(each, info.structure_factor) for each in own.values()],
            "radius_effective_modes": info.radius_effective_modes or [],
            "angles": len(table.orientation_parameters) * self._model.is_turned,
            "has_amplitude": bool(info.have_Fq),
            "is_structure_factor": bool(info.structure_factor),
            "functions": [name for name, is_there in functions.items() if is_there],
            "may_hide_peaks": is_plugin or not (info.category or "").startswith(_COMPACT),
        }
        self.description = json.dumps({"model": model})

    def evaluate(self, request: bytes) -> Floats:
        numbers = np.frombuffer(request)
        axes, size, meshes = numbers[:3].astype(int)
        counts, q, points = np.split(numbers[3:], [meshes, meshes + axes * size])
        points = points.reshape(-1, len(self._columns))
        rows = np.zeros((len(points), PARAMETERS + self._table.nvalues - 2))
        rows[:, self._columns] = points
        moments = magnetisations(self._table, rows)
        moment, theta, phi = moments[..., 0], np.radians(moments[..., 1]), np.radians(moments[..., 2])
        directions = np.stack([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)], -1)
        moments[...] = moment[..., None] * directions
        return np.hstack(self._model.sums(list(q.reshape(axes, size)), rows, counts.astype(np.intp))).ravel()


def _row(parameter: Any, is_structure_factor: bool) -> dict[str, Any]:
    kind = parameter.type if parameter.type in ("sld", "magnetic") else "plain"
    if parameter.choices or parameter.is_control:
        kind = "mode"
    elif parameter.type == "volume" and parameter.polydisperse and not is_structure_factor:
        kind = "volume"
    choices = "; ".join(f"{number}: {choice}" for number, choice in enumerate(parameter.choices))
    return {
        "name": parameter.id,
        "units": parameter.units or "",
        "default": float(parameter.default),
        "limits": np.clip(np.array(parameter.limits, float), -sys.float_info.max, sys.float_info.max).tolist(),
        "kind": kind,
        "description": choices or parameter.description or "",
    }
