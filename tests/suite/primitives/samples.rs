//! Operands of every dtype, and what it means for two results to be the same.

use std::fmt::Debug;
use std::sync::LazyLock;

use fastrand::Rng;
use half::f16;
use ndgpu::Element;
use num_complex::Complex;

use crate::support::{device, vector};

pub trait Sample: Element + Debug + PartialEq {
    /// The first is zero and the second is one.
    fn edges() -> Vec<Self>;

    fn random(rng: &mut Rng) -> Self;

    /// A value that shares some leading bits with this one, which brings out cancellation and ties.
    fn nearby(self, _: &mut Rng) -> Self {
        self
    }

    /// Equality under which zeros differ by sign, and all NaNs are alike.
    fn is_identical(self, other: Self) -> bool {
        self == other
    }

    /// What the default device may make of this value by flushing subnormals.
    fn flushed(self) -> Self {
        self
    }
}

/// Uniform bits, or bits with a run of zeros or ones at either end.
fn random_bits(rng: &mut Rng, width: u32) -> u64 {
    let (bits, run) = (rng.u64(..) >> (64 - width), rng.u32(..width));
    match rng.u8(..6) {
        0 => bits >> run,
        1 => !(bits >> run),
        2 => bits << run,
        3 => !(bits << run),
        _ => bits,
    }
}

impl Sample for bool {
    fn edges() -> Vec<Self> {
        vec![false, true]
    }

    fn random(rng: &mut Rng) -> Self {
        rng.bool()
    }
}

macro_rules! integer_samples {
    ($($type:ty),*) => {$(
        impl Sample for $type {
            fn edges() -> Vec<Self> {
                let powers = [3, 4, 5, 6, 7, 8, 15, 16, 31, 32, 63].map(|n| 1_i128 << n);
                let around_powers = powers.map(|power| [power - 1, power, power + 1]);
                // Ties and near ties for f16, f32 and f64, some of which two roundings would get wrong.
                let ties =
                    [2049, 65519, 65520, (1 << 24) + 1, (1 << 31) + 129, (1 << 53) + 1, (1 << 60) + (1 << 36) + 1];
                let sizes = [&[0, 1, 2, 3, 5, 768][..], around_powers.as_flattened(), &ties].concat();
                sizes.iter().copied().chain(sizes.iter().map(|size| -size)).map(|value| value as Self).collect()
            }

            fn random(rng: &mut Rng) -> Self {
                random_bits(rng, Self::BITS) as Self
            }

            fn nearby(self, rng: &mut Rng) -> Self {
                self ^ (Self::random(rng) >> rng.u32(..Self::BITS))
            }
        }
    )*};
}

integer_samples!(i8, i16, i32, i64, u8, u16, u32, u64);

/// A real float, which the oracles handle as an f64. That has over twice the precision of the narrower two, so
/// rounding its sum, product, quotient or root again gives their correctly rounded result.
pub trait Float: Sample + Into<f64> {
    /// The type that NumPy computes in.
    type Working: Float;
    const EPSILON: f64;
    const LARGEST: f64;

    /// Rounds to nearest even.
    fn nearest(value: f64) -> Self;

    /// The value whose bits, read as an integer, are greater by `count`.
    fn stepped(self, count: i64) -> Self;

    fn wide(self) -> f64 {
        self.into()
    }
}

/// `f16::from_f64` rounds twice.
fn nearest_f16(value: f64) -> f16 {
    let binade = f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
    let spacing = binade.clamp(1.0 / 16384.0, 65536.0) / 1024.0;
    f16::from_f64((value / spacing).round_ties_even() * spacing)
}

fn halving_flushes<T: Float>(smallest_normal: T) -> bool {
    let halved = ndgpu::multiply(vector(&[smallest_normal]), 0.5).unwrap();
    halved.to_vec::<T>().unwrap()[0].wide() == 0.0
}

static FLUSHES_F32: LazyLock<bool> = LazyLock::new(|| halving_flushes(f32::MIN_POSITIVE));
/// Emulation must keep subnormals.
static FLUSHES_F64: LazyLock<bool> = LazyLock::new(|| device().has_native_f64() && halving_flushes(f64::MIN_POSITIVE));

macro_rules! float_samples {
    ($($type:ident, $bits:ty, $working:ty, $nearest:expr, $flushes:expr;)*) => {$(
        impl Float for $type {
            type Working = $working;
            const EPSILON: f64 = 1.0 / (1_u64 << ($type::MANTISSA_DIGITS - 1)) as f64;
            const LARGEST: f64 =
                (2.0 - <Self as Float>::EPSILON) * f64::from_bits(($type::MAX_EXP as u64 + 1022) << 52);

            fn nearest(value: f64) -> Self {
                $nearest(value)
            }

            fn stepped(self, count: i64) -> Self {
                Self::from_bits(self.to_bits().wrapping_add(count as $bits))
            }
        }

        impl Sample for $type {
            fn edges() -> Vec<Self> {
                float_edges(Self::MIN_POSITIVE)
            }

            fn random(rng: &mut Rng) -> Self {
                let bits = Self::from_bits(random_bits(rng, <$bits>::BITS) as $bits);
                // Random bits alone would rarely give two operands of like size.
                let moderate = (random_bits(rng, 64) as i64) as f64 / (1_u128 << rng.u32(40..72)) as f64;
                if rng.bool() { bits } else { Self::nearest(moderate) }
            }

            fn nearby(self, rng: &mut Rng) -> Self {
                let near = Self::from_bits(self.to_bits().nearby(rng));
                if rng.bool() { near } else { -near }
            }

            fn is_identical(self, other: Self) -> bool {
                self.to_bits() == other.to_bits() || (self.is_nan() && other.is_nan())
            }

            fn flushed(self) -> Self {
                // A result is flushed before it can round up to the smallest normal number.
                let is_tiny = self.wide().abs() <= Self::MIN_POSITIVE.wide();
                if is_tiny && $flushes { Self::nearest(0.0).copysign(self) } else { self }
            }
        }
    )*};
}

float_samples! {
    f16, u16, f32, nearest_f16, false;
    f32, u32, f32, |value| value as f32, *FLUSHES_F32;
    f64, u64, f64, std::convert::identity, *FLUSHES_F64;
}

/// Where rounding, ranges and casts change their behaviour, each with its two neighbours and its negative.
fn float_edges<T: Float>(smallest_normal: T) -> Vec<T> {
    let plain = [0.0, 1.0, 0.1, 0.5, 1.5, 2.5, 49.0, 65520.0, 1.0 + 1.0 / 2048.0, 1.0 / T::EPSILON, f64::INFINITY];
    let powers = [-150, -25, 31, 63, 64, 128].map(|n: i64| f64::from_bits(((1023 + n) as u64) << 52));
    let centres: Vec<T> = plain.into_iter().chain(powers).map(T::nearest).chain([smallest_normal]).collect();
    let sizes = [0, 1, -1].into_iter().flat_map(|count| centres.iter().map(move |centre| centre.stepped(count)));
    sizes.clone().chain(sizes.map(|size| T::nearest(-size.wide()))).collect()
}

impl<T: Float> Sample for Complex<T>
where
    Self: Element,
{
    fn edges() -> Vec<Self> {
        let parts = [0.0, 1.0, -0.0, -2.5, T::LARGEST, f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(T::nearest);
        parts.iter().flat_map(|&im| parts.map(|re| Self::new(re, im))).collect()
    }

    /// Of moderate size, so that no product inside an operation is subnormal.
    fn random(rng: &mut Rng) -> Self {
        let mut part = || T::nearest((rng.f64() - 0.5) * 2_f64.powi(rng.i32(-12..12)));
        Self::new(part(), part())
    }

    fn nearby(self, rng: &mut Rng) -> Self {
        Self::new(self.re, Self::random(rng).im)
    }

    fn is_identical(self, other: Self) -> bool {
        self.re.is_identical(other.re) && self.im.is_identical(other.im)
    }

    fn flushed(self) -> Self {
        Self::new(self.re.flushed(), self.im.flushed())
    }
}
