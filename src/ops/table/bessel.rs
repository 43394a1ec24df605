//! The rows of NumPy's own that need a Bessel function.

use super::numerics::length;
use super::*;
use crate::error::ensure;
use crate::ops::common::with_dtype;
use crate::scipy::special;

functions! {
    in "";

    /// The modified Bessel function of the first kind and order 0, of real numbers.
    fn i0(x: Array) -> Array [rust("scipy::special::i0")] => {
        let dtype = x.dtype();
        ensure!(!dtype.is_complex(), DType, "i0: not defined for {dtype}");
        with_dtype(special::i0(&x)?, if dtype.is_float() { dtype } else { DType::F64 })
    };

    /// The Kaiser window of `M` points, which narrows as `beta` grows.
    fn kaiser(M: f64, beta: f64, *, device: Device = None) -> Array => device.kaiser(length(M)?, beta);
}
