// Finds the weights for which the computed roots are exact, by Löwner's formula. As Gu and Eisenstat showed, they are
// close to the true ones, and vectors made from them are orthogonal however close the roots are.

fn run(place: u32, lane: u32) {
    let start = start_of(place);
    let end = start + index_at(POLES, start);
    if place >= end { return; }
    let pole = real_at(POLE, place);
    var product = ONE;
    for (var other = start; other < end; other++) {
        let to_root = past_root(pole, real_at(BASE, other), real_at(OFFSET, other));
        product = multiply_R(product, div(to_root, select(gap(pole, real_at(POLE, other)), ONE, other == place)));
    }
    set_real(EXACT_WEIGHT, place, with_sign_of(sqrt_R(size_of(product)), real_at(WEIGHT, place)));
}
