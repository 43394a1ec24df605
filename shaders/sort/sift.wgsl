// Counts the next digit of the elements whose keys start as that of a wanted rank does, and may keep just those for
// the next pass. Ranks whose keys agree so far share the first one's counts.

BEGIN
//! for Q in RANKS
    let prefix_Q = vec2u(load_in1(at_in1 + 2 * Q), load_in1(at_in1 + 2 * Q + 1));
//! once
    let known = vec2u(params.known_low, params.known_high);
    let end = select(count, min(load_out2(at_out2), count), params.reads_kept != 0u);
    clear_bins(local);
    for (var at = member; at < end; at += LOAD_COUNT * TEAM) {
//! for K in LOADS
        let value_K = load_in0(at_in0 + min(at + K * TEAM, end - 1u));
        let key_K = key_of(value_K);
        var slot_K = RANK_COUNT;
//! for K in LOADS
//! for Q in RANKS
        slot_K = min(slot_K, select(RANK_COUNT, u32(Q), all((key_pair(key_K) & known) == prefix_Q)));
//! for K in LOADS
        if (slot_K < RANK_COUNT) & (at + K * TEAM < end) {
            tally(local, slot_K * 256u + key_digit(key_K, params.word, params.shift));
            if params.keeps != 0u { store_out0(at_out0 + claim(1u), value_K); }
        }
//! once
    }
    meet();
    if member == 0u { store_out2(at_out2, claim(0u)); }
    for (var bin = member; bin < params.bins; bin += TEAM) {
        let total = bin_total(local, bin);
        if total != 0u { atomicAdd(&ATOMICS[at_out1 / 4u + bin], total); }
    }
}
