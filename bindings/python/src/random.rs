//! The stream of random numbers. The table of functions draws from it.

use std::sync::Arc;

use ndgpu::Device;
use ndgpu::table::SharedGenerator;
use pyo3::prelude::*;

use crate::device::{PyDevice, chosen};
use crate::engine::{Held, run};

/// What `random.Generator` is built on.
#[pyclass(module = "ndgpu._ndgpu", frozen)]
pub struct Stream {
    pub generator: Held<SharedGenerator>,
    /// The generator's, known without its lock, which must not be waited for with the GIL in hand.
    pub device: Held<Device>,
}

#[pymethods]
impl Stream {
    #[new]
    fn new(py: Python, seed: u64, stream: u64, device: Option<&PyDevice>) -> PyResult<Self> {
        let device = run(py, || chosen(device))?;
        let generator = Held::new(Arc::new(device.generator(seed).with_stream(stream).into()));
        Ok(Self { generator, device: Held::new(device) })
    }

    fn position(&self, py: Python) -> PyResult<u64> {
        run(py, || Ok(self.generator.lock().position()))
    }

    fn seek(&self, py: Python, position: u64) -> PyResult<()> {
        run(py, || {
            self.generator.lock().seek(position);
            Ok(())
        })
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Stream>()
}
