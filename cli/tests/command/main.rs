//! The `ndgpu` binary, run as a user runs it.

mod bench;
mod devices;
mod einsum;
mod fit;
mod output;
mod stencil;
mod tune;

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use ndgpu::{Array, Element};

/// A folder to run the command in.
struct Folder(temp_dir::TempDir);

struct Outcome {
    status: Option<i32>,
    stdout: String,
    /// The command's own lines on standard error. Drivers print there too.
    messages: Vec<String>,
}

impl Folder {
    fn new() -> Self {
        Self(temp_dir::TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn with<T: Element>(self, name: &str, values: &[T], shape: &[usize]) -> Self {
        ndgpu::default_device().unwrap().array(values, shape).unwrap().save(self.path(name)).unwrap();
        self
    }

    fn load(&self, name: &str) -> Array {
        ndgpu::default_device().unwrap().load(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        // Prebuilt tests are told where the binary has gone.
        let binary = std::env::var_os("NDGPU_TEST_COMMAND").unwrap_or(env!("CARGO_BIN_EXE_ndgpu").into());
        let mut command = Command::new(binary);
        command.args(arguments).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    /// What a run that succeeds without a warning prints.
    #[track_caller]
    fn prints(&self, arguments: &[&str]) -> String {
        let outcome = run(&mut self.command(arguments));
        assert_eq!((outcome.status, outcome.messages), (Some(0), vec![]));
        outcome.stdout
    }

    /// The run must fail with one line that has all these words, print nothing and change no file.
    #[track_caller]
    fn refuses(&self, arguments: &[&str], words: &[&str]) {
        let before = self.contents();
        let Outcome { status, stdout, messages } = run(&mut self.command(arguments));
        assert_eq!((status, stdout.as_str(), messages.len()), (Some(1), "", 1), "{arguments:?}: {messages:?}");
        assert!(words.iter().all(|word| messages[0].contains(word)), "expected {words:?} in: {}", messages[0]);
        assert_eq!(self.contents(), before);
    }

    fn contents(&self) -> std::collections::BTreeMap<OsString, Vec<u8>> {
        let entries = fs::read_dir(self.0.path()).unwrap().map(Result::unwrap);
        entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
    }
}

fn run(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    let is_ours = |line: &&str| line.starts_with("ndgpu:") || line.contains("panicked");
    Outcome {
        status: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into(),
        messages: stderr.lines().filter(is_ours).map(String::from).collect(),
    }
}

fn count(length: u16) -> Vec<f64> {
    (0..length).map(f64::from).collect()
}
