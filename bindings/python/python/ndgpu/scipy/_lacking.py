"""The error for the parts of SciPy that are not here."""

from collections.abc import Callable
from typing import Any


def lacking(module: str) -> Callable[[str], Any]:
    """The `__getattr__` of one of this package's modules."""

    def refuse(name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        theirs = module.removeprefix("ndgpu.")
        raise AttributeError(
            f"{module} has no {name}: it has only the most used parts of {theirs}. "
            "For the others, copy the arrays to the host with numpy.asarray, and call SciPy's"
        )

    return refuse
