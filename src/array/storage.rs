//! Storage, which is either a buffer or a deferred expression. It changes only under the device's lock.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Array;
use super::folds::Fold;
use super::fused::Fused;
use super::policy::{Cut, Lineage, Reading};
use super::siblings::{Purpose, Siblings};
use crate::device::{Buffer, Deferred, Device, Queue, TapeId};
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::{self, Region, Source};
use crate::layout::{ByteSet, Layout, MAX_SIZE, Order, checked_bytes};
use crate::work::{Kind, Work, note};

enum State {
    Ready(Arc<Buffer>),
    Deferred(Pending),
    Folding(Arc<Fold>),
}

pub(super) struct Pending {
    pub fused: Arc<Fused>,
    /// Whether some kernel has already computed it on the way to something else.
    pub was_computed: bool,
    /// Whether it is an operand of some deferred operation.
    pub was_read: bool,
    /// The capture that it was made in. Its evaluation is part of that one, and of no other.
    pub tape: Option<TapeId>,
    /// The deferred arrays that have it inlined.
    pub dependents: Vec<Weak<Storage>>,
}

pub(super) struct Storage {
    pub device: Device,
    pub bytes: u64,
    state: Mutex<State>,
    lineage: Mutex<Lineage>,
}

impl Pending {
    fn new(queue: &mut Queue, fused: &Arc<Fused>) -> Self {
        let tape = queue.taping().current();
        Self { fused: fused.clone(), was_computed: false, was_read: false, tape, dependents: Vec::new() }
    }
}

impl Storage {
    fn new(device: &Device, bytes: u64, state: State, lineage: Lineage) -> Arc<Self> {
        Arc::new(Self { device: device.clone(), bytes, state: Mutex::new(state), lineage: Mutex::new(lineage) })
    }

    /// Storage that is computed when it is needed, or before a buffer that it reads is written.
    pub fn deferred(queue: &mut Queue, fused: Arc<Fused>, bytes: u64, lineage: Lineage) -> Result<Arc<Self>> {
        queue.taping().ensure_none_elsewhere()?;
        let storage = Self::new(queue.device(), bytes, State::Deferred(Pending::new(queue, &fused)), lineage);
        storage.enrol(queue, &fused);
        Ok(storage)
    }

    /// The result of a reduction that has yet to run.
    pub fn folding(queue: &mut Queue, fold: Fold, bytes: u64) -> Result<Arc<Self>> {
        queue.taping().ensure_none_elsewhere()?;
        let fold = Arc::new(fold);
        let storage = Self::new(queue.device(), bytes, State::Folding(fold.clone()), Lineage::NONE);
        storage.enrol(queue, &fold.fused);
        Ok(storage)
    }

    /// Gives deferred storage another formula, which may have inlined its present one. That is a write to all of it.
    pub fn redefine(self: &Arc<Self>, queue: &mut Queue, mut fused: Fused, lineage: Lineage) -> Result<()> {
        queue.taping().ensure_none_elsewhere()?;
        // What has inlined the old values keeps them, but must no longer take them for this array's.
        let forget = |fused: &mut Fused| fused.sources.retain(|it| it.storage.as_ptr() != Arc::as_ptr(self));
        let dependents = self.while_deferred(|pending| std::mem::take(&mut pending.dependents));
        for dependent in dependents.iter().flatten().filter_map(Weak::upgrade) {
            dependent.while_deferred(|pending| forget(Arc::make_mut(&mut pending.fused)));
        }
        forget(&mut fused);
        let fused = Arc::new(fused);
        let old = std::mem::replace(&mut *self.state.lock(), State::Deferred(Pending::new(queue, &fused)));
        drop(old);
        *self.lineage.lock() = lineage;
        self.enrol(queue, &fused);
        Ok(())
    }

    /// Makes it known to all that must compute it, or shorten its formula.
    fn enrol(self: &Arc<Self>, queue: &mut Queue, fused: &Fused) {
        queue.taping().note_deferred(Arc::<Self>::downgrade(self));
        fused.buffers().for_each(|buffer| buffer.add_reader(Arc::<Self>::downgrade(self)));
        if self.is_owed() {
            queue.owed().push(Arc::<Self>::downgrade(self));
        }
        for source in fused.sources.iter().filter_map(|source| source.storage.upgrade()) {
            source.while_deferred(|Pending { dependents, .. }| {
                if dependents.len() == dependents.capacity() {
                    dependents.retain(|dependent| dependent.strong_count() > 0);
                    dependents.reserve(dependents.len());
                }
                dependents.push(Arc::downgrade(self));
            });
        }
    }

    pub fn while_deferred<T>(&self, look: impl FnOnce(&mut Pending) -> T) -> Option<T> {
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
        let mut lineage = *self.lineage.lock();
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
            State::Deferred(_) | State::Folding(_) => None,
        }
    }

    pub fn is_same_memory(&self, other: &Storage) -> bool {
        std::ptr::eq(self, other) || self.buffer().zip(other.buffer()).is_some_and(|(a, b)| a.is_same_memory(&b))
    }

    /// Whether storing it, only to save work, would leave the device room for as much again.
    pub fn has_room(&self) -> bool {
        self.device.has_room_to_spare(self.bytes)
    }

    /// Evaluates it, rather than inline it in its reader.
    pub fn cut(&self, queue: &mut Queue, reason: Cut) -> Result<()> {
        self.evaluate(queue).map(|_| note(format_args!("  stored, since {reason}")))
    }

    pub fn evaluate(&self, queue: &mut Queue) -> Result<Arc<Buffer>> {
        if self.fold().is_some() {
            Fold::run_all(queue)?;
        }
        let Some((fused, tape, was_computed)) = self.while_deferred(|it| (it.fused.clone(), it.tape, it.was_computed))
        else {
            return Ok(self.buffer().expect("what is not deferred has a buffer"));
        };
        if was_computed && self.device.fuses_widely() {
            queue.history().of(&fused.formula.program).is_needed_again = true;
        }
        queue.on_tape(tape, |queue| {
            let siblings = Siblings::choose(queue, &fused, Purpose::Evaluation(self), 1, tape)?;
            let (formula, buffer) = (siblings.added_to(&fused.formula), queue.allocate(self.bytes)?);
            let layout = Layout::contiguous(&fused.shape, Order::C);
            let own = Region { source: Source::Buffer(buffer.clone()), dtype: fused.dtype(), layout };
            let outputs = [own.clone()].into_iter().chain(siblings.regions());
            if !fused.parts.is_empty() {
                let copy = |(table, part): (&Region, &Layout)| {
                    Work::new(Kind::Copy, [table.clone()], [own.with_layout(part.clone())])
                };
                kernel::run(queue, &fused.tables.iter().zip(&fused.parts).map(copy).collect::<Vec<_>>())?;
            } else if fused.goes_in_steps(queue) {
                fused.run_in_steps(queue, &formula, &outputs.collect::<Vec<_>>())?;
            } else {
                kernel::run(queue, &[Work::new(Kind::Map(&formula), fused.operands().cloned(), outputs)])?;
            }
            fused.note_computed();
            self.become_ready(&buffer);
            siblings.become_ready();
            Ok(buffer)
        })
    }

    /// Takes the buffer that holds its values. Arrays that have it inlined now load it from there.
    pub fn become_ready(&self, buffer: &Arc<Buffer>) {
        // A write computes the readers of its target first, and they may be among its siblings.
        if !self.is_deferred() {
            return;
        }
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
        let (needed, words) = (buffer.bytes_of_readers(), self.bytes.div_ceil(4));
        // Readers that are too large to store keep the old buffer, and the array goes on in a copy.
        if needed > self.bytes
            && !self.device.has_room_to_spare(needed)
            && words <= MAX_SIZE as u64
            && queue.may_move(&buffer)
        {
            let (copy, layout) = (queue.allocate(self.bytes)?, Layout::contiguous(&[words as usize], Order::C));
            let [from, to] = [buffer, copy.clone()].map(|it| Region {
                source: Source::Buffer(it),
                dtype: DType::U32,
                layout: layout.clone(),
            });
            kernel::run(queue, &[Work::new(Kind::Copy, [from], [to])])?;
            self.move_to(copy.clone());
            return Ok(copy);
        }
        buffer.compute_readers(queue)?;
        Ok(buffer)
    }

    /// What it is computed from, if it is deferred.
    pub fn formula(&self) -> Option<Arc<Fused>> {
        self.while_deferred(|pending| pending.fused.clone())
    }

    pub fn fold(&self) -> Option<Arc<Fold>> {
        if let State::Folding(fold) = &*self.state.lock() { Some(fold.clone()) } else { None }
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
        !matches!(*self.state.lock(), State::Ready(_))
    }

    fn is_owed(&self) -> bool {
        match &*self.state.lock() {
            State::Ready(_) => false,
            State::Deferred(pending) => !pending.was_computed && !pending.fused.formula.faults.is_empty(),
            State::Folding(_) => true,
        }
    }

    fn compute(&self, queue: &mut Queue) -> Result<()> {
        self.evaluate(queue).map(drop)
    }

    fn bytes(&self) -> u64 {
        self.bytes
    }

    fn orphaned_bytes(&self) -> u64 {
        let share = |fused: &Fused| fused.buffers().map(Buffer::orphan_share).sum();
        self.fold().map_or_else(|| self.formula().map_or(0, |fused| share(&fused)), |fold| share(&fold.fused))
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
        let buffer = queue.allocate(checked_bytes(shape, dtype)?)?;
        let array = Array::from_buffer(queue.device(), buffer.clone(), dtype, Layout::dense(shape, axes));
        let region = array.over(buffer);
        Ok((array, region))
    }

    pub(super) fn from_buffer(device: &Device, buffer: Arc<Buffer>, dtype: DType, layout: Layout) -> Array {
        let storage = Storage::new(device, buffer.bytes(), State::Ready(buffer), Lineage::NONE);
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
