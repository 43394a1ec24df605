//! Sums and other statistics.

use smallvec::smallvec;

use crate::array::{Array, reduce};
use crate::dtype::{DType, DTypeKind};
use crate::error::Result;
use crate::expr::Op;
use crate::kernel::reduce::Combiner;
use crate::layout::Axes;

impl Array {
    /// The pairwise sum along `axes`. Integers and bool are summed in 64 bits, and float16 in float32.
    pub fn sum(&self, axes: impl Into<Axes>) -> Result<Array> {
        let accumulator = match self.dtype().kind() {
            DTypeKind::Bool | DTypeKind::Signed => DType::I64,
            DTypeKind::Unsigned => DType::U64,
            _ => self.dtype().promote(DType::F32),
        };
        let adding = Combiner::new(Op::Add, accumulator, [0; 4])?;
        let total = reduce(&mut [self.into()], &axes.into(), &adding, |formula, values| {
            Ok(smallvec![formula.convert(values[0], accumulator)?])
        });
        let total = total.map_err(|error| error.during("sum"))?.remove(0);
        if self.dtype() == DType::F16 { total.astype(DType::F16) } else { Ok(total) }
    }
}
