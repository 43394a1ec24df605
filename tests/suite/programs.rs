//! Random programs of views, writes, operations and reductions, against a host model with NumPy's aliasing.

use std::cell::RefCell;
use std::rc::Rc;

use fastrand::Rng;
use ndgpu::{Array, DType, Device, Index, Limits, Op, Slice, s};

use crate::support::*;

/// An array on the device, and its model: some memory, and the place there of each element.
#[derive(Clone)]
struct Twin {
    array: Array,
    memory: Rc<RefCell<Vec<f64>>>,
    places: Vec<usize>,
}

impl Twin {
    fn fresh(array: Array, values: Vec<f64>) -> Self {
        Self { array, places: (0..values.len()).collect(), memory: Rc::new(values.into()) }
    }

    fn values(&self) -> Vec<f64> {
        self.places.iter().map(|&place| self.memory.borrow()[place]).collect()
    }

    /// The model of a view, given which of our indices each of its own stands for.
    fn viewed(&self, array: Array, source: impl Fn(Vec<usize>) -> Vec<usize>) -> Self {
        let places = indices(array.shape()).map(|index| self.places[flat_index(&source(index), self.array.shape())]);
        Self { places: places.collect(), array, memory: self.memory.clone() }
    }

    /// A random view of `shape`, or with `may_broadcast` of a shape that broadcasts to it. `None` if it is too small.
    fn cut(&self, rng: &mut Rng, shape: [usize; 2], may_broadcast: bool) -> Option<Self> {
        let base =
            if rng.bool() { self.viewed(self.array.t(), |index| vec![index[1], index[0]]) } else { self.clone() };
        let mut slices = Vec::new();
        for (&extent, &wanted) in base.array.shape().iter().zip(&shape) {
            let length = if may_broadcast && (extent < wanted || rng.u8(0..8) == 0) { 1 } else { wanted };
            let step = if extent >= 2 * length && rng.bool() { 2 } else { 1 };
            let low = rng.usize(0..=extent.checked_sub((length - 1) * step + 1)?) as isize;
            let (high, step) = (low + ((length - 1) * step) as isize, step as isize);
            slices.push(match rng.u8(0..4) {
                0 => Slice { start: Some(high), stop: (low > 0).then_some(low - 1), step: -step },
                _ => Slice { start: Some(low), stop: Some(high + 1), step },
            });
        }
        let array = base.array.slice([Index::Slice(slices[0]), Index::Slice(slices[1])]).unwrap();
        let moved = |(i, slice): (usize, &Slice)| (slice.start.unwrap() + i as isize * slice.step) as usize;
        Some(base.viewed(array, |index| index.into_iter().zip(&slices).map(moved).collect()))
    }

    fn broadcast_values(&self, shape: [usize; 2]) -> Vec<f64> {
        let (values, own) = (self.values(), self.array.shape());
        indices(&shape).map(|index| values[flat_index(&[index[0] % own[0], index[1] % own[1]], own)]).collect()
    }
}

/// Keeps values small: floats through a sine, and integers through a remainder.
fn tame(array: Array, values: Vec<f64>) -> Twin {
    if array.dtype() == DType::F64 {
        Twin::fresh(ndgpu::sin(array).unwrap(), values.into_iter().map(f64::sin).collect())
    } else {
        Twin::fresh(array % 7, values.into_iter().map(|value| value.rem_euclid(7.0)).collect())
    }
}

fn step(rng: &mut Rng, pool: &[Twin]) -> Option<Twin> {
    let shape = rng.choice([[20, 20], [20, 20], [8, 12], [7, 20], [3, 5]]).unwrap();
    let mut pick = |may_broadcast| pool[rng.usize(0..pool.len())].cut(rng, shape, may_broadcast);
    let (a, b) = (pick(false)?, pick(true)?);
    let dtype = a.array.dtype();
    let add: fn(f64, f64) -> f64 = |x, y| x + y;
    let ops = [(Op::Add, add), (Op::Subtract, |x, y| x - y), (Op::Maximum, f64::max)];
    let (op, on_host) = rng.choice(ops).unwrap();
    let pairs = || a.values().into_iter().zip(b.broadcast_values(shape));
    let write =
        |values: Vec<f64>| a.places.iter().zip(values).for_each(|(&at, value)| a.memory.borrow_mut()[at] = value);
    let combined: Vec<_> = pairs().map(|(x, y)| on_host(x, y)).collect();
    match rng.u8(0..14) {
        0 => return Some(a),
        1 | 2 => return Some(Twin::fresh(ndgpu::apply(op, [a.array.into(), b.array.into()]).unwrap(), combined)),
        3 => return Some(tame(&a.array * &b.array, pairs().map(|(x, y)| x * y).collect())),
        4 => {
            let sums = a.values().chunks(shape[1]).map(|row| row.iter().sum()).collect();
            return Some(tame(a.array.sum(1).unwrap().astype(dtype).unwrap().reshape(&[-1, 1]).unwrap(), sums));
        }
        5 => {
            let flipped = [shape[1], shape[0]];
            return Some(Twin::fresh(a.array.copy().unwrap().reshape(&flipped).unwrap(), a.values()));
        }
        9 => {
            let (shifts, values) = ([rng.isize(-3..4), rng.isize(-3..4)], a.values());
            let back = |index: &[usize], axis: usize| {
                (index[axis] as isize - shifts[axis]).rem_euclid(shape[axis] as isize) as usize
            };
            let rolled = indices(&shape).map(|index| values[back(&index, 0) * shape[1] + back(&index, 1)]).collect();
            return Some(Twin::fresh(a.array.roll(&shifts, Some(&[0, 1])).unwrap(), rolled));
        }
        10 => {
            let window = |[row, column]: [usize; 2]| {
                let [top, left] = [row, column].map(|start| start as isize);
                let view = a.array.slice(s![top..top + shape[0] as isize - 2, left..left + shape[1] as isize - 2]);
                a.viewed(view.unwrap(), |index| vec![index[0] + row, index[1] + column])
            };
            let taps = [[1, 1], [0, 1], [2, 1], [1, 0], [1, 2]].map(window);
            let difference = |sum: Twin, tap: Twin| {
                let values = sum.values().iter().zip(tap.values()).map(|(x, y)| x - y).collect();
                Twin::fresh(sum.array - tap.array, values)
            };
            return taps.into_iter().reduce(difference);
        }
        11 => {
            // Two results that share a part, which the program keeps too.
            let shared = tame(&a.array * &b.array, pairs().map(|(x, y)| x * y).collect());
            let [first, second] = [1, 2].map(|term| {
                let values = shared.values().iter().zip(a.values()).map(|(x, y)| x + y + f64::from(term)).collect();
                Twin::fresh(&shared.array + &a.array + term, values)
            });
            first.array.eval().unwrap();
            if rng.bool() {
                shared.array.assign(0).unwrap();
                return Some(second);
            }
            return rng.choice([shared, first, second]);
        }
        12 => {
            let round = |x: Twin, _| {
                tame(&x.array + &b.array, x.values().iter().zip(pairs()).map(|(x, (_, y))| x + y).collect())
            };
            return Some((0..4).fold(a.clone(), round));
        }
        13 => {
            let rolled = a.values().chunks(shape[1]).flat_map(|row| [&row[1..], &row[..1]].concat()).collect();
            a.array.assign(a.array.roll(&[-1], Some(&[1])).unwrap()).unwrap();
            write(rolled);
        }
        6 => {
            a.array.update(op, &b.array).unwrap();
            write(combined);
        }
        _ => {
            let scalar = rng.i32(-3..4);
            a.array.assign(&b.array + scalar).unwrap();
            write(pairs().map(|(_, y)| y + f64::from(scalar)).collect());
        }
    }
    None
}

fn run_program(device: &Device, seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let dtype = [DType::F32, DType::I16, DType::F64, DType::I32][seed as usize % 4];
    let mut start = |_| {
        let data: Vec<_> = (0..400).map(|_| rng.i32(-4..5).into()).collect();
        Twin::fresh(upload(device, &data, &[20, 20], dtype), data)
    };
    let mut pool: Vec<_> = (0..2).map(&mut start).collect();
    for _ in 0..16 {
        let made = step(rng, &pool);
        pool.extend(made);
        if pool.len() > 4 {
            pool.remove(rng.usize(0..pool.len()));
        }
    }
    for twin in pool {
        assert_close(&values(&twin.array), &twin.values(), 1e-12, &format!("seed {seed} with {:?}", device.limits()));
    }
}

#[test]
fn programs_agree_with_the_host_fused_unfused_and_split() {
    let options = Device::options();
    for options in [options.clone(), options.cap_limits(shrunk_limits())] {
        // In steps, as for small arrays, as for large ones, and not at all.
        let fusing = options.clone().fusion(true);
        for options in [options.clone(), fusing.clone(), fusing.small_size(0), options.fusion(false)] {
            let device = options.open().unwrap();
            seeds(8).for_each(|seed| run_program(&device, seed));
        }
    }
}

/// A binding is as long as a buffer, as on most cards.
#[test]
fn programs_agree_with_the_host_across_seams() {
    let mut limits = Limits::UNLIMITED;
    limits.max_buffer_size = 1024;
    let device = Device::options().cap_limits(limits).fusion(true).small_size(0).open().unwrap();
    seeds(12).for_each(|seed| run_program(&device, seed));
}
