// The singular values and right vectors of a small matrix that is not wide, by Hestenes's one-sided Jacobi method:
// columns are rotated until all are orthogonal. `SLICES` lanes share each pair of columns.

// Both are stored by columns.
var<SPACE> w: array<Number, CAPACITY * CAPACITY>;
var<SPACE> v: array<Number, select(1u, CAPACITY * CAPACITY, WITH_VECTORS)>;
var<SPACE> grams: array<Gram, CAPACITY / 2u * SLICES>;
var<SPACE> lengths: array<Real, CAPACITY>;

struct Gram { first: Real, second: Real, coupling: Number }

fn partial_gram(pair: vec2u, slice: u32) -> Gram {
    var gram = Gram(ZERO, ZERO, zero());
    for (var row = slice; row < params.rows; row += SLICES) {
        let x = w[pair.x * CAPACITY + row];
        let y = w[pair.y * CAPACITY + row];
        let coupling = plus_product(gram.coupling, conjugate(x), y);
        gram = Gram(add(gram.first, squared_size(x)), add(gram.second, squared_size(y)), coupling);
    }
    return gram;
}

// Rotates one slice of a pair of columns, if they are not yet orthogonal, and says whether it did.
fn orthogonalise(number: u32, pair: vec2u, slice: u32, sweep: u32) -> bool {
    var gram = grams[number * SLICES];
    for (var other = 1u; other < SLICES; other++) {
        let part = grams[number * SLICES + other];
        gram = Gram(add(gram.first, part.first), add(gram.second, part.second), plus(gram.coupling, part.coupling));
    }
    let is_strict = sweep < STRICT_SWEEPS;
    let least = select(SQUARED_NOISE, FAINT_SQUARE, is_strict);
    if less(gram.first, least) | less(gram.second, least) { return false; }
    let unit = div(ONE, larger(gram.first, gram.second));
    let first = mul(gram.first, unit);
    let second = mul(gram.second, unit);
    let coupling = times_real(gram.coupling, unit);
    let tolerance = squared(mul(TWO, select(mul(TWO, EPSILON), EPSILON, is_strict)));
    if !less(mul(tolerance, mul(first, second)), squared_size(coupling)) { return false; }

    let turn = rotation_for(first, second, coupling, true);
    for (var row = slice; row < params.rows; row += SLICES) {
        let at = pair * CAPACITY + row;
        let x = w[at.x];
        let y = w[at.y];
        w[at.x] = turned_first(turn, x, y);
        w[at.y] = turned_second(turn, x, y);
    }
    for (var row = slice; row < params.columns * u32(WITH_VECTORS); row += SLICES) {
        let at = pair * CAPACITY + row;
        let x = v[at.x];
        let y = v[at.y];
        v[at.x] = turned_first(turn, x, y);
        v[at.y] = turned_second(turn, x, y);
    }
    return true;
}

fn sweeps(lane: u32, players: u32) -> bool {
    for (var sweep = 0u; sweep < MAX_SWEEPS; sweep++) {
        var has_rotated = false;
        for (var stage = 0u; stage + 1u < players; stage++) {
            for (var at = lane; at < players / 2u * SLICES; at += LANES) {
                grams[at] = partial_gram(pair_in(stage, at / SLICES, players), at % SLICES);
            }
            synchronise();
            for (var at = lane; at < players / 2u * SLICES; at += LANES) {
                has_rotated |= orthogonalise(at / SLICES, pair_in(stage, at / SLICES, players), at % SLICES, sweep);
            }
            synchronise();
        }
        if team_max(lane, u32(has_rotated)) == 0u { return true; }
    }
    return false;
}

// Scales a column to about unit size, so that its squares can't underflow, and gives the length that it had.
fn measure(column: u32) -> Real {
    var level = 0u;
    for (var row = 0u; row < params.rows; row++) { level = max(level, magnitude(w[column * CAPACITY + row])); }
    var total = ZERO;
    for (var row = 0u; row < params.rows; row++) {
        let element = normalised(w[column * CAPACITY + row], level);
        w[column * CAPACITY + row] = element;
        total = add(total, squared_size(element));
    }
    return ldexp_R(sqrt_R(total), exponent_of(level));
}

fn run(index: u32, lane: u32) {
    let rows = params.rows;
    let columns = params.columns;
    let players = columns + columns % 2u;
    var level = 0u;
    for (var at = lane; at < rows * columns; at += LANES) { level = max(level, magnitude(matrix(at))); }
    level = team_max(lane, level);
    for (var at = lane; at < rows * players; at += LANES) {
        let row = at / players;
        let column = at - row * players;
        let element = normalised(matrix(row * columns + min(column, columns - 1u)), level);
        w[column * CAPACITY + row] = either(zero(), element, column < columns);
        if WITH_VECTORS { v[column * CAPACITY + row] = either(zero(), one(), row == column); }
    }
    report(level, sweeps(lane, team_max(lane, players)));

    for (var column = lane; column < columns; column += LANES) { lengths[column] = measure(column); }
    synchronise();
    for (var column = lane; column < columns; column += LANES) {
        let value = lengths[column];
        var rank = 0u;
        for (var other = 0u; other < columns; other++) { rank += u32(precedes(value, lengths[other], other < column)); }
        set_values(rank, ldexp_R(value, exponent_of(level)));
        for (var row = 0u; row < rows * u32(WITH_VECTORS); row++) {
            set_images(row * columns + rank, w[column * CAPACITY + row]);
            if row < columns { set_adjoint(rank * columns + row, conjugate(v[column * CAPACITY + row])); }
        }
    }
}
