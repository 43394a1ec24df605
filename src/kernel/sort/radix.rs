//! What sorts rows before any merge: one kernel for short ones, and a radix sort for long ones.
//!
//! A pass of the radix sort counts each run's digits, scans the counts, and deals the runs out from those places, so no
//! workgroup waits for another. Passes go to the spare buffer and back, and such a pair does nothing if the first pass
//! found that all keys agree in its digits. A partition is one such pass, whose digit is a place among pivots.

use super::Sorter;
use super::key::Keys;
use super::stage::{BINS, Runs, Step, TEAM_SLOTS, columns, contiguous_rows};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Formula, Op};
use crate::kernel::window::capacity;
use crate::kernel::{Access, Plan, Region, map, scan};
use crate::layout::{Layout, Order};
use crate::work::Combiner;

/// In shorter rows the counts would outweigh the elements.
const MIN_RADIX_LENGTH: usize = 4 * BINS;
/// The most words of keys that an invocation ranks among themselves.
const MAX_KEY_REGISTERS: usize = 64;

/// How each segment of the rows is sorted first.
#[derive(Clone, Copy)]
pub(super) struct Presort {
    keys: Keys,
    segment: usize,
    /// The runs that one kernel sorts, and the elements that an invocation holds. With none it is a radix sort.
    blocks: Option<(Runs, usize)>,
}

impl Presort {
    /// For elements that had `dtype`, in rows that are cut into segments of this length.
    pub fn choose(sorter: &Sorter, dtype: DType, segment: usize, device: &Device) -> Self {
        let (tuning, keys) = (device.tuning(), Keys { dtype, descending: sorter.descending });
        let words = Keys::words(sorter.current[0].dtype);
        let most = tuning.sort_slots.min(MAX_KEY_REGISTERS / words).max(TEAM_SLOTS);
        let (run, slots, team, workgroup_size) = if tuning.coalesces && segment > TEAM_SLOTS {
            let room = device.limits().max_workgroup_memory as usize / (4 * (words + 1) * TEAM_SLOTS);
            let workgroup_size = 1 << room.min(256).ilog2();
            let team = segment.div_ceil(TEAM_SLOTS).next_power_of_two().min(workgroup_size);
            (team * TEAM_SLOTS, TEAM_SLOTS, Some(team), workgroup_size)
        } else {
            let slots = segment.next_power_of_two().clamp(4, 1 << most.ilog2());
            (slots, slots, None, tuning.workgroup_size)
        };
        let merges = segment.div_ceil(run).next_power_of_two().ilog2();
        let is_quicker = keys.digits().len() as f64 * tuning.radix_pass_cost < f64::from(merges);
        let is_radix = is_quicker && dealing_runs(sorter.rows, segment, device).is_some();
        let runs = Runs { rows: sorter.rows, length: segment, run, team, workgroup_size };
        Self { keys, segment, blocks: (!is_radix).then_some((runs, slots)) }
    }

    /// The length of the sorted runs that it leaves.
    pub fn width(&self) -> usize {
        self.blocks.map_or(self.segment, |(runs, _)| runs.run)
    }

    /// Leaves them in the sorter's current buffers.
    pub fn plan(&self, plan: &mut Plan, input: &Region, sorter: &Sorter) -> Result<()> {
        let matrix = Layout::contiguous(&[sorter.rows, sorter.length], Order::C);
        let [current, spare] = [&sorter.current, &sorter.spare]
            .map(|regions| regions.iter().map(|region| region.with_layout(matrix.clone())).collect::<Vec<_>>());
        // The last pass must end in the current buffers.
        let is_odd = self.blocks.is_some() || self.keys.digits().len() % 2 == 1;
        let (first, second) = if is_odd { (current, spare) } else { (spare, current) };
        let source = contiguous_rows(plan, input, &second[0])?;
        for start in (0..sorter.length).step_by(self.segment) {
            let length = self.segment.min(sorter.length - start);
            let part = |region: &Region| columns(region, start, length);
            let (source, sides) = (part(&source), [&first, &second].map(|side| side.iter().map(part).collect()));
            let words = [&self.keys.parameters()[..], &[("first_index", start as u32)]].concat();
            match self.blocks {
                Some((runs, slots)) => {
                    let (runs, [outputs, _]): (_, [Vec<_>; 2]) = (Runs { length, ..runs }, sides);
                    let stored = outputs.iter().map(|output| runs.own(output, true));
                    let accesses = [runs.own(&source, false)].into_iter().chain(stored).collect();
                    runs.launch(plan, Step::Sort { slots }, 0, accesses, words)?;
                }
                None => self.sort_by_digits(plan, source, sides, &words)?,
            }
        }
        Ok(())
    }

    /// Passes write to each of the two sides in turn.
    fn sort_by_digits(&self, plan: &mut Plan, source: Region, sides: [Vec<Region>; 2], words: &Words) -> Result<()> {
        let (device, digits, shape) = (plan.device(), self.keys.digits(), &source.layout.shape);
        let whole = dealing_runs(shape[0], self.segment, device).expect("it was chosen because there are some");
        let runs = Runs { length: shape[1], ..whole };
        let varying = zeroed(plan, &[1, 2 * Keys::words(source.dtype)])?;
        let varying = varying.with_layout(varying.layout.broadcast_to(&[runs.rows, varying.layout.size()])?);
        for (number, digit) in digits.iter().enumerate() {
            let (to, from) = (&sides[number % 2], &sides[1 - number % 2]);
            let partner = digits.get(number ^ 1).filter(|_| number > 1);
            let watched = partner.map_or(0, |partner| partner.mask() | digit.mask());
            let words =
                [words, &digit.parameters(), &[("watched", watched), ("is_first", u32::from(number == 0))]].concat();
            let source = if number == 0 { &source } else { &from[0] };
            Pass { runs, source, origins: from.get(1), guide: &varying, pivots: 0, words: &words }.plan(plan, to)?;
        }
        Ok(())
    }
}

type Words = [(&'static str, u32)];

/// The runs for dealing out rows of this length, if that suits them and their counts fit a binding.
fn dealing_runs(rows: usize, length: usize, device: &Device) -> Option<Runs> {
    let fits = |runs: &Runs| length >= MIN_RADIX_LENGTH && BINS * runs.count() < capacity(4, device);
    Runs::for_counting(rows, length, BINS, device).filter(fits)
}

/// A new region of uint32 zeros.
pub(super) fn zeroed(plan: &mut Plan, shape: &[usize]) -> Result<Region> {
    let region = Region::temporary(plan.device(), DType::U32, shape)?;
    map::plan(plan, &Formula::constants([DType::U32], &[[0; 4]]), &[], std::slice::from_ref(&region))?;
    Ok(region)
}

/// A stable distribution of each row by one digit.
struct Pass<'a> {
    runs: Runs,
    source: &'a Region,
    /// The indices that go with the elements.
    origins: Option<&'a Region>,
    /// Each row's pivots, or with none the bits that vary.
    guide: &'a Region,
    pivots: usize,
    words: &'a Words,
}

impl Pass<'_> {
    fn plan(&self, plan: &mut Plan, outputs: &[Region]) -> Result<()> {
        let &Self { runs, source, origins, guide, pivots, words } = self;
        let shape = [runs.rows, BINS * runs.count()];
        let [counts, places] = [(); 2].map(|()| Region::temporary(plan.device(), DType::U32, &shape));
        let (counts, places) = (counts?, places?);
        let column = |table: &Region, writes| runs.access(table, 1, shape[1] - runs.count() + 1, writes);

        let noted = if pivots == 0 { runs.atomic(guide) } else { runs.whole(guide, false) };
        let accesses = vec![runs.own(source, false), column(&counts, true), noted];
        runs.launch(plan, Step::Count, pivots, accesses, words.iter().copied())?;

        let (formula, adding) = (Formula::identity([DType::U32]), Combiner::new(Op::Add, DType::U32, [0; 4])?);
        scan::Level { formula: &formula, inputs: &[counts], combine: &adding.formula }
            .plan(plan, std::slice::from_ref(&places))?;

        // A run's digit starts where the entry before its own ends.
        let starts = column(&places, false);
        let starts = Access { halo: (-1, starts.halo.1), ..starts };
        let mut accesses = vec![runs.own(source, false), runs.whole(guide, false), starts];
        accesses.extend(origins.map(|origins| runs.own(origins, false)));
        accesses.extend(outputs.iter().map(|output| runs.whole(output, true)));
        runs.launch(plan, Step::Deal, pivots, accesses, words.iter().copied())
    }
}

/// See [`Kind::Partition`](crate::work::Kind::Partition).
pub(in crate::kernel) fn partition(
    plan: &mut Plan,
    input: &Region,
    pivots: &Region,
    outputs: &[Region],
    descending: bool,
) -> Result<()> {
    let (device, count) = (plan.device(), pivots.layout.shape[1]);
    let (rows, length) = (pivots.layout.shape[0], input.layout.shape[input.layout.rank() - 1]);
    let binds = |output: &Region| output.binds_whole(device) || length <= capacity(output.dtype.itemsize(), device);
    let Some(runs) = dealing_runs(rows, length, device).filter(|_| outputs.iter().all(binds)) else {
        return super::plan(plan, input, outputs, descending);
    };
    let spare = Region::temporary(device, outputs[0].dtype, &[rows, length])?;
    let source = contiguous_rows(plan, input, &spare)?;
    let outputs: Vec<_> = outputs.iter().map(|output| output.with_layout(spare.layout.clone())).collect();
    let words = [&Keys { dtype: input.dtype, descending }.parameters()[..], &[("first_index", 0)]].concat();
    Pass { runs, source: &source, origins: None, guide: pivots, pivots: count, words: &words }.plan(plan, &outputs)
}
