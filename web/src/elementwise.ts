// NumPy's elementwise functions. They are deferred, and fuse into whatever consumes them.

import { apply } from "./apply.js";
import type { NDArray, Operand } from "./array.js";

/** With `out`, the result is stored there, as with NumPy's `out=`. */
export interface Destination {
  out?: NDArray;
}

export type Unary = (x: Operand, options?: Destination) => NDArray;
export type Binary = (a: Operand, b: Operand, options?: Destination) => NDArray;
export type Ternary = (a: Operand, b: Operand, c: Operand, options?: Destination) => NDArray;

function unary(name: string): Unary {
  return (x, options, list?: unknown) => apply(name, [x], options, list);
}

function binary(name: string): Binary {
  return (a, b, options, list?: unknown) => apply(name, [a, b], options, list);
}

function ternary(name: string): Ternary {
  return (a, b, c, options) => apply(name, [a, b, c], options);
}

/** `a + b`. */
export const add = binary("add");
/** `a - b`. */
export const subtract = binary("subtract");
/** `a * b`. */
export const multiply = binary("multiply");
/** `a / b`, in floating point even for integers. */
export const divide = binary("divide");
/** `a / b` rounded down. Integers give 0 for `b = 0`. */
export const floorDivide = binary("floor_divide");
/** The remainder with the sign of `b`: NumPy's `%`. */
export const remainder = binary("remainder");
/** The remainder with the sign of `a`: C's `fmod`. */
export const fmod = binary("fmod");
/** `a` to the power `b`. A negative power of an integer is an error. */
export const pow = binary("pow");
/** `-x`. */
export const negative = unary("negative");
/** `+x`: a copy. */
export const positive = unary("positive");
/** The absolute value, which is real for complex `x`. */
export const abs = unary("abs");
/** -1, 0 or 1, or `x / |x|` for complex `x`. */
export const sign = unary("sign");
/** `x * x`. */
export const square = unary("square");
/** `1 / x`, truncated for integers. */
export const reciprocal = unary("reciprocal");
/** The greater value. A NaN wins. */
export const maximum = binary("maximum");
/** The lesser value. A NaN wins. */
export const minimum = binary("minimum");
/** The greater value. A NaN loses. */
export const fmax = binary("fmax");
/** The lesser value. A NaN loses. */
export const fmin = binary("fmin");
/** `a` limited to the range from `b` to `c`. */
export const clip = ternary("clip");
/** `b` where `a` holds, and `c` elsewhere. */
export const where = ternary("where");
/** `a == b`. */
export const equal = binary("equal");
/** `a != b`. */
export const notEqual = binary("not_equal");
/** `a < b`. */
export const less = binary("less");
/** `a <= b`. */
export const lessEqual = binary("less_equal");
/** `a > b`. */
export const greater = binary("greater");
/** `a >= b`. */
export const greaterEqual = binary("greater_equal");
/** Whether both are nonzero. */
export const logicalAnd = binary("logical_and");
/** Whether either is nonzero. */
export const logicalOr = binary("logical_or");
/** Whether exactly one is nonzero. */
export const logicalXor = binary("logical_xor");
/** Whether `x` is zero. */
export const logicalNot = unary("logical_not");
/** `a & b`. */
export const bitwiseAnd = binary("bitwise_and");
/** `a | b`. */
export const bitwiseOr = binary("bitwise_or");
/** `a ^ b`. */
export const bitwiseXor = binary("bitwise_xor");
/** Every bit flipped. */
export const bitwiseInvert = unary("bitwise_invert");
/** `a << b`, for any count. */
export const bitwiseLeftShift = binary("bitwise_left_shift");
/** `a >> b`, for any count. */
export const bitwiseRightShift = binary("bitwise_right_shift");
/** `x` rounded down. */
export const floor = unary("floor");
/** `x` rounded up. */
export const ceil = unary("ceil");
/** `x` rounded towards zero. */
export const trunc = unary("trunc");
/** `x` rounded to the nearest whole number, and halves to the even one. */
export const round = unary("round");
/** Whether `x` is NaN. */
export const isnan = unary("isnan");
/** Whether `x` is infinite. */
export const isinf = unary("isinf");
/** Whether `x` is neither infinite nor NaN. */
export const isfinite = unary("isfinite");
/** Whether the sign bit is set, as it is in -0.0. */
export const signbit = unary("signbit");
/** The size of `a` with the sign of `b`. */
export const copysign = binary("copysign");
/** The next number after `a` in the direction of `b`. */
export const nextafter = binary("nextafter");
/** A copy of the real part. */
export const real = unary("real");
/** A copy of the imaginary part. */
export const imag = unary("imag");
/** The complex conjugate. */
export const conj = unary("conj");
/** The complex number with these parts. */
export const complex = binary("complex");
/** The square root. */
export const sqrt = unary("sqrt");
/** The cube root. */
export const cbrt = unary("cbrt");
/** `sqrt(a² + b²)`, without needless overflow. */
export const hypot = binary("hypot");
/** `eˣ`. */
export const exp = unary("exp");
/** `2ˣ`. */
export const exp2 = unary("exp2");
/** `eˣ - 1`, accurate near zero. */
export const expm1 = unary("expm1");
/** The natural logarithm. */
export const log = unary("log");
/** The logarithm to base 2. */
export const log2 = unary("log2");
/** The logarithm to base 10. */
export const log10 = unary("log10");
/** `log(1 + x)`, accurate near zero. */
export const log1p = unary("log1p");
/** `log(exp(a) + exp(b))`, without overflow. */
export const logaddexp = binary("logaddexp");
/** The sine. */
export const sin = unary("sin");
/** The cosine. */
export const cos = unary("cos");
/** The tangent. */
export const tan = unary("tan");
/** The inverse sine. */
export const asin = unary("asin");
/** The inverse cosine. */
export const acos = unary("acos");
/** The inverse tangent. */
export const atan = unary("atan");
/** The angle of the point with y = `a` and x = `b`. */
export const atan2 = binary("atan2");
/** The hyperbolic sine. */
export const sinh = unary("sinh");
/** The hyperbolic cosine. */
export const cosh = unary("cosh");
/** The hyperbolic tangent. */
export const tanh = unary("tanh");
/** The inverse hyperbolic sine. */
export const asinh = unary("asinh");
/** The inverse hyperbolic cosine. */
export const acosh = unary("acosh");
/** The inverse hyperbolic tangent. */
export const atanh = unary("atanh");
/** The error function. */
export const erf = unary("erf");
/** The logarithm of the absolute value of the gamma function. */
export const lgamma = unary("lgamma");
/** The Bessel function of the first kind and order 0. */
export const j0 = unary("j0");
/** The Bessel function of the first kind and order 1. */
export const j1 = unary("j1");
/** The driver's own, looser sine for float32; otherwise `sin`. */
export const fastSin = unary("fast_sin");
/** The driver's own, looser cosine for float32; otherwise `cos`. */
export const fastCos = unary("fast_cos");
/** The driver's own, looser tangent for float32; otherwise `tan`. */
export const fastTan = unary("fast_tan");
/** The driver's own, looser `tanh` for float32; otherwise ours. */
export const fastTanh = unary("fast_tanh");
/** The driver's own, looser `exp` for float32; otherwise ours. */
export const fastExp = unary("fast_exp");
/** The driver's own, looser `log` for float32; otherwise ours. */
export const fastLog = unary("fast_log");
/** The driver's own, looser `sqrt` for float32; otherwise ours. */
export const fastSqrt = unary("fast_sqrt");
/** The driver's own, looser `pow` for float32; otherwise ours. */
export const fastPow = binary("fast_pow");
/** The driver's own, looser `/` for float32; otherwise ours. */
export const fastDivide = binary("fast_divide");
