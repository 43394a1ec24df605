//! The shapes' integrals in closed form. Each is scaled by `exp(-shift)`, which keeps far tails from underflowing.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_2_SQRT_PI, FRAC_PI_2};

use super::special::erfcx;
use super::{Frame, Shape};
use crate::fit::Interval;
use crate::minimise::dual::Dual;
use crate::quadrature::unit_rule;

const ZERO: Dual = Dual { value: 0.0, derivative: 0.0 };
const MOST_TERMS: u32 = 100_000;

impl Shape {
    /// The integral of the shape as [`express`](Self::express) writes it, whose exponentials start from `centre`.
    /// `None` if it has no closed form.
    pub(in crate::fit) fn integral(
        self,
        arguments: &[Dual],
        ends: Interval,
        centre: f64,
        frame: Frame,
        shift: f64,
    ) -> Option<Dual> {
        let (low, high) = ends;
        let framed = |k: Dual, coefficients: &[Dual]| {
            let ends = (frame.variable(low), frame.variable(high));
            exp_poly(k * frame.half, coefficients, ends, frame.variable(centre), shift) * frame.half
        };
        Some(match (self, arguments) {
            (Self::Gaussian, &[center, sigma]) => {
                let scaled = |x: f64| if x.is_finite() { (x - center) / sigma } else { x.into() };
                sigma * gaussian(scaled(low), scaled(high), shift)
            }
            (Self::Exponential, &[k]) => framed(k, &[1.0.into()]),
            (Self::ExpPoly, &[k, ref rest @ ..]) => framed(k, rest),
            (Self::Polynomial, _) => framed(ZERO, arguments),
            (Self::Chebyshev { domain: (first, last) }, _) => {
                let primitive = |x: f64| chebyshev_primitive(arguments, (2.0 * x - first - last) / (last - first));
                (primitive(high) - primitive(low)) * ((last - first) / 2.0)
            }
            (Self::PowerLaw, &[c, n]) if (low..=high).contains(&c.value) => {
                let side = |x: f64| if x == c.value { ZERO } else { ((1.0 - n) * (x - c).abs().ln() - shift).exp() };
                if n.value < 1.0 { (side(low) + side(high)) / (1.0 - n) } else { f64::INFINITY.into() }
            }
            (Self::PowerLaw, &[c, n]) => {
                let near = (low - c).abs().min((high - c).abs());
                power(n, near.ln(), ((high - low) / near).ln_1p(), shift.into())
            }
            (Self::CrystalBall, &[center, sigma, alpha, n]) => {
                let [a, b] = [low, high].map(|x| (x - center) / sigma * alpha.value.signum());
                sigma * crystal_ball(a.min(b), a.max(b), alpha.abs(), n, shift)
            }
            (Self::Argus, &[m, c, p]) => {
                let u = |x: f64| if x >= m.value { ZERO } else { (m - x.max(0.0)) * (m + x.max(0.0)) / (m * m) };
                m * m / 2.0 * gamma(p + 1.0, c / 2.0, u(high), u(low), shift)
            }
            (Self::Amoroso, &[a, theta, alpha, beta]) => {
                let [first, second] = [low, high].map(|x| match (x - a) / theta {
                    d if d.value > 0.0 => (beta * d.ln()).exp(),
                    _ => 0f64.powf(beta.value).into(),
                });
                (theta / beta).abs() * gamma(alpha, 1.0.into(), first.min(second), first.max(second), shift)
            }
            (Self::BreitWigner, &[center, width]) => {
                // The difference of two arctangents, without its cancellation in a tail.
                let [a, b] = [low, high].map(|x| 2.0 * (x - center) / width);
                width / 2.0 * (2.0 * (high - low) / width).atan2(1.0 + a * b) * (-shift).exp()
            }
            (Self::DoubleCrystalBall, &[center, sigma, alpha_left, n_left, alpha_right, n_right]) => {
                let [left, right] = halves(low - center, high - center);
                let side = |(a, b): (Dual, Dual), alpha, n| crystal_ball(a / sigma, b / sigma, alpha, n, shift);
                sigma * (side(left, alpha_left, n_left) + side(right, alpha_right, n_right))
            }
            (Self::BifurcatedGaussian, &[center, sigma_left, sigma_right]) => {
                let [left, right] = halves(low - center, high - center);
                let side = |(a, b): (Dual, Dual), sigma: Dual| sigma * gaussian(a / sigma, b / sigma, shift);
                side(left, sigma_left) + side(right, sigma_right)
            }
            (Self::JohnsonSU, &[center, sigma, gamma, delta]) => {
                let [a, b] = [low, high].map(|x| gamma + delta * ((x - center) / sigma).asinh());
                sigma / delta * gaussian(a, b, shift)
            }
            (Self::Bernstein { domain: (first, last) }, _) => {
                let primitive = |x: f64| bernstein_primitive(arguments, (x - first) / (last - first));
                (primitive(high) - primitive(low)) * ((last - first) * (-shift).exp())
            }
            (Self::GaussianDecay, &[tau, center, sigma]) => {
                sigma * smeared_decay((low - center) / sigma, (high - center) / sigma, sigma / tau, shift)
            }
            _ => return None,
        })
    }
}

/// The part of an interval below zero, and the mirror image of the part above. Either may be empty.
fn halves(low: Dual, high: Dual) -> [(Dual, Dual); 2] {
    // An end at zero stays in the half that the interval has there, which then has its derivative.
    let left = if low.value < 0.0 { (low, high.min(ZERO)) } else { (ZERO, ZERO) };
    [left, if high.value > 0.0 { (-high, -low.max(ZERO)) } else { (ZERO, ZERO) }]
}

/// The integral from 0 to `u`, by de Casteljau's steps on the running sums of the coefficients.
fn bernstein_primitive(coefficients: &[Dual], u: f64) -> Dual {
    let mut sums = vec![ZERO];
    coefficients.iter().for_each(|&coefficient| sums.push(sums[sums.len() - 1] + coefficient));
    for count in (1..sums.len()).rev() {
        (0..count).for_each(|index| sums[index] = sums[index] * (1.0 - u) + sums[index + 1] * u);
    }
    sums[0] / coefficients.len() as f64
}

/// `∫ exp(r²/2 - rt - shift) erfc((r - t)/√2) dt`.
fn smeared_decay(low: Dual, high: Dual, rate: Dual, shift: f64) -> Dual {
    let height = |t: Dual| {
        let (z, bell) = ((rate - t) * FRAC_1_SQRT_2, (-t * t / 2.0 - shift).exp());
        let size = if z.value < 0.0 { -z } else { z };
        let (scaled, r) = (erfcx(size.value), 0.5 * size.value.powi(-2));
        let slope = match size.value {
            ..25.0 => 2.0 * size.value * scaled - FRAC_2_SQRT_PI,
            _ => -FRAC_2_SQRT_PI * r * (1.0 - 3.0 * r * (1.0 - 5.0 * r * (1.0 - 7.0 * r))),
        };
        let early = bell * size.through(scaled, slope);
        if z.value < 0.0 { 2.0 * (rate * (rate / 2.0 - t) - shift).exp() - early } else { early }
    };
    // By parts, it is the Gaussian's area less the growth of the height.
    let (area, first) = (gaussian(low, high, shift) * FRAC_2_PI.sqrt(), height(low));
    let difference = area + first - height(high);
    if difference.value > 1e-4 * (area.value + first.value) || first.value == 0.0 && area.value == 0.0 {
        return difference / rate;
    }
    // Those cancel where hardly anything decays within the interval.
    let edges = crate::fit::even_edges((-12.0, 12.0), 24).into_iter().filter(|&t| low.value < t && t < high.value);
    let edges: Vec<Dual> = [low].into_iter().chain(edges.map(Dual::from)).chain([high]).collect();
    let panel = |(a, b): (Dual, Dual)| unit_rule(24).iter().map(move |&(t, w)| height(a + (b - a) * t) * (b - a) * w);
    edges.windows(2).flat_map(|ends| panel((ends[0], ends[1]))).fold(ZERO, |sum, term| sum + term)
}

/// `∫ exp(-t²/2 - shift) dt`.
fn gaussian(low: Dual, high: Dual, shift: f64) -> Dual {
    if low.value == high.value {
        return ZERO;
    }
    let height = |t: f64| (-t * t / 2.0 - shift).exp();
    let scale = FRAC_PI_2.sqrt() * (-shift).exp();
    let beyond = |t: Dual| {
        let r = t.value.powi(-2);
        let area = match t.value {
            ..30.0 => scale * libm::erfc(t.value * FRAC_1_SQRT_2),
            t => height(t) / t * (1.0 - r * (1.0 - 3.0 * r * (1.0 - 5.0 * r * (1.0 - 7.0 * r * (1.0 - 9.0 * r))))),
        };
        t.through(area, -height(t.value))
    };
    let from_zero = |t: Dual| t.through(scale * libm::erf(t.value * FRAC_1_SQRT_2), height(t.value));
    match (low.value, high.value) {
        (1.0.., _) => beyond(low) - beyond(high),
        (_, ..-1.0) => beyond(-high) - beyond(-low),
        _ => from_zero(high) - from_zero(low),
    }
}

/// `∫ v⁻ⁿ exp(-shift) dv`, as `log v` goes from `start` through `length`. It is smooth at `n = 1`.
fn power(n: Dual, start: Dual, length: Dual, shift: Dual) -> Dual {
    let rate = 1.0 - n;
    let (top, decay) = if rate.value > 0.0 { (start + length, rate) } else { (start, -rate) };
    (rate * top - shift).exp() * length * gamma(1.0.into(), decay * length, ZERO, 1.0.into(), 0.0)
}

fn crystal_ball(low: Dual, high: Dual, alpha: Dual, n: Dual, shift: f64) -> Dual {
    if low.value == high.value {
        return ZERO;
    }
    let mut area = if high.value > -alpha.value { gaussian(low.max(-alpha), high, shift) } else { ZERO };
    if low.value < -alpha.value {
        let (near, rate) = (high.min(-alpha), alpha / n);
        let depth = rate * (-alpha - near);
        let length = (rate * (near - low) / (1.0 + depth)).ln_1p();
        area = area + power(n, depth.ln_1p(), length, shift + alpha * alpha / 2.0) / rate;
    }
    area
}

/// `∫ (Σ pᵢ xⁱ) exp(k (x - centre) - shift) dx`, by moments about the end where the exponential is highest.
fn exp_poly(k: Dual, coefficients: &[Dual], (low, high): Interval, centre: f64, shift: f64) -> Dual {
    let (origin, direction) = if k.value > 0.0 { (high, -1.0) } else { (low, 1.0) };
    let mut taylor = coefficients.to_vec();
    for done in 0..taylor.len() {
        for index in (done..taylor.len() - 1).rev() {
            taylor[index] = taylor[index] + taylor[index + 1] * origin;
        }
    }
    let (width, mut sum) = (high - low, ZERO);
    for (order, &coefficient) in taylor.iter().enumerate() {
        let moment = gamma((order as f64 + 1.0).into(), -k * (direction * width), ZERO, 1.0.into(), 0.0);
        sum = sum + coefficient * moment * (direction * width).powi(order as i32);
    }
    sum * width * (k * (origin - centre) - shift).exp()
}

fn chebyshev_primitive(coefficients: &[Dual], x: f64) -> Dual {
    let (mut sum, mut previous, mut current) = (Dual::from(x), 1.0, x);
    for (order, &coefficient) in (1..).map(f64::from).zip(coefficients) {
        let next = 2.0 * x * current - previous;
        let lower = if order > 1.0 { previous / (order - 1.0) } else { 0.0 };
        sum = sum + coefficient * ((next / (order + 1.0) - lower) / 2.0);
        (previous, current) = (current, next);
    }
    sum
}

/// `∫ zᵃ⁻¹ exp(-kz - shift) dz`, for positive `a` and any `k`: an incomplete gamma function.
fn gamma(a: Dual, k: Dual, low: Dual, high: Dual, shift: f64) -> Dual {
    // The series converges quickly below this, and the continued fraction above it.
    let split = Dual::from(if k.value > 0.0 { (a.value + 1.0) / k.value } else { f64::INFINITY });
    let below = |z: Dual| if z.value > 0.0 { gamma_below(a, k * z, a * z.ln() - shift) } else { ZERO };
    let above = |z: Dual| if z.value.is_finite() { gamma_above(a, k * z, a * z.ln() - shift) } else { ZERO };
    match (low.value < split.value, high.value <= split.value) {
        (true, true) => below(high) - below(low),
        (true, false) => (below(split) - below(low)) + (above(split) - above(high)),
        (false, _) => above(low) - above(high),
    }
}

/// `exp(log_scale) ∫ uᵃ⁻¹ exp(-yu) du` from 0 to 1, by whichever series has positive terms.
fn gamma_below(a: Dual, y: Dual, log_scale: Dual) -> Dual {
    let (mut term, mut sum) = (1.0 / a, 1.0 / a);
    for n in (1..MOST_TERMS).map(f64::from) {
        term = if y.value >= 0.0 { term * y / (a + n) } else { term * -y / n * (a + (n - 1.0)) / (a + n) };
        sum = sum + term;
        if term.is_negligible_in(sum) {
            return sum * (log_scale - y.max(ZERO)).exp();
        }
    }
    f64::NAN.into()
}

/// The same from 1 to infinity, by Legendre's continued fraction in Steed's form.
fn gamma_above(a: Dual, y: Dual, log_scale: Dual) -> Dual {
    let mut ratio = 1.0 / (y + 1.0 - a);
    let (mut term, mut sum) = (ratio, ratio);
    for n in (1..MOST_TERMS).map(f64::from) {
        let carried = n * (n - a) * ratio;
        ratio = 1.0 / (y + (2.0 * n + 1.0) - a - carried);
        term = term * carried * ratio;
        sum = sum + term;
        if term.is_negligible_in(sum) {
            return sum * (log_scale - y).exp();
        }
    }
    f64::NAN.into()
}
