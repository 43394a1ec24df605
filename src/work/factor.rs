//! The steps of factorisations and triangular solves.

use std::ops::Range;

use super::Update;

/// Every operand is a stack of matrices, and all the stacks have one shape. A vector is a matrix of one column.
/// Outputs are changed in place, and an input may be another block of an output's buffer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Factor {
    /// Updates the output with the matrix product of the two inputs.
    Product(Update),
    /// Replaces the lower triangle of the output by its Cholesky factor. A failure leaves a diagonal element that is
    /// not positive.
    Cholesky,
    /// Replaces the first output by L and U. The second receives the int32 rows of the pivots, plus `first`.
    Lu { first: usize },
    /// Swaps row `first + n` of the output with the row that element `n` of the input names, for each `n` in turn.
    Swap { first: usize, backwards: bool, skipped_columns: Range<usize> },
    /// Divides the output, from the left, by the lower triangle of the input.
    Substitute(Diagonal),
    /// Stores the solutions for the first input's small matrices, and the second's right-hand sides.
    Solve,
    /// Spoils the output if an element of the input, which is a diagonal, shows that its matrix has this flaw.
    Check(Flaw),
    /// Replaces the first output by R and the reflectors, as LAPACK packs them. The second receives their tau.
    Householder,
    /// Multiplies the output by the product of packed reflectors, or by its adjoint. The second input is their tau.
    Reflect { adjoint: bool },
}

/// What a triangular solve makes of the diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Diagonal {
    /// It is not read, and stands for ones.
    Unit,
    Stored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    Singular,
    Indefinite,
}

impl Factor {
    /// See [`Kind::overwrites`](super::Kind::overwrites).
    pub fn overwrites(&self) -> bool {
        *self == Self::Solve || matches!(self, Self::Product(update) if update.c_factor.is_zero())
    }
}
