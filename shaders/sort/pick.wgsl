// Finds the digit in whose bin a rank falls, which lengthens the prefix of its key, and the rank within that bin.

BEGIN
    let mine = vec2u(load_in1(at_in1 + 2u * run), load_in1(at_in1 + 2u * run + 1u));
    var slot = run;
//! for Q in RANKS
    if all(vec2u(load_in1(at_in1 + 2 * Q), load_in1(at_in1 + 2 * Q + 1)) == mine) { slot = min(slot, u32(Q)); }
//! once
    let rank = load_out0(at_out0);
    var digit = 0u;
    var before = 0u;
    var total = 0u;
    for (var bin = 0u; bin < 255u; bin++) {
        total += load_in0(at_in0 + slot * 256u + bin);
        digit += u32(total <= rank);
        before = select(before, total, total <= rank);
    }
    let prefix = mine | select(vec2u(0u), vec2u(digit << params.shift), vec2u(0u, 1u) == vec2u(params.word));
    store_out0(at_out0, rank - before);
    store_out1(at_out1, prefix.x);
    store_out1(at_out1 + 1u, prefix.y);
    store_out2(at_out2, value_of(prefix));
}
