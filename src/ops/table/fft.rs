//! The rows of `fft`.

use super::*;
use crate::fft::{self, Norm};

words!(Norm { "backward" => Norm::Backward, "ortho" => Norm::Ortho, "forward" => Norm::Forward });

functions! {
    in "fft";

    /// The discrete Fourier transform along one axis, which is first cut or padded with zeros to `n` points.
    fn fft(a: Array, n: Option<usize> = None, axis: isize = -1, norm: Norm = "backward", out: Out = None)
        -> Array [cost(Sort)] => fft::fft(&a, n, axis, norm);

    /// The inverse of `fft`.
    fn ifft(a: Array, n: Option<usize> = None, axis: isize = -1, norm: Norm = "backward", out: Out = None)
        -> Array [cost(Sort)] => fft::ifft(&a, n, axis, norm);

    /// The first `n // 2 + 1` terms of the `fft` of a real array. The others are their conjugates.
    fn rfft(a: Array, n: Option<usize> = None, axis: isize = -1, norm: Norm = "backward", out: Out = None)
        -> Array [cost(Sort)] => fft::rfft(&a, n, axis, norm);

    /// The inverse of `rfft`, with `n` points. By default that is the even number that the input suits.
    fn irfft(a: Array, n: Option<usize> = None, axis: isize = -1, norm: Norm = "backward", out: Out = None)
        -> Array [cost(Sort)] => fft::irfft(&a, n, axis, norm);

    /// The real spectrum of a Hermitian signal of `n` points, from the signal's first half.
    fn hfft(a: Array, n: Option<usize> = None, axis: isize = -1, norm: Norm = "backward", out: Out = None)
        -> Array [cost(Sort)] => fft::hfft(&a, n, axis, norm);

    /// The inverse of `hfft`.
    fn ihfft(a: Array, n: Option<usize> = None, axis: isize = -1, norm: Norm = "backward", out: Out = None)
        -> Array [cost(Sort)] => fft::ihfft(&a, n, axis, norm);

    /// `fft` along each of `axes`, or of all, with the lengths `s`, in which -1 keeps an axis's own.
    fn fftn(a: Array, s: Option<Ints> = None, axes: Option<Ints> = None, norm: Norm = "backward", out: Out = None)
        -> Array [cost(Sort)] => fft::fftn(&a, listed(&s), listed(&axes), norm);

    /// The inverse of `fftn`.
    fn ifftn(a: Array, s: Option<Ints> = None, axes: Option<Ints> = None, norm: Norm = "backward", out: Out = None)
        -> Array [cost(Sort)] => fft::ifftn(&a, listed(&s), listed(&axes), norm);

    /// `rfft` along the last of `axes`, and then `fftn` along the others.
    fn rfftn(a: Array, s: Option<Ints> = None, axes: Option<Ints> = None, norm: Norm = "backward", out: Out = None)
        -> Array [cost(Sort)] => fft::rfftn(&a, listed(&s), listed(&axes), norm);

    /// The inverse of `rfftn`. `s` gives the lengths of the result.
    fn irfftn(a: Array, s: Option<Ints> = None, axes: Option<Ints> = None, norm: Norm = "backward", out: Out = None)
        -> Array [cost(Sort)] => fft::irfftn(&a, listed(&s), listed(&axes), norm);

    /// `fftn`, by default along the last two axes.
    fn fft2(a: Array, s: Option<Ints> = None, axes: Option<Ints> = [-2, -1], norm: Norm = "backward", out: Out = None)
        -> Array [cost(Sort)] => fft::fftn(&a, listed(&s), listed(&axes), norm);

    /// `ifftn`, by default along the last two axes.
    fn ifft2(a: Array, s: Option<Ints> = None, axes: Option<Ints> = [-2, -1], norm: Norm = "backward", out: Out = None)
        -> Array [cost(Sort)] => fft::ifftn(&a, listed(&s), listed(&axes), norm);

    /// `rfftn`, by default along the last two axes.
    fn rfft2(a: Array, s: Option<Ints> = None, axes: Option<Ints> = [-2, -1], norm: Norm = "backward", out: Out = None)
        -> Array [cost(Sort)] => fft::rfftn(&a, listed(&s), listed(&axes), norm);

    /// `irfftn`, by default along the last two axes.
    fn irfft2(a: Array, s: Option<Ints> = None, axes: Option<Ints> = [-2, -1], norm: Norm = "backward", out: Out = None)
        -> Array [cost(Sort)] => fft::irfftn(&a, listed(&s), listed(&axes), norm);

    /// The frequency of each term of an `fft` of `n` samples that are `d` apart.
    fn fftfreq(n: usize, d: f64 = 1.0, device: Device = None, *, dtype: DType = "float64") -> Array =>
        fft::fftfreq(&device, n, d, dtype);

    /// The frequency of each term of an `rfft` of `n` samples that are `d` apart.
    fn rfftfreq(n: usize, d: f64 = 1.0, device: Device = None, *, dtype: DType = "float64") -> Array =>
        fft::rfftfreq(&device, n, d, dtype);

    /// Moves the term of zero frequency to the middle of each of `axes`, or of all.
    fn fftshift(x: Array, axes: Option<Ints> = None) -> Array [cost(Pass)] => fft::fftshift(&x, listed(&axes));

    /// The inverse of `fftshift`. They differ along axes of odd length.
    fn ifftshift(x: Array, axes: Option<Ints> = None) -> Array [cost(Pass)] => fft::ifftshift(&x, listed(&axes));
}

fn listed(given: &Option<Ints>) -> Option<&[isize]> {
    given.as_ref().map(|given| &given.0[..])
}
