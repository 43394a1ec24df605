// Solves the blocks of one column. A symmetric matrix is torn at every element beside its diagonal.

fn run(place: u32, lane: u32) {
    let is_last = place + 1u == params.size;
    var value = band(place);
    var sign = ONE;
    if IS_SINGULAR {
        sign = select(ONE, with_sign_of(ONE, value), is_last);
        value = select(ZERO, size_of(value), is_last);
    } else {
        if place > 0u { value = sub(value, size_of(band(params.size + place - 1u))); }
        if !is_last { value = sub(value, size_of(band(params.size + place))); }
    }
    set_real(VALUE, place, value);
    set_real(FIRST, place, ONE);
    set_real(LAST, place, ONE);
    set_right(place, ONE);
    set_left(place, sign);
}
