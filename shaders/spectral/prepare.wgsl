// Copies a matrix into the padded and scaled form that a reduction starts from, with its first column as the line.

fn element_at(row: u32, column: u32) -> Number {
    let is_stored = !IS_HERMITIAN | ((row >= column) == (params.is_lower != 0u));
    let stored = source(select(column * params.size + row, row * params.size + column, is_stored));
    let element = either(conjugate(stored), stored, is_stored);
    return either(element, from_real(real_part(stored)), IS_HERMITIAN & (row == column));
}

// It writes the transpose, whose rows are the columns that are reflected.
fn run(index: u32, lane: u32) {
    let column = index / params.stride;
    let row = index - column * params.stride;
    let level = real_magnitude(largest(0u));
    var element = zero();
    if max(row, column) < params.size { element = normalised(element_at(row, column), level); }
    set_transposed(index, element);
    if column == 0u { set_work(params.line + row, element); }
    if index == 0u {
        set_band(0u, real_part(element));
        if level == NOT_FINITE { raise_fault(0u); }
    }
}
