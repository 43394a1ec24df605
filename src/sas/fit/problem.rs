//! The objective of a fit: the residuals (model − data)/error and their derivatives, over all the curves in a row.

use super::constraints::Constraint;
use super::intervals::Source;
use super::measured::{self, Measured};
use super::start;
use super::variables::{self, Variable};
use crate::Result;
use crate::error::ensure;
use crate::minimise::dot;
use crate::minimise::least_squares::{LeastSquares, Linearised, Residuals, is_refusal};
use crate::sas::composition::{BACKGROUND, SCALE};
use crate::sas::definition::Symmetry;
use crate::sas::kernel::Effort;
use crate::sas::{Precision, Values};

/// The points of a rough dispersity mesh, and of one whose every point is averaged over orientation.
const ROUGH_MESH: f64 = 48.0;
const ROUGH_ORIENTED_MESH: f64 = 5.0;

/// What an evaluation is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Search,
    Trial,
    /// Like a trial, and the model may refuse any `x`.
    Sample,
    /// A point that the fit has moved to. Later evaluations keep its smearing's grid, so that χ² is smooth.
    Step,
}

pub(super) struct Problem {
    /// The lowest of its models'.
    pub precision: Precision,
    pub curves: Vec<Measured>,
    /// What the variables overlay in each curve. After the model's parameters come any that only constraints have.
    pub values: Vec<Values>,
    pub variables: Vec<Variable>,
    pub constraints: Vec<Constraint>,
    /// The parameters that are held because they have no effect.
    pub unused: Vec<String>,
    pub cutoff: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub curve: usize,
    pub q: f64,
    pub intensity: f64,
    /// Over the root of its curve's weight. Data without errors has 1.
    pub error: f64,
}

impl Problem {
    pub fn new(Source { models, data, options }: &Source, warnings: &mut Vec<String>) -> Result<Self> {
        let curves = measured::prepare(models, data, options, warnings)?;
        let (values, variables, constraints) = variables::choose(options, &curves, warnings)?;
        let is_single = models.iter().any(|model| model.precision() == Precision::Single);
        let (precision, cutoff) = (if is_single { Precision::Single } else { Precision::Double }, options.cutoff);
        let mut problem = Self { precision, curves, values, variables, constraints, unused: Vec::new(), cutoff };
        (problem.variables, problem.unused) = start::trim(&problem)?;
        let (points, free, left) = (problem.points().count(), problem.variables.len(), problem.degrees_of_freedom());
        ensure!(
            left > 0,
            Value,
            "{points} points are too few to fit {free} parameters; fix some, or widen the range of q"
        );
        Ok(problem)
    }

    pub fn least_squares(&self) -> LeastSquares<'_> {
        LeastSquares {
            objective: self,
            variables: self.variables.iter().map(Variable::for_minimiser).collect(),
            priors: (0..).zip(&self.variables).filter_map(|(index, variable)| Some((index, variable.prior?))).collect(),
            has_errors: self.has_errors(),
            noise: self.points().map(|point| (self.rounding() * point.intensity / point.error).powi(2)).sum(),
            flatness: if self.precision == Precision::Single { 2e-6 } else { 1e-12 },
        }
    }

    /// A prior counts as a point, so its variable takes none.
    pub fn degrees_of_freedom(&self) -> usize {
        self.points().count().saturating_sub(self.variables.iter().filter(|variable| variable.prior.is_none()).count())
    }

    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.curves.iter().enumerate().flat_map(|(curve, own @ Measured { data, weight, .. })| {
            let error = move |index: usize| data.error.as_ref().map_or(1.0, |error| error[index]) / weight.sqrt();
            (0..data.q.len()).map(move |index| Point {
                curve,
                q: own.q(index),
                intensity: data.intensity[index],
                error: error(index),
            })
        })
    }

    pub fn has_errors(&self) -> bool {
        self.curves[0].data.error.is_some()
    }

    /// The usual relative error of an intensity.
    pub fn rounding(&self) -> f64 {
        match self.precision {
            Precision::Single => 3e-7,
            Precision::Double => 1e-14,
        }
    }

    pub fn all_values_at(&self, x: &[f64]) -> Result<Vec<Values>> {
        let mut values = self.values.clone();
        for (variable, &value) in self.variables.iter().zip(x) {
            for &curve in &variable.curves {
                values[curve].set(&variable.name, value)?;
            }
        }
        self.constraints.iter().try_for_each(|constraint| constraint.apply(&mut values))?;
        Ok(values)
    }

    /// What a curve's kernel takes of its values.
    pub fn for_kernel(&self, values: &[Values], curve: usize) -> Values {
        values[curve].clone().resized(self.curves[curve].kernel.model().0.parameters.clone())
    }

    /// For each `x`, the intensities with a scale of 1 and no background. They are NaN where the model refuses an `x`
    /// after the first.
    pub fn shapes(&self, xs: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        self.shapes_for(xs, Purpose::Trial)
    }

    /// Like `shapes`, to a few percent, and the model may refuse any `x`.
    pub fn rough_shapes(&self, xs: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        self.shapes_for(xs, Purpose::Search)
    }

    pub fn shapes_for(&self, xs: &[Vec<f64>], purpose: Purpose) -> Result<Vec<Vec<f64>>> {
        let may_refuse_all = matches!(purpose, Purpose::Search | Purpose::Sample);
        match self.all_shapes(xs, purpose) {
            Err(error) if is_refusal(&error) && (xs.len() > 1 || may_refuse_all) => {}
            shapes => return shapes,
        }
        let alone = |(index, x)| match self.all_shapes(std::slice::from_ref(x), purpose) {
            Err(error) if is_refusal(&error) && (index > 0 || may_refuse_all) => {
                Ok(vec![f64::NAN; self.points().count()])
            }
            shapes => Ok(shapes?.swap_remove(0)),
        };
        xs.iter().enumerate().map(alone).collect()
    }

    /// It takes one call for each curve.
    fn all_shapes(&self, xs: &[Vec<f64>], purpose: Purpose) -> Result<Vec<Vec<f64>>> {
        let mut shapes = vec![Vec::new(); xs.len()];
        let values = xs.iter().map(|x| self.all_values_at(x)).collect::<Result<Vec<_>>>()?;
        for (index, curve) in self.curves.iter().enumerate() {
            let mut sets: Vec<_> = values.iter().map(|values| self.for_kernel(values, index)).collect();
            let rows = if purpose == Purpose::Search {
                let points = if Self::is_oriented(curve)? { ROUGH_ORIENTED_MESH } else { ROUGH_MESH };
                sets.iter_mut().for_each(|values| values.thin(points));
                curve.shapes(&sets, 0.0, Effort::Rough, None)?
            } else {
                let mut grid = curve.grid.borrow().clone();
                let rows = curve.shapes(&sets, self.cutoff, Effort::Converged, Some(&mut grid))?;
                if purpose == Purpose::Step {
                    curve.grid.replace(grid);
                }
                rows
            };
            shapes.iter_mut().zip(rows.chunks(curve.data.q.len())).for_each(|(shape, row)| shape.extend(row));
        }
        Ok(shapes)
    }

    fn is_oriented(curve: &Measured) -> Result<bool> {
        let terms = curve.kernel.model().0.terms.get()?;
        let mut forms = terms.iter().flat_map(|term| &term.factors).filter_map(|factor| factor.form.as_ref());
        Ok(forms.any(|form| form.program.form_factor().symmetry != Symmetry::Isotropic))
    }

    /// Each curve's scale, and each one's background.
    pub fn outermost(&self, x: &[f64]) -> Result<(Vec<f64>, Vec<f64>)> {
        let values = self.all_values_at(x)?;
        Ok(values.iter().map(|values| (values.numbers()[SCALE], values.numbers()[BACKGROUND])).unzip())
    }

    fn intensities_from(&self, shape: &[f64], x: &[f64]) -> Result<Vec<f64>> {
        let (scale, background) = self.outermost(x)?;
        Ok(self
            .points()
            .zip(shape)
            .map(|(point, shape)| scale[point.curve] * shape + background[point.curve])
            .collect())
    }

    pub fn residuals_from(&self, shape: &[f64], x: &[f64]) -> Result<Vec<f64>> {
        let points = self.points().zip(self.intensities_from(shape, x)?);
        Ok(points.map(|(point, model)| (model - point.intensity) / point.error).collect())
    }

    pub fn intensities(&self, x: &[f64]) -> Result<Vec<f64>> {
        self.intensities_from(&self.shapes(&[x.into()])?[0], x)
    }

    pub fn linear_column(&self, variable: &Variable, shape: &[f64]) -> Vec<f64> {
        let derivative = |(point, &shape): (Point, &f64)| match variable.name.as_str() {
            _ if !variable.acts_on(point.curve) => 0.0,
            "scale" => shape / point.error,
            _ => 1.0 / point.error,
        };
        self.points().zip(shape).map(derivative).collect()
    }
}

impl Residuals for Problem {
    fn residuals(&self, x: &[f64]) -> Result<Vec<f64>> {
        self.residuals_from(&self.shapes(&[x.into()])?[0], x)
    }

    fn is_linear(&self, index: usize) -> bool {
        self.variables[index].is_linear()
    }

    fn restart(&self) {
        self.curves.iter().for_each(|curve| drop(curve.grid.take()));
    }

    /// By central differences, which become one-sided at a bound or where the model fails on one side.
    fn linearise(&self, x: &[f64]) -> Result<Linearised> {
        const GROWTH: [f64; 3] = [1.0, 15.0, 225.0];
        // Fringes make the third derivative large, so these are below the cube root of the rounding.
        let step = if self.precision == Precision::Single { 4e-4 } else { 2e-6 };
        let backgrounds = self.outermost(x)?.1;
        // A constraint may make any variable move a scale or a background.
        let weigh = |(shape, x): (&Vec<f64>, &Vec<f64>)| {
            let Ok((scales, moved)) = self.outermost(x) else { return vec![f64::NAN; shape.len()] };
            let term = |(Point { curve, error, .. }, shape): (Point, &f64)| {
                (scales[curve] * shape + (moved[curve] - backgrounds[curve])) / error
            };
            self.points().zip(shape).map(term).collect()
        };
        let mut columns = vec![Vec::new(); x.len()];
        let mut open: Vec<usize> = (0..x.len()).filter(|&index| !self.variables[index].is_linear()).collect();
        let mut centre = Vec::new();

        for growth in GROWTH {
            let mut xs = vec![x.to_vec(); 1 + 2 * open.len()];
            for (&index, pair) in open.iter().zip(xs[1..].chunks_mut(2)) {
                let variable = &self.variables[index];
                let step = growth * step * x[index].abs().max(0.05 * variable.typical);
                (pair[0][index], pair[1][index]) = (variable.clamp(x[index] - step), variable.clamp(x[index] + step));
            }
            let mut shapes = self.shapes_for(&xs, Purpose::Step)?;
            let weighed: Vec<Vec<f64>> = shapes.iter().zip(&xs).map(weigh).collect();
            let noise = self.rounding() * dot(&weighed[0], &weighed[0]).sqrt();
            let finite = |set: usize| if weighed[set].iter().all(|value| value.is_finite()) { set } else { 0 };
            let mut lost_in_noise = Vec::new();
            for (pair, &index) in open.iter().enumerate() {
                let (below, above) = (finite(2 * pair + 1), finite(2 * pair + 2));
                let rise: Vec<f64> =
                    weighed[above].iter().zip(&weighed[below]).map(|(above, below)| above - below).collect();
                let (size, run) = (dot(&rise, &rise).sqrt(), xs[above][index] - xs[below][index]);
                columns[index] = rise.iter().map(|rise| if size > 3.0 * noise { rise / run } else { 0.0 }).collect();
                lost_in_noise.extend((size < 300.0 * noise).then_some(index));
            }
            (centre, open) = (shapes.swap_remove(0), lost_in_noise);
            if open.is_empty() {
                break;
            }
        }
        for (column, variable) in columns.iter_mut().zip(&self.variables).filter(|(_, variable)| variable.is_linear()) {
            *column = self.linear_column(variable, &centre);
        }
        Ok(Linearised { x: x.into(), residuals: self.residuals_from(&centre, x)?, columns })
    }
}
