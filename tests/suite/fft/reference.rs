//! The definition of each transform, summed directly in float64, and a check of ours against it.

use std::f64::consts::TAU;

use fastrand::Rng;
use ndgpu::fft::{self, Norm};
use ndgpu::{Array, Complex64, DType, Device, Result};

use crate::support::*;

/// Of a longer line, only about this many terms are checked. Each depends on every point.
const MAX_TERMS: usize = 96;
/// Of a larger array, only lines with about this many points in all are checked, evenly spaced.
const MAX_POINTS: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Fft,
    Ifft,
    Rfft,
    Irfft,
    Hfft,
    Ihfft,
}

pub use Function::*;

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub function: Function,
    pub n: usize,
    pub axis: usize,
    pub norm: Norm,
}

/// The elements in C order.
pub fn complex_values(array: &Array) -> Vec<Complex64> {
    match array.dtype() {
        DType::C64 => {
            let widened = |z: ndgpu::Complex32| Complex64::new(z.re.into(), z.im.into());
            array.to_vec().unwrap().into_iter().map(widened).collect()
        }
        DType::C128 => array.to_vec().unwrap(),
        _ => values(array).into_iter().map(Complex64::from).collect(),
    }
}

/// Parts spread evenly from -1 to 1.
pub fn noise(rng: &mut Rng, device: &Device, shape: &[usize], dtype: DType) -> Array {
    let parts = shape.iter().product::<usize>() * if dtype.is_complex() { 2 } else { 1 };
    let data: Vec<_> = (0..parts).map(|_| 2.0 * rng.f64() - 1.0).collect();
    upload(device, &data, &[parts], dtype.real()).view(dtype).unwrap().reshape(shape).unwrap()
}

/// With each addition's rounding error carried along, so that the reference is better than what it checks.
fn careful_sum(terms: impl Iterator<Item = Complex64>) -> Complex64 {
    let (mut sum, mut lost) = (Complex64::ZERO, Complex64::ZERO);
    for term in terms {
        let next = sum + term;
        let taken = next - sum;
        lost += (sum - (next - taken)) + (term - taken);
        sum = next;
    }
    sum + lost
}

impl Call {
    /// Along the last axis of a matrix.
    pub fn new(function: Function, n: usize) -> Self {
        Self { function, n, axis: 1, norm: Norm::Backward }
    }

    pub fn run(&self, a: &Array) -> Result<Array> {
        let function = [fft::fft, fft::ifft, fft::rfft, fft::irfft, fft::hfft, fft::ihfft][self.function as usize];
        function(a, self.n, self.axis as isize, self.norm)
    }

    pub fn input_length(&self) -> usize {
        if matches!(self.function, Irfft | Hfft) { self.n / 2 + 1 } else { self.n }
    }

    pub fn input_dtype(&self, real: DType) -> DType {
        if matches!(self.function, Rfft | Ihfft) { real } else { real.promote(DType::C64) }
    }

    /// The `k`th term of a line's transform.
    fn term(&self, line: &[Complex64], k: usize) -> Complex64 {
        let (n, is_inverse) = (self.n, matches!(self.function, Ifft | Irfft | Ihfft));
        let is_hermitian = matches!(self.function, Irfft | Hfft);
        let given = |j: usize| line.get(j).copied().unwrap_or_default();
        let sum = careful_sum((0..n).map(|j| {
            let point = if is_hermitian && 2 * j > n { given(n - j).conj() } else { given(j) };
            let turns = ((j * k + n / 2) % n) as f64 - (n / 2) as f64;
            point * Complex64::cis(TAU * turns / n as f64 * if is_inverse { 1.0 } else { -1.0 })
        }));
        let divisor = match (self.norm, is_inverse) {
            (Norm::Ortho, _) => (n as f64).sqrt(),
            (Norm::Backward, true) | (Norm::Forward, false) => n as f64,
            _ => 1.0,
        };
        (if is_hermitian { sum.re.into() } else { sum }) / divisor
    }

    /// The root mean square error is at most `(2 + log₂ n) eps / 2` of the terms' own.
    #[track_caller]
    pub fn check(&self, a: &Array) {
        let context =
            format!("{self:?} of {a:?} by {:?}, bound by {}", a.strides(), a.device().limits().max_binding_size);
        let result = self.run(a).unwrap_or_else(|error| panic!("{error}: {context}"));
        let length = if matches!(self.function, Rfft | Ihfft) { self.n / 2 + 1 } else { self.n };
        let mut shape = a.shape().to_vec();
        shape[self.axis] = length;
        assert_eq!(result.shape(), shape, "{context}");
        assert_eq!(result.dtype().is_complex(), !matches!(self.function, Irfft | Hfft), "{context}");

        let lines = |array: &Array| complex_values(&array.moveaxis(&[self.axis as isize], &[-1]).unwrap());
        let (points, terms) = (lines(a), lines(&result));
        let mut rng = Rng::with_seed(self.n as u64);
        let checked: Vec<_> = match length <= MAX_TERMS {
            true => (0..length).collect(),
            false => (0..MAX_TERMS).map(|_| rng.usize(0..length)).chain([0, 1, length / 2, length - 1]).collect(),
        };
        let (mut error, mut size) = (0.0, 0.0);
        let every = (terms.len() / length * self.n).div_ceil(MAX_POINTS);
        for (line, terms) in points.chunks(a.shape()[self.axis]).zip(terms.chunks(length)).rev().step_by(every) {
            for &k in &checked {
                let expected = self.term(line, k);
                (error, size) = (error + (terms[k] - expected).norm_sqr(), size + expected.norm_sqr());
            }
        }
        let eps = if result.dtype().real() == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let (error, bound) = (error.sqrt(), size.sqrt() * eps * (2.0 + (self.n as f64).log2()) / 2.0);
        assert!(error <= bound, "an error of {error:e}, over {bound:e}: {context}");
    }

    /// Checks it on a few rows of noise, or with `axis` 0 on columns.
    #[track_caller]
    pub fn check_noise(&self, device: &Device, lines: usize, real: DType) {
        let mut shape = [lines; 2];
        shape[self.axis] = self.input_length();
        self.check(&noise(&mut Rng::with_seed(self.n as u64), device, &shape, self.input_dtype(real)));
    }
}
