// Piecewise polynomials at each point: `Curve::at` on a device.
fn kernel(id: vec3u) {
    let point = x_get(id.x);
    var piece = 0u;
    var beyond = edges_size() - 1u;
    let is_inside = less_equal_f64(edges_get(0u), point) & less_equal_f64(point, edges_get(beyond));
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
