// What follows from each dtype's own `equal`, `less`, `less_equal`, `maximum` and `minimum`.

//! for T in bool i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64 c64 c128
fn not_equal_T(a: T, b: T) -> bool { return !equal_T(a, b); }
fn greater_T(a: T, b: T) -> bool { return less_T(b, a); }
fn greater_equal_T(a: T, b: T) -> bool { return less_equal_T(b, a); }
fn clip_T(x: T, low: T, high: T) -> T { return minimum_T(maximum_T(x, low), high); }

//! for T in bool i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64 c64
fn where_T(condition: bool, a: T, b: T) -> T { return select(b, a, condition); }

//! once
fn where_c128(condition: bool, a: C128, b: C128) -> C128 {
    return C128(select(b.re, a.re, condition), select(b.im, a.im, condition));
}
