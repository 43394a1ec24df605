// A key is a few words, the lowest first, that order as unsigned integers the way that the elements are to be sorted.

struct Key {
//! for W in KEY_WORDS
    word_W: u32,
//! once
}

fn key_less(a: Key, b: Key) -> bool {
    var less = false;
//! for W in KEY_WORDS
    less = (a.word_W < b.word_W) | ((a.word_W == b.word_W) & less);
//! once
    return less;
}

fn key_where(condition: bool, a: Key, b: Key) -> Key {
    var key = b;
//! for W in KEY_WORDS
    key.word_W = select(b.word_W, a.word_W, condition);
//! once
    return key;
}

// The greatest key where there is no element, so that a stable sort leaves it last.
fn padded_key(x: T, is_there: bool) -> Key {
    var key = key_of(x);
//! for W in KEY_WORDS
    key.word_W = select(~0u, key.word_W, is_there);
//! once
    return key;
}

fn key_digit(key: Key, word: u32, shift: u32) -> u32 {
    var bits = key.word_0;
//! for W in KEY_WORDS
    bits = select(bits, key.word_W, word == W);
//! once
    return (bits >> shift) & 255u;
}
