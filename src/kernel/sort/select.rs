//! Radix selection: the elements of a few ranks, with no sort.
//!
//! From the highest digit down, a pass counts the digits of the elements whose keys start as a wanted one does, and the
//! counts say how each wanted key goes on. Each run keeps the elements that still match, so later passes read little.

use super::key::Keys;
use super::radix::zeroed;
use super::stage::{BINS, Runs, Step, columns, contiguous_rows};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::window::capacity;
use crate::kernel::{Plan, Region, map};

/// The counts of this many ranks fit the least workgroup memory.
const MAX_RANKS: usize = 14;
/// A row has at least this many elements for each count. Shorter ones are sorted sooner.
const MIN_ELEMENTS_PER_BIN: usize = 8;
/// The highest two digits, a float's sign and exponent, rule out too few elements to make keeping the rest pay.
const FIRST_PASS_THAT_KEEPS: usize = 2;

fn sifting_runs(rows: usize, length: usize, ranks: usize, dtype: DType, device: &Device) -> Option<Runs> {
    let suits = !dtype.is_complex()
        && rows > 0
        && (1..=MAX_RANKS).contains(&ranks)
        && (MIN_ELEMENTS_PER_BIN * BINS * ranks..=u32::MAX as usize).contains(&length)
        && BINS * ranks <= capacity(4, device);
    let runs = suits.then(|| Runs::for_counting(rows, length, BINS * ranks, device))??;
    (runs.run <= capacity(dtype.itemsize().max(4), device)).then_some(runs)
}

/// Whether [`Kind::Select`](crate::work::Kind::Select) takes this many ranks from such rows. If not, sort them.
pub(crate) fn can_select(rows: usize, length: usize, ranks: usize, dtype: DType, device: &Device) -> bool {
    sifting_runs(rows, length, ranks, dtype, device).is_some()
}

/// See [`Kind::Select`](crate::work::Kind::Select).
pub(in crate::kernel) fn select(plan: &mut Plan, input: &Region, wanted: &Region, output: &Region) -> Result<()> {
    let (device, keys) = (plan.device(), Keys { dtype: input.dtype, descending: false });
    let (rows, length, count) = (input.layout.shape[0], input.layout.shape[1], output.layout.shape[1]);
    let runs = sifting_runs(rows, length, count, input.dtype, device).expect("the caller has asked `can_select`");
    let picks = Runs { length: count, run: 1, team: None, workgroup_size: device.tuning().workgroup_size, ..runs };
    let (digits, bins) = (keys.digits(), BINS * count);

    let new = |dtype, width| Region::temporary(device, dtype, &[rows, width]);
    let kept = [new(output.dtype, length)?, new(output.dtype, length)?];
    let (kept_counts, ranks) = (new(DType::U32, runs.count())?, new(DType::U32, count)?);
    let mut source = contiguous_rows(plan, input, &kept[1])?;
    map::copy(plan, wanted, &ranks)?;
    let (tables, mut prefixes) = (zeroed(plan, &[rows, digits.len() * bins])?, zeroed(plan, &[rows, 2 * count])?);
    let (mut known, mut times_kept) = ([0; 2], 0);
    for (number, digit) in digits.iter().rev().enumerate() {
        let (table, target) = (columns(&tables, number * bins, bins), &kept[times_kept % 2]);
        let keeps = (FIRST_PASS_THAT_KEEPS..digits.len() - 1).contains(&number);
        let words = [keys.parameters(), digit.parameters()].concat();
        let sifting = [
            ("known_low", known[0]),
            ("known_high", known[1]),
            ("reads_kept", u32::from(times_kept > 0)),
            ("keeps", u32::from(keeps)),
            // At first, all ranks share one prefix.
            ("bins", if number == 0 { BINS } else { bins } as u32),
        ];
        let accesses = vec![
            runs.own(&source, false),
            runs.whole(&prefixes, false),
            runs.own(target, true),
            runs.atomic(&table),
            runs.access(&kept_counts, 1, 1, true),
        ];
        runs.launch(plan, Step::Sift, count, accesses, words.iter().copied().chain(sifting))?;

        let longer = new(DType::U32, 2 * count)?;
        let accesses = vec![
            picks.whole(&table, false),
            picks.whole(&prefixes, false),
            picks.own(&ranks, true),
            picks.access(&longer, 2, 2, true),
            picks.own(output, true),
        ];
        picks.launch(plan, Step::Pick, count, accesses, words)?;
        prefixes = longer;
        known[digit.word as usize] |= digit.mask();
        if keeps {
            (source, times_kept) = (target.clone(), times_kept + 1);
        }
    }
    Ok(())
}
