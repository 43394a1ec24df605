//! Names in messages: help with those that are misspelled, and options as the command spells them.

use crate::Error;
use crate::error::error;

/// Of a possible 2. Slips of a letter or two score above it, and so does a name's start, but unrelated names below.
const ALIKE: f64 = 1.3;
const MOST_LISTED: usize = 40;

/// The options that messages about data files advise, in backticks.
const OPTIONS: [&str; 6] = ["q_unit", "columns", "decimal", "skip_bad_rows", "dataset", "joint"];

/// A message about a data file, with `--q-unit` for `q_unit` and so on.
#[doc(hidden)]
pub fn with_flags(message: &str) -> String {
    let flag = |text: String, name: &&str| text.replace(&format!("`{name}`"), &format!("--{}", name.replace('_', "-")));
    OPTIONS.iter().fold(message.into(), flag)
}

/// The error for a name that is none of the `known` ones. It suggests one that is near, or else lists them.
pub(super) fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Error {
    let wanted: String = name.chars().take(100).flat_map(char::to_lowercase).collect();
    // The second measure favours a shared start, as in `len` for `length`.
    let likeness = |other: &S| {
        let other = other.as_ref().to_lowercase();
        strsim::normalized_damerau_levenshtein(&wanted, &other) + strsim::jaro_winkler(&wanted, &other)
    };
    let known: Vec<S> = known.into_iter().collect();
    match known.iter().min_by(|a, b| likeness(b).total_cmp(&likeness(a))) {
        Some(near) if likeness(near) >= ALIKE => {
            error!(Value, "unknown {what} {name:?}; did you mean {:?}?", near.as_ref())
        }
        Some(_) => {
            let more = (known.len() > MOST_LISTED).then_some("…");
            let listed: Vec<&str> = known.iter().take(MOST_LISTED).map(S::as_ref).chain(more).collect();
            error!(Value, "unknown {what} {name:?}; write one of {}", listed.join(", "))
        }
        None => error!(Value, "unknown {what} {name:?}"),
    }
}
