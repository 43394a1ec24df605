//! Boundary modes, for kernels and steppers.

use fastrand::Rng;
use ndgpu::ErrorKind;
use ndgpu::stencil::{Boundary, Mode, create_kernel_with, create_stepper};

use super::*;

fn modes() -> [Mode; 6] {
    [Mode::Interior, Mode::Constant(3.into()), Mode::Nearest, Mode::Wrap, Mode::Reflect, Mode::Mirror]
}

/// A weighted sum of two fields, and the boundary that it runs under.
struct Case {
    shape: Vec<usize>,
    terms: Vec<(usize, Vec<isize>, i32)>,
    sides: Vec<(Mode, Mode)>,
}

/// Where one ends up by walking out from the array and turning as `mode` says.
fn walk(mode: Mode, mut place: isize, length: isize) -> isize {
    while !(0..length).contains(&place) {
        let (edge, outwards) = if place < 0 { (0, -1) } else { (length - 1, 1) };
        place = match mode {
            Mode::Wrap => place - outwards * length,
            Mode::Reflect => 2 * edge + outwards - place,
            Mode::Mirror if length > 1 => 2 * edge - place,
            _ => edge,
        };
    }
    place
}

impl Case {
    /// Six seeds in eight have one mode throughout, and the others mix them.
    fn new(rng: &mut Rng, seed: u64, max_radius: isize) -> Self {
        let rank = 1 + seed as usize / 8 % 4;
        let extents: &[usize] = [&[2, 19, 700][..], &[1, 3, 41, 60, 72], &[2, 7, 12], &[1, 3, 6]][rank - 1];
        let shape: Vec<_> = (0..rank).map(|_| *rng.choice(extents).unwrap()).collect();
        let mut mode = || modes().get(seed as usize % 8).copied().unwrap_or_else(|| rng.choice(modes()).unwrap());
        let sides: Vec<_> = (0..rank).map(|_| (mode(), mode())).collect();
        let radius = |axis: usize| match sides[axis] {
            (Mode::Interior, _) | (_, Mode::Interior) => max_radius.min((shape[axis] as isize - 1) / 2),
            _ => max_radius,
        };
        let term = |number: usize| {
            let offset = (0..rank).map(|axis| rng.isize(-radius(axis)..=radius(axis))).collect();
            (usize::from(number == 2), offset, rng.choice([1, -1, 2]).unwrap())
        };
        Self { terms: (0..4).map(term).collect(), shape, sides }
    }

    fn describe(&self, fields: [&Array; 2]) -> Description {
        self.terms.iter().map(|(field, offset, factor)| at(fields[*field], offset) * *factor).sum()
    }

    fn read(&self, field: &[f64], centre: &[usize], offset: &[isize]) -> Option<f64> {
        let (mut cell, mut constant) = (Vec::new(), None);
        for (axis, &length) in self.shape.iter().enumerate() {
            let place = centre[axis] as isize + offset[axis];
            let mode = if place < 0 { self.sides[axis].0 } else { self.sides[axis].1 };
            match mode {
                _ if (0..length as isize).contains(&place) => {}
                Mode::Interior => return None,
                Mode::Constant(value) => constant = Some(value.to_complex().re),
                _ => {}
            }
            cell.push(walk(mode, place, length as isize) as usize);
        }
        constant.or(Some(field[flat_index(&cell, &self.shape)]))
    }

    fn apply(&self, fields: [&[f64]; 2], unwritten: &[f64]) -> Vec<f64> {
        let cell = |(centre, old): (Vec<usize>, &f64)| {
            let term = |(field, offset, factor): &(usize, Vec<isize>, i32)| {
                Some(f64::from(*factor) * self.read(fields[*field], &centre, offset)?)
            };
            self.terms.iter().map(term).sum::<Option<f64>>().unwrap_or(*old)
        };
        indices(&self.shape).zip(unwritten).map(cell).collect()
    }

    fn context(&self, seed: u64) -> String {
        format!("seed {seed}: {:?} {:?} {:?}", self.shape, self.terms, self.sides)
    }
}

#[test]
fn modes_mean_what_they_do_in_scipy() {
    // From scipy.ndimage.correlate1d([1, 2, 3], w, mode=..., cval=3), where w is 100 at -4 and 1 at +7.
    let expected = [[303, 303, 303], [103, 103, 103], [302, 103, 201], [302, 303, 203], [102, 201, 302]];
    let x = vector(&[1f32, 2.0, 3.0]);
    for (mode, expected) in modes()[1..].iter().zip(expected) {
        let kernel = create_kernel_with(&(at(&x, &[-4]) * 100 + at(&x, &[7])), None, *mode).unwrap();
        assert_eq!(values(&kernel.execute().unwrap()), floats(expected), "{mode:?}");
    }
}

#[test]
fn kernels_agree_with_plain_loops() {
    for (device, seed) in both_devices().iter().flat_map(|device| seeds(32).map(move |seed| (device, seed))) {
        let rng = &mut Rng::with_seed(seed);
        let case = Case::new(rng, seed, [5, 2, 3, 1][seed as usize / 8 % 4]);
        let dtype = if seed % 11 == 4 { DType::I16 } else { DType::F32 };
        let [first, second, other] = [0; 3].map(|_| Sample::new(rng, device, &case.shape, dtype));
        let output = if seed % 5 == 0 { &first } else { &other };
        let description = case.describe([&first.view, &second.view]);
        create_kernel_with(&description, Some(&at(&output.view, &[])), case.sides.as_slice())
            .unwrap()
            .execute()
            .unwrap();
        output.assert_holds(&case.apply([&first.values(), &second.values()], &output.values()), &case.context(seed));
    }
}

/// Such a grid is computed in place, and only its rim is copied.
#[test]
fn a_large_grid_has_the_same_rim() {
    for seed in 0..8 {
        let rng = &mut Rng::with_seed(seed);
        let mut case = Case::new(rng, 8 + seed, 0);
        case.shape = vec![41, 36];
        case.terms = vec![(0, vec![-2, 1], 1), (0, vec![1, -1], 2), (1, vec![0, 2], -1)];
        let [first, second, output] = [0; 3].map(|_| Sample::new(rng, &shrunk_device(), &case.shape, DType::F32));
        let description = case.describe([&first.view, &second.view]);
        create_kernel_with(&description, Some(&at(&output.view, &[])), case.sides.as_slice())
            .unwrap()
            .execute()
            .unwrap();
        output.assert_holds(&case.apply([&first.values(), &second.values()], &output.values()), &case.context(seed));
    }
}

#[test]
fn steppers_agree_with_plain_loops() {
    for (device, seed) in both_devices().iter().flat_map(|device| seeds(32).map(move |seed| (device, seed))) {
        let rng = &mut Rng::with_seed(seed + 1000);
        let case = Case::new(rng, seed, [3, 1, 1, 1][seed as usize / 8 % 4]);
        let [u, fixed] = [0; 2].map(|_| Sample::new(rng, device, &case.shape, DType::F32));
        let d = create_descriptor(&u.view).unwrap();
        let mut stepper = create_stepper([(&d, case.describe([&u.view, &fixed.view]))], case.sides.as_slice()).unwrap();
        // Fused shaders are slow to compile, so a sample of the cases takes them.
        stepper.set_fusion(is_full_run() || [0, 3, 9, 11, 16].contains(&seed));
        let mut expected = u.values();
        // Seven steps of whole numbers are still exact.
        for steps in [5, 2] {
            stepper.run(steps).unwrap();
            (0..steps).for_each(|_| expected = case.apply([&expected, &fixed.values()], &expected));
            u.assert_holds(&expected, &case.context(seed));
        }
    }
}

#[test]
fn boundaries_are_read_from_text() {
    let (one, minus) = (Mode::Constant(1.into()), Mode::Constant((-0.5).into()));
    assert_eq!("Wrap".parse::<Boundary>().unwrap(), Mode::Wrap.into());
    assert_eq!(Boundary::parse("constant, mirror", 1).unwrap(), [one, Mode::Mirror].into());
    assert_eq!("constant=-1/2:nearest".parse::<Boundary>().unwrap(), [(minus, Mode::Nearest)].into());
    assert_error("periodic".parse::<Boundary>(), ErrorKind::Value, &["`periodic`", "wrap"]);
    assert_error("constant=x".parse::<Boundary>(), ErrorKind::Value, &["`x`", "number"]);

    let kernel = |boundary: Boundary| create_kernel_with(&at(&vector(&[1u8, 2]), &[1]), None, boundary);
    assert_error(kernel([Mode::Wrap; 2].into()), ErrorKind::Shape, &["2 axes", "rank is 1"]);
}
