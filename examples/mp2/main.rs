//! A molecule's MP2 correlation energy, from PySCF's integrals and orbitals, beside PySCF's own answer.
//!
//! `cargo run --release --example mp2 [FOLDER]`. examples/data/README.md says what the folder holds.

mod energy;

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or("examples/data/water-6-31g".into()));
    let device = ndgpu::default_device().map_err(|error| error.to_string())?;
    let (computed, expected) = energy::computed_and_expected(&device, &folder).map_err(|error| error.to_string())?;
    println!("device      {device}");
    println!("ndgpu       {computed:.14} hartree");
    println!("PySCF       {expected:.14} hartree");
    println!("difference  {:.1e}", (computed - expected).abs());
    Ok(())
}
