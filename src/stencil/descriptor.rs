//! Relative indexing.

use std::fmt;
use std::sync::Arc;

use super::description::{Description, Source, unique_name};
use crate::array::Array;
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::layout::{Index, Strides, Tuple};

pub(super) const MAX_STENCIL_RANK: usize = 4;
const MAX_OFFSET: usize = 1 << 30;

/// An array, ready for relative indexing. Where a description is expected, it stands for the centre cell.
#[derive(Clone, Debug)]
pub struct Descriptor {
    array: Array,
    pub(super) name: Arc<str>,
}

pub(super) fn ensure_rank(rank: usize) -> Result<()> {
    ensure!((1..=MAX_STENCIL_RANK).contains(&rank), Shape, "a stencil takes ranks 1 to {MAX_STENCIL_RANK}, not {rank}");
    Ok(())
}

/// Prepares an array of rank 1 to 4, with any dtype and strides, for use in stencils.
pub fn create_descriptor(array: &Array) -> Result<Descriptor> {
    ensure_rank(array.ndim())?;
    Ok(Descriptor { array: array.clone(), name: unique_name() })
}

impl Descriptor {
    /// The array that it stands for.
    pub fn array(&self) -> &Array {
        &self.array
    }

    /// The cell at this offset from the centre: -1 is the previous one, not the last. Missing axes are 0.
    pub fn at(&self, offset: impl AsRef<[isize]>) -> Result<Description> {
        let (mut offset, rank) = (Strides::from(offset.as_ref()), self.array.ndim());
        ensure!(offset.len() <= rank, Index, "offset {} has too many axes for an array of rank {rank}", Tuple(&offset));
        let is_near = offset.iter().all(|distance| distance.unsigned_abs() <= MAX_OFFSET);
        ensure!(is_near, Index, "offset {} is more than {MAX_OFFSET} cells from the centre", Tuple(&offset));
        offset.resize(rank, 0);
        Ok(self.cell(&offset))
    }

    /// Like [`at`](Self::at), where `..` is 0 and `Ellipsis` is 0 on all the axes that are left: `s![Ellipsis, 1]`.
    pub fn index(&self, index: impl AsRef<[Index]>) -> Result<Description> {
        let index = index.as_ref();
        let ellipses = index.iter().filter(|item| **item == Index::Ellipsis).count();
        ensure!(ellipses <= 1, Value, "an offset can have one ellipsis, not {ellipses}");
        let mut offset = Strides::new();
        for &item in index {
            match item {
                Index::At(distance) => offset.push(distance),
                Index::Ellipsis => offset.extend((index.len() - 1..self.array.ndim()).map(|_| 0)),
                _ if item == Index::from(..) => offset.push(0),
                _ => return Err(error!(Index, "an offset is made of whole numbers, `:` and `...`")),
            }
        }
        self.at(offset)
    }

    /// `offset` has an entry for each axis.
    pub(super) fn cell(&self, offset: &[isize]) -> Description {
        Description::leaf(Expr::subscripted(&self.name, offset), &self.name, Source::Field(self.array.clone()))
    }
}

impl From<&Descriptor> for Description {
    fn from(descriptor: &Descriptor) -> Self {
        descriptor.cell(&[0; MAX_STENCIL_RANK][..descriptor.array.ndim()])
    }
}

impl fmt::Display for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "assigned array : {}-dim {}", self.array.ndim(), Tuple(self.array.shape()))
    }
}
