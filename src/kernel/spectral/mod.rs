//! The generators of eigenvalue and singular value decompositions.

use super::{Plan, Region};
use crate::error::Result;
use crate::work::spectral::Spectral;

pub(super) fn plan(_: &mut Plan, step: &Spectral, _: &[Region], _: &[Region]) -> Result<()> {
    match *step {}
}
