//! Fits a peak with a tail over a falling background, and draws the fit with its pulls.
//!
//! `cargo run --release --features fit --example fit_peak -- peak.png`, on whatever `NDGPU_BACKEND` chooses.

use ndgpu::fit::{Backend, Fcn, Parameter, Projection, minimize};

fn main() -> ndgpu::Result<()> {
    let picture = std::env::args().nth(1).unwrap_or("peak.png".into());
    let backend = Backend::from_environment()?;

    let mass = Parameter::observable("mass (GeV)", 60.0, 120.0)?;
    let mean = Parameter::new("mean", 91.2).within(80.0, 100.0)?;
    let width = Parameter::new("width", 2.5).within(0.1, 10.0)?;
    let peak =
        backend.crystal_ball("peak", &mass, &mean, &width, Parameter::new("alpha", 1.2).within(0.2, 5.0)?, 3.0)?;
    let background = backend.exponential("background", &mass, Parameter::new("slope", -0.04))?;
    let yields = [&Parameter::new("in peak", 30_000.0), &Parameter::new("in background", 70_000.0)];
    let model = backend.sum("fit", &[&peak, &background], &yields)?;

    let events = model.generate(None, 1, None)?;
    mean.set_value(89.0)?;
    width.set_value(4.0)?;
    let mut result = minimize(Fcn::Ueml, &model, &events)?;
    result.minos("alpha")?;
    println!("{backend}\n{result}");
    result.plot(picture, &Projection::default())
}
