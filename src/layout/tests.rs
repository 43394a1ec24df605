//! Seeded properties, checked against plain enumeration of every element.

use std::collections::HashSet;

use fastrand::Rng;

use super::*;

fn offsets(layout: &Layout) -> Vec<isize> {
    let axes = layout.shape.iter().zip(&layout.strides);
    axes.fold(vec![layout.offset], |outer, (&extent, &stride)| {
        outer.iter().flat_map(|at| (0..extent as isize).map(move |i| at + i * stride)).collect()
    })
}

fn random_shape(rng: &mut Rng) -> Dims {
    (0..rng.usize(0..5)).map(|_| rng.usize(1..7)).collect()
}

fn random_factors(rng: &mut Rng, mut size: usize) -> Dims {
    let mut shape = Dims::new();
    while size > 1 && shape.len() < 6 {
        let factor = rng.choice((1..=size).filter(|&f| size.is_multiple_of(f)).collect::<Vec<_>>()).unwrap();
        shape.push(factor);
        size /= factor;
    }
    shape.push(size);
    shape
}

fn random_view(rng: &mut Rng, base: &Layout) -> Layout {
    let item = |&extent: &usize| match rng.usize(0..4) {
        0 => Index::At(rng.isize(0..extent as isize)),
        1 => Index::from(..),
        _ => Slice::from(rng.usize(0..extent)..).step_by(rng.choice([1, 1, 2, -1, -3]).unwrap()).into(),
    };
    let view = base.index(&base.shape.iter().map(item).collect::<Vec<_>>()).unwrap();
    let mut axes = Order::C.axes(view.rank());
    rng.shuffle(&mut axes);
    view.select_axes(&axes)
}

#[test]
fn slices_have_pythons_meaning() {
    let take = |items: [Index; 1]| offsets(&Layout::contiguous(&[6], Order::C).index(&items).unwrap());
    assert_eq!(take(crate::s![5..1;-2]), [5, 3]);
    assert_eq!(take(crate::s![..;-1]), [5, 4, 3, 2, 1, 0]);
    assert_eq!(take(crate::s![-100..-4]), [0, 1]);
    assert_eq!(take(crate::s![100..;-4]), [5, 1]);
    assert_eq!(take(crate::s![..-100;-3]), [5, 2]);
    assert_eq!(take(crate::s![4..2]), [0; 0]);
    assert_eq!(take(crate::s![..;isize::MIN]), [5]);
    assert_eq!(take(crate::s![-1]), [5]);
}

#[test]
fn runs_merges_and_reshapes_keep_the_elements_in_order() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..3000 {
        let base = Layout::contiguous(&random_shape(rng), Order::C);
        let view = random_view(rng, &base);
        let mut visited = Vec::new();
        view.for_each_run(|at, length| visited.extend((at..at + length).map(|at| at as isize)));
        assert_eq!(visited, offsets(&view), "{view:?}");
        let shape = random_factors(rng, view.size());
        match view.reshape(&shape) {
            Some(reshaped) => assert_eq!(offsets(&reshaped), offsets(&view), "{view:?} as {shape:?}"),
            None => assert!(!view.is_contiguous(Order::C)),
        }
    }
}

#[test]
fn overlap_is_never_missed() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..20_000 {
        let base = Layout::contiguous(&random_shape(rng), Order::C);
        let (a, b) = (random_view(rng, &base), random_view(rng, &base));
        let seen: HashSet<_> = offsets(&a).into_iter().collect();
        assert!(a.may_overlap(&b) || !offsets(&b).iter().any(|at| seen.contains(at)), "{a:?} {b:?}");
        assert!(!a.may_overlap_itself());
    }
    let matrix = Layout::contiguous(&[5, 6], Order::C);
    let part = |items: [Index; 2]| matrix.index(&items).unwrap();
    assert!(!part(crate::s![.., ..3]).may_overlap(&part(crate::s![.., 3..])));
    assert!(!part(crate::s![.., ..;2]).may_overlap(&part(crate::s![.., 1..;2])));
}

#[test]
fn a_composed_view_reads_what_the_evaluated_array_would_hold() {
    let rng = &mut Rng::with_seed(3);
    let mut composed = 0;
    for _ in 0..3000 {
        let base = Layout::contiguous(&random_shape(rng), Order::F);
        let source = random_view(rng, &base);
        let shape = if rng.bool() { source.shape.clone() } else { random_factors(rng, source.size()) };
        let view = random_view(rng, &Layout::contiguous(&shape, Order::C));
        if let Some(through) = compose(&view, vec![source.clone()]) {
            let held = offsets(&source);
            let expected: Vec<_> = offsets(&view).iter().map(|&at| held[at as usize]).collect();
            assert_eq!(offsets(&through[0]), expected, "{view:?} of {source:?}");
            composed += 1;
        } else {
            assert_ne!(shape, source.shape, "plain slices and transposes always compose");
        }
    }
    assert!(composed > 2000);
}

#[test]
fn pieces_fit_and_tile_the_box_once() {
    let rng = &mut Rng::with_seed(4);
    for _ in 0..500 {
        let extents: Dims = (0..rng.usize(1..4)).map(|_| rng.usize(1..40)).collect();
        let mut granules: Dims = smallvec![1; extents.len()];
        granules[0] = 4;
        let (whole, operand) = (Layout::contiguous(&extents, Order::C), Layout::contiguous(&extents, Order::F));
        let footprints = [Footprint { strides: &operand.strides, max_span: rng.isize(3..500) }];
        let most = rng.usize(4..300);
        let split = SplitBox { extents: &extents, granules: &granules, parallel_rank: extents.len() };
        let excess = |piece: &[usize]| (piece.iter().product::<usize>() > most).then_some(Excess::Workgroups);
        let size = split.fit(&footprints, &excess).unwrap();
        let mut visited = Vec::new();
        for Piece { origin, extents } in split.pieces(&size) {
            assert!(footprints[0].fits(&extents) && excess(&extents).is_none() && origin[0] % 4 == 0);
            let part = (0..whole.rank()).fold(whole.clone(), |part, a| part.narrow(a, origin[a], extents[a]));
            visited.extend(offsets(&part));
        }
        visited.sort_unstable();
        assert_eq!(visited, offsets(&whole));
    }
}
