//! Subgroups, for kernels that must work at any subgroup size and give the same bits with none.
//!
//! WebGPU doesn't say which invocations share a subgroup, nor that subgroups are full. So a kernel numbers its
//! invocations by their subgroups if all are full, and otherwise takes each invocation for a subgroup of one.

use super::indexing::{begin_main, begin_main_with};
use crate::dtype::DType;
use crate::wgsl::list;

const BUILTINS: &str = "@builtin(local_invocation_index) unsorted: u32,
@builtin(subgroup_id) subgroup: u32, @builtin(num_subgroups) subgroup_count: u32,
@builtin(subgroup_invocation_id) subgroup_lane: u32, @builtin(subgroup_size) subgroup_lanes: u32";

/// [`begin_main`], for a device that [has subgroups](crate::Device::has_subgroups) or has none.
///
/// It also declares `lanes`, a uniform power of two. Unless that is 1, each `lanes` values of `local` from a multiple
/// of it are one whole subgroup, in which `local % lanes` is the invocation's number. If it is 1, subgroup functions
/// must not run, and without `subgroups` they must not be in the source.
pub(super) fn begin_main_in_subgroups(workgroup_size: usize, subgroups: bool) -> String {
    if !subgroups {
        return begin_main(workgroup_size) + "let lanes = 1u;\n";
    }
    begin_main_with(workgroup_size, BUILTINS)
        + &format!(
            "let are_full = subgroup_count * subgroup_lanes == {workgroup_size}u;\n\
             let lanes = select(1u, subgroup_lanes, are_full);\n\
             let local = select(unsorted, subgroup * subgroup_lanes + subgroup_lane, are_full);\n"
        )
}

/// An expression for `value` as the invocation `lane` of the subgroup has it. Control flow must be uniform.
pub(super) fn shuffle(dtype: DType, value: &str, lane: &str) -> String {
    let suffix = dtype.suffix();
    match dtype {
        DType::Bool => format!("(subgroupShuffle(u32({value}), {lane}) != 0u)"),
        _ if dtype.itemsize() <= 4 => format!("subgroupShuffle({value}, {lane})"),
        _ => format!("from_bits_{suffix}(subgroupShuffle(to_bits_{suffix}({value}), {lane}))"),
    }
}

/// A [`shuffle`] of a struct `Total`, whose fields `y0`, `y1`, ... have these dtypes.
pub(super) fn shuffle_total(dtypes: impl Iterator<Item = DType>, total: &str, lane: &str) -> String {
    format!("Total({})", list(dtypes.enumerate(), |(field, dtype)| shuffle(dtype, &format!("{total}.y{field}"), lane)))
}
