//! The integral of a density over a box, in closed form or by nested quadrature.

use std::sync::Arc;

use super::density::{Axis, Density};
use super::quadrature::{Integrand, integrate};
use super::sampler::Sampler;
use super::state::{Slot, State, Varying};
use crate::Result;
use crate::fit::outline::{Cuts, MOST_BOXES, Outline, Seam};
use crate::fit::{Interval, combinations, even_edges};

/// The integral of a body times `exp(-shift)`, over a region as [`Integrator::over`] takes it.
pub type ClosedForm = Arc<dyn Fn(&State, &[Interval], f64) -> Result<Varying> + Send + Sync>;

/// An integral between this and its inverse has lost nothing to underflow, and nor have its derivatives.
const LEAST_PLAIN: f64 = 1e-200;

pub struct Integrator {
    density: Density,
    axes: Vec<Axis>,
    /// The indices of the axes that are integrated over, from the outermost.
    order: Vec<usize>,
    /// Gives the logarithm of the body's size.
    heights: Option<Sampler>,
    method: Method,
}

enum Method {
    Closed(ClosedForm),
    Numerical(Box<Sampler>, Option<Outline>),
}

/// The ids and values of the axes that a region holds still.
pub fn held(axes: &[Axis], region: &[Interval]) -> Vec<(usize, f64)> {
    axes.iter().zip(region).filter(|(_, (low, high))| low == high).map(|(axis, ends)| (axis.id, ends.0)).collect()
}

/// A range of integration, across which a function may jump.
pub struct Line<'a> {
    /// Where it is cut, in order.
    pub edges: &'a [f64],
    pub seams: &'a [Seam],
    /// The length against which a step to the side of a seam is small.
    pub width: f64,
}

impl Line<'_> {
    /// Like [`integrate`], with what moving seams add to the derivatives along `wrt`, by Leibniz's rule.
    pub fn integrate(&self, noise: f64, wrt: &[Slot], function: Integrand) -> Result<Vec<f64>> {
        let mut gains = vec![0.0; 1 + wrt.len()];
        for seam in self.seams.iter().filter(|seam| !seam.speeds.is_empty()) {
            let values = function(&seam.sides(self.width))?.remove(0);
            let [near, far] = [0, 2].map(|side| values[side].abs().max(values[side + 1].abs()));
            let is_jump = near <= 1.1 * far;
            require!(is_jump, "a free parameter moves a pole, so the integral has no gradient; make it constant");
            for (gain, slot) in gains[1..].iter_mut().zip(wrt) {
                let speeds = seam.speeds.iter().filter(|(mover, _)| mover == slot);
                *gain += speeds.map(|(_, speed)| Seam::fall(&values) * speed).sum::<f64>();
            }
        }
        Ok(integrate(self.edges, noise, function)?.iter().zip(gains).map(|(total, gain)| total + gain).collect())
    }
}

impl Integrator {
    pub fn new(
        density: &Density,
        axes: Vec<Axis>,
        order: Vec<usize>,
        closed_form: Option<ClosedForm>,
        varying: &[Slot],
    ) -> Result<Self> {
        let method = match closed_form {
            Some(closed_form) => Method::Closed(closed_form),
            None => {
                let outline = density.outline(&axes, varying)?;
                let movers = outline.as_ref().map_or(&[][..], |outline| &outline.movers);
                Method::Numerical(Box::new(Sampler::of_body(density, &axes, varying, movers)?), outline)
            }
        };
        let heights = density.log.is_some().then(|| Sampler::of_height(density, &axes)).transpose()?;
        Ok(Self { density: density.clone(), axes, order, heights, method })
    }

    /// The integral over some regions as a number and a shift: it is the number times `exp(shift)`. Each region has an
    /// interval for each axis, whose ends are equal if it is not integrated over.
    pub fn over(&self, state: &State, regions: &[Vec<Interval>]) -> Result<(Varying, f64)> {
        let shifted = |shift: f64| {
            let mut total = state.constant(0.0);
            for region in regions {
                let part = match &self.method {
                    Method::Closed(integral) => integral(state, region, shift)?,
                    Method::Numerical(sampler, _) => sampler.join(state, &self.nested(state, region, 0, shift)?),
                };
                total.add(1.0, &part);
            }
            Ok((total, shift))
        };
        let plain = shifted(0.0);
        if plain.as_ref().is_ok_and(|(total, _)| (LEAST_PLAIN..1.0 / LEAST_PLAIN).contains(&total.value.abs())) {
            return plain;
        }
        self.peak(state, regions)?.map_or(plain, shifted)
    }

    /// About the greatest logarithm of the body, if it has one.
    fn peak(&self, state: &State, regions: &[Vec<Interval>]) -> Result<Option<f64>> {
        let Some(heights) = &self.heights else { return Ok(None) };
        let mut logs = Vec::new();
        for region in regions {
            let along = |(axis, &(low, high)): (&Axis, &Interval)| {
                let marks = self.density.landmarks_on(axis, state, &held(&self.axes, region))?.concat();
                let grid = even_edges((low, high), if low < high { 8 } else { 0 }).into_iter().chain([low]);
                Ok(grid.chain(marks).filter(|x| x.is_finite() && (low..=high).contains(x)).collect::<Vec<_>>())
            };
            let lines: Vec<_> = self.axes.iter().zip(region).map(along).collect::<Result<_>>()?;
            logs.extend(heights.run_at(state, &combinations(&lines))?.remove(0));
        }
        Ok(logs.into_iter().filter(|log| log.is_finite()).reduce(f64::max))
    }

    /// Integrates over the axes from `depth` on. The region holds the earlier ones.
    fn nested(&self, state: &State, region: &[Interval], depth: usize, shift: f64) -> Result<Vec<f64>> {
        let Method::Numerical(sampler, outline) = &self.method else { unreachable!("a closed form is not nested") };
        let (index, axis) = (self.order[depth], &self.axes[self.order[depth]]);
        let function = |points: &[f64]| {
            if depth + 1 == self.order.len() {
                let mut coordinates: Vec<_> = region.iter().map(|ends| std::slice::from_ref(&ends.0)).collect();
                coordinates[index] = points;
                return sampler.run_shifted(state, &coordinates, shift);
            }
            let (mut inner, mut columns) = (region.to_vec(), vec![Vec::new(); 1 + sampler.wrt.len()]);
            for &point in points {
                inner[index] = (point, point);
                let row = self.nested(state, &inner, depth + 1, shift)?;
                columns.iter_mut().zip(row).for_each(|(column, entry)| column.push(entry));
            }
            Ok(columns)
        };
        let cuts = outline.as_ref().map(|outline| outline.cuts(state, region, index, MOST_BOXES)).transpose()?;
        let Cuts { seams, mut marks } = cuts.unwrap_or_default();
        marks.extend(self.density.landmarks_on(axis, state, &held(&self.axes, region))?.concat());
        // Each further axis multiplies the cost of a panel, and so does a convolution for each event.
        let parts = if self.axes.len() == 1 { 16 } else { 1 };
        let edges = axis.cut(region[index], parts, &marks);
        let line = Line { edges: &edges, seams: &seams, width: region[index].1 - region[index].0 };
        line.integrate(0.0, &sampler.wrt, &function)
    }
}
