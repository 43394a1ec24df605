//! Toy samples, drawn on the device by accepting and rejecting under a ceiling that follows the density.

use super::model::{Axis, Model};
use super::{DataSet, Interval, Pdf, between, combinations, even_edges};
use crate::{Array, DType, Generator, Result, Side, ix, s};

/// About how many cells the ceiling has, before landmarks add more.
const CELLS: f64 = 1024.0;
const MOST_CELLS: usize = 1 << 21;
/// About how many points are searched for a formula's peaks, where several observables leave few cells along each.
const SEARCHED_POINTS: f64 = (1 << 20) as f64;
/// Along one axis. A formula's cells are cut so that this many see its peaks.
const MOST_POINTS_IN_A_CELL: usize = 32;
const LARGEST_BATCH: usize = 1 << 21;
/// How far the ceiling lies above what was found in a cell, in each attempt.
const MARGINS: [f64; 5] = [1.1, 2.0, 8.0, 64.0, 1024.0];

/// Boxes that cover the range, each with the greatest density at its corners, or on a grid within it.
struct Ceiling {
    /// For each axis the boxes' starts and widths, and last their heights.
    boxes: Vec<Array>,
    /// Where each box ends, and the next begins, in the share of the volume so far.
    shares: Array,
    volume: f64,
}

fn cells_along(model: &Model, index: usize) -> Result<Vec<Interval>> {
    let (axis, mut marks) = (model.axes[index].clone().clear_of_ends(), model.marks_on(index, &model.start)?);
    if model.axes.len() == 1 && marks.len() < 64 {
        // Cells shrink towards each landmark, so that they bound a narrow peak or a singularity.
        marks.extend(axis.intervals.iter().flat_map(|&(low, high)| [low, high]));
        let distances = (10..64).map(|level| (axis.span().1 - axis.span().0) / 2f64.powi(level));
        let ladder =
            distances.flat_map(|distance| marks.iter().flat_map(move |mark| [mark - distance, mark + distance]));
        marks = ladder.chain(marks.iter().copied()).collect();
    }
    let count = CELLS.powf(1.0 / model.axes.len() as f64).ceil() as usize;
    Ok(axis.intervals.iter().flat_map(|&ends| between(&axis.cut(ends, count, &marks)).collect::<Vec<_>>()).collect())
}

impl Ceiling {
    fn new(pdf: &Pdf, model: &Model) -> Result<Self> {
        let device = pdf.backend().device();
        let cells: Vec<_> = (0..model.axes.len()).map(|index| cells_along(model, index)).collect::<Result<_>>()?;
        let corners = cells.iter().map(|cells| 2.0 * cells.len() as f64).product::<f64>();
        require!(corners <= 8.0 * MOST_CELLS as f64, "there are too many observables to draw from at once");
        let hides_peaks = pdf.node.has_formula();
        let finer = if hides_peaks { (SEARCHED_POINTS / corners).powf(1.0 / cells.len() as f64) } else { 1.0 };
        let each = ((2.0 * finer) as usize).clamp(2, MOST_POINTS_IN_A_CELL);
        let ends =
            |cells: &Vec<Interval>| cells.iter().flat_map(|&ends| even_edges(ends, each - 1)).collect::<Vec<_>>();
        let ends: Vec<_> =
            cells.iter().map(ends).map(|ends| device.array(&ends, &[ends.len()])).collect::<Result<_>>()?;
        let grid = crate::ix_(&ends.iter().collect::<Vec<_>>())?;
        let mut heights = vec![0.0; cells.iter().map(Vec::len).product()];
        for (corner, density) in model.density_at(&grid)?.to_vec::<f64>()?.into_iter().enumerate() {
            let (mut rest, mut index, mut stride) = (corner, 0, 1);
            for count in cells.iter().map(Vec::len).rev() {
                (index, rest, stride) = (index + rest / each % count * stride, rest / (each * count), stride * count);
            }
            heights[index] = if density.is_finite() { density.max(heights[index]) } else { heights[index] };
        }
        // The density may rise between corners where it vanishes, so some points must fall there too.
        let floor =
            1e-3 / cells.iter().map(|cells| cells.iter().map(|(low, high)| high - low).sum::<f64>()).product::<f64>();
        heights.iter_mut().for_each(|height| *height = height.max(floor));

        let boxes = combinations(&cells);
        let volumes =
            boxes.iter().zip(&heights).map(|(ends, height)| ends.iter().fold(*height, |v, e| v * (e.1 - e.0)));
        let running: Vec<f64> =
            volumes.scan(0.0, |sum, volume| Some(*sum + volume).inspect(|&next| *sum = next)).collect();
        let volume = running[running.len() - 1];
        let shares: Vec<f64> = running[..running.len() - 1].iter().map(|sum| sum / volume).collect();
        let mut rows: Vec<Vec<f64>> = Vec::new();
        for axis in 0..cells.len() {
            rows.push(boxes.iter().map(|ends| ends[axis].0).collect());
            rows.push(boxes.iter().map(|ends| ends[axis].1 - ends[axis].0).collect());
        }
        let upload = |values: &Vec<f64>| device.array(values, &[values.len()]);
        Ok(Self {
            boxes: rows.iter().chain([&heights]).map(upload).collect::<Result<_>>()?,
            shares: upload(&shares)?,
            volume,
        })
    }

    /// A vector for each observable. `None` if the density broke through the ceiling.
    fn draw(&self, model: &Model, size: usize, seed: u64, margin: f64) -> Result<Option<Vec<Array>>> {
        let (device, axes) = (self.shares.device(), model.axes.len());
        // A stream for each use, so that the events don't depend on the size of the batches.
        let mut streams: Vec<_> =
            (0..axes as u64 + 2).map(|use_| device.generator(seed).with_stream(1 + use_)).collect();
        let (mut parts, mut found) = (vec![vec![device.empty(&[0], DType::F64)?]; axes], 0);
        while found < size {
            let wanted = ((size - found) as f64 * margin * self.volume * 1.02 + 256.0) as usize;
            let batch = wanted.min(LARGEST_BATCH).next_multiple_of(256);
            let uniform = |stream: &mut Generator| Ok(stream.random(&[batch], DType::F64)?.eval()?.clone());
            let draws: Vec<Array> = streams.iter_mut().map(uniform).collect::<Result<_>>()?;
            let chosen = self.shares.searchsorted(&draws[axes], Side::Right, None)?;
            let boxes: Vec<_> = self.boxes.iter().map(|row| row.get(ix![&chosen])).collect::<Result<_>>()?;
            let position =
                |axis: usize| crate::add(&boxes[2 * axis], crate::multiply(&boxes[2 * axis + 1], &draws[axis])?);
            let points: Vec<_> = (0..axes).map(|axis| Ok(position(axis)?.eval()?.clone())).collect::<Result<_>>()?;
            let density = model.density_at(&points)?;
            let (density, height) = (density.eval()?, crate::multiply(&boxes[2 * axes], margin)?);
            let any = |mask: Array| mask.any(..)?.item::<bool>();
            require!(!any(crate::less(density, 0.0)?)?, "the density is negative in a part of the range");
            if any(crate::logical_not(crate::less_equal(density, &height)?)?)? {
                return Ok(None);
            }
            let accepted = crate::less(crate::multiply(&height, &draws[axes + 1])?, density)?.flatnonzero()?;
            let accepted = accepted.slice(s![..(size - found).min(accepted.size()) as isize])?;
            found += accepted.size();
            for (part, points) in parts.iter_mut().zip(&points) {
                part.push(points.get(ix![&accepted])?);
            }
        }
        parts.iter().map(|part| crate::concat(&part.iter().collect::<Vec<_>>(), 0)).collect::<Result<_>>().map(Some)
    }
}

/// The Poisson count that has this much of the probability below it.
fn poisson(mean: f64, quantile: f64) -> usize {
    let reach = 10.0 * mean.sqrt() + 20.0;
    let (first, last) = ((mean - reach).max(0.0) as usize, (mean + reach) as usize);
    let next = |weight: &mut f64, count: usize| Some(std::mem::replace(weight, *weight * mean / (count + 1) as f64));
    let weights = || (first..last).scan(1.0, next);
    let mut rest = quantile * weights().sum::<f64>();
    let is_reached = |weight: f64| {
        rest -= weight;
        rest < 0.0
    };
    weights().position(is_reached).map_or(last, |offset| first + offset)
}

impl Pdf {
    /// Draws events at the parameters' values, over a named range or else the bounds. With no `size`, an extended PDF
    /// draws a Poisson number around the sum of its yields. A seed gives the same events on every backend, to rounding.
    pub fn generate(&self, size: impl Into<Option<usize>>, seed: u64, range: Option<&str>) -> Result<DataSet> {
        self.draw(size.into(), seed, range)
            .map_err(|error| error.during(&format!("cannot draw from `{}`", self.name())))
    }

    fn draw(&self, size: Option<usize>, seed: u64, range: Option<&str>) -> Result<DataSet> {
        let (device, axes) = (self.backend().device(), Axis::all(self.observables(), range)?);
        axes.iter().try_for_each(Axis::ensure_bounded)?;
        require!(size.is_some() || self.is_extended(), "it has no yields, so the number of events must be given");
        let inputs = self.inputs(&axes)?;
        let model = Model::with(&self.node, axes, &inputs, |builder, axes| {
            Ok((builder.lower(&self.node, axes)?, size.is_none().then(|| builder.total(&self.node, axes)).transpose()?))
        })?;
        model.ensure_not_negative(&model.start)?;
        let mean = model.expected.map_or(size.unwrap_or(0) as f64, |total| model.start.slots[total.0].value);
        if 8.0 * mean > device.limits().max_memory as f64 {
            return Err(failure!(Limit, "{mean} events don't fit the device's {} bytes", device.limits().max_memory));
        }
        let quantile = || device.generator(seed).random(&[256], DType::F64)?.to_vec::<f64>().map(|draws| draws[0]);
        let size = size.map_or_else(|| quantile().map(|quantile| poisson(mean, quantile)), Ok)?;

        let ceiling = Ceiling::new(self, &model)?;
        for margin in MARGINS {
            if let Some(columns) = ceiling.draw(&model, size, seed, margin)? {
                return DataSet::from_columns(&self.observables().iter().zip(&columns).collect::<Vec<_>>());
            }
        }
        Err(failure!(Value, "the density is NaN, or has a peak or a singularity that is too sharp"))
    }
}
