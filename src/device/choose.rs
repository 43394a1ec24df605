//! Choosing one device from a list.

use std::fmt;
use std::io::{BufRead, Write};

use super::{Backend, DeviceInfo};
use crate::error::{Error, error, warn};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Wanted {
    Index(usize),
    Name(String),
    /// An index if it is one in the list, and otherwise part of a name, as "4090" is.
    IndexOrName(String),
}

impl Wanted {
    fn find(&self, devices: &[DeviceInfo]) -> Option<usize> {
        match self {
            Self::Index(index) => (*index < devices.len()).then_some(*index),
            Self::Name(part) => devices.iter().position(|info| info.name.to_lowercase().contains(&part.to_lowercase())),
            Self::IndexOrName(text) => match text.parse::<i64>() {
                Ok(index) if index < 100 => Self::Index(index.try_into().ok()?).find(devices),
                _ => Self::Name(text.clone()).find(devices),
            },
        }
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => index.fmt(f),
            Self::Name(text) | Self::IndexOrName(text) => write!(f, "{text:?}"),
        }
    }
}

pub(super) struct Terminal<'a> {
    pub input: &'a mut dyn BufRead,
    pub output: &'a mut dyn Write,
}

/// The index of the device to use, in a list that is not empty.
pub(super) fn choose(devices: &[DeviceInfo], wanted: Option<&Wanted>, terminal: Option<Terminal>) -> usize {
    if let Some(index) = wanted.and_then(|wanted| wanted.find(devices)) {
        return index;
    }
    if let Some(Ok(Some(index))) = terminal.map(|terminal| ask(devices, wanted, terminal)) {
        return index;
    }
    if let Some(wanted) = wanted {
        warn(&format!("there is no device {wanted} among the {} found; using {}", devices.len(), devices[0]));
    }
    0
}

fn ask(devices: &[DeviceInfo], wanted: Option<&Wanted>, terminal: Terminal) -> std::io::Result<Option<usize>> {
    let Terminal { input, output } = terminal;
    if let Some(wanted) = wanted {
        writeln!(output, "There is no device {wanted}.")?;
    }
    for (index, info) in devices.iter().enumerate() {
        writeln!(output, "  {index}: {info}")?;
    }
    loop {
        write!(output, "Choose a device, 0 to {} [0]: ", devices.len() - 1)?;
        output.flush()?;
        let mut answer = String::new();
        if input.read_line(&mut answer)? == 0 {
            return Ok(None);
        }
        if let Some(index) = Wanted::IndexOrName(answer.trim().into()).find(devices) {
            return Ok(Some(index));
        }
    }
}

const WHAT_TO_INSTALL: &str = if cfg!(target_os = "macos") {
    "ndgpu needs a Mac that supports Metal"
} else if cfg!(windows) {
    "install your GPU's driver, with Direct3D 12 or Vulkan"
} else {
    "install your GPU's Vulkan driver, or a software one: on Debian or Ubuntu, \
     `apt install mesa-vulkan-drivers libvulkan1`"
};

pub(super) fn none_found(backend: Backend, others: &[DeviceInfo]) -> Error {
    if others.is_empty() {
        return error!(Device, "no GPU or software adapter was found; {WHAT_TO_INSTALL}");
    }
    let others: Vec<_> = others.iter().map(DeviceInfo::to_string).collect();
    error!(Device, "the {backend} backend has no device here; there is {}", others.join(", and "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DeviceKind;

    fn two_devices() -> [DeviceInfo; 2] {
        ["Arc A770 (rev 7)", "GeForce RTX 4090"].map(|name| DeviceInfo {
            name: name.into(),
            backend: Backend::Vulkan,
            kind: DeviceKind::Discrete,
            driver: String::new(),
            subgroup_size: None,
            native_f64: true,
            memory: None,
        })
    }

    fn answer(wanted: Option<Wanted>, typed: &str) -> (usize, String) {
        let mut shown = Vec::new();
        let terminal = Terminal { input: &mut typed.as_bytes(), output: &mut shown };
        (choose(&two_devices(), wanted.as_ref(), Some(terminal)), String::from_utf8(shown).unwrap())
    }

    #[test]
    fn text_is_an_index_or_part_of_a_name() {
        let find = |text: &str| Wanted::IndexOrName(text.into()).find(&two_devices());
        assert_eq!([find("1"), find("geforce"), find("4090")], [Some(1); 3]);
        assert_eq!([find("7"), find("-1"), find("radeon")], [None; 3]);
    }

    #[test]
    fn a_terminal_is_asked_only_for_a_missing_or_invalid_choice() {
        assert_eq!(answer(Some(Wanted::Index(1)), "0\n"), (1, String::new()));
        let (chosen, shown) = answer(Some(Wanted::Index(5)), "9\nnonsense\n1\n");
        assert_eq!((chosen, shown.matches("Choose").count()), (1, 3));
        assert!(shown.contains("no device 5") && shown.contains("1: GeForce"));
        assert_eq!([answer(None, "1\n").0, answer(None, "\n").0, answer(None, "").0], [1, 0, 0]);
    }

    #[test]
    fn with_no_device_the_error_says_what_to_do() {
        assert!(none_found(Backend::Auto, &[]).to_string().contains(WHAT_TO_INSTALL));
        assert!(none_found(Backend::Cpu, &two_devices()).to_string().contains("GeForce"));
    }
}
