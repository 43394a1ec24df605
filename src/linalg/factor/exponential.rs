//! The matrix exponential, by scaling and squaring a Padé approximant (Higham, 2005).

use super::solve::divide as solve;
use crate::array::Array;
use crate::array::functions::{
    abs, add, ceil, exp, exp2, fmin, greater, isfinite, log2, maximum, multiply, negative, pow, subtract, r#where,
};
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::{Axes, Order};
use crate::linalg::matrices::*;

/// An approximant, and the largest norm for which its backward error is below the dtype's rounding.
struct Pade {
    degree: usize,
    reach: f64,
}

const SINGLE: Pade = Pade { degree: 7, reach: 3.925_724_783_138_66 };
const DOUBLE: Pade = Pade { degree: 13, reach: 5.371_920_351_148_152 };

/// The exponential of each matrix. It waits for the device once, to learn how often to square.
pub fn expm(a: &Array) -> Result<Array> {
    crate::device::block_on(expm_async(a))
}

/// `expm`, without blocking.
pub async fn expm_async(a: &Array) -> Result<Array> {
    exponential(a).await.map_err(|error| error.during("expm"))
}

async fn exponential(a: &Array) -> Result<Array> {
    let (side, dtype) = (square_side(a)?, working_dtype(&[a])?);
    if a.size() == 0 || side == 1 {
        return exp(with_dtype(a, dtype)?);
    }
    let (a, pade) = (with_dtype(a, dtype)?, if dtype.is_wide() { DOUBLE } else { SINGLE });
    let squarings = pade.squarings(&a)?;
    let most = squarings.max(..)?.astype(DType::I32)?.read::<i32>()?;
    let mut power = pade.approximate(multiply(&a, exp2(negative(&squarings)?)?)?)?;
    for done in 0..most.await?[0] {
        let squared = product(&power, &power, Order::C)?;
        power = if squarings.size() == 1 { squared } else { r#where(greater(&squarings, done)?, squared, power)? };
    }
    Ok(power)
}

impl Pade {
    /// How often each matrix must be halved.
    ///
    /// Halving too often loses accuracy. The error's series is even, so the fourth and sixth roots of those powers' norms
    /// bound it, and may be far below the norm (Al-Mohy and Higham, 2009). Powers of `|a|` bound the rounding errors too.
    fn squarings(&self, a: &Array) -> Result<Array> {
        let (sizes, across) = (abs(a)?, || Axes::from(-1).keepdims(true));
        let mut sums = sizes.eval()?.sum(Axes::from(-2).keepdims(true))?;
        let mut bound = sums.max(across())?;
        let mut roots = Vec::new();
        for power in 2..=6 {
            sums = product(&sums, &sizes, Order::C)?;
            if matches!(power, 4 | 6) {
                roots.push(pow(sums.max(across())?, 1.0 / f64::from(power))?);
            }
        }
        bound = fmin(bound, maximum(&roots[0], &roots[1])?)?;
        let count = maximum(ceil(log2(multiply(bound, 1.0 / self.reach)?)?)?, 0)?;
        // NaN and infinity spread to the result by themselves.
        r#where(isfinite(&count)?, &count, 0)?.eval().cloned()
    }

    /// The coefficient of `x^k` in the numerator. The denominator is that at `-x`.
    fn coefficient(&self, k: usize) -> f64 {
        (0..k).map(|j| (self.degree - j) as f64 / ((2 * self.degree - j) * (j + 1)) as f64).product()
    }

    fn approximate(&self, a: Array) -> Result<Array> {
        let (side, times) = (sides(&a)?[0], |x: &Array, y: &Array| product(x, y, Order::C));
        let second = times(&a, &a)?;
        let fourth = times(&second, &second)?;
        let powers = [times(&fourth, &second)?, fourth, second];
        // The terms of degrees `first + 6`, `first + 4` and `first + 2`, over `a^first`.
        let terms = |first: usize| {
            let term = |number: usize| multiply(&powers[number], self.coefficient(first + 6 - 2 * number));
            add(add(term(0)?, term(1)?)?, term(2)?)
        };
        let series = |first: usize| {
            let identity = powers[0].device().eye(side, side, 0, powers[0].dtype())?;
            let low = add(terms(first)?, multiply(identity, self.coefficient(first))?)?;
            if self.degree > 7 { add(times(&powers[0], &terms(first + 6)?)?, low) } else { Ok(low) }
        };
        let odd = times(&a, &series(1)?)?;
        drop(a);
        let even = series(0)?.eval()?.clone();
        drop(powers);
        solve(&subtract(&even, &odd)?, &add(even, odd)?)
    }
}
