//! Element types, and NumPy's rules for mixing them.

mod element;
mod scalar;

use std::fmt;
use std::str::FromStr;

pub use element::Element;
pub(crate) use scalar::Bits;
pub use scalar::Scalar;

use crate::error::{Error, Result, error};

/// The type of an array's elements. Every dtype works on every adapter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// `bool`, one byte.
    Bool,
    /// `int8`.
    I8,
    /// `uint8`.
    U8,
    /// `int16`.
    I16,
    /// `uint16`.
    U16,
    /// `int32`.
    I32,
    /// `uint32`.
    U32,
    /// `int64`.
    I64,
    /// `uint64`.
    U64,
    /// `float16`.
    F16,
    /// `float32`.
    F32,
    /// `float64`.
    F64,
    /// `complex64`: two `float32`.
    C64,
    /// `complex128`: two `float64`.
    C128,
}

/// The family of a dtype, in the order that `same_kind` casts may climb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DTypeKind {
    /// True or false.
    Bool,
    /// Unsigned integers.
    Unsigned,
    /// Signed integers.
    Signed,
    /// Real floating point.
    Float,
    /// Complex floating point.
    Complex,
}

struct Facts {
    name: &'static str,
    code: &'static str,
    format: &'static str,
    suffix: &'static str,
    kind: DTypeKind,
    itemsize: usize,
}

impl DType {
    /// Every dtype, ordered so that each comes before those it can be cast to safely.
    pub const ALL: &[DType] = {
        use DType::*;
        &[Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64, C64, C128]
    };

    const fn facts(self) -> Facts {
        use DTypeKind::*;
        let (name, code, format, suffix, kind, itemsize) = match self {
            Self::Bool => ("bool", "b1", "?", "bool", Bool, 1),
            Self::I8 => ("int8", "i1", "b", "i8", Signed, 1),
            Self::U8 => ("uint8", "u1", "B", "u8", Unsigned, 1),
            Self::I16 => ("int16", "i2", "h", "i16", Signed, 2),
            Self::U16 => ("uint16", "u2", "H", "u16", Unsigned, 2),
            Self::I32 => ("int32", "i4", "i", "i32", Signed, 4),
            Self::U32 => ("uint32", "u4", "I", "u32", Unsigned, 4),
            Self::I64 => ("int64", "i8", "q", "i64", Signed, 8),
            Self::U64 => ("uint64", "u8", "Q", "u64", Unsigned, 8),
            Self::F16 => ("float16", "f2", "e", "f16", Float, 2),
            Self::F32 => ("float32", "f4", "f", "f32", Float, 4),
            Self::F64 => ("float64", "f8", "d", "f64", Float, 8),
            Self::C64 => ("complex64", "c8", "Zf", "c64", Complex, 8),
            Self::C128 => ("complex128", "c16", "Zd", "c128", Complex, 16),
        };
        Facts { name, code, format, suffix, kind, itemsize }
    }

    /// NumPy's name, such as `float32`.
    pub const fn name(self) -> &'static str {
        self.facts().name
    }

    /// The format in Python's buffer protocol, such as `f` or `Zd`.
    pub const fn fmt_spec(self) -> &'static str {
        self.facts().format
    }

    /// The bytes of this many elements, which a 32-bit host can't count in a `usize`.
    pub(crate) fn bytes(self, count: usize) -> u64 {
        (count as u64).saturating_mul(self.itemsize() as u64)
    }

    /// The size of one element in bytes.
    pub const fn itemsize(self) -> usize {
        self.facts().itemsize
    }

    /// The family that this dtype belongs to.
    pub const fn kind(self) -> DTypeKind {
        self.facts().kind
    }

    /// How the names of the shader library's functions end for this dtype.
    pub(crate) const fn suffix(self) -> &'static str {
        self.facts().suffix
    }

    /// Whether this is a signed or unsigned integer. `Bool` is neither.
    pub const fn is_integer(self) -> bool {
        matches!(self.kind(), DTypeKind::Signed | DTypeKind::Unsigned)
    }

    /// Whether this is a real floating-point dtype.
    pub const fn is_float(self) -> bool {
        matches!(self.kind(), DTypeKind::Float)
    }

    /// Whether this is a complex dtype.
    pub const fn is_complex(self) -> bool {
        matches!(self.kind(), DTypeKind::Complex)
    }

    /// Whether this is a real or complex floating-point dtype.
    pub const fn is_inexact(self) -> bool {
        self.is_float() || self.is_complex()
    }

    /// The dtype of the real part: itself, unless it is complex.
    pub const fn real(self) -> DType {
        match self {
            Self::C64 => Self::F32,
            Self::C128 => Self::F64,
            other => other,
        }
    }

    /// Whether it is built on 64-bit numbers, which some adapters emulate.
    pub(crate) const fn is_wide(self) -> bool {
        self.real().itemsize() == 8
    }

    /// Whether shaders compute with it in software, on a device that has or lacks 64-bit types of its own.
    pub(crate) fn is_emulated(self, native_wide: bool) -> bool {
        self.is_wide() && !native_wide
    }

    /// The least and greatest value of an integer dtype.
    pub const fn integer_range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.itemsize();
        match self.kind() {
            DTypeKind::Signed => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            DTypeKind::Unsigned => Some((0, (1 << bits) - 1)),
            _ => None,
        }
    }

    /// Whether NumPy calls the cast to `to` safe. As there, 64-bit integers go safely to `float64`.
    pub fn can_cast(self, to: DType) -> bool {
        let (from_size, to_size) = (self.real().itemsize(), to.real().itemsize());
        if self.kind() > to.kind() {
            false
        } else if self.is_integer() && self.kind() != to.kind() {
            to_size > from_size || (to.is_inexact() && to_size == 8)
        } else {
            to_size >= from_size
        }
    }

    /// The smallest dtype that both can be cast to safely: NumPy's `promote_types`.
    pub fn promote(self, other: DType) -> DType {
        if self == other { self } else { Self::common(&[self, other]) }
    }

    /// The smallest dtype that all of `dtypes` can be cast to safely. Promoting in pairs would depend on their order.
    pub(crate) fn common(dtypes: &[DType]) -> DType {
        let holds_all = |to: &DType| dtypes.iter().all(|from| from.can_cast(*to));
        Self::ALL.iter().copied().find(holds_all).unwrap_or(Self::C128)
    }

    /// The dtype of an operation on an array of this dtype and a weak scalar, which can only raise the kind.
    pub fn promote_scalar(self, scalar: Scalar) -> DType {
        match scalar {
            Scalar::Int(_) if self == Self::Bool => Self::I64,
            Scalar::Float(_) if !self.is_inexact() => Self::F64,
            Scalar::Complex(_) if self.is_inexact() => self.promote(Self::C64),
            Scalar::Complex(_) => Self::C128,
            _ => self,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Parses NumPy's spellings: `float32`, `f4`, `<f4`, `f`, `single` and so on.
impl FromStr for DType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let alias = match text.strip_prefix(['<', '=', '|']).unwrap_or(text) {
            "int" | "l" => "int64",
            "uint" | "L" => "uint64",
            "half" => "float16",
            "single" => "float32",
            "float" | "double" => "float64",
            "csingle" | "F" => "complex64",
            "complex" | "cdouble" | "D" => "complex128",
            other => other,
        };
        let spelled = |dtype: &DType| [dtype.name(), dtype.facts().code, dtype.fmt_spec()].contains(&alias);
        Self::ALL.iter().copied().find(spelled).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|dtype| dtype.name()).collect();
            error!(DType, "unknown dtype {text:?}; the dtypes are {}", names.join(", "))
        })
    }
}
