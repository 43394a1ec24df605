"""What toy studies, tests and projections give."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy
from numpy.typing import NDArray

from ndgpu._arguments import count
from ndgpu._estimates import name_of
from ndgpu._ndgpu import FitLimit, FitStudy, Parameter
from ndgpu.fit._pdf import seed_or_any

if TYPE_CHECKING:
    from ndgpu._ndgpu import _Drawing

Floats: TypeAlias = NDArray[numpy.float64]


@contextmanager
def drawing(toys: int, seed: int | None, progress: bool, *, is_total: bool = True) -> Iterator[_Drawing]:
    """The engine's description of some toys, while a terminal or a notebook shows a bar for them."""
    from tqdm.auto import tqdm

    toys = count("toys", toys)
    with tqdm(total=toys if is_total else None, unit=" toys", disable=None if progress else True, delay=0.5) as bar:
        yield toys, seed_or_any(seed), bar.update


class ToyStudy:
    """Fits to many toys. `print` it for the pulls' figures.

    - `values` and `errors` have an array for each free parameter, with a number for each toy, and `truth` has what the
      toys were drawn at. `valid` and `fvals` have each toy's verdict and least cost.
    - `pulls` has `(value - truth) / error` of the valid fits. `pull_means` should be near 0, `pull_widths` near 1, and
      `coverage`, the share of pulls between -1 and 1, near 0.683.
    """

    def __init__(self, handle: FitStudy) -> None:
        self._handle, fields = handle, handle.fields()
        names: list[str] = fields["names"]
        self.truth: dict[str, float] = dict(zip(names, fields["truth"], strict=True))
        self.values: dict[str, Floats] = dict(zip(names, numpy.array(fields["values"]), strict=True))
        self.errors: dict[str, Floats] = dict(zip(names, numpy.array(fields["errors"]), strict=True))
        self.valid: NDArray[numpy.bool] = numpy.array(fields["valid"])
        self.fvals: Floats = numpy.array(fields["fvals"])
        found = {name: handle.pulls(name) for name in names}
        self.pulls: dict[str, Floats] = {name: numpy.array(each[0]) for name, each in found.items()}
        self.pull_means = {name: each[1] for name, each in found.items()}
        self.pull_widths = {name: each[2] for name, each in found.items()}
        self.coverage = {name: each[3] for name, each in found.items()}

    def plot(self, path: str | os.PathLike[str], parameter: str | Parameter) -> None:
        """Draws a parameter's pulls under the standard normal curve, into a .png or .svg file."""
        self._handle.plot(path, name_of(parameter))

    def __reduce__(self) -> tuple[object, tuple[FitStudy]]:
        return type(self), (self._handle,)

    def __len__(self) -> int:
        return len(self.valid)

    def __repr__(self) -> str:
        return str(self._handle)


@dataclass(frozen=True)
class Significance:
    """`z` is `p_value` in standard deviations, and `statistic` is q₀. With `is_bound`, no toy reached the data's."""

    z: float
    p_value: float
    statistic: float
    is_bound: bool
    _text: str = field(compare=False)

    def __repr__(self) -> str:
        return self._text


@dataclass(frozen=True)
class Goodness:
    """A statistic on the scale of χ², its degrees of freedom, and the probability of a worse fit."""

    statistic: float
    ndf: int
    p_value: float
    _text: str = field(compare=False)

    def __repr__(self) -> str:
        return self._text


class CLs(NamedTuple):
    """For the data, and for data without a signal that fluctuate by -2, -1, 0, 1 and 2 standard deviations."""

    observed: float
    expected: Floats


class UpperLimit:
    """The values at which CLs falls to `1 - level`.

    `observed` is for the data. `expected` has five, for data without a signal that fluctuate by -2, -1, 0, 1 and 2
    standard deviations. `cls` and `expected_cls` are the scan at `values`, the latter with a column for each band.
    """

    def __init__(self, handle: FitLimit) -> None:
        self._handle, fields = handle, handle.fields()
        self.level: float = fields["level"]
        self.observed: float = fields["observed"]
        self.expected: Floats = numpy.array(fields["expected"])
        scan: Floats = numpy.array(fields["scan"])
        self.values, self.cls, self.expected_cls = scan[:, 0], scan[:, 1], scan[:, 2:]

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draws the scan into a .png or .svg file."""
        self._handle.plot(path)

    def __reduce__(self) -> tuple[object, tuple[FitLimit]]:
        return type(self), (self._handle,)

    def __repr__(self) -> str:
        return str(self._handle)


class Projection:
    """The numbers behind a plot of one observable.

    - For each bin: `centers`, `widths`, the data's `counts`, the fit's `expected`, and `pulls`. `errors` has a row for
      below and one for above, as matplotlib's `errorbar` takes them.
    - At the points `x`: `curve`, and `components` by name. They are the events in `width`, the mean of the widths.
    """

    def __init__(self, fields: dict[str, Any]) -> None:
        low, high = numpy.array(fields["bins"]).T
        self.observable: str = fields["observable"]
        self.centers: Floats = (low + high) / 2
        self.widths: Floats = high - low
        self.counts: Floats = numpy.array(fields["contents"])
        self.errors: Floats = numpy.array([fields["errors_below"], fields["errors_above"]])
        self.expected: Floats = numpy.array(fields["expected"])
        self.pulls: Floats = numpy.array(fields["pulls"])
        self.width: float = fields["width"]
        self.x: Floats = numpy.array(fields["x"])
        self.curve: Floats = numpy.array(fields["y"])
        self.components: dict[str, Floats] = {}
        for name, curve in fields["components"]:
            self.components[name] = self.components.get(name, 0) + numpy.array(curve)
