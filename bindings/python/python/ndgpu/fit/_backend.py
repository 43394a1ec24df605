"""Backends."""

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

from ndgpu._ndgpu import Device, default_device
from ndgpu.fit import _data, _pdf, _shapes, _templates

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made")


class _Constructor(Generic[Arguments, Made]):
    """A class, with its `from_...` methods, whose `backend` argument is given."""

    def __init__(self, make: Callable[Arguments, Made], backend: "Backend | None" = None) -> None:
        update_wrapper(self, make, updated=())
        self._make, self._backend = make, backend

    def __get__(self, backend: "Backend | None", owner: type) -> "_Constructor[Arguments, Made]":
        return _Constructor(self._make, backend)

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Made:
        make: Callable[..., Made] = self._make
        return make(*args, **kwargs, backend=self._backend)

    def __getattr__(self, name: str) -> Callable[..., Made]:
        if not name.startswith("from_"):
            raise AttributeError(name)
        return partial(getattr(self._make, name), backend=self._backend)


class Backend:
    """A device for PDFs and data sets. `bk.Gaussian(...)` is `Gaussian(..., backend=bk)`, and so for each of them.

    `kind` is "auto", "vulkan", "metal", "dx12", "gl" or "cpu" in any letter case, or an open `Device`. `device` is an
    index or part of a name. What is left out comes from `NDGPU_BACKEND` and `NDGPU_DEVICE`. With `interactive`, a
    missing or invalid choice is asked for on the terminal.

    `Backend()` is the default device. Any choice opens a new one, whose objects don't mix with another's.
    """

    def __init__(self, kind: str | Device | None = None, device: int | str | None = None, interactive: bool = False):
        self.device: Device
        if isinstance(kind, Device):
            if device is not None:
                raise TypeError("Backend: an open Device leaves no device to choose")
            self.device = kind
        elif kind is None and device is None and not interactive:
            self.device = default_device()
        elif isinstance(device, str):
            self.device = Device(kind, interactive=interactive, name=device)
        else:
            self.device = Device(kind, device, interactive)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Backend) and self.device == other.device

    def __hash__(self) -> int:
        return hash(self.device)

    def __repr__(self) -> str:
        return f"Backend({self.device!r})"

    Gaussian = _Constructor(_shapes.Gaussian)
    Exponential = _Constructor(_shapes.Exponential)
    Polynomial = _Constructor(_shapes.Polynomial)
    Chebyshev = _Constructor(_shapes.Chebyshev)
    ExpPoly = _Constructor(_shapes.ExpPoly)
    PowerLaw = _Constructor(_shapes.PowerLaw)
    CrystalBall = _Constructor(_shapes.CrystalBall)
    Argus = _Constructor(_shapes.Argus)
    Amoroso = _Constructor(_shapes.Amoroso)
    Landau = _Constructor(_shapes.Landau)
    BreitWigner = _Constructor(_shapes.BreitWigner)
    RelativisticBreitWigner = _Constructor(_shapes.RelativisticBreitWigner)
    Voigtian = _Constructor(_shapes.Voigtian)
    DoubleCrystalBall = _Constructor(_shapes.DoubleCrystalBall)
    BifurcatedGaussian = _Constructor(_shapes.BifurcatedGaussian)
    JohnsonSU = _Constructor(_shapes.JohnsonSU)
    Bernstein = _Constructor(_shapes.Bernstein)
    GaussianDecay = _Constructor(_shapes.GaussianDecay)
    HistPDF = _Constructor(_templates.HistPDF)
    KernelDensity = _Constructor(_templates.KernelDensity)
    MorphPDF = _Constructor(_templates.MorphPDF)
    Template = _Constructor(_templates.Template)
    FormulaPDF = _Constructor(_pdf.FormulaPDF)
    InterpPDF = _Constructor(_pdf.InterpPDF)
    AddPDFs = _Constructor(_pdf.AddPDFs)
    ProdPDFs = _Constructor(_pdf.ProdPDFs)
    ConvPDFs = _Constructor(_pdf.ConvPDFs)
    DataSet = _Constructor(_data.DataSet)
    BinnedDataSet = _Constructor(_data.BinnedDataSet)
