//! Where a formula has peaks and edges, by interval arithmetic on its expression. Samples alone could miss them.

mod crossings;
mod peaks;
mod program;
mod seams;
mod span;
mod switches;

use program::{Program, with};
use seams::CORNER;
use span::Span;
use switches::Switch;
pub use switches::is_flat;

use super::Interval;
use super::model::{Axis, Slot, State};
use crate::{Expr, Result};

const UNSURE: &str = "its integral cannot be found with certainty";
/// About a second's search. The quadrature that followed would take far longer.
pub const MOST_BOXES: usize = 100_000;

pub struct Outline {
    /// Its inputs are the axes and then the slots.
    program: Program,
    switches: Vec<Switch>,
    axes: usize,
    slots: Vec<Slot>,
    /// The slots that have gradients, and that move a seam.
    pub movers: Vec<Slot>,
}

/// A place where a formula may jump or have a kink.
#[derive(Clone)]
pub struct Seam {
    pub at: f64,
    /// How fast the slots move it.
    pub speeds: Vec<(Slot, f64)>,
}

/// Where to cut one axis.
#[derive(Clone, Default)]
pub struct Cuts {
    pub seams: Vec<Seam>,
    /// The seams, and enough other places that no peak lies hidden between any two.
    pub marks: Vec<f64>,
}

impl Outline {
    pub fn new(formula: &Expr, axes: &[Axis], varying: &[Slot]) -> Result<Self> {
        let slots = Slot::all_in(std::slice::from_ref(formula));
        let names: Vec<_> = axes.iter().map(Axis::variable_name).chain(slots.iter().map(|s| s.name())).collect();
        let shifted = axes.iter().zip(&names).filter(|(axis, _)| axis.centre != 0.0);
        let formula =
            formula.substitute(&shifted.map(|(a, name)| (&**name, a.variable() - a.centre)).collect::<Vec<_>>());
        let switches = switches::switches(&formula, &names, axes.len())?;
        let moves = |&(index, slot): &(usize, Slot)| varying.contains(&slot) && switches.iter().any(|s| s.reads(index));
        let movers = (axes.len()..).zip(slots.iter().copied()).filter(moves).map(|(_, slot)| slot).collect();
        Ok(Self { program: Program::new(&formula, &names), switches, axes: axes.len(), slots, movers })
    }

    /// The cuts of one axis for an integral over `region`, in which an axis that is held has equal ends.
    pub fn cuts(&self, state: &State, region: &[Interval], axis: usize, budget: usize) -> Result<Cuts> {
        if !self.program.reads(axis) || region[axis].0 >= region[axis].1 {
            return Ok(Cuts::default());
        }
        let spans = region.iter().map(|&(low, high)| Span { low, high });
        let inputs: Vec<_> = spans.chain(state.values(&self.slots).into_iter().map(Span::point)).collect();
        let is_open = |&other: &usize| other != axis && inputs[other].width() > 0.0 && self.program.reads(other);
        let open: Vec<_> = [axis].into_iter().chain((0..self.axes).filter(is_open)).collect();
        require!(open.len() <= 3, "{UNSURE}: it has more than three observables");

        let found = seams::seams(&self.switches, &inputs, &open)?;
        let pieces = seams::pieces(inputs[axis], &found);
        let mut marks = peaks::marks(&self.program, &inputs, &open, &pieces, budget)?;
        let mut ends: Vec<f64> = pieces.iter().flat_map(|piece| [piece.low, piece.high]).collect();
        ends.sort_by(f64::total_cmp);
        marks.retain(|mark| ends.binary_search_by(|end| end.total_cmp(mark)).is_err());
        marks.extend(found.iter().map(|seam| seam.0));
        marks.sort_by(f64::total_cmp);
        marks.dedup();

        let seam = |&(at, switch): &(f64, usize)| {
            let is_moved = switch != CORNER && !self.movers.is_empty();
            Seam {
                at,
                speeds: if is_moved {
                    self.speeds(switch, &with(&inputs, axis, Span::point(at)), axis)
                } else {
                    Vec::new()
                },
            }
        };
        Ok(Cuts { seams: found.iter().map(seam).collect(), marks })
    }

    /// By the implicit function theorem, at a zero of a switch.
    fn speeds(&self, switch: usize, inputs: &[Span], axis: usize) -> Vec<(Slot, f64)> {
        let derivative = |index: usize| {
            self.switches[switch].derivatives[index].as_ref().map(|derivative| derivative.over(inputs).low)
        };
        let movers = (self.axes..).zip(&self.slots).filter(|(_, slot)| self.movers.contains(slot));
        let speeds = movers.filter_map(|(index, &slot)| Some((slot, -derivative(index)? / derivative(axis)?)));
        speeds.filter(|(_, speed)| speed.is_normal()).collect()
    }
}

impl Seam {
    /// Points on either side of it, and then two that are a thousand times further. `width` is that of the range.
    pub fn sides(&self, width: f64) -> [f64; 4] {
        let step = 1e-13 * self.at.abs() + 1e-14 * width;
        [-1.0, 1.0, -1e3, 1e3].map(|steps| self.at + steps * step)
    }

    /// How far a function falls across it, from its values at the [`sides`](Self::sides). A difference that depends on
    /// the distance is no jump, but a steep rise or a pole.
    pub fn fall(values: &[f64]) -> f64 {
        let (near, far) = (values[0] - values[1], values[2] - values[3]);
        if (near - far).abs() < 0.01 * near.abs() { near } else { 0.0 }
    }
}
