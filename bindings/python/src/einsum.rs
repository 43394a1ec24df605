//! Einsum and its plans.

use ndgpu::{Array, Einsum, EinsumPlan, GpuView, Optimize, Subscript};
use pyo3::prelude::*;

use crate::convert::{Arr, Computed, Number, borrowed};
use crate::engine::{exception, run, run_long};
use crate::host::View;

/// Labels by number, with `None` for an ellipsis.
type Labels = Vec<Option<usize>>;

#[derive(FromPyObject)]
enum Subscripts {
    Text(String),
    Lists(Vec<Labels>, Option<Labels>),
}

#[derive(FromPyObject)]
enum Strategy {
    Named(String),
    Path(Vec<Vec<usize>>),
}

/// A bound on the terms of a product of arrays, which is cheap to know.
pub fn most_terms(arrays: &[&Array]) -> usize {
    let largest = arrays.iter().map(|array| array.size()).max().unwrap_or(0);
    // Small operands can still make a vast network, but only when they are many.
    if arrays.len() > 8 { usize::MAX } else { terms_of_product(largest) }
}

/// A product of matrices of this size has size^1.5 terms.
fn terms_of_product(size: usize) -> usize {
    size.saturating_mul(size.isqrt()) / 16
}

/// An einsum's subscripts and options.
#[pyclass(name = "Einsum", module = "ndgpu._ndgpu", frozen)]
struct PyEinsum(Einsum);

#[pymethods]
impl PyEinsum {
    #[new]
    fn new(subscripts: Subscripts, optimize: Strategy, memory_limit: Option<usize>) -> PyResult<Self> {
        let convert = |labels: Labels| {
            labels.into_iter().map(|label| label.map_or(Subscript::Ellipsis, Subscript::Label)).collect()
        };
        let einsum = match subscripts {
            Subscripts::Text(text) => Einsum::new(&text),
            Subscripts::Lists(inputs, output) => {
                Einsum::from_lists(inputs.into_iter().map(convert).collect(), output.map(convert))
            }
        };
        let einsum = einsum.optimize(match optimize {
            Strategy::Named(name) => name.parse().map_err(exception)?,
            Strategy::Path(path) => Optimize::Path(path),
        });
        Ok(Self(match memory_limit {
            Some(elements) => einsum.memory_limit(elements),
            None => einsum,
        }))
    }

    fn run(&self, py: Python, operands: Vec<Arr>) -> PyResult<Computed> {
        let operands = borrowed(&operands);
        run_long(py, most_terms(&operands), || self.0.run(&operands).and_then(detached))
    }

    fn run_into(&self, py: Python, operands: Vec<Arr>, out: Arr) -> PyResult<()> {
        let operands = borrowed(&operands);
        run_long(py, most_terms(&operands), || self.0.run_into(&operands, &out.0))
    }

    fn plan(&self, py: Python, operands: Vec<Arr>) -> PyResult<PyEinsumPlan> {
        run(py, || self.0.plan(&borrowed(&operands))).map(PyEinsumPlan)
    }

    fn plan_shapes(&self, py: Python, shapes: Vec<Vec<usize>>) -> PyResult<PyEinsumPlan> {
        let shapes: Vec<_> = shapes.iter().map(Vec::as_slice).collect();
        py.detach(|| self.0.plan_shapes(&shapes)).map(PyEinsumPlan).map_err(exception)
    }
}

/// With nothing to sum, a result is a view, which a scalar must not be.
fn detached(result: Array) -> ndgpu::Result<Computed> {
    if result.ndim() == 0 { result.copy() } else { Ok(result) }.map(Computed)
}

/// An order of contractions for operands of certain shapes.
#[pyclass(name = "Schedule", module = "ndgpu._ndgpu", frozen)]
struct PyEinsumPlan(EinsumPlan);

#[pymethods]
impl PyEinsumPlan {
    fn run(&self, py: Python, operands: Vec<Arr>) -> PyResult<Computed> {
        run_long(py, self.0.flops() as usize / 32, || self.0.run(&borrowed(&operands)).and_then(detached))
    }

    fn run_into(&self, py: Python, operands: Vec<Arr>, out: Arr) -> PyResult<()> {
        run_long(py, self.0.flops() as usize / 32, || self.0.run_into(&borrowed(&operands), &out.0))
    }

    fn steps(&self) -> Vec<(String, String, f64, f64)> {
        self.0
            .steps()
            .into_iter()
            .map(|step| (step.subscripts, step.kind.to_string(), step.flops, step.elements))
            .collect()
    }

    fn path(&self) -> Vec<Vec<usize>> {
        self.0.path()
    }

    fn totals(&self) -> (Vec<usize>, f64, f64, usize) {
        (self.0.output_shape(), self.0.flops(), self.0.peak_memory(), self.0.slices())
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}

/// A pattern of labels for an output and two inputs.
#[pyclass(module = "ndgpu._ndgpu", frozen)]
struct Pattern(ndgpu::Plan);

#[pymethods]
impl Pattern {
    #[new]
    fn new(c: &str, a: &str, b: &str) -> Self {
        Self(ndgpu::compile_plan(c, a, b))
    }

    fn kind(&self) -> String {
        self.0.kind().to_string()
    }

    fn execute(&self, py: Python, c_pre: Number, c: &View, ab_pre: Number, a: &View, b: &View) -> PyResult<()> {
        let sizes = run(py, || Ok([a.read(|view| Ok(view.size()))?, b.read(|view| Ok(view.size()))?]))?;
        run_long(py, terms_of_product(sizes[0].max(sizes[1])), || {
            let on_views = |c: &mut GpuView| {
                let inputs = a.try_read().zip(b.try_read());
                inputs.map(|(a, b)| self.0.execute(c_pre.0, c, ab_pre.0, &*a, &*b)).transpose()
            };
            if c.write(on_views)?.is_some() {
                return Ok(());
            }
            // An input is the output's view, or another thread is writing it, so the inputs are taken first.
            let (a, b) = (a.read(|view| view.array())?, b.read(|view| view.array())?);
            c.write(|c| self.0.execute(c_pre.0, c, ab_pre.0, &a, &b))
        })
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyEinsum>()?;
    module.add_class::<PyEinsumPlan>()?;
    module.add_class::<Pattern>()
}
