//! How an instrument blurs q.

use std::str::FromStr;

use super::spelling::unknown;
use crate::{Error, Result};

/// An instrument's resolution, in 1/Å. Each vector has a value for each point, or one value for them all.
///
/// A point whose widths are zero is not smeared.
#[derive(Clone, Debug, PartialEq)]
pub enum Resolution {
    /// A Gaussian in q, for 1-D data.
    Pinhole {
        /// The standard deviation.
        dq: Vec<f64>,
    },
    /// A rectangular slit, for 1-D data.
    Slit {
        /// How far it reaches at right angles to q.
        length: Vec<f64>,
        /// How far it reaches along q, to either side.
        width: Vec<f64>,
    },
    /// A Gaussian in qx and qy, for 2-D data.
    Pinhole2d {
        /// The standard deviation along q.
        dq_par: Vec<f64>,
        /// The standard deviation at right angles to q.
        dq_perp: Vec<f64>,
        /// How many points sample it.
        accuracy: Accuracy,
        /// How many standard deviations they reach: usually 3.
        nsigma: f64,
    },
}

/// How many points sample a 2-D resolution.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Accuracy {
    /// `converged`: as many as each pixel needs to be within 0.1% of the integral.
    #[default]
    Converged,
    /// `low`: 3 rings of 4. This and the next three are sasmodels' fixed patterns.
    Low,
    /// `med`: 5 rings of 6.
    Medium,
    /// `high`: 5 rings of 12.
    High,
    /// `xhigh`: 10 rings of 20.
    ExtraHigh,
}

impl Accuracy {
    pub(super) fn rings_and_spokes(self) -> Option<(usize, usize)> {
        match self {
            Self::Converged => None,
            Self::Low => Some((3, 4)),
            Self::Medium => Some((5, 6)),
            Self::High => Some((5, 12)),
            Self::ExtraHigh => Some((10, 20)),
        }
    }
}

impl FromStr for Accuracy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = [
            ("converged", Self::Converged),
            ("low", Self::Low),
            ("med", Self::Medium),
            ("high", Self::High),
            ("xhigh", Self::ExtraHigh),
        ];
        let found = named.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        found.map(|&(_, accuracy)| accuracy).ok_or_else(|| unknown("accuracy", text, named.map(|(name, _)| name)))
    }
}
