//! Stencil descriptions, kernels and steppers.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::Instant;

use ndgpu::stencil::{self, Boundary, Description, Descriptor};
use ndgpu::{DType, Index, Op};
use pyo3::basic::CompareOp;
use pyo3::exceptions::{PyIndexError, PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyEllipsis, PyList, PySlice, PyTuple};

use crate::array::PyArray;
use crate::convert::{Arr, Dt, Number, as_array, our_array, own_dtype};
use crate::device::{PyDevice, chosen};
use crate::elementwise::{Arithmetic, comparison, operate};
use crate::engine::{Held, SIGNAL_INTERVAL, exception, run, run_long};
use crate::scalar::in_place;

type Object<'py> = Bound<'py, PyAny>;

/// A run may copy its fields in and out, which costs about two passes: a twentieth of this many.
const MIN_PASSES_IN_A_RUN: u64 = 40;

/// A formula for one cell, in terms of the cells around it. It is immutable.
///
/// Operators and ndgpu's elementwise functions build on it. A number is compiled in. An ndgpu array is read at each
/// run: as a scalar if it has one element, and otherwise as a coefficient for each computed cell.
#[pyclass(name = "Description", module = "ndgpu.sca", frozen, subclass, extends = Arithmetic)]
pub struct PyDescription {
    description: Held<Description>,
    /// If it is one cell, the Python object of its array, which a kernel with that output returns.
    array: Option<Py<PyArray>>,
}

fn initializer(description: Description, array: Option<Py<PyArray>>) -> PyClassInitializer<PyDescription> {
    PyClassInitializer::from(Arithmetic).add_subclass(PyDescription { description: Held::new(description), array })
}

fn wrap(py: Python<'_>, description: ndgpu::Result<Description>) -> PyResult<Object<'_>> {
    Ok(Bound::new(py, initializer(description.map_err(exception)?, None))?.into_any())
}

/// A description, one of our arrays as a coefficient, or a number.
fn description(object: &Object) -> PyResult<Description> {
    if let Ok(known) = object.cast::<PyDescription>() {
        return Ok(known.get().description.clone());
    }
    if let Ok(array) = object.cast::<PyArray>() {
        return Ok((&in_place(array)?).into());
    }
    if object.py().import("numpy")?.call_method1("ndim", (object,))?.is_truthy()? {
        return Err(PyTypeError::new_err("a stencil's coefficients must be an ndgpu array; use ndgpu.asarray"));
    }
    Ok(object.extract::<Number>()?.0.into())
}

/// The dtype of one of NumPy's integers. Beside floats it is a plain factor, but without it integers could wrap.
fn numpy_integer(object: &Object) -> PyResult<Option<DType>> {
    let is_ours = object.is_instance_of::<Arithmetic>();
    Ok(if is_ours { None } else { own_dtype(object)?.filter(|dtype| dtype.is_integer()) })
}

pub fn apply<'py>(op: Op, objects: &[Object<'py>]) -> PyResult<Object<'py>> {
    let mut operands = objects.iter().map(description).collect::<PyResult<Vec<_>>>()?;
    let has_floats = operands.iter().any(|operand| operand.precision().is_some());
    for (operand, object) in operands.iter_mut().zip(objects).filter(|_| !has_floats) {
        *operand = numpy_integer(object)?.map_or(operand.clone(), |dtype| operand.astype(dtype));
    }
    wrap(objects[0].py(), Description::apply(op, operands))
}

#[pymethods]
impl PyDescription {
    /// The description cast to a dtype.
    fn astype<'py>(&self, py: Python<'py>, dtype: Dt) -> PyResult<Object<'py>> {
        wrap(py, Ok(self.description.astype(dtype.0)))
    }

    fn _computation_shape(&self, boundary: &str) -> PyResult<Vec<usize>> {
        boundary.parse().and_then(|boundary: Boundary| self.description.computation_shape(boundary)).map_err(exception)
    }

    /// NumPy's functions and operators go to ours.
    #[pyo3(signature = (function, method, *operands, **options))]
    fn __array_ufunc__<'py>(
        &self,
        function: Object<'py>,
        method: &str,
        operands: Bound<'py, PyTuple>,
        options: Option<Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        let py = function.py();
        match py.import("ndgpu")?.getattr_opt(function.getattr("__name__")?.extract::<&str>()?)? {
            Some(ours) if method == "__call__" && options.is_none() => ours.call1(operands),
            _ => Ok(py.NotImplemented().into_bound(py)),
        }
    }

    /// So do those of its elementwise functions that are not ufuncs.
    fn __array_function__<'py>(
        &self,
        function: Object<'py>,
        _types: Object<'py>,
        operands: Bound<'py, PyTuple>,
        options: Bound<'py, PyDict>,
    ) -> PyResult<Object<'py>> {
        let (py, name) = (function.py(), function.getattr("__name__")?.extract::<String>()?);
        if !["where", "clip", "real", "imag", "round", "astype"].contains(&&*name) {
            return Ok(py.NotImplemented().into_bound(py));
        }
        py.import("ndgpu")?.getattr(name)?.call(operands, Some(&options))
    }

    fn __richcmp__<'py>(this: Bound<'py, Self>, other: Object<'py>, how: CompareOp) -> PyResult<Object<'py>> {
        operate(comparison(how), &[this.into_any(), other])
    }

    /// By identity, so that descriptors can be the keys of a stepper's updates.
    fn __hash__(this: Bound<Self>) -> usize {
        this.as_ptr().addr()
    }

    fn __bool__(&self) -> PyResult<bool> {
        Err(PyTypeError::new_err("a stencil description has no truth value; use where, &, | or ~"))
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        // The values of its coefficients come from the device.
        run(py, || Ok(self.description.to_string()))
    }
}

/// An array, ready for relative indexing: `d[-1, 0]` is the cell one row before the centre. By itself it is the centre.
#[pyclass(name = "Descriptor", module = "ndgpu.sca", frozen, extends = PyDescription)]
struct PyDescriptor {
    descriptor: Held<Descriptor>,
    /// The array that it stands for.
    #[pyo3(get)]
    arr: Py<PyArray>,
}

fn offset(item: Object) -> PyResult<Index> {
    if item.is_instance_of::<PyEllipsis>() {
        Ok(Index::Ellipsis)
    } else if item.is_instance_of::<PySlice>() {
        let is_whole = item.eq(PySlice::full(item.py()))?;
        if is_whole { Ok((..).into()) } else { Err(PyIndexError::new_err("the only slice in an offset is `:`")) }
    } else {
        let distance = item.py().import("operator")?.call_method1("index", (&item,))?;
        distance.extract().map(Index::At).map_err(|_| PyIndexError::new_err(format!("offset {item} is too large")))
    }
}

#[pymethods]
impl PyDescriptor {
    #[new]
    fn new(array: Bound<PyArray>) -> PyResult<PyClassInitializer<Self>> {
        let descriptor = stencil::create_descriptor(&array.get().array(array.py())?).map_err(exception)?;
        let centre = initializer((&descriptor).into(), Some(array.clone().unbind()));
        Ok(centre.add_subclass(Self { descriptor: Held::new(descriptor), arr: array.unbind() }))
    }

    fn __getitem__<'py>(&self, index: Object<'py>) -> PyResult<Bound<'py, PyDescription>> {
        let py = index.py();
        let items = match index.is_instance_of::<PyTuple>() || index.is_instance_of::<PyList>() {
            true => index.try_iter()?.map(|item| offset(item?)).collect::<PyResult<_>>()?,
            false => vec![offset(index)?],
        };
        Bound::new(py, initializer(self.descriptor.index(items).map_err(exception)?, Some(self.arr.clone_ref(py))))
    }

    /// Python would otherwise count through the offsets for ever.
    fn __iter__(&self) -> PyResult<()> {
        Err(PyTypeError::new_err("a descriptor is not iterable"))
    }

    /// The sum of cells times an array of weights, centred as in `scipy.ndimage.correlate`. Zeros are left out.
    ///
    /// Integers are summed in 64 bits and float16 in float32, or in the precision of a wider output.
    fn correlate<'py>(&self, py: Python<'py>, weights: Arr) -> PyResult<Object<'py>> {
        wrap(py, Ok(run(py, || self.descriptor.correlate_with(&weights.0))?))
    }

    /// The central difference for a derivative along an axis, whose error falls as `spacing` to the even power `order`.
    #[pyo3(signature = (axis, derivative = 1, order = 2, spacing = 1.0))]
    fn central_difference<'py>(
        &self,
        py: Python<'py>,
        axis: isize,
        derivative: usize,
        order: usize,
        spacing: f64,
    ) -> PyResult<Object<'py>> {
        wrap(py, self.descriptor.central_difference(axis, derivative, order, spacing))
    }

    /// The sum of the second derivatives, to the even `order`. `spacing` is one distance, or one for each axis.
    #[pyo3(signature = (order = 2, spacing = None))]
    fn laplacian<'py>(&self, py: Python<'py>, order: usize, spacing: Option<Object<'py>>) -> PyResult<Object<'py>> {
        let listed = |spacing: Object| spacing.extract().or_else(|_| spacing.extract().map(|one: f64| vec![one]));
        wrap(py, self.descriptor.laplacian(order, &spacing.map_or(Ok(vec![1.0]), listed)?))
    }

    fn __repr__(&self) -> String {
        self.descriptor.to_string()
    }
}

/// A stencil that is bound to its arrays, and reads them as they are at each run. `create_kernel` makes one.
#[pyclass(name = "Kernel", module = "ndgpu.sca", frozen)]
struct PyKernel {
    kernel: Held<stencil::Kernel>,
    output: Mutex<Option<Py<PyAny>>>,
}

impl PyKernel {
    fn output(&self, py: Python) -> PyResult<Py<PyAny>> {
        let output = self.output.lock().ok().and_then(|output| output.as_ref().map(|array| array.clone_ref(py)));
        output.ok_or_else(|| PyRuntimeError::new_err("the stencil kernel has been destroyed"))
    }
}

#[pymethods]
impl PyKernel {
    #[new]
    fn new(
        py: Python,
        input: &PyDescription,
        output: Option<&PyDescription>,
        boundary: &str,
        cval: Number,
    ) -> PyResult<Self> {
        let (description, cell) = (&*input.description, output.map(|output| &*output.description));
        let kernel = run(py, || stencil::create_kernel_with(description, cell, Boundary::parse(boundary, cval.0)?))?;
        let array = match output.and_then(|output| output.array.as_ref()) {
            Some(array) => array.clone_ref(py).into_any(),
            None => PyArray::wrap(py, kernel.output().map_err(exception)?)?.unbind(),
        };
        Ok(Self { kernel: Held::new(kernel), output: Mutex::new(Some(array)) })
    }

    /// Queues one run, and returns the output array itself.
    fn execute(&self, py: Python) -> PyResult<Py<PyAny>> {
        run(py, || self.kernel.execute())?;
        self.output(py)
    }

    /// Whether `destroy_kernel` has been called.
    #[getter]
    fn destroyed(&self, py: Python) -> bool {
        self.output(py).is_err()
    }

    fn _destroy(&self, py: Python) -> PyResult<()> {
        run(py, || self.kernel.destroy())?;
        drop(self.output.lock().ok().and_then(|mut output| output.take()));
        Ok(())
    }
}

/// Updates fields in place, step after step, with no round trip to the host. `create_stepper` makes one.
#[pyclass(name = "Stepper", module = "ndgpu.sca", frozen)]
struct PyStepper(Held<Mutex<stencil::Stepper>>);

impl PyStepper {
    fn with<T: Send>(
        &self,
        py: Python,
        work: impl Send + FnOnce(&mut stencil::Stepper) -> ndgpu::Result<T>,
    ) -> PyResult<T> {
        // Waiting would hang a progress function that calls back in.
        let outcome = run(py, || self.0.try_lock().ok().map(|mut stepper| work(&mut stepper)).transpose())?;
        outcome.ok_or_else(|| PyRuntimeError::new_err("the stepper is busy with another call"))
    }
}

#[pymethods]
impl PyStepper {
    #[new]
    fn new(
        py: Python,
        updates: Vec<(Bound<PyDescriptor>, Object)>,
        boundary: &str,
        cval: Number,
        fuse: Option<bool>,
    ) -> PyResult<Self> {
        let updates = updates.iter().map(|(field, next)| Ok((&*field.get().descriptor, description(next)?)));
        let updates = updates.collect::<PyResult<Vec<_>>>()?;
        let mut stepper = run(py, || stencil::create_stepper(updates, Boundary::parse(boundary, cval.0)?))?;
        fuse.into_iter().for_each(|fuses| stepper.set_fusion(fuses));
        Ok(Self(Held::new(Mutex::new(stepper))))
    }

    /// Queues `steps` steps, and returns how many were taken.
    ///
    /// `progress(done)` is called up to 20 times a second, and at the end. It may read and write the fields. If it
    /// returns False or raises, or on Ctrl-C, the run ends early with every field at the same step.
    #[pyo3(signature = (steps = 1, progress = None))]
    fn run(&self, py: Python, steps: u64, progress: Option<Py<PyAny>>) -> PyResult<u64> {
        let tell = |py: Python, progress: &Py<PyAny>, done: u64| {
            progress.call1(py, (done,)).map(|answer| !answer.is(PyBool::new(py, false)))
        };
        let mut goes_on: PyResult<bool> = Ok(true);
        let taken = self.with(py, |stepper| {
            let mut done = 0;
            // The fields are in the user's arrays only between runs, so `progress` is called there.
            while done < steps && matches!(goes_on, Ok(true)) {
                let (start, mut checked, mut passes) = (Instant::now(), Instant::now(), 0);
                done += stepper.run_with(steps - done, |_| {
                    if checked.elapsed() >= SIGNAL_INTERVAL {
                        goes_on = Python::attach(|py| py.check_signals()).map(|()| true);
                        checked = Instant::now();
                    }
                    passes += 1;
                    let is_due =
                        progress.is_some() && passes >= MIN_PASSES_IN_A_RUN && checked > start + SIGNAL_INTERVAL;
                    if is_due || goes_on.is_err() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                })?;
                if let (Some(progress), Ok(_)) = (&progress, &goes_on) {
                    goes_on = Python::attach(|py| tell(py, progress, done));
                }
            }
            Ok(done)
        });
        goes_on.and(taken)
    }

    /// Records `cells` of an updated field after each of the next `steps` steps.
    ///
    /// The result has a row for each step and a column for each cell. It starts as zeros, and fills as runs go on.
    fn probe(&self, py: Python, field: &PyDescriptor, cells: Vec<Object>, steps: usize) -> PyResult<Arr> {
        let indices = |cell: &Object| cell.extract().map(|only: isize| vec![only]).or_else(|_| cell.extract());
        let cells = cells.iter().map(indices).collect::<PyResult<Vec<Vec<isize>>>>()?;
        self.with(py, |stepper| stepper.probe(&field.descriptor, &cells, steps)).map(Arr)
    }

    /// The number of steps taken so far, which `step_number()` will be at the next one. It can be set.
    #[getter]
    fn step(&self, py: Python) -> PyResult<u64> {
        self.with(py, |stepper| Ok(stepper.step()))
    }

    #[setter]
    fn set_step(&self, py: Python, step: u64) -> PyResult<()> {
        self.with(py, |stepper| {
            stepper.set_step(step);
            Ok(())
        })
    }

    /// How many steps the next pass over memory would take.
    #[getter]
    fn fused_steps(&self, py: Python) -> PyResult<usize> {
        self.with(py, |stepper| Ok(stepper.fused_steps()))
    }
}

/// A description with no terms, to start a sum from.
#[pyfunction]
fn empty_description(py: Python<'_>) -> PyResult<Object<'_>> {
    wrap(py, Ok(stencil::empty_description()))
}

/// The number of steps that a stepper has taken before this one, as a description: 0, 1, 2 and so on.
#[pyfunction]
fn step_number(py: Python<'_>) -> PyResult<Object<'_>> {
    wrap(py, Ok(stencil::step_number()))
}

#[pyfunction]
fn parse_stencils<'py>(py: Python<'py>, text: &str, names: Vec<(String, Object<'py>)>) -> PyResult<Vec<Object<'py>>> {
    let arrays = || names.iter().filter_map(|(_, value)| our_array(value));
    let has_integers = arrays().any(|array| !array.dtype().is_inexact());
    let operand = |value: &Object| match value.cast::<PyArray>() {
        Ok(array) => in_place(array).map(Into::into),
        Err(_) if has_integers && numpy_integer(value)?.is_some() => {
            as_array(value, arrays().next().as_ref().map(ndgpu::Array::device)).map(Into::into)
        }
        Err(_) => value.extract().map(|Number(number)| number.into()),
    };
    let names = names.iter().map(|(name, value)| Ok((name.as_str(), operand(value)?)));
    let names: Vec<(_, ndgpu::Operand)> = names.collect::<PyResult<_>>()?;
    run(py, || stencil::parse_all(text, &names))?.into_iter().map(|description| wrap(py, Ok(description))).collect()
}

#[pyfunction]
fn batch_run(py: Python, kernels: Vec<Bound<PyKernel>>, count: usize) -> PyResult<Py<PyAny>> {
    let bound: Vec<_> = kernels.iter().map(|kernel| &*kernel.get().kernel).collect();
    run_long(py, usize::MAX, || stencil::batch_run(&bound, count))?;
    kernels[(count - 1) % kernels.len()].get().output(py)
}

#[pyfunction]
fn create_optimized_array(py: Python, shape: Vec<usize>, dtype: Dt, device: Option<&PyDevice>) -> PyResult<Arr> {
    run(py, || stencil::create_optimized_array(&chosen(device)?, &shape, dtype.0)).map(Arr)
}

#[pyfunction]
fn convert_optimized_array(py: Python, array: Arr, dtype: Option<Dt>) -> PyResult<Arr> {
    run(py, || stencil::convert_optimized_array(&array.0, dtype.map(|dtype| dtype.0))).map(Arr)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyDescription>()?;
    module.add_class::<PyDescriptor>()?;
    module.add_class::<PyKernel>()?;
    module.add_class::<PyStepper>()?;
    module.add_function(wrap_pyfunction!(empty_description, module)?)?;
    module.add_function(wrap_pyfunction!(step_number, module)?)?;
    module.add_function(wrap_pyfunction!(parse_stencils, module)?)?;
    module.add_function(wrap_pyfunction!(batch_run, module)?)?;
    module.add_function(wrap_pyfunction!(create_optimized_array, module)?)?;
    module.add_function(wrap_pyfunction!(convert_optimized_array, module)?)
}
