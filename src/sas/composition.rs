//! Sums of products of `P@S`, and the one parameter table that they share.

use std::path::Path;

use super::definition::Body;
use super::{Parameter, ParameterKind, Program};
use crate::Result;
use crate::error::{ensure, error};

/// The indices of the parameters that every model has.
pub(super) const SCALE: usize = 0;
pub(super) const BACKGROUND: usize = 1;

const OPERATORS: [char; 3] = ['+', '*', '@'];

/// Each has a letter for its prefix.
const MAX_FACTORS: usize = 26;

/// For each factor of each term, a model and what follows its `@`.
pub(super) type Sum = Vec<Vec<(Program, Option<Program>)>>;

/// Here and below, a number is a parameter's index in the shared table.
pub(super) struct Term {
    pub scale: Option<usize>,
    pub factors: Vec<Factor>,
}

/// It has one of the two, or both.
pub(super) struct Factor {
    pub form: Option<Form>,
    pub structure: Option<Structure>,
}

pub(super) struct Form {
    pub program: Program,
    /// Where its own parameters start. Its angles follow them.
    pub first: usize,
    pub beta_mode: Option<usize>,
    pub radius_mode: Option<usize>,
}

pub(super) struct Structure {
    pub program: Program,
    pub indices: Vec<usize>,
    /// The volume fraction, unless the form factor already multiplies by it.
    pub leading_fraction: Option<usize>,
}

pub(super) fn parse(expression: &str, load: impl Fn(&str) -> Result<Program>) -> Result<Sum> {
    let (mut sum, mut rest, mut operator, mut count) = (Sum::new(), expression, '+', 0);
    loop {
        let (name, after) = rest.split_at(name_length(rest));
        ensure!(!name.trim().is_empty(), Value, "a model's name is missing in {expression:?}");
        count += usize::from(operator != '@');
        ensure!(count <= MAX_FACTORS, Value, "a model can combine at most {MAX_FACTORS} others");
        let program = load(name.trim())?;
        match (operator, sum.last_mut()) {
            ('*', Some(term)) => term.push((program, None)),
            ('@', Some(term)) => match term.last_mut() {
                Some((_, structure @ None)) => *structure = Some(program),
                _ => {
                    return Err(error!(
                        Value,
                        "a form factor takes only one structure factor, unlike in {expression:?}"
                    ));
                }
            },
            _ => sum.push(vec![(program, None)]),
        }
        let Some(next) = after.chars().next() else { return Ok(sum) };
        (operator, rest) = (next, &after[1..]);
    }
}

/// The models that an expression names.
pub(super) fn names(expression: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(expression);
    std::iter::from_fn(move || {
        let (name, after) = rest.map(|text| text.split_at(name_length(text)))?;
        rest = after.get(1..);
        Some(name.trim())
    })
}

/// A name ends at an operator, unless that is part of the path of a file.
fn name_length(text: &str) -> usize {
    let ends: Vec<usize> = text.match_indices(OPERATORS).map(|(index, _)| index).chain([text.len()]).collect();
    let is_file = |&&end: &&usize| text[..end].contains(['.', '/', '\\']) && Path::new(text[..end].trim()).is_file();
    *ends[1..].iter().rfind(is_file).unwrap_or(&ends[0])
}

/// Names the parameters as sasmodels does.
pub(super) fn lay_out(sum: Sum) -> Result<(Vec<Parameter>, Vec<Term>)> {
    let is_mixture = sum.len() > 1 || sum[0].len() > 1;
    let is_lone_structure = !is_mixture && matches!(sum[0][0].0.definition().body, Body::Structure(_));
    let mut table = Rows::default();
    table.push(described("scale", 1.0, (0.0, f64::INFINITY), "A factor on the intensity, or the volume fraction"))?;
    let background = Parameter::new("background", if is_lone_structure { 0.0 } else { 0.001 });
    table.push(Parameter { units: "1/cm".into(), description: "A constant that is added".into(), ..background })?;

    // The factors of products get their letters first.
    let in_products: usize = sum.iter().map(Vec::len).filter(|&count| count > 1).sum();
    let (mut for_products, mut for_others) = ('A'..='Z', ('A'..='Z').skip(in_products));
    let (is_sum, mut terms) = (sum.len() > 1, Vec::new());
    for term in sum {
        let letters: String = match term.len() {
            1 => for_others.by_ref().take(1).collect(),
            count => for_products.by_ref().take(count).collect(),
        };
        table.prefix = format!("{letters}_");
        let scale = Parameter { description: "A factor on this term".into(), ..Parameter::new("scale", 1.0) };
        let scale = is_sum.then(|| table.push(scale)).transpose()?;
        let factor = |((first, second), letter)| {
            table.prefix = if is_mixture { format!("{letter}_") } else { String::new() };
            table.factor(first, second)
        };
        terms.push(Term { scale, factors: term.into_iter().zip(letters.chars()).map(factor).collect::<Result<_>>()? });
    }
    Ok((table.parameters, terms))
}

fn described(name: &str, default: f64, limits: (f64, f64), description: &str) -> Parameter {
    Parameter { limits, description: description.into(), ..Parameter::new(name, default) }
}

#[derive(Default)]
struct Rows {
    parameters: Vec<Parameter>,
    prefix: String,
}

impl Rows {
    fn push(&mut self, parameter: Parameter) -> Result<usize> {
        let name = format!("{}{}", self.prefix, parameter.name);
        let is_new = self.parameters.iter().all(|other| other.name != name);
        ensure!(is_new, Value, "the form factor and the structure factor both have a parameter named `{name}`");
        self.parameters.push(Parameter { name, ..parameter });
        Ok(self.parameters.len() - 1)
    }

    fn mode(&mut self, name: &str, default: f64, choices: &[&str]) -> Result<usize> {
        let listed: Vec<_> = choices.iter().enumerate().map(|(number, choice)| format!("{number}: {choice}")).collect();
        let mode = described(name, default, (0.0, (choices.len() - 1) as f64), &listed.join("; "));
        self.push(Parameter { kind: ParameterKind::Mode, ..mode })
    }

    fn factor(&mut self, program: Program, structure: Option<Program>) -> Result<Factor> {
        let table = program.table();
        let Body::Form(form_factor) = &program.definition().body else {
            ensure!(structure.is_none(), Value, "{:?} is a structure factor, so it belongs after the @", table.name);
            return Ok(Factor { form: None, structure: Some(self.structure(program, None)?) });
        };
        let first = self.parameters.len();
        table.parameters.iter().try_for_each(|parameter| self.push(parameter.clone()).map(drop))?;
        let meanings = [(180.0, "From the beam to the c axis"), (360.0, "About the beam"), (360.0, "About the c axis")];
        for (name, (limit, meaning)) in form_factor.symmetry.angles().iter().zip(meanings) {
            let angle = described(name, 60.0, (-limit, limit), meaning);
            self.push(Parameter { units: "degrees".into(), kind: ParameterKind::Orientation, ..angle })?;
        }
        let mut form = Form { program: program.clone(), first, beta_mode: None, radius_mode: None };
        let Some(structure) = structure else { return Ok(Factor { form: Some(form), structure: None }) };

        let (name, is_structure) = (&structure.table().name, matches!(structure.definition().body, Body::Structure(_)));
        ensure!(is_structure, Value, "{name:?} follows an @, but it is not a structure factor");
        let structure = self.structure(structure, table.position("volfraction").map(|index| first + index))?;
        if form_factor.has_amplitude() {
            form.beta_mode = Some(self.mode("structure_factor_mode", 0.0, &["P S", "the beta approximation"])?);
        }
        if !table.radius_effective_modes.is_empty() {
            let modes = table.radius_effective_modes.iter().map(String::as_str);
            let choices: Vec<_> = ["radius_effective as given"].into_iter().chain(modes).collect();
            form.radius_mode = Some(self.mode("radius_effective_mode", 1.0, &choices)?);
        }
        Ok(Factor { form: Some(form), structure: Some(structure) })
    }

    fn structure(&mut self, program: Program, shared_fraction: Option<usize>) -> Result<Structure> {
        let index = |parameter: &Parameter| match shared_fraction {
            Some(index) if parameter.name == "volfraction" => Ok(index),
            _ => self.push(parameter.clone()),
        };
        let indices: Vec<usize> = program.table().parameters.iter().map(index).collect::<Result<_>>()?;
        Ok(Structure { leading_fraction: shared_fraction.is_none().then(|| indices[1]), program, indices })
    }
}
