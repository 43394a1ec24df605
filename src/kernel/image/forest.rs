//! Connected components, as a forest that all invocations update at once.
//!
//! A parent only ever moves to an earlier cell of the same component. So whatever the order of the updates, a
//! component's root ends as its first cell, and a loop that is cut short leaves a forest that the next round can finish.

use super::table;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Cost, RunScalar};
use crate::kernel::map::ACCESS_WORK;
use crate::kernel::window::{Walk, atomic_access, atomic_word};
use crate::kernel::{Access, Interface, Kernel, Launch, Plan, Region};
use crate::wgsl::emit;
use crate::work::image::Stage;

/// The most steps up a tree at a time. Flattening then leaves a tree this many times lower.
const MAX_CLIMB: usize = 64;

#[derive(Hash)]
struct Forest {
    stage: Stage,
    neighbours: usize,
    walk: Walk,
}

impl Kernel for Forest {
    const NAME: &'static str = "forest";

    fn source(&self, io: &Interface) -> String {
        let functions =
            include_str!("../../../shaders/image/forest.wgsl").replace("PARENT", &atomic_word(io, 0, "place"));
        let mut code = "let cell = params.origin0 + i0;\nlet own = parent(cell);\nif own != 0u {\n".to_owned();
        match self.stage {
            Stage::Link => {
                emit!(code, "var chosen = cell;");
                for n in (0..self.neighbours).rev() {
                    emit!(code, "chosen = select(chosen, cell - scalar{n}(), parent(cell - scalar{n}()) != 0u);");
                }
                emit!(code, "set_parent(cell, chosen);");
            }
            Stage::Flatten => emit!(code, "flatten(cell, own);"),
            Stage::Merge => (0..self.neighbours).for_each(|n| emit!(code, "join(own, parent(cell - scalar{n}()));")),
        }
        functions + "\n" + &self.walk.source(io, &(code + "}"))
    }
}

/// See [`Image::Forest`](crate::work::image::Image::Forest).
pub(super) fn plan(plan: &mut Plan, stage: Stage, distances: &[u32], parents: &Region, flag: &Region) -> Result<()> {
    let (device, shape) = (plan.device(), &parents.layout.shape);
    let distances = if stage == Stage::Flatten { &[] } else { distances };
    let mut launch =
        Launch::new(vec![atomic_access(parents, &(0..shape[0]), shape), Access { writes: true, ..table(flag, shape) }]);
    for &distance in distances {
        launch.scalars.push(RunScalar::new(distance.into(), DType::U32)?);
    }
    let loops = distances.len().max(1);
    let climb = (device.limits().max_loop_iterations as usize / loops).clamp(2, MAX_CLIMB);
    launch.words.push(("climb", climb as u32));
    let cost = Cost { instructions: 0, work: 8 * ACCESS_WORK * loops, iterations: loops * (climb + 1) };
    let walk = Walk::new(shape[0], cost, device);
    walk.plan(plan, launch, &Forest { stage, neighbours: distances.len(), walk })
}
