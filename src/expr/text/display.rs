//! Prints expressions as text that reads back to the same values.

use std::fmt;

use super::{Level, OPERATORS};
use crate::dtype::Scalar;
use crate::expr::expression::{Expr, Kind};
use crate::expr::graph::Graph;

/// A subexpression this tall gets a name, so that the text stays inside the limit on nesting.
const MAX_HEIGHT: usize = 24;

#[derive(Clone)]
struct Phrase {
    text: String,
    level: Level,
    height: usize,
}

impl Phrase {
    fn enclosed_if(&self, needed: bool) -> String {
        if needed { format!("({})", self.text) } else { self.text.clone() }
    }
}

fn real(value: f64) -> String {
    if value.is_nan() { "nan".into() } else { format!("{value:?}") }
}

fn constant(value: Scalar) -> String {
    match value {
        Scalar::Bool(value) => if value { "True" } else { "False" }.into(),
        Scalar::Int(value) => value.to_string(),
        Scalar::Float(value) => real(value),
        Scalar::Complex(z) if z.re.to_bits() == 0 && z.im.is_finite() && z.im.is_sign_positive() => real(z.im) + "j",
        Scalar::Complex(z) => format!("complex({}, {})", real(z.re), real(z.im)),
    }
}

fn phrase(kind: &Kind, operands: &[&Phrase]) -> (String, Level) {
    let call = |name: &str| {
        let arguments: Vec<_> = operands.iter().map(|operand| operand.text.as_str()).collect();
        (format!("{name}({})", arguments.join(", ")), Level::Atom)
    };
    match kind {
        Kind::Variable(variable) => (variable.to_string(), Level::Atom),
        Kind::Constant(value) => {
            let text = constant(value.0);
            let level = if text.starts_with('-') { Level::Prefix } else { Level::Atom };
            (text, level)
        }
        Kind::Cast(dtype) => call(dtype.name()),
        Kind::Promote => call("promote"),
        Kind::Call(op) => match (OPERATORS.iter().find(|(_, known, _)| known == op), operands) {
            (Some(&(symbol, _, level)), [only]) => (format!("{symbol}{}", only.enclosed_if(only.level < level)), level),
            (Some(&(symbol, _, level)), [left, right]) => {
                let (encloses_left, encloses_right) = match level {
                    Level::Power => (left.level <= level, right.level < Level::Prefix),
                    Level::Comparison => (left.level <= level, right.level <= level),
                    _ => (left.level < level, right.level <= level),
                };
                (format!("{} {symbol} {}", left.enclosed_if(encloses_left), right.enclosed_if(encloses_right)), level)
            }
            _ => call(op.name()),
        },
    }
}

/// The text form, in which a shared subexpression is named and printed once.
impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let graph = Graph::new([self]);
        let taken: std::collections::HashSet<&str> = graph.variables().map(|variable| &*variable.name).collect();
        let mut names = (0_usize..).map(|number| format!("t{number}")).filter(|name| !taken.contains(name.as_str()));
        let mut phrases: Vec<Phrase> = Vec::with_capacity(graph.size());
        for (vertex, uses) in graph.vertices.iter().zip(graph.use_counts()) {
            let operands: Vec<_> = vertex.operands.iter().map(|&operand| &phrases[operand]).collect();
            let height = operands.iter().map(|operand| operand.height + 1).max().unwrap_or(0);
            let (text, level) = phrase(vertex.kind(), &operands);
            phrases.push(if height >= MAX_HEIGHT || (height > 0 && uses > 1) {
                let name = names.next().unwrap_or_default();
                write!(f, "{name} = {text}; ")?;
                Phrase { text: name, level: Level::Atom, height: 0 }
            } else {
                Phrase { text, level, height }
            });
        }
        f.write_str(&phrases[graph.outputs[0]].text)
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Expr({self})")
    }
}
