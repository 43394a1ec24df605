//! Runs a function on the device in a given precision, and measures its error.

use std::collections::BTreeMap;

use half::f16;
use ndgpu::{Array, DType, Element, Op};
use num_complex::{Complex32, Complex64, c32, c64};

use crate::support::{device, is_full_run, vector};

/// The precision of a real number, or of each part of a complex one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Half,
    Single,
    Double,
}

impl Format {
    /// The bits of the significand.
    pub fn precision(self) -> i32 {
        [11, 24, 53][self as usize]
    }

    pub fn largest(self) -> f64 {
        [f16::MAX.into(), f32::MAX.into(), f64::MAX][self as usize]
    }

    pub fn smallest_normal(self) -> f64 {
        [f16::MIN_POSITIVE.into(), f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE][self as usize]
    }

    pub fn smallest_subnormal(self) -> f64 {
        libm::ldexp(self.smallest_normal(), 1 - self.precision())
    }

    /// The least scale for a complex function, whose products may be flushed: its ulp is twice the smallest normal.
    pub fn flushing_floor(self) -> f64 {
        let may_flush = [false, true, device().has_native_f64()][self as usize];
        if may_flush { libm::ldexp(self.smallest_normal(), self.precision()) } else { 0.0 }
    }

    pub fn round(self, x: f64) -> f64 {
        [f16::from_f64(x).into(), (x as f32).into(), x][self as usize]
    }

    /// The error in ulp of `scale`. It is infinite unless a NaN or an infinity is where it belongs.
    pub fn ulps(self, actual: f64, expected: f64, scale: f64) -> f64 {
        if !actual.is_finite() || !expected.is_finite() {
            let is_right = actual == self.round(expected) || (actual.is_nan() && expected.is_nan());
            return if is_right { 0.0 } else { f64::INFINITY };
        }
        let exponent = libm::ilogb(scale.abs().max(self.smallest_normal()).min(self.largest()));
        (actual - expected).abs() / libm::ldexp(1.0, exponent + 1 - self.precision())
    }
}

pub fn sample_count() -> usize {
    if is_full_run() { 1_000_000 } else { 20_000 }
}

fn apply<H: Copy, T: Element>(op: Op, operands: &[Vec<H>], narrow: impl Fn(H) -> T) -> Array {
    let upload = |column: &Vec<H>| vector(&column.iter().map(|&x| narrow(x)).collect::<Vec<T>>()).into();
    ndgpu::apply(op, operands.iter().map(upload)).unwrap()
}

fn download<T: Element, H>(array: &Array, widen: impl Fn(T) -> H) -> Vec<H> {
    array.to_vec::<T>().unwrap().into_iter().map(widen).collect()
}

/// Applies `op` to a column of values for each operand.
pub fn evaluate_real(op: Op, format: Format, operands: &[Vec<f64>]) -> Vec<f64> {
    match format {
        Format::Half => download(&apply(op, operands, f16::from_f64), f16::to_f64),
        Format::Single => download(&apply(op, operands, |x| x as f32), |x: f32| x.into()),
        Format::Double => download(&apply(op, operands, |x| x), |x: f64| x),
    }
}

/// Like [`evaluate_real`]. A real result gains a zero imaginary part.
pub fn evaluate_complex(op: Op, format: Format, operands: &[Vec<Complex64>]) -> Vec<Complex64> {
    let result = match format {
        Format::Double => apply(op, operands, |z| z),
        _ => apply(op, operands, |z| c32(z.re as f32, z.im as f32)),
    };
    match result.dtype() {
        DType::F32 => download(&result, |x: f32| c64(x, 0.0)),
        DType::F64 => download(&result, |x: f64| c64(x, 0.0)),
        DType::C64 => download(&result, |z: Complex32| c64(z.re, z.im)),
        _ => download(&result, |z: Complex64| z),
    }
}

/// For each function, the case that used the largest share of its bound.
#[derive(Default)]
pub struct Worst(BTreeMap<&'static str, (f64, String)>);

impl Worst {
    pub fn record(&mut self, op: Op, error: f64, bound: f64, describe: impl Fn() -> String) {
        let share = if (error / bound).is_nan() { f64::INFINITY } else { error / bound };
        if self.0.get(op.name()).is_none_or(|worst| share > worst.0) {
            self.0.insert(op.name(), (share, format!("{op}: {error:.2} of {bound:.0} ulp: {}", describe())));
        }
    }

    /// Prints every function's worst case, which `--nocapture` shows.
    pub fn assert_within_bounds(self) {
        self.0.values().for_each(|(_, line)| println!("{line}"));
        let beyond: Vec<String> = self.0.into_values().filter(|worst| worst.0 > 1.0).map(|worst| worst.1).collect();
        assert!(beyond.is_empty(), "beyond the bound:\n{}", beyond.join("\n"));
    }
}
