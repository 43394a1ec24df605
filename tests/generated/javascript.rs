//! `web/src/generated`: typed overloads for each row, in a module for each namespace, and the classes' methods.

use ndgpu::Op;
use ndgpu::table::{FUNCTIONS, Function, Kind, Parameter, Returns, SMALL, camel_case};

use crate::{File, NOTICE, aliases_in, doc_lines, draws, joined, module_name, namespaces, parameter, rows_in};

/// `Device` has its own method for each of these, because JavaScript can't tell `2.0` from `2`.
const WRAPPED: [&str; 2] = ["full", "arange"];

/// The names of rows and parameters that are keywords.
const RESERVED: [&str; 2] = ["var", "delete"];

const IMPORTS: &str = r#"import type { NDArray, Operand } from "../array.js";
import { call } from "../call.js";
import type { Device } from "../device.js";
import type { DType, Scalar } from "../dtypes.js";
"#;

pub fn files() -> Vec<File> {
    let file = |name: &str, text: String| File {
        path: format!("web/src/generated/{name}.ts"),
        text: format!("// {NOTICE}\n\n{text}"),
    };
    let small = SMALL.iter().filter(|row| row.namespace.is_empty() && owner(row).is_none());
    let small = joined(small.map(|row| format!("  {},\n", camel_case(row.name))), "");
    let others = [
        file("elementwise", elementwise()),
        file("methods", methods()),
        file("small", format!("export {{\n{small}}} from \"./functions.js\";\n")),
    ];
    modules().into_iter().map(|namespace| file(&module_name(namespace), module(namespace))).chain(others).collect()
}

/// The namespaces that have functions, and those such as `scipy` that only hold others.
fn modules() -> Vec<&'static str> {
    let mut found: Vec<_> = namespaces().into_iter().filter(|name| !rows_in(name).all(draws)).collect();
    found.extend(found.clone().into_iter().filter_map(|name| Some(name.rsplit_once('.')?.0)));
    found.sort_unstable();
    found.dedup();
    found
}

/// The class whose method it is, if it is no function.
fn owner(row: &Function) -> Option<&'static str> {
    if draws(row) { Some("Generator") } else { (row.creates() && row.namespace.is_empty()).then_some("Device") }
}

/// Such as `linalg.matrixNorm` or `Device.zeros`.
pub fn spelling(row: &Function) -> String {
    let home = owner(row).unwrap_or(row.namespace);
    joined([home, &camel_case(row.name)].into_iter().filter(|part| !part.is_empty()), ".")
}

fn elementwise() -> String {
    let constants = Op::ALL.iter().map(|op| {
        let (name, doc, arity) = (op.name(), op.description(), op.arity());
        let operands = joined(op.operands().iter().map(|operand| format!("{operand}: Operand, ")), "");
        let typed = format!("{}: ({operands}options?: Destination) => NDArray", camel_case(name));
        format!("/** {doc} */\nexport const {typed} = elementwise(\"{name}\", {arity});\n")
    });
    let imports = "import type { NDArray, Operand } from \"../array.js\";\n\
        import { type Destination, elementwise } from \"../call.js\";";
    format!("{imports}\n\n{}", joined(constants, ""))
}

fn module(namespace: &str) -> String {
    let functions = rows_in(namespace).filter(|row| owner(row).is_none()).map(|row| {
        let name = camel_case(row.name);
        match RESERVED.contains(&row.name) {
            true => format!("{}export {{ {name}_ as {name} }};\n", overloads(row, &format!("function {name}_"), false)),
            false => overloads(row, &format!("export function {name}"), false),
        }
    });
    let aliases = aliases_in(namespace).into_iter().map(|(alias, row)| {
        let (name, alias, home) = (camel_case(row.name), camel_case(alias), module_name(row.namespace));
        let source = if row.namespace == namespace { String::new() } else { format!(" from \"./{home}.js\"") };
        format!("export {{ {name} as {alias} }}{source};\n")
    });
    let children = modules().into_iter().filter_map(|child| {
        let (parent, name) = child.rsplit_once('.').unwrap_or(("", child));
        let export = format!("export * as {name} from \"./{}.js\";\n", module_name(child));
        (parent == namespace && !name.is_empty()).then_some(export)
    });
    joined([IMPORTS.into()].into_iter().chain(functions).chain([joined(aliases.chain(children), "")]), "\n")
}

fn methods() -> String {
    let class = |head: &str, belongs: &dyn Fn(&Function) -> bool| {
        let rows = FUNCTIONS.iter().filter(|row| belongs(row) && !WRAPPED.contains(&row.name));
        let members = joined(rows.map(|row| overloads(row, &camel_case(row.name), true)), "\n");
        let members = joined(members.lines().map(|line| format!("  {line}").trim_end().to_owned()), "\n");
        format!("{head} extends Resource {{\n{members}\n}}\n")
    };
    let classes = [
        class("export abstract class ArrayMethods", &|row| row.is_method),
        class("export abstract class DeviceMethods", &|row| owner(row) == Some("Device")),
        class("/** A stream of random numbers, from `Device.generator`. */\nexport class Generator", &draws),
    ];
    format!("{IMPORTS}import {{ Resource }} from \"../resource.js\";\n\n{}", classes.join("\n"))
}

/// A signature for each place where the options may come, and the body that serves them all.
fn overloads(row: &Function, head: &str, is_method: bool) -> String {
    let (by_place, required) = (row.by_place(), row.required().len());
    let signature = |count: usize| {
        let placed = by_place[..count].iter().enumerate().skip(is_method.into()).map(|(place, name)| {
            let is_optional = place >= required && count == by_place.len();
            let annotation = annotation(parameter(row, name), place >= required);
            format!("{}{}: {annotation}", camel_case(name), if is_optional { "?" } else { "" })
        });
        let others = row.parameters().filter(|it| !by_place[..count].contains(&it.name));
        let others = joined(others.map(|it| format!("{}?: {}", camel_case(it.name), annotation(it, true))), "; ");
        let mark = if count == by_place.len() { "?" } else { "" };
        let options = (!others.is_empty()).then(|| format!("options{mark}: {{ {others} }}"));
        let doc = doc_lines(row).join("\n * ").replace("*/", "* /");
        format!("/** {doc} */\n{head}({}): {};\n", joined(placed.chain(options), ", "), result_type(row))
    };
    let signatures = joined((required..=by_place.len()).rev().map(signature), "");
    let given = if is_method { "[this, ...given]" } else { "given" };
    let body = format!(
        "(...given: unknown[]): {} {{\n  return call(\"{}\", {given});\n}}\n",
        result_type(row),
        row.full_name()
    );
    // So that a mistake rejects the promise, and does not throw.
    let head = match (row.waits(), is_method) {
        (false, _) => head.into(),
        (true, true) => format!("async {head}"),
        (true, false) => head.replacen("function", "async function", 1),
    };
    format!("{signatures}{head}{body}")
}

fn annotation(parameter: &Parameter, is_optional: bool) -> String {
    let name = match parameter.kind {
        Kind::Array | Kind::Out { .. } | Kind::Target => "NDArray",
        Kind::Operand => "Operand",
        Kind::NumberOrArray => "NDArray | number",
        Kind::Arrays | Kind::Variadic => "readonly NDArray[]",
        Kind::Device => "Device",
        Kind::DType => "DType",
        Kind::Bool => "boolean",
        Kind::Int => "number | bigint",
        Kind::Count | Kind::Float => "number",
        Kind::Ints | Kind::Shape => "number | readonly number[]",
        Kind::Floats => "readonly number[]",
        Kind::Number => "Scalar",
        Kind::Word(words) => &joined(words.iter().map(|word| format!("\"{word}\"")), " | "),
        Kind::Plain => "Scalar | string | readonly (Scalar | string | readonly Scalar[])[]",
        Kind::Marker | Kind::Generator => "never",
    };
    let is_nullable = parameter.is_nullable || parameter.default == Some("None");
    if is_optional && is_nullable { format!("{name} | null") } else { name.into() }
}

fn result_type(row: &Function) -> String {
    let results = match row.returns {
        Returns::Nothing => "void".into(),
        Returns::Named(_, fields) => {
            let named = joined(fields.iter().map(|field| format!("{}: NDArray", camel_case(field))), ", ");
            format!("[{named}] & {{ {named} }}")
        }
        _ if row.gives_several() => "NDArray[]".into(),
        _ => "NDArray".to_owned(),
    };
    // The options decide which it is, and a union would need a cast at every call.
    let results = if row.may_give_one { format!("NDArray & {results}") } else { results };
    if row.waits() { format!("Promise<{results}>") } else { results }
}
