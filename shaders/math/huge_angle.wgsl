// Payne and Hanek's reduction of a huge angle x = m 2^e, in integers. Only a window of the bits of 2/pi counts in
// x 2/pi modulo 4: earlier bits add whole turns, and later ones too little.

// The top 32 bits of (high, low) << shift, for a shift under 32.
fn funnel_shift_u32(high: u32, low: u32, shift: u32) -> u32 {
    return (high << shift) | ((low >> 1u) >> (~shift & 31u));
}

// The fraction of a turn in |x| >= 2, as high 2^-32 + low 2^-64.
struct Turns {
    high: u32,
    low: i32,
}

// Some software adapters run this for every argument, under a mask, so it has no loop and no run-time index.
fn turns_in_f32(x: F32) -> Turns {
    let bits = to_bits_f32(x);
    let m = (bits & 0x7fffffu) | 0x800000u;
    // The exponent's two high bits count words, and its five low bits count bits.
    let skips_two = (bits & 0x20000000u) != 0u;
    let first = select(TWO_OVER_PI_WORDS[0], TWO_OVER_PI_WORDS[2], skips_two);
    let others = select(
        vec4u(TWO_OVER_PI_WORDS[1], TWO_OVER_PI_WORDS[2], TWO_OVER_PI_WORDS[3], TWO_OVER_PI_WORDS[4]),
        vec4u(TWO_OVER_PI_WORDS[3], TWO_OVER_PI_WORDS[4], TWO_OVER_PI_WORDS[5], TWO_OVER_PI_WORDS[6]),
        skips_two,
    );
    let words = select(vec4u(first, others.xyz), others, (bits & 0x10000000u) != 0u);
    let shift = (bits >> 23u) & 31u;

    // No f32 is within 2^-32 turns of a quarter turn, so the last product may be rough.
    let middle = mul_wide_u32(m, funnel_shift_u32(words.y, words.z, shift));
    let low = middle.x + (((m >> 8u) * (funnel_shift_u32(words.z, words.w, shift) >> 16u)) >> 8u);
    let high = m * funnel_shift_u32(words.x, words.y, shift) + middle.y + u32(low < middle.x);
    return Turns(high + (low >> 31u), bitcast<i32>(low));
}

fn reduce_huge_angle_f32(x: F32) -> Angle_f32 {
    let turns = turns_in_f32(x);
    let fraction = bitcast<i32>(turns.high << 2u) >> 2u;
    let head = head_f32(f32(fraction));
    let rest = mul_add_f32(f32(turns.low), 0x1p-32f, f32(fraction - i32(head)));
    let small = mul_add_f32(head, HALF_PI_REST_f32 * 0x1p-30f, rest * (HALF_PI_f32 * 0x1p-30f));
    return Angle_f32((turns.high + 0x20000000u) >> 30u, multiply_f32(head, HALF_PI_HEAD_f32 * 0x1p-30f), small);
}

// a b + c + d, which always fits two words (low, high).
fn mul_add_wide_u32(a: u32, b: u32, c: u32, d: u32) -> vec2u {
    let product = mul_wide_u32(a, b);
    let first = product.x + c;
    let second = first + d;
    return vec2u(second, product.y + u32(first < c) + u32(second < d));
}

fn reduce_huge_angle_f64(x: F64) -> Angle_f64 {
    let bits = to_bits_f64(x);
    let m = vec2u(bits.x, (bits.y & 0xfffffu) | 0x100000u);
    let position = (bits.y >> 20u) & 0x3ffu;

    // The product with a window of six words, from its low end. The last four words out are the quarter turns, in
    // units of 2^-126, with the highest in w. The first pass only loads a word.
    var turns = vec4u(0u);
    var carry = vec2u(0u);
    var previous = 0u;
    for (var i = 0u; i < 7u; i++) {
        let word = two_over_pi_word((position >> 5u) + 6u - i);
        let digit = select(funnel_shift_u32(word, previous, position & 31u), 0u, i == 0u);
        previous = word;
        let low = mul_add_wide_u32(m.x, digit, carry.x, 0u);
        carry = mul_add_wide_u32(m.y, digit, carry.y, low.y);
        turns = vec4u(turns.yzw, low.x);
    }
    let quadrant = (turns.w + 0x20000000u) >> 30u;
    let backwards = (turns.w & 0x20000000u) != 0u;
    turns = select(turns, ~turns, backwards);
    turns.w &= 0x3fffffffu;

    // No f64 leaves a fraction under 2^-62, so the leading bit is in the top two words.
    let top = select(turns.yzw, turns.xyz, turns.w == 0u);
    let zeros = countLeadingZeros(top.z) & 31u;
    let fraction = vec2u(funnel_shift_u32(top.y, top.x, zeros), funnel_shift_u32(top.z, top.y, zeros));
    let exponent = -i32(zeros) - select(0, 32, turns.w == 0u);

    // The top 64 bits of its product with pi/4, as two numbers that are exact.
    let cross = mul_wide_u32(fraction.x, QUARTER_PI_BITS.y).y;
    let other_cross = mul_wide_u32(fraction.y, QUARTER_PI_BITS.x).y;
    let radians = mul_add_wide_u32(fraction.y, QUARTER_PI_BITS.y, cross, other_cross);
    let high = ldexp_f64(cast_u32_to_f64(radians.y), exponent - 29);
    let low = ldexp_f64(cast_u32_to_f64(radians.x), exponent - 61);
    return Angle_f64(quadrant, negate_if_f64(high, backwards), negate_if_f64(low, backwards));
}
