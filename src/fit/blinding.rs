//! Blind parameters. A fit works with the true values, and all that it shows has a hidden offset.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::parameter::{Settings, Source, independent};
use super::{FitResult, Parameter};
use crate::{Error, Result};

#[derive(Clone, Serialize, Deserialize)]
pub struct Blinding {
    key: String,
    scale: f64,
}

/// What a result keeps of a blinding: enough to undo it with the key, and not without.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seal {
    scale: f64,
    check: u32,
}

/// A result with its true values, which `Debug` leaves out.
#[derive(Clone)]
pub struct Hidden(pub Arc<FitResult>);

impl fmt::Debug for Hidden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Hidden")
    }
}

/// FNV-1a, mixed. Saved files depend on it, so it never changes.
fn hash(purpose: &str, key: &str, name: &str) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    super::mixed([purpose, key, name].join("\0").bytes().fold(0xcbf2_9ce4_8422_2325, step), 0)
}

impl Blinding {
    /// From a half to one scale, of either sign, so that it is never small by chance.
    pub fn offset(&self, name: &str) -> f64 {
        let uniform = (hash("offset", &self.key, name) >> 11) as f64 / (1u64 << 53) as f64;
        self.scale * if uniform < 0.5 { uniform - 1.0 } else { uniform }
    }

    pub fn seal(&self, name: &str) -> Seal {
        Seal { scale: self.scale, check: hash("check", &self.key, name) as u32 }
    }
}

impl Settings {
    /// What is added to the value when it is shown.
    pub(super) fn offset(&self, name: &str) -> f64 {
        self.blinding.as_ref().filter(|_| self.is_secret).map_or(-0.0, |blinding| blinding.offset(name))
    }
}

impl Parameter {
    /// Hides what fits find for it behind an offset, of up to `scale`, that follows from `key` and its name.
    pub fn blind(&self, key: &str, scale: f64) -> Result<()> {
        require!(
            matches!(self.source(), Source::Named),
            "{self} is no parameter of its own; blind one that it follows"
        );
        require!(!self.is_blind(), "{self} is blind already");
        require!(scale > 0.0 && scale.is_finite(), "the scale of a blinding must be positive, not {scale}");
        self.change(|settings| settings.blinding = Some(Blinding { key: key.into(), scale }))
    }

    /// Ends its blinding, which takes the same key. Results that exist stay blind.
    pub fn unblind(&self, key: &str) -> Result<()> {
        require!(
            self.settings().blinding.is_some_and(|blinding| blinding.key == key),
            "{self} is not blind by that key"
        );
        self.change(|settings| (settings.blinding, settings.is_secret) = (None, false))
    }

    /// Whether it is blind, or is a formula of a parameter that is.
    pub fn is_blind(&self) -> bool {
        independent(std::slice::from_ref(self)).iter().any(|named| named.settings().blinding.is_some())
    }
}

/// A message with `…` for each number, outside the names in backticks. Any number might give a blind value away.
pub fn without_numbers(message: &str) -> String {
    let is_number = |word: &str| word.trim_start_matches(['(', '[', '-']).starts_with(|c: char| c.is_ascii_digit());
    let mut is_in_name = false;
    let shown = |word: &'_ str| {
        let is_hidden = !is_in_name && is_number(word);
        is_in_name ^= word.matches('`').count() % 2 == 1;
        if is_hidden { format!("…{}", &word[word.trim_end_matches([',', ';', ':']).len()..]) } else { word.into() }
    };
    message.split(' ').map(shown).collect::<Vec<_>>().join(" ")
}

pub fn discreet(error: Error, is_blind: bool) -> Error {
    if is_blind { Error::new(error.kind(), without_numbers(&error.to_string())) } else { error }
}

impl FitResult {
    /// The names of the parameters whose values have a hidden offset.
    pub fn blind_names(&self) -> Vec<&str> {
        self.blind.keys().map(String::as_str).collect()
    }

    /// The result with the true values of the parameters that were blinded by this key.
    pub fn unblind(&self, key: &str) -> Result<Self> {
        let blinding = |seal: &Seal| Blinding { key: key.into(), scale: seal.scale };
        let opened = self.blind.iter().filter(|(name, seal)| blinding(seal).seal(name) == **seal);
        let opened: BTreeMap<_, _> = opened.map(|(name, seal)| (name.clone(), blinding(seal))).collect();
        require!(!opened.is_empty(), "no parameter of this result is blind by that key");
        let Some(Hidden(truth)) = &self.hidden else { return Ok(self.shifted(&opened, -1.0)) };
        let mut rest = truth.cost()?.inputs.blind.clone();
        rest.retain(|name, _| self.blind.contains_key(name) && !opened.contains_key(name));
        Ok((**truth).clone().blinded(&rest))
    }

    /// With the offsets added, or taken off again.
    pub(super) fn shifted(&self, blindings: &BTreeMap<String, Blinding>, sign: f64) -> Self {
        let mut result = self.clone();
        let estimates = result.estimates.iter_mut().map(|estimate| (&estimate.name, &mut estimate.value));
        for (name, value) in estimates.chain(&mut result.constants) {
            let Some(blinding) = blindings.get(name) else { continue };
            *value += sign * blinding.offset(name);
            if sign > 0.0 {
                result.blind.insert(name.clone(), blinding.seal(name))
            } else {
                result.blind.remove(name)
            };
        }
        result
    }

    /// What may be shown of a result with true values.
    pub(super) fn blinded(self, blindings: &BTreeMap<String, Blinding>) -> Self {
        if blindings.is_empty() {
            return self;
        }
        let mut shown = Self { centred: None, ..self.shifted(blindings, 1.0) };
        // To lie on a bound is to have a known value. Parameters without effect tell of a yield that does.
        shown.estimates.iter_mut().for_each(|estimate| estimate.at_bound &= !blindings.contains_key(&estimate.name));
        let tells = |problem: &&String| {
            blindings.keys().any(|name| **problem == format!("`{name}` is at a bound")) || problem.contains("no effect")
        };
        shown.status.problems = self.status.problems.iter().filter(|p| !tells(p)).map(|p| without_numbers(p)).collect();
        Self { hidden: Some(Hidden(Arc::new(self))), ..shown }
    }

    /// Works on the true values. If any is hidden, so are the numbers in an error.
    pub(super) fn openly<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let Some(Hidden(truth)) = &self.hidden else { return work(self) };
        work(truth).map_err(|error| discreet(error, true))
    }

    /// What has been added to a parameter's value.
    pub(super) fn offset(&self, name: &str) -> f64 {
        let blinding = self.cost.as_ref().and_then(|cost| cost.inputs.blind.get(name));
        blinding.filter(|_| self.blind.contains_key(name)).map_or(0.0, |blinding| blinding.offset(name))
    }

    /// Refuses what would give away a parameter behind any of these.
    pub(super) fn ensure_open(&self, parameters: &[Parameter], thing: &str) -> Result<()> {
        for parameter in independent(parameters) {
            require!(
                !self.blind.contains_key(parameter.name()),
                "{thing} would reveal {parameter}; unblind the result"
            );
        }
        Ok(())
    }
}
