//! A stencil bound to its arrays and its output.

use std::fmt;

use parking_lot::Mutex;

use super::boundary::Boundary;
use super::description::Description;
use super::grid::{Cells, Grid, Margins, is_nothing, shifted};
use super::padded::{Move, allocate, create_optimized_array, halo_moves};
use super::scheme::{Lowered, Scheme};
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::Tuple;
use crate::work::Steps;

/// Up to this size, copying a whole field into a halo costs less than the dispatches that would avoid it.
const MAX_COPIED_BYTES: u64 = 1 << 21;

/// A stencil that is bound to its arrays, and reads them as they are at each run.
///
/// ```
/// use ndgpu::stencil::{create_descriptor, create_kernel};
///
/// let x = ndgpu::default_device()?.array(&[1.0f32, 2.0, 4.0, 8.0], &[4])?;
/// let u = create_descriptor(&x)?;
/// let difference = create_kernel(&(u.at([1])? - u.at([0])?), None)?;
/// assert_eq!(difference.execute()?.to_vec::<f32>()?, [1.0, 2.0, 4.0, 0.0]);
///
/// x.assign(&x * 10)?;
/// assert_eq!(difference.execute()?.to_vec::<f32>()?, [10.0, 20.0, 40.0, 0.0]);
///
/// difference.destroy()?;
/// assert_eq!(difference.execute().unwrap_err().kind(), ndgpu::ErrorKind::Destroyed);
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// [`create_kernel`] returns [`Shape`](crate::ErrorKind::Shape) if the output is too small, and
/// [`Value`](crate::ErrorKind::Value) if it is not one cell of a descriptor or the stencil reads the step number. After
/// [`destroy`](Self::destroy), using the kernel returns [`Destroyed`](crate::ErrorKind::Destroyed).
pub struct Kernel(Mutex<Option<Bound>>);

struct Bound {
    scheme: Scheme,
    lowered: Lowered,
    output: Array,
    work: Work,
}

/// One run: the moves fill the scratch arrays, and then each job computes a box of the output from its fields.
#[derive(Default)]
struct Work {
    scratch: Vec<Array>,
    moves: Vec<Move>,
    jobs: Vec<(Vec<Array>, Array)>,
}

/// Binds a stencil to an output, for the cells whose taps all lie inside every input.
///
/// `output` is one cell, whose offset shifts where results go. Cells that no result goes to keep their values.
/// With no `output`, one zeroed array is made, and every run returns it. An output may overlap an input.
pub fn create_kernel(description: &Description, output: Option<&Description>) -> Result<Kernel> {
    create_kernel_with(description, output, Boundary::default())
}

/// Like [`create_kernel`], with a boundary.
pub fn create_kernel_with(
    description: &Description,
    output: Option<&Description>,
    boundary: impl Into<Boundary>,
) -> Result<Kernel> {
    let bound = Bound::new(description, output, &boundary.into()).map_err(|error| error.during("create_kernel"))?;
    Ok(Kernel(Mutex::new(Some(bound))))
}

/// Executes the kernels in turn, over and over, `count` times in all, and returns the last one's output.
pub fn batch_run(kernels: &[&Kernel], count: usize) -> Result<Array> {
    ensure!(kernels.iter().all(|kernel| !kernel.is_destroyed()), Destroyed, "batch_run: a kernel has been destroyed");
    let last = kernels.iter().cycle().take(count).try_fold(None, |_, kernel| kernel.execute().map(Some))?;
    last.ok_or_else(|| error!(Value, "batch_run: {count} runs of {} kernels give no output", kernels.len()))
}

/// The output array, and the view of it in which each centre names the cell that its result goes to.
fn resolve_output(
    description: &Description,
    scheme: &Scheme,
    output: &Description,
    grid: &Grid,
) -> Result<(Array, Array)> {
    let cell = output.expr.as_variable().and_then(|cell| Some((output.sources.get(&cell.name)?, &cell.subscripts)));
    let (source, offset) = (cell.filter(|(source, _)| source.is_field()))
        .ok_or_else(|| error!(Value, "the output must be one term: a descriptor at an offset"))?;
    let array = source.array();
    let is_wider = description.precision().is_some_and(|precision| precision.can_cast(array.dtype()));
    let is_widened = is_wider && scheme.is_weighted_sum();
    if is_widened { description.traits.of_any_precision() } else { description.traits.clone() }.join(&output.traits)?;
    array.ensure_writable("the output")?;
    for (axis, (&length, &offset)) in array.shape().iter().zip(offset).enumerate() {
        let (shape, needed) = (Tuple(array.shape()), Tuple(&grid.lengths));
        ensure!(length >= grid.lengths[axis], Shape, "the output has shape {shape}, but needs at least {needed}");
        let start = grid.cells.first[axis] + offset;
        let end = start + grid.cells.counts[axis] as isize;
        ensure!(
            start >= 0 && end <= length as isize,
            Index,
            "the output's offset {offset} sends results to cells {start} to {} along axis {axis}, of {length}",
            end - 1
        );
    }
    Ok((array.clone(), array.with_layout(shifted(array.layout(), offset))))
}

impl Bound {
    fn new(description: &Description, output: Option<&Description>, boundary: &Boundary) -> Result<Self> {
        let mut scheme = Scheme::new(&[description], &[])?;
        ensure!(!scheme.depends_on_step(), Value, "only a stepper has a step number");
        let grid = Grid::new(&scheme, boundary)?;
        let inputs = grid.align(&scheme.inputs)?;
        let given = output.map(|output| resolve_output(description, &scheme, output, &grid)).transpose()?;
        scheme.widen(&grid.modes, given.as_ref().map(|(array, _)| array.dtype()));
        let (output, target) = match given {
            Some(given) => given,
            None => {
                let dtype = scheme.result_dtype()?;
                create_optimized_array(scheme.device(), &grid.lengths, dtype).map(|array| (array.clone(), array))?
            }
        };
        let lowered = scheme.lower(0, &[[output.dtype(); 2]])?;

        let halos: Vec<_> = (0..inputs.len()).map(|input| grid.halo(&scheme.reach(|field| field == input))).collect();
        let overlaps = scheme.inputs.iter().any(|input| input.array().may_share_memory(&output));
        let needs_copy = overlaps || (0..inputs.len()).any(|input| scheme.is_widened(input));
        let mut planner = Planner {
            grid: &grid,
            inputs: &inputs,
            halos: &halos,
            stored: &scheme.stored,
            target,
            work: Work::default(),
        };
        if !needs_copy && planner.rim_is_thin() { planner.pad_rim_only() } else { planner.pad_whole() }?;
        Ok(Self { work: planner.work, scheme, lowered, output })
    }

    fn run(&self) -> Result<()> {
        self.work.scratch.iter().try_for_each(Array::discard)?;
        Move::make_all(&self.work.moves)?;
        let store = |(fields, target): &(Vec<Array>, Array)| {
            self.scheme.store(&self.lowered, Steps::ONE, fields, std::slice::from_ref(target))
        };
        self.work.jobs.iter().try_for_each(store)
    }
}

struct Planner<'a> {
    grid: &'a Grid,
    inputs: &'a [Array],
    /// How far each input is read beyond its edges.
    halos: &'a [Margins],
    /// The dtype of each input's copy.
    stored: &'a [DType],
    target: Array,
    work: Work,
}

impl Planner<'_> {
    fn compute(&mut self, cells: &Cells, inputs: &[Array]) {
        self.work.jobs.push((cells.of_each(inputs), cells.of(&self.target)));
    }

    /// Replaces each input that needs a halo by scratch of `shape` that has one, and that `load` fills from it.
    fn pad(&mut self, shape: &[usize], load: impl Fn(&Array, &Array) -> Vec<Move>) -> Result<Vec<Array>> {
        let mut views = self.inputs.to_vec();
        for (input, halo) in self.halos.iter().enumerate().filter(|(_, halo)| !is_nothing(halo)) {
            let view = &mut views[input];
            let padded = allocate(view.device(), self.stored[input], shape, halo)?;
            self.work.moves.extend(load(&padded, view));
            self.work.moves.extend(halo_moves(&padded, halo, &self.grid.modes)?);
            self.work.scratch.push(padded.clone());
            *view = padded;
        }
        Ok(views)
    }

    fn pad_whole(&mut self) -> Result<()> {
        let grid = self.grid;
        let views = self.pad(&grid.lengths, |padded, input| vec![Move::new(padded.clone(), input.clone())])?;
        self.compute(&grid.cells, &views);
        Ok(())
    }

    /// The cells at one end of an axis that the rim there can read, directly or through the boundary.
    fn depth(&self, axis: usize) -> usize {
        self.grid.reach[axis].iter().sum::<usize>() + 1
    }

    fn rim_is_thin(&self) -> bool {
        let (grid, input) = (self.grid, &self.inputs[0]);
        let is_thin =
            |(axis, sides): (usize, &[usize; 2])| *sides == [0, 0] || grid.lengths[axis] >= 8 * self.depth(axis);
        input.nbytes() as u64 > MAX_COPIED_BYTES.min(input.device().limits().max_binding_size)
            && grid.halo(&grid.reach).iter().enumerate().all(is_thin)
    }

    /// Computes the interior in place. For the rim along each axis, the two ends of a field are joined into a thin
    /// array, which has the same boundary as the whole.
    fn pad_rim_only(&mut self) -> Result<()> {
        let (grid, whole) = (self.grid, Cells::whole(&self.grid.lengths));
        let mut interior = grid.cells.clone();
        for (axis, [low, high]) in grid.halo(&grid.reach).into_iter().enumerate().filter(|(_, sides)| *sides != [0, 0])
        {
            let (length, depth) = (grid.lengths[axis], self.depth(axis));
            let end = |first: usize| whole.along(axis, first as isize, depth);
            let mut views = self.pad(&whole.along(axis, 0, 2 * depth).counts, |joined, input| {
                vec![Move::of(&end(0), joined, input), Move::new(end(depth).of(joined), end(length - depth).of(input))]
            })?;
            if low > 0 {
                self.compute(&interior.along(axis, 0, low), &views);
            }
            let from_the_end = whole.along(axis, (2 * depth) as isize - length as isize, length);
            for (view, _) in views.iter_mut().zip(self.halos).filter(|(_, halo)| !is_nothing(halo)) {
                *view = from_the_end.of(view);
            }
            if high > 0 {
                self.compute(&interior.along(axis, (length - high) as isize, high), &views);
            }
            interior = interior.along(axis, interior.first[axis] + low as isize, interior.counts[axis] - low - high);
        }
        self.compute(&interior, self.inputs);
        Ok(())
    }
}

impl Kernel {
    /// Queues one run, and returns the output array.
    pub fn execute(&self) -> Result<Array> {
        let bound = self.0.lock();
        let bound =
            bound.as_ref().ok_or_else(|| error!(Destroyed, "execute: the stencil kernel has been destroyed"))?;
        bound.run().map_err(|error| error.during("stencil"))?;
        Ok(bound.output.clone())
    }

    /// The array that each run writes and returns.
    pub fn output(&self) -> Result<Array> {
        let output = self.0.lock().as_ref().map(|bound| bound.output.clone());
        output.ok_or_else(|| error!(Destroyed, "the stencil kernel has been destroyed"))
    }

    /// Lets go of the arrays now, as dropping the kernel would. Any later use is an error.
    #[doc(alias = "destroy_kernel")]
    pub fn destroy(&self) -> Result<()> {
        let bound = self.0.lock().take();
        bound.map(drop).ok_or_else(|| error!(Destroyed, "destroy: the stencil kernel has already been destroyed"))
    }

    /// Whether [`destroy`](Self::destroy) has been called.
    pub fn is_destroyed(&self) -> bool {
        self.0.lock().is_none()
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("output", &self.output().ok()).finish()
    }
}
