//! The ends of the floats' range. Most of this can fail only on an adapter that flushes subnormals to zero.

use ndgpu::{Array, Complex32, DType, exp, log, not_equal};

use crate::support::*;

/// Read as they are stored, so that no cast on the device stands in between.
#[track_caller]
fn assert_near(actual: ndgpu::Result<Array>, expected: &[f64], tolerance: f64) {
    let actual = values(&actual.unwrap());
    let is_near = |(a, e): (&f64, &f64)| a == e || (a - e).abs() <= tolerance * e.abs();
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(is_near),
        "{actual:?} is not {expected:?}"
    );
}

/// `[3, 0, 1, -1, 2]` times a subnormal, and that unit.
fn faint_arrays() -> [(Array, f64); 2] {
    [(DType::F32, libm::ldexp(1.0, -140)), (DType::F64, 1e-310)].map(|(dtype, unit)| {
        (upload(&device(), &[3.0, 0.0, 1.0, -1.0, 2.0].map(|count| count * unit), &[5], dtype), unit)
    })
}

#[test]
fn subnormals_are_compared_and_selected_as_themselves() {
    for (x, unit) in faint_arrays() {
        let times = |counts: &[i32]| counts.iter().map(|&count| f64::from(count) * unit).collect::<Vec<_>>();
        assert_near(x.max(..), &times(&[3]), 0.0);
        assert_near(x.nanmin(..), &times(&[-1]), 0.0);
        assert_near(x.argmin(..), &[3.0], 0.0);
        assert_near(x.count_nonzero(..), &[4.0], 0.0);
        assert_near(not_equal(&x, 0).unwrap().sum(..), &[4.0], 0.0);
        assert_near(x.sort(0), &times(&[-1, 0, 1, 2, 3]), 0.0);
        assert_near(x.unique_values(), &times(&[-1, 0, 1, 2, 3]), 0.0);
        assert_near(ndgpu::clip(&x, unit, 2.0 * unit), &times(&[2, 1, 1, 1, 2]), 0.0);
        assert_near(ndgpu::r#where(&x, &x, 7.0 * unit), &times(&[3, 7, 1, -1, 2]), 0.0);
        assert_near(ndgpu::sign(&x), &[1.0, 0.0, 1.0, -1.0, 1.0], 0.0);
        assert_near(ndgpu::floor(&x), &[0.0, 0.0, 0.0, -1.0, 0.0], 0.0);
        assert_near(x.norm(f64::INFINITY, ..), &times(&[3]), 0.0);
    }
}

#[test]
fn subnormals_add_up() {
    for (x, unit) in faint_arrays() {
        assert_near(x.sum(..), &[5.0 * unit], 0.0);
        assert_near(x.mean(..), &[unit], 0.0);
        assert_near(x.cumulative_sum(0), &[3.0, 3.0, 4.0, 3.0, 5.0].map(|count| count * unit), 0.0);
        // The total is normal, and no term is.
        let many = x.broadcast_to(&[1 << 14, 5]).unwrap();
        assert_near(many.sum(..), &[5.0 * 16_384.0 * unit], 1e-15);
    }
    let z = vector(&[Complex32::new(1e-40, -1e-45); 2]).sum(..).unwrap();
    assert_eq!(z.item::<Complex32>(), Ok(Complex32::new(1e-40 + 1e-40, -3e-45)));
}

#[test]
fn sums_of_two_are_correctly_rounded_around_the_smallest_normal() {
    let mut rng = fastrand::Rng::with_seed(3);
    let singles: Vec<_> =
        (0..20_000).map(|_| f32::from_bits(rng.u32(..36 << 23) >> rng.u32(..6) | rng.u32(..2) << 31)).collect();
    let sums = device().array(&singles, &[10_000, 2]).unwrap().sum(1).unwrap().to_vec::<f32>().unwrap();
    assert!(sums.into_iter().eq(singles.chunks(2).map(|pair| pair[0] + pair[1])));
    let doubles: Vec<_> =
        (0..20_000).map(|_| f64::from_bits(rng.u64(..68 << 52) >> rng.u32(..7) | rng.u64(..2) << 63)).collect();
    let sums = device().array(&doubles, &[10_000, 2]).unwrap().sum(1).unwrap().to_vec::<f64>().unwrap();
    assert!(sums.into_iter().eq(doubles.chunks(2).map(|pair| pair[0] + pair[1])));
}

#[test]
fn tiny_probabilities_survive_exp_log_casts_and_normalising() {
    assert_near(log(exp(vector(&[-720.0])).unwrap()), &[-720.0], 1e-13);
    assert_near(vector(&[1e-40f32]).astype(DType::F64), &[1e-40f32.into()], 0.0);
    assert_near(vector(&[1e-40]).astype(DType::F32), &[1e-40f32.into()], 0.0);
    for logs in [vector(&[-90f32, -91.0, -92.0]), vector(&[-720.0, -721.0, -722.0])] {
        let p = exp(logs).unwrap();
        assert_near(ndgpu::divide(&p, p.sum(..).unwrap()), &[0.665_241, 0.244_728, 0.090_031], 3e-5);
    }
}

/// Each row is `[3, 4, 9]` or `[-9, 9, 9]` times a power of two, from the least that leaves every result normal to
/// the greatest.
#[test]
fn spreads_and_norms_are_right_at_every_scale() {
    assert_near(vector(&[3e-20f32, 4e-20, 9e-20]).std(.., 0.0), &[2.624_669e-20], 1e-6);
    for (dtype, least, greatest, tolerance) in [(DType::F32, -126, 124, 1e-6), (DType::F64, -1022, 1020, 1e-15)] {
        let rows = |row: &[f64], exponents: std::ops::RangeInclusive<i32>| -> Vec<f64> {
            exponents.flat_map(|exponent| row.iter().map(move |&x| libm::ldexp(x, exponent))).collect()
        };
        let upload = |data: Vec<f64>, columns: usize| upload(&device(), &data, &[data.len() / columns, columns], dtype);
        for (row, variance, norm) in
            [([3.0, 4.0, 9.0], 62f64 / 9.0, 106f64.sqrt()), ([-9.0, 9.0, 9.0], 72.0, 243f64.sqrt())]
        {
            let (all, halfway) = (least..=greatest, least / 2..=greatest / 2 - 2);
            let x = upload(rows(&row, all.clone()), 3);
            assert_near(x.std(1, 0.0), &rows(&[variance.sqrt()], all.clone()), tolerance);
            assert_near(x.norm(None, 1), &rows(&[norm], all.clone()), tolerance);
            let z = ndgpu::complex(0, &x).unwrap();
            assert_near(z.std(1, 0.0), &rows(&[variance.sqrt()], all.clone()), tolerance);
            let gapped = upload(rows(&[row[0], f64::NAN, row[1], row[2]], all.clone()), 4);
            assert_near(gapped.nanstd(1, 0.0), &rows(&[variance.sqrt()], all), tolerance);
            let variances: Vec<_> = halfway.clone().map(|exponent| libm::ldexp(variance, 2 * exponent)).collect();
            assert_near(upload(rows(&row, halfway), 3).var(1, 0.0), &variances, tolerance);
        }
    }
    // Their ratio is far below the range, and yet its small power counts.
    let expected = (1e-30f64.powf(0.02) + 1e20f64.powf(0.02)).powi(50);
    assert_near(vector(&[1e-30f32, 1e20]).vector_norm(0.02, ..), &[expected], 1e-4);
}
