// The driver's own functions, for those who ask for them. Their accuracy and their special values are the driver's.

fn fast_pow_f32(x: F32, y: F32) -> F32 { return opaque_f32(pow(x, y)); }
fn fast_divide_f32(a: F32, b: F32) -> F32 { return opaque_f32(a / b); }

//! for OP in sin cos tan exp log tanh sqrt
fn fast_OP_f32(x: F32) -> F32 { return opaque_f32(OP(x)); }
