//! Bluestein's method, for lengths with a large prime factor.
//!
//! Since `2jk = j² + k² - (k - j)²`, a transform is a convolution between two products with a chirp. The convolution is
//! a transform of a smooth length, a product with a spectrum, and the inverse transform. The order of the terms between
//! them doesn't matter, so the passes work in place, and the innermost of both transforms are one.

use num_complex::Complex64;

use super::lines::Lines;
use super::numbers::Numbers;
use super::pass::{Flow, Operand, Pass, Symmetry};
use super::schedule::Budget;
use super::tables::{Fill, Table, root, upload};
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::{Plan, Region};
use crate::layout::{Dims, Layout, Order};

#[derive(Clone, Copy, Hash)]
pub(super) struct Convolution {
    /// The points of the transform.
    pub length: usize,
    /// How many of its first terms are wanted.
    pub outputs: usize,
    /// The points of the cyclic convolution.
    pub period: usize,
}

impl Convolution {
    fn chirp_at(&self, j: usize) -> Complex64 {
        root((j as u64).pow(2), 2 * self.length as u64)
    }

    /// The first `count` of `exp(-πi j² / length)`.
    pub fn chirp(&self, plan: &mut Plan, dtype: DType, count: usize) -> Result<Region> {
        Table::Chirp { length: self.length, count }.of(plan, dtype, count, |j| self.chirp_at(j))
    }

    /// What is convolved with, divided by the period, after `transform` has worked on it as one line. That leaves the
    /// terms as `passes` scramble them, or with no passes in order.
    pub fn spectrum(&self, plan: &mut Plan, dtype: DType, passes: &[Dims], transform: &Fill) -> Result<Region> {
        let Self { length, outputs, period } = *self;
        let response = |at: usize| match at {
            _ if at < outputs => self.chirp_at(at).conj() / period as f64,
            _ if period - at < length => self.chirp_at(period - at).conj() / period as f64,
            _ => Complex64::ZERO,
        };
        Table::Spectrum { convolution: *self, passes }.get(plan, dtype, period, &|plan, table| {
            upload(plan, table, &response)?;
            transform(plan, &table.with_layout(Layout::contiguous(&[1, period], Order::C)))
        })
    }
}

/// A convolution whose lines fit a binding, with its tables.
pub(super) struct Bluestein {
    passes: Passes,
    /// The first half. But for their sign, the rest are its mirror image.
    pub chirp: Region,
    pub spectrum: Region,
}

struct Passes {
    convolution: Convolution,
    numbers: Numbers,
    budget: Budget,
    /// From the outermost to the innermost.
    radices: Vec<Dims>,
}

impl Passes {
    fn nth(&self, number: usize, flow: Flow) -> Pass<'_> {
        let Self { convolution: Convolution { length, period, .. }, numbers, budget, .. } = *self;
        let radices = &self.radices[number];
        let (terms, done) = (radices.iter().product(), self.radices[number + 1..].iter().flatten().product());
        let (gap, symmetry) = (period / terms, Symmetry::NONE);
        Pass { numbers, budget, radices, flow, done, gap, length, bluestein: None, symmetry, terms, scale: 1.0 }
    }
}

impl Bluestein {
    pub fn new(
        plan: &mut Plan,
        convolution: Convolution,
        numbers: Numbers,
        budget: Budget,
        radices: &[Dims],
    ) -> Result<Self> {
        let passes = Passes { convolution, numbers, budget, radices: radices.into() };
        let chirp = convolution.chirp(plan, numbers.dtype, convolution.length / 2 + 1)?;
        let spectrum = convolution.spectrum(plan, numbers.dtype, radices, &|plan, line| {
            let line = Operand::plain(line.clone());
            (0..radices.len()).try_for_each(|number| passes.nth(number, Flow::Scramble).plan(plan, &line, &line))
        })?;
        Ok(Self { passes, chirp, spectrum })
    }

    pub fn plan(&self, plan: &mut Plan, input: &Operand, output: &Operand, scale: f64) -> Result<()> {
        let Passes { convolution, numbers, radices, .. } = &self.passes;
        let innermost = radices.len() - 1;
        let between = match innermost {
            0 => output.clone(),
            _ => Operand::plain(output.lines.scratch(numbers.dtype, convolution.period, plan.device())?),
        };
        (0..=2 * innermost).try_for_each(|step| {
            let pass = match step.cmp(&innermost) {
                std::cmp::Ordering::Less => self.passes.nth(step, Flow::Scramble),
                std::cmp::Ordering::Equal => self.passes.nth(step, Flow::Convolve),
                std::cmp::Ordering::Greater => self.passes.nth(2 * innermost - step, Flow::Unscramble),
            };
            let (target, scale) = if step == 2 * innermost { (output, scale) } else { (&between, 1.0) };
            Pass { bluestein: Some(self), scale, ..pass }.plan(plan, if step == 0 { input } else { &between }, target)
        })
    }
}
