//! An adapter's tuned parameters on disk. docs/tuning.md gives the format.

use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use super::options::variable;
use super::{Device, DeviceInfo, Profile, TuningChoices};
use crate::error::{Result, ensure, error, warn};
use crate::{text_file, whole_file};

const FIRST_LINE: &str = "ndgpu tuning 1";
/// Its absence shows that a file was cut short.
const LAST_LINE: &str = "end";
const MAX_BYTES: u64 = 1 << 16;

/// What a file was measured on. It is stale for anything else.
fn setting(info: &DeviceInfo, profile: Profile) -> [(&'static str, String); 4] {
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    [
        ("adapter", one_line(&info.name)),
        ("backend", info.backend.to_string()),
        ("driver", one_line(&info.driver)),
        ("profile", profile.to_string()),
    ]
}

fn folder() -> Option<PathBuf> {
    match variable("NDGPU_TUNING") {
        Some(value) if value.eq_ignore_ascii_case("off") => None,
        Some(value) => Some(value.into()),
        None => usual_folder(),
    }
}

#[cfg(not(target_family = "wasm"))]
fn usual_folder() -> Option<PathBuf> {
    use etcetera::BaseStrategy;
    etcetera::choose_base_strategy().ok().map(|folders| folders.config_dir().join("ndgpu"))
}

#[cfg(target_family = "wasm")]
fn usual_folder() -> Option<PathBuf> {
    None
}

fn path(info: &DeviceInfo, profile: Profile) -> Option<PathBuf> {
    let name = info.name.to_ascii_lowercase();
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    Some(folder()?.join(format!("{:.80}-{}-{profile}.tuning", words.join("-"), info.backend)))
}

fn parse(text: &str, info: &DeviceInfo, profile: Profile) -> Result<TuningChoices> {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    ensure!(!text.contains(text_file::LOST), Format, "it is not UTF-8");
    ensure!(lines.next() == Some(FIRST_LINE), Format, "it does not start with {FIRST_LINE:?}");
    ensure!(lines.next_back() == Some(LAST_LINE), Format, "it is cut short");
    let mut entries = lines.map(|line| {
        let (name, value) = line.split_once('=').ok_or_else(|| error!(Format, "{line:?} is not `name = value`"))?;
        Ok((name.trim(), value.trim()))
    });
    for (name, now) in setting(info, profile) {
        let (found, then) = entries.next().unwrap_or(Ok(("", "")))?;
        ensure!(found == name, Format, "it does not name its {name}");
        ensure!(then == now, Format, "it was made for the {name} {then:?}, not {now:?}");
    }
    entries.try_fold(TuningChoices::default(), |choices, entry| entry.map(|(name, value)| choices.with(name, value)))
}

fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What `accept` makes of the adapter's file. One that is damaged or stale is ignored, with a warning.
pub(super) fn load<T>(
    info: &DeviceInfo,
    profile: Profile,
    accept: impl FnOnce(TuningChoices) -> Result<T>,
) -> Option<T> {
    // A browser has no files, and so need not download the decoder's tables.
    if cfg!(target_family = "wasm") {
        return None;
    }
    let path = path(info, profile)?;
    let accepted = match read(&path) {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return None,
        Err(cause) => Err(error!(Io, "{cause}")),
        Ok(bytes) => parse(&text_file::decode(&bytes), info, profile).and_then(accept),
    };
    accepted.map_err(|cause| warn(&format!("ignoring {}: {cause}. Run `ndgpu tune` again", path.display()))).ok()
}

impl Device {
    /// The file that devices on this adapter, with this profile, take their parameters from.
    pub fn tuning_path(&self) -> Result<PathBuf> {
        path(self.info(), self.profile())
            .ok_or_else(|| error!(Io, "there is no folder for tuning files: set NDGPU_TUNING to one"))
    }

    /// Writes [its choices](Self::tuning_choices) to [that file](Self::tuning_path).
    pub fn save_tuning(&self) -> Result<()> {
        let (path, setting) = (self.tuning_path()?, setting(self.info(), self.profile()));
        let entries = setting.iter().map(|(name, value)| (*name, value.as_str())).chain(self.tuning_choices().iter());
        let lines: String = entries.map(|(name, value)| format!("{name} = {value}\n")).collect();
        (path.parent().map_or(Ok(()), std::fs::create_dir_all))
            .and_then(|()| whole_file::write(&path, |file| write!(file, "{FIRST_LINE}\n{lines}{LAST_LINE}\n")))
            .map_err(|cause| error!(Io, "cannot write {}: {cause}", path.display()))
    }
}
