//! What the distributions share: checking and broadcasting their parameters, and the variates that they are made of.

use std::f64::consts::TAU;

use super::{Block, Generator, fraction, join, working_dtype};
use crate::array::{Array, Input, Operand, compose, require};
use crate::dtype::{DType, Scalar};
use crate::error::{Error, Result, ensure, error};
use crate::expr::{Composite, Expr, Formula, Routine, Value};
use crate::layout::{Dims, Tuple, broadcast_shapes};
use crate::ops::common::with_dtype;

// The rounds are those of shaders/random/.
pub(super) static GAMMA: Routine = sampler("random_gamma", 6, 8, 20, 20 * 5 + 1);
pub(super) static LOG_GAMMA: Routine = sampler("random_log_gamma", 6, 8, 20, 20 * 5 + 1);
pub(super) static VON_MISES: Routine = sampler("random_von_mises", 4, 12, 56, 56 * 3);
pub(super) static POISSON: Routine = sampler("random_poisson", 9, 20, 64 + 80 * 2, 80 * 3 + 3);
pub(super) static BINOMIAL: Routine = sampler("random_binomial", 11, 30, 64 + 80 * 3, 80 * 4 + 5);
pub(super) static HYPERGEOMETRIC: Routine = sampler("random_hypergeometric", 11, 50, 128 + 80 * 5, 80 * 6 + 5);
pub(super) static ZIPF: Routine = sampler("random_zipf", 7, 16, 48, 48 * 4 + 2);

const fn sampler(name: &'static str, length: usize, calls: usize, rounds: usize, polynomials: usize) -> Routine {
    Routine { name, length, calls, rounds, polynomials, has_rare_paths: false }
}

/// What a parameter may be. As in NumPy, a NaN passes where the result can be NaN.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Domain {
    Real,
    NonNegative,
    Positive,
    Probability,
    /// A whole number that is not negative.
    Count,
}

pub(super) struct Parameter {
    name: &'static str,
    domain: Domain,
    value: Operand,
}

impl Domain {
    pub fn of(self, name: &'static str, value: impl Into<Operand>) -> Parameter {
        Parameter { name, domain: self, value: value.into() }
    }

    fn rule(self, x: &Expr) -> Option<(&'static str, Expr)> {
        Some(match self {
            Self::Real => return None,
            Self::NonNegative => ("cannot be negative", !x.signbit() | x.isnan()),
            Self::Positive => ("must be positive", !x.less_equal(0)),
            Self::Probability => ("must be from 0 to 1", x.greater_equal(0) & x.less_equal(1)),
            Self::Count => ("cannot be negative", x.greater_equal(0)),
        })
    }
}

impl Parameter {
    /// Gives it the dtype that the samplers take. A number stays one.
    fn converted(&self, working: DType) -> Result<Operand> {
        let (name, is_whole) = (self.name, self.domain == Domain::Count);
        Ok(match self.value {
            Operand::Array(ref array) => {
                ensure!(!array.dtype().is_complex(), DType, "{name} must be real, not {}", array.dtype());
                with_dtype(array.clone(), if is_whole { DType::I64 } else { working })?.into()
            }
            Operand::Scalar(Scalar::Complex(_)) => return Err(error!(DType, "{name} must be real, not complex")),
            Operand::Scalar(Scalar::Int(number)) if is_whole => Scalar::Int(number).into(),
            Operand::Scalar(number) if is_whole => {
                let number = number.to_complex().re;
                ensure!(number.is_finite(), Value, "{name} cannot be {number}");
                Scalar::Int(number as i128).into()
            }
            Operand::Scalar(number) => number.to_complex().re.into(),
        })
    }
}

/// A distribution's parameters, and the rules that they must keep.
pub(super) struct Distribution<const N: usize> {
    name: &'static str,
    parameters: [Parameter; N],
    /// What each rule demands, and its condition on variables that have the parameters' names.
    rules: Vec<(String, Expr)>,
}

impl<const N: usize> Distribution<N> {
    pub fn new(name: &'static str, parameters: [Parameter; N]) -> Self {
        let rule = |Parameter { name, domain, .. }: &Parameter| {
            domain.rule(&Expr::variable(name)).map(|(demand, holds)| (format!("{name} {demand}"), holds))
        };
        Self { name, rules: parameters.iter().filter_map(rule).collect(), parameters }
    }

    pub fn requiring(mut self, demand: &str, holds: impl FnOnce([Expr; N]) -> Expr) -> Self {
        self.rules.push((demand.into(), holds(self.parameters.each_ref().map(|it| Expr::variable(it.name)))));
        self
    }

    /// Floats, which `make` computes from the parameters. With no `size`, they have the parameters' shape.
    pub fn floats(
        self,
        generator: &mut Generator,
        size: Option<&[usize]>,
        dtype: DType,
        make: impl FnOnce(&mut Source, [Array; N]) -> Result<Array>,
    ) -> Result<Array> {
        generator.attempt(self.name, |generator| {
            let working = working_dtype(dtype)?;
            let parameters = self.checked(generator, working)?;
            let mut source = Source { generator, shape: shape_of(&parameters, size)?, working };
            with_dtype(make(&mut source, parameters)?, dtype)
        })
    }

    /// Like [`floats`](Self::floats), for int64 that are computed in float64.
    pub fn counts(
        self,
        generator: &mut Generator,
        size: Option<&[usize]>,
        make: impl FnOnce(&mut Source, [Array; N]) -> Result<Array>,
    ) -> Result<Array> {
        generator.attempt(self.name, |generator| {
            let parameters = self.checked(generator, DType::F64)?;
            make(&mut Source { generator, shape: shape_of(&parameters, size)?, working: DType::F64 }, parameters)
        })
    }

    /// The parameters as arrays. A rule on numbers alone is checked here, and one on an array by the device.
    fn checked(&self, generator: &Generator, working: DType) -> Result<[Array; N]> {
        let (mut numbers, mut arrays) = (Vec::new(), Vec::new());
        for parameter in &self.parameters {
            arrays.push(match parameter.converted(working)? {
                Operand::Array(array) => array,
                Operand::Scalar(number) => {
                    numbers.push((parameter.name, number));
                    let dtype = if parameter.domain == Domain::Count { DType::I64 } else { working };
                    generator.device.fill(&[], number, dtype)?
                }
            });
        }
        let mut arrays: [Array; N] = std::array::from_fn(|place| arrays[place].clone());
        let names = self.parameters.each_ref().map(|parameter| parameter.name);
        for (demand, holds) in &self.rules {
            let read = holds.variables();
            let is_array = |name: &&str| read.iter().any(|it| it == name) && numbers.iter().all(|it| it.0 != *name);
            let Some(place) = names.iter().position(is_array) else {
                ensure!(!holds.evaluate(&numbers)?.is_zero(), Value, "{demand}");
                continue;
            };
            let condition = formula(arrays.each_ref(), |values| {
                holds.substitute(&names.into_iter().zip(values).collect::<Vec<_>>())
            })?;
            arrays[place] = guarded(&arrays[place], &condition, error!(Value, "{}: {demand}", self.name))?;
        }
        Ok(arrays)
    }
}

/// A stored copy of `value`, which spoils whatever is made of it unless `condition` holds everywhere.
pub(super) fn guarded(value: &Array, condition: &Array, fault: Error) -> Result<Array> {
    Ok(require(value, condition, fault)?.eval()?.clone())
}

/// The shape of what is drawn: `size`, to which the parameters must broadcast, or else their own.
pub(super) fn shape_of(parameters: &[Array], size: Option<&[usize]>) -> Result<Dims> {
    let own = broadcast_shapes(&parameters.iter().map(Array::shape).collect::<Vec<_>>())?;
    let Some(size) = size else { return Ok(own) };
    let fits = broadcast_shapes(&[&own, size]).is_ok_and(|both| both[..] == *size);
    ensure!(fits, Shape, "parameters of shape {} do not broadcast to the size {}", Tuple(&own), Tuple(size));
    Ok(size.into())
}

/// A deferred array of a formula in others.
pub(super) fn formula<const N: usize>(arrays: [&Array; N], write: impl FnOnce([Expr; N]) -> Expr) -> Result<Array> {
    compose(arrays[0].device(), arrays.map(Input::from), None, write)
}

/// Draws arrays of one shape. Each takes one block of the stream for each element.
pub(super) struct Source<'a> {
    pub generator: &'a mut Generator,
    pub shape: Dims,
    /// Float32 or float64.
    pub working: DType,
}

/// The variates that one block gives. `level`, `exponential` and `normal` share bits, and so do `fraction` and
/// `normal`.
pub(super) struct Variates {
    pub block: Block,
    working: DType,
}

impl Variates {
    /// Uniform between 0 and 1, and never either. It goes down to 2⁻⁶⁴.
    pub fn level(&self) -> Expr {
        let below_one = 1.0 - if self.working == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON } / 2.0;
        ((join(&self.block[0], &self.block[1]) | 1).astype(self.working) * 2f64.powi(-64)).minimum(below_one)
    }

    pub fn exponential(&self) -> Expr {
        -self.level().log()
    }

    pub fn fraction(&self) -> Expr {
        fraction(&self.block[2], &self.block[3], self.working)
    }

    /// `size` with either sign.
    pub fn signed(&self, size: Expr) -> Expr {
        (&self.block[2] & 1).r#where(-&size, size)
    }

    pub fn normal(&self) -> Expr {
        (self.exponential() * 2).sqrt() * (self.fraction() * TAU).cos()
    }
}

impl Source<'_> {
    /// What `write` makes of each element's variates and parameters.
    pub fn map<const N: usize>(
        &mut self,
        parameters: [&Array; N],
        write: impl FnOnce(Variates, [Expr; N]) -> Expr,
    ) -> Result<Array> {
        let operand = Composite::operand;
        let variates = Variates { block: std::array::from_fn(operand), working: self.working };
        let composite = Composite::new(|[]| [write(variates, std::array::from_fn(|place| operand(4 + place)))]);
        let make = |formula: &mut Formula, values: &[Value]| Ok(composite.lower(formula, values)?[0]);
        self.generator.draw_with(&self.shape, &parameters.map(Input::from), &make)
    }

    /// Floats from a rejection sampler.
    pub fn floats(&mut self, sampler: &'static Routine, parameter: &Array) -> Result<Array> {
        self.call(sampler, &[parameter], parameter.dtype())
    }

    /// Int64 from a rejection sampler.
    pub fn counts(&mut self, sampler: &'static Routine, parameters: &[&Array]) -> Result<Array> {
        self.call(sampler, parameters, DType::I64)
    }

    fn call(&mut self, sampler: &'static Routine, parameters: &[&Array], result: DType) -> Result<Array> {
        let halves = Composite::new(|[a, b, c, d]| [join(&a, &b), join(&c, &d)]);
        let inputs: Vec<_> = parameters.iter().copied().map(Input::from).collect();
        self.generator.draw_with(&self.shape, &inputs, &|formula, values| {
            let halves = halves.lower(formula, values)?.into_iter().map(Value::Node);
            let operands: Vec<_> =
                halves.chain(values[4..].iter().copied()).map(|it| (it, formula.own_dtype(it))).collect();
            formula.routine(sampler, &operands, result)
        })
    }
}

impl Generator {
    /// Draws, and names the operation in an error. A call that fails leaves the stream where it was.
    pub(super) fn attempt(&mut self, name: &str, draw: impl FnOnce(&mut Self) -> Result<Array>) -> Result<Array> {
        let start = self.position;
        draw(self).map_err(|error| {
            self.position = start;
            error.during(name)
        })
    }
}
