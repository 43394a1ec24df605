//! Running sums and products, and histograms.

use fastrand::Rng;
use ndgpu::{Complex32, Cumulative, DType, Device, ErrorKind, Histogram, Limits, Order};

use crate::support::*;

#[test]
fn running_totals_match_a_plain_loop() {
    for seed in seeds(14) {
        let rng = &mut Rng::with_seed(seed);
        let (dtype, device) = (DType::ALL[seed as usize % 14], if seed % 3 == 0 { device() } else { shrunk_device() });
        let multiplies = rng.bool();
        let mut shape = vec![if multiplies { 7 } else { rng.usize(1..400) }, rng.choice([1, 3, 40]).unwrap(), 2];
        let axis = rng.usize(0..3);
        shape.swap(0, axis);
        let x = Sample::new(rng, &device, &shape, dtype);
        let (mut expected, stride) = (x.values(), shape[axis + 1..].iter().product::<usize>());
        for (place, _) in indices(&shape).enumerate().filter(|(_, index)| index[axis] > 0) {
            let (before, own) = (expected[place - stride], expected[place]);
            expected[place] = if multiplies { before * own } else { before + own };
        }
        let axis = axis as isize - 3;
        let got = if multiplies { x.view.cumulative_prod(axis) } else { x.view.cumulative_sum(axis) }.unwrap();
        assert_eq!(got.dtype(), x.view.sum(..).unwrap().dtype());
        assert_close(&values(&got), &expected, 0.0, &format!("seed {seed}"));
    }
}

#[test]
fn long_rows_are_scanned_in_long_blocks() {
    // A binding holds a long block, but not a row.
    let mut limits = Limits::UNLIMITED;
    (limits.max_binding_size, limits.max_workgroups) = (1 << 15, 2);
    let cramped = Device::options().cap_limits(limits).open().unwrap();
    let cases = [(DType::F32, 1792), (DType::F32, 2 * 1056), (DType::F32, 9001), (DType::I8, 300), (DType::C128, 2500)];
    for (seed, (dtype, length)) in cases.into_iter().enumerate() {
        for device in [device(), cramped.clone()] {
            let x = Sample::new(&mut Rng::with_seed(seed as u64), &device, &[3, length], dtype);
            let mut expected = x.values();
            (1..3 * length).filter(|place| place % length > 0).for_each(|place| expected[place] += expected[place - 1]);
            let got = x.view.as_contiguous(Order::C).unwrap().cumulative_sum(1).unwrap();
            assert_close(&values(&got), &expected, 0.0, &format!("{length} of {dtype}"));
        }
    }
}

#[test]
fn many_short_rows_share_workgroups() {
    let mut limits = Limits::UNLIMITED;
    (limits.max_binding_size, limits.max_workgroups) = (1 << 13, 2);
    let cramped = Device::options().cap_limits(limits).open().unwrap();
    for (seed, length) in [9, 16, 32, 33, 56, 57, 255, 449].into_iter().enumerate() {
        let (rng, rows) = (&mut Rng::with_seed(seed as u64), 5000 / length + 1);
        let data: Vec<_> = (0..rows * length).map(|_| f64::from(rng.i8(..))).collect();
        let mut expected = data.clone();
        (1..data.len()).filter(|place| place % length > 0).for_each(|place| expected[place] += expected[place - 1]);
        for device in [device(), cramped.clone()] {
            let got = upload(&device, &data, &[rows, length], DType::F32).cumulative_sum(1).unwrap();
            assert_close(&values(&got), &expected, 0.0, &format!("rows of {length}"));
        }
    }
}

#[test]
fn rows_further_apart_than_a_binding_are_scanned() {
    let x = upload(&shrunk_device(), &[1.0; 1500], &[3, 500], DType::F32);
    let expected: Vec<_> = (0..1500).map(|place| f64::from(place / 500 + 1)).collect();
    assert_close(&values(&x.cumulative_sum(0).unwrap()), &expected, 0.0, "columns");
}

#[test]
fn long_scans_are_whole_and_accurate() {
    let ones = device().ones(&[200_000], DType::I32).unwrap().cumulative_sum(0).unwrap();
    assert!(ones.to_vec::<i64>().unwrap().into_iter().eq(1..=200_000));
    let expected: Vec<_> = (1..=1_000_000).map(|count| f64::from(count) * f64::from(0.1f32)).collect();
    assert_close(&values(&vector(&vec![0.1f32; 1_000_000]).cumulative_sum(0).unwrap()), &expected, 2e-6, "tenths");
}

#[test]
fn a_product_that_is_zero_or_infinite_stays_so() {
    let rising: Vec<_> = (0..3000u16).map(f32::from).collect();
    assert_eq!(vector(&rising).cumulative_prod(0).unwrap().to_vec::<f32>().unwrap(), [0.0; 3000]);
    let complex = vector(&rising).cumulative_prod(Cumulative::along(0).dtype(DType::C64)).unwrap();
    assert_eq!(complex.to_vec::<Complex32>().unwrap(), [Complex32::ZERO; 3000]);
    let mut factors = vec![1e-10f32; 3000];
    (factors[0], factors[2000]) = (f32::INFINITY, 0.0);
    let products = vector(&factors).cumulative_prod(0).unwrap().to_vec::<f32>().unwrap();
    assert!(products[..2000].iter().all(|&x| x == f32::INFINITY) && products[2000..].iter().all(|x| x.is_nan()));
}

#[test]
fn a_product_survives_blocks_that_would_overflow() {
    for (dtype, bits) in [(DType::F32, 120), (DType::F64, 1000)] {
        // The running product swings between 2^-bits and 2^bits, in steps of every size.
        let rng = &mut Rng::with_seed(7);
        let mut exponents = vec![0];
        (0..2000).for_each(|i| exponents.push((exponents[i] + rng.i32(-bits..=bits)).clamp(-bits, bits)));
        let factors: Vec<_> = exponents.windows(2).map(|pair| 2f64.powi(pair[1] - pair[0])).collect();
        let x = upload(&device(), &factors, &[2000], dtype);
        let got = x.cumulative_prod(Cumulative::along(0).include_initial(true)).unwrap();
        assert!(values(&got).into_iter().eq(exponents.iter().map(|&exponent| 2f64.powi(exponent))), "{dtype}");
    }
    let extremes = vector(&[f32::MAX, f32::MAX, 0.0]).cumulative_prod(0).unwrap();
    assert_eq!(extremes.to_vec::<f32>().unwrap(), [f32::MAX, f32::INFINITY, 0.0]);
}

#[test]
fn scans_take_their_options() {
    let x = device().array(&[100i8, 100, 3, 4], &[2, 2]).unwrap();
    let sums = x.cumulative_sum(Cumulative::along(1).dtype(DType::I8).include_initial(true)).unwrap();
    assert_eq!(sums.to_vec::<i8>().unwrap(), [0, 100, -56, 0, 3, 7]);
    let initial = Cumulative::default().include_initial(true);
    assert_eq!(vector::<f32>(&[]).cumulative_prod(initial).unwrap().to_vec::<f32>().unwrap(), [1.0]);
    assert!(vector(&[-0.0f32]).cumulative_sum(0).unwrap().item::<f32>().unwrap().is_sign_negative());
    assert_error(x.cumulative_sum(initial), ErrorKind::Value, &["cumulative_sum", "axis"]);
    assert_error(x.cumulative_prod(2), ErrorKind::Axis, &["cumulative_prod"]);
}

#[test]
fn histograms_match_a_plain_loop() {
    for device in both_devices() {
        let rng = &mut Rng::with_seed(3);
        let data: Vec<_> = (0..900).map(|_| f64::from(rng.i32(-20..=620)) / 2.0).chain([300.0, f64::NAN]).collect();
        let weights: Vec<_> = data.iter().map(|_| f64::from(rng.i32(-9..9))).collect();
        let (mut counts, mut sums) = (vec![0.0; 300], vec![0.0; 300]);
        for (x, weight) in data.iter().zip(&weights).filter(|(x, _)| (0.0..=300.0).contains(*x)) {
            counts[(*x as usize).min(299)] += 1.0;
            sums[(*x as usize).min(299)] += weight;
        }
        let [x, weights] = [&data, &weights].map(|data| upload(&device, data, &[2, 451], DType::F32));
        let how = Histogram::bins(300).range(0.0, 300.0);
        assert_close(&values(&x.histogram(how.clone()).unwrap().0), &counts, 0.0, "counts");
        assert_close(&values(&x.histogram(how.weights(&weights)).unwrap().0), &sums, 0.0, "sums");
    }
}

#[test]
fn private_bins_match_a_plain_loop() {
    // Room for the rows of a real GPU's workgroup, but not for all of the data at once.
    let mut limits = shrunk_limits();
    (limits.max_binding_size, limits.max_submission_work) = (1 << 16, 1 << 20);
    let cramped = Device::options().cap_limits(limits).open().unwrap();
    let cases = [(device(), 50_001, 7), (device(), 9000, 1500), (cramped, 20_001, 13), (shrunk_device(), 700, 11)];
    for (device, size, count) in cases {
        let (rng, context) = (&mut Rng::with_seed(5), format!("{size} into {count}"));
        let data: Vec<_> = (0..size).map(|_| f64::from(rng.i32(-8..=4 * count as i32 + 8)) / 4.0).collect();
        let weights = Sample::new(rng, &device, &[size], DType::I16);
        let x = upload(&device, &data, &[size], DType::F32);
        let even: Vec<_> = (0..=count).map(|edge| edge as f64).collect();
        let mut uneven: Vec<_> = even.iter().map(|_| rng.usize(0..=count) as f64).collect();
        uneven.sort_by(f64::total_cmp);
        let listed = Histogram::edges(&upload(&device, &uneven, &[count + 1], DType::F32));
        for (edges, how) in [(even, Histogram::bins(count).range(0.0, count as f64)), (uneven, listed)] {
            let (mut counts, mut sums) = (vec![0.0; count], vec![0.0; count]);
            for (x, weight) in data.iter().zip(weights.values()).filter(|(x, _)| (edges[0]..=edges[count]).contains(*x))
            {
                let bin = edges[1..count].partition_point(|edge| edge <= x);
                counts[bin] += 1.0;
                sums[bin] += weight;
            }
            assert_close(&values(&x.histogram(how.clone()).unwrap().0), &counts, 0.0, &context);
            assert_close(&values(&x.histogram(how.weights(&weights.view)).unwrap().0), &sums, 0.0, &context);
        }

        let bins: Vec<_> = (0..size).map(|_| rng.usize(0..count) as f64).collect();
        let weights: Vec<_> = (0..size).map(|_| rng.f64() - 0.5).collect();
        let (mut counts, mut sums) = (vec![0.0; count], vec![0.0; count]);
        for (&bin, weight) in bins.iter().zip(&weights) {
            counts[bin as usize] += 1.0;
            sums[bin as usize] += weight;
        }
        let (bins, weights) =
            (upload(&device, &bins, &[size], DType::U16), upload(&device, &weights, &[size], DType::F64));
        assert_close(&values(&bins.bincount(None, count).unwrap()), &counts, 0.0, &context);
        let [first, second] = [(); 2].map(|()| values(&bins.bincount(Some(&weights), count).unwrap()));
        assert_close(&first, &sums, 1e-12, &context);
        assert_eq!(first, second, "{context}");
    }
}

#[test]
fn float32_weights_are_summed_in_float64() {
    let (x, weights) = (device().zeros(&[1 << 18], DType::F32), device().full(&[1 << 18], 0.1, DType::F32));
    let (sums, _) = x.unwrap().histogram(Histogram::bins(1).weights(&weights.unwrap())).unwrap();
    assert_eq!(sums.to_vec::<f32>().unwrap(), [0.1 * 262_144.0]);
}

#[test]
fn histograms_follow_numpys_edge_rules() {
    let run = |x: &[i32], how: Histogram| vector(x).histogram(how).map(|(a, b)| (values(&a), values(&b))).unwrap();
    assert_eq!(run(&[1, 2, 1, 5], 2.into()), (vec![3.0, 1.0], vec![1.0, 3.0, 5.0]));
    assert_eq!(run(&[4, 4], 2.into()), (vec![0.0, 2.0], vec![3.5, 4.0, 4.5]));
    assert_eq!(run(&[], 2.into()), (vec![0.0, 0.0], vec![0.0, 0.5, 1.0]));
    assert_eq!(run(&[0, 1, 2, 3, 9], Histogram::edges(&vector(&[0, 1, 3])).density(true)).0, [0.25, 0.375]);
    let counts = |x: &[f32], how: Histogram| vector(x).histogram(how)?.0.to_vec::<i64>();
    assert_error(counts(&[1.0, f32::NAN], 2.into()), ErrorKind::Value, &["histogram", "not finite"]);
    assert_error(counts(&[1.0], Histogram::edges(&vector(&[2, 1]))), ErrorKind::Value, &["ascending"]);
    assert_error(counts(&[1.0], 0.into()), ErrorKind::Value, &["positive"]);

    let x = vector(&[1, 3, 1]);
    assert_eq!(x.bincount(None, 0).unwrap().to_vec::<i64>().unwrap(), [0, 2, 0, 1]);
    assert_eq!(values(&x.bincount(Some(&vector(&[0.5f32, 2.0, 1.0])), 5).unwrap()), [0.0, 1.5, 0.0, 2.0, 0.0]);
    assert_eq!(vector::<i32>(&[]).bincount(None, 0).unwrap().shape(), [0]);
    assert_error(vector(&[-1]).bincount(None, 0), ErrorKind::Value, &["bincount", "negative"]);
}
