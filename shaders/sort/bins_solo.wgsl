// The counts of an invocation that has a run to itself, two to a word. In workgroup memory it has a column of them.

const TEAM = 1u;

var<SPACE> bins: array<u32, BIN_COUNT / 2u * COLUMN_COUNT>;
var<private> claimed: u32;

fn cell(local: u32, bin: u32) -> u32 { return bin / 2u * COLUMN_COUNT + local % COLUMN_COUNT; }

fn clear_bins(local: u32) {
    for (var bin = 0u; bin < BIN_COUNT; bin += 2u) { bins[cell(local, bin)] = 0u; }
}

fn tally(local: u32, bin: u32) { bins[cell(local, bin)] += 1u << (bin % 2u * 16u); }
fn meet() {}
fn bin_total(local: u32, bin: u32) -> u32 { return (bins[cell(local, bin)] >> (bin % 2u * 16u)) & 0xffffu; }

fn claim(amount: u32) -> u32 {
    claimed += amount;
    return claimed - amount;
}
