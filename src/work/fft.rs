//! The steps of Fourier transforms.

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fft {}

impl Fft {
    /// See [`Kind::overwrites`](super::Kind::overwrites).
    pub fn overwrites(&self) -> bool {
        match *self {}
    }
}
