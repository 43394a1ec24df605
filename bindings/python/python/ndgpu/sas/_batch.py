"""Many fits of one model."""

import inspect
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ndgpu import _ndgpu
from ndgpu._files import Path
from ndgpu.sas._data import DataFile, load_data
from ndgpu.sas._fitting import Data, FitResult, chosen_sets, fit, loaded_models
from ndgpu.sas._models import Model
from ndgpu.sas._sets import Column


class Batch:
    """What `fit_batch` found. It prints as a table with a line for each fit.

    `results` has None where a fit failed, and `failures` has the reason by its place. `values` and `errors` have an
    array for each parameter that varied, with NaN where there is no number.
    """

    def __init__(self, x_label: str, rows: list[tuple[str, float, FitResult | str]]) -> None:
        handles = [(name, x, found if isinstance(found, str) else found._handle) for name, x, found in rows]
        self._handle = _ndgpu.SasBatch(x_label, handles)
        self.names, self.x = [row[0] for row in rows], np.array([row[1] for row in rows], float)
        self.results = [None if isinstance(found, str) else found for *_, found in rows]
        self.failures = {place: found for place, (*_, found) in enumerate(rows) if isinstance(found, str)}
        self.values: dict[str, Column] = {}
        self.errors: dict[str, Column] = {}
        for name in self._handle.names():
            pairs = [each.propagate(name) if each and name in each.values else (np.nan,) * 2 for each in self.results]
            self.values[name], self.errors[name] = np.transpose(pairs)

    def save(self, path: Path) -> None:
        """Writes the table as .csv. "series.png" or .svg writes a plot of each parameter, as "series-radius.png"."""
        self._handle.save(path)

    def __repr__(self) -> str:
        return str(self._handle)


def _parts(item: Any, number: int, dataset: Any, joint: bool) -> Iterator[tuple[str, Any]]:
    """The name and the data of each fit that an item gives, or why it gives none."""
    is_path = isinstance(item, str | os.PathLike)
    name = os.fspath(item) if is_path else getattr(item, "name", "") or f"data {number}"
    try:
        item = load_data(item) if is_path else item
        sets = chosen_sets(item, dataset, True)
    except (ValueError, OSError) as error:
        yield name, error
        return
    if isinstance(item, DataFile) and len(sets) > 1 and not joint:
        yield from ((f"{name}: {each.name}", each) for each in sets)
    else:
        yield name, sets


def fit_batch(
    data: Data | Iterable[Data | Sequence[Data]],
    model: Path | Model | Sequence[Path | Model],
    *,
    chain: bool = False,
    x: Sequence[float] | None = None,
    x_label: str = "",
    progress: bool = True,
    **options: Any,
) -> Batch:
    """Fits each item by itself, with the `options` of `fit`. One that fails is recorded, and the others go on.

    A file gives a fit for each of its curves, unless they are chosen by `dataset` or fitted with `joint`. An item that
    is a list is a joint fit. In a `chain`, each fit goes downhill from the last minimum. `x` has a number for each
    item, such as its temperature, for the plots. `progress` shows a bar on a terminal. Ctrl-C keeps the finished fits.
    """
    from tqdm.auto import tqdm

    inspect.signature(fit).bind(data, model, **options)
    items: list[Any] = (
        [data] if isinstance(data, str | os.PathLike | DataFile) or not isinstance(data, Iterable) else list(data)
    )
    if x is not None and len(x) != len(items):
        raise ValueError(f"there are {len(x)} values of x for {len(items)} items")
    models, last = loaded_models(model), options.pop("after", None)
    dataset, joint = options.pop("dataset", ()), options.pop("joint", False)
    rows: list[tuple[str, float, FitResult | str]] = []
    with tqdm(total=len(items), unit="fit", disable=None if progress else True) as bar:
        try:
            for index, item in enumerate(items):
                parts = list(_parts(item, index + 1, dataset, joint))
                bar.total += len(parts) - 1
                for name, sets in parts:
                    found = str(sets) if isinstance(sets, Exception) else _attempt(sets, models, last, options)
                    if chain and not isinstance(found, str) and found.status not in ("not_converged", "stopped"):
                        last = found
                    rows.append((name, len(rows) + 1 if x is None else x[index], found))
                    bar.update()
        except KeyboardInterrupt:
            warnings.warn(f"the batch was stopped after {len(rows)} fits", stacklevel=2)
    for name, _, found in rows:
        for message in [f"the fit failed: {found}"] if isinstance(found, str) else found.warnings:
            warnings.warn(f"{name}: {message}", stacklevel=2)
    return Batch(x_label or ("number" if x is None else "x"), rows)


def _attempt(sets: Any, models: list[Model], last: FitResult | None, options: dict[str, Any]) -> FitResult | str:
    try:
        # They are in the result, and are raised later with its name.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return fit(sets, models, after=last, **options)
    except (ValueError, MemoryError) as error:
        return str(error)
