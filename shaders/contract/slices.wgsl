// A tile of products of float64, as exact products of float32 slices. src/kernel/contract/sliced.rs has the method.
//
// All the arithmetic is exact in any order, fused or not, but for the tail and the magnitude. So fast-math is harmless.

const SIDE = 32u;
// The rows of the tile, and then its columns.
const LINES = 2u * SIDE;
// The steps of the sum between carries. Eight fill the 24 bits of a level.
const STAGE = 8u;

// The whole multiples of 2^-10, 2^-20, 2^-30 and 2^-40 in each number of a stage.
var<workgroup> slices: array<vec4f, LINES * STAGE>;
// What is left of each number, and its magnitude.
var<workgroup> rests: array<vec2f, LINES * STAGE>;

// For four rows of one column. `top` counts in 2^-10, and the levels in 2^-20, 2^-30, 2^-40 and 2^-50.
struct Sums { top: vec4f, level0: vec4f, level1: vec4f, level2: vec4f, level3: vec4f, tail: vec4f, magnitude: vec4f }

// Four rows, at one step of the sum.
struct Rows { slice0: vec4f, slice1: vec4f, slice2: vec4f, slice3: vec4f, rest: vec4f, magnitude: vec4f }

// Stages x / 2^(top_field - 1022), which is less than 1. If x is not finite, the slices are finite and meaningless.
fn stage_number(at: u32, x: F64, top_field: u32) {
    let significand = binary64_significand(x);
    let shift = min(top_field - max(binary64_field(x), 1u), 63u);
    let scaled = pair_shift_right(pair_shift_left(significand, 10u), shift);
    // In units of 2^-63. Half of each slice's unit is added here and taken off below, so that digits take either sign.
    let biased = pair_add(scaled, vec2u(0x400000u, 0x100401u));
    let digits = vec4u(biased.y >> 21u, biased.y >> 11u, biased.y >> 1u, (biased.y << 9u) | (biased.x >> 23u));
    let balanced = vec4i(digits & vec4u(0x7ffu, 0x3ffu, 0x3ffu, 0x3ffu)) - vec4i(0, 0x200, 0x200, 0x200);
    let unit = select(1.0, -1.0, signbit_f64(x));
    slices[at] = vec4f(balanced) * vec4f(0x1p-10f, 0x1p-20f, 0x1p-30f, 0x1p-40f) * unit;
    // Only a zero has no magnitude, so a sum of magnitudes tells when every product is zero.
    let magnitude = f32(scaled.y | min(significand.x | significand.y, 1u)) * 0x1p-31f;
    rests[at] = vec2f(f32(i32(biased.x & 0x7fffffu) - 0x400000) * 0x1p-63f * unit, magnitude);
}

fn staged_rows(at: u32) -> Rows {
    let heads = transpose(mat4x4f(slices[at], slices[at + 1u], slices[at + 2u], slices[at + 3u]));
    let tails = transpose(mat4x2f(rests[at], rests[at + 1u], rests[at + 2u], rests[at + 3u]));
    return Rows(heads[0], heads[1], heads[2], heads[3], tails[0], tails[1]);
}

// Adds the products of four rows with the column that is staged at `at`.
fn multiplied(sums: Sums, a: Rows, at: u32) -> Sums {
    let b = slices[at];
    let end = rests[at];
    let from3 = b[3] + end.x;
    let from2 = b[2] + from3;
    let from1 = b[1] + from2;
    let whole = b[0] + from1;
    return Sums(
        sums.top,
        sums.level0 + a.slice0 * b[0],
        sums.level1 + a.slice0 * b[1] + a.slice1 * b[0],
        sums.level2 + a.slice0 * b[2] + a.slice1 * b[1] + a.slice2 * b[0],
        sums.level3 + a.slice0 * b[3] + a.slice1 * b[2] + a.slice2 * b[1] + a.slice3 * b[0],
        sums.tail + a.slice0 * end.x + a.slice1 * from3 + a.slice2 * from2 + a.slice3 * from1 + a.rest * whole,
        sums.magnitude + a.magnitude * end.y,
    );
}

fn nearest_multiple(x: vec4f, unit: f32) -> vec4f {
    return round(x * (1.0 / unit)) * unit;
}

// Leaves each level at most half a unit of the one above.
fn carried(sums: Sums) -> Sums {
    let carry3 = nearest_multiple(sums.tail, 0x1p-50f);
    let level3 = sums.level3 + carry3;
    let carry2 = nearest_multiple(level3, 0x1p-40f);
    let level2 = sums.level2 + carry2;
    let carry1 = nearest_multiple(level2, 0x1p-30f);
    let level1 = sums.level1 + carry1;
    let carry0 = nearest_multiple(level1, 0x1p-20f);
    let level0 = sums.level0 + carry0;
    let carry = nearest_multiple(level0, 0x1p-10f);
    return Sums(
        sums.top + carry,
        level0 - carry,
        level1 - carry0,
        level2 - carry1,
        level3 - carry2,
        sums.tail - carry3,
        sums.magnitude,
    );
}

fn triple_add(a: vec3u, b: vec3u) -> vec3u {
    let low = pair_add(a.xy, b.xy);
    return vec3u(low, a.z + b.z + u32(pair_less(low, a.xy)));
}

// Adds one row's carried sums to a total: a signed integer of three words in units of 2^-64, and then the magnitude.
fn added(total: vec4u, sums: Sums, row: u32) -> vec4u {
    let low = i32(sums.level3[row] * 0x1p64f) + i32(round(sums.tail[row] * 0x1p64f));
    let middle = i32(sums.level0[row] * 0x1p40f) + i32(sums.level1[row] * 0x1p40f) + i32(sums.level2[row] * 0x1p40f);
    let high = i32(sums.top[row] * 0x1p10f);
    var sum = triple_add(total.xyz, bitcast<vec3u>(vec3i(low, low >> 31u, low >> 31u)));
    sum = triple_add(sum, vec3u(bitcast<u32>(middle) << 24u, bitcast<vec2u>(vec2i(middle >> 8u, middle >> 31u))));
    sum = triple_add(sum, vec3u(0u, bitcast<u32>(high) << 22u, bitcast<u32>(high >> 10u)));
    return vec4u(sum, bitcast<u32>(bitcast<f32>(total.w) + sums.magnitude[row]));
}
