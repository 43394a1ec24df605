//! `x[mask]` as an array that is counted only when the program needs its length or its elements.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use ndgpu::table::Function;
use ndgpu::{Op, Selection, SelectionOperand};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyWeakrefReference};

use crate::array::PyArray;
use crate::convert::{our_array, weak_scalar};
use crate::engine::run;
use crate::scalar::is_weak;

type Object<'py> = Bound<'py, PyAny>;

/// Each keeps the whole of what it selects from in memory, so a list of many must not stay uncounted.
const MAX_UNCOUNTED: usize = 8;

/// The selection that an object stands for, if it has yet to be counted.
pub fn uncounted(object: &Bound<PyAny>) -> Option<Selection> {
    object.cast::<PyArray>().ok()?.get().selection()
}

pub fn wrap(py: Python<'_>, selection: Selection) -> PyResult<Object<'_>> {
    static RECENT: Mutex<VecDeque<Py<PyWeakrefReference>>> = Mutex::new(VecDeque::new());
    let object = PyArray::wrap_selection(py, selection)?;
    let reference = PyWeakrefReference::new(&object)?.unbind();
    let oldest = {
        let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        recent.push_back(reference);
        if recent.len() > MAX_UNCOUNTED { recent.pop_front() } else { None }
    };
    // If counting it fails, that is for whoever uses it to hear.
    drop(oldest.and_then(|oldest| our_array(&oldest.bind(py).upgrade()?)));
    Ok(object)
}

/// An operation on uncounted selections and numbers, which may update the first of them. `None` if it is not one.
pub fn apply<'py>(op: Op, objects: &[Object<'py>], out: Option<&Object<'py>>) -> PyResult<Option<Object<'py>>> {
    let (py, target) = (objects[0].py(), out.and_then(uncounted));
    if objects.iter().all(|it| uncounted(it).is_none())
        || out.is_some_and(|out| target.is_none() || !out.is(&objects[0]))
    {
        return Ok(None);
    }
    let mut operands = Vec::new();
    for object in objects {
        operands.push(match (uncounted(object), weak_scalar(object, || false)) {
            (Some(selection), _) => SelectionOperand::Selection(selection),
            (_, Ok(Some(number))) => SelectionOperand::Other(number.into()),
            _ => match our_array(object).filter(|_| !is_weak(object)) {
                Some(number) => SelectionOperand::Other(number.into()),
                None => return Ok(None),
            },
        });
    }
    let dtype = target.map(|target| target.values().dtype());
    match (run(py, || Selection::apply(op, &operands, dtype))?, out) {
        (None, _) => Ok(None),
        (Some(result), None) => wrap(py, result).map(Some),
        (Some(result), Some(out)) => {
            out.cast::<PyArray>()?.get().set_selection(result);
            Ok(Some(out.clone()))
        }
    }
}

/// Turns a reduction of an uncounted selection into one of all the elements, with the mask for its `where`.
pub fn reduce_in_place(row: &Function, objects: &mut [Object]) -> PyResult<()> {
    let Some(selection) = objects.first().and_then(uncounted) else { return Ok(()) };
    let py = objects[0].py();
    let argument = |name: &str| row.parameters().position(|parameter| parameter.name == name);
    let is = |name: &str, value: &Bound<PyAny>| argument(name).is_some_and(|place| objects[place].is(value));
    let (none, [no, yes]) =
        (py.None().into_bound(py), [false, true].map(|it| PyBool::new(py, it).to_owned().into_any()));
    // The least and the greatest have no value for an empty selection.
    let is_total = ["sum", "prod", "mean", "var", "std", "any", "all"].contains(&row.name.trim_start_matches("nan"));
    let is_plain = is("axis", &none) && is("keepdims", &no) && (is("where", &yes) || is("where", &none));
    if let Some(place) = argument("where").filter(|_| is_total && is_plain) {
        objects[0] = PyArray::wrap(py, selection.values().clone())?;
        objects[place] = PyArray::wrap(py, selection.mask().clone())?;
    }
    Ok(())
}
