"""Serves one Python peer to the driver: `python -m peers.serve NAME ADAPTER BACKEND`. See harness/worker.py."""

import importlib
import json
import sys
import time
from typing import Any, Protocol

import numpy as np

from peers.work import Cross, Idioms

PROTOCOL = 2


class Peer(Protocol):
    version: str
    adapter: str

    def idioms(self) -> dict[str, Idioms]: ...
    def einsum(self, subscripts: str) -> Idioms: ...
    def cross(self, cross: Cross) -> Idioms: ...
    def upload(self, array: Any) -> Any: ...
    def download(self, array: Any) -> Any: ...
    def synchronize(self) -> None: ...


class Server:
    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.idioms: Idioms = {}
        self.inputs: list[Any] = []
        self.result: Any = None

    def load(self, work: dict[str, Any], inputs: list[dict[str, Any]]) -> dict[str, object]:
        self.inputs, self.result = [], None
        match work.pop("op"):
            case "einsum":
                self.idioms = self.peer.einsum(**work)
            case "cross":
                self.idioms = self.peer.cross(Cross(inputs[0]["shape"], **work))
            case op:
                self.idioms = self.peer.idioms()[op]
        self.inputs = [self.peer.upload(np.load(entry["path"])) for entry in inputs]
        self.peer.synchronize()
        return {"idioms": list(self.idioms)}

    def time(self, idiom: str, calls: int) -> dict[str, object]:
        function, seconds = self.idioms[idiom], []
        for _ in range(calls):
            # Freed first, so that the peer's allocator can hand out the same memory again.
            self.result = None
            start = time.perf_counter()
            self.result = function(*self.inputs)
            if not isinstance(self.result, np.ndarray):
                self.peer.synchronize()
            seconds.append(time.perf_counter() - start)
        return {"seconds": seconds}

    def save(self, path: str) -> dict[str, object]:
        np.save(path, self.result if isinstance(self.result, np.ndarray) else self.peer.download(self.result))
        return {}


def send(answer: dict[str, object]) -> None:
    print(json.dumps(answer), flush=True)


def describe(error: Exception) -> dict[str, object]:
    if isinstance(error, ModuleNotFoundError):
        return {"error": f"{error.name} is not installed"}
    return {"error": (str(error).strip() or repr(error)).splitlines()[0]}


def main(name: str, adapter: str, backend: str) -> None:
    # A peer can fail in any way at all, and the driver reports how.
    try:
        peer: Peer = importlib.import_module(f"peers.{name}_peer").start(adapter, backend)
    except Exception as error:
        send(describe(error))
        return
    send({"protocol": PROTOCOL, "adapter": peer.adapter, "version": peer.version})
    server = Server(peer)
    for line in sys.stdin:
        request = json.loads(line)
        try:
            send(getattr(server, request.pop("do"))(**request))
        except Exception as error:
            send(describe(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
