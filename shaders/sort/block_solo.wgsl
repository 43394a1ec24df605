// An invocation sorts a run by itself.

BEGIN
//! for K in SLOTS
    let value_K = load_in0(at_in0 + min(K, count - 1u));
    keys[K] = padded_key(value_K, K < count);
//! once
    rank_keys();
//! for K in SLOTS
    if K < count {
        store_out0(at_out0 + ranks[K], value_K);
        store_index(at_indices + ranks[K], params.first_index + first + K);
    }
//! once
}
