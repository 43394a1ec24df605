//! Small steps that indexing, sorting and counting are built from.

use crate::array::{Array, Input, elementwise};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{Error, Result};
use crate::layout::{Layout, Order, checked_size};

/// The int64 numbers from 0 up to `length`, deferred.
pub(super) fn count_up(device: &Device, length: usize) -> Result<Array> {
    checked_size(&[length])?;
    let inputs = &mut [Input::Positions(Layout::contiguous(&[length], Order::C))];
    elementwise(device, (inputs, None), |formula, values| formula.convert(values[0], DType::I64))
}

/// The elements in C order, along one axis.
pub(super) fn flat(array: &Array) -> Result<Array> {
    array.reshape(&[array.size()])
}

/// `value`, which reads as the error `fault` unless the bool `condition` holds everywhere.
pub(super) fn require(value: &Array, condition: &Array, fault: Error) -> Result<Array> {
    elementwise(value.device(), (&mut [value.into(), condition.into()], None), |formula, values| {
        let passed = formula.convert(values[0], value.dtype())?;
        let holds = formula.convert(values[1], DType::Bool)?;
        Ok(formula.require(passed, holds, &fault))
    })
}

/// The last element of a vector of counts, or 0 if it is empty.
pub(super) async fn last_count(counts: &Array) -> Result<usize> {
    if counts.size() == 0 {
        return Ok(0);
    }
    let readback = counts.slice(crate::s![-1])?.astype(DType::U64)?.read::<u64>()?;
    Ok(usize::try_from(readback.await?[0]).unwrap_or(usize::MAX))
}
