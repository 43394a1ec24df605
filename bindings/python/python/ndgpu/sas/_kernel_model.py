"""sasmodels' interfaces for a model and a kernel, on a device."""

from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from sasmodels import kernel

from ndgpu._ndgpu import Device, default_device
from ndgpu.sas._kernels import floats
from ndgpu.sas._points import AXES, MODE, PARAMETERS, WEIGHT, Floats, axes
from ndgpu.sas._translated import TranslatedModel

# So many points of a mesh are listed at once.
_BLOCK = 1 << 16


class DeviceModel(kernel.KernelModel):  # type: ignore[misc]
    """A C model of sasmodels' that runs on a device. Once unpickled, it is on the default one."""

    def __init__(self, info: Any, dtype: np.dtype[Any], device: Device | None = None) -> None:
        self.info, self.dtype = info, dtype
        self._translated = TranslatedModel(info, dtype, device or default_device())

    def make_kernel(self, q_vectors: Sequence[Any]) -> "DeviceKernel":
        return DeviceKernel(self._translated, [floats(axis) for axis in q_vectors])

    def __reduce__(self) -> tuple[Any, ...]:
        return DeviceModel, (self.info, self.dtype)

    def __deepcopy__(self, _: object) -> "DeviceModel":
        return self


class DeviceKernel(kernel.Kernel):  # type: ignore[misc]
    def __init__(self, model: TranslatedModel, q: list[Floats]) -> None:
        if len(q) not in (1, 2) or len(q[0]) != len(q[-1]):
            raise ValueError("a kernel takes [q], or [qx, qy] of one length")
        self._model, self._q = model, q
        self.info, self.dtype, self.dim = model.info, model.dtype, f"{len(q)}d"
        self.q_input = SimpleNamespace(nq=len(q[0]), is_2d=len(q) == 2, q=q[0] if len(q) == 1 else np.transpose(q))

    def __deepcopy__(self, _: object) -> "DeviceKernel":
        return DeviceKernel(self._model, self._q)

    def _call_kernel(self, details: Any, values: Any, cutoff: float, magnetic: bool, radius_mode: int) -> None:
        both, totals = np.zeros((self.q_input.nq, 2)), np.zeros(4)
        for rows in self._mesh(details, np.asarray(values, np.float64), cutoff, magnetic):
            rows[:, MODE] = radius_mode
            sums = self._model.sums(self._q, rows, np.array([len(rows)]))
            both += np.transpose([sums.squares[0], sums.amplitudes[0]])
            totals += sums.totals[0]
        self.result = np.append(both if self.info.have_Fq and self.dim == "1d" else both[:, 0], totals)

    def _mesh(self, details: Any, values: Floats, cutoff: float, magnetic: bool) -> Iterator[Floats]:
        table = self.info.parameters
        points, weights = values[table.nvalues :], values[table.nvalues + details.num_weights :]
        first = PARAMETERS + table.theta_offset
        angles = slice(first, first + len(table.orientation_parameters))
        centre = np.append(np.zeros(PARAMETERS), values[2 : table.nvalues])
        centre[WEIGHT] = 1
        if not magnetic:
            centre[PARAMETERS + table.npars :] = 0
        view, total = centre[angles].copy(), int(np.prod(details.pd_length, dtype=np.int64))
        centre[angles] = 0
        for start in range(0, total, _BLOCK):
            rest = np.arange(start, min(start + _BLOCK, total))
            rows = np.tile(centre, (len(rest), 1))
            for parameter, length, offset in zip(details.pd_par, details.pd_length, details.pd_offset, strict=True):
                rest, index = np.divmod(rest, length)
                rows[:, PARAMETERS + parameter] = points[offset + index]
                rows[:, WEIGHT] *= weights[offset + index]
            if self.dim == "2d" and self._model.is_turned:
                missing = 3 - len(view)
                jitter = np.pad(rows[:, angles], ((0, 0), (0, missing)))
                rows[:, AXES:PARAMETERS] = axes(np.pad(view, (0, missing)), jitter)
                rows[:, WEIGHT] *= np.abs(np.cos(np.radians(jitter[:, 0])))
            rows[:, angles] = view
            yield rows[rows[:, WEIGHT] > cutoff]
