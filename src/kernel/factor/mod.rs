//! The generators of factorisations and triangular solves.

use super::{Plan, Region};
use crate::error::Result;
use crate::work::factor::Factor;

pub(super) fn plan(_: &mut Plan, step: &Factor, _: &[Region], _: &[Region]) -> Result<()> {
    match *step {}
}
