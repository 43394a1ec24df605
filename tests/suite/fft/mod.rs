//! Fourier transforms. Each length takes shaders of its own, so the default run has one for each path.

mod reference;
mod tables;

use fastrand::Rng;
use ndgpu::fft::{self, Norm};
use ndgpu::{Array, Complex32, DType, Device, ErrorKind, Order, s};
use reference::*;

use crate::support::*;

/// The lengths of a default run, and in a full run the others too.
fn lengths(sample: &[usize], others: impl IntoIterator<Item = usize>) -> Vec<usize> {
    sample.iter().copied().chain(others.into_iter().filter(|_| is_full_run())).collect()
}

fn check_each(device: &Device, functions: &[Function], lengths: &[usize], real: DType) {
    for &n in lengths {
        functions.iter().for_each(|&function| Call::new(function, n).check_noise(device, 3, real));
    }
}

#[test]
fn complex_transforms_of_any_length() {
    let smooth = lengths(&[1, 2, 8, 7 * 13, 1024, 9 * 1024], (3..=130).chain([31 * 31, 1000, 1 << 12, 1 << 17, 30030]));
    check_each(&device(), &[Fft, Ifft], &smooth, DType::F32);
    check_each(&device(), &[Fft, Ifft], &lengths(&[37, 4099], [2 * 101, 1009, 65537]), DType::F32);
}

#[test]
fn real_transforms_of_any_length() {
    // Even and odd, in one pass and in several, and with a large prime factor.
    let lengths = lengths(&[1, 2, 16, 7 * 13, 2 * 37, 37, 9 * 9 * 9 * 9], (3..=70).chain([1000, 1 << 14, 4099, 8198]));
    check_each(&device(), &[Rfft, Irfft], &lengths, DType::F32);
    check_each(&device(), &[Hfft, Ihfft], &[16, 7 * 13], DType::F32);
}

#[test]
fn large_arrays_take_large_butterflies() {
    for n in lengths(&[80], [64, 1000, 2048, 4096, 8192, 63 * 63, 10_007]) {
        for function in [Fft, Rfft, Irfft] {
            Call::new(function, n).check_noise(&device(), 1_100_000 / n, DType::F32);
        }
    }
}

#[test]
fn double_precision() {
    check_each(&device(), &[Fft, Ifft], &lengths(&[120, 37], (1..=40).chain([1000, 4099, 1 << 16])), DType::F64);
    check_each(&device(), &[Rfft, Irfft], &lengths(&[240, 45], (1..=40).chain([74, 6561, 8198])), DType::F64);
}

#[test]
fn columns_are_transformed_in_place_of_rows() {
    for n in lengths(&[8, 37, 2048], [60, 1000, 1024, 2187, 4099]) {
        let functions: &[_] = if n == 8 || is_full_run() { &[Fft, Rfft, Irfft] } else { &[Fft] };
        for &function in functions {
            Call { axis: 0, ..Call::new(function, n) }.check_noise(&device(), 11, DType::F32);
        }
    }
}

#[test]
fn lines_may_be_longer_than_a_binding() {
    let device = shrunk_device();
    // A binding holds 128 points. 131 is a prime, and so is 67, whose convolution is too long.
    check_each(&device, &[Fft, Ifft], &lengths(&[256, 67], [128, 131, 2 * 131, 1000, 20_000]), DType::F32);
    check_each(&device, &[Rfft, Irfft], &lengths(&[512, 81 * 9], [67, 254, 256, 258, 524]), DType::F32);
    for function in [Fft, Rfft, Irfft] {
        Call { axis: 0, ..Call::new(function, 512) }.check_noise(&device, 2, DType::F32);
    }
    if is_full_run() {
        check_each(&device, &[Fft, Ifft, Rfft, Irfft], &[5, 37, 64, 126, 128, 243, 5000], DType::F64);
    }
}

#[test]
fn any_strides_with_cutting_padding_and_each_norm() {
    for device in both_devices() {
        for seed in seeds(12) {
            let mut rng = Rng::with_seed(seed);
            let shape: Vec<_> = (0..rng.usize(1..=3)).map(|_| rng.usize(1..=11)).collect();
            let call = Call {
                function: rng.choice([Fft, Ifft, Rfft, Irfft, Hfft, Ihfft]).unwrap(),
                n: rng.choice(lengths(&[8], [3, 6])).unwrap(),
                axis: rng.usize(0..shape.len()),
                norm: rng.choice([Norm::Backward, Norm::Ortho, Norm::Forward]).unwrap(),
            };
            let dtype = if rng.usize(0..4) == 0 { DType::F32 } else { call.input_dtype(DType::F32) };
            let sample = Sample::new(&mut rng, &device, &shape, dtype);
            if dtype.is_complex() {
                sample.view.imag().unwrap().assign(noise(&mut rng, &device, &shape, DType::F32)).unwrap();
            }
            call.check(&sample.view);
        }
    }
}

#[test]
fn several_axes_are_one_after_another() {
    let (x, norm) = (noise(&mut Rng::with_seed(0), &device(), &[8, 5, 16], DType::F32), Norm::Ortho);
    let same = |a: ndgpu::Result<Array>, b: &Array| assert_eq!(complex_values(&a.unwrap()), complex_values(b));
    let half = fft::fft(&fft::rfft(&x, None, 2, norm).unwrap(), None, 0, norm).unwrap();
    same(fft::rfftn(&x, None, Some(&[0, -1]), norm), &half);
    same(fft::rfft2(&x.swapaxes(0, 1).unwrap(), Some(&[-1, 16]), norm), &half.swapaxes(0, 1).unwrap());
    let back = fft::irfftn(&half, None, Some(&[0, 2]), norm).unwrap();
    assert_close(&values(&back), &values(&x), 1e-6, "irfftn");
    let twice = fft::fft(&fft::fft(&half, 8, 0, norm).unwrap(), 2, 0, norm).unwrap();
    same(fft::fftn(&half, Some(&[2, 8]), Some(&[0, 0]), norm), &twice);
    same(fft::fftn(&x, None, Some(&[]), norm), &x);
}

#[test]
fn a_nan_stays_in_its_line() {
    let x = noise(&mut Rng::with_seed(0), &device(), &[3, 7 * 13], DType::F32);
    x.slice(s![1, 5]).unwrap().assign(f64::NAN).unwrap();
    let terms = complex_values(&fft::rfft(&x, None, 1, Norm::Backward).unwrap());
    assert!(terms.chunks(46).enumerate().all(|(row, terms)| terms.iter().all(|z| z.is_nan() == (row == 1))));
}

#[test]
fn exact_results_have_no_negative_zeros() {
    let ones = device().array(&[Complex32::ONE; 8], &[8]).unwrap();
    let impulse = fft::ifft(&ones, None, 0, Norm::Backward).unwrap().to_bytes(Order::C).unwrap();
    assert_eq!(impulse, [&1f32.to_le_bytes()[..], &[0; 60]].concat());
}

#[test]
fn empty_input_and_dtypes_follow_numpy() {
    use DType::*;
    let norm = Norm::Backward;
    for (dtype, complex, real) in
        [(Bool, C128, F64), (I8, C128, F64), (F16, C64, F16), (F32, C64, F32), (C64, C64, F32)]
    {
        let none = device().zeros(&[0, 5], dtype).unwrap();
        let results = [fft::fft(&none, None, 1, norm).unwrap(), fft::irfft(&none, None, 1, norm).unwrap()];
        assert_eq!(results.each_ref().map(Array::dtype), [complex, real]);
        assert_eq!(results.each_ref().map(Array::shape), [[0, 5], [0, 8]]);
        assert_eq!(complex_values(&fft::ifft(&none, 2, 0, norm).unwrap()), [0.0.into(); 10]);
    }
}

#[test]
fn bad_arguments_are_named() {
    let (x, norm) = (device().zeros(&[2, 1], DType::C64).unwrap(), Norm::Backward);
    assert_error(fft::fft(&x, 0, 0, norm), ErrorKind::Value, &["fft: ", "at least 1 point"]);
    assert_error(fft::irfft(&x, None, 1, norm), ErrorKind::Value, &["irfft: ", "axis 1"]);
    assert_error(fft::ifft(&x, None, 2, norm), ErrorKind::Axis, &["axis 2"]);
    assert_error(fft::fft(&x, usize::MAX, 0, norm), ErrorKind::Limit, &["at most"]);
    assert_error(fft::rfft(&x, None, 0, norm), ErrorKind::DType, &["must be real"]);
    assert_error(fft::fftn(&x, Some(&[2]), Some(&[0, 1]), norm), ErrorKind::Value, &["differ in length"]);
    assert_error(fft::fft2(&x, Some(&[2, -2]), norm), ErrorKind::Value, &["-2"]);
    assert_error(fft::irfftn(&x, None, Some(&[]), norm), ErrorKind::Axis, &["at least one axis"]);
    assert_error(fft::fftfreq(&device(), 0, 1.0, DType::F64), ErrorKind::Value, &["zero"]);
}

#[test]
fn frequencies_and_shifts() {
    let frequencies = fft::fftfreq(&device(), 5, 0.1, DType::F32).unwrap();
    assert_eq!(values(&frequencies), [0.0, 2.0, 4.0, -4.0, -2.0]);
    let shifted = fft::fftshift(&frequencies, None).unwrap();
    assert_eq!(values(&shifted), [-4.0, -2.0, 0.0, 2.0, 4.0]);
    assert_eq!(values(&fft::ifftshift(&shifted, Some(&[-1])).unwrap()), values(&frequencies));
    assert_eq!(values(&fft::rfftfreq(&device(), 4, 0.5, DType::F32).unwrap()), [0.0, 0.5, 1.0]);
}
