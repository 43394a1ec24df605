"""Factorisations and solvers, against NumPy and SciPy. The Rust suite checks residuals under every profile."""

import numpy as np
import pytest
import scipy.linalg
from support import IS_FULL_RUN, assert_matches, run_examples

import ndgpu as nd

DTYPES = ["f4", "f8", "c8", "c16"] if IS_FULL_RUN else ["f4", "c16"]


def random(shape, dtype="f4", seed=0):
    real, imaginary = np.random.default_rng(seed).normal(size=(2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def definite(shape, dtype="f4"):
    a = random(shape, dtype)
    return a @ a.conj().mT + shape[-1] * np.eye(shape[-1], dtype=dtype)


def assert_agrees(ours, expected, ulps=500):
    for mine, theirs in zip(ours, expected, strict=True) if isinstance(expected, tuple) else [(ours, expected)]:
        assert_matches(mine, theirs, ulps * (np.asarray(theirs).dtype.kind in "fc"), np.abs(theirs).max(initial=0))


def check(function, *arrays, **options):
    """NumPy hands the call to us."""
    assert_agrees(function(*map(nd.asarray, arrays), **options), function(*arrays, **options))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(1, 1), (2, 3, 5, 5), (0, 3, 3), (2, 0, 0)])
def test_square_functions(shape, dtype):
    a, side = random(shape, dtype), shape[-1]
    for function in (np.linalg.inv, np.linalg.det, np.linalg.slogdet):
        check(function, a)
    for b in [(side,), (side, 2), (side, 0), (4, 1, 1, side, 3)]:
        check(np.linalg.solve, a, random(b, dtype, 1))
    spoilt = definite(shape, dtype) + np.triu(np.full(shape, np.nan, dtype), 1)
    check(np.linalg.cholesky, spoilt)
    check(np.linalg.cholesky, spoilt.mT, upper=True)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(1, 1), (2, 5, 3), (2, 3, 5), (3, 0), (0, 3), (0, 2, 2)])
@pytest.mark.parametrize("mode", ["reduced", "complete", "r", "raw"])
def test_qr_has_lapacks_signs(mode, shape, dtype):
    check(np.linalg.qr, random(shape, dtype), mode=mode)


def test_results_are_named():
    a = nd.asarray(random((2, 2)))
    assert nd.linalg.qr(a)._fields == ("Q", "R")
    assert nd.linalg.slogdet(a)._fields == ("sign", "logabsdet")


def test_integers_are_taken_as_float64():
    a = np.array([[2, 1], [1, 3]], "i1")
    check(np.linalg.inv, a)
    check(np.linalg.solve, a, np.ones(2, "f4"))
    check(np.linalg.det, a > 1)
    with pytest.raises(TypeError, match="float16"):
        nd.linalg.inv(a.astype("f2"))


def test_determinants_at_the_edges():
    for a in ([[1, 2], [2, 4]], [[0, 1], [1, 0]], np.diag([1e30, 1e30, -1e-30, 1e-30]), np.zeros((3, 3))):
        a = np.asarray(a, "f4")
        check(np.linalg.det, a)
        ours, theirs = nd.linalg.slogdet(a), np.linalg.slogdet(a)
        assert_matches(tuple(ours), tuple(theirs), 4, 100)


@pytest.mark.parametrize("n", [0, 1, 2, 5, -3])
def test_matrix_power(n):
    check(np.linalg.matrix_power, np.array([[[1, 1], [1, 0]], [[2, 1], [0, 1]]]), n=n)


def test_a_huge_power_of_a_permutation():
    check(np.linalg.matrix_power, np.roll(np.eye(3, dtype="f4"), 1, 0), n=2**100 + 1)


def test_the_manuals_example_runs():
    names = run_examples("docs/linalg.md")
    assert names["factors"][1].tolist() == [0, 1]


def test_products():
    shapes = [(3,), (3, 9), (9, 2), (2, 8), (8,)]
    for chain in (shapes, shapes[1:], shapes[:-1], shapes[1:-1], shapes[:2]):
        arrays = [random(shape) for shape in chain]
        assert_agrees(np.linalg.multi_dot([nd.asarray(a) for a in arrays]), np.linalg.multi_dot(arrays))
    check(np.linalg.cross, random((2, 1, 3)), random((4, 3)))
    check(np.linalg.cross, random((3, 4)), random((3, 1)), axis=0)
    check(np.linalg.outer, random((2,)), random((3,)))
    check(np.linalg.trace, random((2, 3, 4)), offset=1)
    check(np.linalg.diagonal, random((2, 3, 4)), offset=-1)
    check(np.linalg.tensorsolve, random((2, 3, 6)), random((2, 3)))
    check(np.linalg.tensorsolve, random((2, 6, 3)), random((6,)), axes=(2, 0))
    check(np.linalg.tensorinv, random((6, 2, 3)), ind=1)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("trans", [0, 1, 2])
def test_scipys_solvers(trans, dtype):
    a, b = random((5, 5), dtype), random((5, 2), dtype, 1)
    for lower, unit_diagonal in [(False, False), (True, False), (True, True)]:
        arguments = (a, b, "NTC"[trans], lower, unit_diagonal)
        assert_agrees(nd.linalg.solve_triangular(*arguments), scipy.linalg.solve_triangular(*arguments))
    factors = scipy.linalg.lu_factor(a)
    assert_agrees(nd.linalg.lu_factor(a), factors)
    assert_agrees(nd.linalg.lu_solve(factors, b, trans), scipy.linalg.lu_solve(factors, b, trans))
    a, lower = definite((5, 5), dtype), bool(trans)
    for factors in (nd.linalg.cho_factor(a, lower), scipy.linalg.cho_factor(a, lower)):
        assert_agrees(nd.linalg.cho_solve(factors, b[:, 0]), np.linalg.solve(a, b[:, 0]))


@pytest.mark.parametrize("shape", [(7, 3), (3, 7)])
def test_lu_of_a_rectangle(shape):
    assert_agrees(nd.linalg.lu_factor(random(shape)), scipy.linalg.lu_factor(random(shape)))


@pytest.mark.parametrize("dtype", DTYPES)
def test_expm(dtype):
    stack = random((4, 4), dtype) * np.array([0, 0.01, 1, 9], dtype)[:, None, None]
    for ours, a in zip(nd.linalg.expm(stack), stack, strict=True):
        assert_agrees(ours, scipy.linalg.expm(a.astype("c16" if a.dtype.kind == "c" else "f8")).astype(dtype), 100)
    # Halving this until its norm is small would lose the diagonal.
    exact = np.array([[np.e, 1e6 * np.sinh(1)], [0, 1 / np.e]], dtype)
    assert_matches(nd.linalg.expm(np.array([[1, 1e6], [0, -1]], dtype)), exact, 100)
    assert np.isnan(np.asarray(nd.linalg.expm(np.full((2, 2), np.nan, dtype)))).all()


def test_errors_come_at_the_call():
    singular = np.array([np.eye(2), [[1, 2], [2, 4]]], "f4")
    for attempt in (
        lambda: nd.linalg.inv(singular),
        lambda: nd.linalg.solve(singular, singular),
        lambda: nd.linalg.matrix_power(singular, -1),
        lambda: nd.linalg.cholesky(singular),
        lambda: nd.linalg.cho_factor(-singular),
        lambda: nd.linalg.solve_triangular(singular - 1, singular),
        lambda: nd.linalg.tensorinv(singular),
        lambda: nd.linalg.det(singular[:, :1]),
        lambda: nd.linalg.qr(singular[0, 0]),
    ):
        with pytest.raises(np.linalg.LinAlgError):
            attempt()
    assert nd.linalg.LinAlgError is np.linalg.LinAlgError
    with pytest.raises(ValueError, match="right-hand side"):
        nd.linalg.solve(singular, np.ones(3))
    with pytest.raises(ValueError, match="infs or NaNs"):
        nd.linalg.lu_factor(singular + np.inf)
    with pytest.raises(IndexError, match="pivot"):
        nd.linalg.lu_solve((singular[0], [0, 2]), singular[0])
