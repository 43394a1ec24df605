// A forest in which each cell names its parent, a root names itself, and the background has 0.

fn parent(place: u32) -> u32 { return atomicLoad(PARENT); }
fn set_parent(place: u32, value: u32) { atomicStore(PARENT, value); }
fn lower_parent(place: u32, value: u32) -> u32 { return atomicMin(PARENT, value); }
fn note_unfinished() { store_out1(params.out1_offset, 1u); }

fn flatten(cell: u32, own: u32) {
    var below = cell;
    var above = own;
    for (var n = 0u; (n < params.climb) & (above != below); n++) {
        below = above;
        above = parent(above);
    }
    if above != own { set_parent(cell, above); }
    if above != below { note_unfinished(); }
}

// Puts the later cell under the earlier. If it had a parent already, that parent is joined in its turn.
fn join(own: u32, other: u32) {
    var a = own;
    var b = select(other, own, other == 0u);
    for (var n = 0u; (n < params.climb) & (a != b); n++) {
        let later = max(a, b);
        b = min(a, b);
        let former = lower_parent(later, b);
        a = select(former, b, former == later);
    }
    if a != b { note_unfinished(); }
}
