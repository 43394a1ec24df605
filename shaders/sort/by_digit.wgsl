// A pass that deals by one byte of the key. The guide has two words for each of the key's: the bits that are set in
// some key, and those that are clear in some key.

fn prepare(at_guide: u32) {}
fn digit_of(key: Key) -> u32 { return key_digit(key, params.word, params.shift); }

// Whether all keys agree in the bits that this pass and its partner look at.
fn is_skipped() -> bool {
    let varying_bits = guide(2u * params.word) & guide(2u * params.word + 1u);
    return (params.watched != 0u) & ((varying_bits & params.watched) == 0u);
}
