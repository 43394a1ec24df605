// Merges two blocks' values in order, and deflates each whose weight is negligible, or can be rotated into that of the
// pole before it. The poles that are left are well apart, and their weights well above underflow.

fn run(merge: u32, lane: u32) {
    let start = merge * 2u * params.half;
    let end = end_of(start);
    let middle = min(start + params.half, end);
    let is_coupled = middle < end;
    var left_factor = ZERO;
    var right_factor = ZERO;
    if is_coupled {
        right_factor = band(params.size + middle - 1u);
        if IS_SINGULAR { left_factor = band(middle - 1u); }
    }
    var norm = larger(size_of(left_factor), size_of(right_factor));
    let extremes = vec4u(start, middle - 1u, min(middle, end - 1u), end - 1u);
    for (var number = 0u; number < 4u; number++) { norm = larger(norm, size_of(real_at(VALUE, extremes[number]))); }
    let exponent = exponent_R(larger(norm, TINY));
    let scale = two_to_the_R(-exponent);
    left_factor = mul(left_factor, scale);
    right_factor = mul(right_factor, scale);
    // What dropping a weight costs, for each unit of it.
    var strength = ONE;
    if !IS_SINGULAR {
        strength = sqrt_R(size_of(right_factor));
        left_factor = strength;
        right_factor = with_sign_of(strength, right_factor);
    }

    var left = start;
    var right = middle;
    var poles = 0u;
    var pole = ZERO;
    var weight = ONE;
    for (var position = start; position < end; position++) {
        // The left block's null vector is the pole at zero. The right one's comes next, and is deflated.
        let is_zero_pole = IS_SINGULAR & is_coupled & (position == start);
        let left_value = real_at(VALUE, min(left, middle - 1u));
        let right_value = real_at(VALUE, min(right, end - 1u));
        let takes_right = (left == middle) | ((right < end) & !less(left_value, right_value) & !is_zero_pole);
        let source = select(left, right, takes_right);
        left += u32(!takes_right);
        right += u32(takes_right);
        let first = real_at(FIRST, source);
        let last = real_at(LAST, source);
        let own_weight = mul(select(last, first, takes_right), select(left_factor, right_factor, takes_right));

        var value = mul(select(left_value, right_value, takes_right), scale);
        var role = DEFLATED;
        var cosine = ONE;
        var sine = ZERO;
        if is_zero_pole | less(EPSILON, mul(size_of(own_weight), strength)) {
            let joint = with_sign_of(sqrt_R(add(squared(weight), squared(own_weight))), weight);
            cosine = divide_R(weight, joint);
            sine = divide_R(own_weight, joint);
            let distance = sub(value, pole);
            let follows_zero = IS_SINGULAR & (poles == 1u);
            let dropped = select(size_of(mul(mul(cosine, sine), distance)), value, follows_zero);
            if (poles == 0u) | less(EPSILON, dropped) {
                role = poles;
                set_index(POSITION, start + poles, position);
                poles++;
                pole = value;
                weight = own_weight;
            } else if follows_zero {
                role = DEFLATED_ON_THE_RIGHT;
                value = mul(value, cosine);
                weight = joint;
            } else {
                let shift = mul(squared(sine), distance);
                pole = add(pole, shift);
                value = sub(value, shift);
                weight = joint;
            }
            set_real(POLE, start + poles - 1u, pole);
            set_real(WEIGHT, start + poles - 1u, weight);
        }
        set_index(SOURCE, position, source);
        set_index(ROLE, position, role);
        set_real(OLD_FIRST, position, select(first, ZERO, takes_right));
        set_real(OLD_LAST, position, select(ZERO, last, takes_right));
        set_real(NEW_VALUE, position, value);
        set_real(COSINE, position, cosine);
        set_real(SINE, position, sine);
    }

    // The pole at zero can't be deflated, so its weight is raised instead. Its root is about in proportion to that
    // weight, and is shrunk back, which keeps an exact zero.
    var shrinkage = ONE;
    if IS_SINGULAR & is_coupled {
        let given = real_at(WEIGHT, start);
        if less(size_of(given), EPSILON) {
            shrinkage = divide_R(size_of(given), EPSILON);
            set_real(WEIGHT, start, with_sign_of(EPSILON, given));
        }
    }
    set_real(SHRINKAGE, start, shrinkage);
    set_real(UNIT, start, two_to_the_R(exponent));
    set_index(POLES, start, poles);
}
