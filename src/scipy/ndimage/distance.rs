//! The exact Euclidean distance transform.
//!
//! Squared distances separate by axis. Two scans settle the longest axis. Along each other one, a cell takes the least
//! of its line's values plus their squared distance, which is a matrix product with `min` and `+`.

use super::filter::for_each_axis;
use crate::array::functions::{minimum, subtract, r#where};
use crate::array::{Array, Input, compose};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::expr::Op;
use crate::layout::{Layout, Order};
use crate::ops::common::named;
use crate::scipy::fold::fold_pairs;

/// Stands for infinity among squares in int32, where two of them still have a sum.
const FAR: i32 = (1 << 30) - 1;

/// Each cell's float64 distance to the nearest cell that is zero, or infinity if none is. `sampling` has the spacing of
/// the cells along each axis, or one for all.
pub fn distance_transform_edt(input: &Array, sampling: &[f64]) -> Result<Array> {
    named("distance_transform_edt", || {
        let (device, shape, foreground) = (input.device(), input.shape(), input.astype(DType::Bool)?);
        let spacings = for_each_axis("sampling", sampling, shape.len())?;
        ensure!(spacings.iter().all(|it| it.is_finite() && *it > 0.0), Value, "sampling must be positive and finite");
        let Some(longest) = (0..shape.len()).max_by_key(|&axis| shape[axis]).filter(|_| input.size() > 0) else {
            return r#where(&foreground, f64::INFINITY, 0.0);
        };
        // Integers are far quicker than float64 on a GPU.
        let is_whole = spacings.iter().all(|&spacing| spacing == spacings[0])
            && shape.iter().map(|&length| (length as f64).powi(2)).sum::<f64>() < f64::from(FAR);
        let (dtype, far, unit): (_, Scalar, _) =
            if is_whole { (DType::I32, FAR.into(), spacings[0]) } else { (DType::F64, f64::INFINITY.into(), 1.0) };
        let spacing = |axis: usize| Input::from(if is_whole { Scalar::Int(1) } else { spacings[axis].into() });

        let steps = steps_along(&foreground, longest)?;
        let inputs = [steps.into(), (shape[longest] as i64).into(), spacing(longest)];
        let mut squares = compose(device, inputs, None, |[steps, length, spacing]| {
            steps.less(length).r#where((steps.astype(dtype) * spacing).square(), far)
        })?;
        for axis in (0..shape.len()).filter(|&axis| axis != longest && shape[axis] > 1) {
            let (lines, length) = (squares.swapaxes(axis as isize, -1)?, shape[axis]);
            let index = |axis| Input::Positions(Layout::dense(&[length, length], &[axis]));
            let gaps = compose(device, [index(0), index(1), spacing(axis)], Some(Order::C), |[i, j, spacing]| {
                ((i - j).astype(dtype) * spacing).square()
            })?;
            let rows = lines.reshape(&[lines.size() / length, length])?;
            let least = fold_pairs([&rows, &gaps], None, far, 0.into(), |[least, square, gap, ..]| {
                least.minimum(square + gap)
            })?;
            squares = least.reshape(lines.shape())?.swapaxes(axis as isize, -1)?;
        }
        compose(device, [squares.into(), unit.into()], Some(Order::C), |[square, unit]| {
            square.less(far).r#where(square.astype(DType::F64).sqrt() * unit, f64::INFINITY)
        })
    })
}

/// How many cells away the nearest false one in each line is, or at least the line's length if it has none.
fn steps_along(cells: &Array, axis: usize) -> Result<Array> {
    let length = cells.shape()[axis];
    let dtype = if length <= FAR as usize { DType::I32 } else { DType::I64 };
    let positions = Input::Positions(Layout::dense(cells.shape(), &[axis]));
    let index = compose(cells.device(), [positions], None, |[index]| index.astype(dtype))?;
    let back = |cells: &Array| {
        subtract(&index, r#where(cells, -(length as i64), &index)?.accumulate(Op::Maximum, axis as isize, None)?)
    };
    minimum(back(cells)?, back(&cells.flip(axis as isize)?)?.flip(axis as isize)?)
}
