//! Reductions and comparisons.

use fastrand::Rng;
use ndgpu::{Array, Axes, DType, ErrorKind, Tolerance, allclose, array_equal, isclose};

use super::{check, numpy};
use crate::support::*;

#[test]
fn medians_match_numpy() {
    check("median(a, (0, 2), keepdims=True)", numpy("a").median(Axes::from([0, 2]).keepdims(true)));
    check("median(m, 0)", numpy("m").median(0));
    check("median(h, 0)", numpy("h").median(0));
    check("median(z, 1)", numpy("z").median(1));
    check("median(none, 0)", numpy("none").median(0));
    check("median(one)", numpy("one").median(..));
}

#[test]
fn totals_and_moments_match_numpy() {
    let (a, m, z) = (numpy("a"), numpy("m"), numpy("z"));
    check("a.prod(-1)", a.prod(-1));
    check("a.prod(-1, 'i1')", a.prod_as(-1, DType::I8));
    check("m.sum(0, 'i2')", m.sum_as(0, DType::I16));
    check("z.prod(0)", z.prod(0));
    check("a.all(-1)", a.all(-1));
    check("(a > 5).any(1)", numpy("a > 5").any(1));
    check("count_nonzero(a, (0, 2))", a.count_nonzero([0, 2]));
    check("a.mean((0, 2), keepdims=True)", a.mean(Axes::from([0, 2]).keepdims(true)));
    check("z.mean(1)", z.mean(1));
    check(
        "full(3000, 60000, 'f2').mean(dtype='f8').astype('f2')",
        device().full(&[3000], 6e4, DType::F16).unwrap().mean(..),
    );
    check("a.var(1, ddof=1)", a.var(1, 1.0));
    check("m.std()", m.std(.., 0.0));
    check("z.var(-1, keepdims=True)", z.var(Axes::from(-1).keepdims(true), 0.0));
    check("m.var(0, ddof=5)", m.var(0, 5.0));
}

#[test]
fn empty_and_rank_0_arrays_reduce_as_in_numpy() {
    let (none, one) = (numpy("none"), numpy("one"));
    check("none.prod(0)", none.prod(0));
    check("none.all()", none.all(..));
    check("none.mean(0)", none.mean(0));
    check("none.std(0)", none.std(0, 0.0));
    check("none.max(1)", none.max(1));
    check("none.argmin(1)", none.argmin(1));
    check("one.argmax()", one.argmax(..));
    check("one.var()", one.var(.., 0.0));
    assert_error(none.min(..), ErrorKind::Value, &["min", "(0, 3)"]);
    assert_error(none.argmax(0), ErrorKind::Value, &["argmax"]);
}

#[test]
fn nans_win_or_are_skipped() {
    let h = numpy("h");
    check("h.max(0)", h.max(0));
    check("h.argmin(1)", h.argmin(1));
    check("h.argmax()", h.argmax(..));
    check("nansum(h, 0)", h.nansum(0));
    check("nanprod(h, 0)", h.nanprod(0));
    check("nanmin(h, 0)", h.nanmin(0));
    check("nanmax(h, 1)", h.nanmax(1));
    check("nanmean(h, 0)", h.nanmean(0));
    check("nanvar(h, 0, ddof=2)", h.nanvar(0, 2.0));
    check("nanargmin(h, 1)", h.nanargmin(1));
    check("nanargmax(h)", h.nanargmax(..));
    check("float32(1)", numpy("float32([nan] * 5 + [1, 3])").nanstd(.., 0.0));
    check("array(1 + 5j)", numpy("array([1 + 2j, complex(9, nan), 1 + 5j])").nanmax(..));
    assert_error(h.nanargmax(0).and_then(|places| places.to_vec::<i64>()), ErrorKind::Value, &["nanargmax", "NaN"]);
}

#[test]
fn extremes_of_every_dtype_agree_with_a_plain_loop() {
    for seed in seeds(DType::ALL.len() as u64) {
        let (rng, dtype) = (&mut Rng::with_seed(seed), DType::ALL[seed as usize % DType::ALL.len()]);
        let (device, shape) = (&both_devices()[rng.usize(0..2)], [rng.usize(1..9), rng.usize(1..700)]);
        let (sample, axis, sign) =
            (Sample::new(rng, device, &shape, dtype), rng.usize(0..2), rng.choice([1.0, -1.0]).unwrap());
        let mut best = vec![(f64::NEG_INFINITY * sign, 0.0); shape[1 - axis]];
        for (index, value) in indices(&shape).zip(sample.values()) {
            if value * sign > best[index[1 - axis]].0 * sign {
                best[index[1 - axis]] = (value, index[axis] as f64);
            }
        }
        let (x, axis) = (&sample.view, axis as isize);
        let (extreme, place) = if sign > 0.0 { (x.max(axis), x.argmax(axis)) } else { (x.min(axis), x.argmin(axis)) };
        let found: Vec<_> = values(&extreme.unwrap()).into_iter().zip(values(&place.unwrap())).collect();
        assert_eq!(found, best, "seed {seed}: {dtype}");
    }
}

#[test]
fn variance_survives_a_large_mean() {
    let constant = vector(&[100.1f32, -100.1]).tile(&[1_000_000, 1]).unwrap();
    assert_eq!(values(&constant.std(0, 0.0).unwrap()), [0.0; 2]);
    let offset = vector(&[16_000_000f32, 16_000_001.0]).tile(&[5000]).unwrap();
    assert_eq!(values(&offset.var(.., 0.0).unwrap()), [0.25]);
    assert_eq!(values(&vector(&[3e30f32, -3e30]).var(.., 0.0).unwrap()), [f64::INFINITY]);
}

#[test]
fn closeness_matches_numpy() {
    let (x, y) =
        (numpy("array([1, 1, inf, inf, nan, 0, 1])"), numpy("array([1 + 1e-6, 1.001, inf, -inf, nan, 1e-9, inf])"));
    let usual = Tolerance::default();
    check("array([1, 0, 1, 0, 0, 1, 0], bool)", isclose(&x, &y, usual));
    check("array([1, 1, 1, 0, 1, 1, 0], bool)", isclose(&x, &y, Tolerance { rtol: 0.01, equal_nan: true, ..usual }));
    check("isclose(a, 3, atol=2)", isclose(numpy("a"), 3, Tolerance { atol: 2.0, ..usual }));
    check("True", allclose(numpy("z"), numpy("z") * 1.000001, usual));
    check("True", array_equal(&x, &x, true));
    check("False", array_equal(&x, &x, false));
    check("False", array_equal(&numpy("v"), &numpy("m"), false));
}

#[test]
fn reductions_fuse_with_the_expression_that_they_consume() {
    let device = fusing_device();
    let x = upload(&device, &[1.0, -2.0, 3.0, 0.5], &[4], DType::F32);
    let reductions: [fn(&Array) -> ndgpu::Result<Array>; 7] = [
        |x| x.prod(..),
        |x| x.max(..),
        |x| x.any(..),
        |x| x.argmin(..),
        |x| x.mean(..),
        |x| x.nanmean(..),
        |x| x.norm(None, ..),
    ];
    for (number, reduce) in reductions.iter().enumerate() {
        let [plain, fused] = [x.clone(), &x * &x + 1].map(|operand| {
            let before = device.stats().dispatches;
            reduce(&operand).unwrap().eval().unwrap();
            device.stats().dispatches - before
        });
        assert_eq!(fused, plain, "reduction {number}");
    }
}
