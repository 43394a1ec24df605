//! Eigenvalues of matrices that are not Hermitian. These alone are found on the host.

use num_complex::Complex64;

use super::flat_stack;
#[cfg(feature = "eig")]
use super::host::solve;
use crate::array::Array;
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::linalg::matrices::{named, square_side, working_dtype};

/// The eigenvalues of each square matrix, in no particular order, and its right eigenvectors, as columns of length 1.
///
/// The results are real if the matrices and all their eigenvalues are. It copies the matrices to the host and works
/// there, in double precision, so it waits, and it needs the cargo feature `eig`.
pub fn eig(a: &Array) -> Result<(Array, Array)> {
    block_on(eig_async(a))
}

/// [`eig`], without blocking for the device.
pub async fn eig_async(a: &Array) -> Result<(Array, Array)> {
    let found = Found::new(a, true).await;
    named("eig", || {
        let found = found?;
        Ok((found.upload(&found.values, a, a.ndim() - 1)?, found.upload(&found.vectors, a, a.ndim())?))
    })
}

/// The eigenvalues that [`eig`] gives, for less work.
pub fn eigvals(a: &Array) -> Result<Array> {
    block_on(eigvals_async(a))
}

/// [`eigvals`], without blocking for the device.
pub async fn eigvals_async(a: &Array) -> Result<Array> {
    let found = Found::new(a, false).await;
    named("eigvals", || found.and_then(|found| found.upload(&found.values, a, a.ndim() - 1)))
}

/// The results for a whole stack, in C order.
#[derive(Default)]
pub(super) struct Found {
    pub values: Vec<Complex64>,
    pub vectors: Vec<Complex64>,
}

impl Found {
    async fn new(a: &Array, with_vectors: bool) -> Result<Self> {
        let (side, flat) = (square_side(a)?, flat_stack(a, working_dtype(&[a])?)?);
        let elements: Vec<Complex64> = match flat.dtype() {
            DType::F32 => flat.read::<f32>()?.await?.into_iter().map(|x| f64::from(x).into()).collect(),
            DType::F64 => flat.read::<f64>()?.await?.into_iter().map(Complex64::from).collect(),
            _ => flat.astype(DType::C128)?.read()?.await?,
        };
        ensure!(elements.iter().all(|z| z.is_finite()), LinAlg, "the array must not contain infinity or NaN");
        solve(elements, side, with_vectors)
    }

    /// Puts some of it on the device of `a`, with the first `rank` axes of that.
    fn upload(&self, numbers: &[Complex64], a: &Array, rank: usize) -> Result<Array> {
        let (dtype, shape) = (working_dtype(&[a])?, &a.shape()[..rank]);
        if !dtype.is_complex() && self.values.iter().all(|value| value.im == 0.0) {
            return a.device().array(&numbers.iter().map(|z| z.re).collect::<Vec<_>>(), shape)?.astype(dtype);
        }
        a.device().array(numbers, shape)?.astype(dtype.promote(DType::C64))
    }
}

#[cfg(not(feature = "eig"))]
fn solve(_: Vec<Complex64>, _: usize, _: bool) -> Result<Found> {
    Err(crate::error::error!(Value, "this build of ndgpu lacks the cargo feature `eig`, which `eigh` does without"))
}
