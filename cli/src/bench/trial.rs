//! One row's inputs, its calls on a device, and the check of what they give.

use std::time::Instant;

use anyhow::{Result, bail};
use ndgpu::{Array, DType, Device};

use super::cases::{Call, Case, Outcome};

/// Seeded values in [0, 1) for each of a row's operands.
pub fn inputs(case: &Case) -> Vec<Vec<f64>> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut value = || if case.dtype == DType::F32 { random.f32().into() } else { random.f64() };
    case.shapes.iter().map(|shape| (0..shape.iter().product::<usize>()).map(|_| value()).collect()).collect()
}

/// Work that is ready to be called on a device.
pub struct Trial {
    device: Device,
    call: Call,
    latest: Option<Outcome>,
}

impl Trial {
    pub fn new(device: &Device, call: Call) -> Result<Self> {
        device.synchronize()?;
        Ok(Self { device: device.clone(), call, latest: None })
    }

    pub fn of_row(device: &Device, case: &Case, inputs: &[Vec<f64>]) -> Result<Self> {
        let upload = |(values, shape): (&Vec<f64>, &Vec<usize>)| match case.dtype {
            DType::F32 => device.array(&values.iter().map(|&value| value as f32).collect::<Vec<_>>(), shape),
            _ => device.array(values, shape),
        };
        let operands = inputs.iter().zip(&case.shapes).map(upload).collect::<Result<_, _>>()?;
        Self::new(device, case.work.clone().prepare(operands)?)
    }

    /// The seconds that one call takes.
    pub fn time(&mut self) -> Result<f64> {
        // Freed first, so that the pool can hand out the same memory again.
        self.latest = None;
        let start = Instant::now();
        self.latest = Some((self.call)()?);
        Ok(start.elapsed().as_secs_f64())
    }

    /// What the last call gave.
    pub fn result(&self) -> Result<Array> {
        match &self.latest {
            Some(Outcome::OnDevice(array)) => Ok(array.clone()),
            Some(Outcome::OnHost(values)) => Ok(self.device.array(values, &[values.len()])?),
            None => bail!("nothing has run"),
        }
    }

    pub fn values(&self) -> Result<Vec<f64>> {
        let result = self.result()?;
        match result.dtype() {
            DType::F32 => Ok(result.to_vec::<f32>()?.into_iter().map(f64::from).collect()),
            _ => Ok(result.to_vec()?),
        }
    }
}

pub fn median(mut seconds: Vec<f64>) -> f64 {
    seconds.sort_by(f64::total_cmp);
    seconds[seconds.len() / 2]
}

/// The largest difference over the largest expected value. A NaN or another length is infinitely wrong.
pub fn relative_error(result: &[f64], expected: &[f64]) -> f64 {
    if result.len() != expected.len() || result.iter().any(|value| value.is_nan()) {
        return f64::INFINITY;
    }
    let difference = result.iter().zip(expected).map(|(ours, right)| (ours - right).abs()).fold(0.0, f64::max);
    difference / expected.iter().map(|value| value.abs()).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_mistake_passes_the_check() {
        assert_eq!(relative_error(&[1.0, 3.0], &[1.0, 4.0]), 0.25);
        assert_eq!(relative_error(&[1.0, f64::NAN], &[1.0, 4.0]), f64::INFINITY);
        assert_eq!(relative_error(&[1.0], &[1.0, 4.0]), f64::INFINITY);
    }
}
