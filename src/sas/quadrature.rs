//! Gauss-Legendre rules: those that a model asks for, and a ladder of them for averages over orientation.
//!
//! On the sphere of directions, F² of a particle with diameter D has harmonics up to degree qD, and then they die out
//! within a few multiples of ∛(qD). A rule of n points is exact up to degree 2n − 1, and symmetry needs only half of it.
//! `shaders/sas/orientation.wgsl` picks a rung by the same formulas.

use std::collections::BTreeSet;
use std::f64::consts::PI;
use std::sync::OnceLock;

use super::Precision;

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
    let own = own_rules.iter().flat_map(|&count| {
        (0..count).map(move |place| {
            let [cosine, sine, weight] = node(count, place.min(count - 1 - place));
            [if 2 * place < count { -cosine } else { cosine }, sine, weight]
        })
    });
    let ladder = (0..rungs).map(rung_size).flat_map(|size| (0..size).map(move |place| node(2 * size, place)));
    own.chain(ladder).flatten().collect()
}

pub(super) const LONGEST_UNIT_RULE: usize = 128;

/// The points and weights of a rule on [0, 1], in rising order.
pub(super) fn unit_rule(count: usize) -> &'static [(f64, f64)] {
    static RULES: [OnceLock<Vec<(f64, f64)>>; LONGEST_UNIT_RULE] = [const { OnceLock::new() }; LONGEST_UNIT_RULE];
    let nodes = || table(&[count].into(), 0).chunks(3).map(|node| ((1.0 + node[0]) / 2.0, node[2] / 2.0)).collect();
    RULES[count - 1].get_or_init(nodes)
}

/// The node of a rule of `count` points that is `place` from the end at 1, up to the middle.
fn node(count: usize, place: usize) -> [f64; 3] {
    // Olver's expansion about the zeros of J0, whose error falls as the fourth power of the count.
    let start = (place as f64 + 0.75) * PI;
    let steps = if place < 32 { 3 } else { 1 };
    let zero = (0..steps).fold(start + 0.125 / start, |x, _| x + libm::j0(x) / libm::j1(x));
    let order = count as f64 + 0.5;
    let (psi, correction) = (zero / order, 0.125 / (order * order));
    let angle = psi + correction * (1.0 / psi.tan() - 1.0 / psi);
    if count > 1000 {
        let stretch = 1.0 + correction * (psi.powi(-2) - psi.sin().powi(-2));
        return [angle.cos(), angle.sin(), 2.0 * angle.sin() * stretch / (order * zero * libm::j1(zero).powi(2))];
    }
    // Newton's method on the angle, which stays accurate near the ends.
    let (mut angle, mut slope) = (angle, 0.0);
    for _ in 0..if count < 64 { 4 } else { 2 } {
        let x = angle.cos();
        let (mut lower, mut value) = (1.0, x);
        for degree in (1..count).map(|degree| degree as f64) {
            (lower, value) = (value, ((2.0 * degree + 1.0) * x * value - degree * lower) / (degree + 1.0));
        }
        slope = count as f64 * (x * value - lower) / angle.sin();
        angle -= value / slope;
    }
    [angle.cos(), angle.sin(), 2.0 / (slope * slope)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_integrate_the_fastest_wave_that_they_should() {
        for count in [1, 2, 5, 20, 76, 501, 1000, 1001, 4096] {
            let rule = table(&[count].into(), 0);
            let integral = |f: &dyn Fn(f64) -> f64| rule.chunks(3).map(|node| node[2] * f(node[0])).sum::<f64>();
            assert!((integral(&|x| 1.0 + x) - 2.0).abs() < 1e-13, "{count}");
            let phase = if count < 20 { 1e-7 } else { 0.6 * count as f64 };
            assert!((integral(&|x| (phase * x).cos()) - 2.0 * phase.sin() / phase).abs() < 1e-12, "{count}");
        }
    }
}
