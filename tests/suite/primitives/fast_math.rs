//! Fused expressions that a driver would simplify, wrongly, if it could see through them.

use half::f16;
use ndgpu::{Array, Result, add, divide, less, logical_not, multiply, negative, not_equal, subtract};

use super::Cases;
use super::samples::Float;

fn check_fast_math<T: Float>() -> Result<()> {
    // Nothing in between may be subnormal.
    let is_plain = |x: T| x.wide() == 0.0 || x.wide().is_nan() || x.wide().abs() > 1e-9;
    let cases = Cases::of(Cases::<T>::new().pairs.into_iter().filter(|&(a, b)| is_plain(a) && is_plain(b)).collect());
    let (a, b) = (&cases.a, &cases.b);
    let check = |what, result: Result<Array>, oracle: &dyn Fn(f64, f64) -> f64| {
        cases.check(what, result, |a, b| T::nearest(oracle(a.wide(), b.wide())));
    };
    let rounded = |value| T::nearest(value).wide();

    check("a - a", subtract(a, a), &|a, _| if a.is_finite() { 0.0 } else { f64::NAN });
    check("a + -a", add(a, &negative(a)?), &|a, _| if a.is_finite() { 0.0 } else { f64::NAN });
    check("a / a", divide(a, a), &|a, _| if a.is_finite() && a != 0.0 { 1.0 } else { f64::NAN });
    check("a * 0", multiply(a, 0.0), &|a, _| a * 0.0);
    check("a * inf", multiply(a, f64::INFINITY), &|a, _| a * f64::INFINITY);
    check("a * (a < b)", multiply(a, &less(a, b)?), &|a, b| a * f64::from(a < b));
    check("a * b + a", add(&multiply(a, b)?, a), &|a, b| rounded(a * b) + a);
    cases.check("a != a", not_equal(a, a), |a, _| a.wide().is_nan());
    cases
        .check("!(a < b)", logical_not(&less(a, b)?), |a, b| a.wide().partial_cmp(&b.wide()).is_none_or(|o| o.is_ge()));

    let sum = add(a, b)?;
    let part = subtract(&sum, a)?;
    check("two-sum's error", add(&subtract(a, &subtract(&sum, &part)?)?, &subtract(b, &part)?), &|a, b| {
        let sum = rounded(a + b);
        let part = rounded(sum - a);
        rounded(a - rounded(sum - part)) + rounded(b - part)
    });
    Ok(())
}

#[test]
fn fast_math_changes_nothing() -> Result<()> {
    check_fast_math::<f16>()?;
    check_fast_math::<f32>()?;
    check_fast_math::<f64>()
}
