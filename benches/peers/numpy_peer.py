"""NumPy on the host's processor, as a yardstick."""

from typing import Any

import numpy as np

from peers.serve import Idioms, Peer, heat, neighbours


def array_idioms(xp: Any, to_host: Any) -> Idioms:
    """The rows in NumPy's own words, which are CuPy's too."""
    return {
        "matmul": {"@": lambda a, b: a @ b},
        "five_point": {"slices": lambda u: heat(*neighbours(u))},
        "chain": {"operators": lambda a, b, c: a * b + xp.sin(c)},
        "sum": {"sum": lambda x: x.sum()},
        "sum_axis_0": {"sum": lambda x: x.sum(axis=0)},
        "sum_axis_1": {"sum": lambda x: x.sum(axis=1)},
        "transpose": {"ascontiguousarray": lambda x: xp.ascontiguousarray(x.T)},
        "add_and_read": {"+": lambda a, b: to_host(a + b)},
        "copy": {"copy": lambda x: x.copy()},
    }


class NumPy:
    version = np.__version__
    adapter = "the host"

    def idioms(self) -> Idioms:
        return array_idioms(np, np.asarray)

    def upload(self, array: Any) -> Any:
        return array

    def download(self, array: Any) -> Any:
        return array

    def synchronize(self) -> None:
        pass


def start(adapter: str, backend: str) -> Peer:
    return NumPy()
