//! The distributions that tests and error bars need.

use std::f64::consts::FRAC_1_SQRT_2;

use statrs::distribution::{ChiSquared, ContinuousCDF, Gamma, Normal};

/// The probability that a standard normal number is above `z`.
pub fn normal_tail(z: f64) -> f64 {
    libm::erfc(z * FRAC_1_SQRT_2) / 2.0
}

/// The inverse of that.
pub fn normal_deviations(tail: f64) -> f64 {
    0.0 - Normal::standard().inverse_cdf(tail.clamp(0.0, 1.0))
}

pub fn chi2_tail(statistic: f64, degrees: usize) -> f64 {
    ChiSquared::new(degrees as f64).map_or(f64::NAN, |chi2| chi2.sf(statistic.max(0.0)))
}

/// How far Garwood's interval of one standard deviation reaches below and above a Poisson count.
pub fn poisson_errors(count: f64) -> (f64, f64) {
    let quantile = |shape: f64, z: f64| match Gamma::new(shape, 1.0) {
        Ok(gamma) if shape < 1e4 => gamma.inverse_cdf(normal_tail(-z)),
        // Wilson and Hilferty's approximation is then good to 1e-6 of the error.
        Ok(_) => shape * (1.0 - 1.0 / (9.0 * shape) + z / (3.0 * shape.sqrt())).powi(3),
        Err(_) => 0.0,
    };
    (count - quantile(count, -1.0), quantile(count + 1.0, 1.0) - count)
}
