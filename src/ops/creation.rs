//! New arrays. All are deferred, so [`Array::as_contiguous`] gives any of them another order at no cost.

use super::common::{common_order, flat, named, narrow, positions_along, with_dtype};
use crate::array::functions::pow;
use crate::array::{Array, Input, Operand, compose};
use crate::device::Device;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure, error};
use crate::expr::{Expr, result_type};
use crate::layout::{Dims, Layout, Order, Tuple, checked_size};

/// Whether [`Device::linspace`] ends on its `stop`, or one step before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Endpoint {
    /// The last element is `stop`.
    #[default]
    Included,
    /// The element after the last would be `stop`.
    Excluded,
}

/// The order of the first two axes of a [`meshgrid`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Indexing {
    /// Cartesian: the first array runs along the second axis, and the second along the first.
    #[default]
    Xy,
    /// As in a matrix: each array runs along the axis of its own number.
    Ij,
}

impl Device {
    /// An array of one value. Like any elementwise result, it takes no memory until it is needed.
    pub fn full(&self, shape: &[usize], value: impl Into<Scalar>, dtype: DType) -> Result<Array> {
        self.fill(shape, value.into(), dtype).map_err(|error| error.during("full"))
    }

    /// Like [`full`](Self::full), contiguous in this order.
    pub fn full_in(&self, shape: &[usize], value: impl Into<Scalar>, dtype: DType, order: Order) -> Result<Array> {
        named("full", || self.filled(shape, &order.axes(shape.len()), Operand::Scalar(value.into()), dtype))
    }

    /// An array of zeros.
    pub fn zeros(&self, shape: &[usize], dtype: DType) -> Result<Array> {
        self.fill(shape, 0.into(), dtype).map_err(|error| error.during("zeros"))
    }

    /// An array of ones.
    pub fn ones(&self, shape: &[usize], dtype: DType) -> Result<Array> {
        self.fill(shape, 1.into(), dtype).map_err(|error| error.during("ones"))
    }

    /// An array whose contents are unspecified.
    pub fn empty(&self, shape: &[usize], dtype: DType) -> Result<Array> {
        self.fill(shape, 0.into(), dtype).map_err(|error| error.during("empty"))
    }

    /// Fills an array whose axes lie in memory in the order given, slowest first.
    pub(super) fn filled(&self, shape: &[usize], axes: &[usize], value: Operand, dtype: DType) -> Result<Array> {
        let stored: Dims = axes.iter().map(|&axis| shape[axis]).collect();
        let filled = match value {
            Operand::Scalar(value) => self.fill(&stored, value, dtype)?,
            Operand::Array(value) => {
                with_dtype(value.to_device(self)?, dtype)?.broadcast_to(shape)?.with_axes(axes).copy_in(Order::C)?
            }
        };
        Ok(filled.with_layout(Layout::dense(shape, axes)))
    }

    /// The numbers from `start` in steps of `step`, up to but not including `stop`.
    /// With no dtype, integers give int64 and anything else float64.
    ///
    /// ```
    /// let x = ndgpu::default_device()?.arange(10, 0, -4, None)?;
    /// assert_eq!(x.to_vec::<i64>()?, [10, 6, 2]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn arange(
        &self,
        start: impl Into<Scalar>,
        stop: impl Into<Scalar>,
        step: impl Into<Scalar>,
        dtype: impl Into<Option<DType>>,
    ) -> Result<Array> {
        let bounds = [start.into(), stop.into(), step.into()];
        named("arange", || {
            let (length, second) = measure_range(bounds)?;
            let dtype = dtype.into().unwrap_or(result_type(&[], &bounds).promote(DType::I64));
            ensure!(dtype != DType::Bool || length <= 2, DType, "a range of bool has at most 2 elements, not {length}");
            match length {
                0 => self.fill(&[0], 0.into(), dtype),
                1 => self.fill(&[1], bounds[0], dtype),
                _ => self.progression(length, [bounds[0], second], dtype),
            }
        })
    }

    /// As in NumPy, the step is the difference of the first two elements after they have been cast.
    fn progression(&self, length: usize, [first, second]: [Scalar; 2], dtype: DType) -> Result<Array> {
        checked_size(&[length])?;
        let cast = |value: Scalar| -> Result<Scalar> {
            Ok(Scalar::from_bytes(dtype, &bytemuck::bytes_of(&value.to_bits(dtype)?)[..dtype.itemsize()]))
        };
        let (working, first, step) = match (cast(first)?, cast(second)?) {
            (Scalar::Int(a), Scalar::Int(b)) if dtype.is_wide() => {
                (DType::U64, (a as u64).into(), ((b - a) as u64).into())
            }
            (Scalar::Int(a), Scalar::Int(b)) => (DType::U32, (a as u32).into(), ((b - a) as u32).into()),
            (a, b) => {
                let (a, b) = (a.to_complex().re, b.to_complex().re);
                (dtype.real().promote(DType::F32), a.into(), (b - a).into())
            }
        };
        let inputs = [positions_along(&[length], &[0]), Input::Scalar(first), Input::Scalar(step)];
        compose(self, inputs, None, |[index, first, step]| {
            let (index, first) = (index.astype(working), first.astype(working));
            let value = &first + &index * step;
            // The step may have overflowed, and zero times infinity is NaN.
            if working.is_float() { index.r#where(value, first) } else { value }.astype(dtype)
        })
    }

    /// `count` evenly spaced numbers from `start` to `stop`. They are computed in float64 or complex128, which is
    /// also the default dtype, and an integer dtype rounds them down.
    pub fn linspace(
        &self,
        start: impl Into<Scalar>,
        stop: impl Into<Scalar>,
        count: usize,
        endpoint: Endpoint,
        dtype: impl Into<Option<DType>>,
    ) -> Result<Array> {
        let (start, stop) = (start.into(), stop.into());
        let working = result_type(&[DType::F64], &[start, stop]);
        let dtype = dtype.into().unwrap_or(working);
        let intervals = count.saturating_sub(usize::from(endpoint == Endpoint::Included)).max(1);
        // Halves can't overflow when they are subtracted.
        let (from, to) = (start.to_complex(), stop.to_complex());
        let scale = if (to - from).is_finite() { 1.0 } else { 2.0 };
        let weak = |value: num_complex::Complex64| {
            Input::Scalar(if working.is_complex() { value.into() } else { value.re.into() })
        };
        let step = (to / scale - from / scale) / intervals as f64;
        named("linspace", || {
            checked_size(&[count])?;
            let index = positions_along(&[count], &[0]);
            let inputs = [index, intervals.into(), weak(step), weak(from / scale), weak(from), weak(to)];
            compose(self, inputs, None, |[index, last, step, origin, from, to]| {
                let mut value = index.astype(working) * step + origin;
                if scale != 1.0 {
                    value = &value + &value;
                }
                value = index.equal(last).r#where(to, index.r#where(value, from));
                if dtype.is_integer() { value.floor() } else { value }.astype(dtype)
            })
        })
    }

    /// `base` to the powers that [`linspace`](Self::linspace) gives.
    pub fn logspace(
        &self,
        start: impl Into<Scalar>,
        stop: impl Into<Scalar>,
        count: usize,
        endpoint: Endpoint,
        base: f64,
        dtype: impl Into<Option<DType>>,
    ) -> Result<Array> {
        let powers = pow(base, self.linspace(start, stop, count, endpoint, None)?)?;
        let dtype = dtype.into().unwrap_or(powers.dtype());
        with_dtype(powers, dtype)
    }

    /// A matrix of zeros with ones on a diagonal: the main one for `k = 0`, and one above it for a positive `k`.
    pub fn eye(&self, rows: usize, columns: usize, k: isize, dtype: DType) -> Result<Array> {
        named("eye", || self.fill(&[rows, columns], 1.into(), dtype)?.keep_diagonals(Expr::equal, k))
    }
}

/// The length of a range, and its second element.
fn measure_range(bounds @ [start, _, step]: [Scalar; 3]) -> Result<(usize, Scalar)> {
    ensure!(!bounds.iter().any(|bound| matches!(bound, Scalar::Complex(_))), DType, "the bounds must be real");
    ensure!(!step.is_zero(), Value, "the step cannot be zero");
    if let [Scalar::Int(start), Scalar::Int(stop), Scalar::Int(step)] = bounds {
        let steps = if (stop > start) == (step > 0) { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
        return Ok((steps.try_into().unwrap_or(usize::MAX), Scalar::Int(start.saturating_add(step))));
    }
    let [from, to, by] = bounds.map(|bound| bound.to_complex().re);
    let steps = (to - from) / by;
    ensure!(steps.is_finite(), Value, "cannot count the steps of {step} from {start} to {}", bounds[1]);
    // The quotient may have underflowed.
    let has_first = to != from && steps.is_sign_positive();
    Ok(((steps.ceil() as usize).max(has_first.into()), Scalar::Float(from + by)))
}

impl Array {
    /// An array of one value with this one's shape, device and order of axes, and by default its dtype.
    pub fn full_like(&self, value: impl Into<Scalar>, dtype: impl Into<Option<DType>>) -> Result<Array> {
        named("full_like", || self.fill_like(value.into(), dtype.into()))
    }

    /// [`full_like`](Self::full_like) with zeros.
    pub fn zeros_like(&self, dtype: impl Into<Option<DType>>) -> Result<Array> {
        named("zeros_like", || self.fill_like(0.into(), dtype.into()))
    }

    /// [`full_like`](Self::full_like) with ones.
    pub fn ones_like(&self, dtype: impl Into<Option<DType>>) -> Result<Array> {
        named("ones_like", || self.fill_like(1.into(), dtype.into()))
    }

    /// [`full_like`](Self::full_like) with unspecified contents.
    pub fn empty_like(&self, dtype: impl Into<Option<DType>>) -> Result<Array> {
        named("empty_like", || self.fill_like(0.into(), dtype.into()))
    }

    fn fill_like(&self, value: Scalar, dtype: Option<DType>) -> Result<Array> {
        self.device().filled(self.shape(), &self.axis_order(), Operand::Scalar(value), dtype.unwrap_or(self.dtype()))
    }

    /// A copy with zeros above diagonal `k` of the last two axes.
    pub fn tril(&self, k: isize) -> Result<Array> {
        named("tril", || self.triangle(Expr::less_equal, k))
    }

    /// A copy with zeros below diagonal `k` of the last two axes.
    pub fn triu(&self, k: isize) -> Result<Array> {
        named("triu", || self.triangle(Expr::greater_equal, k))
    }

    /// Stores a value on the main diagonal, or an array's elements in turn, as often as it takes.
    /// An array of more than two axes must have one length along all.
    pub fn fill_diagonal(&self, value: impl Into<Operand>) -> Result<()> {
        named("fill_diagonal", || {
            let shape = self.shape();
            let fits = shape.len() == 2 || (shape.len() > 2 && shape.iter().all(|&extent| extent == shape[0]));
            ensure!(fits, Shape, "shape {} is neither a matrix's nor a cube's", Tuple(shape));
            let diagonal = (1..shape.len()).try_fold(self.clone(), |view, _| view.diagonal_view(0, [0, 1]))?;
            match (value.into(), diagonal.size()) {
                (Operand::Array(values), _) if values.size() == 0 => Ok(()),
                (Operand::Array(values), side) if values.size() > 1 => {
                    let repeated = flat(&values)?.tile(&[side.div_ceil(values.size())])?;
                    diagonal.assign(narrow(&repeated, 0, 0, side))
                }
                (value, _) => diagonal.assign(value),
            }
        })
    }

    /// NumPy selects with a C-ordered mask, which has its say in the result's order.
    fn triangle(&self, keeps: fn(&Expr, Expr) -> Expr, k: isize) -> Result<Array> {
        let kept = self.keep_diagonals(keeps, k)?;
        let mask = Layout::contiguous(&kept.shape()[kept.ndim() - 2..], Order::C);
        let axes = common_order(kept.shape(), &[self.layout(), &mask])?;
        kept.laid_out(&axes)
    }

    /// Zeroes the diagonals for whose number and `k` `keeps` fails. A vector stands for each row of a square.
    pub(super) fn keep_diagonals(&self, keeps: fn(&Expr, Expr) -> Expr, k: isize) -> Result<Array> {
        let matrix = match *self.shape() {
            [.., rows, columns] => [rows, columns],
            [length] => [length; 2],
            [] => return Err(error!(Shape, "an array of rank 0 has no diagonals")),
        };
        checked_size(&matrix)?;
        let inputs = [self.into(), positions_along(&matrix, &[0]), positions_along(&matrix, &[1]), k.into()];
        compose(self.device(), inputs, Some(Order::C), |[x, row, column, k]| {
            keeps(&(column - row), k).r#where(x, false)
        })
    }
}

/// A view of a vector as axis `axis` of `rank`, with length 1 along the others.
fn along_axis(vector: &Array, axis: usize, rank: usize) -> Result<Array> {
    vector.reshape(&(0..rank).map(|other| if other == axis { vector.size() } else { 1 }).collect::<Dims>())
}

/// Coordinate arrays for the grid that these vectors span. Each keeps its dtype.
pub fn meshgrid(vectors: &[&Array], indexing: Indexing) -> Result<Vec<Array>> {
    named("meshgrid", || {
        let lines = grid_lines(vectors, indexing)?;
        let shape = crate::layout::broadcast_shapes(&lines.iter().map(Array::shape).collect::<Vec<_>>())?;
        lines.iter().map(|line| line.broadcast_to(&shape)?.copy_in(Order::C)).collect()
    })
}

/// Like [`meshgrid`], but each array has length 1 along the others' axes, and so broadcasts to the grid.
pub fn sparse_meshgrid(vectors: &[&Array], indexing: Indexing) -> Result<Vec<Array>> {
    named("meshgrid", || grid_lines(vectors, indexing)?.iter().map(Array::copy).collect())
}

fn grid_lines(vectors: &[&Array], indexing: Indexing) -> Result<Vec<Array>> {
    let rank = vectors.len();
    let axis = |number: usize| if indexing == Indexing::Xy && rank > 1 && number < 2 { 1 - number } else { number };
    (0..rank).map(|number| along_axis(vectors[number], axis(number), rank)).collect()
}

/// Gives each vector of indices an axis of its own, so that together they select a block.
/// A mask stands for its [`nonzero`](Array::nonzero) indices, and so waits for the device.
pub fn ix_(vectors: &[&Array]) -> Result<Vec<Array>> {
    let open = |(axis, &vector): (usize, &&Array)| {
        ensure!(vector.ndim() == 1, Shape, "operand {axis} has shape {}, and is not a vector", Tuple(vector.shape()));
        let indices = match vector.dtype() {
            DType::Bool => vector.nonzero()?.remove(0),
            // An empty list has no dtype of its own.
            dtype if dtype.is_inexact() && vector.size() == 0 => vector.astype(DType::I64)?,
            _ => vector.clone(),
        };
        along_axis(&indices, axis, vectors.len())
    };
    named("ix_", || vectors.iter().enumerate().map(open).collect())
}
