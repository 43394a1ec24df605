//! Checks a transform's arguments, and runs it an axis at a time.

use super::Norm;
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Dims, Tuple, normalize_axis};
use crate::work::fft::{Direction, Fft};
use crate::work::{Kind, Work};

/// Shaders count a line's points in 32 bits, and Bluestein's method may take four times as many.
const MAX_LENGTH: usize = 1 << 30;

/// One of the public functions. Along several axes, only the last has a real direction.
pub(super) struct Transform {
    pub name: &'static str,
    pub direction: Direction,
    pub norm: Norm,
}

/// The transform along one axis.
struct Step {
    axis: usize,
    fft: Fft,
}

impl Transform {
    pub fn along_one(&self, a: &Array, n: Option<usize>, axis: isize) -> Result<Array> {
        let step = normalize_axis(axis, a.ndim()).and_then(|axis| self.step(a, self.direction, n, axis));
        step.and_then(|step| step.run(a)).map_err(|error| error.during(self.name))
    }

    pub fn along_several(&self, a: &Array, s: Option<&[isize]>, axes: Option<&[isize]>) -> Result<Array> {
        let run = |steps: Vec<Step>| match steps.is_empty() {
            true => a.copy(),
            false => steps.iter().try_fold(a.clone(), |array, step| step.run(&array)),
        };
        self.steps(a, s, axes).and_then(run).map_err(|error| error.during(self.name))
    }

    /// In NumPy's order, which shows where an axis comes twice.
    fn steps(&self, a: &Array, s: Option<&[isize]>, axes: Option<&[isize]>) -> Result<Vec<Step>> {
        let last: Vec<_> = (-(s.map_or(a.ndim(), <[_]>::len) as isize)..0).collect();
        let axes = axes.unwrap_or(&last);
        if let Some(s) = s {
            ensure!(
                s.len() == axes.len(),
                Value,
                "s is {} and axes is {}: they differ in length",
                Tuple(s),
                Tuple(axes)
            );
        }
        let complex = match self.direction {
            Direction::Forward | Direction::FromReal => Direction::Forward,
            Direction::Inverse | Direction::ToReal => Direction::Inverse,
        };
        ensure!(complex == self.direction || !axes.is_empty(), Axis, "a real transform needs at least one axis");
        let step = |(place, &axis): (usize, &isize)| {
            let axis = normalize_axis(axis, a.ndim())?;
            let n = s.map(|s| match s[place] {
                -1 => Ok(a.shape()[axis]),
                n => usize::try_from(n).map_err(|_| error!(Value, "the number of points cannot be {n}")),
            });
            self.step(a, if place + 1 == axes.len() { self.direction } else { complex }, n.transpose()?, axis)
        };
        let mut steps = axes.iter().enumerate().map(step).collect::<Result<Vec<_>>>()?;
        if self.direction != Direction::ToReal {
            steps.reverse();
        }
        Ok(steps)
    }

    fn step(&self, a: &Array, direction: Direction, n: Option<usize>, axis: usize) -> Result<Step> {
        let (extent, dtype) = (a.shape()[axis], a.dtype());
        let length = n.unwrap_or(if direction == Direction::ToReal { 2 * extent.saturating_sub(1) } else { extent });
        ensure!(length > 0, Value, "a transform needs at least 1 point, but along axis {axis} it would have 0");
        ensure!(length <= MAX_LENGTH, Limit, "a transform has at most {MAX_LENGTH} points, not {length}");
        ensure!(direction != Direction::FromReal || !dtype.is_complex(), DType, "the input must be real, not {dtype}");
        let unscaled = Fft { direction, length, scale: 1.0 };
        let scale = match if unscaled.is_inverse() { self.norm.reversed() } else { self.norm } {
            Norm::Backward => 1.0,
            Norm::Ortho => (length as f64).sqrt().recip(),
            Norm::Forward => (length as f64).recip(),
        };
        Ok(Step { axis, fft: Fft { scale, ..unscaled } })
    }
}

impl Step {
    fn run(&self, a: &Array) -> Result<Array> {
        let (Self { axis, fft }, device) = (self, a.device());
        let is_single = matches!(a.dtype(), DType::F16 | DType::F32 | DType::C64);
        let complex = if is_single { DType::C64 } else { DType::C128 };
        let (input_dtype, output_dtype) = match fft.direction {
            Direction::ToReal => (complex, complex.real()),
            _ => (if a.dtype().is_complex() { complex } else { complex.real() }, complex),
        };
        let mut shape = Dims::from(a.shape());
        let used = std::mem::replace(&mut shape[*axis], fft.output_length()).min(fft.input_length());
        let output = if a.size() == 0 {
            device.zeros(&shape, output_dtype)?
        } else {
            let output = Array::unwritten_along(device, output_dtype, &shape, &a.axis_order())?;
            let input = a.with_layout(a.layout().narrow(*axis, 0, used));
            let input = if input.dtype() == input_dtype { input } else { input.astype(input_dtype)? };
            let order: Dims = (0..a.ndim()).filter(|other| other != axis).chain([*axis]).collect();
            let lines = |array: &Array| array.with_layout(array.layout().select_axes(&order));
            Work::new(Kind::Fft(fft), [lines(&input)], [lines(&output)]).run()?;
            output
        };
        // NumPy keeps float16 where the result is real.
        if a.dtype() == DType::F16 && output_dtype.is_float() { output.astype(DType::F16) } else { Ok(output) }
    }
}
