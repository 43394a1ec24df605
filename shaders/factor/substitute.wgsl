// Forward substitution: divides the column `x` by the lower triangle of `a`.

fn over_diagonal(rest: Number, diagonal: Number) -> Number {
    if params.unit_diagonal != 0u {
        return rest;
    }
    return divide_T(rest, diagonal);
}

//! alone
fn work() {
    for (var row = member; row < params.rows; row++) {
        var rest = x(row, 0u);
        for (var k = 0u; k < row; k++) {
            rest = minus_product(rest, a(row, k), x(k, 0u));
        }
        set_x(row, 0u, over_diagonal(rest, a(row, row)));
    }
}

//! together
// Each member keeps one row's element, and publishes it when its turn comes.
fn work() {
    let rows = UNIFORMS.rows;
    let first = place & ~(team_size() - 1u);
    let row = min(member, rows - 1u);
    let diagonal = a(row, row);
    var rest = x(row, 0u);
    for (var k = 0u; k < rows; k++) {
        if member == k {
            rest = over_diagonal(rest, diagonal);
            numbers[place] = rest;
        }
        workgroupBarrier();
        if (member > k) && (member < rows) {
            rest = minus_product(rest, a(member, k), numbers[first + k]);
        }
    }
    if member < rows {
        set_x(member, 0u, rest);
    }
}
