//! The shader library's primitives, bit for bit against the host's arithmetic, on edge cases and random bit patterns.
//!
//! The `portable` profile emulates the 64-bit types, so running the suite under each profile covers both kinds.

mod casts;
mod complex;
mod fast_math;
mod floats;
mod integers;
mod samples;

use ndgpu::{Array, DType, Op, Result};
use samples::Sample;

use crate::support::{is_full_run, vector};

/// Pairs of operands, on the host and on the device.
struct Cases<T> {
    pairs: Vec<(T, T)>,
    a: Array,
    b: Array,
}

impl<T: Sample> Cases<T> {
    /// Every pair of edge cases, then random pairs, of which some are close to each other.
    fn new() -> Self {
        let edges = T::edges();
        let mut pairs: Vec<_> = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))).collect();
        let mut rng = fastrand::Rng::with_seed(0x5eed);
        let count = if is_full_run() { 300_000 } else { 6_000 };
        pairs.extend((0..count).map(|index| {
            let a = T::random(&mut rng);
            (a, if index % 3 == 0 { a.nearby(&mut rng) } else { T::random(&mut rng) })
        }));
        Self::of(pairs)
    }

    fn of(pairs: Vec<(T, T)>) -> Self {
        let (a, b): (Vec<T>, Vec<T>) = pairs.iter().copied().unzip();
        Self { a: vector(&a), b: vector(&b), pairs }
    }

    fn unary<R: Sample>(&self, op: Op, oracle: impl Fn(T) -> R) {
        self.check(op.name(), ndgpu::apply(op, [(&self.a).into()]), |a, _| oracle(a));
    }

    fn binary<R: Sample>(&self, op: Op, oracle: impl Fn(T, T) -> R) {
        self.check(op.name(), ndgpu::apply(op, [&self.a, &self.b].map(Into::into)), oracle);
    }

    fn check<R: Sample>(&self, what: &str, result: Result<Array>, oracle: impl Fn(T, T) -> R) {
        self.check_by(what, result, oracle, R::is_identical);
    }

    /// Where the adapter flushes a type's subnormals, each of them may count as zero in its own arithmetic.
    fn check_by<R: Sample>(
        &self,
        what: &str,
        result: Result<Array>,
        oracle: impl Fn(T, T) -> R,
        agree: impl Fn(R, R) -> bool,
    ) {
        let result = result.unwrap();
        assert_eq!((result.dtype(), result.shape()), (R::DTYPE, &[self.pairs.len()][..]), "{what} of {}", T::DTYPE);
        let arithmetic = ["add", "subtract", "multiply", "square"];
        let is_division = ["divide", "reciprocal"].contains(&what) && (T::DTYPE.is_complex() || T::DTYPE == DType::F64);
        let may_flush = arithmetic.contains(&what) || is_division;
        for (&(a, b), got) in self.pairs.iter().zip(result.to_vec::<R>().unwrap()) {
            let expected = oracle(a, b);
            let agrees_if_flushed = || {
                let readings = [(a, b), (a.flushed(), b), (a, b.flushed()), (a.flushed(), b.flushed())];
                readings.into_iter().any(|(a, b)| agree(got.flushed(), oracle(a, b).flushed()))
            };
            assert!(
                agree(got, expected) || (may_flush && agrees_if_flushed()),
                "{what} of {} {a:?} and {b:?} gave {got:?}, not {expected:?}",
                T::DTYPE
            );
        }
    }

    /// What every dtype has. `order` is `None` for unordered operands.
    fn check_order(&self, order: impl Fn(T, T) -> Option<std::cmp::Ordering>) {
        let less = |a, b| order(a, b).is_some_and(|order| order.is_lt());
        let equal = |a, b| order(a, b).is_some_and(|order| order.is_eq());
        self.binary(Op::Equal, equal);
        self.binary(Op::NotEqual, |a, b| !equal(a, b));
        self.binary(Op::Less, less);
        self.binary(Op::LessEqual, |a, b| less(a, b) || equal(a, b));
        self.binary(Op::Greater, |a, b| less(b, a));
        self.binary(Op::GreaterEqual, |a, b| less(b, a) || equal(a, b));

        // The standard leaves open which of two zeros is the greater.
        let same_value = |a: T, b: T| a.is_identical(b) || equal(a, b);
        let maximum = |a, b| if less(b, a) || !equal(a, a) { a } else { b };
        let minimum = |a, b| if less(a, b) || !equal(a, a) { a } else { b };
        self.check_by("maximum", ndgpu::maximum(&self.a, &self.b), maximum, same_value);
        self.check_by("minimum", ndgpu::minimum(&self.a, &self.b), minimum, same_value);

        let high = T::edges()[1];
        let clipped = ndgpu::clip(&self.a, &self.b, vector(&[high]));
        self.check_by("clip", clipped, |x, low| minimum(maximum(x, low), high), same_value);

        let chosen = ndgpu::r#where(ndgpu::less(&self.a, &self.b).unwrap(), &self.a, &self.b);
        self.check("where", chosen, |a, b| if less(a, b) { a } else { b });
    }
}
