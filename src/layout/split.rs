//! The splitter: cuts a box of indices into pieces that each fit one dispatch.

use std::ops::Range;

use smallvec::smallvec;

use super::{Dims, reach};

/// What one operand needs of a binding.
pub(crate) struct Footprint<'a> {
    pub strides: &'a [isize],
    /// The greatest distance, in elements, that a piece may span. Negative if even one index doesn't fit.
    pub max_span: isize,
}

impl Footprint<'_> {
    pub fn fits(&self, extents: &[usize]) -> bool {
        let (low, high) = reach(extents, self.strides);
        high - low <= self.max_span
    }
}

/// Why a kernel can't take a piece in one dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Excess {
    Workgroups,
    LoopLength,
    /// It might run long enough to wake a watchdog.
    Work,
}

#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub origin: Dims,
    pub extents: Dims,
}

impl Piece {
    /// Cuts the longest stretch that is clear of a seam off each end of an axis, and gives the parts in order.
    pub fn around(self, axis: usize, granule: usize, crosses: &dyn Fn(&Piece) -> bool) -> Vec<Piece> {
        let count = self.extents[axis].div_ceil(granule);
        if count == 1 || !crosses(&self) {
            return vec![self];
        }
        let part = |granules: Range<usize>| {
            let mut part = self.clone();
            part.origin[axis] += granules.start * granule;
            part.extents[axis] = self.extents[axis].min(granules.end * granule) - granules.start * granule;
            part
        };
        // What a stretch binds, a longer one binds too, so the longest is found by bisection.
        let longest = |most: usize, stretch: &dyn Fn(usize) -> Range<usize>| {
            let (mut clear, mut crossing) = (0, most + 1);
            while clear + 1 < crossing {
                let length = clear.midpoint(crossing);
                *if crosses(&part(stretch(length))) { &mut crossing } else { &mut clear } = length;
            }
            clear
        };
        let start = longest(count, &|length| 0..length);
        let end = count - longest(count - start, &|length| count - length..count);
        [0..start, start..end, end..count].into_iter().filter(|granules| !granules.is_empty()).map(part).collect()
    }
}

/// A box of indices, none of whose extents is zero, and how it may be cut.
pub(crate) struct SplitBox<'a> {
    pub extents: &'a [usize],
    /// Cuts along each axis fall on multiples of this.
    pub granules: &'a [usize],
    /// The axes before this one are spread over invocations. The others are looped over within each.
    pub parallel_rank: usize,
}

impl SplitBox<'_> {
    /// The extents of a piece that fits, or `None` if the granules leave none.
    pub fn fit(&self, footprints: &[Footprint], excess: &dyn Fn(&[usize]) -> Option<Excess>) -> Option<Dims> {
        let mut piece = Dims::from(self.extents);
        let (parallel, serial) = (0..self.parallel_rank, self.parallel_rank..piece.len());
        loop {
            let cuttable = |axes: Range<usize>| axes.filter(|&axis| piece[axis] > self.granules[axis]);
            let axis = if let Some(footprint) = footprints.iter().find(|footprint| !footprint.fits(&piece)) {
                let span = |axis: &usize| footprint.strides[*axis].unsigned_abs() * (piece[*axis] - 1);
                cuttable(0..piece.len()).filter(|axis| span(axis) > 0).max_by_key(span)?
            } else {
                match excess(&piece) {
                    None => return Some(piece),
                    Some(Excess::Workgroups) => cuttable(parallel.clone()).next()?,
                    Some(Excess::LoopLength) => cuttable(serial.clone()).next()?,
                    Some(Excess::Work) => match cuttable(0..piece.len()).rev().max_by_key(|&axis| piece[axis]) {
                        Some(longest) => longest,
                        None => return Some(piece),
                    },
                }
            };
            piece[axis] = halve(piece[axis], self.granules[axis]);
        }
    }

    /// The extents of a piece that is quick enough, cut along the parallel axes alone.
    pub fn pace(&self, workgroups: &dyn Fn(&[usize]) -> usize, is_slow: &dyn Fn(&[usize]) -> bool) -> Option<Dims> {
        let mut piece = Dims::from(self.extents);
        while is_slow(&piece) {
            let halved = |axis: usize| {
                let mut half = piece.clone();
                half[axis] = halve(piece[axis], self.granules[axis]);
                half
            };
            let mut halves = (0..self.parallel_rank).filter(|&axis| piece[axis] > self.granules[axis]).map(halved);
            // A cut within a tile leaves each half all the workgroups, and so as slow as the whole.
            let whole = workgroups(&piece);
            piece = halves.clone().find(|half| 4 * workgroups(half) <= 3 * whole).or_else(|| halves.next())?;
        }
        Some(piece)
    }

    /// The extents of a piece with at most this many indices, as far as the granules allow.
    pub fn at_most(&self, indices: usize) -> Dims {
        let excess =
            |piece: &[usize]| (piece.iter().copied().fold(1, usize::saturating_mul) > indices).then_some(Excess::Work);
        self.fit(&[], &excess).unwrap_or_else(|| self.granules.into())
    }

    /// Tiles the box with pieces of at most `size`, in C order.
    pub fn pieces<'s>(&'s self, size: &'s [usize]) -> impl Iterator<Item = Piece> + 's {
        let advance = move |origin: &Dims| {
            let axis = (0..size.len()).rfind(|&axis| origin[axis] + size[axis] < self.extents[axis])?;
            let mut next = origin.clone();
            next[axis] += size[axis];
            next[axis + 1..].fill(0);
            Some(next)
        };
        std::iter::successors(Some(smallvec![0; size.len()]), advance).map(move |origin| {
            let extents = (0..size.len()).map(|axis| size[axis].min(self.extents[axis] - origin[axis])).collect();
            Piece { origin, extents }
        })
    }
}

/// About half, rounded so that long axes stay multiples of the kernels' tiles.
fn halve(extent: usize, granule: usize) -> usize {
    let round = (extent / 16).next_power_of_two().min(256);
    extent.div_ceil(2).next_multiple_of(round).next_multiple_of(granule)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pacing_adds_no_workgroups() {
        // A tile of 16 by 16 holds all of the first axis.
        let workgroups = |piece: &[usize]| piece[0].div_ceil(16) * piece[1].div_ceil(16);
        let whole = SplitBox { extents: &[16, 4096, 24], granules: &[1, 4, 4], parallel_rank: 2 };
        let size = whole.pace(&workgroups, &|piece| piece[0] * piece[1] > 16 * 512).unwrap();
        let counts: Vec<_> = whole.pieces(&size).map(|piece| workgroups(&piece.extents)).collect();
        assert_eq!(counts, [32; 8]);
    }
}
