//! A list of dispatches that can be issued again, and the buffers that they use.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::thread::ThreadId;

use smallvec::SmallVec;

use super::readers::DeferredList;
use super::verdict::{Doubts, Verdict};
use super::{Binding, Buffer, Deferred, Dispatch, Pipeline, Recorder, Touch, Usage};
use crate::error::{Error, Result, ensure};
use crate::layout::ByteSet;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TapeId(u64);

/// Buffers are named by their place in the tape's list.
enum Step {
    Dispatch(Box<SavedDispatch>),
    Upload(usize, Vec<u8>),
    /// These bytes are about to be overwritten, which ends their poison.
    Heal(usize, ByteSet),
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
}

struct OpenTape {
    id: TapeId,
    thread: ThreadId,
    tape: Tape,
    /// The buffers' places, by their addresses.
    places: HashMap<usize, usize>,
    /// The places of the buffers that were allocated for it, by their sizes.
    allocated: HashMap<u64, Vec<usize>>,
}

impl OpenTape {
    fn place(&mut self, buffer: &Arc<Buffer>) -> usize {
        *self.places.entry(Arc::as_ptr(buffer).addr()).or_insert_with(|| {
            buffer.pin();
            self.tape.buffers.push(buffer.clone());
            self.tape.buffers.len() - 1
        })
    }
}

/// A device's share in taping, behind its lock.
#[derive(Default)]
pub(super) struct Taping {
    open: Option<OpenTape>,
    /// Those that belong to the open tape, or that read a buffer which a replay may overwrite.
    deferred: DeferredList,
}

thread_local! {
    /// On how many devices this thread has a tape open.
    static OPEN_TAPES: Cell<usize> = const { Cell::new(0) };
}

impl Taping {
    /// The open tape, if this thread opened it.
    pub fn of_this_thread(&self) -> Option<TapeId> {
        self.open.as_ref().filter(|open| open.thread == std::thread::current().id()).map(|open| open.id)
    }
}

impl Recorder<'_> {
    /// Starts to tape what this thread does.
    pub fn open_tape(&mut self) -> Result<()> {
        static TAPES: AtomicU64 = AtomicU64::new(0);
        ensure!(self.engine.taping.open.is_none(), Value, "the device is already capturing");
        self.engine.taping.open = Some(OpenTape {
            id: TapeId(TAPES.fetch_add(1, Ordering::Relaxed)),
            thread: std::thread::current().id(),
            tape: Tape::default(),
            places: HashMap::new(),
            allocated: HashMap::new(),
        });
        OPEN_TAPES.set(OPEN_TAPES.get() + 1);
        Ok(())
    }

    /// Ends the tape that this thread opened.
    pub fn close_tape(&mut self) -> Option<Tape> {
        let id = self.tape.take()?;
        let open = self.engine.taping.open.take_if(|open| open.id == id)?;
        OPEN_TAPES.set(OPEN_TAPES.get() - 1);
        Some(open.tape)
    }

    /// Whether any thread has a tape open.
    pub fn is_taping(&self) -> bool {
        self.engine.taping.open.is_some()
    }

    pub fn ensure_not_taping_elsewhere(&self) -> Result<()> {
        ensure!(
            OPEN_TAPES.get() == 0 || self.engine.taping.of_this_thread().is_some(),
            Value,
            "work on another device cannot be captured, since a replay would leave it out"
        );
        Ok(())
    }

    /// The tape that the work goes on.
    pub fn tape(&self) -> Option<TapeId> {
        self.tape
    }

    /// Does `work` on behalf of `tape`. It is taped only if that one is still open.
    pub fn on_tape<T>(&mut self, tape: Option<TapeId>, work: impl FnOnce(&mut Self) -> T) -> T {
        let open = self.engine.taping.open.as_ref().map(|open| open.id);
        let own = std::mem::replace(&mut self.tape, tape.filter(|_| tape == open));
        let result = work(self);
        self.tape = own;
        result
    }

    /// For work that depends on the host's state, which a replay would not advance.
    pub fn ensure_untaped(&self, what: &str) -> Result<()> {
        ensure!(self.tape().is_none(), Value, "{what} cannot be captured, since a replay could not repeat it");
        self.ensure_not_taping_elsewhere()
    }

    fn current_tape(&mut self) -> Option<&mut OpenTape> {
        self.tape().and(self.engine.taping.open.as_mut())
    }

    /// Notes an array for [`compute_deferred`](Self::compute_deferred).
    pub fn note_deferred(&mut self, array: Weak<dyn Deferred>) {
        self.engine.taping.deferred.push(array);
    }

    pub fn compute_deferred(&mut self) -> Result<()> {
        // One that fails stays listed, so that no later replay can change what it reads.
        while let Some(last) = self.engine.taping.deferred.0.last().cloned() {
            last.upgrade().map_or(Ok(()), |array| array.compute(self))?;
            self.engine.taping.deferred.0.pop();
        }
        Ok(())
    }

    pub(super) fn tape_dispatch(&mut self, dispatch: &Dispatch) {
        let Some(open) = self.current_tape() else { return };
        let save = |binding: &Binding| (open.place(binding.buffer), binding.bytes.clone(), binding.writes);
        let saved = SavedDispatch {
            pipeline: dispatch.pipeline.clone(),
            parameters: dispatch.parameters.into(),
            bindings: dispatch.bindings.iter().map(save).collect(),
            touches: dispatch.touches.iter().map(|touch| touch.with(open.place(touch.buffer))).collect(),
            workgroups: dispatch.workgroups,
            work: dispatch.work,
            faults: dispatch.faults.into(),
        };
        open.tape.steps.push(Step::Dispatch(saved.into()));
    }

    pub(super) fn tape_upload(&mut self, buffer: &Arc<Buffer>, data: &[u8]) {
        let Some(open) = self.current_tape() else { return };
        let place = open.place(buffer);
        open.tape.steps.push(Step::Upload(place, data.into()));
    }

    pub(super) fn tape_healing(&mut self, buffer: &Arc<Buffer>, bytes: &ByteSet) {
        let Some(open) = self.current_tape() else { return };
        let place = open.place(buffer);
        open.tape.steps.push(Step::Heal(place, bytes.clone()));
    }

    pub(super) fn tape_allocation(&mut self, buffer: &Arc<Buffer>) {
        self.tape_healing(buffer, &ByteSet::all());
        let Some(open) = self.current_tape() else { return };
        let place = open.place(buffer);
        open.allocated.entry(buffer.bytes()).or_default().push(place);
    }

    /// A temporary of this size that only the tape still holds. Without this a tape would keep every one.
    pub(super) fn spare_taped_buffer(&mut self, bytes: u64) -> Option<Arc<Buffer>> {
        let open = self.current_tape()?;
        let mut candidates = open.allocated.get(&bytes)?.iter().map(|&place| &open.tape.buffers[place]);
        let spare = candidates.rfind(|buffer| Arc::strong_count(buffer) == 1 && !buffer.is_shared())?.clone();
        self.heal(&spare);
        Some(spare)
    }

    pub fn replay(&mut self, tape: &Tape) -> Result<()> {
        self.ensure_not_taping_elsewhere()?;
        self.compute_deferred()?;
        for (number, step) in tape.steps.iter().enumerate() {
            self.take_step(tape, step).inspect_err(|error| poison_targets(tape, &tape.steps[number..], error))?;
        }
        Ok(())
    }

    fn take_step(&mut self, tape: &Tape, step: &Step) -> Result<()> {
        match step {
            Step::Upload(place, data) => self.upload(&tape.buffers[*place], data),
            Step::Heal(place, bytes) => self.healing((&tape.buffers[*place], bytes), &mut |_| Ok(())),
            Step::Dispatch(saved) => {
                let bind = |(place, bytes, writes): &(usize, Range<u64>, bool)| Binding {
                    buffer: &tape.buffers[*place],
                    bytes: bytes.clone(),
                    writes: *writes,
                };
                let touches = saved.touches.iter().map(|touch| touch.with(&tape.buffers[touch.buffer]));
                self.dispatch(&Dispatch {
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
}

/// A replay that stops midway must not leave old results, or temporaries, to pass for new ones.
fn poison_targets(tape: &Tape, steps: &[Step], error: &Error) {
    let failed = Verdict::default();
    failed.settle(Err(error.clone()));
    let poison = |place: usize, bytes: &ByteSet| tape.buffers[place].poison().mark(bytes, &Doubts::from(&failed));
    for step in steps {
        match step {
            Step::Upload(place, _) => poison(*place, &ByteSet::all()),
            Step::Heal(place, bytes) => poison(*place, bytes),
            Step::Dispatch(saved) => (saved.touches.iter().filter(|touch| touch.usage == Usage::Writes))
                .for_each(|touch| poison(touch.buffer, &touch.bytes)),
        }
    }
}
