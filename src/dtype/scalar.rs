//! Host numbers, which are weak in promotion as Python's are in NumPy.

use std::fmt;

use half::f16;
use num_complex::{Complex32, Complex64};

use super::{DType, DTypeKind};
use crate::error::{Result, ensure, error};

/// One element's bytes as little-endian words, padded with zeros.
pub(crate) type Bits = [u32; 4];

/// A host number. It has a kind but no width: `2.0 * a` keeps the dtype of a floating-point `a`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// True or false.
    Bool(bool),
    /// Any integer of up to 64 bits, signed or not.
    Int(i128),
    /// A real number.
    Float(f64),
    /// A complex number.
    Complex(Complex64),
}

impl Scalar {
    /// The dtype that it takes when no array is there to decide.
    pub fn default_dtype(self) -> DType {
        match self {
            Self::Bool(_) => DType::Bool,
            Self::Int(value) if value > i64::MAX.into() => DType::U64,
            Self::Int(_) => DType::I64,
            Self::Float(_) => DType::F64,
            Self::Complex(_) => DType::C128,
        }
    }

    /// The value as a complex number, which every kind converts to.
    pub fn to_complex(self) -> Complex64 {
        match self {
            Self::Bool(value) => f64::from(value).into(),
            Self::Int(value) => (value as f64).into(),
            Self::Float(value) => value.into(),
            Self::Complex(value) => value,
        }
    }

    pub(crate) fn is_zero(self) -> bool {
        self.to_complex() == Complex64::ZERO
    }

    /// The same number as a kind that multiplies `dtype` without promoting it. Nothing may be lost but rounding.
    pub(crate) fn as_factor_for(self, dtype: DType) -> Result<Self> {
        let value = self.to_complex();
        let is_exact = value.im == 0.0 && (dtype.is_float() || value.re.fract() == 0.0);
        ensure!(is_exact || dtype.is_complex(), DType, "{self} cannot scale {dtype} data");
        Ok(match dtype.kind() {
            DTypeKind::Complex => self,
            DTypeKind::Float => Self::Float(value.re),
            DTypeKind::Bool => Self::Bool(!self.is_zero()),
            DTypeKind::Signed | DTypeKind::Unsigned => Self::Int(self.to_integer(dtype)?),
        })
    }

    /// Converts as NumPy does when it stores a Python number: floats truncate, and what doesn't fit is an error.
    pub(crate) fn to_bits(self, dtype: DType) -> Result<Bits> {
        let keeps_imaginary = dtype.is_complex() || dtype == DType::Bool;
        ensure!(keeps_imaginary || !matches!(self, Self::Complex(_)), DType, "cannot convert {self} to {dtype}");
        let Complex64 { re, im } = self.to_complex();
        let bits: u128 = match dtype {
            DType::Bool => (!self.is_zero()).into(),
            DType::F16 => round_to_f16(re).to_bits().into(),
            DType::F32 => (re as f32).to_bits().into(),
            DType::F64 => re.to_bits().into(),
            DType::C64 => u128::from((im as f32).to_bits()) << 32 | u128::from((re as f32).to_bits()),
            DType::C128 => u128::from(im.to_bits()) << 64 | u128::from(re.to_bits()),
            _ => self.to_integer(dtype)? as u128 & (u128::MAX >> (128 - 8 * dtype.itemsize())),
        };
        Ok(std::array::from_fn(|word| (bits >> (32 * word)) as u32))
    }

    fn to_integer(self, dtype: DType) -> Result<i128> {
        let value = match self {
            Self::Int(value) => value,
            other => {
                let real = other.to_complex().re;
                ensure!(!real.is_nan(), Value, "cannot convert NaN to {dtype}");
                real as i128
            }
        };
        match dtype.integer_range() {
            Some((least, greatest)) if (least..=greatest).contains(&value) => Ok(value),
            _ => Err(error!(Overflow, "{self} is out of bounds for {dtype}")),
        }
    }

    /// The inverse of [`to_bits`](Self::to_bits).
    pub(crate) fn from_bits(dtype: DType, bits: Bits) -> Self {
        Self::from_bytes(dtype, &bytemuck::cast_slice(&bits)[..dtype.itemsize()])
    }

    /// Reads one element of `dtype` from its bytes.
    pub(crate) fn from_bytes(dtype: DType, bytes: &[u8]) -> Self {
        let mut padded = [0; 16];
        padded[..bytes.len()].copy_from_slice(bytes);
        let bits = u128::from_le_bytes(padded);
        let unused = 128 - 8 * dtype.itemsize();
        match dtype {
            DType::Bool => Self::Bool(bits != 0),
            DType::F16 => f16::from_bits(bits as u16).into(),
            DType::F32 => f32::from_bits(bits as u32).into(),
            DType::F64 => f64::from_bits(bits as u64).into(),
            DType::C64 => Complex32::new(f32::from_bits(bits as u32), f32::from_bits((bits >> 32) as u32)).into(),
            DType::C128 => Complex64::new(f64::from_bits(bits as u64), f64::from_bits((bits >> 64) as u64)).into(),
            _ if dtype.kind() == DTypeKind::Signed => Self::Int((bits << unused) as i128 >> unused),
            _ => Self::Int(bits as i128),
        }
    }
}

/// Rounds once. `f16::from_f64` may go through f32, so the way there rounds to odd.
fn round_to_f16(value: f64) -> f16 {
    let nearest = value as f32;
    if !nearest.is_finite() || f64::from(nearest) == value {
        return f16::from_f32(nearest);
    }
    let towards_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f16::from_f32(f32::from_bits(towards_zero | 1))
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => fmt::Debug::fmt(value, f),
            Self::Complex(value) => write!(f, "({}{:+}j)", value.re, value.im),
        }
    }
}

macro_rules! scalars_from {
    ($($type:ty),* => |$value:ident| $scalar:expr) => {$(
        impl From<$type> for Scalar {
            fn from($value: $type) -> Self {
                $scalar
            }
        }
    )*};
}

scalars_from!(bool => |value| Self::Bool(value));
scalars_from!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize => |value| Self::Int(value as i128));
scalars_from!(f16, f32 => |value| Self::Float(value.into()));
scalars_from!(f64 => |value| Self::Float(value));
scalars_from!(Complex32 => |value| Self::Complex(Complex64::new(value.re.into(), value.im.into())));
scalars_from!(Complex64 => |value| Self::Complex(value));
