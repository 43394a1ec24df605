//! The rows of `scipy.fft`.

use super::*;
use crate::fft::Norm;
use crate::scipy::fft::{self, Trigonometric};

functions! {
    in "scipy.fft";

    /// The discrete cosine transform along one axis.
    fn dct(x: Array, r#type: usize = 2, n: Option<usize> = None, axis: isize = -1, norm: Norm = "backward",
        overwrite_x: bool = false, workers: Option<isize> = None, orthogonalize: Option<bool> = None)
        -> Array [cost(Sort), rust("scipy::fft::dctn")] =>
        fft::dctn(&x, &along_one(n, axis).kind(r#type).norm(norm).orthogonalize(orthogonalize));

    /// `dct` along each of `axes`, or of all.
    fn dctn(x: Array, r#type: usize = 2, s: Option<Ints> = None, axes: Option<Ints> = None, norm: Norm = "backward",
        overwrite_x: bool = false, workers: Option<isize> = None, orthogonalize: Option<bool> = None)
        -> Array [cost(Sort)] =>
        fft::dctn(&x, &along_several(s, axes).kind(r#type).norm(norm).orthogonalize(orthogonalize));

    /// The inverse of `dct` along one axis.
    fn idct(x: Array, r#type: usize = 2, n: Option<usize> = None, axis: isize = -1, norm: Norm = "backward",
        overwrite_x: bool = false, workers: Option<isize> = None, orthogonalize: Option<bool> = None)
        -> Array [cost(Sort), rust("scipy::fft::idctn")] =>
        fft::idctn(&x, &along_one(n, axis).kind(r#type).norm(norm).orthogonalize(orthogonalize));

    /// `idct` along each of `axes`, or of all.
    fn idctn(x: Array, r#type: usize = 2, s: Option<Ints> = None, axes: Option<Ints> = None, norm: Norm = "backward",
        overwrite_x: bool = false, workers: Option<isize> = None, orthogonalize: Option<bool> = None)
        -> Array [cost(Sort)] =>
        fft::idctn(&x, &along_several(s, axes).kind(r#type).norm(norm).orthogonalize(orthogonalize));

    /// The discrete sine transform along one axis.
    fn dst(x: Array, r#type: usize = 2, n: Option<usize> = None, axis: isize = -1, norm: Norm = "backward",
        overwrite_x: bool = false, workers: Option<isize> = None, orthogonalize: Option<bool> = None)
        -> Array [cost(Sort), rust("scipy::fft::dstn")] =>
        fft::dstn(&x, &along_one(n, axis).kind(r#type).norm(norm).orthogonalize(orthogonalize));

    /// `dst` along each of `axes`, or of all.
    fn dstn(x: Array, r#type: usize = 2, s: Option<Ints> = None, axes: Option<Ints> = None, norm: Norm = "backward",
        overwrite_x: bool = false, workers: Option<isize> = None, orthogonalize: Option<bool> = None)
        -> Array [cost(Sort)] =>
        fft::dstn(&x, &along_several(s, axes).kind(r#type).norm(norm).orthogonalize(orthogonalize));

    /// The inverse of `dst` along one axis.
    fn idst(x: Array, r#type: usize = 2, n: Option<usize> = None, axis: isize = -1, norm: Norm = "backward",
        overwrite_x: bool = false, workers: Option<isize> = None, orthogonalize: Option<bool> = None)
        -> Array [cost(Sort), rust("scipy::fft::idstn")] =>
        fft::idstn(&x, &along_one(n, axis).kind(r#type).norm(norm).orthogonalize(orthogonalize));

    /// `idst` along each of `axes`, or of all.
    fn idstn(x: Array, r#type: usize = 2, s: Option<Ints> = None, axes: Option<Ints> = None, norm: Norm = "backward",
        overwrite_x: bool = false, workers: Option<isize> = None, orthogonalize: Option<bool> = None)
        -> Array [cost(Sort)] =>
        fft::idstn(&x, &along_several(s, axes).kind(r#type).norm(norm).orthogonalize(orthogonalize));
}

fn along_one(n: Option<usize>, axis: isize) -> Trigonometric {
    let length = n.map_or(-1, |n| n.try_into().unwrap_or(isize::MAX));
    Trigonometric::default().lengths(Some(&[length])).axes(Some(&[axis]))
}

fn along_several(s: Option<Ints>, axes: Option<Ints>) -> Trigonometric {
    Trigonometric::default().lengths(s.map(|s| s.0).as_deref()).axes(axes.map(|axes| axes.0).as_deref())
}
