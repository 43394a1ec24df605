//! The least and the greatest cell of each window, and the grey morphology that is made of them.

use super::filter::{Filter, Footprint, Window, ensure_real, finish, in_passes, sum_dtype};
use crate::array::functions::{add, bitwise_xor, subtract, r#where};
use crate::array::{Array, require};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure, error};
use crate::expr::{Expr, Op};
use crate::layout::Tuple;
use crate::ops::common::named;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extreme {
    Least,
    Greatest,
}

impl Extreme {
    fn of(self, a: &Expr, b: Expr) -> Expr {
        if self == Self::Least { a.minimum(b) } else { a.maximum(b) }
    }

    pub fn op(self) -> Op {
        if self == Self::Least { Op::Minimum } else { Op::Maximum }
    }

    /// The value that every other beats.
    pub fn start(self, dtype: DType) -> Scalar {
        match (dtype.integer_range(), self) {
            (Some((_, greatest)), Self::Least) => Scalar::Int(greatest),
            (Some((least, _)), Self::Greatest) => Scalar::Int(least),
            (None, Self::Least) => f64::INFINITY.into(),
            (None, Self::Greatest) => f64::NEG_INFINITY.into(),
        }
    }
}

/// The same kind of number in at least 32 bits, since narrower ones share words.
pub(super) fn widened(dtype: DType) -> DType {
    match dtype {
        DType::F16 => DType::F32,
        _ if dtype.itemsize() < 4 => DType::I32,
        _ => dtype,
    }
}

/// A dtype that holds both the cells and what the window sees beyond them.
fn cell_dtype(input: DType, window: &Window) -> DType {
    let (dtype, cval) = (widened(input), window.constant().map_or(0.0, |cval| cval.to_complex().re));
    let holds = |(least, greatest): (i128, i128)| cval.fract() == 0.0 && (least..=greatest).contains(&(cval as i128));
    if dtype.integer_range().is_none_or(holds) { dtype } else { DType::F64 }
}

/// A structuring element: which cells count, and how high each is.
#[derive(Clone, Debug)]
pub struct Element {
    footprint: Option<Footprint>,
    heights: Option<Array>,
}

impl Element {
    /// One that is not flat: SciPy's `structure`. With no `footprint`, all its cells count.
    pub fn with_heights(heights: &Array, footprint: Option<&Array>) -> Self {
        Self { footprint: footprint.cloned().map(Footprint::Cells), heights: Some(heights.clone()) }
    }
}

impl From<Footprint> for Element {
    fn from(footprint: Footprint) -> Self {
        Self { footprint: Some(footprint), heights: None }
    }
}

/// Whether the element is turned about its origin, as it is in a dilation.
#[derive(PartialEq)]
enum Facing {
    Forward,
    Reversed,
}

fn extremes(input: &Array, element: &Element, how: &Filter, extreme: Extreme, facing: Facing) -> Result<Array> {
    let output = how.output.unwrap_or(input.dtype());
    ensure_real(input.dtype())?;
    let all = || Footprint::size(element.heights.as_ref().map_or(&[], Array::shape));
    let (mut window, mut cells) = element.footprint.clone().unwrap_or_else(all).window(input, how)?;
    let mut heights = None;
    if let Some(given) = &element.heights {
        ensure_real(given.dtype())?;
        let (own, given) = how.window_of(input, "a structure", given)?;
        let shape = Tuple(given.shape());
        let fits = cells.as_ref().is_none_or(|cells| cells.shape() == given.shape());
        ensure!(fits, Shape, "the footprint must have the structure's shape, {shape}");
        (window, heights) = (own, Some(given));
    }
    if facing == Facing::Reversed {
        let flipped = |array: Option<Array>| array.map(|array| array.flip(..)).transpose();
        (window, cells, heights) = (window.reversed(), flipped(cells)?, flipped(heights)?);
    }
    let nothing = || error!(Value, "the footprint has no cell that is true");
    let cells = cells.map(|cells| require(&cells, &cells.any(..)?, nothing())).transpose()?;
    let totals = match (heights, cells) {
        (None, None) => {
            return in_passes(input, output, window.lines(), |array, line| {
                let dtype = cell_dtype(array.dtype(), &line);
                line.over(array, dtype)?.fold(extreme.start(dtype), dtype, |[total, cell, ..]| extreme.of(&total, cell))
            });
        }
        (None, Some(cells)) => {
            let dtype = cell_dtype(input.dtype(), &window);
            let step = |[total, cell, counts, _]: [Expr; 4]| counts.r#where(extreme.of(&total, cell), &total);
            window.over(input, dtype)?.weights(cells).fold(extreme.start(dtype), dtype, step)?
        }
        (Some(heights), cells) => {
            let dtype = sum_dtype(input.dtype(), output);
            let heights = heights.astype(dtype)?;
            let heights = cells.map_or(Ok(heights.clone()), |cells| r#where(cells, &heights, f64::NAN))?;
            let step = |[total, cell, height, _]: [Expr; 4]| {
                let moved = if extreme == Extreme::Least { cell - &height } else { cell + &height };
                height.isnan().r#where(&total, extreme.of(&total, moved))
            };
            window.over(input, dtype)?.weights(heights).fold(extreme.start(dtype), dtype, step)?
        }
    };
    finish(totals, output)
}

/// The least cell of each window. A NaN wins.
pub fn minimum_filter(input: &Array, footprint: &Footprint, how: &Filter) -> Result<Array> {
    named("minimum_filter", || extremes(input, &footprint.clone().into(), how, Extreme::Least, Facing::Forward))
}

/// The greatest cell of each window. A NaN wins.
pub fn maximum_filter(input: &Array, footprint: &Footprint, how: &Filter) -> Result<Array> {
    named("maximum_filter", || extremes(input, &footprint.clone().into(), how, Extreme::Greatest, Facing::Forward))
}

/// The least of each window's cells less their heights.
pub fn grey_erosion(input: &Array, element: &Element, how: &Filter) -> Result<Array> {
    named("grey_erosion", || extremes(input, element, how, Extreme::Least, Facing::Forward))
}

/// The greatest of each window's cells plus their heights, with the element reversed.
pub fn grey_dilation(input: &Array, element: &Element, how: &Filter) -> Result<Array> {
    named("grey_dilation", || extremes(input, element, how, Extreme::Greatest, Facing::Reversed))
}

/// An erosion and then a dilation.
pub fn grey_opening(input: &Array, element: &Element, how: &Filter) -> Result<Array> {
    grey_dilation(&grey_erosion(input, element, &how.clone().output(None))?, element, how)
}

/// A dilation and then an erosion.
pub fn grey_closing(input: &Array, element: &Element, how: &Filter) -> Result<Array> {
    grey_erosion(&grey_dilation(input, element, &how.clone().output(None))?, element, how)
}

fn difference(a: &Array, b: &Array, output: DType) -> Result<Array> {
    finish(
        if (a.dtype(), b.dtype()) == (DType::Bool, DType::Bool) { bitwise_xor(a, b) } else { subtract(a, b) }?,
        output,
    )
}

/// The dilation less the erosion.
pub fn morphological_gradient(input: &Array, element: &Element, how: &Filter) -> Result<Array> {
    let eroded = grey_erosion(input, element, how)?;
    difference(&grey_dilation(input, element, &how.clone().output(None))?, &eroded, eroded.dtype())
}

/// The dilation plus the erosion, less twice the input.
pub fn morphological_laplace(input: &Array, element: &Element, how: &Filter) -> Result<Array> {
    let eroded = grey_erosion(input, element, how)?;
    let sum = add(grey_dilation(input, element, &how.clone().output(None))?, &eroded)?;
    finish(subtract(subtract(sum, input)?, input)?, eroded.dtype())
}

/// The input less its opening.
pub fn white_tophat(input: &Array, element: &Element, how: &Filter) -> Result<Array> {
    let opened = grey_opening(input, element, how)?;
    difference(input, &opened, opened.dtype())
}

/// The closing less the input.
pub fn black_tophat(input: &Array, element: &Element, how: &Filter) -> Result<Array> {
    let closed = grey_closing(input, element, how)?;
    difference(&closed, input, closed.dtype())
}
