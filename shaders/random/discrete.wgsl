// Samplers of whole numbers. Each has rounds enough that all fail less than once in 2^80 draws, and then gives the
// least int64, which no count can be.

// Chances in proportion to rate^k / (k! (first - k)! (second - k)! (rest + k)!), with the first so many factorials:
// one for the Poisson law, two for the binomial, and four for the hypergeometric.
struct CountLaw {
    factorials: u32,
    rate: F64,
    first: F64,
    second: F64,
    rest: F64,
    mean: F64,
    variance: F64,
    mode: F64,
}

struct CountSum {
    count: i32,
    sum: F64,
}

// Adds up the chances from 0 on, in units of the first, until they reach `goal` or stop growing.
// For a mean below 10 that takes under 50 terms.
fn count_sum(law: CountLaw, goal: F64) -> CountSum {
    var term = lit_f64(1.0);
    var sum = lit_f64(1.0);
    var k = lit_f64(0.0);
    var count = 0;
    for (; (count < 64) & less_f64(sum, goal); count++) {
        let next = add_f64(k, lit_f64(1.0));
        var above = law.rate;
        var below = next;
        if law.factorials > 1u {
            above = multiply_f64(above, subtract_f64(law.first, k));
        }
        if law.factorials > 2u {
            above = multiply_f64(above, subtract_f64(law.second, k));
            below = multiply_f64(below, add_f64(law.rest, next));
        }
        term = multiply_f64(term, divide_f64(above, below));
        let grown = add_f64(sum, term);
        if !less_f64(sum, grown) {
            break;
        }
        sum = grown;
        k = next;
    }
    return CountSum(count, sum);
}

// lgamma(x) - (x - 1/2) log(x) + x - log(2 pi) / 2, for a whole x > 0.
fn count_stirling_remainder(x: F64) -> F64 {
    let inverse = divide_f64(lit_f64(1.0), x);
    var remainder = multiply_f64(inverse, stirling_poly_f64(multiply_f64(inverse, inverse)));
    let word = top_word_f64(x);
    remainder = select(remainder, lit_f64(0.08106146679532726), word == 0x3ff00000u);
    remainder = select(remainder, lit_f64(0.0413406959554093), word == 0x40000000u);
    remainder = select(remainder, lit_f64(0.02767792568499834), word == 0x40080000u);
    remainder = select(remainder, lit_f64(0.020790672103765093), word == 0x40100000u);
    remainder = select(remainder, lit_f64(0.016644691189821193), word == 0x40140000u);
    remainder = select(remainder, lit_f64(0.013876128823070748), word == 0x40180000u);
    return select(remainder, lit_f64(0.01189670994589177), word == 0x401c0000u);
}

// Whether a factorial's argument falls as k rises.
fn count_falls(factorial: u32) -> bool {
    return (factorial == 1u) | (factorial == 2u);
}

// One more than a factorial's argument at the mode.
fn count_base(law: CountLaw, factorial: u32) -> F64 {
    let early = select(lit_f64(0.0), law.first, factorial == 1u);
    let start = select(early, select(law.second, law.rest, factorial == 3u), factorial > 1u);
    return add_f64(add_f64(start, negate_if_f64(law.mode, count_falls(factorial))), lit_f64(1.0));
}

// A step from the mode, by Stadlober's ratio of uniforms, which accepts 50% or more for a mean of 10 or more.
// The factorials are taken relative to the mode's, so that their logarithms don't cancel when the counts are large.
fn count_step(state: ptr<function, vec4u>, law: CountLaw) -> F64 {
    let centre = add_f64(subtract_f64(law.mean, law.mode), lit_f64(0.5));
    let deviation = sqrt_f64(add_f64(law.variance, lit_f64(0.5)));
    // 2 sqrt(2/e), and 3 - 2 sqrt(3/e).
    let width = mul_add_f64(deviation, lit_f64(1.7155277699214135), lit_f64(0.8989161620588988));
    var rising = lit_f64(1.0);
    var falling = law.rate;
    var at_mode = lit_f64(0.0);
    for (var factorial = 0u; factorial < law.factorials; factorial++) {
        let base = count_base(law, factorial);
        let product = multiply_f64(select(rising, falling, count_falls(factorial)), base);
        rising = select(product, rising, count_falls(factorial));
        falling = select(falling, product, count_falls(factorial));
        at_mode = add_f64(at_mode, count_stirling_remainder(base));
    }
    let slope = log_f64(divide_f64(falling, rising));

    var result = nan_f64();
    for (var attempt = 0u; attempt < 80u; attempt++) {
        let level = random_level_f64(state);
        let distance = floor_f64(mul_add_f64(width, divide_f64(random_offset_f64(state), level), centre));
        var log_chance = mul_add_f64(distance, slope, at_mode);
        var is_possible = true;
        for (var factorial = 0u; factorial < law.factorials; factorial++) {
            let base = count_base(law, factorial);
            let change = negate_if_f64(distance, count_falls(factorial));
            let moved = add_f64(base, change);
            let growth = log1p_f64(divide_f64(change, base));
            let leading = mul_add_f64(subtract_f64(lit_f64(0.5), moved), growth, change);
            log_chance = add_f64(log_chance, subtract_f64(leading, count_stirling_remainder(moved)));
            is_possible &= less_f64(lit_f64(0.0), moved);
        }
        if is_possible & less_equal_f64(multiply_f64(level, level), exp_f64(log_chance)) {
            result = distance;
            break;
        }
    }
    return result;
}

// `total` is the reciprocal of the chance of 0. It is needed only for a mean below 10.
fn random_count(low: U64, high: U64, law: CountLaw, total: F64) -> I64 {
    var state = random_state(low, high);
    if is_below_f64(law.mean, lit_f64(10.0)) | !isfinite_f64(law.mean) {
        return cast_i32_to_i64(count_sum(law, multiply_f64(total, random_level_f64(&state))).count);
    }
    let distance = count_step(&state, law);
    return add_i64(cast_f64_to_i64(select(law.mode, lit_f64(0.0), isnan_f64(distance))), cast_f64_to_i64(distance));
}

fn random_poisson_f64(low: U64, high: U64, mean: F64) -> I64 {
    let unused = lit_f64(0.0);
    return random_count(low, high, CountLaw(1u, mean, unused, unused, unused, mean, mean, floor_f64(mean)), exp_f64(mean));
}

fn random_binomial_f64(low: U64, high: U64, trials: I64, chance: F64) -> I64 {
    let counts_failures = less_f64(lit_f64(0.5), chance);
    let opposite = subtract_f64(lit_f64(1.0), chance);
    let p = select(chance, opposite, counts_failures);
    let q = select(opposite, chance, counts_failures);
    let n = cast_i64_to_f64(trials);
    let mean = multiply_f64(n, p);
    let odds = divide_f64(p, q);
    let unused = lit_f64(0.0);
    let law = CountLaw(2u, odds, n, unused, unused, mean, multiply_f64(mean, q), floor_f64(add_f64(mean, p)));
    let count = random_count(low, high, law, exp_f64(multiply_f64(n, log1p_f64(odds))));
    return select(count, subtract_i64(trials, count), counts_failures & !less_i64(count, I64(0)));
}

// By symmetry it counts the rarer kind, in the smaller of the sample and what is left.
fn random_hypergeometric_i64(low: U64, high: U64, good: I64, bad: I64, taken: I64) -> I64 {
    let population = add_i64(good, bad);
    let rarer = minimum_i64(good, bad);
    let smaller = minimum_i64(taken, subtract_i64(population, taken));
    let first = cast_i64_to_f64(rarer);
    let second = cast_i64_to_f64(smaller);
    let size = cast_i64_to_f64(maximum_i64(population, cast_i32_to_i64(2)));
    let others = subtract_f64(size, first);
    let share = divide_f64(first, size);
    let mean = multiply_f64(second, share);
    let left = divide_f64(subtract_f64(size, second), subtract_f64(size, lit_f64(1.0)));
    let variance = multiply_f64(multiply_f64(mean, subtract_f64(lit_f64(1.0), share)), left);
    let corner = multiply_f64(add_f64(first, lit_f64(1.0)), add_f64(second, lit_f64(1.0)));
    let mode = floor_f64(divide_f64(corner, add_f64(size, lit_f64(2.0))));
    let law = CountLaw(4u, lit_f64(1.0), first, second, subtract_f64(others, second), mean, variance, mode);
    let total = count_sum(law, select(lit_f64(0.0), inf_f64(), is_below_f64(mean, lit_f64(10.0)))).sum;

    let count = random_count(low, high, law, total);
    let in_smaller = select(count, subtract_i64(smaller, count), less_i64(bad, good));
    let in_sample = select(in_smaller, subtract_i64(good, in_smaller), less_i64(smaller, taken));
    return select(in_sample, count, less_i64(count, I64(0)));
}

// Devroye's rejection from a Pareto law, which accepts 69% or more. As in NumPy, the law is cut off at 2^63.
fn random_zipf_f64(low: U64, high: U64, exponent: F64) -> I64 {
    var state = random_state(low, high);
    let decay = subtract_f64(lit_f64(1.0), exponent);
    let halving = multiply_f64(decay, LN2_f64);
    let reach = expm1_f64(multiply_f64(halving, lit_f64(63.0)));
    let at_one = expm1_f64(halving);
    var result = nan_f64();
    for (var attempt = 0u; attempt < 48u; attempt++) {
        let size = divide_f64(log1p_f64(multiply_f64(reach, random_level_f64(&state))), decay);
        let k = floor_f64(exp_f64(size));
        let fall = multiply_f64(k, expm1_f64(multiply_f64(decay, log1p_f64(divide_f64(lit_f64(1.0), k)))));
        if less_equal_f64(at_one, multiply_f64(fall, random_level_f64(&state))) & is_below_f64(k, two_to_the_f64(63)) {
            result = k;
            break;
        }
    }
    return cast_f64_to_i64(result);
}
