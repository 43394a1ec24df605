//! What only the Python package can do, in a process of its own. `ndgpu/sas/_serve.py` is the other side.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use ndgpu::sas::{DataFile, External, Precision, ReadOptions};
use ndgpu::{Device, Error, ErrorKind, Result};
use serde_json::json;

const ADVICE: &str = "Python 3.11 with `pip install \"ndgpu[sas]\"`, which NDGPU_PYTHON can name";

/// The statuses of a message.
const DONE: u8 = 0;
const REFUSED: u8 = 1;
const WARNING: u8 = 3;

struct Helper(Child);

impl Helper {
    /// Starts a task, and gives its first answer. `None` if there is no Python, or it lacks the package.
    fn start(arguments: &[&OsStr], device: Option<&Device>) -> Option<(Self, Result<Vec<u8>>)> {
        let usual = if cfg!(windows) { "python" } else { "python3" };
        let mut command = Command::new(std::env::var_os("NDGPU_PYTHON").unwrap_or(usual.into()));
        // Without -P, Python would import files from the current folder.
        command.args(["-P", "-m", "ndgpu.sas._serve"]).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        if let Some(info) = device.map(Device::info) {
            command.env("NDGPU_BACKEND", info.backend.name()).env("NDGPU_DEVICE", &info.name);
        }
        let mut helper = Self(command.stderr(Stdio::null()).spawn().ok()?);
        let answer = helper.receive().ok()?;
        Some((helper, answer))
    }

    fn receive(&mut self) -> io::Result<Result<Vec<u8>>> {
        let (channel, mut status, mut length) = (self.0.stdout.as_mut().expect("it is piped"), [0], [0; 8]);
        channel.read_exact(&mut status).and_then(|()| channel.read_exact(&mut length))?;
        let mut contents = Vec::new();
        channel.take(u64::from_ne_bytes(length)).read_to_end(&mut contents)?;
        if status == [WARNING] {
            log::warn!("{}", String::from_utf8_lossy(&contents));
            return self.receive();
        }
        let kind = if status == [REFUSED] { ErrorKind::Value } else { ErrorKind::Io };
        Ok(if status == [DONE] { Ok(contents) } else { Err(Error::new(kind, String::from_utf8_lossy(&contents))) })
    }

    fn evaluate(&mut self, request: &[f64]) -> Result<Vec<f64>> {
        let mut message = [&[DONE][..], &(size_of_val(request) as u64).to_ne_bytes()].concat();
        message.extend(request.iter().flat_map(|number| number.to_ne_bytes()));
        let answer = self.0.stdin.as_mut().expect("it is piped").write_all(&message).and_then(|()| self.receive());
        let bytes = answer.map_err(|cause| Error::new(ErrorKind::Io, format!("the model's Python has ended: {cause}")));
        Ok(bytes??.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect())
    }
}

impl Drop for Helper {
    /// It ends when its input does.
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

/// One of sasmodels' models, or a plugin.
pub fn find_model(name: &str, precision: Precision, device: &Device) -> Result<External> {
    let arguments = ["model", name, &precision.to_string()].map(String::from);
    let Some((helper, answer)) = Helper::start(&arguments.each_ref().map(OsStr::new), Some(device)) else {
        let advice = format!("sasmodels' models and plugins need {ADVICE}");
        if name.ends_with(".py") {
            return Err(Error::new(ErrorKind::Io, advice));
        }
        let description = json!({ "unknown": { "known": [], "advice": format!(" ({advice})") } }).to_string();
        return Ok(External { description, evaluate: Box::new(|_| Ok(Vec::new())) });
    };
    let (description, helper) = (String::from_utf8_lossy(&answer?).into(), Mutex::new(helper));
    let evaluate = move |request: &[f64]| helper.lock().expect("it doesn't panic").evaluate(request);
    Ok(External { description, evaluate: Box::new(evaluate) })
}

/// A file of a format that the library doesn't read.
pub fn read_data(path: &Path, format: &str, options: &ReadOptions) -> Result<DataFile> {
    let unit = options.q_unit.map_or(String::new(), |unit| unit.per_centimetre().to_string());
    let fail = |cause: String| Error::new(ErrorKind::Io, format!("cannot read {}: {cause}", path.display()));
    let started = Helper::start(&["data".as_ref(), path.as_ref(), unit.as_ref()], None);
    let (_helper, answer) = started.ok_or_else(|| fail(format!("{format} needs {ADVICE}")))?;
    serde_json::from_slice(&answer?).map(DataFile::of).map_err(|cause| fail(cause.to_string()))
}
