//! The `--timings` option.

use std::io::Write;

use clap::{Arg, ArgMatches, arg};
use ndgpu::{Device, Result};

pub fn option() -> Arg {
    arg!(--timings "Print each kernel's time and the memory in use, on standard error")
}

pub fn if_asked<T>(arguments: &ArgMatches, device: &Device, work: impl FnOnce() -> Result<T>) -> Result<T> {
    if !arguments.get_flag("timings") {
        return work();
    }
    let (timings, value) = device.time_kernels(work)?;
    // If standard error is closed, there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{timings}");
    Ok(value)
}
