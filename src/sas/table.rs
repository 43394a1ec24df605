//! What a model says about itself, apart from its functions.

use serde::Deserialize;

use super::values::SETTINGS;
use crate::Result;
use crate::error::{ensure, error};

/// The part that a parameter plays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ParameterKind {
    /// Any other number.
    #[default]
    Plain,
    /// A scattering length density.
    Sld,
    /// A size, which can be dispersed. The width is a fraction of the value.
    Volume,
    /// An angle in degrees, which can jitter in 2-D. The width is in degrees.
    Orientation,
    /// A whole number that chooses a method, such as `radius_effective_mode`.
    Mode,
    /// A magnetisation or a polarisation, which matters only in 2-D.
    Magnetic,
}

impl ParameterKind {
    /// Its spelling in a model file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Sld => "sld",
            Self::Volume => "volume",
            Self::Orientation => "orientation",
            Self::Mode => "mode",
            Self::Magnetic => "magnetic",
        }
    }

    /// Whether such a parameter has `_pd` settings.
    pub(super) fn can_be_dispersed(self) -> bool {
        matches!(self, Self::Volume | Self::Orientation)
    }
}

impl std::str::FromStr for ParameterKind {
    type Err = crate::Error;

    fn from_str(text: &str) -> Result<Self> {
        let kinds = [Self::Plain, Self::Sld, Self::Volume, Self::Orientation, Self::Mode, Self::Magnetic];
        let found = kinds.into_iter().find(|kind| kind.name() == text);
        found.ok_or_else(|| super::spelling::unknown("kind of parameter", text, kinds.map(Self::name)))
    }
}

/// A row of a parameter table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    /// An ASCII letter, then letters, digits and `_`.
    pub name: String,
    /// For display only.
    #[serde(default)]
    pub units: String,
    /// The value where a call gives none.
    pub default: f64,
    /// The least and greatest values that make sense, which may be infinite. Distributions are cut off there.
    #[serde(default = "unlimited")]
    pub limits: (f64, f64),
    /// The part that it plays.
    #[serde(default)]
    pub kind: ParameterKind,
    /// For display only.
    #[serde(default)]
    pub description: String,
}

fn unlimited() -> (f64, f64) {
    (f64::NEG_INFINITY, f64::INFINITY)
}

impl Parameter {
    /// A plain parameter with no units, limits or description.
    pub fn new(name: &str, default: f64) -> Self {
        let (units, description) = Default::default();
        Self { name: name.into(), units, default, limits: unlimited(), kind: ParameterKind::Plain, description }
    }

    pub(super) fn allows(&self, value: f64) -> bool {
        (self.limits.0..=self.limits.1).contains(&value)
    }

    fn check(&self) -> Result<()> {
        let Self { name, default, limits: (low, high), kind, .. } = self;
        let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|symbol| symbol.is_ascii_alphanumeric() || symbol == '_');
        ensure!(is_plain, Value, "{name:?} is not a name: use an ASCII letter, then letters, digits and `_`");
        let is_taken = ["q", "scale", "background", "structure_factor_mode", "radius_effective_mode"]
            .contains(&&**name)
            || SETTINGS.iter().any(|(suffix, _)| name.ends_with(suffix));
        ensure!(!is_taken, Value, "the name `{name}` is taken by the evaluator; choose another");
        let is_inside = default.is_finite() && self.allows(*default);
        ensure!(is_inside, Value, "the default of `{name}`, {default}, is not within its limits, {low} to {high}");
        ensure!(
            *kind != ParameterKind::Orientation,
            Value,
            "leave out `{name}`: an oriented model gets theta, phi and psi by itself"
        );
        Ok(())
    }
}

/// The head of a model file: the parameters, and what the evaluator can't tell from the functions.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    /// What the model is called.
    pub name: String,
    /// For display only.
    pub description: String,
    /// Without `scale`, `background` and the angles, which the evaluator adds.
    pub parameters: Vec<Parameter>,
    /// What each mode of the function `radius_effective` means, from mode 1 on.
    pub radius_effective_modes: Vec<String>,
    /// An [`Expr`](crate::Expr) of the parameters that no distance within the particle exceeds. An oriented model
    /// needs one.
    pub diameter: Option<String>,
    /// The same for distances at right angles to the c axis. It saves work where they are much shorter.
    pub width: Option<String>,
    /// Whether a triaxial particle is its own mirror image along each axis, which saves three quarters of the work.
    pub mirror_symmetric: bool,
    /// An [`Expr`](crate::Expr) of `q` and the parameters. It makes the model a structure factor, with no functions.
    pub structure_factor: Option<String>,
}

impl Table {
    pub(super) fn check(&self) -> Result<()> {
        let count = self.parameters.len();
        ensure!(count <= 128, Limit, "there are {count} parameters, but the limit is 128");
        for (index, parameter) in self.parameters.iter().enumerate() {
            parameter.check()?;
            let name = &parameter.name;
            ensure!(self.position(name) == Some(index), Value, "there are two parameters named `{name}`");
        }
        Ok(())
    }

    pub(super) fn check_structure_factor(&self) -> Result<()> {
        let starts_well = self.position("radius_effective") == Some(0) && self.position("volfraction") == Some(1);
        ensure!(starts_well, Value, "a structure factor's first parameters must be radius_effective and volfraction");
        match self.parameters.iter().find(|parameter| parameter.kind.can_be_dispersed()) {
            Some(Parameter { name, .. }) => {
                Err(error!(Value, "`{name}` can't be of kind volume: a structure factor is not dispersed"))
            }
            None => Ok(()),
        }
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name == name)
    }
}
