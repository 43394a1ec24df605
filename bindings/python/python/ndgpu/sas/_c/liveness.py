"""Finds which variables a later launch needs. Saving each takes long to compile, and C89 declares them all at once."""

import re

from ndgpu.sas._c.tree import Block, Call, Function, If, Line, Loop, Statement, Switch, sites


def _names(text: str) -> set[str]:
    return set(re.findall(r"\bc\d\w*", text))


def spare_dead_cells(function: Function) -> None:
    """Of the cells in scope at some site, leaves as saved only those that are live there or that a pointer reaches."""
    needed: set[str] = set()

    def before(block: Block, live: set[str], jumps: dict[str, set[str]]) -> set[str]:
        for statement in reversed(block):
            live = step(statement, live, jumps)
        return live

    def step(statement: Statement, live: set[str], jumps: dict[str, set[str]]) -> set[str]:
        match statement:
            case Line(text, None, ends_block):
                jumped = jumps.get(re.split(r"\W", text)[0], set())
                return _names(text) | jumped | (set() if ends_block else live)
            case Line(text, cell):
                assert cell
                return live - {cell.name} | _names(text.removeprefix(cell.name)) if cell.is_read else live
            case Call(text, _, result, site):
                live = live - {result.name} if result else live
                needed.update(live if site else ())
                return live | _names(text)
            case If(choice, first, second):
                options = [first, second]
            case Switch(choice, cases):
                options, jumps = [body for _, body in cases], jumps | {"break": live}
            case Loop(body, continuing, site):
                head: set[str] = set()
                # What a round needs from the one before shows in the second pass.
                for _ in range(2):
                    tail = before(continuing, head, {"break": live})
                    head = before(body, tail, {"break": live, "continue": tail})
                needed.update(head if site else ())
                return head
        needed.update(_names(choice) if sites([statement]) else ())
        return _names(choice).union(*(before(block, live, jumps) for block in options))

    before(function.body, set(), {})
    for cell in function.cells:
        cell.is_saved &= cell.is_shared or cell.name in needed
