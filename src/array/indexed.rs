//! Gathers, scatters and scans, which fuse with the expressions that they consume.
//!
//! A gather or a scatter visits the positions of a layout `base`, each moved by an element of `offsets`: integers that
//! broadcast to its shape. A position outside the array's span is skipped.

use smallvec::{SmallVec, smallvec};

use super::assign::without_spare_ones;
use super::fused::{Build, Fused};
use super::write::write;
use super::{Array, Input};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::expr::{Formula, NodeId, Op, Value};
use crate::kernel::{self, Region};
use crate::layout::{Dims, Layout, Order};
use crate::work::{Deposit, Kind, Work};

/// The sum of the first two values: a base position and an offset.
fn position(formula: &mut Formula, values: &[Value]) -> Result<NodeId> {
    let offset = formula.convert(values[1], DType::I64)?;
    formula.apply(Op::Add, &[values[0], offset.into()])
}

impl Array {
    /// The elements at the positions, in an array of the shape of `base`.
    pub(crate) fn gather(&self, base: &Layout, offsets: &Array) -> Result<Array> {
        let inputs = [Input::Positions(base.clone()), offsets.broadcast_to(&base.shape)?.into()];
        let build = |formula: &mut Formula, values: &[Value]| Ok(smallvec![position(formula, values)?]);
        self.device().enqueue(|queue| {
            let (result, output) = Array::allocate(queue, self.dtype, &base.shape, &Order::C.axes(base.rank()))?;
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
        let mut fused = Fused::new(queue, &inputs, &ordered_shape, combine.program.outputs.len() + kept, &build)?;
        if fused.inputs.is_empty() {
            // A constant has no input to give the kernel its shape.
            fused.inputs.push(Region::positions(Layout::contiguous(&[], Order::C).broadcast_to(&ordered_shape)?));
        }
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
        let totals = Work::new(kind, fused.inputs.iter().cloned(), parts(lead, length));
        kernel::run(queue, &[Work::new(Kind::Map(&front), [], parts(0, lead)), totals][1 - lead..])?;
        fused.note_computed();
        Ok(results)
    })
}
