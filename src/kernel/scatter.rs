//! Writes to computed positions, in masked passes over each window of the target.
//!
//! Where the last of equal positions must win, one pass clears the ballots that will be used, one votes, and in the
//! third only the winners store. So a wide value never tears, and the cost does not depend on the size of the target.

use super::window::{Walk, atomic_access, atomic_word, capacity, launch_in_window, merged, window_access, windows};
use super::{Access, Interface, Kernel, Region, map};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Formula, Program};
use crate::kernel::Plan;
use crate::work::Deposit;

#[derive(Hash)]
struct Scatter<'a> {
    program: &'a Program,
    inputs: usize,
    deposit: Deposit,
    walk: Walk,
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
                atomic_word(io, self.inputs + 1)
            ),
            Deposit::Count => format!("atomicAdd({}, 1u);", atomic_word(io, self.inputs)),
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
    let apart = |input: &Region| if input.shares_memory(target) { snapshot(plan, input) } else { Ok(input.clone()) };
    let inputs = merged(inputs.iter().map(apart).collect::<Result<Vec<_>>>()?.iter());
    let shape = &inputs[0].layout.shape;
    let walk = Walk::new(size, formula.program.cost(device.has_native_f64()), device);
    let kernel = Scatter { program: &formula.program, inputs: inputs.len(), deposit, walk };
    let elects = deposit == Deposit::StoreLast;
    let most_ballots = capacity(4, device).min(device.limits().max_buffer_size as usize / 4);
    for window in windows(target, if elects { most_ballots } else { usize::MAX }, device) {
        let mut accesses: Vec<_> = inputs.iter().cloned().map(Access::read).collect();
        accesses.push(match deposit {
            Deposit::Count => atomic_access(target, &window, shape),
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
