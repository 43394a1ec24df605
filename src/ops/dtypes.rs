//! Questions about dtypes.

use crate::dtype::{DType, DTypeKind, Scalar};
use crate::error::{Result, ensure, error};

/// The limits of a floating-point dtype, or of the parts of a complex one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FloatInfo {
    /// The real dtype that these describe.
    pub dtype: DType,
    /// Its size in bits.
    pub bits: usize,
    /// The distance from 1 to the next number.
    pub eps: f64,
    /// The greatest finite number.
    pub max: f64,
    /// The least finite number.
    pub min: f64,
    /// The least positive number with full precision.
    pub smallest_normal: f64,
}

/// The limits of an integer dtype.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntegerInfo {
    /// The dtype that these describe.
    pub dtype: DType,
    /// Its size in bits.
    pub bits: usize,
    /// The greatest value.
    pub max: i128,
    /// The least value.
    pub min: i128,
}

/// The dtype that NumPy 2 promotes arrays of these dtypes and these weak scalars to.
pub fn result_type(dtypes: &[DType], scalars: &[Scalar]) -> Result<DType> {
    ensure!(dtypes.len() + scalars.len() > 0, Value, "result_type: needs at least one dtype or scalar");
    Ok(crate::expr::result_type(dtypes, scalars))
}

impl DType {
    /// The limits of a real or complex floating-point dtype.
    pub fn finfo(self) -> Result<FloatInfo> {
        let dtype = self.real();
        let (eps, max, smallest_normal) = match dtype {
            Self::F16 => (half::f16::EPSILON.into(), half::f16::MAX.into(), half::f16::MIN_POSITIVE.into()),
            Self::F32 => (f32::EPSILON.into(), f32::MAX.into(), f32::MIN_POSITIVE.into()),
            Self::F64 => (f64::EPSILON, f64::MAX, f64::MIN_POSITIVE),
            _ => return Err(error!(Value, "finfo: {self} is not a floating-point dtype")),
        };
        Ok(FloatInfo { dtype, bits: 8 * dtype.itemsize(), eps, max, min: -max, smallest_normal })
    }

    /// The limits of an integer dtype.
    pub fn iinfo(self) -> Result<IntegerInfo> {
        let (min, max) = self.integer_range().ok_or_else(|| error!(Value, "iinfo: {self} is not an integer dtype"))?;
        Ok(IntegerInfo { dtype: self, bits: 8 * self.itemsize(), max, min })
    }

    /// Whether it is of a kind that the Array API names, such as `"integral"` or `"real floating"`.
    pub fn isdtype(self, kind: &str) -> Result<bool> {
        use DTypeKind::*;
        const KINDS: [(&str, &[DTypeKind]); 7] = [
            ("bool", &[Bool]),
            ("signed integer", &[Signed]),
            ("unsigned integer", &[Unsigned]),
            ("integral", &[Signed, Unsigned]),
            ("real floating", &[Float]),
            ("complex floating", &[Complex]),
            ("numeric", &[Signed, Unsigned, Float, Complex]),
        ];
        match KINDS.iter().find(|(name, _)| *name == kind) {
            Some((_, members)) => Ok(members.contains(&self.kind())),
            None => Err(error!(Value, "isdtype: unknown kind {kind:?}; the kinds are {:?}", KINDS.map(|kind| kind.0))),
        }
    }
}
