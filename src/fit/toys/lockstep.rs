//! Runs the kernels of many fits as one. Each fit waits at its call until all the others have come to theirs.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::batch::Batch;
use crate::fit::cost::Term;
use crate::fit::model::{Curve, Model, Slot, State, Table, named_columns};
use crate::fit::{Interval, borrowed};
use crate::{Error, Result, ix};

/// How often the wish to stop is looked for, while the fits compute on the host.
const PATIENCE: Duration = Duration::from_millis(50);
const STACK_BYTES: usize = 2 << 20;

/// What a toy's kernel needs of the host.
struct Call {
    slots: Vec<f64>,
    /// Those that depend on the parameters, as curves and cells.
    tables: Vec<Table>,
}

#[derive(Default)]
struct Round {
    /// The fits that neither wait nor have ended.
    running: usize,
    ended: usize,
    /// By the number of the term, and then by row.
    calls: BTreeMap<usize, BTreeMap<usize, Call>>,
    answers: Vec<Option<Vec<f64>>>,
    is_stopped: bool,
}

#[derive(Default)]
pub struct Lockstep {
    round: Mutex<Round>,
    all_wait: Condvar,
    answered: Condvar,
}

/// One term of one toy.
#[derive(Clone)]
pub struct Seat {
    lockstep: Arc<Lockstep>,
    spans: Arc<Vec<Option<Interval>>>,
    term: usize,
    row: usize,
}

fn stopped() -> Error {
    failure!(Interrupted, "the toys were stopped")
}

impl Seat {
    pub fn new(lockstep: &Arc<Lockstep>, batch: &Batch, term: usize, row: usize) -> Self {
        Self { lockstep: lockstep.clone(), spans: batch.spans.clone(), term, row }
    }

    /// The sums of the term's kernel. `None` if it has a table that only its own events can give.
    pub fn totals(&self, model: &Model, state: &State) -> Result<Option<Vec<f64>>> {
        let shareable = |(table, axes): (usize, &[usize])| match &state.tables[table] {
            Table::Function(function) if axes.len() == 1 => {
                function.tabulated(self.spans[axes[0]]?).map(|curve| Table::Curve(Arc::new(curve)))
            }
            Table::Function(_) => None,
            other => Some(other.clone()),
        };
        let tables: Option<Vec<_>> = model.tables(true).into_iter().map(shareable).collect();
        let call = tables.map(|tables| Call { slots: state.slots.iter().map(|slot| slot.value).collect(), tables });
        let mut round = self.lockstep.round.lock();
        if let Some(call) = call {
            round.calls.entry(self.term).or_default().insert(self.row, call);
            self.lockstep.pause(&mut round);
            self.lockstep
                .answered
                .wait_while(&mut round, |round| round.answers[self.row].is_none() && !round.is_stopped);
        }
        if round.is_stopped { Err(stopped()) } else { Ok(round.answers[self.row].take()) }
    }
}

/// Counts a fit as ended, also if it panics.
struct Ending<'a>(&'a Lockstep);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        let mut round = self.0.round.lock();
        round.ended += 1;
        self.0.pause(&mut round);
    }
}

/// Releases the fits that wait, however the kernels end.
struct Closing<'a>(&'a Lockstep);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        self.0.round.lock().is_stopped = true;
        self.0.answered.notify_all();
    }
}

impl Lockstep {
    fn pause(&self, round: &mut Round) {
        // A fit that is released by a stop was not counted again.
        round.running = round.running.saturating_sub(1);
        if round.running == 0 {
            self.all_wait.notify_one();
        }
    }

    /// Runs `fit` for each row on a thread of its own, and their kernels on this one.
    pub fn run<T: Send>(
        &self,
        batches: &[Batch],
        count: usize,
        fit: &(impl Fn(usize) -> Result<T> + Sync),
        progress: Option<&dyn Fn(usize) -> ControlFlow<()>>,
    ) -> Result<Vec<T>> {
        *self.round.lock() = Round { running: count, answers: vec![None; count], ..Round::default() };
        std::thread::scope(|scope| {
            let _closing = Closing(self);
            let spawn = |row: usize| {
                let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                    let _ending = Ending(self);
                    fit(row)
                });
                thread.map_err(|cause| failure!(Limit, "cannot start a thread for each of {count} toys: {cause}"))
            };
            let threads: Vec<_> = (0..count).map(spawn).collect::<Result<_>>()?;
            self.serve(batches, progress)?;
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }

    fn serve(&self, batches: &[Batch], progress: Option<&dyn Fn(usize) -> ControlFlow<()>>) -> Result<()> {
        let mut residents: Vec<Option<Resident>> = batches.iter().map(|_| None).collect();
        loop {
            let mut round = self.round.lock();
            self.all_wait.wait_while_for(&mut round, |round| round.running > 0, PATIENCE);
            let ended = std::mem::take(&mut round.ended);
            let calls = (round.running == 0).then(|| std::mem::take(&mut round.calls));
            drop(round);
            crate::device::ensure_not_interrupted()?;
            if progress.is_some_and(|progress| ended > 0 && progress(ended).is_break()) {
                return Err(stopped());
            }
            let Some(calls) = calls else { continue };
            if calls.is_empty() {
                return Ok(());
            }
            let mut answers = Vec::new();
            for (number, calls) in calls {
                let resident = match residents[number].take().filter(|resident| resident.suits(&calls)) {
                    Some(resident) => resident,
                    None => Resident::new(&batches[number], calls.keys().copied().collect())?,
                };
                answers.extend(resident.answer(&calls, batches[number].rank)?);
                residents[number] = Some(resident);
            }
            let mut round = self.round.lock();
            round.running = answers.len();
            answers.into_iter().for_each(|(row, totals)| round.answers[row] = Some(totals));
            self.answered.notify_all();
        }
    }
}

/// The rows that a kernel runs over. As the fits end, those that are left are gathered anew.
struct Resident {
    rows: Vec<usize>,
    term: Term,
}

impl Resident {
    fn new(batch: &Batch, rows: Vec<usize>) -> Result<Self> {
        let indices =
            batch.term.device.array(&rows.iter().map(|&row| row as i64).collect::<Vec<_>>(), &[rows.len()])?;
        Ok(Self { term: batch.with_rows(|all| Ok(all.get(ix![&indices])?.eval()?.clone()))?, rows })
    }

    fn suits(&self, calls: &BTreeMap<usize, Call>) -> bool {
        3 * calls.len() > 2 * self.rows.len() && calls.keys().all(|row| self.rows.binary_search(row).is_ok())
    }

    fn answer(&self, calls: &BTreeMap<usize, Call>, rank: usize) -> Result<Vec<(usize, Vec<f64>)>> {
        let Term { model, device, dtype, coordinates, fixed, kernel, .. } = &self.term;
        let (any, count) = (calls.values().next().expect("there is a call"), self.rows.len());
        let each: Vec<&Call> = self.rows.iter().map(|row| calls.get(row).unwrap_or(any)).collect();

        let slots: Vec<f64> =
            (0..any.slots.len()).flat_map(|slot| each.iter().map(move |call| call.slots[slot])).collect();
        let slots =
            device.array(&slots, &[vec![any.slots.len(), count], vec![1; rank - 1]].concat())?.astype(*dtype)?;
        let mut arguments = fixed.clone();
        arguments
            .extend((0..).map(|slot| Slot(slot).name()).zip(slots.eval()?.unstack(0)?.into_iter().map(Into::into)));
        for (place, (table, axes)) in model.tables(true).into_iter().enumerate() {
            let tables = each.iter().map(|call| &call.tables[place]);
            let columns = if let Table::Cells(_, shape) = &any.tables[place] {
                let values: Vec<f64> = tables.flat_map(Table::cells).copied().collect();
                device.array(&values, &[&[count], &shape[..]].concat())?.unstack(1)?
            } else {
                Curve::each_on_device(&tables.map(Table::curve).collect::<Vec<_>>(), &coordinates[axes[0]])?
            };
            arguments.extend(named_columns(table, columns, *dtype)?);
        }
        let within_rows: Vec<isize> = (1..rank as isize).collect();
        let totals = kernel.run_stacked(&borrowed(&arguments), &within_rows[..])?.to_vec::<f64>()?;
        let called = self.rows.iter().enumerate().filter(|(_, row)| calls.contains_key(row));
        Ok(called.map(|(place, &row)| (row, totals[place..].iter().step_by(count).copied().collect())).collect())
    }
}
