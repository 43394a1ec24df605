//! Options for one curve alone, whose names end in its number, as `sld[2]` does.

use super::FitOptions;
use crate::Result;
use crate::error::ensure;

/// The parameter's name, and the index of any curve.
pub(super) fn split(label: &str) -> (&str, Option<usize>) {
    let numbered = label.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    match numbered.and_then(|(name, number)| Some((name, number.trim().parse::<usize>().ok()?))) {
        Some((name, number)) => (name, Some(number.wrapping_sub(1))),
        None => (label, None),
    }
}

pub(super) fn label(name: &str, curve: Option<usize>) -> String {
    curve.map_or(name.into(), |curve| format!("{name}[{}]", curve.wrapping_add(1)))
}

/// A formula's names have no brackets.
pub(super) fn plain(text: &str) -> String {
    text.replace(['[', ']'], "_")
}

/// The label that [`plain`] made a name of.
pub(super) fn bracketed(name: &str) -> String {
    let numbered = name.strip_suffix('_').and_then(|name| name.rsplit_once('_'));
    numbered.map_or(name.into(), |(name, curve)| format!("{name}[{curve}]"))
}

fn names<T>(pairs: &[(String, T)]) -> impl Iterator<Item = &str> {
    pairs.iter().map(|(label, _)| label.as_str())
}

fn has_own<T>(pairs: &[(String, T)], name: &str, curve: usize) -> bool {
    names(pairs).any(|label| split(label) == (name, Some(curve)))
}

/// A curve's own entries, and the shared ones that it `takes` and has no entry of its own for.
fn narrowed<T: Clone>(pairs: &[(String, T)], curve: usize, takes: impl Fn(&str) -> bool) -> Vec<(String, T)> {
    let entry = |(label, value): &(String, T)| {
        let (name, own) = split(label);
        own.map_or(takes(name) && !has_own(pairs, name, curve), |own| own == curve)
            .then(|| (name.into(), value.clone()))
    };
    pairs.iter().filter_map(entry).collect()
}

impl FitOptions {
    /// Every name that is given something.
    pub(super) fn labels(&self) -> impl Iterator<Item = &str> {
        let free = names(&self.start).chain(names(&self.bounds)).chain(names(&self.priors));
        free.chain(names(&self.fixed)).chain(names(&self.constraints))
    }

    /// Whether a curve is told anything of its own about a parameter.
    pub(super) fn is_own(&self, name: &str, curve: usize) -> bool {
        self.labels().any(|label| split(label) == (name, Some(curve)))
    }

    pub(super) fn ensure_curves_exist(&self, count: usize) -> Result<()> {
        for label in self.labels() {
            let exists = split(label).1.is_none_or(|curve| curve < count);
            ensure!(exists, Value, "{label} names no curve: they are numbered from 1 to {count}");
        }
        let given = self.weights.len();
        ensure!(given == 0 || given == count, Value, "there are {given} weights for {count} data sets");
        for weight in &self.weights {
            ensure!(weight.is_normal() && *weight > 0.0, Value, "a data set's weight must be positive, not {weight}");
        }
        Ok(())
    }

    /// What holds for one curve, with no numbers in the names. What it is told itself wins over what is shared, and of
    /// that it gets only the names that it `has`.
    pub(super) fn for_curve(&self, curve: usize, has: impl Fn(&str) -> bool) -> Self {
        let is_settled = |name: &str| has_own(&self.fixed, name, curve) || has_own(&self.constraints, name, curve);
        let has_value =
            |name: &str| self.fixed.iter().any(|(label, value)| value.is_some() && split(label) == (name, Some(curve)));
        let may_vary = |name: &str| has(name) && !is_settled(name);
        let is_shared = |name: &str| has(name) && !self.is_own(name, curve);
        let mut own = Self {
            start: narrowed(&self.start, curve, |name| {
                has(name) && !has_value(name) && !has_own(&self.constraints, name, curve)
            }),
            bounds: narrowed(&self.bounds, curve, may_vary),
            priors: narrowed(&self.priors, curve, may_vary),
            fixed: narrowed(&self.fixed, curve, is_shared),
            constraints: narrowed(&self.constraints, curve, is_shared),
            ..self.clone()
        };
        own.separate.retain(|name| may_vary(name));
        // Where a curve frees what the others hold at a value, it starts there.
        for (name, value) in self.fixed.iter().filter(|(name, _)| may_vary(name) && self.is_own(name, curve)) {
            if !has_own(&self.start, name, curve) && !has_own(&self.priors, name, curve) {
                own.start.extend(value.clone().map(|value| (name.clone(), value)));
            }
        }
        own
    }
}
