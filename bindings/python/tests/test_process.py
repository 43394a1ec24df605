"""Threads, Ctrl-C and fork."""

from concurrent.futures import ThreadPoolExecutor

from support import run_python

import ndgpu as nd

# Hours of work on a software adapter, and minutes on a GPU, in one call.
LONG_CALL = """
    import os, signal, threading, time
    import ndgpu as nd
    kernel = nd.RawKernel(
        "fn kernel(id: vec3u) { var v = x[id.x]; for (var n = 0; n < 999; n++) { v = sin(v + f32(id.y)); }"
        " if v > 2 { y[id.x] = v; } }",
        inputs=["x"], outputs=["y"], contiguous=True, work_per_invocation=20_000,
    )
    x, y = nd.ones(1 << 16, "f4"), nd.zeros(1 << 16, "f4")
    kernel.launch((1, 1), x=x, y=y)
"""


def test_ctrl_c_stops_a_long_call_while_other_threads_run():
    # The timer's thread can send the signal only if the call has let go of the GIL.
    script = """
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.monotonic()
    try:
        kernel.launch((1 << 16, 1 << 22), x=x, y=y)
    except KeyboardInterrupt:
        print(int(x.sum()), time.monotonic() - start < 60)
    """
    assert run_python(LONG_CALL + script) == "65536 True\n"


def test_use_after_fork_is_an_error_and_fork_before_use_is_not():
    script = """
    import os
    import ndgpu as nd

    def in_child(work):
        if os.fork() == 0:
            try:
                print(work(), flush=True)
            except nd.DeviceError as error:
                print("spawn" in str(error), flush=True)
            arrays.clear()
            os._exit(0)
        os.wait()

    arrays = []
    in_child(lambda: nd.ones(2).sum())
    arrays.append(nd.arange(3).cumsum())
    in_child(lambda: arrays[0].tolist())
    in_child(lambda: nd.ones(2))
    print(arrays[0])
    """
    assert run_python(script) == "2.0\nTrue\nTrue\n[0 1 3]\n"


def test_threads_share_a_device():
    def count(step):
        x = nd.zeros(100, "i4")
        for _ in range(50):
            x += step
        return int(x.sum())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, range(8))) == [5000 * step for step in range(8)]
