//! SciPy's kernels against their definitions, also where work must be cut to fit. Python compares them with SciPy.

use ndgpu::scipy::ndimage::{self, Filter, Footprint, Gaussian, Mode, Sampling};
use ndgpu::scipy::spatial::distance::{Metric, cdist};
use ndgpu::{DType, ErrorKind, Result};

use crate::support::*;

const SHAPE: [usize; 2] = [23, 31];

fn noise(count: usize, seed: u64) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| rng.u8(..100).into()).collect()
}

/// The cells of the window around each cell of an image that wraps around.
fn windows(image: &[f64], window: [usize; 2]) -> impl Iterator<Item = Vec<f64>> {
    indices(&SHAPE).map(move |centre| {
        let place =
            |step: &[usize], axis: usize| (centre[axis] + SHAPE[axis] + step[axis] - window[axis] / 2) % SHAPE[axis];
        indices(&window).map(|step| image[flat_index(&[place(&step, 0), place(&step, 1)], &SHAPE)]).collect()
    })
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn filters_fold_each_window() -> Result<()> {
    let (image, weights, how) = (noise(23 * 31, 1), noise(5 * 6, 2), Filter::default().mode(&[Mode::Wrap]));
    let sums: Vec<_> = windows(&image, [5, 6]).map(|cells| dot(&cells, &weights)).collect();
    let bell: Vec<_> = (-4..=4).map(|x: i32| (-f64::from(x * x) / 2.0).exp()).collect();
    let smooth: Vec<_> = windows(&image, [9, 1]).map(|cells| dot(&cells, &bell) / bell.iter().sum::<f64>()).collect();
    let middle = |mut cells: Vec<f64>| *cells.select_nth_unstable_by(3, f64::total_cmp).1;
    let medians: Vec<_> = windows(&image, [2, 3]).map(middle).collect();
    for device in both_devices() {
        let x = upload(&device, &image, &SHAPE, DType::F32);
        assert_eq!(values(&ndimage::correlate(&x, &upload(&device, &weights, &[5, 6], DType::F32), &how)?), sums);
        assert_close(
            &values(&ndimage::gaussian_filter(&x, &Gaussian::new(&[1.0, 0.0]), &how)?),
            &smooth,
            1e-5,
            "gaussian",
        );
        assert_eq!(values(&ndimage::median_filter(&x.astype(DType::U8)?, &Footprint::size(&[2, 3]), &how)?), medians);
    }
    Ok(())
}

#[test]
fn a_spline_of_order_1_is_exact_on_a_plane() -> Result<()> {
    let plane: Vec<_> = indices(&SHAPE).map(|index| (3 * index[0] + 5 * index[1]) as f64).collect();
    let points: Vec<_> = noise(2 * 200, 3).iter().map(|count| count / 4.0).collect();
    let height = |n: usize| if points[n] <= 22.0 { 3.0 * points[n] + 5.0 * points[200 + n] } else { -1.0 };
    for device in both_devices() {
        let [x, places] =
            [(&plane, SHAPE), (&points, [2, 200])].map(|(data, shape)| upload(&device, data, &shape, DType::F32));
        let found = ndimage::map_coordinates(&x, &places, &Sampling::default().order(1).cval(-1))?;
        assert_eq!(values(&found), (0..200).map(height).collect::<Vec<_>>());
    }
    Ok(())
}

#[test]
fn a_winding_component_gets_one_label() -> Result<()> {
    // Columns that are joined at alternate ends, but for one gap.
    let is_set = |row: usize, column: usize| column.is_multiple_of(2) || (column != 7 && row == column % 4 / 2 * 8);
    let label = |index: Vec<usize>| f64::from(is_set(index[0], index[1])) * if index[1] < 7 { 1.0 } else { 2.0 };
    let expected: Vec<_> = indices(&[9, 21]).map(label).collect();
    for device in both_devices() {
        let (labels, count) = ndimage::label(&upload(&device, &expected, &[9, 21], DType::Bool), None, None)?;
        assert_eq!((values(&labels), count), (expected.clone(), 2));
    }
    assert_error(
        ndimage::label(&shrunk_device().ones(&[200, 200], DType::Bool)?, None, None),
        ErrorKind::Limit,
        &["binding"],
    );
    Ok(())
}

#[test]
fn distances_fold_each_pair_of_rows() -> Result<()> {
    let (a, b) = (noise(11 * 40, 4), noise(9 * 40, 5));
    let distance = |u: &[f64], v: &[f64]| u.iter().zip(v).map(|(u, v)| (u - v).abs()).sum();
    let expected: Vec<f64> = a.chunks(40).flat_map(|u| b.chunks(40).map(move |v| distance(u, v))).collect();
    for device in both_devices() {
        let found = cdist(&device.array(&a, &[11, 40])?, &device.array(&b, &[9, 40])?, &Metric::Cityblock, None)?;
        assert_eq!(values(&found), expected);
    }
    Ok(())
}
