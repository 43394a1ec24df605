//! What a tap reads beyond the edge of an array.

use std::str::FromStr;

use crate::dtype::Scalar;
use crate::error::{Error, Result, ensure, error};
use crate::expr::{Expr, Formula, Graph};

/// What lies beyond one edge, with the meanings of `scipy.ndimage`. The examples extend `a b c` to the left.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Mode {
    /// Nothing: a cell whose taps leave the array is not written.
    #[default]
    Interior,
    /// One value: `k k k | a b c`.
    Constant(Scalar),
    /// The cell at the edge: `a a a | a b c`.
    Nearest,
    /// The other end: `a b c | a b c`.
    Wrap,
    /// A mirror at the edge: `c b a | a b c`.
    Reflect,
    /// A mirror on the last cell: `b c b | a b c`.
    Mirror,
}

impl Mode {
    /// The cell that `place`, outside an axis of `length` cells, repeats. `None` if the mode repeats none.
    pub(super) fn source(self, place: isize, length: usize) -> Option<isize> {
        let length = length as isize;
        let folded = |period: isize, turn: isize| {
            let place = place.rem_euclid(period.max(1));
            if place < length { place } else { turn - place }
        };
        match self {
            Self::Interior | Self::Constant(_) => None,
            Self::Nearest => Some(place.clamp(0, length - 1)),
            Self::Wrap => Some(place.rem_euclid(length)),
            Self::Reflect => Some(folded(2 * length, 2 * length - 1)),
            Self::Mirror => Some(folded(2 * length - 2, 2 * length - 2)),
        }
    }

    /// Reads a mode's name. `constant` has the value `cval`, unless it is written as `constant=1.5`.
    pub fn parse(text: &str, cval: impl Into<Scalar>) -> Result<Self> {
        let (name, value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        Ok(match (name.trim().to_ascii_lowercase().as_str(), value) {
            ("constant", None) => Self::Constant(cval.into()),
            ("constant", Some(value)) => Self::Constant(number(value)?),
            ("interior", None) => Self::Interior,
            ("nearest", None) => Self::Nearest,
            ("wrap", None) => Self::Wrap,
            ("reflect", None) => Self::Reflect,
            ("mirror", None) => Self::Mirror,
            _ => {
                let modes = "interior, constant, constant=VALUE, nearest, wrap, reflect and mirror";
                return Err(error!(Value, "there is no boundary mode `{:.40}`; the modes are {modes}", text.trim()));
            }
        })
    }
}

fn number(text: &str) -> Result<Scalar> {
    let refusal = || error!(Value, "the boundary's constant `{:.40}` is not a number", text.trim());
    let expr = Expr::parse(text).map_err(|_| refusal())?;
    Graph::new([&expr]).lower(&mut Formula::default(), |_, _| Err(refusal()))?[0].weak().ok_or_else(refusal)
}

/// A [`Mode`] for each side of each axis.
///
/// It converts from one mode, from a list with a mode for each axis, or from a list of `(low, high)` pairs. A list of
/// one serves every axis. Where two constants meet at a corner, the later axis has its way.
#[derive(Clone, Debug, PartialEq)]
pub struct Boundary(Vec<[Mode; 2]>);

impl Boundary {
    /// Reads modes as [`Mode::parse`] does, with `,` between axes and `:` between an axis's low and high sides:
    /// `wrap`, `wrap,nearest` or `constant=1:reflect,wrap`.
    pub fn parse(text: &str, cval: impl Into<Scalar>) -> Result<Self> {
        let cval = cval.into();
        let axis = |text: &str| {
            let (low, high) = text.split_once(':').unwrap_or((text, text));
            Ok([Mode::parse(low, cval)?, Mode::parse(high, cval)?])
        };
        text.split(',').map(axis).collect::<Result<_>>().map(Self)
    }

    pub(super) fn modes(&self, rank: usize) -> Result<Vec<[Mode; 2]>> {
        let given = self.0.len();
        ensure!(given == 1 || given == rank, Shape, "the boundary has modes for {given} axes, but the rank is {rank}");
        Ok(self.0.iter().copied().cycle().take(rank).collect())
    }
}

impl Default for Boundary {
    fn default() -> Self {
        Mode::default().into()
    }
}

/// As [`Boundary::parse`], where a bare `constant` is 0.
impl FromStr for Boundary {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, 0)
    }
}

impl From<Mode> for Boundary {
    fn from(mode: Mode) -> Self {
        [mode].into()
    }
}

impl<const N: usize> From<[Mode; N]> for Boundary {
    fn from(axes: [Mode; N]) -> Self {
        axes.map(|mode| (mode, mode)).into()
    }
}

impl<const N: usize> From<[(Mode, Mode); N]> for Boundary {
    fn from(axes: [(Mode, Mode); N]) -> Self {
        axes.as_slice().into()
    }
}

impl From<&[(Mode, Mode)]> for Boundary {
    fn from(axes: &[(Mode, Mode)]) -> Self {
        Self(axes.iter().map(|&sides| sides.into()).collect())
    }
}

impl From<&Boundary> for Boundary {
    fn from(boundary: &Boundary) -> Self {
        boundary.clone()
    }
}
