//! The Asimov data set: what an experiment gives if nothing fluctuates.

use std::sync::Arc;

use super::batch::{bin_means, blank};
use crate::Result;
use crate::fit::cost::{Sample, Term};
use crate::fit::generate::cells_along;
use crate::fit::model::{Axis, Inputs, Model};
use crate::fit::{Cost, DataSet, combinations};
use crate::quadrature::unit_rule;

/// About how many cells the events stand for, before landmarks add more, and the nodes along each side of one.
const CELLS: f64 = 256.0;
const ORDER: usize = 4;
/// How many events stand for the columns that are parameters.
const TYPICAL_EVENTS: usize = 64;
const MOST_EVENTS: f64 = (1 << 24) as f64;

impl Cost {
    /// The cost of the data that are expected at the start values.
    pub(in crate::fit) fn asimov(&self) -> Result<Self> {
        let terms = self.terms.iter().map(|term| expected(term, &self.inputs).map(Arc::new)).collect::<Result<_>>()?;
        let constraints = self.constraints.iter().map(|each| each.centred(&self.inputs, &self.terms[0].device));
        Ok(self.of(terms, constraints.collect::<Result<_>>()?))
    }
}

fn expected(term: &Term, inputs: &Inputs) -> Result<Term> {
    let (mut found, scale) = (blank(term, inputs, false)?, if term.fcn.is_extended() { 1.0 } else { term.total });
    let Sample::Events(data) = &term.selection.sample else {
        found.hold_bins(crate::multiply(bin_means(term, inputs)?, scale)?.eval()?)?;
        return Ok(found);
    };
    let held = inputs.held_at(&inputs.start);
    let model = Model::new(&term.node, term.selection.axes.clone(), &held, term.fcn.is_extended())?;
    let (columns, volumes) = quadrature(&model, term.node.observables.len(), data)?;
    let upload = |values: &Vec<f64>| term.device.array(values, &[values.len()]);
    let coordinates: Vec<_> = columns.iter().map(upload).collect::<Result<_>>()?;
    let weights = crate::multiply(crate::multiply(model.density_at(&coordinates)?, upload(&volumes)?)?, scale)?;
    found.hold_events(coordinates, Some(weights.eval()?))?;
    let total = weights.sum(..)?.item()?;
    Ok(Term { total, variance: total, ..found })
}

/// The nodes along each axis, and their weights. The axes after the first `own` take typical values of the data.
fn quadrature(model: &Model, own: usize, data: &DataSet) -> Result<(Vec<Vec<f64>>, Vec<f64>)> {
    model.axes[..own].iter().try_for_each(Axis::ensure_bounded)?;
    let count = CELLS.powf(1.0 / own as f64).ceil() as usize;
    let nodes =
        |(low, high): (f64, f64)| unit_rule(ORDER).iter().map(move |(t, w)| (low + t * (high - low), w * (high - low)));
    let line = |index: usize| Ok(cells_along(model, index, count)?.into_iter().flat_map(nodes).collect::<Vec<_>>());
    let lines: Vec<_> = (0..own).map(line).collect::<Result<_>>()?;
    let typical = data.typical_events(&model.axes[own..], TYPICAL_EVENTS)?;
    let size = lines.iter().map(|line| line.len() as f64).product::<f64>() * typical.len() as f64;
    require!(size > 0.0, "the expected data need events to take `{}` from", model.axes[own].name);
    require!(size <= MOST_EVENTS, "`{}` has too many observables for the asymptotic formulas; use toys", model.name);
    let (mut columns, mut volumes) = (vec![Vec::new(); model.axes.len()], Vec::new());
    for point in combinations(&lines) {
        for (given, share) in &typical {
            let values = point.iter().map(|(x, _)| x).chain(given);
            columns.iter_mut().zip(values).for_each(|(column, &value)| column.push(value));
            volumes.push(point.iter().fold(*share, |volume, (_, width)| volume * width));
        }
    }
    Ok((columns, volumes))
}
