//! The built-in shapes: their expressions, valid arguments and landmarks.

mod integrals;
mod landau_table;
mod polynomial;

use std::f64::consts::FRAC_1_SQRT_2;

pub(super) use polynomial::Frame;

use super::model::{Axis, Builder, Density};
use crate::{Expr, Result};

/// A built-in density of one observable `x`, before it is normalised. Its arguments are in the order named.
#[derive(Clone, Copy, Debug, PartialEq)]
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
}

impl Shape {
    pub(super) fn ensure_takes(self, count: usize) -> Result<()> {
        let wanted = match self {
            Self::Chebyshev { domain: (low, high) } => {
                require!(low < high && (high - low).is_finite(), "the domain cannot be from {low} to {high}");
                count
            }
            Self::Polynomial => count,
            Self::ExpPoly => count.max(1),
            Self::Exponential => 1,
            Self::Gaussian | Self::PowerLaw | Self::Landau => 2,
            Self::Argus => 3,
            Self::CrystalBall | Self::Amoroso => 4,
        };
        require!(count == wanted, "{self:?} takes {wanted} arguments, not {count}");
        Ok(())
    }

    pub(super) fn ensure_valid(self, arguments: &[f64]) -> Result<()> {
        match (self, arguments) {
            (Self::Gaussian | Self::Landau | Self::CrystalBall, &[_, sigma, ..]) if sigma <= 0.0 => {
                Err(failure!(Value, "sigma must be positive, not {sigma}"))
            }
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

    /// Where the density peaks or has a kink, and then points at a few of its widths from there.
    pub(super) fn landmarks(self, arguments: &[f64], axis: &Axis) -> Vec<f64> {
        let around = |center: f64, width: f64, steps: &[f64]| steps.iter().map(|step| center + step * width).collect();
        match (self, arguments) {
            (Self::Gaussian, &[center, sigma]) => around(center, sigma, &[0.0, -3.0, 3.0, -9.0, 9.0]),
            (Self::CrystalBall, &[center, sigma, alpha, _]) => {
                around(center, sigma, &[0.0, -alpha, -3.0, 3.0, -9.0, 9.0])
            }
            (Self::Landau, &[center, sigma]) => around(center, sigma, &[-0.2228, -5.0, 4.0, 30.0, 1e3]),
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
                return builder.function_of(&lambda, log_landau);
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

/// The logarithm of Landau's density, to 2e-11 wherever the density does not underflow.
fn log_landau(lambda: &Expr) -> Expr {
    use landau_table::{LAST, PIECES, SHIFT};
    let s = (lambda + SHIFT).maximum(PIECES[0][0].exp()).log();
    let entry = |column: usize| {
        let first = Expr::from(PIECES[0][column]).promote(&s);
        PIECES[1..].iter().fold(first, |entry, piece| s.less(piece[0]).r#where(entry, piece[column]))
    };
    let distance = s.minimum(LAST) - entry(1);
    let last = PIECES[0].len() - 1;
    let rest = (2..last).rev().fold(entry(last), |sum, column| sum * &distance + entry(column));
    // Further left the exponential would overflow in float32, long after the density has vanished.
    rest - 2.0 * &s - (-1.0 - lambda).minimum(60.0).exp()
}
