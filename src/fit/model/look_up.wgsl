// Piecewise polynomials at each point: `Curve::at` on a device. Each point's curve runs from its first edge to its last.
fn kernel(id: vec3u) {
    let point = x_get(id.x);
    var piece = first_get(id.x);
    var beyond = last_get(id.x);
    let is_inside = less_equal_f64(edges_get(piece), point) & less_equal_f64(point, edges_get(beyond));
    while beyond - piece > 1u {
        let middle = (piece + beyond) / 2u;
        let is_right = less_equal_f64(edges_get(middle), point);
        piece = select(piece, middle, is_right);
        beyond = select(middle, beyond, is_right);
    }
    let low = edges_get(piece);
    let high = edges_get(piece + 1u);
    let u = divide_f64(subtract_f64(subtract_f64(point, low), subtract_f64(high, point)), subtract_f64(high, low));
    for (var column = 0u; column < powers_shape1(); column++) {
        var sum = lit_f64(0.0);
        for (var term = powers_shape2(); term > 0u; term--) {
            sum = add_f64(multiply_f64(sum, u), powers_get(piece, column, term - 1u));
        }
        found_set(id.x, column, select(lit_f64(0.0), sum, is_inside));
    }
}
