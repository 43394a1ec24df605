//! Turns the bytes of any file that users write into text.

use std::borrow::Cow;

/// What stands for bytes that are not UTF-8, such as Latin-1's Å.
pub(crate) const LOST: char = char::REPLACEMENT_CHARACTER;

/// UTF-8, or UTF-16 after a byte-order mark.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
