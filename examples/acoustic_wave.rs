//! A pulse of sound in layered rock, eighth order in space, with a line of receivers near the surface.
//!
//! `cargo run --release --features png --example acoustic_wave [PICTURE]`

use std::f64::consts::PI;
use std::path::PathBuf;
use std::process::ExitCode;

use ndgpu::stencil::{Mode, create_descriptor, create_stepper, step_number};
use ndgpu::{DType, Result, s};

const ROWS: usize = 400;
const COLUMNS: usize = 640;
const STEPS: usize = 1000;
/// In metres, seconds and hertz.
const SPACING: f64 = 5.0;
const TIME_STEP: f64 = 0.0006;
const FREQUENCY: f64 = 25.0;
const SOURCE: [isize; 2] = [70, 320];

/// In metres a second. The lower interface dips to the right.
fn speed(cell: usize) -> f32 {
    match (cell / COLUMNS, cell % COLUMNS) {
        (..130, _) => 2000.0,
        (row, column) if row < 170 + column / 6 => 2800.0,
        _ => 4000.0,
    }
}

fn run() -> Result<()> {
    let picture = PathBuf::from(std::env::args_os().nth(1).unwrap_or("acoustic_wave.png".into()));
    let device = ndgpu::default_device()?;
    let zeros = || create_descriptor(&device.zeros(&[ROWS, COLUMNS], DType::F32)?);
    let (pressure, previous, source) = (zeros()?, zeros()?, zeros()?);
    source.array().slice(s![SOURCE[0], SOURCE[1]])?.assign(1)?;
    let speeds = device.array(&(0..ROWS * COLUMNS).map(speed).collect::<Vec<_>>(), &[ROWS, COLUMNS])?;
    let reach_squared = create_descriptor(&ndgpu::square(speeds * TIME_STEP)?)?;

    // A Ricker wavelet, delayed so that it starts from silence.
    let phase = (PI * (FREQUENCY * TIME_STEP * step_number() - 1.2)).square()?;
    let wavelet = (1 - 2 * &phase) * (-phase).exp()?;
    let next = 2 * &pressure - &previous + &reach_squared * pressure.laplacian(8, &[SPACING])? + &source * wavelet;
    let updates = [(&pressure, next), (&previous, (&pressure).into())];
    let mut stepper = create_stepper(updates, Mode::Constant(0.into()))?;

    let receivers = [40, 80, 120, 160].map(|distance| [SOURCE[0], SOURCE[1] + distance]);
    let traces = stepper.probe(&pressure, &receivers, STEPS)?;
    stepper.run(STEPS as u64)?;

    let peaks = traces.argmax(0)?.to_vec::<i64>()?;
    for ([_, column], peak) in receivers.iter().zip(peaks) {
        let (distance, time) = ((column - SOURCE[1]) as f64 * SPACING, peak as f64 * TIME_STEP);
        println!("{distance} m from the source, the pulse peaks at {time:.3} s");
    }
    let (low, high) = pressure.array().save_png(&picture)?.into_inner();
    println!("{}: pressure from {low:.3} (purple) to {high:.3} (yellow)", picture.display());
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
