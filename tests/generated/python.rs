//! `ndgpu._generated`: a typed function for each row, in a module for each namespace, and the ufuncs' names.

use ndgpu::Op;
use ndgpu::table::{Function, Kind, OP_ALIASES, Parameter, Returns};

use crate::{File, NOTICE, aliases_in, doc_lines, draws, joined, module_name, namespaces, rows_in};

/// Python has its own function in front of each of these, for what else NumPy lets it do.
const WRAPPED_OPS: [&str; 5] = ["where", "clip", "round", "real", "imag"];

const IMPORTS: &str = "# mypy: disable-error-code=no-any-return

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import ndgpu
from ndgpu._arguments import ArrayLike, DTypeLike, Ints, Number
from ndgpu._ndgpu import FUNCTIONS, Array, Device
";

pub fn files() -> Vec<File> {
    let file = |name: &str, text: String| File {
        path: format!("bindings/python/python/ndgpu/_generated/{name}.py"),
        text: format!("# {NOTICE}\n{text}"),
    };
    let modules = namespaces().into_iter().map(|namespace| file(&module_name(namespace), module(namespace)));
    modules.chain([file("__init__", String::new()), file("ufuncs", ufuncs())]).collect()
}

fn exports<'a>(names: impl Iterator<Item = &'a str>) -> String {
    format!("__all__ = [\n{}]\n", joined(names.map(|name| format!("    \"{name}\",\n")), ""))
}

fn ufuncs() -> String {
    let ops = Op::ALL.iter().map(|op| op.name()).filter(|name| !WRAPPED_OPS.contains(name));
    // `complex` would hide Python's own.
    let ops = ops.map(|name| (if name == "complex" { "make_complex" } else { name }, name));
    let names: Vec<_> = ops.chain(OP_ALIASES.iter().copied()).collect();
    let lines = names.iter().map(|(name, op)| format!("{name} = UFUNCS[\"{op}\"]\n"));
    format!("\nfrom ndgpu._ndgpu import UFUNCS\n\n{}\n{}", exports(names.iter().map(|pair| pair.0)), joined(lines, ""))
}

fn module(namespace: &str) -> String {
    let aliases = aliases_in(namespace);
    let rows = rows_in(namespace);
    let mut parts = vec![IMPORTS.to_owned()];
    parts.push(exports(rows.clone().map(|row| row.name).chain(aliases.iter().map(|alias| alias.0))));
    for row in rows.clone() {
        if let Returns::Named(name, fields) = row.returns {
            let fields = joined(fields.iter().map(|field| format!("    {field}: Array\n")), "");
            let class = format!("class {name}(NamedTuple):\n");
            if !parts.iter().any(|part| part.starts_with(&class)) {
                parts.push(format!("{class}    \"\"\"The result of `{}`.\"\"\"\n\n{fields}", row.name));
            }
        }
        parts.push(function(row, false));
    }
    parts.extend(aliases.iter().map(|(name, row)| match row.namespace == namespace {
        true => format!("{name} = {}\n", row.name),
        false => format!("from ndgpu._generated.{} import {} as {name}\n", module_name(row.namespace), row.name),
    }));
    let methods = rows.clone().filter(|row| row.is_method).map(|row| format!("    {0} = {0}\n", row.name));
    let drawing = rows.filter(|row| draws(row)).map(|row| indented(&function(row, true)));
    for (class, members) in [("TableMethods", joined(methods, "")), ("GeneratorMethods", joined(drawing, "\n"))] {
        if !members.is_empty() {
            parts.push(format!("class {class}:\n{members}"));
        }
    }
    parts.join("\n\n")
}

fn indented(text: &str) -> String {
    joined(text.lines().map(|line| if line.is_empty() { "\n".into() } else { format!("    {line}\n") }), "")
}

/// Outside its class, a generator's method draws from the generator that the module shares.
fn function(row: &Function, is_in_class: bool) -> String {
    let generator = if is_in_class { "self._stream" } else { "ndgpu.random._generator()._stream" };
    let passed =
        row.parameters().map(|parameter| if parameter.kind == Kind::Generator { generator } else { parameter.name });
    let call = format!("FUNCTIONS[\"{}\"]({})", row.full_name(), joined(passed, ", "));
    let body = match row.returns {
        Returns::Named(name, _) if row.may_give_one => {
            format!("result = {call}\n    return {name}(*result) if isinstance(result, tuple) else result")
        }
        Returns::Named(name, _) => format!("return {name}(*{call})"),
        _ => format!("return {call}"),
    };
    let this = is_in_class.then(|| "self: Any".to_owned());
    let parameters = joined(this.into_iter().chain(parameters(row, true)), ", ");
    let doc = doc_lines(row).join("\n    ").replace("\n    \n", "\n\n").replace('\\', "\\\\");
    format!("def {}({parameters}) -> {}:\n    \"\"\"{doc}\"\"\"\n    {body}\n", row.name, result_type(row))
}

/// As Python writes them, without a generator.
pub fn parameters(row: &Function, has_types: bool) -> impl Iterator<Item = String> {
    let shown = row.signature.iter().skip_while(|parameter| parameter.kind == Kind::Generator || parameter.name == "/");
    shown.map(move |parameter| {
        let name = if parameter.kind == Kind::Variadic { &format!("*{}", parameter.name) } else { parameter.name };
        match (parameter.kind != Kind::Marker && has_types, parameter.default.map(literal)) {
            (true, Some(default)) => format!("{name}: {} = {default}", annotation(parameter)),
            (true, None) => format!("{name}: {}", annotation(parameter)),
            (false, Some(default)) => format!("{name}={default}"),
            (false, None) => name.into(),
        }
    })
}

fn literal(default: &str) -> String {
    match default {
        "true" => "True".into(),
        "false" => "False".into(),
        _ => default.replace('[', "(").replace(']', ")"),
    }
}

fn annotation(parameter: &Parameter) -> String {
    let name = match parameter.kind {
        Kind::Array | Kind::Operand | Kind::NumberOrArray | Kind::Variadic => return "ArrayLike".into(),
        Kind::DType => return "DTypeLike".into(),
        Kind::Marker | Kind::Generator | Kind::Plain => return "Any".into(),
        Kind::Arrays => "Iterable[ArrayLike]",
        Kind::Out { .. } | Kind::Target => "Array",
        Kind::Device => "Device",
        Kind::Bool => "bool",
        Kind::Int | Kind::Count => "int",
        Kind::Ints | Kind::Shape => "Ints",
        Kind::Float => "float",
        Kind::Floats => "Sequence[float]",
        Kind::Number => "Number",
        Kind::Word(_) => "str",
    };
    if parameter.is_nullable || parameter.default == Some("None") { format!("{name} | None") } else { name.into() }
}

fn result_type(row: &Function) -> &'static str {
    match row.returns {
        _ if row.may_give_one => "Any",
        Returns::Array | Returns::Computed | Returns::View | Returns::Drawn => "Array",
        Returns::Truth => "bool",
        Returns::Nothing => "None",
        Returns::Arrays | Returns::Tuple => "tuple[Array, ...]",
        Returns::List => "list[Array]",
        Returns::Named(name, _) => name,
    }
}
