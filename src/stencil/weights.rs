//! Descriptions from weights: arrays of them, central differences and Laplacians.

use num_complex::Complex64;

use super::description::{Description, Source, empty_description, unique_name};
use super::descriptor::{Descriptor, MAX_STENCIL_RANK};
use super::widening::Accumulator;
use crate::array::Array;
use crate::device::block_on;
use crate::dtype::{DType, Element, Scalar};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::layout::{Strides, Tuple, checked_size, normalize_axis};

// Within these, no step in finding the weights overflows.
const MAX_ORDER: usize = 256;
const MAX_DERIVATIVE: usize = 32;
/// Each weight is a term of the formula, so this many is far more likely to be the data given by mistake.
const MAX_WEIGHTS: usize = 1 << 14;

/// The weights at distances 0, 1, 2 and so on, for unit spacing. Those on the other side have the sign of
/// `(-1) ^ derivative`.
fn central_weights(derivative: usize, order: usize) -> Result<Vec<f64>> {
    ensure!(
        order >= 2 && order.is_multiple_of(2),
        Value,
        "the order of accuracy must be even and positive, not {order}"
    );
    ensure!(order <= MAX_ORDER, Value, "the order of accuracy is {order}, but the limit is {MAX_ORDER}");
    ensure!(
        (1..=MAX_DERIVATIVE).contains(&derivative),
        Value,
        "derivatives go from 1 to {MAX_DERIVATIVE}, not {derivative}"
    );
    let radius = (derivative - 1) / 2 + order / 2;
    let factorial: f64 = (1..=derivative).map(|n| n as f64).product();
    // A weight is the derivative at 0 of the polynomial that is 1 at its own cell and 0 at the others.
    let weight = |cell: usize| {
        let j = cell as f64;
        let mut powers = vec![0.0; derivative + 2];
        if cell == 0 {
            powers[0] = 1.0;
        } else {
            (powers[1], powers[2]) = (0.5 / j, 0.5 / (j * j));
        }
        for k in (1..=radius).filter(|&other| other != cell).map(|other| other as f64) {
            for power in (0..=derivative).rev() {
                let raised = power.checked_sub(2).map_or(0.0, |lower| powers[lower]);
                powers[power] = (raised - k * k * powers[power]) / (j * j - k * k);
            }
        }
        factorial * powers[derivative]
    };
    Ok((0..=radius).map(weight).collect())
}

impl Descriptor {
    /// The sum of cells times `weights`, which has `shape` in C order: `scipy.ndimage.correlate`.
    ///
    /// The centre is at index `length / 2` along each axis. Cells with a weight of zero are not read, and complex
    /// weights are conjugated. Integers are summed in 64 bits and float16 in float32, or in the precision of a wider
    /// output.
    pub fn correlate(&self, weights: &[impl Copy + Into<Scalar>], shape: &[usize]) -> Result<Description> {
        let (rank, count) = (self.array().ndim(), weights.len());
        ensure!(shape.len() == rank, Shape, "correlate: weights of shape {} for an array of rank {rank}", Tuple(shape));
        let size = checked_size(shape)?;
        ensure!(size == count && size > 0, Shape, "correlate: {count} weights don't fill shape {}", Tuple(shape));
        ensure!(count <= MAX_WEIGHTS, Value, "correlate: there are {count} weights, but the limit is {MAX_WEIGHTS}");
        let tap = |(mut flat, &weight): (usize, &_)| {
            let mut offset: Strides = smallvec::smallvec![0; rank];
            for (distance, &length) in offset.iter_mut().zip(shape).rev() {
                (*distance, flat) = ((flat % length) as isize - (length / 2) as isize, flat / length);
            }
            match Into::<Scalar>::into(weight) {
                Scalar::Complex(weight) => (offset, weight.conj().into()),
                weight => (offset, weight),
            }
        };
        self.weighted_sum(weights.iter().enumerate().map(tap).collect(), false)
    }

    /// [`correlate`](Self::correlate) with the values that an array has now. It waits to read them.
    pub fn correlate_with(&self, weights: &Array) -> Result<Description> {
        self.correlate(&block_on(read_weights(weights))?, weights.shape())
    }

    /// The central difference for the `derivative`-th derivative along `axis`, whose error falls as `spacing` to the
    /// even power `order`.
    pub fn central_difference(
        &self,
        axis: isize,
        derivative: usize,
        order: usize,
        spacing: f64,
    ) -> Result<Description> {
        let taps = normalize_axis(axis, self.array().ndim())
            .and_then(|axis| self.difference_taps(axis, derivative, order, spacing))
            .map_err(|error| error.during("central_difference"))?;
        self.weighted_sum(taps.into_iter().map(|(offset, weight)| (offset, weight.into())).collect(), true)
    }

    /// The sum of the second derivatives, by central differences of the even `order`.
    /// `spacing` has the distance between cells along each axis, or one for all.
    pub fn laplacian(&self, order: usize, spacing: &[f64]) -> Result<Description> {
        let (rank, given) = (self.array().ndim(), spacing.len());
        ensure!(given == 1 || given == rank, Shape, "laplacian: {given} spacings for an array of rank {rank}");
        let (mut centre, mut taps) = (0.0, Vec::new());
        for (axis, &spacing) in spacing.iter().cycle().take(rank).enumerate() {
            let along = self.difference_taps(axis, 2, order, spacing).map_err(|error| error.during("laplacian"))?;
            centre += along[0].1;
            taps.extend(along[1..].iter().map(|(offset, weight)| (offset.clone(), Scalar::from(*weight))));
        }
        taps.push((smallvec::smallvec![0; rank], centre.into()));
        self.weighted_sum(taps, true)
    }

    /// The centre comes first.
    fn difference_taps(
        &self,
        axis: usize,
        derivative: usize,
        order: usize,
        spacing: f64,
    ) -> Result<Vec<(Strides, f64)>> {
        ensure!(spacing.is_finite() && spacing > 0.0, Value, "the spacing must be positive and finite, not {spacing}");
        let weights = central_weights(derivative, order)?;
        let offset = |distance: isize| (0..self.array().ndim()).map(|a| if a == axis { distance } else { 0 }).collect();
        let (scale, sign) = (spacing.powi(derivative as i32), if derivative.is_multiple_of(2) { 1.0 } else { -1.0 });
        let mut taps = vec![(offset(0), weights[0] / scale)];
        for (distance, weight) in (1..).zip(&weights[1..]) {
            taps.extend([(offset(-distance), sign * weight / scale), (offset(distance), weight / scale)]);
        }
        Ok(taps)
    }

    /// Cells whose weights are equal in size share one multiplication. A difference has weights that add up to zero.
    fn weighted_sum(&self, mut taps: Vec<(Strides, Scalar)>, is_difference: bool) -> Result<Description> {
        let (array, name) = (self.array(), unique_name());
        let source = Source::Summand(array.clone(), Accumulator::new(array.dtype(), taps.iter().map(|tap| tap.1)));
        let cell = |offset: &[isize]| Description::leaf(Expr::subscripted(&name, offset), &name, source.clone());
        let centre = cell(&[0; MAX_STENCIL_RANK][..array.ndim()]);
        // With a fine spacing, what the rounded weights leave of a constant could be a large float16.
        let is_relative = is_difference && array.dtype() == DType::F16;
        taps.retain(|(offset, weight)| !weight.is_zero() && (!is_relative || offset.iter().any(|&step| step != 0)));
        let mut groups = Vec::<(Scalar, bool, Description)>::new();
        for (offset, weight) in taps {
            let (size, is_negative) = match weight {
                Scalar::Int(value) => (Scalar::Int(value.saturating_abs()), value < 0),
                Scalar::Float(value) => (Scalar::Float(value.abs()), value < 0.0),
                other => (other, false),
            };
            let term = if is_relative { cell(&offset).subtract(&centre)? } else { cell(&offset) };
            match groups.iter_mut().find(|(known, ..)| *known == size) {
                Some((_, negated, sum)) => *sum = signed_sum(sum, term, *negated != is_negative)?,
                None => groups.push((size, is_negative, term)),
            }
        }
        if groups.is_empty() {
            // A product with zero would keep a NaN.
            return Description::from(false).r#where(centre, 0);
        }
        groups.into_iter().try_fold(empty_description(), |total, (size, is_negative, sum)| {
            let is_plain = matches!(size, Scalar::Int(1) | Scalar::Float(1.0));
            signed_sum(&total, if is_plain { sum } else { sum.multiply(size)? }, is_negative)
        })
    }
}

fn signed_sum(sum: &Description, term: Description, subtracts: bool) -> Result<Description> {
    if subtracts { sum.subtract(term) } else { sum.add(term) }
}

/// An array's elements, exactly.
pub(super) async fn read_weights(weights: &Array) -> Result<Vec<Scalar>> {
    async fn read<T: Element>(weights: &Array) -> Result<Vec<Scalar>> {
        Ok(weights.astype(T::DTYPE)?.read::<T>()?.await?.into_iter().map(Into::into).collect())
    }
    match weights.dtype() {
        DType::U64 => read::<u64>(weights).await,
        dtype if dtype.is_complex() => read::<Complex64>(weights).await,
        dtype if dtype.is_float() => read::<f64>(weights).await,
        _ => read::<i64>(weights).await,
    }
}
