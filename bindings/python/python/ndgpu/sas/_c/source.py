"""Preprocesses and parses C, and remembers where each line came from."""

import bisect
import io
import re
from typing import Any

import pcpp
import pycparser
from pycparser import c_ast

from ndgpu._ndgpu import ShaderError

MAX_LENGTH = 1 << 22

# What the system's headers would give. Their functions are in `library.py`.
_STANDARD = """
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define INFINITY (1.0 / 0.0)
#define HUGE_VAL INFINITY
#define NAN (0.0 / 0.0)
#define DBL_EPSILON 2.220446049250313e-16
#define DBL_MIN 2.2250738585072014e-308
#define DBL_MAX 1.7976931348623157e308
#define FLT_EPSILON 1.1920928955078125e-7
#define FLT_MIN 1.1754943508222875e-38
#define FLT_MAX 3.4028234663852886e38
#define bool _Bool
#define true 1
#define false 0
typedef int int32_t;
typedef unsigned uint32_t;
typedef unsigned size_t;
"""

_COMMENT = re.compile(r'"(?:\\.|[^"\\\n])*"|(//(?:\\\n|[^\n])*|/\*.*?\*/)', re.DOTALL)
_ORIGIN = re.compile(r'^#line (\d+) "(.*)"$', re.MULTILINE)
_LONG_LIST = re.compile(r"=\s*\{([-+.,\deE\s]{400,})\}")


class _Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
    def __init__(self, source: "Source") -> None:
        super().__init__()
        self._origins = source

    def on_error(self, file: str, line: int, message: str) -> None:
        raise self._origins.error(line, message)

    def on_directive_handle(self, directive: Any, tokens: Any, *others: Any) -> Any:
        if directive.value == "error":
            self.on_error("", directive.lineno, "#error " + "".join(token.value for token in tokens))
        if directive.value in ("include", "pragma", "warning"):
            raise pcpp.OutputDirective(pcpp.Action.IgnoreAndRemove)
        return super().on_directive_handle(directive, tokens, *others)


class Source:
    """The functions and the other declarations of a text, whose parts are marked by `#line`."""

    def __init__(self, name: str, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise ShaderError(f"{name} has {len(text)} characters of C, but the limit is {MAX_LENGTH}")
        text = _STANDARD + text.replace("\r\n", "\n").replace("\ufeff", "")
        self._origins = [(0, name, 0)]
        self._origins += [(text.count("\n", 0, at.start()) + 2, at[2], int(at[1])) for at in _ORIGIN.finditer(text)]
        self.lists: dict[str, list[float]] = {}
        text = _COMMENT.sub(_blank, _ORIGIN.sub("", text))
        preprocessor, plain = _Preprocessor(self), io.StringIO()
        preprocessor.parse(_LONG_LIST.sub(self._set_aside, text) + "\n", "c")
        preprocessor.write(plain)
        self.functions: dict[str, Any] = {}
        self.declarations: dict[str, Any] = {}
        for node in self._parse(plain.getvalue()):
            if isinstance(node, c_ast.FuncDef):
                self.functions[node.decl.name] = node
            elif isinstance(node, c_ast.Decl | c_ast.Typedef) and not isinstance(node.type, c_ast.FuncDecl):
                self.declarations.update(dict.fromkeys(_declared(node), node))

    def _parse(self, text: str) -> Any:
        parser = pycparser.CParser()
        try:
            return parser.parse(text).ext
        except pycparser.c_parser.ParseError as error:
            # Some of its messages have no line.
            place = re.match(r"[^:]*:(\d+)(?::\d+)?: (.*)", str(error), re.DOTALL)
            line, cause = (int(place[1]), place[2]) if place else (parser.clex._lineno, str(error).split(": ")[-1])
            raise self.error(line, f"this is not valid C ({cause})") from None

    def _set_aside(self, match: re.Match[str]) -> str:
        """Tables of quadrature have 10,000 numbers, over which the parser would take seconds."""
        items, name = match[1].strip().removesuffix(",").split(","), f"ndgpu_list{len(self.lists)}"
        if any(re.fullmatch(r"\s*[-+]?0\d+\s*", item) for item in items):
            return match[0]
        try:
            self.lists[name] = [float(item) for item in items]
        except ValueError:
            return match[0]
        return f"= {{{name}}}" + "\n" * match[0].count("\n")

    def error(self, line: int, message: str) -> ShaderError:
        first, file, number = self._origins[bisect.bisect(self._origins, line, key=lambda origin: origin[0]) - 1]
        return ShaderError(f"{file}, line {number + line - first}: {message}")


def _blank(match: re.Match[str]) -> str:
    """A comment keeps its lines, without ending a directive that it is in."""
    return " " + "\\\n" * match[0].count("\n") if match[1] else match[0]


def _declared(node: Any) -> list[str]:
    inner = getattr(node.type, "type", node.type)
    items = inner.values.enumerators if isinstance(inner, c_ast.Enum) and inner.values else []
    return [each.name for each in (node, *items) if each.name]
