//! Whether work succeeded, which is known only some time after it is recorded.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use crate::error::{Error, Result, error};

/// The outcome of a batch, of a dispatch that can fault, or of a mapping. It may not be known yet.
#[derive(Clone, Default)]
pub(super) struct Status(Arc<State>);

#[derive(Default)]
struct State {
    outcome: OnceLock<Result<()>>,
    /// Whether a failure is [harmless](Error::harmless), and so counts as a success once it has been reported.
    is_harmless: bool,
    /// Whether it is that of a dispatch, which users' data can fail.
    is_fault: bool,
    is_excused: AtomicBool,
    #[cfg(target_family = "wasm")]
    waiting: parking_lot::Mutex<Vec<std::task::Waker>>,
}

impl Status {
    pub fn of_fault(is_harmless: bool) -> Self {
        Self(Arc::new(State { is_harmless, is_fault: true, ..State::default() }))
    }

    /// The first outcome stands.
    pub fn settle(&self, outcome: Result<()>) {
        self.0.outcome.get_or_init(|| outcome);
        #[cfg(target_family = "wasm")]
        self.0.waiting.lock().drain(..).for_each(std::task::Waker::wake);
    }

    pub fn outcome(&self) -> Option<&Result<()>> {
        if self.0.is_excused.load(Ordering::Relaxed) { Some(&Ok(())) } else { self.0.outcome.get() }
    }
}

/// Settles a status as failed if it is dropped first, so that no reader waits for a callback that never comes.
pub(super) struct Promise(pub Status);

impl Drop for Promise {
    fn drop(&mut self) {
        if self.0.outcome().is_none() {
            self.0.settle(Err(error!(DeviceLost, "the device was lost before it finished the work")));
        }
    }
}

/// The statuses that some contents depend on, less those known to be good.
#[derive(Clone, Default)]
pub(super) struct Dependencies(SmallVec<[Status; 2]>);

impl From<&Status> for Dependencies {
    fn from(status: &Status) -> Self {
        Self(smallvec::smallvec![status.clone()])
    }
}

impl Dependencies {
    fn has(&self, status: &Status) -> bool {
        self.0.iter().any(|known| Arc::ptr_eq(&known.0, &status.0))
    }

    pub fn add(&mut self, status: &Status) {
        if !self.has(status) {
            self.0.push(status.clone());
        }
    }

    /// Whether `other` would add nothing.
    pub fn includes(&self, other: &Dependencies) -> bool {
        other.0.iter().all(|status| matches!(status.outcome(), Some(Ok(()))) || self.has(status))
    }

    pub fn extend(&mut self, other: &Dependencies) {
        other.0.iter().for_each(|status| self.add(status));
        // One failure is enough, so the list stays short however long poison spreads. A harmless one will be excused,
        // and must not stand for any other kind.
        let mut failed = [false; 2];
        self.0.retain(|status| match status.outcome() {
            None => !failed[0],
            Some(Ok(())) => false,
            Some(Err(_)) => !std::mem::replace(&mut failed[usize::from(status.0.is_harmless)], true),
        });
        // A browser settles nothing while a script runs, so a long loop would make the list ever longer.
        #[cfg(target_family = "wasm")]
        if self.0.len() > 16 {
            let all = std::mem::take(self);
            for is_harmless in [false, true] {
                let (joint, mut parts) = (Status::of_fault(is_harmless), all.clone());
                parts.0.retain(|status| status.0.is_harmless == is_harmless);
                joint.settle_later(parts.outcome());
                self.0.push(joint);
            }
        }
    }

    /// Whether all that is still open is that batches will be accepted.
    pub fn are_remote(&self) -> bool {
        self.0.iter().all(|status| status.outcome().map_or(!status.0.is_fault, Result::is_ok))
    }

    pub fn failure(&self) -> Option<Error> {
        self.0.iter().find_map(|status| status.outcome()?.clone().err())
    }

    /// The first failure, for a user to see. If it is harmless, that is the end of it.
    pub fn report(&self) -> Result<()> {
        let Some(failure) = self.failure() else { return Ok(()) };
        for status in self.0.iter().filter(|status| status.0.is_harmless && failure.is_harmless()) {
            status.0.is_excused.fetch_or(status.outcome().is_some(), Ordering::Relaxed);
        }
        Err(failure)
    }

    pub fn are_cleared(&self) -> bool {
        self.0.iter().all(|status| matches!(status.outcome(), Some(Ok(()))))
    }

    /// Awaits the first failure, if there is one.
    #[cfg(target_family = "wasm")]
    pub async fn outcome(self) -> Result<()> {
        use std::task::Poll;
        for status in self.0 {
            let settled = std::future::poll_fn(|context| match status.outcome() {
                Some(outcome) => Poll::Ready(outcome.clone()),
                None => {
                    status.0.waiting.lock().push(context.waker().clone());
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
            let first_bad = self.0.iter().map(Status::outcome).find(|outcome| !matches!(outcome, Some(Ok(()))));
            return !matches!(first_bad, Some(None));
        }
        self.0.iter().all(|status| status.outcome().is_some())
    }
}
