//! The rows of the functions of a number's bits.

use super::*;
use crate::ops::{gcd, lcm, ldexp};

functions! {
    in "";

    /// A significand from 0.5 up to 1 in size, and the int32 power of two that scales it to `x`.
    fn frexp(x: Array, /) -> Tuple => x.frexp();

    /// `x1` times 2 to the power of the integer `x2`.
    fn ldexp(x1: Operand, x2: Operand, /) -> Computed => ldexp(x1, x2);

    /// The step from `x` to the next float away from zero.
    fn spacing(x: Array, /) -> Computed => x.spacing();

    /// The greatest common divisor of the sizes of two integers.
    fn gcd(x1: Operand, x2: Operand, /) -> Computed => gcd(x1, x2);

    /// The least common multiple of the sizes of two integers.
    fn lcm(x1: Operand, x2: Operand, /) -> Computed => lcm(x1, x2);

    /// How many bits are set in the size of an integer, as uint8.
    fn bitwise_count(x: Array, /) -> Computed => x.bitwise_count();
}
