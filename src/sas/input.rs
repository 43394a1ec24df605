//! The points at which a model is wanted, on the device.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::grid::{self, Row};
use super::releasable::Releasable;
use super::smearing::Smearing;
use super::{Precision, Resolution};
use crate::error::{ensure, error};
use crate::{Array, Device, Result};

/// Points come in whole blocks of this many, so that no kernel needs to check for the end.
const BLOCK: usize = 32;

/// What fills the last block: a q at which any model is well behaved.
const PADDING: f64 = 1e-3;

/// The most numbers in any one array of an evaluation.
pub(super) fn room(device: &Device) -> usize {
    let limits = device.limits();
    (limits.max_binding_size.min(limits.max_buffer_size) / 8).min(1 << 22) as usize
}

/// The q values of a data set and their resolution. Many kernels can share one, and clones are handles to it.
#[derive(Clone)]
pub struct Input {
    device: Device,
    precision: Precision,
    size: usize,
    is_2d: bool,
    pieces: Arc<Releasable<Vec<Piece>>>,
}

/// As much of an input as is evaluated at once: usually all of it.
pub(super) struct Piece {
    /// Where the model is evaluated: a padded row of |q|, and in 2-D rows of qx and qy too.
    pub q: Array,
    /// How many of those points are not padding.
    pub count: usize,
    pub largest_q: f64,
    pub is_2d: bool,
    pub smearing: Option<Smearing>,
    /// The active points that it gives the results for.
    pub results: Range<usize>,
}

impl Piece {
    pub fn padded_count(&self) -> usize {
        self.q.shape()[1]
    }
}

impl Input {
    pub(super) fn new(
        device: &Device,
        precision: Precision,
        q: &[&[f64]],
        resolution: Option<&Resolution>,
        active: Option<&[bool]>,
    ) -> Result<Self> {
        ensure!(matches!(q.len(), 1 | 2), Shape, "an input is [q] or [qx, qy], not {} vectors", q.len());
        let (total, other) = (q[0].len(), q[q.len() - 1].len());
        ensure!(total == other, Shape, "qx has {total} points, but qy has {other}");
        let marked = active.map_or(total, <[bool]>::len);
        ensure!(marked == total, Shape, "q has {total} points, but the mask has {marked}");
        let places: Vec<usize> = (0..total).filter(|&place| active.is_none_or(|active| active[place])).collect();

        let pick = |name: &str, numbers: &[f64], is_width: bool| {
            let count = numbers.len();
            ensure!(count == total || count == 1, Shape, "q has {total} points, but {name} has {count}");
            let checked = |&place: &usize| match numbers[place % count] {
                number if number.is_finite() && (number >= 0.0 || !is_width) => Ok(number),
                number => Err(error!(Value, "{name} can't be {number}, as it is at point {place}")),
            };
            places.iter().map(checked).collect::<Result<Vec<f64>>>()
        };
        let names: &[&str] = if q.len() == 1 { &["q"] } else { &["qx", "qy"] };
        let q: Vec<_> = names.iter().zip(q).map(|(name, axis)| pick(name, axis, false)).collect::<Result<_>>()?;
        let mut builder = Builder { device, precision, pieces: Vec::new() };
        match (resolution, &q[..]) {
            (None, _) => builder.exact(&q)?,
            (Some(Resolution::Pinhole { dq }), [points]) => match pick("dq", dq, true)? {
                dq if dq.iter().all(|&dq| dq == 0.0) => builder.exact(&q)?,
                dq => {
                    let grid = grid::Grid::for_pinhole(points, &dq)?;
                    builder.smeared(&grid.points, points.iter().zip(&dq).map(|(&q, &dq)| grid.pinhole_row(q, dq)))?;
                }
            },
            (Some(Resolution::Slit { length, width }), [points]) => {
                let (lengths, widths) =
                    (pick("the slit's length", length, true)?, pick("the slit's width", width, true)?);
                let slits: Vec<(f64, f64)> = lengths.into_iter().zip(widths).collect();
                if slits.iter().all(|&slit| slit == (0.0, 0.0)) {
                    builder.exact(&q)?;
                } else {
                    let grid = grid::Grid::for_slit(points, &slits)?;
                    builder
                        .smeared(&grid.points, points.iter().zip(&slits).map(|(&q, &slit)| grid.slit_row(q, slit)))?;
                }
            }
            (Some(Resolution::Pinhole2d { dq_par, dq_perp, accuracy, nsigma }), [qx, qy]) => {
                let widths = [&pick("dq_par", dq_par, true)?[..], &pick("dq_perp", dq_perp, true)?];
                builder.smeared_2d([qx, qy], widths, &grid::Rings::new(*accuracy, *nsigma)?)?;
            }
            (Some(_), [_]) => return Err(error!(Value, "a 2-D resolution needs [qx, qy], but the input is [q]")),
            (Some(_), _) => return Err(error!(Value, "a 1-D resolution needs [q], but the input is [qx, qy]")),
        }
        let pieces = Arc::new(Releasable::new("input", builder.pieces));
        Ok(Self { device: device.clone(), precision, size: places.len(), is_2d: q.len() == 2, pieces })
    }

    /// The number of active points, which is the length of a result.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether it was made from `[qx, qy]`.
    pub fn is_2d(&self) -> bool {
        self.is_2d
    }

    /// The precision of the models that can use it.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Frees its device memory now and not on drop. The kernels that use it then return errors.
    pub fn release(&self) {
        self.pieces.release();
    }

    pub(super) fn pieces(&self) -> Result<Arc<Vec<Piece>>> {
        self.pieces.get()
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Input({}-D, size={}, dtype={})", 1 + u8::from(self.is_2d), self.size, self.precision)
    }
}

struct Builder<'a> {
    device: &'a Device,
    precision: Precision,
    pieces: Vec<Piece>,
}

impl Builder<'_> {
    /// The most points that a piece evaluates. It has up to three numbers for each.
    fn capacity(&self) -> usize {
        room(self.device) / 4 / BLOCK * BLOCK
    }

    fn push(&mut self, q: &[&[f64]], results: usize, smearing: Option<Smearing>) -> Result<()> {
        let (count, padded) = (q[0].len(), q[0].len().next_multiple_of(BLOCK));
        let magnitude = |place: usize| q.iter().fold(0.0, |so_far: f64, axis| so_far.hypot(axis[place]));
        let mut numbers: Vec<f64> = (0..count).map(magnitude).collect();
        numbers.resize(padded, PADDING);
        let largest_q = numbers.iter().copied().fold(0.0, f64::max);
        let is_2d = q.len() == 2;
        for axis in q.iter().filter(|_| is_2d) {
            numbers.extend(axis.iter().copied().chain(std::iter::repeat_n(PADDING, padded - count)));
        }
        let q = self.precision.upload(self.device, &numbers, &[numbers.len() / padded, padded])?;
        let first = self.pieces.last().map_or(0, |piece| piece.results.end);
        self.pieces.push(Piece { q, count, largest_q, is_2d, smearing, results: first..first + results });
        Ok(())
    }

    fn exact(&mut self, q: &[Vec<f64>]) -> Result<()> {
        let (total, capacity) = (q[0].len(), self.capacity());
        for first in (0..total).step_by(capacity) {
            let part: Vec<&[f64]> = q.iter().map(|axis| &axis[first..total.min(first + capacity)]).collect();
            self.push(&part, part[0].len(), None)?;
        }
        Ok(())
    }

    fn ensure_row_fits(&self, length: usize) -> Result<()> {
        let most = self.capacity().min(self.device.limits().max_loop_iterations as usize);
        ensure!(length <= most, Limit, "the resolution of one point spans {length} others, but the limit is {most}");
        Ok(())
    }

    fn smeared(&mut self, points: &[f64], rows: impl Iterator<Item = Row>) -> Result<()> {
        let mut rows = rows.peekable();
        while let Some(first) = rows.peek() {
            self.ensure_row_fits(first.weights.len())?;
            let (mut span, mut spans, mut weights) = (first.span(), Vec::new(), Vec::new());
            while let Some(row) = rows.peek() {
                self.ensure_row_fits(row.weights.len())?;
                let joined = span.start.min(row.span().start)..span.end.max(row.span().end);
                let fits = joined.len().max(spans.len() + 1) <= self.capacity()
                    && weights.len() + row.weights.len() <= room(self.device);
                if !fits {
                    break;
                }
                span = joined;
                spans.push([row.first, row.weights.len(), weights.len()]);
                weights.extend(&row.weights);
                rows.next();
            }
            spans.iter_mut().for_each(|[first, ..]| *first -= span.start);
            let smearing = Smearing::new(self.device, self.precision, &spans, &weights)?;
            self.push(&[&points[span]], spans.len(), Some(smearing))?;
        }
        Ok(())
    }

    fn smeared_2d(&mut self, [qx, qy]: [&[f64]; 2], [along, across]: [&[f64]; 2], rings: &grid::Rings) -> Result<()> {
        let each = rings.weights.len();
        self.ensure_row_fits(each)?;
        let step = self.capacity() / each;
        for first in (0..qx.len()).step_by(step) {
            let places = first..qx.len().min(first + step);
            let around = |place: usize| rings.around((qx[place], qy[place]), (along[place], across[place]));
            let (x, y): (Vec<f64>, Vec<f64>) = places.clone().flat_map(around).unzip();
            let spans: Vec<_> = (0..places.len()).map(|row| [row * each, each, 0]).collect();
            let smearing = Smearing::new(self.device, self.precision, &spans, &rings.weights)?;
            self.push(&[&x, &y], places.len(), Some(smearing))?;
        }
        Ok(())
    }
}
