//! Places in users' text, for error messages.

use std::sync::Arc;

use crate::error::Error;

/// How many characters of a long line are shown on either side of the place.
const CONTEXT: usize = 80;

#[derive(Clone)]
pub(super) struct Origin {
    pub text: Arc<str>,
    pub offset: usize,
}

impl Origin {
    pub fn blame(&self, error: Error) -> Error {
        locate(&self.text, self.offset, error)
    }
}

/// Adds the line and column of a byte of `text` to an error, and shows that line with a mark under the place.
pub(crate) fn locate(text: &str, offset: usize, error: Error) -> Error {
    let (before, after) = text.split_at(text.floor_char_boundary(offset.min(text.trim_end().len())));
    let line = before.matches('\n').count() + 1;
    let start = before.rsplit('\n').next().unwrap_or_default();
    let column = start.chars().count() + 1;

    let hidden = (column - 1).saturating_sub(CONTEXT);
    let left = start.chars().skip(hidden);
    let right = after.lines().next().unwrap_or_default().chars().take(CONTEXT);
    let shown: String = left.chain(right).map(|symbol| if symbol.is_control() { ' ' } else { symbol }).collect();
    let width = column - hidden;
    let message = format!("line {line}, column {column}: {error}\n    {shown}\n    {:>width$}", "^");
    error.placed(offset, message)
}

impl Error {
    /// Adds the line and column of a byte of `text` to the message, and shows that line with a mark under the place.
    #[must_use]
    pub fn at(self, text: &str, offset: usize) -> Self {
        locate(text, offset, self)
    }
}
