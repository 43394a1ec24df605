//! Describing a stencil.

use std::ops;

use num_complex::Complex64;

use crate::array::{Array, or_panic};
use crate::dtype::Scalar;
use crate::error::{Result, ensure};
use crate::layout::{Dims, Strides, Tuple};

const MAX_STENCIL_RANK: usize = 4;

/// An array, ready for relative indexing.
#[derive(Clone, Debug)]
pub struct Descriptor {
    array: Array,
}

/// Prepares an array of rank 1 to 4, with any strides, for use in stencils.
pub fn create_descriptor(array: &Array) -> Result<Descriptor> {
    let rank = array.ndim();
    ensure!((1..=MAX_STENCIL_RANK).contains(&rank), Shape, "a stencil takes ranks 1 to {MAX_STENCIL_RANK}, not {rank}");
    Ok(Descriptor { array: array.clone() })
}

impl Descriptor {
    /// The array that it stands for.
    pub fn array(&self) -> &Array {
        &self.array
    }

    /// The cell at this offset from the centre: -1 is the previous one, not the last. Missing axes are 0.
    pub fn at(&self, offset: impl AsRef<[isize]>) -> Result<Description> {
        let (mut offset, rank) = (Strides::from(offset.as_ref()), self.array.ndim());
        ensure!(offset.len() <= rank, Index, "offset {} has too many axes for an array of rank {rank}", Tuple(&offset));
        offset.resize(rank, 0);
        Description::new(vec![Term { array: self.array.clone(), offset, factor: Complex64::ONE }])
    }
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub array: Array,
    pub offset: Strides,
    pub factor: Complex64,
}

/// A sum of terms, each a factor times a cell at some offset. It is immutable.
///
/// Build one with `+`, `-`, `*` and `/`, which panic where the methods of the same meaning return an error.
#[derive(Clone, Debug)]
pub struct Description {
    pub(super) terms: Vec<Term>,
    /// Along each axis, the first centre, the number of centres, and the shortest input's length.
    pub(super) first: Dims,
    pub(super) counts: Dims,
    pub(super) lengths: Dims,
}

impl Description {
    fn new(terms: Vec<Term>) -> Result<Self> {
        let (mut first, mut counts, mut lengths) = (Dims::new(), Dims::new(), Dims::new());
        for axis in 0..terms[0].offset.len() {
            let offsets = || terms.iter().map(|term| term.offset[axis]);
            let (low, high) = (offsets().fold(0, isize::min), offsets().fold(0, isize::max));
            let length = terms.iter().map(|term| term.array.shape()[axis]).min().unwrap_or(0);
            let span = high.abs_diff(low);
            ensure!(
                span < length,
                Index,
                "offsets from {low} to {high} leave no cell of the {length} along axis {axis}"
            );
            first.push(low.unsigned_abs());
            counts.push(length - span);
            lengths.push(length);
        }
        Ok(Self { terms, first, counts, lengths })
    }

    /// The number of cells computed along each axis: those whose taps all lie inside every input.
    pub fn computation_shape(&self) -> &[usize] {
        &self.counts
    }

    /// The terms of both. Their arrays must have one rank, dtype and device, but may differ in shape.
    pub fn plus(&self, other: &Description) -> Result<Description> {
        self.ensure_like(other)?;
        Self::new([self.terms.as_slice(), &other.terms].concat())
    }

    /// The terms of both, with the other's negated.
    pub fn minus(&self, other: &Description) -> Result<Description> {
        self.plus(&other.times(-1)?)
    }

    /// Every term multiplied by a number. Factors multiply in f64, and are rounded to the dtype by `create_kernel`.
    pub fn times(&self, factor: impl Into<Scalar>) -> Result<Description> {
        let factor = factor.into().to_complex();
        Ok(self.with_factors(|old| {
            if factor.im == 0.0 && old.im == 0.0 { (old.re * factor.re).into() } else { old * factor }
        }))
    }

    /// Every term divided by a number, which must not be zero.
    pub fn divided_by(&self, divisor: impl Into<Scalar>) -> Result<Description> {
        let divisor = divisor.into().to_complex();
        ensure!(divisor != Complex64::ZERO, Value, "a stencil cannot be divided by zero");
        Ok(self.with_factors(|old| if divisor.im == 0.0 { old / divisor.re } else { old / divisor }))
    }

    fn with_factors(&self, change: impl Fn(Complex64) -> Complex64) -> Description {
        let mut changed = self.clone();
        changed.terms.iter_mut().for_each(|term| term.factor = change(term.factor));
        changed
    }

    pub(super) fn ensure_like(&self, other: &Description) -> Result<()> {
        let (a, b) = (&self.terms[0].array, &other.terms[0].array);
        ensure!(
            a.ndim() == b.ndim(),
            Shape,
            "a stencil's arrays must have one rank, not {} and {}",
            a.ndim(),
            b.ndim()
        );
        ensure!(
            a.dtype() == b.dtype(),
            DType,
            "a stencil's arrays must have one dtype, not {} and {}",
            a.dtype(),
            b.dtype()
        );
        a.device().ensure_same(b.device())
    }
}

macro_rules! operator {
    ($trait:ident $method:ident ($left:ty, $right:ty) |$a:ident, $b:ident| $result:expr $(, $generic:ident)?) => {
        impl<$($generic: Into<Scalar>)?> ops::$trait<$right> for $left {
            type Output = Description;

            #[track_caller]
            fn $method(self, $b: $right) -> Description {
                let $a = self;
                or_panic($result)
            }
        }
    };
}

macro_rules! operators {
    ($($description:ty),*) => {$(
        operator!(Add add ($description, Description) |a, b| a.plus(&b));
        operator!(Add add ($description, &Description) |a, b| a.plus(b));
        operator!(Sub sub ($description, Description) |a, b| a.minus(&b));
        operator!(Sub sub ($description, &Description) |a, b| a.minus(b));
        operator!(Mul mul ($description, T) |a, b| a.times(b), T);
        operator!(Div div ($description, T) |a, b| a.divided_by(b), T);
        operator!(Mul mul (f64, $description) |a, b| b.times(a));
        operator!(Mul mul (i64, $description) |a, b| b.times(a));

        impl ops::Neg for $description {
            type Output = Description;

            fn neg(self) -> Description {
                self * -1
            }
        }
    )*};
}

operators!(Description, &Description);
