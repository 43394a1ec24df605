"""NumPy's ndarray on any GPU: an Array API namespace, with NumPy's names for the rest.

import ndgpu as np

x = np.random.rand(1000, 1000)
print(f"{np.einsum('ij,jk->ik', x, x).mean():.3f}")
"""

import importlib
import os
from typing import Any

from numpy import (
    bool,
    bool_,
    broadcast_shapes,
    cdouble,
    complex64,
    complex128,
    complexfloating,
    csingle,
    double,
    dtype,
    e,
    euler_gamma,
    float16,
    float32,
    float64,
    floating,
    generic,
    get_printoptions,
    half,
    inexact,
    inf,
    int8,
    int16,
    int32,
    int64,
    int_,
    integer,
    intp,
    isdtype,
    issubdtype,
    nan,
    newaxis,
    number,
    pi,
    printoptions,
    promote_types,
    s_,
    set_printoptions,
    signedinteger,
    single,
    uint,
    uint8,
    uint16,
    uint32,
    uint64,
    unsignedinteger,
)

from ndgpu import _ndgpu, emath, fft, fit, linalg, random, sas, sca
from ndgpu import scipy as scipy  # Not in `__all__`, where it would hide SciPy itself.
from ndgpu._conversion import (
    array,
    asanyarray,
    asarray,
    ascontiguousarray,
    asfortranarray,
    asnumpy,
    astype,
    copy,
    eval,
    from_dlpack,
)
from ndgpu._dtypes import __array_namespace_info__, can_cast, finfo, iinfo, iscomplexobj, isrealobj, result_type
from ndgpu._einsum import EinsumPlan, EinsumStep, einsum, einsum_path, einsum_plan
from ndgpu._elementwise import UfuncMethods as _UfuncMethods
from ndgpu._elementwise import (
    angle,
    clip,
    errstate,
    imag,
    real,
    round,
    seterr,
    where,
)
from ndgpu._elementwise import describe_ufuncs as _describe_ufuncs
from ndgpu._generated import functions as _functions
from ndgpu._generated import ufuncs as _ufuncs
from ndgpu._generated.functions import *  # noqa: F403
from ndgpu._generated.ufuncs import *  # noqa: F403
from ndgpu._kernels import ElementwiseKernel, MapReduceKernel, RawKernel
from ndgpu._methods import ArrayMethods as _ArrayMethods
from ndgpu._ndgpu import (
    Array,
    Device,
    DeviceError,
    DeviceInfo,
    Expr,
    Recording,
    Scalar,
    ShaderError,
    Timings,
    __version__,
    default_device,
    devices,
    ufunc,
)
from ndgpu._plans import (
    EinsumDirectProductPlan,
    EinsumDotPlan,
    EinsumGemmPlan,
    EinsumGemvPlan,
    EinsumGenericPlan,
    EinsumGerPlan,
    compile_plan,
)
from ndgpu._protocols import ArrayProtocols as _ArrayProtocols
from ndgpu._scalars import IntegerMethods as _IntegerMethods
from ndgpu._scalars import ScalarMethods as _ScalarMethods
from ndgpu._scalars import isscalar
from ndgpu._scalars import register_as_numbers as _register_as_numbers
from ndgpu._shaping import copyto, fill_diagonal, may_share_memory, ndim, shape, size
from ndgpu._views import COPY, DEVICE_TENSOR, MAP, GPUView, GPUViewMode

# isort: split
# These come last, since some stand in front of the table's functions of the same names.
from ndgpu import (
    _borrowed,
    _choosing,
    _composed,
    _files,
    _flat,
    _grids,
    _histograms,
    _host,
    _keywords,
    _memory,
    _polynomials,
    _vectorize,
    lib,
)
from ndgpu._borrowed import *  # noqa: F403
from ndgpu._choosing import *  # noqa: F403
from ndgpu._composed import *  # noqa: F403
from ndgpu._files import *  # noqa: F403
from ndgpu._flat import *  # noqa: F403
from ndgpu._grids import *  # type: ignore[assignment]  # noqa: F403
from ndgpu._histograms import *  # type: ignore[assignment]  # noqa: F403
from ndgpu._host import *  # noqa: F403
from ndgpu._keywords import *  # noqa: F403
from ndgpu._memory import *  # noqa: F403
from ndgpu._polynomials import *  # noqa: F403
from ndgpu._vectorize import *  # noqa: F403

__array_api_version__ = "2024.12"
ndarray = Array
row_stack = _functions.vstack


def _extend(compiled: type, *additions: type) -> None:
    """Gives a compiled class the methods that are written in Python."""
    for addition in additions:
        for name, member in vars(addition).items():
            if callable(member) or isinstance(member, property | float):
                setattr(compiled, name, member)


_extend(Array, _functions.TableMethods, _ArrayMethods, _ArrayProtocols)
_extend(Scalar, _ScalarMethods)
_extend(_ndgpu.IntegerScalar, _IntegerMethods)
_extend(ufunc, _UfuncMethods)
_extend(Expr, _vectorize.ExprProtocols)
_describe_ufuncs()
_register_as_numbers()


def get_include() -> str:
    """The folder of `ndgpu_python.h`, for compiling a C extension."""
    return os.path.join(os.path.dirname(__file__), "include")


def __getattr__(name: str) -> Any:
    # As in NumPy, these load when they are first used.
    if name in ("testing", "typing"):
        return importlib.import_module(f"ndgpu.{name}")
    raise AttributeError(_borrowed.absence(name))


# fmt: off
__all__ = [  # noqa: RUF022
    "Array", "COPY", "DEVICE_TENSOR", "Device", "DeviceError", "DeviceInfo", "EinsumDirectProductPlan", "EinsumDotPlan",
    "EinsumGemmPlan", "EinsumGemvPlan", "EinsumGenericPlan", "EinsumGerPlan", "EinsumPlan", "EinsumStep",
    "ElementwiseKernel", "Expr", "GPUView", "GPUViewMode", "MAP", "MapReduceKernel", "RawKernel", "Recording", "Scalar",
    "ShaderError", "Timings", "__array_namespace_info__", "__version__", "angle", "array", "asanyarray", "asarray",
    "ascontiguousarray", "asfortranarray", "asnumpy", "astype", "bool", "bool_", "broadcast_shapes", "can_cast",
    "cdouble", "clip", "compile_plan", "complex128", "complex64", "complexfloating", "copy", "copyto", "csingle",
    "default_device", "devices", "double", "dtype", "e", "einsum", "einsum_path",
    "einsum_plan", "errstate", "euler_gamma", "eval", "fft", "fill_diagonal", "finfo", "fit", "float16",
    "float32", "float64", "floating", "from_dlpack", "generic", "get_include", "get_printoptions", "half", "iinfo",
    "imag", "inexact", "inf", "int16", "int32", "int64", "int8", "int_", "integer", "intp", "iscomplexobj", "isdtype",
    "isrealobj", "isscalar", "issubdtype", "linalg", "may_share_memory", "nan", "ndarray", "ndim", "newaxis",
    "number", "pi", "printoptions", "promote_types", "random", "real", "result_type",
    "round", "s_", "sas", "sca", "set_printoptions", "shape", "signedinteger", "single", "size",
    "ufunc", "uint", "uint16", "uint32", "uint64", "uint8", "unsignedinteger", "where",
]
# fmt: on
__all__ += [name for name in _functions.__all__ + _ufuncs.__all__ if name not in __all__]
__all__ += ["emath", "lib", "row_stack", "seterr"]
for _module in (
    _borrowed,
    _choosing,
    _composed,
    _files,
    _flat,
    _grids,
    _histograms,
    _host,
    _keywords,
    _memory,
    _polynomials,
    _vectorize,
):
    __all__ += [name for name in _module.__all__ if name not in __all__]
