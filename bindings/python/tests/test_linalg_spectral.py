"""The spectral half of `linalg`, against NumPy and SciPy. The Rust suite tests the kernels on awkward matrices."""

import numpy as np
import pytest
import scipy.linalg
from support import assert_matches, run_examples

import ndgpu as nd


def random(*shape, dtype="f8"):
    rng = np.random.default_rng(shape)
    values = rng.standard_normal(shape) + 1j * rng.standard_normal(shape)
    return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


def adjoint(a):
    return np.asarray(a).conj().mT


def assert_near(ours, expected):
    assert_matches(ours, expected, ulps=200, scale=1)


@pytest.mark.parametrize("triangle", "LUlu")
def test_eigh_reads_one_triangle_of_any_view(triangle):
    host = random(5, 3, 10, 2, dtype="c8")
    a, view = (x[::-1, :, ::2].transpose(3, 1, 0, 2) for x in (host, nd.asarray(host)))
    expected, ours = np.linalg.eigh(a, triangle), np.linalg.eigh(view, triangle)
    assert_near(ours.eigenvalues, expected.eigenvalues)
    assert_near(abs(ours.eigenvectors), abs(expected.eigenvectors))
    assert_near(np.linalg.eigvalsh(view, UPLO=triangle), expected.eigenvalues)


@pytest.mark.parametrize(("kind", "lower"), [(1, True), (1, False), (2, True), (3, False)])
def test_generalised_eigh_is_scipys(kind, lower):
    a, root = random(2, 5, 5, dtype="c16")
    b = root @ adjoint(root) + np.eye(5) + (np.triu(a, 1) if lower else np.tril(a, -1))
    options = {"lower": lower, "type": kind, "subset_by_index": (1, 3)}
    values, vectors = scipy.linalg.eigh(a, b, **options)
    ours = nd.linalg.eigh(a, b, **options)
    assert_matches((ours[0], abs(ours[1])), (values, abs(vectors)), ulps=2000, scale=1)
    assert_matches(nd.linalg.eigh(a, b, eigvals_only=True, **options), values, ulps=2000, scale=1)


@pytest.mark.parametrize("shape", [(2, 5, 3), (3, 5), (0, 3), (2, 3, 0), (0, 2, 2)])
@pytest.mark.parametrize("full", [False, True])
def test_svd_has_numpys_shapes(shape, full):
    a = (9 * random(*shape)).astype(int)
    ours, expected = nd.linalg.svd(a, full), np.linalg.svd(a, full)
    assert [(part.shape, part.dtype) for part in ours] == [(part.shape, part.dtype) for part in expected]
    count = min(shape[-2:])
    assert_near(ours.U[..., :count] * ours.S[..., None, :] @ ours.Vh[..., :count, :] / 9, a / 9)
    assert_near(ours.U.mT @ ours.U, expected.U.mT @ expected.U)
    assert_near(nd.linalg.svd(a, compute_uv=False), expected.S)
    assert_near(nd.linalg.pinv(a), np.linalg.pinv(a.astype(float)))


def test_a_hermitian_svd_is_unitary_in_its_null_space():
    a = np.array([[[1, 2j, 0], [-2j, -3, 0], [0, 0, 0]]], "c8")
    u, s, vh = nd.linalg.svd(a, hermitian=True)
    assert_near(s, np.linalg.svdvals(a))
    assert_near(nd.linalg.svd(a, compute_uv=False, hermitian=True), np.linalg.svdvals(a))
    assert_near(u * s[:, None] @ vh, a)
    assert_near(vh @ adjoint(vh), np.eye(3, dtype="c8")[None])
    assert_near(nd.linalg.pinv(a, hermitian=True), np.linalg.pinv(a))


def test_cutoffs_are_numpys():
    a = np.stack([np.diag([4, 1, 1e-3, 5e-15])] * 3)
    each = np.array([0.5, 1e-2, 1e-9])
    for options in [{}, {"rcond": 0.1}, {"rcond": each}, {"rtol": each}]:
        assert_near(nd.linalg.pinv(a, **options), np.linalg.pinv(a, **options))
    wide = np.pad(a, [(0, 0), (0, 0), (0, 4)])
    assert_near(nd.linalg.pinv(wide, rtol=None), np.linalg.pinv(wide, rtol=None))
    for options in [{}, {"tol": 2}, {"tol": each}, {"rtol": each}, {"hermitian": True}]:
        assert_matches(nd.linalg.matrix_rank(a, **options), np.linalg.matrix_rank(a, **options))
    assert [nd.linalg.matrix_rank(vector) for vector in ([0, 0], [0, 2])] == [0, 1]


def test_rounding_errors_of_single_precision_are_not_inverted():
    a = np.ones((70, 6), "f4")
    assert_matches(nd.linalg.pinv(a), np.full((6, 70), 1 / a.size, "f4"), ulps=200)


@pytest.mark.parametrize(("rows", "columns", "rank"), [(7, 3, 3), (7, 3, 2), (3, 5, 3), (0, 2, 0), (3, 0, 0)])
@pytest.mark.parametrize("targets", [(), (2,), (0,)])
def test_lstsq_is_numpys(rows, columns, rank, targets):
    a, b = random(rows, rank) @ random(rank, columns), random(rows, *targets, dtype="c16")
    assert_near(nd.linalg.lstsq(a, b), np.linalg.lstsq(a, b))


@pytest.mark.parametrize("order", [2, -2, "nuc"])
def test_norms_of_singular_values(order):
    a = random(4, 2, 3, dtype="f4")
    for options in [{"axis": (2, 0)}, {"axis": (0, -1), "keepdims": True}]:
        assert_near(nd.linalg.norm(a, order, **options), np.linalg.norm(a, order, **options))
    assert_near(nd.linalg.matrix_norm(a, ord=order), np.linalg.matrix_norm(a, ord=order))


@pytest.mark.parametrize("order", [None, -2, 1, -np.inf, "fro", "nuc"])
def test_cond_is_infinite_for_a_singular_matrix(order):
    a = np.stack([random(3, 3), np.zeros((3, 3))])
    assert_near(nd.linalg.cond(a, order), np.array([np.linalg.cond(a[0], order), np.inf]))


@pytest.mark.parametrize(
    "a",
    [
        random(2, 6, 6),
        random(4, 4, dtype="c8"),
        np.array([[1, 2], [3, 4]], "f4"),
        np.array([[0, 1], [-1, 0]]),
        np.roll(np.eye(5), 1, 0),
        np.eye(30, k=1),
        np.kron(np.eye(3), [[0, 1], [-1, 0]]),
        np.kron([[1, 1], [0, 1]], [[0, 1], [-1, 0]]),
        np.array([[0, 0, 1, 0], [1, 0, -1, -1], [-1, 0, -1, -1], [1, 0, 1, 1]]),
        np.zeros((3, 3)),
        np.zeros((2, 0, 0), "f4"),
        1e300 * random(3, 3),
        random(5, 5) * 1e20 ** np.subtract.outer(range(5), range(5)),
    ],
)
def test_eig_is_numpys(a):
    (values, vectors), expected = nd.linalg.eig(a), np.linalg.eig(a)
    assert (values.dtype, vectors.dtype, vectors.shape) == (expected[0].dtype, expected[1].dtype, a.shape)
    scale = abs(expected.eigenvalues).max(initial=1)
    for ours in (values, nd.linalg.eigvals(a)):
        for part in (np.real, np.imag):
            assert_matches(nd.sort(part(ours)), np.sort(part(expected.eigenvalues)), ulps=100, scale=scale)
    assert_matches(a @ vectors, np.asarray(vectors * values[..., None, :]), ulps=100, scale=abs(a).max(initial=1))
    assert_near(nd.linalg.norm(vectors, axis=-2), np.linalg.norm(expected.eigenvectors, axis=-2))


def test_a_repeated_complex_pair_has_independent_vectors():
    vectors = nd.linalg.eig(np.kron(np.eye(3), [[0, 1], [-1, 0]])).eigenvectors
    assert np.linalg.cond(np.asarray(vectors)) < 100


@pytest.mark.parametrize("name", ["eigh", "eigvalsh", "eig", "eigvals", "svd", "svdvals", "pinv", "cond"])
def test_bad_matrices_are_refused_at_the_call(name):
    function = getattr(nd.linalg, name)
    with pytest.raises(np.linalg.LinAlgError, match="NaN"):
        function(np.array([[1, 2], [np.nan, 1]]))
    with pytest.raises(np.linalg.LinAlgError, match="two-dimensional"):
        function(np.ones(3))
    with pytest.raises(TypeError, match="float16"):
        function(np.eye(2, dtype="f2"))


def test_bad_arguments_are_named():
    a = np.eye(2)
    for error, message, call in [
        (np.linalg.LinAlgError, "square", lambda: nd.linalg.eigh(np.ones((2, 3)))),
        (np.linalg.LinAlgError, "positive definite", lambda: nd.linalg.eigh(a, -a)),
        (np.linalg.LinAlgError, "incompatible", lambda: nd.linalg.lstsq(a, np.ones(3))),
        (np.linalg.LinAlgError, "empty", lambda: nd.linalg.cond(a[:0])),
        (ValueError, "UPLO", lambda: nd.linalg.eigh(a, "X")),
        (ValueError, "type", lambda: nd.linalg.eigh(a, a, type=4)),
        (ValueError, "subset_by_index", lambda: nd.linalg.eigh(a, subset_by_index=(1, 2))),
        (ValueError, "both", lambda: nd.linalg.pinv(a, 0.1, rtol=0.1)),
        (ValueError, "order", lambda: nd.linalg.norm(a[0], "nuc")),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_the_manuals_example_runs():
    names = run_examples("docs/eigenvalues.md")
    assert_near(names["s"], np.array([3.0, 1.0]))
