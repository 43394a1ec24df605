"""The manual's examples run, and the module is described."""

import re
import runpy

import numpy as np
import pytest
from support import ROOT

import ndgpu as nd


def test_the_manuals_examples_run():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL):
        exec(example, names)
    np.testing.assert_array_equal(names["product"], 2 * np.eye(3))
    np.testing.assert_allclose(np.asarray(names["total"]), (names["host"] ** 2).sum(axis=0), rtol=1e-5)


def test_the_stencil_examples_run():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/stencils.md").read_text(), re.DOTALL):
        exec(example, names)
    assert names["x"].tolist() == [0.5, 2, 3, 2, 0.5] and names["trace"][-1, 0] == names["u"].arr[100, 150] != 0


def test_the_random_examples_run():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/random.md").read_text(), re.DOTALL):
        exec(example, names)
    assert names["first"].tolist() == names["again"].tolist() and abs(names["waits"].mean() - 6) < 0.1


def test_the_scipy_example_runs():
    names = {}
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/scipy.md").read_text(), re.DOTALL)[0], names)
    np.testing.assert_allclose(names["centres"], [(14.5, 19.5), (44.5, 39.5)])


def test_every_public_function_has_a_docstring():
    functions = {name: getattr(nd, name) for name in nd.__all__ if callable(getattr(nd, name))}
    assert [name for name, function in functions.items() if not function.__doc__] == []


def test_the_list_of_what_is_missing_is_fresh():
    page = runpy.run_path(ROOT / "scripts/missing.py")["page"]()
    committed = (ROOT / "docs/missing.md").read_text()
    if f"NumPy {np.__version__}" not in committed:
        pytest.skip("the page compares with the NumPy of scripts/requirements.txt")
    assert page == committed, "run scripts/generate"
