//! Heat spreading through a plate from a hot edge, a ring and a disc, by the 5-point stencil.
//!
//! `cargo run --release --features png --example heat [PICTURE]`

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use ndgpu::Result;
use ndgpu::stencil::{Mode, create_descriptor, create_stepper};

const ROWS: usize = 400;
const COLUMNS: usize = 640;
const STEPS: u64 = 1000;
/// The scheme is stable up to 0.25.
const RATE: f64 = 0.2;

fn initial_temperature(cell: usize) -> f32 {
    let (row, column) = ((cell / COLUMNS) as f32, (cell % COLUMNS) as f32);
    let in_ring = (80.0..130.0).contains(&(row - 190.0).hypot(column - 230.0));
    let in_disc = (row - 130.0).hypot(column - 500.0) < 55.0;
    let on_lower_edge = cell / COLUMNS == ROWS - 1;
    if in_ring || in_disc || on_lower_edge { 100.0 } else { 0.0 }
}

fn run() -> Result<()> {
    let picture = PathBuf::from(std::env::args_os().nth(1).unwrap_or("heat.png".into()));
    let device = ndgpu::default_device()?;
    let plate = device.array(&(0..ROWS * COLUMNS).map(initial_temperature).collect::<Vec<_>>(), &[ROWS, COLUMNS])?;
    let u = create_descriptor(&plate)?;
    // The border is never written, so it holds its temperature.
    let mut stepper = create_stepper([(&u, &u + RATE * u.laplacian(2, &[1.0])?)], Mode::Interior)?;

    let start = Instant::now();
    stepper.run(STEPS)?;
    device.synchronize()?;
    println!("{STEPS} steps on {ROWS} x {COLUMNS} cells took {:.2} s", start.elapsed().as_secs_f64());

    let (coldest, hottest) = plate.save_png(&picture)?.into_inner();
    println!("{}: from {coldest:.0} degrees (purple) to {hottest:.0} (yellow)", picture.display());
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
