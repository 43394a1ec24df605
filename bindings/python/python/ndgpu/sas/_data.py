"""Measured curves."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ndgpu import _ndgpu
from ndgpu._files import Path

Column = NDArray[np.float64]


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
        for name in "q", "intensity", "error", "dq", "slit_length", "slit_width":
            if getattr(self, name) is None:
                continue
            column = np.ma.asarray(getattr(self, name), dtype=np.float64).filled(np.nan)
            if column.ndim == 0 and name != "q":
                column = np.full(len(self.q), column)
            if column.ndim != 1:
                raise ValueError(f"{name} must be 1-D, not of shape {column.shape}")
            setattr(self, name, column)


class SkippedLine(NamedTuple):
    """A line that gave no point. `is_row` says whether it could have been meant as data."""

    line: int
    text: str
    reason: str
    is_row: bool


class DataFile:
    """The curves in a file, by position or by name, and the lines that were `skipped`. `load_data` makes one."""

    def __init__(self, handle: _ndgpu.SasDataFile) -> None:
        self._handle = handle
        self.sets = [DataSet(**columns) for columns in handle.sets()]
        self.skipped = [SkippedLine(*line) for line in handle.skipped()]

    def __len__(self) -> int:
        return len(self.sets)

    def __iter__(self) -> Iterator[DataSet]:
        return iter(self.sets)

    def __getitem__(self, which: int | str) -> DataSet:
        if isinstance(which, str):
            which = _ndgpu.SasDataFile.choose([self._handle], [which], False)[0][0]
        return self.sets[which]

    def __repr__(self) -> str:
        return f"DataFile({[data.name for data in self.sets]})"


def load_data(
    path: Path,
    *,
    q_unit: str | None = None,
    columns: str | None = None,
    decimal: str | None = None,
    skip_bad_rows: bool = False,
) -> DataFile:
    """Reads canSAS XML or column text, and warns of each row that it leaves out.

    The options settle an ambiguous file: a `q_unit` such as "1/nm", `columns` such as "q,I,-,dI", and a `decimal`
    "point" or "comma". `skip_bad_rows` leaves out rows that cannot be read, instead of refusing the file.
    """
    return read(path, q_unit, columns, decimal, skip_bad_rows)


def read(path: Path, *options: Any) -> DataFile:
    os.stat(path)  # For Python's own FileNotFoundError.
    handle = _ndgpu.SasDataFile(path, *options)
    for warning in handle.warnings():
        warnings.warn(f"{os.fspath(path)}: {warning}", stacklevel=3)
    return DataFile(handle)
