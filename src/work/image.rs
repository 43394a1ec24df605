//! The steps of filters, interpolation, labelling and pairwise distances. No operand has a negative stride.

use crate::expr::{Formula, RunScalar};

/// A window has at most this many axes that are longer than 1.
pub(crate) const MAX_WINDOW_AXES: usize = 4;
/// A spline is sampled along at most this many axes at once, since each takes a binding.
pub(crate) const MAX_SPLINE_AXES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Image<'a> {
    /// Folds every window that fits inside the first input, in C order. The shapes of that input and of the output give
    /// the window's. The step takes the total, a cell, its weight, and what `partner` names.
    Window { fold: Fold<'a>, partner: Partner },
    /// Folds each row of the first input with each row of the second. The step takes the total, an element of each row,
    /// and their column's weight.
    Pairs(Fold<'a>),
    /// Samples a B-spline. The first input has the output's axes, of which those of length 1 are broadcast, and then
    /// the axes of coefficients. For each of those another input has float64 coordinates, whose floor plus `lead` is
    /// the first coefficient that counts. That index is clamped.
    Spline { order: usize, lead: usize },
    /// Updates a forest in the first output, a uint32 vector in which each cell names a parent that is no later than
    /// itself, or has 0 if it is background. A cell's neighbours lie these distances before it, the furthest first.
    /// The second output, one uint32, is set if a loop was cut short.
    Forest { stage: Stage, distances: &'a [u32] },
}

/// After the inputs that are folded come any C-ordered weights, and then the totals so far if there is no `start`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fold<'a> {
    /// Gives the next total. In place of an operand that is absent it is passed its second again.
    pub step: &'a Formula,
    pub start: Option<RunScalar>,
    pub is_weighted: bool,
}

/// The last operand of a window's step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Partner {
    None,
    /// The cell at the other end of a window that is a line of odd length. The centre comes first, as its own partner,
    /// and then the pairs from the ends inwards.
    Opposite,
    /// The output's own element of one more input.
    Own,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stage {
    /// Each cell that is not 0 takes its furthest such neighbour as its parent, or else itself.
    Link,
    /// Each cell takes its root as its parent.
    Flatten,
    /// Joins the trees of neighbours, under the earlier root.
    Merge,
}

impl Image<'_> {
    /// See [`Kind::overwrites`](super::Kind::overwrites).
    pub fn overwrites(&self) -> bool {
        !matches!(self, Self::Forest { .. })
    }
}

impl std::fmt::Display for Image<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Window { fold, .. } => write!(f, "fold windows by {{{}}}", fold.step),
            Self::Pairs(fold) => write!(f, "fold pairs of rows by {{{}}}", fold.step),
            Self::Spline { order, .. } => write!(f, "sample a spline of order {order}"),
            Self::Forest { stage, .. } => write!(f, "forest {stage:?}"),
        }
    }
}
