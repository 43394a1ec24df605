//! The roots that intervals, limits and contours are.

use basin::{BrentRoot, RootError};

use crate::Result;
use crate::error::error;

/// As a share of the distance.
const TOLERANCE: f64 = 1e-4;
/// A cost that is still level a billion errors away has no crossing.
const MOST_DOUBLINGS: usize = 30;

pub enum Crossing {
    /// `excess` is near zero, unless the function jumps there.
    At {
        distance: f64,
        excess: f64,
    },
    /// The room ends first.
    PastTheEnd,
    Never,
}

impl Crossing {
    /// Where a function that rises from below zero crosses it, between 0 and `room`. `what` names it in an error.
    pub fn find(what: &str, guess: f64, room: f64, mut excess: impl FnMut(f64) -> Result<f64>) -> Result<Self> {
        let (mut inner, mut outer) = (0.0, guess.min(room));
        for _ in 0..MOST_DOUBLINGS {
            if excess(outer)? > 0.0 {
                let finder = BrentRoot::new(inner, outer).with_absolute_position_tolerance(TOLERANCE * outer);
                return match finder.solve(&mut excess) {
                    Ok(found) => Ok(Self::At { distance: found.root(), excess: found.value() }),
                    Err(RootError::Evaluation(error)) => Err(error),
                    Err(error) => Err(error!(Value, "{what} is too rough: {error}")),
                };
            }
            if outer == room {
                return Ok(Self::PastTheEnd);
            }
            (inner, outer) = (outer, (2.0 * outer).min(room));
        }
        Ok(Self::Never)
    }

    #[cfg(feature = "fit")]
    pub fn distance(self) -> Option<f64> {
        if let Self::At { distance, .. } = self { Some(distance) } else { None }
    }
}
