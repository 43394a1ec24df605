//! What a likelihood would not notice by itself: a density that is negative between events, or that is not smooth.

use super::Model;
use super::density::Axis;
use super::integrator::held;
use super::sampler::Sampler;
use super::state::State;
use crate::fit::outline::{MOST_BOXES, Seam};
use crate::fit::{combinations, even_edges};
use crate::{Expr, Result};

/// About how many points are searched for a negative density.
const SEARCHED_POINTS: f64 = 1024.0;

/// What the free parameters move through the events.
pub enum Roughness {
    /// The gradient jumps at each event, along the free parameters at these indices. If it is smooth there are none.
    Kinks(Vec<usize>),
    /// The likelihood itself does, along the free parameter at this index.
    Jump(usize),
}

impl Model {
    /// Places along an axis where the density peaks or has a kink, or between which it has no hidden feature.
    pub fn marks_on(&self, index: usize, state: &State) -> Result<Vec<f64>> {
        let region: Vec<_> = self.axes.iter().map(Axis::span).collect();
        let mut marks = self.density.landmarks_on(&self.axes[index], state, &held(&self.axes, &region))?.concat();
        // Each factor of a product has been searched by itself. All together may be too much, and are only a guide.
        if let Some(outline) = &self.outline {
            marks.extend(outline.cuts(state, &region, index, MOST_BOXES).unwrap_or_default().marks);
        }
        Ok(marks)
    }

    /// The axis, cut off at its outermost marks if its range has no end.
    fn finite_part(axis: &Axis, marks: &[f64]) -> Axis {
        if (axis.span().1 - axis.span().0).is_finite() {
            return axis.clone();
        }
        let (first, last) = marks.iter().fold((f64::MAX, f64::MIN), |ends, &x| (x.min(ends.0), x.max(ends.1)));
        let intervals = axis.intervals.iter().map(|&(low, high)| (low.max(first), high.min(last)));
        Axis { intervals: intervals.filter(|(low, high)| low < high).collect(), ..axis.clone() }
    }

    /// Searches a grid for a negative density.
    pub fn ensure_not_negative(&self, state: &State) -> Result<()> {
        if self.signs.as_ref().is_some_and(|signs| state.values(signs).iter().all(|&value| value >= 0.0)) {
            return Ok(());
        }
        let open = self.axes.iter().filter(|axis| axis.span().0 < axis.span().1).count();
        let count = SEARCHED_POINTS.powf(1.0 / open as f64) as usize;
        let Some(factor) = self.density.factor.as_ref().filter(|_| count >= 2) else { return Ok(()) };
        let mut lines = Vec::new();
        for (index, axis) in self.axes.iter().enumerate() {
            let mut marks = self.marks_on(index, state)?;
            let axis = Self::finite_part(axis, &marks).clear_of_ends();
            marks = if open == 1 {
                marks.iter().zip(marks.iter().skip(1)).map(|(a, b)| a.midpoint(*b)).chain(marks.clone()).collect()
            } else {
                Vec::new()
            };
            lines.push(axis.intervals.iter().flat_map(|&ends| axis.cut(ends, count, &marks)).collect::<Vec<_>>());
        }
        let points = combinations(&lines);
        let mut outputs = self.density.differentiate(factor, &[])?;
        outputs.derivatives.push(self.density.resolve(&self.density.log.clone().unwrap_or(Expr::from(0.0))));
        let found = Sampler::new(outputs, &self.density, &self.axes)?.run_at(state, &points)?;
        let top = found[1].iter().copied().filter(|log| log.is_finite()).fold(f64::MIN, f64::max);
        let values: Vec<f64> = found[0].iter().zip(&found[1]).map(|(factor, log)| factor * (log - top).exp()).collect();
        let finite = || values.iter().zip(&points).filter(|(value, _)| value.is_finite());
        let rounding = 1e-12 * finite().fold(0.0, |most, (&value, _)| f64::max(most, value));
        match finite().min_by(|a, b| a.0.total_cmp(b.0)) {
            Some((&least, point)) if least < -rounding => {
                let position: Vec<_> =
                    self.axes.iter().zip(point).map(|(axis, x)| format!("{} = {x}", axis.name)).collect();
                Err(failure!(Value, "the density of `{}` is negative at {}", self.name, position.join(", ")))
            }
            _ => Ok(()),
        }
    }

    /// Looks across the seams that free parameters move, on some lines through the range.
    pub fn roughness(&self, point: &[f64]) -> Result<Roughness> {
        let Some(outline) = self.outline.as_ref().filter(|o| !o.movers.is_empty()) else {
            return Ok(Roughness::Kinks(Vec::new()));
        };
        let (state, density, mut movers) = (self.state_at(point)?, &self.density, Vec::new());
        let sampler = Sampler::new(density.differentiate_log(&self.varying)?, density, &self.axes)?;
        let finite =
            |axis: &Axis| Some(axis.span()).filter(|(low, high)| (high - low).is_finite()).unwrap_or((0.0, 0.0));
        let spans: Vec<_> = self.axes.iter().map(finite).collect();
        for (index, &(low, high)) in spans.iter().enumerate() {
            let across = |(other, &ends): (usize, &(f64, f64))| {
                if other == index || ends.0 == ends.1 { vec![ends.0] } else { even_edges(ends, 6)[1..6].to_vec() }
            };
            for line in combinations(&spans.iter().enumerate().map(across).collect::<Vec<_>>()) {
                let mut region: Vec<_> = line.iter().map(|&x| (x, x)).collect();
                region[index] = (low, high);
                for seam in outline.cuts(&state, &region, index, MOST_BOXES)?.seams {
                    let moves =
                        |free: &usize| seam.speeds.iter().any(|(slot, _)| state.slots[slot.0].gradient[*free] != 0.0);
                    let Some(mover) = (0..state.free).find(moves) else { continue };
                    let (sides, mut coordinates) = (seam.sides(high - low), line.chunks(1).collect::<Vec<_>>());
                    coordinates[index] = &sides;
                    let logs = sampler.run(&state, &coordinates)?;
                    // Where the density ends, the events stay on one side. That is a jump unless it tends to zero.
                    let heights: Vec<f64> =
                        logs[0].iter().map(|log| (log - logs[0][2].max(logs[0][3])).exp()).collect();
                    let is_inside = logs[0].iter().all(|log| log.is_finite());
                    let bends = |derivatives: &Vec<f64>| {
                        Seam::fall(derivatives).abs() > 1e-6 * (derivatives[0].abs() + derivatives[1].abs())
                    };
                    if Seam::fall(&heights).abs() > 1e-6 {
                        return Ok(Roughness::Jump(mover));
                    } else if is_inside && logs[1..].iter().any(bends) {
                        movers.extend((0..state.free).filter(moves));
                    }
                }
            }
        }
        Ok(Roughness::Kinks(movers))
    }
}
