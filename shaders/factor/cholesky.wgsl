// Replaces the lower triangle of `a` by its Cholesky factor, a column at a time. Members take rows in turn.

fn work() {
    let side = UNIFORMS.rows;
    let team = team_size();
    for (var j = 0u; j < side; j++) {
        var diagonal = one();
        for (var row = j + member; row < side; row += team) {
            var rest = a(row, j);
            for (var k = 0u; k < j; k++) {
                rest = minus_product(rest, a(row, k), conjugate(a(j, k)));
            }
            diagonal = where_T(row == j, rest, diagonal);
            set_a(row, j, rest);
        }
        let square = real_part(from_leader(diagonal));
        // What has no positive root stays on the diagonal, for the check that follows the factorisation.
        let root = select(sqrt_R(square), square, less_equal_R(square, real_zero()));
        for (var row = j + member; row < side; row += team) {
            set_a(row, j, where_T(row == j, from_real(root), over_real(a(row, j), root)));
        }
        share_writes();
    }
}
