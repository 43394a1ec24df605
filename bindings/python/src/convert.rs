//! The engine's values as arguments and results. Each wrapper converts to or from the Python object of its kind.

use ndgpu::{Array, Axes, Complex64, DType, DTypeKind, Device, Operand, Order, Scalar};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt};
use pyo3::{IntoPyObjectExt, intern};

use crate::array::PyArray;
use crate::device::PyDevice;
use crate::engine::run;
use crate::scalar::{self, Origin, is_weak};

/// An array. As an argument, anything else goes through `asarray`.
pub struct Arr(pub Array);
/// A new array, which at rank 0 becomes a `Scalar`.
pub struct Computed(pub Array);
/// A dtype: NumPy's object, or anything that `numpy.dtype` takes.
#[derive(Clone, Copy)]
pub struct Dt(pub DType);
/// A Python number.
#[derive(Clone, Copy)]
pub struct Number(pub Scalar);
/// `"C"` or `"F"`.
pub struct MemoryOrder(pub Order);

macro_rules! from_python {
    ($type:ty, |$object:ident| $body:expr) => {
        impl FromPyObject<'_, '_> for $type {
            type Error = PyErr;

            fn extract($object: Borrowed<PyAny>) -> PyResult<Self> {
                $body
            }
        }
    };
}

macro_rules! into_python {
    ($type:ident, |$value:ident, $py:ident| $body:expr) => {
        impl<'py> IntoPyObject<'py> for $type {
            type Target = PyAny;
            type Output = Bound<'py, PyAny>;
            type Error = PyErr;

            fn into_pyobject(self, $py: Python<'py>) -> PyResult<Self::Output> {
                let $type($value) = self;
                $body
            }
        }
    };
}

from_python!(Arr, |object| as_array(&object, None).map(Arr));
into_python!(Arr, |array, py| PyArray::wrap(py, array));
into_python!(Computed, |array, py| match array.ndim() {
    0 => scalar::wrap(py, array, Origin::Result),
    _ => PyArray::wrap(py, array),
});

from_python!(Dt, |object| {
    static DTYPE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = object.py();
    let dtype = DTYPE.import(py, "numpy", "dtype")?.call1((object,))?;
    let kind: char = dtype.getattr(intern!(py, "kind"))?.extract()?;
    let itemsize: usize = dtype.getattr(intern!(py, "itemsize"))?.extract()?;
    let found = DType::ALL.iter().find(|known| (kind_code(**known), known.itemsize()) == (kind, itemsize));
    found.copied().map(Dt).ok_or_else(|| {
        let reason = match kind {
            'S' | 'U' | 'T' => ": strings stay on the host, in NumPy",
            'M' | 'm' => ": dates and durations stay on the host, in NumPy",
            'O' => ": Python objects stay on the host, in NumPy",
            'V' => ": records stay on the host, in NumPy; make an array of each field",
            _ => "",
        };
        PyTypeError::new_err(format!("ndgpu has no dtype {dtype}{reason}"))
    })
});

into_python!(Dt, |dtype, py| {
    static DTYPES: PyOnceLock<Vec<Py<PyAny>>> = PyOnceLock::new();
    let named = |dtype: &DType| Ok(py.import("numpy")?.call_method1("dtype", (dtype.name(),))?.unbind());
    let objects = DTYPES.get_or_try_init(py, || DType::ALL.iter().map(named).collect::<PyResult<_>>())?;
    let place = DType::ALL.iter().position(|known| *known == dtype).expect("ALL has every dtype");
    Ok(objects[place].bind(py).clone())
});

fn kind_code(dtype: DType) -> char {
    match dtype.kind() {
        DTypeKind::Bool => 'b',
        DTypeKind::Unsigned => 'u',
        DTypeKind::Signed => 'i',
        DTypeKind::Float => 'f',
        DTypeKind::Complex => 'c',
        _ => 'V',
    }
}

from_python!(Number, |object| {
    // NumPy's scalars and arrays of one element give their value.
    let item = intern!(object.py(), "item");
    let plain = if object.hasattr(item)? { object.call_method0(item)? } else { object.to_owned() };
    match weak_scalar(&plain, || true)? {
        Some(scalar) => Ok(Number(scalar)),
        None => Ok(Number(plain.extract::<i128>().map(Scalar::Int).or_else(|_| plain.extract().map(Scalar::Float))?)),
    }
});

into_python!(Number, |scalar, py| match scalar {
    Scalar::Bool(value) => value.into_bound_py_any(py),
    Scalar::Int(value) => value.into_bound_py_any(py),
    Scalar::Float(value) => value.into_bound_py_any(py),
    Scalar::Complex(value) => Ok(PyComplex::from_doubles(py, value.re, value.im).into_any()),
});

from_python!(MemoryOrder, |object| match object.extract::<&str>()? {
    "C" | "c" => Ok(MemoryOrder(Order::C)),
    "F" | "f" => Ok(MemoryOrder(Order::F)),
    other => Err(PyValueError::new_err(format!("order must be 'C' or 'F' here, not {other:?}"))),
});

/// The value of a plain Python number, which takes the dtype of the arrays that it meets. `numpy.float64` is a
/// subclass of `float` but keeps its dtype. An integer beyond 128 bits is a float if it `meets_floats`.
pub fn weak_scalar(object: &Bound<PyAny>, meets_floats: impl Fn() -> bool) -> PyResult<Option<Scalar>> {
    Ok(Some(if let Ok(float) = object.cast_exact::<PyFloat>() {
        Scalar::Float(float.value())
    } else if object.is_exact_instance_of::<PyInt>() {
        match object.extract::<i64>().map(i128::from).or_else(|_| object.extract::<i128>()) {
            Ok(integer) => Scalar::Int(integer),
            Err(_) if meets_floats() => Scalar::Float(object.extract()?),
            Err(_) => return Err(PyOverflowError::new_err("the Python integer is too large for any integer dtype")),
        }
    } else if let Ok(truth) = object.cast_exact::<PyBool>() {
        Scalar::Bool(truth.is_true())
    } else if let Ok(complex) = object.cast_exact::<PyComplex>() {
        Scalar::Complex(Complex64::new(complex.real(), complex.imag()))
    } else {
        return Ok(None);
    }))
}

/// The dtype of a NumPy scalar or array. A Python number has none.
pub fn own_dtype(object: &Bound<PyAny>) -> PyResult<Option<DType>> {
    object.getattr_opt(intern!(object.py(), "dtype"))?.map(|dtype| dtype.extract().map(|Dt(dtype)| dtype)).transpose()
}

/// The array in an object, if it is one of ours. If it is a selection that can't be counted, [`as_array`] says why.
pub fn our_array(object: &Bound<PyAny>) -> Option<Array> {
    object.cast::<PyArray>().ok()?.get().array(object.py()).ok()
}

/// One of our arrays as it is, or anything else uploaded to `device` or the default one.
pub fn as_array(object: &Bound<PyAny>, device: Option<&Device>) -> PyResult<Array> {
    static UPLOAD: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    if let Ok(ours) = object.cast::<PyArray>() {
        return ours.get().array(object.py());
    }
    let upload = UPLOAD.import(object.py(), "ndgpu._conversion", "upload")?;
    let uploaded = upload.call1((object, device.cloned().map(PyDevice::new)))?;
    uploaded.cast::<PyArray>()?.get().array(object.py())
}

/// The operands of one operation. Host data goes to the device of the first array among them.
pub fn operands(objects: &[Bound<PyAny>], device: Option<&Device>) -> PyResult<Vec<Operand>> {
    let arrays = || objects.iter().filter_map(our_array);
    let mut strong = objects.iter().filter(|object| !is_weak(object)).filter_map(our_array);
    let first = strong.next().or_else(|| arrays().next());
    let device = device.or(first.as_ref().map(Array::device));
    let convert = |object| match weak_scalar(object, || arrays().any(|array| array.dtype().is_inexact()))? {
        Some(scalar) => Ok(Operand::Scalar(scalar)),
        None => as_array(object, device).map(Operand::Array),
    };
    let mut operands = objects.iter().map(convert).collect::<PyResult<Vec<_>>>()?;
    if objects.iter().any(is_weak) {
        weaken(objects, &mut operands, device)?;
    }
    Ok(operands)
}

/// Gives each weak `Scalar` the dtype and the device that a Python number in its place would take.
fn weaken(objects: &[Bound<PyAny>], operands: &mut [Operand], device: Option<&Device>) -> PyResult<()> {
    let strong_dtype = |(object, operand): (&Bound<PyAny>, &Operand)| match operand {
        Operand::Array(array) if !is_weak(object) => Some(array.dtype()),
        _ => None,
    };
    let common = objects.iter().zip(&*operands).filter_map(strong_dtype).reduce(DType::promote);
    for (object, operand) in objects.iter().zip(operands).filter(|(object, _)| is_weak(object)) {
        let Operand::Array(value) = operand else { continue };
        let kind = if value.dtype().is_complex() { Scalar::Complex(Complex64::I) } else { Scalar::Float(0.5) };
        let dtype = common.map_or(value.dtype(), |common| common.promote_scalar(kind));
        *value = run(object.py(), || value.to_device(device.unwrap_or(value.device()))?.astype(dtype))?;
    }
    Ok(())
}

/// The axes of a reduction, where `None` means all.
pub fn axes(listed: Option<Vec<isize>>, keepdims: bool) -> Axes {
    listed.map_or_else(Axes::default, |listed| Axes::from(&listed[..])).keepdims(keepdims)
}

/// The engine's borrowed form of a list of arrays.
pub fn borrowed(arrays: &[Arr]) -> Vec<&Array> {
    arrays.iter().map(|array| &array.0).collect()
}

/// Python's form of a list of arrays.
pub fn listed(arrays: Vec<Array>) -> Vec<Arr> {
    arrays.into_iter().map(Arr).collect()
}
