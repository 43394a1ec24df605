//! Writes to computed positions, in masked passes over each window of the target.
//!
//! Where the last of equal positions must win, one pass clears the ballots that will be used, one votes, and in the
//! third only the winners store. So a wide value never tears, and the cost does not depend on the size of the target.

use super::window::{Walk, atomic_access, atomic_word, capacity, launch_in_window, merged, window_access, windows};
use super::{Access, Interface, Kernel, Region, map};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Formula, Op, Program};
use crate::kernel::Plan;
use crate::work::Deposit;

#[derive(Hash)]
struct Scatter<'a> {
    program: &'a Program,
    inputs: usize,
    deposit: Deposit,
    /// Whether a word is loaded before an atomic operation on it. A processor waits for many loads at once, but for
    /// each atomic operation by itself.
    loads_first: bool,
    walk: Walk,
}

impl Scatter<'_> {
    /// Merges `value` into the word that `word` points to, and gives what that held.
    fn atomic(&self, op: Op, word: &str, value: &str) -> String {
        let function = match op {
            Op::Maximum => "atomicMax",
            Op::Minimum => "atomicMin",
            Op::BitwiseAnd => "atomicAnd",
            Op::BitwiseOr => "atomicOr",
            Op::BitwiseXor => "atomicXor",
            _ => "atomicAdd",
        };
        let nothing = if self.loads_first { format!(" | (atomicLoad({word}) & opaque_zero)") } else { String::new() };
        format!("{function}({word}, {value}{nothing})")
    }

    fn merge(&self, op: Op, io: &Interface) -> String {
        let dtype = self.program.dtype(self.program.outputs[1]);
        let word = |number: &str| atomic_word(io, self.inputs, number);
        let bits = format!("let bits = to_bits_{}(result.y1);\n", dtype.suffix());
        if dtype.itemsize() == 4 {
            return format!("{bits}{};", self.atomic(op, &word("place"), "bits"));
        }
        // Whichever sum overflows the low word carries, so the high word ends up right in any order.
        let carry = if op == Op::Add { " + u32(low + bits.x < low)" } else { "" };
        let unchanged = if op == Op::BitwiseAnd { "0xffffffffu" } else { "0u" };
        format!(
            "{bits}let low = {};\nlet high = bits.y{carry};\nif high != {unchanged} {{ {}; }}",
            self.atomic(op, &word("2u * place"), "bits.x"),
            self.atomic(op, &word("2u * place + 1u"), "high")
        )
    }
}

impl Kernel for Scatter<'_> {
    const NAME: &'static str = "scatter";

    fn source(&self, io: &Interface) -> String {
        let store = "store_out0(params.out0_offset + place, result.y1);";
        let body = match self.deposit {
            Deposit::Store => store.into(),
            Deposit::StoreLast => format!(
                "let ballot = {};\n\
                 if params.stage == 0u {{\natomicStore(ballot, 0u);\n\
                 }} else if params.stage == 1u {{\natomicMax(ballot, result.y2);\n\
                 }} else if atomicLoad(ballot) == result.y2 {{\n{store}\n}}",
                atomic_word(io, self.inputs + 1, "place")
            ),
            Deposit::Atomic(op) => self.merge(op, io),
        };
        self.walk.source_at_positions(io, self.program, self.inputs, &body)
    }
}

/// A copy of a region in a buffer of its own, in which repeated elements are stored once.
fn snapshot(plan: &mut Plan, region: &Region) -> Result<Region> {
    let mut distinct = region.layout.clone();
    for (extent, _) in distinct.shape.iter_mut().zip(&region.layout.strides).filter(|(_, stride)| **stride == 0) {
        *extent = (*extent).min(1);
    }
    let copy = Region::temporary(plan.device(), region.dtype, &distinct.shape)?;
    map::copy(plan, &region.with_layout(distinct), &copy)?;
    Ok(copy.with_layout(copy.layout.broadcast_to(&region.layout.shape)?))
}

/// The inputs, with copies in place of those that lie in the target's buffer.
pub(super) fn apart_from(plan: &mut Plan, inputs: &[Region], target: &Region) -> Result<Vec<Region>> {
    let apart = |input: &Region| if input.shares_memory(target) { snapshot(plan, input) } else { Ok(input.clone()) };
    inputs.iter().map(apart).collect()
}

/// See [`Kind::Scatter`](crate::work::Kind::Scatter).
pub(super) fn plan(
    plan: &mut Plan,
    formula: &Formula,
    inputs: &[Region],
    deposit: Deposit,
    target: &Region,
) -> Result<()> {
    let (device, size) = (plan.device(), inputs[0].layout.size());
    if size == 0 || target.layout.size() == 0 {
        return Ok(());
    }
    let inputs = merged(apart_from(plan, inputs, target)?.iter());
    let shape = &inputs[0].layout.shape;
    let walk = Walk::new(size, formula.program.cost(device.has_native_f64()), device);
    let kernel = Scatter {
        program: &formula.program,
        inputs: inputs.len(),
        deposit,
        loads_first: !device.tuning().coalesces,
        walk,
    };
    let elects = deposit == Deposit::StoreLast;
    let most_ballots = capacity(4, device);
    for window in windows(target, if elects { most_ballots } else { usize::MAX }, device) {
        let mut accesses: Vec<_> = inputs.iter().cloned().map(Access::read).collect();
        accesses.push(match deposit {
            Deposit::Atomic(_) => atomic_access(target, &window, shape),
            _ => window_access(target, &window, shape, true),
        });
        // Where many ballots will be used, it is quicker to clear them all in order.
        let clears_all = elects && size >= window.len() / 4;
        if elects {
            let ballots = Region::temporary(plan.device(), DType::U32, &[window.len()])?;
            if clears_all {
                map::plan(plan, &Formula::constants([DType::U32], &[[0; 4]]), &[], std::slice::from_ref(&ballots))?;
            }
            accesses.push(atomic_access(&ballots, &(0..window.len()), shape));
        }
        for stage in u32::from(clears_all)..if elects { 3 } else { 1 } {
            let mut launch = launch_in_window(formula, accesses.clone(), &window);
            launch.words.push(("stage", stage));
            walk.plan(plan, launch, &kernel)?;
        }
    }
    Ok(())
}
