"""Measurements: curves, detector images and SESANS."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.float64]


def _column(name: str, values: Any, shape: tuple[int, ...] | None) -> Column:
    """A number stands for each of the points, if their `shape` is given."""
    column = np.ma.asarray(values, dtype=np.float64).filled(np.nan)
    if column.ndim == 0 and shape is not None:
        column = np.full(shape, column)
    if column.ndim != 1:
        raise ValueError(f"{name} must be 1-D, not of shape {column.shape}")
    return np.asarray(column)


def _convert(data: Any, *names: str) -> None:
    for name in names:
        if (values := getattr(data, name)) is not None:
            shape = None if name == names[0] else getattr(data, names[0]).shape
            setattr(data, name, _column(name, values, shape))


@dataclass(eq=False)
class DataSet:
    """One curve. q and its resolution are in 1/Å, and `error` and `dq` are standard deviations."""

    q: Column
    intensity: Column
    error: Column | None = None
    dq: Column | None = None
    slit_length: Column | None = None
    slit_width: Column | None = None
    name: str = ""
    title: str = ""
    intensity_unit: str = ""

    def __post_init__(self) -> None:
        _convert(self, "q", "intensity", "error", "dq", "slit_length", "slit_width")


@dataclass(eq=False)
class DataSet2D:
    """A detector's pixels, flattened from arrays of any one shape. Only those that are `active` count in a fit.

    `dq_par` and `dq_perp` are the standard deviations of the resolution along q and across it, in 1/Å.
    """

    qx: Column
    qy: Column
    intensity: Column
    error: Column | None = None
    dq_par: Column | None = None
    dq_perp: Column | None = None
    active: NDArray[np.bool] | bool = True
    name: str = ""
    title: str = ""
    intensity_unit: str = ""

    def __post_init__(self) -> None:
        shape = np.shape(self.intensity)
        for name in "qx", "qy", "intensity", "error", "dq_par", "dq_perp":
            if (values := getattr(self, name)) is not None:
                if np.shape(values) not in (shape, ()):
                    raise ValueError(f"intensity has the shape {shape}, but {name} has {np.shape(values)}")
                setattr(self, name, np.broadcast_to(np.ma.asarray(values, np.float64).filled(np.nan), shape).flatten())
        if (self.dq_par is None) != (self.dq_perp is None):
            raise ValueError("give both dq_par and dq_perp, or neither")
        active = np.broadcast_to(np.asarray(self.active).astype(bool, casting="safe"), shape).ravel()
        self.active = active & np.isfinite([self.qx, self.qy, self.intensity]).all(0)

    @property
    def q(self) -> Column:
        """The length of each pixel's q."""
        return np.asarray(np.hypot(self.qx, self.qy))

    def without(self, pixels: Any) -> Self:
        """A copy in which the pixels that are true are masked too, as in `data.without(data.q < 0.01)`."""
        return replace(self, active=self.active & ~np.asarray(pixels).astype(bool, casting="safe").ravel())


@dataclass(eq=False)
class SesansData:
    """ln(P/P₀)/(tλ²) in 1/(Å² cm) at each spin-echo `length`, which is in Å as the `wavelength` is.

    The `acceptance` is the largest angle of scattering that is detected, in radians.
    """

    length: Column
    depolarisation: Column
    error: Column | None
    wavelength: Column
    acceptance: float = np.pi / 2
    name: str = ""
    title: str = ""

    def __post_init__(self) -> None:
        _convert(self, "length", "depolarisation", "error", "wavelength")


Measurement: TypeAlias = DataSet | DataSet2D | SesansData


def for_engine(data: Measurement) -> dict[str, Any]:
    """The fields of Rust's `DataSet`."""
    if isinstance(data, DataSet):
        return vars(data) | {"geometry": "curve"}
    common = {field.name: None for field in fields(DataSet)} | {"name": data.name, "title": data.title}
    if isinstance(data, SesansData):
        geometry = {"spin_echo": {"wavelength": data.wavelength, "acceptance": data.acceptance}}
        own = {"q": data.length, "intensity": data.depolarisation, "error": data.error}
        return common | own | {"intensity_unit": "", "geometry": geometry}
    columns = {"q": data.q, "intensity": data.intensity, "error": data.error, "dq": data.dq_par}
    pixels = {"qx": data.qx, "qy": data.qy, "dq_perp": data.dq_perp}
    columns, pixels = (
        {name: None if values is None else values[data.active] for name, values in each.items()}
        for each in (columns, pixels)
    )
    return common | columns | {"intensity_unit": data.intensity_unit, "geometry": {"detector": pixels}}


def unless_zero(values: Any) -> Any:
    """Files fill a column that they lack with zeros."""
    return None if values is None or not np.any(np.nan_to_num(values)) else values


def is_sasdata(data: object) -> bool:
    return any(kind.__module__.partition(".")[0] in ("sasdata", "sasmodels") for kind in type(data).__mro__)


def from_sasdata(data: Any, mask: Literal["keep", "drop"] | None = None) -> Measurement:
    """Converts a `Data1D`, `Data2D` or SESANS object of sasdata or sasmodels. `fit` does this by itself.

    `mask` says what a true pixel means. It is "keep" to sasdata, but sasmodels' `load_data` turns it to "drop".
    """

    def optional(name: str) -> Any:
        return unless_zero(getattr(data, name, None))

    def in_unit(unit: str | None, *known: str) -> None:
        if unit and unit not in known:
            raise ValueError(f"the data is in {unit}; convert it to {known[0]}")

    labels = {"name": str(getattr(data, "filename", "") or ""), "title": str(getattr(data, "title", "") or "")}
    if getattr(data, "isSesans", False):
        angle, unit = data.sample.zacceptance
        in_unit(unit, "radians", "radian", "rad")
        in_unit(data._xunit, "A")
        in_unit(data.source.wavelength_unit, "A")
        return SesansData(data.x, data.y, optional("dy"), data.source.wavelength, angle, **labels)
    in_unit(getattr(data, "_xunit", ""), "A^{-1}", "1/A", "A^-1", "1/Ang", "Å^{-1}")
    is_2d, marked = hasattr(data, "qx_data"), getattr(data, "mask", None)
    q = np.hypot(data.qx_data, data.qy_data) if is_2d else np.asarray(data.x)
    active = (q >= (getattr(data, "qmin", None) or 0)) & (q <= (getattr(data, "qmax", None) or np.inf))
    if marked is not None and np.any(marked):
        marked = np.asarray(marked, bool).reshape(q.shape)
        if mask is None and is_2d and not type(data).__module__.startswith("sasmodels"):
            if not marked.all():
                raise ValueError('say what true means in this mask, with from_sasdata(data, mask="keep") or "drop"')
            mask = "keep"
        if mask not in ("keep", "drop", None):
            raise ValueError(f'mask is "keep" or "drop", not {mask!r}')
        active &= marked if mask == "keep" else ~marked
    labels["intensity_unit"] = str(getattr(data, "_zunit" if is_2d else "_yunit", "") or "")
    if is_2d:
        widths = [optional("dqx_data"), optional("dqy_data")]
        along, across = (0 if each is None and any(w is not None for w in widths) else each for each in widths)
        return DataSet2D(data.qx_data, data.qy_data, data.data, optional("err_data"), along, across, active, **labels)  # type: ignore[arg-type]
    columns = [data.x, data.y, *map(optional, ("dy", "dx", "dxl", "dxw"))]
    picked: list[Any] = [None if each is None else np.asarray(each)[active] for each in columns]
    return replace(
        DataSet(*picked), name=labels["name"], title=labels["title"], intensity_unit=labels["intensity_unit"]
    )
