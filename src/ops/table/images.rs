//! The rows of `scipy.ndimage` for binary morphology, interpolation and measurements.

use super::filters::Each;
use super::*;
use crate::error::error;
use crate::layout::Axes;
use crate::scipy::ndimage::{self, Binary, Mode, Regions, Sampling};

functions! {
    in "scipy.ndimage";

    /// Bools of length 3 along each axis, which are true up to `connectivity` steps from the centre.
    fn generate_binary_structure(rank: isize, connectivity: isize, *, device: Device = None) -> Array =>
        ndimage::generate_binary_structure(&device, rank.max(0) as usize, connectivity.max(0) as usize);

    /// True where all the structure's cells are. With `iterations` below 1 it repeats until nothing changes.
    async fn binary_erosion(input: Array, structure: Option<Array> = None, iterations: isize = 1,
        mask: Option<Array> = None, output: Option<DType> = None, border_value: bool = false, origin: Each<isize> = 0,
        brute_force: bool = false, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::binary_erosion_async(&input, &binary(structure, origin,
            axes).mask(mask).border_value(border_value).iterations(iterations.max(0) as usize)).await;

    /// True where any cell of the reversed structure is.
    async fn binary_dilation(input: Array, structure: Option<Array> = None, iterations: isize = 1,
        mask: Option<Array> = None, output: Option<DType> = None, border_value: bool = false, origin: Each<isize> = 0,
        brute_force: bool = false, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::binary_dilation_async(&input, &binary(structure, origin,
            axes).mask(mask).border_value(border_value).iterations(iterations.max(0) as usize)).await;

    /// A binary erosion and then a dilation.
    async fn binary_opening(input: Array, structure: Option<Array> = None, iterations: isize = 1,
        output: Option<DType> = None, origin: Each<isize> = 0, mask: Option<Array> = None, border_value: bool = false,
        brute_force: bool = false, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::binary_opening_async(&input, &binary(structure, origin,
            axes).mask(mask).border_value(border_value).iterations(iterations.max(0) as usize)).await;

    /// A binary dilation and then an erosion.
    async fn binary_closing(input: Array, structure: Option<Array> = None, iterations: isize = 1,
        output: Option<DType> = None, origin: Each<isize> = 0, mask: Option<Array> = None, border_value: bool = false,
        brute_force: bool = false, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::binary_closing_async(&input, &binary(structure, origin,
            axes).mask(mask).border_value(border_value).iterations(iterations.max(0) as usize)).await;

    /// Dilates inside the mask until nothing changes.
    async fn binary_propagation(input: Array, structure: Option<Array> = None, mask: Option<Array> = None,
        output: Option<DType> = None, border_value: bool = false, origin: Each<isize> = 0, *, axes: Axes = None)
        -> Array [cost(Sort)] =>
        ndimage::binary_propagation_async(&input, &binary(structure, origin,
            axes).mask(mask).border_value(border_value)).await;

    /// Sets the cells that the background cannot reach from the edges.
    async fn binary_fill_holes(input: Array, structure: Option<Array> = None, output: Option<DType> = None,
        origin: Each<isize> = 0, *, axes: Axes = None) -> Array [cost(Sort)] =>
        ndimage::binary_fill_holes_async(&input, &binary(structure, origin, axes)).await;

    /// Each cell's distance to the nearest cell that is zero.
    fn distance_transform_edt(input: Array, sampling: Option<Each<f64>> = None) -> Array [cost(Sort)] =>
        ndimage::distance_transform_edt(&input, &sampling.map_or(vec![1.0], |spacings| spacings.0));

    /// The coefficients of the spline that passes through every cell.
    fn spline_filter(input: Array, order: usize = 3, output: Option<DType> = "float64", mode: Mode = "mirror")
        -> Array [cost(Sort)] => ndimage::spline_filter(&input, order, output.unwrap_or(input.dtype()), mode);

    /// `spline_filter` along one axis.
    fn spline_filter1d(input: Array, order: usize = 3, axis: isize = -1, output: Option<DType> = "float64",
        mode: Mode = "mirror") -> Array [cost(Sort)] =>
        ndimage::spline_filter1d(&input, order, axis, output.unwrap_or(input.dtype()), mode);

    /// The input's spline at the points whose coordinates lie along the first axis of `coordinates`.
    fn map_coordinates(input: Array, coordinates: Array, output: Option<DType> = None, order: usize = 3,
        mode: Mode = "constant", cval: Scalar = 0.0, prefilter: bool = true) -> Array [cost(Sort)] =>
        ndimage::map_coordinates(&input, &coordinates, &sampling(output, order, mode, cval, prefilter));

    /// The input's spline at `matrix @ index + offset`, for each index of the result.
    fn affine_transform(input: Array, matrix: Array, offset: Each<f64> = 0.0, output_shape: Option<Shape> = None,
        output: Option<DType> = None, order: usize = 3, mode: Mode = "constant", cval: Scalar = 0.0,
        prefilter: bool = true) -> Array [cost(Sort)] =>
        ndimage::affine_transform(&input, &matrix, &offset.0, output_shape.map(|shape| shape.0).as_deref(),
            &sampling(output, order, mode, cval, prefilter));

    /// The input moved by this much along each axis.
    fn shift(input: Array, shift: Each<f64>, output: Option<DType> = None, order: usize = 3, mode: Mode = "constant",
        cval: Scalar = 0.0, prefilter: bool = true) -> Array [cost(Sort)] =>
        ndimage::shift(&input, &shift.0, &sampling(output, order, mode, cval, prefilter));

    /// The input with each axis's length multiplied by its factor.
    fn zoom(input: Array, zoom: Each<f64>, output: Option<DType> = None, order: usize = 3, mode: Mode = "constant",
        cval: Scalar = 0.0, prefilter: bool = true, *, grid_mode: bool = false) -> Array [cost(Sort)] =>
        ndimage::zoom(&input, &zoom.0, grid_mode, &sampling(output, order, mode, cval, prefilter));

    /// The input turned by `angle` degrees in the plane of two axes.
    fn rotate(input: Array, angle: f64, axes: Ints = [1, 0], reshape: bool = true, output: Option<DType> = None,
        order: usize = 3, mode: Mode = "constant", cval: Scalar = 0.0, prefilter: bool = true) -> Array [cost(Sort)] =>
        ndimage::rotate(&input, angle, plane(axes)?, reshape, &sampling(output, order, mode, cval, prefilter));

    /// Numbers the connected components from 1, and counts them.
    async fn label(input: Array, structure: Option<Array> = None, output: Option<DType> = None)
        -> Arrays [cost(Sort)] => label(&input, structure.as_ref(), output).await;

    /// The sum over the cells of each label in `index`.
    async fn sum_labels(input: Array, labels: Option<Array> = None, index: Option<Array> = None)
        -> Computed [cost(Sort)] =>
        ndimage::sum_labels_async(&input, &Regions::new(labels.as_ref(), index.as_ref())).await;

    /// The mean over the cells of each label in `index`.
    async fn mean(input: Array, labels: Option<Array> = None, index: Option<Array> = None) -> Computed [cost(Sort)] =>
        ndimage::mean_async(&input, &Regions::new(labels.as_ref(), index.as_ref())).await;

    /// The least value among the cells of each label in `index`.
    async fn minimum(input: Array, labels: Option<Array> = None, index: Option<Array> = None) -> Computed [cost(Sort)] =>
        ndimage::minimum_async(&input, &Regions::new(labels.as_ref(), index.as_ref())).await;

    /// The greatest value among the cells of each label in `index`.
    async fn maximum(input: Array, labels: Option<Array> = None, index: Option<Array> = None) -> Computed [cost(Sort)] =>
        ndimage::maximum_async(&input, &Regions::new(labels.as_ref(), index.as_ref())).await;

    /// For each label from 1 and each axis, the first index and the one past the last. Python gives slices.
    async fn find_objects(input: Array, max_label: isize = 0) -> Array [cost(Sort)] =>
        ndimage::find_objects_async(&input, (max_label > 0).then_some(max_label as usize)).await;

    /// The variance of the cells of each label in `index`.
    async fn variance(input: Array, labels: Option<Array> = None, index: Option<Array> = None)
        -> Computed [cost(Sort)] =>
        ndimage::variance_async(&input, &Regions::new(labels.as_ref(), index.as_ref())).await;

    /// The square root of the `variance`.
    async fn standard_deviation(input: Array, labels: Option<Array> = None, index: Option<Array> = None)
        -> Computed [cost(Sort)] =>
        ndimage::standard_deviation_async(&input, &Regions::new(labels.as_ref(), index.as_ref())).await;

    /// Each label's mean index, weighted by the input, along a last axis. Python gives tuples, as SciPy does.
    async fn center_of_mass(input: Array, labels: Option<Array> = None, index: Option<Array> = None)
        -> Computed [cost(Sort)] =>
        ndimage::center_of_mass_async(&input, &Regions::new(labels.as_ref(), index.as_ref())).await;
}

fn binary(structure: Option<Array>, origin: Each<isize>, axes: Axes) -> Binary {
    Binary::default().structure(structure).origin(&origin.0).axes(axes)
}

fn sampling(output: Option<DType>, order: usize, mode: Mode, cval: Scalar, prefilter: bool) -> Sampling {
    Sampling::default().output(output).order(order).mode(mode).cval(cval).prefilter(prefilter)
}

fn plane(axes: Ints) -> Result<[isize; 2]> {
    axes.0.try_into().map_err(|axes: Vec<_>| error!(Value, "rotate: a plane has 2 axes, not {}", axes.len()))
}

async fn label(input: &Array, structure: Option<&Array>, output: Option<DType>) -> Result<(Array, Array)> {
    let (labels, count) = ndimage::label_async(input, structure, output).await?;
    Ok((labels, input.device().array(&[count as i64], &[])?))
}
