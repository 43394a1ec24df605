//! Contracts one or two labelled operands into a labelled output.

use super::network::{LabelId, distinct, volume};
use crate::array::Array;
use crate::error::{Result, ensure};
use crate::expr::Op;
use crate::layout::Layout;
pub(super) use crate::work::Update;
use crate::work::{Kind, Work};

pub(super) struct Labelled<'a> {
    pub array: Array,
    pub labels: &'a [LabelId],
}

impl Labelled<'_> {
    /// A view with one axis for each of `labels`. A repeated label walks a diagonal, and a missing one stands still.
    pub fn spread(&self, labels: &[LabelId], sizes: &[usize]) -> Array {
        let Layout { offset, shape, strides } = self.array.layout();
        let stride = |&label: &LabelId| -> isize {
            (0..shape.len())
                .filter(|&axis| self.labels[axis] == label && shape[axis] > 1)
                .map(|axis| strides[axis])
                .sum()
        };
        let shape = labels.iter().map(|&label| sizes[label]).collect();
        self.array.with_layout(Layout { offset: *offset, shape, strides: labels.iter().map(stride).collect() })
    }

    fn snapshot(&self) -> Result<Self> {
        Ok(Self { array: self.array.copy()?, labels: self.labels })
    }
}

/// `c = c_factor * c + ab_factor * sum(a * b)`, in `c`'s dtype. `c` may overlap the others.
pub(super) fn contract(
    c: &Labelled,
    a: &Labelled,
    b: Option<&Labelled>,
    sizes: &[usize],
    update: Update,
) -> Result<()> {
    let kept = distinct(c.labels.iter().copied());
    if kept.len() < c.labels.len() {
        // All of `c` is scaled, and only its diagonal receives sums, of the operands as they were before.
        let (a, b) = (a.snapshot()?, b.map(Labelled::snapshot).transpose()?);
        if update.c_factor.is_zero() { c.array.assign(0) } else { c.array.update(Op::Multiply, update.c_factor) }?;
        let diagonal = Labelled { array: c.spread(&kept, sizes), labels: &kept };
        return contract(&diagonal, &a, b.as_ref(), sizes, Update { c_factor: true.into(), ..update });
    }

    let operands = || [Some(a), b].into_iter().flatten();
    let all = distinct(kept.into_iter().chain(operands().flat_map(|operand| operand.labels.iter().copied())));
    ensure!(volume(&all, sizes) < 1e17, Limit, "the contraction has more terms than could ever be summed");
    Work::new(Kind::Contract(update), operands().map(|operand| operand.spread(&all, sizes)), [c.array.clone()]).run()
}
