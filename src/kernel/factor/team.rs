//! Launches a shader that gives each matrix of a stack, or each column of one, to a team of invocations.
//!
//! The shader declares `work()`. For an operand called `a` it is given `a(row, column)`, and `set_a(row, column, value)`
//! if that is written. Sizes and strides are parameters, so one shader serves every shape.

use super::text::{arithmetic, for_dtype, repeated, sections};
use super::unrolled;
use crate::dtype::DType;
use crate::error::{Error, Result};
use crate::expr::value_type;
use crate::kernel::indexing::{begin_main, unravel, volume};
use crate::kernel::window::{merged, single_steps};
use crate::kernel::{Access, Demand, Interface, Kernel, Launch, Plan, Region};
use crate::layout::{ByteSet, Dims, Layout, reach};
use crate::wgsl::{emit, substitute};

const TEAM: &str = include_str!("../../../shaders/factor/team.wgsl");
/// The parameters that hold each operand's strides within a matrix.
const STRIDES: [[&str; 2]; 3] = [["down0", "across0"], ["down1", "across1"], ["down2", "across2"]];

#[derive(Clone)]
pub(super) struct Operand {
    pub name: &'static str,
    pub region: Region,
    pub writes: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    File { name: &'static str, text: &'static str, bunch: usize },
    Solve { side: usize },
    Substitute { rows: usize, bunch: usize },
}

/// The [`Source`] in a file of `shaders/factor/`.
macro_rules! shader {
    ($name:literal $(, $bunch:expr)?) => {
        $crate::kernel::factor::team::Source::File {
            name: $name,
            text: include_str!(concat!("../../../shaders/factor/", $name, ".wgsl")),
            bunch: 1 $(* $bunch)?,
        }
    };
}

pub(super) use shader;

/// One launch of a team's shader.
pub(super) struct Job {
    pub source: Source,
    pub dtype: DType,
    pub operands: Vec<Operand>,
    /// How many columns of the last operand a team takes, if not all.
    pub columns_each: Option<usize>,
    /// A power of two.
    pub team: usize,
    pub words: Vec<(&'static str, usize)>,
    pub fault: Option<Error>,
    /// The loop iterations of one invocation.
    pub rounds: usize,
    /// The arithmetic operations of one team.
    pub work: usize,
}

struct Shader<'a> {
    job: &'a Job,
    workgroup_size: usize,
}

impl std::hash::Hash for Shader<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::mem::discriminant(&self.job.source).hash(state);
        match self.job.source {
            Source::File { name, bunch, .. } => (name, bunch).hash(state),
            Source::Solve { side } => side.hash(state),
            Source::Substitute { rows, bunch } => (rows, bunch).hash(state),
        }
        (self.job.dtype, self.job.team == 1, self.workgroup_size).hash(state);
    }
}

impl Kernel for Shader<'_> {
    const NAME: &'static str = "factorisation";

    fn source(&self, io: &Interface) -> String {
        let (dtype, workgroup_size) = (self.job.dtype, self.workgroup_size);
        let section = [if self.job.team == 1 { "alone" } else { "together" }];
        let own = match self.job.source {
            Source::File { text, bunch, .. } => repeated(&sections(text, &section), bunch),
            Source::Solve { side } => unrolled::solve(side, dtype),
            Source::Substitute { rows, bunch } => unrolled::substitute(rows, bunch),
        };
        // A barrier may depend only on what WGSL can tell is uniform.
        let uniforms = if io.copies_parameters { "uniforms" } else { "params" };
        let bindings = [("UNIFORMS", uniforms), ("INVOCATIONS", &workgroup_size.to_string())];
        let text = substitute(&(sections(TEAM, &section) + &own), &bindings);
        let mut code = arithmetic(dtype, io) + &for_dtype(&text, dtype);
        emit!(code, "\nvar<private> column_number: u32;");
        let mut starts = String::new();
        for (number, Operand { name, region, writes }) in self.job.operands.iter().enumerate() {
            let ([down, across], access, value) = (STRIDES[number], io.name(number), value_type(region.dtype));
            let at = format!("{name}_start + row * params.{down} + column * params.{across}");
            emit!(code, "var<private> {name}_start: u32;");
            emit!(code, "fn {name}(row: u32, column: u32) -> {value} {{ return load_{access}({at}); }}");
            if *writes {
                emit!(code, "fn set_{name}(row: u32, column: u32, value: {value}) {{ store_{access}({at}, value); }}");
            }
            emit!(starts, "{name}_start = {};", io.position(number, 0..io.rank));
        }
        let extents: Vec<_> = (0..io.rank).map(|axis| format!("params.extent{axis}")).collect();
        code += &format!("\n{}", begin_main(workgroup_size));
        emit!(code, "let team = (group * {workgroup_size}u + local) >> team_shift();");
        emit!(code, "let teams = {};", extents.join(" * "));
        emit!(code, "place = local;\nmember = select(local & (team_size() - 1u), IDLE, team >= teams);");
        emit!(code, "let item = min(team, teams - 1u);");
        code += &unravel("item", &single_steps(io.rank));
        emit!(code, "column_number = params.origin{0} + i{0};\n{starts}work();\n}}", io.rank - 1);
        code
    }
}

impl Job {
    pub fn plan(&self, plan: &mut Plan) -> Result<()> {
        let rank = self.operands[0].region.layout.rank();
        let stack_axes: Dims = (0..rank - 2).collect();
        let stacks = self.operands.iter().map(|it| it.region.with_layout(it.region.layout.select_axes(&stack_axes)));
        let stacks = merged(stacks.collect::<Vec<_>>().iter());
        let last = self.operands.len() - 1;

        let (mut accesses, mut words) = (Vec::new(), self.words.clone());
        for (number, (operand, mut stack)) in self.operands.iter().zip(stacks).enumerate() {
            let Layout { shape, strides, .. } = &operand.region.layout;
            let mut touched = [shape[rank - 2], shape[rank - 1]];
            if let Some(each) = self.columns_each {
                let teams = self.operands[last].region.layout.shape[rank - 1].div_ceil(each);
                let stride = if number == last { each as isize * strides[rank - 1] } else { 0 };
                stack.layout.insert_axis(stack.layout.rank(), teams, stride);
                touched[1] = if number == last { each } else { touched[1] };
            }
            // An output is a workspace, all of which is spoilt if any of it is.
            let within = Some(if operand.writes { ByteSet::all() } else { operand.region.bytes() });
            let halo = reach(&touched, &strides[rank - 2..]);
            accesses.push(Access { writes: operand.writes, halo, within, ..Access::read(stack) });
            words.extend(STRIDES[number].into_iter().zip(strides[rank - 2..].iter().map(|&stride| stride as usize)));
        }
        // Outputs are read too, so each inherits the poison of the others.
        let read_too = accesses.iter().filter(|access| access.writes).map(|it| Access { writes: false, ..it.clone() });
        accesses.extend(read_too.collect::<Vec<_>>());

        let mut launch = Launch { faults: self.fault.iter().cloned().collect(), ..Launch::new(accesses) };
        launch.words.extend(words.into_iter().map(|(name, value)| (name, value as u32)));
        launch.words.push(("team_shift", self.team.ilog2()));
        let workgroup_size = plan.device().tuning().workgroup_size.next_power_of_two().max(self.team);
        let (per_group, iterations, work) = (workgroup_size / self.team, self.rounds, self.work as f64);
        let demand = move |extents: &[usize]| {
            let workgroups = (volume(extents) as usize).div_ceil(per_group);
            Demand { workgroups, iterations, work: volume(extents) * work }
        };
        launch.plan(plan, &Shader { job: self, workgroup_size }, Box::new(demand))
    }
}
