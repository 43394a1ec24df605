"""Translates the subset of C that sasmodels' models are written in to WGSL.

WGSL has no recursion, and neither has the subset. So each variable has one fixed home, and a pointer is the object that
it points into, known while translating, and an offset. A function is translated once for each combination of such
objects and of constant integers, and short loops are unrolled, which turns `polevl` into plain arithmetic.

Drivers cut long loops short or reset the device. So a shader stops when its fuel is spent, saves its variables, and
goes on from there in the next launch.
"""

from ndgpu.sas._c.launch import Runner
from ndgpu.sas._c.printer import Shader, translate
from ndgpu.sas._c.source import Source
from ndgpu.sas._c.values import Arithmetic

__all__ = ["Arithmetic", "Runner", "Shader", "Source", "translate"]
