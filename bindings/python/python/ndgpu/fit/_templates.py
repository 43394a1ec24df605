"""PDFs that come from samples."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from ndgpu._arguments import ArrayLike
from ndgpu._ndgpu import FitPdf, Parameter
from ndgpu.fit._data import BinnedDataSet, DataSet
from ndgpu.fit._pdf import PDF, device_of_parts, handles
from ndgpu.fit._resident import device_of

if TYPE_CHECKING:
    from ndgpu.fit._backend import Backend


class HistPDF(PDF):
    """The density that is flat in each bin of a histogram, and zero beyond. The histogram is taken as exact."""

    _has_errors = False

    def __init__(self, name: str, histogram: BinnedDataSet, *, backend: Backend | None = None) -> None:
        if not isinstance(histogram, BinnedDataSet):
            advice = "`make_binned` and `BinnedDataSet.from_hist` give one"
            raise TypeError(f"expected a BinnedDataSet, not {type(histogram).__name__}; {advice}")
        device = histogram._handle.device() if backend is None else device_of(backend)
        self._handle = FitPdf.histogram(device, name, histogram._handle, self._has_errors)


class Template(HistPDF):
    """A `HistPDF` whose bins have statistical errors, which a fit counts.

    That needs the cost "bml" or "beml", and data whose edges are among the template's.
    """

    _has_errors = True


class MorphPDF(PDF):
    """The PDF that is each of `pdfs` where `parameter` has its key, and a weighted sum of them elsewhere.

    The weights follow a natural cubic spline, or straight lines, and go on straight beyond the ends.
    """

    def __init__(
        self,
        name: str,
        parameter: Parameter,
        pdfs: Mapping[float, PDF],
        method: Literal["spline", "linear"] = "spline",
        *,
        backend: Backend | None = None,
    ) -> None:
        parts = handles(list(pdfs.values()))
        placed = list(zip(pdfs, parts, strict=True))
        self._handle = FitPdf.morph(device_of_parts(backend, parts), name, parameter, placed, method)


class KernelDensity(PDF):
    """A Gaussian kernel estimate from a sample, which may be a data set with weights.

    The kernel's standard deviation is `bandwidth`, or else follows Scott's rule. With `mirror`, what falls outside the
    bounds of `x` is reflected back in, which suits a sample that was cut there.
    """

    def __init__(
        self,
        name: str,
        x: Parameter,
        sample: DataSet | ArrayLike,
        bandwidth: float | None = None,
        *,
        mirror: bool = False,
        backend: Backend | None = None,
    ) -> None:
        events = sample if isinstance(sample, DataSet) else DataSet.from_array(sample, x, backend=backend)
        found = FitPdf.kernel_density(name, x, events._handle, bandwidth, mirror)
        self._handle = found if backend is None else found.to_device(device_of(backend))
