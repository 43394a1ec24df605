//! A workspace as it is stored. Parameters, PDFs and data refer to earlier ones by their places in the lists.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::fit::blinding::Blinding;
use crate::fit::model::{Curve, Histogram};
use crate::fit::parameter::Settings;
use crate::fit::{Interval, Shape};
use crate::{Array, Device, Result};

#[derive(Default, Serialize, Deserialize)]
pub struct Document {
    pub items: BTreeMap<String, StoredItem>,
    pub parameters: Vec<StoredParameter>,
    pub pdfs: Vec<StoredPdf>,
    pub data: Vec<StoredData>,
}

#[derive(Serialize, Deserialize)]
pub enum StoredItem {
    Parameter(usize),
    Pdf(usize),
    Data(usize),
    Cost { categories: Vec<StoredCategory>, constraints: Vec<usize>, settings: Vec<(usize, StoredSettings)> },
}

#[derive(Serialize, Deserialize)]
pub struct StoredCategory {
    pub fcn: String,
    pub pdf: usize,
    pub data: usize,
    pub range: Option<String>,
    pub dtype: String,
}

#[derive(Serialize, Deserialize)]
pub struct StoredParameter {
    pub name: String,
    pub source: StoredSource,
    pub settings: StoredSettings,
}

#[derive(Serialize, Deserialize)]
pub enum StoredSource {
    Named,
    Number,
    Formula { text: String, arguments: Vec<usize> },
}

#[derive(Serialize, Deserialize)]
pub struct StoredSettings {
    /// If it is secret, with its offset.
    value: Option<Real>,
    bounds: Ends,
    ranges: BTreeMap<String, Vec<Ends>>,
    constant: bool,
    reference: BTreeMap<String, Vec<Ends>>,
    blinding: Option<Blinding>,
    secret: bool,
}

#[derive(Serialize, Deserialize)]
pub struct StoredPdf {
    pub name: String,
    pub kind: StoredKind,
    pub observables: Vec<usize>,
    pub arguments: Vec<usize>,
    pub parts: Vec<usize>,
    /// The arguments of its parts too, in the order that a cost has them.
    pub order: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub enum StoredKind {
    Shape(Shape),
    Formula(String),
    Points(Curve),
    LogPoints(Curve),
    Histogram(Histogram),
    Sum,
    Product,
    Convolution(Option<Ends>),
}

#[derive(Serialize, Deserialize)]
pub enum StoredData {
    Events {
        observables: Vec<usize>,
        columns: Vec<Floats>,
        weights: Option<Floats>,
        influence: Option<StoredInfluence>,
    },
    Bins {
        observables: Vec<usize>,
        edges: Vec<Vec<f64>>,
        contents: Floats,
        variances: Option<Floats>,
        beyond_edges: f64,
    },
}

#[derive(Serialize, Deserialize)]
pub struct StoredInfluence {
    pub slopes: Vec<Floats>,
    pub pulls: Vec<Floats>,
    pub covariance: Vec<Vec<f64>>,
}

/// JSON has no infinities, so they are text.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Real {
    Finite(f64),
    Other(String),
}

impl Real {
    fn new(number: f64) -> Self {
        if number.is_finite() { Self::Finite(number) } else { Self::Other(number.to_string()) }
    }

    fn read(&self) -> Result<f64> {
        match self {
            Self::Finite(number) => Ok(*number),
            Self::Other(text) => text.parse().map_err(|_| failure!(Format, "{text:?} is no number")),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Ends(Real, Real);

impl Ends {
    pub fn new((low, high): Interval) -> Self {
        Self(Real::new(low), Real::new(high))
    }

    pub fn read(&self) -> Result<Interval> {
        let (low, high) = (self.0.read()?, self.1.read()?);
        require!(low < high, "an interval from {low} to {high} does not ascend");
        Ok((low, high))
    }
}

/// Little-endian float64 in C order, in Base64.
#[derive(Serialize, Deserialize)]
pub struct Floats(String);

impl Floats {
    pub fn new(array: &Array) -> Result<Self> {
        Ok(Self(
            BASE64_STANDARD.encode(array.to_vec::<f64>()?.into_iter().flat_map(f64::to_le_bytes).collect::<Vec<_>>()),
        ))
    }

    pub fn read(&self, device: &Device) -> Result<Array> {
        let bytes =
            BASE64_STANDARD.decode(&self.0).map_err(|cause| failure!(Format, "an array is damaged: {cause}"))?;
        let (numbers, []) = bytes.as_chunks() else { return Err(failure!(Format, "an array is cut short")) };
        device.array(&numbers.iter().copied().map(f64::from_le_bytes).collect::<Vec<_>>(), &[numbers.len()])
    }
}

impl StoredSettings {
    pub fn new(name: &str, settings: &Settings) -> Self {
        let stored = |ranges: &BTreeMap<String, Vec<Interval>>| {
            ranges.iter().map(|(name, all)| (name.clone(), all.iter().copied().map(Ends::new).collect())).collect()
        };
        Self {
            value: settings.value.map(|value| Real::new(value + settings.offset(name))),
            bounds: Ends::new(settings.bounds),
            ranges: stored(&settings.ranges),
            constant: settings.is_constant,
            reference: stored(&settings.reference),
            blinding: settings.blinding.clone(),
            secret: settings.is_secret,
        }
    }

    pub fn read(&self, name: &str) -> Result<Settings> {
        let range = |(name, all): (&String, &Vec<Ends>)| {
            let all: Vec<_> = all.iter().map(Ends::read).collect::<Result<_>>()?;
            require!(!all.is_empty() && all.is_sorted_by(|a, b| a.1 <= b.0), "the range {name:?} is damaged");
            Ok((name.clone(), all))
        };
        let mut settings = Settings {
            value: self.value.as_ref().map(Real::read).transpose()?,
            bounds: self.bounds.read()?,
            ranges: self.ranges.iter().map(range).collect::<Result<_>>()?,
            is_constant: self.constant,
            reference: self.reference.iter().map(range).collect::<Result<_>>()?,
            blinding: self.blinding.clone(),
            is_secret: self.secret && self.blinding.is_some(),
        };
        if settings.is_secret {
            // The offset may have rounded it across a bound.
            let (low, high) = settings.bounds;
            settings.value = settings.value.map(|value| (value - settings.offset(name)).clamp(low, high));
        }
        Ok(settings)
    }
}
