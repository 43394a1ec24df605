//! Whether layouts touch the same elements. The answers err towards "they may".

use super::{Dims, Layout, sort_axes};

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Layout {
    /// The length and unsigned stride of each axis that has more than one element.
    fn moving_axes(&self) -> impl Iterator<Item = (usize, usize)> {
        let axes = self.shape.iter().zip(&self.strides);
        axes.filter(|(extent, _)| **extent > 1).map(|(&extent, stride)| (extent, stride.unsigned_abs()))
    }

    /// The same, fastest first.
    pub(super) fn axes_by_stride(&self) -> impl Iterator<Item = (usize, usize)> {
        let mut axes: Dims = (0..self.rank()).filter(|&axis| self.shape[axis] > 1).collect();
        sort_axes(&mut axes, |axis| self.strides[axis].unsigned_abs());
        axes.into_iter().map(|axis| (self.shape[axis], self.strides[axis].unsigned_abs()))
    }

    /// Whether two indices may name one element, which makes a write ambiguous.
    pub fn may_overlap_itself(&self) -> bool {
        let mut reached = 0;
        let steps_back = |(extent, stride): (usize, usize)| {
            let inside = stride <= reached;
            reached += (extent - 1) * stride;
            inside
        };
        self.size() > 0 && self.axes_by_stride().any(steps_back)
    }

    /// Whether two layouts over one storage, with elements of one size, may share an element.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let ((low, high), (other_low, other_high)) = (self.bounds(), other.bounds());
        if self.size() == 0 || other.size() == 0 || high < other_low || other_high < low {
            return false;
        }
        // Seen modulo a common period, as the columns of a matrix are, each may keep to a band of its own.
        let strides = || self.moving_axes().chain(other.moving_axes()).map(|(_, stride)| stride);
        let separates = |period: usize| {
            let band = |layout: &Self| -> usize {
                let within = layout.moving_axes().filter(|(_, stride)| stride % period != 0);
                within.map(|(extent, stride)| (extent - 1) * stride).sum()
            };
            let distance = (other_low - low).rem_euclid(period as isize) as usize;
            band(self) < distance && distance + band(other) < period
        };
        !strides().chain([strides().fold(0, gcd)]).filter(|&period| period > 1).any(separates)
    }
}
