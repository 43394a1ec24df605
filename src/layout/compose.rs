//! Pushing a view of a deferred array through to the arrays that it is computed from.

use smallvec::smallvec;

use super::{Dims, Layout, Order, Strides, merge_axes};

/// Each of `sources` has the shape of a C-ordered array, and `view` is a layout over that array's storage.
/// Gives the sources as they look through the view, if strides can express that.
pub(crate) fn compose(view: &Layout, mut sources: Vec<Layout>) -> Option<Vec<Layout>> {
    let Some(first) = sources.first() else { return Some(sources) };
    if view.shape == first.shape && view.offset == 0 && view.is_contiguous(Order::C) {
        return Some(sources);
    }
    if view.size() == 0 {
        return Some(vec![Layout::contiguous(&view.shape, Order::C); sources.len()]);
    }
    let rank = first.rank();
    merge_axes(&mut sources, 0..rank);
    let shape: Dims = sources[0].shape.clone();
    let places = Layout::contiguous(&shape, Order::C).strides;
    let digits = |mut flat: isize| -> Strides {
        let next = |&place: &isize| {
            let digit = flat / place;
            flat %= place;
            digit
        };
        places.iter().map(next).collect()
    };

    // A step along the view moves by fixed digits in the array, so long as none of them carries.
    let start = digits(view.offset);
    let (mut lowest, mut highest) = (start.clone(), start.clone());
    let mut steps = Vec::with_capacity(view.rank());
    for (&extent, &stride) in view.shape.iter().zip(&view.strides) {
        let step = if extent > 1 { digits(stride) } else { smallvec![0; shape.len()] };
        for (axis, digit) in step.iter().enumerate() {
            lowest[axis] += digit.min(&0) * (extent as isize - 1);
            highest[axis] += digit.max(&0) * (extent as isize - 1);
        }
        steps.push(step);
    }
    if (0..shape.len()).any(|axis| lowest[axis] < 0 || highest[axis] >= shape[axis] as isize) {
        return None;
    }
    let through_view = |source: &Layout| {
        let distance = |digits: &Strides| digits.iter().zip(&source.strides).map(|(d, s)| d * s).sum::<isize>();
        let strides = steps.iter().map(distance).collect();
        Layout { offset: source.offset + distance(&start), shape: view.shape.clone(), strides }
    };
    Some(sources.iter().map(through_view).collect())
}
