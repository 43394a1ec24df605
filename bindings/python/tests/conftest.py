"""Property tests are seeded, and long only when NDGPU_TEST_FULL=1."""

import contextlib
import signal

import pytest
from hypothesis import HealthCheck, settings
from support import IS_FULL_RUN

import ndgpu as nd

# A background job inherits an ignored SIGINT, and would pass that on to the tests of Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "ndgpu",
    max_examples=200 if IS_FULL_RUN else 25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("ndgpu")


@pytest.fixture(autouse=True, scope="module")
def no_errors_of_earlier_files():
    """A test of mistakes may leave an error that nobody read, which the next `synchronize` would raise."""
    for _ in range(1000):
        with contextlib.suppress(ValueError, IndexError, ArithmeticError):
            return nd.default_device().synchronize()
    pytest.fail("the default device keeps failing")
