//! `x[index]` and `x[index] = value`.

use ndgpu::{Array, DType, DTypeKind, Device, Index, Op, Operand, Selection, Selector, Slice};
use pyo3::exceptions::PyIndexError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyEllipsis, PyInt, PySlice, PyTuple};

use crate::array::PyArray;
use crate::convert::{Dt, as_array, our_array, weak_scalar};
use crate::device::PyDevice;
use crate::engine::{effort, run, run_long};
use crate::scalar::{self, IntegerScalar, Origin, PyScalar, is_capturing, is_weak};
use crate::selection;

/// A slice's bound or step, which Python clips however large it is.
fn bound(object: Bound<PyAny>) -> PyResult<Option<isize>> {
    if object.is_none() {
        return Ok(None);
    }
    let integer = if object.is_exact_instance_of::<PyInt>() {
        object
    } else {
        object.py().import("operator")?.call_method1("index", (object,))?
    };
    integer.extract().or_else(|_| Ok(if integer.lt(0)? { -isize::MAX } else { isize::MAX })).map(Some)
}

fn selector(item: &Bound<PyAny>, device: &Device) -> PyResult<Selector> {
    static AS_SELECTOR: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = item.py();
    Ok(if item.is_exact_instance_of::<PyInt>() {
        Index::At(item.extract().map_err(|_| PyIndexError::new_err(format!("index {item} is out of bounds")))?).into()
    } else if item.is_instance_of::<PySlice>() {
        let part = |name| bound(item.getattr(name)?);
        let (start, stop) = (part(intern!(py, "start"))?, part(intern!(py, "stop"))?);
        Slice { start, stop, step: part(intern!(py, "step"))?.unwrap_or(1) }.into()
    } else if item.is_none() {
        Index::NewAxis.into()
    } else if item.is_instance_of::<PyEllipsis>() {
        Index::Ellipsis.into()
    } else if let Ok(ours) = item.cast::<PyArray>() {
        let array = ours.get().array(py)?;
        if array.dtype().is_inexact() {
            return Err(PyIndexError::new_err("arrays used as indices must be of integer or boolean type"));
        }
        // NumPy's integer scalars index as Python's do, and so give views.
        let is_integer_scalar = item.is_exact_instance_of::<IntegerScalar>();
        if is_integer_scalar { selector(&item.call_method0("_item")?, device)? } else { array.into() }
    } else {
        let as_selector = AS_SELECTOR.import(py, "ndgpu._conversion", "as_selector")?;
        match as_selector
            .call1((item, PyDevice::new(device.clone())))?
            .extract::<(Bound<PyAny>, Option<[i128; 2]>)>()?
        {
            (positions, Some(ends)) => Selector::Bounded(as_array(&positions, None)?, ends),
            (converted, None) => selector(&converted, device)?,
        }
    })
}

fn selectors(index: &Bound<PyAny>, device: &Device) -> PyResult<Vec<Selector>> {
    match index.cast::<PyTuple>() {
        Ok(items) => items.iter().map(|item| selector(&item, device)).collect(),
        Err(_) => Ok(vec![selector(index, device)?]),
    }
}

pub fn get<'py>(base: &Bound<PyArray>, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let array = &base.get().array(base.py())?;
    let items = selectors(index, array.device())?;
    let has_ellipsis = items.iter().any(|item| matches!(item, Selector::Basic(Index::Ellipsis)));
    let has_mask = items.iter().any(|item| matches!(item, Selector::Array(mask) if mask.dtype() == DType::Bool));
    if has_mask && let Some(selection) = run(index.py(), || Selection::new(array, &items))? {
        return selection::wrap(index.py(), selection);
    }
    let work = |item: &Selector| match item {
        Selector::Array(picker) => effort(picker).max(picker.size() / 16),
        _ => 0,
    };
    let is_of_scalar = base.is_instance_of::<PyScalar>();
    let (result, element) = run_long(index.py(), items.iter().map(work).fold(effort(array), usize::max), || {
        let result = if is_of_scalar { array.copy()?.get(&items) } else { array.get(&items) }?;
        // One element is a value in NumPy and not a view, which `x[0], x[1] = x[1], x[0]` relies on.
        let is_scalar = result.ndim() == 0 && !has_ellipsis;
        Ok(if is_scalar { (result.copy()?, Some(result.downgrade())) } else { (result, None) })
    })?;
    match element {
        Some(element) => scalar::wrap(index.py(), result, Origin::Element(element)),
        None => PyArray::wrap(index.py(), result),
    }
}

/// Whether NumPy refuses a scalar that `dtype` can't hold, where it would wrap an array's element.
fn checks_range(value: &Bound<PyAny>, dtype: DType, items: &[Selector]) -> bool {
    let is_basic = items.iter().all(|item| matches!(item, Selector::Basic(_)));
    if is_weak(value) { dtype.is_integer() } else { is_basic && dtype.kind() == DTypeKind::Signed }
}

pub fn set(array: &Array, index: &Bound<PyAny>, value: Bound<PyAny>) -> PyResult<()> {
    let (py, dtype) = (index.py(), array.dtype());
    let items = selectors(index, array.device())?;
    if let Some(selection) = selection::uncounted(&value)
        && run(py, || selection.store(array, &items))?
    {
        return Ok(());
    }
    let value = match (weak_scalar(&value, || dtype.is_inexact())?, our_array(&value)) {
        (Some(scalar), _) => Operand::Scalar(scalar),
        (None, Some(number)) if value.is_instance_of::<PyScalar>() => {
            let is_checked = !number.dtype().can_cast(dtype) && checks_range(&value, dtype, &items);
            let (device, waits) = (if is_weak(&value) { array.device() } else { number.device() }, !is_capturing());
            run(py, || match number.to_device(device)? {
                number if !is_checked => Ok(number.into()),
                number if waits => Ok(number.real().to_scalar()?.into()),
                number => Ok(number.astype_checked(dtype)?.into()),
            })?
        }
        (None, Some(given)) => given.into(),
        (None, None) => {
            let numpy = py.import("numpy")?;
            let is_checked = value.is_instance(&numpy.getattr("generic")?)? && checks_range(&value, dtype, &items);
            // NumPy checks the items of a list, but not a scalar by itself.
            let value = if is_checked { PyTuple::new(py, [value])?.into_any() } else { value };
            as_array(&numpy.call_method1("asarray", (value, Dt(dtype)))?, Some(array.device()))?.into()
        }
    };
    run(py, || array.set_checked(&items, value))
}

/// `ufunc.at`, with any index.
#[pyfunction]
pub fn update_at(op: &str, target: &Bound<PyArray>, index: &Bound<PyAny>, value: Option<Bound<PyAny>>) -> PyResult<()> {
    let array = target.get().array(index.py())?;
    let items = selectors(index, array.device())?;
    let operand = |value: Bound<PyAny>| match weak_scalar(&value, || true)? {
        Some(number) => Ok(Operand::Scalar(number)),
        None => as_array(&value, Some(array.device())).map(Operand::Array),
    };
    let value = value.map(operand).transpose()?;
    run(index.py(), || {
        // Where the write goes depends on data, so its poison would take in all of the array.
        let picks = items.iter().filter_map(|item| if let Selector::Array(pick) = item { Some(pick) } else { None });
        for operand in picks.chain(if let Some(Operand::Array(value)) = &value { Some(value) } else { None }) {
            pollster::block_on(operand.verify())?;
        }
        array.update_at(op.parse::<Op>()?, &items, value)?;
        pollster::block_on(array.verify())
    })
}
