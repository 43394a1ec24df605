//! Unbinned events.

use std::fmt;

use super::model::Axis;
use super::node::Node;
use super::parameter::{ensure_distinct, names, owned};
use super::sweights::Influence;
use super::{Backend, BinnedDataSet, Parameter, even_edges};
use crate::{Array, Combine, DType, ElementwiseKernel, Expr, MapReduceKernel, Operand, Result, Side, args, ix, s};

/// Events in one or more observables, with optional weights. It holds its own float64 copy of them on a device.
///
/// PDFs find their columns by the observables' names, and one that is named as a parameter stands for that.
/// Cloning is cheap.
#[derive(Clone)]
pub struct DataSet {
    backend: Backend,
    observables: Vec<Parameter>,
    columns: Vec<Array>,
    weights: Option<Array>,
    /// For weights that were estimated from the events.
    pub(super) influence: Option<Influence>,
}

/// A float64 copy that later writes to `array` don't reach.
pub(super) fn own_copy(array: &Array) -> Result<Array> {
    if array.dtype().is_complex() {
        return Err(failure!(DType, "the data must be real, not {}", array.dtype()));
    }
    Ok(array.astype(DType::F64)?.copy()?.eval()?.clone())
}

/// How many elements `x` of an array meet a condition.
pub(super) fn count(array: &Array, condition: &str) -> Result<usize> {
    let kernel = MapReduceKernel::parse(condition, Combine::Sum)?;
    Ok(kernel.run(args![x = array], ..)?[0].item::<i64>()? as usize)
}

impl DataSet {
    /// Events on the array's device: a vector for one observable, or else a row for each event. A NaN is an error.
    pub fn from_array(events: &Array, observables: &[&Parameter]) -> Result<Self> {
        let columns = match (events.shape(), observables.len()) {
            ([_], 1) => vec![events.clone()],
            (&[_, columns], wanted) if columns == wanted => events.unstack(1)?,
            (shape, wanted) => {
                return Err(failure!(Shape, "events of {wanted} observables need that many columns, not {shape:?}"));
            }
        };
        Self::from_columns(&observables.iter().copied().zip(&columns).collect::<Vec<_>>())
    }

    /// Events from a vector for each observable.
    pub fn from_columns(columns: &[(&Parameter, &Array)]) -> Result<Self> {
        let (observables, arrays): (Vec<&Parameter>, Vec<&Array>) = columns.iter().copied().unzip();
        require!(!arrays.is_empty(), "a data set needs an observable");
        let backend = Backend::from(arrays[0].device().clone());
        let mut data =
            Self { backend, observables: owned(&observables), columns: Vec::new(), weights: None, influence: None };
        ensure_distinct(&data.observables)?;
        for (observable, array) in columns {
            let column = data.vector(array, arrays[0].size()).map_err(|error| error.during(&observable.to_string()))?;
            let bad = count(&column, "isnan(x)")?;
            require!(bad == 0, "{observable} is NaN in {bad} of the {} events", column.size());
            data.columns.push(column);
        }
        Ok(data)
    }

    fn vector(&self, array: &Array, length: usize) -> Result<Array> {
        self.backend.ensure_same(&array.device().clone().into(), "the arrays")?;
        if array.shape() != [length] {
            return Err(failure!(Shape, "expected a vector of {length} values, not the shape {:?}", array.shape()));
        }
        own_copy(array)
    }

    /// The same events with a finite weight for each, which may be negative.
    pub fn with_weights(&self, weights: &Array) -> Result<Self> {
        let weights = self.vector(weights, self.len()).map_err(|error| error.during("the weights"))?;
        let bad = count(&weights, "~isfinite(x)")?;
        require!(bad == 0, "{bad} of the {} weights are NaN or infinite", self.len());
        Ok(Self { weights: Some(weights), influence: None, ..self.clone() })
    }

    /// The number of events.
    pub fn len(&self) -> usize {
        self.columns[0].size()
    }

    /// Whether there are no events.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where the events are.
    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    /// What the columns hold.
    pub fn observables(&self) -> &[Parameter] {
        &self.observables
    }

    /// A copy of the values of the observable with this name.
    pub fn column(&self, name: &str) -> Result<Array> {
        self.stored(name)?.copy()
    }

    /// A copy of the weights, if there are any.
    pub fn weights(&self) -> Result<Option<Array>> {
        self.weights.as_ref().map(Array::copy).transpose()
    }

    /// A copy on another backend.
    pub fn to_backend(&self, backend: &Backend) -> Result<Self> {
        Ok(Self { backend: backend.clone(), ..self.map(|array| array.to_device(backend.device()))? })
    }

    /// The events inside a named range of the observables, or else inside their bounds.
    pub fn within(&self, range: Option<&str>) -> Result<Self> {
        self.inside(&Axis::all(&self.observables, range)?)
    }

    /// The events for which a vector of bool is true.
    pub fn select(&self, mask: &Array) -> Result<Self> {
        let fits = mask.dtype() == DType::Bool && mask.shape() == [self.len()];
        require!(fits, "the mask must be {} bools, not {} of shape {:?}", self.len(), mask.dtype(), mask.shape());
        let indices = mask.flatnonzero()?;
        self.map(|array| array.get(ix![&indices]))
    }

    /// Its events followed by another's. If only one of them is weighted, the other's weights are 1.
    pub fn merge(&self, other: &DataSet) -> Result<Self> {
        self.backend.ensure_same(&other.backend, "the data sets")?;
        let [ours, theirs] = [self, other].map(|data| names(&data.observables).join(", "));
        require!(self.columns.len() == other.columns.len(), "cannot merge events of ({ours}) and of ({theirs})");
        let join =
            |(observable, column): (&Parameter, &Array)| crate::concat(&[column, other.stored(observable.name())?], 0);
        let columns = self.observables.iter().zip(&self.columns).map(join).collect::<Result<_>>()?;
        let [first, second] =
            [self, other].map(|data| data.weights.clone().map_or_else(|| data.columns[0].ones_like(None), Ok));
        let is_weighted = self.weights.is_some() || other.weights.is_some();
        let weights = if is_weighted { Some(crate::concat(&[&first?, &second?], 0)?) } else { None };
        Ok(Self { columns, weights, influence: None, ..self.clone() })
    }

    /// A histogram with this many equal bins between the bounds of each observable.
    pub fn make_binned(&self, bins: &[usize]) -> Result<BinnedDataSet> {
        let axes = Axis::all(&self.observables, None)?;
        require!(bins.len() == axes.len(), "there are {} observables and {} numbers of bins", axes.len(), bins.len());
        let size = bins.iter().map(|&count| count as f64).product::<f64>();
        require!((1.0..=2f64.powi(28)).contains(&size), "cannot make {bins:?} bins");
        axes.iter().try_for_each(Axis::ensure_bounded)?;
        let edges: Vec<_> = axes.iter().zip(bins).map(|(axis, &count)| even_edges(axis.bounds, count)).collect();
        let inside = self.inside(&axes)?;
        let binned = inside.histogram(&self.observables.iter().zip(edges).collect::<Vec<_>>())?;
        Ok(BinnedDataSet { beyond_edges: self.total_weight()? - inside.total_weight()?, ..binned })
    }

    fn total_weight(&self) -> Result<f64> {
        self.weights.as_ref().map_or(Ok(self.len() as f64), |weights| weights.sum(..)?.item())
    }

    /// Bins events that all lie within the edges.
    pub(super) fn histogram(&self, axes: &[(&Parameter, Vec<f64>)]) -> Result<BinnedDataSet> {
        let device = self.backend.device();
        let mut indices = device.zeros(&[self.len()], DType::I64)?;
        for (observable, edges) in axes {
            let inner = device.array(&edges[1..edges.len() - 1], &[edges.len() - 2])?;
            let bins = inner.searchsorted(self.stored(observable.name())?, Side::Right, None)?;
            indices = crate::add(crate::multiply(indices, edges.len() - 1)?, bins)?;
        }
        let shape: Vec<_> = axes.iter().map(|(_, edges)| edges.len() - 1).collect();
        let tally = |weights: Option<&Array>| indices.bincount(weights, shape.iter().product())?.reshape(&shape);
        let squares = self.weights.as_ref().map(|weights| tally(Some(&crate::square(weights)?))).transpose()?;
        let axes: Vec<_> = axes.iter().map(|(observable, edges)| (*observable, &edges[..])).collect();
        BinnedDataSet::new(&axes, &tally(self.weights.as_ref())?, squares.as_ref())
    }

    pub(super) fn stored(&self, name: &str) -> Result<&Array> {
        let known = names(&self.observables);
        let index = known.iter().position(|known| *known == name);
        let missing = || failure!(Value, "the data have no observable `{name}`, only ({})", known.join(", "));
        index.map(|index| &self.columns[index]).ok_or_else(missing)
    }

    /// The names of the columns that stand for parameters of a PDF.
    pub(super) fn columns_for(&self, node: &Node) -> Vec<&str> {
        names(&self.observables).into_iter().filter(|name| node.reads(name) && !node.is_of(name)).collect()
    }

    /// The axis for such a column.
    pub(super) fn given_axis(&self, id: usize, name: &str) -> Result<Axis> {
        let example = self.stored(name)?.slice(s![..1])?.to_vec()?.pop();
        Ok(Axis::given(id, name, example.unwrap_or(1.0)))
    }

    /// At most `count` quantiles of the events in some columns, each with its share of the weight.
    pub(super) fn typical_events(&self, axes: &[Axis], count: usize) -> Result<Vec<(Vec<f64>, f64)>> {
        if axes.is_empty() {
            return Ok(vec![(Vec::new(), 1.0)]);
        }
        let (columns, order) = self.in_order(axes)?;
        let weights = self.weights.as_ref().map_or_else(|| Ok(vec![1.0; self.len()]), Array::to_vec::<f64>)?;
        let total: f64 = weights.iter().sum();
        let group = |events: &[usize]| {
            let middle = columns.iter().map(|column| column[events[events.len() / 2]]).collect();
            (middle, events.iter().map(|&event| weights[event]).sum::<f64>() / total)
        };
        Ok(order.chunks(self.len().div_ceil(count).max(1)).map(group).collect())
    }

    /// Some columns on the host, and the order that sorts the events by them.
    pub(super) fn in_order(&self, axes: &[Axis]) -> Result<(Vec<Vec<f64>>, Vec<usize>)> {
        let columns: Vec<Vec<f64>> =
            axes.iter().map(|axis| self.stored(&axis.name)?.to_vec()).collect::<Result<_>>()?;
        let row = |event: usize| columns.iter().map(move |column| column[event]);
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_by(|&a, &b| row(a).partial_cmp(row(b)).expect("a data set has no NaN"));
        Ok((columns, order))
    }

    pub(super) fn stored_weights(&self) -> Option<&Array> {
        self.weights.as_ref()
    }

    /// The events in the axes' intervals, ends included.
    pub(super) fn inside(&self, axes: &[Axis]) -> Result<Self> {
        self.mask_of(axes)?.map_or_else(|| Ok(self.clone()), |mask| self.select(&mask))
    }

    /// Which those are, unless it is all.
    pub(super) fn mask_of(&self, axes: &[Axis]) -> Result<Option<Array>> {
        let (mut arguments, mut conditions) = (super::Arguments::new(), Vec::new());
        for axis in axes {
            arguments.push((axis.variable_name(), self.stored(&axis.name)?.into()));
            let mut bound = |value: f64| {
                let name = format!("end{}", arguments.len());
                arguments.push((name.clone(), Operand::from(value)));
                Expr::variable(&name)
            };
            let x = axis.variable();
            let each =
                axis.intervals.iter().map(|&(low, high)| x.greater_equal(bound(low)) & x.less_equal(bound(high)));
            conditions.extend(each.reduce(|a, b| a | b));
        }
        let condition = conditions.into_iter().reduce(|a, b| a & b);
        let mask = ElementwiseKernel::new(condition)?.run(&super::borrowed(&arguments))?.remove(0);
        Ok((count(&mask, "x")? < self.len()).then_some(mask))
    }

    fn map(&self, change: impl Fn(&Array) -> Result<Array>) -> Result<Self> {
        let columns = self.columns.iter().map(&change).collect::<Result<_>>()?;
        let influence = self.influence.as_ref().map(|influence| influence.map(&change)).transpose()?;
        Ok(Self { columns, weights: self.weights.as_ref().map(change).transpose()?, influence, ..self.clone() })
    }
}

impl fmt::Debug for DataSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.weights.is_some() { "weighted events" } else { "events" };
        write!(f, "DataSet({} {kind} of {} on {})", self.len(), names(&self.observables).join(", "), self.backend)
    }
}
