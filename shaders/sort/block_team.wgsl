// A team of invocations merge-sorts a run in workgroup memory. A workgroup holds as many teams as fit.

const TILE = GROUP * 8u;

//! for W in KEY_WORDS
var<workgroup> tile_W: array<u32, TILE>;
//! once
var<workgroup> origins: array<u32, TILE>;

// Invocations work eight elements apart, so this spreads them over the banks of memory.
fn cell(at: u32) -> u32 { return at ^ ((at >> 5u) & 7u); }

fn key_at(at: u32) -> Key {
    var key: Key;
//! for W in KEY_WORDS
    key.word_W = tile_W[cell(at)];
//! once
    return key;
}

fn set_key(at: u32, key: Key) {
//! for W in KEY_WORDS
    tile_W[cell(at)] = key.word_W;
//! once
}

// Makes the eight elements from `mine` of the merge of two sorted runs of `width`.
fn merge(mine: u32, width: u32) {
    let start = mine & ~(2u * width - 1u);
    let middle = start + width;
    let end = middle + width;
    var left = max(mine, middle) - width;
    var bound = min(mine, middle);
    while left < bound {
        let probe = (left + bound) / 2u;
        if key_less(key_at(middle + mine - probe - 1u), key_at(probe)) { bound = probe; } else { left = probe + 1u; }
    }
    var right = middle + mine - left;
    var left_key = key_at(left);
    var right_key = key_at(min(right, end - 1u));
//! for K in SLOTS
    let takes_right_K = (left == middle) | ((right != end) & key_less(right_key, left_key));
    let key_K = key_where(takes_right_K, right_key, left_key);
    let origin_K = origins[cell(select(left, right, takes_right_K))];
    left += u32(!takes_right_K);
    right += u32(takes_right_K);
    let next_K = key_at(min(select(left, right, takes_right_K), end - 1u));
    left_key = key_where(takes_right_K, left_key, next_K);
    right_key = key_where(takes_right_K, next_K, right_key);
//! once
    workgroupBarrier();
//! for K in SLOTS
    set_key(mine + K, key_K);
    origins[cell(mine + K)] = origin_K;
//! once
}

BEGIN
    let base = (local - member) * 8u;
//! for K in SLOTS
    let at_K = K * params.team + member;
    set_key(base + at_K, padded_key(load_in0(at_in0 + min(at_K, count - 1u)), at_K < count));
//! once
    workgroupBarrier();
//! for K in SLOTS
    keys[K] = key_at(local * 8u + K);
//! once
    rank_keys();
//! for K in SLOTS
    set_key(local * 8u + ranks[K], keys[K]);
    origins[cell(local * 8u + ranks[K])] = member * 8u + K;
//! once
    for (var width = 8u; width < params.team * 8u; width *= 2u) {
        workgroupBarrier();
        merge(local * 8u, width);
    }
    workgroupBarrier();
//! for K in SLOTS
    if has_run & (at_K < count) {
        let origin = origins[cell(base + at_K)];
        store_out0(at_out0 + at_K, load_in0(at_in0 + origin));
        store_index(at_indices + at_K, params.first_index + first + origin);
    }
//! once
}
