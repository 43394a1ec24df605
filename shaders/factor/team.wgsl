// A team is a power of two of neighbouring invocations, which work on one matrix or one column.

// The `member` of a team past the end of the stack. It keeps pace at the barriers, and no row is its own.
const IDLE = 0x40000000u;

var<private> member: u32;
// The invocation's number in its workgroup.
var<private> place: u32;

struct Peak { key: vec2u, row: u32 }

fn team_size() -> u32 { return 1u << team_shift(); }

//! alone
fn team_shift() -> u32 { return 0u; }
fn share_writes() {}
fn from_leader(mine: Number) -> Number { return mine; }
fn team_peak(mine: Peak) -> Peak { return mine; }
fn sum_over(size: u32, mine: Number) -> Number { return mine; }

//! together
var<workgroup> peaks: array<Peak, INVOCATIONS>;
var<workgroup> numbers: array<Number, INVOCATIONS>;

fn team_shift() -> u32 { return UNIFORMS.team_shift; }

// What any member has stored, all can now load.
fn share_writes() { storageBarrier(); }

// The value of member 0.
fn from_leader(mine: Number) -> Number {
    numbers[place] = mine;
    workgroupBarrier();
    let leaders = numbers[place & ~(team_size() - 1u)];
    workgroupBarrier();
    return leaders;
}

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
    numbers[place] = sum;
    for (var span = size >> 1u; span > 0u; span >>= 1u) {
        workgroupBarrier();
        if (place & (size - 1u)) < span {
            sum = add_T(sum, numbers[place + span]);
            numbers[place] = sum;
        }
    }
    workgroupBarrier();
    sum = numbers[place & ~(size - 1u)];
    workgroupBarrier();
    return sum;
}
