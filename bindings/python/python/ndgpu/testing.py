"""`numpy.testing`, whose assertions here copy ndgpu's arrays to the host first."""

import functools
import inspect
from typing import Any

import numpy.testing

from ndgpu._host import for_numpy

__all__ = list(numpy.testing.__all__)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'ndgpu.testing' has no attribute {name!r}")
    original = getattr(numpy.testing, name)
    if not inspect.isfunction(original) or not name.endswith(("_equal", "_allclose", "_less", "ulp", "_compare")):
        return original

    @functools.wraps(original)
    def assertion(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        return original(*for_numpy(arguments), **for_numpy(options))

    return assertion
