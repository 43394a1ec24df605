//! Gathers, scatters and scans, which fuse with the expressions that they consume.
//!
//! A gather or a scatter visits the positions of a layout `base`, each moved by an element of `offsets`: integers that
//! broadcast to its shape. A position outside the array's span is skipped.

use smallvec::{SmallVec, smallvec};

use super::assign::without_spare_ones;
use super::fused::{Build, Fused};
use super::{Array, Input, Write};
use crate::device::Recorder;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::expr::{Formula, NodeId, Op, Value};
use crate::kernel::scatter::{self, Deposit};
use crate::kernel::{Region, gather, map, scan};
use crate::layout::{Dims, Layout, Order};

/// The sum of the first two values: a base position and an offset.
fn position(formula: &mut Formula, values: &[Value]) -> Result<NodeId> {
    let offset = formula.convert(values[1], DType::I64)?;
    formula.apply(Op::Add, &[values[0], offset.into()])
}

/// A copy of a region in a buffer of its own, in which repeated elements are stored once.
fn snapshot(recorder: &mut Recorder, region: &Region) -> Result<Region> {
    let mut distinct = region.layout.clone();
    for (extent, _) in distinct.shape.iter_mut().zip(&region.layout.strides).filter(|(_, stride)| **stride == 0) {
        *extent = (*extent).min(1);
    }
    let copy = Region::allocate(recorder, region.dtype, &distinct.shape)?;
    map::copy(recorder, &region.with_layout(distinct), &copy)?;
    Ok(copy.with_layout(copy.layout.broadcast_to(&region.layout.shape)?))
}

impl Array {
    /// The elements at the positions, in an array of the shape of `base`.
    pub(crate) fn gather(&self, base: &Layout, offsets: &Array) -> Result<Array> {
        let inputs = [Input::Positions(base.clone()), offsets.broadcast_to(&base.shape)?.into()];
        let recorder = &mut self.device().record();
        let (result, output) = Array::allocate(recorder, self.dtype, &base.shape)?;
        let source = self.region(recorder)?;
        let build = |formula: &mut Formula, values: &[Value]| Ok(smallvec![position(formula, values)?]);
        let fused = Fused::new(recorder, (&inputs, &base.shape), 2, &build)?;
        fused.note_computed();
        gather::run(recorder, (&fused.formula, &fused.inputs), &source, &output)?;
        Ok(result)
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
        let recorder = &mut self.device().record();
        let fused = Fused::new(recorder, (&inputs, &base.shape), 2, &|formula, values| {
            let mut outputs: SmallVec<[NodeId; 2]> =
                smallvec![position(formula, values)?, formula.convert(values[2], self.dtype)?];
            if let Some(&rank) = values.get(3) {
                outputs.push(formula.convert(rank, DType::U32)?);
            }
            Ok(outputs)
        })?;
        drop(inputs);
        fused.note_computed();
        // The positions hold only in this array's own buffer, so it is an overlapping input that moves aside.
        self.write_with(recorder, (Write::Update, &[]), &super::is_apart, &mut |recorder, target| {
            let mut inputs = fused.inputs.clone();
            for input in inputs.iter_mut().filter(|input| input.shares_memory(target)) {
                *input = snapshot(recorder, input)?;
            }
            scatter::run(recorder, (&fused.formula, &inputs), deposit, target)
        })
    }
}

/// The running values along `axis` of the first `kept` accumulators that `build` makes of the inputs, which have one shape.
/// `combine` merges an earlier set of accumulators with a later one.
/// An `initial` value goes in front of the first result, and zero in front of the others.
pub(crate) fn scan(
    inputs: &[&Array],
    (axis, initial): (usize, Option<i32>),
    (combine, kept): (&Formula, usize),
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

    let recorder = &mut device.record();
    let mut fused = Fused::new(recorder, (&inputs, &ordered_shape), combine.program.outputs.len() + kept, &build)?;
    if fused.inputs.is_empty() {
        // A constant has no input to give the kernel its shape.
        fused.inputs.push(Region::positions(Layout::contiguous(&[], Order::C).broadcast_to(&ordered_shape)?));
    }
    let dtypes = || combine.program.output_dtypes().take(kept);
    let allocated = dtypes().map(|dtype| Array::allocate_along(recorder, dtype, (&shape, &stored)));
    let (results, outputs): (Vec<_>, Vec<_>) = allocated.collect::<Result<_>>()?;
    let parts = |start, length| -> Vec<_> {
        let part = |output: &Region| output.with_layout(output.layout.narrow(axis, start, length).select_axes(&order));
        outputs.iter().map(part).collect()
    };
    if let Some(initial) = initial {
        let mut bits = vec![[0; 4]; kept];
        bits[0] = Scalar::from(initial).to_bits(fused.dtype())?;
        map::run(recorder, &Formula::constants(dtypes(), &bits), &[], &parts(0, 1))?;
    }
    fused.note_computed();
    scan::run(recorder, (&fused.formula, &fused.inputs), combine, &parts(lead, length))?;
    Ok(results)
}
