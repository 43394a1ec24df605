"""The programs of the benchmark and the examples, with only their import changed."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import ndgpu as nd

ROOT = Path(__file__).parents[3]
# Large enough to fuse as large arrays do, and where that is a matter of the side, not a multiple of four.
SIZES = {"asian_option": 1 << 16, "implied_volatility": 1 << 15, "kmeans": 4096, "neural_net": 1024, "plasma": 1 << 15}


def load(source):
    names = {}
    exec(source, names)
    return names


@pytest.mark.parametrize("path", sorted((ROOT / "benches/programs").glob("*.py")), ids=lambda path: path.stem)
def test_a_program_gives_what_it_does_in_numpy(path):
    source, size = path.read_text(), SIZES.get(path.stem, 190)
    theirs, ours = load(source), load(source.replace("import numpy as np", "import ndgpu as np"))
    expected = theirs["run"](size)
    tolerance = theirs.get("TOLERANCE", 1e-9) * np.abs(expected).max()
    np.testing.assert_allclose(nd.asnumpy(ours["run"](size)), expected, rtol=0, atol=tolerance)


def test_hartree_fock_finds_the_energy_of_pyscf(capsys):
    folder = ROOT / "examples/data/water-6-31g"
    load((ROOT / "examples/hartree_fock.py").read_text())["main"](folder)
    expected = json.loads((folder / "expected.json").read_text())["hartree_fock_hartree"]
    assert float(capsys.readouterr().out.split()[-1]) == pytest.approx(expected, abs=1e-9)


def test_explain_shows_the_kernels_of_large_arrays_and_why_they_end():
    x = nd.exp(nd.linspace(0, 1, 1 << 24))
    text = x.device.explain(lambda: (float(x.sum()), float(x.max())))
    assert re.findall(r"^\w+|has computed it", text, re.MULTILINE) == ["reduce", "map", "has computed it", "reduce"]


def test_arithmetic_on_python_numbers_needs_no_kernel():
    before = nd.default_device().stats()["dispatches"]
    assert float(nd.sqrt(9) * nd.exp(-9 / 1000)) == pytest.approx(np.sqrt(9) * np.exp(-9 / 1000), rel=1e-15)
    assert nd.default_device().stats()["dispatches"] == before
