//! A molecule's MP2 correlation energy, from PySCF's integrals and orbitals, beside PySCF's own answer.
//!
//! `cargo run --release --example mp2 [FOLDER]`. examples/data/README.md says what the folder holds.

mod energy;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

fn run() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or("examples/data/water-6-31g".into()));
    let device = ndgpu::default_device()?;
    let (computed, expected) = energy::computed_and_expected(&device, &folder)?;
    println!("device      {device}");
    println!("ndgpu       {computed:.14} hartree");
    println!("PySCF       {expected:.14} hartree");
    println!("difference  {:.1e}", (computed - expected).abs());
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
