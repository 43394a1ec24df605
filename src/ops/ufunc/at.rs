//! Updates through indices, in which every repeat counts.

use smallvec::smallvec;

use super::{applying, fold, identity, in_order, result_dtype};
use crate::array::functions::{add, negative};
use crate::array::{Array, Operand, compose};
use crate::device::block_on;
use crate::dtype::{DType, DTypeKind};
use crate::error::{Result, ensure};
use crate::expr::{Formula, Op};
use crate::ops::Selector;
use crate::ops::common::{positions_along, with_dtype};
use crate::ops::indexing::Destination;
use crate::ops::slots::{Slots, ends_run};
use crate::work::Deposit;

/// An operation that does to a `target` what `op` does with a `value`, in any order, and the dtype that it computes in.
fn regrouped(op: Op, target: DType, value: DType, result: DType) -> Option<(Op, DType)> {
    let common = target.promote(value);
    if target == DType::Bool {
        let op = match op {
            Op::LogicalAnd => Op::BitwiseAnd,
            Op::LogicalOr => Op::BitwiseOr,
            Op::LogicalXor => Op::BitwiseXor,
            _ if value != DType::Bool => return None,
            Op::Multiply | Op::Minimum | Op::Fmin | Op::BitwiseAnd => Op::BitwiseAnd,
            Op::Add | Op::Maximum | Op::Fmax | Op::BitwiseOr => Op::BitwiseOr,
            Op::NotEqual | Op::BitwiseXor => Op::BitwiseXor,
            _ => return None,
        };
        return Some((op, DType::U32));
    }
    let op = if op == Op::Subtract { Op::Add } else { op };
    // These give the same low bits whether or not each step is cut to the target's.
    let wraps = matches!(op, Op::Add | Op::Multiply | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor);
    let dtype = match target.kind() {
        // Rounding each step to float16 shows too much.
        _ if result != common || target == DType::F16 => return None,
        kind if target.is_inexact() && kind == common.kind() => common,
        _ if !common.is_integer() || (common != target && !wraps) => return None,
        DTypeKind::Signed => target.promote(DType::I32),
        _ => target.promote(DType::U32),
    };
    Some((op, dtype))
}

impl Array {
    /// Applies `op` in place to the elements that `index` selects, once for each time that it names them: NumPy's
    /// `ufunc.at`. A binary operation takes `value`, broadcast to the selection, as its second operand.
    ///
    /// Sums are the same on every run. It waits only to count a mask, and may for an operation that takes its operands in
    /// order, such as a quotient. An index out of range is treated as by [`set`](Self::set).
    ///
    /// ```
    /// # use ndgpu::{DType, Op, ix};
    /// let counts = ndgpu::default_device()?.zeros(&[3], DType::I32)?;
    /// counts.update_at(Op::Add, ix![[0, 2, 0]], Some(1.into()))?;
    /// assert_eq!(counts.to_vec::<i32>()?, [2, 0, 1]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    #[doc(alias("at", "scatter_add"))]
    pub fn update_at(&self, op: Op, index: impl AsRef<[Selector]>, value: Option<Operand>) -> Result<()> {
        block_on(self.update_at_async(op, index.as_ref(), value))
    }

    /// [`update_at`](Self::update_at), without blocking.
    pub async fn update_at_async(&self, op: Op, index: &[Selector], value: Option<Operand>) -> Result<()> {
        let name = format!("{op}.at");
        let result = async {
            let (wanted, given) = (op.arity(), 1 + usize::from(value.is_some()));
            ensure!(wanted == given, Value, "the operation takes {wanted} operands, but {given} were given");
            self.ensure_writable("the destination")?;
            let value = match value.unwrap_or(false.into()) {
                Operand::Array(value) => value,
                Operand::Scalar(number) => {
                    // NumPy takes a number at its own dtype. That changes no sum or extreme of integers that can hold it.
                    let is_held = self.dtype().is_integer() && self.dtype().promote_scalar(number) == self.dtype();
                    let is_weak =
                        is_held && identity(op, self.dtype()).is_some() && number.to_bits(self.dtype()).is_ok();
                    self.device().full(&[], number, if is_weak { self.dtype() } else { number.default_dtype() })?
                }
            };
            let mut step = applying(op, self.dtype(), value.dtype())?;
            let regrouped = regrouped(op, self.dtype(), value.dtype(), result_dtype(&step));
            step.program.outputs[0] = step.convert(step.program.outputs[0], self.dtype())?;

            let slots = match self.destination(index, &name).await? {
                Destination::View(view) => return apply_once(&view, &step, &value),
                Destination::Slots(slots) => slots,
            };
            let rows = slots.rows(&value)?;
            if rows.size() == 0 {
                return Ok(());
            }
            let regrouped = regrouped.and_then(|(op, dtype)| Some((op, dtype, identity(op, dtype)?)));
            let Some((merging, dtype, identity)) = regrouped else { return apply_in_order(&slots, &step, &rows).await };
            if self.dtype() == DType::Bool && merging != Op::BitwiseXor {
                return decide(&slots, &rows, merging == Op::BitwiseOr);
            }
            let terms = if self.dtype() == DType::Bool { with_dtype(value, DType::Bool)? } else { value };
            let terms = with_dtype(terms, dtype)?;
            let terms = if op == Op::Subtract { negative(terms)? } else { terms };
            slots.merge(merging, identity, &slots.rows(&terms)?)
        };
        result.await.map_err(|error| error.during(&name))
    }
}

fn apply_once(view: &Array, step: &Formula, value: &Array) -> Result<()> {
    view.store(smallvec![view.into(), value.into()], &|formula, values| {
        let operands = [formula.convert(values[0], view.dtype())?, formula.convert(values[1], value.dtype())?];
        Ok(formula.inline(step, &operands)[0])
    })
}

/// Stores `outcome` wherever a term has that truth, which is all that `and` and `or` come to.
fn decide(slots: &Slots, rows: &Array, outcome: bool) -> Result<()> {
    let decides = compose(rows.device(), [rows.into(), outcome.into()], None, |[x, outcome]| {
        x.astype(DType::Bool).equal(outcome)
    })?;
    slots.write_where(&decides, outcome.into())
}

/// Takes each slot's rows into it one after another. Unless that is quick in place, a sort brings them together.
async fn apply_in_order(slots: &Slots, step: &Formula, rows: &Array) -> Result<()> {
    // A fault would spoil the array if it were updated in place.
    if slots.suit_order(rows) && !step.program.may_fault() {
        return slots.update_in_order(step, rows);
    }
    let (keys, rows) = slots.sorted(rows)?;
    let lasts = ends_run(&keys)?.true_places().await?;
    let ends = add(&lasts, 1)?;
    let inputs = [ends.roll(&[1], None)?.into(), positions_along(ends.shape(), &[0])];
    let starts = compose(keys.device(), inputs, None, |[end, place]| place.equal(0).r#where(0, end))?;
    let (how, distinct) = (in_order([&starts, &ends], keys.size()).await?, keys.take(&lasts, 0)?);
    let totals = slots.read(distinct.eval()?)?;
    fold(step, how, &rows, [&starts, &ends], &[&totals])?;
    if step.program.may_fault() {
        totals.verify().await?;
    }
    slots.write(&distinct, totals.into(), Deposit::Store)
}
