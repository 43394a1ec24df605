// Bessel functions of any whole order up to 1000 in size.
//
// Y and K grow with the order, so their recurrence is stable upwards, as J's is while the order is below x. Elsewhere J
// and I come from a Wronskian with those, and from a continued fraction for the ratio of neighbouring orders.

// The values at two neighbouring orders, over 2^exponent.
struct BesselPair {
    value: F64,
    next: F64,
    exponent: i32,
}

fn bessel_order(order: F64) -> i32 {
    return i32(shorten_f64(fmin_f64(abs_f64(order), lit_f64(1000.0))));
}

// Below 2^-600 every order from 2 on overflows or underflows, and this keeps a step of the recurrence finite.
fn bessel_argument(x: F64) -> F64 {
    return maximum_f64(x, two_to_the_f64(-600));
}

// From orders 0 and 1 to `order` and the next.
fn bessel_climb(start: BesselPair, order: i32, x: F64, is_modified: bool) -> BesselPair {
    let step = divide_f64(lit_f64(2.0), bessel_argument(x));
    var pair = start;
    for (var k = 1; k <= order; k++) {
        let excess = clamp(i32((top_word_f64(pair.next) >> 20u) & 0x7ffu) - 1023, 0, 1022);
        let value = multiply_f64(pair.next, two_to_the_f64(-excess));
        let previous = negate_if_f64(multiply_f64(pair.value, two_to_the_f64(-excess)), !is_modified);
        let next = mul_add_f64(multiply_f64(step, from_integer_f64(k)), value, previous);
        pair = BesselPair(value, select(next, value, isinf_f64(value)), pair.exponent + excess);
    }
    return pair;
}

fn cylinder_pair(order: i32, x: F64, is_second_kind: bool) -> BesselPair {
    var pair = BesselPair(x, x, 0);
    for (var start = 0u; start < 2u; start++) {
        pair = BesselPair(pair.next, cylinder_function_f64(x, start, is_second_kind), 0);
    }
    return bessel_climb(pair, order, x, false);
}

// Of K(x) exp(x).
fn modified_pair(order: i32, x: F64) -> BesselPair {
    var pair = BesselPair(x, x, 0);
    for (var start = 0u; start < 2u; start++) {
        pair = BesselPair(pair.next, second_modified_f64(x, start, true), 0);
    }
    return bessel_climb(pair, order, x, true);
}

fn yv_f64(order: F64, x: F64) -> F64 {
    let n = bessel_order(order);
    let pair = cylinder_pair(n, abs_f64(x), true);
    let result = negate_if_f64(ldexp_f64(pair.value, pair.exponent), ((n & 1) == 1) & signbit_f64(order));
    return select(result, nan_f64(), less_f64(x, lit_f64(0.0)));
}

fn jv_f64(order: F64, x: F64) -> F64 {
    let n = bessel_order(order);
    let magnitude = abs_f64(x);
    let is_falling = less_f64(magnitude, from_integer_f64(n));
    let pair = cylinder_pair(n, magnitude, is_falling);
    var result = pair.value;
    if is_falling {
        // J(n + 1) Y(n) - J(n) Y(n + 1) = 2 / (pi x)
        let y = bessel_argument(magnitude);
        let numerators = Progression(multiply_f64(y, y), lit_f64(0.0), lit_f64(0.0));
        let fraction = continued_fraction(from_integer_f64(2 * n + 2), from_integer_f64(2 * n + 4), lit_f64(2.0), numerators);
        let cross = mul_add_f64(multiply_f64(y, fraction), pair.value, negative_f64(pair.next));
        result = select(divide_f64(TWO_OVER_PI_f64, multiply_f64(y, cross)), lit_f64(0.0), isinf_f64(pair.value));
    }
    result = ldexp_f64(result, select(pair.exponent, -pair.exponent, is_falling));
    return negate_if_f64(result, ((n & 1) == 1) & (signbit_f64(order) != signbit_f64(x)));
}

//! for NAME in kv kve; SCALING in false true
fn NAME_f64(order: F64, x: F64) -> F64 {
    let pair = modified_pair(bessel_order(order), x);
    return scaled_exp_f64(pair.value, pair.exponent, select(negative_f64(x), lit_f64(0.0), SCALING), lit_f64(0.0));
}

//! for NAME in iv ive; SCALING in false true
fn NAME_f64(order: F64, x: F64) -> F64 {
    let n = bessel_order(order);
    let magnitude = abs_f64(x);
    let pair = modified_pair(n, magnitude);
    // Perron's fraction for I(n + 1) / I(n) converges quickly for any x. From 2^100 on the ratio is 1.
    let y = bessel_argument(magnitude);
    let bounded = saturate_f64(y, two_to_the_f64(100));
    let doubled = add_f64(bounded, bounded);
    let odd = from_integer_f64(2 * n + 3);
    let numerators = Progression(multiply_f64(odd, bounded), doubled, lit_f64(0.0));
    let first = add_f64(from_integer_f64(2 * n + 2), bounded);
    let ratio = multiply_f64(bounded, continued_fraction(first, add_f64(odd, doubled), lit_f64(1.0), numerators));
    // I(n) K(n + 1) + I(n + 1) K(n) = 1 / x
    let scaled = divide_f64(lit_f64(1.0), multiply_f64(y, mul_add_f64(ratio, pair.value, pair.next)));
    var result = scaled_exp_f64(scaled, -pair.exponent, select(magnitude, lit_f64(0.0), SCALING), lit_f64(0.0));
    result = select(result, lit_f64(1.0), (n == 0) & is_below_f64(x, two_to_the_f64(-60)));
    result = select(result, select(inf_f64(), lit_f64(0.0), SCALING), isinf_f64(x));
    return negate_if_f64(result, ((n & 1) == 1) & signbit_f64(x));
}
