//! Connected components.

use super::binary::generate_binary_structure;
use super::filter::ensure_real;
use crate::array::{Array, Input, compose};
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::{Layout, Order, Tuple};
use crate::ops::common::narrow;
use crate::ops::{Cumulative, PadMode};
use crate::work::image::{Image, Stage};
use crate::work::{Kind, Work};

/// Each earlier neighbour is a part of the shader. A full structure of rank 6 has this many.
const MAX_NEIGHBOURS: usize = 364;

/// The components of the cells that are not zero.
pub(super) struct Components {
    /// For each cell of a copy with a rim before each axis, where its component starts in that copy, or 0.
    starts: Array,
}

impl Components {
    /// `structure` has the cells of a symmetric array of length 3 along each axis.
    pub async fn find(input: &Array, structure: &[bool]) -> Result<Self> {
        let (device, rank) = (input.device(), input.ndim());
        // The rim lets a neighbour be a fixed distance back, with no test for an edge.
        let cells = input.astype(DType::Bool)?.astype(DType::U32)?.as_contiguous(Order::C)?;
        let starts = cells.pad(&[(1, 0)], PadMode::Constant(0.into()))?.as_contiguous(Order::C)?;
        let (bytes, most) = (starts.nbytes() as u64, device.limits().max_binding_size);
        ensure!(bytes <= most, Limit, "labelling takes {bytes} bytes in one binding, but the device binds only {most}");
        let pitches = Layout::contiguous(starts.shape(), Order::C).strides;
        let distance = |cell: usize| {
            let step = |axis: usize| 1 - (cell / 3usize.pow((rank - 1 - axis) as u32) % 3) as isize;
            (0..rank).map(|axis| step(axis) * pitches[axis]).sum::<isize>() as u32
        };
        let distances: Vec<_> = (0..structure.len() / 2).filter(|&cell| structure[cell]).map(distance).collect();
        let count = 2 * distances.len();
        ensure!(
            distances.len() <= MAX_NEIGHBOURS,
            Value,
            "a cell has {count} neighbours, but the limit is {}",
            2 * MAX_NEIGHBOURS
        );

        let (parents, unfinished) = (starts.eval()?.reshape(&[-1])?, device.zeros(&[1], DType::U32)?);
        let run = |stage| {
            Work::new(Kind::Image(&Image::Forest { stage, distances: &distances }), [], [&parents, &unfinished]).run()
        };
        run(Stage::Link)?;
        run(Stage::Flatten)?;
        loop {
            unfinished.assign(0)?;
            run(Stage::Merge)?;
            run(Stage::Flatten)?;
            if unfinished.read::<u32>()?.await?[0] == 0 {
                return Ok(Self { starts });
            }
        }
    }

    /// For each of the input's cells, a number below [`bound`](Self::bound) that only its component has, or 0.
    pub fn keys(&self) -> Array {
        let without_rim = |array: Array, axis: usize| narrow(&array, axis, 1, array.shape()[axis] - 1);
        (0..self.starts.ndim()).fold(self.starts.clone(), without_rim)
    }

    pub fn bound(&self) -> usize {
        self.starts.size()
    }

    /// For each key, how many components have started by then.
    fn numbers(&self) -> Result<Array> {
        let starts = self.starts.reshape(&[-1])?;
        let inputs = [(&starts).into(), Input::Positions(Layout::contiguous(starts.shape(), Order::C))];
        let is_first = compose(starts.device(), inputs, None, |[start, place]| {
            start.equal(place.astype(DType::U32)) & start.not_equal(0)
        })?;
        is_first.cumulative_sum(Cumulative::along(0).dtype(DType::I32))
    }
}

/// Numbers the connected components of the cells that are not zero, from 1 and in the C order of their first cells, and
/// tells how many there are. The labels are int32 unless `output` says otherwise. It waits for the device.
///
/// `structure` tells which neighbours are connected: by default, those that share a face.
pub fn label(input: &Array, structure: Option<&Array>, output: Option<DType>) -> Result<(Array, usize)> {
    block_on(label_async(input, structure, output))
}

/// [`label`], without blocking.
pub async fn label_async(input: &Array, structure: Option<&Array>, output: Option<DType>) -> Result<(Array, usize)> {
    let result = async {
        let (device, rank, output) = (input.device(), input.ndim(), output.unwrap_or(DType::I32));
        ensure_real(input.dtype())?;
        let structure =
            structure.map_or_else(|| generate_binary_structure(device, rank, 1), |given| given.astype(DType::Bool))?;
        let (shape, fits) = (Tuple(structure.shape()), structure.shape() == vec![3; rank]);
        ensure!(fits, Shape, "the structure must have {rank} axes of length 3, but has shape {shape}");
        let cells = structure.read::<bool>()?.await?;
        ensure!(cells.iter().eq(cells.iter().rev()), Value, "the structure must be symmetric about its centre");
        let (labels, count) = if rank == 0 || input.size() == 0 {
            let labels = input.astype(DType::Bool)?;
            (labels.clone(), labels.sum_as(.., DType::I32)?)
        } else {
            let components = Components::find(input, &cells).await?;
            let numbers = components.numbers()?;
            (numbers.take(&components.keys(), 0)?, narrow(&numbers, 0, numbers.size() - 1, 1))
        };
        let count = count.read::<i32>()?.await?[0];
        let greatest = match output.real() {
            DType::Bool => 1,
            DType::F16 => 1 << 11,
            DType::F32 => 1 << 24,
            other => other.integer_range().map_or(i128::MAX, |range| range.1),
        };
        ensure!(i128::from(count) <= greatest, Overflow, "{output} cannot hold {count} labels");
        Ok((labels.astype(output)?.eval()?.clone(), count as usize))
    };
    result.await.map_err(|error: crate::Error| error.during("label"))
}
