//! A model bound to an input.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::adaptive::{Aim, Grid};
use super::average::{Sums, Workspace};
use super::call::Call;
use super::composition::{BACKGROUND, Factor, SCALE};
use super::input::{Builder, Piece, Plan, room};
use super::mesh::{Sampling, distances};
use super::precision::download;
use super::releasable::Releasable;
use super::survey::narrowest_peak;
use super::{Input, Model, Precision, Values};
use crate::error::ensure;
use crate::{Array, Result, s};

/// So many sets share the points that their smearing needs.
const SETS_TO_A_GRID: usize = 32;

/// How closely a curve is smeared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effort {
    Converged,
    /// To several percent and at a bounded cost, which is enough to rank the starts of a fit.
    Rough,
}

/// Computes a model's intensity at an input's points. Clones are handles to the same kernel.
#[derive(Clone)]
pub struct Kernel {
    model: Model,
    input: Input,
    /// One for each factor of each term. Calls take turns with them.
    workspaces: Arc<Releasable<Mutex<Vec<Vec<Workspace>>>>>,
}

impl Kernel {
    pub(super) fn new(model: &Model, input: &Input) -> Result<Self> {
        let terms = model.0.terms.get()?;
        input.plan()?;
        for form in terms.iter().flat_map(|term| &term.factors).filter_map(|factor| factor.form.as_ref()) {
            form.program.compile(model.device(), input.is_2d())?;
        }
        let workspaces = terms.iter().map(|term| term.factors.iter().map(|_| Workspace::default()).collect()).collect();
        let workspaces = Arc::new(Releasable::new("kernel", Mutex::new(workspaces)));
        Ok(Self { model: model.clone(), input: input.clone(), workspaces })
    }

    /// The intensity in 1/cm, as an array with a value for each active point.
    ///
    /// Of the points that `_pd_n` or `(values, weights)` give, only those whose joint weight is above `cutoff` count.
    pub fn call(&self, values: &Values, cutoff: f64) -> Result<Array> {
        self.call_many(std::slice::from_ref(values), cutoff)?.slice(s![0])
    }

    /// Like [`call`](Self::call), for many sets of values at once. The result has a row for each set.
    pub fn call_many(&self, sets: &[Values], cutoff: f64) -> Result<Array> {
        let plan = self.plan(sets, cutoff)?;
        if let Plan::Fixed(pieces) = &*plan {
            return self.evaluate(pieces, sets, cutoff, |call, shape| call.intensity(shape));
        }
        let (mut rows, size) = (self.shapes(sets, cutoff, Effort::Converged, None)?, self.input.size());
        for (row, numbers) in rows.chunks_mut(size).zip(sets.iter().map(Values::numbers)) {
            row.iter_mut().for_each(|value| *value = numbers[SCALE] * *value + numbers[BACKGROUND]);
        }
        self.model.precision().upload(self.model.device(), &rows, &[sets.len(), size])
    }

    /// The rows on the host, without the scale and the background. A curve's smearing starts from any `grid` that is
    /// given, and leaves its own there.
    pub(super) fn shapes(
        &self,
        sets: &[Values],
        cutoff: f64,
        effort: Effort,
        mut grid: Option<&mut Grid>,
    ) -> Result<Vec<f64>> {
        let (plan, precision) = (self.plan(sets, cutoff)?, self.model.precision());
        let builder = || Builder::new(self.model.device(), precision);
        let read =
            |pieces: &[Piece], sets: &[Values]| download(&self.evaluate(pieces, sets, cutoff, |_, shape| Ok(shape))?);
        let mut rows = Vec::new();
        for sets in sets.chunks(if let Plan::Fixed(_) = *plan { usize::MAX } else { SETS_TO_A_GRID }) {
            rows.extend(match &*plan {
                Plan::Fixed(pieces) => read(pieces, sets)?,
                Plan::Curve(smearer) => {
                    let mut own = Grid::default();
                    let (aim, grid) = (self.aim(sets, effort)?, grid.as_deref_mut().unwrap_or(&mut own));
                    let curve = |q, sets: &[Values]| read(&builder().exact(&[q])?, sets);
                    let sketch = |q| curve(q, &sets.iter().map(Values::sketched).collect::<Vec<_>>());
                    smearer.run(sets.len(), aim, grid, &mut |q| curve(q, sets), &mut { sketch })?
                }
                Plan::Detector(detector) => {
                    detector.converge(sets.len(), self.narrowest_peak(sets)?.is_some(), &mut |pixels, rings| {
                        read(&builder().smeared(pixels, rings)?, sets)
                    })?
                }
            });
        }
        Ok(rows)
    }

    fn aim(&self, sets: &[Values], effort: Effort) -> Result<Aim> {
        let precision = self.model.precision();
        // The true error is a fifth of the estimate or less. Float32's own noise must pass.
        let tolerance = match (effort, precision) {
            (Effort::Rough, _) => 5e-2,
            (_, Precision::Single) => 2e-4,
            (_, Precision::Double) => 5e-6,
        };
        // With 128 nodes to a first panel, fringes that they miss still average out to about 10%.
        let most_parts = if effort == Effort::Rough { 4.0 } else { f64::INFINITY };
        let narrowest_peak = if effort == Effort::Rough { None } else { self.narrowest_peak(sets)? };
        let mut aim =
            Aim { tolerance, precision, most_parts, likely_distance: 0.0, stated_distance: 0.0, narrowest_peak };
        let terms = self.model.0.terms.get()?;
        for form in terms.iter().flat_map(|term| &term.factors).filter_map(|factor| factor.form.as_ref()) {
            for values in sets {
                let (likely, stated) = distances(form, values)?;
                aim.likely_distance = aim.likely_distance.max(likely);
                aim.stated_distance = aim.stated_distance.max(stated);
            }
        }
        // A rough tolerance allows more phase to a panel.
        aim.likely_distance /= if effort == Effort::Rough { 2.0 } else { 1.0 };
        Ok(aim)
    }

    /// None unless some part of the model may hide peaks.
    fn narrowest_peak(&self, sets: &[Values]) -> Result<Option<f64>> {
        let mut parts: Vec<Vec<usize>> = Vec::new();
        for Factor { form, structure } in self.model.0.terms.get()?.iter().flat_map(|term| &term.factors) {
            let forms = form.iter().filter(|form| form.program.is_uncharted());
            parts.extend(forms.map(|form| (form.first..form.first + form.program.table().parameters.len()).collect()));
            parts.extend(structure.iter().filter(|part| part.program.is_uncharted()).map(|part| part.indices.clone()));
        }
        let widths = parts.iter().flat_map(|indices| sets.iter().map(|values| narrowest_peak(values, indices)));
        Ok(widths.reduce(f64::min))
    }

    /// The input's plan, once all that a call is given has been checked.
    fn plan(&self, sets: &[Values], cutoff: f64) -> Result<Arc<Plan>> {
        self.workspaces.get()?;
        let plan = self.input.plan()?;
        self.model.0.terms.get()?;
        ensure!(cutoff >= 0.0, Value, "the cutoff must be 0 or more, not {cutoff}");
        for values in sets {
            let (ours, theirs) = (self.model.parameters(), values.parameters());
            let name = self.model.name();
            ensure!(std::ptr::eq(ours, theirs) || ours == theirs, Value, "the values are not for the model {name:?}");
        }
        Ok(plan)
    }

    fn evaluate(
        &self,
        pieces: &[Piece],
        sets: &[Values],
        cutoff: f64,
        finish: fn(&Call, Array) -> Result<Array>,
    ) -> Result<Array> {
        let (device, sampling) = (self.model.device(), Sampling { cutoff, largest_q: self.input.largest_q });
        let group_size = |piece: &Piece| room(device) / Sums::columns(piece, true);
        let workspaces = self.workspaces.get()?;
        let mut workspaces = workspaces.lock();
        let mut evaluate = |piece, sets| {
            let call = Call { model: &self.model, piece, sets, sampling };
            finish(&call, call.shape(&mut workspaces)?)
        };
        if let [piece] = pieces
            && (1..=group_size(piece)).contains(&sets.len())
        {
            return evaluate(piece, sets)?.eval().cloned();
        }
        let size = pieces.last().map_or(0, |piece| piece.results.end);
        let result = device.empty(&[sets.len(), size], self.model.dtype())?;
        for piece in pieces {
            let size = group_size(piece);
            for (group, first) in sets.chunks(size).zip((0..).step_by(size)) {
                let target = result.slice(s![first..first + group.len(), piece.results.clone()])?;
                target.assign(evaluate(piece, group)?)?;
            }
        }
        Ok(result)
    }

    /// The model that it was made from.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The input that it was made from.
    pub fn input(&self) -> &Input {
        &self.input
    }

    /// Frees its own device memory now and not on drop. Later calls return errors, and earlier results stay valid.
    pub fn release(&self) {
        self.workspaces.release();
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({:?}, {:?})", self.model, self.input)
    }
}
