// Replaces the lower triangle of `a` by its Cholesky factor, a column at a time. Members take rows in turn.

var<workgroup> diagonals: array<Real, INVOCATIONS>;

fn work() {
    let side = UNIFORMS.rows;
    let team = team_size();
    for (var j = 0u; j < side; j++) {
        for (var row = j + member; row < side; row += team) {
            var rest = a(row, j);
            for (var k = 0u; k < j; k++) {
                rest = minus_product(rest, a(row, k), conjugate(a(j, k)));
            }
            if row == j {
                diagonals[place] = real_part(rest);
            }
            set_a(row, j, rest);
        }
        workgroupBarrier();
        let square = diagonals[place & ~(team - 1u)];
        if (member == 0u) && less_equal_R(square, real_zero()) {
            raise_fault(0u);
        }
        let root = sqrt_R(square);
        for (var row = j + member; row < side; row += team) {
            set_a(row, j, where_T(row == j, from_real(root), over_real(a(row, j), root)));
        }
        storageBarrier();
        workgroupBarrier();
    }
}
