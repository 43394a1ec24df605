// Swaps row `first + n` of the column `x` with row `pivots[n]`, for each n in turn.

fn work() {
    if (member != 0u) || (column_number - params.skipped_start < params.skipped_count) {
        return;
    }
    for (var turn = 0u; turn < params.rows; turn++) {
        let n = select(turn, params.rows - 1u - turn, params.backwards != 0u);
        let row = params.first + n;
        let other = min(u32(pivots(n, 0u)), params.last_row);
        let displaced = x(row, 0u);
        set_x(row, 0u, x(other, 0u));
        set_x(other, 0u, displaced);
    }
}
