//! Which cells a stencil computes, and how far its taps reach beyond the arrays.

use smallvec::smallvec;

use super::boundary::{Boundary, Mode};
use super::description::Source;
use super::scheme::Scheme;
use crate::array::Array;
use crate::error::{Result, ensure};
use crate::layout::{Dims, Layout, Strides, Tuple};

/// A halo may be this wide, or as wide as the array. Each repeat of the array in it costs a copy.
const MAX_HALO: usize = 4096;

/// A number of cells on the low and the high side of each axis.
pub(super) type Margins = Vec<[usize; 2]>;

pub(super) fn is_nothing(margins: &Margins) -> bool {
    margins.iter().all(|sides| *sides == [0, 0])
}

/// The same view, moved by `offset` cells. Whoever uses it keeps to the part that is inside the storage.
pub(super) fn shifted(layout: &Layout, offset: &[isize]) -> Layout {
    let distance: isize = offset.iter().zip(&layout.strides).map(|(cells, stride)| cells * stride).sum();
    Layout { offset: layout.offset + distance, ..layout.clone() }
}

/// A box of cells.
#[derive(Clone)]
pub(super) struct Cells {
    pub first: Strides,
    pub counts: Dims,
}

impl Cells {
    pub fn whole(shape: &[usize]) -> Self {
        Self { first: smallvec![0; shape.len()], counts: shape.into() }
    }

    /// The same box, but for `count` cells from `first` along one axis.
    pub fn along(&self, axis: usize, first: isize, count: usize) -> Self {
        let mut cells = self.clone();
        (cells.first[axis], cells.counts[axis]) = (first, count);
        cells
    }

    /// These cells of `array`, which may lie outside its shape if they lie inside its storage.
    pub fn of(&self, array: &Array) -> Array {
        array.with_layout(Layout { shape: self.counts.clone(), ..shifted(array.layout(), &self.first) })
    }

    pub fn of_each(&self, arrays: &[Array]) -> Vec<Array> {
        arrays.iter().map(|array| self.of(array)).collect()
    }
}

pub(super) struct Grid {
    /// The shortest field's length along each axis. The others are cropped to it.
    pub lengths: Dims,
    pub modes: Vec<[Mode; 2]>,
    /// How far the furthest tap is from the centre.
    pub reach: Margins,
    /// The centres.
    pub cells: Cells,
}

impl Grid {
    pub fn new(scheme: &Scheme, boundary: &Boundary) -> Result<Self> {
        let (lengths, reach) = (scheme.lengths(), scheme.reach(|_| true));
        let modes = boundary.modes(lengths.len())?;
        let mut cells = Cells::whole(&lengths);
        for (axis, &length) in lengths.iter().enumerate() {
            let [low, high] = reach[axis];
            let skipped = [0, 1].map(|side| if modes[axis][side] == Mode::Interior { reach[axis][side] } else { 0 });
            ensure!(
                skipped[0] + skipped[1] < length,
                Index,
                "offsets from {} to {high} leave no cell of the {length} along axis {axis}",
                -(low as isize)
            );
            let (furthest, limit) = (low.max(high), length.max(MAX_HALO));
            ensure!(furthest <= limit, Value, "a tap is {furthest} cells away along axis {axis}; the limit is {limit}");
            cells = cells.along(axis, skipped[0] as isize, length - skipped[0] - skipped[1]);
        }
        Ok(Self { lengths, modes, reach, cells })
    }

    /// The part of `reach` that leaves the arrays.
    pub fn halo(&self, reach: &Margins) -> Margins {
        let leaving = |(sides, modes): (&[usize; 2], &[Mode; 2])| {
            [0, 1].map(|side| if modes[side] == Mode::Interior { 0 } else { sides[side] })
        };
        reach.iter().zip(&self.modes).map(leaving).collect()
    }

    /// Each input as an array of the grid's shape. A coefficient array is then real at the centres only.
    pub fn align(&self, inputs: &[Source]) -> Result<Vec<Array>> {
        let aligned = |source: &Source| {
            let array = source.array();
            let mut cells = Cells::whole(&self.lengths);
            if source.is_scalar() {
                let strides = smallvec![0; self.lengths.len()];
                return Ok(array.with_layout(Layout { offset: array.layout().offset, shape: cells.counts, strides }));
            }
            if !source.is_field() {
                ensure!(
                    array.shape() == self.cells.counts.as_slice(),
                    Shape,
                    "a coefficient array has shape {}, but the computed cells have shape {}; \
                     give an array that covers the whole grid a descriptor",
                    Tuple(array.shape()),
                    Tuple(&self.cells.counts)
                );
                cells.first = self.cells.first.iter().map(|first| -first).collect();
            }
            Ok(cells.of(array))
        };
        inputs.iter().map(aligned).collect()
    }

    /// Boxes that cover the cells that are not computed.
    pub fn rim(&self) -> Vec<Cells> {
        let (whole, mut boxes) = (Cells::whole(&self.lengths), Vec::new());
        for (axis, &length) in self.lengths.iter().enumerate() {
            let first = self.cells.first[axis] as usize;
            let end = first + self.cells.counts[axis];
            boxes.extend([whole.along(axis, 0, first), whole.along(axis, end as isize, length - end)]);
        }
        boxes.retain(|cells| !cells.counts.contains(&0));
        boxes
    }
}
