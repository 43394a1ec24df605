//! Smears the pixels of a detector, by samples on rings about each.

use std::f64::consts::TAU;

use crate::Result;
use crate::error::{ensure, error};
use crate::quadrature::unit_rule;

/// The numbers of rings that a pixel tries in turn. The last has 30,000 samples, which one loop can still sum.
const LADDER: [usize; 13] = [3, 4, 5, 7, 9, 12, 16, 22, 30, 42, 60, 82, 112];

/// A pixel is done when three rules in a row agree this well. Among many pixels, two would often agree by chance.
const AGREEMENT: f64 = 5e-4;

/// A narrow ring of intensity can pass between the samples of the first rules. Where a model may have one, the pixels
/// start higher: at 7 rings, and few of them at up to 42, so that their number times the rings squared is this.
const CLOSE_LOOK: usize = 1 << 15;

/// A Gaussian has under 1e-13 of its weight beyond this many deviations.
const FARTHEST: f64 = 8.0;

#[derive(Clone, Copy)]
pub(super) struct Pixel {
    pub q: (f64, f64),
    /// The standard deviations along q and across it.
    pub widths: (f64, f64),
}

pub(super) struct Detector {
    pub pixels: Vec<Pixel>,
    /// In standard deviations.
    reach: f64,
}

/// Smears these pixels by one rule. The result has a row for each set.
pub(super) type Evaluate<'a> = dyn FnMut(&[Pixel], &Rings) -> Result<Vec<f64>> + 'a;

impl Detector {
    pub fn new(pixels: Vec<Pixel>, reach: f64) -> Result<Self> {
        ensure!((1e-3..=100.0).contains(&reach), Value, "the resolution's nsigma must be 0.001 to 100, not {reach}");
        Ok(Self { pixels, reach })
    }

    pub fn largest_q(&self) -> f64 {
        let farthest = |Pixel { q, widths }: &Pixel| q.0.hypot(q.1) + self.reach * widths.0.max(widths.1);
        self.pixels.iter().map(farthest).fold(0.0, f64::max)
    }

    /// sasmodels' pattern: rings at equal steps, each with the weight of its annulus.
    pub fn fixed_rings(&self, rings: usize, spokes: usize) -> Rings {
        let step = self.reach / rings as f64;
        let mass_within = |rings: usize| -(-0.5 * (rings as f64 * step).powi(2)).exp_m1();
        let ring = |ring: usize| ((ring as f64 + 0.5) * step, mass_within(ring + 1) - mass_within(ring), spokes);
        Rings::new((0..rings).map(ring))
    }

    /// Gauss-Legendre in the square of the radius, of which the mean around a ring is a smooth function.
    fn gauss_rings(&self, rings: usize) -> Rings {
        let reach = self.reach.min(FARTHEST);
        Rings::new(unit_rule(rings).iter().map(|&(t, weight)| {
            let spokes = (3.0 * rings as f64 * t.sqrt()) as usize + rings / 2 + 2;
            (reach * t.sqrt(), weight * (-0.5 * reach * reach * t).exp(), spokes)
        }))
    }

    /// The smeared pixels, with a row for each of so many sets. Each pixel climbs the ladder until it has converged.
    pub fn converge(&self, sets: usize, may_hide_peaks: bool, evaluate: &mut Evaluate) -> Result<Vec<f64>> {
        let count = self.pixels.len();
        let (mut results, mut agreements) = (vec![0.0; sets * count], vec![0; count]);
        let mut open: Vec<usize> = (0..count).collect();
        let least = if may_hide_peaks { (CLOSE_LOOK / count).isqrt().clamp(7, 42) } else { 0 };
        let ladder = &LADDER[LADDER.partition_point(|&rings| rings < least)..];
        for &rings in ladder {
            let pixels: Vec<Pixel> = open.iter().map(|&index| self.pixels[index]).collect();
            let values = evaluate(&pixels, &self.gauss_rings(rings))?;
            open.iter().for_each(|&index| agreements[index] += 1);
            for (results, values) in results.chunks_mut(count).zip(values.chunks(open.len())) {
                for (&index, &value) in open.iter().zip(values) {
                    // Float32 has no precision left under 1e-30.
                    if rings == ladder[0] || (value - results[index]).abs() > AGREEMENT * value.abs() + 1e-30 {
                        agreements[index] = 0;
                    }
                    results[index] = value;
                }
            }
            open.retain(|&index| agreements[index] < 2);
            if open.is_empty() {
                return Ok(results);
            }
        }
        let (qx, qy) = self.pixels[open[0]].q;
        Err(error!(
            Limit,
            "the smearing does not converge at {} pixels, first at qx = {qx}, qy = {qy}: the model diverges or has too \
             many fringes within the resolution; mask them, or choose a fixed accuracy such as xhigh",
            open.len()
        ))
    }
}

/// Samples of a 2-D Gaussian, on rings about its centre.
pub(super) struct Rings {
    /// Along q and across it, in standard deviations.
    offsets: Vec<(f64, f64)>,
    pub weights: Vec<f64>,
}

impl Rings {
    /// Each ring has a radius, a weight and a number of samples.
    fn new(rings: impl Iterator<Item = (f64, f64, usize)>) -> Self {
        let samples = rings.flat_map(|(radius, weight, spokes)| {
            (0..spokes).map(move |spoke| {
                let (sine, cosine) = (TAU * spoke as f64 / spokes as f64).sin_cos();
                ((radius * cosine, radius * sine), weight / spokes as f64)
            })
        });
        let (offsets, weights): (_, Vec<f64>) = samples.unzip();
        let total: f64 = weights.iter().sum();
        Self { offsets, weights: weights.iter().map(|weight| weight / total).collect() }
    }

    pub fn around(&self, Pixel { q: (qx, qy), widths: (along, across) }: Pixel) -> impl Iterator<Item = (f64, f64)> {
        let (sine, cosine) = qy.atan2(qx).sin_cos();
        self.offsets.iter().map(move |&(forward, sideways)| {
            let (forward, sideways) = (forward * along, sideways * across);
            (qx + forward * cosine - sideways * sine, qy + forward * sine + sideways * cosine)
        })
    }
}
