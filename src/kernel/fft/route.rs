//! Takes lines through the passes of their transform.
//!
//! Real lines take half the work. An even number of points is transformed as complex pairs, and then untangled. With an
//! odd number, half the short transforms of all passes but one are mirror images of the others, and are left out.

use super::bluestein::{Bluestein, Convolution};
use super::ends::Form;
use super::lines::Lines;
use super::long;
use super::numbers::Numbers;
use super::pass::{Flow, Operand, Pass, Symmetry};
use super::pointwise::Turn;
use super::schedule::Budget;
use crate::device::Device;
use crate::error::Result;
use crate::kernel::{Plan, Region, map};
use crate::layout::Dims;
use crate::work::fft::{Direction, Fft};

/// Interleaved lines are taken at least this many at a time, so that they fill the cache lines that they touch.
const LEAST_INTERLEAVED: usize = 16;

pub(super) struct Route {
    fft: Fft,
    numbers: Numbers,
    budget: Budget,
    /// Whether real points go in pairs.
    is_paired: bool,
    /// The points of the complex transform.
    length: usize,
    /// The points of a line between passes.
    period: usize,
    /// The radices of each pass. There are none if a line is longer than a binding.
    passes: Vec<Dims>,
    bluestein: Option<Bluestein>,
}

impl Route {
    pub fn new(plan: &mut Plan, fft: &Fft, output: &Region) -> Result<Self> {
        let (device, are_interleaved) = (plan.device(), output.are_interleaved());
        let numbers = Numbers::new(output.dtype, device);
        let budget = Budget::new(numbers, output.layout.size(), device);
        let is_paired =
            matches!(fft.direction, Direction::FromReal | Direction::ToReal) && fft.length.is_multiple_of(2);
        let [length, inputs, outputs] =
            if is_paired { [fft.length / 2; 3] } else { [fft.length, fft.input_length(), fft.output_length()] };
        let is_smooth = budget.is_smooth(length);
        let period = if is_smooth { length } else { budget.smooth_from(inputs + outputs - 1, are_interleaved) };
        let mut route =
            Self { fft: *fft, numbers, budget, is_paired, length, period, passes: Vec::new(), bluestein: None };
        if route.longest_line() <= numbers.capacity(device) {
            route.passes = budget.passes(period, are_interleaved);
            if !is_smooth {
                let convolution = Convolution { length, outputs, period };
                route.bluestein = Some(Bluestein::new(plan, convolution, numbers, budget, &route.passes)?);
            }
        }
        Ok(route)
    }

    fn longest_line(&self) -> usize {
        self.period.max(self.length + usize::from(self.is_paired))
    }

    /// Whether a pass untangles the spectrum of pairs itself. After the transform, each term must meet its mirror image
    /// in a workgroup's memory or in an invocation's registers.
    fn passes_untangle(&self) -> bool {
        match self.fft.direction {
            _ if self.passes.is_empty() || self.numbers.are_emulated => false,
            // The first of a convolution's several passes has twiddle factors of another order.
            Direction::ToReal => self.bluestein.is_none() || self.passes.len() == 1,
            _ if self.budget.tile == 0 => self.bluestein.is_none(),
            _ => self.passes.len() == 1 && self.period <= self.budget.tile,
        }
    }

    /// How many lines [`plan`](Self::plan) may be given. Scratch for them binds whole, unless one line is too long.
    pub fn lines_at_once(&self, input: &Region, output: &Region, device: &Device) -> usize {
        let is_direct = self.passes.len() == 1 && (!self.is_paired || self.passes_untangle());
        if is_direct && input.length() == self.fft.input_length() && input.bind(device) && output.bind(device) {
            return usize::MAX;
        }
        let bytes = device.tuning().fft_chunk_bytes;
        let least = if output.are_interleaved() { LEAST_INTERLEAVED } else { 1 };
        let points = (bytes / self.numbers.dtype.itemsize()).max(self.longest_line().saturating_mul(least));
        (points.min(self.numbers.capacity(device)) / self.longest_line()).max(1)
    }

    pub fn plan(&self, plan: &mut Plan, input: &Region, output: &Region) -> Result<()> {
        let (Self { fft, numbers, length, .. }, device) = (self, plan.device());
        let plain = |lines: &Region| Operand::plain(lines.clone());
        let whole = |lines: Region, form| Operand { form, count: *length, ..Operand::plain(lines) };
        let in_pairs = |lines: &Region| match lines.as_pairs() {
            Some(pairs) => Operand::plain(pairs),
            None => Operand { form: Form::Pairs, count: lines.length() / 2, ..plain(lines) },
        };
        let turn = Turn { numbers: *numbers, order: fft.length, is_inverse: fft.is_inverse() };
        match (fft.direction, self.is_paired) {
            (Direction::Forward | Direction::Inverse, _) => self.transform(plan, plain(input), plain(output)),
            (Direction::FromReal, false) => self.transform(plan, plain(input), whole(output.clone(), Form::Half)),
            (Direction::ToReal, false) => {
                let half = whole(input.padded(plan, fft.input_length())?, Form::Half);
                self.transform(plan, half, plain(output))
            }
            (Direction::FromReal, true) => {
                let pairs = in_pairs(&input.padded(plan, input.length().next_multiple_of(2))?);
                if self.passes_untangle() {
                    return self.transform(plan, pairs, whole(output.clone(), Form::Untangled));
                }
                let spectrum = output.scratch(numbers.dtype, *length, device)?;
                self.transform(plan, pairs, plain(&spectrum))?;
                turn.untangle(plan, &spectrum, output)
            }
            (Direction::ToReal, true) => {
                let half = input.padded(plan, fft.input_length())?;
                if self.passes_untangle() {
                    return self.transform(plan, whole(half, Form::Untangled), in_pairs(output));
                }
                let spectrum = output.scratch(numbers.dtype, *length, device)?;
                turn.untangle(plan, &half, &spectrum)?;
                self.transform(plan, Operand::plain(spectrum), in_pairs(output))
            }
        }
    }

    /// The complex transform.
    fn transform(&self, plan: &mut Plan, mut input: Operand, mut output: Operand) -> Result<()> {
        let (Self { fft, length, .. }, device) = (self, plan.device());
        // Untangling doubles a spectrum.
        let scale = if self.is_paired && !fft.is_inverse() { fft.scale / 2.0 } else { fft.scale };
        if self.passes.is_empty() {
            let direction = if fft.is_inverse() { Direction::Inverse } else { Direction::Forward };
            return long::plan(plan, &Fft { direction, length: *length, scale }, &input, &output);
        }
        for end in [&mut input, &mut output] {
            (end.is_swapped, end.is_chirped) = (fft.is_inverse(), self.bluestein.is_some());
            if end.is_chirped && end.form == Form::Half {
                end.count = end.lines.length();
            }
        }
        // Lines whose points are too far apart for a binding go through a copy with no gaps.
        if !input.lines.bind(device) {
            input.lines = input.lines.copied(plan, input.lines.dtype, input.lines.length())?;
        }
        if output.lines.bind(device) {
            return self.run_passes(plan, input, output, scale);
        }
        let copy = output.lines.scratch(output.lines.dtype, output.lines.length(), device)?;
        self.run_passes(plan, input, Operand { lines: copy.clone(), ..output }, scale)?;
        map::copy(plan, &copy, &output.lines)
    }

    fn run_passes(&self, plan: &mut Plan, mut input: Operand, output: Operand, scale: f64) -> Result<()> {
        if let Some(bluestein) = &self.bluestein {
            return bluestein.plan(plan, &input, &output, scale);
        }
        let Self { numbers, budget, length, ref passes, .. } = *self;
        let (points, last) = (|radices: &Dims| radices.iter().product::<usize>(), passes.len() - 1);
        let [from_half, to_half] = [&input, &output].map(|end| end.form == Form::Half);
        let mirrored = |classes: usize, run: usize| Symmetry { period: classes * run, kept: classes.div_ceil(2) * run };
        let mut done = 1;
        for (number, radices) in passes.iter().enumerate() {
            let gap = length / points(radices);
            let symmetry = match number {
                1.. if to_half => mirrored(points(&passes[0]), 1),
                _ if from_half && number < last => mirrored(points(&passes[last]), done),
                _ => Symmetry::NONE,
            };
            if from_half && number == last && number > 0 {
                input.count = points(radices).div_ceil(2) * gap;
            }
            let terms = if to_half && number == 0 { points(radices).div_ceil(2) } else { points(radices) };
            let (target, scale) = match number == last {
                true => (output.clone(), scale),
                false => (Operand::plain(output.lines.scratch(numbers.dtype, length, plan.device())?), 1.0),
            };
            let flow = Flow::Stockham;
            let pass =
                Pass { numbers, budget, radices, flow, done, gap, length, bluestein: None, symmetry, terms, scale };
            pass.plan(plan, &input, &target)?;
            (input, done) = (target, done * points(radices));
        }
        Ok(())
    }
}
