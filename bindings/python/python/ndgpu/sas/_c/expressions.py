"""C's expressions. Their side effects and calls become statements, and what is left is a `Value`."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from pycparser import c_ast

from ndgpu.sas._c import library
from ndgpu.sas._c.tree import Block, Call, Function, If, Line, sites
from ndgpu.sas._c.values import Arithmetic, Cell, Type, Unsupported, Value

_REFUSED = {"StructRef": "a struct", "CompoundLiteral": "a compound literal", "Goto": "`goto`", "Label": "a label"}


def refuse(node: Any) -> Unsupported:
    name = type(node).__name__
    return Unsupported(f"{_REFUSED.get(name, f'this use of {name}')} is outside the subset of C that runs on a GPU")


class Place(NamedTuple):
    """What can be assigned to."""

    cell: Cell
    element: Value | None = None


class Expressions(ABC):
    """The part of a function's translator that knows no statements or declarations."""

    def __init__(self, arithmetic: Arithmetic, function: Function) -> None:
        self.arithmetic, self.function = arithmetic, function
        self.block: Block = function.body
        # The variables whose values are constants here, and the temporaries that may still be needed.
        self.known: dict[Cell, Any] = {}
        self.temporaries: list[Cell] = []
        # What this run of simple statements has loaded from the tables. A software adapter loads slowly.
        self.loaded: dict[str, Cell] = {}

    @abstractmethod
    def find(self, name: str) -> Cell | Value: ...
    @abstractmethod
    def new_cell(self, name: str, type: Type) -> Cell: ...
    @abstractmethod
    def new_site(self) -> int: ...
    @abstractmethod
    def type_of(self, node: Any) -> Type: ...
    @abstractmethod
    def specialise(self, name: str, arguments: list[Value]) -> tuple[Function, list[Value]] | None: ...

    @contextmanager
    def nested(self) -> Iterator[Block]:
        outer, self.block, self.loaded = self.block, [], {}
        yield self.block
        self.block, self.loaded = outer, {}

    def temporary(self, type: Type) -> Cell:
        self.temporaries.append(self.new_cell("t", type))
        return self.temporaries[-1]

    def held(self, value: Value) -> Value:
        """A value that later statements don't change, and that costs nothing to repeat."""
        if value.constant is not None:
            return value
        place = Place(self.temporary(value.type))
        self.write(place, value)
        return self.read(place)

    def read(self, place: Place) -> Value:
        (cell, element), arithmetic = place, self.arithmetic
        if element is None:
            if cell.type == "pointer" and cell.target is None:
                raise Unsupported("a pointer is used before it is set")
            value = arithmetic.constant(cell.type, self.known[cell]) if cell in self.known else None
            cell.is_read |= value is None
            return dataclasses.replace(
                value or Value(cell.type, cell.name), target=cell.target, row_shape=cell.row_shape
            )
        if cell.table is not None:
            if element.constant is not None and element.constant < len(cell.table):
                return arithmetic.constant(cell.type, cell.table[element.constant])
            if element.text not in self.loaded:
                copy = self.temporary("real")
                self.write(Place(copy), Value("real", f"{cell.name}[{element.text}]"))
                self.loaded[element.text] = copy
            self.temporaries.append(self.loaded[element.text])
            return arithmetic.convert(self.read(Place(self.temporaries[-1])), cell.type)
        cell.is_read = True
        return Value(cell.type, f"{cell.name}[{element.text}]")

    def write(self, place: Place, value: Value) -> None:
        cell, element = place
        if cell.table is not None:
            raise Unsupported("a global array with initial values is a table of constants, which can't be changed")
        if cell.type == "pointer":
            if value.type != "pointer":
                if value.constant == 0:
                    return
                raise Unsupported("a number is used as a pointer")
            if cell.target not in (None, value.target):
                raise Unsupported("a pointer may move among tables of constants, but not between other variables")
            cell.target, cell.row_shape = value.target, value.row_shape
        value = self.arithmetic.convert(value, cell.type)
        self.block.append(Line(f"{cell.name}{f'[{element.text}]' if element else ''} = {value.text};", cell))
        self.known.pop(cell, None)
        self.loaded = {index: found for index, found in self.loaded.items() if cell.name not in index}
        if value.constant is not None and element is None and not cell.is_shared:
            self.known[cell] = value.constant

    def pointed_at(self, pointer: Value) -> Place | Value:
        """A row of an array of arrays is itself a pointer."""
        if pointer.type != "pointer" or pointer.target is None:
            raise Unsupported("only a pointer or an array can be indexed")
        if pointer.row_shape:
            return dataclasses.replace(pointer, row_shape=pointer.row_shape[1:])
        length, at = pointer.target.length, pointer.constant
        if at is not None and length != 0 and not 0 <= at < (length or 1):
            raise Unsupported(f"the index {at} is outside an array of {length or 1}")
        return Place(pointer.target, None if length is None else self.arithmetic.offset(pointer))

    def locate(self, node: Any) -> Place | Value:
        match node:
            case c_ast.ID(name=name):
                found = self.find(name)
                return Place(found) if isinstance(found, Cell) else found
            case c_ast.ArrayRef():
                return self.pointed_at(self.arithmetic.binary("+", self.value(node.name), self.value(node.subscript)))
            case c_ast.UnaryOp(op="*"):
                return self.pointed_at(self.value(node.expr))
        raise refuse(node)

    def place(self, node: Any) -> Place:
        found = self.locate(node)
        if not isinstance(found, Place):
            raise Unsupported("a constant or a whole array can't be assigned to")
        return found

    def value(self, node: Any) -> Value:
        try:
            return self._value(node)
        except Unsupported as error:
            if len(error.args) == 1 and node.coord:
                error.args += (node.coord.line,)
            raise

    def _value(self, node: Any) -> Value:
        arithmetic = self.arithmetic
        match node:
            case c_ast.Constant():
                return self._constant(node)
            case c_ast.ID() | c_ast.ArrayRef() | c_ast.UnaryOp(op="*"):
                found = self.locate(node)
                return self.read(found) if isinstance(found, Place) else found
            case c_ast.UnaryOp():
                return self._unary(node)
            case c_ast.BinaryOp(op="&&" | "||"):
                other = c_ast.UnaryOp("!", c_ast.UnaryOp("!", node.right))
                settled = c_ast.UnaryOp("!", c_ast.Constant("int", "1" if node.op == "&&" else "0"))
                return self._choose(node.left, *((other, settled) if node.op == "&&" else (settled, other)))
            case c_ast.BinaryOp():
                result = arithmetic.binary(node.op, self.value(node.left), self.value(node.right))
                self.function.size += result.constant is None
                return result
            case c_ast.TernaryOp():
                return self._choose(node.cond, node.iftrue, node.iffalse)
            case c_ast.Assignment():
                return self.read(self.assign(node))
            case c_ast.Cast():
                type, value = self.type_of(node.to_type.type), self.value(node.expr)
                return Value("void") if type == "void" else arithmetic.convert(value, type)
            case c_ast.ExprList():
                return [self.value(each) for each in node.exprs][-1]
            case c_ast.FuncCall(name=c_ast.ID(name=name)):
                return self._call(name, node.args.exprs if node.args else [])
        raise refuse(node)

    def _constant(self, node: Any) -> Value:
        text = node.value.lower()
        if "double" in node.type or node.type == "float":
            text = text[:-1] if text[-1] in "fl" else text
            return self.arithmetic.constant("real", float.fromhex(text) if "x" in text else float(text))
        if "int" not in node.type or text.startswith("'"):
            raise Unsupported("characters and strings are outside the subset of C that runs on a GPU")
        digits = text.rstrip("ul")
        number = int(digits, 8 if digits.isdigit() and digits.startswith("0") else 0)
        # One too large for an int is nearly always a factor of some real number.
        type: Type = (
            "real" if number >= 2**32 else "unsigned" if "u" in text or ("x" in text and number >= 2**31) else "int"
        )
        return self.arithmetic.constant("real" if type == "int" and number >= 2**31 else type, number)

    def _unary(self, node: Any) -> Value:
        arithmetic = self.arithmetic
        if node.op == "&":
            found = self.locate(node.expr)
            if not isinstance(found, Place):
                raise Unsupported("the address of a constant or of a whole array can't be taken")
            found.cell.is_shared = True
            self.known.pop(found.cell, None)
            return arithmetic.pointer(found.cell, found.element or arithmetic.constant("int", 0))
        if node.op in ("++", "--", "p++", "p--"):
            place = self.place(node.expr)
            before = self.held(self.read(place))
            after = arithmetic.binary(node.op[-1], before, arithmetic.constant("int", 1))
            self.write(place, after)
            return before if node.op[0] == "p" else after
        if node.op not in ("+", "-", "!", "~"):
            raise Unsupported(f"`{node.op}` is outside the subset of C that runs on a GPU")
        value = self.value(node.expr)
        if node.op == "~":
            return arithmetic.binary("^", value, arithmetic.constant("int", -1))
        return value if node.op == "+" else (arithmetic.negative if node.op == "-" else arithmetic.logical_not)(value)

    def assign(self, node: Any) -> Place:
        value, place = self.value(node.rvalue), self.place(node.lvalue)
        if node.op != "=":
            value = self.arithmetic.binary(node.op[:-1], self.read(place), value)
            self.function.size += value.constant is None
        self.write(place, value)
        return place

    def branch(self, condition: Value, then: Block, otherwise: Block, known_after_then: dict[Cell, Any]) -> None:
        """Ends a choice, whose second block has just been translated."""
        self.known = {cell: value for cell, value in self.known.items() if known_after_then.get(cell) == value}
        self.block.append(If(self.remembered(condition, then + otherwise).text, then, otherwise))

    def remembered(self, choice: Value, blocks: Block) -> Value:
        """A launch that goes on within one of the blocks must choose as the last one did."""
        if not sites(blocks) or choice.constant is not None:
            return choice
        choice = self.held(choice)
        self.temporaries[-1].is_saved = True
        return choice

    def _choose(self, test: Any, *options: Any) -> Value:
        arithmetic = self.arithmetic
        condition = arithmetic.convert(self.value(test), "bool")
        before, values, knowns = self.known, [], []
        blocks: list[Block] = []
        for option in options:
            self.known = dict(before)
            with self.nested() as block:
                values.append(self._untaken(option) if condition.constant == bool(blocks) else self.value(option))
            blocks.append(block)
            knowns.append(self.known)
        first, second = values
        type = first.type if first.type == second.type else arithmetic.common(first, second)
        if condition.constant is not None:
            taken = 1 - condition.constant
            self.block += blocks[taken]
            self.known = knowns[taken]
            return values[taken] if values[1 - taken].type == "void" else arithmetic.convert(values[taken], type)
        if type not in ("pointer", "void") and not any(blocks):
            first, second = arithmetic.convert(first, type), arithmetic.convert(second, type)
            return Value(type, f"select({second.text}, {first.text}, {condition.text})")
        result = None if type == "void" else Place(self.temporary(type))
        for block, value in zip(blocks, values, strict=True) if result else ():
            with self.nested() as last:
                self.write(Place(self.temporaries[-1]), value)
            block += last
        self.branch(condition, blocks[0], blocks[1], {cell: v for cell, v in knowns[0].items() if cell in before})
        return self.read(result) if result else Value("void")

    def _untaken(self, node: Any) -> Value:
        """Only its type counts, and it may well index past an array's end."""
        block, size, loops = self.block, self.function.size, self.function.loops
        try:
            return self.value(node)
        except Unsupported:
            return Value("void")
        finally:
            self.block, self.function.size, self.function.loops, self.loaded = block, size, loops, {}

    def _call(self, name: str, nodes: list[Any]) -> Value:
        if name == "printf":
            return Value("void")
        arguments = [self.value(node) for node in nodes]
        found = self.specialise(name, arguments)
        if found is None:
            return self._standard(library.plain_name(name), arguments)
        callee, passed = found
        self.function.size += callee.size
        self.function.loops += callee.loops
        self.loaded = {}
        site = self.new_site() if callee.sites else None
        result = None if callee.result == "void" else self.temporary(callee.result)
        self.block.append(Call(f"{callee.name}({', '.join(value.text for value in passed)})", callee, result, site))
        return self.read(Place(result)) if result else Value("void")

    def _standard(self, name: str, arguments: list[Value]) -> Value:
        arithmetic = self.arithmetic
        if name == "pow" and len(arguments) == 2 and arguments[1].constant in (-4, -3, -2, -1, 1, 2, 3, 4, 5, 6, 7, 8):
            base = product = self.held(arithmetic.convert(arguments[0], "real"))
            for _ in range(abs(int(arguments[1].constant)) - 1):
                product = arithmetic.binary("*", product, base)
            return (
                product if arguments[1].constant > 0 else arithmetic.binary("/", arithmetic.constant("int", 1), product)
            )
        self.function.size += 1 if name in ("fabs", "sqrt", "fmax", "fmin") else 40
        if name in library.ITERATIONS:
            self.function.loops += 1
            self.block.append(Line(f"c_fuel -= {library.ITERATIONS[name]};"))
        return library.call(arithmetic, name, arguments)
