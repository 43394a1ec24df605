// Factors `a` with partial pivoting, in Crout's order: each element is summed once, when its row or column is reached.

fn less_products(row: u32, column: u32, count: u32) -> Number {
    var rest = a(row, column);
    for (var k = 0u; k < count; k++) {
        rest = minus_product(rest, a(row, k), a(k, column));
    }
    return rest;
}

fn work() {
    let rows = UNIFORMS.rows;
    let columns = UNIFORMS.columns;
    let team = team_size();
    for (var j = 0u; j < min(rows, columns); j++) {
        var peak = Peak(vec2u(0u), j);
        for (var row = j + member; row < rows; row += team) {
            let candidate = less_products(row, j, j);
            set_a(row, j, candidate);
            let key = size_key(taxicab_size(candidate));
            if pair_less(peak.key, key) {
                peak = Peak(key, row);
            }
        }
        let chosen = team_peak(peak).row;
        storageBarrier();

        if member == 0u {
            set_pivots(j, 0u, i32(params.first + chosen));
        }
        for (var column = member; column < columns; column += team) {
            let displaced = a(j, column);
            set_a(j, column, a(chosen, column));
            set_a(chosen, column, displaced);
        }
        storageBarrier();

        let pivot = a(j, j);
        // Below a zero pivot there are only zeros.
        let divisor = where_T(iszero_T(pivot), one(), pivot);
        for (var row = j + 1u + member; row < rows; row += team) {
            set_a(row, j, divide_T(a(row, j), divisor));
        }
        for (var column = j + 1u + member; column < columns; column += team) {
            set_a(j, column, less_products(j, column, j));
        }
        storageBarrier();
    }
}
