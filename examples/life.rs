//! Conway's Life from the R-pentomino, as a stencil in text over a field of bytes.
//!
//! `cargo run --release --features png --example life [PICTURE]`

use std::path::PathBuf;
use std::process::ExitCode;

use ndgpu::stencil::{Mode, create_stepper, parse_updates};
use ndgpu::{DType, Result, args, s};

const GENERATIONS: u64 = 400;
const RULE: &str = "n = correlate(alive, ring); (n == 3) | (alive & (n == 2))";

fn run() -> Result<()> {
    let picture = PathBuf::from(std::env::args_os().nth(1).unwrap_or("life.png".into()));
    let device = ndgpu::default_device()?;
    let alive = device.zeros(&[100, 160], DType::U8)?;
    alive.slice(s![49..52, 79..82])?.assign(device.array(&[0u8, 1, 1, 1, 1, 0, 0, 1, 0], &[3, 3])?)?;
    let ring = device.array(&[1, 1, 1, 1, 0, 1, 1, 1, 1], &[3, 3])?;

    let updates = parse_updates(RULE, args![alive = &alive, ring = &ring])?;
    create_stepper(updates.iter().map(|(field, next)| (field, next.clone())), Mode::Wrap)?.run(GENERATIONS)?;

    alive.save_png(&picture)?;
    println!("{}: {} cells are alive after {GENERATIONS} generations", picture.display(), alive.sum(..)?);
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
