// Butterflies that transform `points` in place, with few enough operations to compile quickly when each is emulated.

const MAX_RADIX = 31u;

fn butterfly_2() {
    let first = points[0];
    points[0] = plus(first, points[1]);
    points[1] = minus(first, points[1]);
}

fn butterfly_4() {
    let even_sum = plus(points[0], points[2]);
    let even_difference = minus(points[0], points[2]);
    let odd_sum = plus(points[1], points[3]);
    let odd_difference = times_minus_i(minus(points[1], points[3]));
    points[0] = plus(even_sum, odd_sum);
    points[1] = plus(even_difference, odd_difference);
    points[2] = minus(even_sum, odd_sum);
    points[3] = minus(even_difference, odd_difference);
}

// The terms `q` and `radix - q` share their sums over cosines and over sines.
fn butterfly_odd() {
    let radix = params.radix;
    var folded: array<Z, MAX_RADIX>;
    for (var j = 1u; 2u * j < radix; j++) {
        folded[j] = plus(points[j], points[radix - j]);
        folded[radix - j] = minus(points[j], points[radix - j]);
    }
    let first = points[0];
    for (var q = 0u; 2u * q < radix; q++) {
        var cosines = first;
        var sines = origin();
        for (var j = 1u; 2u * j < radix; j++) {
            let w = root(j * q % radix * params.done);
            cosines = plus(cosines, times_real(folded[j], w.x));
            sines = plus(sines, times_real(folded[radix - j], w.y));
        }
        points[(radix - q) % radix] = plus(cosines, times_minus_i(sines));
        points[q] = minus(cosines, times_minus_i(sines));
    }
}
