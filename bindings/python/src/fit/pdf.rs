//! PDFs.

use ndgpu::fit::{Backend, Interpolation, Pdf, Shape};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::data::{FitBins, FitEvents};
use super::parameter::{Argument, PyParameter, unwrapped, wrapped};
use crate::convert::{Arr, borrowed};
use crate::device::PyDevice;
use crate::engine::{Held, exception, run};
use crate::fitting::run_stoppable;

#[pyclass(module = "ndgpu", frozen)]
pub struct FitPdf(pub Held<Pdf>);

pub fn backend(device: &PyDevice) -> Backend {
    device.0.clone().into()
}

fn made(pdf: ndgpu::Result<Pdf>) -> PyResult<FitPdf> {
    pdf.map(|pdf| FitPdf(Held::new(pdf))).map_err(exception)
}

pub fn pdfs<'a>(handles: &'a [Bound<FitPdf>]) -> Vec<&'a Pdf> {
    handles.iter().map(|handle| &*handle.get().0).collect()
}

fn interpolation(method: &str) -> PyResult<Interpolation> {
    match method {
        "linear" => Ok(Interpolation::Linear),
        "spline" => Ok(Interpolation::Spline),
        _ => Err(PyValueError::new_err(format!("the method must be 'linear' or 'spline', not {method:?}"))),
    }
}

fn parameters(arguments: Vec<Argument>) -> Vec<PyParameter> {
    arguments.into_iter().map(Into::into).collect()
}

#[pymethods]
impl FitPdf {
    #[staticmethod]
    #[pyo3(signature = (device, kind, name, x, arguments, domain = None))]
    fn shape(
        device: &PyDevice,
        kind: &str,
        name: &str,
        x: PyParameter,
        arguments: Vec<Argument>,
        domain: Option<[f64; 2]>,
    ) -> PyResult<Self> {
        let (backend, arguments) = (backend(device), parameters(arguments));
        let shape = match kind {
            "Gaussian" => Shape::Gaussian,
            "Exponential" => Shape::Exponential,
            "Polynomial" => Shape::Polynomial,
            "Chebyshev" => return made(backend.chebyshev(name, &x.0, &unwrapped(&arguments), domain.map(Into::into))),
            "ExpPoly" => Shape::ExpPoly,
            "PowerLaw" => Shape::PowerLaw,
            "CrystalBall" => Shape::CrystalBall,
            "Argus" => Shape::Argus,
            "Amoroso" => Shape::Amoroso,
            "Landau" => Shape::Landau,
            "BreitWigner" => Shape::BreitWigner,
            "RelativisticBreitWigner" => Shape::RelativisticBreitWigner,
            "Voigtian" => Shape::Voigtian,
            "DoubleCrystalBall" => Shape::DoubleCrystalBall,
            "BifurcatedGaussian" => Shape::BifurcatedGaussian,
            "JohnsonSU" => Shape::JohnsonSU,
            "Bernstein" => return made(backend.bernstein(name, &x.0, &unwrapped(&arguments))),
            "GaussianDecay" => Shape::GaussianDecay,
            _ => return Err(PyValueError::new_err(format!("there is no shape {kind:?}"))),
        };
        made(backend.shape(name, shape, &x.0, &unwrapped(&arguments)))
    }

    #[staticmethod]
    fn formula(
        device: &PyDevice,
        name: &str,
        text: &str,
        observables: Vec<PyParameter>,
        arguments: Vec<PyParameter>,
    ) -> PyResult<Self> {
        made(backend(device).formula(name, text, &unwrapped(&observables), &unwrapped(&arguments)))
    }

    #[staticmethod]
    fn interpolated(
        device: &PyDevice,
        name: &str,
        x: PyParameter,
        positions: Vec<f64>,
        values: Vec<f64>,
        method: &str,
    ) -> PyResult<Self> {
        made(backend(device).interpolated(name, &x.0, &positions, &values, interpolation(method)?))
    }

    #[staticmethod]
    fn histogram(py: Python, device: &PyDevice, name: &str, bins: &FitBins, has_errors: bool) -> PyResult<Self> {
        let make = if has_errors { Backend::template } else { Backend::histogram };
        run(py, || make(&backend(device), name, &bins.0)).map(|pdf| Self(Held::new(pdf)))
    }

    #[staticmethod]
    fn morph(
        device: &PyDevice,
        name: &str,
        parameter: PyParameter,
        parts: Vec<(f64, Bound<FitPdf>)>,
        method: &str,
    ) -> PyResult<Self> {
        let parts: Vec<_> = parts.iter().map(|(position, part)| (*position, &*part.get().0)).collect();
        made(backend(device).morph(name, &parameter.0, &parts, interpolation(method)?))
    }

    #[staticmethod]
    fn kernel_density(
        py: Python,
        name: &str,
        x: PyParameter,
        sample: &FitEvents,
        bandwidth: Option<f64>,
        mirrors: bool,
    ) -> PyResult<Self> {
        let make = || sample.0.backend().kernel_density(name, &x.0, &sample.0, bandwidth, mirrors);
        run(py, make).map(|pdf| Self(Held::new(pdf)))
    }

    #[staticmethod]
    fn sum(device: &PyDevice, name: &str, parts: Vec<Bound<FitPdf>>, coefficients: Vec<Argument>) -> PyResult<Self> {
        made(backend(device).sum(name, &pdfs(&parts), &unwrapped(&parameters(coefficients))))
    }

    #[staticmethod]
    fn product(device: &PyDevice, name: &str, parts: Vec<Bound<FitPdf>>) -> PyResult<Self> {
        made(backend(device).product(name, &pdfs(&parts)))
    }

    #[staticmethod]
    fn convolution(
        device: &PyDevice,
        name: &str,
        shape: &FitPdf,
        resolution: &FitPdf,
        support: Option<[f64; 2]>,
    ) -> PyResult<Self> {
        made(backend(device).convolution(name, &shape.0, &resolution.0, support.map(Into::into)))
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn device(&self) -> PyDevice {
        PyDevice::new(self.0.backend().device().clone())
    }

    fn observables(&self) -> Vec<PyParameter> {
        wrapped(self.0.observables())
    }

    fn parameters(&self) -> Vec<PyParameter> {
        wrapped(&self.0.parameters())
    }

    fn is_extended(&self) -> bool {
        self.0.is_extended()
    }

    fn to_device(&self, device: &PyDevice) -> Self {
        Self(Held::new(self.0.to_backend(&backend(device))))
    }

    fn density(&self, py: Python, coordinates: Vec<Arr>, range: Option<&str>) -> PyResult<Arr> {
        run_stoppable(py, || self.0.density(&borrowed(&coordinates), range)).map(Arr)
    }

    fn density_of(&self, py: Python, data: &FitEvents, range: Option<&str>) -> PyResult<Arr> {
        run_stoppable(py, || self.0.density_of(&data.0, range)).map(Arr)
    }

    fn integral(&self, py: Python, over: Option<&str>, range: Option<&str>) -> PyResult<f64> {
        run_stoppable(py, || self.0.integral(over, range))
    }

    fn generate(
        &self,
        py: Python,
        size: Option<usize>,
        seed: u64,
        range: Option<&str>,
        given: Option<&FitEvents>,
    ) -> PyResult<FitEvents> {
        FitEvents::make(py, || match given {
            Some(given) => self.0.generate_given(&given.0, size, seed, range),
            None => self.0.generate(size, seed, range),
        })
    }

    fn __repr__(&self) -> String {
        format!("{:?}", *self.0)
    }
}
