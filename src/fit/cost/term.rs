//! One category's share of a cost: a map-reduce kernel for the value and its derivatives.

use std::sync::Arc;

use super::Fcn;
use super::bins::{bin_cost, ensure_templates_fit};
use super::selection::{Sample, Selection, sum, sum_of};
use crate::fit::model::{Axis, Inputs, Model, Slot, State, Varying};
use crate::fit::node::Node;
use crate::fit::toys::Seat;
use crate::fit::{Arguments, borrowed};
use crate::minimise::dual::Dual;
use crate::{Array, DType, Device, Error, Expr, MapReduceKernel, Readback, Result};

#[derive(Clone)]
pub struct Term {
    pub fcn: Fcn,
    pub node: Arc<Node>,
    pub model: Arc<Model>,
    /// Where `model` gives the contents of bins, the density itself.
    pub pointwise: Option<Arc<Model>>,
    pub selection: Arc<Selection>,
    /// The sum of the weights, and that of their squares.
    pub total: f64,
    pub variance: f64,
    /// Whether its covariance is a sandwich.
    pub is_weighted: bool,
    pub device: Device,
    pub dtype: DType,
    pub coordinates: Vec<Array>,
    /// The arguments that never change.
    pub fixed: Arguments,
    /// Gives the total, and then its derivative along each of `wrt`.
    pub kernel: Arc<MapReduceKernel>,
    pub wrt: Vec<Slot>,
    /// For a toy whose kernel runs together with those of others.
    pub seat: Option<Seat>,
}

/// A term at one point, whose kernel may still be running.
pub struct Pending<'a> {
    term: &'a Term,
    state: State,
    totals: Totals,
}

enum Totals {
    /// There are no events.
    None,
    Known(Vec<f64>),
    Coming(Box<Readback<f64>>),
}

impl Term {
    pub fn new(fcn: Fcn, dtype: DType, node: Arc<Node>, selection: Selection, inputs: &Inputs) -> Result<Self> {
        let (sample, has_weights) = (selection.sample.clone(), selection.sample.has_weights());
        let mut term = Self::blank(fcn, dtype, node, selection, inputs, has_weights)?;
        let mut variance = None;
        match sample {
            _ if term.selection.is_empty => return Ok(term),
            Sample::Events(data) => {
                let columns = term.model.axes.iter().map(|axis| data.stored(&axis.name).cloned());
                term.hold_events(columns.collect::<Result<_>>()?, data.stored_weights())?;
                if let Some(weights) = data.stored_weights() {
                    (term.total, variance) = (sum_of(weights, "x")?, Some(sum_of(weights, "x * x")?));
                }
            }
            Sample::Bins(contents, Some(variances)) if !term.model.templates.is_empty() => {
                require!(sum_of(&contents, "x < 0")? == 0.0, "a template cannot be fitted to bins that are negative");
                // Each bin counts as the unweighted one with its relative error (Bohm and Zech).
                let usual = term.total / sum_of(&variances, "x")?;
                let is_known = crate::greater(crate::minimum(&contents, &variances)?, 0.0)?;
                let worth = crate::r#where(is_known, crate::divide(&contents, &variances)?, usual)?;
                term.hold_bins(crate::multiply(&contents, &worth)?.eval()?)?;
                term.fixed.push(("worth".into(), worth.eval()?.into()));
            }
            Sample::Bins(contents, variances) => {
                variance = variances.as_ref().map(|variances| sum_of(variances, "x")).transpose()?;
                term.hold_bins(&contents)?;
            }
        }
        require!(term.total > 0.0, "the weights in the fit range must have a positive sum, not {}", term.total);
        require!(variance.is_none_or(|sum| sum > 0.0 && sum.is_finite()), "the squared weights sum to {variance:?}");
        Ok(Self { is_weighted: variance.is_some(), variance: variance.unwrap_or(term.total), ..term })
    }

    /// The model and the kernel, with no data yet.
    pub fn blank(
        fcn: Fcn,
        dtype: DType,
        node: Arc<Node>,
        selection: Selection,
        inputs: &Inputs,
        has_weights: bool,
    ) -> Result<Self> {
        if !matches!(dtype, DType::F32 | DType::F64) {
            return Err(failure!(DType, "events are computed in float32 or float64, not {dtype}"));
        }
        let (dtype, is_empty) = (if fcn.is_binned() { DType::F64 } else { dtype }, selection.is_empty);
        let mut axes = selection.axes.clone();
        for axis in axes.iter_mut().filter(|axis| dtype == DType::F32 && axis.ensure_bounded().is_ok()) {
            // Towards the middle only so far that no event is further from there than from zero, and so loses digits.
            let (low, high) = axis.span();
            axis.centre = low.midpoint(high).clamp(2.0 * high.min(0.0), 2.0 * low.max(0.0));
        }
        let unbinned = || axes.iter().map(|axis| Axis { cells: None, ..axis.clone() }).collect();
        let pointwise = (fcn.is_binned() && !is_empty).then(|| Model::new(&node, unbinned(), inputs, false));
        let pointwise = pointwise.transpose()?.map(Arc::new);
        let model = if is_empty {
            Model::of_yields(&node, axes, inputs)?
        } else {
            Model::new(&node, axes, inputs, fcn.is_extended())?
        };
        if !is_empty {
            ensure_templates_fit(fcn, &node, &model)?;
        }
        let outputs = if is_empty {
            model.density.differentiate_log(&[])?
        } else if fcn.is_binned() {
            bin_cost(fcn, &model, has_weights)?
        } else {
            let (mut logs, weight) = (model.density.differentiate_log(&model.varying)?, Expr::variable("weight"));
            for output in logs.derivatives.iter_mut().chain([&mut logs.value]).filter(|_| has_weights) {
                *output = weight.equal(0.0).r#where(0.0, &weight * &*output);
            }
            logs
        };
        Ok(Self {
            fcn,
            node,
            model: Arc::new(model),
            pointwise,
            total: selection.count.used,
            variance: selection.count.used,
            is_weighted: false,
            device: selection.sample.device().clone(),
            selection: Arc::new(selection),
            dtype,
            coordinates: Vec::new(),
            fixed: Arguments::new(),
            kernel: Arc::new(sum([vec![outputs.value], outputs.derivatives].concat())?),
            wrt: outputs.slots,
            seat: None,
        })
    }

    /// Takes float64 coordinates along each of the model's axes.
    pub fn hold_events(&mut self, coordinates: Vec<Array>, weights: Option<&Array>) -> Result<()> {
        self.fixed = self.model.variables(&coordinates, self.dtype)?;
        if let Some(weights) = weights {
            self.fixed.push(("weight".into(), weights.astype(self.dtype)?.eval()?.into()));
        }
        self.fixed.extend(self.model.columns(&self.model.start, false, &self.device, &coordinates, self.dtype)?);
        self.coordinates = coordinates;
        Ok(())
    }

    pub fn hold_bins(&mut self, contents: &Array) -> Result<()> {
        self.fixed = vec![("content".into(), contents.into()), ("total".into(), self.total.into())];
        self.fixed.extend(self.model.columns(&self.model.start, false, &self.device, &[], self.dtype)?);
        Ok(())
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

    pub(super) fn totals(&self, kernel: &MapReduceKernel, state: &State, extra: Arguments) -> Result<Vec<f64>> {
        self.queue(kernel, state, extra)?.wait()
    }

    fn queue(&self, kernel: &MapReduceKernel, state: &State, extra: Arguments) -> Result<Readback<f64>> {
        let mut arguments = [self.fixed.clone(), extra].concat();
        arguments.extend(self.model.columns(state, true, &self.device, &self.coordinates, self.dtype)?);
        arguments.extend(state.slots.iter().enumerate().map(|(index, slot)| (Slot(index).name(), slot.value.into())));
        kernel.run_stacked(&borrowed(&arguments), ..)?.read()
    }

    /// Starts on the cost at a point, and doesn't wait for the device.
    pub fn begin(&self, point: &[f64]) -> Result<Pending<'_>> {
        let state = self.model.state_at(point)?;
        let totals = if self.selection.is_empty && self.model.expected.is_some() {
            Totals::None
        } else if let Some(shared) =
            self.seat.as_ref().map(|seat| seat.totals(&self.model, &state)).transpose()?.flatten()
        {
            Totals::Known(shared)
        } else {
            Totals::Coming(Box::new(self.queue(&self.kernel, &state, Vec::new())?))
        };
        Ok(Pending { term: self, state, totals })
    }

    fn without_events(&self, state: &State) -> Result<Varying> {
        let expected = &state.slots[self.model.expected.expect("it is extended").0];
        require!(expected.value >= 0.0, "the yields of `{}` have a negative sum", self.model.name);
        Ok(expected.map(|expected| 2.0 * expected))
    }

    fn cost_of(&self, state: &State, totals: &[f64]) -> Varying {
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
        cost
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

    /// The events in bins of which the templates know nothing.
    pub fn events_in_blank_bins(&self, point: &[f64]) -> Result<f64> {
        if self.model.templates.is_empty() {
            return Ok(0.0);
        }
        let lost = self.model.density.resolve(&self.model.is_blank()).r#where(Expr::variable("content"), 0.0);
        Ok(self.totals(&sum([lost])?, &self.model.state_at(point)?, Vec::new())?[0])
    }
}

impl Pending<'_> {
    /// The cost, which is not finite where the density is not positive: see [`Term::explain`].
    pub fn wait(self) -> Result<Varying> {
        let Self { term, state, totals } = self;
        match totals {
            Totals::None => term.without_events(&state),
            Totals::Known(totals) => Ok(term.cost_of(&state, &totals)),
            Totals::Coming(totals) => Ok(term.cost_of(&state, &totals.wait()?)),
        }
    }
}
