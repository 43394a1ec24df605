"""Lends the `ndgpu` command one of sasmodels' models, or a reader of data. `cli/src/python.rs` is the other side.

A message is a byte that is 0 unless it tells of an error or a warning, a length in eight bytes, and its contents.
"""

import json
import os
import signal
import struct
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

import numpy as np

from ndgpu._ndgpu import SasDataFile, ShaderError, default_device
from ndgpu.sas._formats import read_other
from ndgpu.sas._sasmodels import find_model
from ndgpu.sas._sets import for_engine

_HEAD = struct.Struct("=BQ")
_REFUSED, _FAILED, _WARNING = 1, 2, 3


def _send(channel: BinaryIO, status: int, contents: bytes) -> None:
    channel.write(_HEAD.pack(status, len(contents)) + contents)
    channel.flush()


def _answer(channel: BinaryIO, work: Callable[[], bytes]) -> None:
    try:
        status, contents = 0, work()
    except Exception as error:
        is_refusal = isinstance(error, ValueError) and not isinstance(error, ShaderError)
        is_plain = isinstance(error, ValueError | OSError | ImportError)
        message = str(error) if is_plain else f"{type(error).__name__}: {error}"
        status, contents = _REFUSED if is_refusal else _FAILED, message.encode(errors="replace")
    _send(channel, status, contents)


def _serve_model(channel: BinaryIO, name: str, dtype: str) -> None:
    functions = []

    def describe() -> bytes:
        description, evaluate = find_model(name, dtype, default_device())
        functions.append(evaluate)
        return description.encode()

    def evaluate(request: bytes) -> bytes:
        return bytes(functions[0](request).tobytes())

    _answer(channel, describe)
    while head := sys.stdin.buffer.read(_HEAD.size):
        _answer(channel, partial(evaluate, sys.stdin.buffer.read(_HEAD.unpack(head)[1])))


def _serve_data(channel: BinaryIO, path: str, unit: str) -> None:
    def contents() -> bytes:
        format, factor = SasDataFile.other_format(path) or "", float(unit) if unit else None
        sets = read_other(path, format, factor, lambda note: warnings.warn(f"{path}: {note}", stacklevel=1))
        # JSON has no NaN. A fit leaves out a point whose error is 0.
        return json.dumps(list(map(for_engine, sets)), default=lambda array: np.nan_to_num(array).tolist()).encode()

    _answer(channel, contents)


def main() -> None:
    # Ctrl-C reaches the command too, which decides when to stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What a plugin prints must stay out of the messages.
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    warnings.showwarning = lambda message, *_, **__: _send(channel, _WARNING, str(message).encode(errors="replace"))
    task, *arguments = sys.argv[1:]
    (_serve_model if task == "model" else _serve_data)(channel, *arguments)


if __name__ == "__main__":
    main()
