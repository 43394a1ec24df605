"""`ndgpu.scipy.ndimage` against SciPy."""

import numpy as np
import pytest
import scipy.ndimage
from support import IS_FULL_RUN, assert_matches

import ndgpu as nd
from ndgpu.scipy import ndimage

rng = np.random.default_rng(0)
IMAGE = rng.normal(size=(19, 37))
BYTES = rng.integers(0, 256, IMAGE.shape, dtype=np.uint8)
MASK = IMAGE > -0.3
SPARSE = rng.random((70, 90)) < 0.002
VOLUME = rng.normal(size=(5, 7, 6))
CROSS = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 1]], bool)
MODES = ["reflect", "constant", "nearest", "mirror", "wrap", "grid-constant", "grid-wrap"]
full = pytest.mark.skipif(not IS_FULL_RUN, reason="it compiles many shaders")


def check(name, *arguments, ulps=64, **options):
    expected = getattr(scipy.ndimage, name)(*arguments, **options)
    scale = float(np.max(np.abs(np.nan_to_num(expected) * 1.0), initial=1))
    assert_matches(getattr(ndimage, name)(*arguments, **options), expected, ulps, scale)


@pytest.mark.parametrize("mode", MODES)
def test_filters_in_every_mode(mode):
    options = {"mode": mode, "cval": 1.5}
    weights = rng.normal(size=(4, 3))
    for name in ["correlate", "convolve"]:
        check(name, IMAGE, weights, origin=(1, -1), **options)
        check(name + "1d", IMAGE, weights[:, 0], 0, origin=-2, **options)
    # It reaches past the image more than once.
    check("gaussian_filter", IMAGE, (12, 1.5), **options)
    check("uniform_filter", IMAGE, (4, 5), origin=(1, 0), **options)
    check("median_filter", IMAGE, 3, **options)
    check("sobel", IMAGE, 0, **options)


def test_derivatives():
    check("gaussian_filter", IMAGE, 2, order=(3, 2), mode=["wrap", "mirror"], radius=(5, 9))
    check("gaussian_filter1d", IMAGE, 2, 0, 1, truncate=2)
    check("gaussian_laplace", IMAGE, (1, 2))
    check("gaussian_gradient_magnitude", IMAGE, 1.5)
    check("laplace", IMAGE, mode=["nearest", "constant"])
    check("prewitt", IMAGE)
    assert not ndimage.gaussian_filter(np.full((9, 9), 0.1), 2, order=1).any()


def test_integers_are_truncated_after_each_axis():
    check("gaussian_filter", BYTES, 1.5)
    check("uniform_filter", BYTES, 5)
    check("sobel", BYTES)
    check("sobel", BYTES, output=np.int32)


def test_single_precision_and_complex_numbers():
    check("gaussian_filter", IMAGE.astype(np.float32), 3, ulps=8)
    check("correlate", IMAGE + 1j * IMAGE[::-1], CROSS * (1 + 2j), mode="constant", cval=1j)


def test_a_new_sigma_or_size_compiles_nothing():
    image = nd.asarray(IMAGE)

    def filter_by(sigma):
        ndimage.gaussian_filter(image, sigma).get()
        ndimage.median_filter(image, 2 * sigma + 7).get()

    filter_by(1)
    before = image.device.stats()["shaders_compiled"]
    filter_by(3)
    assert image.device.stats()["shaders_compiled"] == before


def test_zero_weights_skip_a_nan():
    image = IMAGE.copy()
    image[4, 4] = np.nan
    check("correlate", image, CROSS * 1.0)


def test_windows_too_large_for_one_kernel():
    check("correlate", IMAGE, rng.normal(size=(100, 101)), mode="wrap", ulps=512)
    check("gaussian_filter1d", IMAGE, 1500, ulps=512)


def test_extremes_and_grey_morphology():
    check("minimum_filter", BYTES, (4, 3), origin=(-1, 1))
    check("maximum_filter1d", BYTES, 6, 0)
    check("maximum_filter", BYTES, footprint=CROSS, mode="constant", cval=200)
    for name in ["grey_opening", "black_tophat", "morphological_gradient"]:
        check(name, BYTES, (2, 4))
    check("grey_dilation", IMAGE, footprint=CROSS[1:], structure=IMAGE[:2, :3], origin=(0, 1))


def test_ranks():
    check("rank_filter", BYTES, -2, footprint=CROSS)
    check("percentile_filter", BYTES, 30, footprint=MASK[:9, :8], origin=(1, -2))
    check("median_filter", IMAGE, 9)
    assert ndimage.median_filter([1, np.nan, -np.nan, 2, 3, 0], 3, mode="nearest")[3:].tolist() == [3, 2, 0]


def test_ranks_in_long_lines():
    check("median_filter", IMAGE.reshape(1, -1), (1, 101))
    check("rank_filter", IMAGE.reshape(-1, 1).repeat(3, 1), -1, (66, 1), origin=(5, 0), mode="constant", cval=1)
    check("rank_filter", IMAGE, 0, (1, 70), mode="wrap")
    check("percentile_filter", IMAGE.round(1), 30, (1, 70), mode="wrap")


def test_distance_transform():
    for cells, sampling in [(~SPARSE, None), (~SPARSE.T, 0.5), (VOLUME > -2, (1, 0.3, 2)), (~SPARSE.ravel(), None)]:
        check("distance_transform_edt", cells, sampling, ulps=2)
    assert ndimage.distance_transform_edt(np.ones((2, 3))).tolist() == [[np.inf] * 3] * 2
    assert_matches(ndimage.distance_transform_edt(np.ones((0, 3))), np.ones((0, 3)))


@pytest.mark.parametrize("name", ["erosion", "dilation", "opening", "closing"])
def test_binary_morphology(name):
    check("binary_" + name, MASK)
    check("binary_" + name, MASK, CROSS[1:], 2, mask=BYTES > 50, border_value=1, origin=(-1, 0))
    check("binary_" + name, SPARSE if name in ("dilation", "closing") else ~SPARSE, CROSS, 19, origin=(1, 0))
    check("binary_" + name, MASK, iterations=0, mask=BYTES > 90)


def test_filling_and_propagation():
    check("binary_fill_holes", MASK)
    check("binary_fill_holes", MASK, CROSS)
    check("binary_fill_holes", MASK, axes=1)
    check("binary_propagation", BYTES > 245, np.ones((3, 3)), ~MASK)
    for rank in range(4):
        check("generate_binary_structure", rank, 2)


def spiral(side):
    image, (row, column), (down, across) = np.zeros((side, side), bool), (0, 0), (0, 1)
    for length in [side - 1, *np.repeat(range(side - 1, 0, -2), 2)]:
        for _ in range(length):
            image[row, column] = True
            row, column = row + down, column + across
        down, across = across, -down
    return image


@pytest.mark.parametrize("connectivity", [1, 2])
def test_labels_are_numbered_as_scipys(connectivity):
    noise = rng.random((150, 200)) < [0.59, 0.41][connectivity - 1]
    for image in [MASK, MASK.T, noise, spiral(301), spiral(300)[::-1], np.ones(5000), np.zeros((0, 3)), np.array(2)]:
        structure = scipy.ndimage.generate_binary_structure(image.ndim, connectivity)
        (labels, count), expected = ndimage.label(image, structure), scipy.ndimage.label(image, structure)
        assert_matches(labels, expected[0])
        assert type(count) is int and count == expected[1]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "name", ["sum_labels", "mean", "variance", "standard_deviation", "center_of_mass", "minimum", "maximum"]
)
def test_measurements(name):
    labels, mass = scipy.ndimage.label(IMAGE > 0.5)[0], np.abs(IMAGE)
    for regions in [(), (labels,), (labels, 3), (labels, [5, 2, 900, 2, 0]), (labels, [10**12, 4])]:
        expected = getattr(scipy.ndimage, name)(mass, *regions)
        np.testing.assert_allclose(
            np.asarray(getattr(ndimage, name)(mass, *regions)), expected, 1e-13, 1e-15, strict=True
        )


def test_find_objects():
    labels = scipy.ndimage.label(IMAGE > 0.5)[0]
    labels[labels == 2] = -1
    for most in [0, 5, 200]:
        assert ndimage.find_objects(labels, most) == scipy.ndimage.find_objects(labels, most)
    for others in [labels.T, labels[:18].reshape(3, 6, -1), labels[4], 0 * labels]:
        assert ndimage.find_objects(others, 9) == scipy.ndimage.find_objects(others, 9)


@pytest.mark.parametrize("mode", MODES)
def test_interpolation_in_every_mode(mode):
    # Halves and whole numbers show how ties and edges are settled.
    points = np.concatenate(
        [rng.uniform(-80, 80, (2, 200)), rng.uniform(-3, 22, (2, 200)), rng.integers(-90, 90, (2, 400)) / 2], axis=1
    )
    for order in range(6) if IS_FULL_RUN else [0, 3]:
        check("map_coordinates", IMAGE, points, order=order, mode=mode, cval=0.7, ulps=4096)


def test_transforms():
    check("spline_filter", IMAGE, 5, ulps=512)
    check("shift", IMAGE, (1.3, -4), mode="nearest")
    check("zoom", IMAGE, (0.6, 2.1))
    check("zoom", IMAGE, (1, 1.7), mode="grid-constant", grid_mode=True)
    check("rotate", IMAGE, 33)
    check("rotate", IMAGE, -90, reshape=False)
    check("affine_transform", IMAGE, [[0.9, 0.2, 1.05], [-0.1, 1.1, 2.05], [0, 0, 1]], output_shape=(9, 50))
    check("affine_transform", IMAGE, [0.5, 2], (1, -3))
    check("rotate", BYTES, 10)


@full
@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u4", "i8", "u8", "f4"])
def test_every_dtype(dtype):
    image = (BYTES // 3 - (30 if dtype[0] in "if" else 0) * np.ones(1)).astype(dtype)
    for name, *arguments in [("gaussian_filter", 1), ("minimum_filter", 3), ("median_filter", 3), ("median_filter", 9)]:
        check(name, image, *arguments)


@full
def test_volumes_and_axes():
    check("gaussian_filter", VOLUME.T, (1, 2), axes=(2, 0))
    check("convolve", VOLUME, IMAGE[:2, :3], axes=(0, 2), origin=(0, 1))
    check("convolve", VOLUME.reshape(5, 7, 1, 3, 2), rng.normal(size=(2, 3, 2, 2, 2)), mode="nearest")
    check("median_filter", VOLUME, 3)
    check("rotate", VOLUME, 20, axes=(2, 0))
    check("zoom", VOLUME.astype(np.complex64), 1.5, order=2)
    check("map_coordinates", VOLUME, rng.uniform(0, 5, (3, 4, 5)))
    check("binary_fill_holes", VOLUME > -0.8)
    assert_matches(
        ndimage.label(VOLUME > 0.8, np.ones((3, 3, 3)))[0], scipy.ndimage.label(VOLUME > 0.8, np.ones((3, 3, 3)))[0]
    )


def test_empty_arrays_and_rank_0():
    for name, argument in [("gaussian_filter", 1), ("median_filter", 3), ("uniform_filter", 3), ("shift", 0.5)]:
        assert getattr(ndimage, name)(np.zeros((0, 4)), argument).shape == (0, 4)
    assert ndimage.correlate(np.array(2.0), np.array(3.0)).tolist() == 6


def test_output_may_be_an_array_even_the_input():
    image = nd.asarray(IMAGE)
    assert ndimage.gaussian_filter(image, 1, 0, image) is image
    assert_matches(image, scipy.ndimage.gaussian_filter(IMAGE, 1), 8, 1)
    labels = nd.zeros(MASK.shape, np.int32)
    assert ndimage.label(MASK, output=labels) == labels.max() > 0


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: ndimage.gaussian_filter(IMAGE, (1, 2, 3)), ValueError, "sigma has 3 values for 2 axes"),
        (lambda: ndimage.gaussian_filter(IMAGE, 1e12), ValueError, "the limit is"),
        (lambda: ndimage.gaussian_filter(IMAGE, 1, output=IMAGE), TypeError, "must be an ndgpu array"),
        (lambda: ndimage.correlate(IMAGE, [1, 2]), ValueError, "cannot filter along 2 axes"),
        (lambda: ndimage.uniform_filter(IMAGE, 3, origin=2), ValueError, "origin 2 lies outside"),
        (lambda: ndimage.median_filter(IMAGE), ValueError, "a size or a footprint"),
        (lambda: ndimage.median_filter(IMAGE * 1j, 3), TypeError, "complex128"),
        (lambda: ndimage.rank_filter(IMAGE, 9, 3), ValueError, "no rank 9"),
        (lambda: ndimage.rank_filter(BYTES, 6, footprint=CROSS).get(), ValueError, "too few"),
        (lambda: ndimage.maximum_filter(BYTES, footprint=CROSS & False).get(), ValueError, "no cell that is true"),
        (lambda: ndimage.label(MASK, CROSS), ValueError, "symmetric"),
        (lambda: ndimage.label(np.arange(600) % 2, output=np.uint8), OverflowError, "cannot hold 300 labels"),
        (lambda: ndimage.distance_transform_edt(MASK, np.nan), ValueError, "sampling must be positive"),
        (lambda: ndimage.zoom(IMAGE, 2, order=6), ValueError, "from 0 to 5"),
        (lambda: ndimage.watershed_ift, AttributeError, "only the most used parts of scipy.ndimage"),
    ],
)
def test_mistakes(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
