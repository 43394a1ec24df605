//! Numbers as text: alone, or lined up with the others of an array.

use super::PrintOptions;
use crate::dtype::{DType, Scalar};

/// A finite number's text, in the parts that are lined up.
struct Digits {
    /// With the sign.
    whole: String,
    fraction: String,
    exponent: i32,
}

impl Digits {
    fn parse(text: &str) -> Self {
        let (significand, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = significand.split_once('.').unwrap_or((significand, ""));
        Self { whole: whole.into(), fraction: fraction.into(), exponent: exponent.parse().unwrap_or(0) }
    }

    /// `x` rounded to this many places after the point, or with no limit all that a float64 needs.
    fn of(x: f64, places: Option<usize>, scientific: bool) -> Self {
        Self::parse(&match (places, scientific) {
            (Some(places), true) => format!("{x:.places$e}"),
            (Some(places), false) => format!("{x:.places$}"),
            (None, true) => format!("{x:e}"),
            (None, false) => format!("{x}"),
        })
    }

    /// The fewest digits that tell `x` from its neighbours in `dtype`, with at most `limit` after the point.
    fn shortest(x: f64, dtype: DType, scientific: bool, limit: usize) -> Self {
        let decimal = |text: String| text.parse::<f64>().ok();
        let nearby = match dtype {
            // More numbers round to a power of two from above than from below, so the middle of those is tried too.
            DType::F16 => (0..5)
                .flat_map(|places| [x, x + x / 8192.0].map(|y| decimal(format!("{y:.places$e}"))))
                .flatten()
                .find(|&y| round(y, dtype) == x),
            DType::F32 => decimal(format!("{:e}", x as f32)),
            _ => None,
        };
        let fewest = Self::of(nearby.unwrap_or(x), None, scientific);
        // Of two equally near last digits, Rust's shortest form takes the upper, and NumPy the even one.
        let mut digits = Self::of(x, Some(fewest.fraction.len().min(limit)), scientific);
        let read_back = decimal(format!("{}.{}e{}", digits.whole, digits.fraction, digits.exponent));
        if fewest.fraction.len() <= limit && read_back.is_none_or(|y| round(y, dtype) != x) {
            return fewest;
        }
        digits.fraction.truncate(digits.fraction.trim_end_matches('0').len());
        digits
    }
}

fn round(x: f64, dtype: DType) -> f64 {
    let element = |bits| Scalar::from_bytes(dtype, &bytemuck::bytes_of(&bits)[..dtype.itemsize()]);
    Scalar::Float(x).to_bits(dtype).map_or(x, |bits| element(bits).to_complex().re)
}

/// From here on, positional notation would show digits that the dtype doesn't have.
fn positional_limit(dtype: DType) -> f64 {
    match dtype {
        DType::F16 => 1e3,
        DType::F32 => 1e6,
        _ => 1e16,
    }
}

fn not_finite(x: f64) -> String {
    if x.is_nan() { "nan".into() } else { x.to_string() }
}

fn signed(text: String) -> String {
    if text.starts_with('-') { text } else { format!("+{text}") }
}

/// NumPy's `str` of a scalar.
pub(super) fn alone(value: Scalar, dtype: DType) -> String {
    let real = |x: f64, if_whole: &str| {
        if !x.is_finite() {
            return not_finite(x);
        }
        let scientific = x != 0.0 && !(1e-4..positional_limit(dtype.real())).contains(&x.abs());
        let Digits { whole, fraction, exponent } = Digits::shortest(x, dtype.real(), scientific, usize::MAX);
        match (scientific, fraction.is_empty()) {
            (true, true) => format!("{whole}e{exponent:+03}"),
            (true, false) => format!("{whole}.{fraction}e{exponent:+03}"),
            (false, true) => whole + if_whole,
            (false, false) => format!("{whole}.{fraction}"),
        }
    };
    match value {
        Scalar::Bool(value) => if value { "True" } else { "False" }.into(),
        Scalar::Int(value) => value.to_string(),
        Scalar::Float(x) => real(x, ".0"),
        Scalar::Complex(z) if z.re.to_bits() == 0 => real(z.im, "") + "j",
        Scalar::Complex(z) => format!("({}{}j)", real(z.re, ""), signed(real(z.im, ""))),
    }
}

/// A word for each value, all of one width.
pub(super) fn aligned(values: &[Scalar], dtype: DType, options: &PrintOptions) -> Vec<String> {
    if !dtype.is_inexact() {
        let least_width = if dtype == DType::Bool { "False".len() } else { 0 };
        return right_aligned(values.iter().map(|&value| alone(value, dtype)).collect(), least_width);
    }
    let (real, imaginary): (Vec<_>, Vec<_>) =
        values.iter().map(|value| value.to_complex()).map(|z| (z.re, z.im)).unzip();
    let words = aligned_floats(&real, dtype.real(), options, |text| text);
    if !dtype.is_complex() {
        return words;
    }
    let join = |(real, mut imaginary): (String, String)| {
        imaginary.insert(imaginary.trim_end().len(), 'j');
        real + &imaginary
    };
    words.into_iter().zip(aligned_floats(&imaginary, dtype.real(), options, signed)).map(join).collect()
}

fn right_aligned(words: Vec<String>, least_width: usize) -> Vec<String> {
    let width = words.iter().map(String::len).fold(least_width, usize::max);
    words.iter().map(|word| format!("{word:>width$}")).collect()
}

fn aligned_floats(values: &[f64], dtype: DType, options: &PrintOptions, sign: fn(String) -> String) -> Vec<String> {
    let finite = || values.iter().copied().filter(|x| x.is_finite());
    let sizes = finite().map(f64::abs).filter(|&size| size > 0.0);
    let (least, greatest) = sizes.fold((f64::INFINITY, 0.0), |(low, high), size| (size.min(low), size.max(high)));
    let has_small = least < round(1e-4, dtype) || round(greatest / least, dtype) > 1000.0;
    let scientific = greatest >= positional_limit(dtype).min(1e8) || (has_small && !options.suppress);

    let shortest = |x| Digits::shortest(x, dtype, scientific, options.precision);
    let places = finite().map(|x| shortest(x).fraction.len()).max().unwrap_or(0);
    let exponent_width = finite().map(|x| format!("{:+03}", shortest(x).exponent).len()).max().unwrap_or(0);
    let word = |&x: &f64| {
        if !x.is_finite() {
            return sign(not_finite(x));
        }
        let mut digits = shortest(x);
        if !scientific {
            return sign(format!("{}.{:places$}", digits.whole, digits.fraction));
        }
        if digits.fraction.len() < places {
            digits = Digits::of(x, Some(places), true);
        }
        sign(format!("{}.{}e{:+0exponent_width$}", digits.whole, digits.fraction, digits.exponent))
    };
    right_aligned(values.iter().map(word).collect(), 0)
}
