//! Launches a spectral shader over a stack.
//!
//! The shader defines `run(index, lane)`. It sees one matrix's share of each operand as a flat list, through functions
//! named for the operand: `band(at)`, and `set_band(at, value)` if it is written. A stack is cut to fit the device, but
//! a matrix is not.

use smallvec::smallvec;

use super::numbers;
use super::unrolled::UnrolledEigh;
use crate::dtype::DType;
use crate::error::{Error, Result, ensure, error};
use crate::expr::value_type;
use crate::kernel::indexing::{begin_main, volume};
use crate::kernel::map::ACCESS_WORK;
use crate::kernel::{Access, Demand, Interface, Kernel, Launch, Plan, Region};
use crate::layout::Layout;
use crate::wgsl::{emit, substitute};

/// An emulated operation runs about this many instructions for one.
const EMULATION_WORK: usize = 32;
/// Kernels with an invocation for each index have long loops and few indices, which small workgroups spread further.
const MAX_WORKGROUP_SIZE: usize = 64;

pub(super) fn not_finite() -> Error {
    error!(LinAlg, "a decomposition did not converge, because the matrix has NaN or infinity")
}

#[derive(Hash)]
struct Shader {
    dtype: DType,
    text: &'static str,
    unrolled: Option<UnrolledEigh>,
    constants: Vec<(&'static str, usize)>,
    flags: Vec<(&'static str, bool)>,
    /// The name of each access.
    operands: Vec<&'static str>,
    /// Outputs that are not wanted, whose stores do nothing.
    unwanted: Vec<&'static str>,
    /// The invocations that share an index. More than one are a workgroup.
    lanes: usize,
    workgroup_size: usize,
}

impl Kernel for Shader {
    const NAME: &'static str = "spectral";

    fn source(&self, io: &Interface) -> String {
        let mut code = numbers::declare(self.dtype, io);
        emit!(code, "const LANES = {}u;", self.lanes);
        self.constants.iter().for_each(|(name, value)| emit!(code, "const {name} = {value}u;"));
        self.flags.iter().for_each(|(name, value)| emit!(code, "const {name} = {value};"));
        self.unwanted.iter().for_each(|name| emit!(code, "fn set_{name}(at: u32, value: Number) {{}}"));
        let mut starts = String::new();
        for (access, name) in self.operands.iter().enumerate() {
            let (own, value) = (io.name(access), value_type(io.dtype(access)));
            if !self.operands[..access].contains(name) {
                emit!(starts, "{name}_start = {};", io.position(access, [0]));
                emit!(code, "var<private> {name}_start: u32;");
                emit!(code, "fn {name}(at: u32) -> {value} {{ return load_{own}({name}_start + at); }}");
            }
            if io.accesses[access].writes {
                emit!(code, "fn set_{name}(at: u32, value: {value}) {{ store_{own}({name}_start + at, value); }}");
            }
        }
        code += self.text;
        code.extend(self.unrolled.map(UnrolledEigh::source));
        code += &begin_main(self.workgroup_size);
        match self.lanes {
            1 => emit!(code, "let item = group * {}u + local;\nlet lane = 0u;", self.workgroup_size),
            _ => emit!(code, "let item = group;\nlet lane = local;"),
        }
        emit!(code, "let i0 = item / params.extent1;");
        if self.lanes == 1 {
            emit!(code, "if i0 >= params.extent0 {{ return; }}");
        }
        emit!(code, "{starts}run(params.origin1 + item - i0 * params.extent1, lane);\n}}");
        let space = if self.lanes == 1 { "private" } else { "workgroup" };
        substitute(&code, &[("T", self.dtype.suffix()), ("R", self.dtype.real().suffix()), ("SPACE", space)])
    }
}

pub(super) struct Task {
    shader: Shader,
    launch: Launch,
}

impl Task {
    /// A task that runs `text` on numbers of this dtype.
    pub fn new(text: &'static str, dtype: DType) -> Self {
        let (constants, flags, operands, unwanted) = Default::default();
        let shader =
            Shader { dtype, text, unrolled: None, constants, flags, operands, unwanted, lanes: 1, workgroup_size: 0 };
        Self { shader, launch: Launch::over(smallvec![0, 0], Vec::new()) }
    }

    pub fn lanes(mut self, lanes: usize) -> Self {
        self.shader.lanes = lanes;
        self
    }

    pub fn unrolled(mut self, unrolled: UnrolledEigh) -> Self {
        self.shader.unrolled = Some(unrolled);
        self
    }

    pub fn constant(mut self, name: &'static str, value: usize) -> Self {
        self.shader.constants.push((name, value));
        self
    }

    pub fn flag(mut self, name: &'static str, value: bool) -> Self {
        self.shader.flags.push((name, value));
        self
    }

    /// A run-time parameter.
    pub fn word(mut self, name: &'static str, value: impl Into<usize>) -> Self {
        self.launch.words.push((name, value.into() as u32));
        self
    }

    pub fn faults(mut self, faults: impl Into<Vec<Error>>) -> Self {
        self.launch.faults = faults.into();
        self
    }

    fn access(mut self, name: &'static str, region: &Region, writes: bool) -> Self {
        let count = region.layout.shape[0];
        let length = (region.layout.size() / count) as isize;
        let layout = Layout { offset: region.layout.offset, shape: smallvec![count, 1], strides: smallvec![length, 0] };
        self.launch.accesses.push(Access { writes, halo: (0, length - 1), ..Access::read(region.with_layout(layout)) });
        self.shader.operands.push(name);
        self
    }

    pub fn reads(self, name: &'static str, region: &Region) -> Self {
        self.access(name, region, false)
    }

    pub fn writes(self, name: &'static str, region: &Region) -> Self {
        self.access(name, region, true)
    }

    /// The read is declared too, so that poison spreads from it.
    pub fn updates(self, name: &'static str, region: &Region) -> Self {
        self.reads(name, region).writes(name, region)
    }

    pub fn may_write(mut self, name: &'static str, region: Option<&Region>) -> Self {
        self.shader.unwanted.extend(region.is_none().then_some(name));
        region.into_iter().fold(self, |task, region| task.writes(name, region))
    }

    /// Runs `count` indices for each matrix. An invocation's loops go round at most `iterations` times in all.
    pub fn plan(self, plan: &mut Plan, count: usize, iterations: usize) -> Result<()> {
        self.plan_with_work(plan, count, iterations, 4 * ACCESS_WORK * iterations.max(1))
    }

    /// The same, where an invocation's `work` is not that of a few loads for each iteration.
    pub fn plan_with_work(self, plan: &mut Plan, count: usize, iterations: usize, work: usize) -> Result<()> {
        let (Self { mut shader, mut launch }, device) = (self, plan.device());
        let limits = device.limits();
        launch.extents = smallvec![launch.accesses[0].region.layout.shape[0], count];
        launch.accesses.iter_mut().for_each(|access| access.region.layout.shape[1] = count);
        let (bytes, most) = (limits.max_binding_size, limits.max_loop_iterations as usize);
        ensure!(launch.binds(&[1, 1], device), Limit, "a matrix must fit one binding, which holds {bytes} bytes");
        ensure!(
            iterations <= most,
            Limit,
            "the matrix needs loops of {iterations} iterations, over the limit of {most}"
        );

        let lanes = shader.lanes;
        shader.workgroup_size = if lanes > 1 { lanes } else { device.tuning().workgroup_size.min(MAX_WORKGROUP_SIZE) };
        let slowness = if shader.dtype.is_emulated(device.has_native_f64()) { EMULATION_WORK } else { 1 };
        let work = (lanes * slowness * shader.dtype.itemsize() / 4) as f64 * work as f64;
        let per_group = shader.workgroup_size / lanes;
        let demand = move |extents: &[usize]| {
            let workgroups = extents[0].saturating_mul(extents[1]).div_ceil(per_group);
            Demand { workgroups, iterations, work: volume(extents) * work }
        };
        launch.plan(plan, &shader, Box::new(demand))
    }
}
