// Multiplies small blocks of vectors by their updates. The contraction kernel would compile anew for each such shape.

fn run(index: u32, lane: u32) {
    let row = params.first_row + index / params.width;
    let column = index % params.width;
    let start = row & ~(params.half - 1u);
    var total = ZERO;
    for (var term = 0u; term < min(params.half, params.size - start); term++) {
        total = add(total, mul(old(row * params.half + term), update((start + term) * params.width + column)));
    }
    set_merged(row * params.width + column, total);
}
