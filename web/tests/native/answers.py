"""Writes the native engine's answers as JSON, for the browser's to be compared with: `answers.py FILE`."""

import base64
import json
import os
import sys
import tempfile
from pathlib import Path

import library
import numpy as np

import ndgpu as nd


def encoded(array):
    array = np.asarray(array)
    return {"dtype": array.dtype.name, "shape": array.shape, "bytes": base64.b64encode(array.tobytes()).decode()}


def library_cases(rng):
    for calls, source, operands in [*library.kernels(rng), *library.routine_kernels(rng)]:
        bits = nd.zeros((len(calls), operands.shape[1], 4), "uint32")
        kernel = nd.RawKernel(source, inputs=["operands"], outputs=["bits"])
        kernel.launch((operands.shape[1], len(calls)), operands=nd.asarray(operands), bits=bits)
        results = [{"name": name, "dtype": library.DTYPES[result]} for name, _, result in calls]
        yield {"source": source, "operands": encoded(operands), "results": results, "bits": encoded(bits)}


def scatter(x, indices):
    y = x.copy()
    y[indices] = x[: len(indices)]
    return y


def update(x, indices):
    y = x[0].copy()
    nd.equal.at(y, indices, x[1, : len(indices)])
    return y


def expansion(x, _):
    y, mask = x.copy(), nd.real(x) > 0
    y[mask] = x[mask][::-1]
    return y


def steps(x):
    u = nd.sca.create_descriptor(x.copy())
    nd.sca.create_stepper({u: u[0, 1] + u[-1, 0]}, boundary="wrap").run(6)
    return u.arr


# page/agreement.js has the same table.
GENERATORS = {
    "map": lambda x, _: x * x + x,
    "transposing map": lambda x, _: nd.ascontiguousarray(x.T),
    "strided map": lambda x, _: x[1:, ::-3] + x[:-1, 1::3],
    "sum": lambda x, _: x.sum(),
    "column maxima": lambda x, _: x.max(axis=0),
    "row argmin": lambda x, _: x.argmin(axis=1),
    "scan": lambda x, _: nd.cumsum(x, axis=1),
    "long scan": lambda x, _: nd.cumsum(x.reshape(-1)),
    "argsort": lambda x, _: nd.argsort(x, axis=1),
    "long argsort": lambda x, _: nd.argsort(nd.tile(x.reshape(-1), 20)),
    "selection": lambda x, _: nd.top_k(nd.tile(x.reshape(-1), 2), 101)[1],
    "search": lambda x, _: nd.searchsorted(nd.asarray(np.sort(np.asarray(x[0]))), x),
    "gather": lambda x, indices: nd.take(x, indices, axis=1),
    "scatter": scatter,
    "expansion": expansion,
    "counts": lambda x, indices: nd.histogram(nd.real(x), nd.sort(indices).astype("float32") / 8)[0],
    "weights": lambda x, indices: nd.histogram(indices, 4, (-32, 32), weights=x[0, : len(indices)])[0],
    "fold": lambda x, indices: nd.maximum.reduceat(x, abs(indices)),
    "update": update,
    "contraction": lambda x, _: nd.einsum("ik,jk->ij", x, x),
    "stencil": lambda x, _: nd.sca.create_kernel(nd.sca.parse("u[-1, 0] * u[0, 1] + u[1, -1]", u=x)).execute(),
    "stepper": lambda x, _: steps(x),
}


def generator_cases(rng):
    shape = (37, 51)
    for dtype in map(np.dtype, library.DTYPES.values()):
        if dtype.kind in "iu":
            host = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
        elif dtype.kind == "c":
            host = (rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(dtype)
        else:
            host = rng.random(shape) < 0.1 if dtype.kind == "b" else rng.normal(size=shape).astype(dtype)
        x, indices = nd.asarray(host), nd.asarray(rng.integers(-30, 30, 20, "int32"))
        # SwiftShader is slow to compile barriers, so two dtypes stand for all.
        skipped = () if dtype.name in ("bool", "float64") else ("long scan", "long argsort", "selection", "counts")
        answers = {name: encoded(work(x, indices)) for name, work in GENERATORS.items() if name not in skipped}
        yield {"x": encoded(host), "indices": encoded(indices), "answers": answers}


def scattering_shaders():
    """The package has no scattering models, so the browser only compiles what a portable device generates for them."""
    device, q = nd.Device(profile="portable"), np.array([0.01, 0.02, 0.03])
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NDGPU_DUMP"] = folder
        for name in nd.sas.built_in_models():
            model = nd.sas.load_model(name, "single", device)
            for axes in [[q], [q, q]] if name in ("cylinder", "parallelepiped") else [[q]]:
                smearing = {"type": "pinhole", "dq": 0.05 * q} if name == "guinier" else None
                model.make_kernel(model.make_input(axes, smearing))().tolist()
        del os.environ["NDGPU_DUMP"]
        return [path.read_text() for path in Path(folder).glob("raw-*")]


def main(path):
    rng = np.random.default_rng(7)
    water = library.ROOT / "examples/data/water-6-31g"
    answers = {
        "operations": library.OPERATIONS,
        "functions": [*library.functions("math", "sas", *library.FEATURES)],
        "scattering": scattering_shaders(),
        "library": list(library_cases(rng)),
        "generators": list(generator_cases(rng)),
        "normal": encoded(nd.random.default_rng(7).normal(size=100)),
        "water": {name: encoded(np.load(water / f"{name}.npy")) for name in ("eri", "orbitals", "energies")},
    }
    Path(path).write_text(json.dumps(answers))


if __name__ == "__main__":
    main(*sys.argv[1:])
