//! What the kernels share whose addresses depend on data. They see their table through one window at a time.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use smallvec::smallvec;

use super::indexing::{begin_main, unravel};
use super::map::ACCESS_WORK;
use super::{Access, Demand, Interface, Kernel, Launch, Plan, Region};
use crate::device::{BUFFER_PADDING, Device};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Cost, Formula, Program};
use crate::layout::{Layout, merge_axes};
use crate::wgsl::{emit, list};

/// How many adjacent elements of this size a binding holds, wherever they start.
pub(super) fn capacity(itemsize: usize, device: &Device) -> usize {
    let limits = device.limits();
    (limits.max_binding_size - limits.binding_alignment - BUFFER_PADDING) as usize / itemsize
}

/// Cuts the positions that a region spans into ranges that each fit a binding, hold at most `most` elements, and
/// cross no seam.
pub(super) fn windows(table: &Region, most: usize, device: &Device) -> impl Iterator<Item = Range<usize>> + use<> {
    let (first, last) = table.layout.bounds();
    let (first, end) = (first as usize, last as usize + 1);
    let fitting = if table.binds_whole(device) { end - first } else { capacity(table.dtype.itemsize(), device) };
    let length = fitting.min(most);
    let (buffer, itemsize) = (table.buffer().cloned(), table.dtype.itemsize() as u64);
    let from = move |start: usize| {
        let stop = start + length.min(end - start);
        let seam = buffer.as_ref().and_then(|it| it.seams(start as u64 * itemsize..stop as u64 * itemsize).next());
        (start < end).then_some(start..seam.map_or(stop, |seam| (seam / itemsize) as usize))
    };
    std::iter::successors(from(first), move |window| from(window.end))
}

/// An operand of which each index of the box may touch the whole window. Its offset is the window's start.
pub(super) fn window_access(table: &Region, window: &Range<usize>, shape: &[usize], writes: bool) -> Access {
    let layout = Layout { offset: window.start as isize, shape: shape.into(), strides: smallvec![0; shape.len()] };
    let (halo, within) = ((0, window.len() as isize - 1), Some(table.bytes()));
    Access { writes, halo, within, ..Access::read(table.with_layout(layout)) }
}

/// How many indices along a region's first axis leave half of a binding to the other axes.
pub(super) fn rows_that_fit(region: &Region, device: &Device) -> usize {
    match region.binds_whole(device) {
        true => i32::MAX as usize,
        false => 1 + capacity(region.dtype.itemsize(), device) / 2 / region.layout.strides[0].unsigned_abs().max(1),
    }
}

/// A writable window of elements that are whole words, for [`atomic_word`]. It is bound as bytes, whose words are atomic.
pub(super) fn atomic_access(table: &Region, window: &Range<usize>, shape: &[usize]) -> Access {
    let size = table.dtype.itemsize();
    let (bytes, window) = (Region { dtype: DType::U8, ..table.clone() }, size * window.start..size * window.end);
    Access { within: Some(table.bytes()), ..window_access(&bytes, &window, shape, true) }
}

/// A pointer to the word with this number in an [`atomic_access`].
pub(super) fn atomic_word(io: &Interface, access: usize, number: &str) -> String {
    let slot = io.accesses[access].slot.unwrap_or_default();
    format!("&buffer{slot}[params.{}_offset / 4u + {number}]", io.name(access))
}

/// The regions, which have one shape, over as few axes as possible, but at least one.
pub(super) fn merged<'a>(regions: impl Iterator<Item = &'a Region> + Clone) -> Vec<Region> {
    let mut layouts: Vec<_> = regions.clone().map(|region| region.layout.clone()).collect();
    let rank = layouts[0].rank();
    if merge_axes(&mut layouts, 0..rank) == 0 {
        layouts.iter_mut().for_each(|layout| layout.insert_axis(0, 1, 0));
    }
    regions.zip(layouts).map(|(region, layout)| region.with_layout(layout)).collect()
}

/// Visits each index of a box, with neighbouring invocations on neighbouring indices.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    workgroup_size: usize,
    run: usize,
    index_work: usize,
}

/// The rest reaches the shader only as parameters.
impl Hash for Walk {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.workgroup_size.hash(state);
    }
}

impl Walk {
    /// For `size` indices, each of which costs this much.
    pub fn new(size: usize, cost: Cost, device: &Device) -> Self {
        let tuning = device.tuning();
        let run = (size / tuning.busy_invocations)
            .min(device.limits().max_loop_iterations as usize / (1 + cost.iterations))
            .clamp(1, tuning.map_run);
        Self { workgroup_size: tuning.workgroup_size, run, index_work: cost.work + 4 * ACCESS_WORK }
    }

    /// Plans a launch of a kernel whose entry point is this walk's.
    pub fn plan(&self, plan: &mut Plan, mut launch: Launch, kernel: &impl Kernel) -> Result<()> {
        launch.words.insert(0, ("run", self.run as u32));
        let demand =
            Demand::per_step(&single_steps(launch.extents.len()), self.run * self.workgroup_size, self.index_work);
        launch.plan(plan, kernel, demand)
    }

    /// The entry point, which runs `body` with the coordinates `i0`, `i1`, ....
    pub fn source(&self, io: &Interface, body: &str) -> String {
        let mut code = begin_main(self.workgroup_size);
        emit!(code, "for (var turn = 0u; turn < params.run; turn++) {{");
        emit!(code, "let flat = (group * params.run + turn) * {}u + local;", self.workgroup_size);
        code += &unravel("flat", &single_steps(io.rank));
        emit!(code, "if i0 >= params.extent0 {{ return; }}\n{body}\n}}\n}}");
        code
    }

    /// Computes `result` from the first `inputs` operands. If its first field, an int64 position, lies in the window,
    /// `body` runs with `place`, the distance from the window's start.
    pub fn source_at_positions(&self, io: &Interface, program: &Program, inputs: usize, body: &str) -> String {
        let dtypes: Vec<_> = (0..inputs).map(|access| io.dtype(access)).collect();
        let loads = list(0..inputs, |input| format!("load_in{input}({})", io.position(input, 0..io.rank)));
        let masked = format!(
            "let result = compute({loads});\n\
             let distance = pair_subtract(to_bits_i64(result.y0), vec2u(params.start_low, params.start_high));\n\
             let place = distance.x;\n\
             if distance.y == 0u && place < params.window_length {{\n{body}\n}}"
        );
        program.result_struct("Result") + &program.to_wgsl("compute", &dtypes, "Result", 0) + &self.source(io, &masked)
    }
}

/// A launch for [`Walk::source_at_positions`].
pub(super) fn launch_in_window(formula: &Formula, accesses: Vec<Access>, window: &Range<usize>) -> Launch {
    let (mut launch, start) = (Launch::new(accesses).with(formula), window.start as u64);
    launch.words.extend([("start_low", start as u32), ("start_high", (start >> 32) as u32)]);
    launch.words.push(("window_length", window.len() as u32));
    launch
}

pub(super) fn single_steps(rank: usize) -> Vec<(usize, usize)> {
    (0..rank).map(|axis| (axis, 1)).collect()
}
