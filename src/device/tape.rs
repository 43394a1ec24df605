//! A list of dispatches that can be issued again, and the buffers that they use.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::thread::ThreadId;

use smallvec::{SmallVec, smallvec};

use super::readers::DeferredList;
use super::status::{Dependencies, Status};
use super::{Binding, Buffer, Deferred, Device, Dispatch, Pipeline, Queue, Touch, Usage};
use crate::error::{Error, Result, ensure};
use crate::layout::ByteSet;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TapeId(u64);

/// Buffers are named by their index in the tape's list.
enum Step {
    Dispatch(Box<SavedDispatch>),
    Upload(usize, u64, Vec<u8>),
    /// These bytes are about to be overwritten, which ends their poison.
    Overwrite(usize, ByteSet),
}

impl Step {
    /// The buffers that it writes, and which of their bytes.
    fn targets(&self) -> SmallVec<[(usize, ByteSet); 1]> {
        match self {
            Self::Upload(index, ..) => smallvec![(*index, ByteSet::all())],
            Self::Overwrite(index, bytes) => smallvec![(*index, bytes.clone())],
            Self::Dispatch(saved) => {
                let written = saved.touches.iter().filter(|touch| touch.usage == Usage::Writes);
                written.map(|touch| (touch.buffer, touch.bytes.clone())).collect()
            }
        }
    }
}

struct SavedDispatch {
    pipeline: Pipeline,
    parameters: Vec<u32>,
    bindings: SmallVec<[(usize, Range<u64>, bool); 4]>,
    touches: Vec<Touch<usize>>,
    workgroups: [u32; 3],
    work: u64,
    faults: Vec<Error>,
}

#[derive(Default)]
pub(crate) struct Tape {
    steps: Vec<Step>,
    /// Each is pinned, so that its array stays in it.
    buffers: Vec<Arc<Buffer>>,
    /// The indices of those that it writes.
    written: BTreeSet<usize>,
}

impl Drop for Tape {
    fn drop(&mut self) {
        self.buffers.iter().for_each(|buffer| buffer.unpin());
    }
}

impl Tape {
    /// The work of each dispatch.
    pub fn dispatches(&self) -> impl Iterator<Item = u64> {
        self.steps.iter().filter_map(|step| if let Step::Dispatch(saved) = step { Some(saved.work) } else { None })
    }

    pub fn replay(&self, queue: &mut Queue) -> Result<()> {
        queue.taping().ensure_none_elsewhere()?;
        self.written.iter().try_for_each(|&index| self.buffers[index].compute_readers(queue))?;
        for (number, step) in self.steps.iter().enumerate() {
            self.take(queue, step).inspect_err(|error| self.poison_targets(&self.steps[number..], error))?;
        }
        Ok(())
    }

    fn take(&self, queue: &mut Queue, step: &Step) -> Result<()> {
        match step {
            Step::Upload(index, start, data) => queue.upload(&self.buffers[*index], *start, data),
            Step::Overwrite(index, bytes) => {
                queue.clear_poison(&self.buffers[*index], bytes);
                Ok(())
            }
            Step::Dispatch(saved) => {
                let bind = |(index, bytes, writes): &(usize, Range<u64>, bool)| Binding {
                    buffer: &self.buffers[*index],
                    bytes: bytes.clone(),
                    writes: *writes,
                };
                let touches = saved.touches.iter().map(|touch| touch.with(&self.buffers[touch.buffer]));
                queue.dispatch(&Dispatch {
                    pipeline: &saved.pipeline,
                    parameters: &saved.parameters,
                    bindings: &saved.bindings.iter().map(bind).collect::<SmallVec<[_; 8]>>(),
                    touches: &touches.collect::<SmallVec<[_; 8]>>(),
                    workgroups: saved.workgroups,
                    work: saved.work,
                    faults: &saved.faults,
                })
            }
        }
    }

    /// A replay that stops midway must not leave old results, or temporaries, to pass for new ones.
    fn poison_targets(&self, steps: &[Step], error: &Error) {
        let failed = Status::default();
        failed.settle(Err(error.clone()));
        for (index, bytes) in steps.iter().flat_map(Step::targets) {
            self.buffers[index].poison().mark(&bytes, &Dependencies::from(&failed));
        }
    }
}

struct OpenTape {
    id: TapeId,
    thread: ThreadId,
    tape: Tape,
    /// The buffers' indices, by their addresses.
    indices: HashMap<usize, usize>,
    /// The indices of the buffers that were allocated for it, by their sizes.
    allocated: HashMap<u64, Vec<usize>>,
    /// The deferred arrays that were made for it.
    deferred: DeferredList,
}

impl OpenTape {
    fn index(&mut self, buffer: &Arc<Buffer>) -> usize {
        *self.indices.entry(Arc::as_ptr(buffer).addr()).or_insert_with(|| {
            buffer.pin();
            self.tape.buffers.push(buffer.clone());
            self.tape.buffers.len() - 1
        })
    }
}

/// A device's share in taping, behind its lock.
#[derive(Default)]
pub(crate) struct Taping {
    open: Option<OpenTape>,
    /// Whether the work of the lock's holder goes on the open tape.
    is_on: bool,
}

thread_local! {
    /// On how many devices this thread has a tape open.
    static OPEN_TAPES: Cell<usize> = const { Cell::new(0) };
}

impl Taping {
    /// Call it when a thread has taken the lock.
    pub(super) fn enter(&mut self) {
        self.is_on = self.is_this_threads();
    }

    fn is_this_threads(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.thread == std::thread::current().id())
    }

    /// Starts to tape what this thread does.
    pub fn open(&mut self) -> Result<()> {
        static TAPES: AtomicU64 = AtomicU64::new(0);
        ensure!(self.open.is_none(), Value, "the device is already capturing");
        self.open = Some(OpenTape {
            id: TapeId(TAPES.fetch_add(1, Ordering::Relaxed)),
            thread: std::thread::current().id(),
            tape: Tape::default(),
            indices: HashMap::new(),
            allocated: HashMap::new(),
            deferred: DeferredList::default(),
        });
        OPEN_TAPES.set(OPEN_TAPES.get() + 1);
        Ok(())
    }

    /// Ends the tape that this thread opened.
    pub fn close(&mut self) -> Option<Tape> {
        let mut tape = self.open.take_if(|_| self.is_on)?.tape;
        OPEN_TAPES.set(OPEN_TAPES.get() - 1);
        tape.written = tape.steps.iter().flat_map(Step::targets).map(|(index, _)| index).collect();
        Some(tape)
    }

    /// Whether any thread has a tape open.
    pub(super) fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// The tape that the work goes on.
    pub fn current(&self) -> Option<TapeId> {
        self.open.as_ref().filter(|_| self.is_on).map(|open| open.id)
    }

    /// Sends the work to `tape` if that one is still open, and otherwise to none. Gives the one that it went to.
    pub(super) fn switch_to(&mut self, tape: Option<TapeId>) -> Option<TapeId> {
        let before = self.current();
        self.is_on = self.open.as_ref().is_some_and(|open| Some(open.id) == tape);
        before
    }

    pub fn ensure_none_elsewhere(&self) -> Result<()> {
        ensure!(
            OPEN_TAPES.get() == 0 || self.is_this_threads(),
            Value,
            "work on another device cannot be captured, since a replay would leave it out"
        );
        Ok(())
    }

    pub(super) fn ensure_off(&self, what: &str) -> Result<()> {
        ensure!(self.current().is_none(), Value, "{what} cannot be captured, since a replay could not repeat it");
        self.ensure_none_elsewhere()
    }

    fn current_tape(&mut self) -> Option<&mut OpenTape> {
        self.open.as_mut().filter(|_| self.is_on)
    }

    /// Notes a new deferred array, whose evaluation belongs on the current tape.
    pub fn note_deferred(&mut self, array: Weak<dyn Deferred>) {
        let Some(open) = self.current_tape() else { return };
        open.deferred.push(array);
    }

    /// The current tape's arrays that have yet to be evaluated.
    pub fn deferred(&mut self) -> Vec<Arc<dyn Deferred>> {
        self.current_tape().map_or_else(Vec::new, |open| open.deferred.live())
    }

    pub(super) fn note_dispatch(&mut self, dispatch: &Dispatch) {
        let Some(open) = self.current_tape() else { return };
        let save = |binding: &Binding| (open.index(binding.buffer), binding.bytes.clone(), binding.writes);
        let saved = SavedDispatch {
            pipeline: dispatch.pipeline.clone(),
            parameters: dispatch.parameters.into(),
            bindings: dispatch.bindings.iter().map(save).collect(),
            touches: dispatch.touches.iter().map(|touch| touch.with(open.index(touch.buffer))).collect(),
            workgroups: dispatch.workgroups,
            work: dispatch.work,
            faults: dispatch.faults.into(),
        };
        open.tape.steps.push(Step::Dispatch(saved.into()));
    }

    pub(super) fn note_upload(&mut self, buffer: &Arc<Buffer>, start: u64, data: &[u8]) {
        let Some(open) = self.current_tape() else { return };
        let index = open.index(buffer);
        open.tape.steps.push(Step::Upload(index, start, data.into()));
    }

    pub(super) fn note_overwrite(&mut self, buffer: &Arc<Buffer>, bytes: &ByteSet) {
        let Some(open) = self.current_tape() else { return };
        let index = open.index(buffer);
        open.tape.steps.push(Step::Overwrite(index, bytes.clone()));
    }

    pub(super) fn note_allocation(&mut self, buffer: &Arc<Buffer>) {
        self.note_overwrite(buffer, &ByteSet::all());
        let Some(open) = self.current_tape() else { return };
        let index = open.index(buffer);
        open.allocated.entry(buffer.bytes()).or_default().push(index);
    }

    /// A temporary of this size that only the tape still holds. Without this a tape would keep every one.
    pub(super) fn spare_buffer(&mut self, bytes: u64) -> Option<Arc<Buffer>> {
        let open = self.current_tape()?;
        let mut candidates = open.allocated.get(&bytes)?.iter().map(|&index| &open.tape.buffers[index]);
        candidates.rfind(|buffer| Arc::strong_count(buffer) == 1 && !buffer.is_shared()).cloned()
    }
}

impl Device {
    /// Whether this thread's work is being taped.
    pub(crate) fn is_capturing(&self) -> bool {
        OPEN_TAPES.get() > 0 && self.lock().taping().current().is_some()
    }

    /// For work that depends on the host's state, which a replay would not advance.
    pub(crate) fn ensure_not_capturing(&self, what: &str) -> Result<()> {
        self.lock().taping().ensure_off(what)
    }
}
