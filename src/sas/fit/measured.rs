//! The points of each data set that a fit uses, with a kernel for them.

use std::cell::RefCell;
use std::str::FromStr;

use super::FitOptions;
use super::labels::split;
use super::spin_echo::Transform;
use crate::error::{ensure, error};
use crate::sas::adaptive::Grid;
use crate::sas::kernel::Effort;
use crate::sas::{Accuracy, DataSet, Geometry, Kernel, Model, Resolution, Values};
use crate::{Error, Result};

/// Where a fit gets the instrument's resolution. It parses from `file`, `none`, `5%`, `slit=0.117` or `slit=0.1,0.002`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ResolutionChoice {
    /// Each data set's own, if it has one.
    #[default]
    File,
    /// No smearing.
    None,
    /// A Gaussian whose standard deviation is this fraction of q.
    Pinhole(f64),
    /// A slit's length and width, in 1/Å.
    Slit(f64, f64),
}

impl FromStr for ResolutionChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let size = |text: &str| text.trim().parse().ok().filter(|size: &f64| size.is_finite() && *size >= 0.0);
        let slit = |sizes: &str| {
            let (length, width) = sizes.split_once(',').unwrap_or((sizes, "0"));
            Some(Self::Slit(size(length)?, size(width)?))
        };
        let choice = match text.to_lowercase().as_str() {
            "file" => Some(Self::File),
            "none" => Some(Self::None),
            text => match text.strip_suffix('%') {
                Some(percent) => size(percent).map(|percent| Self::Pinhole(percent / 100.0)),
                None => text.strip_prefix("slit=").and_then(slit),
            },
        };
        let forms = "file, none, a dq/q such as 5%, or slit=LENGTH[,WIDTH]";
        choice.ok_or_else(|| error!(Value, "the resolution is {forms}, not {text:?}"))
    }
}

pub(super) struct Measured {
    /// Only the points that count, and no resolution.
    pub data: DataSet,
    /// `pinhole`, `slit` or `none`.
    pub smearing: &'static str,
    /// The factor on its χ².
    pub weight: f64,
    pub kernel: Kernel,
    /// For a search, where the smearing has no rough form.
    sharp: Option<Kernel>,
    transform: Option<Transform>,
    /// Where the smearing has evaluated the model so far.
    pub grid: RefCell<Grid>,
    /// How far each point is blurred along q.
    blurs: Vec<f64>,
}

pub(super) fn prepare(
    models: &[Model],
    sets: &[DataSet],
    options: &FitOptions,
    warnings: &mut Vec<String>,
) -> Result<Vec<Measured>> {
    let (low, high) = (*options.q.start(), *options.q.end());
    ensure!(!options.q.is_empty(), Value, "the range of q, {low} to {high}, is empty");
    let (given, count) = (models.len(), sets.len());
    ensure!(given == 1 || given == count, Value, "there are {given} models for {count} data sets");
    options.ensure_curves_exist(count)?;
    let has_numbers = options.labels().any(|label| split(label).1.is_some())
        || options.constraints.iter().any(|(_, formula)| formula.contains('['));
    let mut curves = Vec::new();
    for (index, (set, model)) in sets.iter().zip(models.iter().cycle()).enumerate() {
        let name = if set.name.is_empty() { format!("data set {}", index + 1) } else { set.name.clone() };
        let curve = Measured::new(model, set, &name, options, warnings).map_err(|error| error.during(&name))?;
        // The curves after it would get other numbers.
        ensure!(curve.is_some() || !has_numbers, Value, "{name} has no usable point with q from {low} to {high} 1/Å");
        curves.extend(curve.map(|curve| Measured { weight: options.weights.get(index).map_or(1.0, |w| *w), ..curve }));
    }
    let Some(first) = curves.first().map(|curve| &curve.data) else {
        return Err(error!(Value, "there is no usable point with q from {low} to {high} 1/Å"));
    };
    for Measured { data, .. } in &curves {
        let (a, b) = (&first.name, &data.name);
        ensure!(
            data.error.is_some() == first.error.is_some(),
            Value,
            "{a} and {b} cannot be fitted jointly, since only one has errors to weigh it by"
        );
        let (unit, other) = (&first.intensity_unit, &data.intensity_unit);
        if unit != other
            && !unit.is_empty()
            && !other.is_empty()
            && !options.separate.iter().any(|name| name == "scale")
            && !(0..curves.len()).any(|curve| options.is_own("scale", curve))
            && !curves.iter().any(Measured::is_spin_echo)
        {
            warnings.push(format!("{a} is in {unit} and {b} in {other}, but they share one scale"));
        }
    }
    if first.error.is_none() {
        warnings.push(
            "the data has no errors, so all points weigh the same, and their scatter sets the parameters' errors"
                .into(),
        );
    }
    Ok(curves)
}

impl Measured {
    pub fn is_spin_echo(&self) -> bool {
        self.transform.is_some()
    }

    /// The q that a point tells most about.
    pub fn q(&self, index: usize) -> f64 {
        if self.is_spin_echo() { self.data.q[index].recip() } else { self.data.q[index] }
    }

    /// A row for each set, with a scale of 1 and no background.
    pub fn shapes(&self, sets: &[Values], cutoff: f64, effort: Effort, grid: Option<&mut Grid>) -> Result<Vec<f64>> {
        let kernel = self.sharp.as_ref().filter(|_| effort == Effort::Rough).unwrap_or(&self.kernel);
        let rows = kernel.shapes(sets, cutoff, effort, grid)?;
        Ok(match &self.transform {
            Some(transform) => transform.apply(&rows),
            None => rows,
        })
    }

    /// Of the points that are blurred by no more than this.
    pub fn largest_q_within(&self, blur: f64) -> f64 {
        if self.is_spin_echo() {
            return blur;
        }
        self.data.q.iter().zip(&self.blurs).rfind(|(_, own)| **own <= blur).map_or(0.0, |(&q, _)| q)
    }

    fn new(
        model: &Model,
        set: &DataSet,
        name: &str,
        options: &FitOptions,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Self>> {
        let optional = [
            ("error", &set.error),
            ("dq", &set.dq),
            ("slit_length", &set.slit_length),
            ("slit_width", &set.slit_width),
        ];
        let columns = optional.iter().filter_map(|(column, values)| Some((*column, values.as_ref()?)));
        let further = match &set.geometry {
            Geometry::Curve => Vec::new(),
            Geometry::Detector { qx, qy, dq_perp } => {
                [("qx", qx), ("qy", qy)].into_iter().chain(dq_perp.iter().map(|dq| ("dq_perp", dq))).collect()
            }
            Geometry::SpinEcho { wavelength, .. } => vec![("wavelength", wavelength)],
        };
        for (column, values) in columns.chain([("intensity", &set.intensity)]).chain(further) {
            ensure!(
                values.len() == set.q.len(),
                Shape,
                "q has {} values, but {column} has {}",
                set.q.len(),
                values.len()
            );
        }
        let is_usable = |&index: &usize| {
            let positive = [set.q[index], set.error.as_ref().map_or(1.0, |error| error[index])];
            set.intensity[index].is_finite() && positive.iter().all(|value| value.is_normal() && *value > 0.0)
        };
        let is_spin_echo = matches!(set.geometry, Geometry::SpinEcho { .. });
        let is_wanted = |&index: &usize| is_spin_echo || options.q.contains(&set.q[index].max(0.0));
        let (mut indices, unusable): (Vec<_>, Vec<_>) = (0..set.q.len()).filter(is_wanted).partition(is_usable);
        if let Some(&first) = unusable.first() {
            let (count, q) = (unusable.len(), set.q[first]);
            warnings.push(format!(
                "{name}: q or dI is not positive, or I not finite, at {count} of the points, which are left out \
                 (the first has q = {q})"
            ));
        }
        if indices.is_empty() {
            warnings.push(format!("{name} has no usable point in the range of q, and is left out"));
            return Ok(None);
        }
        indices.sort_by(|&a, &b| set.q[a].total_cmp(&set.q[b]));
        let pick = |values: &Vec<f64>| indices.iter().map(|&index| values[index]).collect::<Vec<_>>();
        let or_zero = |values: &Option<Vec<f64>>| values.as_ref().map_or(vec![0.0], pick);

        let q = pick(&set.q);
        let resolution = match options.resolution {
            _ if is_spin_echo => None,
            ResolutionChoice::None => None,
            ResolutionChoice::Pinhole(fraction) => {
                Some(Resolution::Pinhole { dq: q.iter().map(|q| fraction * q).collect() })
            }
            ResolutionChoice::Slit(length, width) => {
                Some(Resolution::Slit { length: vec![length], width: vec![width] })
            }
            ResolutionChoice::File if set.slit_length.is_some() || set.slit_width.is_some() => {
                warnings
                    .extend(set.dq.as_ref().map(|_| format!("{name} has both a slit and dq; only the slit is used")));
                Some(Resolution::Slit { length: or_zero(&set.slit_length), width: or_zero(&set.slit_width) })
            }
            ResolutionChoice::File => set.dq.as_ref().map(|dq| Resolution::Pinhole { dq: pick(dq) }),
        };
        let smearing = match resolution {
            None => "none",
            Some(Resolution::Slit { .. }) => "slit",
            Some(_) => "pinhole",
        };
        let kernel_at = |q: &[&[f64]], resolution| model.make_kernel(&model.make_input(q, resolution)?);
        let (mut sharp, mut transform) = (None, None);
        let (kernel, geometry) = match &set.geometry {
            Geometry::Curve => (kernel_at(&[&q], resolution.as_ref())?, Geometry::Curve),
            Geometry::Detector { qx, qy, dq_perp } => {
                let (qx, qy) = (pick(qx), pick(qy));
                let across = dq_perp.as_ref().filter(|_| options.resolution == ResolutionChoice::File).map(pick);
                let resolution = resolution.clone().map(|resolution| on_detector(resolution, across));
                sharp = resolution.as_ref().map(|_| kernel_at(&[&qx, &qy], None)).transpose()?;
                let kernel = model.make_kernel(&model.make_input(&[&qx, &qy], resolution.as_ref())?)?;
                (kernel, Geometry::Detector { qx, qy, dq_perp: None })
            }
            Geometry::SpinEcho { wavelength, acceptance } => {
                let (wavelength, acceptance) = (pick(wavelength), *acceptance);
                let nodes = &transform.insert(Transform::new(&q, &wavelength, acceptance)?).q;
                (kernel_at(&[nodes], None)?, Geometry::SpinEcho { wavelength, acceptance })
            }
        };
        let blurs = match &resolution {
            Some(Resolution::Pinhole { dq }) => dq.clone(),
            _ => vec![0.0; q.len()],
        };
        let mut data = DataSet {
            name: name.into(),
            q,
            intensity: pick(&set.intensity),
            intensity_unit: set.intensity_unit.clone(),
            error: set.error.as_ref().map(pick),
            geometry,
            ..DataSet::default()
        };
        data.convert_intensity();
        Ok(Some(Self { data, smearing, weight: 1.0, kernel, sharp, transform, grid: RefCell::default(), blurs }))
    }
}

/// A slit stays as it is, for the input to refuse.
fn on_detector(resolution: Resolution, across: Option<Vec<f64>>) -> Resolution {
    let Resolution::Pinhole { dq } = resolution else { return resolution };
    let dq_perp = across.unwrap_or_else(|| dq.clone());
    Resolution::Pinhole2d { dq_par: dq, dq_perp, accuracy: Accuracy::Converged, nsigma: 3.0 }
}
