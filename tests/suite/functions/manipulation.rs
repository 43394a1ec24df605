//! Moving, joining, repeating and padding.

use fastrand::Rng;
use ndgpu::{DType, ErrorKind, Order, PadMode, broadcast_arrays, concat, stack};

use super::{check, numpy};
use crate::support::*;

#[test]
fn views_match_numpy() {
    let (a, v) = (numpy("a"), numpy("v"));
    check("expand_dims(a, (-1, 1))", a.expand_dims(&[-1, 1]));
    check("a", a.expand_dims(&[0, 2]).unwrap().squeeze(..));
    check("flip(a, (0, -1))", a.flip([0, -1]));
    check("flip(none)", numpy("none").flip(..));
    check("moveaxis(a, (0, 1), (-1, 0))", a.moveaxis(&[0, 1], &[-1, 0]));
    check("a.mT", a.matrix_transpose());
    check("a.ravel('F')", a.ravel(Order::F));
    check("a.ravel('F')", a.flatten(Order::F));
    check("unstack(a, axis=-2)[2]", a.unstack(-2).map(|parts| parts[2].clone()));
    check("broadcast_arrays(a, v)[1]", broadcast_arrays(&[&a, &v]).map(|all| all[1].clone()));
    check("diagonal(a, -1, 2, 0)", a.diagonal(-1, [2, 0]));
    check("diagonal(a, 9)", a.diagonal(9, [0, 1]));
    assert!(a.ravel(Order::C).unwrap().may_share_memory(&a) && !a.flatten(Order::C).unwrap().may_share_memory(&a));
    assert_error(a.squeeze(1), ErrorKind::Shape, &["squeeze", "(2, 3, 4)"]);
    assert_error(a.expand_dims(&[4]), ErrorKind::Axis, &["expand_dims"]);
}

#[test]
fn copies_match_numpy() {
    let (a, m, none, one) = (numpy("a"), numpy("m"), numpy("none"), numpy("one"));
    check("concat([m.T, none, m.T])", concat(&[&m.t(), &none, &m.t()], 0));
    check("concat([a, one], axis=None)", concat(&[&a, &one], None));
    check("stack([m, m[::-1]], -1)", stack(&[&m, &m.flip(0).unwrap()], -1));
    check("stack([one, one])", stack(&[&one, &one], 0));
    check("roll(a, -5)", a.roll(&[-5], None));
    check("roll(a, (1, 6, 1), (1, -1, 1))", a.roll(&[1, 6, 1], Some(&[1, -1, 1])));
    check("roll(none, 2, (0, 1))", none.roll(&[2], Some(&[0, 1])));
    check("one", one.roll(&[2], None));
    check("tile(m, (2, 1, 2))", m.tile(&[2, 1, 2]));
    check("tile(a, 0)", a.tile(&[0]));
    check("repeat(a, 2, -2)", a.repeat(2, -2));
    check("repeat(m.T, 3)", m.t().repeat(3, None));
    check("diff(a, 2, 1)", a.diff(2, 1));
    check("diff(a, 9)", a.diff(usize::MAX, -1));
    check("diff(a > 0)", numpy("a > 0").diff(1, -1));
    check("diff(m, 1, 0, one, m)", m.diff_between(1, 0, Some(&one), Some(&m)));
    assert_error(concat(&[&m, &none], 0), ErrorKind::Shape, &["concat", "(3, 4)", "(0, 3)"]);
    assert_error(stack(&[], 0), ErrorKind::Value, &["stack"]);
    assert_error(m.tile(&[usize::MAX]), ErrorKind::Limit, &["tile"]);
}

#[test]
fn more_arrays_than_bindings_can_be_stacked() {
    let (device, expected) = (shrunk_device(), (0..40).map(f64::from).collect::<Vec<_>>());
    let parts: Vec<_> = expected.iter().map(|&k| upload(&device, &[k; 3], &[3], DType::U8)).collect();
    let stacked = stack(&parts.iter().collect::<Vec<_>>(), 0).unwrap();
    assert_eq!(values(&stacked.unstack(1).unwrap()[0]), expected);
}

#[test]
fn padding_matches_numpy() {
    let (m, none) = (numpy("m"), numpy("none"));
    check("pad(m, ((1, 0), (2, 3)), constant_values=7)", m.pad(&[(1, 0), (2, 3)], PadMode::Constant(7.into())));
    check("pad(m, (1, 2), 'edge')", m.pad(&[(1, 2)], PadMode::Edge));
    check("pad(m, ((7, 1), (0, 9)), 'wrap')", m.pad(&[(7, 1), (0, 9)], PadMode::Wrap));
    check("pad(m, ((7, 1), (0, 9)), 'reflect')", m.pad(&[(7, 1), (0, 9)], PadMode::Reflect));
    check("pad(m, ((7, 1), (0, 9)), 'symmetric')", m.pad(&[(7, 1), (0, 9)], PadMode::Symmetric));
    check("pad(none, 1)", none.pad(&[(1, 1)], PadMode::Constant(0.into())));
    assert_error(none.pad(&[(1, 1)], PadMode::Edge), ErrorKind::Value, &["pad", "axis 0"]);
}

#[test]
fn padding_of_any_view_agrees_with_index_arithmetic() {
    for (device, seed) in both_devices().iter().flat_map(|device| seeds(8).map(move |seed| (device, seed))) {
        let rng = &mut Rng::with_seed(seed);
        let shape = [rng.usize(1..4), rng.usize(1..40)];
        let widths = shape.map(|extent| (rng.usize(0..4 * extent), rng.usize(0..4 * extent)));
        let mode = [PadMode::Edge, PadMode::Wrap, PadMode::Reflect, PadMode::Symmetric][seed as usize % 4];
        let dtype = rng.choice([DType::F32, DType::I8]).unwrap();
        let sample = Sample::new(rng, device, &shape, dtype);
        let source = |axis: usize, index: usize| {
            let (i, n) = (index as isize - widths[axis].0 as isize, shape[axis] as isize);
            (match mode {
                PadMode::Wrap => i.rem_euclid(n),
                PadMode::Reflect if n > 1 => i.rem_euclid(2 * n - 2).min((-i).rem_euclid(2 * n - 2)),
                PadMode::Symmetric => i.rem_euclid(2 * n).min((-1 - i).rem_euclid(2 * n)),
                _ => i.clamp(0, n - 1),
            }) as usize
        };
        let (padded, held) = (sample.view.pad(&widths, mode).unwrap(), sample.values());
        let expected: Vec<_> =
            indices(padded.shape()).map(|i| held[source(0, i[0]) * shape[1] + source(1, i[1])]).collect();
        assert_close(&values(&padded), &expected, 0.0, &format!("seed {seed}"));
    }
}
