"""Write tests/data/promotion.txt: the dtype that NumPy gives each operation for each pair of operands."""

import itertools
from pathlib import Path

import numpy as np

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
SCALARS: list[complex] = [True, 3, 1.5, 1j]
UNARY = """negative positive abs sign square reciprocal logical_not bitwise_invert floor ceil trunc round isnan isinf
isfinite signbit real imag conj sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh
asinh acosh atanh"""
BINARY = """add subtract multiply divide floor_divide remainder fmod pow maximum minimum equal not_equal less less_equal
greater greater_equal logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor bitwise_left_shift
bitwise_right_shift copysign nextafter hypot logaddexp atan2"""


def result_code(name: str, operands: tuple[object, ...]) -> str:
    """Give the result's place in DTYPES as a hex digit, or '-' where NumPy refuses the operands."""
    try:
        dtype = getattr(np, name)(*operands).dtype
    except TypeError:
        return "-"
    return f"{[np.dtype(code) for code in DTYPES].index(dtype):x}"


def main() -> None:
    """Write a line for each operation, with a code for each operand or pair of operands."""
    arrays: list[object] = [np.ones(1, code) for code in DTYPES]
    pairs = [*itertools.product(arrays, [*arrays, *SCALARS]), *itertools.product(SCALARS, arrays)]
    lines = [f"# Written by scripts/promotion_table.py with NumPy {np.__version__}."]
    with np.errstate(all="ignore"):
        lines += [f"{name} {''.join(result_code(name, (x,)) for x in arrays)}" for name in UNARY.split()]
        lines += [f"{name} {''.join(result_code(name, pair) for pair in pairs)}" for name in BINARY.split()]
    (Path(__file__).parent.parent / "tests/data/promotion.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
