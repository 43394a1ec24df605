//! Advanced indexing, take and the other selections.

use fastrand::Rng;
use ndgpu::{Array, Complex64, DType, Device, ErrorKind, Selector, greater, ix, s};

use crate::support::*;

fn counting(device: &Device, from: i32, shape: &[usize]) -> Array {
    device.array(&(from..).take(shape.iter().product()).collect::<Vec<_>>(), shape).unwrap()
}

/// The sum of each element times the square of its place, counted from 1.
fn fingerprint(array: &Array) -> i64 {
    array.to_vec::<i32>().unwrap().into_iter().zip(1i64..).map(|(x, place)| i64::from(x) * place * place).sum()
}

#[test]
fn mixed_indices_read_and_write_as_in_numpy() {
    for device in both_devices() {
        let mask = |shape: &[usize], keep: fn(usize) -> bool| {
            device.array(&(0..shape.iter().product()).map(keep).collect::<Vec<_>>(), shape).unwrap()
        };
        let (rows, plane, front) =
            (mask(&[3], |i| i != 1), mask(&[4, 5], |i| i % 3 == 0), mask(&[3, 4], |i| i % 5 < 2));
        let (yes, no) = (mask(&[], |_| true), mask(&[], |_| false));
        let (column, one, none) =
            (device.array(&[2, -3], &[2, 1]).unwrap(), counting(&device, 1, &[]), counting(&device, 0, &[0]));
        // NumPy's shape of x[index], and its fingerprints of that, of x after writing 100, 101, ..., and after 77.
        let cases: &[(&[Selector], &[usize], [i64; 3])] = &[
            (&ix![[2, 0, 2]], &[3, 4, 5], [3004490, 8786490, 4808610]),
            (&ix![.., [-1, 1]], &[3, 2, 5], [416795, 6358940, 4560230]),
            (&ix![Ellipsis, &column], &[3, 4, 2, 1], [216050, 4360130, 3757070]),
            (&ix![&column, [0, 3, 0]], &[2, 3, 5], [115145, 4942465, 4035100]),
            (&ix![&column, .., [4, 1, 1]], &[2, 3, 4], [74028, 4544694, 3893722]),
            (&ix![.., &column, [4, 1, 1]], &[3, 2, 3], [87957, 4290449, 3767564]),
            (&ix![1, .., [0, 2]], &[2, 4], [6408, 3805262, 3610038]),
            (&ix![.., 1, [0, 2]], &[3, 2], [3507, 3654638, 3493346]),
            (&ix![.., [0, 1, 3], Ellipsis, 2], &[3, 3], [10765, 3930327, 3626855]),
            (&ix![.., [0, 1], NewAxis, [2, 3]], &[2, 3, 1], [3024, 3637171, 3486002]),
            (&ix![NewAxis, ..;-1, [3, 3], 1..;2], &[1, 3, 2, 2], [15808, 3842707, 3563834]),
            (&ix![&rows], &[2, 4, 5], [1035660, 7695690, 4808610]),
            (&ix![.., &plane], &[3, 7], [144683, 5072186, 4106018]),
            (&ix![&front, ..;-2], &[6, 3], [97242, 4848248, 3967037]),
            (&ix![&rows, .., [1, -1]], &[2, 4], [9666, 3909988, 3577206]),
            (&ix![&rows, 2], &[2, 5], [18040, 4125065, 3680720]),
            (&ix![1, .., &yes], &[1, 4, 5], [98630, 4816690, 4149850]),
            (&ix![.., &yes], &[3, 1, 4, 5], [3275090, 10656090, 5683370]),
            (&ix![&no], &[0, 3, 4, 5], [0, 3275090, 3275090]),
            (&ix![&yes, [1, 2]], &[2, 4, 5], [1093060, 8950290, 5503610]),
            (&ix![.., &one], &[3, 5], [49960, 4370290, 3838910]),
            (&ix![.., &none], &[3, 0, 5], [0, 3275090, 3275090]),
            (&ix![..0, [1]], &[0, 1, 5], [0, 3275090, 3275090]),
            (&ix![-1, 1..3], &[2, 5], [19965, 4682265, 3970345]),
        ];
        for (number, (index, shape, expected)) in cases.iter().enumerate() {
            let [x, y, z] = [(); 3].map(|()| counting(&device, 0, &[3, 4, 5]));
            let got = x.get(index).unwrap();
            assert_eq!(got.shape(), *shape, "case {number}");
            y.set(index, counting(&device, 100, shape)).unwrap();
            z.set(index, 77).unwrap();
            assert_eq!([&got, &y, &z].map(fingerprint), *expected, "case {number}");
        }
    }
}

#[test]
fn every_dtype_is_gathered_and_scattered_through_views() {
    for seed in seeds(14) {
        let rng = &mut Rng::with_seed(seed);
        let (dtype, device) = (DType::ALL[seed as usize % 14], if seed % 5 == 0 { device() } else { shrunk_device() });
        let (rows, columns, count) = (rng.usize(100..400), rng.usize(2..5), rng.usize(200..500));
        let x = Sample::new(rng, &device, &[rows, columns], dtype);
        let picks: Vec<_> = (0..count).map(|_| rng.i32(-(rows as i32)..rows as i32)).collect();
        let index = device.array(&picks, &[count]).unwrap();
        let row = |pick: &i32| (pick.rem_euclid(rows as i32) as usize) * columns;
        let (mut host, context) = (x.values(), format!("seed {seed}"));
        let taken: Vec<_> = picks.iter().flat_map(|pick| host[row(pick)..][..columns].to_vec()).collect();
        assert_close(&values(&x.view.take(&index, 0).unwrap()), &taken, 0.0, &context);

        let new = Sample::new(rng, &device, &[count, columns], dtype);
        x.view.set(ix![&index], &new.view).unwrap();
        for (pick, line) in picks.iter().zip(new.values().chunks(columns)) {
            host[row(pick)..][..columns].copy_from_slice(line);
        }
        x.assert_holds(&host, &context);
    }
}

#[test]
fn masks_select_and_assign_as_a_plain_loop_does() {
    for seed in seeds(20) {
        let rng = &mut Rng::with_seed(seed);
        let (dtype, device) = (DType::ALL[seed as usize % 14], if seed % 3 == 0 { device() } else { shrunk_device() });
        let (before, after) = [(1, 1), (1, 1), (1, 3), (2, 1), (2, 9)][seed as usize % 5];
        let covered = [if seed % 4 == 0 { 2 } else { 1 }, rng.choice([1, 31, 32, 33, 64, 150, 333]).unwrap()];
        let (shape, share) = ([before, covered[0], covered[1], after], rng.choice([0.1, 0.5, 0.5, 1.0]).unwrap());
        let (x, mask) = (Sample::new(rng, &device, &shape, dtype), Sample::new(rng, &device, &covered, DType::U8));
        // Any byte but zero is true.
        let bytes: Vec<_> =
            indices(&covered).map(|_| if rng.f64() < share { 1 << rng.u8(0..8) } else { 0u8 }).collect();
        mask.view.assign(device.array(&bytes, &covered).unwrap()).unwrap();
        let index = ix![.., mask.view.view(DType::Bool).unwrap()];
        let (mut host, context) = (x.values(), format!("seed {seed}"));
        let chosen: Vec<_> = (0..host.len()).filter(|place| bytes[place / after % bytes.len()] != 0).collect();

        let got = x.view.get(&index).unwrap();
        assert_eq!(got.shape(), [before, chosen.len() / before / after, after], "{context}");
        assert_close(&values(&got), &chosen.iter().map(|&place| host[place]).collect::<Vec<_>>(), 0.0, &context);
        for shape in [got.shape(), &[before, 1, after]] {
            let new = Sample::new(rng, &device, shape, dtype);
            x.view.set(&index, &new.view).unwrap();
            let spread = values(&new.view.broadcast_to(got.shape()).unwrap());
            chosen.iter().zip(spread).for_each(|(&place, value)| host[place] = value);
            x.assert_holds(&host, &context);
        }
    }
}

#[test]
fn long_masks_are_compacted_and_expanded() {
    let (rng, size) = (&mut Rng::with_seed(4), 300_007);
    let flags: Vec<_> = (0..size).map(|place| place / 5000 % 3 == 0 || rng.u8(0..4) == 0).collect();
    let (x, mask) = (counting(&device(), 0, &[size]), vector(&flags));
    let places: Vec<_> = (0..size as i32).filter(|&place| flags[place as usize]).collect();
    assert!(x.get(ix![&mask]).unwrap().to_vec::<i32>().unwrap() == places);
    assert!(mask.flatnonzero().unwrap().astype(DType::I32).unwrap().to_vec::<i32>().unwrap() == places);
    // The values overlap the destination.
    x.set(ix![&mask], x.slice(s![..places.len() as isize]).unwrap()).unwrap();
    let mut expected: Vec<_> = (0..size as i32).collect();
    places.iter().zip(0..).for_each(|(&place, rank)| expected[place as usize] = rank);
    assert!(x.to_vec::<i32>().unwrap() == expected);
    assert_error(x.set(ix![&mask], vector(&[1, 2])), ErrorKind::Shape, &["set", "(2,)"]);
}

#[test]
fn a_mask_spreads_poison_and_cures_none() {
    let (x, mask) = (vector(&[1, 2, 3]), vector(&[false, true, true]));
    let bad = x.take(&vector(&[0, 7]), 0).unwrap();
    x.slice(s![..1]).unwrap().assign(bad.slice(s![..1]).unwrap()).unwrap();
    assert_error(x.get(ix![&mask]).unwrap().to_vec::<i32>(), ErrorKind::Index, &["take"]);
    x.set(ix![vector(&[true, true, false])], vector(&[5, 6])).unwrap();
    assert_error(x.to_vec::<i32>(), ErrorKind::Index, &["take"]);
    let y = vector(&[1, 2, 3]);
    assert_error(y.get(ix![greater(&x, 0).unwrap()]), ErrorKind::Index, &["take"]);
    y.set(ix![&mask], &bad).unwrap();
    assert_error(y.slice(s![..1]).unwrap().to_vec::<i32>(), ErrorKind::Index, &["take"]);
}

#[test]
fn the_last_duplicate_wins_whole() {
    for device in both_devices() {
        let new: Vec<_> = (0..5000).map(|i| Complex64::new(f64::from(i) / 3.0, -f64::from(i) / 7.0)).collect();
        let index = device.array(&(0..5000).map(|i| i % 2).collect::<Vec<i32>>(), &[5000]).unwrap();
        let x = device.zeros(&[3], DType::C128).unwrap();
        x.set(ix![index], device.array(&new, &[5000]).unwrap()).unwrap();
        assert_eq!(x.to_vec::<Complex64>().unwrap(), [new[4998], new[4999], Complex64::ZERO]);
    }
}

#[test]
fn values_and_indices_may_overlap_the_destination() {
    let x = vector(&[2, 0, 3, 1]);
    let before = &x + 0;
    x.set(ix![&x], x.slice(s![..;-1]).unwrap()).unwrap();
    assert_eq!(x.to_vec::<i32>().unwrap(), [3, 2, 1, 0]);
    assert_eq!(before.to_vec::<i32>().unwrap(), [2, 0, 3, 1]);
    x.set(ix![greater(&x, 1).unwrap()], x.slice(s![2..3]).unwrap()).unwrap();
    assert_eq!(x.to_vec::<i32>().unwrap(), [1, 1, 1, 0]);
    let grid = counting(&device(), 0, &[3, 2]);
    grid.set(ix![[2, 0]], vector(&[7.9f32, 8.0]).reshape(&[1, 1, 2]).unwrap()).unwrap();
    assert_eq!(grid.to_vec::<i32>().unwrap(), [7, 8, 2, 3, 7, 8]);
}

#[test]
fn one_value_or_row_through_a_mask_reads_nothing_back() {
    let device = own_device();
    let x = counting(&device, 0, &[6]);
    let (rows, row) = (device.array(&[true, false, false], &[3]).unwrap(), counting(&device, 7, &[2]));
    let submissions = device.stats().submissions;
    x.set(ix![greater(&x, 3).unwrap()], 0).unwrap();
    x.reshape(&[3, 2]).unwrap().set(ix![rows], row).unwrap();
    assert_eq!(device.stats().submissions, submissions);
    assert_eq!(x.to_vec::<i32>().unwrap(), [7, 8, 2, 3, 0, 0]);
}

#[test]
fn bad_indices_are_errors() {
    let x = vector(&[1, 2, 3]);
    for bad in [vector(&[0, 3]), vector(&[-4]), vector(&[1i64 << 32]), vector(&[u64::MAX])] {
        assert_error(x.take(&bad, 0).unwrap().to_vec::<i32>(), ErrorKind::Index, &["take", "axis 0 with size 3"]);
        assert_error(x.set_checked(ix![&bad], 9), ErrorKind::Index, &["set", "out of bounds"]);
        let y = x.copy().unwrap();
        y.set(ix![&bad], 9).unwrap();
        assert_error(y.to_vec::<i32>(), ErrorKind::Index, &["set", "out of bounds"]);
    }
    assert_error(x.set(ix![[0, 3]], 9), ErrorKind::Index, &["index 3"]);
    assert_error(x.get(ix![vector(&[true, false])]), ErrorKind::Index, &["mask", "(2,)", "(3,)"]);
    assert_error(x.get(ix![vector(&[0.0f32])]), ErrorKind::Index, &["float32"]);
    assert_error(x.get(ix![[0], [0]]), ErrorKind::Index, &["too many"]);
    assert_error(x.set(ix![[0, 1]], &x), ErrorKind::Shape, &["set", "(3,)"]);
    assert_error(vector::<i32>(&[]).take(&vector(&[0]), 0), ErrorKind::Index, &["size 0"]);
    assert_eq!(x.to_vec::<i32>().unwrap(), [1, 2, 3]);
}

#[test]
fn take_along_axis_broadcasts_the_other_axes() {
    let x = counting(&device(), 0, &[2, 3]);
    let taken = |data: &[i32], shape: &[usize], axis| {
        x.take_along_axis(&device().array(data, shape).unwrap(), axis).unwrap().to_vec::<i32>().unwrap()
    };
    assert_eq!(taken(&[2, 0, -1, 1], &[2, 2], Some(-1)), [2, 0, 5, 4]);
    assert_eq!(taken(&[1, 0], &[2, 1], Some(0)), [3, 4, 5, 0, 1, 2]);
    assert_eq!(taken(&[5, 1], &[2], None), [5, 1]);
    assert_eq!(taken(&[], &[2, 0], Some(1)), [0; 0]);
}

#[test]
fn nonzero_and_repeat_match_plain_loops() {
    for device in both_devices() {
        let rng = &mut Rng::with_seed(1);
        let x = Sample::new(rng, &device, &[7, 3, 40], DType::F32);
        let found: Vec<_> = indices(&[7, 3, 40]).zip(x.values()).filter(|(_, x)| *x != 0.0).collect();
        for (axis, got) in x.view.nonzero().unwrap().iter().enumerate() {
            assert_eq!(got.to_vec::<i64>().unwrap(), found.iter().map(|(at, _)| at[axis] as i64).collect::<Vec<_>>());
        }
        let counts: Vec<_> = (0..300).map(|_| rng.u8(0..4)).collect();
        let repeated = counting(&device, 0, &[300]).repeat_each(&device.array(&counts, &[300]).unwrap(), 0).unwrap();
        let expected: Vec<_> = (0..).zip(&counts).flat_map(|(x, &count)| vec![x; count.into()]).collect();
        assert_eq!(repeated.to_vec::<i32>().unwrap(), expected);
    }
    assert_eq!(vector(&[0.0, f32::NAN, -0.0]).flatnonzero().unwrap().to_vec::<i64>().unwrap(), [1]);
    assert_eq!(device().ones(&[2, 0], DType::Bool).unwrap().nonzero().unwrap()[1].shape(), [0]);
    let grid = counting(&device(), 0, &[2, 2]);
    assert_eq!(grid.repeat_each(&vector(&[2]), -1).unwrap().to_vec::<i32>().unwrap(), [0, 0, 1, 1, 2, 2, 3, 3]);
    assert_error(grid.repeat_each(&vector(&[1, -1]), 0), ErrorKind::Value, &["repeat", "negative"]);
    assert_error(grid.repeat_each(&vector(&[1, 1]), None), ErrorKind::Shape, &["repeat", "4 elements"]);
}

/// A gibibyte in a full run, and otherwise just over one binding.
#[test]
fn gather_and_scatter_reach_across_bindings() {
    let device = device();
    let size: usize = if is_full_run() { 1 << 28 } else { (1 << 25) + 1000 };
    let x = counting(&device, 0, &[size]);
    let rng = &mut Rng::with_seed(2);
    let picks: Vec<_> = (0..100_000).map(|_| rng.i32(0..size as i32)).chain([0, size as i32 - 1]).collect();
    let index = vector(&picks);
    assert_eq!(x.take(&index, 0).unwrap().to_vec::<i32>().unwrap(), picks);
    x.set(ix![&index], -&index).unwrap();
    let mut expected: Vec<_> = (0..size as i32).collect();
    picks.iter().for_each(|&pick| expected[pick as usize] = -pick);
    assert!(x.to_vec::<i32>().unwrap() == expected);
}
