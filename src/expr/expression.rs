//! The public expression: an immutable graph that has no dtypes and needs no device.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;

use super::Op;
use super::graph::Graph;
use super::origin::Origin;
use crate::dtype::{DType, Scalar};
use crate::error::{Error, Result, ensure};
use crate::layout::Strides;

/// A formula for one element, in terms of named variables.
///
/// A kernel binds each variable when it runs: to an array, which makes it an input, or to a number, which makes it a
/// run-time parameter. Dtypes then follow by NumPy's rules, with parameters and constants weak. Cloning is cheap, and
/// a subexpression that occurs twice is computed once.
///
/// ```
/// use ndgpu::Expr;
///
/// let (x, width) = (Expr::variable("x"), Expr::variable("width"));
/// let peak = (-(x / width).pow(2)).exp();
/// assert_eq!(peak, "exp(-(x / width) ** 2)".parse()?);
/// assert_eq!(Expr::parse("a * sin(x)")?.derivative("x")?.to_string(), "a * cos(x)");
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// [`parse`](Self::parse) returns [`Value`](crate::ErrorKind::Value) for malformed text, and the message shows the line
/// and column. [`derivative`](Self::derivative) returns the same kind for a bitwise operation or `nextafter`. Mistakes
/// of dtype show only when a kernel binds the variables.
#[derive(Clone)]
pub struct Expr(pub(super) Arc<Term>);

pub(super) struct Term {
    pub kind: Kind,
    pub operands: SmallVec<[Expr; 3]>,
    /// Where the user wrote it, if it came from text.
    pub origin: Option<Origin>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Variable(Variable),
    Constant(Constant),
    Cast(DType),
    /// The first operand, in the dtype that it has in common with the second.
    Promote,
    Call(Op),
}

/// A leaf. Subscripts, as in `u[-1, 0]`, mean whatever the code that resolves it makes of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variable {
    pub name: Arc<str>,
    pub subscripts: Strides,
}

/// Compared by kind and bits, so that 0, 0.0 and -0.0 differ and a NaN equals itself.
#[derive(Clone, Copy)]
pub(super) struct Constant(pub Scalar);

impl Constant {
    fn key(self) -> (u8, i128, u64) {
        match self.0 {
            Scalar::Bool(value) => (0, value.into(), 0),
            Scalar::Int(value) => (1, value, 0),
            Scalar::Float(value) => (2, value.to_bits().into(), 0),
            Scalar::Complex(value) => (3, value.re.to_bits().into(), value.im.to_bits()),
        }
    }
}

impl PartialEq for Constant {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Constant {}

impl Hash for Constant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

/// Frees a chain of any length in a loop, where the derived code would recurse.
impl Drop for Term {
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.operands);
        while let Some(operand) = pending.pop() {
            if let Some(mut term) = Arc::into_inner(operand.0) {
                pending.append(&mut term.operands);
            }
        }
    }
}

impl Expr {
    pub(super) fn new(kind: Kind, operands: impl IntoIterator<Item = Expr>) -> Self {
        Self(Arc::new(Term { kind, operands: operands.into_iter().collect(), origin: None }))
    }

    /// A named input or run-time parameter. Variables with one name are the same variable.
    pub fn variable(name: &str) -> Self {
        Self::subscripted(name, &[])
    }

    pub(crate) fn subscripted(name: &str, subscripts: &[isize]) -> Self {
        Self::new(Kind::Variable(Variable { name: name.into(), subscripts: subscripts.into() }), [])
    }

    /// A weak number that is compiled into the kernel. Numbers also convert with `into`.
    pub fn constant(value: impl Into<Scalar>) -> Self {
        Self::new(Kind::Constant(Constant(value.into())), [])
    }

    /// Applies an operation that is chosen at run time. Each is also a method.
    pub fn apply(op: Op, operands: impl IntoIterator<Item = Expr>) -> Result<Self> {
        let call = Self::new(Kind::Call(op), operands);
        let (wanted, given) = (op.arity(), call.0.operands.len());
        let plural = if wanted == 1 { "" } else { "s" };
        ensure!(given == wanted, Value, "{op} takes {wanted} argument{plural}, not {given}");
        Ok(call)
    }

    /// Casts to `dtype`, as [`Array::astype`](crate::Array::astype) does. The result is not weak.
    pub fn astype(&self, dtype: DType) -> Self {
        Self::new(Kind::Cast(dtype), [self.clone()])
    }

    /// Casts to the dtype that it has in common with `other`, whose value plays no part.
    pub fn promote(&self, other: &Expr) -> Self {
        Self::new(Kind::Promote, [self.clone(), other.clone()])
    }

    /// The value, if this is a lone constant.
    pub fn as_constant(&self) -> Option<Scalar> {
        if let Kind::Constant(constant) = self.0.kind { Some(constant.0) } else { None }
    }

    pub(crate) fn as_variable(&self) -> Option<&Variable> {
        if let Kind::Variable(variable) = &self.0.kind { Some(variable) } else { None }
    }

    /// The names of its variables, from left to right, each once.
    pub fn variables(&self) -> Vec<String> {
        Graph::new([self]).variables().map(Variable::to_string).collect()
    }

    /// Replaces variables by expressions, all at once.
    pub fn substitute(&self, replacements: &[(&str, Expr)]) -> Self {
        let named = |variable: &Variable| replacements.iter().find(|(name, _)| *variable.name == **name);
        self.replace_variables(|variable| named(variable).map(|(_, replacement)| replacement.clone()))
    }

    pub(crate) fn replace_variables(&self, replace: impl Fn(&Variable) -> Option<Expr>) -> Self {
        let graph = Graph::new([self]);
        let mut copies: Vec<Expr> = Vec::with_capacity(graph.vertices.len());
        for vertex in &graph.vertices {
            let Term { kind, origin, .. } = &*vertex.expr.0;
            let copy = match vertex.expr.as_variable().and_then(&replace) {
                Some(replacement) => replacement,
                None => {
                    let operands = vertex.operands.iter().map(|&operand| copies[operand].clone()).collect();
                    Self(Arc::new(Term { kind: kind.clone(), operands, origin: origin.clone() }))
                }
            };
            copies.push(copy);
        }
        copies.swap_remove(graph.outputs[0])
    }

    /// Adds the place in the user's text, if there is one, to an error that this operation caused.
    pub(super) fn blame(&self, error: Error) -> Error {
        match &self.0.origin {
            Some(origin) => origin.blame(error),
            None => error,
        }
    }
}

/// Compares structure: `a + b` equals another `a + b`, but not `b + a`.
impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        let graph = Graph::new([self, other]);
        graph.outputs[0] == graph.outputs[1]
    }
}

impl Eq for Expr {}

impl<T: Into<Scalar>> From<T> for Expr {
    fn from(value: T) -> Self {
        Self::constant(value)
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        if self.subscripts.is_empty() { Ok(()) } else { write!(f, "{:?}", self.subscripts.as_slice()) }
    }
}
