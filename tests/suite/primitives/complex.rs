//! Complex arithmetic.

use ndgpu::{Element, Op};
use num_complex::{Complex, Complex64};

use super::Cases;
use super::samples::Float;

fn widen<T: Float>(z: Complex<T>) -> Complex64 {
    Complex::new(z.re.wide(), z.im.wide())
}

fn narrow<T: Float>(z: Complex64) -> Complex<T> {
    Complex::new(T::nearest(z.re), T::nearest(z.im))
}

fn check_division<T: Float>(cases: &Cases<Complex<T>>)
where
    Complex<T>: Element,
{
    let is_moderate = |z| (1e-9..1e9).contains(&widen(z).norm());
    let cases = Cases::of(cases.pairs.iter().copied().filter(|&(a, b)| is_moderate(a) && is_moderate(b)).collect());
    let close = |got, expected| (widen(got) - widen(expected)).norm() <= 3.0 * T::EPSILON * widen(expected).norm();
    cases.check_by("divide", ndgpu::divide(&cases.a, &cases.b), |a, b| narrow(widen(a) / widen(b)), close);
    cases.check_by("reciprocal", ndgpu::reciprocal(&cases.a), |z, _| narrow(widen(z).inv()), close);

    let (inf, nan) = (f64::INFINITY, f64::NAN);
    // Their squares overflow and underflow.
    let (huge, tiny) = (T::nearest(T::LARGEST / 8.0).wide(), T::nearest(1024.0 / T::LARGEST).wide());
    let table = [
        [(huge, huge), (huge, huge), (1.0, 0.0)],
        [(tiny, tiny), (tiny, -tiny), (0.0, 1.0)],
        [(49.0, 98.0), (49.0, 0.0), (1.0, 2.0)],
        [(49.0, 98.0), (0.0, 49.0), (2.0, -1.0)],
        [(1.0, -1.0), (0.0, 0.0), (inf, -inf)],
        [(1.0, 0.0), (-0.0, 0.0), (inf, nan)],
        [(1.0, 2.0), (inf, 1.0), (0.0, 0.0)],
        [(inf, 1.0), (2.0, 1.0), (inf, -inf)],
        [(1.0, 1.0), (1.0, nan), (nan, nan)],
    ];
    for row in table {
        let [a, b, quotient] = row.map(|(re, im)| narrow::<T>(Complex::new(re, im)));
        Cases::of(vec![(a, b)]).binary(Op::Divide, |_, _| quotient);
    }
}

macro_rules! complex_tests {
    ($($name:ident: $type:ty),*) => {$(
        #[test]
        fn $name() {
            let cases = Cases::<Complex<$type>>::new();
            cases.check_order(|a, b| (a.re, a.im).partial_cmp(&(b.re, b.im)).filter(|_| !a.is_nan() && !b.is_nan()));
            cases.unary(Op::Real, |z| z.re);
            cases.unary(Op::Imag, |z| z.im);
            cases.unary(Op::Conj, |z| z.conj());
            cases.unary(Op::Negative, |z| -z);
            cases.unary(Op::Square, |z| z * z);
            cases.unary(Op::Round, |z| Complex::new(z.re.round_ties_even(), z.im.round_ties_even()));
            cases.unary(Op::IsNan, |z| z.is_nan());
            cases.unary(Op::IsInf, |z| z.re.is_infinite() || z.im.is_infinite());
            cases.unary(Op::IsFinite, |z| z.is_finite());
            cases.binary(Op::Add, |a, b| a + b);
            cases.binary(Op::Subtract, |a, b| a - b);
            cases.binary(Op::Multiply, |a, b| a * b);
            check_division(&cases);
            Cases::<$type>::new().binary(Op::Complex, Complex::new);
        }
    )*};
}

complex_tests!(complex64: f32, complex128: f64);
