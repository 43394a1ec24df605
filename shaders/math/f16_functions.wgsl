// The functions of f16 are those of f32, rounded.

//! for OP in exp expm1 exp2 log log1p log2 log10 cbrt erf lgamma j0 j1
fn OP_f16(x: F16) -> F16 { return cast_f32_to_f16(OP_f32(x)); }

//! for OP in sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
fn OP_f16(x: F16) -> F16 { return cast_f32_to_f16(OP_f32(x)); }

//! for OP in pow atan2 hypot logaddexp
fn OP_f16(a: F16, b: F16) -> F16 { return cast_f32_to_f16(OP_f32(a, b)); }
