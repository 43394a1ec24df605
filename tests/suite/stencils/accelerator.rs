//! The worked examples and the rules of NLCPy's stencil accelerator.

use ndgpu::stencil::{Mode, batch_run, convert_optimized_array, create_optimized_array, empty_description};
use ndgpu::{Complex64, ErrorKind, s};

use super::*;

#[test]
fn three_points_on_a_ramp() {
    let x = ramp(&[10]);
    let sum = at(&x, &[-1]) + at(&x, &[0]) + at(&x, &[1]);
    let to = |offset: isize| at(&device().zeros(&[10], DType::F32).unwrap(), &[offset]);
    assert_eq!(run(&sum, None), floats([0, 3, 6, 9, 12, 15, 18, 21, 24, 0]));
    assert_eq!(run(&sum, Some(&to(-1))), floats([3, 6, 9, 12, 15, 18, 21, 24, 0, 0]));
    assert_eq!(run(&sum, Some(&to(1))), floats([0, 0, 3, 6, 9, 12, 15, 18, 21, 24]));
    assert_error(create_kernel(&sum, Some(&to(-2))), ErrorKind::Index, &["offset -2"]);
    assert_eq!(run(&(0.5 * at(&x, &[-1]) - 1.5 * at(&x, &[1])), None), floats([0, -3, -4, -5, -6, -7, -8, -9, -10, 0]));
    assert_eq!(run(&(&sum - &sum), None), [0.0; 10]);
}

#[test]
fn inputs_of_different_shapes_are_cropped() {
    let (x, y) = (ramp(&[5, 5]), ramp(&[4, 6]));
    let cross = |array: &Array| at(array, &[-1]) + at(array, &[1]) + at(array, &[0, -1]) + at(array, &[0, 1]);
    let expected = floats([0, 0, 0, 0, 0, 0, 52, 60, 68, 0, 0, 96, 104, 112, 0, 0, 0, 0, 0, 0]);
    assert_eq!(run(&(cross(&x) + cross(&y)), None), expected);
}

#[test]
fn device_scalars_are_read_at_each_run() {
    let (x, c) = (ramp(&[10]), vector(&[0.5f32, 1.5]));
    let [c0, c1] = [0, 1].map(|place| c.slice(s![place]).unwrap());
    let kernel = |c0: &Array, c1: &Array| create_kernel(&(at(&x, &[-1]) * c0 - at(&x, &[1]) * c1), None).unwrap();
    let (live, frozen) = (kernel(&c0, &c1), kernel(&(1.0 * &c0), &(1.0 * &c1)));
    let before = floats([0, -3, -4, -5, -6, -7, -8, -9, -10, 0]);
    assert_eq!(values(&live.execute().unwrap()), before);
    c.assign(&c * 2).unwrap();
    assert_eq!(values(&live.execute().unwrap()), floats([0, -6, -8, -10, -12, -14, -16, -18, -20, 0]));
    assert_eq!(values(&frozen.execute().unwrap()), before);
    assert_eq!(run(&(at(&x, &[0]) * &c.slice(s![NewAxis, ..1]).unwrap()), None), values(&x));
}

#[test]
fn a_coefficient_array_has_a_weight_for_each_computed_cell() {
    let (x, c) = (ramp(&[10]), ramp(&[10]));
    let kernel = create_kernel(&(at(&x, &[0]) * &c), None).unwrap();
    assert_eq!(values(&kernel.execute().unwrap()), floats([0, 1, 4, 9, 16, 25, 36, 49, 64, 81]));
    c.assign(&c * 10).unwrap();
    assert_eq!(values(&kernel.execute().unwrap()), floats([0, 10, 40, 90, 160, 250, 360, 490, 640, 810]));
    // Its first element belongs to the first centre, whatever the term's offset.
    assert_eq!(run(&(at(&x, &[-2]) + at(&x, &[1]) * &ramp(&[7])), None), floats([0, 0, 0, 5, 12, 21, 32, 45, 60, 0]));

    let grid = ramp(&[5, 6]);
    let cross = at(&grid, &[-1]) + at(&grid, &[1]) + at(&grid, &[0, -1]) + at(&grid, &[0, 1]) + at(&grid, &[]);
    assert_eq!(run(&(&cross * &ramp(&[3, 4])), None)[7..11], floats([0, 40, 90, 150]));
    for wrong in [[3, 6], [5, 4]] {
        assert_error(create_kernel(&(&cross * &ramp(&wrong)), None), ErrorKind::Shape, &["coefficient", "(3, 4)"]);
    }
    assert_error(cross.multiply(&ramp(&[12])), ErrorKind::Shape, &["rank"]);
    assert_error(cross.multiply(&ramp(&[3, 4]).astype(DType::F64).unwrap()), ErrorKind::DType, &["float64"]);
}

#[test]
fn sums_grow_from_an_empty_description() {
    let x = ramp(&[30]);
    let sum = (-10..=0).fold(empty_description(), |sum, offset| sum + at(&x, &[offset]));
    assert_eq!(run(&sum, None), (0..30).map(|n| if n < 10 { 0.0 } else { f64::from(11 * n - 55) }).collect::<Vec<_>>());
    assert_eq!(run(&(empty_description() * 3 - at(&x, &[0])), None)[..3], floats([0, -1, -2]));
    assert_error(create_kernel(&empty_description(), None), ErrorKind::Value, &["no terms"]);

    let grid = ramp(&[5, 5]);
    let square = (0..9).map(|cell| at(&grid, &[cell / 3 - 1, cell % 3 - 1])).sum();
    let expected = [0, 0, 0, 0, 0, 0, 54, 63, 72, 0, 0, 99, 108, 117, 0, 0, 144, 153, 162, 0, 0, 0, 0, 0, 0];
    assert_eq!(run(&square, None), floats(expected));
}

#[test]
fn margins_are_shared_between_arrays() {
    let (x, y) = (ramp(&[5]), vector(&[5f32, 4.0, 3.0, 2.0, 1.0]));
    assert_eq!(run(&(at(&x, &[-1]) + at(&y, &[1])), None), floats([0, 3, 3, 3, 0]));
    assert_eq!(at(&ramp(&[10]), &[2]).computation_shape(Mode::Interior).unwrap(), [8]);
}

#[test]
fn real_and_imaginary_views_are_fields() {
    let z = vector(&(0..10).map(|k| Complex64::new(k.into(), (10 - k).into())).collect::<Vec<_>>());
    let out = device().zeros(&[10], DType::C128).unwrap();
    for (from, to) in [(z.real(), out.real()), (z.imag().unwrap(), out.imag().unwrap())] {
        run(&(at(&from, &[-1]) + at(&from, &[1])), Some(&at(&to, &[0])));
    }
    let inner = (1..9).map(|k| Complex64::new((2 * k).into(), (20 - 2 * k).into()));
    let expected: Vec<_> = [Complex64::ZERO].into_iter().chain(inner).chain([Complex64::ZERO]).collect();
    assert_eq!(out.to_vec::<Complex64>().unwrap(), expected);
}

#[test]
fn colons_and_an_ellipsis_are_zeros() {
    let d = create_descriptor(&ramp(&[5; 4])).unwrap();
    let size = |index: &[ndgpu::Index]| d.index(index).unwrap().computation_shape(Mode::Interior).unwrap();
    assert_eq!(size(&s![Ellipsis]), [5, 5, 5, 5]);
    assert_eq!(size(&s![Ellipsis, 1]), [5, 5, 5, 4]);
    assert_eq!(size(&s![Ellipsis, 1, ..]), [5, 5, 4, 5]);
    assert_eq!(size(&s![.., 1, Ellipsis]), [5, 4, 5, 5]);
    assert_eq!(size(&s![1]), [4, 5, 5, 5]);
    assert_error(d.index(s![1..3]), ErrorKind::Index, &["whole numbers"]);
    assert_error(d.index(s![0, 0, Ellipsis, 0, 0, 0]), ErrorKind::Index, &["too many"]);
    assert_error(d.index(s![Ellipsis, 1, Ellipsis]), ErrorKind::Value, &["one ellipsis"]);
}

#[test]
fn descriptions_print() {
    let (x, y) = (ramp(&[10]), ramp(&[9]));
    let expected = "stencil description\n  in_0[0, 0, 0, -1] +\n  in_0[0, 0, 0, 0] +\n  in_0[0, 0, 0, 1]\n\n\
                    assigned arrays\n  in_0: shape=(10,), dtype=float32 array\n\n\
                    computation size\n  nx = 8, ny = 1, nz = 1, nw = 1";
    assert_eq!((at(&x, &[-1]) + at(&x, &[0]) + at(&x, &[1])).to_string(), expected);
    assert_eq!(create_descriptor(&x).unwrap().to_string(), "assigned array : 1-dim (10,)");

    let weighted = (at(&y, &[1]) * &vector(&[3f32]) + at(&x, &[0]) - at(&y, &[-1])) / 2;
    let terms = "  factor(0.5)*coef([3.])*in_0[0, 0, 0, 1] +\n  factor(-0.5)*in_0[0, 0, 0, -1] +\n  factor(0.5)*in_1[0, 0, 0, 0]\n";
    assert!(weighted.to_string().contains(terms), "{weighted}");
    let product = (at(&x, &[1]) * at(&y, &[0])).sin().unwrap();
    assert!(product.to_string().contains("  sin(in_0[0, 0, 0, 1] * in_1[0, 0, 0, 0])\n"), "{product}");
    let doubled = (0..60).fold(at(&x, &[0]), |sum, _| &sum + &sum);
    assert!(doubled.to_string().len() < 2000);
}

#[test]
fn a_batch_cycles_through_its_kernels() {
    let (a, b) = (ramp(&[4]), ramp(&[4]));
    let there = create_kernel(&(at(&a, &[0]) * 2), Some(&at(&b, &[0]))).unwrap();
    let back = create_kernel(&(at(&b, &[0]) + 1), Some(&at(&a, &[0]))).unwrap();
    assert!(batch_run(&[&there, &back], 3).unwrap().may_share_memory(&b));
    assert_eq!((values(&a), values(&b)), (floats([1, 3, 5, 7]).into(), floats([2, 6, 10, 14]).into()));
    assert_error(batch_run(&[], 3), ErrorKind::Value, &["no output"]);
    back.destroy().unwrap();
    assert_error(batch_run(&[&there, &back], 2), ErrorKind::Destroyed, &["batch_run"]);
}

#[test]
fn optimized_arrays_have_padded_rows() {
    let strides = |shape: &[usize], dtype| create_optimized_array(&device(), shape, dtype).unwrap().byte_strides();
    assert_eq!(strides(&[3, 1000], DType::F64), [8064, 8]);
    assert_eq!(strides(&[2, 3, 5], DType::F32), [96, 32, 4]);
    assert_eq!(values(&create_optimized_array(&device(), &[2, 3], DType::F32).unwrap()), [0.0; 6]);
    assert_error(create_optimized_array(&device(), &[0], DType::F32), ErrorKind::Shape, &["(0,)"]);
    assert_error(create_optimized_array(&device(), &[1; 5], DType::F32), ErrorKind::Shape, &["1 to 4"]);

    let x = ramp(&[3, 2]).t();
    let copy = convert_optimized_array(&x, None).unwrap();
    assert_eq!((copy.dtype(), copy.strides(), values(&copy)), (DType::F32, &[4, 1][..], values(&x)));
    assert!(!copy.may_share_memory(&x));
    assert_eq!(convert_optimized_array(&vector(&[1, 2]), None).unwrap().dtype(), DType::F64);
}
