//! Discrete Fourier transforms of any length, with the conventions of `numpy.fft`.
//!
//! Float16, float32 and complex64 are transformed in single precision, and every other dtype in double precision.
//! A length `n`, or an entry of `s`, cuts the input to that many points or pads it with zeros.
//!
//! ```
//! use ndgpu::fft::{Norm, irfft, rfft};
//!
//! let x = ndgpu::default_device()?.array(&[1.0f32, 2.0, 3.0, 4.0], &[4])?;
//! let spectrum = rfft(&x, None, -1, Norm::Backward)?;
//! assert_eq!(spectrum.real().to_vec::<f32>()?, [10.0, -2.0, -2.0]);
//! assert_eq!(irfft(&spectrum, 4, -1, Norm::Backward)?.to_vec::<f32>()?, [1.0, 2.0, 3.0, 4.0]);
//! # Ok::<(), ndgpu::Error>(())
//! ```

mod frequencies;
mod transform;

pub use frequencies::{fftfreq, fftshift, ifftshift, rfftfreq};
use transform::Transform;

use crate::array::Array;
use crate::array::functions::conj;
use crate::error::Result;
use crate::work::fft::Direction::{Forward, FromReal, Inverse, ToReal};

/// Which of a pair of transforms of `n` points is scaled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Norm {
    /// The inverse is divided by `n`.
    #[default]
    Backward,
    /// Both are divided by `√n`, which keeps the sum of squares.
    Ortho,
    /// The forward transform is divided by `n`.
    Forward,
}

impl Norm {
    /// The one that scales the other direction alike.
    fn reversed(self) -> Self {
        match self {
            Self::Backward => Self::Forward,
            Self::Ortho => Self::Ortho,
            Self::Forward => Self::Backward,
        }
    }
}

/// The transform along one axis: `y[k] = Σ a[j] exp(-2πi jk / n)`.
pub fn fft(a: &Array, n: impl Into<Option<usize>>, axis: isize, norm: Norm) -> Result<Array> {
    Transform { name: "fft", direction: Forward, norm }.along_one(a, n.into(), axis)
}

/// The inverse of [`fft`].
pub fn ifft(a: &Array, n: impl Into<Option<usize>>, axis: isize, norm: Norm) -> Result<Array> {
    Transform { name: "ifft", direction: Inverse, norm }.along_one(a, n.into(), axis)
}

/// The first `n / 2 + 1` terms of the [`fft`] of a real array. The others are their conjugates.
pub fn rfft(a: &Array, n: impl Into<Option<usize>>, axis: isize, norm: Norm) -> Result<Array> {
    Transform { name: "rfft", direction: FromReal, norm }.along_one(a, n.into(), axis)
}

/// The inverse of [`rfft`], with `n` points. By default that is the even number that the input suits.
pub fn irfft(a: &Array, n: impl Into<Option<usize>>, axis: isize, norm: Norm) -> Result<Array> {
    Transform { name: "irfft", direction: ToReal, norm }.along_one(a, n.into(), axis)
}

/// The real spectrum of a Hermitian signal of `n` points, from the signal's first half.
pub fn hfft(a: &Array, n: impl Into<Option<usize>>, axis: isize, norm: Norm) -> Result<Array> {
    let conjugate = if a.dtype().is_complex() { &conj(a)? } else { a };
    Transform { name: "hfft", direction: ToReal, norm: norm.reversed() }.along_one(conjugate, n.into(), axis)
}

/// The inverse of [`hfft`].
pub fn ihfft(a: &Array, n: impl Into<Option<usize>>, axis: isize, norm: Norm) -> Result<Array> {
    conj(Transform { name: "ihfft", direction: FromReal, norm: norm.reversed() }.along_one(a, n.into(), axis)?)
}

/// [`fft`] along each of `axes`, with the lengths `s`, in which -1 keeps an axis's own.
/// By default the axes are the last `s.len()`, or all.
pub fn fftn(a: &Array, s: Option<&[isize]>, axes: Option<&[isize]>, norm: Norm) -> Result<Array> {
    Transform { name: "fftn", direction: Forward, norm }.along_several(a, s, axes)
}

/// The inverse of [`fftn`].
pub fn ifftn(a: &Array, s: Option<&[isize]>, axes: Option<&[isize]>, norm: Norm) -> Result<Array> {
    Transform { name: "ifftn", direction: Inverse, norm }.along_several(a, s, axes)
}

/// [`rfft`] along the last of `axes`, and then [`fftn`] along the others.
pub fn rfftn(a: &Array, s: Option<&[isize]>, axes: Option<&[isize]>, norm: Norm) -> Result<Array> {
    Transform { name: "rfftn", direction: FromReal, norm }.along_several(a, s, axes)
}

/// The inverse of [`rfftn`]. `s` gives the lengths of the result.
pub fn irfftn(a: &Array, s: Option<&[isize]>, axes: Option<&[isize]>, norm: Norm) -> Result<Array> {
    Transform { name: "irfftn", direction: ToReal, norm }.along_several(a, s, axes)
}

const LAST_TWO: Option<&[isize]> = Some(&[-2, -1]);

/// [`fftn`] along the last two axes.
pub fn fft2(a: &Array, s: Option<&[isize]>, norm: Norm) -> Result<Array> {
    Transform { name: "fft2", direction: Forward, norm }.along_several(a, s, LAST_TWO)
}

/// [`ifftn`] along the last two axes.
pub fn ifft2(a: &Array, s: Option<&[isize]>, norm: Norm) -> Result<Array> {
    Transform { name: "ifft2", direction: Inverse, norm }.along_several(a, s, LAST_TWO)
}

/// [`rfftn`] along the last two axes.
pub fn rfft2(a: &Array, s: Option<&[isize]>, norm: Norm) -> Result<Array> {
    Transform { name: "rfft2", direction: FromReal, norm }.along_several(a, s, LAST_TWO)
}

/// [`irfftn`] along the last two axes.
pub fn irfft2(a: &Array, s: Option<&[isize]>, norm: Norm) -> Result<Array> {
    Transform { name: "irfft2", direction: ToReal, norm }.along_several(a, s, LAST_TWO)
}
