//! Expressions and users' own kernels.

use ndgpu::{Combine, ElementwiseKernel, Expr, MapReduceKernel, Operand, RawKernel};
use pyo3::basic::CompareOp;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{Arr, Computed, Dt, Number, axes, borrowed, listed, operands, our_array, own_dtype};
use crate::elementwise::{Arithmetic, comparison, operate};
use crate::engine::{exception, run_long};

type Object<'py> = Bound<'py, PyAny>;

/// A formula of named variables, for a kernel. Operators and ndgpu's elementwise functions build on it.
#[pyclass(name = "Expr", module = "ndgpu", frozen, extends = Arithmetic)]
pub struct PyExpr(pub Expr);

impl PyExpr {
    pub fn wrap(py: Python<'_>, expr: Expr) -> PyResult<Object<'_>> {
        Ok(Bound::new(py, PyClassInitializer::from(Arithmetic).add_subclass(Self(expr)))?.into_any())
    }
}

/// An `Expr`, or a number as a constant.
pub fn expression(object: &Object) -> PyResult<Expr> {
    if let Ok(expr) = object.cast::<PyExpr>() {
        return Ok(expr.get().0.clone());
    }
    if our_array(object).is_some() {
        return Err(PyTypeError::new_err("an array cannot be part of an Expr; use a variable, and pass it by name"));
    }
    let constant = Expr::constant(object.extract::<Number>()?.0);
    Ok(own_dtype(object)?.map_or(constant.clone(), |dtype| constant.astype(dtype)))
}

/// Text, an `Expr`, or a sequence of `Expr`.
fn expressions(source: &Object) -> PyResult<Vec<Expr>> {
    if let Ok(text) = source.extract::<&str>() {
        Expr::parse_all(text).map_err(exception)
    } else if source.is_instance_of::<PyExpr>() {
        Ok(vec![expression(source)?])
    } else {
        source.try_iter()?.map(|item| text_or_expression(&item?)).collect()
    }
}

fn text_or_expression(source: &Object) -> PyResult<Expr> {
    source.extract::<&str>().map_or_else(|_| expression(source), |text| Expr::parse(text).map_err(exception))
}

#[pymethods]
impl PyExpr {
    /// A named input or run-time parameter.
    #[staticmethod]
    fn variable<'py>(py: Python<'py>, name: &str) -> PyResult<Object<'py>> {
        Self::wrap(py, Expr::variable(name))
    }

    /// A number that is compiled into the kernel.
    #[staticmethod]
    fn constant(value: Object<'_>) -> PyResult<Object<'_>> {
        Self::wrap(value.py(), expression(&value)?)
    }

    /// Reads Python's syntax with NumPy's functions: `t = x - mean; where(t > 0, exp(-t**2), 0)`.
    #[staticmethod]
    fn parse<'py>(py: Python<'py>, text: &str) -> PyResult<Object<'py>> {
        Self::wrap(py, Expr::parse(text).map_err(exception)?)
    }

    /// The names of its variables, from left to right.
    #[getter]
    fn variables(&self) -> Vec<String> {
        self.0.variables()
    }

    /// The expression cast to a dtype.
    fn astype<'py>(&self, py: Python<'py>, dtype: Dt) -> PyResult<Object<'py>> {
        Self::wrap(py, self.0.astype(dtype.0))
    }

    /// The derivative with respect to the real variable of this name.
    fn derivative<'py>(&self, py: Python<'py>, variable: &str) -> PyResult<Object<'py>> {
        Self::wrap(py, self.0.derivative(variable).map_err(exception)?)
    }

    /// The expression with variables replaced, all at once.
    #[pyo3(signature = (**replacements))]
    fn substitute<'py>(&self, py: Python<'py>, replacements: Option<&Bound<'py, PyDict>>) -> PyResult<Object<'py>> {
        let pairs = replacements.into_iter().flatten();
        let pairs = pairs.map(|(name, value)| Ok((name.extract()?, text_or_expression(&value)?)));
        let pairs: Vec<(String, Expr)> = pairs.collect::<PyResult<_>>()?;
        Self::wrap(py, self.0.substitute(&by_name(&pairs)))
    }

    fn __richcmp__<'py>(this: Bound<'py, Self>, other: Object<'py>, how: CompareOp) -> PyResult<Object<'py>> {
        operate(comparison(how), &[this.into_any(), other])
    }

    fn __bool__(&self) -> PyResult<bool> {
        Err(PyTypeError::new_err("an Expr has no truth value; use where, &, | or ~"))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("Expr.parse({:?})", self.0.to_string())
    }
}

fn by_name<T: Clone>(pairs: &[(String, T)]) -> Vec<(&str, T)> {
    pairs.iter().map(|(name, value)| (name.as_str(), value.clone())).collect()
}

/// A kernel's arguments, and the most elements that one of them has.
fn named_operands(arguments: &Bound<PyDict>) -> PyResult<(Vec<(String, Operand)>, usize)> {
    let names: Vec<String> = arguments.keys().extract()?;
    let values: Vec<_> = arguments.values().iter().collect();
    let largest = values.iter().filter_map(our_array).map(|array| array.size()).max().unwrap_or(0);
    Ok((names.into_iter().zip(operands(&values, None)?).collect(), largest))
}

#[pyclass(module = "ndgpu._ndgpu", frozen)]
struct Map(ElementwiseKernel);

#[pymethods]
impl Map {
    #[new]
    fn new(source: &Object) -> PyResult<Self> {
        ElementwiseKernel::new(expressions(source)?).map(Self).map_err(exception)
    }

    fn run(&self, arguments: &Bound<PyDict>) -> PyResult<Vec<Arr>> {
        let (named, _) = named_operands(arguments)?;
        crate::engine::run(arguments.py(), || self.0.run(&by_name(&named))).map(listed)
    }

    fn run_into(&self, arguments: &Bound<PyDict>, out: Vec<Arr>) -> PyResult<()> {
        let (named, size) = named_operands(arguments)?;
        run_long(arguments.py(), size / 16, || self.0.run_into(&by_name(&named), &borrowed(&out)))
    }
}

#[pyclass(module = "ndgpu._ndgpu", frozen)]
struct MapReduce(MapReduceKernel);

fn combine(how: &Object, identities: Vec<Number>) -> PyResult<Combine> {
    if identities.is_empty() {
        return match how.extract::<&str>().unwrap_or_default() {
            "sum" => Ok(Combine::Sum),
            "prod" => Ok(Combine::Product),
            "max" => Ok(Combine::Max),
            "min" => Ok(Combine::Min),
            "any" => Ok(Combine::Any),
            "all" => Ok(Combine::All),
            _ => Err(PyValueError::new_err(
                "combine is sum, prod, max, min, any, all, or an expression with an identity",
            )),
        };
    }
    let merges = expressions(how)?;
    match (&merges[..], &identities[..]) {
        ([merge], [identity]) => Ok(Combine::Each(merge.clone(), identity.0)),
        _ if merges.len() == identities.len() => {
            Ok(Combine::Joint(merges.into_iter().zip(identities.iter().map(|identity| identity.0)).collect()))
        }
        _ => Err(PyValueError::new_err("combine needs one identity for each of its expressions")),
    }
}

#[pymethods]
impl MapReduce {
    #[new]
    fn new(source: &Object, how: &Object, identities: Vec<Number>, accumulator: Option<Dt>) -> PyResult<Self> {
        let kernel = MapReduceKernel::new(expressions(source)?, combine(how, identities)?).map_err(exception)?;
        Ok(Self(match accumulator {
            Some(dtype) => kernel.accumulator(dtype.0),
            None => kernel,
        }))
    }

    fn run(&self, arguments: &Bound<PyDict>, axis: Option<Vec<isize>>, keepdims: bool) -> PyResult<Vec<Computed>> {
        let (named, size) = named_operands(arguments)?;
        let results = run_long(arguments.py(), size / 16, || self.0.run(&by_name(&named), axes(axis, keepdims)))?;
        Ok(results.into_iter().map(Computed).collect())
    }
}

#[pyclass(module = "ndgpu._ndgpu", frozen)]
struct Raw {
    kernel: RawKernel,
    work: u64,
}

#[pymethods]
impl Raw {
    #[new]
    fn new(
        source: &str,
        arrays: [Vec<String>; 3],
        parameters: Vec<(String, Dt)>,
        contiguous: bool,
        workgroup: Option<[u32; 3]>,
        work: u64,
    ) -> Self {
        let [inputs, outputs, atomics] = arrays;
        let mut kernel = RawKernel::new(source).contiguous(contiguous).work_per_invocation(work);
        kernel = inputs.iter().fold(kernel, |kernel, name| kernel.input(name));
        kernel = outputs.iter().fold(kernel, |kernel, name| kernel.output(name));
        kernel = atomics.iter().fold(kernel, |kernel, name| kernel.atomic(name));
        kernel = parameters.iter().fold(kernel, |kernel, (name, dtype)| kernel.parameter(name, dtype.0));
        Self { kernel: workgroup.into_iter().fold(kernel, RawKernel::workgroup), work }
    }

    fn launch(&self, size: Vec<usize>, arguments: &Bound<PyDict>) -> PyResult<()> {
        let (named, _) = named_operands(arguments)?;
        let work = size.iter().fold(self.work as usize, |work, &extent| work.saturating_mul(extent));
        run_long(arguments.py(), work / 4096, || self.kernel.launch(&size, &by_name(&named)))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyExpr>()?;
    module.add_class::<Map>()?;
    module.add_class::<MapReduce>()?;
    module.add_class::<Raw>()
}
