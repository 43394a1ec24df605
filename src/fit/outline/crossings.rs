//! Finds where seams cross each other or leave the region, so that no sliver between them goes unseen.

use std::collections::VecDeque;

use super::program::with;
use super::span::Span;
use super::switches::Switch;
use crate::Result;

/// As a share of the range. What fits in a smaller box holds nothing that float64 could add.
pub const SMALLEST_BOX: f64 = 1e-9;
/// Seams closer than this share of the range are one seam that is written in two ways.
const SAME_SEAM: f64 = 1e-12;
/// Places in a box, as shares along each open axis. No symmetry of a formula puts a crossing on them.
const STARTS: [[f64; 3]; 2] = [[0.381_966, 0.577_216, 0.412_454], [0.660_162, 0.267_949, 0.732_051]];

/// Places along the first open axis.
#[derive(Default)]
pub struct Meetings {
    /// Where seams meet each other or a face of the region.
    pub crossings: Vec<f64>,
    /// Some of these cut each closed curve or surface.
    pub cuts: Vec<f64>,
}

/// A weighted sum of switches in a box. Where seams run side by side, the right sum is far flatter than its terms.
#[derive(Clone, Copy)]
struct Row {
    weights: [f64; 3],
    centre: f64,
    /// Along each open axis, for a step of the box's width.
    derivatives: [Span; 3],
}

impl Row {
    /// By the mean value theorem.
    fn keeps_its_sign(&self) -> bool {
        self.centre.abs() > self.derivatives.iter().map(|derivative| derivative.size() / 2.0).sum::<f64>()
    }

    fn subtract(&mut self, factor: f64, other: &Self) {
        self.centre -= factor * other.centre;
        for index in 0..3 {
            self.weights[index] -= factor * other.weights[index];
            self.derivatives[index] = self.derivatives[index] - other.derivatives[index] * Span::point(factor);
        }
    }
}

/// A search for the common zeros of two or three switches.
struct Search<'a> {
    group: &'a [&'a Switch],
    whole: &'a [Span],
    open: &'a [usize],
}

impl Search<'_> {
    fn derivatives(&self, switch: &Switch, inputs: &[Span], steps: &[Span]) -> [Span; 3] {
        let along =
            |&axis: &usize| Some(switch.derivatives[axis].as_ref()?.over(inputs) * Span::point(steps[axis].width()));
        std::array::from_fn(|number| self.open.get(number).and_then(along).unwrap_or(Span::ZERO))
    }

    /// Newton's method with fixed derivatives, along the axes of the pivots. `None` if it leads out of the box.
    fn solve(&self, part: &[Span], rows: &[Row], pivots: &[usize], mut shares: [f64; 3]) -> Option<Vec<Span>> {
        let mut point = part.to_vec();
        // Each round gains at least a bit.
        for _ in 0..50 {
            for (&axis, share) in self.open.iter().zip(shares) {
                point[axis] = Span::point(part[axis].low + share * part[axis].width());
            }
            let values: Vec<f64> = self.group.iter().map(|switch| switch.value.over(&point).low).collect();
            let mut longest = 0.0f64;
            for (row, &pivot) in rows.iter().zip(pivots) {
                let step =
                    values.iter().zip(row.weights).map(|(v, w)| v * w).sum::<f64>() / row.derivatives[pivot].middle();
                shares[pivot] -= step;
                longest = longest.max(step.abs());
            }
            if !shares.iter().all(|share| (-1.0..=2.0).contains(share)) {
                return None;
            } else if longest < 1e-14 {
                break;
            }
        }
        // A zero on a face belongs to the boxes on both sides, whichever way it was rounded.
        shares.iter().all(|share| (-1e-6..=1.0 + 1e-6).contains(share)).then_some(point)
    }

    fn is_on_all(&self, point: &[Span]) -> bool {
        let sizes: Vec<_> = self.whole.iter().map(|span| Span::new(0.0, span.width() + 0.01 * span.size())).collect();
        self.group.iter().all(|switch| {
            let steepness: f64 =
                self.derivatives(switch, point, &sizes).iter().map(|derivative| derivative.size()).sum();
            switch.value.over(point).size() <= SAME_SEAM * steepness
        })
    }

    /// Whether a box needs no halving: it has no common zero, or one, or a single curve of them, or seams coincide.
    fn settles(&self, part: &[Span], found: &mut Meetings) -> bool {
        let middle: Vec<_> = part.iter().map(|span| Span::point(span.middle())).collect();
        let row = |(number, switch): (usize, &&Switch)| Row {
            weights: std::array::from_fn(|other| f64::from(other == number)),
            centre: switch.value.over(&middle).low,
            derivatives: self.derivatives(switch, part, part),
        };
        let (mut rows, mut pivots): (Vec<_>, Vec<usize>) = (self.group.iter().enumerate().map(row).collect(), vec![]);
        // Gauss-Jordan elimination, by the middles of the derivatives.
        for done in 0..rows.len() {
            let entries = (done..rows.len()).flat_map(|row| (0..3).map(move |column| (row, column)));
            let clarity = |&(row, column): &(usize, usize)| {
                rows[row].derivatives[column].abs().low
                    / rows[row].derivatives.iter().map(|derivative| derivative.size()).sum::<f64>()
            };
            let usable = entries.filter(|entry| !pivots.contains(&entry.1) && clarity(entry) > 0.0);
            let Some((row, column)) = usable.max_by(|a, b| clarity(a).total_cmp(&clarity(b))) else { break };
            rows.swap(done, row);
            pivots.push(column);
            let chosen = rows[done];
            for (_, row) in rows.iter_mut().enumerate().filter(|(number, _)| *number != done) {
                row.subtract(row.derivatives[column].middle() / chosen.derivatives[column].middle(), &chosen);
            }
            if rows.iter().any(Row::keeps_its_sign) {
                return true;
            }
            // Then Newton's method contracts, so these rows have at most one zero along their axes.
            let dominates = |(row, &own): (&Row, &usize)| {
                let doubt = pivots.iter().map(|&pivot| row.derivatives[pivot].width() / 2.0).sum::<f64>();
                doubt < 0.5 * row.derivatives[own].middle().abs()
            };
            if !rows.iter().zip(&pivots).all(dominates) {
                continue;
            }
            let zero = |start: [f64; 3]| self.solve(part, &rows, &pivots, start);
            if pivots.len() < rows.len() {
                if STARTS.into_iter().all(|start| zero(start).is_some_and(|point| self.is_on_all(&point))) {
                    return true;
                }
            } else if let Some(point) = zero([0.5; 3]) {
                let first = self.open[0];
                found.crossings.push(point[first].low);
                found.cuts.extend([part[first].low, part[first].high].iter().filter(|_| rows.len() < self.open.len()));
                return true;
            }
        }
        false
    }

    fn run(&self, found: &mut Meetings) -> Result<()> {
        let (mut pending, mut boxes) = (VecDeque::from([self.whole.to_vec()]), 0);
        let is_read = |&&axis: &&usize| self.group.iter().any(|switch| switch.reads(axis));
        let least_sure = self.group.iter().min_by_key(|switch| switch.may_jump).expect("there are switches");
        while let Some(part) = pending.pop_front() {
            if !self.group.iter().all(|switch| switch.may_vanish(&part)) || self.settles(&part, found) {
                continue;
            }
            boxes += 1;
            let shares = self.open.iter().filter(is_read).map(|&a| (part[a].width() / self.whole[a].width(), a));
            let (share, axis) = shares.max_by(|a, b| a.0.total_cmp(&b.0)).expect("they read open axes");
            if share < SMALLEST_BOX {
                found.crossings.push(part[self.open[0]].middle());
            } else if least_sure.affords(boxes)? {
                pending.extend(part[axis].halves().map(|half| with(&part, axis, half)));
            } else {
                break;
            }
        }
        Ok(())
    }
}

impl Meetings {
    /// Searches a region, and then each of its faces that the first open axis runs along.
    pub fn search(&mut self, switches: &[&Switch], whole: &[Span], open: &[usize]) -> Result<()> {
        let is_here = |switch: &&Switch| open.iter().any(|&axis| switch.reads(axis)) && switch.may_vanish(whole);
        let (here, first): (Vec<_>, _) = (switches.iter().copied().filter(is_here).collect(), open[0]);
        for switch in here.iter().filter(|switch| switch.reads(first)) {
            if open[1..].iter().any(|&axis| switch.reads(axis)) {
                self.cuts.extend(switch.cuts_of_islands(whole, open)?);
            } else {
                self.crossings.extend(switch.zeros_along(whole, first, vec![whole[first]])?);
            }
        }
        let mut groups: Vec<Vec<usize>> = (0..here.len()).map(|number| vec![number]).collect();
        for size in 2..=open.len() {
            let grow =
                |group: &Vec<usize>| (0..group[size - 2]).map(|n| [&group[..], &[n]].concat()).collect::<Vec<_>>();
            groups = groups.iter().flat_map(grow).collect();
            for numbers in &groups {
                let group: Vec<_> = numbers.iter().map(|&number| here[number]).collect();
                let reads = |&&axis: &&usize| group.iter().any(|switch| switch.reads(axis));
                if reads(&&first) && open.iter().filter(reads).count() >= size {
                    Search { group: &group, whole, open }.run(self)?;
                }
            }
        }
        for &held in open[1..].iter().filter(|&&axis| here.iter().any(|switch| switch.reads(axis))) {
            let others: Vec<_> = open.iter().copied().filter(|&axis| axis != held).collect();
            for end in [whole[held].low, whole[held].high] {
                self.search(&here, &with(whole, held, Span::point(end)), &others)?;
            }
        }
        Ok(())
    }

    /// Places of which some cut each part of the region that seams enclose. `width` is that of the range.
    pub fn probes(mut self, width: f64) -> Vec<f64> {
        let step = SMALLEST_BOX * width;
        self.crossings.sort_by(f64::total_cmp);
        self.crossings.dedup_by(|next, kept| *next - *kept < step / 2.0);
        self.cuts.extend(self.crossings.iter().flat_map(|crossing| [crossing - step, crossing + step]));
        self.cuts.extend(self.crossings.windows(2).map(|pair| pair[0].midpoint(pair[1])));
        self.cuts
    }
}
