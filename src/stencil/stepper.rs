//! Time stepping: several fields, updated together from their old values.

use std::fmt;
use std::ops::ControlFlow;

use super::boundary::{Boundary, Mode};
use super::buffers::Buffers;
use super::description::{Description, Source, Traits};
use super::descriptor::Descriptor;
use super::grid::{Grid, Margins};
use super::probe::Probe;
use super::scheme::{Lowered, Scheme};
use crate::array::{Array, ensure_separate_targets};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::work::Steps;

/// A fused shader takes about a second to compile, which fewer updates of a cell than this would not repay.
const MIN_FUSED_WORK: f64 = (1 << 26) as f64;

/// Updates fields in place, step after step, with no round trip to the host.
///
/// Each run reads the arrays as they are at its start, and leaves the result in them. In between, the fields live in
/// the stepper's own buffers, which it allocates once.
///
/// ```
/// use ndgpu::stencil::{Mode, create_descriptor, create_stepper};
///
/// let heat = ndgpu::default_device()?.array(&[0.0f32, 0.0, 8.0, 0.0, 0.0], &[5])?;
/// let u = create_descriptor(&heat)?;
/// let mut stepper = create_stepper([(&u, &u + 0.25 * u.laplacian(2, &[1.0])?)], Mode::Wrap)?;
/// stepper.run(2)?;
/// assert_eq!(heat.to_vec::<f32>()?, [0.5, 2.0, 3.0, 2.0, 0.5]);
/// assert_eq!(stepper.step(), 2);
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// [`create_stepper`] returns [`Value`](crate::ErrorKind::Value) if there is no field to update, or an updated field is
/// read other than through its descriptor. [`probe`](Self::probe) returns the same kind for a field that is not
/// updated.
pub struct Stepper {
    scheme: Scheme,
    lowered: Lowered,
    grid: Grid,
    /// Those of the updated fields, which are the scheme's first inputs, and of their buffers.
    dtypes: Vec<[DType; 2]>,
    buffers: Buffers,
    fusion: Fusion,
    /// `None` until the user has said, or there has been enough work.
    fuses: Option<bool>,
    probes: Vec<Probe>,
    step: u64,
    /// Whether a replay may take steps that it doesn't see.
    was_captured: bool,
}

/// How a pass over memory takes several steps.
#[derive(Clone, Copy)]
struct Fusion {
    steps: usize,
    /// Whether the cells around the centres never change. If they do, the halo is wide enough to compute them too.
    keeps_rim: bool,
}

/// Makes a stepper that replaces each descriptor's array by its description. Every description reads the old values.
///
/// A scheme with two time levels has two fields, as in `[(&u, 2 * &u - &previous + ...), (&previous, (&u).into())]`.
/// All the fields are computed at the same cells, so at an `Interior` side the widest stencil sets the rim. The rim
/// keeps its values.
pub fn create_stepper<'a>(
    updates: impl IntoIterator<Item = (&'a Descriptor, Description)>,
    boundary: impl Into<Boundary>,
) -> Result<Stepper> {
    let (fields, descriptions): (Vec<_>, Vec<_>) =
        updates.into_iter().map(|(field, description)| (field.array().clone(), description)).unzip();
    Stepper::new(&fields, &descriptions, &boundary.into()).map_err(|error| error.during("create_stepper"))
}

fn checked_scheme(fields: &[Array], descriptions: &[Description]) -> Result<Scheme> {
    ensure!(!fields.is_empty(), Value, "there is no field to update");
    let mut common = Traits::default();
    for (field, description) in fields.iter().zip(descriptions) {
        let traits = Traits::of(&Source::Field(field.clone())).join(&description.traits)?;
        common = common.join(&traits.of_any_precision())?;
    }
    ensure_separate_targets(&fields.iter().collect::<Vec<_>>())?;
    let scheme = Scheme::new(&descriptions.iter().collect::<Vec<_>>(), fields)?;
    for (number, field) in fields.iter().enumerate() {
        ensure!(
            scheme.inputs[fields.len()..].iter().all(|input| !input.array().may_share_memory(field)),
            Value,
            "field {number} is updated, and may also be read as a coefficient or through another view; \
             read it through its descriptor"
        );
    }
    Ok(scheme)
}

impl Stepper {
    fn new(fields: &[Array], descriptions: &[Description], boundary: &Boundary) -> Result<Self> {
        let mut scheme = checked_scheme(fields, descriptions)?;
        let grid = Grid::new(&scheme, boundary)?;
        scheme.widen(&grid.modes, Some(fields[0].dtype()));
        let dtypes: Vec<_> =
            fields.iter().zip(&scheme.stored).map(|(field, &stored)| [field.dtype(), stored]).collect();
        let mut stepper = Self {
            lowered: scheme.lower(0, &dtypes)?,
            buffers: Buffers::new(&scheme, &grid, fields.len(), None)?,
            fusion: Fusion { steps: 1, keeps_rim: true },
            fuses: None,
            probes: Vec::new(),
            step: 0,
            was_captured: false,
            scheme,
            grid,
            dtypes,
        };
        if !stepper.scheme.depends_on_step() {
            stepper.plan_fusion()?;
        }
        Ok(stepper)
    }

    fn feeds(&self) -> Vec<usize> {
        (0..self.dtypes.len()).collect()
    }

    fn steps_worth_fusing(&self) -> Result<usize> {
        self.scheme.steps_worth_fusing(&self.lowered, &self.grid.cells.of_each(&self.buffers.views[0]), &self.feeds())
    }

    /// Steps can be fused where the cells around the centres are fixed, or obey the same formula.
    fn plan_fusion(&mut self) -> Result<()> {
        let radii: Vec<_> = self.grid.reach.iter().map(|[low, high]| *low.max(high)).collect();
        let modes =
            || self.grid.modes.iter().zip(&radii).filter(|(_, radius)| **radius > 0).flat_map(|(modes, _)| modes);
        if modes().all(|mode| matches!(mode, Mode::Interior | Mode::Constant(_))) {
            self.fusion.steps = self.steps_worth_fusing()?;
        } else if modes().all(|mode| *mode == Mode::Wrap) {
            let within_one_turn = radii.iter().zip(&self.grid.lengths).filter_map(|(&r, length)| length.checked_div(r));
            let steps = within_one_turn.fold(self.steps_worth_fusing()?, usize::min);
            if steps > 1 {
                let halo: Margins = radii.iter().map(|radius| [radius * steps; 2]).collect();
                // The narrow buffers go first, so that the device never holds both.
                self.buffers = Buffers::default();
                self.buffers = Buffers::new(&self.scheme, &self.grid, self.dtypes.len(), Some(&halo))?;
                self.fusion = Fusion { steps: steps.min(self.steps_worth_fusing()?), keeps_rim: false };
            }
        }
        Ok(())
    }

    /// Queues `steps` steps.
    pub fn run(&mut self, steps: u64) -> Result<()> {
        self.run_with(steps, |_| ControlFlow::Continue(())).map(drop)
    }

    /// Like [`run`](Self::run), and tells `progress` how many of the steps are queued, after each pass over memory.
    /// The queue is short, so the device is never far behind.
    ///
    /// If `progress` breaks, the run ends there with every field at that step. It returns the number of steps taken.
    /// The fields are up to date only once the run has ended, so using one in `progress` is an error.
    pub fn run_with(&mut self, steps: u64, mut progress: impl FnMut(u64) -> ControlFlow<()>) -> Result<u64> {
        self.scheme.device().clone().gathering(|| self.take_steps(steps, &mut progress))
    }

    fn take_steps(&mut self, steps: u64, progress: &mut dyn FnMut(u64) -> ControlFlow<()>) -> Result<u64> {
        let (start, mut side) = (self.step, 0);
        ensure!(start.checked_add(steps).is_some(), Overflow, "stepper: {steps} more steps cannot be counted");
        if steps == 0 {
            return Ok(0);
        }
        if self.scheme.depends_on_step() || !self.probes.iter().all(Probe::is_full) {
            self.scheme.device().ensure_not_capturing("a stepper that has probes or reads the step number")?;
        }
        self.was_captured |= self.scheme.device().is_capturing();
        let work = (start + steps) as f64 * self.grid.cells.counts.iter().product::<usize>() as f64;
        self.fuses = self.fuses.or((work >= MIN_FUSED_WORK).then_some(true));
        self.buffers.load().map_err(|error| error.during("stepper"))?;
        let fields: Vec<_> =
            self.scheme.inputs[..self.dtypes.len()].iter().map(|field| field.array().clone()).collect();
        let mut outcome = Ok(());
        while outcome.is_ok() && self.step - start < steps {
            outcome = self.pass(&mut side, start + steps - self.step);
            if outcome.is_ok() && crate::array::without(&fields, || progress(self.step - start)).is_break() {
                break;
            }
        }
        // After a failure too, the steps that were taken are kept.
        let saved = self.buffers.save(side);
        outcome.and(saved).map_err(|error| error.during(&format!("stepper, at step {}", self.step)))?;
        Ok(self.step - start)
    }

    /// Takes at most `remaining` steps, in one pass from `side` to the other.
    fn pass(&mut self, side: &mut usize, remaining: u64) -> Result<()> {
        self.probes.retain(|probe| !probe.is_full());
        // What is left over goes step by step, so that no length of run compiles a shader of its own.
        let steps = Some(self.fused_steps()).filter(|&steps| steps as u64 <= remaining).unwrap_or(1);
        if self.scheme.depends_on_step() {
            self.lowered = self.scheme.lower(self.step, &self.dtypes)?;
        }
        self.buffers.refresh_halos(*side, steps > 1)?;
        let fields = self.grid.cells.of_each(&self.buffers.views[*side]);
        let targets = self.grid.cells.of_each(&self.buffers.views[1 - *side][..self.dtypes.len()]);
        let feeds = self.feeds();
        let fused = Steps { count: steps, feeds: &feeds, keeps_rim: self.fusion.keeps_rim };
        self.scheme.store(&self.lowered, fused, &fields, &targets)?;
        (*side, self.step) = (1 - *side, self.step + steps as u64);
        self.probes.iter_mut().try_for_each(|probe| probe.record(*side))
    }

    /// Records `cells` of an updated field after each of the next `steps` steps. Negative indices count from the end.
    ///
    /// The result has a row for each step and a column for each cell. It starts as zeros, and fills as runs go on.
    pub fn probe(&mut self, field: &Descriptor, cells: &[impl AsRef<[isize]>], steps: usize) -> Result<Array> {
        ensure!(!self.was_captured, Value, "probe: the stepper was captured, and a replay would record nothing");
        let updated = &self.scheme.inputs[..self.dtypes.len()];
        let number = (updated.iter().position(|input| input.array().is_same_view(field.array())))
            .ok_or_else(|| error!(Value, "probe: the stepper does not update this field"))?;
        let sides = self.buffers.views.each_ref().map(|views| &views[number]);
        let probe = Probe::new(sides, field.array().dtype(), cells, steps).map_err(|error| error.during("probe"))?;
        let trace = probe.trace.clone();
        self.probes.push(probe);
        Ok(trace)
    }

    /// The number of steps taken so far, which [`step_number`](super::step_number) will be at the next one.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// Sets the step number, as when a run goes on from saved fields.
    pub fn set_step(&mut self, step: u64) {
        self.step = step;
    }

    /// How many steps the next pass over memory would take. Fusing changes results by rounding at most.
    ///
    /// It is 1 while a probe records, with a formula that reads the step number, with boundaries other than all
    /// `Wrap` or all `Interior` and `Constant`, and wherever fusing doesn't pay.
    pub fn fused_steps(&self) -> usize {
        if self.fuses == Some(true) && self.probes.iter().all(Probe::is_full) { self.fusion.steps } else { 1 }
    }

    /// Sets whether steps are fused where they can be. Left alone, a stepper starts to fuse them once its runs are
    /// long enough to repay compiling the larger shader.
    pub fn set_fusion(&mut self, fuses: bool) {
        self.fuses = Some(fuses);
    }
}

impl fmt::Debug for Stepper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields: Vec<_> = self.scheme.inputs[..self.dtypes.len()].iter().map(Source::array).collect();
        f.debug_struct("Stepper").field("fields", &fields).field("step", &self.step).finish_non_exhaustive()
    }
}
