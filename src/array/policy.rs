//! What to fuse, and where to cut. It sees only sizes and costs, so it needs no device.

use std::fmt;

use crate::expr::Cost;

// Past any of these, a formula is slow to compile or might overrun a driver's loop budget.
const MAX_NODES: usize = 192;
const MAX_INPUTS: usize = 48;
const MAX_SOURCES: usize = 64;
const MAX_INSTRUCTIONS: usize = 2500;
const MAX_ITERATIONS: usize = 8192;

/// What a load or a store counts for, in instructions.
const ACCESS: usize = 16;
/// A formula this small, of one buffer, costs less to compute again than to store.
const TRIVIAL_INSTRUCTIONS: usize = 8;
/// A formula this long takes a good part of a second to compile, and a store adds little to its time.
const LONG_INSTRUCTIONS: usize = 320;
/// The rounds of a loop share a kernel until they come to this many instructions.
const ROUNDS_INSTRUCTIONS: usize = 64;
/// The same on large arrays, where each cut costs a pass over memory.
const LARGE_ROUNDS_INSTRUCTIONS: usize = 160;
/// Twice the dispatches that take as long as compiling an empty kernel, and as each of its instructions.
const COMPILING_DISPATCHES: (usize, usize) = (1600, 16);
/// The most reductions that share a pass, and the most instructions that they have together.
const MAX_FOLDS: (usize, usize) = (4, 200);
/// The most parts that a reader of joined arrays loads for each element.
const MAX_PARTS: usize = 3;
/// The most operations in a round that is recognised.
const MAX_PERIOD: usize = 32;
/// The most terms of a reduction that is unrolled.
const MAX_UNROLLED: usize = 8;

/// The size of a formula.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Measure {
    /// The elements that it has.
    pub size: usize,
    /// For one element.
    pub cost: Cost,
    pub nodes: usize,
    pub inputs: usize,
    /// The inputs that move through memory with the element.
    pub loads: usize,
    pub bindings: usize,
    /// The live arrays that it has inlined, each of which every further operation keeps track of.
    pub sources: usize,
}

/// Why a deferred array is stored, rather than computed inside the kernel that reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cut {
    TooLong,
    ComputedBefore,
    Broadcast,
    ReadAgain,
    ManyViews,
    EndOfRound,
    MayFault,
    View,
    Reader,
    Small,
    Overwritten,
}

impl fmt::Display for Cut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLong => "the next operation would make the kernel too long, or bind too many buffers",
            Self::ComputedBefore => "an earlier kernel has computed it already",
            Self::Broadcast => "a broadcast would compute each element many times",
            Self::ReadAgain => "a second operation reads it, and short kernels compile sooner",
            Self::ManyViews => "several views would each compute it again",
            Self::EndOfRound => "a round of a loop ends here, so that later rounds use the same shader",
            Self::MayFault => "it can fail, and a view leaves out some of its elements",
            Self::View => "strides cannot carry this view through to its operands",
            Self::Reader => "the kernel that reads it cannot load by computed indices",
            Self::Small => "it is small, and plain kernels are compiled already or will serve again",
            Self::Overwritten => "it is still in use, and what it reads is about to be written",
        })
    }
}

/// How an operation reads a deferred array.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reading {
    /// The elements of the view, and how many of those differ.
    pub size: usize,
    pub distinct: usize,
    pub was_computed: bool,
    pub was_read: bool,
    pub may_fault: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Policy {
    /// See [`Device::small_size`](crate::Device::small_size).
    pub small_size: usize,
    pub max_bindings: usize,
}

impl Measure {
    pub fn is_trivial(&self) -> bool {
        self.cost.instructions <= TRIVIAL_INSTRUCTIONS && self.bindings <= 1
    }

    /// Whether a kernel with a few copies of it would still compile quickly.
    pub fn is_short(&self) -> bool {
        2 * self.cost.instructions <= LONG_INSTRUCTIONS
    }

    /// Whether to compute it once and load it `times` over costs less than to compute it each time.
    pub fn repays_storing(&self, times: usize) -> bool {
        let work = self.cost.instructions + ACCESS * self.loads;
        work + ACCESS * (1 + times) < work * times
    }

    /// Whether a kernel of its own is worth compiling, now that it would have saved this many dispatches.
    pub fn repays_compiling(&self, saved: usize) -> bool {
        saved >= COMPILING_DISPATCHES.0 + COMPILING_DISPATCHES.1 * self.cost.instructions
    }
}

impl Policy {
    pub fn is_small(self, size: usize) -> bool {
        size < self.small_size
    }

    /// Whether this many reductions of a formula may wait to share a pass. With loops in it, they would be summed in
    /// other blocks than each has alone.
    pub fn shares_pass(self, formula: &Measure, folds: usize) -> bool {
        formula.size >= self.small_size.max(1)
            && folds <= MAX_FOLDS.0
            && formula.cost.instructions <= MAX_FOLDS.1
            && formula.cost.iterations == 0
    }

    /// Whether readers of this many joined parts load from them, rather than from a copy.
    pub fn looks_up(self, size: usize, parts: usize) -> bool {
        !self.is_small(size) && parts <= MAX_PARTS
    }

    /// Whether a write of this many of a storage's elements may fill a new buffer, to which the rest are copied.
    pub fn leaves_rim(self, written: usize, size: usize) -> bool {
        !self.is_small(size) && written >= size - size / 4
    }

    /// Whether one kernel can take a formula, with this many further bindings.
    pub fn fits(self, formula: &Measure, bindings: usize) -> bool {
        formula.bindings + bindings <= self.max_bindings
            && formula.inputs <= MAX_INPUTS
            && formula.sources <= MAX_SOURCES
            && formula.nodes <= MAX_NODES
            && formula.cost.instructions <= MAX_INSTRUCTIONS
            && formula.cost.iterations <= MAX_ITERATIONS
    }

    /// Why not to inline a formula in an operation that reads it so.
    ///
    /// A value that is read twice has a name in the program. Cutting there makes kernels follow its statements, so that
    /// a loop meets the same few in every round.
    pub fn cut_before(self, formula: &Measure, reading: Reading) -> Option<Cut> {
        let repeats = reading.distinct < reading.size && reading.size >= formula.size.saturating_mul(4).max(1 << 16);
        let is_slow_to_compile = formula.size < self.small_size || formula.cost.instructions >= LONG_INSTRUCTIONS;
        // One shader makes any range, and later readers then have the kernels that the first one has.
        let is_range = formula.bindings == 0 && formula.inputs > 0 && formula.cost.instructions <= 2 * ACCESS;
        match () {
            () if reading.may_fault && reading.distinct < formula.size => Some(Cut::MayFault),
            // A loop that starts from zeros then has the same kernel in its first round as in the others.
            () if repeats && formula.inputs == 0 && formula.size > 1 => Some(Cut::Broadcast),
            () if formula.is_trivial() => None,
            () if reading.was_computed => Some(Cut::ComputedBefore),
            () if repeats => Some(Cut::Broadcast),
            () if reading.was_read && (is_slow_to_compile || is_range) => Some(Cut::ReadAgain),
            () => None,
        }
    }

    /// Whether a result of this size ends a round of a loop, and enough rounds are waiting to make a kernel.
    pub fn ends_round(self, size: usize, lineage: &Lineage) -> bool {
        // Two alike terms are common in one expression, and on large arrays a needless cut costs a pass.
        let (least_rounds, least_instructions) =
            if self.is_small(size) { (2, ROUNDS_INSTRUCTIONS) } else { (3, LARGE_ROUNDS_INSTRUCTIONS) };
        (1..=MAX_PERIOD).any(|period| {
            let repeating = usize::from(lineage.matches[period - 1]) + period;
            let waiting = repeating.min(lineage.deferred) / period;
            let round = || lineage.costs[..period].iter().map(|&cost| usize::from(cost)).sum::<usize>();
            repeating >= least_rounds * period && waiting * round() >= least_instructions
        })
    }

    /// Whether a reduction to this many results, of this many terms each, becomes elementwise.
    pub fn unrolls(self, results: usize, terms: usize) -> bool {
        results >= self.small_size.max(1) && (1..=MAX_UNROLLED).contains(&terms)
    }
}

/// The latest operations on the longest chain that leads to an array, in which a loop shows as a repeat.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lineage {
    /// The operations in the whole chain.
    pub length: u64,
    /// How many of the latest have yet to run.
    pub deferred: usize,
    /// Digests, the latest first. Two that collide can only move a cut.
    operations: [u8; MAX_PERIOD],
    /// The instructions that each added to the formula, with those of its other operands.
    costs: [u8; MAX_PERIOD],
    /// For each period, how many operations in a row have been the same as the one a period before.
    matches: [u8; MAX_PERIOD],
}

impl Lineage {
    pub const NONE: Self =
        Self { length: 0, deferred: 0, operations: [0; MAX_PERIOD], costs: [0; MAX_PERIOD], matches: [0; MAX_PERIOD] };

    pub fn then(mut self, operation: u8, instructions: usize) -> Self {
        for (age, (run, &earlier)) in self.matches.iter_mut().zip(&self.operations).enumerate() {
            *run = if earlier == operation && (age as u64) < self.length { run.saturating_add(1) } else { 0 };
        }
        self.operations.rotate_right(1);
        self.costs.rotate_right(1);
        (self.operations[0], self.costs[0]) = (operation, instructions.min(u8::MAX.into()) as u8);
        Self { length: self.length + 1, deferred: self.deferred + 1, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const POLICY: Policy = Policy { small_size: 1 << 15, max_bindings: 8 };
    const LARGE: usize = 1 << 20;

    fn formula(size: usize, instructions: usize, loads: usize) -> Measure {
        let cost = Cost { instructions, work: instructions, iterations: 0 };
        Measure { size, cost, nodes: instructions / 2, inputs: loads, loads, bindings: loads, sources: 0 }
    }

    /// The operations after which a chain is cut, counted from 1.
    fn cuts(size: usize, chain: impl IntoIterator<Item = (u8, usize)>) -> Vec<usize> {
        let (mut lineage, mut found) = (Lineage::NONE, Vec::new());
        for (number, (operation, cost)) in (1..).zip(chain) {
            lineage = lineage.then(operation, cost);
            if POLICY.ends_round(size, &lineage) {
                lineage.deferred = 0;
                found.push(number);
            }
        }
        found
    }

    #[test]
    fn a_loop_is_cut_between_its_rounds() {
        let rounds = |body: &'static [(u8, usize)], count| (0..count).flat_map(move |_| body.iter().copied());
        assert_eq!(cuts(100, rounds(&[(1, 2), (2, 80), (3, 2)], 5)), [6, 9, 12, 15]);
        assert_eq!(cuts(LARGE, rounds(&[(1, 2), (2, 80), (3, 2)], 5)), [9, 15]);
        assert_eq!(cuts(LARGE, rounds(&[(1, 2), (2, 2)], 90)), [80, 160]);
    }

    #[test]
    fn a_polynomial_or_a_long_expression_is_no_loop() {
        assert_eq!(cuts(LARGE, [(9, 80)].into_iter().chain([(1, 2), (2, 2)].repeat(10))), [0; 0]);
        assert_eq!(cuts(100, (0..20).map(|operation| (operation, 80))), [0; 0]);
    }

    #[test]
    fn loads_count_as_well_as_arithmetic() {
        let [square, axpy, exponential] = [(2, 1), (4, 2), (80, 1)].map(|(cost, loads)| formula(LARGE, cost, loads));
        let least_views = |formula: Measure| (1..10).find(|&times| formula.repays_storing(times));
        assert_eq!([square, axpy, exponential].map(least_views), [None, Some(3), Some(2)]);
    }

    #[test]
    fn a_longer_kernel_must_save_more_before_it_is_compiled() {
        let [short, long] = [4, 400].map(|instructions| formula(100, instructions, 2));
        assert_eq!([100, 2000, 10_000].map(|saved| short.repays_compiling(saved)), [false, true, true]);
        assert_eq!([100, 2000, 10_000].map(|saved| long.repays_compiling(saved)), [false, false, true]);
    }

    #[test]
    fn a_second_reader_cuts_only_where_compiling_is_the_greater_cost() {
        let again = |size, instructions| {
            let reading = Reading { size, distinct: size, was_read: true, ..Reading::default() };
            POLICY.cut_before(&formula(size, instructions, 1), reading)
        };
        assert_eq!([again(100, 2), again(LARGE, 80)], [None; 2]);
        assert_eq!([again(100, 80), again(LARGE, 400)], [Some(Cut::ReadAgain); 2]);
    }
}
