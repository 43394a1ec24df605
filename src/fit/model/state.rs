//! What the host works out at each call, before a kernel runs: numbers with their gradients, and tables.

use std::sync::Arc;

use super::curve::Curve;
use super::function::Function;
use crate::fit::Parameter;
use crate::fit::parameter::{Reference, Source, ensure_distinct};
use crate::{Expr, Result};

/// A number, with its gradient along the free parameters.
#[derive(Clone, Debug)]
pub struct Varying {
    pub value: f64,
    pub gradient: Vec<f64>,
}

impl Varying {
    /// Adds `factor` times another's gradient.
    pub fn add_slope(&mut self, factor: f64, other: &Varying) {
        // A slope along a constant may be anything.
        let pairs = self.gradient.iter_mut().zip(&other.gradient).filter(|(_, part)| **part != 0.0);
        pairs.for_each(|(total, part)| *total += factor * part);
    }

    pub fn add(&mut self, factor: f64, other: &Varying) {
        self.value += factor * other.value;
        self.add_slope(factor, other);
    }

    /// A function of it, with this value and derivative.
    pub fn through(&self, value: f64, derivative: f64) -> Self {
        Self { value, gradient: self.gradient.iter().map(|slope| derivative * slope).collect() }
    }

    pub fn ln(&self) -> Self {
        self.through(self.value.ln(), self.value.recip())
    }

    /// The value, and then the slopes along some free parameters.
    pub fn row(&self, parameters: &[Slot]) -> Vec<f64> {
        [self.value].into_iter().chain(parameters.iter().map(|slot| self.gradient[slot.0])).collect()
    }

    pub fn is_finite(&self) -> bool {
        self.value.is_finite() && self.gradient.iter().all(|slope| slope.is_finite())
    }
}

/// A number that the host computes and that expressions read. The free parameters come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub usize);

impl Slot {
    pub fn name(self) -> String {
        format!("s{}", self.0)
    }

    pub fn expr(self) -> Expr {
        Expr::variable(&self.name())
    }

    /// The slots that expressions read.
    pub fn all_in(exprs: &[Expr]) -> Vec<Slot> {
        let mut numbers: Vec<usize> =
            exprs.iter().flat_map(Expr::variables).filter_map(|name| name.strip_prefix('s')?.parse().ok()).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers.into_iter().map(Slot).collect()
    }
}

/// A function and its slopes along some parameters, in columns.
#[derive(Clone)]
pub enum Table {
    Curve(Arc<Curve>),
    Function(Arc<Function>),
    /// Integrals over cells. The shape's first axis is the column.
    Cells(Arc<[f64]>, Vec<usize>),
}

#[derive(Clone)]
pub struct State {
    pub free: usize,
    pub slots: Vec<Varying>,
    pub tables: Vec<Table>,
}

impl State {
    pub fn constant(&self, value: f64) -> Varying {
        Varying { value, gradient: vec![0.0; self.free] }
    }

    /// A number, from its slopes along some slots.
    pub fn chain(&self, value: f64, slots: &[Slot], slopes: &[f64]) -> Varying {
        let mut result = self.constant(value);
        slots.iter().zip(slopes).for_each(|(slot, &slope)| result.add_slope(slope, &self.slots[slot.0]));
        result
    }

    pub fn values(&self, slots: &[Slot]) -> Vec<f64> {
        slots.iter().map(|slot| self.slots[slot.0].value).collect()
    }

    pub fn curve(&self, table: usize) -> &Curve {
        let Table::Curve(curve) = &self.tables[table] else { unreachable!("cells have no points") };
        curve
    }
}

/// The parameters as they were at one moment.
#[derive(Clone)]
pub struct Inputs {
    pub free: Vec<Parameter>,
    pub start: Vec<f64>,
    pub constants: Vec<(Parameter, f64)>,
    /// For coefficients of sums. Any other refers to the range in use.
    pub references: Vec<(Parameter, Reference)>,
}

impl Inputs {
    /// `named` has no formulas, and each parameter once.
    pub fn gather(named: Vec<Parameter>, floats: impl Fn(&Parameter) -> bool) -> Result<Self> {
        ensure_distinct(&named).map_err(|error| failure!(Value, "{error}, to different parameters"))?;
        let mut inputs = Self { free: Vec::new(), start: Vec::new(), constants: Vec::new(), references: Vec::new() };
        for parameter in named {
            let value = parameter.value().ok_or_else(|| failure!(Value, "{parameter} has no value"))?;
            require!(value.is_finite(), "{parameter} is {value}");
            if !floats(&parameter) {
                inputs.constants.push((parameter, value));
                continue;
            }
            let (low, high) = parameter.bounds();
            require!(
                low <= value && value <= high,
                "{parameter} starts at {value}, outside its bounds {low} to {high}"
            );
            inputs.free.push(parameter);
            inputs.start.push(value);
        }
        Ok(inputs)
    }

    /// With the free parameters held at a point.
    pub fn held_at(&self, point: &[f64]) -> Self {
        let held = self.free.iter().cloned().zip(point.iter().copied());
        let constants = held.chain(self.constants.iter().cloned()).collect();
        Self { free: Vec::new(), start: Vec::new(), constants, references: self.references.clone() }
    }

    pub fn reference(&self, coefficient: &Parameter) -> Option<&Reference> {
        self.references.iter().find(|(known, _)| known == coefficient).map(|(_, reference)| reference)
    }

    /// The value of a parameter that is neither free nor a formula.
    pub fn constant(&self, parameter: &Parameter) -> Option<f64> {
        match parameter.source() {
            Source::Number => parameter.value(),
            _ => self.constants.iter().find(|(known, _)| known == parameter).map(|&(_, value)| value),
        }
    }
}
