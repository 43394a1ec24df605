//! Scattering models. `ndgpu/sas/` has the classes that users see.

use std::sync::OnceLock;

use ndgpu::ErrorKind;
use ndgpu::sas::{self, Input, Kernel, Model, Parameter, Program, Resolution, Table, Value, Values};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyKeyboardInterrupt, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::convert::{Arr, Dt};
use crate::device::PyDevice;
use crate::engine::{Held, ShaderError, exception, run, run_long};

/// A contiguous float64 array on the host.
struct Floats(Vec<f64>);

impl FromPyObject<'_, '_> for Floats {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        PyBuffer::<f64>::get(&object)?.to_vec(object.py()).map(Self)
    }
}

/// A row of a parameter table: name, units, default, limits, kind and description.
type Row = (String, String, f64, (f64, f64), String, String);

fn row(parameter: &Parameter) -> Row {
    let Parameter { name, units, default, limits, kind, description } = parameter.clone();
    (name, units, default, limits, kind.name().into(), description)
}

fn parameter(row: Row) -> ndgpu::Result<Parameter> {
    let (name, units, default, limits, kind, description) = row;
    Ok(Parameter { name, units, default, limits, kind: kind.parse()?, description })
}

#[derive(FromPyObject)]
struct TableArgument {
    name: String,
    description: String,
    parameters: Vec<Row>,
    radius_effective_modes: Vec<String>,
    diameter: Option<String>,
    width: Option<String>,
    mirror_symmetric: bool,
    structure_factor: Option<String>,
}

#[derive(FromPyObject)]
enum ResolutionArgument {
    Pinhole((Floats,)),
    Slit(Floats, Floats),
    Pinhole2d(Floats, Floats, String, f64),
}

impl ResolutionArgument {
    fn convert(self) -> ndgpu::Result<Resolution> {
        Ok(match self {
            Self::Pinhole((dq,)) => Resolution::Pinhole { dq: dq.0 },
            Self::Slit(length, width) => Resolution::Slit { length: length.0, width: width.0 },
            Self::Pinhole2d(along, across, accuracy, nsigma) => {
                Resolution::Pinhole2d { dq_par: along.0, dq_perp: across.0, accuracy: accuracy.parse()?, nsigma }
            }
        })
    }
}

/// What a name can be set to.
#[derive(FromPyObject, IntoPyObject)]
pub enum Setting {
    Number(f64),
    Text(String),
    Weighted(Vec<f64>, Vec<f64>),
}

impl From<Setting> for Value {
    fn from(setting: Setting) -> Self {
        match setting {
            Setting::Number(number) => Self::Number(number),
            Setting::Text(text) => Self::Text(text),
            Setting::Weighted(values, weights) => Self::Weighted(values, weights),
        }
    }
}

/// A model's defaults, overridden by a dictionary with sasmodels' names.
fn values(model: &Model, named: &Bound<PyDict>) -> PyResult<Values> {
    let convert = |(name, value): (Bound<PyAny>, Bound<PyAny>)| {
        let name: String = name.extract()?;
        let wrong = |_| PyTypeError::new_err(format!("{name} must be a number, a name or (values, weights)"));
        let value = value.extract::<Setting>().map_err(wrong)?;
        Ok((name, value.into()))
    };
    let mut values = model.defaults();
    values.set_all(named.iter().map(convert).collect::<PyResult<Vec<_>>>()?).map_err(exception)?;
    Ok(values)
}

/// A checked model in one precision. `Model.from_program` puts it on a device.
#[pyclass(module = "ndgpu._ndgpu", frozen, eq)]
#[derive(PartialEq)]
struct SasProgram(Program);

#[pymethods]
impl SasProgram {
    /// The name that it was made under.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// What it computes in.
    #[getter]
    fn dtype(&self) -> Dt {
        Dt(self.0.precision().dtype())
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

/// The process's programs, kept by name, source and precision, and the devices that models are on.
#[pyclass(module = "ndgpu._ndgpu", frozen)]
struct SasEnvironment;

#[pymethods]
impl SasEnvironment {
    #[new]
    fn new() -> Self {
        Self
    }

    fn devices(&self, py: Python) -> PyResult<Vec<PyDevice>> {
        Ok(run(py, || sas::environment().devices())?.into_iter().map(PyDevice::new).collect())
    }

    fn has_double(&self, py: Python) -> PyResult<bool> {
        run(py, || sas::environment().has_double())
    }

    fn compile_program(&self, py: Python, name: &str, source: &str, precision: &str) -> PyResult<SasProgram> {
        run(py, || sas::environment().compile_program(name, source, precision.parse()?)).map(SasProgram)
    }

    fn release_program(&self, name: &str) -> usize {
        sas::environment().release_program(name)
    }
}

#[pyclass(module = "ndgpu._ndgpu", frozen)]
pub struct SasModel(pub Held<Model>);

fn loaded(py: Python, load: impl Send + FnOnce() -> ndgpu::Result<Model>) -> PyResult<SasModel> {
    run(py, load).map(|model| SasModel(Held::new(model)))
}

fn external((description, function): (String, Py<PyAny>)) -> sas::External {
    let evaluate = move |request: &[f64]| {
        let bytes: Vec<u8> = request.iter().flat_map(|number| number.to_ne_bytes()).collect();
        let sums = Python::attach(|py| function.call1(py, (PyBytes::new(py, &bytes),))?.extract::<Floats>(py));
        sums.map(|sums| sums.0).map_err(|error| engine_error(&error))
    };
    sas::External { description, evaluate: Box::new(evaluate) }
}

/// A fit steps around values that a model refuses, and stops for any other error.
fn engine_error(error: &PyErr) -> ndgpu::Error {
    Python::attach(|py| {
        let kind = match error {
            _ if error.is_instance_of::<PyKeyboardInterrupt>(py) => ErrorKind::Interrupted,
            _ if error.is_instance_of::<ShaderError>(py) => ErrorKind::Shader,
            _ if error.is_instance_of::<PyValueError>(py) => ErrorKind::Value,
            _ => ErrorKind::Device,
        };
        ndgpu::Error::new(kind, if kind == ErrorKind::Device { error.to_string() } else { error.value(py).to_string() })
    })
}

#[pymethods]
impl SasModel {
    #[new]
    fn new(py: Python, source: &str, table: TableArgument, precision: &str, device: &PyDevice) -> PyResult<Self> {
        let table = Table {
            name: table.name,
            description: table.description,
            parameters: table.parameters.into_iter().map(parameter).collect::<Result<_, _>>().map_err(exception)?,
            radius_effective_modes: table.radius_effective_modes,
            diameter: table.diameter,
            width: table.width,
            mirror_symmetric: table.mirror_symmetric,
            structure_factor: table.structure_factor,
        };
        loaded(py, || Model::new(source, table, precision.parse()?, Some(&device.0)))
    }

    /// `find` takes a name that is not built in, and gives a description and a function from bytes to bytes.
    #[staticmethod]
    fn load(py: Python, expression: &str, precision: &str, device: &PyDevice, find: Py<PyAny>) -> PyResult<Self> {
        // A plugin's own exception keeps its type and its traceback.
        let failure = OnceLock::new();
        let find = |name: &str| {
            let found = Python::attach(|py| find.call1(py, (name,))?.extract::<(String, Py<PyAny>)>(py));
            found.map(external).map_err(|error| engine_error(failure.get_or_init(|| error)))
        };
        let model = loaded(py, || sas::load_model_with(expression, precision.parse()?, &device.0, &find));
        failure.into_inner().map_or(model, Err)
    }

    #[staticmethod]
    fn from_program(py: Python, program: &SasProgram, device: &PyDevice) -> PyResult<Self> {
        loaded(py, || Model::from_program(&program.0, Some(&device.0)))
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn dtype(&self) -> Dt {
        Dt(self.0.dtype())
    }

    fn device(&self) -> PyDevice {
        PyDevice::new(self.0.device().clone())
    }

    fn parameters(&self) -> Vec<Row> {
        self.0.parameters().iter().map(row).collect()
    }

    fn weighted(&self, name: &str, named: &Bound<PyDict>) -> PyResult<(Vec<f64>, Vec<f64>)> {
        values(&self.0, named)?.weighted(name).map_err(exception)
    }

    fn make_input(
        &self,
        py: Python,
        q: Vec<Floats>,
        resolution: Option<ResolutionArgument>,
        mask: Option<&[u8]>,
    ) -> PyResult<SasInput> {
        let input = run(py, || {
            let q: Vec<&[f64]> = q.iter().map(|axis| &axis.0[..]).collect();
            let resolution = resolution.map(ResolutionArgument::convert).transpose()?;
            match mask.map(|mask| mask.iter().map(|&byte| byte != 0).collect::<Vec<_>>()) {
                Some(active) => self.0.make_masked_input(&q, resolution.as_ref(), &active),
                None => self.0.make_input(&q, resolution.as_ref()),
            }
        });
        Ok(SasInput(Held::new(input?)))
    }

    fn make_kernel(&self, py: Python, input: &SasInput) -> PyResult<SasKernel> {
        run(py, || self.0.make_kernel(&input.0)).map(|kernel| SasKernel(Held::new(kernel)))
    }

    fn release(&self) {
        self.0.release();
    }
}

#[pyclass(module = "ndgpu._ndgpu", frozen)]
struct SasInput(Held<Input>);

#[pymethods]
impl SasInput {
    fn size(&self) -> usize {
        self.0.size()
    }

    fn is_2d(&self) -> bool {
        self.0.is_2d()
    }

    fn release(&self, py: Python) -> PyResult<()> {
        run(py, || {
            self.0.release();
            Ok(())
        })
    }
}

#[pyclass(module = "ndgpu._ndgpu", frozen)]
struct SasKernel(Held<Kernel>);

#[pymethods]
impl SasKernel {
    fn call(&self, py: Python, named: &Bound<PyDict>, cutoff: f64) -> PyResult<Arr> {
        let values = values(self.0.model(), named)?;
        run_long(py, values.mesh_size().saturating_mul(self.0.input().size()), || self.0.call(&values, cutoff)).map(Arr)
    }

    fn call_many(&self, py: Python, sets: Vec<Bound<PyDict>>, cutoff: f64) -> PyResult<Arr> {
        let sets: Vec<Values> = sets.iter().map(|named| values(self.0.model(), named)).collect::<PyResult<_>>()?;
        let points = sets.iter().map(Values::mesh_size).fold(0, usize::saturating_add);
        run_long(py, points.saturating_mul(self.0.input().size()), || self.0.call_many(&sets, cutoff)).map(Arr)
    }

    fn release(&self, py: Python) -> PyResult<()> {
        run(py, || {
            self.0.release();
            Ok(())
        })
    }
}

#[pyfunction]
fn sas_precision(text: &str) -> PyResult<Dt> {
    text.parse().map(|precision: sas::Precision| Dt(precision.dtype())).map_err(exception)
}

#[pyfunction]
fn sas_has_double(device: &PyDevice) -> bool {
    sas::has_double(&device.0)
}

#[pyfunction]
fn sas_get_warp(device: &PyDevice) -> usize {
    sas::get_warp(&device.0)
}

#[pyfunction]
fn sas_compile_model(py: Python, device: &PyDevice, source: &str, precision: &str) -> PyResult<SasProgram> {
    run(py, || sas::compile_model(&device.0, source, precision.parse()?)).map(SasProgram)
}

#[pyfunction]
fn sas_built_in_models() -> Vec<(&'static str, &'static str)> {
    sas::built_in_models().filter_map(|name| Some((name, sas::built_in_source(name)?))).collect()
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<SasEnvironment>()?;
    module.add_class::<SasInput>()?;
    module.add_class::<SasKernel>()?;
    module.add_class::<SasModel>()?;
    module.add_class::<SasProgram>()?;
    module.add_function(wrap_pyfunction!(sas_built_in_models, module)?)?;
    module.add_function(wrap_pyfunction!(sas_compile_model, module)?)?;
    module.add_function(wrap_pyfunction!(sas_get_warp, module)?)?;
    module.add_function(wrap_pyfunction!(sas_has_double, module)?)?;
    module.add_function(wrap_pyfunction!(sas_precision, module)?)
}
