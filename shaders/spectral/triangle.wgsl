// An element of a square `matrix`. Of a Hermitian one only a triangle is read, and only the real part of its diagonal.
// Past its edges it is padded with zeros.
fn element_at(row: u32, column: u32) -> Number {
    let is_inside = max(row, column) < params.size;
    let is_stored = !IS_HERMITIAN | ((row >= column) == (params.is_lower != 0u));
    let place = select(column * params.size + row, row * params.size + column, is_stored);
    let stored = matrix(select(0u, place, is_inside));
    let element = either(conjugate(stored), stored, is_stored);
    return either(zero(), either(element, from_real(real_part(stored)), IS_HERMITIAN & (row == column)), is_inside);
}
