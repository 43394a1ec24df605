//! Contractions: `c = c_factor * c + ab_factor * sum(a * b)`.
//!
//! Matrix-shaped ones run on the tiled kernel, after any rewriting that suits them to it, or in slices where float64 is
//! emulated. The rest are reductions.

mod groups;
mod matmul;
#[cfg(feature = "emulated-matmul")]
mod sliced;
mod tiled;
mod tiles;

use super::reduce::Reduction;
use super::{Region, map};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::expr::{Formula, NodeId, Op, Value};
use crate::kernel::Plan;
use crate::layout::{Dims, Layout, Order, SplitBox};
use crate::work::{Combiner, Update};
use matmul::Matmul;

/// The dtype in which the sums for an output of this dtype are kept.
pub(crate) fn accumulator(output: DType) -> DType {
    match output {
        DType::F16 => DType::F32,
        // The low bits of a wrapping sum don't depend on the high ones.
        DType::I8 | DType::I16 => DType::I32,
        DType::U8 | DType::U16 => DType::U32,
        other => other,
    }
}

impl Update {
    const LEAST_SCRATCH: u64 = 4096;

    /// Plain sums, with what is left of the scratch memory once `used` is taken.
    fn overwriting(self, used: &Region) -> Self {
        let scratch_bytes = self.scratch_bytes.saturating_sub(used.dtype.bytes(used.layout.size()));
        Self { c_factor: false.into(), ab_factor: true.into(), scratch_bytes }
    }

    fn is_plain(&self) -> bool {
        self.c_factor.is_zero() && self.ab_factor.to_complex() == 1.0.into()
    }
}

/// See [`Kind::Contract`](crate::work::Kind::Contract).
pub(super) struct Contraction {
    pub inputs: Vec<Region>,
    pub output: Region,
    pub update: Update,
}

impl Contraction {
    fn shape(&self) -> &[usize] {
        &self.inputs[0].layout.shape
    }

    pub fn plan(&self, plan: &mut Plan) -> Result<()> {
        let (device, kept, dtype) = (plan.device(), self.output.layout.rank(), self.output.dtype);
        if self.output.layout.size() == 0 {
            return Ok(());
        }
        if self.shape()[kept..].iter().all(|&extent| extent == 1) {
            let axes: Dims = (0..kept).collect();
            let inputs = self.inputs.iter().map(|input| input.with_layout(input.layout.select_axes(&axes)));
            return self.blend(plan, inputs.collect());
        }
        let matmul = Matmul::arrange(self, device);
        let has_real_factors = [self.update.c_factor, self.update.ab_factor].iter().all(|f| f.to_complex().im == 0.0);
        match matmul {
            _ if dtype != accumulator(dtype) => self.plan_through_sums(plan),
            Some(_) if dtype.is_complex() && has_real_factors => self.plan_by_parts(plan),
            Some(matmul) if !dtype.is_complex() => matmul.plan(plan, self),
            None if self.update.is_plain() => self.plan_as_reduction(plan),
            _ => self.plan_through_sums(plan),
        }
    }

    /// The product of `inputs`, in the accumulator's dtype.
    fn product(&self, formula: &mut Formula, inputs: &[Region]) -> Result<NodeId> {
        let mut factors = Vec::new();
        for (number, input) in inputs.iter().enumerate() {
            let input = formula.input(number, input.dtype);
            factors.push(formula.convert(input, accumulator(self.output.dtype))?);
        }
        if let [a, b] = factors[..] { formula.apply(Op::Multiply, &[a.into(), b.into()]) } else { Ok(factors[0]) }
    }

    /// The way for any shape and dtype: multiply, and sum pairwise.
    fn plan_as_reduction(&self, plan: &mut Plan) -> Result<()> {
        let mut formula = Formula::default();
        let product = self.product(&mut formula, &self.inputs)?;
        formula.program.outputs.push(product);
        let adding = Combiner::new(Op::Add, self.output.dtype, [0; 4])?;
        let scratch_bytes = self.update.scratch_bytes.max(Update::LEAST_SCRATCH);
        let sum = Reduction { formula: &formula, combiner: &adding, shape: self.shape(), scratch_bytes };
        sum.plan(plan, &self.inputs, std::slice::from_ref(&self.output))
    }

    /// Updates the output with the product of `factors`, which have its shape.
    fn blend(&self, plan: &mut Plan, mut factors: Vec<Region>) -> Result<()> {
        let Update { c_factor, ab_factor, .. } = self.update;
        let (mut formula, dtype) = (Formula::default(), accumulator(self.output.dtype));
        let scale = |formula: &mut Formula, value: NodeId, factor: Scalar| {
            let operands = [formula.convert(value, dtype)?, formula.convert(Value::Scalar(factor), dtype)?];
            formula.apply(Op::Multiply, &operands.map(Value::Node))
        };
        let mut result = self.product(&mut formula, &factors)?;
        if !self.update.is_plain() {
            result = scale(&mut formula, result, ab_factor)?;
        }
        if !c_factor.is_zero() {
            let old = formula.input(factors.len(), self.output.dtype);
            let old = scale(&mut formula, old, c_factor)?;
            result = formula.apply(Op::Add, &[old.into(), result.into()])?;
            factors.push(self.output.clone());
        }
        let result = formula.convert(result, self.output.dtype)?;
        formula.program.outputs.push(result);
        map::plan(plan, &formula, &factors, std::slice::from_ref(&self.output))
    }

    /// Sums into a temporary and then blends, a part of the output at a time if scratch memory is short.
    fn plan_through_sums(&self, plan: &mut Plan) -> Result<()> {
        let (shape, dtype) = (&self.output.layout.shape, accumulator(self.output.dtype));
        let bytes =
            (self.update.scratch_bytes / 2).max(Update::LEAST_SCRATCH).min(plan.device().limits().max_buffer_size);
        let (granules, most) = (vec![1; shape.len()], (bytes / dtype.itemsize() as u64) as usize);
        let parts = SplitBox { extents: shape, granules: &granules, parallel_rank: shape.len() };
        for piece in parts.pieces(&parts.at_most(most)) {
            let part = |region: &Region| region.with_layout(region.layout.part(&piece));
            let sums = Region::temporary(plan.device(), dtype, &piece.extents)?;
            let inputs = self.inputs.iter().map(part).collect();
            Self { inputs, update: self.update.overwriting(&sums), output: sums.clone() }.plan(plan)?;
            Self { inputs: Vec::new(), output: part(&self.output), update: self.update }.blend(plan, vec![sums])?;
        }
        Ok(())
    }

    /// A complex product as real ones, which read and write the real and imaginary parts in place.
    fn plan_by_parts(&self, plan: &mut Plan) -> Result<()> {
        let [a, b, c] = [&self.inputs[0], &self.inputs[1], &self.output].map(Region::parts);
        let mut c_factors = [self.update.c_factor.to_complex().re; 2];
        for (i, j) in (0..a.len()).flat_map(|i| (0..b.len()).map(move |j| (i, j))) {
            let ab_factor = self.update.ab_factor.to_complex().re * if i + j == 2 { -1.0 } else { 1.0 };
            let c_factor = std::mem::replace(&mut c_factors[i ^ j], 1.0);
            let update = Update { c_factor: c_factor.into(), ab_factor: ab_factor.into(), ..self.update };
            Self { inputs: vec![a[i].clone(), b[j].clone()], output: c[i ^ j].clone(), update }.plan(plan)?;
        }
        Ok(())
    }

    /// Cuts one summed axis into `count` stretches that run side by side, and then adds their results.
    fn plan_in_stretches(&self, plan: &mut Plan, axis: usize, count: usize) -> Result<()> {
        let extent = self.shape()[axis];
        let length = if extent / count >= 4 { extent / count / 4 * 4 } else { extent / count };
        let (count, shape) = (extent / length, &self.output.layout.shape);
        let partials = Region::temporary(plan.device(), self.output.dtype, &[&[count], &shape[..]].concat())?;
        let update = self.update.overwriting(&partials);
        let stretched = |input: &Region| {
            let mut layout = input.layout.narrow(axis, 0, length);
            layout.insert_axis(0, count, layout.strides[axis] * length as isize);
            input.with_layout(layout)
        };
        Self { inputs: self.inputs.iter().map(stretched).collect(), output: partials.clone(), update }.plan(plan)?;
        if count * length < extent {
            let rest = |input: &Region| input.with_layout(input.layout.narrow(axis, count * length, extent % length));
            let (output, update) =
                (partials.with_layout(Layout::contiguous(shape, Order::C)), Update { c_factor: true.into(), ..update });
            Self { inputs: self.inputs.iter().map(rest).collect(), output, update }.plan(plan)?;
        }
        let stretches_last: Dims = (1..=shape.len()).chain([0]).collect();
        let inputs = vec![partials.with_layout(partials.layout.select_axes(&stretches_last))];
        Self {
            inputs,
            output: self.output.clone(),
            update: Update { scratch_bytes: update.scratch_bytes, ..self.update },
        }
        .plan(plan)
    }
}
