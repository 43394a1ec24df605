//! The Hankel transform from I(q) to what SESANS measures: ln(P/P₀)/(tλ²) = ∫ (J₀(qδ) − 1) I(q) q dq / 2π.
//!
//! I(q) is taken as constant within narrow bins, over which the Bessel function is integrated exactly. So the grid
//! need follow only the model's fringes, however long the spin-echo length δ is.

use std::f64::consts::TAU;

use crate::Result;
use crate::error::ensure;
use crate::minimise::dot;

/// The ratio of a bin's edges.
const STEP: f64 = 1.002;
/// The bins reach from this over the longest δ to that over the shortest, or to where small-angle scattering ends.
const PHASES: (f64, f64) = (3e-3, 100.0);
const LARGEST_Q: f64 = 0.5;

pub(super) struct Transform {
    /// Where the model is evaluated.
    pub q: Vec<f64>,
    /// A row for each length.
    weights: Vec<f64>,
}

impl Transform {
    /// The lengths are in order. A neutron that scatters by more than the `acceptance` is lost, and adds only the −1.
    pub fn new(lengths: &[f64], wavelengths: &[f64], acceptance: f64) -> Result<Self> {
        let are_valid = wavelengths.iter().chain([&acceptance]).all(|value| value.is_normal() && *value > 0.0);
        ensure!(are_valid, Value, "the wavelengths and the acceptance must be positive");
        let (least, most) = (PHASES.0 / lengths[lengths.len() - 1], (PHASES.1 / lengths[0]).min(LARGEST_Q));
        let bins = ((most / least).ln() / STEP.ln()).ceil().max(1.0);
        let count = lengths.len();
        ensure!(bins * count as f64 <= 5e7, Limit, "{count} spin-echo lengths over so wide a range are too many");
        let edges: Vec<f64> = (0..=bins as i32).map(|bin| least * STEP.powi(bin)).collect();
        let mut weights = Vec::new();
        for (length, wavelength) in lengths.iter().zip(wavelengths) {
            let accepted = TAU / wavelength * acceptance.min(TAU / 4.0).sin();
            let integral = |q: f64| q.min(accepted) * libm::j1(q.min(accepted) * length) / length - q * q / 2.0;
            let integrals: Vec<f64> = edges.iter().copied().map(integral).collect();
            weights.extend(integrals.windows(2).map(|pair| (pair[1] - pair[0]) / TAU));
        }
        Ok(Self { q: edges.windows(2).map(|pair| (pair[0] * pair[1]).sqrt()).collect(), weights })
    }

    /// Of each row of intensities.
    pub fn apply(&self, rows: &[f64]) -> Vec<f64> {
        let size = self.q.len();
        rows.chunks(size).flat_map(|row| self.weights.chunks(size).map(|weights| dot(row, weights))).collect()
    }
}
