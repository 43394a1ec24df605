//! The built-in shapes: their expressions, valid arguments and landmarks.

mod integrals;
mod landau_table;
mod polynomial;
mod special;

use std::f64::consts::FRAC_1_SQRT_2;

pub(super) use polynomial::Frame;
use serde::{Deserialize, Serialize};

use super::model::{Axis, Builder, Density};
use crate::{Expr, Result};

/// Landmarks of a peak whose tails fall as a power, in its widths.
const HEAVY: [f64; 7] = [0.0, -1.0, 1.0, -5.0, 5.0, -40.0, 40.0];

/// A built-in density of one observable `x`, before it is normalised. Its arguments are in the order named.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Shape {
    /// `center`, `sigma`: `exp(-t²/2)`, with `t = (x - center) / sigma`.
    Gaussian,
    /// `k`: `exp(kx)`.
    Exponential,
    /// `p₁`, `p₂`, ...: `1 + Σ pᵢ xⁱ`. Over a range without zero it may be negative throughout, and its sign drops out.
    Polynomial,
    /// `p₁`, `p₂`, ...: `1 + Σ pᵢ Tᵢ(u)`.
    Chebyshev {
        /// The values of `x` at which `u` is -1 and 1.
        domain: (f64, f64),
    },
    /// `k`, `p₁`, `p₂`, ...: `(1 + Σ pᵢ xⁱ) exp(kx)`.
    ExpPoly,
    /// `c`, `n`: `|x - c|⁻ⁿ`.
    PowerLaw,
    /// `center`, `sigma`, `alpha`, `n`: a Gaussian that turns into a power `-n`, `alpha` widths left of its centre.
    /// A negative `alpha` puts the tail on the right.
    CrystalBall,
    /// `m`, `c`, `p`: `x uᵖ exp(-cu/2)` from 0 to `m`, with `u = 1 - (x/m)²`.
    Argus,
    /// `a`, `theta`, `alpha`, `beta`: `d^(αβ - 1) exp(-d^β)`, where `d = (x - a) / theta` is positive.
    Amoroso,
    /// `center`, `sigma`: Landau's density of `λ = (x - center) / sigma`, whose mode is at `λ = -0.2228`.
    Landau,
    /// `center`, `width`: `1 / ((x - center)² + width²/4)`, where `width` is the full width at half maximum.
    BreitWigner,
    /// `mass`, `width`: `1 / ((x² - mass²)² + mass² width²)`.
    RelativisticBreitWigner,
    /// `center`, `sigma`, `width`: a [`BreitWigner`](Self::BreitWigner), convolved with a Gaussian.
    Voigtian,
    /// `center`, `sigma`, then `alpha` and `n` for the left and for the right: a Gaussian with a power on each side.
    DoubleCrystalBall,
    /// `center`, `sigma_left`, `sigma_right`: two halves of Gaussians, of one height.
    BifurcatedGaussian,
    /// `center`, `sigma`, `gamma`, `delta`: `gamma + delta asinh((x - center) / sigma)` is standard normal.
    JohnsonSU,
    /// `c₀`, ..., `cₙ`: `Σ cᵢ C(n, i) uⁱ (1 - u)ⁿ⁻ⁱ`, which is positive if they are. Only their ratios count.
    Bernstein {
        /// The values of `x` at which `u` is 0 and 1.
        domain: (f64, f64),
    },
    /// `tau`, `center`, `sigma`: `exp(-x / tau)` from zero on, convolved with a Gaussian.
    GaussianDecay,
}

impl Shape {
    pub(super) fn ensure_takes(self, count: usize) -> Result<()> {
        let wanted = match self {
            Self::Chebyshev { domain: (low, high) } | Self::Bernstein { domain: (low, high) } => {
                require!(low < high && (high - low).is_finite(), "the domain cannot be from {low} to {high}");
                if matches!(self, Self::Bernstein { .. }) { count.max(1) } else { count }
            }
            Self::Polynomial => count,
            Self::ExpPoly => count.max(1),
            Self::Exponential => 1,
            Self::Gaussian | Self::PowerLaw | Self::Landau | Self::BreitWigner | Self::RelativisticBreitWigner => 2,
            Self::Argus | Self::Voigtian | Self::BifurcatedGaussian | Self::GaussianDecay => 3,
            Self::CrystalBall | Self::Amoroso | Self::JohnsonSU => 4,
            Self::DoubleCrystalBall => 6,
        };
        require!(count == wanted, "{self:?} takes {wanted} arguments, not {count}");
        Ok(())
    }

    pub(super) fn ensure_valid(self, arguments: &[f64]) -> Result<()> {
        // The arguments that must be positive, by name.
        let positive: &[&str] = match self {
            Self::Gaussian | Self::Landau | Self::CrystalBall | Self::Voigtian => &["", "sigma"],
            Self::BreitWigner => &["", "width"],
            Self::RelativisticBreitWigner => &["mass", "width"],
            Self::DoubleCrystalBall => &["", "sigma", "alpha_left", "n_left", "alpha_right", "n_right"],
            Self::BifurcatedGaussian => &["", "sigma_left", "sigma_right"],
            Self::JohnsonSU => &["", "sigma", "", "delta"],
            Self::GaussianDecay => &["tau", "", "sigma"],
            _ => &[],
        };
        for (name, value) in positive.iter().zip(arguments) {
            require!(name.is_empty() || *value > 0.0, "{name} must be positive, not {value}");
        }
        match (self, arguments) {
            (Self::Voigtian, &[_, _, width]) if width < 0.0 => Err(failure!(Value, "width cannot be {width}")),
            (Self::CrystalBall, &[_, _, alpha, n]) if alpha == 0.0 || n <= 0.0 => {
                Err(failure!(Value, "alpha must not be zero and n must be positive, but they are {alpha} and {n}"))
            }
            (Self::Argus, &[m, _, p]) if m <= 0.0 || p <= -1.0 => {
                Err(failure!(Value, "m must be positive and p above -1, but they are {m} and {p}"))
            }
            (Self::Amoroso, &[_, theta, alpha, beta]) if theta == 0.0 || alpha <= 0.0 || beta == 0.0 => {
                Err(failure!(Value, "theta and beta must not be zero and alpha must be positive: {arguments:?}"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn has_closed_form(self) -> bool {
        !matches!(self, Self::Landau | Self::Voigtian | Self::RelativisticBreitWigner)
    }

    /// Where the density peaks or has a kink, and then points at a few of its widths from there.
    pub(super) fn landmarks(self, arguments: &[f64], axis: &Axis) -> Vec<f64> {
        let around = |center: f64, width: f64, steps: &[f64]| steps.iter().map(|step| center + step * width).collect();
        match (self, arguments) {
            (Self::Gaussian, &[center, sigma]) => around(center, sigma, &[0.0, -3.0, 3.0, -9.0, 9.0]),
            (Self::CrystalBall, &[center, sigma, alpha, _]) => {
                around(center, sigma, &[0.0, -alpha, -3.0, 3.0, -9.0, 9.0])
            }
            (Self::Landau, &[center, sigma]) => around(center, sigma, &[-0.2228, -5.0, 4.0, 30.0, 1e3]),
            (Self::BreitWigner | Self::RelativisticBreitWigner, &[center, width]) => around(center, width, &HEAVY),
            (Self::Voigtian, &[center, sigma, width]) => around(center, 2.0 * sigma + width, &HEAVY),
            (Self::DoubleCrystalBall, &[center, sigma, left, _, right, _]) => {
                around(center, sigma, &[0.0, -left, right, -3.0, 3.0, -9.0, 9.0])
            }
            (Self::BifurcatedGaussian, &[center, left, right]) => {
                around(center, 1.0, &[0.0, -3.0 * left, 3.0 * right, -9.0 * left, 9.0 * right])
            }
            (Self::JohnsonSU, &[center, sigma, gamma, delta]) => {
                let steps =
                    [0.0, -1.0, 1.0, -3.0, 3.0, -9.0, 9.0].map(|z| ((z - gamma) / delta).clamp(-60.0, 60.0).sinh());
                around(center, sigma, &steps)
            }
            (Self::GaussianDecay, &[tau, center, sigma]) => {
                let late = [3.0, 12.0, 40.0].map(|lifetimes| 3.0 + lifetimes * tau / sigma);
                around(center, sigma, &[&[0.0, -3.0, 3.0, -9.0, 9.0][..], &late].concat())
            }
            // It peaks at an end. Nodes see that by themselves unless it is steep, or the range is a convolution's.
            (Self::Exponential | Self::ExpPoly, &[k, ..]) if k.abs() * (axis.bounds.1 - axis.bounds.0) > 100.0 => {
                let intervals =
                    if axis.inner_to.is_some() { std::slice::from_ref(&axis.support) } else { &axis.intervals };
                let ends = intervals.iter().map(|&(low, high)| if k < 0.0 { low } else { high });
                ends.filter(|end| end.is_finite()).flat_map(|end| [0.0, 8.0, 40.0].map(|step| end - step / k)).collect()
            }
            (Self::PowerLaw, &[c, _]) => vec![c],
            (Self::Argus, &[m, c, p]) => {
                let positions = [0.0, 1.0, 0.5, 2.0 * p / c, 2.0 / c, 20.0 / c].into_iter();
                positions.filter(|u| (0.0..=1.0).contains(u)).map(|u| m * (1.0 - u).sqrt()).collect()
            }
            (Self::Amoroso, &[a, theta, alpha, beta]) => {
                let near_mode = [0.0, -3.0, 3.0, 12.0].map(|step| alpha + step * (alpha + 1.0).sqrt());
                let powers = near_mode.into_iter().chain([alpha - 1.0 / beta]).filter(|&z| z > 0.0);
                [a].into_iter().chain(powers.map(|z| a + theta * z.powf(1.0 / beta))).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The density as a factor and a logarithm. What depends on the arguments alone is left to the host.
    /// The arguments and the frame are as [`conditioned`](Self::conditioned) leaves them.
    pub(super) fn express(
        self,
        arguments: &[Expr],
        axis: &Axis,
        frame: Frame,
        builder: &mut Builder,
    ) -> Result<Density> {
        let mut host = |expr: Expr| builder.early(expr);
        let from_centre = axis.variable();
        let mut beyond = |position: &Expr| host(position - axis.centre).map(|position| &from_centre - position);
        let distance = match self {
            Self::Exponential | Self::Polynomial | Self::Chebyshev { .. } | Self::ExpPoly => from_centre.clone(),
            Self::Bernstein { domain: (low, _) } => &from_centre + (axis.centre - low),
            Self::GaussianDecay => beyond(&arguments[1])?,
            _ => beyond(&arguments[0])?,
        };
        let framed = || (&from_centre + (axis.centre - frame.middle)) * frame.half.recip();
        let nowhere = f64::NEG_INFINITY;
        let (factor, log) = match (self, arguments) {
            (Self::Gaussian, [_, sigma]) => (None, Some(-(distance * host(FRAC_1_SQRT_2 / sigma)?).square())),
            (Self::Exponential, [k]) => (None, Some(k * distance)),
            (Self::ExpPoly, [k, rest @ ..]) => (polynomial(rest, &framed()), Some(k * distance)),
            (Self::Polynomial, _) => (polynomial(arguments, &framed()), None),
            (Self::Chebyshev { .. }, _) => (chebyshev(arguments, &framed()), None),
            (Self::PowerLaw, [_, n]) => (None, Some(-(n * distance.abs().log()))),
            (Self::CrystalBall, [_, sigma, alpha, n]) => {
                let t = distance * host(Expr::from(1.0).copysign(alpha) / sigma)?;
                let core = t.maximum(host(-alpha.abs())?);
                let tail = n * (host(alpha.abs() / n)? * (&core - t)).log1p();
                (None, Some(-0.5 * core.square() - tail))
            }
            (Self::Argus, [m, c, p]) => {
                let (x, gap) = (axis.position(), distance * host(-1.0 / m)?);
                let u = &gap * (2.0 - &gap);
                let is_inside = gap.greater(0.0) & x.greater(0.0);
                (Some(x.abs()), Some(is_inside.r#where(p * u.log() - host(c / 2.0)? * u, nowhere)))
            }
            (Self::Amoroso, [_, theta, alpha, beta]) => {
                let d = distance * host(1.0 / theta)?;
                let log = host(alpha * beta - 1.0)? * d.log() - (beta * d.log()).exp();
                (None, Some(d.greater(0.0).r#where(log, nowhere)))
            }
            (Self::Landau, [_, sigma]) => {
                let lambda = distance * host(1.0 / sigma)?;
                return builder.log_function_of([lambda], special::log_landau);
            }
            (Self::BreitWigner, [_, width]) => {
                (Some((1.0 + (distance * host(2.0 / width)?).square()).reciprocal()), None)
            }
            (Self::RelativisticBreitWigner, [mass, width]) => {
                let t = &distance * (&distance + host(2.0 * mass)?) * host(1.0 / (mass * width))?;
                (Some((1.0 + t.square()).reciprocal()), None)
            }
            (Self::Voigtian, [_, sigma, width]) => {
                let unit = host(FRAC_1_SQRT_2 / sigma)?;
                let (x, y) = (distance * &unit, host(0.5 * width * unit)?);
                let (factor, link) = builder.function_of([x.clone(), y.promote(&x)], special::voigt)?;
                return Ok(Density { factor: Some(factor), links: vec![link], ..builder.uniform() });
            }
            (Self::DoubleCrystalBall, [_, sigma, alpha_left, n_left, alpha_right, n_right]) => {
                let t = distance * host(1.0 / sigma)?;
                let (core, is_left) = (t.clip(host(-alpha_left)?, alpha_right), t.less(0.0));
                let sided = |left: &Expr, right: &Expr| is_left.r#where(left.promote(&t), right.promote(&t));
                let rate = sided(&host(-alpha_left / n_left)?, &host(alpha_right / n_right)?);
                (None, Some(-0.5 * core.square() - sided(n_left, n_right) * (rate * (&t - &core)).log1p()))
            }
            (Self::BifurcatedGaussian, [_, left, right]) => {
                let [left, right] = [host(FRAC_1_SQRT_2 / left)?, host(FRAC_1_SQRT_2 / right)?];
                (None, Some(-distance.less(0.0).r#where(&distance * left, &distance * right).square()))
            }
            (Self::JohnsonSU, [_, sigma, gamma, delta]) => {
                let t = distance * host(1.0 / sigma)?;
                (None, Some(-0.5 * ((gamma + delta * t.asinh()).square() + t.square().log1p())))
            }
            (Self::Bernstein { domain: (low, high) }, _) => {
                (Some(bernstein(arguments, &(distance / (high - low)))), None)
            }
            (Self::GaussianDecay, [tau, _, sigma]) => {
                let (t, rate) = (distance * host(1.0 / sigma)?, host(sigma / tau)?);
                return builder.log_function_of([t.clone(), rate.promote(&t)], special::log_smeared_decay);
            }
            _ => unreachable!("the number of arguments was checked"),
        };
        // These may have a jump or a pole, which their first argument moves.
        let ends = matches!(self, Self::Argus | Self::Amoroso | Self::PowerLaw);
        let formula = ends.then(|| axis.position().greater(&arguments[0]).r#where(2.0, 1.0));
        Ok(Density { factor, log, formula, ..builder.uniform() })
    }
}

/// `None` if it has only its constant term, which is then 1.
fn polynomial(coefficients: &[Expr], u: &Expr) -> Option<Expr> {
    coefficients
        .iter()
        .rev()
        .cloned()
        .reduce(|sum, coefficient| sum * u + coefficient)
        .filter(|_| coefficients.len() > 1)
}

fn chebyshev(coefficients: &[Expr], u: &Expr) -> Option<Expr> {
    let (mut sum, mut previous, mut current) = (None, Expr::from(1.0), u.clone());
    for coefficient in coefficients {
        sum = Some(sum.unwrap_or_else(|| Expr::from(1.0)) + coefficient * &current);
        (previous, current) = (current.clone(), 2.0 * u * current - previous);
    }
    sum
}

/// `Σ cᵢ C(n, i) uⁱ (1 - u)ⁿ⁻ⁱ`.
fn bernstein(coefficients: &[Expr], u: &Expr) -> Expr {
    let (degree, rest) = (coefficients.len() - 1, 1.0 - u);
    let (mut sum, mut basis) = (coefficients[0].promote(u), Expr::from(1.0));
    for (order, coefficient) in coefficients.iter().enumerate().skip(1) {
        basis = basis * u * ((degree + 1 - order) as f64 / order as f64);
        sum = sum * &rest + coefficient * &basis;
    }
    sum
}
