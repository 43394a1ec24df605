//! What a mask selects, before the elements have been counted.
//!
//! The length of `x[mask]` depends on data, so making it means waiting for the device. But `x[mask] += v`,
//! `z[mask] = f(z[mask])` and `x[mask].sum()` can work on all the elements, and let the mask choose at the end.

use smallvec::SmallVec;

use super::Selector;
use crate::array::{Array, Operand, apply};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Formula, Op, Value};

/// With more work than this for each element, it is better to compute only those that are selected.
const MAX_WORK: u64 = 400;

/// `values[mask]`, where both have one shape and nothing else can write them.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Selection {
    values: Array,
    mask: Array,
}

/// An operand of an operation on selections.
#[doc(hidden)]
pub enum SelectionOperand {
    /// Elements that a mask selects.
    Selection(Selection),
    /// Anything else.
    Other(Operand),
}

impl Selection {
    /// `array[index]`, if the index is basic but for one mask, which covers all that the rest leaves.
    pub fn new(array: &Array, index: &[Selector]) -> Result<Option<Self>> {
        let Some((view, mask)) = array.masked_view(index) else { return Ok(None) };
        let Some(mask) = mask.snapshot()? else { return Ok(None) };
        Ok(view.snapshot()?.map(|values| Self { values, mask }))
    }

    /// An element for each of the mask's. Those that it leaves out mean nothing.
    pub fn values(&self) -> &Array {
        &self.values
    }

    /// Which elements count.
    pub fn mask(&self) -> &Array {
        &self.mask
    }

    /// The vector of the elements. It waits for their number.
    pub fn count(&self) -> Result<Array> {
        self.values.get([Selector::from(&self.mask)])
    }

    /// An operation on selections by one mask, and on single numbers. With `out`, the result is cast to that dtype as
    /// an update would. `None` if they have to be counted.
    pub fn apply(op: Op, operands: &[SelectionOperand], out: Option<DType>) -> Result<Option<Self>> {
        let (mut mask, mut whole) = (None::<&Array>, SmallVec::<[Operand; 3]>::new());
        for operand in operands {
            whole.push(match operand {
                SelectionOperand::Selection(it) if mask.get_or_insert(&it.mask).is_known_equal(&it.mask) => {
                    (&it.values).into()
                }
                SelectionOperand::Other(Operand::Array(array)) if array.ndim() == 0 => array.into(),
                SelectionOperand::Other(number @ Operand::Scalar(_)) => number.clone(),
                _ => return Ok(None),
            });
        }
        let Some(mask) = mask.filter(|_| is_harmless(op, &whole, out)) else { return Ok(None) };
        let mut values = apply(op, whole)?;
        if let Some(dtype) = out.filter(|&dtype| dtype != values.dtype()) {
            values = values.astype(dtype)?;
        }
        let is_cheap = values.deferred_work() <= MAX_WORK.saturating_mul(values.size() as u64);
        Ok(is_cheap.then(|| Self { values, mask: mask.clone() }))
    }

    /// `array[index] = self`, if the index selects by the same mask. Tells whether it does.
    pub fn store(&self, array: &Array, index: &[Selector]) -> Result<bool> {
        let Some((view, mask)) = array.masked_view(index) else { return Ok(false) };
        if !mask.snapshot()?.is_some_and(|mask| mask.is_known_equal(&self.mask)) {
            return Ok(false);
        }
        // Where the write goes depends on data, so a failure must not get as far as the array.
        crate::device::block_on(async { mask.verify().await.and(self.values.verify().await) })?;
        view.assign_where(&mask, (&self.values).into()).map(|()| true).map_err(|error| error.during("set"))
    }
}

/// Whether an operation is valid, and can't fail on the elements that are left out.
fn is_harmless(op: Op, operands: &[Operand], out: Option<DType>) -> bool {
    let mut trial = Formula::default();
    let value = |(number, operand): (usize, &Operand)| match operand {
        Operand::Array(array) => Value::Node(trial.input(number, array.dtype())),
        Operand::Scalar(scalar) => Value::Scalar(*scalar),
    };
    let values: SmallVec<[Value; 3]> = operands.iter().enumerate().map(value).collect();
    let result = trial.apply(op, &values);
    result.is_ok_and(|node| trial.faults.is_empty() && out.is_none_or(|out| trial.dtype(node).kind() <= out.kind()))
}
