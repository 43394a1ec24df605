"""Data sets."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy
from numpy.typing import NDArray

from ndgpu._arguments import ArrayLike, Ints, counts
from ndgpu._ndgpu import Array, FitBins, FitEvents, Parameter
from ndgpu.fit._resident import Resident, device_of, floats, listed, on_device

if TYPE_CHECKING:
    from ndgpu.fit._backend import Backend


def _weighted(events: FitEvents, weights: ArrayLike | None) -> FitEvents:
    return events if weights is None else events.with_weights(on_device(weights, events.device()))


def _column(records: Any, name: str) -> ArrayLike:
    try:
        column = records[name]
    except (LookupError, ValueError) as error:
        raise KeyError(f"the data have no column {name!r}") from error
    if isinstance(column, Array):
        return column
    try:
        values = numpy.asanyarray(column)
        # What is missing becomes NaN, which a data set refuses.
        return values if values.dtype.kind == "c" else numpy.ma.filled(values.astype(numpy.float64), numpy.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the column {name!r} needs one number for each event: {error}") from error


class DataSet(Resident[FitEvents]):
    """Events, with optional weights, from a vector for each observable. It holds its own float64 copy of them.

    Without a `backend`, device arrays stay where they are. A NaN is an error.
    """

    def __init__(
        self,
        columns: Mapping[Parameter, ArrayLike],
        weights: ArrayLike | None = None,
        *,
        backend: Backend | None = None,
    ) -> None:
        device = device_of(backend, next(iter(columns.values()), None))
        arrays = [(observable, on_device(values, device)) for observable, values in columns.items()]
        self._handle = _weighted(FitEvents.from_columns(arrays), weights)

    @classmethod
    def from_array(
        cls,
        events: ArrayLike,
        observables: Parameter | Sequence[Parameter],
        weights: ArrayLike | None = None,
        *,
        backend: Backend | None = None,
    ) -> Self:
        """From a vector for one observable, or else from a row for each event."""
        array = on_device(events, device_of(backend, events))
        return cls._wrap(_weighted(FitEvents.from_array(array, listed(observables)), weights))

    @classmethod
    def from_records(
        cls,
        records: Any,
        observables: Parameter | Sequence[Parameter],
        weights: str | ArrayLike | None = None,
        *,
        backend: Backend | None = None,
    ) -> Self:
        """From whatever the observables' names index: a dict, a data frame, a structured array, or uproot's arrays or
        tree. `weights` may name a column too.
        """
        columns = {x: _column(records, x.name) for x in listed(observables)}
        return cls(columns, _column(records, weights) if isinstance(weights, str) else weights, backend=backend)

    def __len__(self) -> int:
        return len(self._handle)

    def __getitem__(self, observable: str | Parameter) -> Array:
        """A copy of one observable's values."""
        return self._handle.column(observable.name if isinstance(observable, Parameter) else observable)

    @property
    def weights(self) -> Array | None:
        """A copy of the weights, if there are any."""
        return self._handle.weights()

    def subset(self, which: str | ArrayLike | None = None) -> Self:
        """The events in a named range, those where a mask is true, or else those within the bounds."""
        if which is None or isinstance(which, str):
            return self._wrap(self._handle.within(which))
        return self._wrap(self._handle.select(on_device(which, self._handle.device())))

    def merge(self, other: DataSet) -> Self:
        """Its events followed by another's. If only one of them is weighted, the other's weights are 1."""
        return self._wrap(self._handle.merge(other._handle))

    def make_binned(self, bins: Ints = 100) -> BinnedDataSet:
        """A histogram with equal bins between the observables' bounds: one number of them, or one for each."""
        each = list(counts("make_binned", bins))
        return BinnedDataSet._wrap(self._handle.make_binned(each * len(self.observables) if len(each) == 1 else each))


def _edges(axis: Any) -> list[float]:
    """An integer stands for the bin from there to the next."""
    bins = [(each, each + 1) if axis.traits.discrete else tuple(each) for each in axis]
    if any(before[1] != after[0] for before, after in itertools.pairwise(bins)):
        raise ValueError("a fit needs a histogram whose bins adjoin")
    return [bins[0][0], *(high for _, high in bins)]


class BinnedDataSet(Resident[FitBins]):
    """A histogram, from each observable's edges and contents that have an axis for each.

    Weighted events need `variances`, the sums of their squared weights.
    """

    def __init__(
        self,
        edges: Mapping[Parameter, ArrayLike],
        contents: ArrayLike,
        variances: ArrayLike | None = None,
        *,
        backend: Backend | None = None,
    ) -> None:
        device = device_of(backend, contents)
        axes = [(observable, floats(values)) for observable, values in edges.items()]
        squares = None if variances is None else on_device(variances, device)
        self._handle = FitBins(axes, on_device(contents, device), squares)

    @classmethod
    def from_array(
        cls,
        edges: ArrayLike,
        observable: Parameter,
        contents: ArrayLike,
        variances: ArrayLike | None = None,
        *,
        backend: Backend | None = None,
    ) -> Self:
        """A histogram of one observable."""
        return cls({observable: edges}, contents, variances, backend=backend)

    @classmethod
    def from_hist(
        cls, histogram: Any, observables: Parameter | Sequence[Parameter], *, backend: Backend | None = None
    ) -> Self:
        """From a histogram of hist or boost-histogram, or one that uproot has read, without its flow bins.

        The axes are found by the observables' names if they have those, and otherwise in order.
        """
        wanted, axes = listed(observables), list(histogram.axes)
        if len(wanted) != len(axes):
            raise ValueError(f"the histogram has {len(axes)} axes, and there are {len(wanted)} observables")
        if histogram.kind != "COUNT" or any(axis.traits.discrete and isinstance(axis[0], str) for axis in axes):
            raise ValueError("a fit needs a histogram of counts, with axes of numbers")
        names = [getattr(axis, "name", "") for axis in axes]
        if set(names) == {x.name for x in wanted}:
            wanted.sort(key=lambda x: names.index(x.name))
        contents, variances = histogram.values(), histogram.variances()
        if variances is None:
            raise ValueError("the histogram was weighted or scaled, and has lost its variances; use Weight storage")
        edges = {x: _edges(axis) for x, axis in zip(wanted, axes, strict=True)}
        return cls(edges, contents, None if numpy.array_equal(contents, variances) else variances, backend=backend)

    @property
    def edges(self) -> list[NDArray[numpy.float64]]:
        """The edges of the bins, for each observable."""
        return [numpy.array(edges) for edges in self._handle.edges()]

    @property
    def contents(self) -> Array:
        """A copy of the counts, or of the sums of weights."""
        return self._handle.contents()

    @property
    def variances(self) -> Array | None:
        """A copy of the sums of squared weights, if it is weighted."""
        return self._handle.variances()
