//! Keys: words that order as unsigned integers the way that elements sort.

use super::declare_order;
use crate::dtype::DType;
use crate::wgsl::{emit, list};

/// One byte of a key.
#[derive(Clone, Copy)]
pub(super) struct Digit {
    pub word: u32,
    pub shift: u32,
}

impl Digit {
    pub fn mask(self) -> u32 {
        0xff << self.shift
    }

    pub fn parameters(self) -> [(&'static str, u32); 2] {
        [("word", self.word), ("shift", self.shift)]
    }
}

/// The order of elements that had this dtype, before any widening.
#[derive(Clone, Copy)]
pub(super) struct Keys {
    pub dtype: DType,
    pub descending: bool,
}

impl Keys {
    /// The highest word of a complex number's key says whether it is NaN.
    pub fn words(dtype: DType) -> usize {
        dtype.itemsize().div_ceil(4) + usize::from(dtype.is_complex())
    }

    /// Those that can differ, the lowest first.
    pub fn digits(self) -> Vec<Digit> {
        let bits = match self.dtype {
            DType::F16 => 13..32,
            dtype => 0..8 * dtype.itemsize() as u32 + u32::from(dtype.is_complex()),
        };
        bits.step_by(8).map(|bit| Digit { word: bit / 32, shift: bit % 32 }).collect()
    }

    /// `bias` makes the least integer zero, and `flip` reverses the order.
    pub fn parameters(self) -> [(&'static str, u32); 2] {
        let least = self.dtype.integer_range().map_or(0, |(least, _)| least.unsigned_abs());
        let bias = if self.dtype.itemsize() > 4 { least >> 32 } else { least };
        [("bias", bias as u32), ("flip", if self.descending { u32::MAX } else { 0 })]
    }

    /// Declares `key_of`, and `words_of` and `from_words` for an element's own bits. A real key is also a `key_pair`,
    /// which `value_of` turns back if it is not flipped. That gives the positive zero, and one NaN for all.
    pub fn declare(dtype: DType) -> String {
        let (pair, inverse) = match dtype.real() {
            DType::F64 => (
                "sort_key(x)",
                "let size = pair_negate_if(vec2u(key.x, key.y ^ SIGN_BIT), key.y < SIGN_BIT);\n\
                 return from_bits_f64(vec2u(size.x, size.y | (~key.y & SIGN_BIT)));",
            ),
            DType::F16 | DType::F32 => (
                "vec2u(sort_key(x), 0u)",
                "return from_bits_f32(select(0u - key.x, key.x - SIGN_BIT, key.x >= SIGN_BIT));",
            ),
            DType::I64 | DType::U64 => {
                ("to_bits_T(x) ^ vec2u(0u, params.bias)", "return from_bits_T(key ^ vec2u(0u, params.bias));")
            }
            _ => ("vec2u(u32(x) + params.bias, 0u)", "return from_bits_T(key.x - params.bias);"),
        };
        let (real, mut code) = (dtype.real().suffix().to_ascii_uppercase(), declare_order(dtype));
        let real = if dtype.is_complex() { &real } else { "T" };
        emit!(code, "fn real_key(x: {real}) -> vec2u {{ return {pair}; }}\n\nfn key_of(x: T) -> Key {{");
        let lanes = &["x", "y"][..dtype.real().itemsize().div_ceil(4)];
        let words_in = |pair: &'static str| lanes.iter().map(move |lane| format!("{pair}.{lane}"));
        let words: Vec<_> = if dtype.is_complex() {
            emit!(code, "let re = real_key(real_T(x));\nlet im = real_key(imag_T(x));");
            words_in("im").chain(words_in("re")).chain(["u32(isnan_T(x))".into()]).collect()
        } else {
            emit!(code, "let pair = real_key(x);");
            words_in("pair").collect()
        };
        emit!(code, "return Key({});\n}}\n", list(&words, |word| format!("{word} ^ params.flip")));

        let (padding, bits) = match dtype.itemsize() {
            16 => ("", "xyzw"),
            8 => (", 0u, 0u", "xy"),
            _ => (", 0u, 0u, 0u", "x"),
        };
        emit!(code, "fn words_of(x: T) -> vec4u {{ return vec4u(to_bits_T(x){padding}); }}");
        emit!(code, "fn from_words(words: vec4u) -> T {{ return from_bits_T(words.{bits}); }}");
        if !dtype.is_complex() {
            let high = if lanes.len() > 1 { "key.word_1" } else { "0u" };
            emit!(code, "fn key_pair(key: Key) -> vec2u {{ return vec2u(key.word_0, {high}); }}");
            emit!(code, "fn value_of(key: vec2u) -> T {{\n{inverse}\n}}\n");
        }
        code
    }
}
