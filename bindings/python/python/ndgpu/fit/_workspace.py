"""Files and pickles of parameters, PDFs, data sets and costs."""

from __future__ import annotations

import os
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from ndgpu._ndgpu import FitBins, FitCost, FitEvents, FitPdf, FitWorkspace, Parameter

if TYPE_CHECKING:
    from ndgpu.fit._backend import Backend

Handle = TypeVar("Handle", FitPdf, FitEvents, FitBins, FitCost)

# The name of a thing that is saved alone.
_ALONE = ""


class Saved(Generic[Handle]):
    """A handle in the engine, which can be pickled and saved."""

    _handle: Handle

    @classmethod
    def _wrap(cls, handle: Handle) -> Self:
        wrapper = cls.__new__(cls)
        wrapper._handle = handle
        return wrapper

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it and all that it is made of to a file, which `nd.fit.load` reads."""
        save(path, self)

    def __copy__(self) -> Self:
        return self._wrap(self._handle)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_handle": FitWorkspace({_ALONE: self._handle}).to_json()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _handle=from_text(*state["_handle"]))


def from_text(text: str, shared: list[Parameter | None]) -> Any:
    """Pickles name this function."""
    return FitWorkspace.from_json(text, shared).handles()[_ALONE]


def same(parameter: Parameter) -> Parameter:
    """Pickles name this function."""
    return parameter


class _Identity:
    """Stands for a parameter in a pickle. That goes by Python's identity, and one parameter has many Python objects."""

    def __init__(self, parameter: Parameter) -> None:
        self.parameter = parameter

    def __reduce__(self) -> tuple[object, tuple[str, list[Parameter | None]]]:
        text, shared = FitWorkspace({_ALONE: self.parameter}).to_json()
        return from_text, (text, [*shared[:-1], None])


# A pickler keeps what it has seen alive until it is done.
_identities: weakref.WeakValueDictionary[Parameter, _Identity] = weakref.WeakValueDictionary()


def reduce_parameter(parameter: Parameter) -> tuple[object, tuple[_Identity]]:
    return same, (_identities.setdefault(parameter, _Identity(parameter)),)


def save(path: str | os.PathLike[str], things: Saved[Any] | Parameter | Mapping[str, Saved[Any] | Parameter]) -> None:
    """Writes a parameter, a PDF, a data set or a cost, or a dict of them, as versioned JSON, whole or not at all.

    Things that are saved together go on sharing their parameters.
    """
    named = things if isinstance(things, Mapping) else {_ALONE: things}
    for thing in named.values():
        if not isinstance(thing, Saved | Parameter):
            raise TypeError(f"expected a parameter, a PDF, a data set or a cost, not {type(thing).__name__}")
    FitWorkspace({name: getattr(thing, "_handle", thing) for name, thing in named.items()}).save(path)


def load(path: str | os.PathLike[str], backend: Backend | None = None) -> Any:
    """Reads what `save` wrote, with new parameters. It runs no code from the file."""
    # These are built on this module.
    from ndgpu.fit import PDF, BinnedDataSet, Cost, DataSet
    from ndgpu.fit._resident import device_of

    classes: dict[type, type[Saved[Any]]] = {FitPdf: PDF, FitEvents: DataSet, FitBins: BinnedDataSet, FitCost: Cost}
    handles = FitWorkspace.load(path, device_of(backend)).handles()
    things = {name: it if isinstance(it, Parameter) else classes[type(it)]._wrap(it) for name, it in handles.items()}
    return things[_ALONE] if list(things) == [_ALONE] else things
