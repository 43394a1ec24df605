"""C's statements."""

from collections.abc import Iterator
from typing import Any

from pycparser import c_ast

from ndgpu.sas._c.declarations import Declarations
from ndgpu.sas._c.expressions import refuse
from ndgpu.sas._c.tree import Block, If, Line, Loop, Switch, has_ended, sites
from ndgpu.sas._c.values import Cell, Unsupported, Value

# A loop is unrolled if it has no more rounds and operations than these in all.
SHORT_ROUNDS = 64
SHORT_SIZE = 250

_LOOPS = c_ast.For | c_ast.While | c_ast.DoWhile


def _assigned(node: Any) -> Iterator[str]:
    """The variables that a statement may change by name. Those that it changes through a pointer are never known."""
    match node:
        case c_ast.Assignment(lvalue=c_ast.ID(name=name)):
            yield name
        case c_ast.UnaryOp(op="&" | "++" | "--" | "p++" | "p--", expr=c_ast.ID(name=name)):
            yield name
    for child in node:
        yield from _assigned(child)


def _jumps(node: Any, kinds: Any = c_ast.Break | c_ast.Continue) -> bool:
    """Whether a statement breaks or continues the loop that it is in."""
    inner = c_ast.Continue if isinstance(node, c_ast.Switch) else kinds
    return isinstance(node, kinds) or (not isinstance(node, _LOOPS) and any(_jumps(child, inner) for child in node))


class Statements(Declarations):
    """Translates one function."""

    def body_of(self, node: Any) -> None:
        self._scoped([node])

    def _scoped(self, nodes: list[Any]) -> None:
        self.scopes.append({})
        self._each(nodes)
        self.scopes.pop()

    def _each(self, nodes: list[Any]) -> None:
        for node in nodes:
            if node is None or has_ended(self.block):
                continue
            count = len(self.temporaries)
            try:
                self._statement(node)
            except Unsupported as error:
                if len(error.args) == 1 and node.coord:
                    error.args += (node.coord.line,)
                raise
            del self.temporaries[count:]

    def _statement(self, node: Any) -> None:
        match node:
            case c_ast.Compound():
                self._scoped(node.block_items or [])
            case c_ast.Decl():
                self.declare(node)
            case c_ast.DeclList():
                self._each(node.decls)
            case c_ast.Assignment():
                self.assign(node)
            case c_ast.If():
                self._if(node)
            case c_ast.Switch():
                self._switch(node)
            case c_ast.DoWhile(cond=c_ast.Constant(value="0")) if not _jumps(node.stmt):
                self._scoped([node.stmt])
            case c_ast.For() | c_ast.While() | c_ast.DoWhile():
                self.scopes.append({})
                self._each([getattr(node, "init", None)])
                self._loop(node)
                self.scopes.pop()
            case c_ast.Break() | c_ast.Continue():
                self.block.append(Line(f"{type(node).__name__.lower()};", ends_block=True))
            case c_ast.Return():
                value, result = self.value(node.expr) if node.expr else Value("void"), self.function.result
                text = "" if result == "void" else " " + self.arithmetic.convert(value, result).text
                self.block.append(Line(f"return{text};", ends_block=True))
            case c_ast.Goto() | c_ast.Label() | c_ast.Case() | c_ast.Default():
                raise refuse(node)
            case c_ast.EmptyStatement():
                pass
            case _:
                self.value(node)

    def _test(self, node: Any) -> Value:
        return self.arithmetic.convert(self.value(node), "bool") if node else self.arithmetic.constant("bool", True)

    def _if(self, node: Any) -> None:
        condition = self._test(node.cond)
        if condition.constant is not None:
            self._scoped([node.iftrue if condition.constant else node.iffalse])
            return
        before = dict(self.known)
        with self.nested() as then:
            self._scoped([node.iftrue])
        after, self.known = self.known, before
        with self.nested() as otherwise:
            self._scoped([node.iffalse])
        self.branch(condition, then, otherwise, after)

    def _forget(self, node: Any) -> dict[Cell, Any]:
        """Keeps only what is known throughout a statement and after it, and gives a copy of that."""
        for name in set(_assigned(node)):
            for scope in self.scopes:
                if isinstance(cell := scope.get(name), Cell):
                    self.known.pop(cell, None)
        return dict(self.known)

    def _switch(self, node: Any) -> None:
        selector = self.arithmetic.convert(self.value(node.cond), "int")
        items, cases, labels = getattr(node.stmt, "block_items", None) or [node.stmt], [], []
        self.scopes.append({})
        self._each([item for item in items if isinstance(item, c_ast.Decl)])
        items = [item for item in items if isinstance(item, c_ast.Case | c_ast.Default)]
        known = self._forget(node.stmt)
        for at, item in enumerate(items):
            is_case = isinstance(item, c_ast.Case)
            labels.append(self.arithmetic.convert(self.value(item.expr), "int").text if is_case else "default")
            if item.stmts or at == len(items) - 1:
                # WGSL doesn't fall through, so a case has its own copy of those that follow.
                with self.nested() as block:
                    self._each([each for later in items[at:] for each in later.stmts or ()])
                cases.append(("default" if "default" in labels else f"case {', '.join(labels)}", block))
                self.known, labels = {cell: value for cell, value in known.items() if not cell.is_shared}, []
        self.scopes.pop()
        if all(label != "default" for label, _ in cases):
            cases.append(("default", []))
        self.block.append(Switch(self.remembered(selector, [Switch("", cases)]).text, cases))

    def _unrolled(self, node: Any) -> tuple[Block, int] | None:
        """The statements and the number of rounds of a short loop whose tests are constants."""
        size, loops = self.function.size, self.function.loops
        with self.nested() as block:
            for rounds in range(SHORT_ROUNDS + 1):
                goes_on = (rounds == 0 and isinstance(node, c_ast.DoWhile)) or self._test(node.cond).constant
                if goes_on is None or self.function.size - size > SHORT_SIZE or self.function.loops > loops:
                    return None
                if not goes_on or has_ended(block):
                    return block, rounds
                self._scoped([node.stmt])
                self._each([getattr(node, "next", None)])
        return None

    def _loop(self, node: Any) -> None:
        function, known = self.function, dict(self.known)
        size, loops, count, depth = function.size, function.loops, function.sites, len(self.scopes)
        block = self.block
        try:
            short = None if _jumps(node.stmt) else self._unrolled(node)
        except Unsupported:
            # A round that never runs may index past an array's end. Any other cause comes up again.
            short, self.block, self.scopes, self.loaded = None, block, self.scopes[:depth], {}
        # Emulated operations are slow to compile, so they stay in their loops.
        if short and not (self.arithmetic.is_emulated and short[1] > 1):
            self.block += short[0]
            return
        self.known, function.size, function.loops, function.sites = known, size, loops, count
        known = self._forget(node)
        site = None if short else self.new_site()
        is_tested_last = isinstance(node, c_ast.DoWhile)
        with self.nested() as body:
            if not is_tested_last:
                body.append(If(self.arithmetic.logical_not(self._test(node.cond)).text, [Line("break;")], []))
            self._scoped([node.stmt])
        self.known = dict(known)
        with self.nested() as continuing:
            self._each([getattr(node, "next", None)])
            if is_tested_last:
                continuing.append(Line(f"break if {self.arithmetic.logical_not(self._test(node.cond)).text};"))
        if sites(continuing):
            raise Unsupported("a loop's step, or the test of a `do`, can't call a function that has long loops")
        self.known = known
        function.loops += 1
        # A loop within it costs a round even where it is skipped.
        self.block.append(Loop(body, continuing, site, function.loops - loops))
