//! The generators of filters, interpolation, labelling and pairwise distances.
//!
//! Sizes and weights are parameters, so that a wide filter compiles as quickly as a narrow one, and only once.

mod forest;
mod pairs;
mod sliding;
mod spline;

use smallvec::smallvec;

use super::{Access, Plan, Region};
use crate::error::Result;
use crate::layout::Layout;
use crate::work::image::Image;

/// A step is inlined for each total that an invocation keeps, up to about this many instructions.
const MAX_INSTRUCTIONS: usize = 1500;

pub(super) fn plan(plan: &mut Plan, step: &Image, inputs: &[Region], outputs: &[Region]) -> Result<()> {
    if outputs[0].layout.size() == 0 {
        return Ok(());
    }
    match *step {
        Image::Window { fold, partner } => sliding::plan(plan, fold, partner, inputs, &outputs[0]),
        Image::Pairs(fold) => pairs::plan(plan, fold, inputs, &outputs[0]),
        Image::Spline { order, lead } => spline::plan(plan, order, lead, inputs, &outputs[0]),
        Image::Forest { stage, distances } => forest::plan(plan, stage, distances, &outputs[0], &outputs[1]),
    }
}

/// An operand that is seen through `layout`, each index of which touches up to `reach` elements further on.
fn reaching(region: &Region, layout: Layout, reach: isize) -> Access {
    Access { halo: (0, reach), within: Some(region.bytes()), ..Access::read(region.with_layout(layout)) }
}

/// An operand all of which every index of a box may read.
fn table(region: &Region, shape: &[usize]) -> Access {
    let layout = Layout { offset: region.layout.offset, shape: shape.into(), strides: smallvec![0; shape.len()] };
    reaching(region, layout, region.layout.bounds().1 - region.layout.offset)
}

/// The same operand over a box that counts blocks of `length` indices along `axis`.
fn in_blocks(mut access: Access, axis: usize, length: usize) -> Access {
    access.within = Some(access.bytes());
    let Layout { shape, strides, .. } = &mut access.region.layout;
    access.halo.1 = access.halo.1.saturating_add((length as isize - 1).saturating_mul(strides[axis]));
    (shape[axis], strides[axis]) = (shape[axis].div_ceil(length), strides[axis].saturating_mul(length as isize));
    access
}
