// An invocation deals out its run in order, from the places that the scanned counts give it.

var<private> next: array<u32, 256>;

BEGIN
    if is_skipped() { return; }
    prepare(at_guide);
    for (var bin = u32(run == 0u); bin < 256u; bin++) { next[bin] = load_in2(at_in2 + bin * params.runs - 1u); }
    for (var at = 0u; at < count; at++) {
        let value = load_in0(at_in0 + at);
        let digit = digit_of(key_of(value));
        let place = min(next[digit], params.length - 1u);
        next[digit] = place + 1u;
        store_out0(at_out0 + place, value);
        store_index(at_indices + place, load_index(at_origins + at, first + at));
    }
}
