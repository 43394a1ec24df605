"""Files of measurements."""

import os
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from ndgpu import _ndgpu
from ndgpu._files import Path
from ndgpu.sas._formats import read_other
from ndgpu.sas._sets import DataSet, Measurement, SesansData


class SkippedLine(NamedTuple):
    """A line that gave no point. `is_row` says whether it could have been meant as data."""

    line: int
    text: str
    reason: str
    is_row: bool


class DataFile:
    """The curves in a file, by position or by name, and the lines that were `skipped`. `load_data` makes one."""

    def __init__(self, handle: _ndgpu.SasDataFile, sets: list[Measurement] | None = None) -> None:
        self._handle = handle
        # Which kind they are depends on the file.
        self.sets: list[Any] = sets or [DataSet(**columns) for columns in handle.sets()]
        self.skipped = [SkippedLine(*line) for line in handle.skipped()]

    def __len__(self) -> int:
        return len(self.sets)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.sets)

    def __getitem__(self, which: int | str) -> Any:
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
    """Reads canSAS XML, column text, NXcanSAS, 2-D text or SESANS, and warns of each row that it leaves out.

    The options settle an ambiguous file: a `q_unit` such as "1/nm", `columns` such as "q,I,-,dI", and a `decimal`
    "point" or "comma". `skip_bad_rows` leaves out rows that cannot be read, instead of refusing the file.
    """
    return read(path, q_unit, columns, decimal, skip_bad_rows)


def read(path: Path, q_unit: str | None, *options: Any) -> DataFile:
    os.stat(path)  # For Python's own FileNotFoundError.
    if format := _ndgpu.SasDataFile.other_format(path):
        notes: list[str] = []
        unit = _ndgpu.SasDataFile.per_centimetre(q_unit) if q_unit else None
        sets = read_other(os.fsdecode(path), format, unit, notes.append)
        listed = [
            (each.name, each.title, len(each.length if isinstance(each, SesansData) else each.intensity))
            for each in sets
        ]
        file = DataFile(_ndgpu.SasDataFile.of(listed), sets)
    else:
        file = DataFile(_ndgpu.SasDataFile(path, q_unit, *options))
        notes = file._handle.warnings()
    for note in notes:
        warnings.warn(f"{os.fspath(path)}: {note}", stacklevel=3)
    return file
