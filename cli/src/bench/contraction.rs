//! An einsum of two operands with no repeated label, worked out by plain loops.

use std::collections::BTreeMap;

/// A label's extent, and its stride in each operand (0 where the operand lacks it).
#[derive(Clone, Copy, Default)]
struct Label {
    extent: usize,
    strides: [usize; 2],
}

pub struct Contraction {
    kept: Vec<Label>,
    summed: Vec<Label>,
}

fn count(labels: &[Label]) -> usize {
    labels.iter().map(|label| label.extent).product()
}

/// Where each operand has the `index`th combination of these labels, in C order.
fn offsets(labels: &[Label], mut index: usize) -> [usize; 2] {
    labels.iter().rev().fold([0, 0], |[a, b], label| {
        let position = index % label.extent;
        index /= label.extent;
        [a + position * label.strides[0], b + position * label.strides[1]]
    })
}

impl Contraction {
    pub fn new(subscripts: &str, shapes: &[Vec<usize>]) -> Self {
        let (inputs, output) = subscripts.split_once("->").unwrap_or((subscripts, ""));
        let mut labels = BTreeMap::<char, Label>::new();
        for (operand, (term, shape)) in inputs.split(',').zip(shapes).enumerate() {
            for (axis, name) in term.chars().enumerate() {
                let label = labels.entry(name).or_default();
                (label.extent, label.strides[operand]) = (shape[axis], shape[axis + 1..].iter().product());
            }
        }
        let kept = output.chars().filter_map(|name| labels.remove(&name)).collect();
        Self { kept, summed: labels.into_values().collect() }
    }

    pub fn outputs(&self) -> usize {
        count(&self.kept)
    }

    /// The products in each output.
    pub fn terms(&self) -> usize {
        count(&self.summed)
    }

    /// The outputs at these places in C order.
    pub fn values(&self, a: &[f64], b: &[f64], places: &[usize]) -> Vec<f64> {
        let terms: Vec<_> = (0..self.terms()).map(|index| offsets(&self.summed, index)).collect();
        let starts = places.iter().map(|&place| offsets(&self.kept, place));
        starts.map(|[i, j]| terms.iter().map(|[di, dj]| a[i + di] * b[j + dj]).sum()).collect()
    }
}
