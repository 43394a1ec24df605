// Sorts a merge's new values, and finds the lengths of their vectors. The last merge gives the results.

// Among equals the second position goes first, since it holds a bidiagonal block's null vector.
fn seniority(position: u32) -> u32 { return position ^ u32(IS_SINGULAR); }

fn run(position: u32, lane: u32) {
    let start = start_of(position);
    let end = end_of(start);
    let value = real_at(NEW_VALUE, position);
    var rank = 0u;
    for (var other = start; other < end; other++) {
        rank += u32(precedes(real_at(NEW_VALUE, other), value, seniority(other) < seniority(position)));
    }
    let unscaled = mul(value, real_at(UNIT, start));
    set_real(VALUE, start + rank, unscaled);
    if end - start == params.size {
        if IS_SINGULAR { rank = params.size - 1u - rank; }
        set_values(rank, ldexp_R(unscaled, exponent_of(real_magnitude(largest(0u)))));
    }
    set_index(RANK, position, rank);

    let role = index_at(ROLE, position);
    if role >= DEFLATED { return; }
    let solution = root_at(start + role);
    let poles = index_at(POLES, start);
    var right = ZERO;
    var left = ZERO;
    for (var number = 0u; number < poles; number++) {
        let parts = component(solution, start, number);
        right = add(right, squared(parts.right));
        left = add(left, squared(parts.left));
    }
    set_real(NORMALISER, position, divide_R(ONE, sqrt_R(right)));
    if IS_SINGULAR { set_real(NORMALISER + 1u, position, divide_R(ONE, sqrt_R(left))); }
}
