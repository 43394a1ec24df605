//! Places in users' text, for error messages.

use std::sync::Arc;

use crate::error::Error;

#[derive(Clone)]
pub(super) struct Origin {
    pub text: Arc<str>,
    pub offset: usize,
}

impl Origin {
    pub fn blame(&self, error: Error) -> Error {
        error.at(&self.text, self.offset)
    }
}
