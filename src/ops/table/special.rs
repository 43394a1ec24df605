//! The rows of `scipy.special`.

use super::*;
use crate::layout::Axes;
use crate::scipy::special;

functions! {
    in "scipy.special";

    /// The error function.
    fn erf(x: Operand, /, out: Out = None) -> Computed => special::erf(x);

    /// `1 - erf(x)`, accurate where that is small.
    fn erfc(x: Operand, /, out: Out = None) -> Computed => special::erfc(x);

    /// `exp(x²) erfc(x)`.
    fn erfcx(x: Operand, /, out: Out = None) -> Computed => special::erfcx(x);

    /// The inverse of `erf`.
    fn erfinv(x: Operand, /, out: Out = None) -> Computed => special::erfinv(x);

    /// The inverse of `erfc`.
    fn erfcinv(x: Operand, /, out: Out = None) -> Computed => special::erfcinv(x);

    /// The distribution function of the standard normal law.
    fn ndtr(x: Operand, /, out: Out = None) -> Computed => special::ndtr(x);

    /// The inverse of `ndtr`.
    fn ndtri(x: Operand, /, out: Out = None) -> Computed => special::ndtri(x);

    /// `log(ndtr(x))`, accurate in both tails.
    fn log_ndtr(x: Operand, /, out: Out = None) -> Computed => special::log_ndtr(x);

    /// The gamma function.
    fn gamma(x: Operand, /, out: Out = None) -> Computed => special::gamma(x);

    /// The logarithm of the absolute value of the gamma function.
    fn gammaln(x: Operand, /, out: Out = None) -> Computed => special::gammaln(x);

    /// The derivative of `gammaln`.
    fn digamma(x: Operand, /, out: Out = None) -> Computed [also(&["scipy.special.psi"])] => special::digamma(x);

    /// `gamma(a) gamma(b) / gamma(a + b)`.
    fn beta(a: Operand, b: Operand, /, out: Out = None) -> Computed => special::beta(a, b);

    /// `log(abs(beta(a, b)))`, without overflow.
    fn betaln(a: Operand, b: Operand, /, out: Out = None) -> Computed => special::betaln(a, b);

    /// The binomial coefficient, for any real `n` and `k`.
    fn binom(n: Operand, k: Operand, /, out: Out = None) -> Computed => special::binom(n, k);

    /// The regularised lower incomplete gamma function.
    fn gammainc(a: Operand, x: Operand, /, out: Out = None) -> Computed => special::gammainc(a, x);

    /// The regularised upper incomplete gamma function, `1 - gammainc(a, x)`.
    fn gammaincc(a: Operand, x: Operand, /, out: Out = None) -> Computed => special::gammaincc(a, x);

    /// The logistic function, `1 / (1 + exp(-x))`.
    fn expit(x: Operand, /, out: Out = None) -> Computed => special::expit(x);

    /// The inverse of `expit`, `log(x / (1 - x))`.
    fn logit(x: Operand, /, out: Out = None) -> Computed => special::logit(x);

    /// `log(expit(x))`, accurate in both tails.
    fn log_expit(x: Operand, /, out: Out = None) -> Computed => special::log_expit(x);

    /// `x log(y)`, or 0 where `x` is.
    fn xlogy(x: Operand, y: Operand, /, out: Out = None) -> Computed => special::xlogy(x, y);

    /// `x log1p(y)`, or 0 where `x` is.
    fn xlog1py(x: Operand, y: Operand, /, out: Out = None) -> Computed => special::xlog1py(x, y);

    /// A term of an entropy: `-x log(x)`, 0 at 0, and minus infinity below.
    fn entr(x: Operand, /, out: Out = None) -> Computed => special::entr(x);

    /// A term of a relative entropy: `x log(x / y)`, 0 where only `x` is 0 or both are, and otherwise infinity.
    fn rel_entr(x: Operand, y: Operand, /, out: Out = None) -> Computed => special::rel_entr(x, y);

    /// The Bessel function of the first kind and order 0.
    fn j0(x: Operand, /, out: Out = None) -> Computed => special::j0(x);

    /// The Bessel function of the first kind and order 1.
    fn j1(x: Operand, /, out: Out = None) -> Computed => special::j1(x);

    /// The Bessel function of the second kind and order 0.
    fn y0(x: Operand, /, out: Out = None) -> Computed => special::y0(x);

    /// The Bessel function of the second kind and order 1.
    fn y1(x: Operand, /, out: Out = None) -> Computed => special::y1(x);

    /// The modified Bessel function of the first kind and order 0.
    fn i0(x: Operand, /, out: Out = None) -> Computed => special::i0(x);

    /// The modified Bessel function of the first kind and order 1.
    fn i1(x: Operand, /, out: Out = None) -> Computed => special::i1(x);

    /// `exp(-abs(x)) i0(x)`.
    fn i0e(x: Operand, /, out: Out = None) -> Computed => special::i0e(x);

    /// `exp(-abs(x)) i1(x)`.
    fn i1e(x: Operand, /, out: Out = None) -> Computed => special::i1e(x);

    /// The modified Bessel function of the second kind and order 0.
    fn k0(x: Operand, /, out: Out = None) -> Computed => special::k0(x);

    /// The modified Bessel function of the second kind and order 1.
    fn k1(x: Operand, /, out: Out = None) -> Computed => special::k1(x);

    /// `exp(x) k0(x)`.
    fn k0e(x: Operand, /, out: Out = None) -> Computed => special::k0e(x);

    /// `exp(x) k1(x)`.
    fn k1e(x: Operand, /, out: Out = None) -> Computed => special::k1e(x);

    /// The Bessel function of the first kind, of a whole order up to 1000 in size.
    fn jv(order: Operand, x: Operand, /, out: Out = None) -> Computed [checked, also(&["scipy.special.jn"])] =>
        special::jv(order, x);

    /// The Bessel function of the second kind, of a whole order up to 1000 in size.
    fn yv(order: Operand, x: Operand, /, out: Out = None) -> Computed [checked, also(&["scipy.special.yn"])] =>
        special::yv(order, x);

    /// The modified Bessel function of the first kind, of a whole order up to 1000 in size.
    fn iv(order: Operand, x: Operand, /, out: Out = None) -> Computed [checked] => special::iv(order, x);

    /// `exp(-abs(x)) iv(order, x)`.
    fn ive(order: Operand, x: Operand, /, out: Out = None) -> Computed [checked] => special::ive(order, x);

    /// The modified Bessel function of the second kind, of a whole order up to 1000 in size.
    fn kv(order: Operand, x: Operand, /, out: Out = None) -> Computed [checked, also(&["scipy.special.kn"])] =>
        special::kv(order, x);

    /// `exp(x) kv(order, x)`.
    fn kve(order: Operand, x: Operand, /, out: Out = None) -> Computed [checked] => special::kve(order, x);

    /// `gamma(n + 1)`, or 0 for a negative `n`. With `exact` it is int64, for integers up to 20.
    fn factorial(n: Array, exact: bool = false) -> Computed [checked] =>
        if exact { special::exact_factorial(&n) } else { special::factorial(&n) };

    /// `log(sum(b * exp(a)))`, without overflow. With `return_sign` it is that of the sum's size, and the sign follows.
    fn logsumexp(a: Array, axis: Axes = None, b: Option<Array> = None, keepdims: bool = false,
        return_sign: bool = false) -> Tuple [or_one, cost(Pass)] =>
        match return_sign {
            true => special::signed_logsumexp(&a, axis.keepdims(keepdims), b.as_ref()).map(Results::into_arrays),
            false => special::logsumexp(&a, axis.keepdims(keepdims), b.as_ref()).map(Results::into_arrays),
        };

    /// `exp(x)` over its sum, without overflow.
    fn softmax(x: Array, axis: Axes = None) -> Computed [cost(Pass)] => special::softmax(&x, axis);

    /// `log(softmax(x))`, without underflow.
    fn log_softmax(x: Array, axis: Axes = None) -> Computed [cost(Pass)] => special::log_softmax(&x, axis);
}
