//! The rows of `random` that the cargo feature `distributions` adds.

use super::argument::expected;
use super::random::{Size, filling, given};
use super::*;
use crate::error::error;
use crate::ops::{Choice, CovarianceMatrix, Factorisation};

functions! {
    in "random";

    /// `integers` with ends that may be arrays. In Python, `integers` takes those too.
    fn integers_each(generator: SharedGenerator, /, low: Varying, high: Varying, size: Size = None,
        dtype: DType = "int64", endpoint: bool = false) -> Drawn [checked] =>
        generator.lock().integers_each(low.0, high.0, given(&size), dtype, endpoint);

    /// A sample of the slices of `a` along an axis, or of the integers below it, with chances `p`.
    fn choice(generator: SharedGenerator, /, a: NumberOrArray, size: Size = None, replace: bool = true,
        p: Option<Array> = None, axis: isize = 0, shuffle: bool = true) -> Computed [checked, cost(Sort)] => {
        let (how, size) = (Choice::default().replace(replace).chances(p.as_ref()), given(&size).unwrap_or_default());
        match a.0 {
            Value::Array(a) => generator.lock().choice(&a, size, axis, &how),
            Value::Number(Scalar::Float(_), _) => Err(error!(Value, "choice: a must be an array or an integer")),
            count => generator.lock().choice_below(usize::from_value(count).map_err(|it| it.during("choice"))?, size, &how),
        }
    };

    /// A copy in which each line along `axis` is shuffled by itself. With no axis, all the elements are.
    fn permuted(generator: SharedGenerator, /, x: Array, *, axis: Option<isize> = None, out: Out = None)
        -> Array [cost(Sort)] => generator.lock().permuted(&x, axis);

    /// Exponential floats, with mean 1. Both methods give the same.
    fn standard_exponential(generator: SharedGenerator, /, size: Size = None, dtype: DType = "float64",
        method: Inversion = "zig", out: Out = None) -> Drawn [positional(&["size", "dtype"])] =>
        generator.lock().standard_exponential(filling(&size, dtype, &out)?, dtype);

    /// Floats from the gamma distribution, with scale 1.
    fn standard_gamma(generator: SharedGenerator, /, shape: Varying, size: Size = None, dtype: DType = "float64",
        out: Out = None) -> Drawn [checked, positional(&["size", "dtype"])] =>
        generator.lock().standard_gamma(shape.0, filling(&size, dtype, &out)?, dtype);

    /// Exponential floats, with mean `scale`.
    fn exponential(generator: SharedGenerator, /, scale: Varying = 1.0, size: Size = None, *,
        dtype: DType = "float64") -> Drawn [checked, positional(&["scale", "size"])] =>
        generator.lock().exponential(scale.0, given(&size), dtype);

    /// Floats from the Laplace, or double exponential, distribution.
    fn laplace(generator: SharedGenerator, /, loc: Varying = 0.0, scale: Varying = 1.0, size: Size = None, *,
        dtype: DType = "float64") -> Drawn [checked, positional(&["loc", "scale", "size"])] =>
        generator.lock().laplace(loc.0, scale.0, given(&size), dtype);

    /// Floats from the Gumbel distribution of maxima.
    fn gumbel(generator: SharedGenerator, /, loc: Varying = 0.0, scale: Varying = 1.0, size: Size = None, *,
        dtype: DType = "float64") -> Drawn [checked, positional(&["loc", "scale", "size"])] =>
        generator.lock().gumbel(loc.0, scale.0, given(&size), dtype);

    /// Floats from the logistic distribution.
    fn logistic(generator: SharedGenerator, /, loc: Varying = 0.0, scale: Varying = 1.0, size: Size = None, *,
        dtype: DType = "float64") -> Drawn [checked, positional(&["loc", "scale", "size"])] =>
        generator.lock().logistic(loc.0, scale.0, given(&size), dtype);

    /// Floats whose logarithm is normal, with this `mean` and deviation `sigma`.
    fn lognormal(generator: SharedGenerator, /, mean: Varying = 0.0, sigma: Varying = 1.0, size: Size = None, *,
        dtype: DType = "float64") -> Drawn [checked, positional(&["mean", "sigma", "size"])] =>
        generator.lock().lognormal(mean.0, sigma.0, given(&size), dtype);

    /// Floats from the Rayleigh distribution, whose mode is `scale`.
    fn rayleigh(generator: SharedGenerator, /, scale: Varying = 1.0, size: Size = None, *, dtype: DType = "float64")
        -> Drawn [checked, positional(&["scale", "size"])] =>
        generator.lock().rayleigh(scale.0, given(&size), dtype);

    /// Floats from the Lomax distribution: a classical Pareto variate less 1.
    fn pareto(generator: SharedGenerator, /, a: Varying, size: Size = None, *, dtype: DType = "float64") -> Drawn
        [checked] =>
        generator.lock().pareto(a.0, given(&size), dtype);

    /// Floats from the Weibull distribution of shape `a`.
    fn weibull(generator: SharedGenerator, /, a: Varying, size: Size = None, *, dtype: DType = "float64") -> Drawn
        [checked] =>
        generator.lock().weibull(a.0, given(&size), dtype);

    /// Floats from 0 to 1, with density in proportion to `x ** (a - 1)`.
    fn power(generator: SharedGenerator, /, a: Varying, size: Size = None, *, dtype: DType = "float64") -> Drawn
        [checked] =>
        generator.lock().power(a.0, given(&size), dtype);

    /// Floats from the Cauchy distribution, with mode 0 and half width 1.
    fn standard_cauchy(generator: SharedGenerator, /, size: Size = None, *, dtype: DType = "float64") -> Drawn =>
        generator.lock().standard_cauchy(given(&size), dtype);

    /// Floats whose density rises in a line from `left` to `mode`, and falls in one to `right`.
    fn triangular(generator: SharedGenerator, /, left: Varying, mode: Varying, right: Varying, size: Size = None,
        *, dtype: DType = "float64") -> Drawn [checked] =>
        generator.lock().triangular(left.0, mode.0, right.0, given(&size), dtype);

    /// Floats from the Wald, or inverse Gaussian, distribution.
    fn wald(generator: SharedGenerator, /, mean: Varying, scale: Varying, size: Size = None, *,
        dtype: DType = "float64") -> Drawn [checked] =>
        generator.lock().wald(mean.0, scale.0, given(&size), dtype);

    /// Angles from -π to π, from the von Mises distribution about `mu` with concentration `kappa`.
    fn vonmises(generator: SharedGenerator, /, mu: Varying, kappa: Varying, size: Size = None, *,
        dtype: DType = "float64") -> Drawn [checked] =>
        generator.lock().vonmises(mu.0, kappa.0, given(&size), dtype);

    /// Floats from the gamma distribution.
    fn gamma(generator: SharedGenerator, /, shape: Varying, scale: Varying = 1.0, size: Size = None, *,
        dtype: DType = "float64") -> Drawn [checked, positional(&["scale", "size"])] =>
        generator.lock().gamma(shape.0, scale.0, given(&size), dtype);

    /// Floats from 0 to 1, from the beta distribution.
    fn beta(generator: SharedGenerator, /, a: Varying, b: Varying, size: Size = None, *, dtype: DType = "float64")
        -> Drawn [checked] =>
        generator.lock().beta(a.0, b.0, given(&size), dtype);

    /// Floats from the chi-squared distribution, with `df` degrees of freedom.
    fn chisquare(generator: SharedGenerator, /, df: Varying, size: Size = None, *, dtype: DType = "float64") -> Drawn
        [checked] =>
        generator.lock().chisquare(df.0, given(&size), dtype);

    /// Floats from Fisher's F distribution.
    fn f(generator: SharedGenerator, /, dfnum: Varying, dfden: Varying, size: Size = None, *,
        dtype: DType = "float64") -> Drawn [checked] =>
        generator.lock().f(dfnum.0, dfden.0, given(&size), dtype);

    /// Floats from Student's t distribution, with `df` degrees of freedom.
    fn standard_t(generator: SharedGenerator, /, df: Varying, size: Size = None, *, dtype: DType = "float64") -> Drawn
        [checked] =>
        generator.lock().standard_t(df.0, given(&size), dtype);

    /// Floats from the chi-squared distribution with noncentrality `nonc`.
    fn noncentral_chisquare(generator: SharedGenerator, /, df: Varying, nonc: Varying, size: Size = None, *,
        dtype: DType = "float64") -> Drawn [checked] =>
        generator.lock().noncentral_chisquare(df.0, nonc.0, given(&size), dtype);

    /// Floats from the F distribution with noncentrality `nonc`.
    fn noncentral_f(generator: SharedGenerator, /, dfnum: Varying, dfden: Varying, nonc: Varying,
        size: Size = None, *, dtype: DType = "float64") -> Drawn [checked] =>
        generator.lock().noncentral_f(dfnum.0, dfden.0, nonc.0, given(&size), dtype);

    /// Int64 counts from the Poisson distribution, with mean `lam`.
    fn poisson(generator: SharedGenerator, /, lam: Varying = 1.0, size: Size = None) -> Drawn [checked,
        positional(&["lam", "size"])] =>
        generator.lock().poisson(lam.0, given(&size));

    /// How many of `n` trials succeed, each with chance `p`, as int64.
    fn binomial(generator: SharedGenerator, /, n: Varying, p: Varying, size: Size = None) -> Drawn [checked] =>
        generator.lock().binomial(n.0, p.0, given(&size));

    /// How many trials fail before `n` have succeeded, each with chance `p`, as int64.
    fn negative_binomial(generator: SharedGenerator, /, n: Varying, p: Varying, size: Size = None) -> Drawn
        [checked] =>
        generator.lock().negative_binomial(n.0, p.0, given(&size));

    /// How many trials it takes for one to succeed, each with chance `p`, as int64. It saturates.
    fn geometric(generator: SharedGenerator, /, p: Varying, size: Size = None) -> Drawn [checked] =>
        generator.lock().geometric(p.0, given(&size));

    /// How many of `nsample` items are good, when they are taken from `ngood` and `nbad` with none put back, as int64.
    fn hypergeometric(generator: SharedGenerator, /, ngood: Varying, nbad: Varying, nsample: Varying,
        size: Size = None) -> Drawn [checked] =>
        generator.lock().hypergeometric(ngood.0, nbad.0, nsample.0, given(&size));

    /// Positive int64, with chances in proportion to `p ** k / k`.
    fn logseries(generator: SharedGenerator, /, p: Varying, size: Size = None) -> Drawn [checked] =>
        generator.lock().logseries(p.0, given(&size));

    /// Positive int64, with chances in proportion to `k ** -a`.
    fn zipf(generator: SharedGenerator, /, a: Varying, size: Size = None) -> Drawn [checked] =>
        generator.lock().zipf(a.0, given(&size));

    /// Normal vectors, along a last axis. Python warns by default where the other languages raise.
    fn multivariate_normal(generator: SharedGenerator, /, mean: Array, cov: Array, size: Size = None,
        check_valid: Validation = "raise", tol: f64 = 1e-8, *, method: Factorisation = "svd", dtype: DType = "float64")
        -> Array [checked, cost(Product)] => {
        let cov = CovarianceMatrix::new(&cov).factorisation(method).tolerance(check_valid.0.then_some(tol));
        generator.lock().multivariate_normal(&mean, &cov, given(&size).unwrap_or_default(), dtype)
    };

    /// Shares that add up to 1 along a last axis, from the Dirichlet distribution.
    fn dirichlet(generator: SharedGenerator, /, alpha: Array, size: Size = None, *, dtype: DType = "float64")
        -> Array [checked, cost(Sort)] => generator.lock().dirichlet(&alpha, given(&size).unwrap_or_default(), dtype);

    /// How many of `n` trials have each outcome, along a last axis. The last chance is taken to be what is left.
    fn multinomial(generator: SharedGenerator, /, n: Varying, pvals: Array, size: Size = None)
        -> Array [checked, cost(Sort)] => generator.lock().multinomial(n.0, &pvals, given(&size));

    /// How many of `nsample` items have each colour, when none is put back. Both methods give the same.
    fn multivariate_hypergeometric(generator: SharedGenerator, /, colors: Array, nsample: usize, size: Size = None,
        method: Marginals = "marginals") -> Array [checked, cost(Sort)] =>
        generator.lock().multivariate_hypergeometric(&colors, nsample, given(&size).unwrap_or_default());
}

/// A parameter of a distribution, which may vary from element to element.
struct Varying(Operand);

impl Argument for Varying {
    const KIND: Kind = Kind::NumberOrArray;

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Array(array) => Ok(Self(array.into())),
            Value::Number(number, _) => Ok(Self(number.into())),
            other => Err(expected("a number or an array", &other)),
        }
    }
}

/// Whether a covariance is checked.
#[derive(Clone, Copy)]
struct Validation(bool);
// NumPy's choices of algorithm, where there is one here.
#[derive(Clone, Copy)]
struct Inversion;
#[derive(Clone, Copy)]
struct Marginals;

words!(Validation { "raise" => Validation(true), "ignore" => Validation(false) });
words!(Inversion { "zig" => Inversion, "inv" => Inversion });
words!(Marginals { "marginals" => Marginals, "count" => Marginals });
words!(Factorisation { "svd" => Factorisation::Eigen, "eigh" => Factorisation::Eigen, "cholesky" => Factorisation::Cholesky });
