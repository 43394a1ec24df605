//! Constraints: densities of parameters, which the host computes.

use std::sync::Arc;

use crate::fit::generate::Source;
use crate::fit::model::{Axis, Builder, Inputs, Model, Sampler, Slot, Varying};
use crate::fit::node::{Kind, Node};
use crate::fit::parameter::independent;
use crate::fit::{Parameter, Shape};
use crate::minimise::Matrix;
use crate::{DType, Device, Result};

/// The highest of so many draws stands for the mode of a constraint that is no Gaussian.
const DRAWS_FOR_MODE: usize = 4096;

#[derive(Clone)]
pub struct Constraint {
    pub parameters: Vec<Parameter>,
    node: Arc<Node>,
    model: Arc<Model>,
    /// The parameters that stand as its observables.
    observed: Vec<Slot>,
    sampler: Arc<Sampler>,
    /// What is added to those in a toy, whose auxiliary measurement came out differently.
    offsets: Vec<f64>,
}

/// What a PDF depends on as a constraint, where its observables are parameters too.
pub fn parameters_of(node: &Node) -> Vec<Parameter> {
    independent(&[&node.all_arguments[..], &node.observables].concat())
}

impl Constraint {
    /// One for each independent factor of a PDF.
    pub fn all(node: &Arc<Node>, inputs: &Inputs) -> Result<Vec<Self>> {
        let advice = "give its factors as constraints of their own";
        require!(!node.is_conditional(), "a factor of `{}` depends on another's observable; {advice}", node.name);
        if !node.factorises() {
            return Ok(vec![Self::new(node, inputs)?]);
        }
        Ok(node.parts.iter().map(|part| Self::all(part, inputs)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn new(node: &Arc<Node>, inputs: &Inputs) -> Result<Self> {
        let mut observed = Vec::new();
        let model = Model::with(node, Axis::all(&node.observables, None)?, inputs, |builder, axes| {
            observed = node.observables.iter().map(|parameter| builder.parameter(parameter)).collect::<Result<_>>()?;
            Ok((builder.lower(node, axes)?, None))
        })?;
        let (density, log) = (&model.density, model.density.log_body());
        let mut outputs = density.differentiate(&log, &model.varying)?;
        for (axis, &slot) in model.axes.iter().zip(&observed) {
            outputs.derivatives.push(density.derivative(&log, &axis.variable_name())?.unwrap_or(0.0.into()));
            outputs.slots.push(slot);
        }
        let sampler = Arc::new(Sampler::new(outputs, density, &model.axes)?);
        let (parameters, offsets) = (parameters_of(node), vec![0.0; observed.len()]);
        Ok(Self { parameters, node: node.clone(), model: Arc::new(model), observed, sampler, offsets })
    }

    pub fn at(&self, point: &[f64]) -> Result<Varying> {
        let state = self.model.state_at(point)?;
        let observed: Vec<f64> = state.values(&self.observed).iter().zip(&self.offsets).map(|(x, by)| x + by).collect();
        let outputs = self.sampler.run(&state, &observed.chunks(1).collect::<Vec<_>>())?.concat();
        let mut log = self.sampler.join(&state, &outputs);
        log.add(1.0, &state.slots[self.model.density.scale.0].map(|scale| scale.ln()));
        let cost = log.map(|log| -2.0 * log);
        require!(cost.is_finite(), "the density of the constraint `{}` is negative, zero or NaN", self.model.name);
        Ok(cost)
    }

    pub fn dimensions(&self) -> usize {
        self.observed.len()
    }

    /// As it is after each of `count` new auxiliary measurements, if the parameters are truly at `inputs.start`.
    pub fn redrawn(&self, inputs: &Inputs, device: &Device, count: usize, seed: u64) -> Result<Vec<Self>> {
        let held = inputs.held_at(&inputs.start);
        let draws: Matrix = match self.gaussian(inputs)? {
            // A parameter's bounds don't limit what a measurement of it may give.
            Some((mean, sigma)) if self.floats(inputs) || self.model.axes[0].ensure_bounded().is_err() => {
                let draws = device.generator(seed).normal(mean, sigma, &[count], DType::F64)?.to_vec::<f64>()?;
                draws.into_iter().map(|draw| vec![draw]).collect()
            }
            _ => {
                let source = Source::new(&self.node, self.model.axes.clone(), &held, device, None)?;
                let columns: Matrix = source.draw(count, seed)?.iter().map(|x| x.to_vec()).collect::<Result<_>>()?;
                (0..count).map(|draw| columns.iter().map(|column| column[draw]).collect()).collect()
            }
        };
        self.observing(&inputs.start, draws)
    }

    /// As it is if the measurement came out at its likeliest.
    pub fn centred(&self, inputs: &Inputs, device: &Device) -> Result<Self> {
        if let Some((mean, _)) = self.gaussian(inputs)? {
            return Ok(self.observing(&inputs.start, vec![vec![mean]])?.remove(0));
        }
        let with_cost = |each: Self| Ok((each.at(&inputs.start)?.value, each));
        let all: Vec<_> =
            self.redrawn(inputs, device, DRAWS_FOR_MODE, 0)?.into_iter().map(with_cost).collect::<Result<_>>()?;
        Ok(all.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are draws").1)
    }

    fn floats(&self, inputs: &Inputs) -> bool {
        independent(&self.node.observables).iter().any(|parameter| inputs.free.contains(parameter))
    }

    /// Its centre and width at `inputs.start`, if it is a Gaussian.
    fn gaussian(&self, inputs: &Inputs) -> Result<Option<(f64, f64)>> {
        let Kind::Shape(Shape::Gaussian) = self.node.kind else { return Ok(None) };
        let mut builder = Builder::new(inputs, 0);
        let slots = [builder.parameter(&self.node.arguments[0])?, builder.parameter(&self.node.arguments[1])?];
        Ok(Some(slots.map(|slot| builder.state.slots[slot.0].value).into()))
    }

    /// Moved so that its observables have each of these values at a point.
    fn observing(&self, point: &[f64], values: Matrix) -> Result<Vec<Self>> {
        let observed = self.model.state_at(point)?.values(&self.observed);
        let moved = |values: Vec<f64>| Self {
            offsets: values.iter().zip(&observed).map(|(new, old)| new - old).collect(),
            ..self.clone()
        };
        Ok(values.into_iter().map(moved).collect())
    }
}
