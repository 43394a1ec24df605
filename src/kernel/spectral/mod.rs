//! The generators of eigenvalue and singular value decompositions, whose WGSL is in `shaders/spectral/`.
//!
//! A small matrix is diagonalised by one kernel. A large one is reduced to a real band, which is solved by divide and
//! conquer. What to launch depends on shapes alone, so nothing is read back.

/// The text of some files in `shaders/spectral/`.
macro_rules! wgsl {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("../../../shaders/spectral/", $name, ".wgsl")), "\n"),+)
    };
}

mod divide;
mod jacobi;
mod numbers;
mod reduction;
mod task;
mod unrolled;

use super::{Plan, Region};
use crate::error::Result;
use crate::work::spectral::Spectral;
pub(crate) use jacobi::is_small;

pub(super) fn plan(plan: &mut Plan, step: &Spectral, inputs: &[Region], outputs: &[Region]) -> Result<()> {
    match *step {
        Spectral::SmallEigh { is_lower } => jacobi::eigh(plan, &inputs[0], is_lower, outputs),
        Spectral::SmallSvd => jacobi::svd(plan, &inputs[0], outputs),
        Spectral::Tridiagonalise { is_lower } => reduction::tridiagonalise(plan, inputs, is_lower, outputs),
        Spectral::Bidiagonalise => reduction::bidiagonalise(plan, inputs, outputs),
        Spectral::DivideAndConquer { is_singular } => divide::plan(plan, inputs, is_singular, outputs),
    }
}
