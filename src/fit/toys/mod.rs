//! Repetitions of an experiment, drawn from its own model.
//!
//! A batch of toys is drawn at once, as the rows of one array. Each toy is fitted on a thread of its own, by the same
//! code as a single fit, and their kernels run as one.

mod asimov;
mod batch;
mod lockstep;
mod study;

use std::ops::ControlFlow;
use std::sync::Arc;

use batch::Maker;
use lockstep::Lockstep;
pub use lockstep::Seat;
pub use study::{Pulls, ToyStudy};

use super::{Cost, mixed};
use crate::{ErrorKind, Result};

/// Each is a thread.
const MOST_TOYS_IN_A_BATCH: f64 = 512.0;
const MOST_EVENTS_IN_A_BATCH: f64 = (1 << 23) as f64;

/// How many toys to draw, and from which seed.
#[derive(Clone, Copy)]
pub struct Toys<'a> {
    count: usize,
    seed: u64,
    progress: Option<&'a dyn Fn(usize) -> ControlFlow<()>>,
}

impl<'a> Toys<'a> {
    /// A seed gives the same toys on every backend, to rounding.
    pub fn new(count: usize, seed: u64) -> Self {
        Self { count, seed, progress: None }
    }

    /// Calls `progress` now and then, with the number of toys that have ended since. A break is an `Interrupted` error.
    #[must_use]
    pub fn reporting(self, progress: &'a dyn Fn(usize) -> ControlFlow<()>) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// As many others.
    pub(super) fn numbered(self, number: usize) -> Self {
        Self { seed: mixed(self.seed, number as u64), ..self }
    }
}

impl Cost {
    /// What `work` makes of the cost of each toy, where the parameters are truly at the start values. `None` stands
    /// for a toy whose cost is not defined there.
    pub(super) fn for_toys<T: Send>(
        &self,
        toys: Toys,
        work: impl Fn(&Cost) -> Result<T> + Sync,
    ) -> Result<Vec<Option<T>>> {
        require!((1..=100_000_000).contains(&toys.count), "cannot draw {} toys", toys.count);
        let makers: Vec<_> = self.terms.iter().map(|term| Maker::new(term, &self.inputs)).collect::<Result<_>>()?;
        let fitting = MOST_EVENTS_IN_A_BATCH / makers.iter().map(Maker::length).sum::<f64>();
        let (most, mut found) = (fitting.clamp(1.0, MOST_TOYS_IN_A_BATCH) as usize, Vec::new());
        while found.len() < toys.count {
            let (count, seed) = (most.min(toys.count - found.len()), mixed(toys.seed, found.len() as u64));
            let mut seeds = (0..).map(|number| mixed(seed, number));
            let batches: Vec<_> =
                makers.iter().zip(&mut seeds).map(|(maker, seed)| maker.draw(count, seed)).collect::<Result<_>>()?;
            let redrawn = self
                .constraints
                .iter()
                .zip(seeds)
                .map(|(each, seed)| each.redrawn(&self.inputs, &self.terms[0].device, count, seed));
            let constraints: Vec<_> = redrawn.collect::<Result<_>>()?;
            let lockstep = Arc::new(Lockstep::default());
            let fit = |row: usize| {
                let term = |(number, batch): (usize, &batch::Batch)| {
                    batch.toy(row, Seat::new(&lockstep, batch, number, row)).map(Arc::new)
                };
                let terms = batches.iter().enumerate().map(term).collect::<Result<_>>()?;
                match work(&self.of(terms, constraints.iter().map(|each| each[row].clone()).collect())) {
                    Err(error) if error.kind() == ErrorKind::Value => Ok(None),
                    outcome => outcome.map(Some),
                }
            };
            found.extend(lockstep.run(&batches, count, &fit, toys.progress)?);
        }
        Ok(found)
    }
}
