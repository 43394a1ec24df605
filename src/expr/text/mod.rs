//! The text form of expressions, which has Python's syntax and precedence.

mod display;
mod parse;
mod token;

pub(crate) use parse::Scope;

use super::Op;

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Loosest,
    Comparison,
    Or,
    Xor,
    And,
    Shift,
    Sum,
    Product,
    Prefix,
    Power,
    Atom,
}

const OPERATORS: [(&str, Op, Level); 21] = [
    ("==", Op::Equal, Level::Comparison),
    ("!=", Op::NotEqual, Level::Comparison),
    ("<", Op::Less, Level::Comparison),
    ("<=", Op::LessEqual, Level::Comparison),
    (">", Op::Greater, Level::Comparison),
    (">=", Op::GreaterEqual, Level::Comparison),
    ("|", Op::BitwiseOr, Level::Or),
    ("^", Op::BitwiseXor, Level::Xor),
    ("&", Op::BitwiseAnd, Level::And),
    ("<<", Op::BitwiseLeftShift, Level::Shift),
    (">>", Op::BitwiseRightShift, Level::Shift),
    ("+", Op::Add, Level::Sum),
    ("-", Op::Subtract, Level::Sum),
    ("*", Op::Multiply, Level::Product),
    ("/", Op::Divide, Level::Product),
    ("//", Op::FloorDivide, Level::Product),
    ("%", Op::Remainder, Level::Product),
    ("+", Op::Positive, Level::Prefix),
    ("-", Op::Negative, Level::Prefix),
    ("~", Op::BitwiseInvert, Level::Prefix),
    ("**", Op::Pow, Level::Power),
];
