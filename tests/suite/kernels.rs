//! Elementwise and map-reduce kernels from expressions.

use fastrand::Rng;
use ndgpu::{
    Array, Combine, Complex32, DType, ElementwiseKernel, ErrorKind, Expr, MapReduceKernel, Op, Operand, args, s,
};

use crate::support::*;

fn run(text: &str, arguments: &[(&str, Operand)]) -> Array {
    ElementwiseKernel::parse(text).unwrap().run(arguments).unwrap().remove(0)
}

fn evaluate(expr: &Expr, arguments: &[(&str, Operand)]) -> ndgpu::Result<Vec<f64>> {
    Ok(values(&ElementwiseKernel::new([expr.clone()])?.run(arguments)?[0]))
}

#[test]
fn several_outputs_go_through_any_views() {
    let kernel = ElementwiseKernel::parse("t = a * b; t + k, where((a > 0) & (b < 2), t, -a)").unwrap();
    for (device, seed) in both_devices().iter().flat_map(|device| seeds(3).map(move |seed| (device, seed))) {
        let rng = &mut Rng::with_seed(seed);
        let [a, first] = [DType::F32, DType::F64].map(|dtype| Sample::new(rng, device, &[19, 23], dtype));
        let (b, second) = (Sample::new(rng, device, &[23], DType::I8), Sample::new(rng, device, &[19, 23], DType::F16));
        let pairs = || a.values().into_iter().zip(b.values().into_iter().cycle());
        let sums: Vec<_> = pairs().map(|(a, b)| a * b + 0.5).collect();
        let choices: Vec<_> = pairs().map(|(a, b)| if a > 0.0 && b < 2.0 { a * b } else { -a }).collect();

        let arguments = args![a = &a.view, b = &b.view, k = 0.5];
        let results = kernel.run(arguments).unwrap();
        assert_eq!(
            (results[0].dtype(), values(&results[0]), values(&results[1])),
            (DType::F32, sums.clone(), choices.clone())
        );
        kernel.run_into(arguments, &[&first.view, &second.view]).unwrap();
        first.assert_holds(&sums, "first");
        second.assert_holds(&choices, "second");
    }
}

#[test]
fn outputs_may_overlap_inputs_but_not_each_other() {
    for device in both_devices() {
        let x = upload(&device, &(0..600).map(f64::from).collect::<Vec<_>>(), &[600], DType::F32);
        let (before, low, high) = (&x + 0, x.slice(s![..300]).unwrap(), x.slice(s![300..]).unwrap());
        let swap = ElementwiseKernel::parse("b, a").unwrap();
        swap.run_into(args![a = &low, b = &high], &[&low, &high]).unwrap();
        assert_eq!(values(&x), (300..600).chain(0..300).map(f64::from).collect::<Vec<_>>());
        assert_eq!(values(&before)[7], 7.0);
        assert_error(swap.run_into(args![a = 1, b = 2], &[&low, &low]), ErrorKind::Value, &["overlap"]);
        assert_error(swap.run_into(args![a = 1, b = 2], &[&low, &x]), ErrorKind::Shape, &["(300,)", "(600,)"]);
        let complex = args![a = Complex32::I, b = 2];
        assert_error(swap.run_into(complex, &[&low, &high]), ErrorKind::DType, &["complex64", "float32"]);
        assert_eq!(values(&x)[0], 300.0);
    }
}

#[test]
fn numbers_stay_weak_and_mistakes_show_their_place() {
    let (x, n) = (vector(&[1.0f32, 2.0]), vector(&[200u8, 3]));
    let arguments = args![x = &x, n = &n, p = 4];
    for (text, dtype, expected) in [
        ("x * sqrt(p) / (2 * p)", DType::F32, [0.25, 0.5]),
        ("x * float64(p)", DType::F64, [4.0, 8.0]),
        ("n + p * 25", DType::U8, [44.0, 103.0]),
        ("x * real(sqrt(p + 0j)) * 10**-1", DType::F32, [0.2, 0.4]),
        ("-7 // p + -7 % p", DType::I64, [-1.0, -1.0]),
    ] {
        let result = run(text, arguments);
        assert_eq!(result.dtype(), dtype, "{text}");
        assert_close(&values(&result), &expected, 1e-7, text);
    }
    let fail = |text: &str| ElementwiseKernel::parse(text)?.run(arguments);
    assert_error(fail("t = 1\nt + (x & 1)"), ErrorKind::DType, &["elementwise kernel", "line 2, column 8", "float32"]);
    assert_error(fail("x + q"), ErrorKind::Value, &["column 5", "`q`", "x, n, p"]);
    assert_error(fail("n + p * 100"), ErrorKind::Overflow, &["column 3", "400"]);
    assert_error(fail("x + 10**p**p"), ErrorKind::Overflow, &["too large"]);
}

#[test]
fn a_call_is_one_dispatch_and_a_new_parameter_compiles_nothing() {
    let device = fusing_device();
    let x = upload(&device, &[1.0, 2.0, 3.0], &[3], DType::F32);
    let text = "x ** p + where(p > 2, p, 0), x * (p - 1)";
    let (map, sum) = (ElementwiseKernel::parse(text).unwrap(), MapReduceKernel::parse(text, Combine::Sum).unwrap());
    for (p, total) in [(1.0, 9.0), (2.0, 29.0), (3.0, 108.0)] {
        let before = device.stats();
        let results = map.run(args![x = &x + 1, p = p]).unwrap();
        let totals = sum.run(args![x = &x + 1, p = p], ..).unwrap();
        assert_close(&[values(&results[0]).iter().sum(), values(&totals[0])[0]], &[total; 2], 1e-6, text);
        assert_eq!(device.stats().dispatches - before.dispatches, 2);
        assert_eq!(device.stats().shaders_compiled, 2);
    }
}

#[test]
fn what_is_too_large_for_one_kernel_is_split() {
    let device = shrunk_device();
    let names: Vec<_> = (0..9).map(|number| format!("x{number}")).collect();
    let array = |number: usize| upload(&device, &[number as f64, 1.0], &[2], DType::F32);
    let arrays: Vec<_> = (0..9).map(array).collect();
    let arguments: Vec<_> = names.iter().zip(&arrays).map(|(name, array)| (&**name, array.into())).collect();
    let text = format!("s = {}; s, x0, s + x1, x2, x3", names.join(" + "));

    let totals = MapReduceKernel::parse(&text, Combine::Sum).unwrap().run(&arguments, ..).unwrap();
    assert_eq!(totals.iter().flat_map(values).collect::<Vec<_>>(), [45.0, 1.0, 47.0, 3.0, 4.0]);
    let kernel = ElementwiseKernel::parse(&text).unwrap();
    let results = kernel.run(&arguments).unwrap();
    kernel.run_into(&arguments, &arrays[..5].iter().collect::<Vec<_>>()).unwrap();
    for outputs in [&results, &arrays[..5]] {
        assert_eq!(outputs.iter().map(|output| values(output)[0]).collect::<Vec<_>>(), [36.0, 0.0, 37.0, 2.0, 3.0]);
    }

    let long = (0..5000).fold(Expr::variable("x"), |sum, _| sum + 1);
    assert_eq!(evaluate(&long, args![x = &arrays[8]]).unwrap(), [5008.0, 5001.0]);
    let joint = Combine::Joint((0..4).map(|n| (format!("a{n} + b{n}").parse().unwrap(), 0.into())).collect());
    let refused = MapReduceKernel::parse("x0, x1, x2, int32(x3)", joint).unwrap().run(&arguments, ..);
    assert_error(refused, ErrorKind::Limit, &["4 outputs", "at most 3"]);
}

#[test]
fn many_totals_of_one_dtype_take_one_pass() {
    let multiples = |count: i64| (1..=count).map(|factor| factor * Expr::variable("x"));
    let data: Vec<f64> = (0..3 * 5000).map(|place| f64::from(place % 7)).collect();
    let sums: Vec<f64> = data.chunks(5000).map(|row| row.iter().sum()).collect();
    // The shrunk device has no binding that holds all the partial results.
    for device in [crate::support::own_device(), shrunk_device()] {
        let x = upload(&device, &data, &[3, 5000], DType::F32);
        let dispatches = [2, 30].map(|count| {
            let before = device.stats().dispatches;
            let kernel = MapReduceKernel::new(multiples(count), Combine::Sum).unwrap();
            let stack = kernel.run_stacked(args![x = &x], 1).unwrap();
            let expected: Vec<_> = (1..=count).flat_map(|n| sums.iter().map(move |sum| n as f64 * sum)).collect();
            assert_eq!((stack.shape(), values(&stack)), (&[count as usize, 3][..], expected));
            device.stats().dispatches - before
        });
        assert!(device == shrunk_device() || dispatches[1] <= dispatches[0] + 2, "{dispatches:?}");
    }
}

#[test]
fn each_combine_agrees_with_a_loop() {
    type Fold = fn(f64, f64) -> f64;
    let cases: [(Combine, &str, DType, Fold); 7] = [
        (Combine::Sum, "x * 2", DType::I64, |total, x| total + x * 2.0),
        (Combine::Product, "float32(x | 1) / abs(x | 1)", DType::F32, |total, x| {
            total * if x < 0.0 { -1.0 } else { 1.0 }
        }),
        (Combine::Max, "x - 9", DType::I8, |total, x| total.max(x - 9.0)),
        (Combine::Min, "float32(x) + 9", DType::F32, |total, x| total.min(x + 9.0)),
        (Combine::Any, "x == 4", DType::Bool, |total, x| total.max(f64::from(x == 4.0))),
        (Combine::All, "x", DType::Bool, |total, x| total.min(f64::from(x != 0.0))),
        (Combine::Each("(a + b) % m".parse().unwrap(), 0.into()), "x % m", DType::I8, |total, x| {
            (total + x).rem_euclid(7.0)
        }),
    ];
    let starts = [0.0, 1.0, -99.0, 99.0, 0.0, 1.0, 0.0];
    for (number, ((combine, text, dtype, fold), start)) in cases.into_iter().zip(starts).enumerate() {
        let x = Sample::new(&mut Rng::with_seed(number as u64), &both_devices()[number % 2], &[40, 9], DType::I8);
        let result =
            MapReduceKernel::parse(text, combine).unwrap().run(args![x = &x.view, m = 7], -1).unwrap().remove(0);
        let expected: Vec<_> = x.values().chunks(9).map(|row| row.iter().copied().fold(start, fold)).collect();
        assert_eq!((result.dtype(), values(&result)), (dtype, expected), "{text}");
    }
}

#[test]
fn accumulators_can_be_wide_joint_or_empty() {
    let x = vector(&[1e8f32, 1.0, -1e8, 0.25]);
    let sum = MapReduceKernel::parse("x", Combine::Sum).unwrap().accumulator(DType::F64);
    assert_eq!(sum.run(args![x = &x], ..).unwrap()[0].item::<f64>().unwrap(), 1.25);

    let rules = Expr::parse_all("minimum(a0, b0), where(a0 < b0, a1, b1)").unwrap();
    let lowest = Combine::Joint(rules.into_iter().zip([f64::INFINITY.into(), (-1).into()]).collect());
    let lowest = MapReduceKernel::parse("x, tag", lowest).unwrap();
    let found = lowest.run(args![x = &x, tag = vector(&[5, 6, 7, 8])], ..).unwrap();
    assert_eq!((found[0].item::<f32>().unwrap(), found[1].item::<i32>().unwrap()), (-1e8, 7));

    let empty = args![x = x.slice(s![..0]).unwrap(), tag = 0];
    assert_eq!(values(&lowest.run(empty, ..).unwrap()[1]), [-1.0]);
    assert_error(MapReduceKernel::parse("x", Combine::Max).unwrap().run(empty, ..), ErrorKind::Value, &["no elements"]);
    let count = MapReduceKernel::parse("1", Combine::Sum).unwrap();
    assert_eq!(values(&count.run(args![x = &x], ..).unwrap()[0]), [4.0]);
}

/// Points inside the domain of most operations, and away from every step.
const POINTS: [[f64; 3]; 4] = [[0.37, 0.83, 1.9], [1.7, 0.61, 1.2], [-2.3, 1.4, 3.1], [-0.42, -0.77, 0.6]];

/// The operations are folded on the host here, where they are the C library's.
fn at_point(expr: &Expr, [a, b, c]: [f64; 3]) -> f64 {
    evaluate(expr, args![a = a, b = b, c = c]).unwrap()[0]
}

fn call(op: Op) -> Expr {
    Expr::apply(op, ["a", "b", "c"][..op.arity()].iter().map(|name| Expr::variable(name))).unwrap()
}

#[test]
fn every_derivative_agrees_with_finite_differences() {
    for &op in Op::ALL {
        if op.name().starts_with("bitwise") || op == Op::Nextafter {
            assert_error(call(op).derivative("a"), ErrorKind::Value, &[op.name(), "not differentiable"]);
            continue;
        }
        // The inner function exercises the chain rule.
        let expr =
            if op == Op::Complex { call(op).abs() } else { call(op) }.substitute(&[("a", "a * 1.01".parse().unwrap())]);
        for (place, name) in ["a", "b", "c"].into_iter().enumerate().take(op.arity()) {
            let slope = expr.derivative(name).unwrap();
            let points: Vec<_> = POINTS.into_iter().filter(|&point| at_point(&expr, point).is_finite()).collect();
            assert!(!points.is_empty(), "{op}");
            for point in points {
                let moved =
                    |step: f64| at_point(&expr, std::array::from_fn(|n| point[n] + step * f64::from(n == place)));
                let expected = (moved(1e-6) - moved(-1e-6)) / 2e-6;
                assert_close(&[at_point(&slope, point)], &[expected], 1e-7, &format!("{op} by {name} at {point:?}"));
            }
        }
    }
    // ψ(1) is minus Euler's constant, and ψ'(1) is π²/6.
    let digamma = call(Op::Lgamma).derivative("a").unwrap();
    let found = [&digamma, &digamma.derivative("a").unwrap()].map(|expr| at_point(expr, [1.0; 3]));
    assert_close(&found, &[-0.577_215_664_901_532_9, 1.644_934_066_848_226_4], 4e-15, "digamma");
}

#[test]
fn derivatives_keep_their_dtype_and_their_limits_at_zero() {
    let x = vector(&[0.0f32, 2.0]);
    for (text, expected) in [
        ("maximum(x, 1)", [0.0, 1.0]),
        ("where(x > 0, sqrt(8 * x), 0)", [0.0, 1.0]),
        ("x ** zero + x ** 3", [0.0, 12.0]),
        ("j1(x)", [0.5, -0.064_471_624_737_201_03]),
        ("abs(x * (3 + 4j) + 5j)", [4.0, 70.0 / 205f64.sqrt()]),
    ] {
        let slope = Expr::parse(text).unwrap().derivative("x").unwrap();
        let result = run(&slope.to_string(), args![x = &x, zero = 0]);
        assert_eq!(result.dtype(), DType::F32, "{text}");
        assert_close(&values(&result), &expected, 1e-6, text);
    }
}

#[test]
fn the_host_folds_numbers_as_the_device_computes_arrays() {
    let columns = [0, 1, 2].map(|column| vector(&POINTS.map(|point| point[column] as f32)));
    let is_real =
        |op: &&Op| !op.name().starts_with("bitwise") && **op == op.name().trim_start_matches("fast_").parse().unwrap();
    for &op in Op::ALL.iter().filter(is_real) {
        let on_device = evaluate(&call(op), args![a = &columns[0], b = &columns[1], c = &columns[2]]).unwrap();
        assert_close(&POINTS.map(|point| at_point(&call(op), point)), &on_device, 1e-5, op.name());
    }
}
