//! The distributions of floats.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use super::discrete::MAX_MEAN;
use super::distribution::Domain::{NonNegative, Positive, Real};
use super::distribution::{Distribution, GAMMA, LOG_GAMMA, POISSON, Source, VON_MISES, formula};
use super::{Generator, Size};
use crate::array::functions::{minimum, multiply};
use crate::array::{Array, Operand};
use crate::dtype::DType;
use crate::error::Result;

/// NumPy's distributions, under the default cargo feature `distributions`.
///
/// A parameter is a number or an array. They broadcast to `size`, or with `None` against each other. A bad number is
/// an error at the call, and a bad element of an array is one when the result is read.
///
/// ```
/// # use ndgpu::DType;
/// let mut generator = ndgpu::default_device()?.generator(42);
/// let waits = generator.gamma(3.0, 2.0, Some(&[10_000]), DType::F32)?;
/// assert!((waits.mean(..)?.item::<f32>()? - 6.0).abs() < 0.2);
/// # Ok::<(), ndgpu::Error>(())
/// ```
impl Generator {
    /// Exponential floats, with mean 1.
    pub fn standard_exponential(&mut self, size: Size, dtype: DType) -> Result<Array> {
        Distribution::new("standard_exponential", [])
            .floats(self, size, dtype, |source, []| source.map([], |draw, []| draw.exponential()))
    }

    /// Exponential floats, with mean `scale`.
    pub fn exponential(&mut self, scale: impl Into<Operand>, size: Size, dtype: DType) -> Result<Array> {
        Distribution::new("exponential", [NonNegative.of("scale", scale)]).floats(
            self,
            size,
            dtype,
            |source, [scale]| source.map([&scale], |draw, [scale]| draw.exponential() * scale),
        )
    }

    /// Floats from the Laplace, or double exponential, distribution.
    pub fn laplace(
        &mut self,
        loc: impl Into<Operand>,
        scale: impl Into<Operand>,
        size: Size,
        dtype: DType,
    ) -> Result<Array> {
        Distribution::new("laplace", [Real.of("loc", loc), NonNegative.of("scale", scale)]).floats(
            self,
            size,
            dtype,
            |source, [loc, scale]| {
                source.map([&loc, &scale], |draw, [loc, scale]| draw.signed(draw.exponential()) * scale + loc)
            },
        )
    }

    /// Floats from the Gumbel distribution of maxima.
    pub fn gumbel(
        &mut self,
        loc: impl Into<Operand>,
        scale: impl Into<Operand>,
        size: Size,
        dtype: DType,
    ) -> Result<Array> {
        Distribution::new("gumbel", [Real.of("loc", loc), NonNegative.of("scale", scale)]).floats(
            self,
            size,
            dtype,
            |source, [loc, scale]| {
                source.map([&loc, &scale], |draw, [loc, scale]| loc - draw.exponential().log() * scale)
            },
        )
    }

    /// Floats from the logistic distribution.
    pub fn logistic(
        &mut self,
        loc: impl Into<Operand>,
        scale: impl Into<Operand>,
        size: Size,
        dtype: DType,
    ) -> Result<Array> {
        Distribution::new("logistic", [Real.of("loc", loc), NonNegative.of("scale", scale)]).floats(
            self,
            size,
            dtype,
            |source, [loc, scale]| {
                source.map([&loc, &scale], |draw, [loc, scale]| draw.signed((2 / draw.level() - 1).log()) * scale + loc)
            },
        )
    }

    /// Floats whose logarithm is normal, with this `mean` and deviation `sigma`.
    pub fn lognormal(
        &mut self,
        mean: impl Into<Operand>,
        sigma: impl Into<Operand>,
        size: Size,
        dtype: DType,
    ) -> Result<Array> {
        Distribution::new("lognormal", [Real.of("mean", mean), NonNegative.of("sigma", sigma)]).floats(
            self,
            size,
            dtype,
            |source, [mean, sigma]| {
                source.map([&mean, &sigma], |draw, [mean, sigma]| (draw.normal() * sigma + mean).exp())
            },
        )
    }

    /// Floats from the Rayleigh distribution, whose mode is `scale`.
    pub fn rayleigh(&mut self, scale: impl Into<Operand>, size: Size, dtype: DType) -> Result<Array> {
        Distribution::new("rayleigh", [NonNegative.of("scale", scale)]).floats(self, size, dtype, |source, [scale]| {
            source.map([&scale], |draw, [scale]| (draw.exponential() * 2).sqrt() * scale)
        })
    }

    /// Floats from the Lomax distribution: a classical Pareto variate less 1.
    pub fn pareto(&mut self, a: impl Into<Operand>, size: Size, dtype: DType) -> Result<Array> {
        Distribution::new("pareto", [Positive.of("a", a)])
            .floats(self, size, dtype, |source, [a]| source.map([&a], |draw, [a]| (draw.exponential() / a).expm1()))
    }

    /// Floats from the Weibull distribution of shape `a`.
    pub fn weibull(&mut self, a: impl Into<Operand>, size: Size, dtype: DType) -> Result<Array> {
        Distribution::new("weibull", [NonNegative.of("a", a)]).floats(self, size, dtype, |source, [a]| {
            source.map([&a], |draw, [a]| a.equal(0).r#where(0, draw.exponential().pow(1 / &a)))
        })
    }

    /// Floats from 0 to 1, with density in proportion to `x ** (a - 1)`.
    pub fn power(&mut self, a: impl Into<Operand>, size: Size, dtype: DType) -> Result<Array> {
        Distribution::new("power", [Positive.of("a", a)])
            .floats(self, size, dtype, |source, [a]| source.map([&a], |draw, [a]| (draw.level().log() / a).exp()))
    }

    /// Floats from the Cauchy distribution, with mode 0 and half width 1.
    pub fn standard_cauchy(&mut self, size: Size, dtype: DType) -> Result<Array> {
        Distribution::new("standard_cauchy", []).floats(self, size, dtype, |source, []| {
            source.map([], |draw, []| draw.signed(1 / (draw.level() * FRAC_PI_2).tan()))
        })
    }

    /// Floats whose density rises in a line from `left` to `mode`, and falls in one to `right`.
    pub fn triangular(
        &mut self,
        left: impl Into<Operand>,
        mode: impl Into<Operand>,
        right: impl Into<Operand>,
        size: Size,
        dtype: DType,
    ) -> Result<Array> {
        Distribution::new("triangular", [Real.of("left", left), Real.of("mode", mode), Real.of("right", right)])
            .requiring("mode must be from left to right, and they must differ", |[left, mode, right]| {
                !(left.greater(&mode) | mode.greater(&right) | left.equal(right))
            })
            .floats(self, size, dtype, |source, [left, mode, right]| {
                source.map([&left, &mode, &right], |draw, [left, mode, right]| {
                    let (width, share) = (&right - &left, draw.fraction());
                    let peak = (mode - &left) / &width;
                    let rises = share.less(&peak);
                    let distance = rises.r#where(&share * &peak, (1 - &share) * (1 - &peak)).sqrt() * width;
                    rises.r#where(left + &distance, right - &distance)
                })
            })
    }

    /// Floats from the Wald, or inverse Gaussian, distribution.
    pub fn wald(
        &mut self,
        mean: impl Into<Operand>,
        scale: impl Into<Operand>,
        size: Size,
        dtype: DType,
    ) -> Result<Array> {
        Distribution::new("wald", [Positive.of("mean", mean), Positive.of("scale", scale)]).floats(
            self,
            size,
            dtype,
            |source, [mean, scale]| {
                // Michael, Schucany and Haas choose between two roots, whose geometric mean is the mean.
                let factor = source.map([&mean, &scale], |draw, [mean, scale]| {
                    let y = draw.normal().square() * mean / (scale * 2);
                    1 + &y + y.sqrt() * (&y + 2).sqrt()
                })?;
                source.map([&mean, &factor], |draw, [mean, factor]| {
                    draw.level().less_equal(1 / (&factor + 1)).r#where(&mean * &factor, &mean / &factor)
                })
            },
        )
    }

    /// Angles from -π to π, from the von Mises distribution about `mu` with concentration `kappa`.
    pub fn vonmises(
        &mut self,
        mu: impl Into<Operand>,
        kappa: impl Into<Operand>,
        size: Size,
        dtype: DType,
    ) -> Result<Array> {
        Distribution::new("vonmises", [Real.of("mu", mu), NonNegative.of("kappa", kappa)]).floats(
            self,
            size,
            dtype,
            |source, [mu, kappa]| {
                // The sampler doubles it.
                let kappa = minimum(&kappa, source.working.finfo()?.max / 16.0)?;
                formula([&source.floats(&VON_MISES, &kappa)?, &mu], |[tangent, mu]| {
                    let angle = tangent.atan() * 2 + mu;
                    (&angle - (&angle / TAU).round() * TAU).clip(-PI, PI)
                })
            },
        )
    }

    /// Floats from the gamma distribution, with scale 1.
    pub fn standard_gamma(&mut self, shape: impl Into<Operand>, size: Size, dtype: DType) -> Result<Array> {
        Distribution::new("standard_gamma", [NonNegative.of("shape", shape)]).floats(
            self,
            size,
            dtype,
            |source, [shape]| source.floats(&GAMMA, &shape),
        )
    }

    /// Floats from the gamma distribution.
    pub fn gamma(
        &mut self,
        shape: impl Into<Operand>,
        scale: impl Into<Operand>,
        size: Size,
        dtype: DType,
    ) -> Result<Array> {
        Distribution::new("gamma", [NonNegative.of("shape", shape), NonNegative.of("scale", scale)]).floats(
            self,
            size,
            dtype,
            |source, [shape, scale]| multiply(source.floats(&GAMMA, &shape)?, scale),
        )
    }

    /// Floats from 0 to 1, from the beta distribution.
    pub fn beta(&mut self, a: impl Into<Operand>, b: impl Into<Operand>, size: Size, dtype: DType) -> Result<Array> {
        Distribution::new("beta", [Positive.of("a", a), Positive.of("b", b)]).floats(
            self,
            size,
            dtype,
            |source, [a, b]| {
                // Shapes this small give 0 or 1 by their ratio alone, and smaller ones would overflow the logarithms.
                let least = source.working.finfo()?.max.sqrt().recip();
                let mut logarithm = |shape: &Array| {
                    let lifted = formula([shape, &a, &b], |[shape, a, b]| {
                        let larger = a.maximum(b);
                        larger.less(least).r#where(&shape / &larger * least, shape)
                    })?;
                    source.floats(&LOG_GAMMA, &lifted)
                };
                formula([&logarithm(&a)?, &logarithm(&b)?], |[first, second]| {
                    let odds = (-(&first - &second).abs()).exp();
                    first.less(second).r#where(&odds, 1) / (odds + 1)
                })
            },
        )
    }

    /// Floats from the chi-squared distribution, with `df` degrees of freedom.
    pub fn chisquare(&mut self, df: impl Into<Operand>, size: Size, dtype: DType) -> Result<Array> {
        Distribution::new("chisquare", [Positive.of("df", df)])
            .floats(self, size, dtype, |source, [df]| source.chisquare(&df))
    }

    /// Floats from Fisher's F distribution.
    pub fn f(
        &mut self,
        dfnum: impl Into<Operand>,
        dfden: impl Into<Operand>,
        size: Size,
        dtype: DType,
    ) -> Result<Array> {
        Distribution::new("f", [Positive.of("dfnum", dfnum), Positive.of("dfden", dfden)]).floats(
            self,
            size,
            dtype,
            |source, [dfnum, dfden]| ratio([&source.chisquare(&dfnum)?, &dfnum, &source.chisquare(&dfden)?, &dfden]),
        )
    }

    /// Floats from Student's t distribution, with `df` degrees of freedom.
    pub fn standard_t(&mut self, df: impl Into<Operand>, size: Size, dtype: DType) -> Result<Array> {
        Distribution::new("standard_t", [Positive.of("df", df)]).floats(self, size, dtype, |source, [df]| {
            let squares = source.chisquare(&df)?;
            source.map([&df, &squares], |draw, [df, squares]| {
                draw.normal() * df.isinf().r#where(1, (&df / squares).sqrt())
            })
        })
    }

    /// Floats from the chi-squared distribution with noncentrality `nonc`.
    pub fn noncentral_chisquare(
        &mut self,
        df: impl Into<Operand>,
        nonc: impl Into<Operand>,
        size: Size,
        dtype: DType,
    ) -> Result<Array> {
        Distribution::new("noncentral_chisquare", [Positive.of("df", df), NonNegative.of("nonc", nonc)]).floats(
            self,
            size,
            dtype,
            |source, [df, nonc]| source.noncentral_chisquare(&df, &nonc),
        )
    }

    /// Floats from the F distribution with noncentrality `nonc`.
    pub fn noncentral_f(
        &mut self,
        dfnum: impl Into<Operand>,
        dfden: impl Into<Operand>,
        nonc: impl Into<Operand>,
        size: Size,
        dtype: DType,
    ) -> Result<Array> {
        Distribution::new(
            "noncentral_f",
            [Positive.of("dfnum", dfnum), Positive.of("dfden", dfden), NonNegative.of("nonc", nonc)],
        )
        .floats(self, size, dtype, |source, [dfnum, dfden, nonc]| {
            ratio([&source.noncentral_chisquare(&dfnum, &nonc)?, &dfnum, &source.chisquare(&dfden)?, &dfden])
        })
    }
}

impl Source<'_> {
    fn chisquare(&mut self, df: &Array) -> Result<Array> {
        multiply(self.floats(&GAMMA, &multiply(df, 0.5)?)?, 2)
    }

    /// A central one, with a Poisson number of further pairs of degrees of freedom.
    fn noncentral_chisquare(&mut self, df: &Array, nonc: &Array) -> Result<Array> {
        let mean = formula([nonc], |[nonc]| (nonc.astype(DType::F64) / 2).minimum(MAX_MEAN))?;
        let (pairs, working) = (self.counts(&POISSON, &[&mean])?, self.working);
        self.chisquare(&formula([df, nonc, &mean, &pairs], |[df, nonc, mean, pairs]| {
            // Past the greatest mean the count is normal to rounding, and so can be stretched.
            let stretched = (&pairs - &mean) * (&nonc / &mean * 2).sqrt() + &nonc;
            (mean.less(MAX_MEAN).r#where(pairs * 2, stretched) + df).astype(working)
        })?)
    }
}

/// The quotient of two sums of squares, each over its degrees of freedom.
fn ratio(parts: [&Array; 4]) -> Result<Array> {
    formula(parts, |[above, dfnum, below, dfden]| (above / dfnum) / (below / dfden))
}
