// A workgroup diagonalises a small Hermitian matrix. A round rotates disjoint pairs at once.

var<workgroup> a: array<Number, CAPACITY * CAPACITY>;
var<workgroup> v: array<Number, select(1u, CAPACITY * CAPACITY, WITH_VECTORS)>;
var<workgroup> turns: array<Rotation, CAPACITY / 2u>;
var<workgroup> ranks: array<u32, CAPACITY>;

fn diagonal(place: u32) -> Real { return real_part(a[place * (CAPACITY + 1u)]); }

fn set_mirrored(row: u32, column: u32, element: Number) {
    a[row * CAPACITY + column] = element;
    a[column * CAPACITY + row] = conjugate(element);
}

fn rotate_diagonal_block(pair: vec2u, sweep: u32) -> Rotation {
    let first = diagonal(pair.x);
    let second = diagonal(pair.y);
    let coupling = a[pair.x * CAPACITY + pair.y];
    let turn = rotation_for(first, second, coupling, needs_rotation(first, second, coupling, sweep));
    a[pair.x * (CAPACITY + 1u)] = from_real(sub(first, turn.shift));
    a[pair.y * (CAPACITY + 1u)] = from_real(add(second, turn.shift));
    set_mirrored(pair.x, pair.y, zero());
    return turn;
}

struct Block { top_left: Number, top_right: Number, bottom_left: Number, bottom_right: Number }

// Rotates a block off the diagonal from both sides. Its rows are its adjoint's columns, so one loop does both, which
// keeps the code short for emulated numbers.
fn rotate_block(rows: vec2u, columns: vec2u, of_rows: Rotation, of_columns: Rotation) {
    let top = rows.x * CAPACITY + columns;
    let bottom = rows.y * CAPACITY + columns;
    var block = Block(a[top.x], a[top.y], a[bottom.x], a[bottom.y]);
    var turn = of_columns;
    for (var side = 0u; side < 2u; side++) {
        block = Block(
            conjugate(turned_first(turn, block.top_left, block.top_right)),
            conjugate(turned_first(turn, block.bottom_left, block.bottom_right)),
            conjugate(turned_second(turn, block.top_left, block.top_right)),
            conjugate(turned_second(turn, block.bottom_left, block.bottom_right)),
        );
        turn = of_rows;
    }
    set_mirrored(rows.x, columns.x, block.top_left);
    set_mirrored(rows.x, columns.y, block.top_right);
    set_mirrored(rows.y, columns.x, block.bottom_left);
    set_mirrored(rows.y, columns.y, block.bottom_right);
}

fn diagonalise(lane: u32, players: u32) -> bool {
    let pairs = players / 2u;
    for (var sweep = 0u; sweep < MAX_SWEEPS; sweep++) {
        var is_needed = false;
        for (var at = lane; at < players * players; at += LANES) {
            let row = at / players;
            let column = at - row * players;
            let coupling = a[row * CAPACITY + column];
            is_needed |= (row < column) & needs_rotation(diagonal(row), diagonal(column), coupling, sweep);
        }
        if team_max(lane, u32(is_needed)) == 0u { return true; }
        for (var stage = 0u; stage + 1u < players; stage++) {
            if lane < pairs { turns[lane] = rotate_diagonal_block(pair_in(stage, lane, players), sweep); }
            workgroupBarrier();
            for (var at = lane; at < pairs * pairs; at += LANES) {
                let down = at / pairs;
                let across = at - down * pairs;
                let rows = pair_in(stage, down, players);
                let columns = pair_in(stage, across, players);
                let turn = turns[across];
                if down < across { rotate_block(rows, columns, turns[down], turn); }
                for (var side = 0u; side < 2u * u32(WITH_VECTORS); side++) {
                    let places = (2u * down + side) * CAPACITY + columns;
                    let x = v[places.x];
                    let y = v[places.y];
                    v[places.x] = turned_first(turn, x, y);
                    v[places.y] = turned_second(turn, x, y);
                }
            }
            workgroupBarrier();
        }
    }
    return false;
}

fn run(index: u32, lane: u32) {
    let size = params.size;
    let players = size + size % 2u;
    let level = matrix_magnitude(lane);
    for (var at = lane; at < players * players; at += LANES) {
        let row = at / players;
        let column = at - row * players;
        a[row * CAPACITY + column] = normalised(element_at(row, column), level);
        if WITH_VECTORS { v[row * CAPACITY + column] = either(zero(), one(), row == column); }
    }
    report(level, diagonalise(lane, team_max(lane, players)));

    if lane < size {
        let value = diagonal(lane);
        var rank = 0u;
        for (var other = 0u; other < size; other++) { rank += u32(precedes(diagonal(other), value, other < lane)); }
        ranks[lane] = rank;
        set_values(rank, ldexp_R(value, exponent_of(level)));
    }
    workgroupBarrier();
    for (var at = lane; at < size * size * u32(WITH_VECTORS); at += LANES) {
        let row = at / size;
        let column = at - row * size;
        set_vectors(row * size + ranks[column], v[row * CAPACITY + column]);
    }
}
