"""Norms and products. For decompositions and solvers, copy to the host with `numpy.asarray`."""

from typing import Any

import numpy

from ndgpu._arguments import lacking
from ndgpu._generated.linalg import *  # noqa: F403
from ndgpu._generated.linalg import __all__ as __all__


def __getattr__(name: str) -> Any:
    known = name in numpy.linalg.__all__
    raise AttributeError(lacking(f"linalg.{name}") if known else f"module {__name__!r} has no attribute {name!r}")
