//! Finds boxes in which a formula hides nothing from a quadrature's nodes.
//!
//! Sums and products of broad functions are broad. A narrow feature needs a function such as `exp` or `1 / x` whose
//! argument runs through many of that function's own scales. So a box is halved while there is such a step in it,
//! unless interval arithmetic shows that the step cannot matter there.

use std::collections::BinaryHeap;

use super::program::{Program, Step, with};
use super::span::{Span, times};
use crate::{Op, Result};

/// How far an exponent or a phase may run in a box. The 36 nodes of a panel and its halves then see all that it does.
const LONGEST_RUN: f64 = 20.0;
/// The same for the logarithm of a denominator, whose poles lie closer.
const LONGEST_RUN_TO_A_POLE: f64 = 4.0;
/// Powers up to this are as broad as the polynomials that a panel integrates exactly.
const HIGHEST_BROAD_POWER: f64 = 8.0;
/// The share of the integral that a box may hide.
const NEGLIGIBLE: f64 = 1e-12;

/// What is known of one step in a box.
#[derive(Clone, Copy)]
struct Bound {
    span: Span,
    /// Along each open axis. They are only followed through arithmetic and logarithms, where terms cancel.
    derivatives: [Span; 3],
    /// How much of it nodes may miss.
    hidden: f64,
    /// The step that is most to blame for that.
    cause: usize,
}

struct Search<'a> {
    program: &'a Program,
    whole: &'a [Span],
    open: &'a [usize],
    /// Steps whose denominators vanish. A true pole shows from afar, and is left to the quadrature.
    poles: Vec<usize>,
}

/// Whether a step's function may do something between the nodes of a box.
fn is_unresolved(op: Op, [a, b, _]: [Span; 3]) -> bool {
    match op {
        Op::Exp | Op::Exp2 | Op::Expm1 | Op::Sinh | Op::Cosh => a.width() > LONGEST_RUN,
        Op::Sin | Op::Cos | Op::Tan | Op::J0 | Op::J1 => a.width() > LONGEST_RUN,
        // These turn near zero, and are broad further out.
        Op::Tanh | Op::Erf | Op::Atan => a.width() > LONGEST_RUN + 4.0 * a.abs().low,
        Op::Atan2 => Span::apply(Op::Hypot, [a, b, a]).ln().width() > LONGEST_RUN_TO_A_POLE,
        Op::Reciprocal => a.abs().ln().width() > LONGEST_RUN_TO_A_POLE,
        Op::Pow if b.width() == 0.0 && (0.0..=HIGHEST_BROAD_POWER).contains(&b.low) => false,
        Op::Pow => {
            let log = a.abs().ln();
            (b * log).width() > LONGEST_RUN || (b.low < 0.0 && log.width() > LONGEST_RUN_TO_A_POLE)
        }
        _ => false,
    }
}

/// Whether a step is singular where its argument vanishes.
fn is_pole(step: Step) -> bool {
    matches!(step, Step::Call(Op::Reciprocal | Op::Pow | Op::Atan2, _))
}

impl Search<'_> {
    /// The bound of each step, and the formula's value in the middle.
    fn bound(&self, inputs: &[Span]) -> (Vec<Bound>, f64) {
        let centres = self.program.trace(&inputs.iter().map(|span| Span::point(span.middle())).collect::<Vec<_>>());
        let mut bounds: Vec<Bound> = Vec::with_capacity(centres.len());
        for (cause, (step, &centre)) in self.program.steps.iter().zip(&centres).enumerate() {
            let mut bound = Bound { span: centre, derivatives: [Span::ZERO; 3], hidden: 0.0, cause };
            match *step {
                Step::Constant(_) => {}
                Step::Input(index) => {
                    bound.span = inputs[index];
                    if let Some(number) = self.open.iter().position(|&axis| axis == index) {
                        bound.derivatives[number] = Span::point(1.0);
                    }
                }
                // A line has been cut at every jump, so its middle tells which side this is.
                Step::Call(op, _) if self.open.len() == 1 && super::is_flat(op) => {}
                Step::Call(op, [a, b, c]) => {
                    let operands = [&bounds[a], &bounds[b], &bounds[c]];
                    if operands.iter().any(|operand| operand.span.width() > 0.0) {
                        self.enclose(&mut bound, op, operands, inputs);
                        self.blame(&mut bound, op, operands);
                    }
                }
            }
            bounds.push(bound);
        }
        (bounds, centres[centres.len() - 1].low)
    }

    /// `bound` comes with the value in the middle. The mean value theorem then narrows the span where terms cancel.
    fn enclose(&self, bound: &mut Bound, op: Op, [a, b, c]: [&Bound; 3], inputs: &[Span]) {
        let (span, mut around) = (Span::apply(op, [a.span, b.span, c.span]), bound.span);
        for (number, &axis) in self.open.iter().enumerate() {
            let (da, db) = (a.derivatives[number], b.derivatives[number]);
            bound.derivatives[number] = match op {
                Op::Add => da + db,
                Op::Subtract => da - db,
                Op::Negative => -da,
                Op::Positive => da,
                Op::Multiply => da * b.span + db * a.span,
                Op::Square => da * (a.span + a.span),
                Op::Log if a.span.low > 0.0 => da * a.span.recip(),
                Op::Reciprocal if !a.span.has(0.0) => -(da * span * span),
                _ if [da, db, c.derivatives[number]] == [Span::ZERO; 3] => Span::ZERO,
                _ => Span::WHOLE,
            };
            let reach = bound.derivatives[number].size() * inputs[axis].width() / 2.0;
            around = around + Span::new(-reach, reach);
        }
        let narrowed = span.within(around.low, around.high);
        bound.span = if narrowed.low.is_nan() { span } else { narrowed };
    }

    /// Works out how much a step may hide.
    fn blame(&self, bound: &mut Bound, op: Op, [a, b, c]: [&Bound; 3]) {
        let width = bound.span.width();
        if is_unresolved(op, [a.span, b.span, c.span]) && !self.poles.contains(&bound.cause) {
            bound.hidden = width;
            return;
        }
        // A resolved function is at most this much steeper anywhere than on average.
        let passed = |of: &Bound| times(times(LONGEST_RUN, of.hidden), (width / of.span.width()).min(f64::MAX));
        let parts = match op {
            _ if super::is_flat(op) => [0.0; 3],
            Op::Add | Op::Subtract | Op::Maximum | Op::Minimum | Op::Fmax | Op::Fmin => [a.hidden, b.hidden, 0.0],
            Op::Positive | Op::Negative | Op::Abs => [a.hidden, 0.0, 0.0],
            Op::Multiply => [times(a.hidden, b.span.size()), times(b.hidden, a.span.size()), 0.0],
            Op::Where => [0.0, times(b.hidden, a.span.size()), if a.span.has(0.0) { c.hidden } else { 0.0 }],
            _ => [passed(a), passed(b), passed(c)],
        };
        for (part, operand) in parts.into_iter().zip([a, b, c]) {
            if part > bound.hidden {
                (bound.hidden, bound.cause) = (part, operand.cause);
            }
        }
        bound.hidden = bound.hidden.min(width);
    }

    /// The axis along which the argument of a step runs furthest. `None` if floats cannot halve the box any more.
    fn axis_to_halve(&self, inputs: &[Span], cause: usize) -> Option<usize> {
        let Step::Call(_, [a, b, _]) = self.program.steps[cause] else { return None };
        let share = |axis: usize| inputs[axis].width() / self.whole[axis].width();
        let run = |axis: usize| {
            let only = |(index, span): (usize, &Span)| if index == axis { *span } else { Span::point(span.middle()) };
            let spans = self.program.trace(&inputs.iter().enumerate().map(only).collect::<Vec<_>>());
            spans[a].width() + spans[b].width()
        };
        let runs = self.open.iter().map(|&axis| (if self.open.len() > 1 { run(axis) } else { 0.0 }, share(axis), axis));
        let axis = runs.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)))?.2;
        // A pole must be known for one before a box can fit between it and the piece that keeps clear of it.
        let (relative, of_whole) = if is_pole(self.program.steps[cause]) { (1e-11, 1e-13) } else { (1e-13, 1e-30) };
        (inputs[axis].width() > relative * inputs[axis].size() && share(axis) > of_whole).then_some(axis)
    }

    /// The ends of the resolved boxes along the first open axis, or else a step that has turned out to be a pole.
    fn run(&self, pieces: &[Span], budget: usize) -> Result<Result<Vec<f64>, usize>> {
        let (first, mut marks, mut total) = (self.open[0], Vec::new(), 0.0f64);
        // The box that may hide most comes first, and of equals the latest. Positive floats sort as their bits do.
        let (mut boxes, mut queue) = (Vec::new(), BinaryHeap::new());
        let mut fresh: Vec<_> = pieces.iter().map(|&piece| with(self.whole, first, piece)).collect();
        loop {
            for inputs in fresh.drain(..) {
                let (bounds, middle) = self.bound(&inputs);
                let volume: f64 = self.open.iter().map(|&axis| inputs[axis].width()).product();
                let Bound { span, hidden, cause, .. } = bounds[bounds.len() - 1];
                let least = if hidden > 0.0 { span.abs().low } else { middle.abs() } * volume;
                total = if least.is_finite() { total.max(least) } else { total };
                if hidden > 0.0 {
                    queue.push(((hidden * volume).to_bits(), boxes.len()));
                    boxes.push((inputs, cause));
                } else if span.width() > 0.0 {
                    marks.extend([inputs[first].low, inputs[first].high]);
                }
            }
            let Some((hidden, number)) = queue.pop() else { return Ok(Ok(marks)) };
            let (hidden, (inputs, cause)) = (f64::from_bits(hidden), &boxes[number]);
            if hidden <= NEGLIGIBLE * total {
                return Ok(Ok(marks));
            }
            require!(boxes.len() < budget, "{}: it has too many narrow features", super::UNSURE);
            match (self.axis_to_halve(inputs, *cause), self.program.steps[*cause]) {
                (Some(axis), _) => fresh.extend(inputs[axis].halves().map(|half| with(inputs, axis, half))),
                (None, step) if is_pole(step) => return Ok(Err(*cause)),
                // Beside a pole or an overflow nothing is bounded, and the quadrature finds out whether it converges.
                (None, _) => {
                    let position = inputs[first].middle();
                    require!(hidden.is_infinite(), "{}: near {position} it is narrower than floats", super::UNSURE);
                }
            }
        }
    }
}

/// Where to cut the first of the `open` axes, of which `pieces` are the parts between its jumps.
pub fn marks(program: &Program, whole: &[Span], open: &[usize], pieces: &[Span], budget: usize) -> Result<Vec<f64>> {
    let mut search = Search { program, whole, open, poles: Vec::new() };
    loop {
        match search.run(pieces, budget)? {
            Ok(marks) => return Ok(marks),
            Err(pole) => search.poles.push(pole),
        }
    }
}
