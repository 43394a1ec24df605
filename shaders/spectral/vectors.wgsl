// Writes one new vector in terms of the two blocks' vectors. Walking back through the positions undoes each rotation
// of the deflation, so that one matrix product does the whole merge.

fn run(own: u32, lane: u32) {
    let start = start_of(own);
    let is_left = params.is_left != 0u;
    let column = index_at(RANK, own);
    let own_role = index_at(ROLE, own);
    let is_root = own_role < DEFLATED;
    var solution = Root(ZERO, ZERO, ZERO);
    var normaliser = ZERO;
    if is_root {
        solution = root_at(start + own_role);
        normaliser = real_at(NORMALISER + params.is_left, own);
    }

    var poles = index_at(POLES, start);
    var is_new_pole = true;
    // The component along the pole that the positions so far were rotated into.
    var carried = ZERO;
    var first = ZERO;
    var last = ZERO;
    for (var after = end_of(start); after > start; after--) {
        let position = after - 1u;
        if is_new_pole & is_root & (poles > 0u) {
            poles--;
            let parts = component(solution, start, poles);
            carried = mul(select(parts.right, parts.left, is_left), normaliser);
        }
        let role = index_at(ROLE, position);
        is_new_pole = role < DEFLATED;
        // A pole's own position takes all that is carried.
        let is_still = is_left & (role == DEFLATED_ON_THE_RIGHT);
        let cosine = select(select(real_at(COSINE, position), ONE, is_still), ZERO, is_new_pole);
        let sine = select(select(real_at(SINE, position), ZERO, is_still), ONE, is_new_pole);
        let is_own = (position == own) & !is_root;
        let entry = select(mul(sine, carried), cosine, is_own);
        carried = select(mul(cosine, carried), negated(sine), is_own);
        set_update(index_at(SOURCE, position) * params.width + column, entry);
        first = add(first, mul(entry, real_at(OLD_FIRST, position)));
        last = add(last, mul(entry, real_at(OLD_LAST, position)));
    }
    if !is_left {
        set_real(FIRST, start + column, first);
        set_real(LAST, start + column, last);
    }
}
