//! Writes the transform of a few points as straight-line code.

use super::numbers::Numbers;
use super::tables::root;
use crate::wgsl::{emit, list};

/// Declares `butterfly_{radix}`, from an array of points to an array of terms.
pub(super) fn declare(radix: usize, numbers: Numbers) -> String {
    let mut writer = Writer { code: String::new(), values: 0, numbers };
    let terms = writer.transform(&(0..radix).map(|point| format!("x[{point}]")).collect::<Vec<_>>());
    let (array, terms) = (format!("array<Z, {radix}>"), list(terms, |term| term));
    format!("fn butterfly_{radix}(x: {array}) -> {array} {{\n{}return {array}({terms});\n}}\n\n", writer.code)
}

/// A call of what [`declare`] declares.
pub(super) fn call(radix: usize, point: impl Fn(usize) -> String) -> String {
    format!("butterfly_{radix}(array<Z, {radix}>({}))", list(0..radix, |j| format!("\n{}", point(j))))
}

/// `z` times a factor, for which `None` is 1.
pub(super) fn times(z: String, factor: Option<String>) -> String {
    factor.map_or(z.clone(), |factor| format!("times({z}, {factor})"))
}

/// The twiddle factor of each point. Loads are dearer than products, so that of `coarse + fine` is the product of two
/// roots among few. `power(j, is_fine)` gives theirs, or `None` for zero.
pub(super) fn twiddles(
    code: &mut String,
    stem: &str,
    radix: usize,
    power: impl Fn(usize, bool) -> Option<String>,
) -> Vec<Option<String>> {
    let base = if radix <= 4 { radix } else { radix.isqrt() };
    let mut load = |j: usize, is_fine: bool| {
        let power = power(j, is_fine)?;
        emit!(code, "let {stem}{j} = root({power});");
        Some(format!("{stem}{j}"))
    };
    let fine: Vec<_> = (0..base).map(|j| load(j, true)).collect();
    let coarse: Vec<_> = (0..radix).step_by(base).map(|j| if j == 0 { None } else { load(j, false) }).collect();
    let product = |j: usize| match fine[j % base].clone() {
        Some(fine) => Some(times(fine, coarse[j / base].clone())),
        None => coarse[j / base].clone(),
    };
    (0..radix).map(product).collect()
}

struct Writer {
    code: String,
    values: usize,
    numbers: Numbers,
}

impl Writer {
    fn named(&mut self, expression: String) -> String {
        let code = &mut self.code;
        self.values += 1;
        emit!(code, "let t{} = {expression};", self.values);
        format!("t{}", self.values)
    }

    /// By Cooley and Tukey's splitting, down to primes.
    fn transform(&mut self, points: &[String]) -> Vec<String> {
        let length = points.len();
        match [4, 2, 3, 5].into_iter().find(|&factor| factor < length && length.is_multiple_of(factor)) {
            Some(factor) => self.split(points, factor),
            None if length == 2 => {
                ["+", "-"].map(|sign| self.named(format!("{} {sign} {}", points[0], points[1]))).into()
            }
            None => self.odd(points),
        }
    }

    fn split(&mut self, points: &[String], factor: usize) -> Vec<String> {
        let (length, rest) = (points.len(), points.len() / factor);
        let every_nth = |first: usize| points[first..].iter().step_by(factor).cloned().collect::<Vec<_>>();
        let parts: Vec<_> = (0..factor).map(|first| self.transform(&every_nth(first))).collect();
        let mut terms = vec![String::new(); length];
        for k in 0..rest {
            let turned: Vec<_> = (0..factor).map(|part| self.turned(&parts[part][k], part * k, length)).collect();
            self.transform(&turned).into_iter().enumerate().for_each(|(q, term)| terms[k + q * rest] = term);
        }
        terms
    }

    /// The terms `q` and `length - q` share their sums over cosines and over sines.
    fn odd(&mut self, points: &[String]) -> Vec<String> {
        let (length, numbers) = (points.len(), self.numbers);
        let [sums, differences] = ["+", "-"].map(|sign| {
            let pair = |j: usize| self.named(format!("{} {sign} {}", points[j], points[length - j]));
            (1..=length / 2).map(pair).collect::<Vec<_>>()
        });
        let mut terms = vec![self.named([&points[..1], &sums].concat().join(" + ")); length];
        for q in 1..=length / 2 {
            let weighted = |values: &[String], part: fn(num_complex::Complex64) -> f64| {
                let weight = |j: usize| numbers.literal(part(root((j * q) as u64, length as u64)));
                values
                    .iter()
                    .zip(1..)
                    .map(|(value, j)| format!("{value} * {}", weight(j)))
                    .collect::<Vec<_>>()
                    .join(" + ")
            };
            let cosines = self.named(format!("{} + {}", points[0], weighted(&sums, |w| w.re)));
            let sines = self.named(weighted(&differences, |w| w.im));
            terms[q] = self.named(format!("{cosines} + Z(-{sines}.y, {sines}.x)"));
            terms[length - q] = self.named(format!("{cosines} + Z({sines}.y, -{sines}.x)"));
        }
        terms
    }

    /// `z` times a root of unity.
    fn turned(&mut self, z: &str, power: usize, order: usize) -> String {
        let w = root(power as u64, order as u64);
        let [re, im] = [w.re, w.im].map(|part| self.numbers.literal(part));
        match (8 * power).is_multiple_of(order).then(|| 8 * power / order % 8) {
            Some(0) => z.into(),
            Some(2) => self.named(format!("Z({z}.y, -{z}.x)")),
            Some(4) => self.named(format!("-{z}")),
            Some(6) => self.named(format!("Z(-{z}.y, {z}.x)")),
            Some(1 | 5) => self.named(format!("Z({z}.x + {z}.y, {z}.y - {z}.x) * {re}")),
            Some(_) => self.named(format!("Z({z}.x - {z}.y, {z}.y + {z}.x) * {re}")),
            None => self.named(format!("{z} * {re} + Z(-{z}.y, {z}.x) * {im}")),
        }
    }
}
