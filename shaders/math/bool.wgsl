// Booleans. As in NumPy, a sum is `or` and a product is `and`.

fn from_bits_bool(bits: u32) -> bool { return (bits & 0xffu) != 0u; }
fn to_bits_bool(x: bool) -> u32 { return u32(x); }
fn equal_bool(a: bool, b: bool) -> bool { return a == b; }
fn less_bool(a: bool, b: bool) -> bool { return !a & b; }
fn less_equal_bool(a: bool, b: bool) -> bool { return !a | b; }
fn abs_bool(x: bool) -> bool { return x; }
fn bitwise_xor_bool(a: bool, b: bool) -> bool { return a != b; }
fn bitwise_invert_bool(x: bool) -> bool { return !x; }

//! for OP in add maximum bitwise_or multiply minimum bitwise_and; SYMBOL in | | | & & &
fn OP_bool(a: bool, b: bool) -> bool { return a SYMBOL b; }
