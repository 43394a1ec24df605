//! What a box leaves of the array that it lies in.

use super::{Dims, Layout, Order, memory_order};

impl Layout {
    /// The rest of a storage of `size` elements, as a few boxes. `None` unless it is a box of some C-ordered array
    /// that fills the storage, with no step along any axis.
    pub fn rim(&self, size: usize) -> Option<Vec<Layout>> {
        let order: Dims = memory_order(self.rank(), &[self]).into_iter().filter(|&axis| self.shape[axis] > 1).collect();
        let (inner, mut outer_stride) = (self.select_axes(&order), size as isize);
        let mut shape = Dims::new();
        for &stride in &inner.strides {
            if stride <= 0 || outer_stride % stride != 0 {
                return None;
            }
            shape.push((std::mem::replace(&mut outer_stride, stride) / stride) as usize);
        }
        if outer_stride != 1 {
            return None;
        }
        let (mut whole, mut boxes) = (Layout::contiguous(&shape, Order::C), Vec::new());
        for (axis, &extent) in inner.shape.iter().enumerate() {
            let start = (inner.offset / inner.strides[axis]) as usize % shape[axis];
            let after = shape[axis].checked_sub(start + extent)?;
            let sides = [(0, start), (start + extent, after)].into_iter().filter(|&(_, length)| length > 0);
            boxes.extend(sides.map(|(first, length)| whole.narrow(axis, first, length)));
            whole = whole.narrow(axis, start, extent);
        }
        Some(boxes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_and_its_rim_cover_the_storage_once() {
        let whole = Layout::contiguous(&[4, 5, 6], Order::C);
        let inner = whole.narrow(0, 1, 3).narrow(1, 1, 3).narrow(2, 2, 3).select_axes(&[2, 0, 1]);
        let mut visits = [0; 120];
        for part in inner.rim(120).unwrap().iter().chain([&inner]) {
            for flat in 0..part.size() {
                let index =
                    [flat / part.shape[2] / part.shape[1], flat / part.shape[2] % part.shape[1], flat % part.shape[2]];
                let steps = index.iter().zip(&part.strides).map(|(&i, stride)| i as isize * stride);
                visits[(part.offset + steps.sum::<isize>()) as usize] += 1;
            }
        }
        assert_eq!(visits, [1; 120]);
        let wrapping = Layout { offset: 4, ..whole.narrow(0, 0, 3).narrow(2, 0, 3) };
        assert_eq!([wrapping.rim(120), whole.narrow(2, 0, 1).rim(120)], [None, None]);
    }
}
