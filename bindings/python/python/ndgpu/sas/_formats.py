"""Readers of NXcanSAS, of 2-D text and of SESANS. Each takes any factor that the user gave to turn q into 1/Å."""

import codecs
import math
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ndgpu._ndgpu import SasDataFile
from ndgpu.sas._sasmodels import require
from ndgpu.sas._sets import Column, DataSet, DataSet2D, Measurement, SesansData, unless_zero

MAX_TEXT = 1 << 28
MAX_POINTS = 1 << 26

Warn = Callable[[str], None]


def _lines(path: str) -> list[str]:
    with open(path, "rb") as file:
        data = file.read(MAX_TEXT + 1)
    if len(data) > MAX_TEXT:
        raise ValueError(f"it is larger than {MAX_TEXT >> 20} MiB")
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    return [line.strip() for line in re.split(r"\r\n?|\n", data.decode(encoding, "replace").rstrip("\0\x1a"))]


def _after(lines: list[str], start: str) -> int:
    """The index of the line after the first that starts so."""
    for number, line in enumerate(lines, 1):
        if line.startswith(start):
            return number
    raise ValueError(f"it has no line that starts with {start}")


def _table(lines: list[str], first: int) -> Column:
    """The columns of the lines from `first` on."""
    rows: list[list[float]] = []
    for number, line in enumerate(lines[first:], first + 1):
        if not line or line.startswith("#"):
            continue
        try:
            rows.append([float(cell) for cell in line.split()])
        except ValueError:
            raise ValueError(f"line {number} must be numbers with decimal points, between spaces: {line:.80}") from None
        if len(rows[-1]) != len(rows[0]):
            raise ValueError(f"line {number} has {len(rows[-1])} numbers, but the first row has {len(rows[0])}")
    if not rows:
        raise ValueError("it has no data")
    return np.array(rows).T


def nist(path: str, to_angstroms: float | None, warn: Warn) -> Iterator[Measurement]:
    lines, factor = _lines(path), to_angstroms or 1.0
    first = _after(lines, "ASCII data")
    head, (qx, qy, *rest) = "\n".join(lines[:first]), _table(lines, first)
    # Before 2011 there was no column of errors, and the resolution was along x and y.
    has_errors = "err(I)" in head if "Qx - Qy" in head else len(rest) in (2, 6, 7)
    if not 1 + has_errors <= len(rest) <= 7:
        raise ValueError(f"it has {2 + len(rest)} columns, where NIST's 2-D text has 3 to 9")
    intensity, error = rest.pop(0), rest.pop(0) if has_errors else None
    along = across = None
    if len(rest) >= 3 and np.any(rest[1:3]):
        along, across = rest[1] * factor, rest[2] * factor
        if not has_errors:
            cosine, sine = np.cos(np.arctan2(qy, qx)), np.sin(np.arctan2(qy, qx))
            along, across = np.hypot(along * cosine, across * sine), np.hypot(along * sine, across * cosine)
    active = rest[4] == 0 if len(rest) > 4 else True
    label = re.search(r"^LABEL:\s*(.*)", head, re.MULTILINE)
    title = label[1] if label else ""
    yield DataSet2D(qx * factor, qy * factor, intensity, unless_zero(error), along, across, active, title=title)


def danse(path: str, to_angstroms: float | None, warn: Warn) -> Iterator[Measurement]:
    lines = _lines(path)
    columns = _table(lines, _after(lines, "DATA:"))

    def number(key: str) -> float:
        return float(lines[_after(lines, f"{key}:") - 1].partition(":")[2])

    def axis(letter: str) -> Column:
        # Pixels count from 1 and are in mm, and the distance is in m.
        offsets = np.arange(1, number(f"SIZE_{letter}") + 1) - number(f"CENTER_{letter}")
        angles = offsets * number("PIXELSIZE") / (1000 * number("DISTANCE"))
        return np.asarray(4 * np.pi / number("WAVELENGTH") * np.sin(angles / 2))

    if not min(map(number, ("SIZE_X", "SIZE_Y", "PIXELSIZE", "DISTANCE", "WAVELENGTH"))) > 0:
        raise ValueError("its sizes, distance and wavelength must be positive")
    if number("SIZE_X") * number("SIZE_Y") != columns.shape[1]:
        raise ValueError(f"it has {columns.shape[1]} pixels, not {number('SIZE_X'):g} by {number('SIZE_Y'):g}")
    qx, qy = np.meshgrid(axis("X"), axis("Y"))
    yield DataSet2D(qx.ravel(), qy.ravel(), columns[0], unless_zero(columns[1]) if len(columns) > 1 else None)


_SESANS_COLUMNS = {"SpinEchoLength", "Depolarisation", "Depolarisation_error", "Wavelength"}
_ANGSTROMS = {"A": 1.0, "Å": 1.0, "nm": 10.0, "um": 1e4, "µm": 1e4, "mm": 1e7}
_RADIANS = {"radians": 1.0, "rad": 1.0, "mrad": 1e-3, "degrees": math.pi / 180}
_DEPOLARISATIONS = {"A-2 cm-1": 1.0, "A-2 mm-1": 10.0, "nm-2 cm-1": 0.01, "nm-2 mm-1": 0.1}


def sesans(path: str, to_angstroms: float | None, warn: Warn) -> Iterator[Measurement]:
    lines = _lines(path)
    first = _after(lines, "BEGIN_DATA")
    head = {words[0]: " ".join(words[1:]) for words in map(str.split, lines[:first]) if words}
    first = next((number for number, line in enumerate(lines[first:], first + 1) if line), first)
    names, table = lines[first - 1].split(), _table(lines, first)
    if len(names) != len(table):
        raise ValueError(f"it names {len(names)} columns, but has {len(table)}")
    columns = dict(zip(names, table, strict=True))

    def unit(key: str, factors: dict[str, float]) -> float:
        if head.get(f"{key}_unit") not in factors:
            raise ValueError(f"its {key}_unit must be one of {', '.join(factors)}, not {head.get(f'{key}_unit')}")
        return factors[head[f"{key}_unit"]]

    if missing := _SESANS_COLUMNS - {*names} | {"Theta_zmax"} - {*head}:
        raise ValueError(f"it has no {min(missing)}")
    factor = unit("Depolarisation", _DEPOLARISATIONS)
    yield SesansData(
        columns["SpinEchoLength"] * unit("SpinEchoLength", _ANGSTROMS),
        columns["Depolarisation"] * factor,
        unless_zero(columns["Depolarisation_error"] * factor),
        columns["Wavelength"] * unit("Wavelength", _ANGSTROMS),
        float(head["Theta_zmax"]) * unit("Theta_zmax", _RADIANS),
        title=head.get("DataFileTitle", ""),
    )


def _text(value: Any) -> str:
    """HDF5's strings are bytes or text, and may come in an array."""
    return ",".join(each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in np.ravel(value))


def _attribute(node: Any, *names: str) -> str:
    """Drafts of the standard spelled some differently."""
    return next((_text(node.attrs[name]) for name in names if name in node.attrs), "")


def nxcansas(path: str, to_angstroms: float | None, warn: Warn) -> Iterator[Measurement]:
    require("NXcanSAS", "h5py")
    import h5py

    with h5py.File(path, "r") as file:
        groups: list[Any] = []
        file.visititems(lambda _, node: groups.append(node) if isinstance(node, h5py.Group) else None)
        groups = [group for group in groups if _attribute(group, "canSAS_class", "SAS_class", "NX_class") == "SASdata"]
        if not groups:
            raise ValueError("it is HDF5, but has no SASdata group of NXcanSAS")
        for group in groups:
            try:
                yield from _sasdata(group, to_angstroms, warn, sum(other.parent == group.parent for other in groups))
            except (KeyError, ValueError, TypeError) as error:
                raise ValueError(f"{group.name}: {error.args[0]}") from None


def _sasdata(group: Any, to_angstroms: float | None, warn: Warn, siblings: int) -> Iterator[Measurement]:
    def read(name: str) -> Any:
        if name not in group:
            raise ValueError(f"it has no {name}")
        if group[name].size > MAX_POINTS:
            raise ValueError(f"{name} has {group[name].size} numbers, but the limit is {MAX_POINTS}")
        return np.asarray(group[name], np.float64)

    def reciprocal(name: str, default: str) -> Any:
        values, unit = read(name), _attribute(group[name], "units", "unit") or default
        if not (unit or to_angstroms):
            raise ValueError(f"{name} has no unit; give it as `q_unit`")
        return values * (to_angstroms or SasDataFile.per_centimetre(unit) / 1e8)

    signal = _attribute(group, "signal") or "I"
    intensity, unit = read(signal), _attribute(group[signal], "units", "unit")
    spread = _attribute(group[signal], "uncertainties", "uncertainty") or _attribute(group, "I_uncertainties") or "Idev"
    error = unless_zero(read(spread)) if spread in group else None
    if re.fullmatch(r"1/[cmnu]?m|[cmnu]?m\^?\{?-1\}?|1/(A|angstrom)", unit):
        factor, unit = SasDataFile.per_centimetre(unit), "1/cm"
        intensity, error = intensity * factor, None if error is None else error * factor
    mask = _attribute(group, "mask") or "Mask"
    active = np.broadcast_to(read(mask) == 0 if mask in group else True, intensity.shape)

    axes = ["Qx", "Qy"] if "Qx" in group else ["Q"]
    q = [reciprocal(name, "") for name in axes]
    own_unit = _attribute(group[axes[0]], "units", "unit")
    listed = ",".join(_attribute(group[name], "resolutions", "resolution") for name in axes).replace(" ", "").split(",")
    names = [
        name for name in dict.fromkeys([*listed, "Qdev", "dQl", "dQw", "Qxdev", "Qydev"]) if name and name in group
    ]
    widths = {name: reciprocal(name, own_unit) for name in names}

    entry = group.parent
    title = _text(entry["title"][()]) if "title" in entry else ""
    name = (group if siblings > 1 else entry).name.strip("/")
    if q[0].ndim > intensity.ndim:
        q, widths = list(q[0][:2]), {f"{key}{at}": each[at] for key, each in widths.items() for at in range(2)}
    if len(q) == 2:
        if intensity.ndim > 2:
            raise ValueError("it is a stack of images; pass each to DataSet2D")
        along, across = list(widths.values())[:2] if len(widths) > 1 and np.any(list(widths.values())) else (None, None)
        yield DataSet2D(q[0], q[1], intensity, error, along, across, active, name, title, unit)
        return

    slit = [widths.pop(key, None) for key in ("dQl", "dQw")]
    columns = [q[0], intensity, error, next(iter(widths.values()), None), *slit]
    if any(
        each is not None and each.shape not in (intensity.shape, intensity.shape[-1:], (), (1,)) for each in columns
    ):
        raise ValueError(f"its columns don't all have the shape of {signal}, {intensity.shape}")
    for frame in np.ndindex(intensity.shape[:-1]):
        own = [None if each is None else np.broadcast_to(each, intensity.shape)[frame] for each in columns]
        label = " ".join([name, *(str(index + 1) for index in frame)])
        yield _curve(own, active[frame], label, title, unit, warn)


def _curve(columns: list[Any], active: Any, name: str, title: str, unit: str, warn: Warn) -> DataSet:
    columns = [*columns[:2], *map(unless_zero, columns[2:])]
    is_good = np.isfinite([each for each in columns if each is not None]).all(0) & (columns[0] != 0)
    if count := np.count_nonzero(active & ~is_good):
        warn(f"{name}: {count} points are left out, since q is 0 or a value is not finite")
    if not np.any(active & is_good):
        raise ValueError("it has no usable point")
    kept = np.flatnonzero(active & is_good)
    kept = kept[np.argsort(columns[0][kept], kind="stable")]
    q, intensity, error, dq, length, width = (None if each is None else each[kept] for each in columns)
    return DataSet(np.asarray(q), np.asarray(intensity), error, dq, length, width, name, title, unit)


_READERS = {"HDF5": nxcansas, "NIST's": nist, "DANSE's": danse, "SESANS": sesans}


def read_other(path: str, format: str, per_centimetre: float | None, warn: Warn) -> list[Measurement]:
    """`format` is the engine's name for it, and `per_centimetre` the user's unit of q."""
    try:
        sets = list(_READERS[format.split()[0]](path, per_centimetre and per_centimetre / 1e8, warn))
    except (ValueError, OSError) as error:
        raise ValueError(f"cannot read {path}: {error}") from None
    for data in sets:
        data.name = data.name if data.name and len(sets) > 1 else os.path.basename(path)
    return sets
