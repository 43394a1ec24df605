"""Runs one of sasmodels' C models on a device."""

import functools
import itertools
import os
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sasmodels import generate

import ndgpu as nd
from ndgpu.sas._c import Arithmetic, Runner, Shader, Source, translate
from ndgpu.sas._points import AXES, MODE, PARAMETERS, WEIGHT, Floats, Sums, magnetisations, sld_columns, spin_terms

# An invocation takes up to so many points of a mesh, once there are enough invocations to fill the device.
_MOST_STEPS = 128
_FULL = {True: 512 * (os.cpu_count() or 1), False: 1 << 17}

# The most 32-bit words in any array of a launch.
_ROOM = 1 << 23

# Sums a part of a mesh for one q. sasmodels' macros call the model, and apply any reparameterisation.
_ENTRY = """
void ndgpu_{name}(void) {{
    const double ndgpu_qx = ndgpu_q[ndgpu_x], ndgpu_qy = ndgpu_q[ndgpu_width + ndgpu_x];
    const double ndgpu_qq = ndgpu_qx * ndgpu_qx + ndgpu_qy * ndgpu_qy;
    double ndgpu_0 = 0, ndgpu_1 = 0, ndgpu_2 = 0, ndgpu_3 = 0;
    const int ndgpu_end = ndgpu_parts[ndgpu_y + 1];
    for (int ndgpu_row = ndgpu_parts[ndgpu_y]; ndgpu_row < ndgpu_end; ndgpu_row++) {{
        const double *ndgpu_at = ndgpu_rows + ndgpu_row * {width};
        {parameters}
        TRANSLATION_VARS(_);
        if (VALID(_)) {{
            double ndgpu_a = 0, ndgpu_b = 0, ndgpu_c = 0, ndgpu_d = 0;
            {call}
            const double ndgpu_weight = ndgpu_at[{weight}];
            {add}
        }}
    }}
    {store}
}}
"""


def _component(axis: int) -> str:
    return f"(ndgpu_at[{AXES + 2 * axis}] * ndgpu_qx + ndgpu_at[{AXES + 2 * axis + 1}] * ndgpu_qy)"


_CALLS = {
    "FQ": "CALL_FQ(ndgpu_qx, ndgpu_b, ndgpu_a, _);",
    "IQ": "ndgpu_a = CALL_IQ(ndgpu_qx, _);",
    "FQ_A": "CALL_FQ_A(sqrt(ndgpu_qq), ndgpu_b, ndgpu_a, _);",
    "IQ_A": "ndgpu_a = CALL_IQ_A(sqrt(ndgpu_qq), _);",
    "IQ_XY": "ndgpu_a = CALL_IQ_XY(ndgpu_qx, ndgpu_qy, _);",
    "IQ_ABC": f"ndgpu_a = CALL_IQ_ABC({_component(0)}, {_component(1)}, {_component(2)}, _);",
    "IQ_AC": f"ndgpu_c = {_component(2)}; ndgpu_d = ndgpu_qq - ndgpu_c * ndgpu_c;"
    "ndgpu_a = CALL_IQ_AC(ndgpu_d > 0 ? sqrt(ndgpu_d) : 0.0, ndgpu_c, _);",
}
_TOTALS = (
    "ndgpu_a = 1; CALL_VOLUME(ndgpu_b, ndgpu_c, _);"
    f"const int ndgpu_mode = ndgpu_at[{MODE}]; if (ndgpu_mode) ndgpu_d = CALL_RADIUS_EFFECTIVE(ndgpu_mode, _);"
)
# How many sums each entry point gives.
_SUMS = {"totals": 4, "curve": 2, "detector": 1, "magnetic": 1}


def _entry(table: Any, name: str, call: str) -> str:
    declarations, column, slds = [], PARAMETERS, sld_columns(table)
    first = PARAMETERS + table.npars

    def dot(at: int) -> str:
        return f"(ndgpu_at[{at}] * ndgpu_qx + ndgpu_at[{at + 1}] * ndgpu_qy)"

    for parameter in table.kernel_parameters:
        values = [f"ndgpu_at[{at}]" for at in range(column, column + parameter.length)]
        if name == "magnetic" and column in slds:
            moments = itertools.count(first + 4 + 3 * slds.index(column), 3)
            values = [f"{value} - {dot(first)} * {dot(next(moments))} / ndgpu_qq" for value in values]
        initial = f"[] = {{{', '.join(values)}}}" if parameter.length > 1 else f" = {values[0]}"
        declarations.append(f"double ndgpu_p_{parameter.id}{initial};")
        column += parameter.length
    sums = range(_SUMS[name])
    return _ENTRY.format(
        name=name,
        width=PARAMETERS + table.nvalues - 2,
        weight=WEIGHT,
        parameters=" ".join(declarations),
        call=f"if (ndgpu_qq > 1e-16) {{ {call} }}" if name == "magnetic" else call,
        add=" ".join(f"ndgpu_{at} += ndgpu_weight * ndgpu_{'abcd'[at]};" for at in sums),
        store=" ".join(
            f"ndgpu_sums[(ndgpu_y * {len(sums)} + {at}) * ndgpu_width + ndgpu_x] = ndgpu_{at};" for at in sums
        ),
    )


def _text(info: Any) -> tuple[str, str]:
    """The model's C with our entry points in place of sasmodels' own, and which macro is for a detector."""
    whole = generate.make_source(info)["dll"]
    own, _, kernels = whole.partition("#define KERNEL_NAME")
    macros = {match[1]: match[0] for match in re.finditer(r"^#define CALL_([FI]Q\w*)\(.*", kernels, re.MULTILINE)}
    curve, detector = macros
    # The macros read a struct, whose members become variables.
    start = own.index("#define VALID(_v)")
    text = own[:start] + re.sub(r"\b_v\.", "ndgpu_p_", "\n".join([own[start:], *macros.values()]))
    text += f'\n#line 1 "the call of {info.id} with its table of parameters"\n'
    calls = {"totals": _TOTALS, "curve": _CALLS[curve], "detector": _CALLS[detector], "magnetic": _CALLS[detector]}
    return text + "".join(_entry(info.parameters, name, call) for name, call in calls.items()), detector


@functools.lru_cache(128)
def _parsed(name: str, text: str) -> Source:
    return Source(name, text)


@functools.lru_cache(256)
def _shader(source: Source, entry: str, arithmetic: Arithmetic) -> Shader:
    arrays: Any = {"ndgpu_q": "real", "ndgpu_rows": "real", "ndgpu_parts": "int", "ndgpu_sums": "real"}
    return translate(source, f"ndgpu_{entry}", arithmetic, arrays)


class TranslatedModel:
    """One C model in one precision, on one device."""

    def __init__(self, info: Any, dtype: np.dtype[Any], device: nd.Device) -> None:
        self.info, self.dtype, self.device = info, dtype, device
        is_double = dtype == np.float64
        self._arithmetic = Arithmetic("f64" if is_double else "f32", is_double and not device.has_native_f64)
        text, detector = _text(info)
        self._source = _parsed(info.id, f"#define FLOAT_SIZE {dtype.itemsize}\n{text}")
        self._is_isotropic = detector.endswith("_A")
        self.is_turned = detector in ("IQ_AC", "IQ_ABC")
        self._runners: dict[str, Runner] = {}
        # C outside the subset shows now.
        for entry in "totals", "curve", "detector":
            _shader(self._source, entry, self._arithmetic)

    def sums(self, q: Sequence[Floats], rows: Floats, counts: NDArray[np.intp]) -> Sums:
        """Sums meshes of `counts` rows each, at `[q]` or `[qx, qy]`."""
        table, zeros = self.info.parameters, np.zeros((len(counts), len(q[0])))
        if table.form_volume_parameters or self.info.valid:
            totals = self._run("totals", np.zeros((2, 1)), rows, counts)[..., 0]
        else:
            weights = np.bincount(np.repeat(np.arange(len(counts)), counts), rows[:, WEIGHT], len(counts))
            totals = np.outer(weights, [1.0, 1.0, 1.0, 0.0])
        if len(q) == 2 and table.nmagnetic and magnetisations(table, rows).any():
            return Sums(self._magnetic(np.array(q), rows, counts), zeros, totals)
        if len(q) == 2 and not self._is_isotropic:
            return Sums(self._run("detector", np.array(q), rows, counts)[:, 0], zeros, totals)
        lengths = np.hypot(*q) if len(q) == 2 else q[0]
        both = self._run("curve", np.array([lengths, 0 * lengths]), rows, counts)
        return Sums(both[:, 0], both[:, 1], totals)

    def _magnetic(self, q: Floats, rows: Floats, counts: NDArray[np.intp]) -> Floats:
        # A mesh with no magnetisation has no spin terms, whatever its neighbours have.
        is_magnetic = magnetisations(self.info.parameters, rows).any(axis=(1, 2))
        rows, first = rows.copy(), PARAMETERS + self.info.parameters.npars
        rows[~is_magnetic, first : first + 2] = 0
        return self._run("magnetic", q, *spin_terms(self.info.parameters, rows, counts))[:, 0]

    def _run(self, entry: str, q: Floats, rows: Floats, counts: NDArray[np.intp]) -> Floats:
        """The entry point's sums for each mesh and each q."""
        shader, points = _shader(self._source, entry, self._arithmetic), q.shape[1]
        if entry not in self._runners:
            self._runners[entry] = Runner(shader, self.dtype, self.device)
        sums = np.zeros((len(counts), _SUMS[entry], points))
        steps = int(np.clip(points * len(rows) // _FULL[self.device.info.kind == "cpu"], 1, _MOST_STEPS))
        starts = np.cumsum(counts) - counts
        mesh = np.repeat(np.arange(len(counts)), counts)
        edges = np.append(np.flatnonzero((np.arange(len(rows)) - starts[mesh]) % steps == 0), len(rows))
        room = min(_ROOM, self.device.limits["max_binding_size"] // 4)
        invocations = max(1, room // max(shader.words, 8))
        for first in range(0, points, invocations):
            columns = slice(first, first + invocations)
            most = max(1, min(invocations // q[0, columns].size, room // (2 * steps * rows.shape[1])))
            for part in range(0, len(edges) - 1, most):
                own = edges[part : part + most + 1]
                partial = self._launch(entry, q[:, columns], rows[own[0] : own[-1]], own - own[0], steps)
                meshes, where = np.unique(mesh[own[:-1]], return_index=True)
                sums[meshes, :, columns] += np.add.reduceat(partial, where, dtype=np.float64)
        return sums

    def _launch(self, entry: str, q: Floats, rows: Floats, edges: NDArray[np.intp], steps: int) -> Floats:
        grid = q.shape[1], len(edges) - 1
        arrays = {"q": q.astype(self.dtype), "rows": rows.astype(self.dtype), "parts": edges.astype(np.int32)}
        inputs = {f"ndgpu_{name}": nd.asarray(array, device=self.device) for name, array in arrays.items()}
        sums = nd.empty((grid[1], _SUMS[entry], grid[0]), self.dtype, device=self.device)
        self._runners[entry].run(grid, steps, inputs, {"ndgpu_sums": sums})
        return np.asarray(sums)
