// Turns a total of slices.wgsl into a float64. `a` and `b` are the largest magnitudes in its row and its column.

// Whether the total is as accurate as a sum of native products is bound to be.
fn is_accurate(total: vec4u, a: F64, b: F64) -> bool {
    return (isfinite_f64(a) & isfinite_f64(b)) & ((total.w == 0u) | (bitcast<f32>(total.w) >= 0x1p-4f));
}

fn rounded_total(total: vec4u, a: F64, b: F64) -> F64 {
    let is_negative = total.z >= SIGN_BIT;
    let fraction = pair_negate_if(total.xy, is_negative);
    let whole = select(total.z, ~total.z + u32((total.x | total.y) == 0u), is_negative);
    let excess = 63u - pair_leading_zeros(vec2u(whole << 1u, 0u));
    let leading = pair_shift_right_sticky(fraction, excess) | vec2u(0u, (whole << 1u) << (31u - excess));
    let scale = i32(max(binary64_field(a), 1u) + max(binary64_field(b), 1u) + excess) - 2 * 1022 - 64;
    return binary64_from_integer(leading, scale) | vec2u(0u, total.z & SIGN_BIT);
}
