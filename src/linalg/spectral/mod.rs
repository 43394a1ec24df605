//! Eigenvalue and singular value decompositions.
