//! Reports of how far a fit has come, and the wish to stop it.

use std::cell::Cell;
use std::ops::ControlFlow;

/// How far a fit has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The steps that are done, from all the starts. Each call of a likelihood is one.
    pub steps: usize,
    /// The least cost so far.
    pub cost: f64,
}

const NONE_YET: Progress = Progress { steps: 0, cost: f64::INFINITY };

/// Reports all the descents of a fit as one. Once the listener has asked to stop, it hears no more.
pub struct Monitor<'a> {
    listener: &'a dyn Fn(Progress) -> ControlFlow<()>,
    so_far: Cell<Progress>,
    is_stopped: Cell<bool>,
}

impl<'a> Monitor<'a> {
    pub fn new(listener: &'a dyn Fn(Progress) -> ControlFlow<()>) -> Self {
        Self { listener, so_far: Cell::new(NONE_YET), is_stopped: Cell::new(false) }
    }

    /// Tells of so many more steps, and of a cost that they reached.
    pub fn advance(&self, steps: usize, cost: f64) -> ControlFlow<()> {
        let before = self.so_far();
        self.so_far.set(Progress { steps: before.steps + steps, cost: before.cost.min(cost) });
        self.is_stopped.set(self.is_stopped() || (self.listener)(self.so_far()).is_break());
        if self.is_stopped() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn so_far(&self) -> Progress {
        self.so_far.get()
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.get()
    }

    /// Starts again from nothing, after costs that were only rough.
    #[cfg(feature = "sas")]
    pub fn reset(&self) {
        self.so_far.set(NONE_YET);
    }
}
