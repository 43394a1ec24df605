//! Finds where a formula jumps, has a kink or a pole, or stops being defined: the zeros of its switches.

use std::collections::VecDeque;

use super::UNSURE;
use super::crossings::{Meetings, SMALLEST_BOX};
use super::program::with;
use super::span::Span;
use super::switches::Switch;
use crate::Result;
use crate::fit::even_edges;

/// How many intervals or boxes one switch may take.
const MOST_BOXES: usize = 1 << 16;
/// The same for a switch that only bends the formula, where a miss costs time and no accuracy.
const MOST_BOXES_FOR_A_BEND: usize = 1 << 10;
/// Stands for the switch where two seams meet, or one turns or leaves the region.
pub const CORNER: usize = usize::MAX;

/// Zeros closer than this are one: a few roundings of the place, and of whatever cancelled to give it.
fn blur(position: f64, whole: Span) -> f64 {
    1e-14 * position.abs() + 1e-16 * whole.width()
}

/// The parts of a span between seams, which they keep clear of.
pub fn pieces(whole: Span, seams: &[(f64, usize)]) -> Vec<Span> {
    let ends = [whole.low].into_iter().chain(seams.iter().map(|seam| seam.0)).chain([whole.high]).collect::<Vec<_>>();
    let piece = |pair: &[f64]| Span { low: pair[0] + blur(pair[0], whole), high: pair[1] - blur(pair[1], whole) };
    ends.windows(2).map(piece).filter(|piece| piece.width() > 0.0).collect()
}

impl Switch {
    pub fn reads(&self, input: usize) -> bool {
        self.derivatives[input].is_some()
    }

    pub fn may_vanish(&self, inputs: &[Span]) -> bool {
        let span = self.value.over(inputs);
        span.has(0.0) && span.width() > 0.0
    }

    fn is_monotonic(&self, inputs: &[Span], axis: usize) -> bool {
        let derivative = self.derivatives[axis].as_ref().map(|derivative| derivative.over(inputs));
        derivative.is_some_and(|derivative| derivative.low > 0.0 || derivative.high < 0.0)
    }

    /// Whether to go on after so many boxes.
    pub fn affords(&self, boxes: usize) -> Result<bool> {
        require!(boxes < MOST_BOXES, "{UNSURE}: it has too many edges, or one that its conditions only touch");
        Ok(self.may_jump || boxes < MOST_BOXES_FOR_A_BEND)
    }

    /// The zero where it is monotonic, by false position and bisection in turn.
    fn zero_in(&self, inputs: &[Span], axis: usize) -> Option<f64> {
        let at = |x: f64| self.value.over(&with(inputs, axis, Span::point(x))).low;
        let Span { mut low, mut high } = inputs[axis];
        let (mut first, mut last) = (at(low), at(high));
        if first.partial_cmp(&0.0) == last.partial_cmp(&0.0) {
            return None;
        }
        for round in 0..200 {
            let (secant, middle) = (low + (high - low) * (first / (first - last)), low.midpoint(high));
            if first == 0.0 || last == 0.0 || middle == low || middle == high {
                break;
            }
            let is_secant = round % 2 == 0 && secant.is_finite();
            let next = if is_secant { secant.max(low.next_up()).min(high.next_down()) } else { middle };
            let value = at(next);
            if value.partial_cmp(&0.0) == first.partial_cmp(&0.0) {
                (low, first) = (next, value);
            } else {
                (high, last) = (next, value);
            }
        }
        Some(if first.abs() <= last.abs() { low } else { high })
    }

    /// Its zeros along the one open axis that it reads.
    pub fn zeros_along(&self, inputs: &[Span], axis: usize, pieces: Vec<Span>) -> Result<Vec<f64>> {
        let (mut pending, mut zeros, mut boxes) = (VecDeque::from(pieces), Vec::new(), 0);
        while let Some(piece) = pending.pop_front() {
            let part = with(inputs, axis, piece);
            if !self.may_vanish(&part) {
                continue;
            }
            boxes += 1;
            if self.is_monotonic(&part, axis) {
                zeros.extend(self.zero_in(&part, axis));
            } else if piece.width() <= blur(piece.middle(), inputs[axis]) {
                zeros.push(piece.middle());
            } else if self.affords(boxes)? {
                pending.extend(piece.halves());
            }
        }
        Ok(zeros)
    }

    /// Places along the first open axis, of which some cut each island of its zeros. No island fits in a box where it
    /// is monotonic along an axis.
    pub fn cuts_of_islands(&self, inputs: &[Span], open: &[usize]) -> Result<Vec<f64>> {
        let (mut pending, mut cuts, mut boxes) = (VecDeque::from([inputs.to_vec()]), Vec::new(), 0);
        while let Some(part) = pending.pop_front() {
            if !self.may_vanish(&part) {
                continue;
            }
            boxes += 1;
            let shares =
                open.iter().filter(|&&axis| self.reads(axis)).map(|&a| (part[a].width() / inputs[a].width(), a));
            let (share, axis) = shares.max_by(|a, b| a.0.total_cmp(&b.0)).expect("it reads open axes");
            if share < SMALLEST_BOX || open.iter().any(|&axis| self.is_monotonic(&part, axis)) {
                cuts.extend([part[open[0]].low, part[open[0]].middle(), part[open[0]].high]);
            } else if self.affords(boxes)? {
                pending.extend(part[axis].halves().map(|half| with(&part, axis, half)));
            }
        }
        Ok(cuts)
    }
}

/// Where the integral over the other `open` axes is not smooth along the first, in order, each with its switch.
pub fn seams(switches: &[Switch], inputs: &[Span], open: &[usize]) -> Result<Vec<(f64, usize)>> {
    let (axis, inner, mut found) = (open[0], &open[1..], Vec::new());
    let (whole, mut is_slanted) = (inputs[axis], false);
    for (number, switch) in switches.iter().enumerate().filter(|(_, switch)| switch.reads(axis)) {
        if inner.iter().any(|&other| switch.reads(other)) {
            is_slanted = true;
            continue;
        }
        found.extend(switch.zeros_along(inputs, axis, pieces(whole, &found))?.into_iter().map(|zero| (zero, number)));
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        found.dedup_by(|b, a| b.0 - a.0 <= 4.0 * blur(a.0, whole));
    }
    if !is_slanted {
        return Ok(found);
    }

    // A corner is where the order of the seams along the next axis changes.
    let order = |x: f64| -> Result<Vec<usize>> {
        Ok(seams(switches, &with(inputs, axis, Span::point(x)), inner)?.into_iter().map(|seam| seam.1).collect())
    };
    let across: Vec<_> = switches.iter().filter(|switch| inner.iter().any(|&other| switch.reads(other))).collect();
    let precision = 1e-12 * whole.width() + blur(whole.size(), whole);
    for piece in pieces(whole, &found) {
        let mut meetings = Meetings::default();
        meetings.search(&across, &with(inputs, axis, piece), open)?;
        // An edge that doubles back encloses nothing, but the quadrature is quicker if it is told.
        let mut probes = even_edges((whole.low, whole.high), if inner.len() == 1 { 32 } else { 8 });
        probes.extend(meetings.probes(whole.width()));
        let (mut low, last) = (piece.low + precision, piece.high - precision);
        let mut positions: Vec<f64> = probes.iter().copied().filter(|&x| low < x && x < last).chain([last]).collect();
        positions.sort_by(f64::total_cmp);
        positions.dedup();
        let mut before = order(low)?;
        for position in positions {
            let target = order(position)?;
            while before != target {
                let (mut high, mut after) = (position, target.clone());
                while high - low > precision {
                    let middle = low.midpoint(high);
                    match order(middle)? {
                        same if same == before => low = middle,
                        other => (high, after) = (middle, other),
                    }
                }
                found.push((high, CORNER));
                require!(found.len() < MOST_BOXES_FOR_A_BEND, "{UNSURE}: its edges meet in too many corners");
                (low, before) = (high, after);
            }
            low = position;
        }
    }
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Rounding may flicker at a corner.
    found.dedup_by(|b, a| b.1 == CORNER && b.0 - a.0 <= 4.0 * precision);
    Ok(found)
}
