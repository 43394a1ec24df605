"""The stand-in for an array that is unpickled where no device can be used."""

from typing import Any

from ndgpu import _ndgpu

_ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and xor or"
_OTHERS = """getattr getitem setitem len iter contains bool int float complex index round format str neg pos abs invert
    lt le eq ne gt ge array array_ufunc array_function"""


class Stranded:
    """An array that was sent to a forked process. Any use of it raises `DeviceError`, and it pickles as it came.

    `multiprocessing` unpickles a task's arguments outside the task, where an exception would hang the pool.
    """

    def __init__(self, reduced: tuple[Any, ...]) -> None:
        self._reduced = reduced

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reduced

    def __repr__(self) -> str:
        return "<an ndgpu array in a forked process, which cannot use it>"


def _refuse(*arguments: Any, **options: Any) -> None:
    _ndgpu.ensure_not_forked()


for _name in (*_OTHERS.split(), *(side + name for name in _ARITHMETIC.split() for side in ("", "r"))):
    setattr(Stranded, f"__{_name}__", _refuse)
