//! What a fit compares, and how.

use std::fmt;
use std::str::FromStr;

use crate::fit::{Backend, BinnedDataSet, DataSet, Pdf};
use crate::{DType, Error, Result};

/// A measure of misfit on the scale of `-2 ln L`, where a rise of 1 is one standard deviation.
///
/// Below, `f` is the normalised density, `ν` the sum of the yields, `n` a bin's content and `μ` its expectation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fcn {
    /// The unbinned likelihood, `-2 Σ w ln f(x)`.
    Uml,
    /// The unbinned extended likelihood, `2ν - 2 Σ w ln(ν f(x))`.
    Ueml,
    /// The binned likelihood, `2 Σ (n ln(n/μ) + μ - n)`, where the `μ` add up to the data's total.
    Bml,
    /// The same, where they add up to `ν`.
    Beml,
    /// Pearson's `Σ (n - μ)² / μ`, where the `μ` add up to the data's total.
    Chi2,
    /// The same, where they add up to `ν`.
    Echi2,
}

impl Fcn {
    const ALL: [Self; 6] = [Self::Uml, Self::Ueml, Self::Bml, Self::Beml, Self::Chi2, Self::Echi2];

    /// Its name in lower case, which `parse` reads.
    pub fn name(self) -> &'static str {
        ["uml", "ueml", "bml", "beml", "chi2", "echi2"][self as usize]
    }

    pub(in crate::fit) fn is_extended(self) -> bool {
        matches!(self, Self::Ueml | Self::Beml | Self::Echi2)
    }

    pub(in crate::fit) fn is_binned(self) -> bool {
        !matches!(self, Self::Uml | Self::Ueml)
    }
}

impl fmt::Display for Fcn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Fcn {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|fcn| fcn.name().eq_ignore_ascii_case(text));
        found.ok_or_else(|| failure!(Value, "unknown cost {text:?}; they are {}", Self::ALL.map(Self::name).join(", ")))
    }
}

/// Either kind of data set.
#[derive(Clone, Debug)]
pub enum Data {
    /// Events.
    Unbinned(DataSet),
    /// A histogram.
    Binned(BinnedDataSet),
}

impl Data {
    pub(super) fn backend(&self) -> &Backend {
        match self {
            Self::Unbinned(data) => data.backend(),
            Self::Binned(data) => data.backend(),
        }
    }
}

macro_rules! conversions {
    ($($variant:ident: $type:ty),*) => {$(
        impl From<$type> for Data {
            fn from(data: $type) -> Self {
                Self::$variant(data.to_owned())
            }
        }
    )*};
}

conversions!(Unbinned: DataSet, Unbinned: &DataSet, Binned: BinnedDataSet, Binned: &BinnedDataSet);

/// One PDF with its data. A simultaneous fit has several, which may be on different backends.
#[derive(Clone, Debug)]
#[must_use]
pub struct Category {
    pub(in crate::fit) fcn: Fcn,
    pub(in crate::fit) pdf: Pdf,
    pub(in crate::fit) data: Data,
    pub(in crate::fit) range: Option<String>,
    pub(in crate::fit) dtype: DType,
}

impl Category {
    /// A category over the observables' bounds, in float64.
    pub fn new(fcn: Fcn, pdf: &Pdf, data: impl Into<Data>) -> Self {
        Self { fcn, pdf: pdf.clone(), data: data.into(), range: None, dtype: DType::F64 }
    }

    /// Fits a named range. Events outside it are counted, and left out. So are bins that are not wholly inside.
    pub fn range(self, name: &str) -> Self {
        Self { range: Some(name.into()), ..self }
    }

    /// Computes each event's term in float32 or float64. Totals, normalisations and bins always have float64.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype, ..self }
    }
}
