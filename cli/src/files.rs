//! The arrays that a subcommand reads, and where its result goes.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use clap::{Arg, ArgMatches, arg, value_parser};
use ndgpu::{Array, Device, ErrorKind, Expr, Scalar};

use crate::print;

pub struct Input<'a> {
    /// What the library's messages call it.
    pub name: String,
    pub path: &'a Path,
    pub array: Array,
}

impl<'a> Input<'a> {
    pub fn load(device: &Device, name: String, path: &'a Path) -> Result<Self> {
        Ok(Self { name, path, array: device.load(path)? })
    }

    pub fn describe(&self) -> String {
        format!("{} is {}, {}", self.name, self.path.display(), print::summary(&self.array))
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

/// Refuses a path that is a folder, or is in none.
pub fn ensure_writable(path: &Path) -> Result<()> {
    let shown = path.display();
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(folder.is_dir(), "cannot write {shown}: there is no folder {}", folder.display());
    ensure!(!path.is_dir(), "cannot write {shown}: it is a folder");
    Ok(())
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
    pub fn chosen(arguments: &'a ArgMatches) -> Result<Self> {
        arguments.get_one::<PathBuf>("output").map_or(Ok(Self::Print), |path| Self::file(path))
    }

    pub fn file(path: &'a Path) -> Result<Self> {
        let shown = path.display();
        ensure_writable(path)?;
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("png") => Ok(Self::Png(path)),
            Some("npy") | None => Ok(Self::Npy(path)),
            Some(other) => bail!("cannot write {shown}: the formats are .npy and .png, not .{other}"),
        }
    }

    pub fn write(&self, result: &Array, out: &mut dyn Write) -> Result<()> {
        match self {
            Self::Print => writeln!(out, "{}", print::values(result)?)?,
            Self::Npy(path) => result.save(path)?,
            Self::Png(path) => {
                let (low, high) = result.save_png(path)?.into_inner();
                writeln!(out, "{}: from {low:.5e} (purple) to {high:.5e} (yellow)", path.display())?;
            }
        }
        Ok(())
    }
}
