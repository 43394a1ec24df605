//! Folds every pair of rows. An invocation keeps a square of totals in its registers, as a matrix product does.

use smallvec::smallvec;

use super::{MAX_INSTRUCTIONS, in_blocks, reaching, table};
use crate::error::Result;
use crate::expr::{Cost, Program};
use crate::kernel::map::ACCESS_WORK;
use crate::kernel::window::Walk;
use crate::kernel::{Access, Interface, Kernel, Launch, Plan, Region};
use crate::layout::Layout;
use crate::wgsl::emit;
use crate::work::image::Fold;

#[derive(Hash)]
struct Pairs<'a> {
    step: &'a Program,
    /// The number of the scalar that totals start from, or `None` if they are an input.
    start: Option<usize>,
    is_weighted: bool,
    side: usize,
    walk: Walk,
}

impl Kernel for Pairs<'_> {
    const NAME: &'static str = "pairs";

    fn source(&self, io: &Interface) -> String {
        let (mut code, side, output) = (String::new(), self.side, io.accesses.len() - 1);
        let square = || (0..side).flat_map(|row| (0..side).map(move |column| (row, column)));
        // Rows past the array's end repeat its last.
        let along = |access, axis, n: usize| format!("min({n}u, last{axis}) * ({} / {side}u)", io.stride(access, axis));
        let element = |access, (row, column)| {
            format!("{} + {} + {}", io.position(access, 0..2), along(access, 0, row), along(access, 1, column))
        };
        for axis in 0..2 {
            emit!(
                code,
                "let last{axis} = min(params.count{axis} - (params.origin{axis} + i{axis}) * {side}u, {side}u) - 1u;"
            );
            (0..side).for_each(|n| {
                emit!(code, "let at{axis}_{n} = {} + {};", io.position(axis, [axis]), along(axis, axis, n))
            });
        }
        for place @ (row, column) in square() {
            let load = || format!("load_in{}({})", output - 1, element(output - 1, place));
            emit!(
                code,
                "var total{row}_{column} = {};",
                self.start.map_or_else(load, |scalar| format!("scalar{scalar}()"))
            );
        }
        emit!(code, "for (var k = 0u; k < params.columns; k++) {{");
        for n in 0..side {
            emit!(code, "let a{n} = load_in0(at0_{n} + k * params.pitch0);");
            emit!(code, "let b{n} = load_in1(at1_{n} + k * params.pitch1);");
        }
        emit!(code, "let weight = {};", if self.is_weighted { "load_in2(params.in2_offset + k)" } else { "a0" });
        for (row, column) in square() {
            emit!(code, "total{row}_{column} = compute(total{row}_{column}, a{row}, b{column}, weight).y0;");
        }
        emit!(code, "}}");
        for place @ (row, column) in square() {
            let store = format!("store_out0({}, total{row}_{column});", element(output, place));
            emit!(code, "if ({row}u <= last0) & ({column}u <= last1) {{ {store} }}");
        }
        let dtypes = [output, 0, 1, if self.is_weighted { 2 } else { 0 }].map(|access| io.dtype(access));
        self.step.result_struct("Result")
            + &self.step.to_wgsl("compute", &dtypes, "Result", 0)
            + &self.walk.source(io, &code)
    }
}

/// See [`Image::Pairs`](crate::work::image::Image::Pairs).
pub(super) fn plan(plan: &mut Plan, fold: Fold, inputs: &[Region], output: &Region) -> Result<()> {
    let (device, shape, columns) = (plan.device(), &output.layout.shape, inputs[0].layout.shape[1]);
    let rows = |axis: usize| {
        let own = &inputs[axis].layout;
        let mut layout = Layout { offset: own.offset, shape: shape.clone(), strides: smallvec![0; 2] };
        layout.strides[axis] = own.strides[0];
        reaching(&inputs[axis], layout, (columns as isize - 1) * own.strides[1])
    };
    let (weights, others) = inputs[2..].split_at(fold.is_weighted.into());
    let mut accesses = vec![rows(0), rows(1)];
    accesses.extend(weights.iter().map(|weights| table(weights, shape)));
    accesses.extend(others.iter().cloned().map(Access::read).chain([Access::write(output.clone())]));

    let step = fold.step.program.cost(device.has_native_f64());
    let blocked = |side| {
        Launch::new(accesses.iter().map(|access| in_blocks(in_blocks(access.clone(), 0, side), 1, side)).collect())
    };
    let is_too_large = |side: usize| {
        side * side * step.instructions > MAX_INSTRUCTIONS
            || step.iterations > 0
            || !blocked(side).binds(&[1, 1], device)
    };
    let mut side = device.tuning().pair_side;
    while side > 1 && is_too_large(side) {
        side /= 2;
    }
    let mut launch = blocked(side).with(fold.step);
    let start = fold.start.map(|_| launch.scalars.len());
    launch.scalars.extend(fold.start);
    launch.words.extend([("count0", shape[0] as u32), ("count1", shape[1] as u32), ("columns", columns as u32)]);
    launch
        .words
        .extend([("pitch0", 0), ("pitch1", 1)].map(|(name, input)| (name, inputs[input].layout.strides[1] as u32)));
    let work = columns * side * (side * step.work + 2 * ACCESS_WORK) + side * side * ACCESS_WORK;
    let cost = Cost { work, iterations: columns * (1 + step.iterations), ..step };
    let walk = Walk::new(launch.extents.iter().product(), cost, device);
    walk.plan(plan, launch, &Pairs { step: &fold.step.program, start, is_weighted: fold.is_weighted, side, walk })
}
