//! Rust's operators. They panic with the message that the function of the same name returns.

use std::ops;

use num_complex::Complex64;

use super::{Array, Operand, apply};
use crate::error::Result;
use crate::expr::Op;

#[track_caller]
pub(crate) fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

macro_rules! binary_operator {
    ($op:ident, $trait:ident, $method:ident, $left:ty, $right:ty $(, $generic:ident)?) => {
        impl<$($generic: Into<Operand>)?> ops::$trait<$right> for $left {
            type Output = Array;

            #[track_caller]
            fn $method(self, right: $right) -> Array {
                or_panic(apply(Op::$op, [self.into(), right.into()]))
            }
        }
    };
}

// One type of each kind may stand on the left, so that a literal there needs no annotation.
macro_rules! binary_operators {
    ($($op:ident: $trait:ident $method:ident, $assign:ident $assign_method:ident, [$($scalar:ty),*];)*) => {$(
        binary_operator!($op, $trait, $method, Array, T, T);
        binary_operator!($op, $trait, $method, &Array, T, T);
        $(
            binary_operator!($op, $trait, $method, $scalar, Array);
            binary_operator!($op, $trait, $method, $scalar, &Array);
        )*

        impl<T: Into<Operand>> ops::$assign<T> for Array {
            #[track_caller]
            fn $assign_method(&mut self, right: T) {
                or_panic(self.update(Op::$op, right));
            }
        }
    )*};
}

binary_operators! {
    Add: Add add, AddAssign add_assign, [i64, f64, Complex64];
    Subtract: Sub sub, SubAssign sub_assign, [i64, f64, Complex64];
    Multiply: Mul mul, MulAssign mul_assign, [i64, f64, Complex64];
    Divide: Div div, DivAssign div_assign, [i64, f64, Complex64];
    Remainder: Rem rem, RemAssign rem_assign, [i64, f64];
    BitwiseAnd: BitAnd bitand, BitAndAssign bitand_assign, [i64];
    BitwiseOr: BitOr bitor, BitOrAssign bitor_assign, [i64];
    BitwiseXor: BitXor bitxor, BitXorAssign bitxor_assign, [i64];
    BitwiseLeftShift: Shl shl, ShlAssign shl_assign, [i64];
    BitwiseRightShift: Shr shr, ShrAssign shr_assign, [i64];
}

macro_rules! unary_operators {
    ($($op:ident: $trait:ident $method:ident for $operand:ty;)*) => {$(
        impl ops::$trait for $operand {
            type Output = Array;

            #[track_caller]
            fn $method(self) -> Array {
                or_panic(apply(Op::$op, [self.into()]))
            }
        }
    )*};
}

unary_operators! {
    Negative: Neg neg for Array;
    Negative: Neg neg for &Array;
    BitwiseInvert: Not not for Array;
    BitwiseInvert: Not not for &Array;
}
