//! Arrays with no elements or no axes, and extreme arguments, give a result or an error and never a panic.

use ndgpu::{Array, DType, Device, ErrorKind, Histogram, Limits, PadMode, Result, Side, Sorting, ix};

use crate::support::*;

#[test]
fn every_family_takes_empty_and_rank_0_arrays() {
    let operations: &[fn(&Array) -> Result<Array>] = &[
        |x| x.sum(0),
        |x| x.prod(-1),
        |x| x.argmax(0),
        |x| x.std(.., 1.0),
        |x| x.norm(1.0, ..),
        |x| x.cumulative_sum(ndgpu::Cumulative::along(-1).include_initial(true)),
        |x| x.sort(0),
        |x| x.argsort(Sorting::along(None)),
        |x| x.searchsorted(x, Side::Left, None),
        |x| x.unique_all().map(|unique| unique.inverse_indices),
        |x| x.flatnonzero(),
        |x| x.get(ix![x.astype(DType::Bool)?]),
        |x| x.set(ix![x.astype(DType::Bool)?], x).map(|()| x.clone()),
        |x| x.take(&x.astype(DType::I32)?, 0),
        |x| x.take_along_axis(&x.astype(DType::I32)?, -1),
        |x| x.repeat_each(&x.device().ones(&[], DType::I32)?, -1),
        |x| x.repeat(usize::MAX, 0),
        |x| x.tile(&[usize::MAX, 0]),
        |x| x.roll(&[isize::MIN], Some(&[0])),
        |x| x.pad(&[(usize::MAX, 1)], PadMode::Wrap),
        |x| x.pad(&[(0, 0)], PadMode::Reflect),
        |x| x.diff(3, 0),
        |x| x.flip(..)?.view(DType::U8),
        |x| x.triu(isize::MIN),
        |x| x.diag(isize::MIN),
        |x| x.trace(isize::MAX, [0, 1]),
        |x| x.histogram(Histogram::bins(usize::MAX)).map(|found| found.0),
        |x| x.unstack(0).map(|_| x.clone()),
        |x| ndgpu::concat(&[x, x], 0),
        |x| ndgpu::kron(x, x),
        |x| ndgpu::matmul(&x.t(), x),
        |x| ndgpu::dot(x, &x.t()),
    ];
    for shape in [&[][..], &[0], &[0, 3], &[3, 0], &[1 << 50, 0], &[0, 1 << 50]] {
        let x = device().zeros(shape, DType::F32).unwrap();
        for (number, operation) in operations.iter().enumerate() {
            match operation(&x) {
                Ok(result) if result.nbytes() as u64 > device().limits().max_memory => {
                    assert_error(result.eval(), ErrorKind::OutOfMemory, &[&result.nbytes().to_string()]);
                }
                Ok(result) => {
                    assert_eq!(result.to_bytes(Default::default()).unwrap().len(), result.nbytes());
                    assert!(format!("{result:#}").starts_with("array("), "operation {number} on {shape:?}");
                }
                Err(error) => {
                    let is_ours = matches!(error.kind(), ErrorKind::Device | ErrorKind::Shader | ErrorKind::DeviceLost);
                    assert!(!is_ours, "operation {number} on {shape:?}: {error}");
                }
            }
        }
    }
}

#[test]
fn partial_sums_fit_any_buffer_limit() {
    for (limit, side, depth, dtype) in [(1024, 4, 8, DType::F16), (1 << 18, 256, 2048, DType::F32)] {
        let mut limits = Limits::UNLIMITED;
        limits.max_buffer_size = limit;
        let device = Device::options().cap_limits(limits).profile(ndgpu::Profile::Gpu).open().unwrap();
        let a = device.ones(&[side, 1], dtype).unwrap().broadcast_to(&[side, depth]).unwrap();
        assert_eq!(
            values(&ndgpu::matmul(&a, &a.t()).unwrap().astype(DType::F32).unwrap()),
            vec![depth as f64; side * side]
        );
    }
}
