//! Writes to computed positions, in masked passes over each window of the target.

use super::window::{Walk, atomic_access, atomic_word, capacity, merged, window_access, windows};
use super::{Access, Demand, Interface, Kernel, Region};
use crate::device::Recorder;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Formula, Program};

/// What happens at a position, which is the first output of the formula.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Deposit {
    /// The second output is stored. No position comes twice.
    Store,
    /// The second output is stored by whichever index has the greatest third, a uint32.
    ///
    /// One pass clears the ballots that will be used, one votes, and in the last only the winners store. So a wide
    /// value never tears, and the cost does not depend on the size of the target.
    StoreLast,
    /// A uint32 target counts one more.
    Count,
}

#[derive(Hash)]
struct Scatter<'a> {
    program: &'a Program,
    inputs: usize,
    deposit: Deposit,
    walk: Walk,
}

impl Kernel for Scatter<'_> {
    const NAME: &'static str = "scatter";

    fn demand(&self, extents: &[usize]) -> Demand {
        self.walk.demand(extents)
    }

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
        self.walk.source_at_positions(io, (self.program, self.inputs), &body)
    }
}

/// Deposits at the positions in the buffer of `target` that `formula` gives as int64, and skips those outside the
/// span of `target`. There is at least one input, and none shares memory with the target.
pub(crate) fn run(
    recorder: &mut Recorder,
    (formula, inputs): (&Formula, &[Region]),
    deposit: Deposit,
    target: &Region,
) -> Result<()> {
    let (device, size) = (recorder.device(), inputs[0].layout.size());
    if size == 0 || target.layout.size() == 0 {
        return Ok(());
    }
    let inputs = merged(inputs.iter());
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
        if elects {
            let ballots = Region::allocate(recorder, DType::U32, &[window.len()])?;
            accesses.push(atomic_access(&ballots, &(0..window.len()), shape));
        }
        for stage in 0..if elects { 3 } else { 1 } {
            let mut launch = kernel.walk.launch_in_window(formula, accesses.clone(), &window);
            launch.words.push(("stage", stage));
            launch.run(recorder, &kernel)?;
        }
    }
    Ok(())
}
