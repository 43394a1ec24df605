//! Special functions as expressions, so that they have derivatives and run on the host and on a device alike.

use std::f64::consts::{FRAC_1_SQRT_2, PI};
use std::sync::LazyLock;

use super::landau_table::{LAST, PIECES, SHIFT};
use crate::Expr;
use crate::fit::model::interpolating_powers;

/// The logarithm of Landau's density, to 2e-11 wherever the density does not underflow.
pub fn log_landau([lambda]: &[Expr; 1]) -> Expr {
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

/// Voigt's function, the real part of Faddeeva's `w(x + iy)`, for `y ≥ 0`.
///
/// It is the trapezoid rule for the convolution, on nodes that keep half a step from `x`, plus the residue of the
/// Lorentzian's pole (Matta and Reichel). The terms are positive, so the tails keep their relative accuracy.
pub fn voigt([x, y]: &[Expr; 2]) -> Expr {
    // The rule's error is exp(-π²/STEP²), and the Gaussian has fallen as far at the last node.
    const STEP: f64 = 0.55;
    const NODES: i32 = 10;
    let nearest = ((x / STEP).floor() + 0.5) * STEP;
    // Far out it is all rounding, and any grid serves.
    let offset = (x - &nearest).clip(-STEP, STEP);
    let (height, y_squared) = ((-offset.square()).exp(), y.square());
    let term = |weight: &Expr, node: i32| {
        let position = f64::from(node) * STEP;
        weight * (-position * position).exp() * ((&nearest - position).square() + &y_squared).reciprocal()
    };
    let mut sum = term(&height, 0);
    let falling = (-2.0 * STEP * &offset).exp();
    for (sign, ratio) in [(1, falling.clone()), (-1, falling.reciprocal())] {
        let mut weight = height.clone();
        for node in 1..=NODES {
            weight = weight * &ratio;
            sum = sum + term(&weight, sign * node);
        }
    }
    let (near, rate) = (y.minimum(PI / STEP), 2.0 * PI / STEP);
    let residue = (near.square() - x.square() - rate * &near).exp() * (2.0 * x * &near).cos();
    let residue = 2.0 * residue / (1.0 + (-rate * &near).exp());
    STEP / PI * y * sum + y.less(PI / STEP).r#where(residue, 0.0)
}

/// `exp(z²) erfc(z)`, for `z ≥ 0`.
pub fn erfcx(z: f64) -> f64 {
    let r = 0.5 / (z * z);
    match z {
        ..25.0 => (z * z).exp() * libm::erfc(z),
        _ => (1.0 - r * (1.0 - 3.0 * r * (1.0 - 5.0 * r * (1.0 - 7.0 * r * (1.0 - 9.0 * r))))) / (z * PI.sqrt()),
    }
}

/// The same to 1e-11. Times `1 + 2z` it is nearly a polynomial in this map of the half line (Shepherd and Laframboise).
fn erfcx_expr(z: &Expr) -> Expr {
    const MIDDLE: f64 = 3.75;
    static POWERS: LazyLock<Vec<f64>> = LazyLock::new(|| {
        interpolating_powers(|u| {
            let z = (MIDDLE * (1.0 + u) / (1.0 - u)).min(1e100);
            (1.0 + 2.0 * z) * erfcx(z)
        })
    });
    let u = 1.0 - 2.0 * MIDDLE / (z + MIDDLE);
    let sum = POWERS.iter().rev().map(|&power| Expr::from(power)).reduce(|sum, power| sum * &u + power);
    sum.expect("there are powers") / (1.0 + 2.0 * z)
}

/// The logarithm of `exp(r²/2 - rt) erfc((r - t)/√2)`: a decay at the rate `r`, smeared by a Gaussian of width 1.
pub fn log_smeared_decay([t, rate]: &[Expr; 2]) -> Expr {
    let z = (rate - t) * FRAC_1_SQRT_2;
    let is_early = z.greater_equal(0.0);
    let scaled = erfcx_expr(&is_early.r#where(&z, -&z));
    let size = is_early.r#where(&scaled, 2.0 - (-z.square()).exp() * &scaled);
    size.log() + is_early.r#where(-0.5 * t.square(), rate * (0.5 * rate - t))
}
