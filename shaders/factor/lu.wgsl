// Factors `a` with partial pivoting, in Crout's order: each element is summed once, when its row or column is reached.

// Finishes a member's share of column j from the diagonal down, and finds its largest element.
fn finish_column(j: u32) -> Peak {
    let rows = params.rows;
    var peak = Peak(vec2u(0u), j);
    for (var first = j + member; first < rows; first += BUNCH * team_size()) {
        let row_EACH = first + EACH * team_size();
        let within_EACH = select(first, row_EACH, row_EACH < rows);
        var rest_EACH = a(within_EACH, j);
        for (var k = 0u; k < j; k++) {
            let above = a(k, j);
            rest_EACH = minus_product(rest_EACH, a(within_EACH, k), above);
        }
        set_a(within_EACH, j, rest_EACH);
        let key_EACH = size_key(taxicab_size(rest_EACH));
        if pair_less(peak.key, key_EACH) { peak = Peak(key_EACH, within_EACH); }
    }
    return peak;
}

fn work() {
    let rows = UNIFORMS.rows;
    let columns = UNIFORMS.columns;
    let team = team_size();
    for (var j = 0u; j < min(rows, columns); j++) {
        let chosen = team_peak(finish_column(j)).row;
        share_writes();

        if member == 0u {
            set_pivots(j, 0u, i32(params.first + chosen));
        }
        for (var column = member; column < columns; column += team) {
            let displaced = a(j, column);
            set_a(j, column, a(chosen, column));
            set_a(chosen, column, displaced);
        }
        share_writes();

        let pivot = a(j, j);
        // Below a zero pivot there are only zeros.
        let divisor = where_T(iszero_T(pivot), one(), pivot);
        for (var row = j + 1u + member; row < rows; row += team) {
            set_a(row, j, divide_T(a(row, j), divisor));
        }
        for (var column = j + 1u + member; column < columns; column += team) {
            var rest = a(j, column);
            for (var k = 0u; k < j; k++) {
                rest = minus_product(rest, a(j, k), a(k, column));
            }
            set_a(j, column, rest);
        }
        share_writes();
    }
}
