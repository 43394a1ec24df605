//! A stencil's formula, with the arrays that its variables stand for.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::boundary::Boundary;
use super::grid::Grid;
use super::scheme::Scheme;
use super::widening::Accumulator;
use crate::array::{Array, Operand};
use crate::device::Device;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::expr::{Expr, Graph, Op, Part};

/// The one variable that has no source.
const STEP: &str = "step";

/// A name that no other variable of any description has, so that descriptions combine without renaming.
pub(super) fn unique_name() -> Arc<str> {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    format!("array{}", NEXT.fetch_add(1, Ordering::Relaxed)).into()
}

#[derive(Clone)]
pub(super) enum Source {
    /// Read at offsets from the centre.
    Field(Array),
    /// A field in a weighted sum.
    Summand(Array, Accumulator),
    /// One value for each computed cell, or one for all.
    Coefficient(Array),
}

impl Source {
    pub fn array(&self) -> &Array {
        let (Self::Field(array) | Self::Summand(array, _) | Self::Coefficient(array)) = self;
        array
    }

    pub fn is_field(&self) -> bool {
        !matches!(self, Self::Coefficient(_))
    }

    pub fn is_scalar(&self) -> bool {
        !self.is_field() && self.array().size() == 1
    }

    pub fn is_same(&self, other: &Source) -> bool {
        self.is_field() == other.is_field() && self.array().is_same_view(other.array())
    }
}

/// What the parts of a stencil must agree on. `None` agrees with anything.
#[derive(Clone, Default)]
pub(super) struct Traits {
    device: Option<Device>,
    rank: Option<usize>,
    /// Mixing precisions is nearly always a slip, and a costly one on a GPU.
    precision: Option<DType>,
}

fn precision(dtype: DType) -> Option<DType> {
    dtype.is_inexact().then(|| dtype.real())
}

impl Traits {
    pub fn of(source: &Source) -> Self {
        let array = source.array();
        let rank = (!source.is_scalar()).then(|| array.ndim());
        Self { device: Some(array.device().clone()), rank, precision: precision(array.dtype()) }
    }

    pub fn join(self, other: &Traits) -> Result<Self> {
        if let Some((a, b)) = self.device.as_ref().zip(other.device.as_ref()) {
            a.ensure_same(b)?;
        }
        if let Some((a, b)) = self.rank.zip(other.rank) {
            ensure!(a == b, Shape, "a stencil's arrays must have one rank, not {a} and {b}");
        }
        if let Some((a, b)) = self.precision.zip(other.precision) {
            ensure!(a == b, DType, "a stencil's arrays must have one precision, not {a} and {b}; cast one of them");
        }
        let device = self.device.or_else(|| other.device.clone());
        Ok(Self { device, rank: self.rank.or(other.rank), precision: self.precision.or(other.precision) })
    }

    /// The same, free to meet any precision.
    pub fn of_any_precision(&self) -> Self {
        Self { precision: None, ..self.clone() }
    }

    fn of_call<'a>(op: Op, operands: impl Iterator<Item = &'a Traits>) -> Result<Self> {
        let mut result = Self::default();
        for (place, operand) in operands.enumerate() {
            let is_condition = op == Op::Where && place == 0;
            result = result.join(&if is_condition { operand.of_any_precision() } else { operand.clone() })?;
        }
        Ok(if op.gives_truth() { result.of_any_precision() } else { result })
    }

    fn cast(&self, dtype: DType) -> Self {
        Self { precision: precision(dtype), ..self.clone() }
    }
}

/// A formula for one cell, in terms of the cells around it. It is immutable, and cheap to clone.
///
/// Every elementwise [`Op`] is a method, and the operators panic where those return an error. The other operand may be
///
/// - a description, or a [`Descriptor`](super::Descriptor) for its centre cell;
/// - a number, which is compiled in;
/// - an [`Array`] of one element, which is read at each run;
/// - a larger array, read at each run, which has one coefficient for each computed cell.
///
/// Dtypes follow NumPy's rules, except that floats of two precisions meet only through [`astype`](Self::astype).
#[derive(Clone)]
pub struct Description {
    pub(super) expr: Expr,
    pub(super) sources: Arc<BTreeMap<Arc<str>, Source>>,
    pub(super) traits: Traits,
    is_empty: bool,
}

/// A description with no terms, to start a sum from.
pub fn empty_description() -> Description {
    Description { is_empty: true, ..0.into() }
}

/// The number of steps that a [`Stepper`](super::Stepper) has taken before this one: 0, 1, 2 and so on.
///
/// It is a weak integer. What depends on it and on numbers alone is computed once a step, in double precision.
pub fn step_number() -> Description {
    Description { expr: Expr::variable(STEP), ..0.into() }
}

impl Description {
    pub(super) fn leaf(expr: Expr, name: &Arc<str>, source: Source) -> Self {
        let (traits, mut sources) = (Traits::of(&source), BTreeMap::new());
        sources.insert(name.clone(), source);
        Self { expr, traits, sources: Arc::new(sources), is_empty: false }
    }

    /// Checks an expression as [`apply`](Self::apply) would have, step by step.
    pub(super) fn checked(expr: Expr, sources: Arc<BTreeMap<Arc<str>, Source>>) -> Result<Self> {
        let mut traits = Graph::new([&expr]).walk(|part, operands: Vec<Traits>| match part {
            Part::Variable(variable) => Ok(sources.get(&variable.name).map(Traits::of).unwrap_or_default()),
            Part::Constant(_) => Ok(Traits::default()),
            Part::Cast(dtype) => Ok(operands[0].cast(dtype)),
            Part::Promote => operands[0].clone().join(&operands[1]),
            Part::Call(op) => Traits::of_call(op, operands.iter()),
        })?;
        Ok(Self { expr, sources, traits: traits.remove(0), is_empty: false })
    }

    /// Applies an operation that is chosen at run time.
    pub fn apply(op: Op, operands: impl IntoIterator<Item = Description>) -> Result<Description> {
        let operands: Vec<_> = operands.into_iter().collect();
        match (op, operands.as_slice()) {
            (Op::Add | Op::Subtract, [kept, empty]) | (Op::Add, [empty, kept]) if empty.is_empty => Ok(kept.clone()),
            (Op::Multiply, [empty, _] | [_, empty]) | (Op::Divide, [empty, _]) | (Op::Negative, [empty])
                if empty.is_empty =>
            {
                Ok(empty.clone())
            }
            (Op::Subtract, [empty, other]) if empty.is_empty => Self::call(Op::Negative, std::slice::from_ref(other)),
            _ => Self::call(op, &operands),
        }
    }

    fn call(op: Op, operands: &[Description]) -> Result<Description> {
        let expr = Expr::apply(op, operands.iter().map(|operand| operand.expr.clone()))?;
        let traits = Traits::of_call(op, operands.iter().map(|operand| &operand.traits));
        let mut sources = operands[0].sources.clone();
        for (name, source) in operands[1..].iter().flat_map(|operand| operand.sources.iter()) {
            if !sources.contains_key(name) {
                Arc::make_mut(&mut sources).insert(name.clone(), source.clone());
            }
        }
        Ok(Self { expr, sources, traits: traits.map_err(|error| error.during(op.name()))?, is_empty: false })
    }

    /// Casts to `dtype`, as [`Array::astype`] does.
    pub fn astype(&self, dtype: DType) -> Description {
        Self { expr: self.expr.astype(dtype), traits: self.traits.cast(dtype), ..self.clone() }
    }

    /// The real float dtype that its arrays and casts share. `None` if it may still meet any.
    pub fn precision(&self) -> Option<DType> {
        self.traits.precision
    }

    /// Whether it has no terms, like [`empty_description`].
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// Whether it reads this very view, as a field or as a coefficient.
    pub fn reads(&self, array: &Array) -> bool {
        let graph = Graph::new([&self.expr]);
        graph
            .variables()
            .filter_map(|leaf| self.sources.get(&leaf.name))
            .any(|source| source.array().is_same_view(array))
    }

    /// The number of cells computed along each axis, which is the shape that a coefficient array must have.
    pub fn computation_shape(&self, boundary: impl Into<Boundary>) -> Result<Vec<usize>> {
        Ok(Grid::new(&Scheme::new(&[self], &[])?, &boundary.into())?.cells.counts.to_vec())
    }
}

impl<T: Into<Scalar>> From<T> for Description {
    fn from(number: T) -> Self {
        Self { expr: Expr::constant(number), sources: Arc::default(), traits: Traits::default(), is_empty: false }
    }
}

/// A coefficient array, or a live scalar if it has one element.
impl From<&Array> for Description {
    fn from(array: &Array) -> Self {
        let name = unique_name();
        Self::leaf(Expr::variable(&name), &name, Source::Coefficient(array.clone()))
    }
}

impl From<Operand> for Description {
    fn from(operand: Operand) -> Self {
        match operand {
            Operand::Array(array) => (&array).into(),
            Operand::Scalar(number) => number.into(),
        }
    }
}

impl From<&Description> for Description {
    fn from(description: &Description) -> Self {
        description.clone()
    }
}

impl fmt::Debug for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Description({})", self.expr)
    }
}
