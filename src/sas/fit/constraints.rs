//! Parameters that are formulas of others, within a curve or between curves.

use super::FitOptions;
use super::labels::{bracketed, label, plain, split};
use crate::error::{ensure, error};
use crate::sas::{Model, Parameter, Values};
use crate::{Expr, Result, Scalar};

/// A parameter of one curve.
type Place = (usize, String);

pub(super) struct Constraint {
    pub target: Place,
    pub formula: String,
    expr: Expr,
    /// What each of the expression's variables stands for.
    sources: Vec<Place>,
}

fn parse(name: &str, formula: &str) -> Result<Expr> {
    Expr::parse(&plain(formula)).map_err(|error| error.during(&format!("the constraint on {name}")))
}

/// The names in formulas that no model has, and that the options give a value or a range.
pub(super) fn new_parameters(models: &[Model], options: &FitOptions) -> Result<Vec<Parameter>> {
    let mut parameters: Vec<Parameter> = Vec::new();
    for (target, formula) in &options.constraints {
        for variable in parse(target, formula)?.variables().iter().map(|name| bracketed(name)) {
            let name = split(&variable).0;
            let is_known = models.iter().any(|model| model.defaults().knows(name));
            let is_given = options.labels().any(|label| split(label).0 == name);
            if is_given && !is_known && parameters.iter().all(|parameter| parameter.name != name) {
                parameters.push(Parameter::new(name, 1.0));
            }
        }
    }
    Ok(parameters)
}

/// From each curve's options, in an order in which none needs a later one.
pub(super) fn resolve(options: &[FitOptions], values: &[Values]) -> Result<Vec<Constraint>> {
    let mut open: Vec<Constraint> = Vec::new();
    for (curve, options) in options.iter().enumerate() {
        for (name, formula) in &options.constraints {
            let (expr, target) = (parse(name, formula)?, (curve, name.clone()));
            ensure!(open.iter().all(|other| other.target != target), Value, "{name} is given two constraints");
            let source = |variable: &String| {
                let variable = bracketed(variable);
                let (source, own) = split(&variable);
                let knows = |&curve: &usize| values[curve].knows(source);
                let owner = own.or([curve].into_iter().chain(0..values.len()).find(knows)).unwrap_or(curve);
                let count = values.len();
                ensure!(owner < count, Value, "{variable} names no curve: they are numbered from 1 to {count}");
                values[owner].get(source).map(|_| (owner, source.into()))
            };
            let sources = expr.variables().iter().map(source).collect::<Result<_>>();
            let sources = sources.map_err(|error| error.during(&format!("the constraint on {name}")))?;
            open.push(Constraint { target, formula: formula.clone(), expr, sources });
        }
    }
    let mut ordered = Vec::new();
    while let Some(Constraint { target: (curve, name), .. }) = open.first() {
        let is_ready = |own: &Constraint| open.iter().all(|other| !own.sources.contains(&other.target));
        let Some(next) = open.iter().position(is_ready) else {
            let name = label(name, (values.len() > 1).then_some(*curve));
            return Err(error!(Value, "the constraint on {name} leads round in a circle"));
        };
        ordered.push(open.remove(next));
    }
    Ok(ordered)
}

impl Constraint {
    pub fn reads(&self, curve: usize, name: &str) -> bool {
        self.sources.iter().any(|source| source.0 == curve && source.1 == name)
    }

    pub fn apply(&self, values: &mut [Values]) -> Result<()> {
        let names = self.expr.variables();
        let named = names.iter().zip(&self.sources).map(|(variable, (curve, name))| {
            values[*curve].get(name).map(|value| (variable.as_str(), Scalar::from(value)))
        });
        let value = self.expr.evaluate(&named.collect::<Result<Vec<_>>>()?)?.to_complex().re;
        values[self.target.0].set(&self.target.1, value).map(drop)
    }
}
