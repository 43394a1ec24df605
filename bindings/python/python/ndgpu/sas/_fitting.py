"""Least-squares fits."""

import json
import math
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ndgpu import _ndgpu
from ndgpu._files import Path
from ndgpu.sas._data import Column, DataFile, DataSet, read
from ndgpu.sas._environment import has_double
from ndgpu.sas._models import Model, load_model

Data: TypeAlias = Path | DataFile | DataSet


@dataclass(frozen=True, eq=False)
class FittedCurve:
    """The points of one data set that were used, in order of q, with the smeared model and (data - fit) / error."""

    name: str
    q: Column
    intensity: Column
    error: Column | None
    intensity_unit: str
    smearing: str
    fit: Column
    residuals: Column
    chi2: float


class FitResult:
    """What `fit` found. It prints as a table.

    `status` is "converged", "at_bound", "singular", "not_converged" or "stopped". `values` has every parameter, and
    `errors` those that `varied`, in the order of `covariance`. An error that the fit cannot give is NaN.
    """

    def __init__(self, handle: _ndgpu.SasFit) -> None:
        self._handle = handle
        report = json.loads(handle.to_json())
        parameters = report["parameters"]
        self.status: str = report["status"]
        self.chi2: float = report["chi2"]
        self.degrees_of_freedom: int = report["degrees_of_freedom"]
        self.iterations: int = report["iterations"]
        self.warnings: list[str] = report["warnings"]
        self.varied: list[str] = report["varied"]
        self.values: dict[str, Any] = {name: parameter["value"] for name, parameter in parameters.items()}
        for name, settings in report["dispersity"].items():
            if settings["type"] == "array":
                self.values[name] = (settings["values"], settings["weights"])
            else:
                self.values |= {
                    f"{name}_pd_{setting}": value for setting, value in settings.items() if value is not None
                }
        self.covariance: Column = np.array(report["covariance"], dtype=float).reshape((len(self.varied),) * 2)
        self.errors: dict[str, float] = dict(zip(self.varied, map(math.sqrt, self.covariance.diagonal()), strict=True))
        self.curves = [
            FittedCurve(**{key: _as_column(item) for key, item in curve.items()}) for curve in report["curves"]
        ]

    def save(self, path: Path) -> None:
        """Writes .json, the curves as .csv, or a plot as .png or .svg, whole or not at all."""
        self._handle.save(path)

    def to_json(self) -> str:
        """What `save` writes to a .json file."""
        return self._handle.to_json()

    def __repr__(self) -> str:
        return str(self._handle)


def _as_column(item: Any) -> Any:
    return np.array(item, dtype=float) if isinstance(item, list) else item


def _names(names: str | Iterable[str]) -> list[str]:
    if isinstance(names, int):
        raise TypeError(f"expected a name, not {names}; to take a curve by position, index what load_data gives")
    return [names] if isinstance(names, str) else list(names)


def _ends(low: float | None, high: float | None) -> tuple[float, float]:
    return -math.inf if low is None else low, math.inf if high is None else high


def fit(
    data: Data | Iterable[Data],
    model: Path | Model,
    *,
    start: Mapping[str, Any] | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    fixed: Mapping[str, Any] | Iterable[str] = (),
    separate: Iterable[str] = (),
    dataset: str | Iterable[str] = (),
    joint: bool = False,
    q_min: float = 0.0,
    q_max: float = math.inf,
    resolution: str | None = "file",
    cutoff: float = 0.0,
    max_iterations: int = 200,
    search: bool = True,
    progress: Callable[[int, float], object] | None = None,
) -> FitResult:
    """Finds the least χ², and warns unless it ends well.

    `data` is a file, a `DataSet`, or a list of them to fit jointly. From a file with several curves, name the
    `dataset` or ask for a `joint` fit. A `model` given as text or a path runs in float64 where that is native.

    Unless `fixed`, whatever has a `start` or `bounds` varies, and so does every other parameter apart from SLDs,
    angles and widths such as `radius_pd`. `fixed` has values, or only names. The parameters that are `separate` take a
    value of their own in each curve. `resolution` is "file", None, a dq/q such as "5%", or "slit=0.117".

    It scans the sizes that vary, and refines the best starts as well as yours. With `search=False` it only goes
    downhill from yours.

    `progress` gets the number of iterations and χ². If it returns true, the fit stops with the best values so far.
    """
    if not isinstance(resolution, str | None):
        raise TypeError(
            f'write the resolution as text, such as "5%" for dq/q or "slit=0.117", not {resolution!r:.60}; '
            "for a dq at each point, give it to a DataSet"
        )
    for name, value in [*(start or {}).items(), *(fixed.items() if isinstance(fixed, Mapping) else ())]:
        if isinstance(value, tuple | list) and any(np.ndim(item) == 0 for item in value):
            raise TypeError(f"{name} must be a number or (values, weights); write its two ends in `bounds`")
    for name, ends in (bounds or {}).items():
        if np.array(ends, dtype=object).shape != (2,):
            raise TypeError(f"write the bounds of {name} as (low, high), with None for an open end, not {ends!r}")
    items = [data] if isinstance(data, str | os.PathLike | DataFile | DataSet) else list(data)
    sets: list[DataSet] = []
    for item in items:
        if isinstance(item, DataSet):
            sets.append(item)
            continue
        if not isinstance(item, str | os.PathLike | DataFile):
            raise TypeError(f"data is a file or a DataSet(q, intensity, error, dq), not {type(item).__name__}")
        file = item if isinstance(item, DataFile) else read(item, None, None, None, False)
        which = _names(dataset) if len(file) > 1 or len(items) == 1 else []
        sets += [file[place] for place in file._handle.choose(which, joint)]
    if isinstance(model, str | os.PathLike):
        model = load_model(os.fspath(model), dtype="double" if has_double() else "single")

    options = {
        "start": list((start or {}).items()),
        "bounds": [(name, *_ends(*ends)) for name, ends in (bounds or {}).items()],
        "fixed": list(fixed.items()) if isinstance(fixed, Mapping) else [(name, None) for name in _names(fixed)],
        "separate": _names(separate),
        "q": (q_min, q_max),
        "resolution": resolution or "none",
        "cutoff": cutoff,
        "max_iterations": max_iterations,
        "search": bool(search),
    }
    result = FitResult(_ndgpu.SasFit(model._handle, sets, options, progress))
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=2)
    return result
