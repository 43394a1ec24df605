#!/usr/bin/env python3
"""Writes tests/fixtures/npy with NumPy. tests/suite/host/npy.rs knows the same values."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).resolve().parent.parent / "tests/fixtures/npy"
DTYPES = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
]


def write(name: str, array: NDArray[Any], version: tuple[int, int] = (1, 0)) -> None:
    with (FOLDER / f"{name}.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version)


def sample(dtype: str) -> NDArray[Any]:
    """A 2 x 3 array whose values every dtype but bool holds exactly. Signed types get a negative one."""
    kind = np.dtype(dtype).kind
    values = np.array([[0, 1, 2], [3, 100, 7 if kind == "u" else -7]])
    return (values + 1j * (values + 1) if kind == "c" else values).astype(dtype)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for dtype in DTYPES:
        array = sample(dtype)
        write(dtype, array)
        write(f"{dtype}-big-endian-fortran", np.asfortranarray(array.astype(array.dtype.newbyteorder(">"))))
    write("version-2", sample("float64"), (2, 0))
    write("version-3", sample("float64"), (3, 0))
    write("fortran", np.asfortranarray(np.arange(24.0).reshape(2, 3, 4)))
    write("vector", np.arange(10.0))
    write("scalar", np.array(2.5))
    write("empty", np.zeros((3, 0, 2)))
    write("pickled", np.array([{}, None], dtype=object))
    write("structured", np.zeros(2, dtype=[("x", "f4"), ("y", "i2", (2,))]))
    write("strings", np.array(["one", "two"]))
    write("dates", np.array(["2000-01-01"], dtype="datetime64[D]"))


if __name__ == "__main__":
    main()
