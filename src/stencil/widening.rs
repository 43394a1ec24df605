//! When a cell is read in a wider dtype than its field's: in a weighted sum, and beside a boundary's constant.

use super::boundary::Mode;
use crate::dtype::{DType, Scalar};

/// How a sum of weighted cells is added up.
#[derive(Clone, Copy)]
pub(super) struct Accumulator {
    dtype: DType,
    /// Whether some field of this dtype has a sum that 64-bit integers can't hold.
    may_wrap: bool,
}

impl Accumulator {
    /// Integers are summed in 64 bits and float16 in float32, as by `sum`.
    pub fn new(field: DType, weights: impl Iterator<Item = Scalar> + Clone) -> Self {
        let values = || weights.clone().map(|weight| weight.to_complex().re);
        let (least, greatest) = field.integer_range().unwrap_or((0, 1));
        let is_unsigned = least == 0 && values().all(|weight| weight >= 0.0);
        let has_huge_weight = values().any(|weight| weight.abs() >= i64::MAX as f64);
        let start = match field {
            _ if field.is_inexact() => field.promote(DType::F32),
            _ if is_unsigned && (field == DType::U64 || has_huge_weight) => DType::U64,
            _ if has_huge_weight => DType::F64,
            // Even uint64 goes there: its sum is then right whenever 64 bits hold it.
            _ => DType::I64,
        };
        let bound = values().map(f64::abs).sum::<f64>() * (greatest + 1) as f64;
        Self { dtype: weights.clone().fold(start, DType::promote_scalar), may_wrap: bound >= i64::MAX as f64 }
    }

    /// Its dtype for a cell of `field` that the boundary has widened to `cell`. `output` is where the sum is stored, if
    /// nothing but arithmetic lies between.
    pub fn dtype(self, field: DType, cell: DType, output: Option<DType>) -> DType {
        let dtype = if cell == field { self.dtype } else { self.dtype.promote(cell) };
        match output.filter(|output| output.is_inexact()) {
            Some(output) if dtype.is_inexact() => dtype.promote(output.real()),
            Some(_) if self.may_wrap || cell != field => DType::F64,
            _ => dtype,
        }
    }
}

/// The boundary's constants that a tap at this offset can read.
pub(super) fn constants_met(offset: &[isize], modes: &[[Mode; 2]]) -> Vec<Scalar> {
    let met = |(&distance, sides): (&isize, &[Mode; 2])| match sides[usize::from(distance > 0)] {
        Mode::Constant(value) if distance != 0 => Some(value),
        _ => None,
    };
    offset.iter().zip(modes).filter_map(met).collect()
}

/// Whether `dtype` has exactly this number.
pub(super) fn holds(dtype: DType, value: Scalar) -> bool {
    let stored = |bits: [u32; 4]| Scalar::from_bytes(dtype, &bytemuck::bytes_of(&bits)[..dtype.itemsize()]);
    value.to_bits(dtype).is_ok_and(|bits| stored(bits).to_complex() == value.to_complex())
}

/// The dtype of a cell that is either a `dtype` or this constant. A float rounds it, as it does any number.
pub(super) fn beside_constant(dtype: DType, value: Scalar) -> DType {
    if dtype.is_inexact() {
        return dtype.promote_scalar(value);
    }
    let exact = [dtype, DType::I64, DType::U64].into_iter().find(|&wide| holds(wide, value));
    dtype.promote(exact.unwrap_or(DType::F64.promote_scalar(value)))
}
