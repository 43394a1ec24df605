//! Copies that cost nothing, and can be compared without reading them.

use std::sync::Arc;

use smallvec::smallvec;

use super::fused::Fused;
use super::{Array, Input};
use crate::device::Queue;
use crate::error::Result;
use crate::expr::Formula;
use crate::kernel::Region;
use crate::layout::{Dims, Layout};

impl Array {
    /// A deferred copy, which the policy takes for no operation. `None` if a copy could not wait.
    pub(crate) fn snapshot(&self) -> Result<Option<Array>> {
        let (device, axes) = (self.device(), self.axis_order());
        let shape: Dims = axes.iter().map(|&axis| self.shape()[axis]).collect();
        let inputs = [Input::from(self.with_layout(self.layout.select_axes(&axes)))];
        device.enqueue(|queue| {
            if !device.fuses_widely() || queue.taping().current().is_some() {
                return Ok(None);
            }
            let fused = Fused::for_map(queue, &inputs, &shape, 1, &|formula, values| {
                Ok(smallvec![formula.convert(values[0], self.dtype)?])
            })?;
            if !fused.can_wait(device) || fused.may_fail() {
                return Ok(None);
            }
            let copy = fused.into_array(queue, self.storage.lineage())?;
            Ok(Some(Array { layout: Layout::dense(self.shape(), &axes), ..copy }))
        })
    }

    /// Its [`region`](Self::region), or if it is a deferred copy, that of the elements which it would copy.
    pub(super) fn original_region(&self, queue: &mut Queue) -> Result<Region> {
        let copying = Formula::identity([self.dtype]);
        if self.storage.formula().is_some_and(|fused| fused.formula == copying) {
            let fused = Fused::for_map(queue, &[self.into()], self.shape(), 1, &|formula, values| {
                Ok(smallvec![formula.convert(values[0], self.dtype)?])
            })?;
            if fused.formula == copying && fused.inputs[0].is_stored() {
                return Ok(fused.inputs[0].clone());
            }
        }
        self.region(queue)
    }

    /// Whether both are the same view, or are deferred and have one formula. It may say no wrongly, but never yes.
    pub(crate) fn is_known_equal(&self, other: &Array) -> bool {
        let same = |ours: &[Region], theirs: &[Region]| {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.same_elements(b))
        };
        let formulas = self.storage.formula().zip(other.storage.formula());
        let are_alike = formulas.is_some_and(|(a, b)| {
            a.formula == b.formula && a.shape == b.shape && same(&a.inputs, &b.inputs) && same(&a.tables, &b.tables)
        });
        (Arc::ptr_eq(&self.storage, &other.storage) || are_alike)
            && (self.device(), self.dtype, &self.layout) == (other.device(), other.dtype, &other.layout)
    }
}
