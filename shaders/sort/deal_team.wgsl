// A workgroup deals out its run, 2,048 elements at a time. It orders them by digit in its own memory first, so that
// neighbours store to neighbouring places. Invocation `d` keeps the books of digit `d`.
//
// Each 32 invocations count their digits in a row of `cells`, which later carries the elements.

var<workgroup> cells: array<atomic<u32>, 2048>;
var<workgroup> scratch: array<atomic<u32>, 2048>;

// Where `scratch` holds each digit's first place in the tile, and how far that is from its place in the row.
const STARTS = 1024u;
const MOVES = 1280u;

var<private> words: array<vec4u, 8>;
var<private> digits: array<u32, 8>;
var<private> places: array<u32, 8>;

// Counts into `places` the equal digits before each, among 32 invocations. Those that have one mark a shared word.
fn rank_by_marks(row: u32, lane: u32) {
//! for K in SLOTS
    atomicOr(&scratch[row + digits[K]], 1u << lane);
    atomicAdd(&cells[row + digits[K]], 1u);
    workgroupBarrier();
    places[K] = atomicLoad(&cells[row + digits[K]]) - countOneBits(atomicLoad(&scratch[row + digits[K]]) >> lane);
    workgroupBarrier();
    atomicAnd(&scratch[row + digits[K]], ~(1u << lane));
//! once
}

// The sum of `amount` over the invocations before this one.
fn sum_before(local: u32, amount: u32) -> u32 {
    var sum = amount;
//! for LEVEL in 0 256 512 768; STEP in 1 4 16 64
    atomicStore(&scratch[LEVEL + local], sum);
    workgroupBarrier();
    if local >= STEP { sum += atomicLoad(&scratch[LEVEL + local - STEP]); }
    if local >= 2 * STEP { sum += atomicLoad(&scratch[LEVEL + local - 2 * STEP]); }
    if local >= 3 * STEP { sum += atomicLoad(&scratch[LEVEL + local - 3 * STEP]); }
//! once
    return sum - amount;
}

// Sends one word of each element to its place, and fetches that of every 256th place.
fn exchange(local: u32, word: u32) {
    workgroupBarrier();
//! for K in SLOTS
    atomicStore(&cells[places[K]], words[K][word]);
//! once
    workgroupBarrier();
//! for K in SLOTS
    words[K] = select(words[K], vec4u(atomicLoad(&cells[K * 256 + local])), vec4u(0u, 1u, 2u, 3u) == vec4u(word));
//! once
}

BEGIN
    if is_skipped() { return; }
    prepare(at_guide);
    var next = 0u;
    if (local | run) != 0u { next = load_in2(at_in2 + local * params.runs - 1u); }
    // Those that rank together take consecutive elements, eight times over.
    let width = select(32u, lanes, lanes > 1u);
    let lane = local & (width - 1u);
    let row = (local - lane) / 32u * 256u;

    for (var tile = 0u; tile < count; tile += 2048u) {
        let mine = tile + (local - lane) * 8u + lane;
//! for K in SLOTS
        let at_K = min(mine + K * width, count - 1u);
        let value_K = load_in0(at_in0 + at_K);
//! for K in SLOTS
        words[K] = words_of(value_K);
        digits[K] = select(255u, digit_of(key_of(value_K)), mine + K * width < count);
        atomicStore(&cells[K * 256 + local], 0u);
        if lanes == 1u { atomicStore(&scratch[K * 256 + local], 0u); }
//! once
        workgroupBarrier();
        rank_digits(row, local, lanes);
        workgroupBarrier();

        var total = 0u;
//! for K in SLOTS
        total += atomicExchange(&cells[K * 256 + local], total);
//! once
        let start = sum_before(local, total);
        atomicStore(&scratch[STARTS + local], start);
        atomicStore(&scratch[MOVES + local], next - start);
        next += total;
        workgroupBarrier();
//! for K in SLOTS
        places[K] += atomicLoad(&scratch[STARTS + digits[K]]) + atomicLoad(&cells[row + digits[K]]);
//! for W in VALUE_WORDS
        exchange(local, W);
//! for K in SLOTS
        let moved_K = from_words(words[K]);
        let distance_K = atomicLoad(&scratch[MOVES + digit_of(key_of(moved_K))]);
        let place_K = min(distance_K + K * 256 + local, params.length - 1u);
        if tile + K * 256 + local < count { store_out0(at_out0 + place_K, moved_K); }
//! once
        if HAS_INDICES {
//! for K in SLOTS
            words[K].x = load_index(at_origins + at_K, first + at_K);
//! once
            exchange(local, 0u);
//! for K in SLOTS
            if tile + K * 256 + local < count { store_index(at_indices + place_K, words[K].x); }
//! once
        }
        workgroupBarrier();
    }
}
