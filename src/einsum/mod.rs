//! Einstein summation: parse the subscripts, order the contractions, and run them in pairs.

mod network;
mod order;
mod pair;
mod parse;
mod pattern;
mod plan;
mod run;
mod slicing;

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};

use lru::LruCache;
use parking_lot::Mutex;

pub use order::Optimize;
pub use parse::Subscript;
pub use pattern::{Plan, PlanKind, compile_plan};
pub use plan::{EinsumPlan, EinsumStep};

use crate::array::Array;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::kernel::contract::accumulator;
use crate::layout::Dims;
use parse::Expression;

/// NumPy's `einsum`, in a good order. [`Einsum`] has the options.
///
/// ```
/// let device = ndgpu::default_device()?;
/// let a = device.array(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
/// assert_eq!(ndgpu::einsum("ik,kj->ij", &[&a, &a])?.to_vec::<f32>()?, [7.0, 10.0, 15.0, 22.0]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
pub fn einsum(subscripts: &str, operands: &[&Array]) -> Result<Array> {
    Einsum::new(subscripts).run(operands)
}

/// The plan that [`einsum`] would follow. Print it to see the steps.
pub fn einsum_path(subscripts: &str, operands: &[&Array]) -> Result<EinsumPlan> {
    Einsum::new(subscripts).plan(operands)
}

/// An einsum expression and how to evaluate it. Plans are cached, so running it again plans nothing.
///
/// ```
/// use ndgpu::{DType, Einsum, Optimize};
/// let device = ndgpu::default_device()?;
/// let (a, out) = (device.ones(&[8, 8], DType::F32)?, device.zeros(&[8, 8], DType::F32)?);
/// Einsum::new("ij,jk,kl->il").optimize(Optimize::Greedy).memory_limit(16).run_into(&[&a, &a, &a], &out)?;
/// assert_eq!(out.to_vec::<f32>()?, [64.0; 64]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// Planning and running return [`Value`](crate::ErrorKind::Value) for malformed subscripts or a path that doesn't fit
/// them, and [`Shape`](crate::ErrorKind::Shape) if an operand's rank doesn't match its labels or a label has two sizes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Einsum {
    expression: Expression,
    optimize: Optimize,
    memory_limit: Option<usize>,
}

impl Einsum {
    /// From NumPy's subscripts. Any letter is a label, Unicode too.
    pub fn new(subscripts: &str) -> Self {
        Self { expression: Expression::Text(subscripts.into()), optimize: Optimize::Auto, memory_limit: None }
    }

    /// From a list of labels for each operand. With no `output`, it has the labels that appear once, in rising order.
    pub fn from_lists(inputs: Vec<Vec<Subscript>>, output: Option<Vec<Subscript>>) -> Self {
        Self { expression: Expression::Lists(inputs, output), ..Self::new("") }
    }

    /// Chooses how the order is found.
    pub fn optimize(self, optimize: Optimize) -> Self {
        Self { optimize, ..self }
    }

    /// Limits the elements that temporaries may hold at any one time. Where no order fits, labels are sliced.
    pub fn memory_limit(self, elements: usize) -> Self {
        Self { memory_limit: Some(elements), ..self }
    }

    /// Plans for these operands, so that the temporaries also fit their device's free memory, and each one buffer.
    pub fn plan(&self, operands: &[&Array]) -> Result<EinsumPlan> {
        self.plan_in(operands, None).map_err(|error| error.during("einsum"))
    }

    /// Plans for operands of these shapes, with no device.
    pub fn plan_shapes(&self, shapes: &[&[usize]]) -> Result<EinsumPlan> {
        self.cached(shapes.iter().map(|&shape| shape.into()).collect(), None).map_err(|error| error.during("einsum"))
    }

    /// Evaluates it. As in NumPy, one operand with nothing to sum gives a view.
    pub fn run(&self, operands: &[&Array]) -> Result<Array> {
        self.plan(operands)?.run(operands)
    }

    /// Evaluates it into `out`, which may overlap an operand. The operands must cast safely to its dtype.
    pub fn run_into(&self, operands: &[&Array], out: &Array) -> Result<()> {
        self.plan_in(operands, Some(out.dtype())).map_err(|error| error.during("einsum"))?.run_into(operands, out)
    }

    fn plan_in(&self, operands: &[&Array], dtype: Option<DType>) -> Result<EinsumPlan> {
        let device = operands.first().ok_or_else(|| error!(Value, "there are no operands"))?.device();
        let itemsize = accumulator(dtype.unwrap_or_else(|| run::common_dtype(operands))).itemsize() as u64;
        let largest = Some(device.limits().max_buffer_size / itemsize);
        let shapes = || operands.iter().map(|operand| operand.shape().into()).collect();
        let plan = self.cached(shapes(), largest)?;
        if plan.0.schedule.steps.len() == 1 {
            return Ok(plan);
        }
        // Half of what the result leaves is for the kernels' scratch, and for operands that are still deferred.
        let output = network::volume(&plan.0.network.output, &plan.0.network.sizes) as u64;
        let room = (device.free_memory() / itemsize).saturating_sub(if dtype.is_none() { output } else { 0 }) / 2;
        if plan.peak_memory() <= room as f64 {
            return Ok(plan);
        }
        // Powers of two keep the cached plans few. On a device that is all but full, an error beats endless slices.
        let limit = 1u64 << room.max(device.limits().max_memory / itemsize / 1024).max(1).ilog2();
        let limit = usize::try_from(limit).unwrap_or(usize::MAX).min(self.memory_limit.unwrap_or(usize::MAX));
        Ok(self.clone().memory_limit(limit).cached(shapes(), largest).unwrap_or(plan))
    }

    fn cached(&self, shapes: Vec<Dims>, largest: Option<u64>) -> Result<EinsumPlan> {
        type Cache = LruCache<(Einsum, Vec<Dims>, Option<u64>), EinsumPlan>;
        static PLANS: LazyLock<Mutex<Cache>> =
            LazyLock::new(|| Mutex::new(LruCache::new(const { NonZeroUsize::new(256).unwrap() })));
        let key = (self.clone(), shapes, largest);
        if let Some(plan) = PLANS.lock().get(&key) {
            return Ok(plan.clone());
        }
        let plan = EinsumPlan(Arc::new(plan::Planned::new(self, &key.1, largest)?));
        PLANS.lock().put(key, plan.clone());
        Ok(plan)
    }
}
