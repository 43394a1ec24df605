//! for T in f32 f64
// sin, cos and tan.

// quadrant * pi/2 + high + low, modulo a turn, with |high + low| at most about pi/4.
struct Angle_T {
    quadrant: u32,
    high: T,
    low: T,
}

struct SinCos_T {
    sine: T,
    cosine: T,
}

// Reduces |x|. An infinity gives NaN.
fn reduce_angle_T(x: T) -> Angle_T {
    // Cody and Waite's reduction: the first three products and the first two sums are exact.
    let magnitude = abs_T(x);
    let count = nearest_whole_product_T(magnitude, TWO_OVER_PI_T);
    let back = negative_T(count.value);
    let exact = mul_add_T(back, HALF_PI_PART2_T, mul_add_T(back, HALF_PI_PART1_T, magnitude));
    let sum = ordered_sum_T(exact, multiply_T(back, HALF_PI_PART3_T));
    var angle = Angle_T(bitcast<u32>(count.integer), sum.high, mul_add_T(back, HALF_PI_PART4_T, sum.low));
    if takes_rare_path(!is_below_T(x, MODERATE_ANGLE_T)) {
        angle = reduce_huge_angle_T(x);
        angle.high = select(nan_T(), angle.high, isfinite_T(x));
    }
    return angle;
}

// For |r| up to about pi/4.
fn sin_cos_reduced_T(r: T) -> SinCos_T {
    let z = multiply_loose_T(r, r);
    return SinCos_T(mul_add_T(r, multiply_loose_T(z, sin_poly_T(z)), r), mul_add_T(z, cos_poly_T(z), lit_T(1.0)));
}

// The sine of an angle that is `quadrant` quarter turns further on.
fn turned_sine_T(reduced: SinCos_T, quadrant: u32) -> T {
    return flip_sign_T(select(reduced.sine, reduced.cosine, (quadrant & 1u) != 0u), quadrant << 30u);
}

fn sin_cos_T(x: T) -> SinCos_T {
    let angle = reduce_angle_T(x);
    let reduced = sin_cos_reduced_T(add_T(angle.high, angle.low));
    let half_turn = select(0u, 2u, signbit_T(x));
    let sine = unless_faint_T(x, turned_sine_T(reduced, angle.quadrant + half_turn));
    return SinCos_T(sine, turned_sine_T(reduced, angle.quadrant + 1u));
}

fn tan_T(x: T) -> T {
    // A quotient adds up the errors of its two parts, so they take in the rounding error of the angle.
    let angle = reduce_angle_T(x);
    let r = ordered_sum_T(angle.high, angle.low);
    let z = multiply_T(r.high, r.high);
    let cosine = add_T(lit_T(1.0), mul_add_T(z, cos_poly_T(z), multiply_T(negative_T(r.high), r.low)));
    let sine = add_T(r.high, mul_add_T(r.high, multiply_T(z, sin_poly_T(z)), multiply_T(cosine, r.low)));
    let is_odd = (angle.quadrant & 1u) != 0u;
    let size = divide_T(select(sine, cosine, is_odd), select(cosine, sine, is_odd));
    return unless_faint_T(x, negate_if_T(size, is_odd != signbit_T(x)));
}

//! once
// Where a driver runs both sides of every branch, a kernel may first try without the rare sides, and then repeat the
// work that turns out to need them.
var<private> skips_rare_paths: bool;
var<private> needs_rare_path: bool;

fn takes_rare_path(is_needed: bool) -> bool {
    needs_rare_path |= is_needed;
    return is_needed & !skips_rare_paths;
}

fn sin_f64(x: F64) -> F64 {
    return sin_cos_f64(x).sine;
}

fn cos_f64(x: F64) -> F64 {
    return sin_cos_f64(x).cosine;
}

// sin(|x| + lead pi/2). In f32, sin and cos are hot enough to have their own reduction, which lets the angle round
// more than once and saves a third of the time for about an ulp.
fn leading_sine_f32(x: F32, lead: u32) -> F32 {
    let magnitude = abs_f32(x);
    let count = nearest_whole_product_f32(magnitude, TWO_OVER_PI_f32);
    var r = mul_add_f32(count.value, -HALF_PI_PART1_f32, magnitude);
    r = mul_add_f32(count.value, -HALF_PI_PART2_f32, r);
    r = mul_add_f32(count.value, -HALF_PI_PART3_f32, r);
    r = mul_add_f32(count.value, -HALF_PI_PART4_f32, r);
    var quadrant = bitcast<u32>(count.integer);
    if takes_rare_path(!is_below_f32(x, MODERATE_ANGLE_f32)) {
        let turns = turns_in_f32(x);
        let fraction = mul_add_f32(f32(turns.low), 0x1p-30f, f32(bitcast<i32>(turns.high << 2u)));
        r = select(nan_f32(), opaque_f32(fraction * (HALF_PI_f32 * 0x1p-32f)), isfinite_f32(x));
        quadrant = (turns.high + 0x20000000u) >> 30u;
    }
    return turned_sine_f32(sin_cos_reduced_f32(r), quadrant + lead);
}

fn sin_f32(x: F32) -> F32 {
    return unless_faint_f32(x, leading_sine_f32(x, (bitcast<u32>(x) >> 31u) << 1u));
}

fn cos_f32(x: F32) -> F32 {
    return leading_sine_f32(x, 1u);
}
