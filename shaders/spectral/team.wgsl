// A workgroup that owns one matrix.

var<workgroup> votes: atomic<u32>;
var<workgroup> outcome: u32;

fn synchronise() { workgroupBarrier(); }

// The greatest that any lane gives. It synchronises, and WGSL knows that the result is uniform.
fn team_max(lane: u32, mine: u32) -> u32 {
    if lane == 0u { atomicStore(&votes, 0u); }
    workgroupBarrier();
    atomicMax(&votes, mine);
    workgroupBarrier();
    if lane == 0u { outcome = atomicLoad(&votes); }
    return workgroupUniformLoad(&outcome);
}
