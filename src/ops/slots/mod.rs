//! Writes through indices that may repeat: the last value wins, or all are merged in.
//!
//! Whatever the index was, it becomes a vector of keys. Each names a slot of the target: one element, or all those
//! along the axes that no array selects from. The values become a row for each key.

#[cfg(feature = "ufuncs")]
mod merging;

use smallvec::smallvec;

use super::Sorting;
use super::common::{flat, positions_along, with_dtype};
use super::indexing::NOWHERE;
use crate::array::{Array, Input, apply, compose, scan};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Formula, Op};
use crate::layout::{Dims, Layout, Order, reach};
use crate::work::Deposit;

/// Numbers the slots of a view by their places in memory, so that a key leads to its slot with no division.
pub(super) struct Numbering {
    /// Each element's slot.
    pub layout: Layout,
    /// One more than the greatest number. If the view has gaps, some numbers belong to no slot.
    pub count: usize,
    /// How far apart in memory two slots are whose numbers differ by one.
    step: isize,
}

impl Numbering {
    /// For a view from whose `axes` arrays select.
    pub fn new(view: &Layout, axes: &[usize]) -> Self {
        let mut layout = view.clone();
        (0..view.rank())
            .filter(|axis| !axes.contains(axis) || view.shape[*axis] < 2)
            .for_each(|axis| layout.strides[axis] = 0);
        let step = layout.strides.iter().fold(0, |divisor, stride| common_divisor(divisor, stride.abs())).max(1);
        layout.strides.iter_mut().for_each(|stride| *stride /= step);
        let (low, high) = reach(&view.shape.iter().map(|&extent| extent.max(1)).collect::<Dims>(), &layout.strides);
        layout.offset = -low;
        Self { layout, count: (high - low) as usize + 1, step }
    }
}

fn common_divisor(a: isize, b: isize) -> isize {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

/// The slots of a view that an index names.
pub(super) struct Slots {
    pub view: Array,
    numbering: Numbering,
    /// The axes that no array selects from.
    others: Dims,
    /// The slots' numbers, in the index's C order. A negative one leads nowhere.
    pub keys: Array,
    /// The shape that NumPy gives the selection, and how many of the other axes come first in it.
    selection: Dims,
    place: usize,
}

impl Slots {
    /// `offsets` are distances through the layout of the view's [`Numbering`].
    pub fn new(view: &Array, axes: &[usize], offsets: &Array, selection: &[usize], place: usize) -> Result<Self> {
        let numbering = Numbering::new(view.layout(), axes);
        let dtype = if numbering.count <= i32::MAX as usize { DType::I32 } else { DType::I64 };
        let inputs = [offsets.into(), numbering.layout.offset.into()];
        let keys = compose(view.device(), inputs, Some(Order::C), |[offset, first]| {
            (offset + first).maximum(-1).astype(dtype)
        })?;
        let others = (0..view.ndim()).filter(|axis| !axes.contains(axis)).collect();
        Ok(Self { view: view.clone(), numbering, others, keys: flat(&keys)?, selection: selection.into(), place })
    }

    /// The layout of `count` rows, each at the lowest slot.
    fn base(&self, count: usize) -> Layout {
        let mut base = self.view.layout().select_axes(&self.others);
        base.offset -= self.numbering.layout.offset * self.numbering.step;
        base.insert_axis(0, count, 0);
        base
    }

    /// A value that broadcasts to the selection, as a row for each key.
    pub fn rows(&self, value: &Array) -> Result<Array> {
        let value = value.as_value_for(&self.selection)?;
        let picked = self.place..self.place + value.ndim() - self.others.len();
        let order: Dims = picked.clone().chain((0..value.ndim()).filter(|axis| !picked.contains(axis))).collect();
        value.with_layout(value.layout().select_axes(&order)).reshape(&self.base(self.keys.size()).shape)
    }

    /// A vector as a column beside its rows.
    fn column(&self, vector: &Array) -> Array {
        let mut layout = vector.layout().clone();
        self.others.iter().for_each(|_| layout.insert_axis(1, 1, 0));
        vector.with_layout(layout)
    }

    /// What takes each row of a [`base`](Self::base) to the slot with its key.
    fn offsets(&self, keys: &Array) -> Result<Array> {
        let inputs = [keys.into(), self.numbering.step.into()];
        let offsets = compose(keys.device(), inputs, None, |[key, step]| {
            key.less(0).r#where(NOWHERE, key.astype(DType::I64) * step)
        });
        Ok(self.column(&offsets?))
    }

    /// The rows in some slots. Those for negative keys are arbitrary.
    pub fn read(&self, keys: &Array) -> Result<Array> {
        self.view.gather(&self.base(keys.size()), &self.offsets(keys)?)
    }

    pub fn write(&self, keys: &Array, rows: Input, deposit: Deposit) -> Result<()> {
        self.view.scatter(&self.base(keys.size()), &self.offsets(keys)?, rows, deposit)
    }

    /// Stores the last row for each slot, in a time that grows with the view's size.
    ///
    /// The keys vote, and each slot then fetches its winner. So each key makes one random access, and not three.
    pub fn store_last(&self, value: &Array) -> Result<()> {
        let (device, rows, count) = (self.view.device(), self.rows(value)?, self.keys.size());
        self.view.ensure_writable("the destination")?;
        let fits = device.ensure_fits(4 * self.numbering.count as u64).is_ok();
        if !(fits && rows.is_table()?) {
            return self.write(&self.keys, rows.into(), Deposit::StoreLast);
        }
        let ballots = device.zeros(&[self.numbering.count], DType::U32)?;
        let from_one = Input::Positions(Layout { offset: 1, ..Layout::contiguous(&[count], Order::C) });
        let at_first = Layout::contiguous(&[], Order::C).broadcast_to(&[count])?;
        ballots.scatter(&at_first, &self.keys, from_one, Deposit::Atomic(Op::Maximum))?;
        self.view.store_rows(&ballots.with_layout(self.numbering.layout.clone()), &rows, &self.others)
    }

    /// Merges rows into their slots, by an operation that takes its operands in any order. The rows' dtype is the one to
    /// compute in. Every run gives the same bits.
    pub fn merge_scattered(&self, op: Op, rows: &Array) -> Result<()> {
        let dtype = rows.dtype();
        if dtype == self.view.dtype() && Deposit::is_atomic(op, dtype) {
            return self.write(&self.keys, rows.into(), Deposit::Atomic(op));
        }
        #[cfg(feature = "ufuncs")]
        if self.suit_order(rows) {
            let mut step = Formula::default();
            let (old, term) = (step.input(0, self.view.dtype()), step.input(1, dtype));
            let old = step.convert(old, dtype)?;
            let new = step.apply(op, &[old.into(), term.into()])?;
            step.program.outputs = smallvec![step.convert(new, self.view.dtype())?];
            return self.update_in_order(&step, rows);
        }
        // Atomic sums of floats would differ from run to run. So each slot's rows are brought together and scanned.
        let (keys, rows) = self.sorted(rows)?;
        let column = self.column(&keys).broadcast_to(rows.shape())?;
        let running =
            scan(&[&rows, &column], 0, None, &merging_by_key(op, dtype, keys.dtype())?, 1, &|formula, values| {
                Ok(smallvec![formula.convert(values[0], dtype)?, formula.convert(values[1], keys.dtype())?])
            })?;
        let inputs = [ends_run(&keys)?.into(), (&keys).into()];
        let last_keys = compose(keys.device(), inputs, None, |[is_last, key]| is_last.r#where(key, -1))?;
        let old = with_dtype(self.read(last_keys.eval()?)?, dtype)?;
        self.write(&last_keys, apply(op, [old.into(), (&running[0]).into()])?.into(), Deposit::Store)
    }

    /// The keys in ascending order, and their rows. Those of equal keys keep their order.
    pub fn sorted(&self, rows: &Array) -> Result<(Array, Array)> {
        let rows_differ = rows.strides()[0] != 0;
        let sorted = self.keys.sorted(Sorting::along(0), rows_differ)?;
        Ok((sorted[0].clone(), if rows_differ { rows.take(&sorted[1], 0)? } else { rows.clone() }))
    }
}

/// Whether each of some sorted keys is the last of its equals.
pub(super) fn ends_run(keys: &Array) -> Result<Array> {
    let (count, place) = (keys.size(), positions_along(keys.shape(), &[0]));
    let inputs = [keys.into(), keys.roll(&[-1], None)?.into(), place, (count - 1).into()];
    compose(keys.device(), inputs, None, |[key, next, place, last]| key.not_equal(next).logical_or(place.equal(last)))
}

/// Merges the values of a sorted key, and starts again at the next key.
fn merging_by_key(op: Op, dtype: DType, key: DType) -> Result<Formula> {
    let mut formula = Formula::default();
    let [a, a_key, b, b_key] = [0, 1, 2, 3].map(|number| formula.input(number, [dtype, key][number % 2]));
    let merged = formula.apply(op, &[a.into(), b.into()])?;
    let goes_on = formula.apply(Op::Equal, &[a_key.into(), b_key.into()])?;
    let total = formula.apply(Op::Where, &[goes_on.into(), merged.into(), b.into()])?;
    formula.program.outputs.extend([total, b_key]);
    Ok(formula)
}
