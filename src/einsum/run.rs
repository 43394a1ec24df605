//! Runs a plan.

use smallvec::smallvec;

use super::network::{Legs, distinct, volume};
use super::pair::{Labelled, Update, contract};
use super::plan::{EinsumPlan, Planned};
use crate::array::{Array, reduce};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::expr::Op;
use crate::kernel::contract::accumulator;
use crate::layout::{Dims, Layout, Order, Piece, SplitBox, Tuple};
use crate::work::Combiner;

pub(super) fn common_dtype(operands: &[&Array]) -> DType {
    DType::common(&operands.iter().map(|operand| operand.dtype()).collect::<Vec<_>>())
}

impl EinsumPlan {
    /// Evaluates it for operands of the planned shapes. One operand with nothing to sum gives a view.
    pub fn run(&self, operands: &[&Array]) -> Result<Array> {
        let run = || {
            let network = &self.0.network;
            self.0.check(operands)?;
            if operands.len() == 1 && network.inputs[0].len() == network.output.len() {
                let operand = Labelled { array: operands[0].clone(), labels: &network.input_axes[0] };
                return Ok(operand.spread(&network.output_axes, &network.sizes));
            }
            if let Some(sums) = self.0.as_reduction(operands)? {
                return Ok(sums);
            }
            let out = operands[0].device().fill(&network.output_shape(), 0.into(), common_dtype(operands))?;
            self.0.run(operands, &out).map(|()| out)
        };
        run().map_err(|error| error.during("einsum"))
    }

    /// Evaluates it into `out`, which may overlap an operand. The operands must cast safely to its dtype.
    pub fn run_into(&self, operands: &[&Array], out: &Array) -> Result<()> {
        let run = || {
            self.0.check(operands)?;
            let (shape, dtype) = (self.0.network.output_shape(), common_dtype(operands));
            ensure!(out.shape() == &shape[..], Shape, "out has shape {}, not {}", Tuple(out.shape()), Tuple(&shape));
            ensure!(dtype.can_cast(out.dtype()), DType, "cannot store a {dtype} result in a {} array", out.dtype());
            out.device().ensure_same(operands[0].device())?;
            self.0.run(operands, out)
        };
        run().map_err(|error| error.during("einsum"))
    }
}

/// The part of a tensor that one round takes.
fn part(array: &Array, labels: &[usize], round: &Piece) -> Array {
    let narrow = |layout: Layout, (axis, &label): (usize, &usize)| {
        layout.narrow(axis, round.origin[label], round.extents[label])
    };
    array.with_layout(labels.iter().enumerate().fold(array.layout().clone(), narrow))
}

impl Planned {
    fn check(&self, operands: &[&Array]) -> Result<()> {
        let (planned, given) = (self.shapes.len(), operands.len());
        ensure!(planned == given, Value, "the plan is for {planned} operands, but {given} were given");
        for (number, (operand, shape)) in operands.iter().zip(&self.shapes).enumerate() {
            let (actual, planned) = (Tuple(operand.shape()), Tuple(shape));
            ensure!(
                operand.shape() == &shape[..],
                Shape,
                "operand {number} has shape {actual}, but the plan is for {planned}"
            );
            operands[0].device().ensure_same(operand.device())?;
        }
        Ok(())
    }

    /// A product such as a matrix's with a vector uses each element of its larger operand once. As a reduction, it
    /// fuses with what makes its operands, and a short one with what follows too. `None` for any other.
    fn as_reduction(&self, operands: &[&Array]) -> Result<Option<Array>> {
        let (network, device, dtype) = (&self.network, operands[0].device(), common_dtype(operands));
        let all = distinct(network.output.iter().chain(network.inputs.iter().flatten()).copied());
        let is_plain = operands.len() == 2
            && network.inputs.iter().any(|legs| legs.len() == all.len())
            && network.output.len() < all.len()
            && distinct(network.output_axes.iter().copied()).len() == network.output_axes.len()
            && !network.sizes.contains(&0);
        if !is_plain || dtype != accumulator(dtype) || self.memory_limit.is_some() || !device.fuses_widely() {
            return Ok(None);
        }
        let spread = |n: usize| Labelled { array: operands[n].clone(), labels: &network.input_axes[n] };
        let mut factors = [0, 1].map(|n| spread(n).spread(&all, &network.sizes).into());
        let summed: Vec<isize> = (network.output.len() as isize..all.len() as isize).collect();
        let adding = Combiner::new(Op::Add, dtype, [0; 4])?;
        let sums = reduce(&mut factors, &summed[..].into(), &adding, &|formula, values| {
            let factors = [formula.convert(values[0], dtype)?.into(), formula.convert(values[1], dtype)?.into()];
            Ok(smallvec![formula.apply(Op::Multiply, &factors)?])
        })?;
        let shape = network.output_shape();
        Ok(Some(sums[0].as_contiguous(Order::C)?.with_layout(Layout::contiguous(&shape, Order::C))))
    }

    fn run(&self, operands: &[&Array], out: &Array) -> Result<()> {
        let Self { network, schedule, .. } = self;
        if network.sizes.contains(&0) {
            return out.assign(0);
        }
        let is_sliced = |label: usize| schedule.chunks[label] < network.sizes[label];
        let sliced_sums: Legs =
            (0..network.sizes.len()).filter(|&l| is_sliced(l) && !network.output.contains(&l)).collect();
        // Later rounds must not read what earlier ones wrote, nor add to sums that were rounded to float16.
        let overlaps = schedule.rounds(network) > 1.0 && operands.iter().any(|operand| operand.may_share_memory(out));
        if overlaps || (out.dtype() == DType::F16 && !sliced_sums.is_empty()) {
            let dtype = if out.dtype() == DType::F16 { DType::F32 } else { out.dtype() };
            let separate = out.device().fill(out.shape(), 0.into(), dtype)?;
            self.run(operands, &separate)?;
            return out.assign(separate);
        }

        let varying = |array: &Array, axes: &Legs, legs: &Legs| {
            Labelled { array: array.clone(), labels: axes }.spread(legs, &network.sizes)
        };
        let inputs: Vec<_> =
            (0..operands.len()).map(|n| varying(operands[n], &network.input_axes[n], &network.inputs[n])).collect();
        out.ensure_writable("out")?;
        let output = varying(out, &network.output_axes, &network.output);
        let granules = vec![1; network.sizes.len()];
        let labels = SplitBox { extents: &network.sizes, granules: &granules, parallel_rank: 0 };
        for round in labels.pieces(&schedule.chunks) {
            let parts = inputs.iter().zip(&network.inputs).map(|(input, legs)| Some(part(input, legs, &round)));
            let adds = sliced_sums.iter().any(|&label| round.origin[label] > 0);
            self.run_round(parts.collect(), part(&output, &network.output, &round), &round.extents, adds)?;
        }
        Ok(())
    }

    fn run_round(&self, mut tensors: Vec<Option<Array>>, output: Array, sizes: &[usize], adds: bool) -> Result<()> {
        let (device, schedule, dtype) = (output.device(), &self.schedule, accumulator(output.dtype()));
        let held = self.memory_limit.map(|limit| (limit as f64, schedule.held()));
        for (number, step) in schedule.steps.iter().enumerate() {
            let mut take = |tensor: usize| Labelled {
                array: tensors[tensor].take().expect("each tensor is made before its one use"),
                labels: &schedule.tensors[tensor],
            };
            let (a, b) = (take(step.inputs.0), step.inputs.1.map(take));
            let is_last = number + 1 == schedule.steps.len();
            ensure!(volume(&step.result, sizes) < 1e18, Limit, "an intermediate result is too large to count");
            let shape: Dims = step.result.iter().map(|&label| sizes[label]).collect();
            let array = if is_last { output.clone() } else { device.fill(&shape, 0.into(), dtype)? };
            let spare = held.as_ref().map_or(f64::INFINITY, |(limit, held)| limit - held[number]);
            let update = Update {
                c_factor: (is_last && adds).into(),
                ab_factor: true.into(),
                scratch_bytes: ((spare * dtype.itemsize() as f64) as u64).min(device.free_memory() / 4),
            };
            contract(&Labelled { array: array.clone(), labels: &step.result }, &a, b.as_ref(), sizes, update)?;
            tensors.push(Some(array));
        }
        Ok(())
    }
}
