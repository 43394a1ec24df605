//! The table of elementwise operations.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result, error};

/// Which dtypes an operation takes, and what it makes of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Domain {
    Any,
    /// Anything but bool.
    Signless,
    /// Anything, with bool taken as int8.
    Numbers,
    /// Like `Numbers`, without complex.
    RealNumbers,
    /// Anything but complex.
    Reals,
    /// Integers and bool.
    BitPatterns,
    /// Integers, with bool taken as int8.
    Integers,
    /// Anything, cast to bool.
    Truths,
    /// Anything, with integers and bool taken as float64.
    Quotients,
    /// Anything, with integers and bool taken as the smallest float that holds them.
    Inexact,
    /// Like `Inexact`, without complex.
    Floats,
}

/// How the result's dtype follows from the operands' common one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gives {
    Same,
    Truth,
    RealPart,
}

/// Passes the table to another macro. A row: variant, name, operands, domain, result, effort, description.
macro_rules! for_each_op {
    ($then:ident) => { $then! {
        Add add (a, b) Any Same Basic "`a + b`.";
        Subtract subtract (a, b) Signless Same Basic "`a - b`.";
        Multiply multiply (a, b) Any Same Basic "`a * b`.";
        Divide divide (a, b) Quotients Same Division "`a / b`, in floating point even for integers.";
        FloorDivide floor_divide (a, b) RealNumbers Same Function "`a / b` rounded down. Integers give 0 for `b = 0`.";
        Remainder remainder (a, b) RealNumbers Same Function "The remainder with the sign of `b`: NumPy's `%`.";
        Fmod fmod (a, b) RealNumbers Same Function "The remainder with the sign of `a`: C's `fmod`.";
        Pow pow (a, b) Numbers Same Special "`a` to the power `b`. A negative power of an integer is an error.";
        Negative negative (x) Signless Same Bitwise "`-x`.";
        Positive positive (x) Signless Same Bitwise "`+x`: a copy.";
        Abs abs (x) Any RealPart Bitwise "The absolute value, which is real for complex `x`.";
        Sign sign (x) Signless Same Bitwise "-1, 0 or 1, or `x / |x|` for complex `x`.";
        Square square (x) Numbers Same Basic "`x * x`.";
        Reciprocal reciprocal (x) Numbers Same Division "`1 / x`, truncated for integers.";
        Maximum maximum (a, b) Any Same Bitwise "The greater value. A NaN wins.";
        Minimum minimum (a, b) Any Same Bitwise "The lesser value. A NaN wins.";
        Fmax fmax (a, b) Reals Same Bitwise "The greater value. A NaN loses.";
        Fmin fmin (a, b) Reals Same Bitwise "The lesser value. A NaN loses.";
        Clip clip (x, low, high) Any Same Bitwise "`x` limited to the range from `low` to `high`.";
        Where r#where (condition, a, b) Any Same Bitwise "`a` where the condition holds, and `b` elsewhere.";
        Equal equal (a, b) Any Truth Bitwise "`a == b`.";
        NotEqual not_equal (a, b) Any Truth Bitwise "`a != b`.";
        Less less (a, b) Any Truth Bitwise "`a < b`.";
        LessEqual less_equal (a, b) Any Truth Bitwise "`a <= b`.";
        Greater greater (a, b) Any Truth Bitwise "`a > b`.";
        GreaterEqual greater_equal (a, b) Any Truth Bitwise "`a >= b`.";
        LogicalAnd logical_and (a, b) Truths Same Bitwise "Whether both are nonzero.";
        LogicalOr logical_or (a, b) Truths Same Bitwise "Whether either is nonzero.";
        LogicalXor logical_xor (a, b) Truths Same Bitwise "Whether exactly one is nonzero.";
        LogicalNot logical_not (x) Truths Same Bitwise "Whether `x` is zero.";
        BitwiseAnd bitwise_and (a, b) BitPatterns Same Bitwise "`a & b`.";
        BitwiseOr bitwise_or (a, b) BitPatterns Same Bitwise "`a | b`.";
        BitwiseXor bitwise_xor (a, b) BitPatterns Same Bitwise "`a ^ b`.";
        BitwiseInvert bitwise_invert (x) BitPatterns Same Bitwise "Every bit flipped.";
        BitwiseLeftShift bitwise_left_shift (a, b) Integers Same Bitwise "`a << b`, for any count.";
        BitwiseRightShift bitwise_right_shift (a, b) Integers Same Bitwise "`a >> b`, for any count.";
        Floor floor (x) Reals Same Basic "`x` rounded down.";
        Ceil ceil (x) Reals Same Basic "`x` rounded up.";
        Trunc trunc (x) Reals Same Basic "`x` rounded towards zero.";
        Round round (x) Any Same Basic "`x` rounded to the nearest whole number, and halves to the even one.";
        IsNan isnan (x) Any Truth Bitwise "Whether `x` is NaN.";
        IsInf isinf (x) Any Truth Bitwise "Whether `x` is infinite.";
        IsFinite isfinite (x) Any Truth Bitwise "Whether `x` is neither infinite nor NaN.";
        Signbit signbit (x) Floats Truth Bitwise "Whether the sign bit is set, as it is in -0.0.";
        Copysign copysign (a, b) Floats Same Bitwise "The size of `a` with the sign of `b`.";
        Nextafter nextafter (a, b) Floats Same Basic "The next number after `a` in the direction of `b`.";
        Real real (x) Any RealPart Bitwise "A copy of the real part.";
        Imag imag (x) Any RealPart Bitwise "A copy of the imaginary part.";
        Conj conj (x) Numbers Same Bitwise "The complex conjugate.";
        Complex complex (re, im) Floats Same Bitwise "The complex number with these parts.";
        Sqrt sqrt (x) Inexact Same Division "The square root.";
        Cbrt cbrt (x) Floats Same Function "The cube root.";
        Hypot hypot (a, b) Floats Same Function "`sqrt(a² + b²)`, without needless overflow.";
        Exp exp (x) Inexact Same Function "`eˣ`.";
        Exp2 exp2 (x) Inexact Same Function "`2ˣ`.";
        Expm1 expm1 (x) Inexact Same Function "`eˣ - 1`, accurate near zero.";
        Log log (x) Inexact Same Function "The natural logarithm.";
        Log2 log2 (x) Inexact Same Function "The logarithm to base 2.";
        Log10 log10 (x) Inexact Same Function "The logarithm to base 10.";
        Log1p log1p (x) Inexact Same Function "`log(1 + x)`, accurate near zero.";
        Logaddexp logaddexp (a, b) Floats Same Special "`log(exp(a) + exp(b))`, without overflow.";
        Sin sin (x) Inexact Same Function "The sine.";
        Cos cos (x) Inexact Same Function "The cosine.";
        Tan tan (x) Inexact Same Function "The tangent.";
        Asin asin (x) Inexact Same Function "The inverse sine.";
        Acos acos (x) Inexact Same Function "The inverse cosine.";
        Atan atan (x) Inexact Same Function "The inverse tangent.";
        Atan2 atan2 (y, x) Floats Same Function "The angle of the point `(x, y)`.";
        Sinh sinh (x) Inexact Same Function "The hyperbolic sine.";
        Cosh cosh (x) Inexact Same Function "The hyperbolic cosine.";
        Tanh tanh (x) Inexact Same Function "The hyperbolic tangent.";
        Asinh asinh (x) Inexact Same Function "The inverse hyperbolic sine.";
        Acosh acosh (x) Inexact Same Function "The inverse hyperbolic cosine.";
        Atanh atanh (x) Inexact Same Function "The inverse hyperbolic tangent.";
        Erf erf (x) Floats Same Special "The error function.";
        Lgamma lgamma (x) Floats Same Special "The logarithm of the absolute value of the gamma function.";
        J0 j0 (x) Floats Same Special "The Bessel function of the first kind and order 0.";
        J1 j1 (x) Floats Same Special "The Bessel function of the first kind and order 1.";
        FastSin fast_sin (x) Inexact Same Basic "The driver's own, looser sine for float32; otherwise `sin`.";
        FastCos fast_cos (x) Inexact Same Basic "The driver's own, looser cosine for float32; otherwise `cos`.";
        FastTan fast_tan (x) Inexact Same Basic "The driver's own, looser tangent for float32; otherwise `tan`.";
        FastTanh fast_tanh (x) Inexact Same Basic "The driver's own, looser `tanh` for float32; otherwise ours.";
        FastExp fast_exp (x) Inexact Same Basic "The driver's own, looser `exp` for float32; otherwise ours.";
        FastLog fast_log (x) Inexact Same Basic "The driver's own, looser `log` for float32; otherwise ours.";
        FastSqrt fast_sqrt (x) Inexact Same Basic "The driver's own, looser `sqrt` for float32; otherwise ours.";
        FastPow fast_pow (a, b) Numbers Same Basic "The driver's own, looser `pow` for float32; otherwise ours.";
        FastDivide fast_divide (a, b) Quotients Same Basic "The driver's own, looser `/` for float32; otherwise ours.";
    }};
}

pub(crate) use for_each_op;

/// Roughly how much code stands behind an operation on a real float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effort {
    Bitwise,
    Basic,
    Division,
    Function,
    Special,
}

macro_rules! define_ops {
    ($($op:ident $name:ident ($($operand:ident),+) $domain:ident $gives:ident $effort:ident $doc:literal;)*) => {
        /// An elementwise operation. Each is also a function with the Array API's name, such as [`add`](crate::add).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Op {
            $(#[doc = $doc] $op,)*
        }

        impl Op {
            /// Every operation.
            pub const ALL: &[Op] = &[$(Self::$op),*];

            /// The name in the Array API or NumPy.
            pub fn name(self) -> &'static str {
                match self { $(Self::$op => stringify!($name),)* }.trim_start_matches("r#")
            }

            /// The number of operands.
            pub fn arity(self) -> usize {
                self.operands().len()
            }

            /// The names of its operands, as its description has them.
            pub fn operands(self) -> &'static [&'static str] {
                match self { $(Self::$op => &[$(stringify!($operand)),+],)* }
            }

            /// One line on what it computes.
            pub fn description(self) -> &'static str {
                match self { $(Self::$op => $doc,)* }
            }

            pub(super) fn domain(self) -> Domain {
                match self { $(Self::$op => Domain::$domain,)* }
            }

            pub(super) fn gives(self) -> Gives {
                match self { $(Self::$op => Gives::$gives,)* }
            }

            pub(super) fn effort(self) -> Effort {
                match self { $(Self::$op => Effort::$effort,)* }
            }
        }
    };
}

for_each_op!(define_ops);

impl Op {
    /// Whether the result is a bool, whatever the operands.
    pub(crate) fn gives_truth(self) -> bool {
        self.gives() == Gives::Truth
    }

    /// The accurate operation that a fast one stands in for.
    pub(crate) fn accurate(self) -> Op {
        match self {
            Self::FastSin => Self::Sin,
            Self::FastCos => Self::Cos,
            Self::FastTan => Self::Tan,
            Self::FastTanh => Self::Tanh,
            Self::FastExp => Self::Exp,
            Self::FastLog => Self::Log,
            Self::FastSqrt => Self::Sqrt,
            Self::FastPow => Self::Pow,
            Self::FastDivide => Self::Divide,
            other => other,
        }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Op {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().copied().find(|op| op.name() == name);
        found.ok_or_else(|| error!(Value, "there is no elementwise operation named {name:?}"))
    }
}
