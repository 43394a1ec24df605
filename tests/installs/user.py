"""What a user of the installed Python package does first. It runs where the Rust user has left its files."""

from pathlib import Path

import numpy

import ndgpu as nd

a = nd.load("a.npy")
assert numpy.array_equal(numpy.asarray(nd.einsum("ik,kj->ij", a, a)), numpy.load("square.npy"))
d = nd.sca.create_descriptor(nd.load("x.npy"))
assert numpy.array_equal(numpy.asarray(nd.sca.create_kernel(d[-1] + d[0] + d[1]).execute()), numpy.load("sums.npy"))

package = Path(nd.__file__).parent
assert "site-packages" in package.parts
for shipped in ("py.typed", "_ndgpu.pyi"):
    assert (package / shipped).is_file()
for header in ("ndgpu.h", "ndgpu_api.h", "ndgpu_python.h"):
    assert "#ifndef" in (Path(nd.get_include()) / header).read_text()
