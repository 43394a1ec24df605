"""C's values and objects, and its arithmetic as WGSL. Constants are folded here, since WGSL refuses some of them."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

Type: TypeAlias = Literal["real", "int", "unsigned", "bool", "pointer", "void"]


class Unsupported(Exception):
    """C outside the subset. Whoever catches it knows the line."""


@dataclass(eq=False)
class Cell:
    """A variable or an array. One of type "pointer" holds an offset into its `target`."""

    name: str
    type: Type
    length: int | None = None
    target: "Cell | None" = None
    row_shape: tuple[int, ...] = ()
    is_read: bool = False
    # Whether a pointer or another function can reach it, and whether it must outlast a launch.
    is_shared: bool = False
    is_saved: bool = False
    # The numbers of the array of constants.
    table: list[float] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Value:
    """An expression with no side effect. For a pointer it is the offset, and `row_shape` is that of an element."""

    type: Type
    text: str = ""
    constant: Any = None
    target: Cell | None = None
    row_shape: tuple[int, ...] = ()


_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_REAL: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_WHOLE: dict[str, Callable[[Any, Any], Any]] = _REAL | {
    "/": lambda a, b: int(a / b),
    "%": lambda a, b: a - b * int(a / b),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda a, b: a << (b & 31),
    ">>": lambda a, b: a >> (b & 31),
}
_EMULATED = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "<": "less", "<=": "less_equal"}
_EMULATED |= {">": "greater", ">=": "greater_equal", "==": "equal", "!=": "not_equal"}


@dataclass(frozen=True)
class Arithmetic:
    """How `float` and `double` are both computed: as "f32" or "f64", which may be emulated."""

    real: Literal["f32", "f64"]
    is_emulated: bool = False

    def wgsl(self, type: Type) -> str:
        return {"real": self.real.upper(), "int": "i32", "pointer": "i32", "unsigned": "u32", "bool": "bool"}[type]

    def constant(self, type: Type, number: Any) -> Value:
        if type == "bool":
            return Value(type, str(bool(number)).lower(), bool(number))
        if type == "real":
            return Value(type, self._literal(float(number)), float(number))
        whole = int(number) % 2**32 if math.isfinite(number) else 0
        if type == "unsigned":
            return Value(type, f"{whole}u", whole)
        whole -= 2**32 * (whole >= 2**31)
        return Value(type, f"{whole}i" if whole >= 0 else f"i32({whole})", whole)

    def _literal(self, number: float) -> str:
        with np.errstate(over="ignore"):
            number = float(np.float32(number)) if self.real == "f32" else number
        if math.isnan(number):
            return f"nan_{self.real}()"
        if math.isinf(number):
            return f"inf_{self.real}()" if number > 0 else f"negative_{self.real}(inf_{self.real}())"
        if self.is_emulated:
            return f"lit_f64({number!r})"
        text = f"{number!r}{'f' if self.real == 'f32' else 'lf'}"
        return f"({text})" if text.startswith("-") else text

    def convert(self, value: Value, type: Type) -> Value:
        if value.type == type:
            return value
        if {value.type, type} & {"pointer", "void"}:
            raise Unsupported(f"a value of type {value.type} is used as one of type {type}")
        if value.constant is not None:
            return self.constant(type, value.constant)
        if type == "bool":
            return self.binary("!=", value, self.constant(value.type, 0))
        if value.type == "bool":
            return Value(type, f"select({self.constant(type, 0).text}, {self.constant(type, 1).text}, {value.text})")
        if "real" in (value.type, type):
            return Value(type, f"cast_{self.wgsl(value.type)}_to_{self.wgsl(type)}".lower() + f"({value.text})")
        return Value(type, f"bitcast<{self.wgsl(type)}>({value.text})")

    @staticmethod
    def common(*values: Value) -> Type:
        """C's usual arithmetic conversions."""
        types = {value.type for value in values}
        return "real" if "real" in types else "unsigned" if "unsigned" in types else "int"

    def negative(self, value: Value) -> Value:
        value = self.convert(value, self.common(value))
        if value.constant is not None:
            return self.constant(value.type, -value.constant)
        if value.type != "real":
            return self.binary("-", self.constant(value.type, 0), value)
        return Value("real", f"negative_f64({value.text})" if self.is_emulated else f"(-{value.text})")

    def logical_not(self, value: Value) -> Value:
        value = self.convert(value, "bool")
        return (
            Value("bool", f"(!{value.text})") if value.constant is None else self.constant("bool", not value.constant)
        )

    def binary(self, symbol: str, a: Value, b: Value) -> Value:
        if "pointer" in (a.type, b.type):
            return self._move(symbol, a, b)
        type = self.common(a) if symbol in ("<<", ">>") else self.common(a, b)
        a, b = self.convert(a, type), self.convert(b, type)
        fold = (_COMPARISONS | (_REAL if type == "real" else _WHOLE)).get(symbol)
        result: Type = "bool" if symbol in _COMPARISONS else type
        if fold is None:
            raise Unsupported(f"`{symbol}` takes integers")
        if type != "real" and symbol in ("/", "%") and b.constant == 0:
            raise Unsupported("an integer is divided by zero")
        if a.constant is not None and b.constant is not None:
            with np.errstate(all="ignore"):
                return self.constant(result, fold(np.float64(a.constant) if type == "real" else a.constant, b.constant))
        # Drivers take this test for NaN to be a constant.
        if type == "real" and a.text == b.text and symbol in ("==", "!="):
            return Value("bool", f"({'!' * (symbol == '==')}isnan_{self.real}({a.text}))")
        if type == "real" and self.is_emulated:
            return Value(result, f"{_EMULATED[symbol]}_f64({a.text}, {b.text})")
        # Some drivers get a negative remainder wrong.
        if symbol == "%":
            return self.binary("-", a, self.binary("*", b, self.binary("/", a, b)))
        if symbol in ("<<", ">>"):
            b = self.binary("&", self.convert(b, "unsigned"), self.constant("unsigned", 31))
        return Value(result, f"({a.text} {symbol} {b.text})")

    def pointer(self, target: Cell | None, offset: Value, row_shape: tuple[int, ...] = ()) -> Value:
        return Value("pointer", offset.text, offset.constant, target, row_shape)

    @staticmethod
    def offset(pointer: Value) -> Value:
        return Value("int", pointer.text, pointer.constant)

    def _move(self, symbol: str, a: Value, b: Value) -> Value:
        if a.type == b.type:
            if a.target is not b.target or symbol not in _COMPARISONS:
                raise Unsupported("two pointers can only be compared, and only within one array")
            return self.binary(symbol, self.offset(a), self.offset(b))
        a, b = (b, a) if symbol == "+" and b.type == "pointer" else (a, b)
        if symbol not in ("+", "-") or b.type not in ("int", "unsigned", "bool"):
            raise Unsupported("a pointer or an array can only be moved or indexed by an integer")
        step = self.convert(b, "int")
        if a.row_shape:
            step = self.binary("*", step, self.constant("int", math.prod(a.row_shape)))
        moved = step if a.constant == 0 and symbol == "+" else self.binary(symbol, self.offset(a), step)
        return self.pointer(a.target, moved, a.row_shape)
