//! The points of each data set that a fit uses, with a kernel for them.

use std::cell::RefCell;
use std::str::FromStr;

use super::FitOptions;
use crate::error::{ensure, error};
use crate::sas::adaptive::Grid;
use crate::sas::{DataSet, Kernel, Model, Resolution};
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
    pub kernel: Kernel,
    /// Where the smearing has evaluated the model so far.
    pub grid: RefCell<Grid>,
    /// How far each point is blurred along q.
    blurs: Vec<f64>,
}

pub(super) fn prepare(
    model: &Model,
    sets: &[DataSet],
    options: &FitOptions,
    warnings: &mut Vec<String>,
) -> Result<Vec<Measured>> {
    let (low, high) = (*options.q.start(), *options.q.end());
    ensure!(!options.q.is_empty(), Value, "the range of q, {low} to {high}, is empty");
    let mut curves = Vec::new();
    for (number, set) in (1..).zip(sets) {
        let name = if set.name.is_empty() { format!("data set {number}") } else { set.name.clone() };
        let curve = Measured::new(model, set, &name, options, warnings);
        curves.extend(curve.map_err(|error| error.during(&name))?);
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
    /// Of the points that are blurred by no more than this.
    pub fn largest_q_within(&self, blur: f64) -> f64 {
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
        for (column, values) in columns.chain([("intensity", &set.intensity)]) {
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
        let is_wanted = |&index: &usize| options.q.contains(&set.q[index].max(0.0));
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
        let kernel = model.make_kernel(&model.make_input(&[&q], resolution.as_ref())?)?;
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
            ..DataSet::default()
        };
        data.convert_intensity();
        Ok(Some(Self { data, smearing, kernel, grid: RefCell::default(), blurs }))
    }
}
