//! Computes resolved expressions of a density on the host.

use super::density::{Axis, Density, Differentiated, Link, column_name};
use super::state::{Slot, State, Table, Varying};
use crate::{Evaluator, Expr, Result};

/// The variable for what [`Sampler::run_shifted`] takes from a logarithm.
const SHIFT: &str = "shift";

pub struct Sampler {
    evaluator: Evaluator,
    centres: Vec<f64>,
    slots: Vec<Slot>,
    /// Each table, and the indices of its axes.
    tables: Vec<(usize, Vec<usize>)>,
    /// The slots along which the outputs after the first are derivatives.
    pub wrt: Vec<Slot>,
}

impl Sampler {
    pub fn new(outputs: Differentiated, density: &Density, axes: &[Axis]) -> Result<Self> {
        let exprs = [vec![outputs.value], outputs.derivatives].concat();
        let (slots, mut tables) = (Slot::all_in(&exprs), Vec::new());
        let mut names: Vec<_> = axes.iter().map(Axis::variable_name).chain(slots.iter().map(|s| s.name())).collect();
        names.push(SHIFT.into());
        for link in &density.links {
            if let Link::Table { table, axes: ids, parameters } = link {
                let index = |id: &usize| axes.iter().position(|axis| axis.id == *id).expect("a table's axes are given");
                tables.push((*table, ids.iter().map(index).collect()));
                names.extend((0..parameters.len() + 2).map(|column| column_name(*table, column)));
            }
        }
        let (evaluator, centres) = (Evaluator::new(&exprs, &names)?, axes.iter().map(|axis| axis.centre).collect());
        Ok(Self { evaluator, centres, slots, tables, wrt: outputs.slots })
    }

    /// Of the body, which can be shifted, and its derivatives. Those along `movers` are there even if they are zero.
    pub fn of_body(density: &Density, axes: &[Axis], varying: &[Slot], movers: &[Slot]) -> Result<Self> {
        let shift = Expr::variable(SHIFT);
        let log = Some(density.log.as_ref().map_or_else(|| -&shift, |log| log - &shift));
        let mut outputs = density.differentiate(&Density { log, ..density.clone() }.body(), varying)?;
        for mover in movers {
            if !outputs.slots.contains(mover) {
                outputs.slots.push(*mover);
                outputs.derivatives.push(0.0.into());
            }
        }
        Self::new(outputs, density, axes)
    }

    /// Of the logarithm of the body's size.
    pub fn of_height(density: &Density, axes: &[Axis]) -> Result<Self> {
        let size = Density { factor: density.factor.as_ref().map(Expr::abs), ..density.clone() };
        Self::new(density.differentiate(&size.log_body(), &[])?, density, axes)
    }

    /// Each output at the points, for which each axis has one coordinate or as many as the others.
    pub fn run(&self, state: &State, coordinates: &[&[f64]]) -> Result<Vec<Vec<f64>>> {
        self.run_shifted(state, coordinates, 0.0)
    }

    /// Like [`run`](Self::run), with a row for each point.
    pub fn run_at(&self, state: &State, points: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let along = |axis: usize| points.iter().map(|point| point[axis]).collect();
        let coordinates: Vec<Vec<f64>> = (0..self.centres.len()).map(along).collect();
        self.run(state, &coordinates.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }

    /// Like [`run`](Self::run), with a body that is multiplied by `exp(-shift)`.
    pub fn run_shifted(&self, state: &State, coordinates: &[&[f64]], shift: f64) -> Result<Vec<Vec<f64>>> {
        let centred = |(points, centre): (&&[f64], &f64)| points.iter().map(|x| x - centre).collect::<Vec<_>>();
        let mut inputs: Vec<_> = coordinates.iter().zip(&self.centres).map(centred).collect();
        inputs.extend(state.values(&self.slots).into_iter().chain([shift]).map(|value| vec![value]));
        for (table, indices) in &self.tables {
            let points: Vec<_> = indices.iter().map(|&index| coordinates[index]).collect();
            match &state.tables[*table] {
                Table::Curve(curve) => inputs.extend(curve.at(points[0])),
                // Only a constraint needs the derivative along an axis, and it has no such table.
                Table::Function(function) => inputs.extend(function.at(&points)?.into_iter().chain([vec![f64::NAN]])),
                Table::Histogram(histogram) => inputs.extend([histogram.at(&points), vec![0.0]]),
                Table::Cells(..) => unreachable!("cells have no points"),
            }
        }
        self.evaluator.run(&inputs.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }

    /// Joins a number for each output into a value with its gradient.
    pub fn join(&self, state: &State, outputs: &[f64]) -> Varying {
        state.chain(outputs[0], &self.wrt, &outputs[1..])
    }
}
