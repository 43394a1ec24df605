"""What the tests share."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import ndgpu as nd

IS_FULL_RUN = os.environ.get("NDGPU_TEST_FULL") == "1"
ROOT = Path(__file__).parents[3]
COMMAND = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug/ndgpu"
DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


def assert_matches(ours, expected, ulps=0, scale=0):
    """Same type, shape, dtype and values. Floats may differ by `ulps` of their own size, or of `scale`."""
    if isinstance(expected, tuple | list):
        for mine, theirs in zip(ours, expected, strict=True):
            assert_matches(mine, theirs, ulps, scale)
        return
    assert isinstance(ours, nd.Array)
    expected = np.asarray(expected)
    if ulps and expected.dtype.kind in "fc":
        error = ulps * float(np.finfo(expected.dtype).eps)
        np.testing.assert_allclose(np.asarray(ours), expected, rtol=error, atol=error * scale, strict=True)
    else:
        np.testing.assert_array_equal(np.asarray(ours), expected, strict=True)


def run_python(source, *arguments):
    """What a script prints, in a process of its own."""
    command = [sys.executable, "-c", textwrap.dedent(source), *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=120).stdout


def examples(page, language):
    """The code blocks of one language in a page of the manual."""
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def run_examples(page):
    """Runs a page's Python examples in order, and gives the names that they define."""
    names = {}
    for number, example in enumerate(examples(page, "python"), 1):
        exec(compile(example, f"{page}, example {number}", "exec"), names)
    return names
