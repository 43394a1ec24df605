//! Every family on every dtype.

use ndgpu::{Array, DType, PadMode, kron, matmul};

use super::numpy;
use crate::support::*;

type Function = fn(&Array) -> ndgpu::Result<Array>;

#[test]
fn each_dtype_gives_numpys_values_and_result_dtype() {
    let total = |dtype: DType| match dtype {
        _ if dtype.is_inexact() => dtype,
        DType::U8 | DType::U16 | DType::U32 | DType::U64 => DType::U64,
        _ => DType::I64,
    };
    let inexact = |dtype: DType| if dtype.is_inexact() { dtype } else { DType::F64 };
    for &dtype in DType::ALL {
        let x = upload(&device(), &[0.0, 1.0, 0.0, 1.0, 1.0, 0.0], &[2, 3], dtype);
        let cases: [(Function, Array, DType); 12] = [
            (|x| x.triu(1), numpy("triu(b, 1)"), dtype),
            (|x| x.pad(&[(2, 3)], PadMode::Reflect), numpy("pad(b, (2, 3), 'reflect')"), dtype),
            (|x| x.roll(&[1], None), numpy("roll(b, 1)"), dtype),
            (|x| kron(x, x), numpy("kron(b, b)"), dtype),
            (|x| matmul(x, &x.device().eye(3, 2, -1, x.dtype())?), numpy("b @ eye(3, 2, -1)"), dtype),
            (|x| x.nanmin(0), numpy("nanmin(b, 0)"), dtype),
            (|x| x.nanprod(0), numpy("nanprod(b, 0)"), total(dtype)),
            (|x| x.nanargmax(1), numpy("nanargmax(b, 1)"), DType::I64),
            (|x| x.any(0), numpy("b.any(0)"), DType::Bool),
            (|x| x.nanmean(1), numpy("nanmean(b, 1)"), inexact(dtype)),
            (|x| x.nanstd(1, 1.0), numpy("nanstd(b, 1, ddof=1)"), inexact(dtype).real()),
            (|x| x.norm(None, ..), numpy("linalg.norm(b)"), inexact(dtype).real()),
        ];
        for (number, (function, expected, gives)) in cases.into_iter().enumerate() {
            let (result, context) = (function(&x).unwrap(), format!("case {number} on {dtype}"));
            assert_eq!((result.dtype(), result.shape()), (gives, expected.shape()), "{context}");
            let tolerance = gives.finfo().map_or(0.0, |info| 2.0 * info.eps);
            assert_close(&values(&result), &values(&expected), tolerance, &context);
        }
    }
}
