// Writes the padded and scaled transpose that a reduction starts from, and its first row as the line.

fn run(index: u32, lane: u32) {
    let column = index / params.stride;
    let row = index - column * params.stride;
    let level = real_magnitude(largest(0u));
    let element = normalised(element_at(row, column), level);
    set_transposed(index, element);
    if column == 0u { set_work(params.line + row, element); }
    if index == 0u {
        set_band(0u, real_part(element));
        if level == NOT_FINITE { raise_fault(0u); }
    }
}
