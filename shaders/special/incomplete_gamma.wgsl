// The regularised incomplete gamma functions P and Q. The smaller one is computed, or one that is not near 1.

// The sum of x^n / ((a + 1) ... (a + n)) from n = 0, or if it alternates, of (-x)^n / ((a + n) n!) from n = 1.
// Its callers need at most 60 terms.
fn gammainc_series(a: F64, x: F64, alternates: bool) -> F64 {
    var n = lit_f64(0.0);
    var power = lit_f64(1.0);
    var sum = select(lit_f64(1.0), lit_f64(0.0), alternates);
    for (var terms = 0u; terms < 80u; terms++) {
        n = add_f64(n, lit_f64(1.0));
        let shifted = add_f64(a, n);
        power = multiply_f64(power, divide_f64(x, select(shifted, negative_f64(n), alternates)));
        let grown = add_f64(sum, select(power, divide_f64(power, shifted), alternates));
        if !less_f64(sum, grown) & !less_f64(grown, sum) {
            break;
        }
        sum = grown;
    }
    return sum;
}

// Temme's uniform expansion, for a from 16 on and |eta| below 0.8, by the recurrence of Gil, Segura and Temme.
// It gives the tail on eta's side, over exp(-a eta^2 / 2 - stirling_remainder(a)).
fn gammainc_uniform(a: F64, eta: F64, root: F64) -> F64 {
    let inverse = divide_f64(lit_f64(1.0), a);
    var term = lit_f64(0.0);
    var following = lit_f64(0.0);
    var sum = lit_f64(0.0);
    for (var n = GAMMAINC_TERMS; n > 0u; n--) {
        let next = mul_add_f64(multiply_f64(from_integer_f64(i32(n) + 1), inverse), following, gammainc_term(n - 1u));
        following = term;
        term = next;
        sum = mul_add_f64(sum, eta, term);
    }
    let normal = multiply_f64(normal_tail_ratio_f64(multiply_f64(eta, root)), mul_add_f64(following, inverse, lit_f64(1.0)));
    return add_f64(normal, divide_f64(negate_if_f64(sum, signbit_f64(eta)), multiply_f64(root, lit_f64(2.5066282746310002))));
}

fn incomplete_gamma(a: F64, x: F64, wants_upper: bool) -> F64 {
    let one = lit_f64(1.0);
    let is_large = !is_below_f64(a, lit_f64(8.0));
    // Q is near 0 here although x is small, and so has a series of its own.
    let is_slight = is_below_f64(a, lit_f64(0.5)) & is_below_f64(x, one);
    let gap = subtract_f64(x, a);
    let mu = divide_f64(gap, a);
    let is_central = less_equal_f64(lit_f64(-0.5), mu) & less_equal_f64(mu, one);
    let logarithm = log_f64(select(x, divide_f64(x, a), is_large));

    // x^a exp(-x) / gamma(a + 1) is exp(exponent), over sqrt(2 pi a) if a is large.
    var exponent: F64;
    var excess = lit_f64(0.0);
    if is_large {
        // mu - log(1 + mu)
        let s = divide_f64(mu, add_f64(mu, lit_f64(2.0)));
        let z = multiply_f64(s, s);
        let near = multiply_f64(s, mul_add_f64(multiply_f64(z, lit_f64(-2.0)), atanh_poly_f64(z), mu));
        excess = select(subtract_f64(mu, logarithm), near, is_central);
        exponent = negative_f64(mul_add_f64(a, excess, stirling_remainder_f64(a)));
    } else {
        // 1 + a would lose the last bits of a slight a.
        let near_one = mul_add_f64(a, lgamma_poly_f64(a), negative_f64(log1p_f64(a)));
        let log_factorial = select(add_f64(lgamma_positive_f64(add_f64(a, one)), x), near_one, is_slight);
        exponent = mul_add_f64(a, logarithm, negative_f64(log_factorial));
    }
    let root = sqrt_f64(a);
    var is_upper = !signbit_f64(gap) & !is_below_f64(x, one);
    var factor: F64;
    if is_central & !is_below_f64(a, lit_f64(16.0)) {
        factor = gammainc_uniform(a, copysign_f64(sqrt_f64(add_f64(excess, excess)), gap), root);
    } else {
        if is_upper {
            let first = add_f64(gap, one);
            let numerators = Progression(subtract_f64(one, a), subtract_f64(lit_f64(3.0), a), lit_f64(2.0));
            factor = continued_fraction(first, add_f64(first, lit_f64(2.0)), lit_f64(2.0), numerators);
        } else {
            factor = gammainc_series(a, x, is_slight);
        }
        factor = multiply_f64(factor, select(one, a, is_upper | is_slight));
        factor = divide_f64(factor, select(one, multiply_f64(root, lit_f64(2.5066282746310002)), is_large));
    }
    let parts = exp_parts_f64(exponent);
    let power = rescale_f64(add_f64(one, parts.value), parts.exponent);
    var result = multiply_f64(factor, power);
    if is_slight {
        // P = exp(exponent) (1 + factor)
        result = negate_if_f64(add_f64(result, select(power, expm1_from_parts_f64(parts), wants_upper)), wants_upper);
        is_upper = wants_upper;
    }
    result = select(subtract_f64(one, result), result, is_upper == wants_upper);

    let is_empty = iszero_f64(x) | isinf_f64(a);
    let is_full = iszero_f64(a) | isinf_f64(x);
    result = select(result, select(lit_f64(0.0), one, is_empty == wants_upper), is_empty | is_full);
    let is_valid = less_equal_f64(lit_f64(0.0), a) & less_equal_f64(lit_f64(0.0), x);
    let is_undecided = (iszero_f64(a) & iszero_f64(x)) | (isinf_f64(a) & isinf_f64(x));
    return select(minimum_f64(result, one), nan_f64(), !is_valid | is_undecided);
}

fn gammainc_f64(a: F64, x: F64) -> F64 {
    return incomplete_gamma(a, x, false);
}

fn gammaincc_f64(a: F64, x: F64) -> F64 {
    return incomplete_gamma(a, x, true);
}
