"""C's types, variables and functions."""

import itertools
import math
from abc import abstractmethod
from typing import Any

from pycparser import c_ast

from ndgpu.sas._c.expressions import Expressions, Place
from ndgpu.sas._c.source import Source
from ndgpu.sas._c.tree import Function
from ndgpu.sas._c.values import Arithmetic, Cell, Type, Unsupported, Value

MAX_ARRAY = 4096
MAX_TABLE = 1 << 20


class Program:
    """What the functions of one shader share."""

    def __init__(self, source: Source, arithmetic: Arithmetic, given: dict[str, Cell | Value]) -> None:
        self.source, self.arithmetic, self.globals = source, arithmetic, dict(given)
        self.numbers: list[float] = []
        types: tuple[Type, ...] = ("real", "int", "unsigned", "bool")
        self.tables = {type: Cell("c_tables", type, 0, table=self.numbers) for type in types}
        self.functions: dict[Any, Function] = {}
        self.callers: list[str] = []
        # It holds the global variables, and sets those that have initial values.
        self.start = Function("c_start", "void")
        self.counter = itertools.count()


class Declarations(Expressions):
    """The part of a function's translator that knows its names."""

    def __init__(self, program: Program, function: Function) -> None:
        super().__init__(program.arithmetic, function)
        self.program = program
        self.scopes: list[dict[str, Cell | Value]] = [program.globals if function is program.start else {}]

    @abstractmethod
    def body_of(self, node: Any) -> None: ...

    def find(self, name: str) -> Cell | Value:
        for scope in (*reversed(self.scopes), self.program.globals):
            if name in scope:
                return scope[name]
        node = self.program.source.declarations.get(name)
        if node is None:
            is_function = name in self.program.source.functions
            raise Unsupported("a function can't be passed as a value" if is_function else f"`{name}` is not declared")
        type(self)(self.program, self.program.start).declare(node)
        return self.program.globals[name]

    def new_cell(self, name: str, type: Type) -> Cell:
        if type == "void":
            raise Unsupported("a value of type void is used")
        cell = Cell(f"c{next(self.program.counter)}_{name.replace('$', '_')}", type)
        self.function.cells.append(cell)
        return cell

    def new_site(self) -> int:
        for found in (*self.temporaries, *(found for scope in self.scopes for found in scope.values())):
            cell = found if isinstance(found, Cell) else found.target
            if cell in self.function.cells:
                cell.is_saved = True
        self.function.sites += 1
        return self.function.sites

    def type_of(self, node: Any) -> Type:
        match node:
            case c_ast.PtrDecl() | c_ast.ArrayDecl():
                self.type_of(node.type)
                return "pointer"
            case c_ast.TypeDecl(type=c_ast.Enum()):
                return "int"
            case c_ast.TypeDecl(type=c_ast.IdentifierType(names=names)):
                alias = self.program.source.declarations.get(names[0])
                if isinstance(alias, c_ast.Typedef):
                    return self.type_of(alias.type)
                words = set(names) - {"signed", "int"}
                if words <= {"long", "double", "float"} and words - {"long"}:
                    return "real"
                simple: dict[str, Type] = {"": "int", "unsigned": "unsigned", "_Bool": "bool", "void": "void"}
                if (key := " ".join(words)) in simple:
                    return simple[key]
                what = f"the type `{' '.join(names)}`"
            case _:
                what = "a pointer to a function" if isinstance(node, c_ast.FuncDecl) else "a struct or a union"
        raise Unsupported(f"{what} is outside the subset of C that runs on a GPU")

    def declare(self, node: Any) -> None:
        inner, scope = getattr(node.type, "type", node.type), self.scopes[-1]
        if isinstance(inner, c_ast.Enum) and inner.values:
            number = -1
            for item in inner.values.enumerators:
                number = self._whole(item.value) if item.value else number + 1
                scope[item.name] = self.arithmetic.constant("int", number)
        if isinstance(node.type, c_ast.FuncDecl | c_ast.Enum) or isinstance(node, c_ast.Typedef):
            return
        is_global = self.function is self.program.start
        if isinstance(node.type, c_ast.ArrayDecl):
            scope[node.name] = self._array(node, is_global or "static" in node.storage)
            return
        type = self.type_of(node.type)
        if "static" in node.storage and "const" not in node.quals and not is_global:
            raise Unsupported("a static variable can't keep its value from one point to the next on a GPU")
        value = self.value(node.init) if node.init else None
        if is_global and value and "const" in node.quals:
            scope[node.name] = self.arithmetic.convert(value, type)
            return
        cell = scope[node.name] = self.new_cell(node.name, type)
        cell.is_shared = cell.is_saved = is_global
        if value:
            self.write(Place(cell), value)

    def _whole(self, node: Any) -> int:
        value = self.value(node)
        if value.constant is None or value.type not in ("int", "unsigned"):
            raise Unsupported("the length of an array must be a constant integer on a GPU")
        return int(value.constant)

    def _items(self, node: Any, shape: list[int]) -> list[Value]:
        """The values of a list in braces, with each inner list filled up to a row."""
        if not isinstance(node, c_ast.InitList):
            numbers = self.program.source.lists.get(node.name) if isinstance(node, c_ast.ID) else None
            return [self.value(node)] if numbers is None else [Value("real", "", number) for number in numbers]
        items = []
        for each in node.exprs:
            row = self._items(each, shape[1:])
            missing = math.prod(shape[1:]) - len(row) if isinstance(each, c_ast.InitList) else 0
            items += row + [self.arithmetic.constant("int", 0)] * missing
        return items

    def _array(self, node: Any, is_static: bool) -> Value:
        arithmetic, shape, element = self.arithmetic, [], node.type
        while isinstance(element, c_ast.ArrayDecl):
            shape.append(self._whole(element.dim) if element.dim else 0)
            element = element.type
        type = self.type_of(element)
        if type not in self.program.tables:
            raise Unsupported("an array can hold only numbers")
        items = self._items(node.init, shape) if node.init else []
        row_shape, length = tuple(shape[1:]), math.prod(shape) or len(items)
        is_table = bool(items) and (is_static or "const" in node.quals)
        is_table &= all(item.constant is not None for item in items)
        if not 0 < length <= (most := MAX_TABLE if is_table else MAX_ARRAY):
            raise Unsupported(f"`{node.name}` has {length} elements, but such an array can have 1 to {most}")
        items = (items + [arithmetic.constant("int", 0)] * (length - len(items)))[:length] if items else []
        if is_table:
            first = arithmetic.constant("int", len(self.program.numbers))
            self.program.numbers += [item.constant if type == "real" else int(item.constant) for item in items]
            return arithmetic.pointer(self.program.tables[type], first, row_shape)
        cell = self.new_cell(node.name, type)
        cell.length, cell.is_shared, cell.is_saved = length, True, self.function is self.program.start
        for at, item in enumerate(items):
            item = item if item.constant is None else arithmetic.constant(type, item.constant)
            self.write(Place(cell, arithmetic.constant("int", at)), item)
        return arithmetic.pointer(cell, arithmetic.constant("int", 0), row_shape)

    def specialise(self, name: str, arguments: list[Value]) -> tuple[Function, list[Value]] | None:
        """The function for these arguments' objects and constant integers, and the arguments that remain."""
        program, node = self.program, self.program.source.functions.get(name)
        if node is None:
            return None
        if name in program.callers:
            raise Unsupported(f"`{name}` calls itself, which a GPU can't do")
        declared = [each for each in getattr(node.decl.type.args, "params", ()) if getattr(each, "name", None)]
        if len(declared) != len(arguments):
            raise Unsupported(f"`{name}` takes {len(declared)} arguments, not {len(arguments)}")
        pairs = zip(arguments, declared, strict=True)
        arguments = [self.arithmetic.convert(value, self.type_of(each.type)) for value, each in pairs]
        constants = [None if value.type == "real" else value.constant for value in arguments]
        key = (name, *constants, *((value.target, value.row_shape) for value in arguments))
        if key not in program.functions:
            function = Function(f"c{next(program.counter)}_{name}", self.type_of(node.decl.type.type))
            if function.result == "pointer":
                raise Unsupported(f"`{name}` returns a pointer, which is outside the subset of C that runs on a GPU")
            callee = type(self)(program, function)
            for each, value, constant in zip(declared, arguments, constants, strict=True):
                cell = callee.scopes[0][each.name] = callee.new_cell(each.name, value.type)
                if constant is None:
                    function.parameters.append(cell)
                    value = Value(value.type, f"{cell.name}_given", None, value.target, value.row_shape)
                callee.write(Place(cell), value)
            program.callers.append(name)
            try:
                callee.body_of(node.body)
            finally:
                program.callers.pop()
            program.functions[key] = function
        return program.functions[key], [
            value for value, known in zip(arguments, constants, strict=True) if known is None
        ]
