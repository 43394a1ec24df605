//! Simplifying layouts that are walked in lock step.

use std::ops::Range;

use super::{Dims, Layout};

/// Within `axes`, drops axes of length 1 and joins neighbours that every layout walks as one.
/// The layouts share a shape. Returns how many of those axes remain, which may be none.
pub(crate) fn merge_axes(layouts: &mut [Layout], axes: Range<usize>) -> usize {
    let mut end = axes.end;
    for axis in axes.clone().rev() {
        let extent = layouts[0].shape[axis];
        let continues =
            |layout: &Layout| layout.strides[axis] == layout.strides[axis + 1] * layout.shape[axis + 1] as isize;
        let joins = axis + 1 < end && layouts.iter().all(continues);
        if joins || extent == 1 {
            for layout in layouts.iter_mut() {
                if joins {
                    layout.shape[axis + 1] *= extent;
                }
                layout.shape.remove(axis);
                layout.strides.remove(axis);
            }
            end -= 1;
        }
    }
    end - axes.start
}

/// The order of axes, slowest first, that these layouts of one shape agree on: NumPy's `order='K'`.
/// Where they disagree or have no opinion, C order stands.
pub(crate) fn memory_order(rank: usize, layouts: &[&Layout]) -> Dims {
    let is_slower = |a: usize, b: usize| {
        let moves = |layout: &Layout, axis: usize| layout.shape[axis] > 1 && layout.strides[axis] != 0;
        let opinions = layouts.iter().filter(|layout| moves(layout, a) && moves(layout, b));
        opinions.map(|layout| layout.strides[a].abs() > layout.strides[b].abs()).reduce(|all, one| all && one)
    };
    let mut order = Dims::new();
    for axis in 0..rank {
        let mut place = order.len();
        for candidate in (0..order.len()).rev() {
            match is_slower(axis, order[candidate]) {
                Some(true) => place = candidate,
                Some(false) => break,
                None => {}
            }
        }
        order.insert(place, axis);
    }
    order
}
