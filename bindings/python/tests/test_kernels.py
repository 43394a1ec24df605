"""Expressions and users' own kernels."""

import numpy as np
import pytest
from support import assert_matches

import ndgpu as nd

X, Y = np.linspace(1, 2, 6, dtype="f4").reshape(2, 3), np.array([3, 4, 5], "f4")


def test_an_elementwise_kernel_has_several_outputs():
    kernel, length = nd.ElementwiseKernel("r = hypot(x, y); x / r, s * y / r"), np.hypot(X, Y)
    assert_matches(kernel(x=nd.asarray(X), y=Y, s=2), (X / length, 2 * Y / length), 4)
    out = nd.zeros((2, 3), "f4")
    assert nd.ElementwiseKernel("x + 1")(x=X, out=out) is out
    assert_matches(out, X + 1)


def test_operators_and_functions_build_an_expression():
    x = nd.Expr.variable("x")
    slope = nd.where(x > 1.5, nd.sin(2 * x), -(x**2)).derivative("x").substitute(x="t")
    assert slope.variables == ["t"]
    assert_matches(nd.ElementwiseKernel(slope)(t=X), np.where(X > 1.5, 2 * np.cos(2 * X), -2 * X), 8)
    with pytest.raises(ValueError, match="column"):
        nd.Expr.parse("x +* 2")


def test_map_reduce_takes_named_and_written_merges():
    assert_matches(nd.MapReduceKernel("(x - y)**2")(x=X, y=Y, axis=1), ((X - Y) ** 2).sum(1), 4)
    assert_matches(nd.MapReduceKernel("x", "hypot(a, b)", 0)(x=X), np.linalg.norm(X), 4)
    ends = nd.MapReduceKernel("x, x", "minimum(a0, b0), maximum(a1, b1)", [np.inf, -np.inf])
    assert_matches(ends(x=X), (X.min(), X.max()))


def test_a_raw_kernel_runs_and_a_bad_one_is_a_shader_error():
    source = "fn kernel(id: vec3u) { y[id.x] = scale() * x[id.x]; }"
    options = {"inputs": ["x"], "outputs": ["y"], "parameters": {"scale": "f4"}, "contiguous": True}
    y = nd.zeros(3, "f4")
    nd.RawKernel(source, **options).launch(3, x=Y, y=y, scale=2)
    assert_matches(y, 2 * Y)
    with pytest.raises(nd.ShaderError):
        nd.RawKernel(source.replace("scale", "missing"), **options).launch(3, x=Y, y=y, scale=2)
