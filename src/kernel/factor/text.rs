//! The WGSL in `shaders/factor/`, made ready for one dtype.
//!
//! In those files `T` is the dtype and `R` its real one. A line `//! word` keeps the text up to the next such line only
//! if that word is chosen. A line with the placeholder `EACH` is repeated, for each number below `BUNCH`.

use crate::dtype::DType;
use crate::kernel::Interface;
use crate::wgsl::substitute;

const ARITHMETIC: &str = include_str!("../../../shaders/factor/arithmetic.wgsl");

/// The file's opening, and its sections with these names.
pub(super) fn sections(file: &str, chosen: &[&str]) -> String {
    let mut parts = file.split("\n//! ");
    let opening = parts.next().unwrap_or_default();
    let kept = parts.filter_map(|part| part.split_once('\n')).filter(|(name, _)| chosen.contains(&name.trim()));
    kept.fold(opening.to_owned() + "\n", |text, (_, body)| text + body + "\n")
}

pub(super) fn repeated(text: &str, bunch: usize) -> String {
    let copies = |line| (0..bunch).map(move |number| substitute(line, &[("EACH", &number.to_string())]));
    let lines =
        text.split_inclusive('\n').flat_map(|line| copies(line).take(if line.contains("EACH") { bunch } else { 1 }));
    substitute(&lines.collect::<String>(), &[("BUNCH", &format!("{bunch}u"))])
}

pub(super) fn for_dtype(text: &str, dtype: DType) -> String {
    substitute(text, &[("T", dtype.suffix()), ("R", dtype.real().suffix())])
}

/// Declares the types `Number` and `Real`, and arithmetic that reads the same for every inexact dtype but float16.
pub(crate) fn arithmetic(dtype: DType, io: &Interface) -> String {
    let chosen = [
        "once",
        if dtype.is_wide() && !io.native_wide { "emulated" } else { "native" },
        if dtype.is_complex() { "complex" } else { "real" },
        if dtype.is_wide() { "wide" } else { "narrow" },
    ];
    for_dtype(&format!("alias Number = T;\nalias Real = R;\n\n{}", sections(ARITHMETIC, &chosen)), dtype)
}
