//! Fusion: one formula over buffers, made by inlining the deferred arrays that it reads.

use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use super::policy::{Cut, Lineage, Measure, Policy, Reading};
use super::storage::Storage;
use super::{Array, Input};
use crate::device::{Buffer, Deferred, Device, Queue};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Formula, NodeId, Value, find_or_push};
use crate::kernel::{Region, bindings_needed};
use crate::layout::{Dims, Layout, Order, checked_bytes, compose};

#[derive(Clone, Default)]
pub(crate) struct Fused {
    pub formula: Formula,
    /// Each has the shape `shape`.
    pub inputs: Vec<Region>,
    /// What the formula loads from by computed positions. Only maps and reductions have any.
    pub tables: Vec<Region>,
    pub shape: Dims,
    pub(super) sources: SmallVec<[Inlined; 2]>,
    /// The results of the operations before the last.
    pub(super) steps: SmallVec<[NodeId; 4]>,
    /// If it joins its tables, where each goes. Copying them there is the quicker way to store it.
    pub(super) parts: Vec<Layout>,
    /// Whether the last operation can fault. It must then run even if nobody reads it, or its error would be lost.
    pub must_run: bool,
    pub(super) measure: Measure,
    /// A digest of the last operation.
    operation: u8,
}

/// A deferred array that a formula computes on its way, and that is not trivial.
#[derive(Clone)]
pub(super) struct Inlined {
    pub storage: Weak<Storage>,
    /// Which of its elements each of the formula's has.
    pub view: Layout,
    pub node: NodeId,
}

/// Makes a formula's outputs from the values of its operands.
pub(crate) type Build<'a> = &'a dyn Fn(&mut Formula, &[Value]) -> Result<SmallVec<[NodeId; 2]>>;

impl Device {
    pub(super) fn policy(&self) -> Policy {
        Policy { small_size: self.small_size(), max_bindings: self.limits().max_bindings as usize }
    }

    /// Whether storing so many bytes would leave room for as much again.
    pub(super) fn has_room_to_spare(&self, bytes: u64) -> bool {
        bytes <= self.free_memory() / 2
    }
}

/// Stores those of the operands that are deferred, except a large array of which only a small part is read.
pub(super) fn cut_small(queue: &mut Queue, operands: &[Input]) -> Result<()> {
    let policy = queue.device().policy();
    let is_large = |storage: &Storage| storage.formula().is_some_and(|fused| !policy.is_small(fused.measure.size));
    let storages = operands.iter().filter_map(|operand| Some(&operand.array()?.storage));
    storages.filter(|it| it.is_deferred() && !is_large(it)).try_for_each(|storage| storage.cut(queue, Cut::Small))
}

impl Fused {
    /// Applies `build` to operands that all have `shape`, for a kernel with `outputs` outputs.
    /// Deferred operands are inlined, except where the [policy](super::policy) has them stored.
    pub fn new(queue: &mut Queue, operands: &[Input], shape: &[usize], outputs: usize, build: Build) -> Result<Self> {
        for storage in operands.iter().filter_map(|operand| Some(&operand.array()?.storage)) {
            if storage.formula().is_some_and(|fused| !fused.tables.is_empty()) {
                storage.cut(queue, Cut::Reader)?;
            }
        }
        Self::for_fold(queue, operands, shape, outputs, build)
    }

    /// Like [`new`](Self::new), but it may have tables.
    ///
    /// Small operands are stored for good. A fused kernel could add them in another order, and the same call would
    /// give other bits once that had been compiled.
    pub(super) fn for_fold(
        queue: &mut Queue,
        operands: &[Input],
        shape: &[usize],
        outputs: usize,
        build: Build,
    ) -> Result<Self> {
        let fused = Self::for_map(queue, operands, shape, outputs, build)?;
        if !fused.is_weighed(queue) {
            return Ok(fused);
        }
        cut_small(queue, operands)?;
        Self::for_map(queue, operands, shape, outputs, build)
    }

    /// Like [`for_fold`](Self::for_fold), for elementwise work.
    pub fn for_map(
        queue: &mut Queue,
        operands: &[Input],
        shape: &[usize],
        outputs: usize,
        build: Build,
    ) -> Result<Self> {
        let device = queue.device();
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
            if let Some(source) = fused.source_in_many_views() {
                source.cut(queue, Cut::ManyViews)?;
                continue;
            }
            let (faults, nodes) = (fused.formula.faults.len(), fused.formula.program.node_count());
            fused.formula.program.outputs = build(&mut fused.formula, &values)?;
            fused.must_run = fused.formula.faults.len() > faults;
            fused.operation = fused.formula.program.digest_from(nodes);
            if shape.is_empty() && fused.sources.is_empty() && fused.formula.program.node_count() > 1 {
                fused.formula.fold_numbers();
                if fused.formula.program.node_count() == 1 {
                    fused.steps.clear();
                }
            }
            fused.remeasure(device);
            let deferred = operands.iter().filter_map(|operand| {
                let storage = &operand.array()?.storage;
                let Measure { inputs, nodes, .. } = storage.formula()?.measure;
                Some((inputs + nodes, storage))
            });
            let largest = (!fused.fits(outputs, device)).then(|| deferred.max_by_key(|&(size, _)| size));
            match largest.flatten() {
                Some((_, largest)) => largest.cut(queue, Cut::TooLong)?,
                None => return Ok(fused),
            };
        }
    }

    pub(super) fn remeasure(&mut self, device: &Device) {
        let size = self.shape.iter().fold(1, |size: usize, &extent| size.saturating_mul(extent));
        let moves = |input: &&Region| input.is_stored() && input.layout.stored_size() == size;
        self.measure = Measure {
            size,
            cost: self.formula.program.cost(device.has_native_f64()),
            nodes: self.formula.program.node_count(),
            inputs: self.inputs.len(),
            sources: self.sources.len(),
            loads: self.inputs.iter().filter(moves).count() + self.formula.program.load_count(),
            bindings: bindings_needed(&self.inputs, device) + self.tables.len(),
        };
    }

    pub(super) fn fits(&self, outputs: usize, device: &Device) -> bool {
        device.policy().fits(&self.measure, outputs + usize::from(self.formula.program.may_fault()))
    }

    /// The node that holds an element of `array`, or `None` if that had to be evaluated.
    fn read(&mut self, queue: &mut Queue, array: &Array) -> Result<Option<NodeId>> {
        queue.device().ensure_same(array.device())?;
        if let Some((fused, history)) = array.storage.inlinable(queue) {
            let (size, distinct) = (array.layout.size(), array.layout.stored_size());
            let reading = Reading { size, distinct, may_fault: fused.formula.program.may_fault(), ..history };
            let cut = queue.device().policy().cut_before(&fused.measure, reading);
            let cut = cut.filter(|&cut| cut == Cut::MayFault || array.storage.has_room());
            if cut.is_none()
                && let Some(node) = self.inline(&fused, array)
            {
                return Ok(Some(node));
            }
            return array.storage.cut(queue, cut.unwrap_or(Cut::View)).map(|()| None);
        }
        let was_deferred = array.storage.is_deferred();
        let region = array.region(queue)?;
        Ok((!was_deferred).then(|| self.add_input(region)))
    }

    /// Copies in the formula of `array`'s storage, if strides can carry its view through.
    fn inline(&mut self, fused: &Fused, array: &Array) -> Option<NodeId> {
        if fused.dtype() != array.dtype {
            return None;
        }
        let sources: SmallVec<[_; 4]> = fused.sources.iter().filter(|it| it.storage.strong_count() > 0).collect();
        let layouts = fused.inputs.iter().map(|input| &input.layout).chain(sources.iter().map(|source| &source.view));
        let mut layouts = compose(&array.layout, layouts.cloned().collect())?.into_iter();
        let inputs = fused.inputs.iter().zip(layouts.by_ref()).map(|(input, layout)| input.with_layout(layout));
        let mut copies = None;
        if self.formula.program.node_count() == 0 {
            // The common case of a chain, in which nothing needs renumbering.
            (self.formula, self.inputs, self.tables) = (fused.formula.clone(), inputs.collect(), fused.tables.clone());
        } else {
            let inputs: SmallVec<[NodeId; 8]> = inputs.map(|input| self.add_input(input)).collect();
            let tables: SmallVec<[u32; 4]> = fused.tables.iter().map(|table| self.add_table(table)).collect();
            copies = Some(self.formula.copy_nodes(&fused.formula, &inputs, &tables));
        }
        let copy_of = |node: NodeId| copies.as_ref().map_or(node, |copies| copies[node as usize]);
        for (source, view) in sources.into_iter().zip(layouts) {
            self.add_source(Inlined { storage: source.storage.clone(), view, node: copy_of(source.node) });
        }
        let node = copy_of(fused.formula.program.outputs[0]);
        let last = (fused.measure.cost.instructions > 0).then_some(node);
        for step in fused.steps.iter().map(|&step| copy_of(step)).chain(last) {
            if !self.steps.contains(&step) {
                self.steps.push(step);
            }
        }
        if !fused.measure.is_trivial() {
            self.add_source(Inlined { storage: Arc::downgrade(&array.storage), view: array.layout.clone(), node });
        }
        Some(node)
    }

    pub(super) fn add_input(&mut self, region: Region) -> NodeId {
        let dtype = region.dtype;
        let number = self.inputs.iter().position(|known| known.same_elements(&region)).unwrap_or_else(|| {
            self.inputs.push(region);
            self.inputs.len() - 1
        });
        self.formula.input(number, dtype)
    }

    pub(super) fn add_table(&mut self, table: &Region) -> u32 {
        find_or_push(&mut self.tables, table, |known| known.same_elements(table))
    }

    pub(super) fn add_source(&mut self, source: Inlined) {
        let is_same = |known: &Inlined| known.storage.ptr_eq(&source.storage) && known.view.same_elements(&source.view);
        if !self.sources.iter().any(is_same) {
            self.sources.push(source);
        }
    }

    /// The latest deferred array that it would compute so many times over that storing it costs less.
    fn source_in_many_views(&self) -> Option<Arc<Storage>> {
        self.sources.iter().rev().find_map(|source| {
            let views = || self.sources.iter().filter(|other| other.storage.ptr_eq(&source.storage));
            let storage = views().nth(1).and_then(|_| source.storage.upgrade())?;
            let measure = storage.formula()?.measure;
            let read = views().fold(0, |read: usize, other| read.saturating_add(other.view.stored_size()));
            let times = read.saturating_add(measure.size / 2) / measure.size.max(1);
            (measure.repays_storing(times) && storage.has_room()).then_some(storage)
        })
    }

    pub fn dtype(&self) -> DType {
        self.formula.dtype(self.formula.program.outputs[0])
    }

    /// The inputs and then the tables, as a unit of work takes them.
    pub fn operands(&self) -> impl Iterator<Item = &Region> {
        self.inputs.iter().chain(&self.tables)
    }

    pub fn buffers(&self) -> impl Iterator<Item = &Arc<Buffer>> {
        self.operands().filter_map(Region::buffer)
    }

    /// Whether all its elements are one number that needs no buffer.
    pub(super) fn is_constant(&self) -> bool {
        self.operands().next().is_none() && self.measure.cost.instructions == 0
    }

    /// Whether it can fault, or reads what may have.
    pub(super) fn may_fail(&self) -> bool {
        self.formula.program.may_fault() || self.buffers().any(|buffer| buffer.may_hold_fault())
    }

    /// Whether it may be computed later. An application could change a buffer that it knows at any time.
    pub(super) fn can_wait(&self, device: &Device) -> bool {
        device.fuses() && !self.must_run && !self.buffers().any(|buffer| buffer.is_shared())
    }

    /// Tells the deferred arrays inside it that a kernel has computed them, so that their next use stores them.
    pub fn note_computed(&self) {
        self.sources.iter().filter_map(|source| source.storage.upgrade()).for_each(|source| source.note_computed());
    }

    /// The lineage of its result: that of the operand at the end of the longest chain, and then the last operation.
    pub(super) fn lineage_after(&self, operands: &[Input]) -> Lineage {
        let storages = operands.iter().filter_map(|operand| Some(&operand.array()?.storage));
        let longest = storages.map(|storage| (storage.lineage(), storage)).max_by_key(|(lineage, _)| lineage.length);
        let before = longest.and_then(|(_, storage)| storage.formula()).map_or(0, |it| it.measure.cost.instructions);
        let added = self.measure.cost.instructions.saturating_sub(before);
        longest.map_or(Lineage::NONE, |(lineage, _)| lineage).then(self.operation, added)
    }

    /// Makes it a C-ordered array, to be computed when it is needed.
    pub(super) fn into_array(self, queue: &mut Queue, lineage: Lineage) -> Result<Array> {
        let dtype = self.dtype();
        let bytes = checked_bytes(&self.shape, dtype)?;
        let layout = Layout::contiguous(&self.shape, Order::C);
        let storage = Storage::deferred(queue, Arc::new(self), bytes, lineage)?;
        Ok(Array { storage, dtype, layout, is_read_only: false })
    }

    /// Like [`into_array`](Self::into_array) for the result of an operation, but what can't wait is computed now.
    pub fn defer(self, queue: &mut Queue, operands: &[Input]) -> Result<Array> {
        let (device, lineage, size) = (queue.device(), self.lineage_after(operands), self.measure.size);
        let is_number = self.shape.is_empty() && self.formula.as_number().is_some();
        let can_wait = is_number || self.can_wait(device);
        let array = self.into_array(queue, lineage)?;
        // What is computed from arrays may be fused away, and so needs no room yet. What is made from nothing asks for it.
        if operands.iter().all(|it| it.array().is_none()) || operands.iter().any(|it| matches!(it, Input::Positions(_)))
        {
            device.ensure_fits(array.storage.bytes)?;
        }
        if !can_wait {
            array.storage.evaluate(queue)?;
        } else if !is_number && device.policy().ends_round(size, &lineage) && array.storage.has_room() {
            array.storage.cut(queue, Cut::EndOfRound)?;
        }
        // Last, so that an operation which starts again doesn't take itself for a second reader.
        operands.iter().filter_map(Input::array).for_each(|operand| operand.storage.note_read());
        Ok(array)
    }
}
