//! The rows of `scipy.linalg`, beside those that `linalg` has.

use super::linalg::{finite, triangle};
use super::*;
use crate::linalg::Triangle;
use crate::scipy::linalg::{self, Assume};

functions! {
    in "scipy.linalg";

    /// Solves `a @ x = b`. `assume_a` names the structure of `a`, and `lower` the triangle that holds a symmetric one.
    fn solve(a: Array, b: Array, lower: bool = false, overwrite_a: bool = false, overwrite_b: bool = false,
        check_finite: bool = true, assume_a: Assume = "general", transposed: bool = false) -> Array
        [checked, cost(Product)] =>
        linalg::solve(
            &finite(a.at_least(2)?, check_finite)?,
            &finite(b.at_least(1)?, check_finite)?,
            assume_a,
            triangle(lower),
            transposed,
        );

    /// `P`, `L` and `U`, whose product is `a`. With `permute_l` it gives `P @ L` and `U`, and with `p_indices` the rows
    /// of `L` in place of `P`.
    fn lu(a: Array, permute_l: bool = false, overwrite_a: bool = false, check_finite: bool = true,
        p_indices: bool = false) -> Arrays [checked, cost(Product)] =>
        linalg::lu(&finite(a, check_finite)?).and_then(|lu| match (permute_l, p_indices) {
            (true, _) => Ok(vec![lu.permuted_l()?, lu.u]),
            (false, true) => Ok(vec![lu.rows, lu.l, lu.u]),
            (false, false) => Ok(vec![lu.permutation()?, lu.l, lu.u]),
        });

    /// The matrices along the diagonal of a larger one, with zeros beside them.
    fn block_diag(arrs: Arrays<true>) -> Array [cost(Pass)] => linalg::block_diag(&arrs.borrowed());

    /// The matrix with constant diagonals that has the first column `c` and the first row `r`.
    fn toeplitz(c: Array, r: Option<Array> = None) -> Array => linalg::toeplitz(&c, r.as_ref());

    /// The matrix with constant antidiagonals that has the first column `c` and the last row `r`.
    fn hankel(c: Array, r: Option<Array> = None) -> Array => linalg::hankel(&c, r.as_ref());

    /// The matrix whose columns are `c`, rolled down by one more each.
    fn circulant(c: Array) -> Array => linalg::circulant(&c);
}

words!(Assume {
    "general" => Assume::General,
    "gen" => Assume::General,
    "banded" => Assume::General,
    "symmetric" => Assume::Symmetric,
    "sym" => Assume::Symmetric,
    "hermitian" => Assume::Hermitian,
    "her" => Assume::Hermitian,
    "positive definite" => Assume::PositiveDefinite,
    "pos" => Assume::PositiveDefinite,
    "upper triangular" => Assume::Triangular(Triangle::Upper),
    "lower triangular" => Assume::Triangular(Triangle::Lower),
    "diagonal" => Assume::Diagonal,
    "tridiagonal" => Assume::Tridiagonal,
});
