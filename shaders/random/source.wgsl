// What the rejection samplers draw from. An element's Philox block seeds a generator of its own, Blackman and Vigna's
// xoshiro128++, so no element depends on how many rounds another one took.

fn random_state(low: U64, high: U64) -> vec4u {
    return vec4u(to_bits_u64(low), to_bits_u64(high));
}

fn random_word(state: ptr<function, vec4u>) -> u32 {
    let old = *state;
    let outer = old.x + old.w;
    let even = old.z ^ old.x;
    let odd = old.w ^ old.y;
    *state = vec4u(old.x ^ odd, old.y ^ even, even ^ (old.y << 9u), (odd << 11u) | (odd >> 21u));
    return ((outer << 7u) | (outer >> 25u)) + old.x;
}

// Which binade below 1 a uniform number falls in.
fn random_binade(state: ptr<function, vec4u>) -> u32 {
    let low = random_word(state);
    return pair_leading_zeros(vec2u(low, random_word(state)));
}

// Uniform between 0 and 1, and never either. It has a whole significand down to 2^-64, so that tails are smooth.
fn random_level_f32(state: ptr<function, vec4u>) -> F32 {
    let field = 126u - random_binade(state);
    return from_bits_f32((field << 23u) | (random_word(state) >> 9u));
}

fn random_level_f64(state: ptr<function, vec4u>) -> F64 {
    let field = 1022u - random_binade(state);
    let low = random_word(state);
    return from_bits_f64(vec2u(low, (field << 20u) | (random_word(state) >> 12u)));
}

// Uniform from -1/2 up to 1/2.
fn random_offset_f32(state: ptr<function, vec4u>) -> F32 {
    return subtract_f32(from_bits_f32(0x3f800000u | (random_word(state) >> 9u)), lit_f32(1.5));
}

fn random_offset_f64(state: ptr<function, vec4u>) -> F64 {
    let low = random_word(state);
    return subtract_f64(from_bits_f64(vec2u(low, 0x3ff00000u | (random_word(state) >> 12u))), lit_f64(1.5));
}

//! for T in f32 f64
// A direction within an eighth of a turn of the axis. Random quarter turns make it any direction.
fn random_direction_T(state: ptr<function, vec4u>) -> SinCos_T {
    return sin_cos_reduced_T(multiply_T(random_offset_T(state), HALF_PI_T));
}

// By the Box-Muller transform.
fn random_normal_T(state: ptr<function, vec4u>) -> T {
    let radius = sqrt_T(multiply_T(log_T(random_level_T(state)), lit_T(-2.0)));
    let direction = random_direction_T(state);
    return multiply_T(radius, turned_sine_T(direction, random_word(state)));
}
