//! Turns a built-in shape into a density, and its integral into a function of the slots.

use std::sync::Arc;

use super::builder::Builder;
use super::density::{Axis, Density, Landmarks};
use super::integrator::{ClosedForm, held};
use super::sampler::Sampler;
use super::state::{Slot, State, Varying};
use crate::fit::node::Node;
use crate::fit::shape::Frame;
use crate::fit::{Interval, Shape};
use crate::{Expr, Result};

/// A shape's argument, as the host finds it.
enum Argument {
    Slot(Slot),
    /// It differs from event to event. With the ids of the axes that it reads.
    Given(Box<Sampler>, Vec<usize>),
}

/// The arguments, unless they need an axis that is not held.
fn find(arguments: &[Argument], state: &State, held: &[(usize, f64)]) -> Result<Option<Vec<Varying>>> {
    let mut found = Vec::new();
    for argument in arguments {
        found.push(match argument {
            Argument::Slot(slot) => state.slots[slot.0].clone(),
            Argument::Given(sampler, ids) => {
                let value = |id: &usize| held.iter().find(|(axis, _)| axis == id).map(|(_, x)| std::slice::from_ref(x));
                let Some(coordinates) = ids.iter().map(value).collect::<Option<Vec<_>>>() else { return Ok(None) };
                sampler.join(state, &sampler.run(state, &coordinates)?.concat())
            }
        });
    }
    Ok(Some(found))
}

fn values(arguments: &[Varying]) -> Vec<f64> {
    arguments.iter().map(|argument| argument.value).collect()
}

impl Builder<'_> {
    fn for_host(&mut self, expr: &Expr) -> Result<Argument> {
        let (axes, uniform) = (self.read_by(expr), self.uniform());
        if axes.is_empty() {
            return self.derive(expr).map(Argument::Slot);
        }
        let sampler = Sampler::new(uniform.differentiate(expr, &self.varying)?, &uniform, &axes)?;
        Ok(Argument::Given(Box::new(sampler), axes.iter().map(|axis| axis.id).collect()))
    }

    /// `axes` ends with the shape's own. A polynomial whose coefficients are of a frame's variable comes with that.
    pub(super) fn shape(
        &mut self,
        shape: Shape,
        frame: Option<Frame>,
        node: &Node,
        axes: &[Axis],
    ) -> Result<(Density, Option<ClosedForm>)> {
        let axis = &axes[axes.len() - 1];
        let exprs: Vec<_> = node.arguments.iter().map(|argument| self.argument(argument)).collect::<Result<_>>()?;
        let (shape, exprs, frame) = shape.conditioned(exprs, frame, axis.span());
        let exprs: Vec<_> = exprs.into_iter().map(|expr| self.early(expr)).collect::<Result<_>>()?;
        let arguments: Arc<[Argument]> = exprs.iter().map(|expr| self.for_host(expr)).collect::<Result<_>>()?;
        let valid = move |state: &State, held: &[(usize, f64)]| {
            let found = find(&arguments, state, held)?;
            found.iter().try_for_each(|found| shape.ensure_valid(&values(found))).map(|()| found)
        };
        let (check, marked) = (valid.clone(), valid.clone());
        self.step(!self.free_among(&node.arguments).is_empty(), move |state| check(state, &[]).map(drop))?;

        let mut density = shape.express(&exprs, axis, frame, self)?;
        let own = axis.clone();
        let find = Arc::new(move |state: &State, held: &[(usize, f64)]| {
            Ok(marked(state, held)?.map_or(Vec::new(), |found| shape.landmarks(&values(&found), &own)))
        });
        density.landmarks.push(Landmarks { axis: axis.id, find });
        if !shape.has_closed_form() {
            return Ok((density, None));
        }

        let (axes, centre) = (axes.to_vec(), axis.centre);
        let integral = move |state: &State, region: &[Interval], shift: f64| {
            let found = valid(state, &held(&axes, region))?.expect("what is given is held");
            let ends = region[region.len() - 1];
            let formula = |duals: &[_]| shape.integral(duals, ends, centre, frame, shift).unwrap_or(f64::NAN.into());
            Ok(Varying::of(&found, state.free, formula))
        };
        Ok((density, Some(Arc::new(integral))))
    }
}
