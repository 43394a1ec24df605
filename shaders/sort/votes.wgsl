// Ranks digits by a subgroup's ballots. One invocation then counts for all that have its digit, so that equal digits
// don't queue at one word of memory.

struct Peers { before: u32, count: u32, first: u32 }

fn peers_of(digit: u32, lane: u32) -> Peers {
    var peers = subgroupBallot(true);
//! for B in 1 2 4 8 16 32 64 128
    peers &= subgroupBallot((digit & B) != 0u) ^ vec4u(select(~0u, 0u, (digit & B) != 0u));
//! once
    let starts = vec4u(0u, 32u, 64u, 96u);
    let distances = max(vec4u(lane), starts) - starts;
    let below = select((vec4u(1u) << (distances & vec4u(31u))) - 1u, vec4u(~0u), distances >= vec4u(32u));
    let firsts = firstTrailingBit(peers) | starts;
    let first = min(min(firsts.x, firsts.y), min(firsts.z, firsts.w));
    return Peers(dot(countOneBits(peers & below), vec4u(1u)), dot(countOneBits(peers), vec4u(1u)), first);
}

fn rank_digits(row: u32, local: u32, lanes: u32) {
    if lanes == 1u {
        rank_by_marks(row, local % 32u);
    } else {
        // Subgroups of fewer than 32 share a row, and take turns at it.
        for (var turn = 0u; turn < 32u; turn += lanes) {
            let has_turn = ((local % 32u) & ~(lanes - 1u)) == turn;
//! for K in SLOTS
            let peers_K = peers_of(digits[K], local & (lanes - 1u));
            var earlier_K = 0u;
            if has_turn & (peers_K.before == 0u) { earlier_K = atomicAdd(&cells[row + digits[K]], peers_K.count); }
            workgroupBarrier();
            places[K] = select(places[K], subgroupShuffle(earlier_K, peers_K.first) + peers_K.before, has_turn);
//! once
        }
    }
}
