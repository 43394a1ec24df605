//! JSON files that name their format and its version.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::Result;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: String,
    version: u32,
    #[serde(flatten)]
    contents: T,
}

pub fn to_json(format: &str, version: u32, contents: &impl Serialize) -> String {
    let stored = Stored { format: format.into(), version, contents };
    serde_json::to_string_pretty(&stored).expect("its keys are text") + "\n"
}

/// `thing` says in words what the format holds.
pub fn from_json<T: DeserializeOwned>(text: &str, wanted: &str, latest: u32, thing: &str) -> Result<T> {
    let unreadable = |cause| failure!(Format, "this is not {thing}: {cause}");
    let Stored::<serde_json::Value> { format, version, contents } = serde_json::from_str(text).map_err(unreadable)?;
    if format != wanted || version > latest {
        return Err(failure!(
            Format,
            "it is {format:?} version {version}, and this ndgpu reads {wanted:?} up to {latest}"
        ));
    }
    serde_json::from_value(contents).map_err(unreadable)
}

pub fn load<T>(path: &Path, read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let bytes = std::fs::read(path).map_err(|cause| failure!(Io, "{cause}"));
    let found = bytes.and_then(|bytes| read(&crate::text_file::decode(&bytes)));
    found.map_err(|error| error.during(&format!("cannot read {}", path.display())))
}

/// JSON has null in place of NaN.
pub fn number_or_nan<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(f64::NAN))
}

pub fn matrix_or_nan<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Vec<f64>>, D::Error> {
    let rows = Vec::<Vec<Option<f64>>>::deserialize(deserializer)?;
    Ok(rows.iter().map(|row| row.iter().map(|entry| entry.unwrap_or(f64::NAN)).collect()).collect())
}

pub fn vector_or_nan<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
    Ok(Vec::<Option<f64>>::deserialize(deserializer)?.iter().map(|entry| entry.unwrap_or(f64::NAN)).collect())
}
