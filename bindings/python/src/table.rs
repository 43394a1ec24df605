//! The engine's table of functions. `ndgpu._generated` gives each row its signature, and passes every argument here.

use ndgpu::table::{FUNCTIONS, Function, Kind, MAX_NESTING, Returns, Value};
use ndgpu::{Array, DType, Device, Operand, Scalar};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};
use pyo3::{IntoPyObjectExt, intern};

use crate::array::PyArray;
use crate::convert::{Arr, Computed, Dt, Number, as_array, operands, our_array, own_dtype, weak_scalar};
use crate::device::PyDevice;
use crate::engine::{effort, ensure_not_forked, run, run_long};
use crate::random::Stream;
use crate::scalar::{self, Origin, PyScalar, is_weak};

type Object<'py> = Bound<'py, PyAny>;

/// A row of the table.
#[pyclass(name = "Function", module = "ndgpu._ndgpu", frozen)]
struct PyFunction(&'static Function);

#[pymethods]
impl PyFunction {
    #[pyo3(signature = (*objects))]
    fn __call__<'py>(&self, py: Python<'py>, objects: &Bound<'py, PyTuple>) -> PyResult<Object<'py>> {
        ensure_not_forked()?;
        let row = self.0;
        let mut objects: Vec<_> = objects.iter().collect();
        crate::selection::reduce_in_place(row, &mut objects)?;
        let given = row.parameters().zip(objects).map(|(parameter, object)| Given::new(parameter.kind, object));
        let given = given.collect::<PyResult<Vec<_>>>()?;
        let values = values(row, &given)?;
        let work = values.iter().map(|value| work(row, value)).max().unwrap_or(0);
        let results = run_long(py, work, || {
            let results = row.call(values)?;
            if row.is_checked {
                results.iter().try_for_each(|result| pollster::block_on(result.verify()))?;
            }
            Ok(results)
        })?;
        match given.iter().find(|given| matches!(given.kind, Kind::Out { .. }) && !given.object.is_none()) {
            Some(out) => Ok(out.object.clone()),
            None => wrap(py, row, &given, results),
        }
    }
}

/// An argument, and what its parameter takes.
struct Given<'py> {
    kind: Kind,
    object: Object<'py>,
    /// For a list of arrays, which may be an iterator that can be read only once.
    items: Vec<Object<'py>>,
}

impl<'py> Given<'py> {
    fn new(kind: Kind, object: Object<'py>) -> PyResult<Self> {
        let is_list = matches!(kind, Kind::Arrays | Kind::Variadic) && !object.is_none();
        let items = if is_list { object.try_iter()?.collect::<PyResult<_>>()? } else { Vec::new() };
        Ok(Self { kind, object, items })
    }

    /// The device that it names or is on. A weak scalar follows the others, as one of Python's numbers would.
    fn device(&self) -> Option<Device> {
        let mut arrays = self.items.iter().chain([&self.object]).filter(|object| !is_weak(object));
        match self.kind {
            Kind::Device => Some(Device::clone(&self.object.cast::<PyDevice>().ok()?.get().0)),
            Kind::Generator => Some(self.object.cast::<Stream>().ok()?.get().device.clone()),
            Kind::Int | Kind::Ints | Kind::Count | Kind::Shape | Kind::Float | Kind::Number => None,
            _ => arrays.find_map(our_array).map(|array| array.device().clone()),
        }
    }
}

fn values(row: &Function, given: &[Given]) -> PyResult<Vec<Value>> {
    let named = given.iter().filter(|given| given.kind == Kind::Device);
    let device = named.chain(given).find_map(Given::device);
    let device = device.as_ref();
    let array = |object: &Object| {
        let array = as_array(object, device)?;
        // A view of a scalar would be read-only, where NumPy makes an array of its own.
        let is_copied = row.returns != Returns::Computed && object.is_instance_of::<PyScalar>();
        if is_copied { run(object.py(), || array.copy()) } else { Ok(array) }.map(Value::Array)
    };
    // A weak scalar on the device takes its dtype from the other operands.
    let is_operand = |given: &&Given| given.kind == Kind::Operand && our_array(&given.object).is_some();
    let ours: Vec<_> = given.iter().filter(is_operand).map(|given| given.object.clone()).collect();
    let mut weakened = operands(&ours, device)?.into_iter().map(Operand::into);

    let value = |Given { kind, object, items }: &Given| match kind {
        _ if object.is_none() => Ok(Value::None),
        Kind::Array => array(object),
        Kind::Arrays | Kind::Variadic => items.iter().map(array).collect::<PyResult<_>>().map(Value::List),
        Kind::Operand if our_array(object).is_some() => Ok(weakened.next().unwrap_or_default()),
        Kind::Operand => {
            weak_scalar(object, || true)?.map_or_else(|| array(object), |weak| Ok(Value::Number(weak, None)))
        }
        Kind::NumberOrArray if is_array(object)? => array(object),
        Kind::Out { .. } | Kind::Target => our_array(object).map(Value::Array).ok_or_else(|| {
            PyTypeError::new_err(format!("{}: it writes only to an ndgpu array, not {}", row.name, object.get_type()))
        }),
        Kind::Device => Ok(Value::Device(Device::clone(&object.cast::<PyDevice>()?.get().0))),
        Kind::Generator => Ok(Value::Generator(object.cast::<Stream>()?.get().generator.clone())),
        Kind::DType => object.extract().map(|Dt(dtype)| Value::DType(dtype)),
        Kind::Bool => object.is_truthy().map(Value::from),
        Kind::Number if !object.is_instance_of::<PyString>() => number(object),
        _ => plain(object, 0),
    };
    given.iter().map(value).collect()
}

/// For a parameter that takes a number or an array.
fn is_array(object: &Object) -> PyResult<bool> {
    Ok(match our_array(object) {
        Some(array) => array.ndim() > 0 || !array.dtype().is_integer(),
        None => is_list(object)?,
    })
}

fn is_list(object: &Object) -> PyResult<bool> {
    match object.getattr_opt(intern!(object.py(), "ndim"))? {
        Some(rank) => rank.gt(0),
        None => Ok(!object.is_instance_of::<PyString>() && object.hasattr(intern!(object.py(), "__iter__"))?),
    }
}

fn number(object: &Object) -> PyResult<Value> {
    match weak_scalar(object, || true)? {
        Some(weak) => Ok(Value::Number(weak, None)),
        None => {
            Ok(Value::Number(object.extract::<Number>()?.0, if is_weak(object) { None } else { own_dtype(object)? }))
        }
    }
}

/// A number, a word, or lists of them.
fn plain(object: &Object, depth: usize) -> PyResult<Value> {
    if object.is_none() {
        return Ok(Value::None);
    }
    if let Ok(word) = object.cast::<PyString>() {
        return Ok(Value::Word(word.to_str()?.into()));
    }
    if weak_scalar(object, || true)?.is_some() || !is_list(object)? {
        return Ok(match number(object)? {
            Value::Number(Scalar::Bool(truth), _) => i32::from(truth).into(),
            number => number,
        });
    }
    if depth == MAX_NESTING {
        return Err(PyValueError::new_err("the lists nest too deep, or one contains itself"));
    }
    // One transfer, and not one for each element.
    let items = if our_array(object).is_some() { &object.call_method0("tolist")? } else { object };
    items.try_iter()?.map(|item| plain(&item?, depth + 1)).collect::<PyResult<_>>().map(Value::List)
}

/// What an argument counts for in [`run_long`].
fn work(row: &Function, value: &Value) -> usize {
    match value {
        Value::Array(array) => effort(array).max(row.effort(array.size())),
        Value::List(items) => items.iter().map(|item| work(row, item)).max().unwrap_or(0),
        _ => 0,
    }
}

fn wrap<'py>(py: Python<'py>, row: &Function, given: &[Given<'py>], mut results: Vec<Array>) -> PyResult<Object<'py>> {
    static GENERIC: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let is_one = row.may_give_one && results.len() == 1;
    let is_rank_0 = matches!(&results[..], [result] if result.ndim() == 0);
    let is_scalar = |object: &Object| {
        PyResult::Ok(
            object.is_instance_of::<PyScalar>() || object.is_instance(GENERIC.import(py, "numpy", "generic")?)?,
        )
    };
    let has_no_size = || row.parameters().zip(given).all(|(it, given)| it.name != "size" || given.object.is_none());
    match row.returns {
        Returns::Nothing => Ok(py.None().into_bound(py)),
        Returns::Truth => Number(run_long(py, effort(&results[0]), || results[0].to_scalar())?).into_pyobject(py),
        Returns::Arrays if !is_one => PyTuple::new(py, results.into_iter().map(Arr))?.into_bound_py_any(py),
        Returns::List if !is_one => PyList::new(py, results.into_iter().map(Arr))?.into_bound_py_any(py),
        Returns::Tuple | Returns::Named(..) if !is_one => {
            PyTuple::new(py, results.into_iter().map(Computed))?.into_bound_py_any(py)
        }
        Returns::Computed | Returns::Tuple | Returns::Named(..) => Computed(results.remove(0)).into_pyobject(py),
        Returns::View if is_rank_0 && is_scalar(&given[0].object)? => {
            scalar::wrap(py, results.remove(0), if is_weak(&given[0].object) { Origin::Weak } else { Origin::Result })
        }
        // NumPy gives one of Python's floats, or one of its own integers.
        Returns::Drawn if is_rank_0 && has_no_size() => match results.remove(0) {
            drawn if drawn.dtype().is_float() => scalar::wrap(py, run(py, || drawn.astype(DType::F64))?, Origin::Weak),
            drawn => scalar::wrap(py, drawn, Origin::Result),
        },
        _ => PyArray::wrap(py, results.remove(0)),
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let rows = PyDict::new(module.py());
    FUNCTIONS.iter().try_for_each(|row| rows.set_item(row.full_name(), PyFunction(row)))?;
    module.add("FUNCTIONS", rows)
}
