//! The constants and the real arithmetic that the spectral shaders are written in.

use crate::dtype::DType;
use crate::kernel::Interface;
use crate::kernel::factor::arithmetic;
use crate::wgsl::emit;

/// Each constant, as a power of two in single and in double precision.
const POWERS: [(&str, i32, i32); 9] = [
    ("HALF", -1, -1),
    ("ONE", 0, 0),
    ("TWO", 1, 1),
    ("EPSILON", -23, -52),
    ("SQUARED_ROUNDING", -48, -106),
    // Even a small matrix full of such elements is within a rounding error of zero.
    ("SQUARED_NOISE", -56, -114),
    // Squares from here up have lost nothing to underflow, and can still be multiplied by `SQUARED_ROUNDING`.
    ("FAINT_SQUARE", -70, -300),
    // Below any root's offset from its pole, which is at least about the fourth power of `EPSILON`.
    ("TINY", -110, -900),
    // Above the sum of a scaled merge's squared weights, and so above any offset.
    ("MOST_WEIGHT", 4, 4),
];

/// Declares what [`arithmetic`] does, the constants, `add`, `sub`, `mul`, `div`, `root` and `less` for reals, and
/// `plus` for numbers. They are the driver's own where those are accurate to a few ulp, and so may fuse and reorder.
pub(super) fn declare(dtype: DType, io: &Interface) -> String {
    let (mut code, is_emulated) = (arithmetic(dtype, io), dtype.is_emulated(io.native_wide));
    let powers =
        POWERS.map(|(name, single, double)| (name, libm::scalbn(1.0, if dtype.is_wide() { double } else { single })));
    for (name, value) in [("ZERO", 0.0)].into_iter().chain(powers) {
        match (dtype.is_wide(), is_emulated) {
            (false, _) => emit!(code, "const {name} = {value:?}f;"),
            (true, false) => emit!(code, "const {name} = {value:?}lf;"),
            (true, true) => emit!(code, "const {name} = vec2u(0u, {:#x}u);", value.to_bits() >> 32),
        }
    }
    // Vulkan promises float64's quotients and roots only float32's accuracy.
    for (name, result, plain, careful, is_careful) in [
        ("add", "Real", "a + b", "add_R", is_emulated),
        ("sub", "Real", "a - b", "subtract_R", is_emulated),
        ("mul", "Real", "a * b", "multiply_R", is_emulated),
        ("div", "Real", "a / b", "divide_R", dtype.is_wide()),
        ("less", "bool", "a < b", "less_R", is_emulated),
    ] {
        let value = if is_careful { &format!("{careful}(a, b)") } else { plain };
        emit!(code, "fn {name}(a: Real, b: Real) -> {result} {{ return {value}; }}");
    }
    emit!(code, "fn root(x: Real) -> Real {{ return {}(x); }}", if dtype.is_wide() { "sqrt_R" } else { "sqrt" });
    let sum = match dtype.is_complex() {
        true => "complex_T(add(real_T(a), real_T(b)), add(imag_T(a), imag_T(b)))",
        false => "add(a, b)",
    };
    emit!(code, "fn plus(a: Number, b: Number) -> Number {{ return {sum}; }}\n");
    code + wgsl!("common")
}
