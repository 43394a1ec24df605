//! Fused steps against a plain loop, whatever number of them the device would choose.

use super::*;
use crate::expr::{Op, Value};
use crate::work::{Kind, Work};
use crate::{DType, Device, Limits};

const SHAPE: [usize; 2] = [75, 48];
const MARGIN: usize = 8;

/// `u' = u[-1,0] + u[0,1] - v[1,-1] + c` and `v' = u`, over a constant `c`.
fn coupled() -> (Formula, Vec<Tap>) {
    let taps = [(0, [-1, 0]), (0, [0, 1]), (1, [1, -1]), (2, [0, 0]), (0, [0, 0])];
    let mut formula = Formula::default();
    let x = [0, 1, 2, 3, 4].map(|number| formula.input(number, DType::I32));
    let mut fold = |sum, (op, tap): (Op, usize)| formula.apply(op, &[Value::Node(sum), x[tap].into()]).unwrap();
    let sum = [(Op::Add, 1), (Op::Subtract, 2), (Op::Add, 3)].into_iter().fold(x[0], &mut fold);
    formula.program.outputs.extend([sum, x[4]]);
    (formula, taps.map(|(field, offset)| Tap { field, offset: offset.as_slice().into() }).into())
}

fn check(device: &Device, steps: usize, keeps_rim: bool, left: usize) {
    let [rows, columns] = SHAPE;
    let within = |at: usize, margin: usize, left: usize| {
        (margin..rows - margin).contains(&(at / columns)) && (left..columns - margin).contains(&(at % columns))
    };
    let start = [3, 5, 7].map(|k| (0..rows * columns).map(|n| (n * n * k % 11) as i32).collect::<Vec<_>>());
    let [mut u, mut v, c] = start.clone();
    for _ in 0..steps {
        let (old_u, old_v) = (u.clone(), v.clone());
        for at in (0..u.len()).filter(|&at| if keeps_rim { within(at, MARGIN, left) } else { within(at, 1, 1) }) {
            (u[at], v[at]) = (old_u[at - columns] + old_u[at + 1] - old_v[at + columns - 1] + c[at], old_u[at]);
        }
    }

    let arrays = [0, 1, 2, 0, 1].map(|field| device.array(&start[field], &SHAPE).unwrap());
    let inner =
        arrays.each_ref().map(|array| array.slice(crate::s![MARGIN..rows - MARGIN, left..columns - MARGIN]).unwrap());
    let (formula, taps) = coupled();
    let problem = Problem { formula: &formula, fields: &crate::array::regions(&inner[..3]).unwrap(), taps: &taps };
    assert!(problem.suits(device) && problem.binds(steps, device));
    let kind =
        Kind::Stencil { formula: &formula, taps: &taps, steps: Steps { count: steps, feeds: &[0, 1], keeps_rim } };
    Work::new(kind, &inner[..3], &inner[3..]).run().unwrap();
    for (field, stepped) in [u, v].iter().enumerate() {
        let expected =
            (0..stepped.len()).map(|at| if within(at, MARGIN, left) { stepped[at] } else { start[field][at] });
        assert!(arrays[3 + field].to_vec::<i32>().unwrap().into_iter().eq(expected), "{steps} steps, {keeps_rim}");
    }
}

#[test]
fn fused_steps_agree_with_a_plain_loop() {
    let mut limits = Limits::UNLIMITED;
    (limits.max_binding_size, limits.max_workgroups, limits.max_loop_iterations) = (4096, 1, 16);
    for device in [crate::default_device().unwrap(), Device::options().cap_limits(limits).open().unwrap()] {
        for (steps, keeps_rim, left) in [(1, false, 9), (2, true, 8), (4, true, 7), (3, false, 5)] {
            check(&device, steps, keeps_rim, left);
        }
    }
}
