//! Statistics of labelled regions.

use super::filter::ensure_real;
use super::grey::{Extreme, widened};
use super::transforms::indices;
use crate::array::functions::{self, add, divide, equal, greater, multiply, sqrt, subtract, r#where};
use crate::array::{Array, compose};
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::ix;
use crate::layout::{Layout, Order};
use crate::ops::common::narrow;
use crate::ops::{PadMode, Side, Total, broadcast_arrays, stack};

/// Labels within a range this many times their number, or up to `SMALL_RANGE`, each have a bin without a search.
const SPARSEST_INDEX: usize = 4;
const SMALL_RANGE: usize = 1024;

/// Which cells a statistic is taken over. By default, all.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Regions {
    labels: Option<Array>,
    index: Option<Array>,
}

impl Regions {
    /// With only `labels`, the cells whose label is positive. With an `index` too, the cells of each label in it, and
    /// then the result has its shape.
    pub fn new(labels: Option<&Array>, index: Option<&Array>) -> Self {
        Self { labels: labels.cloned(), index: index.cloned() }
    }
}

enum Groups {
    /// The cells where a mask is true, or all.
    One(Option<Array>),
    /// Each cell's bin, and the bins that were asked for. The last of the `count` takes the cells that no other does.
    Several { bins: Array, count: usize, wanted: Array },
}

/// For each label its distance from `first`, or `length` if that is not below `length`.
fn bins_of_range(labels: &Array, first: i64, length: usize) -> Result<Array> {
    let bins = compose(
        labels.device(),
        [labels.into(), first.into(), (length as u64).into()],
        None,
        |[label, first, length]| {
            (label.astype(DType::I64) - first).astype(DType::U64).minimum(length).astype(DType::I32)
        },
    );
    bins?.eval().cloned()
}

impl Groups {
    /// Also gives the input, broadcast against the labels.
    async fn new(input: &Array, regions: &Regions) -> Result<(Self, Array)> {
        let Some(labels) = &regions.labels else { return Ok((Self::One(None), input.clone())) };
        let both = broadcast_arrays(&[input, labels])?;
        let groups = match &regions.index {
            None => Self::One(Some(greater(&both[1], 0)?)),
            Some(index) if index.ndim() == 0 => Self::One(Some(equal(&both[1], index)?)),
            Some(index) => Self::several(&both[1], index).await?,
        };
        Ok((groups, both[0].clone()))
    }

    async fn several(labels: &Array, index: &Array) -> Result<Self> {
        let (size, most) = (index.size(), i32::MAX as usize / SPARSEST_INDEX);
        ensure!(size <= most, Limit, "the index has {size} labels, but the limit is {most}");
        if size == 0 {
            return Ok(Self::Several {
                bins: labels.zeros_like(DType::I32)?,
                count: 1,
                wanted: index.zeros_like(DType::I32)?,
            });
        }
        if labels.dtype().can_cast(DType::I64) && index.dtype().can_cast(DType::I64) {
            let ends = stack(&[&index.min(..)?, &index.max(..)?], 0)?.astype(DType::I64)?.read::<i64>()?.await?;
            if ends[1].abs_diff(ends[0]) < (size * SPARSEST_INDEX).max(SMALL_RANGE) as u64 {
                let length = (ends[1] - ends[0]) as usize + 1;
                let (bins, wanted) = (bins_of_range(labels, ends[0], length)?, bins_of_range(index, ends[0], length)?);
                return Ok(Self::Several { bins, count: length + 1, wanted });
            }
        }
        let sorted = index.reshape(&[-1])?.sort(0)?;
        let places = functions::minimum(sorted.searchsorted(labels, Side::Left, None)?, size as i64 - 1)?;
        let bins = r#where(equal(sorted.take(&places, 0)?, labels)?, places, size as i64)?.astype(DType::I32)?;
        Ok(Self::Several {
            bins: bins.eval()?.clone(),
            count: size + 1,
            wanted: sorted.searchsorted(index, Side::Left, None)?,
        })
    }

    /// As in SciPy, an empty region among several gives 0, and by itself is an error.
    async fn extreme(&self, values: &Array, extreme: Extreme) -> Result<Array> {
        ensure_real(values.dtype())?;
        let cells = match self {
            Self::One(None) => values.clone(),
            Self::One(Some(mask)) => values.get_async(&ix![mask]).await?,
            Self::Several { bins, count, .. } => {
                let (found, sizes) = (extremes(bins, *count, values, extreme).await?, bins.reshape(&[-1])?);
                return r#where(sizes.bincount_async(None, *count).await?, found, 0)?.astype(values.dtype());
            }
        };
        if extreme == Extreme::Least { cells.min(..) } else { cells.max(..) }
    }

    /// The sum in each bin.
    async fn sum(&self, values: &Array) -> Result<Array> {
        match self {
            Self::One(None) => values.sum(..),
            Self::One(Some(mask)) => values.sum_with(.., &Total::default().mask(mask)),
            Self::Several { bins, count, .. } => {
                bins.reshape(&[-1])?.bincount_async(Some(&values.reshape(&[-1])?), *count).await
            }
        }
    }

    async fn mean(&self, values: &Array) -> Result<Array> {
        let counts = match self {
            Self::One(None) => values.device().full(&[], values.size() as f64, DType::F64)?,
            Self::One(Some(mask)) => mask.count_nonzero(..)?,
            Self::Several { bins, count, .. } => bins.reshape(&[-1])?.bincount_async(None, *count).await?,
        };
        divide(self.sum(values).await?, counts.astype(DType::F64)?)
    }

    async fn variance(&self, values: &Array) -> Result<Array> {
        let means = self.mean(values).await?;
        let deviations =
            subtract(values, if let Self::Several { bins, .. } = self { means.take(bins, 0)? } else { means })?;
        let dtype = deviations.dtype();
        self.mean(&compose(values.device(), [deviations.into()], None, |[deviation]| deviation.squared_size(dtype))?)
            .await
    }

    async fn center_of_mass(&self, masses: &Array) -> Result<Array> {
        ensure_real(masses.dtype())?;
        let (total, mut coordinates) = (self.sum(masses).await?, Vec::new());
        for axis in 0..masses.ndim() {
            let moment = self.sum(&multiply(masses, indices(masses.device(), masses.shape(), axis)?)?).await?;
            coordinates.push(self.wanted(divide(moment, &total)?)?);
        }
        stack(&coordinates.iter().collect::<Vec<_>>(), -1)
    }

    /// From a value for each bin, those that were asked for.
    fn wanted(&self, results: Array) -> Result<Array> {
        if let Self::Several { wanted, .. } = self { results.take(wanted, 0) } else { Ok(results) }
    }
}

async fn extremes(bins: &Array, count: usize, values: &Array, extreme: Extreme) -> Result<Array> {
    let dtype = widened(values.dtype());
    let found = values.device().full(&[count], extreme.start(dtype), dtype)?;
    found.update_at_async(extreme.op(), &ix![bins], Some(values.astype(dtype)?.into())).await?;
    Ok(found)
}

/// Whether each cell is first or last in a run of one bin along the last axis. Only those can touch a box's sides.
fn run_ends(bins: &Array, unwanted: usize) -> Result<Array> {
    let last = bins.ndim() - 1;
    let widths: Vec<_> = (0..=last).map(|axis| if axis == last { (1, 1) } else { (0, 0) }).collect();
    let padded = bins.pad(&widths, PadMode::Constant((-1).into()))?;
    let beside = |first| narrow(&padded, last, first, bins.shape()[last]).into();
    let inputs = [beside(0), beside(1), beside(2), (unwanted as i64).into()];
    compose(bins.device(), inputs, Some(Order::C), |[before, bin, after, unwanted]| {
        (bin.not_equal(before) | bin.not_equal(after)) & bin.not_equal(unwanted)
    })
}

/// The box around each label from 1 to `max_label`, or to the greatest. For each label and axis it has the int64 first
/// index and the one past the last, or two zeros if the label is absent. It waits for the device.
pub fn find_objects(labels: &Array, max_label: Option<usize>) -> Result<Array> {
    block_on(find_objects_async(labels, max_label))
}

/// [`find_objects`], without blocking.
pub async fn find_objects_async(labels: &Array, max_label: Option<usize>) -> Result<Array> {
    let result = async {
        let (device, dtype, most) = (labels.device(), labels.dtype(), i32::MAX as usize - 1);
        ensure!(!dtype.is_inexact(), DType, "labels must be integers, not {dtype}");
        ensure!(labels.ndim() > 0, Shape, "the labels must have at least one axis");
        let count = match max_label {
            Some(count) => count,
            None => labels.max(..)?.astype(DType::F64)?.read::<f64>()?.await?[0] as usize,
        };
        ensure!(count <= most, Limit, "there are {count} labels, but the limit is {most}");
        ensure!(labels.shape().iter().all(|&length| length <= most), Limit, "an axis is longer than {most}");
        let bins = bins_of_range(labels, 1, count)?;
        let ends = run_ends(&bins, count)?.flatnonzero_async().await?;
        let (bins, mut boxes) = (bins.reshape(&[-1])?.take(&ends, 0)?, Vec::new());
        for (&length, &pitch) in labels.shape().iter().zip(&Layout::contiguous(labels.shape(), Order::C).strides) {
            let inputs = [(&ends).into(), (pitch as i64).into(), (length as i64).into()];
            let places = compose(device, inputs, None, |[end, pitch, length]| {
                (end.floor_divide(pitch) % length).astype(DType::I32)
            })?;
            let first = extremes(&bins, count + 1, places.eval()?, Extreme::Least).await?;
            let end = add(extremes(&bins, count + 1, &places, Extreme::Greatest).await?, 1)?;
            boxes.push(r#where(greater(&end, 0)?.expand_dims(&[1])?, stack(&[&first, &end], 1)?, 0)?);
        }
        stack(&boxes.iter().collect::<Vec<_>>(), 1)?.slice(crate::s![..-1])?.astype(DType::I64)
    };
    result.await.map_err(|error: crate::Error| error.during("find_objects"))
}

/// Gives each statistic a form that blocks.
macro_rules! statistics {
    ($($(#[doc = $doc:literal])+ $name:ident, $future:ident: |$groups:ident, $values:ident| $body:expr;)*) => {$(
        $(#[doc = $doc])+
        pub fn $name(input: &Array, regions: &Regions) -> Result<Array> {
            block_on($future(input, regions))
        }

        #[doc = concat!("[`", stringify!($name), "`], without blocking.")]
        pub async fn $future(input: &Array, regions: &Regions) -> Result<Array> {
            let result = async {
                let ($groups, $values) = Groups::new(input, regions).await?;
                $body
            };
            result.await.map_err(|error: crate::Error| error.during(stringify!($name)))
        }
    )*};
}

statistics! {
    /// The sum over each region. For a list of labels it is float64.
    sum_labels, sum_labels_async: |groups, values| groups.wanted(groups.sum(&values).await?);

    /// The mean over each region, or NaN if it is empty.
    mean, mean_async: |groups, values| groups.wanted(groups.mean(&values).await?);

    /// The least value in each region.
    minimum, minimum_async: |groups, values| groups.wanted(groups.extreme(&values, Extreme::Least).await?);

    /// The greatest value in each region.
    maximum, maximum_async: |groups, values| groups.wanted(groups.extreme(&values, Extreme::Greatest).await?);

    /// The mean squared deviation in each region.
    variance, variance_async: |groups, values| groups.wanted(groups.variance(&values).await?);

    /// The square root of the [`variance`].
    standard_deviation, standard_deviation_async: |groups, values| sqrt(groups.wanted(groups.variance(&values).await?)?);

    /// Each region's mean index, weighted by the input. The coordinates lie along a last axis.
    center_of_mass, center_of_mass_async: |groups, values| groups.center_of_mass(&values).await;
}
