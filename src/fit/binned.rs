//! Histograms.

use std::fmt;

use super::data::{count, own_copy};
use super::model::Axis;
use super::parameter::{ensure_distinct, names};
use super::{Backend, Interval, Parameter, between};
use crate::{Array, Result, Selector};

/// How far a bin may stick out of a range, for each unit of its width, so that rounded edges still count.
const EDGE_TOLERANCE: f64 = 1e-6;

/// Whether a bin of this width, with this edge, lies on the inner side of an end of a range. `excess` is how far it
/// sticks out. Where either number came from float32, so did its rounding.
pub(super) fn is_within(excess: f64, edge: f64, end: f64, width: f64) -> bool {
    let is_single = [edge, end].iter().any(|&x| f64::from(x as f32) == x);
    let rounding = if is_single { 2.0 * f64::from(f32::EPSILON) * edge.abs() } else { 0.0 };
    excess <= rounding.clamp(EDGE_TOLERANCE * width, width / 4.0)
}

/// The contents of bins in one or more observables, on a device. Cloning is cheap.
#[derive(Clone)]
pub struct BinnedDataSet {
    pub(super) backend: Backend,
    pub(super) observables: Vec<Parameter>,
    pub(super) edges: Vec<Vec<f64>>,
    pub(super) contents: Array,
    pub(super) variances: Option<Array>,
    /// The weight of the events that were left out when it was made from a data set.
    pub(super) beyond_edges: f64,
}

impl BinnedDataSet {
    /// A histogram on the device of `contents`, which has an axis for each observable and its ascending edges.
    /// Weighted events need `variances`, the sums of their squared weights.
    pub fn new(axes: &[(&Parameter, &[f64])], contents: &Array, variances: Option<&Array>) -> Result<Self> {
        let observables: Vec<_> = axes.iter().map(|(observable, _)| (*observable).clone()).collect();
        require!(!observables.is_empty(), "a data set needs an observable");
        ensure_distinct(&observables)?;
        for (observable, edges) in axes {
            let ascend = edges.len() > 1 && between(edges).all(|(low, high)| low < high && (high - low).is_finite());
            require!(ascend, "{observable} needs two or more finite edges that ascend");
        }
        let backend = Backend::from(contents.device().clone());
        let shape: Vec<_> = axes.iter().map(|(_, edges)| edges.len() - 1).collect();
        let check = |array: &Array, name: &str, may_be_negative: bool| {
            backend.ensure_same(&array.device().clone().into(), "the arrays")?;
            if array.shape() != shape {
                return Err(failure!(Shape, "the edges make {shape:?} bins, but the {name} are {:?}", array.shape()));
            }
            let array = own_copy(array)?;
            let bad = count(&array, "~isfinite(x)")?;
            require!(bad == 0, "the {name} of {bad} bins are NaN or infinite");
            let negative = if may_be_negative { 0 } else { count(&array, "x < 0")? };
            require!(negative == 0, "the {name} of {negative} bins are negative");
            Ok(array)
        };
        let contents = check(contents, "contents", variances.is_some())?;
        let variances = variances.map(|variances| check(variances, "variances", false)).transpose()?;
        let edges = axes.iter().map(|(_, edges)| edges.to_vec()).collect();
        Ok(Self { backend, observables, edges, contents, variances, beyond_edges: 0.0 })
    }

    /// Where the contents are.
    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    /// What the axes stand for.
    pub fn observables(&self) -> &[Parameter] {
        &self.observables
    }

    /// The edges of the bins, for each observable.
    pub fn edges(&self) -> &[Vec<f64>] {
        &self.edges
    }

    /// A copy of the counts, or of the sums of weights.
    pub fn contents(&self) -> Result<Array> {
        self.contents.copy()
    }

    /// A copy of the sums of squared weights, if it is weighted.
    pub fn variances(&self) -> Result<Option<Array>> {
        self.variances.as_ref().map(Array::copy).transpose()
    }

    /// A copy on another backend.
    pub fn to_backend(&self, backend: &Backend) -> Result<Self> {
        let variances = self.variances.as_ref().map(|array| array.to_device(backend.device())).transpose()?;
        let contents = self.contents.to_device(backend.device())?;
        Ok(Self { backend: backend.clone(), contents, variances, ..self.clone() })
    }

    /// The contents and variances of the bins that lie wholly in the axes' intervals. Each axis gets those bins as its
    /// cells and their union as its intervals, and the arrays' axes are in their order.
    pub(super) fn inside(&self, axes: &mut [Axis]) -> Result<(Array, Option<Array>)> {
        let known = names(&self.observables);
        let order: Vec<_> = axes.iter().filter_map(|axis| known.iter().position(|name| *name == axis.name)).collect();
        let matches = order.len() == axes.len() && axes.len() == known.len();
        require!(matches, "the histogram is of ({}), which are not the PDF's observables", known.join(", "));
        let mut arrays: Vec<Array> =
            [Some(&self.contents), self.variances.as_ref()].into_iter().flatten().cloned().collect();
        for (axis, &index) in axes.iter_mut().zip(&order) {
            let is_inside = |&(_, (low, high)): &(isize, Interval)| {
                axis.intervals.iter().any(|&(first, last)| {
                    is_within(first - low, low, first, high - low) && is_within(high - last, high, last, high - low)
                })
            };
            let (kept, cells): (Vec<isize>, Vec<_>) = (0..).zip(between(&self.edges[index])).filter(is_inside).unzip();
            require!(!kept.is_empty(), "no bin of `{}` lies wholly in the range {:?}", axis.name, axis.intervals);
            if kept.len() < self.edges[index].len() - 1 {
                let selectors: Vec<Selector> = (0..index).map(|_| (..).into()).chain([kept.into()]).collect();
                arrays = arrays.iter().map(|array| array.get(&selectors)).collect::<Result<_>>()?;
            }
            let runs = cells.chunk_by(|a, b| a.1 == b.0);
            axis.intervals = runs.map(|run| (run[0].0, run[run.len() - 1].1)).collect();
            // Rounded edges may lie just beyond the bounds.
            axis.bounds = (axis.bounds.0.min(axis.span().0), axis.bounds.1.max(axis.span().1));
            axis.cells = Some(cells);
        }
        let order: Vec<_> = order.iter().map(|&index| index as isize).collect();
        let mut arrays = arrays.iter().map(|array| array.transpose(&order));
        Ok((arrays.next().expect("the contents come first")?, arrays.next().transpose()?))
    }
}

impl fmt::Debug for BinnedDataSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let observables = names(&self.observables).join(", ");
        write!(f, "BinnedDataSet({:?} bins of {observables} on {})", self.contents.shape(), self.backend)
    }
}
