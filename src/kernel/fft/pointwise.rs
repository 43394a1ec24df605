//! The kernels between passes. They take a point or two at a time, so their lines may be longer than a binding.

use super::lines::Lines;
use super::numbers::Numbers;
use super::tables::{self, Roots};
use crate::error::Result;
use crate::expr::Cost;
use crate::kernel::window::Walk;
use crate::kernel::{Access, Interface, Kernel, Launch, Plan, Region};
use crate::layout::{Dims, memory_order};
use crate::wgsl::emit;

#[derive(Clone, Copy, Hash)]
enum Job {
    Untangle,
    Twiddle,
}

/// The last operand is the roots.
#[derive(Hash)]
struct Pointwise {
    job: Job,
    numbers: Numbers,
    root_digits: u32,
    /// The axes of the box that were the operands' last, and the one before.
    axes: [usize; 2],
    walk: Walk,
}

impl Kernel for Pointwise {
    const NAME: &'static str = "twiddle";
    /// Spare invocations return, and each power is less than the roots' order.
    const IS_TRUSTED: bool = true;

    fn source(&self, io: &Interface) -> String {
        let (roots, mut body) = (io.accesses.len() - 1, String::new());
        (0..roots).for_each(|access| emit!(body, "let at_{} = {};", io.name(access), io.position(access, 0..io.rank)));
        let [column, row] = self.axes.map(|axis| format!("(params.origin{axis} + i{axis})"));
        emit!(body, "let is_inverse = params.is_inverse != 0u;");
        body += &match self.job {
            Job::Untangle => format!(
                "let k = params.first + {column};
                 let low = real_if(read_in0(at_in0), is_inverse && k == 0u);
                 let high = real_if(read_in1(at_in1), is_inverse && k == 0u);
                 let w = times_minus_i(root(k));
                 let terms = untangle(low, high, chosen(w, conjugate(w), is_inverse));
                 write_out0(at_out0, terms.low);{}",
                if roots == 4 { "\nwrite_out1(at_out1, terms.high);" } else { "" }
            ),
            Job::Twiddle => format!(
                "let w = root({row} * {column});
                 write_out0(at_out0, times(read_in0(at_in0), chosen(w, conjugate(w), is_inverse)));"
            ),
        };
        self.numbers.declare(io) + &Roots::declare(&io.name(roots), self.root_digits) + &self.walk.source(io, &body)
    }
}

/// Multiplication by roots of unity of one order.
pub(super) struct Turn {
    pub numbers: Numbers,
    pub order: usize,
    pub is_inverse: bool,
}

impl Turn {
    /// From the spectrum of `order` real points in pairs to twice their half spectrum, or back.
    pub fn untangle(&self, plan: &mut Plan, input: &Region, output: &Region) -> Result<()> {
        let half = self.order / 2;
        // The pairs' spectrum has no term `half`, and repeats its first there.
        let ends = |lines: &Region| [0, half % lines.length()].map(|k| lines.narrowed(k, 1));
        let rest = |lines: &Region| [lines.narrowed(1, half / 2), lines.narrowed(half - half / 2, half / 2).reversed()];
        if output.binds_whole(plan.device()) {
            self.plan(plan, Job::Untangle, [&ends(input), &ends(output)], 0)?;
            return self.plan(plan, Job::Untangle, [&rest(input), &rest(output)], 1);
        }
        // Two windows of the output could overlap, so each term is made without its mirror image.
        let middle = input.narrowed(1, half - 1);
        self.plan(plan, Job::Untangle, [&[middle.clone(), middle.reversed()], &[output.narrowed(1, half - 1)]], 1)?;
        let mut edges = [0, half].into_iter().filter(|&k| k < output.length());
        edges.try_for_each(|k| self.plan(plan, Job::Untangle, [&ends(input), &[output.narrowed(k, 1)]], k as u32))
    }

    /// Multiplies each element, in place, by the root whose power is the product of its last two indices.
    pub fn twiddle(&self, plan: &mut Plan, matrix: &Region) -> Result<()> {
        self.plan(plan, Job::Twiddle, [std::slice::from_ref(matrix); 2], 0)
    }

    fn plan(&self, plan: &mut Plan, job: Job, [inputs, outputs]: [&[Region]; 2], first: u32) -> Result<()> {
        let (numbers, layout) = (self.numbers, &outputs[0].layout);
        let order: Dims = memory_order(layout.rank(), &[layout]);
        let access = |region: &Region, writes| Access {
            writes,
            ..Access::read(region.with_layout(region.layout.select_axes(&order)))
        };
        let reads = inputs.iter().map(|input| access(input, false));
        let mut launch = Launch::new(reads.chain(outputs.iter().map(|output| access(output, true))).collect());
        let roots = Roots::new(plan, numbers, self.order)?;
        launch.accesses.push(tables::access(&roots.table, &launch.extents));
        numbers.retype(&mut launch.accesses);
        launch.words.extend([roots.word(), ("first", first), ("is_inverse", self.is_inverse.into())]);
        let axes = [1, 2].map(|back| order.iter().position(|&axis| axis + back == order.len()).unwrap_or_default());
        let walk = Walk::new(layout.size(), Cost { work: numbers.work(20), ..Cost::default() }, plan.device());
        walk.plan(plan, launch, &Pointwise { job, numbers, root_digits: roots.digits, axes, walk })
    }
}
