//! Deferred evaluation: what it saves, and that it can't be observed.

use ndgpu::{Array, DType, Device, ErrorKind, Op, s};

use crate::support::*;

fn dispatches(device: &Device, work: impl FnOnce()) -> u64 {
    let before = device.stats().dispatches;
    work();
    device.stats().dispatches - before
}

#[test]
fn a_chain_is_one_kernel_with_whatever_consumes_it() {
    let device = fusing_device();
    let [a, b, mut c] = [1.0, 2.0, 0.0].map(|value| upload(&device, &[value; 24], &[4, 6], DType::F32));
    let chain = |c: &Array| &a * &b + ndgpu::sin(c).unwrap() - 0.5;
    assert_eq!(dispatches(&device, || assert_eq!(values(&chain(&c)), [1.5; 24])), 1);
    assert_eq!(dispatches(&device, || assert_eq!(values(&chain(&c).sum(..).unwrap()), [36.0])), 1);
    assert_eq!(dispatches(&device, || assert_eq!(values(&(chain(&c).t().slice(s![1]).unwrap() * 2)), [3.0; 4])), 1);
    let row = c.slice(s![0]).unwrap();
    assert_eq!(dispatches(&device, || row.assign(ndgpu::sin(&row).unwrap() * 3).unwrap()), 1);
    let held = chain(&c);
    assert_eq!(dispatches(&device, || c += &held), 1);
    assert_eq!((values(&c), values(&held)), (vec![1.5; 24], vec![1.5; 24]));
}

#[test]
fn a_costly_value_is_not_computed_over_and_over() {
    let device = fusing_device();
    let costly = ndgpu::exp(upload(&device, &[0.0; 8], &[8], DType::F32)).unwrap();
    let total = || assert_eq!(values(&costly.sum(..).unwrap()), [8.0]);
    assert_eq!([0; 3].map(|_| dispatches(&device, total)), [1, 2, 1]);
}

#[test]
fn sliding_a_slice_or_changing_a_scalar_compiles_nothing() {
    let device = own_device();
    let x = upload(&device, &(0..64).map(f64::from).collect::<Vec<_>>(), &[64], DType::F32);
    let out = upload(&device, &[0.0; 64], &[64], DType::F32);
    let step = |start: usize, scale: f64| {
        let window = || x.slice(s![start..start + 16]).unwrap();
        out.slice(s![start..start + 16]).unwrap().assign(window() * scale + 1).unwrap();
        assert_eq!(values(&(window() * scale).sum(..).unwrap()), [(16 * start + 120) as f64 * scale]);
    };
    step(0, 3.0);
    let compiled = device.stats().shaders_compiled;
    (1..=48).for_each(|start| step(start, start as f64 - 2.0));
    assert_eq!(device.stats().shaders_compiled, compiled);
}

#[test]
fn a_long_loop_runs_in_flat_memory() {
    let device = own_device();
    let mut x = device.zeros(&[1024], DType::F32).unwrap();
    let mut early = device.stats();
    for step in 0..100_000 {
        x = &x + 1;
        if step == 10_000 {
            early = device.stats();
        }
    }
    let late = device.stats();
    assert_eq!((late.buffers_created, late.shaders_compiled), (early.buffers_created, early.shaders_compiled));
    assert_eq!(values(&x), [100_000.0; 1024]);
}

#[test]
fn more_operands_than_bindings() {
    for device in both_devices() {
        let terms = (0..40).map(|k| upload(&device, &[k.into(); 4], &[4], DType::F32));
        assert_eq!(values(&terms.reduce(|sum, term| sum + term).unwrap()), [780.0; 4]);
    }
}

#[test]
fn a_deferred_value_keeps_the_old_contents() {
    let x = vector(&[1, 2, 3, 4]);
    let (copy, doubled) = (x.copy().unwrap(), &x * 2);
    let of_deferred = &doubled + 1;
    x.slice(s![0]).unwrap().assign(9).unwrap();
    doubled.slice(s![1]).unwrap().assign(0).unwrap();
    let held = [&x, &copy, &doubled, &of_deferred].map(|array| array.to_vec::<i32>().unwrap());
    assert_eq!(held, [[9, 2, 3, 4], [1, 2, 3, 4], [2, 0, 6, 8], [3, 5, 7, 9]]);
}

#[test]
fn overlapping_writes_behave_as_in_numpy() {
    for device in both_devices() {
        for length in [6, 2000] {
            let ramp = || device.array(&(0..length).collect::<Vec<i32>>(), &[length as usize]).unwrap();
            let (x, half) = (ramp(), length / 2);
            x.slice(s![1..]).unwrap().update(Op::Add, x.slice(s![..-1]).unwrap()).unwrap();
            assert!(x.to_vec::<i32>().unwrap().into_iter().eq((0..length).map(|i| (2 * i - 1).max(0))));
            let x = ramp();
            x.slice(s![..half]).unwrap().assign(x.slice(s![half..]).unwrap()).unwrap();
            assert!(x.to_vec::<i32>().unwrap().into_iter().eq((half..length).chain(half..length)));
            let x = ramp();
            x.assign(x.slice(s![..;-1]).unwrap()).unwrap();
            assert!(x.to_vec::<i32>().unwrap().into_iter().eq((0..length).rev()));
        }
    }
}

#[test]
fn narrow_elements_share_words_safely() {
    let mask = device().ones(&[5, 5], DType::U8).unwrap();
    mask.slice(s![.., 1]).unwrap().assign(0).unwrap();
    assert_eq!(mask.sum(..).unwrap().item::<u64>().unwrap(), 20);
    assert_eq!(vector(&[0u16, 1, 2]).slice(s![1..]).unwrap().to_vec::<u16>().unwrap(), [1, 2]);
}

#[test]
fn fusing_keeps_two_sum_exact() {
    let (a, b) = (vector(&[1e10f32]), vector(&[1e-10f32]));
    let sum = &a + &b;
    let virtual_b = &sum - &a;
    assert_eq!(((&a - (&sum - &virtual_b)) + (&b - &virtual_b)).item::<f32>().unwrap(), 1e-10);
}

#[test]
fn mistakes_are_reported_at_the_call() {
    let (x, mut whole) = (vector(&[1.0f32, 2.0]), vector(&[1u8, 2, 3]));
    assert_error(ndgpu::add(&x, &whole), ErrorKind::Shape, &["add", "(2,)", "(3,)"]);
    assert_error(ndgpu::bitwise_and(&x, 1), ErrorKind::DType, &["bitwise_and", "float32"]);
    assert_error(ndgpu::add(&whole, 256), ErrorKind::Overflow, &["256", "uint8"]);
    assert_error(whole.update(Op::Multiply, 0.5), ErrorKind::DType, &["float64", "uint8"]);
    assert_error(x.update(Op::Add, x.reshape(&[2, 1]).unwrap()), ErrorKind::Shape, &["(2, 1)", "(2,)"]);
    assert_error(ndgpu::apply(Op::Add, [x.clone().into()]), ErrorKind::Value, &["2 operands"]);
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| whole += &x)).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().starts_with("add: "));
}

#[test]
fn unlike_integers_compare_exactly() {
    let holds = |result: ndgpu::Result<Array>| result.unwrap().to_vec::<bool>().unwrap();
    let (signed, unsigned) = (vector(&[-1, i64::MAX, i64::MAX]), vector(&[u64::MAX, 1 << 63, (1 << 63) - 1]));
    assert_eq!(holds(ndgpu::less(&signed, &unsigned)), [true, true, false]);
    assert_eq!(holds(ndgpu::equal(&unsigned, &signed)), [false, false, true]);
    assert_eq!(holds(ndgpu::greater(&unsigned, &signed)), [true, true, false]);
    assert_eq!(holds(ndgpu::less(vector(&[255u8]), 300)), [true]);
    assert_eq!(holds(ndgpu::greater_equal(-1, vector(&[0u8]))), [false]);
    assert_eq!(values(&ndgpu::clip(vector(&[0u8, 255]), -5, 300).unwrap()), [0.0, 255.0]);
}

#[test]
fn huge_angles_among_many_ordinary_ones_are_exact() {
    let angle = |n: usize| if n % 9973 == 500 { 1e30 } else { n as f32 / 1024.0 };
    let x = vector(&(0..100_001).map(angle).collect::<Vec<_>>());
    ndgpu::apply_into(Op::Sin, [x.clone().into()], &x).unwrap();
    assert_close(&values(&x), &(0..100_001).map(|n| libm::sin(angle(n).into())).collect::<Vec<_>>(), 3e-7, "in place");
}

/// One on which small arrays fuse as large ones do.
fn eager_device() -> Device {
    Device::options().fusion(true).small_size(0).open().unwrap()
}

fn ramp(device: &Device, shape: &[usize]) -> Array {
    upload(
        device,
        &(0..shape.iter().product()).map(|n: usize| (n * n % 17) as f64).collect::<Vec<_>>(),
        shape,
        DType::F32,
    )
}

fn kinds_of_work(work: impl FnOnce()) -> Vec<String> {
    let lines = ndgpu::explain(work).1;
    lines.lines().filter(|line| !line.starts_with(' ')).map(|line| line.split(' ').next().unwrap().into()).collect()
}

#[test]
fn a_loop_compiles_nothing_for_more_rounds() {
    let device = fusing_device();
    let x = upload(&device, &[0.5; 8], &[8], DType::F32);
    let run = |rounds: i32| {
        let (mut y, mut mean) = (x.zeros_like(None).unwrap(), x.zeros_like(None).unwrap());
        let (mut host_y, mut host_mean) = (0.0, 0.0);
        for k in 0..rounds {
            y = &y + ndgpu::sin(&x * k).unwrap() / (k + 1);
            mean = mean * 0.9 + ndgpu::cos(&y).unwrap() * 0.1;
            host_y += (0.5 * f64::from(k)).sin() / f64::from(k + 1);
            host_mean = host_mean * 0.9 + f64::cos(host_y) * 0.1;
        }
        assert_close(&values(&mean), &[host_mean; 8], 1e-5, "the mean");
        device.stats().shaders_compiled
    };
    let compiled = run(12);
    assert!(compiled <= 10, "{compiled} shaders");
    assert_eq!([13, 14, 50].map(run), [compiled; 3]);
}

#[test]
fn shifted_views_load_a_stored_array_as_a_stencil() {
    let device = eager_device();
    let (r, old) = (ramp(&device, &[9, 12]), ramp(&device, &[12, 9]).t());
    let p = &r + &old * 2;
    let tap = |row: isize, column: isize| p.slice(s![row..row + 7, column..column + 10]).unwrap();
    let work = || (tap(1, 1) * 4 - tap(0, 1) - tap(2, 1) - tap(1, 0) - tap(1, 2)).eval().map(drop).unwrap();
    let (((), shaders), text) = ndgpu::explain(|| ndgpu::capture_shaders(work));
    assert_eq!(shaders.iter().map(|shader| shader.name).collect::<Vec<_>>(), ["map", "stencil"]);
    assert!(
        text.contains("several views") && text.lines().last().unwrap().matches("float32(7, 10)").count() == 6,
        "{text}"
    );
}

#[test]
fn rolls_and_short_sums_fuse_into_their_readers() {
    let device = eager_device();
    let x = ramp(&device, &[5, 3]);
    let host = values(&x);
    let rolled = |shift| x.roll(&[shift], Some(&[0])).unwrap();
    let differences: Vec<_> = (0..15).map(|n| host[(n + 12) % 15] - host[(n + 3) % 15]).collect();
    assert_eq!(kinds_of_work(|| assert_eq!(values(&(rolled(1) - rolled(-1))), differences)), ["map"]);
    let squares: Vec<_> = host.chunks(3).map(|row| 1.0 + row.iter().map(|x| x * x).sum::<f64>()).collect();
    assert_eq!(kinds_of_work(|| assert_eq!(values(&((&x * &x).sum(1).unwrap() + 1)), squares)), ["map"]);
}

#[test]
fn what_two_results_share_is_stored_by_the_first() {
    let device = eager_device();
    let shared = ndgpu::exp(upload(&device, &[0.0; 8], &[8], DType::F32)).unwrap();
    let (first, second) = (&shared + 1, &shared * 3);
    let (all, text) = ndgpu::explain(|| [&first, &second, &shared].map(values));
    assert_eq!(all, [[2.0; 8], [3.0; 8], [1.0; 8]]);
    assert_eq!((text.lines().count(), text.matches("exp").count()), (2, 1), "{text}");
}

#[test]
fn a_failure_does_not_reach_what_was_computed_beside_it() {
    let device = eager_device();
    let x = upload(&device, &[0.0; 2], &[2], DType::F32);
    let bad = x.take(&device.array(&[0, 7], &[2]).unwrap(), 0).unwrap();
    let shared = ndgpu::exp(&x).unwrap();
    let (spoiled, sound) = (&shared + bad, &shared * 3);
    assert_error(spoiled.to_vec::<f32>(), ErrorKind::Index, &[]);
    assert_eq!([&shared, &sound].map(values), [[1.0; 2], [3.0; 2]]);
}

#[test]
fn arithmetic_on_host_numbers_stays_on_the_host() {
    let device = own_device();
    let j = device.full(&[], 9.0, DType::F64).unwrap();
    let value = || (ndgpu::sqrt(&j).unwrap() * ndgpu::exp(-&j / 1000).unwrap()).to_scalar().unwrap();
    assert_eq!(dispatches(&device, || assert_eq!(value(), (3.0 * f64::exp(-0.009)).into())), 0);
    j.assign(0).unwrap();
    assert_eq!(value(), 0.0.into());
}

#[test]
fn an_unrolled_sum_stores_a_shared_array_once() {
    let device = eager_device();
    let shared = ndgpu::exp(upload(&device, &[0.0; 4], &[4, 1], DType::F32)).unwrap();
    let (waiting, terms) = (&shared * 3, &shared * upload(&device, &[1.0; 12], &[4, 3], DType::F32));
    let (sums, text) = ndgpu::explain(|| values(&terms.sum(1).unwrap()));
    assert_eq!((sums, values(&waiting)), (vec![3.0; 4], vec![3.0; 4]));
    assert_eq!(text.split("->").nth(1).unwrap().matches("float32").count(), 2, "{text}");
}

#[test]
fn a_history_of_copies_is_cut_before_it_grows_long() {
    let device = fusing_device();
    let mut history = vec![ndgpu::exp(upload(&device, &[0.0; 4], &[4], DType::F32)).unwrap()];
    let stores = dispatches(&device, || (0..500).for_each(|last| history.push(history[last].copy().unwrap())));
    assert_eq!((stores, values(&history[500])), (1, vec![1.0; 4]));
}

#[test]
fn a_power_of_one_half_is_a_square_root() {
    let roots = values(&ndgpu::pow(vector(&[f32::NEG_INFINITY, -0.0, 9.0]), 0.5).unwrap());
    assert!(roots[0].is_nan() && roots[1].is_sign_negative() && roots[2] == 3.0, "{roots:?}");
}
