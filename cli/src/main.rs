//! The `ndgpu` command.

mod bench;
mod devices;
mod einsum;
mod files;
mod fit;
mod fit_batch;
mod fit_options;
mod print;
mod python;
mod stencil;
mod timings;
mod tune;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, Command};

fn command() -> Command {
    Command::new("ndgpu")
        .about("Einsum and stencils over .npy files, and scattering fits, on any GPU")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommands([
            devices::command(),
            einsum::command(),
            stencil::command(),
            fit_options::command(),
            bench::command(),
            tune::command(),
        ])
        .subcommand_required(true)
        .arg_required_else_help(true)
        .next_help_heading("Choosing a device")
        .args(devices::options())
}

fn run(arguments: &ArgMatches, out: &mut dyn Write) -> Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    match arguments.subcommand() {
        Some(("devices", arguments)) => devices::run(arguments, out),
        Some(("einsum", arguments)) => einsum::run(arguments, out),
        Some(("stencil", arguments)) => stencil::run(arguments, out),
        Some(("fit", arguments)) => fit::run(arguments, out).map(|ended| status = ended),
        Some(("bench", arguments)) => bench::run(arguments, out),
        Some(("tune", arguments)) => tune::run(arguments, out),
        _ => unreachable!("clap requires one of the subcommands"),
    }?;
    out.flush()?;
    Ok(status)
}

fn main() -> ExitCode {
    if log::set_logger(&Warnings).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
    match run(&command().get_matches(), &mut io::stdout().lock()) {
        Ok(status) => status,
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            report("error", &format!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// One line on standard error, whatever a file's name or a driver's message holds.
fn report(level: &str, message: &str) {
    // If standard error is closed, there is nobody to tell.
    let _ = writeln!(io::stderr(), "ndgpu: {level}: {}", message.replace(char::is_control, " "));
}

/// Shows ndgpu's warnings. wgpu's are mostly about backends that it probed and that nobody asked for.
struct Warnings;

impl log::Log for Warnings {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("ndgpu")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            report("warning", &record.args().to_string());
        }
    }

    fn flush(&self) {}
}
