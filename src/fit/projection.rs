//! A fit and its data along one observable: the numbers behind a plot.

use super::cost::{Sample, Term};
use super::model::{Axis, Density, Inputs, Model};
use super::node::Kind;
use super::statistics::poisson_errors;
use super::{FitResult, Interval, between, even_edges};
use crate::plot::Curve;
use crate::{Array, Result};

/// About how many points a curve has.
const CURVE_POINTS: usize = 400;

/// How many quantiles of a column a curve is averaged over. Each then stands for under 1% of the events.
const TYPICAL_EVENTS: usize = 128;

/// Which view of a fit to draw.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Projection {
    /// The number of the category.
    pub category: usize,
    /// The observable's name, or else the PDF's first. The others are summed over their fit range.
    pub observable: Option<String>,
    /// About how many bins unbinned data are shown in.
    pub bins: usize,
    /// Whether the counts are on a logarithmic axis.
    pub is_log: bool,
    /// In place of the observable's name.
    pub x_label: Option<String>,
    /// The observable's unit, for the labels of both axes.
    pub unit: Option<String>,
    /// In place of the events in a bin's width.
    pub y_label: Option<String>,
    /// Stands above the plot.
    pub title: String,
    /// The parameters whose values are shown, or else the category's free ones, if there are at most eight.
    pub parameters: Option<Vec<String>>,
}

/// The data and the fit along one observable.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Projected {
    /// The observable's name.
    pub observable: String,
    /// The ends of each bin. A range of several intervals leaves gaps between them.
    pub bins: Vec<(f64, f64)>,
    /// The events in each bin, or the sum of their weights.
    pub contents: Vec<f64>,
    /// To the ends of Garwood's Poisson interval, or with weights the root of the sum of their squares.
    pub errors_below: Vec<f64>,
    /// The same on the other side, where an empty bin has an error too.
    pub errors_above: Vec<f64>,
    /// What the fit expects in each bin.
    pub expected: Vec<f64>,
    /// Each bin's excess, over the standard deviation that the fit expects. With weights it is over the bin's own.
    pub pulls: Vec<f64>,
    /// The mean width of the bins.
    pub width: f64,
    /// The events that the fit expects in that width, across any gaps too.
    pub curve: Curve,
    /// The same for each part of a sum, unless a coefficient is blind.
    pub components: Vec<Curve>,
}

impl Default for Projection {
    fn default() -> Self {
        let (observable, x_label, unit, y_label, title, parameters) = Default::default();
        Self { category: 0, observable, bins: 60, is_log: false, x_label, unit, y_label, title, parameters }
    }
}

/// One category, seen along one axis at the fitted values.
struct View<'a> {
    term: &'a Term,
    /// Values for all the parameters, each with its share of the events. Several stand for columns of the data.
    inputs: Vec<(Inputs, f64)>,
    index: usize,
}

/// The parameters at a point, with those that are columns at the values of typical events.
fn typical_inputs(term: &Term, held: Inputs) -> Result<Vec<(Inputs, f64)>> {
    let given = &term.model.axes[term.node.observables.len()..];
    let (Sample::Events(data), false) = (&term.selection.sample, given.is_empty()) else {
        return Ok(vec![(held, 1.0)]);
    };
    let parameters = term.node.parameters();
    let with_values = |(values, share): (Vec<f64>, f64)| {
        let mut inputs = held.clone();
        for (axis, value) in given.iter().zip(values) {
            let namesakes = parameters.iter().filter(|parameter| parameter.name() == axis.name);
            inputs.constants.splice(..0, namesakes.map(|parameter| (parameter.clone(), value)));
        }
        (inputs, share)
    };
    Ok(data.typical_events(given, TYPICAL_EVENTS)?.into_iter().map(with_values).collect())
}

impl View<'_> {
    fn axis(&self) -> &Axis {
        &self.term.model.axes[self.index]
    }

    fn cut(&self, count: usize) -> Vec<Interval> {
        let edges = self.axis().intervals.iter().map(|&interval| self.axis().cut(interval, count, &[]));
        edges.flat_map(|edges| between(&edges).collect::<Vec<_>>()).collect()
    }

    fn project(&self, array: &Array) -> Result<Vec<f64>> {
        let others: Vec<_> = (0..array.ndim() as isize).filter(|&axis| axis != self.index as isize).collect();
        if others.is_empty() { array.to_vec() } else { array.sum(&others[..])?.to_vec() }
    }

    /// The bins, their contents and their variances.
    fn observed(&self, count: usize) -> Result<(Vec<Interval>, Vec<f64>, Vec<f64>)> {
        let data = match &self.term.selection.sample {
            Sample::Events(data) => data,
            Sample::Bins(contents, variances) => {
                let variances = self.project(variances.as_ref().unwrap_or(contents))?;
                return Ok((self.axis().cells.clone().unwrap_or_default(), self.project(contents)?, variances));
            }
        };
        // A bin takes in the gap that follows it, where there are no events.
        let bins = self.cut(count);
        let edges = bins.iter().map(|bin| bin.0).chain([self.axis().span().1]).collect();
        let histogram = data.histogram(&[(&self.term.node.observables[self.index], edges)])?;
        let variances = histogram.variances.as_ref().unwrap_or(&histogram.contents).to_vec()?;
        Ok((bins, histogram.contents.to_vec()?, variances))
    }

    /// The events expected in each cell, from the whole PDF or from one part of a sum.
    fn expected(&self, cells: &[Interval], part: Option<usize>) -> Result<Vec<f64>> {
        let mut totals = vec![0.0; cells.len()];
        for (inputs, share) in &self.inputs {
            let found = self.project(&self.model(inputs, cells, part)?.cell_contents(&self.term.device)?)?;
            totals.iter_mut().zip(found).for_each(|(total, events)| *total += share * events);
        }
        Ok(totals)
    }

    /// The variances that templates give those.
    fn variances(&self, cells: &[Interval]) -> Result<Vec<f64>> {
        let model =
            (!self.term.model.templates.is_empty()).then(|| self.model(&self.inputs[0].0, cells, None)).transpose()?;
        let found = model.map(|model| model.cell_variances(&self.term.device)).transpose()?.flatten();
        found.map_or(Ok(vec![0.0; cells.len()]), |variances| self.project(&variances))
    }

    fn model(&self, inputs: &Inputs, cells: &[Interval], part: Option<usize>) -> Result<Model> {
        let (term, node) = (self.term, &self.term.node);
        let mut axes = term.model.axes[..node.observables.len()].to_vec();
        axes.iter_mut().for_each(|axis| (axis.centre, axis.cells) = (0.0, Some(axis.intervals.clone())));
        axes[self.index].cells = Some(cells.to_vec());
        Model::with(node, axes, inputs, |builder, axes| {
            let density = builder.lower(part.map_or(node, |part| &node.parts[part]), axes)?;
            let events =
                if term.fcn.is_extended() { builder.total_yield(node, axes)?.expr() } else { term.total.into() };
            let share =
                if let Some(part) = part { builder.fractions(node, axes)?.swap_remove(part) } else { 1.0.into() };
            Ok((Density { scale: builder.derive(&(density.scale.expr() * events * share))?, ..density }, None))
        })
    }

    /// The events expected in a bin of `width`, along the axis.
    fn curve(&self, label: &str, width: f64, part: Option<usize>) -> Result<Curve> {
        let cells: Vec<_> = between(&even_edges(self.axis().span(), CURVE_POINTS)).collect();
        let point = |(&(low, high), events): (&Interval, f64)| ((low + high) / 2.0, events * width / (high - low));
        let (x, y) = cells.iter().zip(self.expected(&cells, part)?).map(point).unzip();
        Ok(Curve::new(label, x, y))
    }
}

impl FitResult {
    /// The numbers behind a plot. Other observables are summed over their fit range, and a histogram keeps its bins.
    pub fn project(&self, projection: &Projection) -> Result<Projected> {
        let shows_parts = self.ensure_open(&self.term(projection.category)?.node.arguments, "").is_ok();
        require!((1..=100_000).contains(&projection.bins), "cannot draw {} bins", projection.bins);
        self.openly(|result| result.projected(projection, shows_parts))
    }

    fn projected(&self, projection: &Projection, shows_parts: bool) -> Result<Projected> {
        let term = self.term(projection.category)?;
        let name = projection.observable.as_ref().unwrap_or(&term.model.axes[0].name);
        let index = term.model.axes.iter().position(|axis| axis.name == *name && term.node.is_of(name));
        let index = index.ok_or_else(|| failure!(Value, "`{}` has no observable `{name}`", term.model.name))?;
        let view = View { term, inputs: typical_inputs(term, self.cost()?.inputs.held_at(&self.point()))?, index };
        view.axis().ensure_bounded()?;

        let (bins, contents, variances) = view.observed(projection.bins)?;
        let (expected, uncertain) = (view.expected(&bins, None)?, view.variances(&bins)?);
        let has_weights = term.selection.sample.has_weights();
        let pull = |bin: usize| {
            let own =
                if has_weights && variances[bin] > 0.0 { variances[bin] } else { expected[bin] / term.weight_scale() };
            let excess = contents[bin] - expected[bin];
            if excess == 0.0 { 0.0 } else { excess / (own + uncertain[bin]).sqrt() }
        };
        let errors = |(&content, &variance): (&f64, &f64)| match has_weights {
            false => poisson_errors(content),
            true if variance > 0.0 => (variance.sqrt(), variance.sqrt()),
            true => (0.0, poisson_errors(0.0).1 / term.weight_scale()),
        };
        let (errors_below, errors_above) = contents.iter().zip(&variances).map(errors).unzip();
        let width = bins.iter().map(|(low, high)| high - low).sum::<f64>() / bins.len() as f64;
        let has_parts = shows_parts && matches!(term.node.kind, Kind::Sum) && term.node.parts.len() > 1;
        let parts = term.node.parts.iter().enumerate().filter(|_| has_parts);
        Ok(Projected {
            observable: name.clone(),
            pulls: (0..bins.len()).map(pull).collect(),
            curve: view.curve(&term.model.name, width, None)?,
            components: parts.map(|(part, node)| view.curve(&node.name, width, Some(part))).collect::<Result<_>>()?,
            bins,
            contents,
            errors_below,
            errors_above,
            expected,
            width,
        })
    }
}
