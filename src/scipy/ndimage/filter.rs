//! What the filters share: their keywords, their windows, and what lies beyond an array's edges.

use crate::array::Array;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::layout::{Axes, Dims, Order, Tuple};
use crate::ops::PadMode;
use crate::scipy::fold::Windows;

/// A larger window is far more likely to be a mistake than to be worth the wait.
pub(super) const MAX_WINDOW: usize = 1 << 24;

/// What lies beyond an edge. The examples extend `a b c` to the left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// A mirror at the edge: `c b a | a b c`. SciPy also calls it `grid-mirror`.
    Reflect,
    /// A mirror on the last cell: `b c b | a b c`.
    Mirror,
    /// The cell at the edge: `a a a | a b c`.
    Nearest,
    /// The value `cval`: `k k k | a b c`.
    GridConstant,
    /// The other end: `a b c | a b c`.
    GridWrap,
    /// As `GridConstant`, except that nothing is interpolated beyond the last cell.
    Constant,
    /// As `GridWrap`, except that interpolation takes the first and the last cell to be at one place.
    Wrap,
}

impl Mode {
    pub(super) fn padding(self, cval: Scalar) -> PadMode {
        match self {
            Self::Reflect => PadMode::Symmetric,
            Self::Mirror => PadMode::Reflect,
            Self::Nearest => PadMode::Edge,
            Self::Constant | Self::GridConstant => PadMode::Constant(cval),
            Self::Wrap | Self::GridWrap => PadMode::Wrap,
        }
    }
}

/// The keywords of a filter. By default it reflects at the edges, and keeps the input's dtype.
#[derive(Clone, Debug)]
#[must_use]
pub struct Filter {
    pub(super) output: Option<DType>,
    pub(super) modes: Vec<Mode>,
    pub(super) cval: Scalar,
    pub(super) origin: Vec<isize>,
    pub(super) axes: Axes,
}

impl Default for Filter {
    fn default() -> Self {
        Self { output: None, modes: vec![Mode::Reflect], cval: 0.into(), origin: vec![0], axes: Axes::default() }
    }
}

impl Filter {
    /// The result's dtype. A filter that takes one axis at a time casts to it after each.
    pub fn output(self, dtype: impl Into<Option<DType>>) -> Self {
        Self { output: dtype.into(), ..self }
    }

    /// What lies beyond the edges of each axis.
    pub fn mode(self, modes: &[Mode]) -> Self {
        Self { modes: modes.into(), ..self }
    }

    /// The value of the constant modes.
    pub fn cval(self, cval: impl Into<Scalar>) -> Self {
        Self { cval: cval.into(), ..self }
    }

    /// How far the window is moved towards lower indices along each axis.
    pub fn origin(self, origin: &[isize]) -> Self {
        Self { origin: origin.into(), ..self }
    }

    /// The axes to filter along, in place of all.
    pub fn axes(self, axes: impl Into<Axes>) -> Self {
        Self { axes: axes.into(), ..self }
    }

    /// The window with these lengths along its axes.
    pub(super) fn window(&self, rank: usize, lengths: &[usize]) -> Result<Window> {
        let axes = self.axes.as_listed(rank)?;
        let (lengths, modes) =
            (for_each_axis("size", lengths, axes.len())?, for_each_axis("mode", &self.modes, axes.len())?);
        let origins = for_each_axis("origin", &self.origin, axes.len())?;
        let span = |n: usize| Span::new(axes[n], lengths[n], origins[n], modes[n]);
        Ok(Window { spans: (0..axes.len()).map(span).collect::<Result<_>>()?, cval: self.cval })
    }

    /// The window that `cells` fill, and those with the input's rank. As in SciPy, their axes are the filter's in
    /// ascending order.
    pub(super) fn window_of(&self, input: &Array, name: &str, cells: &Array) -> Result<(Window, Array)> {
        let (axes, shape) = (self.axes.as_listed(input.ndim())?, Tuple(cells.shape()));
        input.device().ensure_same(cells.device())?;
        ensure!(cells.ndim() == axes.len(), Shape, "{name} of shape {shape} cannot filter along {} axes", axes.len());
        ensure!(cells.size() > 0, Shape, "{name} of shape {shape} has no elements");
        let length = |axis: &usize| cells.shape()[axes.iter().filter(|&other| other < axis).count()];
        let window = self.window(input.ndim(), &axes.iter().map(length).collect::<Dims>())?;
        let cells = cells.reshape(&window.shape(input.ndim()))?;
        Ok((window, cells))
    }
}

/// The cells that a filter looks at.
#[derive(Clone, Debug)]
pub enum Footprint {
    /// A box with this length along each axis.
    Size(Vec<usize>),
    /// Those that are not zero.
    Cells(Array),
}

impl Footprint {
    /// A box with this length along each axis.
    pub fn size(lengths: &[usize]) -> Self {
        Self::Size(lengths.into())
    }

    /// Its window, and unless it is a box, bools that tell which cells count.
    pub(super) fn window(&self, input: &Array, how: &Filter) -> Result<(Window, Option<Array>)> {
        match self {
            Self::Size(lengths) => Ok((how.window(input.ndim(), lengths)?, None)),
            Self::Cells(cells) => {
                let (window, cells) = how.window_of(input, "a footprint", cells)?;
                Ok((window, Some(cells.astype(DType::Bool)?)))
            }
        }
    }
}

/// A list with a value for each of `count` axes, from one that has so many, or one for all.
pub(super) fn for_each_axis<T: Clone>(name: &str, given: &[T], count: usize) -> Result<Vec<T>> {
    ensure!(given.len() == 1 || given.len() == count, Shape, "{name} has {} values for {count} axes", given.len());
    Ok(given.iter().cycle().take(count).cloned().collect())
}

/// A window along one axis.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub axis: usize,
    /// How many of its cells lie before the one that it is for, and how many after.
    pub margins: (usize, usize),
    pub mode: Mode,
}

impl Span {
    pub fn new(axis: usize, length: usize, origin: isize, mode: Mode) -> Result<Self> {
        ensure!(
            (1..=MAX_WINDOW).contains(&length),
            Value,
            "a window's length must be from 1 to {MAX_WINDOW}, not {length}"
        );
        let before = origin.saturating_add(length as isize / 2);
        ensure!(
            (0..length as isize).contains(&before),
            Value,
            "origin {origin} lies outside a window of length {length}"
        );
        Ok(Self { axis, margins: (before as usize, length - 1 - before as usize), mode })
    }

    pub fn length(&self) -> usize {
        self.margins.0 + 1 + self.margins.1
    }
}

#[derive(Clone)]
pub(super) struct Window {
    pub spans: Vec<Span>,
    pub cval: Scalar,
}

impl Window {
    pub fn line(span: Span, cval: Scalar) -> Self {
        Self { spans: vec![span], cval }
    }

    /// The lines that a separable filter takes in turn.
    pub fn lines(&self) -> impl Iterator<Item = Window> {
        self.spans.iter().filter(|span| span.length() > 1).map(|&span| Self::line(span, self.cval))
    }

    pub fn shape(&self, rank: usize) -> Dims {
        (0..rank).map(|axis| self.spans.iter().find(|span| span.axis == axis).map_or(1, Span::length)).collect()
    }

    /// Turned about the cell that it is for, as in a convolution or a dilation.
    pub fn reversed(mut self) -> Self {
        self.spans.iter_mut().for_each(|span| span.margins = (span.margins.1, span.margins.0));
        self
    }

    /// The constant that it may see.
    pub fn constant(&self) -> Option<Scalar> {
        self.spans.iter().any(|span| matches!(span.mode, Mode::Constant | Mode::GridConstant)).then_some(self.cval)
    }

    /// What it is slid over.
    pub fn extend(&self, input: &Array, dtype: DType) -> Result<Array> {
        let size = self.spans.iter().map(Span::length).fold(1, usize::saturating_mul);
        ensure!(size <= MAX_WINDOW, Value, "a window has at most {MAX_WINDOW} cells, not {size}");
        self.pad(input, dtype)
    }

    /// A C-ordered copy of this dtype, with the margins that the window reaches into.
    pub fn pad(&self, input: &Array, dtype: DType) -> Result<Array> {
        let mut field = input.astype(dtype)?.as_contiguous(Order::C)?;
        for alike in self.spans.chunk_by(|a, b| a.mode == b.mode) {
            let mut widths = vec![(0, 0); input.ndim()];
            alike.iter().for_each(|span| widths[span.axis] = span.margins);
            // No window of an empty array is read.
            let mode = if input.size() == 0 { PadMode::Constant(0.into()) } else { alike[0].mode.padding(self.cval) };
            field = field.pad(&widths, mode)?;
        }
        Ok(field)
    }

    /// The window around each element, with cells of this dtype.
    pub fn over(&self, input: &Array, dtype: DType) -> Result<Windows> {
        Ok(Windows::new(self.extend(input, dtype)?, &self.shape(input.ndim())))
    }
}

pub(super) fn ensure_real(dtype: DType) -> Result<()> {
    ensure!(!dtype.is_complex(), DType, "not defined for {dtype}");
    Ok(())
}

/// The dtype of sums from `input` to `output`: single precision if both have at most that, and otherwise double.
pub(super) fn sum_dtype(input: DType, output: DType) -> DType {
    let is_single = |dtype: DType| matches!(dtype, DType::F16 | DType::F32 | DType::C64);
    let real = if is_single(input) && is_single(output) { DType::F32 } else { DType::F64 };
    if input.is_complex() { real.promote(DType::C64) } else { real }
}

/// A new array, cast as C does it: even to a bool, a fraction is dropped first.
pub(super) fn cast(values: &Array, dtype: DType) -> Result<Array> {
    if dtype == DType::Bool && values.dtype().is_float() {
        return values.astype(DType::U8)?.astype(dtype);
    }
    values.astype(dtype)
}

/// [`cast`], for a result that nothing else holds.
pub(super) fn finish(values: Array, dtype: DType) -> Result<Array> {
    if values.dtype() == dtype { Ok(values) } else { cast(&values, dtype) }
}

/// Applies `pass` for each step in turn, and casts after each.
pub(super) fn in_passes<T>(
    input: &Array,
    output: DType,
    steps: impl IntoIterator<Item = T>,
    pass: impl Fn(&Array, T) -> Result<Array>,
) -> Result<Array> {
    let mut result = None;
    for step in steps {
        result = Some(finish(pass(result.as_ref().unwrap_or(input), step)?, output)?);
    }
    result.map_or_else(|| input.astype(output), Ok)
}
