// A team is a power of two of neighbouring invocations, which work on one matrix or one column.

// The `member` of a team past the end of the stack. It keeps pace at the barriers, and no row is its own.
const IDLE = 0x40000000u;

var<private> member: u32;
var<private> place: u32;

fn team_size() -> u32 { return 1u << UNIFORMS.team_shift; }

struct Peak { key: vec2u, row: u32 }

var<workgroup> peaks: array<Peak, INVOCATIONS>;
var<workgroup> sums: array<Number, INVOCATIONS>;

// The team's greatest key. Of equal ones, that of the first row.
fn team_peak(mine: Peak) -> Peak {
    let size = team_size();
    var best = mine;
    peaks[place] = best;
    for (var span = size >> 1u; span > 0u; span >>= 1u) {
        workgroupBarrier();
        if (place & (size - 1u)) < span {
            let other = peaks[place + span];
            if pair_less(best.key, other.key) || (all(best.key == other.key) && (other.row < best.row)) {
                best = other;
                peaks[place] = best;
            }
        }
    }
    workgroupBarrier();
    best = peaks[place & ~(size - 1u)];
    workgroupBarrier();
    return best;
}

// The sum over each run of `size` invocations, which is a power of two.
fn sum_over(size: u32, mine: Number) -> Number {
    var sum = mine;
    sums[place] = sum;
    for (var span = size >> 1u; span > 0u; span >>= 1u) {
        workgroupBarrier();
        if (place & (size - 1u)) < span {
            sum = add_T(sum, sums[place + span]);
            sums[place] = sum;
        }
    }
    workgroupBarrier();
    sum = sums[place & ~(size - 1u)];
    workgroupBarrier();
    return sum;
}
