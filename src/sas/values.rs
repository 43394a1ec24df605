//! The parameters of one call.

use std::sync::Arc;

use super::coverage::Fringes;
use super::dispersity::{Dispersity, MAX_POINTS, Points};
use super::spelling::unknown;
use super::{Distribution, Parameter, ParameterKind};
use crate::Result;
use crate::error::{ensure, error};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Setting {
    Width,
    Count,
    Sigmas,
    Distribution,
}

pub(super) const SETTINGS: [(&str, Setting); 4] = [
    ("_pd", Setting::Width),
    ("_pd_n", Setting::Count),
    ("_pd_nsigma", Setting::Sigmas),
    ("_pd_type", Setting::Distribution),
];

/// What a name can be [set](Values::set) to. Numbers, text and pairs of vectors convert with `into`.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// For a parameter `X`, and for `X_pd`, `X_pd_n` and `X_pd_nsigma`.
    Number(f64),
    /// For `X_pd_type`: the name of a [`Distribution`].
    Text(String),
    /// For `X`: values and their weights, in place of a formula. For an angle they are the jitter.
    Weighted(Vec<f64>, Vec<f64>),
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Distribution> for Value {
    fn from(distribution: Distribution) -> Self {
        distribution.name().into()
    }
}

impl From<(Vec<f64>, Vec<f64>)> for Value {
    fn from((values, weights): (Vec<f64>, Vec<f64>)) -> Self {
        Self::Weighted(values, weights)
    }
}

/// A value for each of a model's parameters, and their dispersity. [`Model::defaults`](super::Model::defaults)
/// makes one.
#[derive(Clone, Debug, PartialEq)]
pub struct Values {
    parameters: Arc<[Parameter]>,
    numbers: Vec<f64>,
    dispersities: Vec<Dispersity>,
    /// Which of the parameters are modes that have been set.
    chosen_modes: Vec<bool>,
}

impl Values {
    pub(super) fn new(parameters: Arc<[Parameter]>) -> Self {
        let numbers = parameters.iter().map(|parameter| parameter.default).collect();
        let count = parameters.len();
        Self { numbers, dispersities: vec![Dispersity::default(); count], chosen_modes: vec![false; count], parameters }
    }

    /// Sets a parameter `X`, or one of `X_pd` (the width), `X_pd_type` (at first `gaussian`), `X_pd_n` (the number of
    /// points) and `X_pd_nsigma` (their reach in widths). Unless the last two are set, each call chooses them.
    ///
    /// Setting `radius_effective` makes `radius_effective_mode` 0, unless that is set too.
    ///
    /// The error for an unknown name suggests the nearest one.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<&mut Self> {
        let (index, setting) = self.find(name)?;
        let (parameter, dispersity) = (&self.parameters[index], &mut self.dispersities[index]);
        match (setting, value.into()) {
            (Some(Setting::Distribution), Value::Text(text)) => dispersity.distribution = text.parse()?,
            (Some(Setting::Distribution), _) => return Err(error!(Value, "`{name}` must be a distribution's name")),
            (_, Value::Number(number)) if !number.is_finite() => {
                return Err(error!(Value, "`{name}` must be finite, not {number}"));
            }
            (None, Value::Number(number)) => {
                let (low, high) = parameter.limits;
                let is_valid =
                    parameter.kind != ParameterKind::Mode || number.fract() == 0.0 && parameter.allows(number);
                ensure!(is_valid, Value, "`{name}` must be a whole number from {low} to {high}, not {number}");
                self.numbers[index] = number;
                self.chosen_modes[index] = parameter.kind == ParameterKind::Mode;
                if let Some(mode) = radius_mode(&self.parameters, name).filter(|&mode| !self.chosen_modes[mode]) {
                    self.numbers[mode] = 0.0;
                }
                // An angle's own points are jitter about the number, but a size's would hide it.
                if parameter.kind == ParameterKind::Volume
                    && dispersity.given.take().is_some()
                    && dispersity.distribution == Distribution::Array
                {
                    dispersity.distribution = Dispersity::default().distribution;
                }
            }
            (Some(_), Value::Number(number)) if number < 0.0 => {
                return Err(error!(Value, "`{name}` can't be negative, but it is {number}"));
            }
            (Some(Setting::Width), Value::Number(number)) => dispersity.width = number,
            (Some(Setting::Sigmas), Value::Number(number)) => dispersity.sigmas = Some(number),
            (Some(Setting::Count), Value::Number(number)) => {
                let is_valid = number.fract() == 0.0 && number <= MAX_POINTS as f64;
                ensure!(is_valid, Value, "`{name}` must be a whole number up to {MAX_POINTS}, not {number}");
                dispersity.count = Some(number as usize);
            }
            (None, Value::Weighted(values, weights)) => {
                ensure_dispersible(parameter)?;
                dispersity.given = Some(Arc::new(Points::checked(name, values, weights)?));
                dispersity.distribution = Distribution::Array;
            }
            _ => return Err(error!(Value, "`{name}` must be a number")),
        }
        Ok(self)
    }

    /// Like [`set`](Self::set) for each pair, in any order: values and weights win over a `_pd_type`. No name may come
    /// twice.
    pub fn set_all(&mut self, named: impl IntoIterator<Item = (impl AsRef<str>, Value)>) -> Result<&mut Self> {
        let mut named: Vec<_> = named.into_iter().collect();
        named.sort_by_key(|(_, value)| matches!(value, Value::Weighted(..)));
        while !named.is_empty() {
            let (name, value) = named.remove(0);
            let name = name.as_ref();
            self.set(name, value)?;
            ensure!(named.iter().all(|(other, _)| other.as_ref() != name), Value, "{name} is given two values");
        }
        Ok(self)
    }

    /// The number that a parameter, or its `_pd`, `_pd_n` or `_pd_nsigma`, is set to. It is NaN for one that each
    /// call chooses.
    pub fn get(&self, name: &str) -> Result<f64> {
        let (index, setting) = self.find(name)?;
        let dispersity = &self.dispersities[index];
        match setting {
            None => Ok(self.numbers[index]),
            Some(Setting::Width) => Ok(dispersity.width),
            Some(Setting::Count) => Ok(dispersity.count.map_or(f64::NAN, |count| count as f64)),
            Some(Setting::Sigmas) => Ok(dispersity.sigmas.unwrap_or(f64::NAN)),
            Some(Setting::Distribution) => Err(error!(Value, "`{name}` is a distribution's name, not a number")),
        }
    }

    /// The `_pd_type` of a parameter.
    pub fn distribution(&self, parameter: &str) -> Result<Distribution> {
        let (index, _) = self.find(parameter)?;
        ensure_dispersible(&self.parameters[index])?;
        Ok(self.dispersities[index].distribution)
    }

    /// The values that a call would take for a parameter, or the jitter for an angle, and their weights. Without a
    /// `_pd_n` they are those for low q, and a call that reaches higher takes more.
    pub fn weighted(&self, parameter: &str) -> Result<(Vec<f64>, Vec<f64>)> {
        let (index, _) = self.find(parameter)?;
        ensure_dispersible(&self.parameters[index])?;
        self.points(index, Fringes::default()).map(|points| (points.values, points.weights))
    }

    /// Roughly how many points its mesh has, which tells how long a call may take.
    #[doc(hidden)]
    pub fn mesh_size(&self) -> usize {
        self.dispersities.iter().map(Dispersity::likely_points).fold(1, usize::saturating_mul)
    }

    /// The table that it has a value for each row of.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// Whether a name is a parameter's, or that of one of its settings.
    pub(super) fn knows(&self, name: &str) -> bool {
        self.position(name).is_some() || self.settings(name).next().is_some()
    }

    /// For a table that starts as this one does, or that this one starts with.
    pub(super) fn resized(mut self, parameters: Arc<[Parameter]>) -> Self {
        let count = parameters.len();
        self.numbers.extend(parameters.iter().skip(self.numbers.len()).map(|parameter| parameter.default));
        self.numbers.truncate(count);
        self.dispersities.resize(count, Dispersity::default());
        self.chosen_modes.resize(count, false);
        Self { parameters, ..self }
    }

    pub(super) fn numbers(&self) -> &[f64] {
        &self.numbers
    }

    pub(super) fn points(&self, index: usize, fringes: Fringes) -> Result<Points> {
        self.dispersities[index].points(&self.parameters[index], self.numbers[index], fringes)
    }

    pub(super) fn is_dispersed(&self, index: usize) -> bool {
        self.dispersities[index].likely_points() > 1
    }

    /// Whether the number of its points depends on q.
    pub(super) fn has_open_count(&self, index: usize) -> bool {
        self.is_dispersed(index) && self.dispersities[index].count.is_none()
    }

    /// Thins the distributions of the sizes to about so many points in all, for a rough intensity.
    pub(super) fn thin(&mut self, points: f64) {
        let sizes = (0..self.numbers.len()).filter(|&index| self.parameters[index].kind == ParameterKind::Volume);
        let sizes: Vec<usize> = sizes.filter(|&index| self.is_dispersed(index)).collect();
        let each = (points.powf(1.0 / sizes.len().max(1) as f64).round() as usize).max(2);
        for index in sizes {
            let dispersity = &mut self.dispersities[index];
            if dispersity.likely_points() > each {
                (dispersity.count, dispersity.sigmas) = (Some(each), None);
            }
        }
    }

    /// With three points for each size whose number is open. A peak that survives the whole distribution is in these
    /// too.
    pub(super) fn sketched(&self) -> Self {
        let mut sketch = self.clone();
        for index in (0..self.numbers.len()).filter(|&index| self.has_open_count(index)) {
            sketch.dispersities[index].count = Some(3);
        }
        sketch
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name == name)
    }

    fn settings(&self, name: &str) -> impl Iterator<Item = (usize, Setting)> {
        SETTINGS.into_iter().filter_map(|(suffix, setting)| Some((self.position(name.strip_suffix(suffix)?)?, setting)))
    }

    fn find(&self, name: &str) -> Result<(usize, Option<Setting>)> {
        if let Some(index) = self.position(name) {
            return Ok((index, None));
        }
        if let Some((index, setting)) = self.settings(name).next() {
            ensure_dispersible(&self.parameters[index])?;
            return Ok((index, Some(setting)));
        }
        let known = self.parameters.iter().flat_map(|Parameter { name, kind, .. }| {
            let suffixes = SETTINGS.iter().filter(|_| kind.can_be_dispersed()).map(|(suffix, _)| *suffix);
            [""].into_iter().chain(suffixes).map(move |suffix| format!("{name}{suffix}"))
        });
        Err(unknown("parameter", name, known))
    }
}

/// The index of the mode that decides whether this parameter is used, if it is a `radius_effective` that has one.
pub(super) fn radius_mode(parameters: &[Parameter], name: &str) -> Option<usize> {
    let is_its_mode = |row: &Parameter| row.kind == ParameterKind::Mode && row.name.strip_suffix("_mode") == Some(name);
    name.ends_with("radius_effective").then(|| parameters.iter().position(is_its_mode)).flatten()
}

fn ensure_dispersible(Parameter { name, kind, .. }: &Parameter) -> Result<()> {
    ensure!(kind.can_be_dispersed(), Value, "`{name}` can't be dispersed: only sizes and angles can");
    Ok(())
}
