//! Help with names that are misspelled.

use crate::Error;
use crate::error::error;

/// The error for a name that is none of the `known` ones. It suggests the nearest.
pub(super) fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Error {
    let wanted: String = name.chars().take(100).flat_map(char::to_lowercase).collect();
    // The second measure favours a shared start, as in `len` for `length`.
    let likeness = |other: &S| {
        let other = other.as_ref().to_lowercase();
        strsim::normalized_damerau_levenshtein(&wanted, &other) + strsim::jaro_winkler(&wanted, &other)
    };
    match known.into_iter().min_by(|a, b| likeness(b).total_cmp(&likeness(a))) {
        Some(nearest) => error!(Value, "unknown {what} {name:?}; did you mean {:?}?", nearest.as_ref()),
        None => error!(Value, "unknown {what} {name:?}"),
    }
}
