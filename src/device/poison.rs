//! Poison: which bytes of a buffer hold the results of work that has failed, or may yet fail.

use std::sync::Arc;

use super::Buffer;
use super::status::Dependencies;
use crate::layout::ByteSet;

/// How many runs of bytes are compared for a batch that has yet to be accepted. Faults and failures are traced exactly.
const MAX_RUNS: usize = 1024;

/// What a dispatch does with the elements of one operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    /// Any of them may go into any result.
    Reads,
    /// Each goes only into the element of the one output that has the same place in its buffer.
    ReadsInStep,
    Writes,
}

/// One operand of a dispatch. A binding may serve several, and cover more than they do.
pub(crate) struct Touch<B> {
    pub buffer: B,
    pub bytes: ByteSet,
    pub usage: Usage,
}

impl<B> Touch<B> {
    /// The same, with the buffer named in another way.
    pub(super) fn with<C>(&self, buffer: C) -> Touch<C> {
        Touch { buffer, bytes: self.bytes.clone(), usage: self.usage }
    }
}

/// If `dependencies` fail, so do `bytes`, except those that have been written again since.
#[derive(Clone)]
struct Mark {
    bytes: ByteSet,
    rewritten: Vec<ByteSet>,
    dependencies: Dependencies,
}

#[derive(Default)]
pub(super) struct Poison(Vec<Mark>);

impl Poison {
    /// Adds to `dependencies` those that the contents of `bytes` depend on.
    pub fn inherit(&mut self, bytes: &ByteSet, dependencies: &mut Dependencies) {
        self.forget_cleared();
        for mark in &self.0 {
            let most = if mark.dependencies.are_remote() { MAX_RUNS } else { usize::MAX };
            if !dependencies.includes(&mark.dependencies) && mark.bytes.meets(bytes, &mark.rewritten, most) {
                dependencies.extend(&mark.dependencies);
            }
        }
    }

    pub fn mark(&mut self, bytes: &ByteSet, dependencies: &Dependencies) {
        self.add(Mark { bytes: bytes.clone(), rewritten: Vec::new(), dependencies: dependencies.clone() });
    }

    fn add(&mut self, mark: Mark) {
        self.forget_cleared();
        match self.0.iter_mut().find(|known| known.bytes == mark.bytes && known.rewritten == mark.rewritten) {
            Some(known) => known.dependencies.extend(&mark.dependencies),
            None => self.0.push(mark),
        }
        // A browser settles nothing while a script runs, so a long loop would make each operation ever slower.
        if cfg!(target_family = "wasm") && self.0.len() > 1024 {
            let mut dependencies = Dependencies::default();
            self.0.drain(..).for_each(|mark| dependencies.extend(&mark.dependencies));
            self.mark(&ByteSet::all(), &dependencies);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn merge(&mut self, other: Poison) {
        other.0.into_iter().for_each(|mark| self.add(mark));
    }

    /// Ends the poison of `bytes`, and gives what to [`merge`](Self::merge) to undo that.
    pub fn clear(&mut self, bytes: &ByteSet) -> Poison {
        self.forget_cleared();
        let mut before = Poison::default();
        self.0.retain_mut(|mark| {
            if !mark.bytes.may_overlap(bytes) {
                return true;
            }
            before.0.push(mark.clone());
            if !mark.rewritten.iter_mut().any(|known| known == bytes || known.absorb(bytes)) {
                mark.rewritten.push(bytes.clone());
            }
            // A mark that is kept needlessly only takes room, so a brief look is enough.
            mark.bytes.meets(&ByteSet::all(), &mark.rewritten, 16)
        });
        before
    }

    fn forget_cleared(&mut self) {
        self.0.retain(|mark| !mark.dependencies.are_cleared());
    }
}

impl Buffer {
    /// Whether any of it comes from work that has failed, or that users' data may yet fail.
    pub fn may_hold_fault(&self) -> bool {
        self.poison().0.iter().any(|mark| !mark.dependencies.are_remote())
    }
}

/// Adds to `dependencies` those of what a dispatch reads in this way.
pub(super) fn inherit(touches: &[Touch<&Arc<Buffer>>], usage: Usage, dependencies: &mut Dependencies) {
    for input in touches.iter().filter(|touch| touch.usage == usage) {
        input.buffer.poison().inherit(&input.bytes, dependencies);
    }
}

/// Makes what a dispatch writes depend on `dependencies`, and each element on the one that is read in step with it.
pub(super) fn spread(touches: &[Touch<&Arc<Buffer>>], dependencies: &Dependencies) {
    let used = |usage: Usage| touches.iter().filter(move |touch| touch.usage == usage);
    for output in used(Usage::Writes) {
        for input in used(Usage::ReadsInStep).filter(|input| !input.buffer.is_same_memory(output.buffer)) {
            let mut marks = input.buffer.poison().0.clone();
            marks.retain(|mark| !dependencies.includes(&mark.dependencies));
            output.buffer.poison().merge(Poison(marks));
        }
        output.buffer.poison().mark(&output.bytes, dependencies);
    }
}
