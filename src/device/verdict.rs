//! Poison: whether the work behind a buffer's contents succeeded.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use crate::error::{Error, Result, error};

/// The outcome of a batch, of a dispatch that can fault, or of a mapping. It may not be known yet.
#[derive(Clone, Default)]
pub(super) struct Verdict(Arc<OnceLock<Result<()>>>);

impl Verdict {
    /// The first outcome stands.
    pub fn settle(&self, outcome: Result<()>) {
        self.0.get_or_init(|| outcome);
    }

    pub fn outcome(&self) -> Option<&Result<()>> {
        self.0.get()
    }
}

/// Settles a verdict as failed if it is dropped first, so that no reader waits for a callback that never comes.
pub(super) struct Promise(pub Verdict);

impl Drop for Promise {
    fn drop(&mut self) {
        if self.0.outcome().is_none() {
            self.0.settle(Err(error!(DeviceLost, "the device was lost before it finished the work")));
        }
    }
}

/// The verdicts that some contents depend on, less those known to be good.
#[derive(Clone, Default)]
pub(super) struct Doubts(SmallVec<[Verdict; 2]>);

impl Doubts {
    pub fn add(&mut self, verdict: &Verdict) {
        if !self.0.iter().any(|known| Arc::ptr_eq(&known.0, &verdict.0)) {
            self.0.push(verdict.clone());
        }
    }

    pub fn extend(&mut self, other: &Doubts) {
        other.0.iter().for_each(|verdict| self.add(verdict));
        // One failure is enough, so the list stays short however long poison spreads.
        let mut failed = false;
        self.0.retain(|verdict| match verdict.outcome() {
            None => !failed,
            Some(Ok(())) => false,
            Some(Err(_)) => !std::mem::replace(&mut failed, true),
        });
    }

    pub fn failure(&self) -> Option<Error> {
        self.0.iter().find_map(|verdict| verdict.outcome()?.clone().err())
    }

    pub fn are_settled(&self) -> bool {
        self.failure().is_some() || self.0.iter().all(|verdict| verdict.outcome().is_some())
    }
}
