//! Models that another program evaluates, as the Python package does sasmodels' own.
//!
//! The host still chooses the points of the mesh and of q. So such a model is dispersed, smeared, combined and fitted
//! like any other.

use std::sync::Arc;

use serde::Deserialize;

use super::average::Sums;
use super::composition::Form;
use super::definition::{Body, Definition, FormFactor, Symmetry};
use super::input::Piece;
use super::mesh::{Layout, Mesh, Sampling};
use super::precision::download;
use super::spelling::unknown;
use super::translate::Outline;
use super::{Parameter, ParameterKind, Precision, Table, Values, built_in_models, built_in_source};
use crate::error::{ensure, error};
use crate::{Array, DType, Error, Result, s};

/// A point's weight, its `radius_effective_mode`, and the x and y components of its three axes.
const BEFORE_PARAMETERS: usize = 8;
/// So many numbers of a mesh are sent at once.
const BLOCK: usize = 1 << 21;

type Evaluate = Box<dyn Fn(&[f64]) -> Result<Vec<f64>> + Send + Sync>;

/// Another program's answer to a model's name.
#[doc(hidden)]
pub struct External {
    /// JSON: `{"model": {...}}`, or `{"unknown": {"known": [...], "advice": "..."}}`.
    pub description: String,
    /// It gets the numbers of axes of q, of q points and of meshes; each mesh's number of points; each axis of q; and
    /// each point, which ends with the parameters. For each mesh it gives the weighted sums of F² at each q, of F at
    /// each q, and of 1, the two volumes and the effective radius.
    pub evaluate: Evaluate,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Description {
    Model(Traits),
    Unknown { known: Vec<String>, advice: String },
}

#[derive(Deserialize)]
struct Traits {
    name: String,
    parameters: Vec<Parameter>,
    radius_effective_modes: Vec<String>,
    angles: usize,
    has_amplitude: bool,
    is_structure_factor: bool,
    /// Which of `shell_volume` and `valid` it has.
    functions: Vec<String>,
    may_hide_peaks: bool,
}

pub(super) struct Remote {
    evaluate: Evaluate,
    pub may_hide_peaks: bool,
}

/// Whether a name is neither built in nor that of a WGSL file.
pub(super) fn is_external(name: &str) -> bool {
    let is_path = name.contains(['.', '/', '\\']) || std::path::Path::new(name).is_file();
    name.ends_with(".py") || !is_path && built_in_source(name).is_none()
}

impl External {
    pub(super) fn define(self, label: &str) -> Result<Definition> {
        let description = serde_json::from_str(&self.description)
            .map_err(|cause| error!(Format, "the description of the model {label} is not understood: {cause}"))?;
        let mut traits = match description {
            Description::Model(traits) => traits,
            Description::Unknown { mut known, advice } => {
                known.retain(|name| built_in_source(name).is_none());
                let error = unknown("model", label, built_in_models().map(String::from).chain(known));
                return Err(Error::new(error.kind(), format!("{error}{advice}")));
            }
        };
        // JSON has no infinity.
        for limit in traits.parameters.iter_mut().flat_map(|Parameter { limits, .. }| [&mut limits.0, &mut limits.1]) {
            *limit *= if limit.abs() == f64::MAX { 2.0 } else { 1.0 };
        }
        let Traits { name, parameters, radius_effective_modes, angles, functions, .. } = traits;
        let table = Table { name, parameters, radius_effective_modes, ..Table::default() };
        let body = if traits.is_structure_factor {
            table.check_structure_factor().map_err(|error| error.during(label))?;
            Body::Structure(None)
        } else {
            let mut outline = Outline::new("");
            outline.functions.extend(functions);
            let symmetry = [Symmetry::Isotropic, Symmetry::Axial, Symmetry::Triaxial][angles.clamp(1, 3) - 1];
            let function = if traits.has_amplitude { "Fq" } else { "Iq" };
            Body::Form(FormFactor { function, symmetry, outline, extents: None })
        };
        let remote = Some(Arc::new(Remote { evaluate: self.evaluate, may_hide_peaks: traits.may_hide_peaks }));
        Ok(Definition { label: label.into(), text: String::new(), table, body, is_built_in: false, remote })
    }
}

impl Remote {
    /// Adds the sums of some meshes to their `totals`.
    fn add(&self, q: &[Vec<f64>], counts: &[f64], points: &[f64], totals: &mut [f64]) -> Result<()> {
        let sizes = [q.len(), q[0].len(), counts.len()].map(|size| size as f64);
        let sums = (self.evaluate)(&[&sizes, counts, &q.concat(), points].concat())?;
        let (count, wanted) = (sums.len(), totals.len());
        ensure!(count == wanted, Format, "the model gave {count} numbers in place of {wanted}");
        totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
        Ok(())
    }

    /// What [`Averager`](super::average::Averager) does for a model in WGSL.
    pub fn average(
        &self,
        form: &Form,
        piece: &Piece,
        sets: &[Values],
        sampling: Sampling,
        fineness: &[f64],
    ) -> Result<Sums> {
        let (table, q) = (form.program.table(), host_q(piece)?);
        let is_turned = piece.is_2d && form.program.form_factor().symmetry != Symmetry::Isotropic;
        let layout = Layout::new(table, form.program.form_factor(), is_turned);
        let sizes: Vec<usize> =
            (0..table.parameters.len()).filter(|&at| table.parameters[at].kind == ParameterKind::Volume).collect();
        let (count, columns) = (piece.count, 2 * piece.count + 4);
        let (mut totals, mut counts, mut points) = (vec![0.0; sets.len() * columns], vec![0.0; sets.len()], Vec::new());
        for (set, values) in sets.iter().enumerate() {
            let mut point = vec![0.0; BEFORE_PARAMETERS];
            point[1] = form.radius_mode.map_or(0.0, |index| values.numbers()[index]);
            point.extend(&values.numbers()[form.first..][..table.parameters.len()]);
            Mesh::new(form, values, is_turned, sampling, fineness)?.for_each_row(layout, &mut |row| {
                if points.len() >= BLOCK {
                    self.add(&q, &counts, &std::mem::take(&mut points), &mut totals)?;
                    counts.fill(0.0);
                }
                point[0] = row[0];
                sizes.iter().zip(&row[1..]).for_each(|(at, &size)| point[BEFORE_PARAMETERS + at] = size);
                match &row[1 + sizes.len()..] {
                    [x, y, _] => point[6..8].copy_from_slice(&[*x, *y]),
                    axes => point[2..2 + axes.len()].copy_from_slice(axes),
                }
                points.extend(&point);
                counts[set] += 1.0;
                Ok(())
            })?;
        }
        self.add(&q, &counts, &points, &mut totals)?;
        let totals = upload(piece, &totals, &[sets.len(), columns])?;
        let part = |first: usize, count: usize| totals.slice(s![.., first..first + count]);
        Ok(Sums {
            squares: part(0, count)?,
            amplitudes: part(count, count)?,
            weight: part(2 * count, 1)?,
            form: part(2 * count + 1, 1)?,
            shell: part(2 * count + 2, 1)?,
            radii: part(2 * count + 3, 1)?,
        })
    }

    /// A structure factor, from a row of the sets' values for each of its parameters.
    pub fn structure(&self, piece: &Piece, table: &Array) -> Result<Array> {
        let (sets, count, numbers) = (table.shape()[1], piece.count, table.to_vec::<f64>()?);
        let mut points = Vec::new();
        for set in 0..sets {
            points.extend([1.0].into_iter().chain([0.0; BEFORE_PARAMETERS - 1]));
            points.extend(numbers[set..].iter().step_by(sets));
        }
        let mut totals = vec![0.0; sets * (2 * count + 4)];
        self.add(&host_q(piece)?, &vec![1.0; sets], &points, &mut totals)?;
        upload(piece, &totals, &[sets, 2 * count + 4])?.slice(s![.., ..count])
    }
}

/// `[q]` or `[qx, qy]`.
fn host_q(piece: &Piece) -> Result<Vec<Vec<f64>>> {
    let rows = download(&piece.q)?;
    Ok(rows.chunks(piece.padded_count()).skip(piece.is_2d.into()).map(|row| row[..piece.count].to_vec()).collect())
}

fn upload(piece: &Piece, numbers: &[f64], shape: &[usize]) -> Result<Array> {
    let precision = if piece.q.dtype() == DType::F32 { Precision::Single } else { Precision::Double };
    precision.upload(piece.q.device(), numbers, shape)
}
