"""Random numbers: their distributions against SciPy's, their parameters, and saved state."""

import copy
import itertools
import json
import math
import pickle
from collections import Counter, deque

import numpy as np
import pytest
from scipy import stats
from scipy.special import zeta
from support import IS_FULL_RUN, assert_matches

import ndgpu as nd

COUNT = 4_000_000 if IS_FULL_RUN else 30_000
# The samples are seeded, so a right sampler would fail one test in a million.
SIGNIFICANCE = 1e-6
# Bins narrow towards both tails, down to 20 expected draws.
TAIL = np.geomspace(20 / COUNT, 0.04, 12)
LEVELS = np.concatenate([TAIL, np.linspace(0.05, 0.95, 37), 1 - TAIL[::-1]])


def assert_counts_fit(counts, chances):
    counts, expected = np.asarray(counts), np.asarray(chances) * np.sum(counts)
    assert not counts[expected == 0].any()
    counts, expected = counts[expected > 0], expected[expected > 0]
    assert stats.chi2.sf(((counts - expected) ** 2 / expected).sum(), max(len(counts) - 1, 1)) > SIGNIFICANCE


def assert_fits(sample, law):
    sample = np.asarray(sample)
    low, high = law.support()
    assert np.all((sample >= low) & (sample <= high))
    # Edges are numbers of the dtype, and floats that round to one are too few to count, but for 0 and 1.
    edges = law.ppf(LEVELS)
    if sample.dtype.kind == "f":
        near = np.finfo(sample.dtype)
        edges = edges[(abs(edges) > near.tiny) & (abs(edges) < near.max) & ~(abs(edges - high) < 1e4 * near.eps)]
    edges = np.unique(edges)
    counts = np.bincount(np.searchsorted(edges, sample), minlength=len(edges) + 1)
    assert_counts_fit(counts, np.diff(law.cdf(edges), prepend=0, append=1))


class Zipf:
    """SciPy's sums its terms one by one."""

    def __init__(self, a):
        self.cdf = lambda k: (zeta(a) - zeta(a, k + 1.0)) / (zeta(a) - zeta(a, 2.0**63))
        self.support = lambda: (1, math.inf)
        grid = np.unique(np.geomspace(1, 9e18, 2000).astype("i8"))
        self.ppf = lambda levels: grid[np.minimum(np.searchsorted(self.cdf(grid), levels), len(grid) - 1)]


class Logseries:
    """SciPy's search for a quantile fails far out in the tail."""

    def __init__(self, p):
        totals = np.cumsum(stats.logser(p).pmf(np.arange(1000)))
        self.cdf, self.ppf = totals.take, totals.searchsorted
        self.support = lambda: (1, math.inf)


# A method, SciPy's law for its parameters, and those to try. They straddle each change of algorithm.
FLOATS = {
    "standard_exponential": (stats.expon, [()]),
    "exponential": (lambda scale: stats.expon(0, scale), [(3,)]),
    "laplace": (stats.laplace, [(1, 2)]),
    "gumbel": (stats.gumbel_r, [(1, 2)]),
    "logistic": (stats.logistic, [(1, 2)]),
    "lognormal": (lambda mean, sigma: stats.lognorm(sigma, scale=math.exp(mean)), [(1, 2)]),
    "rayleigh": (lambda scale: stats.rayleigh(0, scale), [(2,)]),
    "pareto": (stats.lomax, [(0.7,), (30,)]),
    "weibull": (stats.weibull_min, [(0.3,), (5,)]),
    "power": (stats.powerlaw, [(0.3,), (5,)]),
    "standard_cauchy": (stats.cauchy, [()]),
    "triangular": (lambda a, c, b: stats.triang((c - a) / (b - a), a, b - a), [(-1, 0, 3), (0, 0, 1), (0, 1, 1)]),
    "wald": (lambda mean, scale: stats.invgauss(mean / scale, scale=scale), [(3, 2), (1, 500), (100, 0.1)]),
    "gamma": (lambda a, scale: stats.gamma(a, 0, scale), [(a, 2) for a in (0.01, 0.5, 0.999, 1, 2.5, 300, 1e5)]),
    "beta": (stats.beta, [(0.5, 0.5), (0.01, 0.02), (2, 5), (1, 1), (3e4, 20)]),
    "chisquare": (stats.chi2, [(0.5,), (7,)]),
    "f": (stats.f, [(1, 3), (20, 50)]),
    "standard_t": (stats.t, [(1,), (4.5,), (1e4,)]),
    "noncentral_chisquare": (stats.ncx2, [(0.5, 2), (3, 40), (5, 1e-3)]),
    "noncentral_f": (stats.ncf, [(3, 20, 3)]),
}
COUNTS = {
    "poisson": (stats.poisson, [(lam,) for lam in (0.01, 1, 9.99, 10, 10.7, 47.3, 1e4, 1e9)]),
    "binomial": (
        stats.binom,
        [(1, 0.3), (19, 0.5), (20, 0.5), (33, 0.69), (1000, 0.999), (10**9, 3e-9), (10**11, 0.4)],
    ),
    "negative_binomial": (stats.nbinom, [(0.5, 0.1), (40, 0.7)]),
    "geometric": (stats.geom, [(0.9,), (0.2,), (1e-6,)]),
    "hypergeometric": (
        lambda good, bad, taken: stats.hypergeom(good + bad, good, taken),
        [(3, 4, 2), (20, 20, 20), (19, 20, 20), (900, 70, 300), (70, 900, 800), (900, 700, 1000), (50, 10**6, 10**4)],
    ),
    "logseries": (Logseries, [(0.1,), (0.95,)]),
    "zipf": (Zipf, [(1.05,), (2,), (6,)]),
}


@pytest.fixture
def rng():
    return nd.random.default_rng(2027)


@pytest.mark.parametrize("name", FLOATS | COUNTS)
def test_a_distribution_fits(name, rng):
    law, cases = (FLOATS | COUNTS)[name]
    for parameters in cases:
        sample = getattr(rng, name)(*parameters, size=COUNT)
        assert sample.dtype == ("f8" if name in FLOATS else "i8")
        assert_fits(sample, law(*parameters))


@pytest.mark.parametrize("name", FLOATS if IS_FULL_RUN else ["gamma", "standard_cauchy"])
def test_a_distribution_fits_in_float32(name, rng):
    law, cases = FLOATS[name]
    for parameters in cases:
        sample = getattr(rng, name)(*parameters, size=COUNT, dtype="f4")
        assert sample.dtype == "f4"
        assert_fits(sample, law(*parameters))


def test_von_mises_angles_fit(rng):
    assert_fits(rng.vonmises(1, 0, COUNT), stats.uniform(-np.pi, 2 * np.pi))
    assert_fits(rng.vonmises(0, 1e20, COUNT), stats.norm(0, 1e-10))
    for mu, kappa in (0, 0.3), (3, 4), (-8, 40):
        sample = np.asarray(rng.vonmises(mu, kappa, COUNT))
        assert abs(sample).max() <= np.pi
        assert_fits(
            np.clip(stats.vonmises(kappa).cdf((sample - mu + np.pi) % (2 * np.pi) - np.pi), 0, 1), stats.uniform()
        )


def test_vast_parameters_give_normal_numbers_and_keep_their_last_bits(rng):
    for sample, mean, variance in [
        (rng.poisson(2.0**62, COUNT), 2**62, 2.0**62),
        (rng.binomial(2**62, 0.75, COUNT), 3 * 2**60, 3 * 2.0**58),
    ]:
        assert_fits((np.asarray(sample) - mean) / math.sqrt(variance), stats.norm())
        assert_counts_fit(np.bincount(np.asarray(sample) % 8), [1 / 8] * 8)
    assert_fits(rng.gamma(1e20, 2, COUNT), stats.norm(2e20, 2e10))
    assert_fits(rng.noncentral_chisquare(1, 1e22, COUNT), stats.norm(1e22, 2e11))
    assert_counts_fit(np.bincount(np.asarray(rng.beta(1e-310, 3e-310, COUNT)).astype(int)), [0.75, 0.25])


def test_the_ends_of_a_parameters_range(rng):
    for name, parameters, value in [
        *[("gamma", (shape, 2), shape) for shape in (0, math.inf, math.nan)],
        *[("binomial", (n, p), n * p) for n in (0, 50) for p in (0, 1)],
        *[("hypergeometric", (*urn, taken), good) for *urn, taken, good in [(0, 0, 0, 0), (1, 0, 1, 1), (0, 1, 1, 0)]],
        ("hypergeometric", (30, 40, 70), 30),
        ("poisson", (0,), 0),
        ("weibull", (0,), 0),
        ("geometric", (1,), 1),
        ("geometric", (1e-300,), 2**63 - 1),
        ("logseries", (0,), 1),
        ("zipf", (math.inf,), 1),
        ("negative_binomial", (3, 1), 0),
        ("vonmises", (0, math.nan), math.nan),
    ]:
        np.testing.assert_array_equal(getattr(rng, name)(*parameters, size=COUNT).get(), value, name)


def test_parameters_broadcast(rng):
    means = nd.asarray([[50, 0.5, 3]], "f4")[:, ::-1]
    sample = rng.poisson(means, (COUNT, 3)).get()
    for column, mean in zip(sample.T, (3, 0.5, 50), strict=True):
        assert_fits(column, stats.poisson(mean))
    assert rng.exponential([[1], [2]]).shape == (2, 1)
    assert rng.exponential([], (3, 0)).shape == (3, 0)
    assert isinstance(rng.exponential(), nd.Scalar)
    with pytest.raises(ValueError, match="do not broadcast"):
        rng.exponential([1, 2], 1)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("exponential", (-1,)),
        ("gamma", (1, -0.0)),
        ("beta", (0, 1)),
        ("triangular", (0, 2, 1)),
        ("poisson", (math.nan,)),
        ("poisson", (1e19,)),
        ("binomial", (-1, 0.5)),
        ("binomial", (1, 1.5)),
        ("negative_binomial", (2**62, 0.1)),
        ("geometric", (0,)),
        ("hypergeometric", (1, 2, 4)),
        ("logseries", (1,)),
        ("zipf", (1,)),
    ],
)
def test_a_bad_parameter_is_refused_as_in_numpy(name, parameters, rng):
    with pytest.raises(ValueError):
        getattr(np.random.default_rng(), name)(*parameters)
    with pytest.raises(ValueError, match=name):
        getattr(rng, name)(*parameters)
    assert rng.position == 0
    if IS_FULL_RUN or name in ("exponential", "triangular", "zipf"):
        with pytest.raises(ValueError, match=name):
            getattr(rng, name)(*(nd.asarray([value] * 2) for value in parameters))


def test_an_element_depends_only_on_its_position(rng):
    for draw in lambda size: rng.gamma(0.7, 2, size), lambda size: rng.poisson(30, size):
        rng.position = 5
        whole = draw(COUNT).get()
        rng.position = 5
        np.testing.assert_array_equal(np.concatenate([draw(size).get() for size in (1001, COUNT - 1001)]), whole)


def test_integers_take_arrays(rng):
    sample = rng.integers([-3, 120], [2, 127], (COUNT, 2), "i1", endpoint=True)
    assert sample.dtype == "i1"
    assert_fits(sample[:, 0], stats.randint(-3, 3))
    assert_fits(sample[:, 1], stats.randint(120, 128))
    assert rng.integers(np.array([2**64 - 1], "u8"), 2**64, dtype="u8").tolist() == [2**64 - 1]
    assert rng.integers(0, size=0).shape == (0,)
    for ends in ([0, 5], [3, 5]), ([0, 5], [3, 129]):
        with pytest.raises(ValueError, match="integers"):
            rng.integers(*ends, dtype="i1")


def test_out_is_filled(rng):
    out, again = nd.zeros((2, 3), "f4"), copy.copy(rng)
    assert rng.random(dtype="f4", out=out) is out
    assert_matches(out, again.random((2, 3), "f4").get())
    with pytest.raises(TypeError, match="float32"):
        rng.standard_normal(out=out)


def test_choice_with_replacement(rng):
    chances = [0, 0.5, 0, 0.499, 0.001, 0]
    assert_counts_fit(np.bincount(rng.choice(6, COUNT, p=chances).get(), minlength=6), chances)
    assert_counts_fit(np.bincount(rng.choice([0, 1, 1, 2], COUNT).get()), [0.25, 0.5, 0.25])
    table = np.arange(12).reshape(3, 4)
    columns = rng.choice(table, (5, 2), axis=1).get()
    np.testing.assert_array_equal(columns, table[:, columns[0]], strict=True)
    assert rng.choice(["heads", "tails"]) in ("heads", "tails")
    assert rng.choice(0, (0, 2)).shape == (0, 2)
    assert isinstance(rng.choice(3), nd.Scalar)


def test_choice_without_replacement(rng):
    # Both ways: a shuffle of all, and the first distinct draws, among which some repeat.
    for count, wanted in (3000, 3000), (32_000, 3000), (10**15, 3000):
        sample = rng.choice(count, wanted, replace=False).get()
        assert len(set(sample)) == wanted
        for part in np.split(sample, 2):
            assert_counts_fit(np.bincount(part * 10 // count, minlength=10), [0.1] * 10)
    chances = [0.6, 0, 0.3, 0.1]
    found = Counter(tuple(rng.choice(4, 2, False, chances).tolist()) for _ in range(2000 if IS_FULL_RUN else 150))
    pairs = list(itertools.permutations(range(4), 2))
    assert_counts_fit([found[pair] for pair in pairs], [chances[a] * chances[b] / (1 - chances[a]) for a, b in pairs])


def test_bad_choices_are_refused(rng):
    for arguments in [(0,), (-1,), (2.5,), (3, 4, False), (2, 2, False, [1, 0])] + [
        (2, 1, True, p) for p in ([1], [0.5, 0.4], [1.5, -0.5], [math.nan, 1])
    ]:
        with pytest.raises(ValueError, match="choice"):
            rng.choice(*arguments)


def test_shuffles(rng):
    rows = rng.permuted(nd.tile(nd.arange(3), (COUNT // 10, 1)), axis=1).get()
    found = Counter(map(tuple, rows.tolist()))
    assert_counts_fit([found[order] for order in itertools.permutations(range(3))], [1 / 6] * 6)
    table = np.arange(40).reshape(2, 20)
    mixed = rng.permuted(table).get()
    assert sorted(mixed.flat) == list(range(40)) and mixed[0].max() >= 20
    for x in nd.asarray(table), table.copy():
        rng.shuffle(x, axis=1)
        first, second = x.tolist()
        assert first != sorted(first) == list(range(20)) and second == [it + 20 for it in first]
    queue = deque("abcdefghijkl")
    rng.shuffle(queue)
    assert list(queue) != sorted(queue) == sorted(rng.permutation(list(queue)))


@pytest.mark.parametrize("method", ["svd", "cholesky"])
def test_multivariate_normal(method, rng):
    mean, cov = np.array([1, -2, 3]), np.array([[4, 1, -1], [1, 2, 0.5], [-1, 0.5, 1]])
    sample = rng.multivariate_normal(mean, cov, COUNT, method=method).get() - mean
    assert_fits(np.einsum("ni,ij,nj->n", sample, np.linalg.inv(cov), sample), stats.chi2(3))
    assert_fits(sample @ [1, 2, 3], stats.norm(0, math.sqrt([1, 2, 3] @ cov @ [1, 2, 3])))


def test_a_covariance_may_be_singular_but_not_indefinite(rng):
    sample = rng.multivariate_normal([0, 0, 0], np.ones((3, 3)), COUNT).get()
    np.testing.assert_allclose(sample[:, 0], sample[:, 2], atol=1e-6)
    with pytest.warns(RuntimeWarning, match="semidefinite"):
        rng.multivariate_normal([0, 0, 0], np.diag([1, -1, 1]), COUNT)
    with pytest.raises(ValueError, match="semidefinite"):
        rng.multivariate_normal([0, 0, 0], np.triu(np.ones((3, 3))), COUNT, check_valid="raise")


def test_dirichlet(rng):
    sample = rng.dirichlet([0.003, 0, 0.002, 4], COUNT).get()
    np.testing.assert_allclose(sample.sum(1), 1, rtol=1e-14)
    assert not sample[:, 1].any()
    assert_fits(sample[:, 0], stats.beta(0.003, 4.002))
    assert_fits(sample[:, 3], stats.beta(4, 0.005))


def test_counts_of_several_kinds(rng):
    chances, colors = [0.2, 0, 0.45, 0.05, 0.3], [3, 0, 5, 1, 2]
    outcomes = [it for it in itertools.product(range(4), repeat=5) if sum(it) == 3]
    for sample, law in [
        (rng.multinomial(3, [*chances[:-1], 0], COUNT), stats.multinomial(3, chances)),
        (rng.multivariate_hypergeometric(colors, 3, COUNT), stats.multivariate_hypergeom(colors, 3)),
    ]:
        counts = np.bincount(sample.get() @ 4 ** np.arange(5), minlength=4**5)[outcomes @ 4 ** np.arange(5)]
        assert counts.sum() == COUNT
        assert_counts_fit(counts, law.pmf(outcomes))
    sample = rng.multinomial([[10], [1000]], [[1, 0], [0, 1], [0.5, 0.5]]).get()
    assert sample[:, :2].tolist() == [[[10, 0], [0, 10]], [[1000, 0], [0, 1000]]] and 400 < sample[1, 2, 0] < 600
    for chances in [0.7, 0.7, 0], [2]:
        with pytest.raises(ValueError, match="pvals"):
            rng.multinomial(3, chances)


def test_it_has_all_of_numpys_names():
    for ours, theirs in (nd.random.Generator, np.random.Generator), (nd.random.RandomState, np.random.RandomState):
        assert [name for name in dir(theirs) if name[0] != "_" and not hasattr(ours, name)] == []
    assert [name for name in np.random.__all__ if not hasattr(nd.random, name)] == []


def first(generator):
    return generator.bits(2).tolist()


def test_a_seed_keeps_its_stream():
    # The first block of Philox4x32-10 in Random123's known answers.
    for seed in 0, np.uint8(0), nd.random.SeedSequence(0), nd.random.PCG64(0):
        assert first(nd.random.default_rng(seed))[0] == first(nd.random.RandomState(0))[0] == 0xE169C58D6627E8D5
    others = [first(nd.random.default_rng(seed)) for seed in (1, 2**64, [1, 2], [2, 1], np.array([1, 2]))]
    assert others[2] == others[4] and len({it[0] for it in others}) == 4
    with pytest.raises(ValueError, match="negative"):
        nd.random.default_rng(-1)
    with pytest.raises(TypeError):
        nd.random.default_rng(1.5)


def test_what_a_stream_gives_never_changes(rng):
    low, high = copy.copy(rng).bits(50).get(), copy.copy(rng).integers(0, 2**64, 50, "u8").get()
    fraction = (low >> 11) / 2.0**53
    normal = np.sqrt(-2 * np.log((low | 1) / 2.0**64)) * np.cos((high >> 11) / 2.0**53 * math.tau)
    for draw, expected in [
        (lambda it: it.random(50), fraction),
        (lambda it: it.uniform(1, 4, 50), 1 + 3 * fraction),
        (lambda it: it.uniform(np.ones(50), 4), 1 + 3 * fraction),
        (lambda it: it.standard_normal(50), normal),
        (lambda it: it.normal(np.ones(50), 2), 1 + 2 * normal),
        (lambda it: it.integers(-8, 8, 50), (high >> 60).astype(int) - 8),
        (lambda it: it.permutation(50), low.argsort()),
    ]:
        assert_matches(draw(copy.copy(rng)), expected, 16, 1)


def test_children_are_distinct_and_repeatable(rng):
    children = rng.spawn(2)
    saved = pickle.dumps(rng)
    family = [*children, *rng.spawn(1), *children[0].spawn(1), rng, nd.random.Generator(rng.bit_generator.jumped())]
    drawn = [first(member) for member in family]
    assert len({it[0] for it in drawn}) == 6
    assert [first(nd.random.default_rng(seed)) for seed in nd.random.SeedSequence(2027).spawn(3)] == drawn[:3]
    assert first(pickle.loads(saved).spawn(1)[0]) == drawn[2]


def test_a_saved_state_comes_back(rng):
    rng.bytes(11)
    state, saved = json.dumps(rng.bit_generator.state), pickle.dumps(rng)
    expected, other = first(rng), nd.random.default_rng()
    other.bit_generator.state = json.loads(state)
    assert first(other) == first(pickle.loads(saved)) == expected
    nd.random.set_state(json.loads(state))
    assert nd.random.get_state() == json.loads(state) and nd.random.bits(2).tolist() == expected
    for bad in np.random.PCG64().state, {**json.loads(state), "version": 2}, {**json.loads(state), "state": {}}:
        with pytest.raises(ValueError, match="state"):
            other.bit_generator.state = bad


def test_a_generator_that_was_pickled_in_format_1_loads():
    saved = b"\x80\x02cndgpu.random\nGenerator\n)\x81(K\x01K\x07K\x03K\x05tb."
    generator = nd.random.Generator(7, stream=3)
    generator.position = 5
    assert first(pickle.loads(saved)) == first(generator)


def test_the_legacy_functions_share_one_stream():
    def program(source):
        drawn = [
            source.rand(2),
            source.randint([5, 50]),
            source.choice(9, 2),
            source.poisson(30),
            source.random_sample(),
        ]
        return [it.tolist() for it in drawn], source.bytes(5), source.random_integers(9)

    nd.random.seed(4)
    assert program(nd.random) == program(nd.random.RandomState(4))
