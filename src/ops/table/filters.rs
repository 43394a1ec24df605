//! The rows of `scipy.ndimage` for filters and grey morphology.

use super::argument::one_or_each;
use super::*;
use crate::error::error;
use crate::layout::Axes;
use crate::scipy::ndimage::{self, Element, Filter, Footprint, Gaussian, Mode};

functions! {
    in "scipy.ndimage";

    /// The sum of each window's cells times the conjugated weights.
    fn correlate(input: Array, weights: Array, output: Option<DType> = None, mode: Each<Mode> = "reflect",
        cval: Scalar = 0.0, origin: Each<isize> = 0, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::correlate(&input, &weights, &filter(output, mode, cval).origin(&origin.0).axes(axes));

    /// `correlate` along one axis.
    fn correlate1d(input: Array, weights: Array, axis: isize = -1, output: Option<DType> = None,
        mode: Each<Mode> = "reflect", cval: Scalar = 0.0, origin: isize = 0) -> Array [cost(Sort)] =>
        ndimage::correlate1d(&input, &weights, axis, &filter(output, mode, cval).origin(&[origin]));

    /// The sum of each window's cells times the reversed weights.
    fn convolve(input: Array, weights: Array, output: Option<DType> = None, mode: Each<Mode> = "reflect",
        cval: Scalar = 0.0, origin: Each<isize> = 0, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::convolve(&input, &weights, &filter(output, mode, cval).origin(&origin.0).axes(axes));

    /// `convolve` along one axis.
    fn convolve1d(input: Array, weights: Array, axis: isize = -1, output: Option<DType> = None,
        mode: Each<Mode> = "reflect", cval: Scalar = 0.0, origin: isize = 0) -> Array [cost(Sort)] =>
        ndimage::convolve1d(&input, &weights, axis, &filter(output, mode, cval).origin(&[origin]));

    /// Smooths with a Gaussian, or with its derivatives of these orders.
    fn gaussian_filter(input: Array, sigma: Each<f64>, order: Each<usize> = 0, output: Option<DType> = None,
        mode: Each<Mode> = "reflect", cval: Scalar = 0.0, truncate: f64 = 4.0, *,
        radius: Option<Each<Option<usize>>> = None, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::gaussian_filter(&input, &gaussian(sigma, truncate, radius).order(&order.0), &filter(output, mode,
            cval).axes(axes));

    /// `gaussian_filter` along one axis.
    fn gaussian_filter1d(input: Array, sigma: Each<f64>, axis: isize = -1, order: usize = 0,
        output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0, truncate: f64 = 4.0, *,
        radius: Option<Each<Option<usize>>> = None) -> Array [cost(Sort), rust("scipy::ndimage::gaussian_filter")] =>
        ndimage::gaussian_filter(&input, &gaussian(sigma, truncate, radius).order(&[order]), &filter(output, mode,
            cval).axes(axis));

    /// The sum of the Gaussian second derivatives.
    fn gaussian_laplace(input: Array, sigma: Each<f64>, output: Option<DType> = None, mode: Each<Mode> = "reflect",
        cval: Scalar = 0.0, *, axes: Axes = None, truncate: f64 = 4.0, radius: Option<Each<Option<usize>>> = None)
        -> Array [cost(Sort)] =>
        ndimage::gaussian_laplace(&input, &gaussian(sigma, truncate, radius), &filter(output, mode, cval).axes(axes));

    /// The length of the gradient, by Gaussian derivatives.
    fn gaussian_gradient_magnitude(input: Array, sigma: Each<f64>, output: Option<DType> = None,
        mode: Each<Mode> = "reflect", cval: Scalar = 0.0, *, axes: Axes = None, truncate: f64 = 4.0,
        radius: Option<Each<Option<usize>>> = None) -> Array [cost(Sort)] =>
        ndimage::gaussian_gradient_magnitude(&input, &gaussian(sigma, truncate, radius), &filter(output, mode,
            cval).axes(axes));

    /// A difference along one axis, smoothed by 1, 2, 1 along the others.
    fn sobel(input: Array, axis: isize = -1, output: Option<DType> = None, mode: Each<Mode> = "reflect",
        cval: Scalar = 0.0) -> Array [cost(Sort)] => ndimage::sobel(&input, axis, &filter(output, mode, cval));

    /// A difference along one axis, smoothed by 1, 1, 1 along the others.
    fn prewitt(input: Array, axis: isize = -1, output: Option<DType> = None, mode: Each<Mode> = "reflect",
        cval: Scalar = 0.0) -> Array [cost(Sort)] => ndimage::prewitt(&input, axis, &filter(output, mode, cval));

    /// The sum of the second differences.
    fn laplace(input: Array, output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0, *,
        axes: Axes = None) -> Array [cost(Sort)] => ndimage::laplace(&input, &filter(output, mode, cval).axes(axes));

    /// The mean over a box.
    fn uniform_filter(input: Array, size: Each<usize> = 3, output: Option<DType> = None, mode: Each<Mode> = "reflect",
        cval: Scalar = 0.0, origin: Each<isize> = 0, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::uniform_filter(&input, &at_least_one(size), &filter(output, mode, cval).origin(&origin.0).axes(axes));

    /// `uniform_filter` along one axis.
    fn uniform_filter1d(input: Array, size: usize, axis: isize = -1, output: Option<DType> = None,
        mode: Each<Mode> = "reflect", cval: Scalar = 0.0, origin: isize = 0) -> Array [cost(Sort),
        rust("scipy::ndimage::uniform_filter")] =>
        ndimage::uniform_filter(&input, &[size], &filter(output, mode, cval).origin(&[origin]).axes(axis));

    /// The least cell of each window.
    fn minimum_filter(input: Array, size: Option<Each<usize>> = None, footprint: Option<Array> = None,
        output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0, origin: Each<isize> = 0, *,
        axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::minimum_filter(&input, &cells(size, footprint)?, &filter(output, mode,
            cval).origin(&origin.0).axes(axes));

    /// `minimum_filter` along one axis.
    fn minimum_filter1d(input: Array, size: usize, axis: isize = -1, output: Option<DType> = None,
        mode: Each<Mode> = "reflect", cval: Scalar = 0.0, origin: isize = 0) -> Array [cost(Sort),
        rust("scipy::ndimage::minimum_filter")] =>
        ndimage::minimum_filter(&input, &Footprint::size(&[size]), &filter(output, mode,
            cval).origin(&[origin]).axes(axis));

    /// The greatest cell of each window.
    fn maximum_filter(input: Array, size: Option<Each<usize>> = None, footprint: Option<Array> = None,
        output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0, origin: Each<isize> = 0, *,
        axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::maximum_filter(&input, &cells(size, footprint)?, &filter(output, mode,
            cval).origin(&origin.0).axes(axes));

    /// `maximum_filter` along one axis.
    fn maximum_filter1d(input: Array, size: usize, axis: isize = -1, output: Option<DType> = None,
        mode: Each<Mode> = "reflect", cval: Scalar = 0.0, origin: isize = 0) -> Array [cost(Sort),
        rust("scipy::ndimage::maximum_filter")] =>
        ndimage::maximum_filter(&input, &Footprint::size(&[size]), &filter(output, mode,
            cval).origin(&[origin]).axes(axis));

    /// The median of each window, or the higher of its two middle cells.
    fn median_filter(input: Array, size: Option<Each<usize>> = None, footprint: Option<Array> = None,
        output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0, origin: Each<isize> = 0, *,
        axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::median_filter(&input, &cells(size, footprint)?, &filter(output, mode,
            cval).origin(&origin.0).axes(axes));

    /// The cell of each window that has this place in ascending order.
    fn rank_filter(input: Array, rank: isize, size: Option<Each<usize>> = None, footprint: Option<Array> = None,
        output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0, origin: Each<isize> = 0, *,
        axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::rank_filter(&input, rank, &cells(size, footprint)?, &filter(output, mode,
            cval).origin(&origin.0).axes(axes));

    /// The cell of each window at this percentile.
    fn percentile_filter(input: Array, percentile: f64, size: Option<Each<usize>> = None,
        footprint: Option<Array> = None, output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0,
        origin: Each<isize> = 0, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::percentile_filter(&input, percentile, &cells(size, footprint)?, &filter(output, mode,
            cval).origin(&origin.0).axes(axes));

    /// The least of each window's cells less the structure's.
    fn grey_erosion(input: Array, size: Option<Each<usize>> = None, footprint: Option<Array> = None,
        structure: Option<Array> = None, output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0,
        origin: Each<isize> = 0, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::grey_erosion(&input, &element(size, footprint, structure)?, &filter(output, mode,
            cval).origin(&origin.0).axes(axes));

    /// The greatest of each window's cells plus the reversed structure's.
    fn grey_dilation(input: Array, size: Option<Each<usize>> = None, footprint: Option<Array> = None,
        structure: Option<Array> = None, output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0,
        origin: Each<isize> = 0, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::grey_dilation(&input, &element(size, footprint, structure)?, &filter(output, mode,
            cval).origin(&origin.0).axes(axes));

    /// A grey erosion and then a dilation.
    fn grey_opening(input: Array, size: Option<Each<usize>> = None, footprint: Option<Array> = None,
        structure: Option<Array> = None, output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0,
        origin: Each<isize> = 0, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::grey_opening(&input, &element(size, footprint, structure)?, &filter(output, mode,
            cval).origin(&origin.0).axes(axes));

    /// A grey dilation and then an erosion.
    fn grey_closing(input: Array, size: Option<Each<usize>> = None, footprint: Option<Array> = None,
        structure: Option<Array> = None, output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0,
        origin: Each<isize> = 0, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::grey_closing(&input, &element(size, footprint, structure)?, &filter(output, mode,
            cval).origin(&origin.0).axes(axes));

    /// The grey dilation less the erosion.
    fn morphological_gradient(input: Array, size: Option<Each<usize>> = None, footprint: Option<Array> = None,
        structure: Option<Array> = None, output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0,
        origin: Each<isize> = 0, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::morphological_gradient(&input, &element(size, footprint, structure)?, &filter(output, mode,
            cval).origin(&origin.0).axes(axes));

    /// The grey dilation plus the erosion, less twice the input.
    fn morphological_laplace(input: Array, size: Option<Each<usize>> = None, footprint: Option<Array> = None,
        structure: Option<Array> = None, output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0,
        origin: Each<isize> = 0, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::morphological_laplace(&input, &element(size, footprint, structure)?, &filter(output, mode,
            cval).origin(&origin.0).axes(axes));

    /// The input less its grey opening.
    fn white_tophat(input: Array, size: Option<Each<usize>> = None, footprint: Option<Array> = None,
        structure: Option<Array> = None, output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0,
        origin: Each<isize> = 0, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::white_tophat(&input, &element(size, footprint, structure)?, &filter(output, mode,
            cval).origin(&origin.0).axes(axes));

    /// The grey closing less the input.
    fn black_tophat(input: Array, size: Option<Each<usize>> = None, footprint: Option<Array> = None,
        structure: Option<Array> = None, output: Option<DType> = None, mode: Each<Mode> = "reflect", cval: Scalar = 0.0,
        origin: Each<isize> = 0, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::black_tophat(&input, &element(size, footprint, structure)?, &filter(output, mode,
            cval).origin(&origin.0).axes(axes));
}

words!(Mode {
    "reflect" => Mode::Reflect,
    "constant" => Mode::Constant,
    "nearest" => Mode::Nearest,
    "mirror" => Mode::Mirror,
    "wrap" => Mode::Wrap,
    "grid-mirror" => Mode::Reflect,
    "grid-constant" => Mode::GridConstant,
    "grid-wrap" => Mode::GridWrap,
});

/// A value for each axis, or one for all.
pub(super) struct Each<T>(pub Vec<T>);

impl<T: Argument> Argument for Each<T> {
    const KIND: Kind = Kind::Plain;

    fn from_value(value: Value) -> Result<Self> {
        one_or_each(value).map(Self)
    }
}

fn filter(output: Option<DType>, mode: Each<Mode>, cval: Scalar) -> Filter {
    Filter::default().output(output).mode(&mode.0).cval(cval)
}

fn gaussian(sigma: Each<f64>, truncate: f64, radius: Option<Each<Option<usize>>>) -> Gaussian {
    Gaussian::new(&sigma.0).truncate(truncate).radius(&radius.map_or(vec![None], |radius| radius.0))
}

/// In SciPy a box of length 0 leaves its axis alone.
fn at_least_one(size: Each<usize>) -> Vec<usize> {
    size.0.iter().map(|&length| length.max(1)).collect()
}

fn cells(size: Option<Each<usize>>, footprint: Option<Array>) -> Result<Footprint> {
    let cells = footprint.map(Footprint::Cells).or(size.map(at_least_one).map(Footprint::Size));
    cells.ok_or_else(|| error!(Value, "a size or a footprint must be given"))
}

fn element(size: Option<Each<usize>>, footprint: Option<Array>, structure: Option<Array>) -> Result<Element> {
    match structure {
        Some(heights) => Ok(Element::with_heights(&heights, footprint.as_ref())),
        None => cells(size, footprint).map(Element::from),
    }
}
