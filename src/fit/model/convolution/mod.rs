//! Convolutions. The host tabulates the logarithm and its derivatives at each call, and the device looks the events up.

mod integral;
mod part;

use std::sync::Arc;

use integral::Convolution;
use part::Part;

use super::builder::Builder;
use super::curve::{Curve, Tabulated};
use super::density::{Axis, Density, Landmarks, Link, column};
use super::quadrature::edges_within;
use super::state::{State, Table, row};
use super::sum::LOWEST_LOG;
use crate::Result;
use crate::fit::node::Node;
use crate::fit::{Interval, WHOLE_LINE};

/// How many times further than the bounds the parts are searched for peaks, and an inner convolution is tabulated.
/// Three Lorentzian tails have 1e-9 of their product beyond that.
const REACH: f64 = 1e3;

impl Builder<'_> {
    /// One part as a function of its own variable. A resolution's sums refer to differences, and not to the fit range.
    fn part(&mut self, node: &Node, axis: &Axis, is_resolution: bool, support: Interval) -> Result<Part> {
        let (near, width) = (axis.bounds, axis.bounds.1 - axis.bounds.0);
        let reach = REACH * near.1.max(-near.0);
        let mut own = Axis { id: self.fresh_id(), bounds: (-reach, reach), centre: 0.0, support, ..axis.clone() };
        let near = if is_resolution { (-2.0 * width, 2.0 * width) } else { (near.0 - width, near.1 + width) };
        let outer = (std::mem::replace(&mut self.subject, format!("`{}`", node.name)), self.heeds_references);
        if is_resolution {
            (own.intervals, self.heeds_references) = (vec![(-width, width)], false);
        }
        let own = Axis { inner_to: Some(axis.bounds), ..own.over(&own.intervals) };
        let density = self.unnormalised(node, std::slice::from_ref(&own))?.0;
        (self.subject, self.heeds_references) = outer;
        Part::new(density, [self.given_to(node), vec![own]].concat(), near, &self.varying)
    }

    /// Which part is the resolution, and which one the support belongs to. Their order decides only between equals.
    fn roles(&self, node: &Node, axis: &Axis, support: Option<Interval>) -> Result<(usize, usize)> {
        let (mut falls_off, mut distances) = ([true; 2], [f64::INFINITY; 2]);
        for (index, part) in node.parts.iter().enumerate() {
            let (mut trial, mut other_trial) = (self.clone(), self.clone());
            // A part may have nothing near zero, and then it is no resolution.
            falls_off[index] = match trial.part(part, axis, true, WHOLE_LINE) {
                Ok(found) => {
                    distances[index] = found.distance_from_zero(&trial.state)?;
                    found.falls_off(&trial.state)?
                }
                Err(_) => other_trial.part(part, axis, false, WHOLE_LINE)?.falls_off(&other_trial.state)?,
            };
        }
        let (subject, name) = (&self.subject, |index: usize| &node.parts[index].name);
        match falls_off {
            [true, true] => Ok((usize::from(distances[1] <= distances[0]), 0)),
            [false, false] => Err(failure!(
                Value,
                "{subject}: neither `{}` nor `{}` falls off on both sides, and a support ends only one of them; write \
                 the other as a formula with its ends, such as where(x > 0, exp(-x), 0)",
                name(0),
                name(1)
            )),
            [first, _] => {
                let open = usize::from(first);
                require!(
                    support.is_some(),
                    "{subject}: `{}` does not fall off on both sides, so the convolution depends on where it ends; \
                     give its support, such as (0, inf) for a decay from zero, or (-inf, inf) if it has no end",
                    name(open)
                );
                Ok((1 - open, open))
            }
        }
    }

    pub fn convolution(&mut self, node: &Node, axis: &Axis, support: Option<Interval>) -> Result<Density> {
        let usual = Axis { bounds: axis.inner_to.unwrap_or(axis.bounds), ..axis.clone() };
        let (second, supported) = self.roles(node, &usual, support)?;
        let support_of = |index: usize| support.filter(|_| index == supported).unwrap_or(WHOLE_LINE);
        let shape = self.part(&node.parts[1 - second], &usual, false, support_of(1 - second))?;
        let resolution = self.part(&node.parts[second], &usual, true, support_of(second))?;
        let (given, parameters) = (self.given_to(node), self.free_among(&node.all_arguments));
        let convolution = Arc::new(Convolution::new([shape, resolution], &given, usual.bounds, &self.varying)?);

        let (low, high) = axis.bounds;
        let (table, density) = if given.is_empty() {
            let wrt = parameters.clone();
            let table = self.table(!parameters.is_empty(), move |state| {
                let ready = convolution.prepare(state, &[])?;
                let at = |x: f64| ready.log_at(x).map(|log| row(&log, &wrt));
                let curve = Curve::tabulate(&edges_within((low, high), ready.landmarks()), Tabulated::LogDensity, at)?;
                Ok(Table::Curve(Arc::new(curve)))
            })?;
            (table, self.over_curve(table, axis, parameters))
        } else {
            // Each event has a convolution of its own.
            let (ids, marked): (Vec<_>, _) = (given.iter().map(|axis| axis.id).collect(), convolution.clone());
            let axes = [&ids[..], &[axis.id]].concat();
            let table = self.function(&parameters, false, move |state, values| {
                let (x, given) = values.split_last().expect("there is the observable");
                convolution.prepare(state, given)?.log_at(*x)
            })?;
            let find = Arc::new(move |state: &State, held: &[(usize, f64)]| {
                let value = |id: &usize| held.iter().find(|(axis, _)| axis == id).map(|&(_, x)| x);
                let Some(given) = ids.iter().map(value).collect::<Option<Vec<_>>>() else { return Ok(Vec::new()) };
                Ok(marked.prepare(state, &given)?.landmarks())
            });
            let (links, landmarks) =
                (vec![Link::Table { table, axes, parameters }], vec![Landmarks { axis: axis.id, find }]);
            (table, Density { links, landmarks, ..self.uniform() })
        };
        let (log, x) = (column(table, 0), axis.position());
        let mut is_zero = log.less(LOWEST_LOG / 2.0);
        if axis.inner_to.is_some() {
            is_zero = is_zero | x.less(low) | x.greater(high);
        }
        Ok(Density { log: Some(is_zero.r#where(f64::NEG_INFINITY, &log)), ..density })
    }
}
