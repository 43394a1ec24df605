//! Contracts two labelled operands into a labelled output.

use super::parse::Label;
use crate::array::{Array, Write, is_apart};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::expr::Op;
use crate::kernel::contract::Contraction;
use crate::layout::{Dims, Layout, Strides};

pub(super) struct Labelled<'a> {
    pub array: Array,
    pub labels: &'a [Label],
}

impl Labelled<'_> {
    /// A view with one axis for each of `labels`. A repeated label walks a diagonal, and a missing one stands still.
    fn spread(&self, labels: &[Label], sizes: &Sizes) -> Array {
        let Layout { offset, shape, strides } = self.array.layout();
        let stride = |label: &Label| -> isize {
            (0..shape.len())
                .filter(|&axis| self.labels[axis] == *label && shape[axis] > 1)
                .map(|axis| strides[axis])
                .sum()
        };
        let strides: Strides = labels.iter().map(stride).collect();
        self.array.with_layout(Layout { offset: *offset, shape: sizes.shape(labels), strides })
    }

    fn as_f32(&self) -> Result<Self> {
        Ok(Self { array: self.array.astype(DType::F32)?, labels: self.labels })
    }
}

/// Each label's size, and who first gave it.
#[derive(Default)]
pub(super) struct Sizes {
    known: Vec<(Label, usize, String)>,
    broadcasts: bool,
}

impl Sizes {
    /// Lets a size of 1 in one operand stretch to the size in another.
    pub fn broadcasting() -> Self {
        Self { broadcasts: true, ..Self::default() }
    }

    pub fn learn(&mut self, operand: &str, labels: &[Label], shape: &[usize]) -> Result<()> {
        let (named, rank) = (labels.len(), shape.len());
        ensure!(named == rank, Shape, "{operand} has {rank} axes, but {named} labels");
        for (axis, (label, &size)) in labels.iter().zip(shape).enumerate() {
            let first = shape[labels.iter().position(|other| other == label).unwrap_or(axis)];
            ensure!(first == size, Shape, "{label} has sizes {first} and {size} in {operand}");
            match self.known.iter_mut().find(|(known, ..)| known == label) {
                None => self.known.push((*label, size, operand.into())),
                Some(known) if self.broadcasts && known.1 == 1 => *known = (*label, size, operand.into()),
                Some((_, known, giver)) => {
                    let agrees = *known == size || (self.broadcasts && size == 1);
                    ensure!(agrees, Shape, "{label} has size {known} in {giver}, but {size} in {operand}");
                }
            }
        }
        Ok(())
    }

    pub fn shape(&self, labels: &[Label]) -> Dims {
        let size = |label| self.known.iter().find(|(known, ..)| known == label).map_or(1, |&(_, size, _)| size);
        labels.iter().map(size).collect()
    }
}

fn distinct<'a>(labels: impl IntoIterator<Item = &'a Label>) -> Vec<Label> {
    let mut seen = Vec::new();
    for label in labels {
        if !seen.contains(label) {
            seen.push(*label);
        }
    }
    seen
}

/// `c = c_factor * c + ab_factor * sum(a * b)`, for three arrays of one dtype. `c` may overlap the others.
pub(super) fn contract(
    (c_factor, c): (Scalar, &Labelled),
    (ab_factor, a, b): (Scalar, &Labelled, &Labelled),
    sizes: &Sizes,
) -> Result<()> {
    let device = c.array.device();
    device.ensure_same(a.array.device())?;
    device.ensure_same(b.array.device())?;
    if c.array.dtype() == DType::F16 {
        let wide = c.as_f32()?;
        contract((c_factor, &wide), (ab_factor, &a.as_f32()?, &b.as_f32()?), sizes)?;
        return c.array.assign(wide.array);
    }
    let kept = distinct(c.labels);
    if kept.len() < c.labels.len() {
        // All of `c` is scaled, and only its diagonal receives sums. The operands are read as they were before.
        let snapshot = |operand: &Labelled<'_>| operand.array.copy();
        let (a, b) = (Labelled { array: snapshot(a)?, ..*a }, Labelled { array: snapshot(b)?, ..*b });
        if c_factor.is_zero() { c.array.assign(0) } else { c.array.update(Op::Multiply, c_factor) }?;
        return contract(
            (true.into(), &Labelled { array: c.spread(&kept, sizes), labels: &kept }),
            (ab_factor, &a, &b),
            sizes,
        );
    }

    let all = distinct(c.labels.iter().chain(a.labels).chain(b.labels));
    let terms = sizes.shape(&all).iter().try_fold(1isize, |count, &size| count.checked_mul(size as isize));
    ensure!(terms.is_some(), Limit, "the contraction has more terms than can be counted");
    let recorder = &mut device.record();
    let inputs = [a.spread(&all, sizes).region(recorder)?, b.spread(&all, sizes).region(recorder)?];
    let how = if c_factor.is_zero() { Write::Overwrite } else { Write::Update };
    c.array.write_with(recorder, (how, &inputs), is_apart, |recorder, target| {
        let [a, b] = inputs.clone();
        Contraction { a, b, c: target.clone(), ab_factor, c_factor }.run(recorder)
    })
}
