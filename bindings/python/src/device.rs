//! Devices.

use std::collections::BTreeMap;

use ndgpu::{Device, DeviceInfo, Limits};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::engine::{Held, run};
use crate::watching::{PyRecording, PyTimings};

/// An adapter that a `Device` can be opened on.
#[pyclass(name = "DeviceInfo", module = "ndgpu", frozen, get_all)]
struct PyDeviceInfo {
    name: String,
    backend: String,
    kind: String,
    driver: String,
    subgroup_size: Option<(u32, u32)>,
    native_f64: bool,
    memory: Option<u64>,
}

impl From<&DeviceInfo> for PyDeviceInfo {
    fn from(info: &DeviceInfo) -> Self {
        Self {
            name: info.name.clone(),
            backend: info.backend.to_string(),
            kind: info.kind.to_string(),
            driver: info.driver.clone(),
            subgroup_size: info.subgroup_size,
            native_f64: info.native_f64,
            memory: info.memory,
        }
    }
}

#[pymethods]
impl PyDeviceInfo {
    fn __repr__(&self) -> String {
        format!("<DeviceInfo {} ({}, {})>", self.name, self.backend, self.kind)
    }
}

/// A GPU, or a software adapter. Each call opens a new one, whose arrays don't mix with another's.
///
/// What is left out comes from `NDGPU_BACKEND`, `NDGPU_DEVICE`, `NDGPU_PROFILE` and `NDGPU_FUSION`. `name` is part of
/// an adapter's name. With `interactive`, a missing or invalid choice is asked for on the terminal. `limits` lowers
/// some of them by name, such as `{"max_binding_size": 1024}`.
#[pyclass(name = "Device", module = "ndgpu", frozen)]
pub struct PyDevice(pub Held<Device>);

impl PyDevice {
    pub fn new(device: Device) -> Self {
        Self(Held::new(device))
    }
}

/// The device that an argument names, or the default one.
pub fn chosen(device: Option<&PyDevice>) -> ndgpu::Result<Device> {
    device.map_or_else(ndgpu::default_device, |device| Ok(device.0.clone()))
}

fn caps(named: BTreeMap<String, u64>) -> PyResult<Limits> {
    let mut limits = Limits::UNLIMITED;
    for (name, value) in named {
        let count = value.try_into().unwrap_or(u32::MAX);
        match name.as_str() {
            "max_memory" => limits.max_memory = value,
            "max_buffer_size" => limits.max_buffer_size = value,
            "max_binding_size" => limits.max_binding_size = value,
            "max_bindings" => limits.max_bindings = count,
            "max_workgroups" => limits.max_workgroups = count,
            "max_loop_iterations" => limits.max_loop_iterations = count,
            "max_submission_work" => limits.max_submission_work = value,
            _ => return Err(PyValueError::new_err(format!("Device: {name:?} is not a limit that can be lowered"))),
        }
    }
    Ok(limits)
}

#[pymethods]
impl PyDevice {
    #[new]
    #[pyo3(signature = (backend = None, index = None, interactive = false, *, name = None, profile = None, fusion = None, limits = None))]
    #[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn open(
        py: Python,
        backend: Option<&str>,
        index: Option<usize>,
        interactive: bool,
        name: Option<&str>,
        profile: Option<&str>,
        fusion: Option<bool>,
        limits: Option<BTreeMap<String, u64>>,
    ) -> PyResult<Self> {
        let limits = caps(limits.unwrap_or_default())?;
        run(py, || {
            let mut options = Device::options().interactive(interactive).cap_limits(limits);
            if let Some(backend) = backend {
                options = options.backend(backend.parse()?);
            }
            if let Some(index) = index {
                options = options.index(index);
            }
            if let Some(name) = name {
                options = options.name(name);
            }
            if let Some(profile) = profile {
                options = options.profile(profile.parse()?);
            }
            if let Some(fusion) = fusion {
                options = options.fusion(fusion);
            }
            options.open().map(Self::new)
        })
    }

    /// The adapter's name, backend, kind and driver.
    #[getter]
    fn info(&self) -> PyDeviceInfo {
        self.0.info().into()
    }

    /// `auto`, `gpu` or `portable`.
    #[getter]
    fn profile(&self) -> &'static str {
        self.0.profile().name()
    }

    /// Whether 64-bit floats and integers are native. If not they are emulated, with the same results.
    #[getter]
    fn has_native_f64(&self) -> bool {
        self.0.has_native_f64()
    }

    /// The limits that work is cut to fit.
    #[getter]
    fn limits(&self) -> BTreeMap<&'static str, u64> {
        let limits = self.0.limits();
        BTreeMap::from([
            ("max_memory", limits.max_memory),
            ("max_buffer_size", limits.max_buffer_size),
            ("max_binding_size", limits.max_binding_size),
            ("max_bindings", limits.max_bindings.into()),
            ("max_workgroups", limits.max_workgroups.into()),
            ("max_workgroup_size", limits.max_workgroup_size.into()),
            ("max_workgroup_memory", limits.max_workgroup_memory.into()),
        ])
    }

    /// Counts of the work done so far, and of the memory held.
    fn stats(&self, py: Python) -> PyResult<BTreeMap<&'static str, u64>> {
        run(py, || Ok(self.0.stats().by_name().collect()))
    }

    /// Calls `function()`, and records what this thread does on the device meanwhile.
    ///
    /// A replay reads the same arrays as they are by then, and writes the same arrays, including those that the
    /// function made. Shapes, numbers and host data stay as they were. The function must read no array and draw no
    /// random numbers.
    fn capture(&self, function: &Bound<PyAny>) -> PyResult<PyRecording> {
        PyRecording::capture(&self.0, function)
    }

    /// Calls `function()`, and times every kernel that the device runs meanwhile. `eval` deferred results inside it.
    fn time_kernels(&self, function: &Bound<PyAny>) -> PyResult<PyTimings> {
        PyTimings::measure(&self.0, function)
    }

    /// Calls `function()`, and gives a line for each kernel that it queued, with its fused formula. Where an array was
    /// stored that could have been fused into its reader, the next line says why. `eval` deferred results inside it.
    fn explain(&self, function: &Bound<PyAny>) -> PyResult<String> {
        let (called, text) = ndgpu::explain(|| crate::engine::on_this_thread(|| function.call0()));
        called.map(|_| text)
    }

    /// Sends the recorded work to the queue, without waiting.
    fn flush(&self, py: Python) -> PyResult<()> {
        run(py, || self.0.flush())
    }

    /// Waits until the recorded work is done. Deferred arrays stay deferred: see `eval`.
    ///
    /// It raises the first error on the device that no read has raised, such as a bad index in `take`.
    fn synchronize(&self, py: Python) -> PyResult<()> {
        run(py, || self.0.synchronize())
    }

    /// Gives the driver back the buffers that are kept for reuse, as before another library needs the memory.
    fn free_unused_memory(&self, py: Python) -> PyResult<()> {
        run(py, || self.0.free_unused_memory())
    }

    fn __eq__(&self, other: &Self) -> bool {
        *self.0 == *other.0
    }

    fn __hash__(&self) -> u64 {
        use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
        BuildHasherDefault::<DefaultHasher>::default().hash_one(&*self.0)
    }

    fn __repr__(&self) -> String {
        format!("<Device {}>", *self.0)
    }
}

/// The adapters of a backend, best first. A `Device`'s `index` counts in this list.
#[pyfunction]
#[pyo3(signature = (backend = "auto"))]
fn devices(py: Python, backend: &str) -> PyResult<Vec<PyDeviceInfo>> {
    run(py, || Ok(ndgpu::devices(backend.parse()?).iter().map(PyDeviceInfo::from).collect()))
}

/// The device that `NDGPU_BACKEND` and `NDGPU_DEVICE` choose, or else the best one. The first call opens it.
#[pyfunction]
fn default_device(py: Python) -> PyResult<PyDevice> {
    run(py, ndgpu::default_device).map(PyDevice::new)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyDevice>()?;
    module.add_class::<PyDeviceInfo>()?;
    module.add_function(wrap_pyfunction!(devices, module)?)?;
    module.add_function(wrap_pyfunction!(default_device, module)?)
}
