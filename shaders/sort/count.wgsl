// Counts each run's digits. A row's table has all the runs' counts of one digit before those of the next.

BEGIN
    prepare(at_guide);
    let end = select(count, 0u, is_skipped());
    var ones: Key;
    var zeros: Key;
    clear_bins(local);
    for (var at = member; at < end; at += LOAD_COUNT * TEAM) {
//! for K in LOADS
        let key_K = key_of(load_in0(at_in0 + min(at + K * TEAM, end - 1u)));
//! for K in LOADS
        if at + K * TEAM < end { tally(local, digit_of(key_K)); }
//! for K in LOADS
//! for W in KEY_WORDS
        ones.word_W |= key_K.word_W;
        zeros.word_W |= ~key_K.word_W;
//! once
    }
    meet();
    for (var bin = member; bin < 256u; bin += TEAM) { store_out0(at_out0 + bin * params.runs, bin_total(local, bin)); }
//! for W in KEY_WORDS
    report(2u * W, ones.word_W);
    report(2u * W + 1u, zeros.word_W);
//! once
}
