"""Property tests are seeded, and long only when NDGPU_TEST_FULL=1."""

import signal

from hypothesis import HealthCheck, settings
from support import IS_FULL_RUN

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
