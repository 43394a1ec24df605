//! Lists the points of a dispersity mesh that pass the cutoff, one at a time, so that a mesh of any size fits.
//!
//! The host does this in float64. So both precisions keep the same points, and the device never sees the others.

use super::composition::Form;
use super::definition::{FormFactor, Symmetry};
use super::dispersity::Points;
use super::{ParameterKind, Table, Values};
use crate::error::ensure;
use crate::{Result, Scalar};

const MAX_SIZE: f64 = 1e12;

/// How many numbers the shader reads for each point of a mesh, and for each set of values.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// The weight, the sizes, and in 2-D the directions of the particle's axes.
    pub row: usize,
    /// The counts, and then the parameters that are not sizes.
    pub header: usize,
}

impl Layout {
    /// A header's first row, its number of rows and its `radius_effective_mode`.
    pub const COUNTS: usize = 3;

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

pub(super) struct Mesh<'a> {
    form: &'a Form,
    values: &'a Values,
    sizes: Vec<Points>,
    /// In 2-D, the jitter of theta, phi and any psi.
    jitter: Vec<Points>,
    cutoff: f64,
}

impl<'a> Mesh<'a> {
    pub fn new(form: &'a Form, values: &'a Values, is_2d: bool, cutoff: f64) -> Result<Self> {
        let own = &form.program.table().parameters;
        let sizes = (0..own.len()).filter(|&place| own[place].kind == ParameterKind::Volume);
        let angles = if is_2d { form.program.form_factor().symmetry.angles().len() } else { 0 };
        let points = |place: usize| values.points(form.first + place);
        let sizes: Vec<_> = sizes.map(points).collect::<Result<_>>()?;
        let jitter: Vec<_> = (own.len()..own.len() + angles).map(points).collect::<Result<_>>()?;
        let size: f64 = sizes.iter().chain(&jitter).map(|points| points.values.len() as f64).product();
        ensure!(size <= MAX_SIZE, Limit, "the dispersity mesh has {size:e} points, but the limit is {MAX_SIZE:e}");
        Ok(Self { form, values, sizes, jitter, cutoff })
    }

    /// The model's own parameters, and then its angles.
    fn numbers(&self) -> &[f64] {
        &self.values.numbers()[self.form.first..]
    }

    /// What follows the first row and the number of rows in its header.
    pub fn fixed(&self) -> impl Iterator<Item = f64> {
        let mode = self.form.radius_mode.map_or(0.0, |place| self.values.numbers()[place]);
        let own = self.form.program.table().parameters.iter().zip(self.numbers());
        let fixed = own.filter(|(parameter, _)| parameter.kind != ParameterKind::Volume).map(|(_, &number)| number);
        [mode].into_iter().chain(fixed)
    }

    /// The greatest diameter and width at the corners of the mesh.
    pub fn extents(&self) -> Result<[f64; 2]> {
        let (table, mut greatest) = (self.form.program.table(), [0.0f64; 2]);
        let Some(formulas) = &self.form.program.form_factor().extents else { return Ok(greatest) };
        if self.sizes.iter().any(|points| points.values.is_empty()) {
            return Ok(greatest);
        }
        let named = table.parameters.iter().zip(self.numbers());
        let mut corner: Vec<(&str, Scalar)> = named.map(|(row, &number)| (&*row.name, number.into())).collect();
        let mut ends = Vec::new();
        let places = (0..corner.len()).filter(|&place| table.parameters[place].kind == ParameterKind::Volume);
        for (place, Points { values, .. }) in places.zip(&self.sizes) {
            let (low, high) = values.iter().fold((values[0], values[0]), |(low, high), &x| (low.min(x), high.max(x)));
            corner[place].1 = high.into();
            ends.extend((low < high).then_some((place, [high, low])));
        }
        for choice in 0..1u64 << ends.len() {
            for (bit, (place, pair)) in ends.iter().enumerate() {
                corner[*place].1 = pair[(choice >> bit) as usize & 1].into();
            }
            for (formula, greatest) in formulas.iter().zip(&mut greatest) {
                let extent = formula.evaluate(&corner)?.to_complex().norm();
                ensure!(extent.is_finite(), Value, "{}: `{formula}` is {extent} for these values", table.name);
                *greatest = greatest.max(extent);
            }
        }
        Ok(greatest)
    }

    pub fn for_each_row(&self, layout: Layout, visit: &mut dyn FnMut(&[f64]) -> Result<()>) -> Result<()> {
        let row = &mut vec![0.0; layout.row];
        let [thetas, phis, rest @ ..] = &self.jitter[..] else { return self.walk(0, 1.0, row, visit) };
        let steady = Points { values: vec![0.0], weights: vec![1.0] };
        let psis = rest.first().unwrap_or(&steady);
        let angles = &self.numbers()[self.form.program.table().parameters.len()..];
        let psi = if rest.is_empty() { 0.0 } else { angles[2] };
        let identity = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        let view = turned(identity, [(2, angles[1]), (1, angles[0]), (2, psi)]);
        for (theta, weight) in thetas.heavy(1.0, self.cutoff) {
            // Lines of latitude shrink towards the poles.
            for (phi, weight) in phis.heavy(weight * theta.to_radians().cos().abs(), self.cutoff) {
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
        weight: f64,
        row: &mut [f64],
        visit: &mut dyn FnMut(&[f64]) -> Result<()>,
    ) -> Result<()> {
        let Some(points) = self.sizes.get(axis) else {
            row[0] = weight;
            return if weight > self.cutoff { visit(row) } else { Ok(()) };
        };
        for (value, weight) in points.heavy(weight, self.cutoff) {
            row[1 + axis] = value;
            self.walk(axis + 1, weight, row, visit)?;
        }
        Ok(())
    }
}

impl Points {
    /// Multiplies the weights by `so_far`. No weight exceeds 1, so what is under the cutoff now stays there.
    fn heavy(&self, so_far: f64, cutoff: f64) -> impl Iterator<Item = (f64, f64)> {
        let pairs = self.values.iter().zip(&self.weights).map(move |(&value, weight)| (value, weight * so_far));
        pairs.filter(move |&(_, weight)| weight > cutoff)
    }
}
