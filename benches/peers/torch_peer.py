"""PyTorch on the CUDA device that has the adapter's name, or on the host beside a software adapter."""

from typing import Any

import torch

from peers.serve import Peer
from peers.work import Cross, Idioms


class Torch:
    version = str(torch.__version__)

    def __init__(self, adapter: str, backend: str) -> None:
        names = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
        if backend != "cpu" and adapter not in names:
            raise LookupError(f"the adapter is not among its CUDA devices, {names}")
        self.adapter = adapter
        self.device = torch.device("cpu") if backend == "cpu" else torch.device("cuda", names.index(adapter))
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.benchmark = True
        torch.set_grad_enabled(False)

    def idioms(self) -> dict[str, Idioms]:
        return {
            "matmul": {"@": lambda a, b: a @ b},
            "chain": {
                "addcmul": lambda a, b, c: c.sin().addcmul_(a, b),
                "compile": torch.compile(lambda a, b, c: a * b + c.sin()),
            },
            "sum": {"sum": lambda x: x.sum()},
            "sum_axis_0": {"sum": lambda x: x.sum(0)},
            "sum_axis_1": {"sum": lambda x: x.sum(1)},
            "transpose": {"contiguous": lambda x: x.T.contiguous()},
            "add_and_read": {"+": lambda a, b: self.download(a + b)},
            "copy": {"clone": lambda x: x.clone()},
        }

    def einsum(self, subscripts: str) -> Idioms:
        return {"einsum": lambda a, b: torch.einsum(subscripts, a, b).contiguous()}

    def cross(self, cross: Cross) -> Idioms:
        # Each row is compiled for its own sizes, and does not count against the limit on recompiling.
        torch.compiler.reset()
        weights, convolve = self.upload(cross.weights()), getattr(torch.nn.functional, f"conv{len(cross.shape)}d")
        steps: Idioms = {"slices": cross.slices, "compile": torch.compile(cross.slices, dynamic=False)}
        if cross.radius == 1:
            steps["conv"] = lambda u: convolve(u[None, None], weights)[0, 0]
        return {name: cross.stepped(step, torch.clone) for name, step in steps.items()}

    def upload(self, array: Any) -> Any:
        return torch.from_numpy(array).to(self.device)

    def download(self, array: Any) -> Any:
        return array.cpu().numpy()

    def synchronize(self) -> None:
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)


def start(adapter: str, backend: str) -> Peer:
    return Torch(adapter, backend)
