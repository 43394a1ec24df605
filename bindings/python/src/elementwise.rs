//! Elementwise functions and operators, for arrays and for expressions.

#![allow(unsafe_op_in_unsafe_fn, reason = "it fires on pyo3's own code, where a macro names the methods")]

use ndgpu::{DType, Expr, Op};
use pyo3::basic::CompareOp;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyComplex, PyDict, PyFloat, PyInt, PyList, PyTuple};

use crate::array::PyArray;
use crate::convert::{Computed, as_array, operands, our_array};
use crate::engine::{effort, exception, run, run_long};
use crate::kernels::{PyExpr, expression};
use crate::scalar::{self, IntegerScalar, Origin, PyScalar, is_weak};
use crate::selection;
use crate::stencil::{self, PyDescription};

type Object<'py> = Bound<'py, PyAny>;

fn apply<'py>(op: Op, objects: &[Object<'py>]) -> PyResult<Object<'py>> {
    let py = objects[0].py();
    if objects.iter().any(|object| object.is_instance_of::<PyExpr>()) {
        let terms = objects.iter().map(expression).collect::<PyResult<Vec<_>>>()?;
        return PyExpr::wrap(py, Expr::apply(op, terms).map_err(exception)?);
    }
    if objects.iter().any(|object| object.is_instance_of::<PyDescription>()) {
        return stencil::apply(op, objects);
    }
    if let Some(selected) = selection::apply(op, objects, None)? {
        return Ok(selected);
    }
    let operands = operands(objects, None)?;
    // An operand that is not worth fusing is computed here.
    let work = objects.iter().filter_map(our_array).map(|array| effort(&array)).max().unwrap_or(0);
    Computed(run_long(py, work, || ndgpu::apply(op, operands))?).into_pyobject(py)
}

/// An operator, which leaves an operand of an unknown type, such as a Dask array, to that type's own operator.
pub fn operate<'py>(op: Op, objects: &[Object<'py>]) -> PyResult<Object<'py>> {
    static OPERAND_TYPES: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = objects[0].py();
    // Python repeats a sequence once the scalar has declined.
    let repeats = op == Op::Multiply && objects.iter().any(|object| object.is_instance_of::<PyScalar>());
    for object in objects.iter().filter(|object| !object.is_instance_of::<Arithmetic>()) {
        let is_sequence = object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>();
        if repeats && is_sequence && !objects.iter().any(|object| object.is_exact_instance_of::<IntegerScalar>()) {
            return Err(PyTypeError::new_err("only an integer can repeat a sequence; make it an array with asarray"));
        }
        if (repeats && is_sequence)
            || !object.is_instance(OPERAND_TYPES.import(py, "ndgpu._conversion", "OPERAND_TYPES")?)?
        {
            return Ok(py.NotImplemented().into_bound(py));
        }
    }
    let result = apply(op, objects)?;
    match are_pythons(objects).then(|| our_array(&result)).flatten() {
        Some(value) => match value.dtype() {
            DType::Bool => result.call_method0("_item"),
            _ => scalar::wrap(py, value, Origin::Weak),
        },
        _ => Ok(result),
    }
}

/// Whether a NumPy program would have Python's own numbers here, and so get another.
fn are_pythons(objects: &[Object]) -> bool {
    let is_plain = |object: &Object| {
        object.is_exact_instance_of::<PyFloat>()
            || object.is_instance_of::<PyInt>()
            || object.is_exact_instance_of::<PyComplex>()
    };
    objects.iter().all(|object| is_weak(object) || is_plain(object))
}

/// An array's comparison. Python would answer `==` by identity if both sides declined.
pub fn compare<'py>(how: CompareOp, this: Object<'py>, other: Object<'py>) -> PyResult<Object<'py>> {
    static EQUAL: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let (py, objects) = (this.py(), [this, other]);
    let result = operate(comparison(how), &objects)?;
    if !result.is(py.NotImplemented()) || !matches!(how, CompareOp::Eq | CompareOp::Ne) {
        return Ok(result);
    }
    let [this, other] = objects;
    EQUAL.import(py, "ndgpu._protocols", "compare_with_object")?.call1((this, other, matches!(how, CompareOp::Eq)))
}

pub fn comparison(comparison: CompareOp) -> Op {
    match comparison {
        CompareOp::Lt => Op::Less,
        CompareOp::Le => Op::LessEqual,
        CompareOp::Eq => Op::Equal,
        CompareOp::Ne => Op::NotEqual,
        CompareOp::Gt => Op::Greater,
        CompareOp::Ge => Op::GreaterEqual,
    }
}

/// The operators that arrays and expressions share.
#[pyclass(module = "ndgpu._ndgpu", frozen, subclass)]
pub struct Arithmetic;

macro_rules! operators {
    (unary { $($unary:ident $unary_op:ident,)* } binary { $($forward:ident $reflected:ident $op:ident,)* }) => {
        #[pymethods]
        impl Arithmetic {
            $(fn $unary<'py>(this: Bound<'py, Self>) -> PyResult<Object<'py>> {
                operate(Op::$unary_op, &[this.into_any()])
            })*

            $(fn $forward<'py>(this: Bound<'py, Self>, other: Object<'py>) -> PyResult<Object<'py>> {
                operate(Op::$op, &[this.into_any(), other])
            }

            fn $reflected<'py>(this: Bound<'py, Self>, other: Object<'py>) -> PyResult<Object<'py>> {
                operate(Op::$op, &[other, this.into_any()])
            })*

            fn __pow__<'py>(this: Bound<'py, Self>, other: Object<'py>, modulus: Object<'py>) -> PyResult<Object<'py>> {
                power([this.into_any(), other], &modulus)
            }

            fn __rpow__<'py>(this: Bound<'py, Self>, other: Object<'py>, modulus: Object<'py>) -> PyResult<Object<'py>> {
                power([other, this.into_any()], &modulus)
            }
        }
    };
}

operators! {
    unary {
        __neg__ Negative,
        __pos__ Positive,
        __abs__ Abs,
        __invert__ BitwiseInvert,
    }
    binary {
        __add__ __radd__ Add,
        __sub__ __rsub__ Subtract,
        __mul__ __rmul__ Multiply,
        __truediv__ __rtruediv__ Divide,
        __floordiv__ __rfloordiv__ FloorDivide,
        __mod__ __rmod__ Remainder,
        __and__ __rand__ BitwiseAnd,
        __or__ __ror__ BitwiseOr,
        __xor__ __rxor__ BitwiseXor,
        __lshift__ __rlshift__ BitwiseLeftShift,
        __rshift__ __rrshift__ BitwiseRightShift,
    }
}

fn power<'py>(objects: [Object<'py>; 2], modulus: &Object<'py>) -> PyResult<Object<'py>> {
    if !modulus.is_none() {
        return Err(PyTypeError::new_err("pow: arrays take no modulus"));
    }
    operate(Op::Pow, &objects)
}

/// An elementwise function, with NumPy's broadcasting and promotion. It also builds on an `Expr`.
#[pyclass(name = "ufunc", module = "ndgpu", frozen, dict)]
struct Ufunc(Op);

#[pymethods]
impl Ufunc {
    #[pyo3(signature = (*objects, out = None, **options))]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        objects: &Bound<'py, PyTuple>,
        out: Option<Object<'py>>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        let (py, op) = (this.py(), this.get().0);
        let is_plain = options.is_none() && objects.len() == op.arity();
        if !is_plain || out.as_ref().is_some_and(|out| !out.is_instance_of::<PyArray>()) {
            return this.call_method("_call_with_options", (objects, out), options);
        }
        let objects: Vec<_> = objects.iter().collect();
        let Some(out) = out else { return apply(op, &objects) };
        if let Some(updated) = selection::apply(op, &objects, Some(&out))? {
            return Ok(updated);
        }
        let target = &as_array(&out, None)?;
        let operands = operands(&objects, Some(target.device()))?;
        run(py, || ndgpu::apply_into(op, operands, target))?;
        Ok(out)
    }

    /// The number of operands.
    #[getter]
    fn nin(&self) -> usize {
        self.0.arity()
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let table = PyDict::new(module.py());
    for &op in Op::ALL {
        let function = Bound::new(module.py(), Ufunc(op))?;
        function.setattr("__name__", op.name())?;
        function.setattr("__doc__", op.description())?;
        table.set_item(op.name(), function)?;
    }
    module.add("UFUNCS", table)?;
    module.add_class::<Arithmetic>()?;
    module.add_class::<Ufunc>()
}
