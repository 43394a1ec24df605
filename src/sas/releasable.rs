//! What can be freed before its last handle is dropped.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::Result;
use crate::error::error;

pub(super) struct Releasable<T> {
    what: &'static str,
    content: Mutex<Option<Arc<T>>>,
}

impl<T> Releasable<T> {
    pub fn new(what: &'static str, content: T) -> Self {
        Self { what, content: Mutex::new(Some(Arc::new(content))) }
    }

    /// A call keeps what it got here, even if another thread releases it meanwhile.
    pub fn get(&self) -> Result<Arc<T>> {
        self.content.lock().clone().ok_or_else(|| error!(Destroyed, "the {} has been released", self.what))
    }

    pub fn release(&self) {
        let content = self.content.lock().take();
        drop(content);
    }
}
