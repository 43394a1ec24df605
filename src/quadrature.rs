//! Gauss-Legendre rules of any order, for every integral that the host takes or prepares.

use std::f64::consts::PI;
use std::sync::OnceLock;

pub const LONGEST_UNIT_RULE: usize = 128;

/// The edges of `count` equal parts of an interval.
#[cfg(feature = "fit")]
pub fn even_edges((low, high): (f64, f64), count: usize) -> Vec<f64> {
    (0..count).map(|edge| low + edge as f64 * ((high - low) / count as f64)).chain([high]).collect()
}

/// The points and weights of a rule on [0, 1], in rising order.
pub fn unit_rule(count: usize) -> &'static [(f64, f64)] {
    static RULES: [OnceLock<Vec<(f64, f64)>>; LONGEST_UNIT_RULE] = [const { OnceLock::new() }; LONGEST_UNIT_RULE];
    RULES[count - 1].get_or_init(|| rule(count).map(|[x, _, weight]| ((1.0 + x) / 2.0, weight / 2.0)).collect())
}

/// The nodes of a rule on [-1, 1], in rising order. Each has a cosine, its sine and a weight.
pub fn rule(count: usize) -> impl Iterator<Item = [f64; 3]> {
    (0..count).map(move |index| {
        let [cosine, sine, weight] = node(count, index.min(count - 1 - index));
        [if 2 * index < count { -cosine } else { cosine }, sine, weight]
    })
}

/// Legendre's polynomials of the degree below, and of this one, which is at least 1.
pub fn legendre(degree: usize, x: f64) -> (f64, f64) {
    let raise = |(lower, value), n: f64| (value, ((2.0 * n + 1.0) * x * value - n * lower) / (n + 1.0));
    (1..degree).map(|n| n as f64).fold((1.0, x), raise)
}

/// The node of a rule of `count` points that is `index` from the end at 1, up to the middle.
pub fn node(count: usize, index: usize) -> [f64; 3] {
    // Olver's expansion about the zeros of J0, whose error falls as the fourth power of the count.
    let start = (index as f64 + 0.75) * PI;
    let steps = if index < 32 { 3 } else { 1 };
    let zero = (0..steps).fold(start + 0.125 / start, |x, _| x + libm::j0(x) / libm::j1(x));
    let order = count as f64 + 0.5;
    let (psi, correction) = (zero / order, 0.125 / (order * order));
    let angle = psi + correction * (1.0 / psi.tan() - 1.0 / psi);
    if count > 1000 {
        let stretch = 1.0 + correction * (psi.powi(-2) - psi.sin().powi(-2));
        return [angle.cos(), angle.sin(), 2.0 * angle.sin() * stretch / (order * zero * libm::j1(zero).powi(2))];
    }
    // Newton's method on the angle, which stays accurate near the ends.
    let (mut angle, mut derivative) = (angle, 0.0);
    for _ in 0..if count < 64 { 4 } else { 2 } {
        let x = angle.cos();
        let (lower, value) = legendre(count, x);
        derivative = count as f64 * (x * value - lower) / angle.sin();
        angle -= value / derivative;
    }
    [angle.cos(), angle.sin(), 2.0 / (derivative * derivative)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_integrate_the_fastest_wave_that_they_should() {
        for count in [1, 2, 5, 20, 76, 501, 1000, 1001, 4096] {
            let nodes: Vec<_> = rule(count).collect();
            let integral = |f: &dyn Fn(f64) -> f64| nodes.iter().map(|node| node[2] * f(node[0])).sum::<f64>();
            assert!((integral(&|x| 1.0 + x) - 2.0).abs() < 1e-13, "{count}");
            let phase = if count < 20 { 1e-7 } else { 0.6 * count as f64 };
            assert!((integral(&|x| (phase * x).cos()) - 2.0 * phase.sin() / phase).abs() < 1e-12, "{count}");
        }
    }
}
