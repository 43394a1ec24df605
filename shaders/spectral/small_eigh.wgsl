// The eigenvalues and eigenvectors of a small Hermitian matrix, by Jacobi's method. `diagonalise` is added to this.
// An odd size is padded with zeros, which no rotation mixes with the rest.

var<SPACE> a: array<Number, CAPACITY * CAPACITY>;
var<SPACE> v: array<Number, select(1u, CAPACITY * CAPACITY, WITH_VECTORS)>;
var<SPACE> ranks: array<u32, CAPACITY>;

fn needs_rotation(first: Real, second: Real, coupling: Number, sweep: u32) -> bool {
    let relative = mul(SQUARED_ROUNDING, size_of(mul(first, second)));
    return less(add(relative, select(SQUARED_NOISE, FAINT_SQUARE, sweep < STRICT_SWEEPS)), squared_size(coupling));
}

fn diagonal(place: u32) -> Real { return real_part(a[place * (CAPACITY + 1u)]); }

fn run(index: u32, lane: u32) {
    let size = params.size;
    let players = size + size % 2u;
    var level = 0u;
    for (var at = lane; at < players * players; at += LANES) {
        let row = at / players;
        let column = at - row * players;
        var element = zero();
        if max(row, column) < size {
            let is_stored = (row >= column) == (params.is_lower != 0u);
            let stored = matrix(select(column * size + row, row * size + column, is_stored));
            element = either(either(conjugate(stored), stored, is_stored), from_real(real_part(stored)), row == column);
        }
        a[row * CAPACITY + column] = element;
        if WITH_VECTORS { v[row * CAPACITY + column] = either(zero(), one(), row == column); }
        level = max(level, magnitude(element));
    }
    level = team_max(lane, level);
    for (var at = lane; at < players * players; at += LANES) {
        let place = at / players * (CAPACITY - players) + at;
        a[place] = normalised(a[place], level);
    }
    let has_converged = diagonalise(lane, team_max(lane, players));
    if level == NOT_FINITE { raise_fault(FAULT_NOT_FINITE); }
    if !has_converged { raise_fault(FAULT_NOT_CONVERGED); }

    for (var place = lane; place < size; place += LANES) {
        let value = diagonal(place);
        var rank = 0u;
        for (var other = 0u; other < size; other++) {
            let rival = diagonal(other);
            rank += u32(select(less(rival, value), !less(value, rival), other < place));
        }
        ranks[place] = rank;
        set_values(rank, ldexp_R(value, exponent_of(level)));
    }
    synchronise();
    for (var at = lane; at < size * size * u32(WITH_VECTORS); at += LANES) {
        let row = at / size;
        let column = at - row * size;
        set_vectors(row * size + ranks[column], v[row * CAPACITY + column]);
    }
}
