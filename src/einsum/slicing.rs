//! A sequence of steps, and slicing its labels until its temporaries fit.

use super::network::{LabelId, Legs, Network, distinct, volume};
use super::order::Tree;
use crate::error::{Result, error};

/// Slicing beyond this many rounds would never finish.
const MAX_ROUNDS: f64 = 1e7;

/// Contracts one or two tensors. The operands are numbered first, and then each step's result.
pub(super) struct Step {
    pub inputs: (usize, Option<usize>),
    pub result: Legs,
}

/// How large the temporaries may be, in elements.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub total: f64,
    pub each: f64,
}

pub(super) struct Schedule {
    /// The last one makes the output.
    pub steps: Vec<Step>,
    /// The labels of each tensor.
    pub tensors: Vec<Legs>,
    operands: usize,
    /// How much of each label one round takes.
    pub chunks: Vec<usize>,
}

impl Schedule {
    pub fn new(network: &Network, tree: &Tree) -> Self {
        let (tensors, operands) = (network.inputs.clone(), network.inputs.len());
        let mut schedule = Self { steps: Vec::new(), tensors, operands, chunks: network.sizes.clone() };
        // Depth first, so that few temporaries are alive at once. `made` holds the tensors of finished nodes.
        let (mut stack, mut made) = (vec![(tree.root(), false)], Vec::new());
        while let Some((id, is_opened)) = stack.pop() {
            let node = &tree.nodes[id];
            let inputs = match node.children {
                Some((left, right)) if !is_opened => {
                    stack.extend([(id, true), (right, false), (left, false)]);
                    continue;
                }
                Some(_) => {
                    let right = made.pop();
                    (made.pop().expect("both children come before their parent"), right)
                }
                None if node.legs.len() == network.inputs[id].len() && operands > 1 => {
                    made.push(id);
                    continue;
                }
                None => (id, None),
            };
            let legs = || node.legs.iter().map(|&(label, _)| label).collect();
            let result: Legs = if id == tree.root() { network.output.clone() } else { legs() };
            made.push(schedule.tensors.len());
            schedule.tensors.push(result.clone());
            schedule.steps.push(Step { inputs, result });
        }
        schedule
    }

    pub fn input_legs(&self, step: &Step) -> impl Iterator<Item = &Legs> {
        [Some(step.inputs.0), step.inputs.1].into_iter().flatten().map(|tensor| &self.tensors[tensor])
    }

    /// In one round. As in NumPy, a term counts twice if it is both multiplied and added.
    pub fn step_flops(&self, step: &Step) -> f64 {
        let all = distinct(self.input_legs(step).flatten().copied());
        volume(&all, &self.chunks) * if step.inputs.1.is_some() && all.len() > step.result.len() { 2.0 } else { 1.0 }
    }

    pub fn rounds(&self, network: &Network) -> f64 {
        network.sizes.iter().zip(&self.chunks).map(|(size, &chunk)| size.div_ceil(chunk.max(1)).max(1) as f64).product()
    }

    pub fn flops(&self, network: &Network) -> f64 {
        self.rounds(network) * self.steps.iter().map(|step| self.step_flops(step)).sum::<f64>()
    }

    fn temporary_size(&self, tensor: usize) -> f64 {
        let is_temporary = (self.operands..self.tensors.len() - 1).contains(&tensor);
        // With an empty label the result is empty or zero, and no step runs.
        if is_temporary && !self.chunks.contains(&0) { volume(&self.tensors[tensor], &self.chunks) } else { 0.0 }
    }

    /// The elements that temporaries hold during each step.
    pub fn held(&self) -> Vec<f64> {
        let mut alive = Vec::new();
        let during = |(number, step): (usize, &Step)| {
            alive.push((self.operands + number, self.temporary_size(self.operands + number)));
            let held = alive.iter().map(|&(_, size)| size).sum();
            alive.retain(|&(tensor, _)| tensor != step.inputs.0 && Some(tensor) != step.inputs.1);
            held
        };
        self.steps.iter().enumerate().map(during).collect()
    }

    /// How far the steps are over the budget, in elements.
    fn excess(&self, budget: Budget) -> f64 {
        let in_total: f64 = self.held().into_iter().map(|held| (held - budget.total).max(0.0)).sum();
        in_total
            + (0..self.tensors.len()).map(|tensor| (self.temporary_size(tensor) - budget.each).max(0.0)).sum::<f64>()
    }

    /// Halves whichever label frees the most for the work that it adds, until the temporaries fit.
    pub fn slice_to_fit(mut self, network: &Network, budget: Budget) -> Result<Self> {
        loop {
            let (excess, flops) = (self.excess(budget), self.flops(network));
            if excess == 0.0 {
                return Ok(self);
            }
            let mut merit = |label: LabelId| {
                let whole = self.chunks[label];
                self.chunks[label] = whole.div_ceil(2);
                let freed = 1.0 - self.excess(budget) / excess;
                let added = (self.flops(network) / flops - 1.0).max(0.0);
                self.chunks[label] = whole;
                // Among equals, a long label leaves the kernels larger tiles.
                (freed / (added + 0.05) * (1.0 + 1e-3 * (whole as f64).ln()), label)
            };
            let best = (0..network.sizes.len())
                .map(&mut merit)
                .filter(|&(merit, _)| merit > 0.0)
                .max_by(|a, b| a.0.total_cmp(&b.0));
            let Some((_, label)) = best.filter(|_| self.rounds(network) < MAX_ROUNDS) else {
                let (peak, limit) = (self.held().into_iter().fold(0.0, f64::max), budget.total.min(budget.each));
                return Err(error!(
                    Limit,
                    "even sliced, the temporaries need {peak:e} elements, and the limit is {limit}"
                ));
            };
            let half = self.chunks[label].div_ceil(2);
            // Multiples of 4 keep the kernels' vector loads.
            self.chunks[label] = if half > 8 { half.next_multiple_of(4) } else { half };
        }
    }
}
