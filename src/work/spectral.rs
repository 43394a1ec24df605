//! The steps of eigenvalue and singular value decompositions.

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Spectral {}

impl Spectral {
    /// See [`Kind::overwrites`](super::Kind::overwrites).
    pub fn overwrites(&self) -> bool {
        match *self {}
    }
}
