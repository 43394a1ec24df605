//! Reads and checks a model: a table in TOML inside the file's first comment, and then WGSL functions.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use toml::de::{DeTable, Deserializer};

use super::external::Remote;
use super::spelling::unknown;
use super::translate::{Outline, ensure_no_slip};
use super::{Table, built_in_models, built_in_source};
use crate::error::{ensure, error, warn};
use crate::{DType, ElementwiseKernel, Error, Expr, Result, Scalar, text_file};

/// The newest format of model files.
const FORMAT: i64 = 1;
const MAX_BYTES: usize = 1 << 16;
const MAX_GAUSS_POINTS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Symmetry {
    Isotropic,
    Axial,
    Triaxial,
}

impl Symmetry {
    pub fn angles(self) -> &'static [&'static str] {
        match self {
            Self::Isotropic => &[],
            Self::Axial => &["theta", "phi"],
            Self::Triaxial => &["theta", "phi", "psi"],
        }
    }

    /// The components of q that a model's function takes.
    pub fn components(self) -> &'static [&'static str] {
        match self {
            Self::Isotropic => &["q"],
            Self::Axial => &["qab", "qc"],
            Self::Triaxial => &["qa", "qb", "qc"],
        }
    }
}

const SCATTERING_FUNCTIONS: [(&str, Symmetry); 6] = [
    ("Iq", Symmetry::Isotropic),
    ("Fq", Symmetry::Isotropic),
    ("Iqac", Symmetry::Axial),
    ("Fqac", Symmetry::Axial),
    ("Iqabc", Symmetry::Triaxial),
    ("Fqabc", Symmetry::Triaxial),
];

pub(super) struct FormFactor {
    pub function: &'static str,
    pub symmetry: Symmetry,
    pub outline: Outline,
    /// The diameter and the width of a model that states them, as an oriented one must.
    pub extents: Option<[Expr; 2]>,
}

impl FormFactor {
    pub fn has_amplitude(&self) -> bool {
        self.function.starts_with('F')
    }
}

pub(super) enum Body {
    Form(FormFactor),
    /// Its formula, unless it is remote.
    Structure(Option<ElementwiseKernel>),
}

pub(super) struct Definition {
    /// What errors call it: its path or its name.
    pub label: String,
    /// The user's whole text, whose lines errors count.
    pub text: String,
    pub table: Table,
    pub body: Body,
    /// Whether its text is that of a built-in model, whose fringes are known and whose peaks have tails.
    pub is_built_in: bool,
    /// What evaluates it, if the device doesn't run its text.
    pub remote: Option<Arc<Remote>>,
}

impl Definition {
    /// A built-in model or a file, and whether it is built in.
    pub fn load(name: &str) -> Result<(Self, bool)> {
        if let Some(text) = built_in_source(name) {
            return Ok((Self::parse(name, text)?, true));
        }
        if !name.contains(['.', '/', '\\']) && !Path::new(name).is_file() {
            return Err(unknown("model", name, built_in_models()));
        }
        let advice = "is a plugin of sasmodels, which only the Python package and the command can run";
        ensure!(!name.ends_with(".py"), Value, "{name} {advice}");
        let mut bytes = Vec::new();
        let read = std::fs::File::open(name).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
        read.map_err(|cause| error!(Io, "cannot read the model file {name}: {cause}"))?;
        ensure_short(&bytes).map_err(|error| error.during(name))?;
        Ok((Self::parse(name, &text_file::decode(&bytes))?, false))
    }

    pub fn parse(label: &str, text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let mut table = ensure_short(text).and_then(|()| read_table(text)).map_err(|error| error.during(label))?;
        if table.name.is_empty() {
            table.name = Path::new(label).file_stem().unwrap_or_default().to_string_lossy().into();
        }
        Self::checked(label, text, table)
    }

    pub fn new(source: &str, mut table: Table) -> Result<Self> {
        if table.name.is_empty() {
            table.name = "model".into();
        }
        Self::checked(&table.name.clone(), source, table)
    }

    fn checked(label: &str, text: &str, table: Table) -> Result<Self> {
        let body = ensure_short(text).and_then(|()| table.check()).and_then(|()| match &table.structure_factor {
            Some(formula) => structure_factor(text, &table, formula).map(|kernel| Body::Structure(Some(kernel))),
            None => form_factor(text, &table).map(Body::Form),
        });
        let (body, is_built_in) =
            (body.map_err(|error| error.during(label))?, built_in_source(&table.name) == Some(text));
        Ok(Self { label: label.into(), text: text.into(), body, table, is_built_in, remote: None })
    }
}

fn ensure_short(text: impl AsRef<[u8]>) -> Result<()> {
    ensure!(text.as_ref().len() <= MAX_BYTES, Value, "a model can have at most {MAX_BYTES} bytes");
    Ok(())
}

fn read_table(text: &str) -> Result<Table> {
    let head = text.trim_start().strip_prefix("/*").and_then(|rest| Some((text.len() - rest.len(), rest.find("*/")?)));
    let (start, length) =
        head.ok_or_else(|| error!(Format, "a model file must start with its table, in TOML between /* and */"))?;
    let blame = |mistake: toml::de::Error| {
        error!(Format, "{}", mistake.message()).at(text, start + mistake.span().map_or(0, |span| span.start))
    };
    let mut entries = DeTable::parse(&text[start..start + length]).map_err(blame)?;
    let format = entries.get_mut().remove("format");
    match format.and_then(|format| format.get_ref().as_integer()?.as_str().parse::<i64>().ok()) {
        Some(FORMAT) => Table::deserialize(Deserializer::from(entries)).map_err(blame),
        Some(newer) if newer > FORMAT => {
            Err(error!(Format, "the model has format {newer}, and this version of ndgpu reads only up to {FORMAT}"))
        }
        _ => Err(error!(Format, "the table must start with `format = {FORMAT}`")),
    }
}

/// Shows a mistake in one of the table's formulas at its line in the file, if it can be found there.
fn blame_formula(text: &str, key: &str, formula: &str, error: Error) -> Error {
    let start = text.find(key).and_then(|at| Some(at + text[at..].find(formula)?));
    match (start, error.place()) {
        (Some(start), Some((offset, cause))) => Error::new(error.kind(), cause).at(text, start + offset),
        _ => error.during(key),
    }
}

fn structure_factor(text: &str, table: &Table, formula: &str) -> Result<ElementwiseKernel> {
    ensure!(Outline::new(text).functions.is_empty(), Value, "a structure factor is a formula, and has no functions");
    table.check_structure_factor()?;
    let expr = Expr::parse(formula).map_err(|error| blame_formula(text, "structure_factor", formula, error))?;
    let known = || table.parameters.iter().map(|parameter| &*parameter.name).chain(["q"]);
    if let Some(name) = expr.variables().iter().find(|name| !known().any(|known| known == *name)) {
        return Err(unknown("name", name, known()).during("structure_factor"));
    }
    ElementwiseKernel::new([expr.astype(DType::F64)])
}

fn form_factor(text: &str, table: &Table) -> Result<FormFactor> {
    ensure_no_slip(text)?;
    let outline = Outline::new(text);
    let defines = |name: &str| outline.functions.contains(name);
    let found: Vec<_> = SCATTERING_FUNCTIONS.into_iter().filter(|(name, _)| defines(name)).collect();
    let [(function, symmetry)] = found[..] else {
        let (count, names) = (found.len(), SCATTERING_FUNCTIONS.map(|(name, _)| name).join(", "));
        return Err(error!(Value, "a model defines exactly one of the functions {names}, but this has {count}"));
    };
    ensure!(
        defines("radius_effective") != table.radius_effective_modes.is_empty(),
        Value,
        "the function radius_effective and the table's radius_effective_modes go together, but one is missing"
    );
    ensure!(defines("form_volume") || !defines("shell_volume"), Value, "a model with shell_volume needs form_volume");
    if let Some(count) = outline.gauss_rules.iter().find(|count| !(1..=MAX_GAUSS_POINTS).contains(count)) {
        return Err(error!(Limit, "there is no gauss{count}: a rule has 1 to {MAX_GAUSS_POINTS} points"));
    }
    if let Some(angle) = symmetry.angles().iter().find(|angle| table.position(angle).is_some()) {
        return Err(error!(Value, "leave out `{angle}`: an oriented model gets it by itself"));
    }

    let defaults: Vec<_> = table.parameters.iter().map(|row| (&*row.name, Scalar::from(row.default))).collect();
    let extent = |key: &str, formula: &str| {
        let checked = Expr::parse(formula).and_then(|expr| expr.evaluate(&defaults).map(|_| expr));
        checked.map_err(|error| blame_formula(text, key, formula, error))
    };
    let extents = match (symmetry, &table.diameter) {
        (Symmetry::Isotropic, None) => None,
        // It can do without one.
        (Symmetry::Isotropic, Some(diameter)) => match extent("diameter", diameter) {
            Ok(diameter) => Some([diameter.clone(), diameter]),
            Err(error) => {
                warn(&format!("the `diameter` of {:?} is not used: {error}", table.name));
                None
            }
        },
        (_, None) => return Err(error!(Value, "an oriented model needs a `diameter` in its table")),
        (_, Some(diameter)) => {
            Some([extent("diameter", diameter)?, extent("width", table.width.as_ref().unwrap_or(diameter))?])
        }
    };
    Ok(FormFactor { function, symmetry, outline, extents })
}
