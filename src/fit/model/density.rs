//! A density as an expression of observables, slots and columns of tables, and its derivatives.

use std::sync::Arc;

use super::quadrature::edges_within;
use super::state::{Slot, State, Varying};
use crate::fit::parameter::intervals_of;
use crate::fit::{Interval, Parameter, even_edges};
use crate::{Evaluator, Expr, Result};

/// An observable, as one model sees it.
#[derive(Clone)]
pub struct Axis {
    pub id: usize,
    pub name: String,
    pub bounds: Interval,
    /// What densities are normalised over.
    pub intervals: Vec<Interval>,
    /// If given, densities stand for their integrals over these.
    pub cells: Option<Vec<Interval>>,
    /// Expressions see the distance from here, which keeps its precision in float32.
    pub centre: f64,
}

impl Axis {
    pub fn all(observables: &[Parameter], range: Option<&str>) -> Result<Vec<Self>> {
        let axis = |(id, (observable, intervals)): (usize, (&Parameter, _))| {
            let (name, bounds) = (observable.name().into(), observable.bounds());
            Self { id, name, bounds, intervals, cells: None, centre: 0.0 }
        };
        Ok(observables.iter().zip(intervals_of(observables, range)?).enumerate().map(axis).collect())
    }

    pub fn variable_name(&self) -> String {
        format!("x{}", self.id)
    }

    /// The distance from the centre.
    pub fn variable(&self) -> Expr {
        Expr::variable(&self.variable_name())
    }

    /// The observable itself.
    pub fn position(&self) -> Expr {
        if self.centre == 0.0 { self.variable() } else { self.variable() + self.centre }
    }

    /// From the start of its range to the end.
    pub fn span(&self) -> Interval {
        (self.intervals[0].0, self.intervals[self.intervals.len() - 1].1)
    }

    pub fn ensure_bounded(&self) -> Result<()> {
        require!((self.bounds.1 - self.bounds.0).is_finite(), "`{}` needs finite bounds", self.name);
        Ok(())
    }

    /// Cuts an interval at `marks`, and into parts of which at least `count` would make up the span.
    pub fn cut(&self, interval: Interval, count: usize, marks: &[f64]) -> Vec<f64> {
        let share = (interval.1 - interval.0) / (self.span().1 - self.span().0);
        let parts = ((count as f64 * share).ceil() as usize).clamp(1, count);
        edges_within(interval, even_edges(interval, parts).into_iter().chain(marks.iter().copied()))
    }
}

/// A variable that stands for a function whose slopes are known.
#[derive(Clone)]
pub enum Link {
    /// An expression of one argument, whose long derivative is then computed once for all slots.
    Function { name: String, argument: Expr, value: Expr, slope: Expr },
    /// A table, whose columns after the first are the slopes along `parameters`. A curve has an axis.
    Table { table: usize, axis: Option<usize>, parameters: Vec<Slot> },
}

pub fn column_name(table: usize, column: usize) -> String {
    format!("t{table}_{column}")
}

pub fn column(table: usize, column: usize) -> Expr {
    Expr::variable(&column_name(table, column))
}

fn unless_zero(expr: Expr) -> Option<Expr> {
    (!expr.as_constant().is_some_and(|number| number.to_complex().re == 0.0)).then_some(expr)
}

impl Link {
    fn name(&self) -> String {
        match self {
            Self::Function { name, .. } => name.clone(),
            Self::Table { table, .. } => column_name(*table, 0),
        }
    }

    fn slope(&self, variable: &str) -> Result<Option<Expr>> {
        Ok(match self {
            Self::Function { argument, slope, .. } => unless_zero(argument.derivative(variable)?).map(|d| slope * d),
            Self::Table { table, axis, parameters } => {
                let mut names = parameters.iter().map(|slot| slot.name()).chain(axis.map(|id| format!("x{id}")));
                names.position(|name| name == variable).map(|place| column(*table, place + 1))
            }
        })
    }
}

/// Points of one axis where a part of a density peaks or has a kink. The first is its centre.
#[derive(Clone)]
pub struct Landmarks {
    pub axis: usize,
    pub find: Arc<FindLandmarks>,
}

type FindLandmarks = dyn Fn(&State) -> Vec<f64> + Send + Sync;

/// `scale · factor · exp(log)`. Without the scale, which kernels leave to the host, that is its body.
#[derive(Clone)]
pub struct Density {
    pub scale: Slot,
    pub factor: Option<Expr>,
    pub log: Option<Expr>,
    pub links: Vec<Link>,
    pub landmarks: Vec<Landmarks>,
}

/// An expression that is ready to compute, and its slopes along `slots`.
pub struct Differentiated {
    pub value: Expr,
    pub slots: Vec<Slot>,
    pub slopes: Vec<Expr>,
}

impl Density {
    pub fn body(&self) -> Expr {
        let parts = [self.factor.clone(), self.log.as_ref().map(Expr::exp)];
        parts.into_iter().flatten().reduce(|a, b| a * b).unwrap_or_else(|| 1.0.into())
    }

    pub fn log_body(&self) -> Expr {
        let parts = [self.factor.as_ref().map(Expr::log), self.log.clone()];
        parts.into_iter().flatten().reduce(|a, b| a + b).unwrap_or_else(|| 0.0.into())
    }

    /// The product of the bodies, with its own scale.
    pub fn times(self, other: Density) -> Self {
        Self {
            scale: self.scale,
            factor: self.factor.into_iter().chain(other.factor).reduce(|a, b| a * b),
            log: self.log.into_iter().chain(other.log).reduce(|a, b| a + b),
            links: [self.links, other.links].concat(),
            landmarks: [self.landmarks, other.landmarks].concat(),
        }
    }

    pub fn landmarks_on(&self, axis: &Axis, state: &State) -> Vec<Vec<f64>> {
        self.landmarks.iter().filter(|marks| marks.axis == axis.id).map(|marks| (marks.find)(state)).collect()
    }

    /// Writes out the functions that `expr` links to.
    pub fn resolve(&self, expr: &Expr) -> Expr {
        self.links.iter().fold(expr.clone(), |expr, link| match link {
            Link::Function { name, value, .. } => expr.substitute(&[(name, value.clone())]),
            Link::Table { .. } => expr,
        })
    }

    /// The resolved derivative of `expr`, through its links too, unless it is zero everywhere.
    pub fn slope(&self, expr: &Expr, variable: &str) -> Result<Option<Expr>> {
        let mut terms: Vec<_> = unless_zero(expr.derivative(variable)?).into_iter().collect();
        for link in &self.links {
            if let Some(slope) = link.slope(variable)? {
                terms.extend(unless_zero(expr.derivative(&link.name())?).map(|outer| outer * slope));
            }
        }
        Ok(terms.into_iter().reduce(|a, b| a + b).map(|slope| self.resolve(&slope)))
    }

    pub fn differentiate(&self, expr: &Expr, varying: &[Slot]) -> Result<Differentiated> {
        let mut result = Differentiated { value: self.resolve(expr), slots: Vec::new(), slopes: Vec::new() };
        for &slot in varying {
            if let Some(slope) = self.slope(expr, &slot.name())? {
                result.slots.push(slot);
                result.slopes.push(slope);
            }
        }
        Ok(result)
    }

    /// Like [`differentiate`](Self::differentiate) of the logarithm of the body, with one division for all slopes.
    pub fn differentiate_log(&self, varying: &[Slot]) -> Result<Differentiated> {
        let mut result =
            Differentiated { value: self.resolve(&self.log_body()), slots: Vec::new(), slopes: Vec::new() };
        let (factor, log) = (self.factor.clone().unwrap_or(1.0.into()), self.log.clone().unwrap_or(0.0.into()));
        let inverse = 1.0 / self.resolve(&factor);
        for &slot in varying {
            let parts = [self.slope(&factor, &slot.name())?.map(|d| d * &inverse), self.slope(&log, &slot.name())?];
            if let Some(slope) = parts.into_iter().flatten().reduce(|a, b| a + b) {
                result.slots.push(slot);
                result.slopes.push(slope);
            }
        }
        Ok(result)
    }
}

/// Computes resolved expressions of a density on the host.
pub struct Sampler {
    evaluator: Evaluator,
    centres: Vec<f64>,
    slots: Vec<Slot>,
    /// Each curve's table, and the place of its axis.
    curves: Vec<(usize, usize)>,
    /// The slots along which the outputs after the first are slopes.
    pub sloped: Vec<Slot>,
}

impl Sampler {
    pub fn new(outputs: Differentiated, density: &Density, axes: &[Axis]) -> Result<Self> {
        let exprs = [vec![outputs.value], outputs.slopes].concat();
        let (slots, mut curves) = (Slot::all_in(&exprs), Vec::new());
        let mut names: Vec<_> = axes.iter().map(Axis::variable_name).chain(slots.iter().map(|s| s.name())).collect();
        for link in &density.links {
            if let Link::Table { table, axis, parameters } = link {
                curves.extend(axes.iter().position(|known| Some(known.id) == *axis).map(|place| (*table, place)));
                names.extend((0..parameters.len() + 2).map(|column| column_name(*table, column)));
            }
        }
        let (evaluator, centres) = (Evaluator::new(&exprs, &names)?, axes.iter().map(|axis| axis.centre).collect());
        Ok(Self { evaluator, centres, slots, curves, sloped: outputs.slots })
    }

    /// Each output at the points, for which each axis has one coordinate or as many as the others.
    pub fn run(&self, state: &State, coordinates: &[&[f64]]) -> Result<Vec<Vec<f64>>> {
        let centred = |(points, centre): (&&[f64], &f64)| points.iter().map(|x| x - centre).collect::<Vec<_>>();
        let mut inputs: Vec<_> = coordinates.iter().zip(&self.centres).map(centred).collect();
        inputs.extend(self.slots.iter().map(|slot| vec![state.slots[slot.0].value]));
        inputs.extend(self.curves.iter().flat_map(|&(table, axis)| state.curve(table).at(coordinates[axis])));
        self.evaluator.run(&inputs.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }

    /// Joins a number for each output into a value with its gradient.
    pub fn join(&self, state: &State, outputs: &[f64]) -> Varying {
        state.chain(outputs[0], &self.sloped, &outputs[1..])
    }
}
