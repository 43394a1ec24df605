//! Failures that no read has reported, which the next `synchronize` does.

use super::Device;
use super::status::{Dependencies, Status};
use crate::error::{Error, Result};

/// More failures than this are not kept, since only the first will be reported.
const MAX_FAILURES: usize = 256;

struct Entry {
    status: Status,
    /// What may be the cause of a failure, and then the status itself.
    dependencies: Dependencies,
    /// What a read reported while this was open. The pieces of one operation all fail with the same error.
    reported: Option<Error>,
}

impl Entry {
    fn is_over(&self) -> bool {
        let was_reported = |failure: Error| self.reported.as_ref().is_some_and(|known| known.is_same(&failure));
        matches!(self.status.outcome(), Some(Ok(()))) || self.dependencies.failure().is_some_and(was_reported)
    }
}

#[derive(Default)]
pub(super) struct Unreported(Vec<Entry>);

impl Unreported {
    pub fn watch(&mut self, status: &Status, causes: Dependencies) {
        if self.0.len() == self.0.capacity() {
            let mut failures = 0;
            self.0.retain(|entry| {
                let is_live = !entry.is_over();
                let has_failed = is_live && entry.dependencies.failure().is_some();
                failures += usize::from(has_failed);
                is_live && !(has_failed && failures > MAX_FAILURES)
            });
            self.0.reserve(self.0.len());
        }
        let mut dependencies = causes;
        dependencies.add(status);
        self.0.push(Entry { status: status.clone(), dependencies, reported: None });
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &Dependencies> {
        self.0.iter().map(|entry| &entry.dependencies)
    }

    /// The first failure. All must have been settled.
    pub fn report(self) -> Result<()> {
        self.0
            .iter()
            .filter(|entry| !entry.is_over())
            .map(|entry| entry.dependencies.report())
            .fold(Ok(()), Result::and)
    }
}

impl Device {
    /// Notes that the caller is about to be given this outcome.
    pub(super) fn reporting(&self, outcome: Result<()>) -> Result<()> {
        outcome.inspect_err(|error| {
            self.0.unreported.lock().0.retain_mut(|entry| {
                let is_over = entry.is_over();
                entry.reported = Some(error.clone());
                !is_over && !entry.is_over()
            });
        })
    }
}
