//! The loop against which benches/python_overhead.py times `a + b`.

use pyo3::prelude::*;

use crate::convert::Arr;
use crate::engine::run;

#[pyfunction]
pub fn add_repeatedly(py: Python, a: Arr, b: Arr, count: usize, evaluates: bool) -> PyResult<()> {
    let add = |_| ndgpu::add(&a.0, &b.0).and_then(|sum| if evaluates { sum.eval().map(drop) } else { Ok(()) });
    run(py, || (0..count).try_for_each(add))
}
