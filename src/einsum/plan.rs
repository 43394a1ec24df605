//! An einsum's plan: plain data, which can be printed and run again.

use std::fmt;
use std::sync::Arc;

use super::network::{Legs, Network, distinct, volume};
use super::slicing::{Budget, Schedule, Step};
use super::{Einsum, PlanKind};
use crate::error::Result;
use crate::layout::{Dims, Tuple};

pub(super) struct Planned {
    pub network: Network,
    pub schedule: Schedule,
    pub shapes: Vec<Dims>,
    pub memory_limit: Option<usize>,
}

impl Planned {
    pub fn new(einsum: &Einsum, shapes: &[Dims], largest: Option<u64>) -> Result<Self> {
        let subscripts = einsum.expression.resolve(&shapes.iter().map(Dims::len).collect::<Vec<_>>())?;
        let network = Network::new(&subscripts, shapes)?;
        let [total, each] =
            [einsum.memory_limit.map(|n| n as u64), largest].map(|n| n.map_or(f64::INFINITY, |n| n as f64));
        let budget = Budget { total, each };
        let schedule_within = |largest: f64| {
            Schedule::new(&network, &einsum.optimize.order(&network, largest)?).slice_to_fit(&network, budget)
        };
        let schedule = match schedule_within(f64::INFINITY) {
            Ok(whole) if whole.rounds(&network) == 1.0 => whole,
            // The cheapest order doesn't fit. Another may, and may cost less than slicing does.
            sliced => match (sliced, schedule_within(budget.total.min(budget.each))) {
                (Ok(sliced), Ok(frugal)) if sliced.flops(&network) < frugal.flops(&network) => sliced,
                (sliced, frugal) => frugal.or(sliced)?,
            },
        };
        Ok(Self { network, schedule, shapes: shapes.into(), memory_limit: einsum.memory_limit })
    }

    fn spell<'a>(&self, inputs: impl Iterator<Item = &'a Legs>, output: &Legs) -> String {
        let term = |legs: &Legs| legs.iter().map(|&label| self.network.labels[label].symbol()).collect::<String>();
        format!("{}->{}", inputs.map(term).collect::<Vec<_>>().join(","), term(output))
    }

    fn kind(&self, step: &Step) -> PlanKind {
        let [a, b] = self.schedule.input_legs(step).collect::<Vec<_>>()[..] else { return PlanKind::Generic };
        let has_own = |own: &Legs, other: &Legs| own.iter().any(|label| !other.contains(label));
        let shares = |kept: bool| a.iter().any(|label| b.contains(label) && step.result.contains(label) == kept);
        match (shares(true), shares(false), usize::from(has_own(a, b)) + usize::from(has_own(b, a))) {
            (false, true, 0) => PlanKind::Dot,
            (false, true, 1) => PlanKind::Gemv,
            (false, true, _) => PlanKind::Gemm,
            (false, false, 2) => PlanKind::Ger,
            (_, false, 0 | 1) => PlanKind::DirectProduct,
            _ => PlanKind::Batched,
        }
    }
}

/// One contraction of a plan.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EinsumStep {
    /// The step as subscripts, without labels of size 1.
    pub subscripts: String,
    /// What it amounts to.
    pub kind: PlanKind,
    /// Its multiplications and additions, over all slices.
    pub flops: f64,
    /// The elements of its result, in one slice.
    pub elements: f64,
}

/// The steps that evaluate an einsum for operands of certain shapes. It serves any dtype and strides.
///
/// ```
/// use ndgpu::{DType, Einsum, ErrorKind};
///
/// let device = ndgpu::default_device()?;
/// let (tall, wide) = (device.ones(&[8, 2], DType::F32)?, device.ones(&[2, 8], DType::F32)?);
/// let plan = Einsum::new("ij,jk,kl->il").plan(&[&tall, &wide, &tall])?;
/// assert_eq!(plan.path(), [[1, 2], [0, 1]]); // The small product comes first.
/// assert_eq!(plan.run(&[&tall, &wide, &tall])?.to_vec::<f32>()?, [16.0; 16]);
///
/// assert_eq!(plan.run(&[&wide, &tall, &wide]).unwrap_err().kind(), ErrorKind::Shape);
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// Running it returns [`Shape`](crate::ErrorKind::Shape) for operands of other shapes than it was made for.
#[derive(Clone)]
pub struct EinsumPlan(pub(super) Arc<Planned>);

impl EinsumPlan {
    /// The shape of the result.
    pub fn output_shape(&self) -> Vec<usize> {
        self.0.network.output_shape().to_vec()
    }

    /// The steps, in order. A label that only one operand has is summed in a step of its own.
    pub fn steps(&self) -> Vec<EinsumStep> {
        let Planned { network, schedule, .. } = &*self.0;
        let rounds = schedule.rounds(network);
        let describe = |step: &Step| EinsumStep {
            subscripts: self.0.spell(schedule.input_legs(step), &step.result),
            kind: self.0.kind(step),
            flops: rounds * schedule.step_flops(step),
            elements: volume(&step.result, &schedule.chunks),
        };
        schedule.steps.iter().map(describe).collect()
    }

    /// The order as NumPy gives it, and as [`Optimize::Path`](super::Optimize::Path) takes it.
    pub fn path(&self) -> Vec<Vec<usize>> {
        let operands = self.0.shapes.len();
        let (mut live, mut path): (Vec<_>, Vec<_>) = ((0..operands).collect(), Vec::new());
        for (step, result) in self.0.schedule.steps.iter().zip(operands..) {
            let is_input = |tensor: &usize| *tensor == step.inputs.0 || Some(*tensor) == step.inputs.1;
            if step.inputs.1.is_none() && operands > 1 {
                live.iter_mut().filter(|tensor| is_input(tensor)).for_each(|tensor| *tensor = result);
            } else {
                path.push((0..live.len()).filter(|&position| is_input(&live[position])).collect());
                live.retain(|tensor| !is_input(tensor));
                live.push(result);
            }
        }
        path
    }

    /// The multiplications and additions of all the steps.
    pub fn flops(&self) -> f64 {
        self.0.schedule.flops(&self.0.network)
    }

    /// The most elements that intermediate results hold at once. The operands and the output don't count.
    pub fn peak_memory(&self) -> f64 {
        self.0.schedule.held().into_iter().fold(0.0, f64::max)
    }

    /// How many times the steps run, each time over one slice of the sliced labels.
    pub fn slices(&self) -> usize {
        self.0.schedule.rounds(&self.0.network) as usize
    }
}

/// Whole up to a million, and then in scientific notation.
fn count(number: f64) -> String {
    if number < 1e6 { number.abs().to_string() } else { format!("{number:.3e}") }
}

impl fmt::Display for EinsumPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Planned { network, schedule, shapes, .. } = &*self.0;
        let all = distinct(network.inputs.iter().flatten().copied());
        let naive = volume(&all, &network.sizes)
            * ((shapes.len() - 1).max(1) + usize::from(all.len() > network.output.len())) as f64;
        writeln!(f, "contraction  {}", self.0.spell(network.input_axes.iter(), &network.output_axes))?;
        writeln!(f, "output shape {}", Tuple(&network.output_shape()))?;
        writeln!(f, "FLOPs        {} (in one loop nest: {})", count(self.flops()), count(naive))?;
        writeln!(f, "peak memory  {} elements of intermediate results", count(self.peak_memory()))?;
        for (label, (size, chunk)) in network.labels.iter().zip(network.sizes.iter().zip(&schedule.chunks)) {
            if chunk < size {
                writeln!(f, "sliced       {label}, {chunk} of {size} at a time")?;
            }
        }
        write!(f, "step  {:<14}  {:>9}  {:>9}  subscripts", "kind", "FLOPs", "elements")?;
        for (number, step) in self.steps().iter().enumerate() {
            let (flops, elements) = (count(step.flops), count(step.elements));
            write!(f, "\n{:>4}  {:<14}  {flops:>9}  {elements:>9}  {}", number + 1, step.kind, step.subscripts)?;
        }
        Ok(())
    }
}

impl fmt::Debug for EinsumPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
