"""Threads, Ctrl-C, fork and exit."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import IS_FULL_RUN, run_python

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


@pytest.mark.parametrize("read", ["numpy.asarray(y)", "nd.save(sys.argv[1], y)", "nd.eval(y)", "len(y[y > 9])"])
def test_ctrl_c_stops_a_heavy_deferred_array(read, tmp_path):
    script = f"""
    import os, signal, sys, threading, numpy
    import ndgpu as nd
    # Very many short dispatches, so that even a GPU takes seconds.
    device = nd.Device(limits={{"max_submission_work": 4096}})
    x = nd.arange(1 << 24, dtype="f4", device=device)
    y = nd.sin(nd.exp(nd.cos(x)))

    def interrupt():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Timer(0.3, interrupt).start()
    try:
        {read}
    except KeyboardInterrupt:
        print(device.stats()["dispatches"] < 1 << 17, nd.arange(6.0, device=device)[5])
    """
    assert run_python(script, tmp_path / "y.npy") == "True 5.0\n"
    assert not list(tmp_path.iterdir())


EXITS = {
    "main": "work()",
    "thread": "thread = threading.Thread(target=work); thread.start(); thread.join()",
    "daemon": "threading.Thread(target=lambda: [work() for _ in range(999)], daemon=True).start(); time.sleep(0.3)",
}


@pytest.mark.parametrize("ending", EXITS)
def test_exit_waits_for_a_driver_that_is_still_compiling(ending, monkeypatch):
    monkeypatch.setenv("MESA_SHADER_CACHE_DISABLE", "true")
    script = f"""
    import threading, time
    import ndgpu as nd

    def work():
        x = nd.ones(10**5, "f4")
        for _ in range(60):
            x += nd.sin(x)

    {EXITS[ending]}
    print("done")
    """
    for _ in range(200 if IS_FULL_RUN and ending == "main" else 3):
        assert run_python(script) == "done\n"


def test_a_forked_child_exits_with_its_own_status():
    script = """
    import os, sys
    import ndgpu as nd
    x = nd.arange(3).cumsum()
    print(x, flush=True)
    for status in (0, 3):
        if os.fork() == 0:
            print("child")
            sys.exit(status)
        print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
    """
    assert run_python(script) == "[0 1 3]\nchild\n0\nchild\n3\n"


def test_a_forked_pool_reports_its_error():
    script = """
    import multiprocessing, operator
    import ndgpu as nd
    x = nd.arange(3)
    tasks = [(nd.sum, x), (operator.neg, x), (float, x.sum()), (nd.random.Generator.random, nd.random.default_rng())]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        for function, argument in tasks:
            try:
                pool.apply_async(function, [argument]).get(60)
            except nd.DeviceError as error:
                print("spawn" in str(error))
        print(pool.apply(tuple, [[x]]))
    """
    assert run_python(script) == "True\n" * 4 + "(array([0, 1, 2]),)\n"


def test_the_first_array_prints_nothing():
    environment = {name: value for name, value in os.environ.items() if name != "XDG_RUNTIME_DIR"}
    command = [sys.executable, "-c", "import ndgpu; print(ndgpu.ones(1))"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("[1.]\n", "")


def test_threads_share_a_device():
    def count(step):
        x = nd.zeros(100, "i4")
        for _ in range(50):
            x += step
        return int(x.sum())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, range(8))) == [5000 * step for step in range(8)]
