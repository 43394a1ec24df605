//! What the model's first evaluations decide: which variables are worth varying, and where the factors start.

use super::problem::Problem;
use super::variables::{Role, Variable};
use crate::Result;
use crate::error::{ensure, error};
use crate::minimise::dot;

/// A variable's effect: the model's shape at the start, and with that variable moved to `value`.
struct Probe<'a> {
    variable: &'a Variable,
    value: f64,
    before: &'a [f64],
    after: &'a [f64],
    tolerance: f64,
}

impl Probe<'_> {
    /// The factor by which the whole shape has changed, if that is all that has happened.
    fn factor(&self) -> Option<f64> {
        let factor = dot(self.after, self.before) / dot(self.before, self.before);
        let is_near = |(new, old): (&f64, &f64)| (new - factor * old).abs() <= self.tolerance * new.abs();
        (self.after != self.before && self.after.iter().zip(self.before).all(is_near)).then_some(factor)
    }

    /// Whether the shape, or a term of it, is proportional to the variable.
    fn is_amplitude(&self) -> bool {
        let is_proportional = |factor: f64| (factor * self.variable.start / self.value - 1.0).abs() <= self.tolerance;
        is_scale_of_term(&self.variable.name) || self.factor().is_some_and(is_proportional)
    }

    fn role(&self) -> Role {
        match self.factor() {
            _ if self.is_amplitude() => Role::Amplitude,
            Some(_) => Role::Factor,
            None => Role::Shape,
        }
    }

    /// The amplitude that would best fit the data by itself.
    fn best_amplitude(&self, problem: &Problem) -> f64 {
        let derivatives = self
            .after
            .iter()
            .zip(self.before)
            .map(|(after, before)| (after - before) / (self.value - self.variable.start));
        let (column, data): (Vec<_>, Vec<_>) = problem
            .points()
            .zip(derivatives)
            .map(|(point, derivative)| (derivative / point.error, point.intensity / point.error))
            .unzip();
        dot(&column, &data) / dot(&column, &column)
    }
}

pub(super) fn is_scale_of_term(name: &str) -> bool {
    name.strip_suffix("_scale").is_some_and(|letters| letters.bytes().all(|letter| letter.is_ascii_uppercase()))
}

/// Of the variables that nobody asked for, holds those that do nothing, and `scale` if others do its job.
///
/// Gives the variables that remain, and the names of those that did nothing.
pub(super) fn trim(problem: &Problem) -> Result<(Vec<Variable>, Vec<String>)> {
    let start: Vec<f64> = problem.variables.iter().map(|variable| variable.start).collect();
    let mut xs = vec![start.clone(); 1 + start.len()];
    for (index, variable) in problem.variables.iter().enumerate() {
        // Not a round number, which could turn a contrast into its opposite.
        let [up, down] = [0.3819, -0.3819].map(|part| variable.clamp(variable.start + part * variable.typical));
        xs[1 + index][index] = if up - variable.start >= variable.start - down { up } else { down };
    }
    let shapes = problem.shapes(&xs)?;
    if !shapes[0].iter().any(|value| value.is_normal()) {
        return Ok((problem.variables.clone(), Vec::new()));
    }
    let probe = |index: usize| {
        let variable = &problem.variables[index];
        let (before, after) = (&shapes[0], &shapes[1 + index]);
        Probe { variable, value: xs[1 + index][index], before, after, tolerance: 100.0 * problem.rounding() }
    };
    let mut probes: Vec<_> = (0..start.len()).map(probe).collect();

    let terms: Vec<_> =
        problem.values[0].parameters().iter().filter(|parameter| is_scale_of_term(&parameter.name)).collect();
    let varies = |name: &str| problem.variables.iter().any(|variable| variable.name == name);
    // A volume fraction cannot do the job of a scale far above 1, as data in arbitrary units needs.
    let scale = problem.values[0].get("scale")?;
    let falls_short =
        |probe: &Probe| probe.is_amplitude() && probe.best_amplitude(problem) > scale * probe.variable.upper;
    probes.retain(|probe| probe.variable.is_asked_for || !varies("scale") || !falls_short(probe));
    let has_other_scale = probes.iter().any(|probe| probe.factor().is_some())
        || !terms.is_empty() && terms.iter().all(|term| varies(&term.name));
    probes.retain(|Probe { variable, .. }| variable.is_asked_for || variable.name != "scale" || !has_other_scale);
    let is_idle = |Probe { variable, before, after, .. }: &mut Probe| {
        !variable.is_asked_for && !variable.is_outermost() && !variable.is_read && after == before
    };
    let unused = probes.extract_if(.., is_idle).map(|probe| probe.variable.name.clone()).collect();

    // Where `scale` is held, what does its job gets as good a start.
    let is_open = |probe: &Probe| probe.is_amplitude() && !probe.variable.has_start;
    let has_scale = probes.iter().any(|probe| probe.variable.name == "scale");
    let share = 1.0 / (scale * terms.len().max(1) as f64);
    let started = |probe: &Probe| match share * probe.best_amplitude(problem) {
        best if !has_scale && is_open(probe) && best.is_normal() && best > 0.0 => {
            Variable { start: probe.variable.clamp(best), typical: best, ..probe.variable.clone() }
        }
        _ => probe.variable.clone(),
    };
    Ok((probes.iter().map(|probe| Variable { role: probe.role(), ..started(probe) }).collect(), unused))
}

/// The starting values, with `scale` and `background` at their best unless the user gave them.
pub(super) fn values(problem: &Problem) -> Result<Vec<f64>> {
    const SWEEPS: usize = 10;
    let mut x: Vec<f64> = problem.variables.iter().map(|variable| variable.start).collect();
    let shape = problem.shapes(&[x.clone()])?.swap_remove(0);
    if let Some((point, value)) = problem.points().zip(&shape).find(|(_, value)| !value.is_finite()) {
        return Err(error!(Value, "at its starting values the model is {value} at q = {}", point.q));
    }
    let open =
        problem.variables.iter().enumerate().filter(|(_, variable)| variable.is_outermost() && !variable.has_start);
    for (index, variable) in std::iter::repeat_n(open, SWEEPS).flatten() {
        let column = problem.linear_column(variable, &shape);
        let best = x[index] - dot(&column, &problem.residuals_from(&shape, &x)?) / dot(&column, &column);
        // With a scale of zero, every other derivative would vanish.
        if best.is_finite() && (variable.name != "scale" || best > 0.0) {
            x[index] = variable.clamp(best);
        }
    }
    let residuals = problem.residuals_from(&shape, &x)?;
    ensure!(dot(&residuals, &residuals).is_finite(), Value, "χ² overflows at the starting values");
    Ok(x)
}
