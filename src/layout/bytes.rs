//! The bytes of a buffer that a view takes, as a set.

use std::ops::Range;

use smallvec::SmallVec;

use super::Layout;

/// Runs of adjacent bytes, repeated along nested axes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ByteSet {
    start: u64,
    run: u64,
    /// Lengths and strides, fastest first. Each stride steps over all that the faster axes reach.
    axes: SmallVec<[(u64, u64); 2]>,
}

impl ByteSet {
    pub fn range(bytes: Range<u64>) -> Self {
        Self { start: bytes.start, run: bytes.end.saturating_sub(bytes.start), axes: Default::default() }
    }

    /// All of any buffer.
    pub fn all() -> Self {
        Self::range(0..i64::MAX as u64)
    }

    /// The bytes of a layout's elements. If its axes interleave, or it starts before the buffer as a stencil's
    /// may, it is all from the first to the last.
    pub fn new(layout: &Layout, itemsize: usize) -> Self {
        if layout.size() == 0 {
            return Self::range(0..0);
        }
        let ((first, last), itemsize) = (layout.bounds(), itemsize as u64);
        let [start, end] = [first, last + 1].map(|element| element.max(0) as u64 * itemsize);
        let (mut set, mut reached) = (Self::range(start..start + itemsize), itemsize);
        for (extent, stride) in layout.axes_by_stride().map(|(extent, stride)| (extent as u64, stride as u64)) {
            match stride * itemsize {
                0 => continue,
                step if step < reached || first < 0 => return Self::range(start..end),
                step if step == set.run => set.run *= extent,
                step => set.axes.push((extent, step)),
            }
            reached += (extent - 1) * stride * itemsize;
        }
        set
    }

    fn layout(&self) -> Layout {
        let mut layout = Layout { offset: self.start as isize, ..Layout::dense(&[self.run as usize], &[0]) };
        self.axes.iter().for_each(|&(extent, stride)| layout.insert_axis(0, extent as usize, stride as isize));
        layout
    }

    /// Whether they may have a byte in common. It may say yes wrongly, but never no.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let end = |set: &Self| set.axes.iter().fold(set.start + set.run, |end, (n, stride)| end + (n - 1) * stride);
        let is_countable = end(self).max(end(other)) <= isize::MAX as u64;
        self.start.max(other.start) < end(self).min(end(other))
            && (!is_countable || self.layout().may_overlap(&other.layout()))
    }

    /// Takes in a set that differs only in starting where this one's runs end, or the reverse, as the next row or
    /// column of a matrix does. Tells whether it was one.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let are_neighbours = self.start + self.run == other.start || other.start + other.run == self.start;
        let (run, mut reached) = (self.run + other.run, self.run + other.run);
        let stays_nested = |&(extent, stride): &(u64, u64)| {
            let steps_over = stride >= reached;
            reached += (extent - 1) * stride;
            steps_over
        };
        let absorbs = are_neighbours && self.axes == other.axes && self.axes.iter().all(stays_nested);
        if absorbs {
            (self.start, self.run) = (self.start.min(other.start), run);
        }
        absorbs
    }

    /// Its first adjacent bytes from `at` on.
    fn run_from(&self, at: u64) -> Option<Range<u64>> {
        let (mut start, mut next) = (self.start, None);
        for &(extent, stride) in self.axes.iter().rev() {
            let index = (at.saturating_sub(start) / stride).min(extent - 1);
            start += index * stride;
            if index + 1 < extent {
                next = Some(start + stride);
            }
        }
        let start = if at < start + self.run { start } else { next? };
        Some(start.max(at)..start + self.run).filter(|run| !run.is_empty())
    }

    /// Whether some byte is in both sets and in none of `excluded`. After looking at `most` runs, it says yes.
    pub fn meets(&self, other: &Self, excluded: &[Self], most: usize) -> bool {
        if !self.may_overlap(other) || excluded.iter().any(|set| set == self || set == other) {
            return false;
        }
        let mut at = 0;
        for _ in 0..most {
            let Some(own) = self.run_from(at) else { return false };
            let Some(shared) = other.run_from(own.start) else { return false };
            at = shared.start;
            if at < own.end {
                match excluded.iter().filter_map(|set| set.run_from(at)).find(|run| run.start == at) {
                    Some(run) => at = run.end,
                    None => return true,
                }
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::layout::{Index, Order, Slice};

    /// A random view of a 4 x 5 x 6 array, as a set and as a list of its bytes.
    fn random_view(random: &mut fastrand::Rng) -> (ByteSet, BTreeSet<usize>) {
        let (itemsize, shape) = (1 << random.usize(0..3), [4, 5, 6]);
        let mut slice = |extent: usize| {
            let start = random.bool().then(|| random.isize(0..extent as isize));
            Index::from(Slice { start, stop: None, step: [1, 1, 2, -1, -3, 9][random.usize(0..6)] })
        };
        let layout = Layout::contiguous(&shape, Order::C).index(&shape.map(&mut slice)).unwrap();
        let mut bytes = BTreeSet::new();
        layout.for_each_run(|first, length| bytes.extend(first * itemsize..(first + length) * itemsize));
        (ByteSet::new(&layout, itemsize), bytes)
    }

    #[test]
    fn sets_meet_exactly_when_their_bytes_do() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut outcomes = [0; 2];
        for _ in 0..3000 {
            let [(a, a_bytes), (b, b_bytes), (mut c, mut left_out), (d, d_bytes)] =
                std::array::from_fn(|_| random_view(&mut random));
            left_out.extend(d_bytes);
            let excluded = if c.absorb(&d) { vec![c] } else { vec![c, d] };
            let expected = a_bytes.intersection(&b_bytes).any(|byte| !left_out.contains(byte));
            assert_eq!(a.meets(&b, &excluded, usize::MAX), expected, "{a:?} {b:?} {excluded:?}");
            outcomes[usize::from(expected)] += 1;
        }
        assert!(outcomes.iter().all(|&count| count > 300), "{outcomes:?}");
    }
}
