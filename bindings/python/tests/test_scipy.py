"""`signal`, `spatial.distance`, `fft` and `linalg` of `ndgpu.scipy`, against SciPy."""

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.signal
import scipy.spatial.distance
from support import IS_FULL_RUN, assert_matches

from ndgpu.scipy import fft, linalg, signal
from ndgpu.scipy.spatial import distance

rng = np.random.default_rng(0)
A, B, SQUARE = rng.normal(size=(11, 9)), rng.normal(size=(4, 3)), rng.normal(size=(5, 5))
POSITIVE = SQUARE @ SQUARE.T + np.eye(5)


def checker(ours, theirs):
    def check(name, *arguments, **options):
        expected = getattr(theirs, name)(*arguments, **options)
        assert_matches(getattr(ours, name)(*arguments, **options), expected, 256, 4)

    return check


check_signal, check_distance = checker(signal, scipy.signal), checker(distance, scipy.spatial.distance)
check_fft, check_linalg = checker(fft, scipy.fft), checker(linalg, scipy.linalg)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_convolutions(mode):
    for a, b in [(A, B), (B, A)]:
        check_signal("convolve", a, b, mode)
        check_signal("correlate", a, b, mode)
        check_signal("fftconvolve", a, b, mode)
        for boundary in ["fill", "wrap", "symm"]:
            check_signal("convolve2d", a, b, mode, boundary, 2)
            check_signal("correlate2d", a, b, mode, boundary, 2)
    check_signal("fftconvolve", A, A[:1, :4], mode, axes=1)
    check_signal("correlate", A[0] * 1j, B[0] * (1 + 2j), mode)


def test_convolutions_of_integers_are_exact():
    check_signal("convolve", np.array([2**40, 3, -(2**41)]), np.array([2**20 + 1, 5]))
    check_signal("convolve", (A * 90).astype(np.int16), (B * 9).astype(np.int16), method="fft")
    check_signal("convolve", A[0] > 0, B[0] > 0)


METRICS = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation", "hamming", "jaccard"]


@pytest.mark.parametrize("metric", [*METRICS, "canberra", "braycurtis", "seuclidean", "mahalanobis"])
def test_metrics(metric):
    a, b = rng.normal(size=(13, 4)).round(), rng.normal(size=(10, 4)).round()
    a[:, 0], b[:, 1] = 3, 4
    check_distance("cdist", a, b, metric)
    if metric == "cosine" or (IS_FULL_RUN and metric in METRICS):
        check_distance("cdist", a, b, metric, w=np.array([1, 0, 2, 0.5]))


def test_distances():
    check_distance("cdist", A, A[:3], "minkowski", p=3)
    check_distance("cdist", SQUARE, SQUARE[:3] + 1, "mahalanobis", VI=POSITIVE)
    check_distance("cdist", rng.normal(size=(2, 20_000)), rng.normal(size=(3, 20_000)))
    for count in [0, 1, 2, 11]:
        check_distance("pdist", A[:count])
    condensed = scipy.spatial.distance.pdist(A)
    check_distance("squareform", condensed)
    check_distance("squareform", scipy.spatial.distance.squareform(condensed))
    with pytest.raises(ValueError, match="symmetric"):
        distance.squareform(SQUARE)


def test_near_points_keep_their_distance():
    assert distance.cdist([[1e8, 1e8]], [[1e8 + 3 / 1024, 1e8 + 4 / 1024]]).item() == 5 / 1024
    assert distance.cdist([[1, 0]], [[1, 1e-10]], "cosine").item() == pytest.approx(5e-21, rel=1e-9, abs=0)


@pytest.mark.parametrize("kind", [1, 2, 3, 4])
@pytest.mark.parametrize("name", ["dct", "dst"])
def test_cosine_and_sine_transforms(name, kind):
    for length in [1, 2, 3, 8, 9, 12] if IS_FULL_RUN else [9 if kind < 4 else 8]:
        if length > 1 or (name, kind) != ("dct", 1):
            check_fft(name, A, kind, length)
            check_fft("i" + name, A, kind, length, norm="ortho")


def test_scipys_transforms():
    check_fft("dctn", A, s=(8, 8), norm="forward")
    check_fft("rfft", A, 8, workers=-1, overwrite_x=True)
    check_fft("ifft2", A[:8, :8], norm="ortho")
    for real in [False, True]:
        targets = [*range(300), 1021, 10**6 + 1, 7**11 + 1]
        assert [fft.next_fast_len(n, real) for n in targets] == [scipy.fft.next_fast_len(n, real) for n in targets]


@pytest.mark.parametrize("structure", [None, "sym", "her", "pos", "upper triangular", "diagonal", "tridiagonal"])
def test_solve_reads_what_the_structure_needs(structure):
    a = POSITIVE + np.triu(SQUARE, 1) / 10
    check_linalg("solve", a, A[:5], assume_a=structure)
    check_linalg("solve", a, A[:5], lower=True, assume_a=structure, transposed=True)


def test_factorisations():
    for a in [B, B.T]:
        for options in [{}, {"permute_l": True}, {"p_indices": True}]:
            check_linalg("lu", a, **options)
    for mode in ["full", "economic", "r", "raw"]:
        check_linalg("qr", B, mode=mode)
    for name in ["cholesky", "inv", "det", "norm", "svdvals", "eigvalsh"]:
        check_linalg(name, POSITIVE)
    check_linalg("eigvalsh", POSITIVE, subset_by_value=(2, 9))
    check_linalg("pinv", B, atol=0.9)
    for ours, expected in zip(linalg.lstsq(B, A[0, :4]), scipy.linalg.lstsq(B, A[0, :4]), strict=True):
        np.testing.assert_allclose(np.asarray(ours), expected, rtol=1e-12, strict=True)
    with pytest.raises(ValueError, match="infs or NaNs"):
        linalg.inv([[np.nan]])


def test_structured_matrices():
    check_linalg("block_diag", B, [1, 2], 7, np.zeros((0, 2)))
    check_linalg("toeplitz", B[0] * (1 + 1j))
    check_linalg("toeplitz", B, A[0])
    check_linalg("hankel", B[0], A[0])
    check_linalg("circulant", B)
