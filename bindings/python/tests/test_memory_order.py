"""Results lie in memory as NumPy's do, so `ravel` and `reshape` give a view or a copy where NumPy's would."""

import numpy as np
import pytest
from support import assert_matches

import ndgpu as nd

HOST = np.arange(48, dtype="f4").reshape(2, 4, 6) % 7
LAYOUTS = [
    "x[:, :3, :4].copy()",
    "x[:, :3, :4].copy('F')",
    "x[:, :3, :4].transpose(1, 2, 0).copy().transpose(2, 0, 1)",
    "x.copy('F')[::-1, 1:, 2:]",
]
SOURCES = """
x + 1; x * x[0]; x.T + x.T.copy(); xp.where(x > 1, x, 0); x.astype("i4"); xp.array(x); xp.copy(x); x.copy(); x.round(1)
xp.isclose(x, 1); x.clip(1, 2); xp.zeros_like(x); xp.ones_like(x, shape=(3, 2, 5)); xp.full_like(x, x[0, 0])
xp.zeros_like(x, device=x.device); xp.asarray(x.tolist()); x.copy("K"); x.copy("A"); xp.multiply.outer(x[0], x[0, 0])
xp.sort(x, 0); xp.sort(x, 1); xp.sort(x); xp.argsort(x, 0, kind="stable"); xp.argsort(x, kind="stable")
x.sum(0); x.sum(1, keepdims=True); x.mean(2); x.std(0); x.prod(1); x.max(0); x.any(1); xp.ptp(x, 0); xp.nanmean(x, 0)
x.argmin(0); x.argmax(1, keepdims=True); xp.nanargmax(x, 2); xp.count_nonzero(x, 0); xp.linalg.norm(x, axis=1)
x.cumsum(0); x.cumsum(2); x.cumprod(1); xp.cumulative_sum(x, axis=1, include_initial=True); xp.diff(x, axis=1)
xp.concatenate([x, x]); xp.concatenate([x, x], 2); xp.concatenate([x, x.copy()], 1); xp.stack([x, x])
xp.stack([x, x], 2)
xp.hstack([x, x]); xp.column_stack([x[0], x[1]]); xp.append(x, x, 1); xp.array([x, x])
xp.roll(x, 1, 1); xp.roll(x, 1); xp.roll(x, 0, 0); xp.pad(x, 1); xp.pad(x, 1, "edge"); xp.tile(x, 2); xp.tile(x, 1)
x.repeat(2, 1); x.repeat([1, 2], 0); x.take([1, 0], 2); xp.take_along_axis(x, x.argsort(1, kind="stable"), 1)
x[[1, 0]]; x[:, [1, 0]]; x[..., [1, 0]]; x[[1, 0], :, [0, 1]]; x[:, x[0] > 2]; x[x[:, 0, 0] >= 0]; x[0, :, [1, 2]]
x[0, 0][x.astype(int) % 3]; xp.searchsorted(xp.arange(5), x); xp.tril(x); xp.triu(x[0]); xp.diag(x[0, 0])
xp.argwhere(x); xp.meshgrid(x[0, 0], x[0, 1])[0]; xp.meshgrid(x[0, 0], x[0, 1], x[1, 1], indexing="ij")[1]
x[0] @ x[1].T; x @ x.mT; xp.dot(x, x[0].T); xp.outer(x, x); xp.kron(x[0], x[1]); xp.tensordot(x, x, (0, 0))
xp.vecdot(x, x); x.trace(); x[:, None] @ x.mT[None]; xp.einsum("ijk->kj", x, order="C")
xp.unique(x, return_inverse=True)[1]; x.flatten("K"); x.ravel("K"); x[::-1].ravel("K"); x.reshape(6, 4)
x.reshape(6, 4, order="A")
"""


def axes_by_stride(x):
    return sorted((axis for axis in range(x.ndim) if x.shape[axis] > 1), key=lambda axis: -abs(x.strides[axis]))


@pytest.mark.parametrize("source", SOURCES.replace("; ", "\n").strip().splitlines())
def test_a_result_has_numpys_order(source):
    for layout in LAYOUTS:
        expected, ours = (eval(source, {"xp": xp, "x": eval(layout, {"x": xp.asarray(HOST)})}) for xp in (np, nd))
        assert_matches(ours, expected, 4)
        assert axes_by_stride(ours) == axes_by_stride(expected), layout
        assert (ours.flags.c_contiguous, ours.flags.writeable) == (
            expected.flags.c_contiguous,
            expected.flags.writeable,
        )
