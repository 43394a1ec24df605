//! Gives expressions their dtypes, by turning them into a [`Formula`] once their variables are known.

use smallvec::SmallVec;

use super::expression::{Kind, Variable};
use super::fold::fold;
use super::formula::{Formula, Value};
use super::graph::Graph;
use super::program::NodeId;
use super::{Expr, Op, result_type};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure, error};

/// Adds one operation to a formula, given its operands there.
pub(crate) type Operation<'a> = &'a dyn Fn(&mut Formula, &[Value]) -> Result<NodeId>;

impl Graph {
    /// Adds the expressions to `formula`, and gives their values. `resolve` is asked once about each variable.
    pub fn lower(
        &self,
        formula: &mut Formula,
        mut resolve: impl FnMut(&mut Formula, &Variable) -> Result<Value>,
    ) -> Result<Vec<Value>> {
        self.evaluate(formula, &mut resolve, |formula, operands, operation| operation(formula, operands))
    }

    /// Like [`lower`](Self::lower), with results of any type: `compute` makes one from an operation's operands.
    /// Each is dropped after its last use.
    pub fn evaluate<C, N: Clone>(
        &self,
        context: &mut C,
        mut resolve: impl FnMut(&mut C, &Variable) -> Result<Value<N>>,
        mut compute: impl FnMut(&mut C, &[Value<N>], Operation) -> Result<N>,
    ) -> Result<Vec<Value<N>>> {
        let mut uses = self.use_counts();
        let mut values: Vec<Value<N>> = Vec::with_capacity(self.size());
        // Whether each derives from weak numbers alone, even if it is the kernel that computes it.
        let mut weak: Vec<bool> = Vec::with_capacity(self.size());
        let mut take = |values: &mut [Value<N>], place: usize| {
            uses[place] -= 1;
            match uses[place] {
                0 => std::mem::replace(&mut values[place], Value::Constant(false.into())),
                _ => values[place].clone(),
            }
        };
        for vertex in &self.vertices {
            let kind = vertex.kind();
            let operands: SmallVec<[_; 3]> = vertex.operands.iter().map(|&place| take(&mut values, place)).collect();
            let are_weak: SmallVec<[bool; 3]> = vertex.operands.iter().map(|&place| weak[place]).collect();
            let value = match kind {
                Kind::Variable(variable) => resolve(context, variable),
                Kind::Constant(constant) => Ok(Value::Constant(constant.0)),
                _ => on_host(kind, &operands).transpose().unwrap_or_else(|| {
                    let operation = |formula: &mut Formula, values: &[Value]| formula.perform(kind, values, &are_weak);
                    compute(context, &operands, &operation).map(Value::Node)
                }),
            };
            let value = value.map_err(|error| match kind {
                Kind::Call(op) => vertex.expr.blame(error.during(op.name())),
                _ => vertex.expr.blame(error),
            })?;
            let inherits = matches!(kind, Kind::Call(_) | Kind::Promote) && !are_weak.contains(&false);
            weak.push(value.weak().is_some() || inherits);
            values.push(value);
        }
        Ok(self.outputs.iter().map(|&output| take(&mut values, output)).collect())
    }
}

impl Expr {
    /// Its value for these numbers, computed on the host as the weak parts of a kernel are. It needs no device.
    ///
    /// Casts, and the operations that only a kernel can do, are errors.
    pub fn evaluate(&self, variables: &[(&str, Scalar)]) -> Result<Scalar> {
        let resolve = |(): &mut (), variable: &Variable| {
            let found = variables.iter().find(|(name, _)| **name == *variable.name);
            found.map(|&(_, number)| Value::Scalar(number)).ok_or_else(|| error!(Value, "`{variable}` has no value"))
        };
        let needs_device = || error!(Value, "this can be computed only in a kernel");
        let values: Vec<Value<()>> = Graph::new([self]).evaluate(&mut (), resolve, |_, _, _| Err(needs_device()))?;
        values[0].weak().ok_or_else(needs_device)
    }
}

/// The result, if the operands are all numbers and the host has a rule for them.
fn on_host<N>(kind: &Kind, operands: &[Value<N>]) -> Result<Option<Value<N>>> {
    let Some(numbers) = operands.iter().map(Value::weak).collect::<Option<SmallVec<[Scalar; 3]>>>() else {
        return Ok(None);
    };
    let result = match kind {
        Kind::Call(op) => fold(*op, &numbers)?,
        Kind::Promote => fold(Op::Where, &[true.into(), numbers[0], numbers[1]])?,
        _ => None,
    };
    let varies = operands.iter().any(|operand| matches!(operand, Value::Scalar(_)));
    Ok(result.map(if varies { Value::Scalar } else { Value::Constant }))
}

impl Formula {
    /// The dtype of a value that meets no array.
    pub fn own_dtype(&self, value: Value) -> DType {
        match value {
            Value::Node(node) => self.dtype(node),
            Value::Scalar(number) | Value::Constant(number) => number.default_dtype(),
        }
    }

    /// Casts a result for storing, by NumPy's `same_kind` rule.
    pub fn convert_for(&mut self, result: Value, target: DType) -> Result<NodeId> {
        let dtype = result.weak().map_or_else(|| self.own_dtype(result), |number| target.promote_scalar(number));
        ensure!(dtype.kind() <= target.kind(), DType, "cannot store a {dtype} result as {target}");
        self.convert(result, target)
    }

    fn perform(&mut self, kind: &Kind, operands: &[Value], are_weak: &[bool]) -> Result<NodeId> {
        let op = match *kind {
            Kind::Cast(dtype) => return self.convert(operands[0], dtype),
            Kind::Call(op) => op,
            _ => return self.convert(operands[0], self.common_dtype(operands, are_weak)),
        };
        let first = usize::from(op == Op::Where);
        let common = self.common_dtype(&operands[first..], &are_weak[first..]);
        let mut operands = SmallVec::<[Value; 3]>::from(operands);
        for (place, operand) in operands.iter_mut().enumerate().skip(first) {
            let converts = match *operand {
                Value::Node(node) => are_weak[place] && self.dtype(node).is_inexact(),
                // An exponent that `apply` can see gives another shader when it happens to be 2.
                Value::Scalar(_) => op.accurate() == Op::Pow && place == 1,
                Value::Constant(_) => false,
            };
            if converts {
                *operand = self.convert(*operand, common)?.into();
            }
        }
        self.apply(op, &operands)
    }

    fn common_dtype(&self, operands: &[Value], are_weak: &[bool]) -> DType {
        let (mut strong, mut weak) = (SmallVec::<[DType; 3]>::new(), SmallVec::<[Scalar; 3]>::new());
        for (&operand, &is_weak) in operands.iter().zip(are_weak) {
            match (operand.weak(), self.own_dtype(operand)) {
                (Some(number), _) => weak.push(number),
                (None, dtype) if is_weak && dtype.is_complex() => weak.push(Scalar::Complex(0.0.into())),
                (None, dtype) if is_weak && dtype.is_float() => weak.push(Scalar::Float(0.0)),
                (None, dtype) => strong.push(dtype),
            }
        }
        result_type(&strong, &weak)
    }
}
