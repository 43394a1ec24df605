"""NumPy's ndarray on any GPU: an Array API namespace, with NumPy's names for the rest.

import ndgpu as np

x = np.random.rand(1000, 1000)
print(f"{np.einsum('ij,jk->ik', x, x).mean():.3f}")
"""

import os
from typing import Any

import numpy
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

from ndgpu import _ndgpu, fit, linalg, random, sas, sca
from ndgpu._arguments import lacking as _lacking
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
from ndgpu._creation import (
    arange,
    diag,
    empty,
    empty_like,
    eye,
    full,
    full_like,
    identity,
    ix_,
    linspace,
    logspace,
    meshgrid,
    ones,
    ones_like,
    tril,
    triu,
    zeros,
    zeros_like,
)
from ndgpu._dtypes import __array_namespace_info__, can_cast, finfo, iinfo, iscomplexobj, isrealobj, result_type
from ndgpu._einsum import EinsumPlan, EinsumStep, einsum, einsum_path, einsum_plan
from ndgpu._elementwise import UfuncMethods as _UfuncMethods
from ndgpu._elementwise import (
    allclose,
    angle,
    around,
    array_equal,
    clip,
    deg2rad,
    degrees,
    divmod,
    errstate,
    fabs,
    imag,
    isclose,
    rad2deg,
    radians,
    real,
    rint,
    round,
    where,
)
from ndgpu._elementwise import describe_ufuncs as _describe_ufuncs
from ndgpu._files import load, save, save_png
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
from ndgpu._products import dot, inner, kron, matmul, outer, tensordot, trace, vdot, vecdot
from ndgpu._protocols import ArrayProtocols as _ArrayProtocols
from ndgpu._reductions import (
    all,
    amax,
    amin,
    any,
    argmax,
    argmin,
    bincount,
    count_nonzero,
    cumprod,
    cumsum,
    cumulative_prod,
    cumulative_sum,
    diff,
    histogram,
    max,
    mean,
    min,
    nanargmax,
    nanargmin,
    nanmax,
    nanmean,
    nanmin,
    nanprod,
    nanstd,
    nansum,
    nanvar,
    prod,
    ptp,
    std,
    sum,
    var,
)
from ndgpu._scalars import IntegerMethods as _IntegerMethods
from ndgpu._scalars import ScalarMethods as _ScalarMethods
from ndgpu._scalars import isscalar
from ndgpu._scalars import register_as_numbers as _register_as_numbers
from ndgpu._searching import (
    argsort,
    argwhere,
    flatnonzero,
    nonzero,
    searchsorted,
    sort,
    take,
    take_along_axis,
    unique,
    unique_all,
    unique_counts,
    unique_inverse,
    unique_values,
)
from ndgpu._shaping import (
    append,
    array_split,
    atleast_1d,
    atleast_2d,
    broadcast_arrays,
    broadcast_to,
    column_stack,
    concat,
    concatenate,
    copyto,
    diagonal,
    expand_dims,
    fill_diagonal,
    flip,
    fliplr,
    flipud,
    hstack,
    matrix_transpose,
    may_share_memory,
    moveaxis,
    ndim,
    pad,
    permute_dims,
    ravel,
    repeat,
    reshape,
    roll,
    shape,
    size,
    split,
    squeeze,
    stack,
    swapaxes,
    tile,
    transpose,
    unstack,
    vstack,
)
from ndgpu._ufuncs import (
    abs,
    absolute,
    acos,
    acosh,
    add,
    arccos,
    arccosh,
    arcsin,
    arcsinh,
    arctan,
    arctan2,
    arctanh,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    bitwise_and,
    bitwise_invert,
    bitwise_left_shift,
    bitwise_not,
    bitwise_or,
    bitwise_right_shift,
    bitwise_xor,
    cbrt,
    ceil,
    conj,
    conjugate,
    copysign,
    cos,
    cosh,
    divide,
    equal,
    erf,
    exp,
    exp2,
    expm1,
    fast_cos,
    fast_divide,
    fast_exp,
    fast_log,
    fast_pow,
    fast_sin,
    fast_sqrt,
    fast_tan,
    fast_tanh,
    fix,
    floor,
    floor_divide,
    fmax,
    fmin,
    fmod,
    greater,
    greater_equal,
    hypot,
    invert,
    isfinite,
    isinf,
    isnan,
    j0,
    j1,
    left_shift,
    less,
    less_equal,
    lgamma,
    log,
    log1p,
    log2,
    log10,
    logaddexp,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    make_complex,
    maximum,
    minimum,
    mod,
    multiply,
    negative,
    nextafter,
    not_equal,
    positive,
    pow,
    power,
    reciprocal,
    remainder,
    right_shift,
    sign,
    signbit,
    sin,
    sinh,
    sqrt,
    square,
    subtract,
    tan,
    tanh,
    true_divide,
    trunc,
)
from ndgpu._views import COPY, DEVICE_TENSOR, MAP, GPUView, GPUViewMode

__array_api_version__ = "2024.12"
ndarray = Array


def _extend(compiled: type, *additions: type) -> None:
    """Gives a compiled class the methods that are written in Python."""
    for addition in additions:
        for name, member in vars(addition).items():
            if callable(member) or isinstance(member, property | float):
                setattr(compiled, name, member)


_extend(Array, _ArrayMethods, _ArrayProtocols)
_extend(Scalar, _ScalarMethods)
_extend(_ndgpu.IntegerScalar, _IntegerMethods)
_extend(ufunc, _UfuncMethods)
_describe_ufuncs()
_register_as_numbers()


def get_include() -> str:
    """The folder of `ndgpu_python.h`, for compiling a C extension."""
    return os.path.join(os.path.dirname(__file__), "include")


def __getattr__(name: str) -> Any:
    raise AttributeError(_lacking(name) if name in numpy.__all__ else f"module 'ndgpu' has no attribute {name!r}")


# fmt: off
__all__ = [  # noqa: RUF022
    "Array", "COPY", "DEVICE_TENSOR", "Device", "DeviceError", "DeviceInfo", "EinsumDirectProductPlan", "EinsumDotPlan",
    "EinsumGemmPlan", "EinsumGemvPlan", "EinsumGenericPlan", "EinsumGerPlan", "EinsumPlan", "EinsumStep",
    "ElementwiseKernel", "Expr", "GPUView", "GPUViewMode", "MAP", "MapReduceKernel", "RawKernel", "Recording",
    "Scalar", "ShaderError", "Timings", "asnumpy",
    "__array_namespace_info__", "__version__", "abs", "absolute", "acos", "acosh", "add", "all", "allclose", "amax",
    "amin", "angle", "any", "append", "arange", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2",
    "arctanh", "argmax", "argmin", "argsort", "argwhere", "around", "array", "array_equal", "array_split", "asanyarray",
    "asarray", "ascontiguousarray", "asfortranarray", "asin", "asinh", "astype", "atan", "atan2", "atanh", "atleast_1d",
    "atleast_2d", "bincount", "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_not", "bitwise_or",
    "bitwise_right_shift", "bitwise_xor", "bool", "bool_", "broadcast_arrays", "broadcast_shapes", "broadcast_to",
    "can_cast", "cbrt", "cdouble", "ceil", "clip", "column_stack", "compile_plan", "complex128", "complex64",
    "complexfloating", "concat", "concatenate", "conj", "conjugate", "copy", "copysign", "copyto", "cos", "cosh",
    "count_nonzero", "csingle", "cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "default_device", "deg2rad",
    "degrees", "devices", "diag", "diagonal", "diff", "divide", "divmod", "dot", "double", "dtype", "e", "einsum",
    "einsum_path", "einsum_plan", "empty", "empty_like", "equal", "erf", "errstate", "euler_gamma", "eval", "exp",
    "exp2", "expand_dims", "expm1", "eye", "fabs", "fast_cos", "fast_divide", "fast_exp", "fast_log", "fast_pow",
    "fast_sin", "fast_sqrt", "fast_tan", "fast_tanh", "fill_diagonal", "finfo", "fix", "flatnonzero", "flip", "fliplr",
    "flipud", "float16", "float32", "float64", "floating", "floor", "floor_divide", "fmax", "fmin", "fmod",
    "fit", "from_dlpack", "full", "full_like", "generic", "get_include",
    "get_printoptions", "greater", "greater_equal", "half", "histogram",
    "hstack", "hypot", "identity", "iinfo", "imag", "inexact", "inf", "inner", "int16", "int32", "int64", "int8",
    "int_", "integer", "intp", "invert", "isclose", "iscomplexobj", "isdtype", "isfinite", "isinf", "isnan",
    "isrealobj", "isscalar", "issubdtype", "ix_", "j0", "j1", "kron", "left_shift", "less", "less_equal", "lgamma",
    "linalg", "linspace", "load", "log", "log10", "log1p", "log2", "logaddexp", "logical_and", "logical_not",
    "logical_or", "logical_xor", "logspace", "make_complex", "matmul", "matrix_transpose", "max", "maximum",
    "may_share_memory", "mean", "meshgrid", "min", "minimum", "mod", "moveaxis", "multiply", "nan", "nanargmax",
    "nanargmin", "nanmax", "nanmean", "nanmin", "nanprod", "nanstd", "nansum", "nanvar", "ndarray", "ndim", "negative",
    "newaxis", "nextafter", "nonzero", "not_equal", "number", "ones", "ones_like", "outer", "pad", "permute_dims", "pi",
    "positive", "pow", "power", "printoptions", "prod", "promote_types", "ptp", "rad2deg", "radians", "random", "ravel",
    "real", "reciprocal", "remainder", "repeat", "reshape", "result_type", "right_shift", "rint", "roll", "round", "s_",
    "sas", "save", "sca", "save_png", "searchsorted", "set_printoptions", "shape", "sign", "signbit", "signedinteger",
    "sin", "single", "sinh", "size", "sort", "split", "sqrt", "square", "squeeze", "stack", "std", "subtract", "sum",
    "swapaxes", "take", "take_along_axis", "tan", "tanh", "tensordot", "tile", "trace", "transpose", "tril", "triu",
    "true_divide", "trunc", "ufunc", "uint", "uint16", "uint32", "uint64", "uint8", "unique", "unique_all",
    "unique_counts", "unique_inverse", "unique_values", "unsignedinteger", "unstack", "var", "vdot", "vecdot", "vstack",
    "where", "zeros", "zeros_like",
]
# fmt: on
