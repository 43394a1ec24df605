// The sweeps of small_eigh.wgsl, shared among a workgroup. A round rotates disjoint pairs at once.

var<workgroup> turns: array<Rotation, CAPACITY / 2u>;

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

// Rotates two columns, in two rows. Loops keep the code short, for emulated numbers' sake.
fn rotate_columns(rows: vec2u, columns: vec2u, turn: Rotation) {
    for (var side = 0u; side < 2u; side++) {
        let row = rows[side];
        let x = a[row * CAPACITY + columns.x];
        let y = a[row * CAPACITY + columns.y];
        set_mirrored(row, columns.x, turned_first(turn, x, y));
        set_mirrored(row, columns.y, turned_second(turn, x, y));
    }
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
                // Rotating a block's rows is rotating the columns of its mirror image.
                for (var side = 0u; side < 2u * u32(down < across); side++) {
                    let is_mirror = side == 1u;
                    let turn = turns[select(across, down, is_mirror)];
                    rotate_columns(select(rows, columns, is_mirror), select(columns, rows, is_mirror), turn);
                }
                for (var side = 0u; side < 2u * u32(WITH_VECTORS); side++) {
                    let places = (2u * down + side) * CAPACITY + columns;
                    let x = v[places.x];
                    let y = v[places.y];
                    v[places.x] = turned_first(turns[across], x, y);
                    v[places.y] = turned_second(turns[across], x, y);
                }
            }
            workgroupBarrier();
        }
    }
    return false;
}
