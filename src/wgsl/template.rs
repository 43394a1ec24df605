//! Templates: WGSL with placeholders in capitals, such as `T`. A placeholder is a whole word, or a part of one between
//! underscores. Code gives it a value with [`substitute`], and a file gives it several with directives.
//!
//! # Directives
//!
//! A run of `//!` lines applies to the text from there to the next such run.
//!
//! | Directive | Effect |
//! |---|---|
//! | `only native`, `only emulated` | Keeps the text where f64 and i64 are native, or where they are emulated. |
//! | `for T in f32 f64` | Repeats the text: `add_T` becomes `add_f32`, and a lone `T` the alias `F32`. |
//! | `for T in c64 c128; R in f32 f64` | Steps through the lists together. Separate `for` lines nest instead. |
//! | `for OP in add subtract` | A value that is no dtype is inserted as it stands. |
//! | `for native floats` | `T` is each float that is not emulated, and `U` and `I` are the integers of its width. |
//! | `once` | Ends the directives before it. |
//!
//! In a file, `lit_f32(0.5)` and `lit_f64(0.5)` become constant expressions of those types.

use super::lexer::tokens;

const DTYPES: [&str; 14] =
    ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64", "c64", "c128"];

/// Placeholders, each with the value that it takes in one copy of a section.
type Bindings<'a> = Vec<(&'a str, &'a str)>;

/// Expands the directives and literals of `file`.
pub(crate) fn expand(file: &str, native_wide: bool) -> Result<String, String> {
    let mut expanded = String::new();
    let mut lines = file.split_inclusive('\n').peekable();
    while lines.peek().is_some() {
        let mut copies = vec![Bindings::new()];
        while let Some(line) = lines.next_if(|line| line.starts_with("//!")) {
            let choices = choices(line["//!".len()..].trim(), native_wide)?;
            copies = copies.iter().flat_map(|copy| choices.iter().map(|choice| [&copy[..], choice].concat())).collect();
        }
        let section: String = std::iter::from_fn(|| lines.next_if(|line| !line.starts_with("//!"))).collect();
        for bindings in &copies {
            expanded += &substitute(&section, bindings);
            expanded.push('\n');
        }
    }
    replace_literals(&expanded, native_wide)
}

/// One entry for each copy that a directive asks for.
fn choices(directive: &str, native_wide: bool) -> Result<Vec<Bindings<'_>>, String> {
    let once_if = |wanted| Ok(vec![Bindings::new(); usize::from(wanted)]);
    match directive {
        "once" => once_if(true),
        "only native" => once_if(native_wide),
        "for native floats" => choices(
            if native_wide {
                "for T in f32 f64; U in u32 u64; I in i32 i64"
            } else {
                "for T in f32; U in u32; I in i32"
            },
            native_wide,
        ),
        "only emulated" => once_if(!native_wide),
        _ => directive.strip_prefix("for ").and_then(zip_lists).ok_or_else(|| format!("bad directive `{directive}`")),
    }
}

fn zip_lists(lists: &str) -> Option<Vec<Bindings<'_>>> {
    let mut copies: Vec<Bindings> = Vec::new();
    for list in lists.split(';') {
        let (placeholder, values) = list.split_once(" in ")?;
        let values: Vec<&str> = values.split_whitespace().collect();
        if !copies.is_empty() && copies.len() != values.len() {
            return None;
        }
        copies.resize(values.len(), Bindings::new());
        for (copy, value) in copies.iter_mut().zip(values) {
            copy.push((placeholder.trim(), value));
        }
    }
    Some(copies)
}

/// Replaces each placeholder by its value. One that stands alone for a dtype becomes the library's alias for it.
pub(crate) fn substitute(section: &str, bindings: &[(&str, &str)]) -> String {
    let value_of = |word: &str| bindings.iter().find(|binding| binding.0 == word).map(|binding| binding.1);
    let mut output = String::with_capacity(section.len());
    let mut copied = 0;
    for token in tokens(section).filter(|token| token.text.bytes().any(|byte| byte.is_ascii_uppercase())) {
        output += &section[copied..token.start];
        output += &match value_of(token.text) {
            Some("bool") => "Bool".to_owned(),
            Some(dtype) if DTYPES.contains(&dtype) => dtype.to_ascii_uppercase(),
            _ => token.text.split('_').map(|part| value_of(part).unwrap_or(part)).collect::<Vec<_>>().join("_"),
        };
        copied = token.end();
    }
    output + &section[copied..]
}

fn replace_literals(source: &str, native_wide: bool) -> Result<String, String> {
    let mut output = String::with_capacity(source.len());
    let mut copied = 0;
    for token in tokens(source).filter(|token| matches!(token.text, "lit_f32" | "lit_f64")) {
        let rest = &source[token.end()..];
        let mistake = || format!("`{}{}` needs a finite decimal number", token.text, rest.lines().next().unwrap_or(""));
        let (number, _) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).ok_or_else(mistake)?;
        let literal =
            if token.text == "lit_f32" { f32_literal(number.trim()) } else { f64_literal(number.trim(), native_wide) };
        let literal = literal.ok_or_else(mistake)?;
        output += &source[copied..token.start];
        output += &if literal.starts_with('-') { format!("({literal})") } else { literal };
        copied = token.end() + number.len() + "()".len();
    }
    Ok(output + &source[copied..])
}

fn f32_literal(number: &str) -> Option<String> {
    let value = number.parse::<f32>().ok().filter(|value| value.is_finite())?;
    // Chromium reads a literal as an f64 first, and refuses one that is then above the largest f32.
    let widened: f64 = format!("{value:?}").parse().ok()?;
    let survives = widened as f32 == value && widened.abs() <= f64::from(f32::MAX);
    Some(format!("{:?}f", if survives { widened } else { f64::from(value) }))
}

fn f64_literal(number: &str, native_wide: bool) -> Option<String> {
    let value = number.parse::<f64>().ok().filter(|value| value.is_finite())?;
    let bits = value.to_bits();
    Some(if native_wide { format!("{value:?}lf") } else { format!("vec2u({:#x}u, {:#x}u)", bits as u32, bits >> 32) })
}
