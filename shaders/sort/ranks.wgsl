// Sorts a few keys in registers, by counting for each how many come before it.

var<private> keys: array<Key, SLOT_COUNT>;
var<private> ranks: array<u32, SLOT_COUNT>;

fn rank_pair(earlier: Key, later: Key) -> u32 { return u32(key_less(later, earlier)); }

fn rank_keys() {
//! for K in SLOTS
    ranks[K] = K;
//! for J in EARLIER_SLOTS; K in LATER_SLOTS
    { let swap = rank_pair(keys[J], keys[K]); ranks[J] += swap; ranks[K] -= swap; }
//! once
}
