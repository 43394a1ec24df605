//! How well a trial of the search could fit, once its amplitudes and its background suit the data.
//!
//! χ² is a poor guide far from a minimum: wherever the fringes are out of step, the best scale is nearly zero. So
//! trials are ranked on a logarithmic scale, as the eye would rank them.

use super::problem::{Point, Problem};
use super::start::is_scale_of_term;
use super::variables::{Role, Variable};
use crate::Result;
use crate::minimise::dot;

/// The logarithmic scale turns linear under this many errors, where the data is mostly noise.
const NOISE: f64 = 3.0;

/// Rounds of adjusting each factor in turn, on the logarithmic scale and by least squares.
const SWEEPS: usize = 3;
const SQUARE_SWEEPS: usize = 30;

#[derive(Clone)]
pub(super) struct Trial {
    /// The variables, with the factors that give the least `misfit`: the sum of squares on the logarithmic scale.
    pub x: Vec<f64>,
    pub misfit: f64,
    /// The same, with those that give the least χ².
    pub least_squares: Vec<f64>,
    pub chi2: f64,
}

/// A part of the intensity that has a factor of its own.
struct Part {
    /// The variable that is the factor, unless it is only some function of one, as a contrast is.
    variable: Option<usize>,
    column: Vec<f64>,
}

pub(super) struct Scorer<'a> {
    problem: &'a Problem,
    points: Vec<Point>,
    /// Where each point's scale turns linear, and its intensity on that scale.
    knees: Vec<f64>,
    levels: Vec<f64>,
    /// The scales of a sum's terms that vary. Each term is evaluated by itself.
    terms: Vec<usize>,
}

impl<'a> Scorer<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let points: Vec<Point> = problem.points().collect();
        // Without errors, only negative intensities show the noise.
        let noise = points.iter().map(|point| (-point.intensity).max(1e-12 * point.intensity)).fold(1e-300, f64::max);
        let knee = |point: &Point| if problem.has_errors() { NOISE * point.error } else { noise };
        let knees: Vec<f64> = points.iter().map(knee).collect();
        let levels = points.iter().zip(&knees).map(|(point, knee)| level(point.intensity, *knee)).collect();
        let variables = &problem.variables;
        let has_scale = variables.iter().any(|variable| variable.name == "scale");
        let terms = (0..variables.len()).filter(|&at| !has_scale && is_scale_of_term(&variables[at].name)).collect();
        Self { problem, points, knees, levels, terms }
    }

    /// Leaves out those that the model refuses.
    pub fn trials(&self, xs: &[Vec<f64>]) -> Result<Vec<Trial>> {
        // With no term that varies, and then with each of them alone.
        let alone = |x: &[f64], term: Option<usize>| {
            let mut x = x.to_vec();
            self.terms.iter().for_each(|&other| x[other] = f64::from(Some(other) == term));
            x
        };
        let choices = || [None].into_iter().chain(self.terms.iter().copied().map(Some));
        let sets: Vec<Vec<f64>> = xs.iter().flat_map(|x| choices().map(|term| alone(x, term))).collect();
        let shapes = self.problem.rough_shapes(&sets)?;
        let mut trials = Vec::new();
        for (x, shapes) in xs.iter().zip(shapes.chunks(1 + self.terms.len())) {
            if shapes.iter().flatten().all(|value| value.is_finite()) {
                let (rest, parts) = self.parts(x, shapes)?;
                let (similar, misfit) = self.match_levels(&rest, &parts);
                let (nearest, chi2) = self.match_squares(&rest, &parts, similar.clone());
                let (x, least_squares) = (with_factors(x, &parts, &similar), with_factors(x, &parts, &nearest));
                trials.extend((misfit + chi2).is_finite().then_some(Trial { x, misfit, least_squares, chi2 }));
            }
        }
        Ok(trials)
    }

    /// The intensity that no factor changes, and the parts that one does.
    fn parts(&self, x: &[f64], shapes: &[Vec<f64>]) -> Result<(Vec<f64>, Vec<Part>)> {
        let (variables, (scales, backgrounds)) = (&self.problem.variables, self.problem.outermost(x)?);
        let scale = |at: usize| scales[self.points[at].curve];
        let named = |name: &'static str| (0..variables.len()).filter(move |&at| variables[at].name == name);
        let part = |variable: usize, value: &dyn Fn(usize) -> f64| {
            let own =
                |(at, point): (usize, &Point)| if variables[variable].acts_on(point.curve) { value(at) } else { 0.0 };
            Part { variable: Some(variable), column: self.points.iter().enumerate().map(own).collect() }
        };
        let mut parts: Vec<Part> = named("scale").map(|variable| part(variable, &|at| shapes[0][at])).collect();
        let with_role = |role| (0..x.len()).find(|&at| variables[at].role == role && x[at] != 0.0);
        if parts.is_empty() && self.terms.is_empty() {
            let amplitude = with_role(Role::Amplitude).filter(|&at| variables[at].curve.is_none());
            if amplitude.or(with_role(Role::Amplitude)).or(with_role(Role::Factor)).is_some() {
                let unit = amplitude.map_or(1.0, |variable| x[variable]);
                let column = shapes[0].iter().enumerate().map(|(at, shape)| scale(at) / unit * shape).collect();
                parts.push(Part { variable: amplitude, column });
            }
        }
        let is_scaled = !parts.is_empty() && named("scale").next().is_none();
        for (&term, shape) in self.terms.iter().zip(&shapes[1..]) {
            parts.push(part(term, &|at| scale(at) * (shape[at] - shapes[0][at])));
        }
        parts.extend(named("background").map(|variable| part(variable, &|_| 1.0)));
        let is_held = |name, curve: usize| !named(name).any(|variable| variables[variable].acts_on(curve));
        let rest = |(&Point { curve, .. }, shape): (&Point, &f64)| {
            let scaled = if !is_scaled && is_held("scale", curve) { scales[curve] * shape } else { 0.0 };
            scaled + if is_held("background", curve) { backgrounds[curve] } else { 0.0 }
        };
        Ok((self.points.iter().zip(&shapes[0]).map(rest).collect(), parts))
    }

    fn variable(&self, part: &Part) -> Option<&Variable> {
        part.variable.map(|variable| &self.problem.variables[variable])
    }

    fn clamp(&self, part: &Part, factor: f64) -> f64 {
        self.variable(part).map_or(factor.max(0.0), |variable| variable.clamp(factor))
    }

    /// Gauss-Newton steps in the logarithm of each factor.
    fn match_levels(&self, rest: &[f64], parts: &[Part]) -> (Vec<f64>, f64) {
        let heights = || self.points.iter().zip(&self.knees).map(|(point, knee)| point.intensity.max(*knee));
        let first = |part: &Part| match self.variable(part) {
            Some(variable) if variable.name == "background" => heights().fold(f64::INFINITY, f64::min) / 2.0,
            _ => heights().sum::<f64>() / part.column.iter().map(|value| value.abs()).sum::<f64>().max(1e-300),
        };
        let mut factors: Vec<f64> = parts.iter().map(|part| self.clamp(part, first(part))).collect();
        let mut model = sum(rest, parts, &factors);
        for _ in 0..SWEEPS {
            for (part, factor) in parts.iter().zip(&mut factors) {
                let (mut pull, mut stiffness) = (0.0, 1e-300);
                for (at, (&value, &knee)) in model.iter().zip(&self.knees).enumerate() {
                    let derivative = *factor * part.column[at] / (value.abs() + knee);
                    pull += derivative * (self.levels[at] - level(value, knee));
                    stiffness += derivative * derivative;
                }
                // A part that hardly shows would leap.
                let new = self.clamp(part, *factor * (pull / stiffness).clamp(-4.0, 2.0).exp());
                model.iter_mut().zip(&part.column).for_each(|(value, own)| *value += (new - *factor) * own);
                *factor = new;
            }
        }
        let gaps =
            model.iter().zip(&self.knees).zip(&self.levels).map(|((&value, &knee), own)| level(value, knee) - own);
        (factors, gaps.map(|gap| gap * gap).sum())
    }

    fn match_squares(&self, rest: &[f64], parts: &[Part], mut factors: Vec<f64>) -> (Vec<f64>, f64) {
        let weighed =
            |values: &[f64]| values.iter().zip(&self.points).map(|(value, point)| value / point.error).collect();
        let left: Vec<f64> = self.points.iter().zip(rest).map(|(point, rest)| point.intensity - rest).collect();
        let (target, columns): (Vec<f64>, Vec<Vec<f64>>) =
            (weighed(&left), parts.iter().map(|part| weighed(&part.column)).collect());
        let products: Vec<Vec<f64>> = columns.iter().map(|a| columns.iter().map(|b| dot(a, b)).collect()).collect();
        let aims: Vec<f64> = columns.iter().map(|column| dot(column, &target)).collect();
        for at in (0..parts.len()).cycle().take(SQUARE_SWEEPS * parts.len()) {
            let best = factors[at] + (aims[at] - dot(&products[at], &factors)) / products[at][at];
            if best.is_finite() {
                factors[at] = self.clamp(&parts[at], best);
            }
        }
        let model = sum(rest, parts, &factors);
        let gaps = model.iter().zip(&self.points).map(|(value, point)| (value - point.intensity) / point.error);
        (factors, gaps.map(|gap| gap * gap).sum())
    }
}

/// Linear under the knee, and logarithmic above it.
fn level(intensity: f64, knee: f64) -> f64 {
    (intensity.abs() / knee).ln_1p().copysign(intensity)
}

fn sum(rest: &[f64], parts: &[Part], factors: &[f64]) -> Vec<f64> {
    let mut model = rest.to_vec();
    for (part, factor) in parts.iter().zip(factors) {
        model.iter_mut().zip(&part.column).for_each(|(value, own)| *value += factor * own);
    }
    model
}

fn with_factors(x: &[f64], parts: &[Part], factors: &[f64]) -> Vec<f64> {
    let mut x = x.to_vec();
    for (variable, &factor) in parts.iter().zip(factors).filter_map(|(part, factor)| Some((part.variable?, factor))) {
        x[variable] = factor;
    }
    x
}
