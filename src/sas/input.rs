//! The points at which a model is wanted, on the device.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::adaptive::Smearer;
use super::releasable::Releasable;
use super::rings::{Detector, Pixel, Rings};
use super::smearing::Smearing;
use super::window::Window;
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
    /// The greatest |q| that any point sees.
    pub(super) largest_q: f64,
    plan: Arc<Releasable<Plan>>,
}

/// Where a model is evaluated.
pub(super) enum Plan {
    /// At points that are on the device already.
    Fixed(Vec<Piece>),
    /// At points that each call chooses, so that the smearing of a curve or of a detector converges.
    Curve(Smearer),
    Detector(Detector),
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
        let indices: Vec<usize> = (0..total).filter(|&index| active.is_none_or(|active| active[index])).collect();

        let pick = |name: &str, numbers: &[f64], is_width: bool| {
            let count = numbers.len();
            ensure!(count == total || count == 1, Shape, "q has {total} points, but {name} has {count}");
            let checked = |&index: &usize| match numbers[index % count] {
                number if number.is_finite() && (number >= 0.0 || !is_width) => Ok(number),
                number => Err(error!(Value, "{name} can't be {number}, as it is at point {index}")),
            };
            indices.iter().map(checked).collect::<Result<Vec<f64>>>()
        };
        let names: &[&str] = if q.len() == 1 { &["q"] } else { &["qx", "qy"] };
        let q: Vec<_> = names.iter().zip(q).map(|(name, axis)| pick(name, axis, false)).collect::<Result<_>>()?;
        let builder = Builder::new(device, precision);
        let smeared = |windows: Vec<Window>| match windows.iter().all(|window| window.is_sharp()) {
            true => Builder::new(device, precision).exact(&q).map(Plan::Fixed),
            false => Smearer::new(windows).map(Plan::Curve),
        };
        let plan = match (resolution, &q[..]) {
            (None, _) => Plan::Fixed(builder.exact(&q)?),
            (Some(Resolution::Pinhole { dq }), [points]) => {
                smeared(points.iter().zip(pick("dq", dq, true)?).map(|(&q, dq)| Window::Pinhole { q, dq }).collect())?
            }
            (Some(Resolution::Slit { length, width }), [points]) => {
                let (lengths, widths) =
                    (pick("the slit's length", length, true)?, pick("the slit's width", width, true)?);
                let slits = || lengths.iter().zip(&widths);
                let has_length = slits().all(|(&length, &width)| length > 0.0 || width == 0.0);
                ensure!(has_length, Value, "a slit with a width must have a length too");
                smeared(
                    points.iter().zip(slits()).map(|(&q, (&length, &width))| Window::slit(q, length, width)).collect(),
                )?
            }
            (Some(Resolution::Pinhole2d { dq_par, dq_perp, accuracy, nsigma }), [qx, qy]) => {
                let (along, across) = (pick("dq_par", dq_par, true)?, pick("dq_perp", dq_perp, true)?);
                let pixel = |at: usize| Pixel { q: (qx[at], qy[at]), widths: (along[at], across[at]) };
                let detector = Detector::new((0..qx.len()).map(pixel).collect(), *nsigma)?;
                match accuracy.rings_and_spokes() {
                    Some((rings, spokes)) => {
                        Plan::Fixed(builder.smeared(&detector.pixels, &detector.fixed_rings(rings, spokes))?)
                    }
                    None if qx.is_empty() => Plan::Fixed(Vec::new()),
                    None => Plan::Detector(detector),
                }
            }
            (Some(_), [_]) => return Err(error!(Value, "a 2-D resolution needs [qx, qy], but the input is [q]")),
            (Some(_), _) => return Err(error!(Value, "a 1-D resolution needs [q], but the input is [qx, qy]")),
        };
        let largest_q = match &plan {
            Plan::Fixed(pieces) => pieces.iter().map(|piece| piece.largest_q).fold(0.0, f64::max),
            Plan::Curve(smearer) => smearer.largest_q(),
            Plan::Detector(detector) => detector.largest_q(),
        };
        let plan = Arc::new(Releasable::new("input", plan));
        Ok(Self { device: device.clone(), precision, size: indices.len(), is_2d: q.len() == 2, largest_q, plan })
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
        self.plan.release();
    }

    pub(super) fn plan(&self) -> Result<Arc<Plan>> {
        self.plan.get()
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Input({}-D, size={}, dtype={})", 1 + u8::from(self.is_2d), self.size, self.precision)
    }
}

/// Puts points on the device, in pieces that fit it.
pub(super) struct Builder<'a> {
    device: &'a Device,
    precision: Precision,
    pieces: Vec<Piece>,
}

impl<'a> Builder<'a> {
    pub fn new(device: &'a Device, precision: Precision) -> Self {
        Self { device, precision, pieces: Vec::new() }
    }

    /// The most points that a piece evaluates. It has up to three numbers for each.
    fn capacity(&self) -> usize {
        room(self.device) / 4 / BLOCK * BLOCK
    }

    fn push(&mut self, q: &[&[f64]], results: usize, smearing: Option<Smearing>) -> Result<()> {
        let (count, padded) = (q[0].len(), q[0].len().next_multiple_of(BLOCK));
        let magnitude = |index: usize| q.iter().fold(0.0, |so_far: f64, axis| so_far.hypot(axis[index]));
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

    pub fn exact(mut self, q: &[Vec<f64>]) -> Result<Vec<Piece>> {
        let (total, capacity) = (q[0].len(), self.capacity());
        for first in (0..total).step_by(capacity) {
            let part: Vec<&[f64]> = q.iter().map(|axis| &axis[first..total.min(first + capacity)]).collect();
            self.push(&part, part[0].len(), None)?;
        }
        Ok(self.pieces)
    }

    pub fn smeared(mut self, pixels: &[Pixel], rings: &Rings) -> Result<Vec<Piece>> {
        let (each, most) =
            (rings.weights.len(), self.capacity().min(self.device.limits().max_loop_iterations as usize));
        ensure!(each <= most, Limit, "the resolution of one pixel needs {each} samples, but the limit is {most}");
        for pixels in pixels.chunks(self.capacity() / each) {
            let (x, y): (Vec<f64>, Vec<f64>) = pixels.iter().flat_map(|&pixel| rings.around(pixel)).unzip();
            let smearing = Smearing::new(self.device, self.precision, &rings.weights)?;
            self.push(&[&x, &y], pixels.len(), Some(smearing))?;
        }
        Ok(self.pieces)
    }
}
