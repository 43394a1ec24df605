//! Axis numbers as users give them.

use std::cmp::Ordering;
use std::ops::RangeFull;

use super::{Dims, Strides};
use crate::error::{Result, ensure};

/// A stable sort by a key. All keys share one copy of the sort's code, which matters to a browser's download.
pub(crate) fn sort_axes<K: Ord>(axes: &mut [usize], key: impl Fn(usize) -> K) {
    fn sort(axes: &mut [usize], compare: &dyn Fn(&usize, &usize) -> Ordering) {
        axes.sort_by(compare);
    }
    sort(axes, &|&a, &b| key(a).cmp(&key(b)));
}

/// The axes that a reduction runs along: `..` for all, one number, or several. Negative ones count from the end.
///
/// ```
/// # use ndgpu::{Axes, DType};
/// let x = ndgpu::default_device()?.ones(&[2, 3, 4], DType::F32)?;
/// assert_eq!(x.sum(..)?.ndim(), 0);
/// assert_eq!(x.sum([0, -1])?.shape(), [3]);
/// assert_eq!(x.sum(Axes::from(1).keepdims(true))?.shape(), [2, 1, 4]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Axes {
    listed: Option<Strides>,
    keepdims: bool,
}

impl Axes {
    /// Sets whether the reduced axes stay in the result, with length 1.
    #[must_use]
    pub fn keepdims(self, keepdims: bool) -> Self {
        Self { keepdims, ..self }
    }

    pub(crate) fn keeps_dims(&self) -> bool {
        self.keepdims
    }

    /// Whether the axes were named, rather than left to mean all.
    pub(crate) fn is_listed(&self) -> bool {
        self.listed.is_some()
    }

    /// The axes of an array of this rank, in the order that they were given.
    pub(crate) fn as_listed(&self, rank: usize) -> Result<Dims> {
        self.listed.as_ref().map_or_else(|| Ok((0..rank).collect()), |listed| normalize_axes(listed, rank))
    }

    /// The axes of an array of this rank, in rising order.
    pub(crate) fn resolve(&self, rank: usize) -> Result<Dims> {
        let mut axes = self.as_listed(rank)?;
        sort_axes(&mut axes, |axis| axis);
        Ok(axes)
    }
}

impl From<RangeFull> for Axes {
    fn from(_: RangeFull) -> Self {
        Self::default()
    }
}

impl From<&[isize]> for Axes {
    fn from(axes: &[isize]) -> Self {
        Self { listed: Some(axes.into()), keepdims: false }
    }
}

impl<const N: usize> From<[isize; N]> for Axes {
    fn from(axes: [isize; N]) -> Self {
        axes.as_slice().into()
    }
}

impl From<isize> for Axes {
    fn from(axis: isize) -> Self {
        [axis].into()
    }
}

/// `None` means all axes, as in NumPy.
impl From<Option<isize>> for Axes {
    fn from(axis: Option<isize>) -> Self {
        axis.map_or_else(Self::default, Self::from)
    }
}

pub(crate) fn normalize_axis(axis: isize, rank: usize) -> Result<usize> {
    let count = rank as isize;
    ensure!((-count..count).contains(&axis), Axis, "axis {axis} is out of bounds for an array of rank {rank}");
    Ok(axis.rem_euclid(count) as usize)
}

/// Normalises each axis and keeps their order. None may come twice.
pub(crate) fn normalize_axes(axes: &[isize], rank: usize) -> Result<Dims> {
    let mut normalized = Dims::new();
    for &axis in axes {
        let axis = normalize_axis(axis, rank)?;
        ensure!(!normalized.contains(&axis), Value, "axis {axis} is repeated");
        normalized.push(axis);
    }
    Ok(normalized)
}
