//! Runs a user's WGSL. It may touch any element of any array, so each is bound whole and only the launch is cut.

mod shader;

use super::access::whole_window;
use super::indexing::volume;
use super::launch::Fitted;
use super::{Access, Demand, Estimate, Launch, Plan, Region, map};
use crate::device::{Device, Key, Pipeline};
use crate::dtype::DType;
use crate::error::{Error, Result, ensure, error};
use crate::layout::{Order, Tuple};
use crate::work::{RawCall, Role, Signature};
use shader::{NAME, Raw};

impl Signature {
    fn kernel(&self, regions: &[Region], device: &Device) -> Result<Raw<'_>> {
        let (count, most) = (regions.len(), device.limits().max_bindings as usize - 1);
        ensure!(count <= most, Limit, "there are {count} arrays, but a kernel on this device can have only {most}");
        let arrays = regions.iter().map(|region| (region.dtype, region.layout.rank())).collect();
        Ok(Raw { signature: self, arrays, workgroup_size: device.tuning().workgroup_size })
    }

    /// Whether an array is in C order from the start of its binding.
    fn is_packed(&self, role: Role) -> bool {
        self.contiguous || role == Role::Atomic
    }

    /// One for each array, and last the cut loop: the highest wins, and a cut loop may go on to make bad indices.
    fn faults(&self, regions: &[Region]) -> Vec<Error> {
        let out_of_range = |((name, _), region): (&(String, Role), &Region)| {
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

/// Whether the kernel can use a region where it lies. If not it uses a C-ordered copy, which must fit a binding.
fn is_usable(name: &str, region: &Region, packed: bool, device: &Device) -> Result<bool> {
    let (size, limit) = (region.layout.size(), device.limits().max_binding_size);
    if size == 0 {
        return Ok(false);
    }
    ensure!(size <= u32::MAX as usize, Limit, "`{name}` has {size} elements, but WGSL counts to {}", u32::MAX);
    let (bytes, itemsize) = (whole_window(region, device), region.dtype.itemsize() as u64);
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

/// The launch over a region for each declared array. Its box counts cells along z, y and x.
fn launch(call: RawCall, regions: &[Region], device: &Device) -> Result<Launch> {
    let (size, [x, y, z]) = call.signature.grid(call.size, device)?;
    let access = |((_, role), region): (&(String, Role), &Region)| Access {
        writes: *role != Role::Input,
        is_whole: true,
        ..Access::read(region.clone())
    };
    let accesses = call.signature.arrays.iter().zip(regions).map(access).collect();
    Ok(Launch {
        scalars: call.scalars.into(),
        words: ["size2", "size1", "size0"].into_iter().zip(size).collect(),
        faults: call.signature.faults(regions),
        ..Launch::over([z, y, x].as_slice().into(), accesses)
    })
}

fn estimate(call: RawCall, device: &Device) -> Estimate {
    let (cells_per_group, cell_size) = match call.signature.workgroup {
        Some(shape) => (1, shape.iter().product()),
        None => (device.tuning().workgroup_size, 1),
    };
    let (cell_work, most) = (f64::from(cell_size) * call.work as f64, device.limits().max_submission_work as f64);
    Box::new(move |extents| {
        let (workgroups, work) =
            ((volume(extents) / cells_per_group as f64).ceil() as usize, volume(extents) * cell_work);
        // The parts of one workgroup would each take as long as the whole.
        Demand { workgroups, iterations: 0, work: if workgroups > 1 { work } else { work.min(most) } }
    })
}

/// Compiles a kernel for arrays of these dtypes and ranks, and launches nothing.
pub(crate) fn compile(call: RawCall, arrays: &[(DType, usize)], device: &Device) -> Result<Pipeline> {
    let stand_in = |&(dtype, rank): &(DType, usize)| Region::temporary(device, dtype, &vec![1; rank]);
    let regions = arrays.iter().map(stand_in).collect::<Result<Vec<_>>>()?;
    let (kernel, launch) = (call.signature.kernel(&regions, device)?, launch(call, &regions, device)?);
    device.compile(&Key::new(&(NAME, &kernel)), &kernel.shader(&launch, &launch.interface(device)?, device))
}

pub(super) fn plan(plan: &mut Plan, call: RawCall, inputs: &[Region], outputs: &[Region]) -> Result<()> {
    let (device, signature) = (plan.device(), call.signature);
    let (mut inputs, mut outputs) = (inputs.iter(), outputs.iter());
    let (mut bound, mut copied_outputs) = (Vec::new(), Vec::new());
    for (name, role) in &signature.arrays {
        let Some(region) = (if *role == Role::Input { inputs.next() } else { outputs.next() }) else { continue };
        if is_usable(name, region, signature.is_packed(*role), device)? {
            bound.push(region.clone());
            continue;
        }
        let copy = Region::temporary(device, region.dtype, &region.layout.shape)?;
        map::copy(plan, region, &copy)?;
        copied_outputs.extend((*role != Role::Input).then(|| (copy.clone(), region)));
        bound.push(copy);
    }

    let (kernel, launch) = (signature.kernel(&bound, device)?, launch(call, &bound, device)?);
    let (interface, demand) = (launch.interface(device)?, estimate(call, device));
    // A mistake in the source is reported even if the launch is empty.
    let pipeline = plan.pipeline(&(NAME, &kernel), &|| kernel.shader(&launch, &interface, device))?;
    if let Some(pipeline) = pipeline.filter(|_| !launch.extents.contains(&0)) {
        let piece_size = launch.piece_size(NAME, &demand, device)?;
        plan.launch(Fitted { launch, interface, pipeline, piece_size, demand, is_elementwise: false })?;
    }
    copied_outputs.iter().try_for_each(|(copy, region)| map::copy(plan, copy, region))
}
