//! The arrays that a subcommand reads, and where its result goes.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use clap::{Arg, ArgMatches, arg, value_parser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ndgpu::{Array, Device, ErrorKind, Expr, Scalar};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::print;

pub struct Input<'a> {
    /// What the library's messages call it.
    pub name: String,
    pub path: &'a Path,
    pub array: Array,
}

impl<'a> Input<'a> {
    pub fn load(device: &Device, name: String, path: &'a Path) -> Result<Self> {
        Ok(Self { name, path, array: device.load_with(path, progress("loading", path))? })
    }

    pub fn describe(&self) -> String {
        format!("{} is {}, {}", self.name, self.path.display(), print::summary(&self.array))
    }
}

/// Draws a bar for a large file on standard error, if that is a terminal.
fn progress(doing: &str, path: &Path) -> impl FnMut(u64, u64) + use<> {
    const LARGE_FILE: u64 = 64 << 20;
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}").expect("the template is valid");
    let (message, mut bar) = (format!("{doing} {}", path.display()), None);
    move |done, total| {
        if total >= LARGE_FILE {
            let start = || ProgressBar::new(total).with_style(style.clone()).with_message(message.clone());
            bar.get_or_insert_with(|| start().with_finish(ProgressFinish::AndClear)).set_position(done);
        }
    }
}

/// The number that stands in a file's place.
pub fn number(text: &str) -> Option<Scalar> {
    Expr::parse(text).ok()?.as_constant()
}

/// Names the files in an error that is about their shapes or dtypes.
pub fn blame(error: ndgpu::Error, inputs: &[Input]) -> anyhow::Error {
    match error.kind() {
        ErrorKind::Shape | ErrorKind::DType | ErrorKind::Index => {
            anyhow!("{error} [{}]", inputs.iter().map(Input::describe).collect::<Vec<_>>().join("; "))
        }
        _ => error.into(),
    }
}

/// Runs `saves`, and prints what they put in their report. Their files appear only if all of that succeeds, and a
/// signal that ends the process meanwhile leaves no draft.
pub fn save_all(out: &mut dyn Write, saves: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
    end_cleanly_on_signals()?;
    ndgpu::write_together(|| {
        let mut report = Vec::new();
        saves(&mut report)?;
        Ok(print_all(out, &report)?)
    })
}

/// A reader that has gone, such as `head`, is no reason to lose the files.
pub fn print_all(out: &mut dyn Write, text: &[u8]) -> io::Result<()> {
    match out.write_all(text).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        printed => printed,
    }
}

fn end_cleanly_on_signals() -> io::Result<()> {
    let received = Arc::new(AtomicUsize::new(0));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, received.clone(), signal as usize)?;
    }
    // A handler may not take locks, and the main thread may be in a long write.
    let watch = move || loop {
        match received.load(Ordering::Relaxed) {
            0 => std::thread::sleep(Duration::from_millis(10)),
            signal => drop(ndgpu::abandon_writes(|| signal_hook::low_level::emulate_default_handler(signal as i32))),
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

pub enum Output<'a> {
    Print,
    Npy(&'a Path),
    Png(&'a Path),
}

impl<'a> Output<'a> {
    pub fn option() -> Arg {
        arg!(-o --output <FILE>)
            .help("Write the result to a .npy file, or draw a 2-D result as a .png [default: print it]")
            .value_parser(value_parser!(PathBuf))
    }

    /// Refuses what it can now, so that a long computation is not lost to a mistyped path.
    pub fn chosen(arguments: &'a ArgMatches) -> Result<Vec<Self>> {
        let paths: Vec<&PathBuf> = arguments.get_many("output").unwrap_or_default().collect();
        ndgpu::ensure_writable(&paths)?;
        paths.into_iter().map(|path| Self::file(path)).collect()
    }

    fn file(path: &'a Path) -> Result<Self> {
        let shown = path.display();
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("png") => Ok(Self::Png(path)),
            Some("npy") | None => Ok(Self::Npy(path)),
            Some(other) => bail!("cannot write {shown}: the formats are .npy and .png, not .{other}"),
        }
    }

    pub fn write(&self, result: &Array, out: &mut dyn Write) -> Result<()> {
        match self {
            Self::Print => writeln!(out, "{}", print::values(result)?)?,
            Self::Npy(path) => result.save_with(path, progress("saving", path))?,
            Self::Png(path) => {
                let (low, high) = result.save_png(path)?.into_inner();
                writeln!(out, "{}: from {low:.5e} (purple) to {high:.5e} (yellow)", path.display())?;
            }
        }
        Ok(())
    }
}
