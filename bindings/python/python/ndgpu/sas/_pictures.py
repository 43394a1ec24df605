"""The plots that need images, by matplotlib."""

import io
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from ndgpu._files import Path
from ndgpu._ndgpu import write_whole
from ndgpu.sas._sasmodels import require

# The most cells along each side of an image.
_CELLS = 512


def save_figure(figure: Any, path: Path) -> None:
    kind = os.path.splitext(path)[1].lower().removeprefix(".")
    if kind not in ("png", "svg"):
        raise ValueError(f"cannot write {os.fspath(path)}: a plot is saved as .png or .svg")
    figure.savefig(picture := io.BytesIO(), format=kind)
    write_whole(os.fsdecode(path), picture.getvalue())


def _edges(centres: Any, pixels: int) -> Any:
    """A cell for each column of a regular grid, and otherwise cells a little larger than the pixels."""
    distinct = np.unique(centres)
    step = np.ptp(distinct) / min(max(1, int(0.8 * np.sqrt(pixels))), _CELLS) or 1e-3
    if 1 < len(distinct) <= min(_CELLS, 4 * np.sqrt(pixels)):
        step = max(np.median(np.diff(distinct)), np.ptp(distinct) / _CELLS)
    return distinct[0] + step * (np.arange(round(np.ptp(distinct) / step) + 2) - 0.5)


def detector_figure(curves: Sequence[Any], title: str) -> Any:
    """A row for each detector: the data, the fit on the same scale, and the residuals."""
    require("plots of 2-D data", "matplotlib")
    from matplotlib.colors import CenteredNorm, LogNorm, Normalize
    from matplotlib.figure import Figure

    figure = Figure((13, 0.6 + 3.8 * len(curves)), layout="constrained")
    figure.suptitle(title, parse_math=False, wrap=True, fontsize="medium")
    for curve, row in zip(curves, figure.subplots(len(curves), 3, squeeze=False), strict=True):
        edges = [_edges(axis, len(axis)) for axis in (curve.qx, curve.qy)]
        counts = np.ma.masked_equal(np.histogram2d(curve.qx, curve.qy, edges)[0], 0)
        positive = curve.fit[curve.fit > 0]
        scale = (
            LogNorm(positive.min(), max(positive.max(), curve.intensity.max()), True) if positive.size else Normalize()
        )
        panels = [
            (curve.name, curve.intensity, scale, "viridis"),
            ("fit", curve.fit, scale, "viridis"),
            ("I - fit" if curve.error is None else "(I - fit) / dI", curve.residuals, CenteredNorm(), "RdBu_r"),
        ]
        for axes, (label, values, norm, colours) in zip(row, panels, strict=True):
            means = np.histogram2d(curve.qx, curve.qy, edges, weights=values)[0] / counts
            mesh = axes.pcolormesh(*edges, means.T, norm=norm, cmap=colours, rasterized=True)
            axes.set(xlabel="qx (1/Å)", ylabel="qy (1/Å)", aspect="equal")
            axes.set_title(label, parse_math=False)
            figure.colorbar(mesh, ax=axes, shrink=0.85)
    return figure
