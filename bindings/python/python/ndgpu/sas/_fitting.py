"""Least-squares fits."""

import math
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ndgpu import _ndgpu
from ndgpu._estimates import Estimates
from ndgpu._files import Path
from ndgpu.sas._data import DataFile, read
from ndgpu.sas._environment import has_double
from ndgpu.sas._models import Model, load_model
from ndgpu.sas._pictures import detector_figure, save_figure
from ndgpu.sas._posterior import Posterior, sample
from ndgpu.sas._sets import Column, Measurement, for_engine, from_sasdata, is_sasdata

Data: TypeAlias = Path | DataFile | Measurement


@dataclass(frozen=True, eq=False)
class FittedCurve:
    """The points of one data set that were used, in order of q, with the smeared model and (data - fit) / error.

    Pixels also have `qx` and `qy`. For SESANS, `q` is the spin-echo length. `chi2` includes the `weight`.
    """

    name: str
    q: Column
    intensity: Column
    error: Column | None
    intensity_unit: str
    smearing: str
    fit: Column
    residuals: Column
    chi2: float
    weight: float = 1.0
    model: str = ""
    qx: Column | None = None
    qy: Column | None = None


class FitResult(Estimates[_ndgpu.SasFit]):
    """What `fit` found. It prints as a table.

    `status` is "converged", "at_bound", "singular", "not_converged" or "stopped". `values` has every parameter, and
    `errors` those that `varied`, in the order of `covariance`. An error that the fit cannot give is NaN.
    """

    status: str
    chi2: float
    degrees_of_freedom: int
    iterations: int
    warnings: list[str]
    varied: list[str]

    def __init__(self, handle: _ndgpu.SasFit) -> None:
        super().__init__(handle)
        self.values: dict[str, Any] = {
            name: int(value) if name.endswith("_pd_n") else value for name, value in handle.values()
        }
        self.curves = [FittedCurve(**{key: _as_column(item) for key, item in each.items()}) for each in handle.curves()]

    def propagate(self, formula: str) -> tuple[float, float]:
        """The value and the error, to first order, of a formula of the parameters such as "radius + thickness"."""
        return self._handle.propagate(formula)

    def sample(
        self,
        steps: int = 1000,
        *,
        walkers: int | None = None,
        burn: int | None = None,
        seed: int | None = None,
        progress: bool = True,
    ) -> Posterior:
        """Samples exp(-χ²/2) within the bounds by ensemble MCMC, for `steps` after a `burn` of a quarter as many.

        The walkers move in two halves, each in one call of the kernel. It warns if the chain is too short to trust.
        """
        return sample(self._handle, steps, walkers, burn, seed, progress)

    def save(self, path: Path) -> None:
        """Writes .json, the curves as .csv, or a plot as .png or .svg, whole or not at all.

        If all the data is 2-D, the plot has images of the data, the fit and the residuals.
        """
        is_plot = os.path.splitext(path)[1].lower() in (".png", ".svg")
        if is_plot and all(curve.qx is not None for curve in self.curves):
            title = f"{self.curves[0].model}:  " + ",  ".join(self._handle.notes())
            save_figure(detector_figure(self.curves, title), path)
        else:
            self._handle.save(path)


def _as_column(item: Any) -> Any:
    return np.array(item, dtype=float) if isinstance(item, list) else item


def _names(names: str | Iterable[str]) -> list[str]:
    if isinstance(names, int):
        raise TypeError(f"expected a name, not {names}; to take a curve by position, index what load_data gives")
    return [names] if isinstance(names, str) else list(names)


def _ends(low: float | None, high: float | None) -> tuple[float, float]:
    return -math.inf if low is None else low, math.inf if high is None else high


def chosen_sets(data: Any, dataset: str | Iterable[str], joint: bool) -> list[Measurement]:
    is_one = isinstance(data, str | os.PathLike | DataFile) or not isinstance(data, Iterable)
    items: list[DataFile | Measurement] = []
    for item in [data] if is_one else data:
        if isinstance(item, str | os.PathLike):
            item = read(item, None, None, None, False)
        item = from_sasdata(item) if is_sasdata(item) else item
        if not isinstance(item, DataFile | Measurement):
            raise TypeError(f"data is a file or a DataSet(q, intensity, error, dq), not {type(item).__name__}")
        items.append(item)
    files = [item._handle for item in items if isinstance(item, DataFile)]
    chosen, sets = iter(_ndgpu.SasDataFile.choose(files, _names(dataset), joint)), []
    for item in items:
        sets += [item[index] for index in next(chosen)] if isinstance(item, DataFile) else [item]
    return sets


def loaded_models(model: Path | Model | Sequence[Path | Model]) -> list[Model]:
    given = [model] if isinstance(model, str) or not isinstance(model, Sequence) else list(model)
    if others := [each for each in given if not isinstance(each, str | os.PathLike | Model)]:
        raise TypeError(f"a fit takes a model's name or what load_model gives, not {type(others[0]).__name__}")
    names = dict.fromkeys(each for each in given if not isinstance(each, Model))
    loaded = {name: load_model(name, "double" if has_double() else "single") for name in names}
    return [each if isinstance(each, Model) else loaded[each] for each in given]


def fit(
    data: Data | Iterable[Data],
    model: Path | Model | Sequence[Path | Model],
    *,
    start: Mapping[str, Any] | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    priors: Mapping[str, tuple[float, float]] | None = None,
    fixed: Mapping[str, Any] | Iterable[str] = (),
    separate: Iterable[str] = (),
    constraints: Mapping[str, str] | None = None,
    weights: Iterable[float] = (),
    after: FitResult | None = None,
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

    `data` is a file, a data set, an object of sasdata, or a list of them to fit jointly. From a file with several
    curves, name the `dataset` or ask for a `joint` fit. A `model` given as text or a path runs in float64 where that is
    native. A list has a model for each curve, and they share the parameters of one name.

    Unless `fixed`, whatever has a `start`, `bounds` or a prior varies, and so does every other parameter apart from
    SLDs, angles and widths such as `radius_pd`. `priors` has the mean and the deviation that another measurement gave.
    `fixed` has values, or only names. The parameters that are `separate` take a value of their own in each curve.
    A name such as "sld[2]" is for the second curve alone. `constraints` has formulas, as in {"length": "2 * radius"},
    and `weights` a factor on each curve's χ². `resolution` is "file", None, a dq/q such as "5%", or "slit=0.117".

    It scans the sizes that vary, and refines the best starts as well as yours. With `search=False` it only goes
    downhill from yours, and `after` an earlier result, from where that ended.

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
    for name, prior in (priors or {}).items():
        if np.shape(prior) != (2,):
            raise TypeError(f"write the prior of {name} as (mean, sigma), not {prior!r}")
    sets, models = chosen_sets(data, dataset, joint), loaded_models(model)
    for name, formula in (constraints or {}).items():
        if not isinstance(formula, str):
            raise TypeError(f'write the constraint on {name} as text, such as "2 * radius", not {formula!r}')

    options = {
        "start": list((start or {}).items()),
        "bounds": [(name, *_ends(*ends)) for name, ends in (bounds or {}).items()],
        "priors": [(name, *prior) for name, prior in (priors or {}).items()],
        "fixed": list(fixed.items()) if isinstance(fixed, Mapping) else [(name, None) for name in _names(fixed)],
        "separate": _names(separate),
        "constraints": list((constraints or {}).items()),
        "weights": list(weights),
        "q": (q_min, q_max),
        "resolution": resolution or "none",
        "cutoff": cutoff,
        "max_iterations": max_iterations,
        "search": bool(search),
    }
    handles, columns = [each._handle for each in models], [for_engine(each) for each in sets]
    result = FitResult(_ndgpu.SasFit(handles, columns, options, progress, after._handle if after else None))
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=2)
    return result
