//! Finds where a formula jumps, has a kink or a pole, or stops being defined: the zeros of its switches.

use std::collections::VecDeque;
use std::f64::consts::PI;

use super::UNSURE;
use super::program::{Program, with};
use super::span::Span;
use crate::fit::even_edges;
use crate::{Expr, Op, Result, Subexpression};

/// How many intervals or boxes one switch may take.
const MOST_BOXES: usize = 1 << 16;
/// The same for a switch that only bends the formula, where a miss costs time and no accuracy.
const MOST_BOXES_FOR_A_BEND: usize = 1 << 10;
/// Stands for the switch where two seams meet, or one turns or leaves the region.
pub const CORNER: usize = usize::MAX;

/// A function at whose zeros a formula is not smooth.
pub struct Switch {
    pub value: Program,
    /// Along each input.
    pub slopes: Vec<Option<Program>>,
    /// Whether the formula may jump there, or be cut off.
    pub may_jump: bool,
}

/// Whether an operation is constant between its jumps.
pub fn is_flat(op: Op) -> bool {
    use Op::*;
    let compares = matches!(op, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual);
    compares || matches!(op, Sign | Signbit | Floor | Ceil | Trunc | Round | FloorDivide)
}

/// Expressions that between them vanish wherever this part does, and change sign there if any can.
fn zeros(parts: &[Subexpression], place: usize) -> Vec<Expr> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![place], Vec::new());
    while let Some(place) = pending.pop() {
        let Subexpression { expr, op, operands, .. } = &parts[place];
        match op {
            _ if seen.contains(&place) => {}
            Some(Op::Exp | Op::Cosh) => {}
            Some(Op::Abs | Op::Square | Op::Sqrt | Op::Pow | Op::Negative | Op::Positive | Op::Divide) => {
                pending.push(operands[0]);
            }
            Some(Op::Multiply | Op::Maximum | Op::Minimum | Op::Clip) => pending.extend(operands),
            Some(Op::Where) => pending.extend(&operands[1..]),
            Some(op) if is_flat(*op) => {}
            _ => found.push(expr.clone()),
        }
        seen.push(place);
    }
    found
}

/// The switches of a formula that read any of the first `axes` names, each after those within it.
pub fn switches(formula: &Expr, names: &[String], axes: usize) -> Result<Vec<Switch>> {
    let (parts, mut found) = (formula.subexpressions(), Vec::<(Expr, bool)>::new());
    for Subexpression { op, operands, .. } in &parts {
        let Some(op) = *op else { continue };
        let operand = |number: usize| &parts[operands[number]].expr;
        let is_polynomial = || {
            let power = operand(1).as_constant().map(|power| power.to_complex().re);
            power.is_some_and(|power| power >= 0.0 && power.fract() == 0.0)
        };
        let (a, b) = (operand(0), operand(operands.len() - 1));
        let (values, may_jump) = match op {
            Op::Equal | Op::NotEqual | Op::Less | Op::LessEqual | Op::Greater | Op::GreaterEqual => (vec![a - b], true),
            Op::Maximum | Op::Minimum | Op::Fmax | Op::Fmin => (vec![a - b], true),
            Op::Clip => (vec![a - operand(1), a - b], true),
            Op::Sign | Op::Signbit | Op::Atan2 => (vec![a.clone()], true),
            Op::Copysign => (vec![a.clone(), b.clone()], true),
            Op::Floor | Op::Ceil | Op::Trunc => (vec![(PI * a).sin()], true),
            Op::Round => (vec![(PI * a).cos()], true),
            Op::FloorDivide | Op::Remainder | Op::Fmod => (vec![(PI * a / b).sin()], true),
            Op::Pow if is_polynomial() => continue,
            Op::Abs | Op::Sqrt | Op::Cbrt | Op::Pow | Op::Reciprocal => (zeros(&parts, operands[0]), false),
            Op::Log | Op::Log2 | Op::Log10 => (zeros(&parts, operands[0]), false),
            Op::Divide => (zeros(&parts, operands[1]), false),
            Op::Log1p => (vec![a + 1.0], false),
            Op::Asin | Op::Acos | Op::Acosh | Op::Atanh => (vec![a - 1.0, a + 1.0], false),
            Op::Tan => (vec![a.cos()], false),
            _ => continue,
        };
        for value in values.into_iter().filter(|value| value.variables().iter().any(|v| names[..axes].contains(v))) {
            match found.iter_mut().find(|(known, _)| *known == value) {
                Some(known) => known.1 |= may_jump,
                None => found.push((value, may_jump)),
            }
        }
    }
    let prepare = |(value, may_jump): (Expr, bool)| {
        let read = value.variables();
        let slope = |name: &String| read.contains(name).then(|| Ok(Program::new(&value.derivative(name)?, names)));
        let slopes = names.iter().map(|name| slope(name).transpose()).collect::<Result<_>>()?;
        Ok(Switch { value: Program::new(&value, names), slopes, may_jump })
    };
    found.into_iter().map(prepare).collect()
}

/// Zeros closer than this are one: a few roundings of the place, and of whatever cancelled to give it.
fn blur(place: f64, whole: Span) -> f64 {
    1e-14 * place.abs() + 1e-16 * whole.width()
}

/// The parts of a span between seams, which they keep clear of.
pub fn pieces(whole: Span, seams: &[(f64, usize)]) -> Vec<Span> {
    let ends = [whole.low].into_iter().chain(seams.iter().map(|seam| seam.0)).chain([whole.high]).collect::<Vec<_>>();
    let piece = |pair: &[f64]| Span { low: pair[0] + blur(pair[0], whole), high: pair[1] - blur(pair[1], whole) };
    ends.windows(2).map(piece).filter(|piece| piece.width() > 0.0).collect()
}

impl Switch {
    pub fn reads(&self, input: usize) -> bool {
        self.slopes[input].is_some()
    }

    fn may_vanish(&self, inputs: &[Span]) -> bool {
        let span = self.value.over(inputs);
        span.has(0.0) && span.width() > 0.0
    }

    fn is_monotonic(&self, inputs: &[Span], axis: usize) -> bool {
        let slope = self.slopes[axis].as_ref().map(|slope| slope.over(inputs));
        slope.is_some_and(|slope| slope.low > 0.0 || slope.high < 0.0)
    }

    /// Whether to go on after so many boxes.
    fn affords(&self, boxes: usize) -> Result<bool> {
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
    fn zeros_along(&self, inputs: &[Span], axis: usize, pieces: Vec<Span>) -> Result<Vec<f64>> {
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
    fn cuts_of_islands(&self, inputs: &[Span], open: &[usize]) -> Result<Vec<f64>> {
        let (mut pending, mut cuts, mut boxes) = (VecDeque::from([inputs.to_vec()]), Vec::new(), 0);
        while let Some(part) = pending.pop_front() {
            if !self.may_vanish(&part) {
                continue;
            }
            boxes += 1;
            let shares =
                open.iter().filter(|&&axis| self.reads(axis)).map(|&a| (part[a].width() / inputs[a].width(), a));
            let (share, axis) = shares.max_by(|a, b| a.0.total_cmp(&b.0)).expect("it reads open axes");
            // An island below this size holds nothing that float64 could add.
            if share < 1e-9 || open.iter().any(|&axis| self.is_monotonic(&part, axis)) {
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
    let mut probes = Vec::new();
    for (number, switch) in switches.iter().enumerate().filter(|(_, switch)| switch.reads(axis)) {
        if inner.iter().any(|&other| switch.reads(other)) {
            is_slanted = true;
            probes.extend(switch.cuts_of_islands(inputs, open)?);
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
    // Two seams that cross twice between these enclose a lens. With three axes each probe is a search of its own.
    probes.extend(even_edges((whole.low, whole.high), if inner.len() == 1 { 32 } else { 8 }));
    let precision = 1e-12 * whole.width() + blur(whole.size(), whole);
    for piece in pieces(whole, &found) {
        let (mut low, last) = (piece.low + precision, piece.high - precision);
        let mut places: Vec<f64> = probes.iter().copied().filter(|&x| low < x && x < last).chain([last]).collect();
        places.sort_by(f64::total_cmp);
        places.dedup();
        let mut before = order(low)?;
        for place in places {
            let target = order(place)?;
            while before != target {
                let (mut high, mut after) = (place, target.clone());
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
            low = place;
        }
    }
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Rounding may flicker at a corner.
    found.dedup_by(|b, a| b.1 == CORNER && b.0 - a.0 <= 4.0 * precision);
    Ok(found)
}
