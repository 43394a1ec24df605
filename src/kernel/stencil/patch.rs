//! What one turn of a march loads, computes and carries.
//!
//! Level 0 is memory, and level `n` holds the values after `n` steps. Places are offsets from the patch's first cell.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use crate::layout::{Dims, Strides};
use crate::work::{Steps, Tap};

/// A loaded value is carried to a tap at most this far behind. Further than that, it is loaded again.
const MAX_CARRY: isize = 2;

#[derive(Clone, Hash)]
pub(super) struct FieldLoads {
    /// For a field that is loaded as vectors, the lane that the patch's first cell has.
    pub phase: Option<isize>,
    /// Along which axes it changes at all.
    pub moves: SmallVec<[bool; 4]>,
}

/// A line of values along the march. Its place has a zero on the marching axis.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Column {
    pub level: usize,
    pub field: usize,
    pub place: Strides,
}

/// Where a value is found.
pub(super) struct Found {
    pub column: Column,
    pub ahead: isize,
    pub lane: Option<isize>,
}

#[derive(Hash)]
pub(super) struct Patch {
    /// The cells that one turn stores. It is 1 along the march.
    pub shape: Dims,
    pub march: usize,
    pub taps: Vec<Tap>,
    pub fields: Vec<FieldLoads>,
    pub feeds: Vec<usize>,
    pub keeps_rim: bool,
    /// For each level from 1, the places that a turn computes.
    pub computed: Vec<Vec<Strides>>,
    /// For each column, how far ahead its values are read.
    pub columns: BTreeMap<Column, BTreeSet<isize>>,
    /// The turns that it takes to fill the registers of the levels between.
    pub warm_up: usize,
}

pub(super) fn moved(place: &[isize], by: &[isize]) -> Strides {
    place.iter().zip(by).map(|(a, b)| a + b).collect()
}

impl Patch {
    pub fn new(
        shape: Dims,
        taps: &[Tap],
        fields: &[FieldLoads],
        Steps { count: steps, feeds, keeps_rim }: Steps,
    ) -> Self {
        let extend = |places: Vec<Strides>, &extent: &usize| {
            places
                .iter()
                .flat_map(|place| (0..extent as isize).map(move |i| [&place[..], &[i]].concat().into()))
                .collect()
        };
        let mut cells: Vec<Strides> = shape.iter().fold(vec![Strides::new()], extend);
        let mut patch = Self {
            march: shape.len().saturating_sub(3),
            shape,
            taps: taps.into(),
            fields: fields.into(),
            feeds: if steps > 1 { feeds.into() } else { Vec::new() },
            keeps_rim,
            computed: Vec::new(),
            columns: BTreeMap::new(),
            warm_up: 0,
        };
        for level in (0..steps).rev() {
            for cell in &cells {
                let old_values = patch.feeds.iter().filter(|_| keeps_rim && level + 1 < steps);
                let taps = patch.taps.iter().map(|tap| (tap.field, moved(cell, &tap.offset)));
                let reads = taps.chain(old_values.map(|&field| (field, cell.clone())));
                for found in reads.map(|(field, place)| patch.find(level, field, &place)).collect::<Vec<_>>() {
                    patch.columns.entry(found.column).or_default().insert(found.ahead);
                }
            }
            patch.computed.insert(0, cells);
            cells = if level > 0 { patch.lead_columns(level) } else { Vec::new() };
        }
        patch
    }

    /// Every field of a level is computed at once, at the furthest place ahead that any is read. Gives those places.
    fn lead_columns(&mut self, level: usize) -> Vec<Strides> {
        let mut leads = BTreeMap::<Strides, isize>::new();
        for (column, aheads) in self.columns.iter().filter(|(column, _)| column.level == level) {
            let lead = leads.entry(column.place.clone()).or_insert(isize::MIN);
            *lead = aheads.iter().copied().fold(*lead, isize::max);
        }
        let mut longest = 0;
        for (column, aheads) in self.columns.iter_mut().filter(|(column, _)| column.level == level) {
            let (last, lead) = (aheads.iter().copied().fold(isize::MAX, isize::min), leads[&column.place]);
            aheads.extend(last..=lead);
            longest = longest.max(lead.abs_diff(last));
        }
        self.warm_up += longest;
        let at_lead = |(mut place, lead): (Strides, isize)| {
            place[self.march] = lead;
            place
        };
        leads.into_iter().map(at_lead).collect()
    }

    pub fn find(&self, level: usize, field: usize, place: &[isize]) -> Found {
        let (mut place, mut lane) = (Strides::from(place), None);
        let level = if self.feeds.contains(&field) { level } else { 0 };
        if level == 0 {
            let (FieldLoads { phase, moves }, last) = (&self.fields[field], place.len() - 1);
            place.iter_mut().zip(moves).filter(|(_, moves)| !**moves).for_each(|(offset, _)| *offset = 0);
            lane = phase.map(|phase| (place[last] + phase).rem_euclid(4));
            place[last] -= lane.unwrap_or(0);
        }
        let ahead = std::mem::take(&mut place[self.march]);
        Found { column: Column { level, field, place }, ahead, lane }
    }

    /// Each value of a column, and whether the turn before left it in a register. The others are fresh at each turn.
    pub fn values(aheads: &BTreeSet<isize>) -> impl Iterator<Item = (isize, bool)> {
        aheads.iter().flat_map(|&ahead| {
            let next = aheads.range(ahead + 1..=ahead + MAX_CARRY).next();
            (ahead..*next.unwrap_or(&(ahead + 1))).map(move |ahead| (ahead, next.is_some()))
        })
    }

    fn count(&self, wanted: impl Fn(&Column, bool) -> bool) -> usize {
        let in_column = |(column, aheads): (&Column, _)| {
            let lanes = if column.level == 0 && self.fields[column.field].phase.is_some() { 4 } else { 1 };
            lanes * Self::values(aheads).filter(|&(_, is_carried)| wanted(column, is_carried)).count()
        };
        self.columns.iter().map(in_column).sum()
    }

    pub fn loaded_cells(&self) -> usize {
        self.count(|column, is_carried| column.level == 0 && !is_carried)
    }

    pub fn carried_values(&self) -> usize {
        self.count(|_, is_carried| is_carried)
    }

    /// The most turns that a loaded value is carried for.
    pub fn depth(&self) -> usize {
        self.columns.values().map(|aheads| Self::values(aheads).filter(|value| value.1).count()).max().unwrap_or(0)
    }

    pub fn cells(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn computed_cells(&self) -> usize {
        self.computed.iter().map(Vec::len).sum()
    }
}
