"""Writes translated functions as WGSL that can stop at any site, and go on from there in a later launch.

To stop, each function notes its site and returns. To go on, `c_seeking` is set: each function then skips to its site,
until the loop that stopped is reached.
"""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from ndgpu._ndgpu import ShaderError
from ndgpu.sas._c import library
from ndgpu.sas._c.declarations import Program
from ndgpu.sas._c.liveness import spare_dead_cells
from ndgpu.sas._c.source import Source
from ndgpu.sas._c.statements import Statements
from ndgpu.sas._c.tree import Block, Call, Function, If, Line, Loop, Statement, Switch, has_ended, sites, walk
from ndgpu.sas._c.values import Arithmetic, Cell, Type, Unsupported, Value

# The points that stop join a ring, whose first word counts them. The next launch has an invocation for each.
_KERNEL = """
var<private> c_point: vec2i;
var<private> c_fuel: i32;
var<private> c_seeking: bool;
var<private> c_stopped: bool;

fn kernel(id: vec3u) {{
    let stride = c_points();
    let ring = c_queue_size() - 2u;
    c_seeking = c_resumes() != 0u;
    let at = select(id.x, atomicLoad(&c_queue[1u + ((c_first() + id.x) & ring)]), c_seeking);
    c_point = vec2i(vec2u(at % c_width(), at / c_width()));
    c_fuel = c_budget();
    c_start();
    if c_seeking {{
{restore}
    }}
    {entry}();
    if c_stopped {{
        atomicStore(&c_queue[1u + (atomicAdd(&c_queue[0], 1u) & ring)], at);
{save}
    }}
}}
"""


class Shader(NamedTuple):
    """The source of a raw kernel, its constants, and the words that it saves for each point.

    It has about `size` operations in one round of all its `loops`.
    """

    source: str
    tables: list[float]
    words: int
    size: int
    loops: int


def translate(source: Source, entry: str, arithmetic: Arithmetic, arrays: dict[str, Type]) -> Shader:
    """Makes a kernel of a function with no arguments.

    It sees the `arrays`, its point of a grid as `ndgpu_x` and `ndgpu_y`, and the grid's `ndgpu_width`.
    """
    zero = arithmetic.constant("int", 0)
    given: dict[str, Cell | Value] = {
        name: arithmetic.pointer(Cell(name, type, 0, is_read=True), zero) for name, type in arrays.items()
    }
    for name, text in ("x", "c_point.x"), ("y", "c_point.y"), ("width", "i32(c_width())"):
        given[f"ndgpu_{name}"] = Value("int", text)
    program = Program(source, arithmetic, given)
    try:
        found = Statements(program, program.start).specialise(entry, [])
    except Unsupported as error:
        raise source.error(error.args[1], error.args[0]) from None
    except RecursionError:
        raise ShaderError("the model's expressions or calls are nested too deeply to translate") from None
    assert found
    functions = [program.start, found[0]]
    for function in functions:
        called = (each.function for each in walk(function.body) if isinstance(each, Call))
        functions += [each for each in dict.fromkeys(called) if each not in functions]

    for function in functions:
        spare_dead_cells(function)
    lines = [line for function in reversed(functions) for line in _Printer(arithmetic, function).lines()]
    save, restore, words = _transfers(arithmetic, functions)
    helpers = re.sub(r"_T\b", f"_{arithmetic.real}", library.WGSL).replace("REAL", arithmetic.wgsl("real"))
    kernel = _KERNEL.format(entry=found[0].name, save="\n".join(save), restore="\n".join(restore))
    return Shader(helpers + "\n".join(lines) + kernel, program.numbers, words, found[0].size, found[0].loops)


def _transfers(arithmetic: Arithmetic, functions: list[Function]) -> tuple[list[str], list[str], int]:
    """The lines that save and restore the variables, and how many words those take."""
    cells = [cell for function in functions for cell in function.cells if cell.is_saved and cell.is_read]
    cells += [Cell(f"{function.name}_site", "unsigned") for function in functions if function.sites]
    save, restore, words = [], [], 0
    for cell in cells:
        type = arithmetic.wgsl(cell.type).lower()
        width = 2 if type == "f64" else 1
        # Long arrays would make long shaders.
        looped = (cell.length or 0) > 16
        for element in ["k"] if looped else range(cell.length or 1):
            name = f"{cell.name}[{element}]" if cell.length else cell.name
            slots = [f"c_state[({words + word}u + {element} * {width}u) * stride + at]" for word in range(width)]
            if type == "f64":
                out = f"{slots[0]} = to_bits_f64({name}).x; {slots[1]} = to_bits_f64({name}).y;"
                back = f"{name} = from_bits_f64(vec2u({slots[0]}, {slots[1]}));"
            elif type == "bool":
                out, back = f"{slots[0]} = u32({name});", f"{name} = {slots[0]} != 0u;"
            else:
                out, back = f"{slots[0]} = bitcast<u32>({name});", f"{name} = bitcast<{type}>({slots[0]});"
            form = f"for (var k = 0u; k < {cell.length}u; k++) {{{{ {{}} }}}}" if looped else "{}"
            save.append("        " + form.format(out))
            restore.append("        " + form.format(back))
        words += width * (cell.length or 1)
    return save, restore, words


def _braced(head: str, lines: Iterator[str] | list[str]) -> Iterator[str]:
    yield f"{head} {{"
    yield from (f"    {line}" for line in lines)
    yield "}"


class _Printer:
    def __init__(self, arithmetic: Arithmetic, function: Function) -> None:
        self.arithmetic, self.function, self.site = arithmetic, function, f"{function.name}_site"
        is_void = function.result == "void"
        self.leave = "return;" if is_void else f"return {arithmetic.constant(function.result, 0).text};"

    def lines(self) -> Iterator[str]:
        function, wgsl, own = self.function, self.arithmetic.wgsl, []
        for cell in function.cells:
            if cell.is_read:
                type = f"array<{wgsl(cell.type)}, {cell.length}>" if cell.length else wgsl(cell.type)
                if cell.is_shared or cell.is_saved:
                    yield f"var<private> {cell.name}: {type};"
                else:
                    own.append(f"var {cell.name}: {type};")
        if function.sites:
            yield f"var<private> {self.site}: u32;"
        parameters = ", ".join(f"{cell.name}_given: {wgsl(cell.type)}" for cell in function.parameters)
        result = "" if function.result == "void" else f" -> {wgsl(function.result)}"
        last = [] if has_ended(function.body) else [self.leave]
        yield from _braced(f"fn {function.name}({parameters}){result}", [*own, *self._block(function.body), *last])

    def _block(self, block: Block) -> Iterator[str]:
        """Whoever enters it while seeking has a site within it, so nothing from the last of those on needs a guard."""
        within = [sites([statement]) for statement in block]
        last = max((at for at, found in enumerate(within) if found), default=0)
        for found, group in itertools.groupby(range(last), within.__getitem__):
            lines = [line for at in group for line in self._statement(block[at])]
            is_sought = f" | (({self.site} >= {min(found)}u) & ({self.site} <= {max(found)}u))" if found else ""
            yield from _braced(f"if (!c_seeking){is_sought}", lines) if lines else ()
        for statement in block[last:]:
            yield from self._statement(statement)

    def _statement(self, statement: Statement) -> Iterator[str]:
        match statement:
            case Line(text, cell):
                if cell is None or cell.is_read:
                    yield text
            case Call(text, _, result, site):
                yield f"{result.name} = {text};" if result else f"{text};"
                if site:
                    yield from _braced("if c_stopped", [f"{self.site} = {site}u;", self.leave])
            case If(condition, then, otherwise):
                yield from _braced(f"if {condition}", self._block(then))
                yield from _braced("else", self._block(otherwise)) if otherwise else ()
            case Switch(selector, cases):
                lines = [line for label, body in cases for line in _braced(label, self._block(body))]
                yield from _braced(f"switch {selector}", lines)
            case Loop(body, continuing, site, fuel):
                head = [f"c_fuel -= {fuel};"]
                if site:
                    stop = [f"{self.site} = {site}u;", "c_stopped = true;", self.leave]
                    # The round that is sought costs nothing, so each launch gets further.
                    head += _braced("if (c_fuel < 0) & !c_seeking", stop)
                    head.append(f"c_seeking &= {self.site} != {site}u;")
                tail = _braced("continuing", self._block(continuing))
                yield from _braced("loop", [*head, *self._block(body), *tail])
