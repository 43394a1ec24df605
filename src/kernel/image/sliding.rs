//! Folds windows. An invocation takes a block of neighbouring windows and slides their cells through its registers, so
//! that one cell and one weight are loaded for a step of the whole block.

use smallvec::smallvec;

use super::{MAX_INSTRUCTIONS, in_blocks, reaching, table};
use crate::error::Result;
use crate::expr::{Cost, Program};
use crate::kernel::map::ACCESS_WORK;
use crate::kernel::window::Walk;
use crate::kernel::{Access, Interface, Kernel, Launch, Plan, Region};
use crate::layout::{Dims, Layout, reach};
use crate::wgsl::emit;
use crate::work::image::{Fold, MAX_WINDOW_AXES, Partner};

/// The parameters for the window's length and the field's stride along each outer axis.
const OUTER: [(&str, &str); MAX_WINDOW_AXES - 1] = [("rows0", "pitch0"), ("rows1", "pitch1"), ("rows2", "pitch2")];

#[derive(Hash)]
struct Sliding<'a> {
    step: &'a Program,
    /// The number of the scalar that totals start from, or `None` if they are an input.
    start: Option<usize>,
    is_weighted: bool,
    partner: Partner,
    /// The window's last axis that is longer than 1, and how many others are.
    axis: usize,
    outer_axes: usize,
    block: usize,
    walk: Walk,
}

impl Sliding<'_> {
    /// Where the block's element `number` of an operand lies. Those past the array's end repeat its last.
    fn element(&self, io: &Interface, access: usize, number: usize) -> String {
        let (start, stride) = (io.position(access, 0..io.rank), io.stride(access, self.axis));
        format!("{start} + min({number}u, last) * ({stride} / {}u)", self.block)
    }

    /// Folds the line of the window that starts at `row`.
    fn line(&self) -> String {
        let (mut code, block, is_paired) = (String::new(), self.block, self.partner == Partner::Opposite);
        let cell = |place: &str| format!("load_in0(row + min({place}, end) * spacing)");
        if is_paired {
            emit!(code, "let turns = params.taps / 2u;\nlet middle = load_in1(tap + turns);");
            for n in 0..block {
                emit!(code, "let centre{n} = {};", cell(&format!("turns + {n}u")));
                emit!(code, "total{n} = compute(total{n}, centre{n}, middle, centre{n}).y0;");
            }
            (1..block).for_each(|n| emit!(code, "var partner{n} = {};", cell(&format!("2u * turns + {n}u"))));
        } else {
            emit!(code, "let turns = params.taps;");
        }
        (0..block - 1).for_each(|n| emit!(code, "var cell{n} = {};", cell(&format!("{n}u"))));
        emit!(code, "for (var t = 0u; t < turns; t++) {{");
        emit!(code, "let cell{} = {};", block - 1, cell(&format!("t + {}u", block - 1)));
        if is_paired {
            emit!(code, "let partner0 = {};", cell("2u * turns - t"));
        }
        if self.is_weighted {
            emit!(code, "let weight = load_in1(tap);\ntap++;");
        }
        for n in 0..block {
            let weight = if self.is_weighted { "weight".into() } else { format!("cell{n}") };
            let partner = if self.partner == Partner::None { "cell" } else { "partner" };
            emit!(code, "total{n} = compute(total{n}, cell{n}, {weight}, {partner}{n}).y0;");
        }
        (1..block).for_each(|n| emit!(code, "cell{} = cell{n};", n - 1));
        (1..block).rev().filter(|_| is_paired).for_each(|n| emit!(code, "partner{n} = partner{};", n - 1));
        code + "}\n"
    }
}

impl Kernel for Sliding<'_> {
    const NAME: &'static str = "window";

    fn source(&self, io: &Interface) -> String {
        let (mut code, &Self { axis, block, .. }, output) = (String::new(), self, io.accesses.len() - 1);
        let (weights, own) = (usize::from(self.is_weighted), if self.partner == Partner::Own { output - 1 } else { 0 });
        emit!(code, "let last = min(params.length - (params.origin{axis} + i{axis}) * {block}u, {block}u) - 1u;");
        emit!(code, "let end = last + params.taps - 1u;\nlet spacing = {} / {block}u;", io.stride(0, axis));
        for n in 0..block {
            let load = |access: usize| format!("load_in{access}({})", self.element(io, access, n));
            let start = self.start.map_or_else(|| load(weights + 1), |scalar| format!("scalar{scalar}()"));
            emit!(code, "var total{n} = {start};");
            if self.partner == Partner::Own {
                emit!(code, "let partner{n} = {};", load(own));
            }
        }
        if self.is_weighted {
            emit!(code, "var tap = params.in1_offset;");
        }
        let mut row = io.position(0, 0..io.rank);
        for (number, (rows, pitch)) in OUTER[..self.outer_axes].iter().enumerate() {
            emit!(code, "for (var r{number} = 0u; r{number} < params.{rows}; r{number}++) {{");
            row += &format!(" + r{number} * params.{pitch}");
        }
        emit!(code, "let row = {row};\n{}{}", self.line(), "}\n".repeat(self.outer_axes));
        (0..block)
            .for_each(|n| emit!(code, "if {n}u <= last {{ store_out0({}, total{n}); }}", self.element(io, output, n)));
        let dtypes = [output, 0, weights, own].map(|access| io.dtype(access));
        self.step.result_struct("Result")
            + &self.step.to_wgsl("compute", &dtypes, "Result", 0)
            + &self.walk.source(io, &code)
    }
}

/// See [`Image::Window`](crate::work::image::Image::Window).
pub(super) fn plan(plan: &mut Plan, fold: Fold, partner: Partner, inputs: &[Region], output: &Region) -> Result<()> {
    let (device, field, shape) = (plan.device(), &inputs[0], &output.layout.shape);
    let window: Dims = field.layout.shape.iter().zip(shape).map(|(all, kept)| all - kept + 1).collect();
    let mut outer: Dims = (0..shape.len()).filter(|&axis| window[axis] > 1).collect();
    let axis = outer.pop().unwrap_or(shape.len() - 1);

    let corners = Layout { shape: shape.clone(), ..field.layout.clone() };
    let (weights, others) = inputs[1..].split_at(fold.is_weighted.into());
    let mut accesses = vec![reaching(field, corners, reach(&window, &field.layout.strides).1)];
    accesses.extend(weights.iter().map(|weights| table(weights, shape)));
    accesses.extend(others.iter().cloned().map(Access::read).chain([Access::write(output.clone())]));

    let step = fold.step.program.cost(device.has_native_f64());
    let blocked = |block| Launch::new(accesses.iter().map(|access| in_blocks(access.clone(), axis, block)).collect());
    let one: Dims = smallvec![1; shape.len()];
    let mut block = device.tuning().window_block;
    while block > 1 && (block * step.instructions > MAX_INSTRUCTIONS || !blocked(block).binds(&one, device)) {
        block /= 2;
    }
    let mut launch = blocked(block).with(fold.step);
    let start = fold.start.map(|_| launch.scalars.len());
    launch.scalars.extend(fold.start);
    launch.words.extend([("length", shape[axis] as u32), ("taps", window[axis] as u32)]);
    for (&(rows, pitch), &axis) in OUTER.iter().zip(&outer) {
        launch.words.extend([(rows, window[axis] as u32), (pitch, field.layout.strides[axis] as u32)]);
    }
    let taps: usize = window.iter().product();
    let loads = taps / window[axis] * (block + 2 * window[axis]);
    let cost = Cost { work: taps * block * step.work + loads * ACCESS_WORK, iterations: 3 * taps, ..step };
    let walk = Walk::new(launch.extents.iter().product(), cost, device);
    let (step, is_weighted, outer_axes) = (&fold.step.program, fold.is_weighted, outer.len());
    walk.plan(plan, launch, &Sliding { step, start, is_weighted, partner, axis, outer_axes, block, walk })
}
