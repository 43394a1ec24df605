//! Densities that are flat in each bin, and the statistical errors of their bins.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Model;
use super::builder::Builder;
use super::density::{Axis, Density, Landmarks, Link, column, column_name};
use super::integrator::ClosedForm;
use super::state::{Slot, State, Table};
use crate::fit::binned::is_within;
use crate::fit::node::Node;
use crate::fit::{Interval, between, combinations};
use crate::{Array, Expr, Result, Side, ix};

/// The contents are in C order.
#[derive(Clone, Serialize, Deserialize)]
pub struct Histogram {
    pub edges: Vec<Vec<f64>>,
    pub contents: Vec<f64>,
    /// If they count.
    pub variances: Option<Vec<f64>>,
}

/// A table whose columns are the probabilities of cells and their variances.
#[derive(Clone)]
pub struct Template {
    histogram: Arc<Histogram>,
    pub table: usize,
}

impl Histogram {
    pub fn ensure_valid(&self, axes: usize) -> Result<()> {
        let ascend = |edges: &Vec<f64>| edges.len() > 1 && between(edges).all(|(low, high)| low < high);
        require!(self.edges.len() == axes && self.edges.iter().all(ascend), "its edges must ascend");
        let size = self.edges.iter().map(|edges| edges.len() as f64 - 1.0).product::<f64>();
        for values in self.variances.iter().chain([&self.contents]) {
            require!(values.len() as f64 == size, "its edges make {size} bins, not {}", values.len());
            let negative = values.iter().filter(|&&value| value < 0.0).count();
            require!(negative == 0, "{negative} of its bins are negative; use wider bins, or set those to zero");
        }
        require!(self.contents.iter().any(|&content| content > 0.0), "the histogram is empty");
        Ok(())
    }

    /// Each bin that a box overlaps, with the share of the bin that lies in it. Rounded edges count as equal.
    fn overlaps(&self, region: &[Interval]) -> Vec<(usize, f64)> {
        self.edges.iter().zip(region).fold(vec![(0, 1.0)], |outer, (edges, &(low, high))| {
            let first = edges.partition_point(|&edge| edge <= low).saturating_sub(1);
            let bins = (first..).zip(between(&edges[first..])).take_while(|(_, (start, _))| *start < high);
            let share = |(bin, (start, end)): (usize, Interval)| {
                let width = (end - start).min(high - low);
                let snapped = |x: f64| [start, end].into_iter().find(|&edge| is_same(edge, x, width)).unwrap_or(x);
                (bin, (snapped(high).min(end) - snapped(low).max(start)) / (end - start))
            };
            let shares: Vec<_> = bins.map(share).filter(|(_, share)| *share > 0.0).collect();
            let join = |&(head, outer): &(usize, f64)| {
                shares.iter().map(move |(bin, share)| (head * (edges.len() - 1) + bin, outer * share))
            };
            outer.iter().flat_map(join).collect()
        })
    }

    fn content_of(&self, region: &[Interval]) -> f64 {
        self.overlaps(region).iter().map(|&(bin, share)| share * self.contents[bin]).sum()
    }

    /// Whether an edge of the data would cut one of its bins along an axis.
    pub fn is_cut_at(&self, axis: usize, x: f64) -> bool {
        let cuts = |(low, high): Interval| {
            low < x && x < high && !is_same(low, x, high - low) && !is_same(high, x, high - low)
        };
        between(&self.edges[axis]).any(cuts)
    }

    fn densities(&self) -> Vec<f64> {
        let widths: Vec<Vec<f64>> =
            self.edges.iter().map(|e| between(e).map(|(low, high)| high - low).collect()).collect();
        combinations(&widths).iter().zip(&self.contents).map(|(widths, n)| n / widths.iter().product::<f64>()).collect()
    }

    /// The density at points, for which each axis has one coordinate or as many as the others.
    pub fn at(&self, coordinates: &[&[f64]]) -> Vec<f64> {
        let count = coordinates.iter().map(|points| points.len()).find(|&count| count != 1).unwrap_or(1);
        let density = |index: usize| {
            let (mut flat, mut volume) = (0, 1.0);
            for (edges, points) in self.edges.iter().zip(coordinates) {
                let (x, bins) = (points[index.min(points.len() - 1)], edges.len() - 1);
                if !(edges[0]..=edges[bins]).contains(&x) {
                    return 0.0;
                }
                let bin = edges[1..bins].partition_point(|&edge| edge <= x);
                (flat, volume) = (flat * bins + bin, volume * (edges[bin + 1] - edges[bin]));
            }
            self.contents[flat] / volume
        };
        (0..count).map(density).collect()
    }

    /// The same at float64 points on a device.
    pub fn on_device(&self, coordinates: &[&Array]) -> Result<Array> {
        let device = coordinates[0].device();
        let (mut flat, mut is_inside) = (device.array(&[0i64], &[])?, device.array(&[true], &[])?);
        for (edges, &x) in self.edges.iter().zip(coordinates) {
            let bins = edges.len() - 1;
            let bin = device.array(&edges[1..bins], &[bins - 1])?.searchsorted(x, Side::Right, None)?;
            flat = crate::add(crate::multiply(flat, bins)?, bin)?;
            let is_within = crate::logical_and(crate::greater_equal(x, edges[0])?, crate::less_equal(x, edges[bins])?)?;
            is_inside = crate::logical_and(is_inside, is_within)?;
        }
        let found = device.array(&self.densities(), &[self.contents.len()])?.get(ix![&flat])?;
        Ok(crate::r#where(is_inside, found, 0.0)?.eval()?.clone())
    }
}

fn is_same(edge: f64, x: f64, width: f64) -> bool {
    is_within((edge - x).abs(), edge, x, width)
}

/// The place among `axes` of each of a histogram's observables.
fn places(node: &Node, axes: &[Axis]) -> Vec<usize> {
    let place = |name: &str| axes.iter().position(|axis| axis.name == name).expect("each observable has an axis");
    node.observables.iter().map(|observable| place(observable.name())).collect()
}

fn reordered(region: &[Interval], places: &[usize]) -> Vec<Interval> {
    places.iter().map(|&place| region[place]).collect()
}

impl Builder<'_> {
    pub(super) fn histogram(
        &mut self,
        histogram: &Arc<Histogram>,
        node: &Node,
        own: &[Axis],
    ) -> Result<(Density, Option<ClosedForm>)> {
        let (places, [stored, summed]) = (places(node, own), [histogram.clone(), histogram.clone()]);
        let table = self.table(false, move |_| Ok(Table::Histogram(stored.clone())))?;
        let axes: Vec<_> = places.iter().map(|&place| own[place].id).collect();
        let marks = |(&axis, edges): (&usize, &Vec<f64>)| {
            let edges = edges.clone();
            Landmarks { axis, find: Arc::new(move |_: &State, _: &[(usize, f64)]| Ok(edges.clone())) }
        };
        let landmarks = axes.iter().zip(&histogram.edges).map(marks).collect();
        let links = vec![Link::Table { table, axes, parameters: Vec::new() }];
        let integral = move |state: &State, region: &[Interval], shift: f64| {
            Ok(state.constant(summed.content_of(&reordered(region, &places)) * (-shift).exp()))
        };
        Ok((Density { factor: Some(column(table, 0)), links, landmarks, ..self.uniform() }, Some(Arc::new(integral))))
    }

    /// The probabilities of cells, with their variances. A template has one table however often it occurs, since its
    /// errors are then the same ones.
    pub(super) fn template(
        &mut self,
        histogram: &Arc<Histogram>,
        node: &Node,
        own: &[Axis],
        log_total: Slot,
        cells: Vec<Vec<Interval>>,
        shape: Vec<usize>,
    ) -> Result<Density> {
        let known = self.templates.iter().find(|known| Arc::ptr_eq(&known.histogram, histogram));
        let table = if let Some(known) = known {
            known.table
        } else {
            let (total, places) = (self.state.slots[log_total.0].value.exp(), places(node, own));
            let overlaps: Vec<_> = cells.iter().map(|cell| histogram.overlaps(&reordered(cell, &places))).collect();
            let mut columns = Vec::new();
            for (power, values) in (1..).zip([&histogram.contents].into_iter().chain(&histogram.variances)) {
                let term = |&(bin, share): &(usize, f64)| values[bin] * (share / total).powi(power);
                columns.extend(overlaps.iter().map(|bins| bins.iter().map(term).fold(0.0, |sum, term| sum + term)));
            }
            let cells = Table::Cells(columns.into(), [vec![2], shape].concat());
            let table = self.table(false, move |_| Ok(cells.clone()))?;
            self.templates.push(Template { histogram: histogram.clone(), table });
            table
        };
        let links = vec![Link::Table { table, axes: Vec::new(), parameters: Vec::new() }];
        Ok(Density { factor: Some(column(table, 0)), links, ..self.uniform() })
    }
}

impl Model {
    /// Whether the errors of a histogram's bins are among those of its cells.
    pub fn counts_errors_of(&self, histogram: &Arc<Histogram>) -> bool {
        self.templates.iter().any(|known| Arc::ptr_eq(&known.histogram, histogram))
    }

    /// The variance that the templates give a cell's content, over the square of the content.
    pub fn relative_variance(&self) -> Result<Option<Expr>> {
        let (Some(factor), mut variances) = (&self.density.factor, Vec::new()) else { return Ok(None) };
        for Template { table, .. } in &self.templates {
            variances.push(factor.derivative(&column_name(*table, 0))?.square() * column(*table, 1));
        }
        Ok(variances.into_iter().reduce(|a, b| a + b).map(|sum| factor.equal(0.0).r#where(0.0, sum / factor / factor)))
    }

    /// Whether nothing is known of a cell: every template is empty there, and so is the rest of the density.
    pub fn is_blank(&self) -> Expr {
        let is_zero = self.density.factor.clone().unwrap_or(1.0.into()).equal(0.0);
        self.templates.iter().fold(is_zero, |all, template| all & column(template.table, 0).equal(0.0))
    }
}
