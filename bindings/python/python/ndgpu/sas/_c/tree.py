"""The statements of a translated function. A site is a place where a launch can end and the next one go on."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from ndgpu.sas._c.values import Cell, Type


@dataclass
class Line:
    """A simple statement. It is left out if nothing reads the cell that it `writes`."""

    text: str
    writes: Cell | None = None
    ends_block: bool = False


@dataclass
class Call:
    text: str
    function: "Function"
    result: Cell | None
    site: int | None


@dataclass
class If:
    condition: str
    then: "Block"
    otherwise: "Block"


@dataclass
class Switch:
    selector: str
    cases: list[tuple[str, "Block"]]


@dataclass
class Loop:
    """Each round burns `fuel`. A short loop has no site."""

    body: "Block"
    continuing: "Block"
    site: int | None
    fuel: int


Statement: TypeAlias = Line | Call | If | Switch | Loop
Block: TypeAlias = list[Statement]


@dataclass(eq=False)
class Function:
    name: str
    result: Type
    parameters: list[Cell] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    body: Block = field(default_factory=list)
    sites: int = 0
    # How many operations and loops it has once its calls are inlined.
    size: int = 0
    loops: int = 0


def walk(block: Block) -> Iterator[Statement]:
    for statement in block:
        yield statement
        match statement:
            case If(_, first, second) | Loop(first, second):
                yield from walk(first + second)
            case Switch(_, cases):
                for _, body in cases:
                    yield from walk(body)


def sites(block: Block) -> list[int]:
    return [each.site for each in walk(block) if isinstance(each, Call | Loop) and each.site is not None]


def has_ended(block: Block) -> bool:
    return bool(block) and isinstance(block[-1], Line) and block[-1].ends_block
