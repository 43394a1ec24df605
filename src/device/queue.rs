//! The device's lock. Whoever holds it decides what the device does next.
//!
//! Every command passes through here, on its way to the batch. So this is where a tape and a stopwatch watch.

use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::MutexGuard;

use super::batch::{Batcher, Dispatch};
use super::compiler::{Key, Pipeline};
use super::gpu::{Turn, serialize};
use super::history::History;
use super::poison::Poison;
use super::readers::DeferredList;
use super::stopwatch::Stopwatch;
use super::tape::{TapeId, Taping};
use super::{Buffer, Device, Download, Shader, capture, interrupt, transfer};
use crate::error::{ErrorKind, Result, ensure};
use crate::layout::ByteSet;

/// The state behind the lock.
pub(super) struct Engine {
    pub batcher: Batcher,
    pub taping: Taping,
    pub stopwatch: Option<Stopwatch>,
    history: History,
    owed: DeferredList,
    /// Whether work on shared buffers may wait for the end of a longer call.
    gathers: bool,
}

impl Engine {
    pub fn new(batcher: Batcher) -> Self {
        let (taping, history, owed) = Default::default();
        Self { batcher, taping, stopwatch: None, history, owed, gathers: false }
    }
}

/// The lock is not reentrant: call nothing public while it is held.
pub(crate) struct Queue<'a> {
    device: &'a Device,
    pub(super) engine: MutexGuard<'a, Engine>,
    /// Whether the holder can start again, and so need not compile with the lock in hand.
    may_restart: bool,
    missing: Vec<(Key, Shader)>,
    _turn: Turn,
}

/// Poison that an overwrite has cleared in advance.
pub(crate) struct ClearedPoison(Arc<Buffer>, Poison);

impl ClearedPoison {
    /// For an overwrite that failed.
    pub fn restore(self) {
        self.0.poison().merge(self.1);
    }
}

impl Device {
    /// Runs `operation` with the lock.
    ///
    /// If it needs shaders that are not compiled yet, it fails there. They are then compiled side by side with the
    /// lock released, and it is called again. So all that it does before its last piece of work must be harmless to
    /// repeat, as evaluating a deferred array is.
    pub(crate) fn enqueue<T>(&self, operation: impl FnMut(&mut Queue) -> Result<T>) -> Result<T> {
        self.sweep_if_due();
        self.enqueue_without_sweep(operation)
    }

    pub(super) fn enqueue_without_sweep<T>(&self, mut operation: impl FnMut(&mut Queue) -> Result<T>) -> Result<T> {
        loop {
            let mut queue = self.lock();
            // A browser compiles in the background by itself.
            queue.may_restart = cfg!(not(target_family = "wasm"));
            let outcome = operation(&mut queue);
            if !queue.will_restart() {
                return outcome;
            }
            let missing = std::mem::take(&mut queue.missing);
            queue.engine.batcher.submit_if_long(self);
            drop(queue);
            self.compile_all(&missing)?;
        }
    }

    /// Queues the deferred work that a caller who synchronizes expects to be done.
    pub(super) fn compute_owed(&self) -> Result<()> {
        self.enqueue_without_sweep(|queue| {
            queue.owed().live().iter().filter(|array| array.is_owed()).try_for_each(|array| array.compute(queue))
        })
    }

    pub(super) fn lock(&self) -> Queue<'_> {
        let turn = serialize(self.0.gpu.is_gl);
        let mut engine = self.0.engine.lock();
        engine.taping.enter();
        Queue { device: self, engine, may_restart: false, missing: Vec::new(), _turn: turn }
    }

    /// Runs a long call. A page can't submit in the middle of one, so there its work on shared buffers is batched.
    pub(crate) fn gathering<T>(&self, work: impl FnOnce() -> T) -> T {
        if cfg!(not(target_family = "wasm")) {
            return work();
        }
        let outer = std::mem::replace(&mut self.lock().engine.gathers, true);
        let value = work();
        self.lock().engine.gathers = outer;
        value
    }
}

impl<'a> Queue<'a> {
    pub fn device(&self) -> &'a Device {
        self.device
    }

    /// The pipeline for `key`, which must determine the shader. `None` if it is to be compiled before a restart.
    pub fn pipeline(&mut self, key: &impl Hash, shader: &dyn Fn() -> Shader) -> Result<Option<Pipeline>> {
        let key = Key::new(key);
        capture::note(shader, self.device)?;
        match self.device.find_pipeline(&key)? {
            None if !self.may_restart => return self.device.compile(&key, &shader()).map(Some),
            None if self.missing.iter().all(|(known, _)| *known != key) => self.missing.push((key, shader())),
            found => return Ok(found),
        }
        Ok(None)
    }

    pub fn will_restart(&self) -> bool {
        !self.missing.is_empty()
    }

    /// The error only ends this attempt, and [`Device::enqueue`] drops it.
    pub fn ensure_no_shader_is_missing(&self) -> Result<()> {
        ensure!(!self.will_restart(), Shader, "a shader has yet to be compiled");
        Ok(())
    }

    /// For work that is half issued. Any shader that it still needs is compiled with the lock in hand.
    pub fn forbid_restart(&mut self) {
        self.may_restart = false;
    }

    pub fn taping(&mut self) -> &mut Taping {
        &mut self.engine.taping
    }

    pub fn history(&mut self) -> &mut History {
        &mut self.engine.history
    }

    /// The deferred arrays that may be [owed](super::Deferred::is_owed).
    pub fn owed(&mut self) -> &mut DeferredList {
        &mut self.engine.owed
    }

    /// Does `work` on behalf of `tape`. It is taped only if that one is still open.
    pub fn on_tape<T>(&mut self, tape: Option<TapeId>, work: impl FnOnce(&mut Self) -> T) -> T {
        let own = self.taping().switch_to(tape);
        let result = work(self);
        self.taping().switch_to(own);
        result
    }

    /// Whether the array in a buffer may be given another. An application or a tape would not know of the move.
    pub fn may_move(&self, buffer: &Buffer) -> bool {
        !buffer.is_shared() && !buffer.is_pinned() && !self.is_any_taping()
    }

    /// Whether any thread is capturing.
    pub fn is_any_taping(&self) -> bool {
        self.engine.taping.is_open()
    }

    pub fn dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        interrupt::ensure_not_interrupted()?;
        let Engine { batcher, taping, stopwatch, .. } = &mut *self.engine;
        taping.ensure_none_elsewhere()?;
        match stopwatch {
            Some(stopwatch) => stopwatch.time(self.device, batcher, dispatch)?,
            None => batcher.dispatch(self.device, dispatch)?,
        }
        taping.note_dispatch(dispatch);
        Ok(())
    }

    /// A buffer with arbitrary contents.
    pub fn allocate(&mut self, bytes: u64) -> Result<Arc<Buffer>> {
        if let Some(spare) = self.taping().spare_buffer(bytes) {
            spare.adopt();
            self.clear_poison(&spare, &ByteSet::all());
            return Ok(spare);
        }
        let buffer = self.with_memory(|device, batcher| Buffer::allocate(device, batcher, bytes))?;
        self.taping().note_allocation(&buffer);
        Ok(buffer)
    }

    /// Ends the poison of bytes that are about to be overwritten, if they have any.
    pub fn clear_poison(&mut self, buffer: &Arc<Buffer>, bytes: &ByteSet) -> Option<ClearedPoison> {
        self.taping().note_overwrite(buffer, bytes);
        let cleared = buffer.poison().clear(bytes);
        (!cleared.is_empty()).then(|| ClearedPoison(buffer.clone(), cleared))
    }

    /// Writes `data` from the word at byte `start` of `buffer`. The rest of its last word is overwritten too.
    pub fn upload(&mut self, buffer: &Arc<Buffer>, start: u64, data: &[u8]) -> Result<()> {
        self.with_memory(|device, batcher| transfer::upload(device, batcher, buffer, start, data))?;
        self.taping().note_upload(buffer, start, data);
        Ok(())
    }

    /// Starts reading up to a chunk of `buffer`, as it is at this point in the program. It doesn't wait.
    /// It fails if any of the bytes `checked` are poisoned.
    pub fn download(&mut self, buffer: &Buffer, bytes: Range<u64>, checked: &ByteSet) -> Result<Download> {
        self.taping().ensure_off("reading an array")?;
        self.with_memory(|device, batcher| Download::start(device, batcher, buffer, bytes.clone(), checked))
    }

    /// See [`Download::of_poison`].
    pub fn verify(&mut self, operands: &[(&Arc<Buffer>, ByteSet)]) -> Option<Download> {
        Download::of_poison(self.device, &mut self.engine.batcher, operands)
    }

    /// Hands a wgpu buffer out, unless these of its bytes are known to be bad. It will never be reused.
    pub fn share(&mut self, buffer: &Buffer, bytes: &ByteSet) -> Result<wgpu::Buffer> {
        self.with_memory(|device, batcher| buffer.share(device, batcher, bytes))
    }

    /// If memory is short, it frees the buffers that only small deferred arrays hold, and tries again.
    fn with_memory<T>(&mut self, command: impl Fn(&Device, &mut Batcher) -> Result<T>) -> Result<T> {
        let outcome = command(self.device, &mut self.engine.batcher);
        if !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutOfMemory) {
            return outcome;
        }
        let may_restart = std::mem::replace(&mut self.may_restart, false);
        let readers = self.device.wasteful_readers(true);
        let frees_any = readers.into_iter().filter(|reader| reader.compute(self).is_ok()).count() > 0;
        self.may_restart = may_restart;
        if frees_any { command(self.device, &mut self.engine.batcher) } else { outcome }
    }
}

impl Drop for Queue<'_> {
    fn drop(&mut self) {
        if self.engine.batcher.batch.touches_shared && !self.engine.gathers {
            // A refusal poisons the outputs, and is reported when they are read.
            let _ = self.engine.batcher.submit(self.device);
        }
    }
}
