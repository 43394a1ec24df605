//! A method of [`Expr`] for each operation, and Rust's operators.

use std::ops;

use num_complex::Complex64;

use super::expression::{Expr, Kind};
use super::op::{Op, for_each_op};

macro_rules! define_methods {
    ($($op:ident $name:ident ($first:ident $(, $rest:ident)*) $domain:ident $gives:ident $effort:ident $doc:literal;)*) => {
        impl Expr {$(
            #[doc = concat!($doc, " Here `self` is `", stringify!($first), "`.")]
            pub fn $name(&self $(, $rest: impl Into<Expr>)*) -> Expr {
                Expr::new(Kind::Call(Op::$op), [self.clone() $(, $rest.into())*])
            }
        )*}
    };
}

for_each_op!(define_methods);

macro_rules! binary_operator {
    ($op:ident, $trait:ident, $method:ident, $left:ty, $right:ty $(, $generic:ident)?) => {
        impl<$($generic: Into<Expr>)?> ops::$trait<$right> for $left {
            type Output = Expr;

            fn $method(self, right: $right) -> Expr {
                Expr::new(Kind::Call(Op::$op), [self.into(), right.into()])
            }
        }
    };
}

// One type of each kind may stand on the left, so that a literal there needs no annotation.
macro_rules! binary_operators {
    ($($op:ident: $trait:ident $method:ident, [$($scalar:ty),*];)*) => {$(
        binary_operator!($op, $trait, $method, Expr, T, T);
        binary_operator!($op, $trait, $method, &Expr, T, T);
        $(
            binary_operator!($op, $trait, $method, $scalar, Expr);
            binary_operator!($op, $trait, $method, $scalar, &Expr);
        )*
    )*};
}

binary_operators! {
    Add: Add add, [i64, f64, Complex64];
    Subtract: Sub sub, [i64, f64, Complex64];
    Multiply: Mul mul, [i64, f64, Complex64];
    Divide: Div div, [i64, f64, Complex64];
    Remainder: Rem rem, [i64, f64];
    BitwiseAnd: BitAnd bitand, [i64];
    BitwiseOr: BitOr bitor, [i64];
    BitwiseXor: BitXor bitxor, [i64];
    BitwiseLeftShift: Shl shl, [i64];
    BitwiseRightShift: Shr shr, [i64];
}

macro_rules! unary_operators {
    ($($op:ident: $trait:ident $method:ident for $operand:ty;)*) => {$(
        impl ops::$trait for $operand {
            type Output = Expr;

            fn $method(self) -> Expr {
                Expr::new(Kind::Call(Op::$op), [self.into()])
            }
        }
    )*};
}

unary_operators! {
    Negative: Neg neg for Expr;
    Negative: Neg neg for &Expr;
    BitwiseInvert: Not not for Expr;
    BitwiseInvert: Not not for &Expr;
}
