//! Constraints: densities of parameters, which the host computes.

use crate::Result;
use crate::fit::model::{Axis, Inputs, Model, Sampler, Slot, Varying};
use crate::fit::parameter::independent;
use crate::fit::{Parameter, Pdf};

pub struct Constraint {
    pub parameters: Vec<Parameter>,
    model: Model,
    /// The parameters that stand as its observables.
    observed: Vec<Slot>,
    sampler: Sampler,
}

/// What a PDF depends on as a constraint, where its observables are parameters too.
pub fn parameters_of(pdf: &Pdf) -> Vec<Parameter> {
    independent(&[&pdf.node.all_arguments, pdf.observables()].concat())
}

impl Constraint {
    pub fn new(pdf: &Pdf, inputs: &Inputs) -> Result<Self> {
        let advice = "give its factors as constraints of their own";
        require!(!pdf.node.is_conditional(), "a factor of `{}` depends on another's observable; {advice}", pdf.name());
        let mut observed = Vec::new();
        let model = Model::with(&pdf.node, Axis::all(pdf.observables(), None)?, inputs, |builder, axes| {
            observed = pdf.observables().iter().map(|parameter| builder.parameter(parameter)).collect::<Result<_>>()?;
            Ok((builder.lower(&pdf.node, axes)?, None))
        })?;
        let (density, log) = (&model.density, model.density.log_body());
        let mut outputs = density.differentiate(&log, &model.varying)?;
        for (axis, &slot) in model.axes.iter().zip(&observed) {
            outputs.derivatives.push(density.derivative(&log, &axis.variable_name())?.unwrap_or(0.0.into()));
            outputs.slots.push(slot);
        }
        let sampler = Sampler::new(outputs, density, &model.axes)?;
        Ok(Self { parameters: parameters_of(pdf), model, observed, sampler })
    }

    pub fn at(&self, point: &[f64]) -> Result<Varying> {
        let state = self.model.state_at(point)?;
        let outputs = self.sampler.run(&state, &state.values(&self.observed).chunks(1).collect::<Vec<_>>())?.concat();
        let mut log = self.sampler.join(&state, &outputs);
        log.add(1.0, &state.slots[self.model.density.scale.0].map(|scale| scale.ln()));
        let cost = log.map(|log| -2.0 * log);
        require!(cost.is_finite(), "the density of the constraint `{}` is negative, zero or NaN", self.model.name);
        Ok(cost)
    }
}
