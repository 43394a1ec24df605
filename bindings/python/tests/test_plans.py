"""`GPUView` and `compile_plan`."""

import array
import gc
import weakref

import numpy as np
import pytest
from support import assert_matches

import ndgpu as nd

A = np.arange(1.0, 10).reshape(3, 3)
GEMM = nd.compile_plan("ij", "ik", "kj")


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        (("", "i", "i"), nd.EinsumDotPlan),
        (("ij", "ij", "ij"), nd.EinsumDirectProductPlan),
        (("ij", "j", "i"), nd.EinsumGerPlan),
        (("i", "ij", "j"), nd.EinsumGemvPlan),
        (("ij", "ik", "kj"), nd.EinsumGemmPlan),
        (("ij", "ji", "ij"), nd.EinsumGenericPlan),
    ],
)
def test_each_class_of_plan_on_host_buffers(labels, kind, dtype):
    plan = nd.compile_plan(*labels)
    assert type(plan) is kind
    values = (A + 1j * A.T if dtype[0] == "c" else A).astype(dtype)
    c, a, b = ([values[0, :1], values[1], values][len(each)].copy() for each in labels)
    expected = 2 * c + 3 * np.einsum("{1},{2}->{0}".format(*labels), a, b)
    plan.execute(2, c, 3, a, b)
    np.testing.assert_array_equal(c, expected)


def test_lists_give_one_run_for_each_triple():
    outputs = [np.full((3, 3), np.nan), np.zeros((3, 3))]
    GEMM.execute(0, outputs, 1, [A, A.T], [A, A])
    np.testing.assert_array_equal(outputs, [A @ A, A.T @ A])
    with pytest.raises(ValueError, match="lengths"):
        GEMM.execute(0, outputs, 1, [A], [A])
    with pytest.raises(TypeError):
        GEMM.execute(0, outputs[0], 1, A.astype("f4"), A)


def test_copy_transfers_only_when_told_to():
    a, c = A.copy(), np.zeros((3, 3))
    a_view, c_view = nd.GPUView(a, nd.COPY), nd.GPUView(c, nd.COPY)
    a *= 2
    GEMM.execute(0, c_view, 1, a_view, a_view)
    assert not c.any()
    c_view.update_D2H()
    np.testing.assert_array_equal(c, A @ A)
    a_view.update_H2D()
    assert_matches(a_view.array(), 2 * A)


def test_map_keeps_both_sides_in_step_and_spares_the_gaps():
    whole = np.ones((3, 6))
    view = nd.GPUView(whole[::-1, ::2], nd.MAP)
    whole[::-1, ::2] = A
    GEMM.execute(1, view, 1, view, view)
    np.testing.assert_array_equal(whole[::-1, ::2], A + A @ A)
    assert (whole[:, 1::2] == 1).all()


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_large_mapped_views_may_overlap_and_repeat(dtype):
    whole = np.random.default_rng(0).integers(-3, 4, (200, 161)).astype(dtype)
    parts = [whole[:160, 1:], whole[:39:-1, :160], whole[20:180, :160].T]
    c, a, b = (nd.GPUView(part, nd.MAP) for part in parts)
    apart = np.zeros((160, 160), dtype)
    GEMM.execute(0, nd.GPUView(apart, nd.MAP), 1, a, b)
    np.testing.assert_array_equal(apart, parts[1] @ parts[2])
    for right, host in (b, parts[2]), (c, parts[0]):
        expected = whole.copy()
        expected[:160, 1:] -= parts[1] @ host
        GEMM.execute(1, c, -1, a, right)
        np.testing.assert_array_equal(whole, expected)


def test_any_buffer_serves_and_a_read_only_one_is_only_an_input():
    numbers, total = array.array("d", [1, 2, 3]), array.array("d", [0])
    frozen = nd.GPUView(memoryview(numbers).toreadonly()[::-1], nd.MAP)
    nd.compile_plan("", "i", "i").execute(0, total, 1, frozen, nd.GPUView(numbers, nd.COPY))
    assert total[0] == 10
    with pytest.raises(ValueError, match="read-only"):
        nd.compile_plan("i", "i", "i").execute(0, frozen, 1, numbers, numbers)
    with pytest.raises(BufferError):
        numbers.append(4)
    with pytest.raises(TypeError):
        nd.GPUView([1.0], nd.COPY)


def test_a_view_describes_its_buffer_and_keeps_it_alive():
    host = np.zeros((2, 3), "c8", order="F")
    view, alive = nd.GPUView(host, nd.GPUViewMode.COPY), weakref.ref(host)
    del host
    gc.collect()
    assert alive() is not None
    assert (view.dims(), view.strides(), view.dim(-1), view.stride(0)) == ([2, 3], [8, 16], 3, 8)
    assert (view.rank(), view.size(), len(view), view.itemsize(), view.fmt_spec()) == (2, 6, 6, 8, "Zf")
    assert (view.mode.name, view.mode.value) == ("COPY", 0)
    for axis in (2, -3):
        with pytest.raises(IndexError):
            view.dim(axis)
    with pytest.raises(ValueError, match="DEVICE_TENSOR"):
        nd.GPUView(A, nd.DEVICE_TENSOR)
    del view
    assert alive() is None
