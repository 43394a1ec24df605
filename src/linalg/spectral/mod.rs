//! Eigenvalue and singular value decompositions, and what rests on them.

mod condition;
mod general;
mod hermitian;
#[cfg(feature = "eig")]
mod host;
mod pseudoinverse;
mod singular;

pub use condition::{NormOrder, cond};
pub use general::{eig, eig_async, eigvals, eigvals_async};
pub use hermitian::{Pencil, eigh, eigh_generalized, eigvalsh, eigvalsh_generalized};
pub use pseudoinverse::{Cutoff, LeastSquares, lstsq, lstsq_async, matrix_rank, pinv};
pub(crate) use singular::singular_values;
pub use singular::{Structure, SvdMode, svd, svd_hermitian, svdvals, svdvals_hermitian};

use super::matrices::{sides, stack_shape, with_dtype};
use crate::array::Array;
use crate::array::functions::{abs, maximum};
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::Order;
use crate::work::spectral::Spectral;
use crate::work::{Kind, Work};

/// The matrices as the kernels take them: C-ordered, in a stack of one axis.
fn flat_stack(a: &Array, dtype: DType) -> Result<Array> {
    let [rows, columns] = sides(a)?;
    with_dtype(a, dtype)?.as_contiguous(Order::C)?.reshape(&[stack_shape(a).iter().product(), rows, columns])
}

/// A result for a [flat stack](flat_stack), with the stack of `a` again.
fn restacked(result: &Array, a: &Array) -> Result<Array> {
    result.as_contiguous(Order::C)?.reshape(&[stack_shape(a), &result.shape()[1..]].concat())
}

/// An output with this shape for each matrix of a flat stack.
fn output_for(a: &Array, dtype: DType, shape: &[usize]) -> Result<Array> {
    Array::unwritten(a.device(), dtype, &[&a.shape()[..1], shape].concat())
}

/// The size of each matrix's largest real or imaginary part, given both. Unlike a modulus, it can't overflow.
fn largest_part(real: Array, imaginary: Option<Array>) -> Result<Array> {
    imaginary.into_iter().try_fold(abs(real)?, |sizes, part| maximum(sizes, abs(part)?))?.max([-2, -1])
}

fn run<'a>(step: Spectral, inputs: &[&'a Array], outputs: impl IntoIterator<Item = &'a Array>) -> Result<()> {
    match inputs[0].size() {
        0 => Ok(()),
        _ => Work::new(Kind::Spectral(&step), inputs.iter().copied(), outputs).run(),
    }
}
