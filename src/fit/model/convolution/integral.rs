//! The integral of a convolution at one point, over as much of the line as adds to it.

use super::part::{Features, Part};
use crate::Result;
use crate::fit::model::density::Axis;
use crate::fit::model::integrator::Line;
use crate::fit::model::quadrature::edges_within;
use crate::fit::model::sampler::Sampler;
use crate::fit::model::state::{Slot, State, Varying};
use crate::fit::model::sum::LOWEST_LOG;
use crate::fit::outline::Seam;
use crate::fit::{Interval, between, even_edges};

/// Panels grow eightfold this often, to where even tails of `1 / x²` hold under 1e-12.
const RUNGS: i32 = 14;
/// A panel whose logarithm lies this far below the greatest adds nothing to float64, with room for a coarse estimate.
const NEGLIGIBLE_LOG: f64 = 45.0;
/// With neighbours this far below it, the highest sample may be far from the peak.
const STEEPEST_DROP: f64 = 30.0;

pub struct Convolution {
    /// The shape and the resolution. The integral runs over the resolution's variable, which keeps a narrow one's
    /// digits.
    parts: [Part; 2],
    given: Vec<usize>,
    bounds: Interval,
    body: Sampler,
    heights: Sampler,
}

/// A convolution at some values of the parameters and of what it is given.
pub struct Ready<'a> {
    convolution: &'a Convolution,
    state: &'a State,
    given: &'a [f64],
    features: [Features; 2],
    cores: [(f64, f64); 2],
}

/// Where the integrand at one point lies.
struct Survey {
    /// Of the panels that matter.
    edges: Vec<f64>,
    /// About its greatest logarithm.
    shift: f64,
    /// Its relative error from rounding.
    noise: f64,
}

impl Convolution {
    pub fn new(parts: [Part; 2], given: &[Axis], bounds: Interval, varying: &[Slot]) -> Result<Self> {
        let both = parts[0].density.clone().times(parts[1].density.clone());
        let axes: Vec<_> = given.iter().chain(parts.iter().map(Part::axis)).cloned().collect();
        let movers: Vec<_> = parts.iter().flat_map(|part| &part.outline).flat_map(|o| o.movers.clone()).collect();
        let (body, heights) = (Sampler::of_body(&both, &axes, varying, &movers)?, Sampler::of_height(&both, &axes)?);
        Ok(Self { parts, given: given.iter().map(|axis| axis.id).collect(), bounds, body, heights })
    }

    pub fn prepare<'a>(&'a self, state: &'a State, given: &'a [f64]) -> Result<Ready<'a>> {
        let held: Vec<_> = self.given.iter().copied().zip(given.iter().copied()).collect();
        let [shape, resolution] = &self.parts;
        let features = [shape.features(state, &held)?, resolution.features(state, &held)?];
        let cores = [shape.core(state, &held, &features[0].marks)?, resolution.core(state, &held, &features[1].marks)?];
        Ok(Ready { convolution: self, state, given, features, cores })
    }
}

impl Ready<'_> {
    /// Where the result may peak or have a kink.
    pub fn landmarks(&self) -> Vec<f64> {
        let [shape, resolution] = &self.features;
        let mut found: Vec<f64> =
            shape.corners.iter().flat_map(|a| resolution.corners.iter().map(move |b| a + b)).collect();
        // Each part's features show at the other's mode, but none that is finer than the other's width.
        for (features, (mode, width)) in [(shape, self.cores[1]), (resolution, self.cores[0])] {
            let mut marks = features.marks.clone();
            marks.dedup_by(|next, kept| *next - *kept < width);
            found.extend(marks.iter().map(|mark| mark + mode));
        }
        found
    }

    fn run(&self, sampler: &Sampler, x: f64, offsets: &[f64], shift: f64) -> Result<Vec<Vec<f64>>> {
        let sources: Vec<f64> = offsets.iter().map(|offset| x - offset).collect();
        sampler.run_shifted(self.state, &self.given.chunks(1).chain([&sources[..], offsets]).collect::<Vec<_>>(), shift)
    }

    /// `None` if the integrand is all zero.
    fn survey(&self, x: f64) -> Result<Option<Survey>> {
        let Convolution { parts: [shape, resolution], bounds, heights, .. } = self.convolution;
        let (low, high) =
            (resolution.support.0.max(x - shape.support.1), resolution.support.1.min(x - shape.support.0));
        let mut marks: Vec<f64> = self.features[0].marks.iter().map(|mark| x - mark).collect();
        marks.extend(&self.features[1].marks);
        let rungs = (0..=RUNGS).map(|rung| (bounds.1 - bounds.0) * 8f64.powi(rung));
        marks.extend(rungs.flat_map(|rung| [-rung, rung]).chain([0.0]));
        let (first, last) = marks.iter().fold((0.0f64, 0.0f64), |ends, &mark| (ends.0.min(mark), ends.1.max(mark)));
        if low.max(first) >= high.min(last) {
            return Ok(None);
        }
        let mut edges = edges_within((low.max(first), high.min(last)), marks);
        // Far out in the tails the integrand peaks between the features of the parts, so the survey closes in on it.
        for round in 0.. {
            let points: Vec<f64> =
                between(&edges).flat_map(|(a, b)| [a, a.midpoint(b)]).chain(edges.last().copied()).collect();
            let mut logs = self.run(heights, x, &points, 0.0)?.remove(0);
            logs.iter_mut().filter(|log| !log.is_finite()).for_each(|log| *log = f64::NEG_INFINITY);
            // The value on an edge may belong to a jump, and to neither side.
            if logs.iter().skip(1).step_by(2).all(|log| log.is_infinite())
                && logs.iter().filter(|l| l.is_finite()).count() < 2
            {
                return Ok(None);
            }
            let top = (0..logs.len()).max_by(|&a, &b| logs[a].total_cmp(&logs[b])).expect("there are points");
            let (before, after) = (top.saturating_sub(1), (top + 1).min(logs.len() - 1));
            let is_steep = |index: usize| logs[index].is_finite() && logs[top] - logs[index] > STEEPEST_DROP;
            if (is_steep(before) || is_steep(after)) && round < 24 {
                let closer = even_edges((points[before], points[after]), 8);
                edges = edges_within((edges[0], edges[edges.len() - 1]), edges.iter().copied().chain(closer));
                continue;
            }
            let weight = |(panel, (a, b)): (usize, Interval)| {
                logs[2 * panel..][..3].iter().fold(f64::NEG_INFINITY, |most, &log| most.max(log)) + (b - a).ln()
            };
            let weights: Vec<f64> = between(&edges).enumerate().map(weight).collect();
            let middles =
                between(&edges).enumerate().map(|(panel, (a, b))| (logs[2 * panel + 1] + (b - a).ln(), b - a));
            let (most, width) = middles.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a panel");
            // A large logarithm has few digits after the point, and so has a narrow shape's variable far from zero.
            let (shift, noise) = (logs[top], 1e-14 * (logs[top].abs() + x.abs() / width));
            let is_cut = |panel: usize, is_open: bool| is_open && weights[panel] > most - 16.0 && most.is_finite();
            require!(
                !is_cut(0, low < first) && !is_cut(weights.len() - 1, high > last),
                "its integral does not converge at {x}; give the support of the part that does not fall off"
            );
            let matters = |weight: &f64| *weight >= most - NEGLIGIBLE_LOG && weight.is_finite();
            let kept = weights.iter().position(matters).zip(weights.iter().rposition(matters));
            return Ok(kept.map(|(first, last)| Survey { edges: edges[first..=last + 1].to_vec(), shift, noise }));
        }
        unreachable!("the rounds end")
    }

    /// The logarithm of the convolution, up to a constant.
    pub fn log_at(&self, x: f64) -> Result<Varying> {
        let (body, state) = (&self.convolution.body, self.state);
        let Some(Survey { edges, shift, noise }) = self.survey(x)? else { return Ok(state.constant(LOWEST_LOG)) };
        let function = |offsets: &[f64]| {
            let mut outputs = self.run(body, x, offsets, shift)?;
            // Where a formula is not defined, as a root is not below zero, it has ended.
            for index in 0..offsets.len() {
                if outputs[0][index].is_nan() || outputs[0][index] == 0.0 {
                    let is_zero = outputs[0][index] == 0.0;
                    outputs.iter_mut().filter(|o| !(is_zero && o[index].is_finite())).for_each(|o| o[index] = 0.0);
                }
            }
            Ok(outputs)
        };
        let mirrored =
            |seam: &Seam| Seam { at: x - seam.at, speeds: seam.speeds.iter().map(|&(s, v)| (s, -v)).collect() };
        let mut seams: Vec<_> =
            self.features[0].seams.iter().map(mirrored).chain(self.features[1].seams.clone()).collect();
        seams.retain(|seam| (edges[0]..=edges[edges.len() - 1]).contains(&seam.at));
        let (low, high) = self.convolution.bounds;
        let line = Line { edges: &edges, seams: &seams, width: high - low + x.abs() };
        let totals = line.integrate(noise, &body.wrt, &function);
        let totals =
            totals.map_err(|error| error.during(&format!("at {x}, over all of its parts that a support leaves")))?;

        let found = body.join(state, &totals);
        require!(found.value >= 0.0, "the density is negative at {x}");
        require!(found.is_finite(), "the density or its gradient is not finite at {x}");
        let is_zero = !found.value.is_normal();
        Ok(if is_zero { state.constant(LOWEST_LOG) } else { found.map(|total| total.ln() + shift) })
    }
}
