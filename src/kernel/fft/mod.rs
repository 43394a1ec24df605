//! The generators of Fourier transforms.

use super::{Plan, Region};
use crate::error::Result;
use crate::work::fft::Fft;

pub(super) fn plan(_: &mut Plan, step: &Fft, _: &[Region], _: &[Region]) -> Result<()> {
    match *step {}
}
