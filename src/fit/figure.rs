//! A fit drawn over its data, with pulls.

use std::path::Path;

use super::cost::{Sample, Term};
use super::model::{Axis, Density, Inputs, Model};
use super::node::Kind;
use super::{FitResult, Interval, between};
use crate::plot::{self, Curve, Figure, Series};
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
}

impl Default for Projection {
    fn default() -> Self {
        Self { category: 0, observable: None, bins: 60, is_log: false }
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
    let columns: Vec<Vec<f64>> = given.iter().map(|axis| data.stored(&axis.name)?.to_vec()).collect::<Result<_>>()?;
    let weights = data.stored_weights().map_or_else(|| Ok(vec![1.0; data.len()]), Array::to_vec::<f64>)?;
    let row = |event: usize| columns.iter().map(move |column| column[event]);
    let mut order: Vec<usize> = (0..data.len()).collect();
    order.sort_by(|&a, &b| row(a).partial_cmp(row(b)).expect("a data set has no NaN"));
    let parameters = term.node.parameters();
    let group = |events: &[usize]| {
        let mut inputs = held.clone();
        for (axis, value) in given.iter().zip(row(events[events.len() / 2])) {
            let namesakes = parameters.iter().filter(|parameter| parameter.name() == axis.name);
            inputs.constants.splice(..0, namesakes.map(|parameter| (parameter.clone(), value)));
        }
        (inputs, events.iter().map(|&event| weights[event]).sum::<f64>() / term.total)
    };
    Ok(order.chunks(data.len().div_ceil(TYPICAL_EVENTS).max(1)).map(group).collect())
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
            totals
                .iter_mut()
                .zip(self.expected_at(inputs, cells, part)?)
                .for_each(|(total, events)| *total += share * events);
        }
        Ok(totals)
    }

    fn expected_at(&self, inputs: &Inputs, cells: &[Interval], part: Option<usize>) -> Result<Vec<f64>> {
        let (term, node) = (self.term, &self.term.node);
        let mut axes = term.model.axes[..node.observables.len()].to_vec();
        axes.iter_mut().for_each(|axis| (axis.centre, axis.cells) = (0.0, Some(axis.intervals.clone())));
        axes[self.index].cells = Some(cells.to_vec());
        let model = Model::with(node, axes, inputs, |builder, axes| {
            let density = builder.lower(part.map_or(node, |part| &node.parts[part]), axes)?;
            let events =
                if term.fcn.is_extended() { builder.total_yield(node, axes)?.expr() } else { term.total.into() };
            let share =
                if let Some(part) = part { builder.fractions(node, axes)?.swap_remove(part) } else { 1.0.into() };
            Ok((Density { scale: builder.derive(&(density.scale.expr() * events * share))?, ..density }, None))
        })?;
        self.project(&model.cell_contents(&term.device)?)
    }

    /// The events expected in a bin of `width`, along the axis. It breaks between intervals.
    fn curve(&self, label: &str, width: f64, part: Option<usize>) -> Result<Curve> {
        let (cells, mut points) = (self.cut(CURVE_POINTS), Vec::new());
        for (number, (&(low, high), events)) in cells.iter().zip(self.expected(&cells, part)?).enumerate() {
            if number > 0 && cells[number - 1].1 < low {
                points.push((low, f64::NAN));
            }
            points.push(((low + high) / 2.0, events * width / (high - low)));
        }
        let (x, y) = points.into_iter().unzip();
        Ok(Curve::new(label, x, y))
    }
}

impl FitResult {
    /// Draws the data, the fit and the parts of a sum above the pulls, into a .png or .svg file.
    pub fn plot(&self, path: impl AsRef<Path>, projection: &Projection) -> Result<()> {
        plot::Format::of(&path)?;
        self.figure(projection)?.save(path)
    }

    /// The figure that [`plot`](Self::plot) saves, to change or to draw by other means.
    ///
    /// A pull is a bin's excess over the fit, divided by the standard deviation that the fit expects. With weights it
    /// is divided by the bin's own.
    pub fn figure(&self, projection: &Projection) -> Result<Figure> {
        let (cost, Projection { category, observable, bins, is_log }) = (self.cost()?, projection);
        require!(*category < cost.terms.len(), "there is no category {category}, only {}", cost.terms.len());
        require!((1..=100_000).contains(bins), "cannot draw {bins} bins");
        let term = &cost.terms[*category];
        let name = observable.as_ref().unwrap_or(&term.model.axes[0].name);
        let index = term.model.axes.iter().position(|axis| axis.name == *name && term.node.is_of(name));
        let index = index.ok_or_else(|| failure!(Value, "`{}` has no observable `{name}`", term.model.name))?;
        let view = View { term, inputs: typical_inputs(term, cost.inputs.held_at(&self.point()))?, index };
        view.axis().ensure_bounded()?;

        let (bins, contents, variances) = view.observed(*bins)?;
        let width = bins.iter().map(|(low, high)| high - low).sum::<f64>() / bins.len() as f64;
        let mut series =
            Series { label: "data".into(), fit: view.curve(&term.model.name, width, None)?, ..Series::default() };
        for (bin, expected) in view.expected(&bins, None)?.into_iter().enumerate() {
            let ((low, high), content, variance) = (bins[bin], contents[bin], variances[bin]);
            let spread = if term.is_weighted && variance > 0.0 { variance } else { expected / term.weight_scale() };
            series.x.push((low + high) / 2.0);
            series.y.push(content * width / (high - low));
            series.y_error.push(variance.sqrt() * width / (high - low));
            series.residuals.push(if content == expected { 0.0 } else { (content - expected) / spread.sqrt() });
        }
        if matches!(term.node.kind, Kind::Sum) && term.node.parts.len() > 1 {
            let parts =
                term.node.parts.iter().enumerate().map(|(part, node)| view.curve(&node.name, width, Some(part)));
            series.components = parts.collect::<Result<_>>()?;
        }

        let chi2: f64 = series.residuals.iter().map(|pull| pull * pull).sum();
        let mut notes = vec![format!("χ² = {chi2:.1} in {} bins", bins.len())];
        notes.extend(
            (term.selection.count.outside > 0.0)
                .then(|| format!("{} events outside the range", term.selection.count.outside)),
        );
        notes.extend((!self.status.is_valid()).then(|| "the fit is not valid".into()));
        let rounded_width: f64 = format!("{width:.2e}").parse().unwrap_or(width);
        let y = plot::Axis { label: format!("events / {rounded_width}"), is_log: *is_log };
        let (x, series) = (plot::Axis::linear(name), vec![series]);
        Ok(Figure { x, y, residual_label: "pull".into(), series, notes, ..Figure::default() })
    }
}
