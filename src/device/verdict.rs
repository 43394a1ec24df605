//! Poison: whether the work behind a buffer's contents succeeded.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use crate::error::{Error, Result, error};

/// The outcome of a batch, of a dispatch that can fault, or of a mapping. It may not be known yet.
#[derive(Clone, Default)]
pub(super) struct Verdict(Arc<State>);

#[derive(Default)]
struct State {
    outcome: OnceLock<Result<()>>,
    #[cfg(target_family = "wasm")]
    waiting: parking_lot::Mutex<Vec<std::task::Waker>>,
}

impl Verdict {
    /// The first outcome stands.
    pub fn settle(&self, outcome: Result<()>) {
        self.0.outcome.get_or_init(|| outcome);
        #[cfg(target_family = "wasm")]
        self.0.waiting.lock().drain(..).for_each(std::task::Waker::wake);
    }

    pub fn outcome(&self) -> Option<&Result<()>> {
        self.0.outcome.get()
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

impl From<&Verdict> for Doubts {
    fn from(verdict: &Verdict) -> Self {
        Self(smallvec::smallvec![verdict.clone()])
    }
}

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
        // A browser settles nothing while a script runs, so a long loop would make the list ever longer.
        #[cfg(target_family = "wasm")]
        if self.0.len() > 16 {
            let all = Verdict::default();
            all.settle_later(std::mem::replace(self, Self::from(&all)).outcome());
        }
    }

    pub fn failure(&self) -> Option<Error> {
        self.0.iter().find_map(|verdict| verdict.outcome()?.clone().err())
    }

    pub fn are_cleared(&self) -> bool {
        self.0.iter().all(|verdict| matches!(verdict.outcome(), Some(Ok(()))))
    }

    /// Awaits the first failure, if there is one.
    #[cfg(target_family = "wasm")]
    pub async fn outcome(self) -> Result<()> {
        use std::task::Poll;
        for verdict in self.0 {
            let settled = std::future::poll_fn(|context| match verdict.outcome() {
                Some(outcome) => Poll::Ready(outcome.clone()),
                None => {
                    verdict.0.waiting.lock().push(context.waker().clone());
                    Poll::Pending
                }
            });
            settled.await?;
        }
        Ok(())
    }

    pub fn are_settled(&self) -> bool {
        if cfg!(target_family = "wasm") {
            // A cause comes before the refusal that it leads to, but a browser may report it later.
            let first_bad = self.0.iter().map(Verdict::outcome).find(|outcome| !matches!(outcome, Some(Ok(()))));
            return !matches!(first_bad, Some(None));
        }
        self.failure().is_some() || self.0.iter().all(|verdict| verdict.outcome().is_some())
    }
}
