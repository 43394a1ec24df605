//! One pass over memory: `gap` short transforms of each line, which join transforms of `done` points into longer ones.

use super::bluestein::Bluestein;
use super::ends::{End, Form};
use super::lines::Lines;
use super::looped::Looped;
use super::numbers::Numbers;
use super::schedule::Budget;
use super::serial::{self, Serial};
use super::stages::Stages;
use super::tables::{self, Roots};
use crate::error::Result;
use crate::expr::RunScalar;
use crate::kernel::indexing::unravel;
use crate::kernel::map::ACCESS_WORK;
use crate::kernel::window::single_steps;
use crate::kernel::{Access, Demand, Interface, Kernel, Launch, Plan, Region};
use crate::layout::Dims;
use crate::wgsl::emit;

/// The input or the output of a pass.
#[derive(Clone)]
pub(super) struct Operand {
    pub lines: Region,
    pub form: Form,
    /// How many of a line's points there are. The rest are zeros in an input, and dropped from an output.
    pub count: usize,
    pub is_chirped: bool,
    /// Whether real and imaginary parts change places, as at both ends of an inverse.
    pub is_swapped: bool,
}

impl Operand {
    pub fn plain(lines: Region) -> Self {
        Self { count: lines.length(), lines, form: Form::Plain, is_chirped: false, is_swapped: false }
    }
}

/// Of every `period` short transforms only the first `kept` are done, since the rest are their mirror images.
#[derive(Clone, Copy)]
pub(super) struct Symmetry {
    pub period: usize,
    pub kept: usize,
}

impl Symmetry {
    pub const NONE: Self = Self { period: 1, kept: 1 };
}

/// Which points a short transform takes. In every flow its terms go `done` apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    /// Those `gap` apart, from another buffer. The last pass leaves the terms in order.
    Stockham,
    /// Those that its terms replace. From the largest `done` down, such passes leave the digits of each index reversed.
    Scramble,
    /// The same, where `done` is 1. It then multiplies by a spectrum, and begins the inverse.
    Convolve,
    /// The same. From the smallest `done` up, such passes take a scrambled line and leave its terms in order.
    Unscramble,
}

/// What a pass multiplies by its twiddle factors.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Twiddles {
    None,
    Points,
    Terms,
}

#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub numbers: Numbers,
    pub budget: Budget,
    pub radices: &'a [usize],
    pub flow: Flow,
    pub done: usize,
    pub gap: usize,
    /// The points of the whole transform, which for Bluestein's method are fewer than those of a line.
    pub length: usize,
    pub bluestein: Option<&'a Bluestein>,
    pub symmetry: Symmetry,
    /// How many of a short transform's first terms the next pass reads.
    pub terms: usize,
    pub scale: f64,
}

#[derive(Hash)]
enum Body {
    Stages(Stages),
    Serial(Serial),
    Looped(Looped),
}

/// Its box is the axes that count lines, with the short transforms of a line next to last among them.
#[derive(Hash)]
struct Shader {
    numbers: Numbers,
    input: End,
    output: End,
    body: Body,
    /// The functions that read the operands after `in0` and `out0`, but for the roots, which come last.
    tables: Vec<&'static str>,
    root_digits: Option<u32>,
    has_symmetry: bool,
}

impl Kernel for Shader {
    const NAME: &'static str = "fft";
    /// No address depends on data, and spare invocations repeat the last transform or butterfly.
    const IS_TRUSTED: bool = true;

    fn source(&self, io: &Interface) -> String {
        let mut code = self.numbers.declare(io);
        for (table, access) in self.tables.iter().zip(2..) {
            emit!(code, "fn {table}(at: u32) -> Z {{\nreturn read_{}(at);\n}}\n", io.name(access));
        }
        code.extend(self.root_digits.map(|digits| Roots::declare(&io.name(io.accesses.len() - 1), digits)));
        if self.input.is_chirped || self.output.is_chirped {
            code += "fn chirp(n: u32) -> Z {
                     let z = half_chirp(min(n, params.length - n));
                     return chosen(z, Z(negated(z.x), negated(z.y)), 2u * n > params.length && params.length % 2u == 1u);
                     }\n\n";
        }
        code += &self.declare_locate(io);
        code += &self.input.declare_fetch();
        code += &self.output.declare_put(self.numbers.are_emulated);
        code + &match &self.body {
            Body::Stages(stages) => stages.source(self.numbers),
            Body::Serial(serial) => serial.source(self.numbers),
            Body::Looped(looped) => looped.source(),
        }
    }
}

impl Shader {
    fn declare_locate(&self, io: &Interface) -> String {
        let count = (0..io.rank).map(|axis| format!("params.extent{axis}")).collect::<Vec<_>>().join(" * ");
        let (b, has_mirror) = match self.has_symmetry {
            true => (
                "nth / params.period_kept * params.period + nth % params.period_kept",
                "nth % params.period_kept != 0u",
            ),
            false => ("nth", "false"),
        };
        format!(
            "// The short transform `b` of the lines at `input` and `output`, with the twiddle factors of the term `k`.
             struct Place {{
             input: u32, output: u32, b: u32, k: u32, first_point: u32, first_term: u32, has_mirror: bool, is_inside: bool,
             }}

             // A number past the end repeats the last.
             fn locate(number: u32) -> Place {{
             let count = {count};
             let flat = min(number, count - 1u);
             {}let nth = params.origin{axis} + i{axis};
             let b = {b};
             let k = b % params.done;
             let first = (b - k) * params.radix + k;
             return Place({}, {}, b, k, select(b, first, params.is_in_place != 0u), first, {has_mirror}, number < count);
             }}\n\n",
            unravel("flat", &single_steps(io.rank)),
            io.position(0, 0..io.rank),
            io.position(1, 0..io.rank),
            axis = io.rank - 2,
        )
    }
}

impl Pass<'_> {
    /// Each line of both operands must [bind](Lines::bind).
    pub fn plan(&self, plan: &mut Plan, input: &Operand, output: &Operand) -> Result<()> {
        let (Self { numbers, gap, .. }, device) = (*self, plan.device());
        let body = match self.budget.tile {
            _ if numbers.are_emulated => Body::Looped(Looped::new(self, device)),
            0 => Body::Serial(Serial::new(self, input, output, device)),
            _ => Body::Stages(Stages::new(self, input, output, device)),
        };
        let symmetry = match &body {
            Body::Serial(serial) if serial.does_mirrors() => Symmetry { period: gap, kept: gap / 2 + 1 },
            _ => self.symmetry,
        };
        let access = |operand: &Operand, writes| Access {
            writes,
            ..whole_lines(&operand.lines, gap / symmetry.period * symmetry.kept, output.lines.are_interleaved())
        };
        let mut launch = Launch::new(vec![access(input, false), access(output, true)]);

        let mut tables = Vec::new();
        if let Body::Stages(Stages { stages, .. }) = &body
            && self.radices.len() > 1
        {
            tables.push(("twiddle", tables::of_stages(plan, numbers.dtype, stages)?));
        }
        if let Some(Bluestein { chirp, spectrum, .. }) = self.bluestein {
            tables.extend((input.is_chirped || output.is_chirped).then(|| ("half_chirp", chirp.clone())));
            tables.extend(self.convolves().then(|| ("spectrum", spectrum.clone())));
        }
        // One table serves for both twiddle factors and untangling, since the order of the first then divides the second's.
        let order = match [input.form, output.form].contains(&Form::Untangled) {
            true => Some(2 * self.length),
            false => (self.done > 1 || numbers.are_emulated).then_some(self.done * self.points()),
        };
        let roots = order.map(|order| Roots::new(plan, numbers, order)).transpose()?;
        for table in tables.iter().map(|(_, table)| table).chain(roots.as_ref().map(|roots| &roots.table)) {
            launch.accesses.push(tables::access(table, &launch.extents));
        }
        numbers.retype(&mut launch.accesses);

        let run = serial::run(launch.extents.iter().product(), device);
        let per_group = match &body {
            Body::Stages(stages) => stages.abreast,
            Body::Serial(serial) => serial.workgroup_size * run,
            Body::Looped(looped) => looped.workgroup_size,
        };
        let demand = Demand::per_step(&single_steps(launch.extents.len()), per_group, self.work());
        launch.scalars.push(RunScalar::new(self.scale.into(), numbers.dtype.real())?);
        launch.words.extend(self.words(input, output));
        let counts = [("period", symmetry.period), ("period_kept", symmetry.kept), ("run", run)];
        launch.words.extend(counts.map(|(name, count)| (name, count as u32)));
        launch.words.extend(roots.as_ref().map(Roots::word));
        // Beside emulated arithmetic a test costs nothing, and a shader that has it serves more passes.
        let end = |operand: &Operand| End {
            form: operand.form,
            is_cut: operand.count < gap * self.points() || numbers.are_emulated,
            is_chirped: operand.is_chirped,
        };
        let shader = Shader {
            numbers,
            input: end(input),
            output: end(output),
            body,
            tables: tables.iter().map(|&(name, _)| name).collect(),
            root_digits: roots.map(|roots| roots.digits),
            has_symmetry: symmetry.period > 1 || numbers.are_emulated,
        };
        launch.plan(plan, &shader, demand)
    }

    /// Those of a short transform.
    pub fn points(&self) -> usize {
        self.radices.iter().product()
    }

    /// The distance between a short transform's points.
    pub fn apart(&self) -> usize {
        if self.flow == Flow::Stockham { self.gap } else { self.done }
    }

    pub fn convolves(&self) -> bool {
        self.flow == Flow::Convolve
    }

    pub fn twiddles(&self) -> Twiddles {
        match self.flow {
            _ if self.done == 1 => Twiddles::None,
            Flow::Scramble => Twiddles::Terms,
            _ => Twiddles::Points,
        }
    }

    /// Roughly, that of a short transform.
    fn work(&self) -> usize {
        let of_stage = |radix: &usize| 2 * ACCESS_WORK + self.numbers.work(6 + radix.min(&16));
        self.points() * self.radices.iter().map(of_stage).sum::<usize>() * (1 + usize::from(self.convolves()))
    }

    fn words(&self, input: &Operand, output: &Operand) -> impl Iterator<Item = (&'static str, u32)> + use<> {
        let words = [
            ("radix", self.points()),
            ("done", self.done),
            ("gap", self.gap),
            ("apart", self.apart()),
            ("is_in_place", (self.flow != Flow::Stockham).into()),
            ("length", self.length),
            ("taken", input.count),
            ("kept", output.count),
            // A negative step wraps, as strides do.
            ("input_step", input.lines.step() as usize),
            ("output_step", output.lines.step() as usize),
            ("swaps_input", input.is_swapped.into()),
            ("swaps_output", output.is_swapped.into()),
            ("scales", (self.scale != 1.0).into()),
        ];
        words.into_iter().map(|(name, value)| (name, value as u32))
    }
}

/// An operand of which each of `transforms` indices may touch its whole line. Neighbours in the box are neighbours in
/// memory, and its rank is seldom other than 3, so that shapes share shaders.
fn whole_lines(lines: &Region, transforms: usize, are_interleaved: bool) -> Access {
    let batch: Dims = (0..lines.layout.rank() - 1).collect();
    let mut layout = lines.layout.select_axes(&batch);
    if !are_interleaved {
        layout.insert_axis(layout.rank(), 1, 0);
    }
    layout.insert_axis(layout.rank() - 1, transforms, 0);
    if layout.rank() < 3 {
        layout.insert_axis(0, 1, 0);
    }
    let reach = (lines.length() as isize - 1) * lines.step();
    Access {
        halo: (reach.min(0), reach.max(0)),
        within: Some(lines.bytes()),
        ..Access::read(lines.with_layout(layout))
    }
}
