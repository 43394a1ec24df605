//! Runs a user's WGSL. It may touch any element of any array, so each is bound whole and only the launch is cut.

mod shader;

use std::ops::Range;
use std::sync::Arc;

use super::indexing::volume;
use super::{Region, map};
use crate::device::{Binding, Device, Dispatch, Pipeline, Recorder, Touch, Usage};
use crate::dtype::DType;
use crate::error::{Error, Result, ensure, error};
use crate::expr::RunScalar;
use crate::layout::{Excess, Order, SplitBox, Tuple};
use shader::Raw;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Input,
    Output,
    Atomic,
}

/// All that the user says about a kernel before launching it.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Signature {
    pub source: Arc<str>,
    pub arrays: Vec<(String, Role)>,
    pub parameters: Vec<(String, DType)>,
    pub contiguous: bool,
    pub workgroup: Option<[u32; 3]>,
}

impl Signature {
    fn kernel(&self, arrays: Vec<(DType, usize)>, device: &Device) -> Result<Raw<'_>> {
        let (count, most) = (arrays.len(), device.limits().max_bindings as usize - 1);
        ensure!(count <= most, Limit, "there are {count} arrays, but a kernel on this device can have only {most}");
        Ok(Raw { signature: self, arrays, workgroup_size: device.tuning().workgroup_size })
    }

    /// Compiles it for arrays of these dtypes and ranks, and launches nothing.
    pub fn compile(&self, arrays: Vec<(DType, usize)>, device: &Device) -> Result<Pipeline> {
        self.grid(&[0; 3], device)?;
        self.kernel(arrays, device)?.compile(&mut device.record())
    }

    /// One for each array, and last the cut loop: the highest wins, and a cut loop may go on to make bad indices.
    fn faults(&self, regions: &[&Region]) -> Vec<Error> {
        let out_of_range = |((name, _), region): (&(String, Role), &&Region)| {
            error!(
                Index,
                "raw kernel: an index is out of bounds for `{name}` with shape {}",
                Tuple(&region.layout.shape)
            )
        };
        let cut_short = error!(
            Shader,
            "raw kernel: the driver cut a loop short, as some do after 65,535 iterations in one invocation; \
             spread the work over more invocations or launches"
        );
        self.arrays.iter().zip(regions).map(out_of_range).chain([cut_short]).collect()
    }

    /// The launch's size, and how many workgroups (if their shape is fixed) or invocations that is along each axis.
    fn grid(&self, size: &[usize], device: &Device) -> Result<([u32; 3], [usize; 3])> {
        ensure!((1..=3).contains(&size.len()), Value, "a launch has one to three sizes, not {}", size.len());
        let fits = size.iter().all(|&extent| u32::try_from(extent).is_ok());
        ensure!(fits, Limit, "the launch size {} exceeds {} along an axis", Tuple(size), u32::MAX);
        let padded: [u32; 3] = std::array::from_fn(|axis| size.get(axis).map_or(1, |&extent| extent as u32));
        let cell = self.workgroup.unwrap_or([1; 3]);
        let (count, most) = (cell.into_iter().fold(1, u32::saturating_mul), device.limits().max_workgroup_size);
        ensure!((1..=most).contains(&count), Limit, "a workgroup has 1 to {most} invocations, not {}", Tuple(&cell));
        let is_whole = (0..3).all(|axis| padded[axis].is_multiple_of(cell[axis]));
        ensure!(is_whole, Value, "the launch size {} is no multiple of the workgroup, {}", Tuple(size), Tuple(&cell));
        Ok((padded, std::array::from_fn(|axis| (padded[axis] / cell[axis]) as usize)))
    }
}

/// The bytes to bind for a region that isn't empty.
fn window(region: &Region, device: &Device) -> Range<u64> {
    let ((low, high), itemsize) = (region.layout.bounds(), region.dtype.itemsize() as u64);
    let start = low as u64 * itemsize;
    start - start % device.limits().binding_alignment..((high as u64 + 1) * itemsize).next_multiple_of(4)
}

/// Whether the kernel can use a region where it lies. If not it uses a C-ordered copy, which must fit a binding.
fn is_usable(name: &str, region: &Region, packed: bool, device: &Device) -> Result<bool> {
    let (size, limit) = (region.layout.size(), device.limits().max_binding_size);
    if size == 0 {
        return Ok(false);
    }
    ensure!(size <= u32::MAX as usize, Limit, "`{name}` has {size} elements, but WGSL counts to {}", u32::MAX);
    let (bytes, itemsize) = (window(region, device), region.dtype.itemsize() as u64);
    let is_packed = region.layout.is_contiguous(Order::C) && bytes.start == region.layout.offset as u64 * itemsize;
    let usable = bytes.end - bytes.start <= limit && (is_packed || !packed);
    let needed = size as u64 * itemsize;
    ensure!(
        usable || needed <= limit,
        Limit,
        "`{name}` takes {needed} bytes, but a kernel on this device can see only {limit} of an array; launch over slices"
    );
    Ok(usable)
}

/// Runs the kernel over `size`. No output shares memory with another region.
pub(crate) fn run(
    recorder: &mut Recorder,
    signature: &Signature,
    (regions, scalars): (&[&Region], &[RunScalar]),
    size: &[usize],
    work: u64,
) -> Result<()> {
    let device = recorder.device();
    let kernel =
        signature.kernel(regions.iter().map(|region| (region.dtype, region.layout.rank())).collect(), device)?;
    let (size, cells) = signature.grid(size, device)?;
    let pipeline = kernel.compile(recorder)?;

    let mut bound = Vec::new();
    let mut copied_outputs = Vec::new();
    for ((name, role), &region) in signature.arrays.iter().zip(regions) {
        if is_usable(name, region, kernel.is_packed(*role), device)? {
            bound.push(region.clone());
            continue;
        }
        let copy = Region::allocate(recorder, region.dtype, &region.layout.shape)?;
        map::copy(recorder, region, &copy)?;
        copied_outputs.extend((*role != Role::Input).then(|| (copy.clone(), region)));
        bound.push(copy);
    }
    if cells.contains(&0) {
        return Ok(());
    }

    let (mut bindings, mut touches, mut words) = (Vec::new(), Vec::new(), size.to_vec());
    for ((_, role), region) in signature.arrays.iter().zip(&bound) {
        let (layout, itemsize) = (&region.layout, region.dtype.itemsize() as u64);
        let bytes = if layout.size() == 0 { 0..itemsize.max(4) } else { window(region, device) };
        words.extend([(layout.offset as u64 - bytes.start / itemsize) as u32, layout.size() as u32]);
        // Negative strides wrap, and so do the shader's sums.
        words
            .extend(layout.shape.iter().zip(&layout.strides).flat_map(|(&extent, &step)| [extent as u32, step as u32]));
        bindings.extend(region.buffer().map(|buffer| Binding { buffer, bytes, writes: *role != Role::Input }));
        // The user's code may read its outputs too.
        for &usage in &[Usage::Reads, Usage::Writes][..1 + usize::from(*role != Role::Input)] {
            touches.extend(region.buffer().map(|buffer| Touch { buffer, bytes: region.bytes(), usage }));
        }
    }
    words.extend(scalars.iter().flat_map(|scalar| &scalar.bits[..scalar.dtype.itemsize().div_ceil(4)]));

    let (cells_per_group, cell_size) = match signature.workgroup {
        Some(shape) => (1, shape.iter().product()),
        None => (kernel.workgroup_size, 1),
    };
    let workgroups = |extents: &[usize]| (volume(extents) / cells_per_group as f64).ceil();
    let work = |extents: &[usize]| volume(extents) * f64::from(cell_size) * work as f64;
    let limits = device.limits();
    let excess = |extents: &[usize]| match workgroups(extents) {
        count if count > limits.max_workgroups.into() => Some(Excess::Workgroups),
        count if device.would_overrun(&pipeline, work(extents), count as usize) => Some(Excess::Work),
        count => (count > 1.0 && work(extents) > limits.max_submission_work as f64).then_some(Excess::Work),
    };
    let split = SplitBox { extents: &[cells[2], cells[1], cells[0]], granules: &[1; 3], parallel_rank: 3 };
    let piece_size = split.fit(&[], &excess).ok_or_else(|| error!(Limit, "no part of the launch fits the device"))?;
    let faults = signature.faults(regions);
    for piece in split.pieces(&piece_size) {
        let place = piece.extents.iter().rev().chain(piece.origin.iter().rev()).map(|&number| number as u32);
        recorder.dispatch(&Dispatch {
            pipeline: &pipeline,
            parameters: &place.chain(words.iter().copied()).collect::<Vec<_>>(),
            bindings: &bindings,
            touches: &touches,
            workgroups: [workgroups(&piece.extents) as u32, 1, 1],
            work: work(&piece.extents) as u64,
            faults: &faults,
        })?;
    }
    copied_outputs.iter().try_for_each(|(copy, region)| map::copy(recorder, copy, region))
}
