//! A device's limits, and the parameters that its kernels are generated with.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use super::{BUFFER_PADDING, DeviceInfo, DeviceKind};
use crate::error::{Error, Result, ensure, error};

pub(super) const WIDE_FEATURES: wgpu::Features = wgpu::Features::SHADER_F64.union(wgpu::Features::SHADER_INT64);

/// Which parameters, limits and features a device runs with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// Whatever suits the adapter.
    #[default]
    Auto,
    /// The parameters for real GPUs, even on a software adapter.
    Gpu,
    /// Like `Gpu`, with WebGPU's default limits and no optional feature, so that 64-bit types are emulated.
    Portable,
}

impl Profile {
    /// Its spelling in `NDGPU_PROFILE`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Gpu => "gpu",
            Self::Portable => "portable",
        }
    }

    pub(super) fn tuning(self, kind: DeviceKind) -> &'static Tuning {
        if self == Self::Auto && kind == DeviceKind::Software { &SOFTWARE } else { &GPU }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Profile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = |profile: &Self| profile.name().eq_ignore_ascii_case(text.trim());
        let found = [Self::Auto, Self::Gpu, Self::Portable].into_iter().find(named);
        found.ok_or_else(|| error!(Value, "unknown profile {text:?}; the profiles are auto, gpu and portable"))
    }
}

/// What arrays and dispatches may use. Only `max_memory` limits what can be computed: storage and work are cut to fit
/// the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most bytes that all arrays together may take. The driver may give fewer.
    pub max_memory: u64,
    /// The bytes of the largest wgpu buffer. A larger array lies in several.
    pub max_buffer_size: u64,
    /// The most bytes of one buffer that a dispatch can see.
    pub max_binding_size: u64,
    /// The most storage buffers that a dispatch can bind.
    pub max_bindings: u32,
    /// The most workgroups along one axis of a dispatch.
    pub max_workgroups: u32,
    /// The most invocations in a workgroup.
    pub max_workgroup_size: u32,
    /// The bytes of memory that a workgroup can share.
    pub max_workgroup_memory: u32,
    /// The most loop iterations of one invocation. Some drivers silently end loops after 65,535.
    pub max_loop_iterations: u32,
    /// The most work in one submission, roughly in arithmetic operations. There is less if it is measured to take long.
    pub max_submission_work: u64,
    /// What the start of a binding is a multiple of, in bytes.
    pub(crate) binding_alignment: u64,
}

impl Limits {
    /// Caps nothing. Lower some of its fields for [`DeviceOptions::cap_limits`](super::DeviceOptions::cap_limits).
    pub const UNLIMITED: Limits = Limits {
        max_memory: u64::MAX,
        max_buffer_size: u64::MAX,
        max_binding_size: u64::MAX,
        max_bindings: u32::MAX,
        max_workgroups: u32::MAX,
        max_workgroup_size: u32::MAX,
        max_workgroup_memory: u32::MAX,
        max_loop_iterations: u32::MAX,
        max_submission_work: u64::MAX,
        binding_alignment: BUFFER_PADDING,
    };

    pub(super) fn new(device: &wgpu::Limits, info: &DeviceInfo, profile: Profile, caps: &Limits) -> Result<Self> {
        let device = match profile {
            Profile::Portable => device.clone().or_worse_values_from(&wgpu::Limits::default()),
            _ => device.clone(),
        };
        let whole_blocks = |bytes: u64| bytes - bytes % BUFFER_PADDING;
        let work: u64 = match info.kind {
            DeviceKind::Discrete => 1 << 37,
            DeviceKind::Integrated | DeviceKind::Other => 1 << 34,
            DeviceKind::Software => 1 << 29,
        };
        let workgroup_size = device.max_compute_invocations_per_workgroup.min(device.max_compute_workgroup_size_x);
        let max_buffer_size = whole_blocks(device.max_buffer_size.min(caps.max_buffer_size));
        let limits = Self {
            max_memory: super::memory::ceiling(info).min(caps.max_memory),
            max_buffer_size,
            // Shaders count elements and invocations in 32 bits.
            max_binding_size: whole_blocks(
                device.max_storage_buffer_binding_size.min(caps.max_binding_size).min(i32::MAX as u64),
            )
            .min(max_buffer_size),
            max_workgroups: device.max_compute_workgroups_per_dimension.min(caps.max_workgroups).min(65_535),
            max_bindings: device.max_storage_buffers_per_shader_stage.min(caps.max_bindings).min(24),
            max_workgroup_size: workgroup_size.min(caps.max_workgroup_size),
            max_workgroup_memory: device.max_compute_workgroup_storage_size.min(caps.max_workgroup_memory),
            max_loop_iterations: caps.max_loop_iterations.min(32_768),
            max_submission_work: work.min(caps.max_submission_work),
            binding_alignment: BUFFER_PADDING.max(device.min_storage_buffer_offset_alignment.into()),
        };
        for (name, value, least) in [
            ("max_buffer_size", limits.max_buffer_size, 1024),
            ("max_binding_size", limits.max_binding_size, 1024),
            ("max_bindings", limits.max_bindings.into(), 6),
            ("max_workgroups", limits.max_workgroups.into(), 1),
            ("max_workgroup_size", limits.max_workgroup_size.into(), 256),
            ("max_workgroup_memory", limits.max_workgroup_memory.into(), 16_384),
            ("max_loop_iterations", limits.max_loop_iterations.into(), 16),
        ] {
            ensure!(value >= least, Limit, "ndgpu needs {name} to be at least {least}, but it is {value}");
        }
        Ok(limits)
    }
}

/// How a contraction's output is shared out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tile {
    /// The rows and columns that an invocation keeps in registers. Both are multiples of 4.
    pub registers: (usize, usize),
    /// The rows and columns of invocations in the team that covers one tile.
    pub invocations: (usize, usize),
    /// How many steps of the sum pass through workgroup memory at once, a multiple of 4. Zero uses none.
    pub staged_depth: usize,
}

impl Tile {
    /// The elements that it keeps in workgroup memory.
    pub fn staged(&self) -> usize {
        self.staged_depth * (self.registers.0 * self.invocations.0 + self.registers.1 * self.invocations.1)
    }
}

/// The parameters of every generator. They change how work is shared out, and never what is computed.
#[derive(Clone, Debug)]
pub(crate) struct Tuning {
    pub workgroup_size: usize,
    /// Whether vectors move as 64-bit words, for drivers that load and store each component by itself.
    pub pairs_words: bool,
    /// Whether an invocation copies its parameters first, for drivers that fetch a uniform lane by lane at each use
    /// in a loop. WGSL can't tell that the copies are uniform, so such kernels must have no barriers.
    pub copies_parameters: bool,
    /// The most elements, or vectors of four, that an invocation of an elementwise kernel takes in turn.
    pub map_run: usize,
    /// The rows and columns of invocations in a workgroup that transposes.
    pub transpose_tile: (usize, usize),
    /// About how many invocations it takes to keep the device busy.
    pub busy_invocations: usize,
    /// Whether neighbouring invocations should touch neighbouring memory, so that their loads coalesce. If not, each
    /// takes a run of its own, and a processor waits for their cache misses together.
    pub coalesces: bool,
    /// Whether the driver runs both sides of every branch, under a mask.
    pub masks_branches: bool,
    /// The levels of accumulators in a reduction along memory. Each makes an invocation's run 16 times longer.
    pub reduce_levels: u32,
    /// The most steps that an invocation of a reduction takes across memory, rather than along it.
    pub reduce_strided_steps: usize,
    /// How many elements an invocation of a scan runs through.
    pub scan_block: usize,
    /// How many elements an invocation of a sort merges.
    pub merge_chunk: usize,
    /// The most elements that an invocation sorts in its registers.
    pub sort_slots: usize,
    /// What a pass of a radix sort costs, in passes of a merge sort.
    pub radix_pass_cost: f64,
    /// About how many invocations of a contraction keep the device busy. They are heavier, so it takes fewer.
    pub busy_contraction: usize,
    /// What loading one element costs a contraction, in multiply-adds.
    pub load_cost: f64,
    /// An operand that is slow to read in place is packed if the other has at least this many rows or columns.
    pub pack_from_reuse: usize,
    /// The tiles for 4-byte elements.
    pub contract_tiles: Cow<'static, [Tile]>,
    /// The tiles for 8-byte elements.
    pub wide_contract_tiles: Cow<'static, [Tile]>,
    /// The longest side of a matrix that one kernel factors whole.
    pub factor_whole: usize,
    /// The most columns of a larger matrix that one kernel factors.
    pub factor_panel: usize,
    /// The columns that Cholesky's factorisation updates at once. Half of a square of them is wasted.
    pub cholesky_strip: usize,
    /// LU swaps the rows of this many columns after each panel. Those further off wait, and take many swaps at once.
    pub swap_span: usize,
    /// The largest matrix that an invocation solves a system with in its registers.
    pub solve_register_bytes: usize,
    /// How many Householder reflectors are applied at once.
    pub reflector_block: usize,
    /// The most 32-bit registers that an invocation gives to a matrix that it diagonalises by itself.
    pub jacobi_registers: usize,
    /// How many elements, or vectors of four, lie side by side in an invocation's strip of a stencil.
    pub stencil_strip: usize,
    /// The rows, and the strip in each, that an invocation marches through the planes of a 3-D stencil.
    pub stencil_plane_patch: (usize, usize),
    /// How far it marches, for each cell of the stencil's radius.
    pub stencil_turns: usize,
    /// The strip, in vectors of four, when time steps are fused.
    pub fused_stencil_strip: usize,
    /// How far that strip marches, for each step.
    pub fused_stencil_turns: usize,
    /// The most registers that an invocation carries from turn to turn when steps are fused.
    pub stencil_registers: usize,
    /// What moving one cell to or from memory costs a stencil, in instructions.
    pub stencil_memory_cost: usize,
    /// How many neighbouring windows an invocation of a filter folds together. It is a power of two.
    pub window_block: usize,
    /// The side of the square of distances that an invocation keeps in registers. It is a power of two.
    pub pair_side: usize,
    /// The most complex64 and complex128 points that an invocation of an FFT transforms in registers.
    pub fft_radix: (usize, usize),
    /// The bytes of lines that go through all the passes of an FFT together.
    pub fft_chunk_bytes: usize,
}

const fn tile(registers: (usize, usize), invocations: (usize, usize), staged_depth: usize) -> Tile {
    Tile { registers, invocations, staged_depth }
}

/// Neighbouring invocations touch neighbouring memory, and tiles are shared through workgroup memory.
static GPU: Tuning = Tuning {
    workgroup_size: 256,
    pairs_words: false,
    copies_parameters: false,
    map_run: 2,
    transpose_tile: (32, 8),
    busy_invocations: 1 << 18,
    coalesces: true,
    masks_branches: false,
    reduce_levels: 2,
    reduce_strided_steps: 256,
    scan_block: 16,
    merge_chunk: 8,
    sort_slots: 8,
    radix_pass_cost: 0.6,
    busy_contraction: 1 << 15,
    load_cost: 16.0,
    pack_from_reuse: 1024,
    contract_tiles: Cow::Borrowed(&[
        tile((8, 8), (16, 16), 16),
        tile((4, 4), (16, 16), 16),
        tile((8, 4), (4, 64), 8),
        tile((4, 8), (64, 4), 8),
        tile((4, 4), (8, 8), 16),
        tile((4, 4), (1, 1), 0),
    ]),
    wide_contract_tiles: Cow::Borrowed(&[
        tile((8, 8), (16, 16), 8),
        tile((4, 4), (16, 16), 16),
        tile((4, 4), (8, 32), 8),
        tile((4, 4), (32, 8), 8),
        tile((4, 4), (8, 8), 16),
        tile((4, 4), (1, 1), 0),
    ]),
    factor_whole: 32,
    factor_panel: 32,
    cholesky_strip: 2048,
    swap_span: usize::MAX,
    solve_register_bytes: 288,
    reflector_block: 128,
    jacobi_registers: 100,
    stencil_strip: 1,
    stencil_plane_patch: (1, 1),
    stencil_turns: 8,
    fused_stencil_strip: 2,
    fused_stencil_turns: 8,
    stencil_registers: 112,
    stencil_memory_cost: 40,
    window_block: 4,
    pair_side: 4,
    fft_radix: (16, 8),
    fft_chunk_bytes: 128 << 20,
};

/// Loads and barriers are dear and arithmetic is cheap, so each invocation does a lot by itself.
static SOFTWARE: Tuning = Tuning {
    workgroup_size: 8,
    pairs_words: true,
    copies_parameters: true,
    map_run: 508,
    transpose_tile: (4, 4),
    busy_invocations: 256,
    coalesces: false,
    masks_branches: true,
    reduce_levels: 3,
    reduce_strided_steps: 16,
    scan_block: 32,
    merge_chunk: 128,
    sort_slots: 16,
    radix_pass_cost: 1.2,
    busy_contraction: 64,
    load_cost: 16.0,
    pack_from_reuse: 128,
    contract_tiles: Cow::Borrowed(&[
        tile((16, 16), (1, 8), 0),
        tile((16, 16), (1, 1), 0),
        tile((24, 8), (1, 8), 0),
        tile((8, 24), (1, 1), 0),
        tile((8, 8), (1, 1), 0),
        tile((4, 4), (1, 1), 0),
    ]),
    wide_contract_tiles: Cow::Borrowed(&[tile((16, 8), (1, 8), 0), tile((8, 8), (1, 1), 0), tile((4, 4), (1, 1), 0)]),
    factor_whole: 24,
    factor_panel: 16,
    cholesky_strip: 128,
    swap_span: 64,
    solve_register_bytes: 2048,
    reflector_block: 128,
    jacobi_registers: 800,
    stencil_strip: 4,
    stencil_plane_patch: (2, 4),
    stencil_turns: 8,
    fused_stencil_strip: 8,
    fused_stencil_turns: 12,
    stencil_registers: 1024,
    stencil_memory_cost: 150,
    window_block: 16,
    pair_side: 8,
    fft_radix: (64, 64),
    fft_chunk_bytes: 8 << 20,
};
