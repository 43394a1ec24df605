// What both ways of diagonalising a small Hermitian matrix by Jacobi's method share. An odd size is padded with zeros,
// which no rotation mixes with the rest.

const IS_HERMITIAN = true;

fn needs_rotation(first: Real, second: Real, coupling: Number, sweep: u32) -> bool {
    let relative = mul(SQUARED_ROUNDING, size_of(mul(first, second)));
    return less(add(relative, select(SQUARED_NOISE, FAINT_SQUARE, sweep < STRICT_SWEEPS)), squared_size(coupling));
}

fn matrix_magnitude(lane: u32) -> u32 {
    var level = 0u;
    for (var at = lane; at < params.size * params.size; at += LANES) {
        level = max(level, magnitude(element_at(at / params.size, at % params.size)));
    }
    return team_max(lane, level);
}
