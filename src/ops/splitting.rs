//! Views of the parts of an array along one axis.

use super::common::named;
use crate::array::Array;
use crate::error::{Result, ensure};
use crate::layout::{Index, Slice, normalize_axis};

/// Where [`Array::array_split`] cuts. A number of parts and an array of indices convert to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sections {
    /// Into this many parts.
    Count(usize),
    /// Before each of these indices, which are clipped as the bounds of a slice are.
    At(Vec<isize>),
}

impl From<usize> for Sections {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl<const N: usize> From<[isize; N]> for Sections {
    fn from(indices: [isize; N]) -> Self {
        Self::At(indices.into())
    }
}

impl Array {
    /// Views of its parts along an axis. If their number doesn't divide it, the first ones are longer by one.
    pub fn array_split(&self, sections: impl Into<Sections>, axis: isize) -> Result<Vec<Array>> {
        named("array_split", || self.parts(sections.into(), axis, false))
    }

    /// Like [`array_split`](Self::array_split), but a number of parts must divide the axis.
    pub fn split(&self, sections: impl Into<Sections>, axis: isize) -> Result<Vec<Array>> {
        named("split", || self.parts(sections.into(), axis, true))
    }

    fn parts(&self, sections: Sections, axis: isize, are_equal: bool) -> Result<Vec<Array>> {
        let axis = normalize_axis(axis, self.ndim())?;
        let (extent, mut parts) = (self.shape()[axis], Vec::new());
        let count = match &sections {
            Sections::Count(count) => *count,
            Sections::At(indices) => indices.len() + 1,
        };
        ensure!(count > 0, Value, "the number of sections must be positive");
        let divides = matches!(sections, Sections::At(_)) || extent.is_multiple_of(count);
        ensure!(divides || !are_equal, Value, "{count} equal parts cannot be made of {extent} elements");
        ensure!(parts.try_reserve_exact(count).is_ok(), OutOfMemory, "the host has no room for {count} views");
        let start = |part: usize| match &sections {
            _ if part == 0 || part == count => None,
            Sections::Count(_) => Some((part * (extent / count) + part.min(extent % count)) as isize),
            Sections::At(indices) => Some(indices[part - 1]),
        };
        let mut index = vec![Index::from(..); axis + 1];
        for part in 0..count {
            index[axis] = Index::Slice(Slice { start: start(part), stop: start(part + 1), step: 1 });
            parts.push(self.slice(&index)?);
        }
        Ok(parts)
    }
}
