//! The rules that a device gets: those that a model asks for, and a ladder of them for averages over orientation.
//!
//! On the sphere of directions, F² of a particle with diameter D has harmonics up to degree qD, and then they die out
//! within a few multiples of ∛(qD). A rule of n points is exact up to degree 2n − 1, and symmetry needs only half of
//! it. `shaders/sas/orientation.wgsl` picks a rung by the same formulas.

use std::collections::BTreeSet;

use super::Precision;
use crate::quadrature::{node, rule};

/// Its rule has 131,072 points, which is enough for qD up to 500,000.
pub(super) const LAST_RUNG: usize = 60;

/// The degrees beyond qD that count: so many for each ∛(qD + 1), and so many more.
pub(super) fn margin(precision: Precision) -> (f64, f64) {
    match precision {
        Precision::Single => (6.0, 2.0),
        Precision::Double => (10.0, 4.0),
    }
}

/// How many points a quarter turn needs, for this product of q and the diameter.
pub(super) fn points_needed(phase: f64, precision: Precision) -> f64 {
    let (per_root, least) = margin(precision);
    (phase + per_root * (phase + 1.0).cbrt() + least) / 4.0
}

/// 4, 5, 6, 7, 8, 10, 12, 14, 16, 20 and so on.
pub(super) fn rung_size(rung: usize) -> usize {
    (4 + rung % 4) << (rung / 4)
}

/// Three numbers for each node: a cosine, its sine and a weight. The model's own rules come first.
pub(super) fn table(own_rules: &BTreeSet<usize>, rungs: usize) -> Vec<f64> {
    let own = own_rules.iter().flat_map(|&count| rule(count));
    let ladder = (0..rungs).map(rung_size).flat_map(|size| (0..size).map(move |index| node(2 * size, index)));
    own.chain(ladder).flatten().collect()
}
