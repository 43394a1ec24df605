//! The rows of arithmetic with polynomials, whose coefficients have the highest power first.

use super::*;
use crate::ops::{polyadd, polyder, polydiv_async, polyint, polymul_async, polysub, polyval};

functions! {
    in "";

    /// The polynomial `p`, whose highest power comes first, at each `x`.
    fn polyval(p: Array, x: Array) -> Computed [cost(Pass)] => polyval(&p, &x);

    /// The sum of two polynomials.
    fn polyadd(a1: Array, a2: Array) -> Array => polyadd(&a1, &a2);

    /// The difference of two polynomials.
    fn polysub(a1: Array, a2: Array) -> Array => polysub(&a1, &a2);

    /// The product of two polynomials, without leading zeros.
    async fn polymul(a1: Array, a2: Array) -> Array [cost(Product)] => polymul_async(&a1, &a2).await;

    /// The quotient and the remainder of two polynomials.
    async fn polydiv(u: Array, v: Array) -> Arrays [cost(Product)] => polydiv_async(&u, &v).await;

    /// The derivative of order `m` of a polynomial.
    fn polyder(p: Array, m: usize = 1) -> Array => polyder(&p, m);

    /// The antiderivative of order `m` of a polynomial. `k` has a constant for each integration, or one for all.
    fn polyint(p: Array, m: usize = 1, k: Option<Array> = None) -> Array [cost(Product)] => polyint(&p, m, k.as_ref());

    /// The Vandermonde matrix: a row of `N` powers for each element, down to 0 or if `increasing` up from it.
    fn vander(x: Array, N: Option<usize> = None, increasing: bool = false) -> Array => x.vander(N, increasing);
}
