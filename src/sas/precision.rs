//! The two precisions of a model.

use std::fmt;
use std::str::FromStr;

use crate::error::error;
use crate::{Array, DType, Device, Error, Result};

/// What a model computes in, and the dtype of its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    /// Spelled `f`, `float32` or `single`.
    Single,
    /// Spelled `d`, `float64` or `double`.
    Double,
}

impl Precision {
    /// float32 or float64.
    pub fn dtype(self) -> DType {
        match self {
            Self::Single => DType::F32,
            Self::Double => DType::F64,
        }
    }

    /// Double where a device has that natively, and else single.
    pub fn best_on(device: &Device) -> Self {
        if super::has_double(device) { Self::Double } else { Self::Single }
    }

    /// Its name in WGSL, and at the end of the maths library's names.
    pub(super) fn wgsl(self) -> &'static str {
        match self {
            Self::Single => "f32",
            Self::Double => "f64",
        }
    }

    pub(super) fn upload(self, device: &Device, numbers: &[f64], shape: &[usize]) -> Result<Array> {
        match self {
            Self::Single => device.array(&numbers.iter().map(|&number| number as f32).collect::<Vec<_>>(), shape),
            Self::Double => device.array(numbers, shape),
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.dtype().fmt(f)
    }
}

impl FromStr for Precision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "f" | "float32" | "single" => Ok(Self::Single),
            "d" | "float64" | "double" => Ok(Self::Double),
            _ => Err(error!(Value, "unknown precision {text:?}; use f, float32 or single, or d, float64 or double")),
        }
    }
}

/// The numbers of an array of either precision.
pub(super) fn download(array: &Array) -> Result<Vec<f64>> {
    match array.dtype() {
        DType::F32 => Ok(array.to_vec::<f32>()?.into_iter().map(f64::from).collect()),
        _ => array.to_vec(),
    }
}
