//! The launches that some work takes, which are kept until all their shaders are known to be there.

use std::hash::Hash;

use super::Region;
use super::launch::Fitted;
use crate::device::{ClearedPoison, Device, Pipeline, Queue, Shader};
use crate::error::Result;

/// A longer plan is issued in parts, so that it takes bounded memory.
const MAX_STEPS: usize = 1024;

enum Step {
    Launch(Box<Fitted>),
    ClearPoison(Region),
}

/// What generators add their launches to.
pub(crate) struct Plan<'q, 'd> {
    queue: &'q mut Queue<'d>,
    steps: Vec<Step>,
    cleared: Vec<ClearedPoison>,
}

impl<'q, 'd> Plan<'q, 'd> {
    /// Issues what `make` plans. If that fails, what was poisoned stays so.
    pub(super) fn carry_out(queue: &'q mut Queue<'d>, make: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let mut plan = Self { queue, steps: Vec::new(), cleared: Vec::new() };
        let outcome = make(&mut plan).and_then(|()| plan.issue());
        outcome.inspect_err(|_| plan.cleared.into_iter().for_each(ClearedPoison::restore))
    }

    pub fn device(&self) -> &'d Device {
        self.queue.device()
    }

    /// For filling a constant, which happens at once and ahead of the plan.
    pub(super) fn queue(&mut self) -> &mut Queue<'d> {
        self.queue
    }

    /// The pipeline for `key`, which must determine the shader. If there is none yet, this plan will be given up, and
    /// the rest of it is made only to find its other shaders.
    pub(super) fn pipeline(&mut self, key: &impl Hash, shader: &dyn Fn() -> Shader) -> Result<Option<Pipeline>> {
        self.queue.pipeline(key, shader)
    }

    pub(super) fn launch(&mut self, launch: Fitted) -> Result<()> {
        self.steps.push(Step::Launch(launch.into()));
        if self.steps.len() < MAX_STEPS {
            return Ok(());
        }
        self.issue()?;
        self.queue.forbid_restart();
        Ok(())
    }

    /// Notes that the launches which follow replace all of a region.
    pub(super) fn clear_poison(&mut self, region: &Region) {
        self.steps.extend(region.buffer().map(|_| Step::ClearPoison(region.clone())));
    }

    pub(super) fn upload(&mut self, bytes: &[u8], target: &Region) -> Result<()> {
        self.issue()?;
        let start = target.layout.offset as u64 * target.dtype.itemsize() as u64;
        target.buffer().map_or(Ok(()), |buffer| self.queue.upload(buffer, start, bytes))
    }

    /// Each step is dropped once it is issued, so that a temporary's memory is free again after its last use.
    fn issue(&mut self) -> Result<()> {
        self.queue.ensure_no_shader_is_missing()?;
        for step in self.steps.drain(..) {
            match step {
                Step::Launch(launch) => launch.issue(self.queue)?,
                Step::ClearPoison(region) => {
                    let clear = |buffer| self.queue.clear_poison(buffer, &region.written_bytes());
                    self.cleared.extend(region.buffer().and_then(clear));
                }
            }
        }
        Ok(())
    }
}
