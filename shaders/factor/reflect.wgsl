// Applies the reflectors that are packed in `a` to the column `x`, one after another.

fn work() {
    if member != 0u {
        return;
    }
    let is_adjoint = params.adjoint != 0u;
    for (var turn = 0u; turn < params.columns; turn++) {
        let j = select(params.columns - 1u - turn, turn, is_adjoint);
        var sum = x(j, 0u);
        for (var row = j + 1u; row < params.rows; row++) {
            sum = plus_product(sum, conjugate(a(row, j)), x(row, 0u));
        }
        let factor = tau(j, 0u);
        let weight = times(where_T(is_adjoint, conjugate(factor), factor), sum);
        for (var row = select(j, params.rows, iszero_T(factor)); row < params.rows; row++) {
            set_x(row, 0u, minus_product(x(row, 0u), where_T(row == j, one(), a(row, j)), weight));
        }
    }
}
