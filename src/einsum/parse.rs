//! Reads NumPy's subscripts, as text or as lists.

use std::collections::BTreeMap;
use std::fmt;

use crate::error::{Result, ensure, error};
use crate::layout::MAX_RANK;

const MAX_OPERANDS: usize = 2048;
const MAX_TEXT_BYTES: usize = 1 << 20;

/// One item in a list of an operand's labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subscript {
    /// One axis. Any number will do.
    Label(usize),
    /// The axes that have no label: NumPy's `...`.
    Ellipsis,
}

impl From<usize> for Subscript {
    fn from(label: usize) -> Self {
        Self::Label(label)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Expression {
    Text(String),
    Lists(Vec<Vec<Subscript>>, Option<Vec<Subscript>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Label {
    /// An axis under an ellipsis, counted from its end as -1, -2 and so on.
    Ellipsis(isize),
    Letter(char),
    Number(usize),
}

impl Label {
    /// How it is written in a plan's steps.
    pub fn symbol(self) -> String {
        match self {
            Self::Ellipsis(axis) => format!("[{axis}]"),
            Self::Letter(letter) => letter.into(),
            Self::Number(number) => format!("[{number}]"),
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ellipsis(axis) => write!(f, "axis {axis} of '...'"),
            Self::Letter(letter) => write!(f, "label {letter:?}"),
            Self::Number(number) => write!(f, "label {number}"),
        }
    }
}

/// A label for every axis.
pub(super) struct Subscripts {
    pub inputs: Vec<Vec<Label>>,
    pub output: Vec<Label>,
}

/// One operand's labels, and where among them its ellipsis stands.
#[derive(Default)]
struct Term {
    labels: Vec<Label>,
    ellipsis: Option<usize>,
}

impl Term {
    /// `None` is an ellipsis.
    fn push(&mut self, item: Option<Label>) -> Result<()> {
        ensure!(item.is_some() || self.ellipsis.is_none(), Value, "a term may have only one '...'");
        ensure!(item.is_none() || self.labels.len() < MAX_RANK, Value, "a term has more than {MAX_RANK} labels");
        match item {
            Some(label) => self.labels.push(label),
            None => self.ellipsis = Some(self.labels.len()),
        }
        Ok(())
    }

    fn from_text(text: &str) -> Result<Self> {
        let mut term = Self::default();
        for (number, part) in text.split("...").enumerate() {
            if number > 0 {
                term.push(None)?;
            }
            for symbol in part.chars().filter(|symbol| *symbol != ' ' && !symbol.is_ascii_whitespace()) {
                ensure!(symbol != '.', Value, "a '.' may only be part of '...'");
                ensure!(symbol.is_ascii_alphabetic() || !symbol.is_ascii(), Value, "{symbol:?} cannot be a label");
                term.push(Some(Label::Letter(symbol)))?;
            }
        }
        Ok(term)
    }

    fn from_list(list: &[Subscript]) -> Result<Self> {
        let mut term = Self::default();
        for item in list {
            term.push(if let Subscript::Label(number) = *item { Some(Label::Number(number)) } else { None })?;
        }
        Ok(term)
    }

    fn expand(mut self, hidden_axes: usize) -> Vec<Label> {
        let place = self.ellipsis.unwrap_or(0);
        self.labels.splice(place..place, (-(hidden_axes as isize)..0).map(Label::Ellipsis));
        self.labels
    }
}

impl Expression {
    fn terms(&self, operands: usize) -> Result<(Vec<Term>, Option<Term>)> {
        ensure!((1..=MAX_OPERANDS).contains(&operands), Value, "takes 1 to {MAX_OPERANDS} operands, not {operands}");
        let counted = |terms: usize| {
            ensure!(terms == operands, Value, "the subscripts name {terms} operands, but {operands} were given");
            Ok(())
        };
        let named = |(number, term): (usize, Result<Term>)| term.map_err(|e| e.during(&format!("operand {number}")));
        let (inputs, output): (Result<Vec<_>>, _) = match self {
            Self::Text(text) => {
                ensure!(text.len() <= MAX_TEXT_BYTES, Value, "the subscripts are longer than {MAX_TEXT_BYTES} bytes");
                let (left, right) = text.split_once("->").map_or((&**text, None), |(left, right)| (left, Some(right)));
                counted(left.split(',').count())?;
                (left.split(',').map(Term::from_text).enumerate().map(named).collect(), right.map(Term::from_text))
            }
            Self::Lists(inputs, output) => {
                counted(inputs.len())?;
                let terms = inputs.iter().map(|list| Term::from_list(list));
                (terms.enumerate().map(named).collect(), output.as_deref().map(Term::from_list))
            }
        };
        Ok((inputs?, output.transpose().map_err(|error| error.during("the output"))?))
    }

    /// Labels every axis of operands with these ranks.
    pub fn resolve(&self, ranks: &[usize]) -> Result<Subscripts> {
        let (terms, output) = self.terms(ranks.len())?;
        let mut uses = BTreeMap::<Label, usize>::new();
        let (mut inputs, mut hidden_axes) = (Vec::new(), 0);
        for (number, (term, &rank)) in terms.into_iter().zip(ranks).enumerate() {
            let named = term.labels.len();
            if named > rank || (named < rank && term.ellipsis.is_none()) {
                let labels: String = term.labels.iter().map(|label| label.symbol()).collect();
                return Err(error!(Shape, "operand {number} has {rank} axes, but {labels:?} names {named}"));
            }
            term.labels.iter().for_each(|&label| *uses.entry(label).or_default() += 1);
            hidden_axes = hidden_axes.max(rank - named);
            inputs.push(term.expand(rank - named));
        }

        let implicit = || uses.iter().filter(|&(_, &count)| count == 1).map(|(&label, _)| label).collect();
        let output = output.unwrap_or_else(|| Term { labels: implicit(), ellipsis: Some(0) });
        ensure!(hidden_axes == 0 || output.ellipsis.is_some(), Value, "the output needs a '...' for the extra axes");
        for (place, label) in output.labels.iter().enumerate() {
            ensure!(uses.contains_key(label), Value, "the output's {label} is in no operand");
            ensure!(!output.labels[..place].contains(label), Value, "the output has {label} twice");
        }
        Ok(Subscripts { inputs, output: output.expand(hidden_axes) })
    }
}
