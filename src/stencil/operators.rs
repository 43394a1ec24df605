//! A method of [`Description`] for each operation, and Rust's operators.

use std::ops;

use num_complex::Complex64;

use super::{Description, Descriptor};
use crate::array::or_panic;
use crate::error::Result;
use crate::expr::{Op, for_each_op};

macro_rules! define_methods {
    ($($op:ident $name:ident ($first:ident $(, $rest:ident)*) $domain:ident $gives:ident $effort:ident $doc:literal;)*) => {
        impl Description {$(
            #[doc = concat!($doc, " Here `self` is `", stringify!($first), "`.")]
            pub fn $name(&self $(, $rest: impl Into<Description>)*) -> Result<Description> {
                Description::apply(Op::$op, [self.clone() $(, $rest.into())*])
            }
        )*}
    };
}

for_each_op!(define_methods);

macro_rules! binary_operator {
    ($op:ident, $trait:ident, $method:ident, $left:ty, $right:ty $(, $generic:ident)?) => {
        impl<$($generic: Into<Description>)?> ops::$trait<$right> for $left {
            type Output = Description;

            #[track_caller]
            fn $method(self, right: $right) -> Description {
                or_panic(Description::apply(Op::$op, [self.into(), right.into()]))
            }
        }
    };
}

// One type of each kind may stand on the left, so that a literal there needs no annotation.
macro_rules! binary_operators {
    ($($op:ident: $trait:ident $method:ident, [$($scalar:ty),*];)*) => {$(
        binary_operator!($op, $trait, $method, Description, T, T);
        binary_operator!($op, $trait, $method, &Description, T, T);
        binary_operator!($op, $trait, $method, &Descriptor, T, T);
        $(
            binary_operator!($op, $trait, $method, $scalar, Description);
            binary_operator!($op, $trait, $method, $scalar, &Description);
            binary_operator!($op, $trait, $method, $scalar, &Descriptor);
        )*
    )*};
}

binary_operators! {
    Add: Add add, [i64, f64, Complex64];
    Subtract: Sub sub, [i64, f64, Complex64];
    Multiply: Mul mul, [i64, f64, Complex64];
    Divide: Div div, [i64, f64, Complex64];
    Remainder: Rem rem, [];
    BitwiseAnd: BitAnd bitand, [];
    BitwiseOr: BitOr bitor, [];
    BitwiseXor: BitXor bitxor, [];
}

macro_rules! unary_operators {
    ($($op:ident: $trait:ident $method:ident for $operand:ty;)*) => {$(
        impl ops::$trait for $operand {
            type Output = Description;

            fn $method(self) -> Description {
                or_panic(Description::apply(Op::$op, [self.into()]))
            }
        }
    )*};
}

unary_operators! {
    Negative: Neg neg for Description;
    Negative: Neg neg for &Description;
    BitwiseInvert: Not not for Description;
    BitwiseInvert: Not not for &Description;
}

impl std::iter::Sum for Description {
    #[track_caller]
    fn sum<I: Iterator<Item = Description>>(terms: I) -> Description {
        terms.fold(super::empty_description(), |sum, term| sum + term)
    }
}
