// A pass that deals by where a key lies among its row's pivots: before, at, between or after them.

var<private> pivots: array<Key, RANK_COUNT>;

fn prepare(at_guide: u32) {
//! for Q in RANKS
    pivots[Q] = key_of(load_in1(at_guide + Q));
//! once
}

fn digit_of(key: Key) -> u32 {
    var digit = 0u;
//! for Q in RANKS
    digit += u32(!key_less(key, pivots[Q])) + u32(key_less(pivots[Q], key));
//! once
    return digit;
}

fn is_skipped() -> bool { return false; }
