//! Fusion: one formula over buffers, made by inlining the deferred arrays that it reads.

use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use super::storage::Storage;
use super::{Array, Input};
use crate::device::{Buffer, Deferred, Device, Queue};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Cost, Formula, NodeId, Value};
use crate::kernel::{Region, bindings_needed};
use crate::layout::{Dims, Layout, Order, checked_size, compose};

// Past any of these, a formula is slow to compile or might overrun a driver's loop budget, and its parts are evaluated.
const MAX_NODES: usize = 192;
const MAX_INPUTS: usize = 48;
const MAX_INSTRUCTIONS: usize = 2500;
const MAX_ITERATIONS: usize = 8192;
/// A formula this small costs less to compute again than to store.
const TRIVIAL_INSTRUCTIONS: usize = 8;

#[derive(Clone, Default)]
pub(crate) struct Fused {
    pub formula: Formula,
    /// Each has the shape `shape`.
    pub inputs: Vec<Region>,
    pub shape: Dims,
    /// The deferred storage that was inlined.
    sources: SmallVec<[Weak<Storage>; 4]>,
    /// Whether the last operation can fault. It must then run even if nobody reads it, or its error would be lost.
    pub must_run: bool,
    /// For one element.
    pub cost: Cost,
}

/// Makes a formula's outputs from the values of its operands.
pub(crate) type Build<'a> = &'a dyn Fn(&mut Formula, &[Value]) -> Result<SmallVec<[NodeId; 2]>>;

impl Fused {
    /// Applies `build` to operands that all have `shape`, for a kernel with `outputs` outputs.
    /// Deferred operands are inlined, except where that would make the kernel too large.
    pub fn new(queue: &mut Queue, operands: &[Input], shape: &[usize], outputs: usize, build: Build) -> Result<Self> {
        // It starts again after each evaluation, so that the result is the same whether or not one had to be compiled.
        'again: loop {
            let mut fused = Self { shape: shape.into(), ..Self::default() };
            let mut values = SmallVec::<[Value; 3]>::new();
            for operand in operands {
                values.push(match operand {
                    Input::Array(array) => match fused.read(queue, array)? {
                        Some(node) => node.into(),
                        None => continue 'again,
                    },
                    Input::Scalar(scalar) => Value::Scalar(*scalar),
                    Input::Positions(layout) => fused.add_input(Region::positions(layout.clone())).into(),
                });
            }
            let faults = fused.formula.faults.len();
            fused.formula.program.outputs = build(&mut fused.formula, &values)?;
            fused.must_run = fused.formula.faults.len() > faults;
            let cost = fused.formula.program.cost(queue.device().has_native_f64());
            fused.cost = cost;
            if fused.fits(outputs, cost, queue.device()) {
                return Ok(fused);
            }
            let deferred = operands.iter().filter_map(|operand| {
                let storage = &operand.array()?.storage;
                let fused = storage.formula()?;
                Some((fused.inputs.len() + fused.formula.program.node_count(), storage))
            });
            match deferred.max_by_key(|&(size, _)| size) {
                Some((_, largest)) => largest.evaluate(queue)?,
                None => return Ok(fused),
            };
        }
    }

    fn fits(&self, outputs: usize, cost: Cost, device: &Device) -> bool {
        let program = &self.formula.program;
        let bindings = bindings_needed(&self.inputs, device) + outputs + usize::from(program.may_fault());
        bindings <= device.limits().max_bindings as usize
            && self.inputs.len() <= MAX_INPUTS
            && program.node_count() <= MAX_NODES
            && cost.instructions <= MAX_INSTRUCTIONS
            && cost.iterations <= MAX_ITERATIONS
    }

    /// The node that holds an element of `array`, or `None` if that had to be evaluated.
    fn read(&mut self, queue: &mut Queue, array: &Array) -> Result<Option<NodeId>> {
        queue.device().ensure_same(array.device())?;
        if let Some((fused, computed)) = array.storage.inlinable(queue)
            && fused.dtype() == array.dtype
            && fused.is_worth_inlining(&array.layout, computed, queue.device())
            && let Some(layouts) =
                compose(&array.layout, fused.inputs.iter().map(|input| input.layout.clone()).collect())
        {
            fused.sources.iter().chain([&Arc::downgrade(&array.storage)]).for_each(|source| self.add_source(source));
            let inputs = fused.inputs.iter().zip(layouts).map(|(input, layout)| input.with_layout(layout));
            if self.formula.program.node_count() == 0 {
                // The common case of a chain, in which nothing needs renumbering.
                (self.formula, self.inputs) = (fused.formula.clone(), inputs.collect());
                return Ok(Some(self.formula.program.outputs[0]));
            }
            let nodes: SmallVec<[NodeId; 8]> = inputs.map(|input| self.add_input(input)).collect();
            return Ok(Some(self.formula.inline(&fused.formula, &nodes)[0]));
        }
        let was_deferred = array.storage.is_deferred();
        let region = array.region(queue)?;
        Ok((!was_deferred).then(|| self.add_input(region)))
    }

    /// Not if that computes each element many times: in one kernel through a broadcast, or in one kernel after another.
    /// Nor if the view leaves out elements whose faults would then go unseen.
    fn is_worth_inlining(&self, view: &Layout, computed: bool, device: &Device) -> bool {
        let size: usize = self.shape.iter().product();
        if view.stored_size() < size && self.formula.program.may_fault() {
            return false;
        }
        let repeats = view.is_broadcast() && view.size() >= (4 * size).max(1 << 16);
        let is_trivial =
            || self.cost.instructions <= TRIVIAL_INSTRUCTIONS && bindings_needed(&self.inputs, device) <= 1;
        !(repeats || computed) || is_trivial()
    }

    fn add_input(&mut self, region: Region) -> NodeId {
        let dtype = region.dtype;
        let number = self.inputs.iter().position(|known| known.same_elements(&region)).unwrap_or_else(|| {
            self.inputs.push(region);
            self.inputs.len() - 1
        });
        self.formula.input(number, dtype)
    }

    fn add_source(&mut self, source: &Weak<Storage>) {
        if source.strong_count() > 0 && !self.sources.iter().any(|known| known.ptr_eq(source)) {
            self.sources.push(source.clone());
        }
    }

    pub fn dtype(&self) -> DType {
        self.formula.dtype(self.formula.program.outputs[0])
    }

    pub fn buffers(&self) -> impl Iterator<Item = &Arc<Buffer>> {
        self.inputs.iter().filter_map(Region::buffer)
    }

    /// Tells the deferred arrays inside it that a kernel has computed them, so that their next use stores them.
    pub fn note_computed(&self) {
        self.sources.iter().filter_map(Weak::upgrade).for_each(|source| source.note_computed());
    }

    /// Makes it a C-ordered array, to be computed when it is needed.
    pub fn into_array(self, queue: &mut Queue) -> Result<Array> {
        let dtype = self.dtype();
        let bytes = checked_size(&self.shape)? * dtype.itemsize();
        queue.device().ensure_fits(bytes as u64)?;
        let layout = Layout::contiguous(&self.shape, Order::C);
        Ok(Array { storage: Storage::deferred(queue, Arc::new(self), bytes)?, dtype, layout, is_read_only: false })
    }

    /// Like [`into_array`](Self::into_array), but what can't wait is computed now.
    pub fn defer(self, queue: &mut Queue) -> Result<Array> {
        let can_wait = queue.device().fuses() && !self.must_run && !self.buffers().any(|buffer| buffer.is_shared());
        let array = self.into_array(queue)?;
        if !can_wait {
            array.storage.evaluate(queue)?;
        }
        Ok(array)
    }
}
