//! `docs/functions.md`: how each language spells each row.

use ndgpu::Op;
use ndgpu::table::{Function, OP_ALIASES};

use crate::{File, NOTICE, c, doc_lines, draws, javascript, joined, namespaces, python, rows_in};

const INTRODUCTION: &str = "# Functions

Every function on this page is in all four languages, with NumPy's meaning and [a few differences](numpy.md#differences).
The parameters are shown as Python has them. [C](c.md#numpys-functions) and [JavaScript](javascript.md#functions) each
take them by one rule. Rust's are in `cargo doc`, where a bare name is a method of `Array` or a function of the crate.
The npm package's small entry has what is marked †. What is marked ‡ waits for the device: JavaScript gives a promise.

| What else there is | Rust | Python | C | JavaScript |
|---|---|---|---|---|
| [Einsum](einsum.md) | yes | yes | yes | yes † |
| [Your own kernels](kernels.md) | yes | yes | yes | yes |
| [Stencils](stencils.md) | yes | yes | from text | from text |
| Indexing with arrays and masks | yes | yes | `ndgpu_take` | yes † |
| Derivatives, probes, [recordings](tuning.md), .npy files | yes | yes | yes | no |
| [Scattering](scattering.md) and [fits](fits.md) | yes | yes | no | no |
";

pub fn file() -> File {
    let sections = namespaces().into_iter().map(|namespace| {
        let title = if namespace.is_empty() { "The top level".into() } else { format!("`{namespace}`") };
        let rows = joined(rows_in(namespace).map(line), "");
        format!("## {title}\n\n| Python | What it gives | Rust | C | JavaScript |\n|---|---|---|---|---|\n{rows}")
    });
    let text = format!("<!-- {NOTICE} -->\n\n{INTRODUCTION}\n{}\n{}", joined(sections, "\n"), elementwise());
    File { path: "docs/functions.md".into(), text }
}

fn cell(text: &str) -> String {
    text.replace('|', "\\|")
}

fn line(row: &Function) -> String {
    let aliases = joined(row.aliases.iter().map(|alias| format!(", `{alias}`")), "");
    let python = format!("`{}({})`{aliases}", row.name, joined(python::parameters(row, false), ", "));
    let marks = joined([(row.is_small, " †"), (row.waits(), " ‡")].iter().filter(|it| it.0).map(|it| it.1), "");
    let (doc, c, javascript) = (cell(doc_lines(row).join(" ").trim()), c::spelling(row), javascript::spelling(row));
    format!("| {python} | {doc} | `{}` | `{c}` | `{javascript}`{marks} |\n", rust(row))
}

/// A row says so where Rust's name is not NumPy's.
fn rust(row: &Function) -> String {
    match row.rust_spelling {
        Some(spelling) => spelling.into(),
        None if draws(row) => format!("Generator::{}", row.name),
        None if row.creates() && row.namespace.is_empty() => format!("Device::{}", row.name),
        None => row.full_name().replace('.', "::"),
    }
}

fn elementwise() -> String {
    let rows = Op::ALL.iter().map(|op| {
        let aliases = OP_ALIASES.iter().filter(|alias| alias.1 == op.name()).map(|alias| format!("`{}`", alias.0));
        let operands = op.operands().join(", ");
        format!("| `{}({operands})` | {} | {} |\n", op.name(), cell(op.description()), joined(aliases, ", "))
    });
    format!(
        "## Elementwise

Rust and Python have these names, and JavaScript has them in camel case, in both entries. C passes the name to
`ndgpu_apply`. In Python, `complex` is `make_complex`. [Numerics](numerics.md) has their accuracy.

| Function | What it gives | Also in Python |\n|---|---|---|\n{}",
        joined(rows, "")
    )
}
