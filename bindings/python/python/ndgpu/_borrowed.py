"""NumPy's own names that never touch an array's elements, and what is said of those that stay out."""

import numpy
from numpy import (
    False_,
    ScalarType,
    True_,
    base_repr,
    binary_repr,
    byte,
    dtypes,
    exceptions,
    geterr,
    index_exp,
    info,
    intc,
    iterable,
    little_endian,
    long,
    longlong,
    ndindex,
    short,
    typecodes,
    typename,
    ubyte,
    uintc,
    uintp,
    ulong,
    ulonglong,
    ushort,
)

from ndgpu._arguments import lacking

# fmt: off
__all__ = [
    "False_", "ScalarType", "True_", "base_repr", "binary_repr", "byte", "dtypes", "exceptions", "geterr", "index_exp",
    "info", "intc", "iterable", "little_endian", "long", "longlong", "ndindex", "short", "typecodes", "typename",
    "ubyte", "uintc", "uintp", "ulong", "ulonglong", "ushort",
]
# fmt: on

LEFT_OUT = {
    "strings": "bytes_ char character str_ strings",
    "dates and durations": (
        "busday_count busday_offset busdaycalendar datetime64 datetime_as_string datetime_data is_busday isnat "
        "timedelta64"
    ),
    "Python objects": "frompyfunc object_",
    "records": "flexible fromregex rec recarray record void",
    "masked arrays": "ma",
    "floats wider than 64 bits": "clongdouble complex256 float128 longdouble",
}


def absence(name: str) -> str:
    """Why the module has no such attribute."""
    for kind, names in LEFT_OUT.items():
        if name in names.split():
            return f"ndgpu has no {name}: {kind} stay on the host, in NumPy"
    return lacking(name) if name in numpy.__all__ else f"module 'ndgpu' has no attribute {name!r}"
