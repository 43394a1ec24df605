//! Binary morphology.

use super::components::Components;
use super::filter::{Filter, Mode, Span, Window, ensure_real};
use super::grey::Extreme;
use crate::array::functions::{
    bitwise_and, bitwise_left_shift, bitwise_right_shift, logical_and, logical_not, logical_or, not_equal, r#where,
};
use crate::array::{Array, Input, compose};
use crate::device::{Device, block_on};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure, error};
use crate::ix;
use crate::layout::{Axes, MAX_RANK, Order, Tuple};
use crate::ops::PadMode;
use crate::ops::common::narrow;

/// 3 to this power is the largest such window.
const MAX_STRUCTURE_RANK: usize = 15;
/// The steps between two readbacks, when repeating until nothing changes.
const STEPS_PER_CHECK: usize = 16;
const WORD_BITS: usize = 32;
/// More steps at once would spend most of their work on the overlap of the strips.
const MAX_STEPS_IN_STRIPS: usize = 32;

/// Bools of length 3 along each of `rank` axes, which are true up to `connectivity` steps from the centre.
pub fn generate_binary_structure(device: &Device, rank: usize, connectivity: usize) -> Result<Array> {
    ensure!(rank <= MAX_STRUCTURE_RANK, Value, "a structure has at most {MAX_STRUCTURE_RANK} axes, not {rank}");
    let steps = |cell: usize| (0..rank as u32).filter(|&axis| cell / 3usize.pow(axis) % 3 != 1).count();
    let cells: Vec<_> = (0..3usize.pow(rank as u32)).map(|cell| steps(cell) <= connectivity.max(1)).collect();
    device.array(&cells, &vec![3; rank])
}

/// The keywords of binary morphology. By default it takes one step, to the neighbours that share a face.
#[derive(Clone, Debug)]
#[must_use]
pub struct Binary {
    structure: Option<Array>,
    iterations: usize,
    mask: Option<Array>,
    filter: Filter,
}

impl Default for Binary {
    fn default() -> Self {
        Self { structure: None, iterations: 1, mask: None, filter: Filter::default().mode(&[Mode::Constant]) }
    }
}

impl Binary {
    /// The neighbours are its cells that are not zero.
    pub fn structure(self, structure: impl Into<Option<Array>>) -> Self {
        Self { structure: structure.into(), ..self }
    }

    /// How many steps to take. With 0 it goes on until nothing changes, and waits for the device.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// Only the cells where this is not zero may change.
    pub fn mask(self, mask: impl Into<Option<Array>>) -> Self {
        Self { mask: mask.into(), ..self }
    }

    /// What lies beyond the edges.
    pub fn border_value(self, value: bool) -> Self {
        Self { filter: self.filter.cval(i32::from(value)), ..self }
    }

    /// See [`Filter::origin`].
    pub fn origin(self, origin: &[isize]) -> Self {
        Self { filter: self.filter.origin(origin), ..self }
    }

    /// The axes to work along, in place of all.
    pub fn axes(self, axes: impl Into<Axes>) -> Self {
        Self { filter: self.filter.axes(axes), ..self }
    }
}

/// One erosion or dilation.
struct Step {
    extreme: Extreme,
    window: Window,
    structure: Array,
    mask: Option<Array>,
}

impl Step {
    fn new(input: &Array, how: &Binary, extreme: Extreme) -> Result<Self> {
        ensure_real(input.dtype())?;
        let by_faces = || generate_binary_structure(input.device(), how.filter.axes.as_listed(input.ndim())?.len(), 1);
        let structure = how.structure.as_ref().map_or_else(by_faces, |given| given.astype(DType::Bool))?;
        let (mut window, mut structure) = how.filter.window_of(input, "a structure", &structure)?;
        if extreme == Extreme::Greatest {
            (window, structure) = (window.reversed(), structure.flip(..)?.copy_in(Order::C)?);
        }
        let shape = how.mask.as_ref().unwrap_or(input).shape();
        ensure!(shape == input.shape(), Shape, "the mask has shape {}, not {}", Tuple(shape), Tuple(input.shape()));
        let mask = how.mask.as_ref().map(|mask| mask.astype(DType::Bool)).transpose()?;
        Ok(Self { extreme, window, structure, mask })
    }

    /// Takes `count` steps in every bit of uint32 words, of which only the `free` bits may change.
    fn take_in_bits(&self, words: Array, free: Option<&Array>, count: usize) -> Result<Array> {
        let every_bit = |is_set: bool| Scalar::from(if is_set { u32::MAX } else { 0 });
        let (window, erodes) = (
            Window { cval: every_bit(!self.window.cval.is_zero()), ..self.window.clone() },
            self.extreme == Extreme::Least,
        );
        (0..count).try_fold(words, |words, _| {
            let windows = window.over(&words, DType::U32)?.weights(self.structure.clone());
            let next = windows.fold(every_bit(erodes), DType::U32, |[total, cell, counts, _]| {
                counts.r#where(if erodes { &total & cell } else { &total | cell }, &total)
            })?;
            let Some(free) = free else { return Ok(next) };
            compose(words.device(), [&next, &words, free].map(Input::from), None, |[next, last, free]| {
                (next & &free) | (last & !free)
            })
        })
    }

    fn take(&self, cells: &Array) -> Result<Array> {
        let free = self.mask.as_ref().map(|mask| mask.astype(DType::U32)).transpose()?;
        bitwise_and(self.take_in_bits(cells.astype(DType::U32)?, free.as_ref(), 1)?, 1)?.astype(DType::Bool)
    }

    /// Cuts the longest axis into a strip for each bit of a word, and takes the steps in all strips at once. They overlap by
    /// as far as the steps reach, so what a strip gets wrong at its ends is dropped.
    fn take_in_strips(&self, cells: &Array, count: usize) -> Result<Array> {
        let (device, rank) = (cells.device(), cells.ndim());
        let axis = (0..rank).max_by_key(|&axis| cells.shape()[axis]).unwrap_or_default();
        let margins = self.window.spans.iter().find(|span| span.axis == axis).map_or((0, 0), |span| span.margins);
        let (length, before, after) = (cells.shape()[axis], count * margins.0, count * margins.1);
        let height = length.div_ceil(WORD_BITS);
        let line: Vec<_> = (0..=rank).map(|other| if other == axis { WORD_BITS } else { 1 }).collect();
        let bits = device.arange(0, WORD_BITS as i64, 1, DType::U32)?.reshape(&line)?;
        let packed = |cells: &Array, beyond: Scalar| {
            let mut widths = vec![(0, 0); rank];
            widths[axis] = (before, height * WORD_BITS - length + after);
            let padded = cells.astype(DType::U32)?.pad(&widths, PadMode::Constant(beyond))?;
            let mut strips = padded.eval()?.layout().narrow(axis, 0, before + height + after);
            strips.insert_axis(axis, WORD_BITS, strips.strides[axis] * height as isize);
            bitwise_left_shift(padded.with_layout(strips), &bits)?.sum_as(axis as isize, DType::U32)?.eval().cloned()
        };
        let free = packed(&self.room(cells)?, 0.into())?;
        let words = self.take_in_bits(packed(cells, self.window.cval)?, Some(&free), count)?;
        let words = narrow(words.eval()?, axis, before, height).expand_dims(&[axis as isize])?;
        let mut shape = cells.shape().to_vec();
        shape[axis] = height * WORD_BITS;
        let strips = bitwise_and(bitwise_right_shift(words, bits)?, 1)?.copy_in(Order::C)?;
        narrow(&strips.reshape(&shape)?, axis, 0, length).astype(DType::Bool)
    }

    fn take_several(&self, mut cells: Array, mut count: usize) -> Result<Array> {
        // Strips must be neither much wider for their overlap, nor too few to repay the packing.
        let (longest, reach) =
            (cells.shape().iter().max().unwrap_or(&0), self.window.spans.iter().map(Span::length).max());
        let most =
            if cells.ndim() < MAX_RANK { (longest / 4 / reach.unwrap_or(1)).min(MAX_STEPS_IN_STRIPS) } else { 0 };
        while count > 0 {
            let steps = if count.min(most) > 2 { count.min(most) } else { 1 };
            cells = if steps > 1 { self.take_in_strips(&cells, steps) } else { self.take(&cells) }?;
            count -= steps;
        }
        Ok(cells)
    }

    /// The cells that may change.
    fn room(&self, cells: &Array) -> Result<Array> {
        self.mask.clone().map_or_else(|| cells.device().ones(cells.shape(), DType::Bool), Ok)
    }

    /// Its structure with length 3 along every axis, if repeating it floods the components of that structure.
    async fn connectivity(&self) -> Result<Option<Vec<bool>>> {
        let is_centred = self.window.spans.iter().all(|span| matches!(span.margins, (0, 0) | (1, 1)));
        if self.extreme == Extreme::Least || !is_centred || !(1..=6).contains(&self.structure.ndim()) {
            return Ok(None);
        }
        let widths: Vec<_> =
            self.structure.shape().iter().map(|&length| if length == 1 { (1, 1) } else { (0, 0) }).collect();
        let cells = self.structure.pad(&widths, PadMode::Constant(false.into()))?.read::<bool>()?.await?;
        Ok((cells[cells.len() / 2] && cells.iter().eq(cells.iter().rev())).then_some(cells))
    }

    async fn settle(&self, mut cells: Array) -> Result<Array> {
        let (device, room) = (cells.device().clone(), self.room(&cells)?);
        // With the rim that labelling adds.
        let bytes = cells.shape().iter().map(|&length| length as f64 + 1.0).product::<f64>() * 4.0;
        if let Some(structure) = self.connectivity().await?.filter(|_| bytes <= device.limits().max_binding_size as f64)
        {
            // However winding a component is, it fills if one step reaches it.
            let (reached, components) = (self.take(&cells)?, Components::find(&room, &structure).await?);
            let (keys, is_filled) = (components.keys(), device.zeros(&[components.bound()], DType::I32)?);
            is_filled.set_async(&ix![&r#where(&reached, &keys, 0)?], 1.into()).await?;
            return logical_or(reached, logical_and(room, is_filled.take(&keys, 0)?)?);
        }
        // Unless it cycles, each step changes some cell for good.
        for _ in 0..=cells.size() / STEPS_PER_CHECK + 1 {
            let before = self.take_several(cells, STEPS_PER_CHECK - 1)?;
            cells = self.take(&before)?;
            if !not_equal(&before, &cells)?.any(..)?.read::<bool>()?.await?[0] {
                return Ok(cells);
            }
        }
        Err(error!(Value, "repeating this structure never settles; give a number of iterations"))
    }
}

async fn repeat(name: &str, input: &Array, how: &Binary, extreme: Extreme) -> Result<Array> {
    let result = async {
        let (step, cells) = (Step::new(input, how, extreme)?, input.astype(DType::Bool)?);
        match how.iterations {
            _ if input.size() == 0 => Ok(cells),
            0 => step.settle(cells).await,
            count => step.take_several(cells, count),
        }
    };
    result.await.map_err(|error| error.during(name))
}

/// Gives each function of an input and its keywords a form that blocks.
macro_rules! operations {
    ($($(#[doc = $doc:literal])+ $name:ident, $future:ident: |$input:ident, $how:ident| $body:expr;)*) => {$(
        $(#[doc = $doc])+
        pub fn $name(input: &Array, how: &Binary) -> Result<Array> {
            block_on($future(input, how))
        }

        #[doc = concat!("[`", stringify!($name), "`], without blocking.")]
        pub async fn $future($input: &Array, $how: &Binary) -> Result<Array> {
            $body.await
        }
    )*};
}

operations! {
    /// True where all the structure's cells are.
    binary_erosion, binary_erosion_async: |input, how| repeat("binary_erosion", input, how, Extreme::Least);

    /// True where any cell of the reversed structure is.
    binary_dilation, binary_dilation_async: |input, how| repeat("binary_dilation", input, how, Extreme::Greatest);

    /// An erosion and then a dilation.
    binary_opening, binary_opening_async: |input, how| binary_dilation_async(&binary_erosion_async(input, how).await?, how);

    /// A dilation and then an erosion.
    binary_closing, binary_closing_async: |input, how| binary_erosion_async(&binary_dilation_async(input, how).await?, how);

    /// Dilates inside the mask until nothing changes. It waits for the device.
    binary_propagation, binary_propagation_async: |input, how|
        repeat("binary_propagation", input, &how.clone().iterations(0), Extreme::Greatest);

    /// Sets the cells that the background cannot reach from the edges. It waits for the device.
    binary_fill_holes, binary_fill_holes_async: |input, how| async {
        let flood = how.clone().iterations(0).mask(logical_not(input)?).border_value(true);
        logical_not(repeat("binary_fill_holes", &input.zeros_like(DType::Bool)?, &flood, Extreme::Greatest).await?)
    };
}
