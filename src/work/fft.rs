//! Fourier transforms along one axis, of which those along several are made.

/// Transforms each line along the last axis of the one input, into the one output.
///
/// An input line may be shorter than the transform needs, and then ends in zeros. It is never longer, nor empty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fft {
    pub direction: Direction,
    /// The number of points, of which a half spectrum holds `length / 2 + 1`.
    pub length: usize,
    /// What the result is multiplied by.
    pub scale: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    /// Real or complex lines to their spectra.
    Forward,
    /// The same, with a positive exponent.
    Inverse,
    /// Real lines to half spectra.
    FromReal,
    /// Half spectra to real lines, with a positive exponent.
    ToReal,
}

impl Fft {
    /// The elements of an input line that it uses.
    pub fn input_length(&self) -> usize {
        if self.direction == Direction::ToReal { self.length / 2 + 1 } else { self.length }
    }

    pub fn output_length(&self) -> usize {
        if self.direction == Direction::FromReal { self.length / 2 + 1 } else { self.length }
    }

    pub fn is_inverse(&self) -> bool {
        matches!(self.direction, Direction::Inverse | Direction::ToReal)
    }

    /// See [`Kind::overwrites`](super::Kind::overwrites).
    pub fn overwrites(&self) -> bool {
        true
    }
}
