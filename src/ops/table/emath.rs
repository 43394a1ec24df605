//! The rows of `emath`.

use super::*;
use crate::expr::Op;
use crate::ops::emath::{apply_async, logn_async, power_async};

functions! {
    in "emath";

    /// The square root, which is complex if any element is negative.
    async fn sqrt(x: Array) -> Computed [rust("emath::apply")] => apply_async(Op::Sqrt, &x).await;

    /// The natural logarithm, which is complex if any element is negative.
    async fn log(x: Array) -> Computed [rust("emath::apply")] => apply_async(Op::Log, &x).await;

    /// The logarithm to base 2, which is complex if any element is negative.
    async fn log2(x: Array) -> Computed [rust("emath::apply")] => apply_async(Op::Log2, &x).await;

    /// The logarithm to base 10, which is complex if any element is negative.
    async fn log10(x: Array) -> Computed [rust("emath::apply")] => apply_async(Op::Log10, &x).await;

    /// The inverse sine, which is complex if any element is beyond ±1.
    async fn arcsin(x: Array) -> Computed [rust("emath::apply")] => apply_async(Op::Asin, &x).await;

    /// The inverse cosine, which is complex if any element is beyond ±1.
    async fn arccos(x: Array) -> Computed [rust("emath::apply")] => apply_async(Op::Acos, &x).await;

    /// The inverse hyperbolic tangent, which is complex if any element is beyond ±1.
    async fn arctanh(x: Array) -> Computed [rust("emath::apply")] => apply_async(Op::Atanh, &x).await;

    /// The logarithm to base `n`, which is complex if any element of either is negative.
    async fn logn(n: Array, x: Array) -> Computed => logn_async(&n, &x).await;

    /// `x` to the power `p`, which is complex if any element of `x` is negative.
    async fn power(x: Array, p: Array) -> Computed => power_async(&x, &p).await;
}
