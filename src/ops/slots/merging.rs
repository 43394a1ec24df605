//! The shorter ways to merge rows into slots: private bins, updates in place, and plain stores of a truth.

use smallvec::smallvec;

use super::Slots;
use crate::array::functions::r#where;
use crate::array::{Array, compose};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::expr::{Formula, Op, Value};
use crate::kernel::tally::table_layout;
use crate::kernel::update;
use crate::layout::{Dims, Layout, Order};
use crate::ops::common::{flat, positions_along};
use crate::ops::indexing::NOWHERE;
use crate::work::{Binning, Combiner, Deposit};

impl Slots {
    /// Stores a number in each element for which any of some rows of bools is true.
    pub fn write_where(&self, rows: &Array, number: Scalar) -> Result<()> {
        let offsets = r#where(rows, self.offsets(&self.keys)?, NOWHERE)?;
        self.view.scatter(&self.base(self.keys.size()), &offsets, number.into(), Deposit::Store)
    }

    /// [`merge_scattered`](Self::merge_scattered) for an operation with this identity, by private bins if they fit.
    /// The rows' dtype has at least four bytes.
    pub fn merge(&self, op: Op, identity: Scalar, rows: &Array) -> Result<()> {
        match self.totals(&Combiner::new(op, rows.dtype(), identity.to_bits(rows.dtype())?)?, rows)? {
            Some(totals) => self.merge_totals(op, identity, totals),
            None => self.merge_scattered(op, rows),
        }
    }

    /// Whether [`update_in_order`](Self::update_in_order) is quicker than a sort.
    pub fn suit_order(&self, rows: &Array) -> bool {
        update::is_quick(self.keys.size(), rows.size() / self.keys.size(), rows.device())
    }

    /// Takes each row into its slot by `step`, one after another.
    pub fn update_in_order(&self, step: &Formula, rows: &Array) -> Result<()> {
        // The keys are worked out side by side, and not in the loop.
        self.view.update_in_order(&self.base(self.keys.size()), &self.offsets(self.keys.eval()?)?, rows, step)
    }

    /// The total for each element of the view, by way of private bins if they fit.
    fn totals(&self, combiner: &Combiner, rows: &Array) -> Result<Option<Array>> {
        let (width, device) = (rows.size() / self.keys.size(), rows.device());
        let count = self.numbering.count.saturating_mul(width);
        if table_layout(rows.size(), count, Some(rows.dtype()), device).is_none() {
            return Ok(None);
        }
        let columns: Dims = (1..rows.ndim()).collect();
        let inputs = [self.column(&self.keys).into(), width.into(), positions_along(rows.shape(), &columns)];
        let bins = match width {
            1 => self.keys.clone(),
            _ => compose(device, inputs, Some(Order::C), |[key, width, column]| {
                (key * width + column).astype(DType::I32)
            })?,
        };
        let totals = flat(&bins)?.tally(count, Binning::Numbers, &[], Some((&flat(rows)?, combiner)))?;
        let mut layout = Layout::dense(self.view.shape(), &self.others);
        layout.offset = self.numbering.layout.offset * width as isize;
        for (stride, slot_stride) in layout.strides.iter_mut().zip(&self.numbering.layout.strides) {
            *stride += slot_stride * width as isize;
        }
        Ok(totals.map(|totals| totals.with_layout(Layout { offset: layout.offset + totals.layout().offset, ..layout })))
    }

    fn merge_totals(&self, op: Op, identity: Scalar, totals: Array) -> Result<()> {
        let (view, dtype) = (&self.view, totals.dtype());
        view.store(smallvec![view.into(), totals.into()], &|formula, values| {
            let old = formula.convert(values[0], dtype)?;
            let new = formula.apply(op, &[old.into(), values[1]])?;
            let new = formula.convert(new, view.dtype())?;
            // Arithmetic might flush a subnormal number that no index names.
            let mut is_spared = formula.apply(Op::Equal, &[values[1], Value::Constant(identity)])?;
            if op == Op::Add && dtype.is_float() {
                let is_negative = formula.apply(Op::Signbit, &[values[1]])?;
                is_spared = formula.apply(Op::LogicalAnd, &[is_spared.into(), is_negative.into()])?;
            }
            formula.apply(Op::Where, &[is_spared.into(), values[0], new.into()])
        })
    }
}
