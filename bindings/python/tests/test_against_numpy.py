"""The same source runs under NumPy and under ndgpu, on arrays and views that Hypothesis draws."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support import DTYPES, IS_FULL_RUN, assert_matches

import ndgpu as nd

REAL = [name for name in DTYPES if name[0] != "c"]
# Each example may compile a shader, and there are many sources.
few = settings(max_examples=40 if IS_FULL_RUN else 3)


@st.composite
def views(draw, shapes, dtypes=DTYPES):
    """A NumPy view and ours of it: permuted, strided or reversed. The values are small, and sums of them exact."""
    shape, dtype = draw(shapes), np.dtype(draw(st.sampled_from(dtypes)))
    generator = np.random.default_rng(draw(st.integers(0, 1 << 16)))
    steps = generator.choice([1, 1, 2, -1], len(shape))
    order = generator.permutation(len(shape))
    stored = [shape[axis] * abs(steps[axis]) for axis in order]
    values = generator.integers(0 if dtype.kind in "bu" else -4, 2 if dtype.kind == "b" else 5, [2, *stored])
    base = np.asarray(values[0] + 1j * values[1] if dtype.kind == "c" else values[0]).astype(dtype)
    index = (*(slice(None, None, int(step)) for step in steps), ...)
    return tuple(x.transpose(np.argsort(order))[index] for x in (base, nd.asarray(base)))


def compare(source, ulps=0, scale=0, **pairs):
    """Runs statements and a last expression under both. If NumPy raises, so must ndgpu."""
    *statements, last = source.split("; ")

    def run(side, xp):
        names = {"xp": xp} | {name: pair[side] for name, pair in pairs.items()}
        exec("\n".join(statements), names)
        return eval(last, names)

    try:
        with warnings.catch_warnings(action="ignore"):
            expected = run(0, np)
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        kind = next(kind for kind in (TypeError, IndexError, OverflowError, ValueError) if isinstance(error, kind))
        with pytest.raises(kind):
            np.asarray(run(1, nd))
    else:
        assert_matches(run(1, nd), expected, ulps, scale)


def shapes(least=0, most=3, shortest=0):
    return arrays.array_shapes(min_dims=least, max_dims=most, min_side=shortest, max_side=5)


@pytest.mark.parametrize("operator", ["+", "-", "*", "/", "//", "%", "&", "|", "^", "<<", ">>", "<", "==", ">="])
@few
@given(data=st.data())
def test_operators_broadcast_and_promote(operator, data):
    first, second = data.draw(arrays.mutually_broadcastable_shapes(num_shapes=2, max_side=4)).input_shapes
    dtypes = REAL if operator == "/" else DTYPES
    x, y = data.draw(views(st.just(first), dtypes)), data.draw(views(st.just(second), dtypes))
    compare(f"x {operator} y", 1, x=x, y=y)
    compare(f"x {operator} y", 1, x=(x[0], x[0]), y=y)
    number = data.draw(st.sampled_from([True, 3, -2, 300, 0.5, np.float32(2), np.float64(2), np.int8(3)]))
    compare(f"n {operator} x", 1, x=x, n=(number, number))
    if first:
        compare(f"x {operator}= y; x" if operator not in ("<", "==", ">=") else f"x {operator} 1j", 1, x=x, y=(2, 2))


UFUNCS = sorted(
    name for name in nd.__all__ if isinstance(getattr(nd, name), nd.ufunc) and getattr(nd, name).__name__ == name
)


@pytest.mark.parametrize("name", [name for name in UFUNCS if hasattr(np, name)])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "u1", "i4", "i8"])
def test_ufuncs_agree_on_special_values(name, dtype):
    floats = [-np.inf, -2.5, -1, -0.0, 0, 0.5, 1, 3, 20, np.inf, np.nan]
    # NumPy's reciprocal of an integer zero is whatever the processor's cast of infinity gives.
    integers = [1, 2, 7, 100] if name == "reciprocal" else [0, 1, 2, 7, 100]
    values = np.array(floats if dtype[0] == "f" else integers, dtype)
    x, y = ((host, nd.asarray(host)) for host in (values, values[:, None]))
    compare(f"xp.{name}({'x, y' if getattr(nd, name).nin == 2 else 'x'})", 8, x=x, y=y)


@given(data=st.data())
def test_basic_indexing_reads_and_writes(data):
    x = data.draw(views(shapes(), ["f4", "u1", "c16"]))
    index = data.draw(arrays.basic_indices(x[0].shape, allow_newaxis=True))
    compare("x[i]", x=x, i=(index, index))
    compare("x[i] = xp.flip(x[i]) + 1; x", x=x, i=(index, index))


@given(data=st.data())
def test_advanced_indexing_reads_and_writes(data):
    x = data.draw(views(shapes(1, shortest=1), ["f4", "i2"]))
    picks = data.draw(arrays.integer_array_indices(x[0].shape, result_shape=shapes(1, 2)))
    forms = [lambda pick: pick, lambda pick: pick.tolist(), lambda _: slice(None, None, -1), lambda _: -1]
    index = tuple(data.draw(st.sampled_from(forms))(pick) for pick in picks)
    compare("x[i]", x=x, i=(index, index))
    compare("x[i] = 7; x", x=x, i=(index, index))
    compare("x[x > 1] *= 2; x[x < 4]", x=x)


@pytest.mark.parametrize(
    "name",
    [
        *("sum", "mean", "var", "std", "min", "max", "argmin", "argmax", "any", "all", "count_nonzero", "ptp"),
        *("nansum", "nanmean", "nanvar", "nanmax", "nanargmin", "median", "linalg.norm"),
    ],
)
@few
@given(x=views(shapes(1, shortest=1)), axis=st.sampled_from([None, 0, -1, 2]), keepdims=st.booleans())
def test_reductions(name, x, axis, keepdims):
    compare(f"xp.{name}(x, axis={axis}, keepdims={keepdims})", 16, 1, x=x)


SOURCES = """
x.T, x.mT, x.swapaxes(0, 1), xp.moveaxis(x, 0, -1), x.transpose(1, 0), xp.expand_dims(x, (0, 2)).squeeze(0)
x.reshape(-1), x.reshape(x.shape[::-1], order="F"), x.ravel("F"), x.flatten(), x.ravel("K")
xp.concatenate([x, x > 0], 1), xp.stack([x, x], -1), xp.vstack([x, x[0]]), xp.hstack([x, x]), xp.append(x, 1)
xp.column_stack([x, x[:, 0]]), xp.array([x[0], x[-1]]), xp.asarray([x[0, 0], 2.5])
xp.array_split(x, 3), xp.split(x, [1, 2], axis=1), xp.unstack(x, axis=1)
xp.roll(x, (1, -2), (0, 1)), xp.roll(x, 3), xp.tile(x, (2, 1, 2)), x.repeat(2, 1), xp.flipud(x), xp.fliplr(x)
x.repeat(xp.arange(len(x)), 0)
xp.pad(x, 2, constant_values=1), xp.pad(x, ((1, 0), (0, 7)), "reflect"), xp.pad(x, (1, 2), "wrap")
xp.tril(x), xp.triu(x, 1), xp.diag(x), xp.diag(x[0], -1), x.diagonal(1), x.trace()
xp.sort(x), xp.sort(x, None), x.argsort(0, kind="stable")
x.sort(0); x
xp.unique(x, return_index=True, return_inverse=True, return_counts=True)
xp.searchsorted(xp.sort(x[0]), x, side="right")
x.nonzero(), xp.flatnonzero(x), xp.argwhere(x), xp.where(x), xp.where(x > 0, x, 1)
x.take([0, -1], 1), xp.take(x, [[0]]), xp.take_along_axis(x, xp.zeros((1, x.shape[1]), int), 0)
x.cumsum(), x.cumprod(0), xp.cumulative_sum(x, axis=1, include_initial=True), xp.diff(x, prepend=x[:, :1])
x.prod(0), x.sum(dtype="c16"), x.sum(1, initial=1, where=x != 1), xp.add.reduce(x), xp.add.accumulate(x, 1)
x @ x.T, x.dot(x[0]), xp.inner(x, x), xp.vdot(x, x), xp.vecdot(x, x), xp.tensordot(x, x, ([0], [0]))
xp.outer(x, x[0]), xp.kron(x, x), xp.multiply.outer(x[0], x[0])
x.real, x.imag, x.conj(), x.astype("c8"), x.astype(bool), x.copy().view("u1")
x.clip(1, 3), xp.clip(x, None, 2), x.clip(min=x[0])
(x.real / 3).astype("f8").round(2), (x.real * 7).astype("i4").round(-1), xp.rint(x), xp.fabs(x.real)
xp.isclose(x, 1.0), xp.isclose(x, x[0], atol=1)
xp.zeros_like(x), xp.ones_like(x, "f4"), xp.full_like(x, 1, shape=3), xp.full((2, *x.shape), x)
xp.meshgrid(x[0], x[:, 0]), xp.meshgrid(x[0], x[:, 0], sparse=True), xp.broadcast_arrays(x, x[0])
y = xp.zeros(x.shape, "c16"); xp.multiply(x, 2, out=y, where=x != 2); xp.add(y, x, y); y
y = xp.zeros(x.shape[1], "c16"); x.sum(0, out=y); xp.copyto(y, 5, where=y == 0); y, xp.add(x, 1, dtype="c16")
x[0, 0], x[-1, -1] = x[-1, -1], x[0, 0]; x
row = x[x[:, 0].argmax()]; row[...] = 1; x
total = x.sum(); before = total; total += 0.5; before, total
xp.fill_diagonal(x[:2, :2], 1); x[-1] = [1] * x.shape[1]; x
xp.histogram(x.real * 1.0, 3), xp.histogram(x.real * 1.0, [-9, 0, 1, 9]), xp.bincount((x != 0).sum(0), minlength=2)
"""


@pytest.mark.parametrize("source", SOURCES.strip().splitlines())
@few
@given(x=views(shapes(2, 2, shortest=1), ["f4", *DTYPES]))
def test_functions_of_a_matrix(source, x):
    compare(source, 2, x=x)


@pytest.mark.parametrize(
    "source",
    [
        "xp.arange(5), xp.arange(1, 2, 0.25), xp.arange(9, 0, -2, dtype='u1'), xp.arange(np.int32(3) + 0.5)",
        "xp.linspace(0, 1), xp.linspace(1j, 2, 4, endpoint=False), xp.logspace(0, 2, 3)",
        "xp.eye(2, 3, 1), xp.identity(2, 'i1'), xp.full(2, np.float32(3)), xp.ones((2, 3), order='F').ravel('K')",
        "xp.array(1, ndmin=2), xp.asarray(np.arange(3, dtype='>i4'), 'i4'), xp.asarray(range(3)), xp.array([])",
        "xp.ones(2) * 10**40, xp.sqrt(2), xp.ones(2)[[]], xp.ones(2)[True], xp.arange(3)[-(10**30) : 10**30]",
        "xp.unique(xp.asarray([xp.nan, 1, xp.nan, 1]), True, True, True), xp.unique([xp.nan, 0, xp.nan])",
        "xp.arange(12).reshape(3, 4)[xp.ix_([0, 2], [1, 3])], divmod(xp.arange(5), 3), 2 ** xp.arange(3)",
    ],
)
def test_creation_and_corners(source):
    compare(source, 2, np=(np, np))
