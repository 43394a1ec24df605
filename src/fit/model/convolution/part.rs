//! One of the two functions in a convolution, and where its features lie.

use crate::Result;
use crate::fit::model::density::{Axis, Density};
use crate::fit::model::quadrature::edges_within;
use crate::fit::model::sampler::Sampler;
use crate::fit::model::state::{Slot, State};
use crate::fit::outline::{Cuts, MOST_BOXES, Outline, Seam};
use crate::fit::{Interval, between};

/// A formula that takes more boxes than this far from the bounds oscillates there, and is only searched near them.
const MOST_FAR_BOXES: usize = 500;

pub struct Part {
    pub density: Density,
    /// Those that it is given, and last its own.
    pub axes: Vec<Axis>,
    pub outline: Option<Outline>,
    pub support: Interval,
    /// Where it matters most.
    near: Interval,
    heights: Sampler,
}

/// A part's features, at some values of the parameters.
pub struct Features {
    pub marks: Vec<f64>,
    pub seams: Vec<Seam>,
    /// Its centres, kinks and ends.
    pub corners: Vec<f64>,
}

impl Part {
    pub fn new(density: Density, axes: Vec<Axis>, near: Interval, varying: &[Slot]) -> Result<Self> {
        let (outline, heights) = (density.outline(&axes, varying)?, Sampler::of_height(&density, &axes)?);
        let support = axes[axes.len() - 1].support;
        Ok(Self { density, axes, outline, support, near, heights })
    }

    pub fn axis(&self) -> &Axis {
        &self.axes[self.axes.len() - 1]
    }

    /// Values for the axes that it is given, as some event has them.
    fn example(&self) -> Vec<(usize, f64)> {
        self.axes[..self.axes.len() - 1].iter().map(|axis| (axis.id, axis.span().0.midpoint(axis.span().1))).collect()
    }

    fn values_among(&self, held: &[(usize, f64)]) -> Vec<f64> {
        self.axes.iter().filter_map(|axis| held.iter().find(|(id, _)| *id == axis.id)).map(|&(_, x)| x).collect()
    }

    /// The logarithm of its size. Where a formula is not defined it counts as zero.
    fn heights(&self, state: &State, held: &[(usize, f64)], points: &[f64]) -> Result<Vec<f64>> {
        let values = self.values_among(held);
        let logs = self.heights.run(state, &values.chunks(1).chain([points]).collect::<Vec<_>>())?.remove(0);
        let (low, high) = self.support;
        let inside =
            |(log, x): (f64, &f64)| if (low..=high).contains(x) && !log.is_nan() { log } else { f64::NEG_INFINITY };
        Ok(logs.into_iter().zip(points).map(inside).collect())
    }

    pub fn features(&self, state: &State, held: &[(usize, f64)]) -> Result<Features> {
        let cuts = |outline: &Outline, (low, high): Interval, budget: usize| {
            let own = (low.max(self.support.0), high.min(self.support.1));
            let region: Vec<_> = self.values_among(held).into_iter().map(|x| (x, x)).chain([own]).collect();
            outline.cuts(state, &region, region.len() - 1, budget)
        };
        let Cuts { seams, mut marks } = match &self.outline {
            // Against all that lies far away, as under a rising exponential, what is near may seem negligible.
            Some(outline) => {
                match (cuts(outline, self.near, MOST_BOXES)?, cuts(outline, self.axis().bounds, MOST_FAR_BOXES)) {
                    (mut near, Ok(far)) => {
                        let is_far = |x: &f64| !(self.near.0 < *x && *x < self.near.1);
                        near.marks.extend(far.marks.into_iter().filter(is_far));
                        near.seams.extend(far.seams.into_iter().filter(|seam| is_far(&seam.at)));
                        near
                    }
                    (near, Err(_)) => near,
                }
            }
            None => Cuts::default(),
        };
        let landmarks = self.density.landmarks_on(self.axis(), state, held)?;
        let mut corners: Vec<f64> = landmarks.iter().filter_map(|marks| marks.first().copied()).collect();
        corners.extend(seams.iter().map(|seam| seam.at).chain([self.support.0, self.support.1]));
        corners.retain(|x| x.is_finite() && (self.support.0..=self.support.1).contains(x));
        marks.extend(landmarks.concat().into_iter().chain(corners.iter().copied()).filter(|x| x.is_finite()));
        marks.sort_by(f64::total_cmp);
        marks.dedup();
        Ok(Features { marks, seams, corners })
    }

    /// Where it is highest, and about how wide it is there.
    pub fn core(&self, state: &State, held: &[(usize, f64)], marks: &[f64]) -> Result<(f64, f64)> {
        let points: Vec<f64> =
            between(marks).flat_map(|(low, high)| [low, low.midpoint(high)]).chain(marks.last().copied()).collect();
        let logs = self.heights(state, held, &points)?;
        let finite = (0..logs.len()).filter(|&index| logs[index].is_finite());
        let Some(top) = finite.max_by(|&a, &b| logs[a].total_cmp(&logs[b])) else { return Ok((0.0, 0.0)) };
        // Two standard deviations of a Gaussian.
        let is_high = |index: &usize| logs[*index] > logs[top] - 2.0;
        let (first, last) = ((0..top).rev().take_while(is_high).last(), (top..logs.len()).take_while(is_high).last());
        Ok((points[top], points[last.unwrap_or(top)] - points[first.unwrap_or(top)]))
    }

    /// Whether it tends to zero in both directions: it does if it is lower a thousand times further out.
    pub fn falls_off(&self, state: &State) -> Result<bool> {
        let highest = |distance: f64| {
            // Several points, in case it oscillates.
            let points: Vec<f64> = (0..16).map(|step| distance * 1.07f64.powi(step)).collect();
            Ok(self.heights(state, &self.example(), &points)?.into_iter().fold(f64::NEG_INFINITY, f64::max))
        };
        let falls = |end: f64| -> Result<bool> {
            let (far, further) = (highest(end / 4.0)?, highest(250.0 * end)?);
            // Landau's logarithm levels off, long after the density has vanished.
            Ok(further < -1e20 || further < far - 0.5)
        };
        Ok(falls(self.axis().bounds.0)? && falls(self.axis().bounds.1)?)
    }

    /// Roughly the mean of `|x|` near zero.
    pub fn distance_from_zero(&self, state: &State) -> Result<f64> {
        let marks = self.features(state, &self.example())?.marks;
        let edges = edges_within(self.near, marks.into_iter().chain(crate::fit::even_edges(self.near, 32)));
        let middles: Vec<f64> = between(&edges).map(|(low, high)| low.midpoint(high)).collect();
        let logs = self.heights(state, &self.example(), &middles)?;
        let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let masses = || between(&edges).zip(&logs).map(|((low, high), log)| (high - low) * (log - top).exp());
        let mean = masses().zip(&middles).map(|(mass, x)| mass * x.abs()).sum::<f64>() / masses().sum::<f64>();
        Ok(if mean.is_nan() { f64::INFINITY } else { mean })
    }
}
