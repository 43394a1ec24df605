//! The rows of `scipy.signal`.

use super::*;
use crate::layout::Axes;
use crate::ops::PadMode;
use crate::scipy::signal::{self, Method, Mode};

functions! {
    in "scipy.signal";

    /// The convolution along every axis, in the operands' common dtype.
    fn convolve(in1: Array, in2: Array, mode: Mode = "full", method: Method = "auto") -> Computed [cost(Sort)] =>
        signal::convolve(&in1, &in2, mode, method);

    /// `convolve` with the second operand reversed and conjugated.
    fn correlate(in1: Array, in2: Array, mode: Mode = "full", method: Method = "auto") -> Computed [cost(Sort)] =>
        signal::correlate(&in1, &in2, mode, method);

    /// The convolution along these axes, by Fourier transforms.
    fn fftconvolve(in1: Array, in2: Array, mode: Mode = "full", axes: Axes = None) -> Computed
        [cost(Sort), also(&["scipy.signal.oaconvolve"])] =>
        signal::fftconvolve(&in1, &in2, mode, axes);

    /// The direct convolution of two matrices, with the first extended as `boundary` says.
    fn convolve2d(in1: Array, in2: Array, mode: Mode = "full", boundary: Boundary = "fill", fillvalue: Scalar = 0)
        -> Array [cost(Sort)] =>
        signal::convolve2d(&in1, &in2, mode, boundary.padding(fillvalue));

    /// `convolve2d` with the second matrix reversed and conjugated.
    fn correlate2d(in1: Array, in2: Array, mode: Mode = "full", boundary: Boundary = "fill", fillvalue: Scalar = 0)
        -> Array [cost(Sort)] =>
        signal::correlate2d(&in1, &in2, mode, boundary.padding(fillvalue));
}

words!(Mode { "full" => Mode::Full, "same" => Mode::Same, "valid" => Mode::Valid });
words!(Method { "auto" => Method::Auto, "direct" => Method::Direct, "fft" => Method::Fft });

#[derive(Clone, Copy)]
enum Boundary {
    Fill,
    Wrap,
    Symmetric,
}

words!(Boundary {
    "fill" => Boundary::Fill,
    "wrap" => Boundary::Wrap,
    "symm" => Boundary::Symmetric,
    "pad" => Boundary::Fill,
    "circular" => Boundary::Wrap,
    "symmetric" => Boundary::Symmetric,
});

impl Boundary {
    fn padding(self, value: Scalar) -> PadMode {
        match self {
            Self::Fill => PadMode::Constant(value),
            Self::Wrap => PadMode::Wrap,
            Self::Symmetric => PadMode::Symmetric,
        }
    }
}
