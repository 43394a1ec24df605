//! Binary search, in the order that sorts follow.

use super::declare_order;
use crate::error::Result;
use crate::expr::Cost;
use crate::kernel::map::ACCESS_WORK;
use crate::kernel::window::{Walk, merged, window_access, windows};
use crate::kernel::{Access, Interface, Kernel, Launch, Plan, Region};

/// Adds to `out0` how many elements of the window `in1` come before `in0`.
#[derive(Hash)]
struct Search {
    after_equals: bool,
    walk: Walk,
}

impl Kernel for Search {
    const NAME: &'static str = "search";

    fn source(&self, io: &Interface) -> String {
        let is_before = if self.after_equals { "!precedes(value, entry)" } else { "precedes(entry, value)" };
        let body = format!(
            "let value = load_in0({});
             var low = 0u;
             var high = params.window_length;
             while low < high {{
             let probe = (low + high) / 2u;
             let entry = load_in1(params.in1_offset + probe);
             if {is_before} {{ low = probe + 1u; }} else {{ high = probe; }}
             }}
             let at = {};
             var count = cast_u32_to_i64(low);
             if params.continues != 0u {{ count = add_i64(count, load_out0(at)); }}
             store_out0(at, count);",
            io.position(0, 0..io.rank),
            io.position(2, 0..io.rank)
        );
        declare_order(io.dtype(0)) + &self.walk.source(io, &body)
    }
}

/// See [`Kind::Search`](crate::work::Kind::Search).
pub(in crate::kernel) fn search(
    plan: &mut Plan,
    sorted: &Region,
    values: &Region,
    after_equals: bool,
    output: &Region,
) -> Result<()> {
    let device = plan.device();
    let regions = merged([values, output].into_iter());
    for (number, window) in windows(sorted, usize::MAX, device).enumerate() {
        let iterations = window.len().ilog2() as usize + 1;
        let cost = Cost { work: 2 * ACCESS_WORK * iterations, iterations, ..Cost::default() };
        let kernel = Search { after_equals, walk: Walk::new(output.layout.size(), cost, device) };
        let table = window_access(sorted, &window, &regions[0].layout.shape, false);
        let accesses = vec![Access::read(regions[0].clone()), table, Access::write(regions[1].clone())];
        let mut launch = Launch::new(accesses);
        launch.words.extend([("window_length", window.len() as u32), ("continues", u32::from(number > 0))]);
        kernel.walk.plan(plan, launch, &kernel)?;
    }
    Ok(())
}
