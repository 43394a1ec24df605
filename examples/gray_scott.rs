//! The Gray-Scott reaction: two coupled fields that grow coral from a few drops, on a torus.
//!
//! `cargo run --release --features png --example gray_scott [PICTURE]`

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use ndgpu::stencil::{Mode, create_descriptor, create_stepper};
use ndgpu::{DType, Result, s};

const SHAPE: [usize; 2] = [200, 320];
const STEPS: u64 = 8000;
const FEED: f64 = 0.055;
const KILL: f64 = 0.062;

fn run() -> Result<()> {
    let picture = PathBuf::from(std::env::args_os().nth(1).unwrap_or("gray_scott.png".into()));
    let device = ndgpu::default_device()?;
    let u = create_descriptor(&device.ones(&SHAPE, DType::F32)?)?;
    let v = create_descriptor(&device.zeros(&SHAPE, DType::F32)?)?;
    for (row, column) in [(40, 50), (130, 110), (60, 200), (75, 215), (170, 290)] {
        let drop = s![row..row + 9, column..column + 12];
        u.array().slice(drop)?.assign(0.5)?;
        v.array().slice(drop)?.assign(0.25)?;
    }

    let reaction = &u * &v * &v;
    let next_u = &u + 0.16 * u.laplacian(2, &[1.0])? - &reaction + FEED * (1 - &u);
    let next_v = &v + 0.08 * v.laplacian(2, &[1.0])? + &reaction - (FEED + KILL) * &v;
    let mut reported = 0;
    create_stepper([(&u, next_u), (&v, next_v)], Mode::Wrap)?.run_with(STEPS, |done| {
        if done >= reported + STEPS / 4 {
            reported = done;
            println!("{done} of {STEPS} steps");
        }
        ControlFlow::Continue(())
    })?;

    let (low, high) = v.array().save_png(&picture)?.into_inner();
    println!("{}: v from {low:.2} (purple) to {high:.2} (yellow)", picture.display());
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
