//! Toy samples, drawn on the device by accepting and rejecting under a ceiling that follows the density.

use super::model::{Axis, Inputs, Model};
use super::node::Node;
use super::{DataSet, Interval, Pdf, between, combinations, even_edges};
use crate::{Array, DType, Device, Generator, Result, Side, ix, s};

/// About how many cells the ceiling has, before landmarks add more.
const CELLS: f64 = 1024.0;
const MOST_CELLS: usize = 1 << 21;
/// About how many points are searched for a formula's peaks, where several observables leave few cells along each.
const SEARCHED_POINTS: f64 = (1 << 20) as f64;
/// Along one axis. A formula's cells are cut so that this many see its peaks.
const MOST_POINTS_IN_A_CELL: usize = 32;
/// Columns that stand for parameters are cut into this many groups of events.
const GROUPS: usize = 32;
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

pub fn cells_along(model: &Model, index: usize, count: usize) -> Result<Vec<Interval>> {
    let (axis, mut marks) = (model.axes[index].clone().clear_of_ends(), model.marks_on(index, &model.start)?);
    if model.axes.len() == 1 && marks.len() < 64 {
        // Cells shrink towards each landmark, so that they bound a narrow peak or a singularity.
        marks.extend(axis.intervals.iter().flat_map(|&(low, high)| [low, high]));
        let distances = (10..64).map(|level| (axis.span().1 - axis.span().0) / 2f64.powi(level));
        let ladder =
            distances.flat_map(|distance| marks.iter().flat_map(move |mark| [mark - distance, mark + distance]));
        marks = ladder.chain(marks.iter().copied()).collect();
    }
    Ok(axis.intervals.iter().flat_map(|&ends| between(&axis.cut(ends, count, &marks)).collect::<Vec<_>>()).collect())
}

/// The columns that stand for parameters, with their events in order. Together they are one axis, from 0 to 1.
struct Given {
    columns: Vec<Array>,
    groups: Vec<Interval>,
    /// For each column, the events that are least and greatest in any column, group by group.
    extremes: Vec<Array>,
}

impl Given {
    fn new(data: &DataSet, axes: &[Axis]) -> Result<Self> {
        require!(!data.is_empty(), "it needs events to take `{}` from", axes[0].name);
        let (columns, order) = data.in_order(axes)?;
        let (mut edges, mut extremes) = (vec![0.0], Vec::new());
        for group in order.chunks(data.len().div_ceil(GROUPS)) {
            edges.push(edges[edges.len() - 1] + group.len() as f64 / data.len() as f64);
            for column in &columns {
                let by_value = |a: &&usize, b: &&usize| column[**a].total_cmp(&column[**b]);
                extremes.extend(group.iter().min_by(by_value).into_iter().chain(group.iter().max_by(by_value)));
            }
        }
        let upload = |events: &[usize]| {
            let of_column = |column: &Vec<f64>| events.iter().map(|&event| column[event]).collect::<Vec<_>>();
            columns
                .iter()
                .map(|column| data.backend().device().array(&of_column(column), &[events.len()]))
                .collect::<Result<_>>()
        };
        Ok(Self { columns: upload(&order)?, groups: between(&edges).collect(), extremes: upload(&extremes)? })
    }

    fn at(&self, positions: &Array) -> Result<Vec<Array>> {
        let count = self.columns[0].size();
        let events = crate::minimum(crate::multiply(positions, count as f64)?.astype(DType::I64)?, count - 1)?;
        self.columns.iter().map(|column| Ok(column.get(ix![&events])?.eval()?.clone())).collect()
    }
}

/// A density that is ready to draw from.
pub struct Source {
    model: Model,
    ceiling: Ceiling,
    given: Option<Given>,
}

impl Source {
    /// `inputs` has no free parameters. Any axes beyond the node's observables take their values from `columns`.
    pub fn new(
        node: &Node,
        axes: Vec<Axis>,
        inputs: &Inputs,
        device: &Device,
        columns: Option<&DataSet>,
    ) -> Result<Self> {
        let (own, rest) = axes.split_at(node.observables.len());
        own.iter().try_for_each(Axis::ensure_bounded)?;
        let given = columns.filter(|_| !rest.is_empty()).map(|data| Given::new(data, rest)).transpose()?;
        let model =
            Model::new(node, axes.into_iter().map(|axis| Axis { centre: 0.0, ..axis }).collect(), inputs, false)?;
        model.ensure_not_negative(&model.start)?;
        Ok(Self { ceiling: Ceiling::new(node, &model, given.as_ref(), device)?, model, given })
    }

    /// A vector for each axis.
    pub fn draw(&self, size: usize, seed: u64) -> Result<Vec<Array>> {
        let most = self.ceiling.shares.device().limits().max_memory;
        if size as u64 > most / 8 {
            return Err(failure!(Limit, "{size} events don't fit the device's {most} bytes"));
        }
        for margin in MARGINS {
            if let Some(columns) = self.ceiling.draw(&self.model, self.given.as_ref(), size, seed, margin)? {
                return Ok(columns);
            }
        }
        Err(failure!(Value, "the density is NaN, or has a peak or a singularity that is too sharp"))
    }
}

/// The number of events that an extended PDF expects in the axes' range.
pub fn expected_events(node: &Node, axes: Vec<Axis>, inputs: &Inputs) -> Result<f64> {
    let model = Model::of_yields(node, axes, inputs)?;
    Ok(model.expected.map_or(0.0, |total| model.start.slots[total.0].value))
}

impl Ceiling {
    fn new(node: &Node, model: &Model, given: Option<&Given>, device: &Device) -> Result<Self> {
        let own = node.observables.len();
        let count = CELLS.powf(1.0 / (own + usize::from(given.is_some())) as f64).ceil() as usize;
        let mut cells: Vec<_> = (0..own).map(|index| cells_along(model, index, count)).collect::<Result<_>>()?;
        let extremes = given.map_or(1, |given| given.extremes[0].size());
        let corners = cells.iter().map(|cells| 2.0 * cells.len() as f64).product::<f64>() * extremes as f64;
        require!(corners <= 8.0 * MOST_CELLS as f64, "there are too many observables to draw from at once");
        // A column may move a peak away from the landmarks. Each point may then cost the host an integral.
        let searched = if given.is_some() { SEARCHED_POINTS / 32.0 } else { SEARCHED_POINTS };
        let hides_peaks = node.has_formula() || given.is_some();
        let finer = if hides_peaks { (searched / corners).powf(1.0 / own as f64) } else { 1.0 };
        let mut each = vec![((2.0 * finer) as usize).clamp(2, MOST_POINTS_IN_A_CELL); own];
        let ends =
            |cells: &Vec<Interval>| cells.iter().flat_map(|&ends| even_edges(ends, each[0] - 1)).collect::<Vec<_>>();
        let mut ends: Vec<_> =
            cells.iter().map(ends).map(|ends| device.array(&ends, &[ends.len()])).collect::<Result<_>>()?;
        ends.extend(given.map(|given| given.extremes[0].clone()));
        let mut grid = crate::ix_(&ends.iter().collect::<Vec<_>>())?;
        if let Some(given) = given {
            grid.extend_from_slice(&given.extremes[1..]);
            cells.push(given.groups.clone());
            each.push(extremes / given.groups.len());
        }
        let mut heights = vec![0.0; cells.iter().map(Vec::len).product()];
        for (corner, density) in model.density_at(&grid)?.to_vec::<f64>()?.into_iter().enumerate() {
            let (mut rest, mut index, mut stride) = (corner, 0, 1);
            for (count, each) in cells.iter().map(Vec::len).zip(&each).rev() {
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

    /// `None` if the density broke through the ceiling.
    fn draw(
        &self,
        model: &Model,
        given: Option<&Given>,
        size: usize,
        seed: u64,
        margin: f64,
    ) -> Result<Option<Vec<Array>>> {
        let (device, axes) = (self.shares.device(), self.boxes.len() / 2);
        // A stream for each use, so that the events don't depend on the size of the batches.
        let mut streams: Vec<_> =
            (0..axes as u64 + 2).map(|use_| device.generator(seed).with_stream(1 + use_)).collect();
        let (mut parts, mut found) = (vec![vec![device.empty(&[0], DType::F64)?]; model.axes.len()], 0);
        while found < size {
            let wanted = ((size - found) as f64 * margin * self.volume * 1.02 + 256.0) as usize;
            let batch = wanted.min(LARGEST_BATCH).next_multiple_of(256);
            let uniform = |stream: &mut Generator| Ok(stream.random(&[batch], DType::F64)?.eval()?.clone());
            let draws: Vec<Array> = streams.iter_mut().map(uniform).collect::<Result<_>>()?;
            let chosen = self.shares.searchsorted(&draws[axes], Side::Right, None)?;
            let boxes: Vec<_> = self.boxes.iter().map(|row| row.get(ix![&chosen])).collect::<Result<_>>()?;
            let position =
                |axis: usize| crate::add(&boxes[2 * axis], crate::multiply(&boxes[2 * axis + 1], &draws[axis])?);
            let mut points: Vec<_> =
                (0..axes).map(|axis| Ok(position(axis)?.eval()?.clone())).collect::<Result<_>>()?;
            if let Some(given) = given {
                let positions = points.remove(axes - 1);
                points.extend(given.at(&positions)?);
            }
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
        self.draw(size.into(), seed, range, None)
    }

    /// Like [`generate`](Self::generate), for a PDF whose parameters are columns of the data. Each event takes those
    /// from a random event of `given`. With no `size` and no yields, it draws as many events as that has.
    pub fn generate_given(
        &self,
        given: &DataSet,
        size: impl Into<Option<usize>>,
        seed: u64,
        range: Option<&str>,
    ) -> Result<DataSet> {
        self.backend().ensure_same(given.backend(), "the PDF and the data")?;
        self.draw(size.into().or((!self.is_extended()).then_some(given.len())), seed, range, Some(given))
    }

    fn draw(&self, size: Option<usize>, seed: u64, range: Option<&str>, given: Option<&DataSet>) -> Result<DataSet> {
        let draw = || {
            let (device, mut axes) = (self.backend().device(), Axis::all(self.observables(), range)?);
            let mut observables: Vec<_> = self.observables().iter().collect();
            if let Some(data) = given {
                let names = data.columns_for(&self.node);
                require!(!names.is_empty(), "no column of the given data is named as one of its parameters");
                require!(data.stored_weights().is_none(), "the given events must have no weights");
                observables.extend(data.observables().iter().filter(|column| names.contains(&column.name())));
                for name in names {
                    axes.push(data.given_axis(axes.len(), name)?);
                }
            }
            require!(size.is_some() || self.is_extended(), "it has no yields, so the number of events must be given");
            let inputs = self.inputs(&axes)?;
            let source = Source::new(&self.node, axes.clone(), &inputs, device, given)?;
            let counted = || {
                let mean = expected_events(&self.node, axes, &inputs)?;
                let most = device.limits().max_memory;
                if 8.0 * mean > most as f64 {
                    return Err(failure!(Limit, "{mean} events don't fit the device's {most} bytes"));
                }
                require!(mean > 0.0, "the yields must have a positive sum, not {mean}");
                Ok(poisson(mean, device.generator(seed).random(&[256], DType::F64)?.to_vec::<f64>()?[0]))
            };
            let columns = source.draw(size.map_or_else(counted, Ok)?, seed)?;
            DataSet::from_columns(&observables.into_iter().zip(&columns).collect::<Vec<_>>())
        };
        draw().map_err(|error| error.during(&format!("cannot draw from `{}`", self.name())))
    }
}
