//! One category's share of a cost: a map-reduce kernel for the value and its derivatives.

use std::sync::Arc;

use super::Fcn;
use super::selection::{Sample, Selection, sum, sum_of};
use crate::fit::model::{Axis, Differentiated, Inputs, Model, Slot, State, Varying};
use crate::fit::node::Node;
use crate::fit::{Arguments, borrowed};
use crate::minimise::dual::Dual;
use crate::minimise::{Matrix, matrix};
use crate::{Array, DType, Device, Error, Expr, MapReduceKernel, Result};

pub struct Term {
    pub fcn: Fcn,
    pub node: Arc<Node>,
    pub model: Model,
    /// Where `model` gives the contents of bins, the density itself.
    pointwise: Option<Model>,
    pub selection: Selection,
    /// The sum of the weights, and that of their squares.
    pub total: f64,
    pub variance: f64,
    pub is_weighted: bool,
    pub device: Device,
    pub dtype: DType,
    coordinates: Vec<Array>,
    /// The arguments that never change.
    fixed: Arguments,
    /// Gives the total, and then its derivative along each of `wrt`.
    kernel: MapReduceKernel,
    wrt: Vec<Slot>,
}

impl Term {
    pub fn new(fcn: Fcn, dtype: DType, node: Arc<Node>, selection: Selection, inputs: &Inputs) -> Result<Self> {
        if !matches!(dtype, DType::F32 | DType::F64) {
            return Err(failure!(DType, "events are computed in float32 or float64, not {dtype}"));
        }
        let dtype = if fcn.is_binned() { DType::F64 } else { dtype };
        let Selection { sample, count, is_empty, .. } = &selection;
        let mut axes = selection.axes.clone();
        for axis in axes.iter_mut().filter(|axis| dtype == DType::F32 && axis.ensure_bounded().is_ok()) {
            // Towards the middle only so far that no event is further from there than from zero, and so loses digits.
            let (low, high) = axis.span();
            axis.centre = low.midpoint(high).clamp(2.0 * high.min(0.0), 2.0 * low.max(0.0));
        }
        let unbinned = || axes.iter().map(|axis| Axis { cells: None, ..axis.clone() }).collect();
        let pointwise =
            (fcn.is_binned() && !is_empty).then(|| Model::new(&node, unbinned(), inputs, false)).transpose()?;
        let model = if *is_empty {
            Model::with(&node, axes, inputs, |builder, axes| {
                Ok((builder.uniform(), Some(builder.total_yield(&node, axes)?)))
            })?
        } else {
            Model::new(&node, axes, inputs, fcn.is_extended())?
        };

        let (mut fixed, mut coordinates) = (Arguments::new(), Vec::new());
        let (mut total, mut variance) = (count.used, None);
        let outputs = match sample {
            _ if *is_empty => model.density.differentiate_log(&[])?,
            Sample::Events(data) => {
                coordinates = model.axes.iter().map(|axis| data.stored(&axis.name).cloned()).collect::<Result<_>>()?;
                fixed.extend(model.variables(&coordinates, dtype)?);
                let mut logs = model.density.differentiate_log(&model.varying)?;
                if let Some(weights) = data.stored_weights() {
                    (total, variance) = (sum_of(weights, "x")?, Some(sum_of(weights, "x * x")?));
                    fixed.push(("weight".into(), weights.astype(dtype)?.eval()?.into()));
                    let weight = Expr::variable("weight");
                    for output in logs.derivatives.iter_mut().chain([&mut logs.value]) {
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
        require!(total > 0.0 || *is_empty, "the weights in the fit range must have a positive sum, not {total}");
        require!(variance.is_none_or(|sum| sum > 0.0 && sum.is_finite()), "the squared weights sum to {variance:?}");
        let device = match sample {
            Sample::Events(data) => data.backend().device().clone(),
            Sample::Bins(contents, _) => contents.device().clone(),
        };
        fixed.extend(model.columns(&model.start, false, &device, &coordinates, dtype)?);
        let (kernel, wrt) = (sum([vec![outputs.value], outputs.derivatives].concat())?, outputs.slots);
        let (is_weighted, variance) = (variance.is_some(), variance.unwrap_or(total));
        Ok(Self {
            fcn,
            node,
            model,
            pointwise,
            selection,
            total,
            variance,
            is_weighted,
            device,
            dtype,
            coordinates,
            fixed,
            kernel,
            wrt,
        })
    }

    pub fn is_single_precision(&self) -> bool {
        self.dtype == DType::F32
    }

    /// Scales weighted data to the information that they hold.
    pub fn weight_scale(&self) -> f64 {
        if self.is_weighted { self.total / self.variance } else { 1.0 }
    }

    pub fn ensure_not_negative(&self, point: &[f64]) -> Result<()> {
        let model = self.pointwise.as_ref().unwrap_or(&self.model);
        model.ensure_not_negative(&model.state_at(point)?)
    }

    fn totals(&self, kernel: &MapReduceKernel, state: &State, extra: Arguments) -> Result<Vec<f64>> {
        let mut arguments = [self.fixed.clone(), extra].concat();
        arguments.extend(self.model.columns(state, true, &self.device, &self.coordinates, self.dtype)?);
        arguments.extend(state.slots.iter().enumerate().map(|(index, slot)| (Slot(index).name(), slot.value.into())));
        kernel.run_stacked(&borrowed(&arguments), ..)?.to_vec()
    }

    /// It is not finite where the density is not positive: see [`explain`](Self::explain).
    pub fn at(&self, point: &[f64]) -> Result<Varying> {
        let state = self.model.state_at(point)?;
        if let Some(expected) = self.model.expected.filter(|_| self.selection.is_empty) {
            let expected = &state.slots[expected.0];
            require!(expected.value >= 0.0, "the yields of `{}` have a negative sum", self.model.name);
            return Ok(expected.map(|expected| 2.0 * expected));
        }
        let totals = self.totals(&self.kernel, &state, Vec::new())?;
        let mut summed = state.chain(totals[0], &self.wrt, &totals[1..]);
        if self.is_single_precision() {
            // The kernel saw rounded slots, an error that adds up over the events. Its derivatives undo that.
            let lost = state.values(&self.wrt).into_iter().map(|value| value - f64::from(value as f32));
            summed.value += lost.zip(&totals[1..]).map(|(lost, derivative)| lost * derivative).sum::<f64>();
        }
        let mut cost = state.constant(0.0);
        if self.fcn.is_binned() {
            cost.add(self.weight_scale(), &summed);
        } else {
            summed.add(self.total, &state.slots[self.model.density.scale.0].map(Dual::ln));
            self.model.expected.iter().for_each(|expected| summed.add(-1.0, &state.slots[expected.0]));
            cost.add(-2.0 * self.weight_scale(), &summed);
        }
        Ok(cost)
    }

    /// Why the cost is not finite at a point.
    pub fn explain(&self, point: &[f64]) -> Result<Error> {
        let density = &self.model.density;
        let (factor, log) = (density.factor.clone().unwrap_or(1.0.into()), density.log_body());
        let (whole, is_occupied) = match &self.selection.sample {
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
            Some(((cause, _), count)) => failure!(Value, "the density of `{name}` is {cause} at {count} {whole}"),
            None => failure!(Value, "the gradient of `{name}` is not finite"),
        })
    }

    /// The covariance of the gradient of half the cost, over repetitions of a weighted experiment.
    pub fn gradient_covariance(&self, point: &[f64]) -> Result<Matrix> {
        let (variance, extra) = match &self.selection.sample {
            Sample::Events(_) => (Expr::variable("weight").square(), Vec::new()),
            Sample::Bins(contents, variances) => {
                let argument = ("variance".into(), variances.as_ref().unwrap_or(contents).into());
                (Expr::variable("variance"), vec![argument])
            }
        };
        self.score_moments(point, variance, extra, self.weight_scale().powi(2))
    }

    /// The Hessian of an unbinned cost that is expected from the events' scores.
    pub fn information(&self, point: &[f64]) -> Result<Matrix> {
        let weight = if self.is_weighted { Expr::variable("weight") } else { 1.0.into() };
        self.score_moments(point, weight, Vec::new(), 2.0 * self.weight_scale())
    }

    /// `scale · Σ variance s sᵀ`, for the scores `s`.
    fn score_moments(&self, point: &[f64], variance: Expr, extra: Arguments, scale: f64) -> Result<Matrix> {
        let state = self.model.state_at(point)?;
        // An event's score is the sum of these times the gradients below.
        let logs = self.model.density.differentiate_log(&self.model.varying)?;
        let scores: Vec<Expr> = [1.0.into()].into_iter().chain(logs.derivatives).collect();
        let of_scale = state.slots[self.model.density.scale.0].map(Dual::ln);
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
            scale * pairs.iter().zip(&moments).map(part).sum::<f64>()
        };
        Ok(matrix(point.len(), entry))
    }
}

/// One bin's cost. With weights a content may be negative.
fn bin_cost(fcn: Fcn, model: &Model) -> Result<Differentiated> {
    let (n, density) = (Expr::variable("content"), &model.density);
    let scale = if fcn.is_extended() { density.scale.expr() } else { density.scale.expr() * Expr::variable("total") };
    // μ is `factor · exp(log)`, where only the factor has derivatives. So a bin far out in a tail has a finite cost.
    let factor = density.differentiate(&(scale * density.factor.clone().unwrap_or(1.0.into())), &model.varying)?;
    let log = density.resolve(&density.log.clone().unwrap_or(0.0.into()));
    let (unit, is_empty) = (log.exp(), n.equal(0.0));
    let (mu, share) = (&factor.value * &unit, is_empty.r#where(0.0, &n / &factor.value));
    let (cost, derivative) = match fcn {
        Fcn::Chi2 | Fcn::Echi2 => {
            let ratio = is_empty.r#where(0.0, &n / &mu);
            ((&n - &mu) * (&ratio - 1.0), &unit - ratio * share)
        }
        _ => (2.0 * (is_empty.r#where(0.0, &n * (share.abs().log() - log)) + (mu - &n)), 2.0 * (unit - share)),
    };
    let derivatives = factor.derivatives.iter().map(|inner| &derivative * inner).collect();
    Ok(Differentiated { value: factor.value.less(0.0).r#where(f64::NAN, cost), slots: factor.slots, derivatives })
}
