//! Storage, which is either a buffer or a deferred expression. It changes only under the device's lock.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::Array;
use super::fused::{Fused, Inlined};
use super::policy::{Cut, Lineage, Reading};
use crate::device::{Buffer, Deferred, Device, Queue, TapeId};
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::{self, Region, Source};
use crate::layout::{ByteSet, Layout, Order, checked_size};
use crate::work::{Kind, Work, note};

enum State {
    Ready(Arc<Buffer>),
    Deferred(Pending),
}

struct Pending {
    fused: Arc<Fused>,
    /// Whether some kernel has already computed it on the way to something else.
    was_computed: bool,
    /// Whether it is an operand of some deferred operation.
    was_read: bool,
    /// The capture that it was made in. Its evaluation is part of that one, and of no other.
    tape: Option<TapeId>,
    /// The deferred arrays that have it inlined.
    dependents: Vec<Weak<Storage>>,
}

pub(super) struct Storage {
    pub device: Device,
    pub bytes: usize,
    state: Mutex<State>,
    lineage: Lineage,
}

impl Storage {
    fn new(device: &Device, bytes: usize, state: State, lineage: Lineage) -> Arc<Self> {
        Arc::new(Self { device: device.clone(), bytes, state: Mutex::new(state), lineage })
    }

    /// Storage that is computed when it is needed, or before a buffer that it reads is written.
    pub fn deferred(queue: &mut Queue, fused: Arc<Fused>, bytes: usize, lineage: Lineage) -> Result<Arc<Self>> {
        queue.taping().ensure_none_elsewhere()?;
        let tape = queue.taping().current();
        let pending = Pending { fused: fused.clone(), was_computed: false, was_read: false, tape, dependents: vec![] };
        let storage = Self::new(queue.device(), bytes, State::Deferred(pending), lineage);
        queue.taping().note_deferred(Arc::<Self>::downgrade(&storage));
        fused.buffers().for_each(|buffer| buffer.add_reader(Arc::<Self>::downgrade(&storage)));
        for source in fused.sources.iter().filter_map(|source| source.storage.upgrade()) {
            source.while_deferred(|Pending { dependents, .. }| {
                if dependents.len() == dependents.capacity() {
                    dependents.retain(|dependent| dependent.strong_count() > 0);
                    dependents.reserve(dependents.len());
                }
                dependents.push(Arc::downgrade(&storage));
            });
        }
        Ok(storage)
    }

    fn while_deferred<T>(&self, look: impl FnOnce(&mut Pending) -> T) -> Option<T> {
        if let State::Deferred(pending) = &mut *self.state.lock() { Some(look(pending)) } else { None }
    }

    /// The formula that may stand in for it in a kernel, and how it has been read so far.
    pub fn inlinable(&self, queue: &mut Queue) -> Option<(Arc<Fused>, Reading)> {
        let current = queue.taping().current();
        // A replay reads an older array's own buffer, and not what that was computed from.
        self.while_deferred(|&mut Pending { ref fused, was_computed, was_read, tape, .. }| {
            let history = Reading { was_computed, was_read, ..Reading::default() };
            (current.is_none() || current == tape).then(|| (fused.clone(), history))
        })?
    }

    /// Notes that a kernel has computed it on the way to something else.
    pub fn note_computed(&self) {
        self.while_deferred(|pending| pending.was_computed = true);
    }

    pub fn note_read(&self) {
        self.while_deferred(|pending| pending.was_read = true);
    }

    pub fn lineage(&self) -> Lineage {
        let mut lineage = self.lineage;
        // Its formula may have been shortened since.
        lineage.deferred = lineage.deferred.min(self.formula().map_or(0, |fused| fused.measure.nodes));
        lineage
    }

    /// Leaves the old buffer to its deferred readers.
    pub fn move_to(&self, buffer: Arc<Buffer>) {
        let old = std::mem::replace(&mut *self.state.lock(), State::Ready(buffer));
        self.leave(&old);
    }

    pub fn buffer(&self) -> Option<Arc<Buffer>> {
        match &*self.state.lock() {
            State::Ready(buffer) => Some(buffer.clone()),
            State::Deferred(_) => None,
        }
    }

    pub fn is_same_memory(&self, other: &Storage) -> bool {
        std::ptr::eq(self, other) || self.buffer().zip(other.buffer()).is_some_and(|(a, b)| a.is_same_memory(&b))
    }

    /// Evaluates it, rather than inline it in its reader.
    pub fn cut(&self, queue: &mut Queue, reason: Cut) -> Result<()> {
        self.evaluate(queue).map(|_| note(format_args!("  stored, since {reason}")))
    }

    pub fn evaluate(&self, queue: &mut Queue) -> Result<Arc<Buffer>> {
        let (fused, tape) = match &*self.state.lock() {
            State::Ready(buffer) => return Ok(buffer.clone()),
            State::Deferred(Pending { fused, tape, .. }) => (fused.clone(), *tape),
        };
        let siblings = self.siblings(&fused, tape);
        let mut formula = std::borrow::Cow::Borrowed(&fused.formula);
        siblings.iter().for_each(|(_, inlined)| formula.to_mut().program.outputs.push(inlined.node));
        let storages = || [self].into_iter().chain(siblings.iter().map(|(storage, _)| &**storage));
        queue.on_tape(tape, |queue| {
            let buffers = storages().map(|storage| queue.allocate(storage.bytes as u64));
            let buffers = buffers.collect::<Result<SmallVec<[_; 2]>>>()?;
            let outputs = buffers.iter().zip(formula.program.output_dtypes()).map(|(buffer, dtype)| Region {
                source: Source::Buffer(buffer.clone()),
                dtype,
                layout: Layout::contiguous(&fused.shape, Order::C),
            });
            kernel::run(queue, &[Work::new(Kind::Map(&formula), fused.operands().cloned(), outputs)])?;
            fused.note_computed();
            storages().zip(&buffers).for_each(|(storage, buffer)| storage.become_ready(buffer));
            Ok(buffers[0].clone())
        })
    }

    /// The arrays that its kernel computes on the way and should store too, since another kernel would compute them again.
    fn siblings<'a>(&self, fused: &'a Fused, tape: Option<TapeId>) -> Vec<(Arc<Storage>, &'a Inlined)> {
        let mut chosen: Vec<(Arc<Storage>, &Inlined)> = Vec::new();
        // A failure spoils every output of a kernel, and must not reach an array that doesn't depend on it.
        if fused.sources.is_empty()
            || fused.formula.program.may_fault()
            || fused.buffers().any(|it| it.may_hold_fault())
        {
            return chosen;
        }
        let has = |fused: &Fused, storage: &Arc<Storage>| {
            fused.sources.iter().any(|inlined| inlined.storage.as_ptr() == Arc::as_ptr(storage))
        };
        for inlined in fused.sources.iter().rev().filter(|it| it.view.offset == 0 && it.view.is_contiguous(Order::C)) {
            let Some(source) = inlined.storage.upgrade() else { continue };
            let look = |it: &mut Pending| (it.tape == tape).then(|| (it.fused.measure, it.dependents.clone()));
            let Some((measure, dependents)) = source.while_deferred(look).flatten() else { continue };
            let waits_elsewhere = |other: Arc<Storage>| {
                !std::ptr::eq(&*other, self)
                    && !has(fused, &other)
                    && other.formula().is_some_and(|it| has(&it, &source))
            };
            let is_covered = |(later, _): &(Arc<Storage>, _)| later.formula().is_some_and(|it| has(&it, &source));
            if measure.size == fused.measure.size
                && measure.repays_storing(2)
                && fused.fits(2 + chosen.len(), &self.device)
                && !chosen.iter().any(is_covered)
                && dependents.iter().filter_map(Weak::upgrade).any(waits_elsewhere)
            {
                chosen.push((source, inlined));
            }
        }
        chosen
    }

    /// Takes the buffer that holds its values. Arrays that have it inlined now load it from there.
    fn become_ready(&self, buffer: &Arc<Buffer>) {
        let old = std::mem::replace(&mut *self.state.lock(), State::Ready(buffer.clone()));
        let State::Deferred(Pending { dependents, tape, .. }) = old else { return };
        for dependent in dependents.iter().filter_map(Weak::upgrade) {
            let fused = dependent.while_deferred(|it| (it.tape == tape).then(|| it.fused.clone())).flatten();
            if let Some(shorter) = fused.as_ref().and_then(|fused| fused.loading(self, buffer)) {
                dependent.while_deferred(|pending| pending.fused = Arc::new(shorter));
                buffer.add_reader(Arc::<Self>::downgrade(&dependent));
            }
        }
    }

    /// Gives a buffer that may be changed in place, since nothing deferred reads it any more.
    pub fn settle(&self, queue: &mut Queue) -> Result<Arc<Buffer>> {
        let buffer = self.evaluate(queue)?;
        buffer.compute_readers(queue)?;
        Ok(buffer)
    }

    /// What it is computed from, if it is deferred.
    pub fn formula(&self) -> Option<Arc<Fused>> {
        self.while_deferred(|pending| pending.fused.clone())
    }

    fn leave(&self, old: &State) {
        if let State::Ready(buffer) = old {
            self.device.orphan(buffer);
        }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        self.leave(&self.state.lock());
    }
}

impl Deferred for Storage {
    fn is_deferred(&self) -> bool {
        matches!(*self.state.lock(), State::Deferred(_))
    }

    fn compute(&self, queue: &mut Queue) -> Result<()> {
        self.evaluate(queue).map(drop)
    }

    fn bytes(&self) -> u64 {
        self.bytes as u64
    }

    fn orphaned_bytes(&self) -> u64 {
        self.formula().map_or(0, |fused| fused.buffers().map(Buffer::orphan_share).sum())
    }
}

impl Array {
    /// A C-ordered array of arbitrary contents, all of which the caller must write.
    pub(crate) fn unwritten(device: &Device, dtype: DType, shape: &[usize]) -> Result<Array> {
        Self::unwritten_along(device, dtype, shape, &Order::C.axes(shape.len()))
    }

    /// The same, with its axes in memory in this order, slowest first.
    pub(crate) fn unwritten_along(device: &Device, dtype: DType, shape: &[usize], axes: &[usize]) -> Result<Array> {
        Ok(device.enqueue(|queue| Self::allocate(queue, dtype, shape, axes))?.0)
    }

    /// An [unwritten](Self::unwritten_along) array, for a kernel to fill through the region.
    pub(super) fn allocate(
        queue: &mut Queue,
        dtype: DType,
        shape: &[usize],
        axes: &[usize],
    ) -> Result<(Array, Region)> {
        let buffer = queue.allocate((checked_size(shape)? * dtype.itemsize()) as u64)?;
        let array = Array::from_buffer(queue.device(), buffer.clone(), dtype, Layout::dense(shape, axes));
        let region = array.over(buffer);
        Ok((array, region))
    }

    pub(super) fn from_buffer(device: &Device, buffer: Arc<Buffer>, dtype: DType, layout: Layout) -> Array {
        let storage = Storage::new(device, buffer.bytes() as usize, State::Ready(buffer), Lineage::NONE);
        Array { storage, dtype, layout, is_read_only: false }
    }

    pub(super) fn over(&self, buffer: Arc<Buffer>) -> Region {
        Region { source: Source::Buffer(buffer), dtype: self.dtype, layout: self.layout.clone() }
    }

    /// Evaluates it, for a kernel to read. The region is current only while the lock is held.
    pub(super) fn region(&self, queue: &mut Queue) -> Result<Region> {
        queue.device().ensure_same(self.device())?;
        self.ensure_usable()?;
        self.storage.evaluate(queue).map(|buffer| self.over(buffer))
    }

    /// Ends any poison in a scratch array, of which all that will be read is about to be written.
    pub(crate) fn discard(&self) -> Result<()> {
        self.device().enqueue(|queue| {
            let buffer = self.storage.evaluate(queue)?;
            queue.clear_poison(&buffer, &ByteSet::all());
            Ok(())
        })
    }
}

/// Evaluates arrays, and tells how they lie in memory. That is for choosing a kernel, since they may move again.
pub(crate) fn regions(arrays: &[Array]) -> Result<Vec<Region>> {
    arrays[0].device().enqueue(|queue| arrays.iter().map(|array| array.region(queue)).collect())
}
