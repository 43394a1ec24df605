// Householder QR of `a`, with LAPACK's packing and signs.

// Makes the reflector that clears column j below the diagonal, and gives its tau.
fn make_reflector(j: u32) -> Number {
    let rows = UNIFORMS.rows;
    let team = team_size();
    let head = a(j, j);
    var key = vec2u(0u);
    for (var row = j + 1u + member; row < rows; row += team) {
        let other = size_key(largest_part(a(row, j)));
        key = select(key, other, pair_less(key, other));
    }
    let tail_peak = size_of_key(team_peak(Peak(key, 0u)).key);
    let is_done = iszero_R(tail_peak) && iszero_R(imaginary_part(head));

    // Scaled so that its largest part is near 1, the column's squares neither overflow nor vanish.
    let peak = maximum_R(tail_peak, largest_part(head));
    let exponent = select(0, exponent_R(peak), isfinite_R(peak) && !iszero_R(peak));
    var squares = real_zero();
    for (var row = j + member; row < rows; row += team) {
        squares = add_R(squares, squared_size(times_two_to_the(a(row, j), -exponent)));
    }
    let norm = sqrt_R(real_part(sum_over(team, from_real(squares))));
    share_writes();

    let alpha = times_two_to_the(head, -exponent);
    let beta = negative_R(copysign_R(norm, real_part(alpha)));
    let gap = subtract_T(alpha, from_real(beta));
    let scale = over_real(conjugate(gap), squared_size(gap));
    if !is_done {
        for (var row = j + 1u + member; row < rows; row += team) {
            set_a(row, j, times(times_two_to_the(a(row, j), -exponent), scale));
        }
        if member == 0u {
            set_a(j, j, from_real(ldexp_R(beta, exponent)));
        }
    }
    share_writes();
    return where_T(is_done, zero(), over_real(gap, negative_R(beta)));
}

// Reflects the columns after j. The team splits into squads, one to a column, so that their sums are taken at once.
fn reflect_rest(j: u32, factor: Number) {
    let rows = UNIFORMS.rows;
    let columns = UNIFORMS.columns;
    let remaining = columns - j - 1u;
    let squads_shift = min(32u - countLeadingZeros(max(remaining, 1u) - 1u), team_shift());
    let squad_shift = team_shift() - squads_shift;
    let squad = 1u << squad_shift;
    for (var first = j + 1u; first < columns; first += 1u << squads_shift) {
        let column = first + (member >> squad_shift);
        let start = select(j + (member & (squad - 1u)), rows, (member == IDLE) || (column >= columns));
        var sum = zero();
        for (var row = start; row < rows; row += squad) {
            sum = plus_product(sum, conjugate(where_T(row == j, one(), a(row, j))), a(row, column));
        }
        let weight = times(factor, sum_over(squad, sum));
        // The identity must not spread a NaN.
        for (var row = select(start, rows, iszero_T(factor)); row < rows; row += squad) {
            set_a(row, column, minus_product(a(row, column), where_T(row == j, one(), a(row, j)), weight));
        }
    }
    share_writes();
}

fn work() {
    for (var j = 0u; j < min(UNIFORMS.rows, UNIFORMS.columns); j++) {
        let factor = make_reflector(j);
        if member == 0u {
            set_tau(j, 0u, factor);
        }
        reflect_rest(j, conjugate(factor));
    }
}
