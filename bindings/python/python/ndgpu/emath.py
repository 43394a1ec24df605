"""Functions that turn complex where a real argument lies outside their real domain. Each waits for the device."""

from ndgpu._generated.emath import *  # noqa: F403
from ndgpu._generated.emath import __all__ as __all__
