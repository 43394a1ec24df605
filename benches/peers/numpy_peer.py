"""NumPy on the host's processor, as a yardstick."""

from typing import Any

import numpy as np

from peers.serve import Peer
from peers.work import Cross, Idioms


def array_idioms(xp: Any, to_host: Any) -> dict[str, Idioms]:
    """The rows in NumPy's own words, which are CuPy's too."""
    return {
        "matmul": {"@": lambda a, b: a @ b},
        "chain": {"operators": lambda a, b, c: a * b + xp.sin(c)},
        "sum": {"sum": lambda x: x.sum()},
        "sum_axis_0": {"sum": lambda x: x.sum(axis=0)},
        "sum_axis_1": {"sum": lambda x: x.sum(axis=1)},
        "transpose": {"ascontiguousarray": lambda x: xp.ascontiguousarray(x.T)},
        "add_and_read": {"+": lambda a, b: to_host(a + b)},
        "copy": {"copy": lambda x: x.copy()},
    }


def einsum_idioms(xp: Any, subscripts: str) -> Idioms:
    # Without `optimize`, NumPy does not use BLAS.
    return {"einsum": lambda a, b: xp.ascontiguousarray(xp.einsum(subscripts, a, b, optimize=True))}


def cross_idioms(xp: Any, cross: Cross) -> Idioms:
    def in_place(u: Any) -> Any:
        centre, first, second, *others = cross.taps(u)
        total = first + second
        for tap in others:
            total += tap
        total *= cross.weight
        total += cross.centre * centre
        return total

    return {"slices": cross.stepped(cross.slices, xp.copy), "in place": cross.stepped(in_place, xp.copy)}


class NumPy:
    version = np.__version__
    adapter = "the host"

    def idioms(self) -> dict[str, Idioms]:
        return array_idioms(np, np.asarray)

    def einsum(self, subscripts: str) -> Idioms:
        return einsum_idioms(np, subscripts)

    def cross(self, cross: Cross) -> Idioms:
        return cross_idioms(np, cross)

    def upload(self, array: Any) -> Any:
        return array

    def download(self, array: Any) -> Any:
        return array

    def synchronize(self) -> None:
        pass


def start(adapter: str, backend: str) -> Peer:
    return NumPy()
