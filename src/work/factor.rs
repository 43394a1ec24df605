//! The steps of factorisations and triangular solves.

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Factor {}

impl Factor {
    /// See [`Kind::overwrites`](super::Kind::overwrites).
    pub fn overwrites(&self) -> bool {
        match *self {}
    }
}
