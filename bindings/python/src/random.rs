//! The stream of random numbers.

use std::sync::{Mutex, PoisonError};

use ndgpu::Generator;
use pyo3::prelude::*;

use crate::convert::{Arr, Dt};
use crate::device::{PyDevice, chosen};
use crate::engine::{Held, run};

/// What `random.Generator` is built on.
#[pyclass(module = "ndgpu._ndgpu", frozen)]
struct Stream(Held<Mutex<Generator>>);

impl Stream {
    fn with<T: Send>(&self, py: Python, work: impl Send + FnOnce(&mut Generator) -> ndgpu::Result<T>) -> PyResult<T> {
        run(py, || work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

#[pymethods]
impl Stream {
    #[new]
    fn new(py: Python, seed: u64, stream: u64, device: Option<&PyDevice>) -> PyResult<Self> {
        run(py, || Ok(Self(Held::new(Mutex::new(chosen(device)?.generator(seed).with_stream(stream))))))
    }

    fn position(&self, py: Python) -> PyResult<u64> {
        self.with(py, |generator| Ok(generator.position()))
    }

    fn seek(&self, py: Python, position: u64) -> PyResult<()> {
        self.with(py, |generator| {
            generator.seek(position);
            Ok(())
        })
    }

    fn bits(&self, py: Python, shape: Vec<usize>) -> PyResult<Arr> {
        self.with(py, |generator| generator.bits(&shape)).map(Arr)
    }

    fn random(&self, py: Python, shape: Vec<usize>, dtype: Dt) -> PyResult<Arr> {
        self.with(py, |generator| generator.random(&shape, dtype.0)).map(Arr)
    }

    fn uniform(&self, py: Python, low: f64, high: f64, shape: Vec<usize>, dtype: Dt) -> PyResult<Arr> {
        self.with(py, |generator| generator.uniform(low, high, &shape, dtype.0)).map(Arr)
    }

    fn normal(&self, py: Python, mean: f64, deviation: f64, shape: Vec<usize>, dtype: Dt) -> PyResult<Arr> {
        self.with(py, |generator| generator.normal(mean, deviation, &shape, dtype.0)).map(Arr)
    }

    fn integers(&self, py: Python, low: i128, high: i128, shape: Vec<usize>, dtype: Dt) -> PyResult<Arr> {
        self.with(py, |generator| generator.integers(low, high, &shape, dtype.0)).map(Arr)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Stream>()
}
