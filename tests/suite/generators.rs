//! Every generator in every dtype.

use ndgpu::fft::{Norm, fft};
use ndgpu::linalg::{Triangle, cholesky, eigvalsh};
use ndgpu::scipy::ndimage::{self, Filter, Footprint, Sampling};
use ndgpu::scipy::spatial::distance::{Metric, cdist};
use ndgpu::stencil::{Mode, create_kernel_with, parse};
use ndgpu::{Array, DType, Device, Histogram, Op, RawKernel, Result, Side, args, capture_shaders, ix, s};

use crate::support::*;

fn check(dtype: DType, unfused: &Device) -> Result<()> {
    let new = |data: &[f64], shape: &[usize]| upload(&device(), data, shape, dtype);
    let expect = |what: &str, result: Array, expected: &[u8]| {
        let cast = |&count: &u8| f64::from(if result.dtype() == DType::Bool { count.min(1) } else { count });
        assert_eq!(values(&result), expected.iter().map(cast).collect::<Vec<_>>(), "{what} of {dtype}");
    };
    let (x, places) = (new(&[1.0, 0.0, 1.0, 1.0], &[4]), vector(&[1i64, 3]));
    expect("map", ndgpu::add(&x, &x)?, &[2, 0, 2, 2]);
    expect("reduce", x.sum(..)?, &[3]);
    expect("argmin", x.argmin(..)?, &[1]);
    expect("scan", x.cumulative_sum(0)?, &[1, 1, 2, 3]);
    expect("sort", x.sort(0)?, &[0, 1, 1, 1]);
    // The shorter is merged and the longer is dealt out by digits, in most dtypes.
    for length in [2100, 40_000] {
        let long = new(&[1.0, 0.0].repeat(length / 2), &[length]);
        expect("long sort", long.take(&long.argsort(0)?, 0)?, &[vec![0; length / 2], vec![1; length / 2]].concat());
        expect("selection", long.partition(&[length as isize / 2], 0)?.slice(s![length as isize / 2])?, &[1]);
    }
    expect("search", x.sort(0)?.searchsorted(&x, Side::Left, None)?, &[1, 0, 1, 1]);
    expect("look-up", x.take(&places, 0)?, &[0, 1]);
    let table = upload(unfused, &[1.0, 0.0, 1.0, 1.0], &[4], dtype);
    expect("gather", table.take(&unfused.array(&[1i64, 3], &[2])?, 0)?, &[0, 1]);
    let y = new(&[0.0; 4], &[4]);
    y.set(ix![&places], x.slice(s![2..])?)?;
    expect("scatter", y.clone(), &[0, 1, 0, 1]);
    let mask = vector(&[false, true, true, false]);
    expect("compaction", x.get(ix![&mask])?, &[0, 1]);
    y.set(ix![&mask], x.slice(s![1..3])?)?;
    expect("expansion", y.clone(), &[0, 0, 1, 1]);
    let edges = Histogram::edges(&new(&[0.0, 1.0, 1.0], &[3]).real());
    expect("tally", x.real().histogram(edges.clone())?.0, &[1, 3]);
    expect("weighted tally", x.real().histogram(edges.weights(&x))?.0, &[0, 3]);
    expect("fold", x.reduceat(Op::Maximum, &places, 0, None)?, &[1, 1]);
    let z = new(&[0.0, 0.0, 0.0, 1.0], &[4]);
    z.update_at(Op::Equal, ix![&places], Some(x.slice(s![1..3])?.into()))?;
    expect("update", z, &[0, 1, 0, 1]);
    let copy = RawKernel::new("fn kernel(id: vec3u) { y_set(id.x, x_get(id.x)); }").input("x").output("y");
    copy.launch(&[4], args![x = &x, y = &y])?;
    expect("raw", y, &[1, 0, 1, 1]);

    let ones = new(&[1.0; 64 * 64], &[64, 64]);
    expect("contraction", ndgpu::matmul(&ones, &ones)?, &[64; 64 * 64]);
    expect("scan of short rows", ones.cumulative_sum(1)?, &(1..=64).collect::<Vec<_>>().repeat(64));
    let sum = parse("u[-1, 0] + u[0, 1]", args![u = &ones])?;
    expect("stencil", create_kernel_with(&sum, None, Mode::Wrap)?.execute()?, &[2; 64 * 64]);
    Ok(())
}

#[test]
#[ignore = "scripts/test-platforms runs it once, for its shaders"]
fn every_generator_serves_every_dtype() {
    // With fusion, only a table past a binding needs the gather's own kernel.
    let unfused = Device::options().fusion(false).open().unwrap();
    for &dtype in DType::ALL {
        let (outcome, shaders) = capture_shaders(|| check(dtype, &unfused));
        outcome.unwrap();
        let is_used = |generator: &str| shaders.iter().any(|shader| shader.name.starts_with(generator));
        for generator in [
            "gather",
            "map",
            "sort",
            "raw",
            "reduce",
            "scan",
            "scatter",
            "search",
            "stencil",
            "pack",
            "compaction",
            "tally",
            "fold",
            "update",
        ] {
            assert!(is_used(generator), "no {generator} of {dtype}");
        }
        // One pass of the radix sort takes all of a byte.
        assert!(is_used("merge") || dtype.itemsize() == 1, "no merge of {dtype}");
        // Products of bools, and of emulated integers, are reductions.
        let may_reduce = matches!(dtype, DType::Bool | DType::I64 | DType::U64);
        assert!(is_used("contraction") || may_reduce, "no contraction of {dtype}");
    }
}

fn check_floats(dtype: DType) -> Result<()> {
    let new = |data: &[f64], shape: &[usize]| upload(&device(), data, shape, dtype);
    let expect = |what: &str, result: Array, expected: &[f64]| assert_close(&values(&result), expected, 1e-5, what);
    // The small matrix has one invocation, and the large one a workgroup.
    for side in [2, 40] {
        let diagonal = |value: f64| new(&vec![value; side], &[side]).diag(0);
        expect("cholesky", cholesky(&diagonal(4.0)?, Triangle::Lower)?, &values(&diagonal(2.0)?));
        expect("eigvalsh", eigvalsh(&diagonal(4.0)?, Triangle::Lower)?, &vec![4.0; side]);
    }
    let line = new(&[1.0, 0.0, 1.0, 0.0], &[4]);
    expect("fft", fft(&line, None, 0, Norm::Backward)?.real(), &[2.0, 0.0, 2.0, 0.0]);
    expect("label", ndimage::label(&line, None, None)?.0, &[1.0, 0.0, 2.0, 0.0]);
    let between = ndimage::map_coordinates(&line, &new(&[0.25], &[1, 1]), &Sampling::default().order(1))?;
    expect("spline", between, &[0.75]);
    let (ones, zeros) = (new(&[1.0; 40 * 40], &[40, 40]), new(&[0.0; 40 * 40], &[40, 40]));
    expect("window", ndimage::maximum_filter(&ones, &Footprint::size(&[31, 31]), &Filter::default())?, &[1.0; 40 * 40]);
    expect("pairs", cdist(&ones, &zeros, &Metric::Cityblock, None)?, &[40.0; 40 * 40]);
    Ok(())
}

#[test]
#[ignore = "scripts/test-platforms runs it once, for its shaders"]
fn the_generators_for_floats_serve_both_precisions() {
    for dtype in [DType::F32, DType::F64] {
        let (outcome, shaders) = capture_shaders(|| check_floats(dtype));
        outcome.unwrap();
        for generator in ["factorisation", "spectral", "fft", "forest", "spline", "window", "pairs"] {
            assert!(shaders.iter().any(|shader| shader.name.starts_with(generator)), "no {generator} of {dtype}");
        }
    }
}
