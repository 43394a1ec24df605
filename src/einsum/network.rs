//! An expression as a network of tensors: all that ordering needs to know.

use std::collections::HashMap;

use smallvec::SmallVec;

use super::parse::{Label, Subscripts};
use crate::error::{Result, ensure};
use crate::layout::Dims;

/// A label's number in a network.
pub(super) type LabelId = usize;
/// Distinct labels, in the order that a tensor's axes have.
pub(super) type Legs = SmallVec<[LabelId; 8]>;

/// Numbers the labels, and checks that each has one size.
#[derive(Default)]
pub(super) struct Sizes {
    pub labels: Vec<Label>,
    pub sizes: Vec<usize>,
    /// Each label's number, and the operand that gave its size.
    known: HashMap<Label, (LabelId, String)>,
    broadcasts: bool,
}

impl Sizes {
    /// Lets a size of 1 in one operand stretch to the size in another.
    fn broadcasting() -> Self {
        Self { broadcasts: true, ..Self::default() }
    }

    /// Gives the number of each axis's label.
    pub fn learn(&mut self, operand: &str, labels: &[Label], shape: &[usize]) -> Result<Legs> {
        let (named, rank) = (labels.len(), shape.len());
        ensure!(named == rank, Shape, "{operand} has {rank} axes, but {named} labels");
        let mut numbers = Legs::new();
        for (axis, (&label, &size)) in labels.iter().zip(shape).enumerate() {
            let first = shape[labels.iter().position(|&other| other == label).unwrap_or(axis)];
            ensure!(first == size, Shape, "{label} has sizes {first} and {size} in {operand}");
            let (number, giver) = self.known.entry(label).or_insert_with(|| {
                self.labels.push(label);
                self.sizes.push(size);
                (self.sizes.len() - 1, operand.into())
            });
            let known = &mut self.sizes[*number];
            if self.broadcasts && *known == 1 {
                (*known, *giver) = (size, operand.into());
            }
            let agrees = *known == size || (self.broadcasts && size == 1);
            ensure!(agrees, Shape, "{label} has size {known} in {giver}, but {size} in {operand}");
            numbers.push(*number);
        }
        Ok(numbers)
    }
}

pub(super) fn distinct(labels: impl IntoIterator<Item = LabelId>) -> Legs {
    let mut seen = Legs::new();
    for label in labels {
        if !seen.contains(&label) {
            seen.push(label);
        }
    }
    seen
}

/// The number of elements, as a float because a bad order can have more than any integer counts.
pub(super) fn volume<'a>(legs: impl IntoIterator<Item = &'a LabelId>, sizes: &[usize]) -> f64 {
    legs.into_iter().map(|&label| sizes[label] as f64).product()
}

pub(super) struct Network {
    pub labels: Vec<Label>,
    pub sizes: Vec<usize>,
    /// The label of each axis of each operand, and of the output.
    pub input_axes: Vec<Legs>,
    pub output_axes: Legs,
    /// The labels that each operand varies along, which leaves out axes of length 1.
    pub inputs: Vec<Legs>,
    pub output: Legs,
}

impl Network {
    pub fn new(subscripts: &Subscripts, shapes: &[Dims]) -> Result<Self> {
        let mut table = Sizes::broadcasting();
        let (mut input_axes, mut inputs) = (Vec::new(), Vec::new());
        for (number, (labels, shape)) in subscripts.inputs.iter().zip(shapes).enumerate() {
            let axes = table.learn(&format!("operand {number}"), labels, shape)?;
            inputs.push(distinct(axes.iter().zip(shape).filter(|&(_, &size)| size != 1).map(|(&label, _)| label)));
            input_axes.push(axes);
        }
        let output_axes: Legs = subscripts.output.iter().map(|label| table.known[label].0).collect();
        let output = output_axes.iter().copied().filter(|&label| table.sizes[label] != 1).collect();
        Ok(Self { labels: table.labels, sizes: table.sizes, input_axes, output_axes, inputs, output })
    }

    pub fn output_shape(&self) -> Dims {
        self.output_axes.iter().map(|&label| self.sizes[label]).collect()
    }

    /// For each label, how many operands have it, counting the output as one.
    pub fn uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.sizes.len()];
        self.inputs.iter().chain([&self.output]).flatten().for_each(|&label| uses[label] += 1);
        uses
    }
}
