//! Gathers, scatters, tallies and scans, which fuse with the expressions that they consume.
//!
//! A gather or a scatter visits the positions of a layout `base`, each moved by an element of `offsets`: integers that
//! broadcast to its shape. A position outside the array's span is skipped.

use smallvec::{SmallVec, smallvec};

use super::assign::without_spare_ones;
use super::fused::{Build, Fused};
use super::write::write;
use super::{Array, Input, reduce_composite};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::expr::{Formula, NodeId, Op, Value};
use crate::kernel::{self, Region};
use crate::layout::{Dims, Layout, Order, memory_order};
use crate::work::{Binning, Combiner, Deposit, Kind, Work};

/// The sum of the first two values: a base position and an offset.
fn position(formula: &mut Formula, values: &[Value]) -> Result<NodeId> {
    let offset = formula.convert(values[1], DType::I64)?;
    formula.apply(Op::Add, &[values[0], offset.into()])
}

impl Array {
    /// The elements at the positions, in an array of the shape of `base`. Positions outside give arbitrary values.
    pub(crate) fn gather(&self, base: &Layout, offsets: &Array) -> Result<Array> {
        self.gather_along(base, offsets, &Order::C.axes(base.rank()))
    }

    /// The same, with its axes in memory in this order.
    pub(crate) fn gather_along(&self, base: &Layout, offsets: &Array, axes: &[usize]) -> Result<Array> {
        if let Some(deferred) = self.picked(base, offsets, axes)? {
            return Ok(deferred);
        }
        let inputs = [Input::Positions(base.clone()), offsets.broadcast_to(&base.shape)?.into()];
        let build = |formula: &mut Formula, values: &[Value]| Ok(smallvec![position(formula, values)?]);
        self.device().enqueue(|queue| {
            let (result, output) = Array::allocate(queue, self.dtype, &base.shape, axes)?;
            let source = self.region(queue)?;
            let fused = Fused::new(queue, &inputs, &base.shape, 2, &build)?;
            let read = fused.inputs.iter().cloned().chain([source]);
            kernel::run(queue, &[Work::new(Kind::Gather(&fused.formula), read, [output])])?;
            fused.note_computed();
            Ok(result)
        })
    }

    /// Deposits `value`, broadcast and cast, at the positions. Of equal offsets, the last in C order wins.
    pub(crate) fn scatter(&self, base: &Layout, offsets: &Array, value: Input, deposit: Deposit) -> Result<()> {
        let (count, most) = (offsets.size(), u32::MAX);
        ensure!(deposit == Deposit::Store || count <= most as usize, Limit, "{count} indices are more than {most}");
        // Atomic words are addressed by their bytes.
        let is_countable = !matches!(deposit, Deposit::Atomic(_)) || self.storage.bytes <= isize::MAX as u64;
        ensure!(is_countable, Limit, "this host adds at indices only in arrays of up to {} bytes", isize::MAX);
        let mut inputs = vec![Input::Positions(base.clone()), offsets.into(), value];
        if deposit == Deposit::StoreLast {
            inputs.push(Input::Positions(Layout::contiguous(offsets.shape(), Order::C)));
        }
        Input::relayout(&mut inputs, &|layout| without_spare_ones(layout, base.rank()).broadcast_to(&base.shape))?;
        let build = |formula: &mut Formula, values: &[Value]| {
            let mut outputs: SmallVec<[NodeId; 2]> =
                smallvec![position(formula, values)?, formula.convert(values[2], self.dtype)?];
            if let Some(&rank) = values.get(3) {
                outputs.push(formula.convert(rank, DType::U32)?);
            }
            Ok(outputs)
        };
        self.device().enqueue(|queue| {
            // A deferred input that reads this array is evaluated first, and so needs no copy.
            self.storage.settle(queue)?;
            let fused = Fused::new(queue, &inputs, &base.shape, 2, &build)?;
            let kind = Kind::Scatter { formula: &fused.formula, deposit };
            write(queue, kind, &fused.inputs, &[self]).inspect(|()| fused.note_computed())
        })
    }

    /// Replaces the element at each position by `step` of it and a term, in the order of the first axis.
    #[cfg(feature = "ufuncs")]
    pub(crate) fn update_in_order(&self, base: &Layout, offsets: &Array, terms: &Array, step: &Formula) -> Result<()> {
        let inputs = [Input::Positions(base.clone()), offsets.broadcast_to(&base.shape)?.into(), terms.into()];
        let build = |formula: &mut Formula, values: &[Value]| {
            Ok(smallvec![position(formula, values)?, formula.convert(values[2], terms.dtype)?])
        };
        self.device().enqueue(|queue| {
            self.storage.settle(queue)?;
            let fused = Fused::new(queue, &inputs, &base.shape, 2, &build)?;
            let kind = Kind::Update { formula: &fused.formula, step };
            write(queue, kind, &fused.inputs, &[self]).inspect(|()| fused.note_computed())
        })
    }

    /// A view of it as the value that is assigned to an array of this shape.
    pub(crate) fn as_value_for(&self, shape: &[usize]) -> Result<Array> {
        Ok(self.with_layout(without_spare_ones(&self.layout, shape.len()).broadcast_to(shape)?))
    }

    /// Whether a formula can load from it by computed positions. It is evaluated.
    pub(crate) fn is_table(&self) -> Result<bool> {
        self.device().enqueue(|queue| Ok(self.region(queue)?.binds_whole(queue.device())))
    }

    /// Takes each element from the row of a [table](Self::is_table) that `numbers` has for it, counting from 1, or
    /// keeps it for 0. The rows' axes are this array's `axes`.
    pub(crate) fn store_rows(&self, numbers: &Array, table: &Array, axes: &[usize]) -> Result<()> {
        let mut first_row = Layout { offset: table.layout.offset, ..Layout::dense(self.shape(), &[]) };
        axes.iter().zip(&table.strides()[1..]).for_each(|(&axis, &stride)| first_row.strides[axis] = stride);
        let inputs = [numbers.into(), self.into(), Input::Positions(first_row)];
        let build = |formula: &mut Formula, values: &[Value]| {
            // The sums wrap, and end inside the table.
            let word = |number: isize| Value::Scalar((number as u32).into());
            let row = formula.apply(Op::Subtract, &[values[0], Value::constant(1)])?;
            let row = formula.apply(Op::Minimum, &[row.into(), word(table.shape()[0] as isize - 1)])?;
            let mut position = formula.apply(Op::Multiply, &[row.into(), word(table.strides()[0])])?;
            if !axes.is_empty() {
                let column = formula.convert(values[2], DType::U32)?;
                let column = formula.apply(Op::Subtract, &[column.into(), word(table.layout.offset)])?;
                position = formula.apply(Op::Add, &[position.into(), column.into()])?;
            }
            let new = formula.load(0, position, table.dtype);
            let new = formula.convert(new, self.dtype)?;
            Ok(smallvec![formula.apply(Op::Where, &[values[0], new.into(), values[1]])?])
        };
        self.device().enqueue(|queue| {
            self.storage.settle(queue)?;
            let table = table.region(queue)?;
            let fused = Fused::new(queue, &inputs[..if axes.is_empty() { 2 } else { 3 }], self.shape(), 2, &build)?;
            write(queue, Kind::Map(&fused.formula), &[&fused.inputs[..], &[table]].concat(), &[self])
        })
    }

    /// How many elements of this vector fall in each bin, as uint32, or what their terms merge to. Any `edges` are the
    /// lower and the upper ones, contiguous and of one dtype. `None` if there are too many bins for private ones.
    pub(crate) fn tally(
        &self,
        bins: usize,
        binning: Binning,
        edges: &[Array],
        terms: Option<(&Array, &Combiner)>,
    ) -> Result<Option<Array>> {
        let counting = Combiner::new(Op::Add, DType::U32, [0; 4])?;
        let combiner = terms.map_or(&counting, |(_, combiner)| combiner);
        let dtype = combiner.formula.dtype(combiner.formula.program.outputs[0]);
        let layout = kernel::tally::table_layout(self.size(), bins, terms.map(|_| dtype), self.device());
        let Some(layout) = layout.filter(|_| terms.is_some() || self.size() <= u32::MAX as usize) else {
            return Ok(None);
        };
        let inputs: Vec<_> = [self].into_iter().chain(terms.map(|(terms, _)| terms)).map(Input::from).collect();
        let build = |formula: &mut Formula, values: &[Value]| {
            let dtypes = [edges.first().map_or(DType::U32, Array::dtype), dtype];
            values.iter().zip(dtypes).map(|(&value, dtype)| formula.convert(value, dtype)).collect()
        };
        let rows = self.device().enqueue(|queue| {
            let edges = edges.iter().map(|edges| edges.region(queue)).collect::<Result<Vec<_>>>()?;
            let fused = Fused::new(queue, &inputs, self.shape(), 1 + edges.len(), &build)?;
            let (rows, output) = Array::allocate(queue, dtype, &layout.shape, &memory_order(2, &[&layout]))?;
            let kind = Kind::Tally { formula: &fused.formula, binning, combiner };
            let read = shaped_inputs(&fused, self.shape())?.into_iter().chain(edges);
            kernel::run(queue, &[Work::new(kind, read, [output])])?;
            fused.note_computed();
            Ok(rows)
        })?;
        let [totals] = reduce_composite([rows.into()], &0.into(), combiner, |[row]| [row])?;
        Ok(Some(totals))
    }
}

/// The inputs of a formula. A constant has none to give the kernel its shape, and so gains one.
fn shaped_inputs(fused: &Fused, shape: &[usize]) -> Result<Vec<Region>> {
    let nothing = Region::positions(Layout::contiguous(&[], Order::C).broadcast_to(shape)?);
    Ok(if fused.inputs.is_empty() { vec![nothing] } else { fused.inputs.clone() })
}

/// The running values along `axis` of the first `kept` accumulators that `build` makes of the inputs, which have one shape.
/// `combine` merges an earlier set of accumulators with a later one.
/// An `initial` value goes in front of the first result, and zero in front of the others.
pub(crate) fn scan(
    inputs: &[&Array],
    axis: usize,
    initial: Option<i32>,
    combine: &Formula,
    kept: usize,
    build: Build,
) -> Result<Vec<Array>> {
    let (device, mut shape) = (inputs[0].device(), Dims::from(inputs[0].shape()));
    let order: Dims = (0..shape.len()).filter(|&other| other != axis).chain([axis]).collect();
    let ordered_shape: Dims = order.iter().map(|&axis| shape[axis]).collect();
    let stored = inputs[0].axis_order();
    let reorder = |input: &&Array| Input::from(input.with_layout(input.layout.select_axes(&order)));
    let inputs: Vec<_> = inputs.iter().map(reorder).collect();
    let (length, lead) = (shape[axis], usize::from(initial.is_some()));
    shape[axis] += lead;

    device.enqueue(|queue| {
        let fused = Fused::new(queue, &inputs, &ordered_shape, combine.program.outputs.len() + kept, &build)?;
        let dtypes = || combine.program.output_dtypes().take(kept);
        let allocated = dtypes().map(|dtype| Array::allocate(queue, dtype, &shape, &stored));
        let (results, outputs): (Vec<_>, Vec<_>) = allocated.collect::<Result<_>>()?;
        let parts = |start, length| -> Vec<_> {
            let part =
                |output: &Region| output.with_layout(output.layout.narrow(axis, start, length).select_axes(&order));
            outputs.iter().map(part).collect()
        };
        let mut bits = vec![[0; 4]; kept];
        bits[0] = Scalar::from(initial.unwrap_or(0)).to_bits(fused.dtype())?;
        let (front, kind) = (Formula::constants(dtypes(), &bits), Kind::Scan { formula: &fused.formula, combine });
        let totals = Work::new(kind, shaped_inputs(&fused, &ordered_shape)?, parts(lead, length));
        kernel::run(queue, &[Work::new(Kind::Map(&front), [], parts(0, lead)), totals][1 - lead..])?;
        fused.note_computed();
        Ok(results)
    })
}
