// The WGSL type that holds a value of each dtype.

alias Bool = bool;
// Narrow integers are always sign-extended or zero-extended.
alias I8 = i32;
alias I16 = i32;
alias I32 = i32;
alias U8 = u32;
alias U16 = u32;
alias U32 = u32;
// Always holds a value that binary16 can represent.
alias F16 = f32;
alias F32 = f32;
alias C64 = vec2f;
struct C128 { re: F64, im: F64 }

// Drivers assume fast-math. They cannot see through bits that are mixed with this zero, which every kernel sets from
// a run-time parameter.
var<private> opaque_zero: u32;

//! only native
alias I64 = i64;
alias U64 = u64;
alias F64 = f64;

//! only emulated
// The bits, as (low, high).
alias I64 = vec2u;
alias U64 = vec2u;
alias F64 = vec2u;
