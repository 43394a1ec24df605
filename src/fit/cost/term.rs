//! One category's share of a cost: a map-reduce kernel for the value and its slopes.

use std::sync::Arc;

use super::{Category, Data, Fcn};
use crate::fit::model::{Axis, Differentiated, Inputs, Model, Slot, State, Varying};
use crate::fit::pdf::Node;
use crate::fit::{Arguments, DataSet, EventCount, borrowed};
use crate::{Array, Combine, DType, Device, Error, Expr, MapReduceKernel, Result, args};

/// The data that lie in the fit range.
pub enum Sample {
    Events(DataSet),
    /// The contents and any variances, with an axis for each of the model's.
    Bins(Array, Option<Array>),
}

pub struct Term {
    pub fcn: Fcn,
    pub node: Arc<Node>,
    pub model: Model,
    /// Where `model` gives the contents of bins, the density itself.
    pointwise: Option<Model>,
    pub sample: Sample,
    pub count: EventCount,
    /// The sum of the weights, and that of their squares.
    pub total: f64,
    pub variance: f64,
    pub is_weighted: bool,
    pub device: Device,
    dtype: DType,
    coordinates: Vec<Array>,
    /// The arguments that never change.
    fixed: Arguments,
    /// Gives the total, and then its slope along each of `sloped`.
    kernel: MapReduceKernel,
    sloped: Vec<Slot>,
}

fn sum(outputs: impl IntoIterator<Item = Expr>) -> Result<MapReduceKernel> {
    Ok(MapReduceKernel::new(outputs, Combine::Sum)?.accumulator(DType::F64))
}

fn sum_of(array: &Array, text: &str) -> Result<f64> {
    sum([text.parse()?])?.run(args![x = array], ..)?[0].item()
}

impl Sample {
    /// Leaves the axes as the model needs them.
    fn select(category: &Category, axes: &mut [Axis]) -> Result<(Self, EventCount)> {
        let fcn = category.fcn;
        match &category.data {
            Data::Unbinned(data) => {
                require!(!fcn.is_binned(), "{fcn} needs binned data; make_binned gives that");
                require!(!data.is_empty(), "the data set is empty");
                let inside = data.inside(axes)?;
                require!(!inside.is_empty(), "all {} events lie outside the fit range", data.len());
                let count = EventCount { used: inside.len() as f64, outside: (data.len() - inside.len()) as f64 };
                Ok((Self::Events(inside), count))
            }
            Data::Binned(data) => {
                require!(fcn.is_binned(), "{fcn} needs unbinned data; for a histogram use bml or beml");
                // Dividing by μ is biased where weights have both signs, and by a bin's own variance where it is sparse.
                let is_biased = matches!(fcn, Fcn::Chi2 | Fcn::Echi2) && data.variances.is_some();
                require!(!is_biased, "{fcn} is biased for a weighted histogram; use bml or beml");
                let (contents, variances) = data.inside(axes)?;
                require!(sum_of(&contents, "abs(x)")? > 0.0, "the histogram is empty in the fit range");
                let used = sum_of(&contents, "x")?;
                let left =
                    if contents.size() == data.contents.size() { 0.0 } else { sum_of(&data.contents, "x")? - used };
                Ok((Self::Bins(contents, variances), EventCount { used, outside: left + data.beyond_edges }))
            }
        }
    }
}

impl Term {
    pub fn new(category: &Category, inputs: &Inputs) -> Result<Self> {
        let Category { fcn, pdf, data, range, dtype } = category;
        pdf.backend().ensure_same(data.backend(), "the PDF and the data")?;
        if !matches!(dtype, DType::F32 | DType::F64) {
            return Err(failure!(DType, "events are computed in float32 or float64, not {dtype}"));
        }
        let (fcn, dtype) = (*fcn, if fcn.is_binned() { DType::F64 } else { *dtype });
        require!(pdf.is_extended() || !fcn.is_extended(), "{fcn} needs yields: a sum with a coefficient for each PDF");
        let mut axes = Axis::all(pdf.observables(), range.as_deref())?;
        let (sample, count) = Sample::select(category, &mut axes)?;
        for axis in axes.iter_mut().filter(|axis| dtype == DType::F32 && axis.ensure_bounded().is_ok()) {
            // Towards the middle only so far that no event is further from there than from zero, and so loses digits.
            let (low, high) = axis.span();
            axis.centre = low.midpoint(high).clamp(2.0 * high.min(0.0), 2.0 * low.max(0.0));
        }
        let unbinned = || axes.iter().map(|axis| Axis { cells: None, ..axis.clone() }).collect();
        let pointwise = fcn.is_binned().then(|| Model::new(&pdf.node, unbinned(), inputs, false)).transpose()?;
        let model = Model::new(&pdf.node, axes, inputs, fcn.is_extended())?;

        let (mut fixed, mut coordinates) = (Arguments::new(), Vec::new());
        let (mut total, mut variance) = (count.used, None);
        let outputs = match &sample {
            Sample::Events(data) => {
                coordinates = model.axes.iter().map(|axis| data.stored(&axis.name).cloned()).collect::<Result<_>>()?;
                fixed.extend(model.variables(&coordinates, dtype)?);
                let mut logs = model.density.differentiate_log(&model.varying)?;
                if let Some(weights) = data.stored_weights() {
                    (total, variance) = (sum_of(weights, "x")?, Some(sum_of(weights, "x * x")?));
                    fixed.push(("weight".into(), weights.astype(dtype)?.eval()?.into()));
                    let weight = Expr::variable("weight");
                    for output in logs.slopes.iter_mut().chain([&mut logs.value]) {
                        *output = weight.equal(0.0).r#where(0.0, &weight * &*output);
                    }
                }
                logs
            }
            Sample::Bins(contents, variances) => {
                variance = variances.as_ref().map(|variances| sum_of(variances, "x")).transpose()?;
                fixed.extend([("content".into(), contents.into()), ("total".into(), total.into())]);
                bin_cost(fcn, &model)?
            }
        };
        require!(total > 0.0, "the weights in the fit range must have a positive sum, not {total}");
        require!(variance.is_none_or(|sum| sum > 0.0 && sum.is_finite()), "the squared weights sum to {variance:?}");
        let device = pdf.backend().device().clone();
        fixed.extend(model.columns(&model.start, false, (&device, &coordinates, dtype))?);
        let (kernel, sloped) = (sum([vec![outputs.value], outputs.slopes].concat())?, outputs.slots);
        let (node, is_weighted, variance) = (pdf.node.clone(), variance.is_some(), variance.unwrap_or(total));
        Ok(Self {
            fcn,
            node,
            model,
            pointwise,
            sample,
            count,
            total,
            variance,
            is_weighted,
            device,
            dtype,
            coordinates,
            fixed,
            kernel,
            sloped,
        })
    }

    pub fn is_single_precision(&self) -> bool {
        self.dtype == DType::F32
    }

    /// Scales weighted data to the information that they hold.
    fn weight_scale(&self) -> f64 {
        self.total / self.variance
    }

    pub fn ensure_not_negative(&self, point: &[f64]) -> Result<()> {
        let model = self.pointwise.as_ref().unwrap_or(&self.model);
        model.ensure_not_negative(&model.state_at(point)?)
    }

    fn totals(&self, kernel: &MapReduceKernel, state: &State, extra: Arguments) -> Result<Vec<f64>> {
        let mut arguments = [self.fixed.clone(), extra].concat();
        arguments.extend(self.model.columns(state, true, (&self.device, &self.coordinates, self.dtype))?);
        arguments.extend(state.slots.iter().enumerate().map(|(place, slot)| (Slot(place).name(), slot.value.into())));
        kernel.run_stacked(&borrowed(&arguments), ..)?.to_vec()
    }

    /// It is not finite where the density is not positive: see [`explain`](Self::explain).
    pub fn at(&self, point: &[f64]) -> Result<Varying> {
        let state = self.model.state_at(point)?;
        let totals = self.totals(&self.kernel, &state, Vec::new())?;
        let mut summed = state.chain(totals[0], &self.sloped, &totals[1..]);
        if self.is_single_precision() {
            // The kernel saw rounded slots, an error that adds up over the events. Its slopes undo that.
            let lost = state.values(&self.sloped).into_iter().map(|value| value - f64::from(value as f32));
            summed.value += lost.zip(&totals[1..]).map(|(lost, slope)| lost * slope).sum::<f64>();
        }
        let mut cost = state.constant(0.0);
        if self.fcn.is_binned() {
            cost.add(self.weight_scale(), &summed);
        } else {
            summed.add(self.total, &state.slots[self.model.density.scale.0].ln());
            self.model.expected.iter().for_each(|expected| summed.add(-1.0, &state.slots[expected.0]));
            cost.add(-2.0 * self.weight_scale(), &summed);
        }
        Ok(cost)
    }

    /// Why the cost is not finite at a point.
    pub fn explain(&self, point: &[f64]) -> Result<Error> {
        let density = &self.model.density;
        let (factor, log) = (density.factor.clone().unwrap_or(1.0.into()), density.log_body());
        let (places, is_occupied) = match &self.sample {
            Sample::Events(data) => (format!("of the {} events", data.len()), Expr::from(true)),
            Sample::Bins(..) => ("bins".into(), Expr::variable("content").not_equal(0.0)),
        };
        let causes = [
            ("negative", factor.less(0.0)),
            ("zero", log.equal(f64::NEG_INFINITY) & is_occupied),
            ("NaN or infinite", log.isnan() | log.equal(f64::INFINITY)),
        ];
        let kernel = sum(causes.iter().map(|(_, condition)| density.resolve(condition)))?;
        let counts = self.totals(&kernel, &self.model.state_at(point)?, Vec::new())?;
        let name = &self.model.name;
        Ok(match causes.iter().zip(counts).find(|(_, count)| *count > 0.0) {
            Some(((cause, _), count)) => failure!(Value, "the density of `{name}` is {cause} at {count} {places}"),
            None => failure!(Value, "the gradient of `{name}` is not finite"),
        })
    }

    /// The covariance of the gradient of half the cost, over repetitions of a weighted experiment.
    pub fn gradient_covariance(&self, point: &[f64]) -> Result<Vec<Vec<f64>>> {
        let state = self.model.state_at(point)?;
        let (variance, extra) = match &self.sample {
            Sample::Events(_) => (Expr::variable("weight").square(), Vec::new()),
            Sample::Bins(contents, variances) => {
                let argument = ("variance".into(), variances.as_ref().unwrap_or(contents).into());
                (Expr::variable("variance"), vec![argument])
            }
        };
        // An event's score is the sum of these times the gradients below.
        let logs = self.model.density.differentiate_log(&self.model.varying)?;
        let scores: Vec<Expr> = [1.0.into()].into_iter().chain(logs.slopes).collect();
        let of_scale = state.slots[self.model.density.scale.0].ln();
        let gradients: Vec<_> = [&of_scale].into_iter().chain(logs.slots.iter().map(|s| &state.slots[s.0])).collect();

        let pairs: Vec<_> = (0..scores.len()).flat_map(|a| (0..=a).map(move |b| (a, b))).collect();
        let weighted = |a: usize| variance.equal(0.0).r#where(0.0, &variance * &scores[a]);
        let plain = |b: usize| variance.equal(0.0).r#where(0.0, &scores[b]);
        let moments = self.totals(&sum(pairs.iter().map(|&(a, b)| weighted(a) * plain(b)))?, &state, extra)?;
        let entry = |row: usize, column: usize| {
            let part = |(&(a, b), moment): (&(usize, usize), &f64)| {
                let (first, second) = (&gradients[a].gradient, &gradients[b].gradient);
                moment * (first[row] * second[column] + first[column] * second[row]) / if a == b { 2.0 } else { 1.0 }
            };
            self.weight_scale().powi(2) * pairs.iter().zip(&moments).map(part).sum::<f64>()
        };
        Ok((0..point.len()).map(|row| (0..point.len()).map(|column| entry(row, column)).collect()).collect())
    }
}

/// One bin's cost. With weights a content may be negative.
fn bin_cost(fcn: Fcn, model: &Model) -> Result<Differentiated> {
    let (n, density) = (Expr::variable("content"), &model.density);
    let scale = if fcn.is_extended() { density.scale.expr() } else { density.scale.expr() * Expr::variable("total") };
    let expected = density.differentiate(&(scale * density.body()), &model.varying)?;
    let (mu, is_empty) = (&expected.value, n.equal(0.0));
    let ratio = is_empty.r#where(0.0, &n / mu);
    let (cost, slope) = match fcn {
        Fcn::Chi2 | Fcn::Echi2 => ((&n - mu) * (&ratio - 1.0), 1.0 - ratio.square()),
        _ => (2.0 * (is_empty.r#where(0.0, &n * ratio.abs().log()) + (mu - &n)), 2.0 - 2.0 * &ratio),
    };
    let slopes = expected.slopes.iter().map(|inner| &slope * inner).collect();
    Ok(Differentiated { value: mu.less(0.0).r#where(f64::NAN, cost), slots: expected.slots.clone(), slopes })
}
