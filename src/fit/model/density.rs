//! A density as an expression of observables, slots and columns of tables, and its derivatives.

use std::sync::Arc;

use super::quadrature::edges_within;
use super::state::{Slot, State};
use crate::fit::node::Node;
use crate::fit::outline::Outline;
use crate::fit::parameter::intervals_of;
use crate::fit::{Interval, Parameter, WHOLE_LINE, even_edges};
use crate::{Expr, Result};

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
    /// Whether some PDF has it as an argument.
    pub is_argument: bool,
    /// For the variable of a convolution's part, the bounds of the observable.
    pub inner_to: Option<Interval>,
    /// Outside it, that part is zero.
    pub support: Interval,
}

impl Axis {
    pub fn all(observables: &[Parameter], range: Option<&str>) -> Result<Vec<Self>> {
        let axis = |(id, (observable, intervals)): (usize, (&Parameter, _))| {
            let (name, bounds) = (observable.name().into(), observable.bounds());
            Self {
                id,
                name,
                bounds,
                intervals,
                cells: None,
                centre: 0.0,
                is_argument: false,
                inner_to: None,
                support: WHOLE_LINE,
            }
        };
        Ok(observables.iter().zip(intervals_of(observables, range)?).enumerate().map(axis).collect())
    }

    /// A column that stands for a parameter. Checks that need a value for it take `example`.
    pub fn given(id: usize, name: &str, example: f64) -> Self {
        let (bounds, intervals) = (WHOLE_LINE, vec![(example, example)]);
        Self {
            id,
            name: name.into(),
            bounds,
            intervals,
            cells: None,
            centre: 0.0,
            is_argument: true,
            inner_to: None,
            support: WHOLE_LINE,
        }
    }

    /// Those of a node's observables, without cells.
    pub fn own(scope: &[Axis], node: &Node) -> Vec<Self> {
        scope.iter().filter(|axis| node.is_of(&axis.name)).map(|axis| Self { cells: None, ..axis.clone() }).collect()
    }

    /// With another range, which its bounds then take in. Only its share of the support counts, if it has one.
    pub fn over(&self, intervals: &[Interval]) -> Self {
        let bounds = (self.bounds.0.min(intervals[0].0), self.bounds.1.max(intervals[intervals.len() - 1].1));
        let clipped = intervals.iter().map(|&(low, high)| (low.max(self.support.0), high.min(self.support.1)));
        let clipped: Vec<_> = clipped.filter(|(low, high)| low < high).collect();
        Self { bounds, intervals: if clipped.is_empty() { intervals.to_vec() } else { clipped }, ..self.clone() }
    }

    /// For a grid. An argument is kept off the ends of its range, where it may be a width of zero.
    pub fn clear_of_ends(mut self) -> Self {
        for (low, high) in self.intervals.iter_mut().filter(|_| self.is_argument) {
            let margin = 1e-9 * (*high - *low);
            (*low, *high) = (*low + margin, *high - margin);
        }
        self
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

/// A variable that stands for a function whose derivatives are known.
#[derive(Clone)]
pub enum Link {
    /// An expression, with each of its arguments and its derivative along that, which is then computed once for all
    /// slots. All may read earlier links.
    Function { name: String, value: Expr, arguments: Vec<(Expr, Expr)> },
    /// A table, whose columns after the first are the derivatives along `parameters`. Cells have no axes.
    Table { table: usize, axes: Vec<usize>, parameters: Vec<Slot> },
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
}

/// Points of one axis where a part of a density peaks or has a kink. The first is its centre.
#[derive(Clone)]
pub struct Landmarks {
    pub axis: usize,
    pub find: Arc<FindLandmarks>,
}

/// It also takes the ids and values of the axes that are held, and finds none if it needs another.
type FindLandmarks = dyn Fn(&State, &[(usize, f64)]) -> Result<Vec<f64>> + Send + Sync;

/// `scale · factor · exp(log)`. Without the scale, which kernels leave to the host, that is its body.
#[derive(Clone)]
pub struct Density {
    pub scale: Slot,
    pub factor: Option<Expr>,
    pub log: Option<Expr>,
    pub links: Vec<Link>,
    pub landmarks: Vec<Landmarks>,
    /// Has the peaks and edges that the landmarks don't tell.
    pub formula: Option<Expr>,
}

/// An expression that is ready to compute, and its derivatives along `slots`.
pub struct Differentiated {
    pub value: Expr,
    pub slots: Vec<Slot>,
    pub derivatives: Vec<Expr>,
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
            formula: self.formula.into_iter().chain(other.formula).reduce(|a, b| a * b),
        }
    }

    pub fn landmarks_on(&self, axis: &Axis, state: &State, held: &[(usize, f64)]) -> Result<Vec<Vec<f64>>> {
        self.landmarks.iter().filter(|marks| marks.axis == axis.id).map(|marks| (marks.find)(state, held)).collect()
    }

    pub fn outline(&self, axes: &[Axis], varying: &[Slot]) -> Result<Option<Outline>> {
        self.formula.as_ref().map(|formula| Outline::new(formula, axes, varying)).transpose()
    }

    /// Writes out the functions that `expr` links to.
    pub fn resolve(&self, expr: &Expr) -> Expr {
        self.links.iter().rev().fold(expr.clone(), |expr, link| match link {
            Link::Function { name, value, .. } => expr.substitute(&[(name, value.clone())]),
            Link::Table { .. } => expr,
        })
    }

    /// The resolved derivative of `expr`, through its links too, unless it is zero everywhere.
    pub fn derivative(&self, expr: &Expr, variable: &str) -> Result<Option<Expr>> {
        Ok(self.linked_derivative(expr, variable)?.map(|derivative| self.resolve(&derivative)))
    }

    fn linked_derivative(&self, expr: &Expr, variable: &str) -> Result<Option<Expr>> {
        let (read, mut terms) = (expr.variables(), Vec::new());
        if read.iter().any(|name| name == variable) {
            terms.extend(unless_zero(expr.derivative(variable)?));
        }
        for link in self.links.iter().filter(|link| read.contains(&link.name())) {
            let inner = match link {
                Link::Function { arguments, .. } => {
                    let mut parts = Vec::new();
                    for (argument, derivative) in arguments {
                        parts.extend(self.linked_derivative(argument, variable)?.map(|d| derivative * d));
                    }
                    parts.into_iter().reduce(|a, b| a + b)
                }
                Link::Table { table, axes, parameters } => {
                    let along = axes.first().map(|id| format!("x{id}"));
                    let mut names = parameters.iter().map(|slot| slot.name()).chain(along);
                    names.position(|name| name == variable).map(|index| column(*table, index + 1))
                }
            };
            if let Some(inner) = inner {
                terms.extend(unless_zero(expr.derivative(&link.name())?).map(|outer| outer * inner));
            }
        }
        Ok(terms.into_iter().reduce(|a, b| a + b))
    }

    pub fn differentiate(&self, expr: &Expr, varying: &[Slot]) -> Result<Differentiated> {
        let mut result = Differentiated { value: self.resolve(expr), slots: Vec::new(), derivatives: Vec::new() };
        for &slot in varying {
            if let Some(derivative) = self.derivative(expr, &slot.name())? {
                result.slots.push(slot);
                result.derivatives.push(derivative);
            }
        }
        Ok(result)
    }

    /// Like [`differentiate`](Self::differentiate) of the logarithm of the body, with one division for all derivatives.
    pub fn differentiate_log(&self, varying: &[Slot]) -> Result<Differentiated> {
        let mut result =
            Differentiated { value: self.resolve(&self.log_body()), slots: Vec::new(), derivatives: Vec::new() };
        let (factor, log) = (self.factor.clone().unwrap_or(1.0.into()), self.log.clone().unwrap_or(0.0.into()));
        let inverse = 1.0 / self.resolve(&factor);
        for &slot in varying {
            let parts =
                [self.derivative(&factor, &slot.name())?.map(|d| d * &inverse), self.derivative(&log, &slot.name())?];
            if let Some(derivative) = parts.into_iter().flatten().reduce(|a, b| a + b) {
                result.slots.push(slot);
                result.derivatives.push(derivative);
            }
        }
        Ok(result)
    }
}
