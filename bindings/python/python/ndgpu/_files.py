"""Files, and text. Printing follows NumPy's `set_printoptions`. A named file is written whole or not at all."""

import contextlib
import importlib
import io
import os
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any, Self, TypeAlias

import numpy

from ndgpu import _ndgpu
from ndgpu._arguments import ArrayLike, DTypeLike
from ndgpu._conversion import asnumpy, upload
from ndgpu._host import for_numpy
from ndgpu._ndgpu import Array, Device

__all__ = [
    "fromfile",
    "genfromtxt",
    "load",
    "loadtxt",
    "save",
    "save_png",
    "savetxt",
    "savez",
    "savez_compressed",
]

Path: TypeAlias = str | os.PathLike[str]
File: TypeAlias = Path | IO[Any]

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".lzma": "lzma"}


def _name(file: Any) -> str | None:
    return os.fsdecode(file) if isinstance(file, str | bytes | os.PathLike) else None


@contextlib.contextmanager
def writing(file: File, suffix: str = "") -> Iterator[IO[bytes]]:
    """An open file as it is. For a name, it is memory that becomes the file once all is written."""
    if (name := _name(file)) is None:
        yield file  # type: ignore[misc]
        return
    draft = io.BytesIO()
    yield draft
    _ndgpu.write_whole(name.removesuffix(suffix) + suffix, draft.getvalue())


class NpzFile(Mapping[str, Array]):
    """The arrays of a .npz file, by name. Each is read and uploaded when it is asked for."""

    def __init__(self, archive: Any, device: Device | None) -> None:
        self._archive, self._device = archive, device
        self.files: list[str] = archive.files

    def __getitem__(self, key: str) -> Array:
        return upload(self._archive[key], self._device)

    def __contains__(self, key: object) -> bool:
        return key in self._archive

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def close(self) -> None:
        """Closes the file."""
        self._archive.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return repr(self._archive)


def _is_npy(name: str) -> bool:
    os.stat(name)  # For Python's own FileNotFoundError.
    # A pipe can be read only once.
    if not os.path.isfile(name):
        return True
    with open(name, "rb") as file:
        return file.read(4) not in _ZIP_MAGIC


def load(file: File, mmap_mode: str | None = None, allow_pickle: bool = False, *, device: Device | None = None) -> Any:
    """The array in a .npy file, or a mapping of those in a .npz file. It never unpickles, since objects stay out."""
    if mmap_mode not in (None, "r", "c"):
        raise ValueError(f"load: a device cannot write through to a file, as mmap_mode={mmap_mode!r} asks; use save")
    if (name := _name(file)) is not None and _is_npy(name):
        x = _ndgpu.load(name, device)
    else:
        loaded = numpy.load(file)
        if not isinstance(loaded, numpy.ndarray):
            return NpzFile(loaded, device)
        x = upload(loaded, device)
    return _ndgpu.read_only(x) if mmap_mode == "r" else x


def save(file: File, arr: ArrayLike, allow_pickle: bool = True) -> None:
    """Writes a .npy file. As in NumPy, `.npy` is added to a name that lacks it."""
    if isinstance(arr, Array) and (name := _name(file)) is not None:
        _ndgpu.save(arr, name.removesuffix(".npy") + ".npy")
        return
    with writing(file, ".npy") as stream:
        numpy.save(stream, for_numpy(arr), allow_pickle)


def _archive(write: Callable[..., None], file: File, unnamed: tuple[ArrayLike, ...], named: dict[str, Any]) -> None:
    with writing(file, ".npz") as stream:
        write(stream, *for_numpy(unnamed), **for_numpy(named))


def savez(file: File, *args: ArrayLike, **kwds: ArrayLike) -> None:
    """Writes arrays to a .npz file, under their keywords or as `arr_0`, `arr_1` and so on."""
    _archive(numpy.savez, file, args, kwds)


def savez_compressed(file: File, *args: ArrayLike, **kwds: ArrayLike) -> None:
    """Like `savez`, but compressed."""
    _archive(numpy.savez_compressed, file, args, kwds)


def savetxt(fname: File, X: ArrayLike, *arguments: Any, encoding: str | None = None, **options: Any) -> None:
    """Writes a vector or a matrix as text, with NumPy's options. A name that ends in .gz, .bz2 or .xz is compressed."""
    if (name := _name(fname)) is None:
        numpy.savetxt(fname, for_numpy(X), *arguments, encoding=encoding, **options)  # type: ignore[misc]
        return
    lines = io.StringIO(newline=os.linesep)
    numpy.savetxt(lines, for_numpy(X), *arguments, **options)
    contents = lines.getvalue().encode(encoding or "utf-8")
    if compressor := _COMPRESSORS.get(os.path.splitext(name)[1]):
        contents = importlib.import_module(compressor).compress(contents)
    _ndgpu.write_whole(name, contents)


def _table(read: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any], device: Device | None) -> Any:
    # Spreadsheets start UTF-8 with a byte-order mark, which would turn genfromtxt's first number into NaN.
    columns = read(*arguments, **{"encoding": "utf-8-sig"} | for_numpy(options))
    # A structured dtype, when it is unpacked, gives an array for each field.
    return [upload(column, device) for column in columns] if isinstance(columns, list) else upload(columns, device)


def loadtxt(fname: Any, *arguments: Any, device: Device | None = None, **options: Any) -> Any:
    """Reads a table of numbers from text, with NumPy's options."""
    return _table(numpy.loadtxt, (fname, *arguments), options, device)


def genfromtxt(fname: Any, *arguments: Any, device: Device | None = None, **options: Any) -> Any:
    """Reads a table of numbers from text in which some may be missing, with NumPy's options."""
    return _table(numpy.genfromtxt, (fname, *arguments), options, device)


def fromfile(
    file: File,
    dtype: DTypeLike = float,
    count: int = -1,
    sep: str = "",
    offset: int = 0,
    *,
    device: Device | None = None,
) -> Array:
    """Reads a vector from a file of bare bytes, or of numbers as text that `sep` separates."""
    return upload(numpy.fromfile(file, dtype, count, sep, offset), device)


def tofile(x: Array, fid: File, /, sep: str = "", format: str = "%s") -> None:
    """Writes the elements in C order: their bare bytes, or text with `sep` between them."""
    host = asnumpy(x)
    if (name := _name(fid)) is None:
        host.tofile(fid, sep, format)
    else:
        items = host.ravel().tolist() if sep else []
        _ndgpu.write_whole(name, sep.join(format % item for item in items).encode() if sep else host.tobytes())


def save_png(file: Path, arr: ArrayLike) -> tuple[float, float]:
    """Draws a real matrix with the viridis colour map, and gives the values at the map's ends."""
    return _ndgpu.save_png(arr, file)


def text(x: Array, as_repr: bool) -> str:
    options = numpy.get_printoptions()
    if options["formatter"] or options["legacy"] or (options["sign"], options["floatmode"]) != ("-", "maxprec"):
        return repr(asnumpy(x)) if as_repr else str(asnumpy(x))
    sizes = options["precision"], options["threshold"], options["edgeitems"], options["linewidth"]
    return _ndgpu.text(x, as_repr, [int(min(size, 1 << 31)) for size in sizes], options["suppress"])
