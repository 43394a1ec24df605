//! Factorisations and triangular solves.
//!
//! Each works in place on a copy. It halves the columns until one kernel can take them, and does the rest by matrix
//! products, so a stack of small matrices is a single step. Nothing is read back.

mod cholesky;
mod determinant;
mod exponential;
mod lu;
mod products;
mod qr;
mod reflectors;
mod solve;
mod triangular;

pub use cholesky::{cho_solve, cholesky};
pub use determinant::{det, slogdet};
pub use exponential::{expm, expm_async};
pub(crate) use lu::rows_after_swaps;
pub use lu::{lu_factor, lu_solve};
pub use products::{cross, matrix_power, multi_dot, outer};
pub(crate) use qr::qr_packed;
pub use qr::{QrMode, qr, qr_r, qr_raw};
pub(crate) use reflectors::Reflectors;
pub use solve::{inv, solve, tensorinv, tensorsolve};
pub use triangular::{Transpose, Triangle, Triangular, solve_triangular};

use crate::array::Array;
use crate::error::Result;
use crate::kernel;
use crate::linalg::matrices::{as_column, diagonal_of, run};
use crate::work::factor::{Factor, Flaw};

/// Whether one kernel should do a step whose first operand this is.
fn is_leaf(step: &Factor, a: &Array) -> bool {
    kernel::factor::fits(step, a.layout(), a.dtype(), a.device())
}

/// Whether one binding holds any one of the matrices.
fn binds(a: &Array) -> bool {
    kernel::factor::binds(a.layout(), a.dtype(), a.device())
}

/// Makes all of `result` an error if the diagonal of a triangular factor shows the flaw.
fn check(flaw: Flaw, factor: &Array, result: &Array) -> Result<()> {
    run(&Factor::Check(flaw), &[&as_column(&diagonal_of(factor))], &[result])
}

/// How many of two or more columns go in the first part. A power of two keeps the blocks aligned to vectors and tiles.
fn first_part(columns: usize) -> usize {
    columns.next_power_of_two() / 2
}
