//! Folds of sliding windows and of pairs of rows, cut into parts that one kernel can take.

use crate::array::Array;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::expr::{Composite, Expr, Formula, RunScalar, Value};
use crate::layout::{Dims, Order, reach};
use crate::ops::common::narrow;
use crate::work::image::{Fold, Image, MAX_WINDOW_AXES, Partner};
use crate::work::{Kind, Work};

/// The formula of a [`Fold`]'s step, whose operands have these dtypes and then perhaps a run-time `parameter`.
fn step_formula(dtypes: [DType; 4], step: &Composite, parameter: Option<Scalar>) -> Result<Formula> {
    let mut formula = Formula::default();
    let inputs = dtypes.iter().enumerate().map(|(number, &dtype)| Value::Node(formula.input(number, dtype)));
    let operands: Vec<_> = inputs.chain(parameter.map(Value::Scalar)).collect();
    let total = step.lower(&mut formula, &operands)?[0];
    let total = formula.convert(total, dtypes[0])?;
    formula.program.outputs.push(total);
    Ok(formula)
}

/// Every window that fits inside a field, which has no negative stride.
#[derive(Clone)]
pub(super) struct Windows {
    field: Array,
    shape: Dims,
    weights: Option<Array>,
    partner: Partner,
    own: Option<Array>,
}

impl Windows {
    pub fn new(field: Array, shape: &[usize]) -> Self {
        Self { field, shape: shape.into(), weights: None, partner: Partner::None, own: None }
    }

    /// With a weight for each cell of the window.
    pub fn weights(self, weights: impl Into<Option<Array>>) -> Self {
        Self { weights: weights.into(), ..self }
    }

    /// The step's last operand is the [opposite](Partner::Opposite) cell. The windows must [fit](Self::fit).
    pub fn paired(self) -> Self {
        Self { partner: Partner::Opposite, ..self }
    }

    /// The step's last operand is each window's own element of this array.
    pub fn beside(self, own: Array) -> Self {
        Self { partner: Partner::Own, own: Some(own), ..self }
    }

    /// How many there are along each axis.
    pub fn counts(&self) -> Dims {
        self.field.shape().iter().zip(&self.shape).map(|(all, window)| all + 1 - window).collect()
    }

    /// Whether one kernel can fold a whole window.
    pub fn fit(&self) -> bool {
        let limits = self.field.device().limits();
        let bytes = reach(&self.shape, self.field.strides()).1 as u64 * self.field.dtype().itemsize() as u64;
        self.shape.iter().product::<usize>() <= limits.max_loop_iterations as usize / 4
            && self.shape.iter().filter(|&&length| length > 1).count() <= MAX_WINDOW_AXES
            && (bytes <= limits.max_binding_size / 2 || self.field.nbytes() as u64 <= limits.max_binding_size / 2)
    }

    /// Each window's total, of this dtype. `step` takes the total so far, a cell, its weight and its partner.
    pub fn fold(&self, start: Scalar, dtype: DType, step: impl FnOnce([Expr; 4]) -> Expr) -> Result<Array> {
        let or_field = |array: &Option<Array>| array.as_ref().unwrap_or(&self.field).dtype();
        let dtypes = [dtype, self.field.dtype(), or_field(&self.weights), or_field(&self.own)];
        let step = step_formula(dtypes, &Composite::new(|operands| [step(operands)]), None)?;
        let start = RunScalar::new(start, dtype)?;
        if self.field.ndim() > 0 {
            return self.fold_after(None, start, &step);
        }
        let raised = |array: &Option<Array>| array.as_ref().map(|array| array.reshape(&[1])).transpose();
        let (field, weights, own) = (self.field.reshape(&[1])?, raised(&self.weights)?, raised(&self.own)?);
        Self { weights, own, partner: self.partner, ..Self::new(field, &[1]) }
            .fold_after(None, start, &step)?
            .reshape(&[0; 0])
    }

    fn fold_after(&self, earlier: Option<Array>, start: RunScalar, step: &Formula) -> Result<Array> {
        if let Some(axis) = self.shape.iter().position(|&length| length > 1).filter(|_| !self.fit()) {
            let (length, half) = (self.shape[axis], self.shape[axis] / 2);
            let earlier = self.part(axis, 0, half).fold_after(earlier, start, step)?;
            return self.part(axis, half, length - half).fold_after(Some(earlier), start, step);
        }
        let totals = Array::unwritten(self.field.device(), start.dtype, &self.counts())?;
        let weights = self.weights.as_ref().map(|weights| weights.as_contiguous(Order::C)).transpose()?;
        let fold = Fold { step, start: earlier.is_none().then_some(start), is_weighted: weights.is_some() };
        let inputs = [&self.field].into_iter().chain(&weights).chain(&earlier).chain(&self.own);
        Work::new(Kind::Image(&Image::Window { fold, partner: self.partner }), inputs, [&totals]).run()?;
        Ok(totals)
    }

    /// The same part of every window.
    fn part(&self, axis: usize, first: usize, length: usize) -> Self {
        let field = narrow(&self.field, axis, first, self.counts()[axis] + length - 1);
        let weights = self.weights.as_ref().map(|weights| narrow(weights, axis, first, length));
        let mut part = Self { field, weights, ..self.clone() };
        part.shape[axis] = length;
        part
    }
}

/// A total for each row of `a` with each row of `b`, from `start`. `step` takes the total so far, an element of
/// each row, their column's weight, and the `parameter`.
pub(super) fn fold_pairs(
    [a, b]: [&Array; 2],
    weights: Option<&Array>,
    start: Scalar,
    parameter: Scalar,
    step: impl FnOnce([Expr; 5]) -> Expr,
) -> Result<Array> {
    let (device, dtype, shape, columns) = (a.device(), a.dtype(), [a.shape()[0], b.shape()[0]], a.shape()[1]);
    let step = step_formula([dtype; 4], &Composite::new(|operands| [step(operands)]), Some(parameter))?;
    let (limits, iterations) = (device.limits(), step.program.cost(device.has_native_f64()).iterations);
    let most = (limits.max_loop_iterations as usize / (2 + iterations))
        .min(limits.max_binding_size as usize / 2 / dtype.itemsize())
        .max(1);
    let (a, b, initial) = (a.as_contiguous(Order::C)?, b.as_contiguous(Order::C)?, RunScalar::new(start, dtype)?);
    let weights = weights.map(|weights| weights.as_contiguous(Order::C)).transpose()?;
    let mut earlier = None;
    for first in (0..columns).step_by(most) {
        let totals = Array::unwritten(device, dtype, &shape)?;
        let fold = Fold { step: &step, start: earlier.is_none().then_some(initial), is_weighted: weights.is_some() };
        let part = |array: &Array| narrow(array, array.ndim() - 1, first, most.min(columns - first));
        let inputs = [&a, &b].into_iter().chain(&weights).map(part).chain(earlier.take());
        Work::new(Kind::Image(&Image::Pairs(fold)), inputs, [totals.clone()]).run()?;
        earlier = Some(totals);
    }
    earlier.map_or_else(|| device.full(&shape, start, dtype), Ok)
}
