"""A C extension shares arrays with Python, through the one engine in the process."""

import importlib.util
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from support import assert_matches

import ndgpu as nd


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    library = tmp_path_factory.mktemp("extension") / "extension.so"
    flags = ["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-I", nd.get_include()]
    flags += ["-isystem", sysconfig.get_path("include")]
    flags += ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else []
    subprocess.run(["cc", *flags, Path(__file__).with_name("extension.c"), "-o", library], check=True)
    return importlib.util.module_from_spec(importlib.util.spec_from_file_location("extension", library))


def test_an_array_crosses_both_ways_without_a_copy(extension):
    x = nd.asarray(np.arange(6.0))
    before = x.device.stats()
    view = extension.same(x[::-2])
    assert x.device.stats() == before
    assert (view.mode, view.dims(), view.strides()) == (nd.DEVICE_TENSOR, [3], [-16])
    view.array()[0] = -1
    assert_matches(x, np.array([0.0, 1, 2, 3, 4, -1]))


def test_the_extensions_own_array_serves_a_plan(extension):
    host = np.arange(9.0).reshape(3, 3)
    square, result = extension.square(nd.asarray(host)), np.zeros((3, 3))
    nd.compile_plan("ij", "ik", "kj").execute(0, result, 1, square, host)
    np.testing.assert_array_equal(result, host @ host @ host)


def test_mistakes_raise_and_no_handle_is_left(extension):
    with pytest.raises(TypeError, match="ndgpu array"):
        extension.same(np.ones(2))
    with pytest.raises(ValueError, match="matmul"):
        extension.square(nd.ones((2, 3)))
    extension.square(nd.ones((2, 2)))
    assert extension.live_handles() == 0
