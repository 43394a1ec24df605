"""Times arrays that span several buffers beside those that fit one. The target is at most 1.15 times as long."""

import argparse
import time
from collections.abc import Callable
from typing import Any

import ndgpu as nd

Work = Callable[[], Any]


def elementwise(x: Any, y: Any) -> Work:
    return lambda: nd.multiply(x, 0.5, out=y)


def stencil_step(x: Any, y: Any) -> Work:
    u, out = nd.sca.create_descriptor((x, y))
    return nd.sca.create_kernel(u + 0.2 * u.laplacian(), out[...]).execute


def matmul(x: Any, y: Any) -> Work:
    thin = x[:, :32].copy()
    return lambda: x @ thin


ROWS: dict[str, Callable[[Any, Any], Work]] = {
    "elementwise": elementwise,
    "sum": lambda x, _: x.sum,
    "sum of columns": lambda x, _: lambda: x.sum(0),
    "matmul": matmul,
    "stencil step": stencil_step,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=12_000, help="of the two float32 matrices")
    parser.add_argument("--buffer", type=int, default=256, help="the MiB of a buffer, for the arrays that span several")
    parser.add_argument("--cpu-time", action="store_true", help="count the time of all threads, for a busy machine")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    side, devices = arguments.side, [nd.Device(), nd.Device(limits={"max_buffer_size": arguments.buffer << 20})]
    if not arguments.buffer << 20 < 4 * side * side <= devices[0].limits["max_buffer_size"]:
        parser.error("a matrix must be larger than --buffer, and fit one of the device's own buffers")
    arrays = [[nd.ones((side, side), "f4", device=device) for _ in "xy"] for device in devices]
    nd.eval(*arrays[0], *arrays[1])
    print("| Work | One buffer, ms | Several, ms | Times as long |\n|---|---|---|---|")
    for name, prepare in ROWS.items():
        works, best = [prepare(*pair) for pair in arrays], [float("inf")] * 2
        for _ in range(5):
            for number, (work, device) in enumerate(zip(works, devices, strict=True)):
                start = clock()
                nd.eval(work())
                device.synchronize()
                best[number] = min(best[number], 1000 * (clock() - start))
        print(f"| {name} | {best[0]:.0f} | {best[1]:.0f} | {best[1] / best[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
