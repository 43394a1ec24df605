//! Resampling an array at other coordinates.

use super::filter::{ensure_real, for_each_axis};
use super::spline::Sampling;
use crate::array::functions::{add, equal, multiply};
use crate::array::{Array, Input, compose, require};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Dims, Layout, Tuple, checked_size, normalize_axes};
use crate::ops::common::named;
use crate::s;

/// The float64 indices along one axis of a shape, with length 1 along the others.
pub(super) fn indices(device: &Device, shape: &[usize], axis: usize) -> Result<Array> {
    let line: Dims = (0..shape.len()).map(|other| if other == axis { shape[axis] } else { 1 }).collect();
    compose(device, [Input::Positions(Layout::dense(&line, &[axis]))], None, |[index]| index.astype(DType::F64))
}

/// The input at the points whose coordinates lie along the first axis of `coordinates`.
pub fn map_coordinates(input: &Array, coordinates: &Array, how: &Sampling) -> Result<Array> {
    named("map_coordinates", || {
        let (rank, shape) = (input.ndim(), coordinates.shape());
        ensure_real(coordinates.dtype())?;
        let fits = shape.len() > 1 && shape[0] == rank;
        ensure!(fits, Shape, "coordinates of shape {} are not {rank} arrays of at least one axis", Tuple(shape));
        let places = coordinates.unstack(0)?.into_iter().map(|place| place.astype(DType::F64));
        let places: Vec<_> = places.collect::<Result<Vec<_>>>()?.into_iter().enumerate().collect();
        how.apply(input, |part, how| how.sample(&part, &places, &shape[1..]))
    })
}

/// Resamples one axis at a time, which takes far fewer cells than all at once. `place` gives an axis's coordinates from
/// its indices, or `None` if they are the indices themselves.
fn separably(
    input: &Array,
    shape: &[usize],
    how: &Sampling,
    place: impl Fn(usize, &Array) -> Result<Option<Array>>,
) -> Result<Array> {
    checked_size(shape)?;
    let mut axes: Dims = (0..input.ndim()).collect();
    // What shrinks most goes first, so that no step is larger than both ends.
    let growth = |axis: usize| shape[axis] as f64 / input.shape()[axis] as f64;
    axes.sort_by(|&a, &b| growth(a).total_cmp(&growth(b)));
    how.apply(input, |part, how| {
        axes.iter().try_fold(part, |array, &axis| {
            let own = indices(input.device(), shape, axis)?;
            let mut next = Dims::from(array.shape());
            next[axis] = shape[axis];
            match place(axis, &own)? {
                None if how.interpolates() => Ok(array),
                place => how.sample(&array, &[(axis, place.unwrap_or(own))], &next),
            }
        })
    })
}

/// The input moved towards higher indices by this much along each axis.
pub fn shift(input: &Array, shift: &[f64], how: &Sampling) -> Result<Array> {
    named("shift", || {
        let shift = for_each_axis("shift", shift, input.ndim())?;
        separably(input, input.shape(), how, |axis, index| {
            (shift[axis] != 0.0).then(|| add(index, -shift[axis])).transpose()
        })
    })
}

/// The input with each axis's length multiplied by its factor. The centres of the first and last cells keep their
/// places, or with `grid_mode` their outer edges do.
pub fn zoom(input: &Array, zoom: &[f64], grid_mode: bool, how: &Sampling) -> Result<Array> {
    named("zoom", || {
        let zoom = for_each_axis("zoom", zoom, input.ndim())?;
        ensure!(
            zoom.iter().all(|factor| factor.is_finite() && *factor >= 0.0),
            Value,
            "zoom must be finite and not negative"
        );
        let shape: Dims = input
            .shape()
            .iter()
            .zip(zoom)
            .map(|(&length, factor)| (length as f64 * factor).round_ties_even() as usize)
            .collect();
        let (ends, half) = if grid_mode { (0.0, 0.5) } else { (1.0, 0.0) };
        separably(input, &shape, how, |axis, index| {
            let [from, to] = [input.shape()[axis], shape[axis]].map(|length| length as f64 - ends);
            let inputs = [index.into(), (if to == 0.0 { 1.0 } else { from / to }).into(), half.into(), from.into()];
            // Rounding must not take the last cell outside the input.
            let place = || {
                compose(input.device(), inputs, None, |[index, step, half, end]| {
                    ((index + &half) * step - half).minimum(end)
                })
            };
            (from != to).then(place).transpose()
        })
    })
}

/// The coordinate `offset + row @ indices`, where the indices are those along `axes` of `shape`.
fn along_row(row: &Array, offset: &Array, shape: &[usize], axes: &[usize]) -> Result<Array> {
    let term =
        |(factor, &axis): (Array, &usize)| multiply(indices(row.device(), shape, axis)?, factor)?.eval().cloned();
    row.unstack(0)?.into_iter().zip(axes).map(term).try_fold(offset.clone(), |sum, term| add(sum, term?))
}

/// The input at `matrix @ index + offset`, for each index of a result that by default has the input's shape.
///
/// `matrix` may be only a diagonal. It may also have the offset as one more column, and then a last row `0, ..., 0, 1`.
pub fn affine_transform(
    input: &Array,
    matrix: &Array,
    offset: &[f64],
    shape: Option<&[usize]>,
    how: &Sampling,
) -> Result<Array> {
    named("affine_transform", || {
        let (device, rank, shape, given) =
            (input.device(), input.ndim(), shape.unwrap_or(input.shape()), Tuple(matrix.shape()));
        ensure_real(matrix.dtype())?;
        ensure!(rank > 0 && !shape.is_empty(), Shape, "the input and the output must have at least one axis");
        checked_size(shape)?;
        let mut offset = device.array(&for_each_axis("offset", offset, rank)?, &[rank])?;
        let (mut matrix, side) = (matrix.astype(DType::F64)?, rank as isize);
        if matrix.shape() == [rank + 1, rank + 1] {
            let is_affine = equal(matrix.slice(s![-1])?, device.eye(1, rank + 1, side, DType::F64)?)?.all(..)?;
            let fault = error!(Value, "affine_transform: a homogeneous matrix's last row must be 0, ..., 0, 1");
            matrix = require(&matrix.slice(s![..-1])?, &is_affine, fault)?.eval()?.clone();
        }
        if matrix.shape() == [rank, rank + 1] {
            (offset, matrix) = (matrix.slice(s![.., -1])?, matrix.slice(s![.., ..-1])?);
        }
        let fits = matrix.shape() == [rank, shape.len()] || (matrix.shape() == [rank] && shape.len() == rank);
        ensure!(fits, Shape, "a matrix of shape {given} cannot map {} axes to {rank}", shape.len());
        let (rows, offsets) = (matrix.unstack(0)?, offset.unstack(0)?);
        if matrix.ndim() == 1 {
            return separably(input, shape, how, |axis, index| {
                let inputs = [index, &rows[axis], &offsets[axis]].map(Input::from);
                // SciPy's order of operations, whose rounding decides whether an edge is inside.
                let place = compose(device, inputs, None, |[index, step, offset]| {
                    step.equal(0).r#where(&offset, (index + &offset / &step) * &step)
                });
                place.map(Some)
            });
        }
        let axes: Dims = (0..shape.len()).collect();
        let place = |axis: usize| Ok((axis, along_row(&rows[axis], &offsets[axis], shape, &axes)?));
        let places = (0..rank).map(place).collect::<Result<Vec<_>>>()?;
        how.apply(input, |part, how| how.sample(&part, &places, shape))
    })
}

/// The sine and cosine, which are exact at right angles.
fn sin_cos_degrees(angle: f64) -> (f64, f64) {
    let angle = angle % 360.0;
    let quarters = (angle / 90.0).round();
    let (sin, cos) = (angle - 90.0 * quarters).to_radians().sin_cos();
    [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][quarters.rem_euclid(4.0) as usize]
}

/// The input turned by `angle` degrees about its centre, in the plane of two axes. With `reshape`, the result is large
/// enough to hold all of it.
pub fn rotate(input: &Array, angle: f64, axes: [isize; 2], reshape: bool, how: &Sampling) -> Result<Array> {
    named("rotate", || {
        let (device, mut plane, mut shape) =
            (input.device(), normalize_axes(&axes, input.ndim())?, Dims::from(input.shape()));
        ensure!(angle.is_finite(), Value, "the angle cannot be {angle}");
        plane.sort_unstable();
        let (sin, cos) = sin_cos_degrees(angle);
        let (rows, sides) = ([[cos, sin], [-sin, cos]], [0, 1].map(|n| shape[plane[n]] as f64));
        for (row, &axis) in rows.iter().zip(&plane).filter(|_| reshape) {
            shape[axis] = (row[0].abs() * sides[0] + row[1].abs() * sides[1] + 0.5) as usize;
        }
        let centre = [0, 1].map(|n| (shape[plane[n]] as f64 - 1.0) / 2.0);
        let place = |n: usize| {
            let offset = (sides[n] - 1.0) / 2.0 - (rows[n][0] * centre[0] + rows[n][1] * centre[1]);
            Ok((plane[n], along_row(&device.array(&rows[n], &[2])?, &device.array(&[offset], &[])?, &shape, &plane)?))
        };
        let places = (0..2).map(place).collect::<Result<Vec<_>>>()?;
        how.apply(input, |part, how| how.sample(&part, &places, &shape))
    })
}
