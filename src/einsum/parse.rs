//! Reads NumPy's subscripts.

use std::fmt;

use crate::error::{Result, ensure, error};
use crate::layout::MAX_RANK;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Label {
    /// An axis under an ellipsis, counted from its end as -1, -2 and so on.
    Ellipsis(isize),
    Letter(char),
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ellipsis(axis) => write!(f, "axis {axis} of '...'"),
            Self::Letter(letter) => write!(f, "label {letter:?}"),
        }
    }
}

pub(super) struct Subscripts {
    pub inputs: Vec<Vec<Label>>,
    pub output: Vec<Label>,
}

/// One operand's letters, and where among them its ellipsis stands.
struct Term {
    letters: Vec<Label>,
    ellipsis: Option<usize>,
}

impl Term {
    fn parse(text: &str) -> Result<Self> {
        let (before, after) = text.split_once("...").map_or((text, None), |(before, after)| (before, Some(after)));
        let letters = |part: &str| -> Result<Vec<Label>> {
            let letter = |symbol: char| match symbol {
                '.' => Err(error!(Value, "a '.' may only be part of one '...' in each term")),
                _ if symbol.is_ascii_alphabetic() || !symbol.is_ascii() => Ok(Label::Letter(symbol)),
                _ => Err(error!(Value, "{symbol:?} cannot be a label; use letters")),
            };
            part.chars().filter(|symbol| !symbol.is_whitespace()).map(letter).collect()
        };
        let mut all = letters(before)?;
        let ellipsis = after.map(|_| all.len());
        all.extend(letters(after.unwrap_or_default())?);
        ensure!(
            all.len() <= MAX_RANK,
            Value,
            "a term has {} labels, but an array has at most {MAX_RANK} axes",
            all.len()
        );
        Ok(Self { letters: all, ellipsis })
    }

    fn expand(mut self, hidden_axes: usize) -> Vec<Label> {
        let place = self.ellipsis.unwrap_or(0);
        self.letters.splice(place..place, (-(hidden_axes as isize)..0).map(Label::Ellipsis));
        self.letters
    }
}

impl Subscripts {
    /// Parses `text` for operands of these ranks.
    pub fn parse(text: &str, ranks: &[usize]) -> Result<Self> {
        let (left, right) = text.split_once("->").map_or((text, None), |(left, right)| (left, Some(right)));
        let terms = left.split(',').count();
        ensure!(terms == ranks.len(), Value, "the subscripts name {terms} operands, but {} were given", ranks.len());

        let (mut inputs, mut hidden_axes) = (Vec::new(), 0);
        for (number, (text, &rank)) in left.split(',').zip(ranks).enumerate() {
            let term = Term::parse(text)?;
            let named = term.letters.len();
            ensure!(
                named == rank || (named < rank && term.ellipsis.is_some()),
                Shape,
                "operand {number} has {rank} axes, but {:?} names {named}",
                text.trim()
            );
            hidden_axes = hidden_axes.max(rank - named);
            inputs.push(term.expand(rank - named));
        }

        let uses = |label: &Label| inputs.iter().flatten().filter(|other| *other == label).count();
        let output = match right {
            Some(text) => Term::parse(text)?,
            None => {
                let is_free = |label: &Label| matches!(label, Label::Letter(_)) && uses(label) == 1;
                let mut letters: Vec<_> = inputs.iter().flatten().copied().filter(is_free).collect();
                letters.sort_unstable();
                Term { letters, ellipsis: Some(0) }
            }
        };
        ensure!(
            hidden_axes == 0 || output.ellipsis.is_some(),
            Value,
            "the output needs a '...' for the operands' extra axes"
        );
        for (place, label) in output.letters.iter().enumerate() {
            ensure!(uses(label) > 0, Value, "the output's {label} is in no operand");
            ensure!(!output.letters[..place].contains(label), Value, "the output has {label} twice");
        }
        Ok(Self { inputs, output: output.expand(hidden_axes) })
    }
}
