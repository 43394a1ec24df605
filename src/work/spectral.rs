//! The steps of eigenvalue and singular value decompositions.
//!
//! Every operand is C-ordered, and its first axis is the stack. Outputs for vectors may be left off the end.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Spectral {
    /// From one triangle of small Hermitian matrices: their eigenvalues, ascending, and their eigenvectors.
    SmallEigh { is_lower: bool },
    /// From small matrices that are not wide: their singular values, descending, their left vectors at any positive
    /// scale, and `vh`. The left vectors of negligible values are not orthogonal.
    SmallSvd,
    /// From one triangle of Hermitian matrices and the size of each one's largest part: a *band*, which is the real
    /// diagonal and then the one beside it, scaled by a power of two; the reflectors, as rows of a matrix that is
    /// [padded](padded_side); and their taus.
    Tridiagonalise { is_lower: bool },
    /// Likewise for square matrices. The band is upper, and the left reflectors and taus come before the right ones.
    Bidiagonalise,
    /// From a band and the same sizes: the values, at their true scale, then the right vectors, then any left ones.
    DivideAndConquer { is_singular: bool },
}

impl Spectral {
    /// See [`Kind::overwrites`](super::Kind::overwrites).
    pub fn overwrites(&self) -> bool {
        true
    }
}

/// A reduction pads its matrix with zeros, so that every update moves whole vectors.
pub(crate) fn padded_side(side: usize) -> usize {
    side.next_multiple_of(4)
}
