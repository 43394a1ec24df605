//! What the host works out at each call, before a kernel runs: numbers with their gradients, and tables.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::curve::Curve;
use super::function::Function;
use super::histogram::Histogram;
use crate::fit::Parameter;
use crate::fit::blinding::Blinding;
use crate::fit::parameter::{Reference, Settings, Source, ensure_distinct};
pub use crate::minimise::dual::Varying;
use crate::{Expr, Result};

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

/// A number's value, and then its derivatives along some free parameters: a row of a table.
pub fn row(number: &Varying, parameters: &[Slot]) -> Vec<f64> {
    [number.value].into_iter().chain(parameters.iter().map(|slot| number.gradient[slot.0])).collect()
}

/// A function and its derivatives along some parameters, in columns.
#[derive(Clone)]
pub enum Table {
    Curve(Arc<Curve>),
    Function(Arc<Function>),
    Histogram(Arc<Histogram>),
    /// Integrals over cells. The shape's first axis is the column.
    Cells(Arc<[f64]>, Vec<usize>),
}

impl Table {
    pub fn curve(&self) -> &Curve {
        let Self::Curve(curve) = self else { unreachable!("a table keeps its kind") };
        curve
    }

    pub fn cells(&self) -> &[f64] {
        let Self::Cells(values, _) = self else { unreachable!("a table keeps its kind") };
        values
    }
}

#[derive(Clone)]
pub struct State {
    pub free: usize,
    pub slots: Vec<Varying>,
    pub tables: Vec<Table>,
}

impl State {
    pub fn constant(&self, value: f64) -> Varying {
        Varying::constant(value, self.free)
    }

    /// A number, from its derivatives along some slots.
    pub fn chain(&self, value: f64, slots: &[Slot], derivatives: &[f64]) -> Varying {
        let mut result = self.constant(value);
        slots
            .iter()
            .zip(derivatives)
            .for_each(|(slot, &derivative)| result.add_gradient(derivative, &self.slots[slot.0]));
        result
    }

    pub fn values(&self, slots: &[Slot]) -> Vec<f64> {
        slots.iter().map(|slot| self.slots[slot.0].value).collect()
    }

    pub fn curve(&self, table: usize) -> &Curve {
        self.tables[table].curve()
    }
}

/// The parameters as they were at one moment.
#[derive(Clone, Default)]
pub struct Inputs {
    pub free: Vec<Parameter>,
    pub start: Vec<f64>,
    pub constants: Vec<(Parameter, f64)>,
    /// For coefficients of sums. Any other refers to the range in use.
    pub references: Vec<(Parameter, Reference)>,
    /// By name: the blind parameters that float, or that have their values from a fit.
    pub blind: BTreeMap<String, Blinding>,
    /// Those of them that have their values from a fit.
    pub secret: BTreeSet<String>,
}

impl Inputs {
    /// `named` has no formulas, and each parameter once.
    pub fn gather(named: Vec<Parameter>, floats: impl Fn(&Parameter) -> bool) -> Result<Self> {
        ensure_distinct(&named).map_err(|error| failure!(Value, "{error}, to different parameters"))?;
        let mut inputs = Self::default();
        for parameter in named {
            let Settings { value, blinding, is_secret, .. } = parameter.settings();
            let blinding = blinding.filter(|_| is_secret || floats(&parameter));
            inputs.blind.extend(blinding.map(|blinding| (parameter.name().into(), blinding)));
            inputs.secret.extend(is_secret.then(|| parameter.name().into()));
            let value = value.ok_or_else(|| failure!(Value, "{parameter} has no value"))?;
            require!(value.is_finite(), "{parameter} is {value}");
            if !floats(&parameter) {
                inputs.constants.push((parameter, value));
                continue;
            }
            let (low, high) = parameter.bounds();
            require!(!is_secret || (low..=high).contains(&value), "{parameter} starts outside its bounds");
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
        Self { free: Vec::new(), start: Vec::new(), constants, ..self.clone() }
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
