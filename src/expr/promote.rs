//! Applies an operation by NumPy's rules, in terms of the functions that the shader library has.

use smallvec::SmallVec;

use super::formula::{Formula, Value};
use super::op::{Domain, Gives, Op};
use super::program::{NodeId, Step};
use crate::dtype::{DType, DTypeKind, Scalar};
use crate::error::{Result, ensure, error};

/// The common dtype of some arrays' dtypes and some weak scalars: NumPy's `result_type`.
pub(crate) fn result_type(strong: &[DType], weak: &[Scalar]) -> DType {
    let common = match strong {
        [] => DType::common(&weak.iter().map(|scalar| scalar.default_dtype()).collect::<Vec<_>>()),
        [first, rest @ ..] if rest.iter().all(|dtype| dtype == first) => *first,
        _ => DType::common(strong),
    };
    weak.iter().fold(common, |dtype, &scalar| dtype.promote_scalar(scalar))
}

/// The dtype that `op` computes in.
fn working_dtype(op: Op, strong: &[DType], weak: &[Scalar]) -> Result<DType> {
    let common = result_type(strong, weak);
    let number = if common == DType::Bool { DType::I8 } else { common };
    let inexact = || match strong {
        // Each operand finds its own float, so int8 with uint8 gives float16 although together they need int16.
        [_, _, ..] if !common.is_inexact() => DType::common(&[strong, &[DType::F16]].concat()),
        _ => common.promote(DType::F16),
    };
    let (allowed, dtype) = match op.domain() {
        Domain::Any if op == Op::Round && common == DType::Bool => (true, DType::F16),
        Domain::Any => (true, common),
        Domain::Signless => (common != DType::Bool, common),
        Domain::Numbers => (true, number),
        Domain::RealNumbers => (!common.is_complex(), number),
        Domain::Reals => (!common.is_complex(), common),
        Domain::BitPatterns => (!common.is_inexact(), common),
        Domain::Integers => (!common.is_inexact(), number),
        Domain::Truths => (true, DType::Bool),
        Domain::Quotients => (true, if common.is_inexact() { common } else { DType::F64 }),
        Domain::Inexact => (true, inexact()),
        Domain::Floats if op == Op::Complex => (!common.is_complex(), common.promote(DType::F32)),
        Domain::Floats => (!common.is_complex(), inexact()),
    };
    if !allowed {
        let names: Vec<_> = strong.iter().map(DType::to_string).chain(weak.iter().map(Scalar::to_string)).collect();
        return Err(error!(DType, "not defined for {}", names.join(" and ")));
    }
    Ok(dtype)
}

/// Whether a comparison holds when its left side is known to be the lesser. `None` for other operations.
fn holds_if_less(op: Op) -> Option<bool> {
    match op {
        Op::Less | Op::LessEqual | Op::NotEqual => Some(true),
        Op::Greater | Op::GreaterEqual | Op::Equal => Some(false),
        _ => None,
    }
}

impl Formula {
    /// Adds `op` of `operands`, promoted as NumPy 2 promotes them.
    pub fn apply(&mut self, op: Op, operands: &[Value]) -> Result<NodeId> {
        ensure!(operands.len() == op.arity(), Value, "takes {} operands, not {}", op.arity(), operands.len());
        let (conditions, values) = operands.split_at(usize::from(op == Op::Where));
        let weak: SmallVec<[Scalar; 3]> = values.iter().filter_map(|value| value.weak()).collect();
        let strong: SmallVec<[DType; 3]> = values.iter().filter_map(|&value| self.strong_dtype(value)).collect();
        let dtype = working_dtype(op, &strong, &weak)?;
        if let Some(result) = self.compare_unlike_integers(op, operands, dtype)? {
            return Ok(result);
        }

        let op = if dtype == DType::F32 { op } else { op.accurate() };
        let is_power = |exponent: f64| {
            op == Op::Pow && operands[1].weak().is_some_and(|power| power.to_complex() == exponent.into())
        };
        // NumPy takes the root too, which differs from C's `pow` at -0 and minus infinity.
        if is_power(2.0) || (is_power(0.5) && dtype.is_float()) {
            let base = self.convert(operands[0], dtype)?;
            return Ok(self.call(if is_power(2.0) { Op::Square } else { Op::Sqrt }, &[base]));
        }
        let mut nodes = SmallVec::<[NodeId; 3]>::new();
        for &condition in conditions {
            nodes.push(self.convert(condition, DType::Bool)?);
        }
        for (place, &value) in values.iter().enumerate() {
            let value = if op == Op::Clip && place > 0 { tighten_bound(value, place == 1, dtype) } else { value };
            nodes.push(self.convert(value, dtype)?);
        }
        if op == Op::Pow && dtype.kind() == DTypeKind::Signed {
            nodes[1] = self.require_natural_power(operands[1], nodes[1])?;
        }
        self.specialize(op, &nodes, dtype)
    }

    fn strong_dtype(&self, value: Value) -> Option<DType> {
        if let Value::Node(node) = value { Some(self.dtype(node)) } else { None }
    }

    /// Replaces operations that are trivial for this dtype, and so are not in the library.
    fn specialize(&mut self, op: Op, nodes: &[NodeId], dtype: DType) -> Result<NodeId> {
        let (x, exact) = (nodes[0], !dtype.is_inexact());
        Ok(match op {
            Op::Positive => x,
            Op::Floor | Op::Ceil | Op::Trunc | Op::Round if exact => x,
            Op::Real | Op::Conj if !dtype.is_complex() => x,
            Op::Imag if !dtype.is_complex() => self.convert(Value::constant(0), dtype)?,
            Op::IsNan | Op::IsInf | Op::IsFinite if exact => {
                self.convert(Value::constant(op == Op::IsFinite), DType::Bool)?
            }
            Op::Reciprocal if exact => {
                let size = self.call(Op::Abs, &[x]);
                let is_unit = self.apply(Op::Equal, &[size.into(), Value::constant(1)])?;
                self.apply(Op::Where, &[is_unit.into(), x.into(), Value::constant(0)])?
            }
            Op::Fmax if exact => self.call(Op::Maximum, nodes),
            Op::Fmin if exact => self.call(Op::Minimum, nodes),
            Op::LogicalAnd => self.call(Op::BitwiseAnd, nodes),
            Op::LogicalOr => self.call(Op::BitwiseOr, nodes),
            Op::LogicalXor => self.call(Op::BitwiseXor, nodes),
            Op::LogicalNot => self.call(Op::BitwiseInvert, nodes),
            _ => self.call(op, nodes),
        })
    }

    fn call(&mut self, op: Op, operands: &[NodeId]) -> NodeId {
        let working = self.dtype(operands[operands.len() - 1]);
        let dtype = match op.gives() {
            Gives::Same if op == Op::Complex => working.promote(DType::C64),
            Gives::Same => working,
            Gives::Truth => DType::Bool,
            Gives::RealPart => working.real(),
        };
        let padded = std::array::from_fn(|place| *operands.get(place).unwrap_or(&operands[0]));
        self.program.push(dtype, Step::Call(op, padded))
    }

    fn require_natural_power(&mut self, given: Value, power: NodeId) -> Result<NodeId> {
        let fault = error!(Value, "integers to negative integer powers are not allowed");
        match given.weak() {
            Some(power) if power.to_complex().re < 0.0 => Err(fault),
            Some(_) => Ok(power),
            None => {
                let natural = self.apply(Op::GreaterEqual, &[power.into(), Value::constant(0)])?;
                Ok(self.require(power, natural, &fault.during("pow")))
            }
        }
    }

    /// Compares exactly where no integer dtype holds both sides: `uint8 < 300`, or int64 with uint64.
    fn compare_unlike_integers(&mut self, op: Op, operands: &[Value], common: DType) -> Result<Option<NodeId>> {
        let Some(if_less) = holds_if_less(op) else { return Ok(None) };
        let if_greater = if matches!(op, Op::Equal | Op::NotEqual) { if_less } else { !if_less };
        for (side, &operand) in operands.iter().enumerate() {
            let outcome = |is_lesser: bool| if is_lesser == (side == 0) { if_less } else { if_greater };
            if let (Some(Scalar::Int(value)), Some((least, greatest))) = (operand.weak(), common.integer_range())
                && !(least..=greatest).contains(&value)
            {
                return self.convert(Value::constant(outcome(value < least)), DType::Bool).map(Some);
            }
            let signed = self.strong_dtype(operand).is_some_and(|dtype| dtype.kind() == DTypeKind::Signed);
            if signed && self.strong_dtype(operands[1 - side]) == Some(DType::U64) {
                let negative = self.apply(Op::Less, &[operand, Value::constant(0)])?;
                let unsigned = [self.convert(operands[0], DType::U64)?, self.convert(operands[1], DType::U64)?];
                let compared = self.call(op, &unsigned);
                let choices = [negative.into(), Value::constant(outcome(true)), compared.into()];
                return self.apply(Op::Where, &choices).map(Some);
            }
        }
        Ok(None)
    }
}

/// A bound of `clip` that an integer dtype can't reach is no bound, and so no overflow.
fn tighten_bound(bound: Value, is_lower: bool, dtype: DType) -> Value {
    match (bound, dtype.integer_range()) {
        (Value::Scalar(Scalar::Int(value)), Some((least, greatest))) => {
            Value::Scalar(Scalar::Int(if is_lower { value.max(least) } else { value.min(greatest) }))
        }
        _ => bound,
    }
}
