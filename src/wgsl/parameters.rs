//! A kernel's uniform parameters.

use std::fmt::Display;

use super::list;
use crate::dtype::DType;

/// Where the batch puts the number of a dispatch's fault slot.
pub(crate) const FAULT_SLOT_WORD: usize = 1;

/// Takes a kernel's parameters, each with its name and its value. So one function yields both the struct that the
/// shader declares and the words of each dispatch, and the two can't disagree.
pub(crate) struct Parameters {
    words: Vec<u32>,
    /// The names, in lines. They are kept only for a declaration.
    lines: Option<Vec<Vec<String>>>,
}

impl Parameters {
    fn filled(lines: Option<Vec<Vec<String>>>, fill: impl FnOnce(&mut Self)) -> Self {
        let mut parameters = Self { words: Vec::with_capacity(64), lines };
        parameters.new_line().word("zero", 0).word("fault_slot", 0);
        fill(&mut parameters);
        parameters
    }

    /// Declares the struct `name`.
    pub fn declare(name: &str, fill: impl FnOnce(&mut Self)) -> String {
        let lines = Self::filled(Some(Vec::new()), fill).lines.into_iter().flatten().filter(|line| !line.is_empty());
        let fields: String = lines.map(|line| list(line, |name| format!("{name}: u32")) + ",\n").collect();
        format!("struct {name} {{\n{fields}}}\n\n")
    }

    pub fn words(fill: impl FnOnce(&mut Self)) -> Vec<u32> {
        Self::filled(None, fill).words
    }

    pub fn new_line(&mut self) -> &mut Self {
        self.lines.iter_mut().for_each(|lines| lines.push(Vec::new()));
        self
    }

    pub fn word(&mut self, name: impl Display, value: u32) -> &mut Self {
        self.words.push(value);
        self.lines.iter_mut().flat_map(|lines| lines.last_mut()).for_each(|line| line.push(name.to_string()));
        self
    }

    /// The words `{stem}0`, `{stem}1`, ....
    pub fn numbered(&mut self, stem: impl Display, values: impl IntoIterator<Item = u32>) -> &mut Self {
        for (number, value) in values.into_iter().enumerate() {
            self.word(format_args!("{stem}{number}"), value);
        }
        self
    }

    /// The bits of a number of any dtype, which [`scalar_value`] reads.
    pub fn scalar(&mut self, number: usize, dtype: DType, bits: &[u32]) -> &mut Self {
        self.numbered(format_args!("scalar{number}_word"), bits[..dtype.itemsize().div_ceil(4)].iter().copied())
    }
}

/// An expression for a [scalar](Parameters::scalar) of the uniform `block`.
pub(crate) fn scalar_value(block: &str, number: usize, dtype: DType) -> String {
    let count = dtype.itemsize().div_ceil(4);
    let words = list(0..count, |word| format!("{block}.scalar{number}_word{word}"));
    let bits = if count == 1 { words } else { format!("vec{count}u({words})") };
    format!("from_bits_{}({bits})", dtype.suffix())
}
