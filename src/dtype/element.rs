//! The Rust types that an array's elements can be moved to and from.

use half::f16;
use num_complex::{Complex32, Complex64};

use super::{DType, Scalar};

mod sealed {
    pub trait Sealed: Sized {
        /// Appends the elements in `bytes`, which need not be aligned.
        fn extend_from_bytes(values: &mut Vec<Self>, bytes: &[u8]);
    }
}

/// A Rust type with the memory layout of one [`DType`].
pub trait Element: sealed::Sealed + bytemuck::NoUninit + Into<Scalar> + Send + Sync {
    /// The dtype of an array of these.
    const DTYPE: DType;
}

impl sealed::Sealed for bool {
    fn extend_from_bytes(values: &mut Vec<Self>, bytes: &[u8]) {
        values.extend(bytes.iter().map(|&byte| byte != 0));
    }
}

impl Element for bool {
    const DTYPE: DType = DType::Bool;
}

macro_rules! plain_elements {
    ($($type:ty => $dtype:ident),*) => {$(
        impl sealed::Sealed for $type {
            fn extend_from_bytes(values: &mut Vec<Self>, bytes: &[u8]) {
                match bytemuck::try_cast_slice(bytes) {
                    Ok(aligned) => values.extend_from_slice(aligned),
                    Err(_) => values.extend(bytemuck::pod_collect_to_vec::<u8, Self>(bytes)),
                }
            }
        }

        impl Element for $type {
            const DTYPE: DType = DType::$dtype;
        }
    )*};
}

plain_elements!(
    i8 => I8, u8 => U8, i16 => I16, u16 => U16, i32 => I32, u32 => U32, i64 => I64, u64 => U64,
    f16 => F16, f32 => F32, f64 => F64, Complex32 => C64, Complex64 => C128
);
