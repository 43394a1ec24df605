//! Subgroups change no result.

use fastrand::Rng;
use ndgpu::{Array, DType, Device, Profile, Result, capture_shaders};

use crate::support::*;

/// The bits of some reductions and scans, and whether each of the two generators used shuffles.
fn run(device: &Device, dtype: DType) -> (Vec<Vec<u64>>, [bool; 2]) {
    let mut rng = Rng::with_seed(0);
    let data: Vec<_> = (0..3 * 9001).map(|_| (rng.f64() - 0.5) * 2f64.powi(rng.i32(0..20))).collect();
    let x = upload(device, &data, &[3, 9001], dtype);
    let work = || -> Result<Vec<Array>> {
        let short = x.reshape(&[3 * 9001])?.slice(ndgpu::s![..27_000])?.reshape(&[90, 300])?;
        Ok(vec![x.sum(1)?, short.sum(1)?, x.argmax(1)?, x.any(1)?, x.cumulative_sum(1)?, short.cumulative_sum(1)?])
    };
    let (results, shaders) = capture_shaders(work);
    let shuffles = |name| shaders.iter().any(|shader| shader.name == name && shader.source.contains("subgroupShuffle"));
    let bits = |result: &Array| values(result).into_iter().map(f64::to_bits).collect();
    (results.unwrap().iter().map(bits).collect(), ["reduce", "scan"].map(shuffles))
}

#[test]
fn reductions_and_scans_give_the_same_bits_without_subgroups() {
    let options = Device::options().profile(Profile::Gpu);
    let (with, without) = (options.open().unwrap(), options.without_subgroups().open().unwrap());
    let has_subgroups = with.wgpu_device().features().contains(ndgpu::wgpu::Features::SUBGROUP);
    for &dtype in if is_full_run() { DType::ALL } else { &[DType::F64] } {
        let (expected, shuffles) = run(&without, dtype);
        assert_eq!(shuffles, [false; 2]);
        assert!(run(&with, dtype) == (expected, [has_subgroups; 2]), "{dtype}");
    }
}
