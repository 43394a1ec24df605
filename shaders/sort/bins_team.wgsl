// The counts of a workgroup that shares a run. Each has several copies, since neighbours often meet the same digit.

const TEAM = 256u;
const COPIES = max(2048u / BIN_COUNT, 1u);

var<workgroup> bins: array<atomic<u32>, BIN_COUNT * COPIES>;
var<workgroup> claimed: atomic<u32>;

fn clear_bins(local: u32) {
    for (var bin = local; bin < BIN_COUNT * COPIES; bin += TEAM) { atomicStore(&bins[bin], 0u); }
    if local == 0u { atomicStore(&claimed, 0u); }
    workgroupBarrier();
}

fn tally(local: u32, bin: u32) { atomicAdd(&bins[bin * COPIES + local % COPIES], 1u); }

fn meet() {
    storageBarrier();
    workgroupBarrier();
}

fn bin_total(local: u32, bin: u32) -> u32 {
    var total = 0u;
    for (var copy = 0u; copy < COPIES; copy++) { total += atomicLoad(&bins[bin * COPIES + copy]); }
    return total;
}

fn claim(amount: u32) -> u32 { return atomicAdd(&claimed, amount); }
