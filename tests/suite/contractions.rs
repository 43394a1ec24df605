//! Two-operand plans, and the kernels under them.

use std::collections::BTreeMap;

use fastrand::Rng;
use ndgpu::{Complex64, DType, Device, ErrorKind, PlanKind, Profile, capture_shaders, compile_plan, einsum, s};

use crate::support::*;

type Sizes = BTreeMap<char, usize>;

/// Runs one plan on random views of whole numbers, whose sums are exact, and checks it against plain loops.
fn check(rng: &mut Rng, device: &Device, labels: [&str; 3], sizes: &Sizes, dtype: DType) {
    let shapes = labels.map(|labels| labels.chars().map(|label| sizes[&label]).collect::<Vec<_>>());
    let [c, a, b] = [0, 1, 2].map(|operand| Sample::new(rng, device, &shapes[operand], dtype));
    let (c_pre, ab_pre) = rng.choice([(0.0, 1.0), (0.0, -2.0), (3.0, 2.0)]).unwrap();

    let used: Vec<char> = sizes.keys().copied().filter(|&label| labels.concat().contains(label)).collect();
    let places = labels.map(|labels| labels.chars().map(|l| used.binary_search(&l).unwrap()).collect::<Vec<_>>());
    let (a_values, b_values) = (a.values(), b.values());
    let mut expected: Vec<_> = c.values().iter().map(|old| c_pre * old).collect();
    for index in indices(&used.iter().map(|label| sizes[label]).collect::<Vec<_>>()) {
        let at =
            |operand: usize| places[operand].iter().zip(&shapes[operand]).fold(0, |flat, (&p, n)| flat * n + index[p]);
        expected[at(0)] += ab_pre * a_values[at(1)] * b_values[at(2)];
    }
    compile_plan(labels[0], labels[1], labels[2]).execute(c_pre, &c.view, ab_pre, &a.view, &b.view).unwrap();
    let strides = [&c, &a, &b].map(|sample| sample.view.strides().to_vec());
    c.assert_holds(&expected, &format!("{labels:?} {sizes:?} {dtype} {strides:?} ({c_pre}, {ab_pre})"));
}

#[test]
fn any_pattern_agrees_with_plain_loops() {
    for (device, seed) in both_devices().iter().flat_map(|device| seeds(40).map(move |seed| (device, seed))) {
        let rng = &mut Rng::with_seed(seed);
        let sizes =
            "ijkl".chars().map(|label| (label, rng.choice([0, 1, 2, 3, 4, 5, 7, 8, 8, 9, 12]).unwrap())).collect();
        let labels = [0; 3].map(|_| (0..rng.usize(0..4)).map(|_| rng.char('i'..='l')).collect::<String>());
        let dtype = rng.choice([DType::F32, DType::F64]).unwrap();
        check(rng, device, labels.each_ref().map(String::as_str), &sizes, dtype);
    }
}

#[test]
fn matmul_shaped_patterns_agree_with_plain_loops() {
    let patterns = [["ij", "ik", "kj"], ["ij", "ik", "kj"], ["bij", "bik", "bkj"], ["iajb", "ikal", "lbkj"]];
    for (device, seed) in both_devices().iter().flat_map(|device| seeds(16).map(move |seed| (device, seed))) {
        let rng = &mut Rng::with_seed(seed);
        let labels = rng.choice(patterns).unwrap();
        let extents: &[usize] = if labels[0].len() == 2 { &[4, 7, 20, 33, 64, 68] } else { &[4, 5, 8] };
        let sizes = "abijkl".chars().map(|label| (label, *rng.choice(extents).unwrap())).collect();
        let dtype = rng.choice([DType::F32, DType::F32, DType::F64]).unwrap();
        check(rng, device, labels, &sizes, dtype);
    }
}

#[test]
fn rewritten_contractions_agree_with_plain_loops() {
    for (labels, extents, dtype) in [
        // An odd operand that is packed, a long sum that is cut with a remainder, and many small batches.
        (["ij", "ik", "kj"], [1025, 7, 5, 1], DType::F32),
        (["ij", "ik", "kj"], [5, 8, 2051, 1], DType::F32),
        (["lij", "lik", "lkj"], [4, 3, 5, 300], DType::F64),
        // Fastest axes that disagree within a group, and complex products by parts.
        (["ij", "ikl", "jlk"], [8, 12, 16, 8], DType::F32),
        (["ijl", "kil", "jk"], [8, 5, 4, 16], DType::F32),
        (["ij", "ik", "kj"], [9, 8, 12, 1], DType::C64),
    ] {
        for (device, seed) in both_devices().iter().flat_map(|device| seeds(2).map(move |seed| (device, seed))) {
            check(&mut Rng::with_seed(seed), device, labels, &"ijkl".chars().zip(extents).collect(), dtype);
        }
    }
}

#[test]
fn operands_whose_summed_axes_lie_apart_are_packed() {
    let (side, device) = (1024, own_device());
    let numbers = |period: usize| (0..2 * side * 3).map(|n| (n % period) as f64).collect::<Vec<_>>();
    let (a, b) = (numbers(7), numbers(11));
    let [x, y] = [(&a, [2, side / 4, 3, 4]), (&b, [3, side / 4, 2, 4])]
        .map(|(data, shape)| upload(&device, data, &shape, DType::F32));
    let (product, shaders) = capture_shaders(|| values(&einsum("fbea,edfc->badc", &[&x, &y]).unwrap()));
    assert!(shaders.iter().any(|shader| shader.name == "map"));
    for (n, value) in product.into_iter().enumerate() {
        let (row, column) = (n / side, n % side);
        let term = |(f, e): (usize, usize)| {
            a[f * 3 * side + row / 4 * 12 + e * 4 + row % 4] * b[e * 2 * side + column / 4 * 8 + f * 4 + column % 4]
        };
        assert_eq!(value, (0..6).map(|k| (k / 3, k % 3)).map(term).sum::<f64>(), "at {row}, {column}");
    }
}

#[test]
fn emulated_products_in_slices_agree_with_plain_loops() {
    let emulating = Device::options().profile(Profile::Portable).small_size(1);
    // A buffer bounds the partial sums, and with too few of those slices don't pay.
    let mut limits = shrunk_limits();
    limits.max_buffer_size = 8192;
    let devices = [emulating.clone(), emulating.cap_limits(limits)].map(|options| options.open().unwrap());
    for (labels, extents, dtype) in [
        (["ij", "ik", "kj"], [33, 28, 15, 1], DType::F64),
        (["lij", "lik", "lkj"], [24, 25, 15, 2], DType::F64),
        (["ij", "ikl", "jlk"], [24, 28, 3, 5], DType::F64),
        (["ij", "ik", "kj"], [24, 22, 16, 1], DType::C128),
    ] {
        for (device, seed) in devices.iter().flat_map(|device| seeds(1).map(move |seed| (device, seed))) {
            let sizes = "ijkl".chars().zip(extents).collect();
            let ((), shaders) = capture_shaders(|| check(&mut Rng::with_seed(seed), device, labels, &sizes, dtype));
            assert!(shaders.iter().any(|shader| shader.name == "contraction"), "{labels:?} was a reduction");
        }
    }
}

#[test]
fn every_real_dtype_contracts() {
    let sizes = Sizes::from([('i', 5), ('j', 8), ('k', 2)]);
    for dtype in [DType::I8, DType::I16, DType::I32, DType::I64, DType::F16, DType::C64, DType::C128] {
        check(&mut Rng::with_seed(7), &device(), ["ij", "ik", "kj"], &sizes, dtype);
    }
    let truths = device().array(&[true, false, false, false], &[2, 2]).unwrap();
    assert_eq!(einsum("ik,jk", &[&truths, &truths]).unwrap().to_vec::<bool>().unwrap(), [true, false, false, false]);
    let halves = device().ones(&[4096], DType::F16).unwrap();
    assert_eq!(values(&einsum("i,i", &[&halves, &halves]).unwrap()), [4096.0]);
}

#[test]
fn the_largest_tiles_are_right() {
    // `left[i, k] = i + k` and `right[k, j] = j - k` have a product in closed form.
    for (rows, columns, depth, dtype) in
        [(1028, 1032, 20, DType::F32), (1025, 1027, 9, DType::F32), (1024, 1028, 12, DType::F64)]
    {
        let fill = |shape: [usize; 2], sign: f64| {
            let data: Vec<_> =
                (0..shape[0] * shape[1]).map(|n| sign * (n / shape[1]) as f64 + (n % shape[1]) as f64).collect();
            upload(&device(), &data, &shape, dtype)
        };
        let (n, sum, squares) =
            (depth as f64, (0..depth).sum::<usize>() as f64, (0..depth).map(|k| k * k).sum::<usize>() as f64);
        let element = |flat: usize| {
            let (i, j) = ((flat / columns) as f64, (flat % columns) as f64);
            n * i * j + (j - i) * sum - squares
        };
        let product = einsum("ik,kj->ij", &[&fill([rows, depth], 1.0), &fill([depth, columns], -1.0)]).unwrap();
        assert_close(&values(&product), &(0..rows * columns).map(element).collect::<Vec<_>>(), 1e-6, dtype.name());
    }
}

#[test]
fn sums_longer_than_a_drivers_loop_limit_are_whole() {
    for (side, depth) in [(2, 200_000), (132, 20_000)] {
        let ones = device().ones(&[side, depth], DType::F32).unwrap();
        let product = einsum("ik,kj->ij", &[&ones, &ones.t().copy_in(ndgpu::Order::C).unwrap()]).unwrap();
        assert_eq!(values(&product), vec![depth as f64; side * side]);
    }
}

#[test]
fn more_batches_than_workgroups() {
    for side in [2, 4] {
        let a = device().ones(&[81_920, side, side], DType::F32).unwrap();
        assert!(values(&einsum("bik,bkj->bij", &[&a, &a]).unwrap()).iter().all(|&x| x == side as f64));
    }
}

#[test]
fn a_zero_c_pre_drops_nans_but_a_zero_ab_pre_keeps_them() {
    for (side, labels) in [(2, ["ij", "ik", "kj"]), (8, ["ij", "ik", "kj"]), (2, ["ij", "ij", "ij"])] {
        let filled = |value: f64| upload(&device(), &vec![value; side * side], &[side, side], DType::F32);
        let (plan, c) = (compile_plan(labels[0], labels[1], labels[2]), filled(f64::NAN));
        plan.execute(0, &c, 2, &filled(1.0), &filled(0.0)).unwrap();
        assert_eq!(values(&c), vec![0.0; side * side]);
        plan.execute(1, &c, 0, &filled(f64::NAN), &filled(1.0)).unwrap();
        assert!(values(&c).iter().all(|x| x.is_nan()));
    }
}

#[test]
fn no_zero_hides_a_nan_in_a_large_product() {
    for dtype in [DType::F32, DType::F64] {
        let filled = |value: f64, dtype: DType| device().full(&[256, 256], value, dtype).unwrap();
        let (plan, nans, ones) = (compile_plan("ij", "ik", "kj"), filled(f64::NAN, dtype), filled(1.0, dtype));
        for c_pre in [0, 1] {
            let c = filled(1.0, dtype);
            plan.execute(c_pre, &c, 0, &nans, &ones).unwrap();
            assert!(values(&c).iter().all(|x| x.is_nan()), "{dtype} with c_pre {c_pre}");
        }
        let masked = ndgpu::matmul(&filled(0.0, DType::Bool), &nans).unwrap();
        assert!(values(&masked).iter().all(|x| x.is_nan()), "{dtype} times false");
    }
}

#[test]
fn the_output_may_overlap_an_input() {
    let plan = compile_plan("ij", "ik", "kj");
    for device in both_devices() {
        let a = upload(&device, &[1.0; 40 * 40], &[40, 40], DType::F32);
        plan.execute(0, &a, 1, &a, &a).unwrap();
        plan.execute(1, &a, 1, &a.t(), &a).unwrap();
        let top = a.slice(s![..8]).unwrap();
        plan.execute(0, &top, 1, &top, &device.ones(&[40, 40], DType::F32).unwrap()).unwrap();
        assert_eq!(values(&a), [vec![64_040.0 * 40.0; 8 * 40], vec![64_040.0; 32 * 40]].concat());
    }
    let c = device().array(&[1, 2, 3, 4], &[2, 2]).unwrap();
    compile_plan("ii", "ik", "ki").execute(10, &c, 1, &c, &c).unwrap();
    assert_eq!(c.to_vec::<i32>().unwrap(), [17, 20, 30, 62]);
}

#[test]
fn complex_data_is_never_conjugated() {
    let (z, c) = (vector(&[Complex64::new(1.0, 2.0), Complex64::I]), vector(&[Complex64::ONE]));
    compile_plan("", "i", "i").execute(Complex64::I, &c, 2, &z, &z).unwrap();
    assert_eq!(c.item::<Complex64>().unwrap(), Complex64::new(-8.0, 9.0));

    let data: Vec<_> = (0..16).map(|n| Complex64::new(f64::from(n), f64::from(n % 5 - 2))).collect();
    let square = |n: usize| (0..4).map(|k| data[n / 4 * 4 + k] * data[4 * k + n % 4]).sum::<Complex64>();
    for (c_pre, ab_pre) in [(2.0.into(), Complex64::from(-3.0)), (Complex64::I, Complex64::new(1.0, 1.0))] {
        let [a, c] = [0; 2].map(|_| device().array(&data, &[4, 4]).unwrap());
        compile_plan("ij", "ik", "kj").execute(c_pre, &c, ab_pre, &a, &a).unwrap();
        assert!(c.to_vec::<Complex64>().unwrap().into_iter().eq((0..16).map(|n| c_pre * data[n] + ab_pre * square(n))));
    }
}

#[test]
fn plans_know_their_kind() {
    use PlanKind::*;
    for (c, a, b, kind) in [
        ("", "i", "i", Dot),
        ("ij", "ij", "ij", DirectProduct),
        ("ij", "i", "j", Ger),
        ("ij", "j", "i", Ger),
        ("i", "ij", "j", Gemv),
        ("i", "j", "ij", Gemv),
        ("ij", "ik", "kj", Gemm),
        ("abc", "klab", "ckl", Gemm),
        ("ij", "ji", "ij", Generic),
        ("", "ij", "ji", Generic),
        ("bij", "bik", "bkj", Generic),
        ("", "ii", "ii", Generic),
    ] {
        assert_eq!(compile_plan(c, a, b).kind(), kind, "{c:?} {a:?} {b:?}");
    }
}

#[test]
fn a_plans_mistakes_are_named_and_change_nothing() {
    let (plan, ones) = (compile_plan("ij", "ik", "kj"), |shape: &[usize]| device().ones(shape, DType::F32).unwrap());
    let (c, a) = (ones(&[2, 2]), ones(&[2, 3]));
    assert_error(plan.execute(0, &c, 1, &a, &a), ErrorKind::Shape, &["'k'", "3 in A", "2 in B"]);
    assert_error(plan.execute(0, &c, 1, &a, &ones(&[1, 2])), ErrorKind::Shape, &["'k'", "1 in B"]);
    assert_error(plan.execute(0, &c, 1, &ones(&[2]), &c), ErrorKind::Shape, &["A has 1 axes", "2 labels"]);
    assert_error(plan.execute(0, &c, 1, &c, &c.astype(DType::F64).unwrap()), ErrorKind::DType, &["float32", "float64"]);
    assert_error(plan.execute(Complex64::I, &c, 1, &c, &c), ErrorKind::DType, &["prefactor"]);
    assert_error(compile_plan("", "ij", "ij").execute(0, &c, 1, &c, &c), ErrorKind::Shape, &["one element"]);
    let whole = c.astype(DType::I32).unwrap();
    assert_error(plan.execute(0, &whole, 0.5, &whole, &whole), ErrorKind::DType, &["0.5", "int32"]);
    assert_eq!(values(&c), [1.0; 4]);
}
