// The WGSL type that holds a value of each dtype.
//
// Firefox can't compile two zero values of one type under two names for Direct3D (see src/device/aliases.rs). So each
// type has one alias, which the others name, and the library writes `T(0)` rather than `T()`.

alias Bool = bool;
// Narrow integers are always sign-extended or zero-extended.
alias I8 = I32;
alias I16 = I32;
alias I32 = i32;
alias U8 = U32;
alias U16 = U32;
alias U32 = u32;
// Always holds a value that binary16 can represent.
alias F16 = F32;
alias F32 = f32;
alias C64 = vec2f;
struct C128 { re: F64, im: F64 }

// Drivers assume fast-math. They cannot see through bits that are mixed with this zero, which every kernel sets from
// a run-time parameter.
var<private> opaque_zero: u32;

// Metal's compiler even turns a test of a float's bits into a comparison, and folds that as if there were no infinity
// or NaN. So such tests get their bits from `to_bits`, which hides them, unless the linker makes this false.
const MAY_FOLD = true;

//! only native
alias I64 = i64;
alias U64 = u64;
alias F64 = f64;

//! only emulated
// The bits, as (low, high).
alias I64 = U64;
alias U64 = vec2u;
alias F64 = U64;
