//! Lists the points of a dispersity mesh that pass the cutoff, one at a time, so that a mesh of any size fits.
//!
//! The host does this in float64. So both precisions keep the same points, and the device never sees the others.

use super::composition::Form;
use super::coverage::Fringes;
use super::definition::{FormFactor, Symmetry};
use super::dispersity::Points;
use super::{ParameterKind, Table, Values};
use crate::error::ensure;
use crate::{Expr, Result, Scalar};

const MAX_SIZE: f64 = 1e12;

/// What decides a mesh, besides the values.
#[derive(Clone, Copy)]
pub(super) struct Sampling {
    pub cutoff: f64,
    /// Of the whole input, so that all its points share one mesh.
    pub largest_q: f64,
}

/// How many numbers the shader reads for each point of a mesh, and for each set of values.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// The weight, the sizes, and in 2-D the directions of the particle's axes.
    pub row: usize,
    /// The counts, and then the parameters that are not sizes.
    pub header: usize,
}

impl Layout {
    /// A header's first row, its number of rows, its `radius_effective_mode` and its factor on amplitudes.
    pub const COUNTS: usize = 4;

    pub fn new(table: &Table, form: &FormFactor, is_2d: bool) -> Self {
        let sizes = table.parameters.iter().filter(|parameter| parameter.kind == ParameterKind::Volume).count();
        let directions = match (form.symmetry, is_2d) {
            (Symmetry::Axial, true) => 3,
            (Symmetry::Triaxial, true) => 6,
            _ => 0,
        };
        Self { row: 1 + sizes + directions, header: Self::COUNTS + table.parameters.len() - sizes }
    }
}

/// A right-handed active rotation, by rows.
type Rotation = [[f64; 3]; 3];

/// The product of turns by so many degrees about the axes 0, 1 or 2, after `rotation` in the order written.
fn turned(mut rotation: Rotation, turns: [(usize, f64); 3]) -> Rotation {
    for (axis, degrees) in turns {
        let ((sine, cosine), from, to) = (degrees.to_radians().sin_cos(), (axis + 1) % 3, (axis + 2) % 3);
        for row in &mut rotation {
            (row[from], row[to]) = (cosine * row[from] + sine * row[to], cosine * row[to] - sine * row[from]);
        }
    }
    rotation
}

/// The model's own parameters by name, for the formulas of its table.
fn named<'a>(form: &'a Form, values: &Values) -> Vec<(&'a str, Scalar)> {
    let own = form.program.table().parameters.iter().zip(&values.numbers()[form.first..]);
    own.map(|(row, &number)| (&*row.name, number.into())).collect()
}

fn size_indices(form: &Form) -> impl Iterator<Item = usize> {
    let own = &form.program.table().parameters;
    (0..own.len()).filter(|&index| own[index].kind == ParameterKind::Volume)
}

fn extent(form: &Form, formula: &Expr, named: &[(&str, Scalar)]) -> Result<f64> {
    let extent = formula.evaluate(named)?.to_complex().norm();
    ensure!(extent.is_finite(), Value, "{}: `{formula}` is {extent} for these values", form.program.table().name);
    Ok(extent)
}

/// How fast the `diameter` grows with one of the sizes: 2 for a radius, and 1 for a length.
fn growth(form: &Form, values: &Values, index: usize) -> Result<Option<f64>> {
    let Some([diameter, _]) = &form.program.form_factor().extents else { return Ok(None) };
    let mut named = named(form, values);
    // Where it dwarfs the others, it alone sets the diameter.
    let large = 1e3 * extent(form, diameter, &named)?.max(1.0);
    named[index].1 = large.into();
    let growth = extent(form, diameter, &named)? / large;
    // A formula that leaves the size out says nothing of it.
    Ok((growth >= 0.5).then_some(growth))
}

/// The indices of the sizes whose points are chosen by a guess, or without regard to where `valid` ends them.
pub(super) fn unsure_sizes(form: &Form, sets: &[Values]) -> Result<Vec<usize>> {
    let (has_edges, mut indices) = (form.program.form_factor().outline.functions.contains("valid"), Vec::new());
    for index in size_indices(form).filter(|_| !form.program.definition().is_built_in) {
        for values in sets.iter().filter(|values| values.has_open_count(form.first + index)) {
            if has_edges || growth(form, values, index)?.is_none() {
                indices.push(index);
                break;
            }
        }
    }
    Ok(indices)
}

/// For a curve, a distance whose fringes are likely to be strong, and one that an isotropic model states. Averages over
/// orientation and size leave only faint fringes of the diameter.
pub(super) fn distances(form: &Form, values: &Values) -> Result<(f64, f64)> {
    let form_factor = form.program.form_factor();
    let sizes = size_indices(form).map(|index| form.first + index).filter(|&index| !values.is_dispersed(index));
    let sizes = sizes.map(|index| 2.0 * values.numbers()[index].abs());
    Ok(match (form_factor.symmetry, &form_factor.extents) {
        (Symmetry::Isotropic, Some([diameter, _])) => (0.0, extent(form, diameter, &named(form, values))?),
        (Symmetry::Isotropic, None) => (sizes.sum(), 0.0),
        _ => (sizes.reduce(f64::min).unwrap_or(0.0), 0.0),
    })
}

/// The weight of a point of the mesh, and the part of it that the cutoff judges.
#[derive(Clone, Copy)]
struct Weight {
    whole: f64,
    judged: f64,
}

pub(super) struct Mesh<'a> {
    form: &'a Form,
    values: &'a Values,
    sizes: Vec<Points>,
    /// In 2-D, the jitter of theta, phi and any psi.
    jitter: Vec<Points>,
    cutoff: f64,
}

impl<'a> Mesh<'a> {
    /// The `fineness` multiplies the number of points that are chosen for each of the model's own parameters.
    pub fn new(form: &'a Form, values: &'a Values, is_2d: bool, sampling: Sampling, fineness: &[f64]) -> Result<Self> {
        let mut mesh = Self { form, values, sizes: Vec::new(), jitter: Vec::new(), cutoff: sampling.cutoff };
        for index in size_indices(form) {
            mesh.sizes.push(Self::size_points(form, values, index, is_2d, sampling, fineness[index])?);
        }
        let first = form.first + form.program.table().parameters.len();
        for index in first..first + if is_2d { form.program.form_factor().symmetry.angles().len() } else { 0 } {
            let diameter = if values.has_open_count(index) { mesh.diameter()? } else { 0.0 };
            let fringes = Fringes { frequency: (diameter * sampling.largest_q).to_radians(), ..Fringes::default() };
            mesh.jitter.push(values.points(index, fringes)?);
        }
        let size: f64 = mesh.sizes.iter().chain(&mesh.jitter).map(|points| points.values.len() as f64).product();
        ensure!(size <= MAX_SIZE, Limit, "the dispersity mesh has {size:e} points, but the limit is {MAX_SIZE:e}");
        Ok(mesh)
    }

    pub fn size_points(
        form: &Form,
        values: &Values,
        index: usize,
        is_2d: bool,
        sampling: Sampling,
        fineness: f64,
    ) -> Result<Points> {
        // Porod's law gives the area, but a face that is turned to a pixel gives the square of its own.
        let power = if is_2d { 4.0 } else { 2.0 };
        let growth = if values.has_open_count(form.first + index) { growth(form, values, index)? } else { None };
        let frequency = growth.unwrap_or(2.0) * sampling.largest_q;
        values.points(form.first + index, Fringes { frequency, power, surplus: fineness - 1.0 })
    }

    /// The model's own parameters, and then its angles.
    fn numbers(&self) -> &[f64] {
        &self.values.numbers()[self.form.first..]
    }

    /// What follows the first row and the number of rows in its header.
    pub fn fixed(&self) -> impl Iterator<Item = f64> {
        let mode = self.form.radius_mode.map_or(0.0, |index| self.values.numbers()[index]);
        let own = self.form.program.table().parameters.iter().zip(self.numbers());
        let fixed = own.filter(|(parameter, _)| parameter.kind != ParameterKind::Volume).map(|(_, &number)| number);
        [mode, self.amplitude_factor()].into_iter().chain(fixed)
    }

    /// F² overflows float32 from a radius of 4e6 Å, which a distribution's tail can reach. So the shader shrinks the
    /// amplitudes of such a mesh by a power of two, and the volumes that divide F² by its square.
    fn amplitude_factor(&self) -> f64 {
        let is_large = self.sizes.iter().flat_map(|points| &points.values).any(|size| size.abs() > 1e6);
        if is_large && self.form.program.form_factor().has_amplitude() { 0.5f64.powi(24) } else { 1.0 }
    }

    /// A model that states none is taken to span twice all its lengths.
    fn diameter(&self) -> Result<f64> {
        if self.form.program.form_factor().extents.is_some() {
            return Ok(self.extents()?[0]);
        }
        let own = self.form.program.table().parameters.iter().zip(self.numbers());
        let others = own.filter(|(row, _)| row.kind == ParameterKind::Plain && row.units == "Ang");
        let sizes = self.sizes.iter().map(|points| points.values.iter().fold(0.0, |most, size| size.abs().max(most)));
        Ok(2.0 * sizes.chain(others.map(|(_, length)| length.abs())).sum::<f64>())
    }

    /// The greatest diameter and width at the corners of the mesh.
    pub fn extents(&self) -> Result<[f64; 2]> {
        let mut greatest = [0.0f64; 2];
        let Some(formulas) = &self.form.program.form_factor().extents else { return Ok(greatest) };
        if self.sizes.iter().any(|points| points.values.is_empty()) {
            return Ok(greatest);
        }
        let (mut corner, mut ends) = (named(self.form, self.values), Vec::new());
        for (index, Points { values, .. }) in size_indices(self.form).zip(&self.sizes) {
            let (low, high) = values.iter().fold((values[0], values[0]), |(low, high), &x| (low.min(x), high.max(x)));
            corner[index].1 = high.into();
            ends.extend((low < high).then_some((index, [high, low])));
        }
        for choice in 0..1u64 << ends.len() {
            for (bit, (index, pair)) in ends.iter().enumerate() {
                corner[*index].1 = pair[(choice >> bit) as usize & 1].into();
            }
            for (formula, greatest) in formulas.iter().zip(&mut greatest) {
                *greatest = greatest.max(extent(self.form, formula, &corner)?);
            }
        }
        Ok(greatest)
    }

    pub fn for_each_row(&self, layout: Layout, visit: &mut dyn FnMut(&[f64]) -> Result<()>) -> Result<()> {
        let row = &mut vec![0.0; layout.row];
        let one = Weight { whole: 1.0, judged: 1.0 };
        let [thetas, phis, rest @ ..] = &self.jitter[..] else { return self.walk(0, one, row, visit) };
        let steady = Points::single(0.0);
        let psis = rest.first().unwrap_or(&steady);
        let angles = &self.numbers()[self.form.program.table().parameters.len()..];
        let psi = if rest.is_empty() { 0.0 } else { angles[2] };
        let identity = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        let view = turned(identity, [(2, angles[1]), (1, angles[0]), (2, psi)]);
        for (theta, weight) in thetas.heavy(one, self.cutoff) {
            // Lines of latitude shrink towards the poles.
            for (phi, weight) in phis.heavy(thetas.scale(weight, theta.to_radians().cos().abs()), self.cutoff) {
                for (psi, weight) in psis.heavy(weight, self.cutoff) {
                    let [x, y, z] = turned(view, [(0, phi), (1, theta), (2, psi)]);
                    let directions = &mut row[1 + self.sizes.len()..];
                    match rest {
                        [] => directions.copy_from_slice(&[x[2], y[2], z[2]]),
                        _ => directions.copy_from_slice(&[x[0], y[0], x[1], y[1], x[2], y[2]]),
                    }
                    self.walk(0, weight, row, visit)?;
                }
            }
        }
        Ok(())
    }

    fn walk(
        &self,
        axis: usize,
        weight: Weight,
        row: &mut [f64],
        visit: &mut dyn FnMut(&[f64]) -> Result<()>,
    ) -> Result<()> {
        let Some(points) = self.sizes.get(axis) else {
            row[0] = weight.whole;
            return if weight.judged > self.cutoff { visit(row) } else { Ok(()) };
        };
        for (value, weight) in points.heavy(weight, self.cutoff) {
            row[1 + axis] = value;
            self.walk(axis + 1, weight, row, visit)?;
        }
        Ok(())
    }
}

impl Points {
    /// The cutoff spares converged points. They may be so many that all are light, and the lightest are the largest.
    fn scale(&self, weight: Weight, factor: f64) -> Weight {
        Weight { whole: weight.whole * factor, judged: weight.judged * if self.is_converged { 1.0 } else { factor } }
    }

    /// Multiplies the weights by `so_far`. No weight exceeds 1, so what is under the cutoff now stays there.
    fn heavy(&self, so_far: Weight, cutoff: f64) -> impl Iterator<Item = (f64, Weight)> {
        let pairs = self.values.iter().zip(&self.weights).map(move |(&x, &weight)| (x, self.scale(so_far, weight)));
        pairs.filter(move |&(_, weight)| weight.judged > cutoff)
    }
}
