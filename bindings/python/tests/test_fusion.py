"""What fusion saves in a NumPy program, and that the program can't tell."""

import random
import re

import numpy as np
import pytest
from support import IS_FULL_RUN, assert_matches

import ndgpu as nd

# Just large enough to fuse in every way.
LARGE = (184, 180)
# X, Y and Z are variables, M is a mask and N a number. Whole numbers keep the comparison exact.
STATEMENTS = """
X = Y * 2 - Z; X = (Y + Z) % 7; X = Y.copy(); X = xp.zeros_like(Y); X += Y; X *= N; X[...] = Y - N; X.T[...] = Y.T + Z.T
X = Y + Z; kept.append(X * 2); X -= N | kept.append(X + 1); m = Y > Z; m[0] = True
X[1:-1, 1:-1] = Y[2:, 1:-1] + Y[:-2, 1:-1] - Z[1:-1, 2:]; X[1:] += Y[:-1] * N; X[:, :-1] = Y[:, 1:]; X[3] = Y[2] + X[4]
X = xp.full_like(Y, N) | X[1:-1, 2:] = Z[1:-1, 2:] * 2; X.T[1:] = Y.T[:-1] + 1; X[::2] = X[1::2] + Y[::2]
X[M] += N; X[M] = Y[M] * Z[M] % 5; X[M] = N - X[M]; X[1:][M[1:]] -= Y.max(); kept.append(Y[M]); kept.append(Y[M] + Z[M])
kept.append(Y[M].sum()); kept.append((Y[M] * N).sum()); s = Y[m] | m[1] = False | X[m] = X[m] + 1 | kept.append(s)
s = Y[M] | Y += 1 | s *= 2 | kept.append(s); s = Y[m] | t = s[:3] | s += 1 | kept.append(t); X[M] = X[M][::-1]
X = Y.ravel()[places]; X = Y[rows] + Z; X = Y[:, columns] - Z[rows]; X = Y[rows[rows]][::-1]; X[...] = X[rows]
X += table[Y % 7]; kept.append((table[Y % 7] * Z).sum(0)); X = Y[rows[:, None], columns]; X = Y.T[columns].T
X = xp.pad(Y, 1, "wrap")[2:, :-2] + Z; X = xp.pad(Y, ((2, 0), (0, 3)), "reflect")[:-2, 3:]; X = xp.roll(Y, N, 1) - Z
X = xp.pad(Y[::-1], 2, constant_values=N)[4:, :-4] * 2; X = xp.pad(Y.T, 1, "symmetric").T[:-2, 2:]
X = xp.pad(Y, 1, "edge")[:-2, 2:]; X = xp.concatenate([Y[3:], Z[:3]]) + 1; X = xp.stack([Y, Z]).sum(0)
X = xp.concatenate([Y[:, -1:], Z[:, 1:-1], Y[:, :1] > 0], 1); X = xp.stack([Y, Z], -1)[..., 1]
kept += [Y.min(), Y.max(), (Y * Z).sum()]; kept += [Y.sum(0), (Y * Y).sum(0), Y.max(1)]; kept += [Y.sum()] | Y[0] = 1
X = Y - (Y % 3) @ Z[:1].T; kept.append(Y[:, 0] @ (Z + 1)); X = xp.stack([Y, Z, -Y], -1).argmin(-1)
X = Y - Z * 2 | kept.append((X * X).sum()) | kept.append(X.T.max(0)); X = Y * Z % 9 | Y[...] = X + Z
"""


def namespace(xp, shape, **device):
    rng = np.random.default_rng(0)
    host = {name: rng.integers(-4, 5, shape) for name in "abc"}
    host |= {"m": rng.random(shape) < 0.5, "places": rng.integers(-100, 100, shape), "table": rng.integers(0, 9, 7)}
    host |= {"rows": rng.permutation(shape[0]), "columns": rng.permutation(shape[1]) - shape[1]}
    return {name: xp.asarray(value, **device) for name, value in host.items()} | {"xp": xp, "kept": []}


@pytest.fixture(scope="module", params=[(LARGE, None), ((12, 16), None), ((12, 16), True), (LARGE, False)], ids=str)
def setting(request):
    shape, fusion = request.param
    return shape, nd.Device(fusion=fusion)


@pytest.mark.parametrize("seed", range(60 if IS_FULL_RUN else 3))
def test_a_random_program(setting, seed):
    (shape, device), rng = setting, random.Random(seed)
    ours, theirs = namespace(nd, shape, device=device), namespace(np, shape)

    def filled(template):
        words = {letter: rng.choice("abc") for letter in "XYZ"} | {"N": rng.choice(["2", "-1"])}
        words["M"] = rng.choice(["m", "m", "(a > 0)"])
        return re.sub(r"\b[XYZMN]\b", lambda letter: words[letter[0]], template).replace(" | ", "\n")

    statements = [filled(template) for template in rng.sample(STATEMENTS.replace("; ", "\n").strip().splitlines(), 14)]
    # The rounds of a loop take other paths than the first.
    for statement in statements + 2 * statements[-4:]:
        print(statement)
        for names in (ours, theirs):
            exec(statement, names)
    for name in rng.sample(["a", "b", "c", "kept"], 4):
        assert_matches(ours[name], theirs[name])


@pytest.fixture(scope="module")
def device():
    return nd.Device()


@pytest.fixture
def host():
    return np.random.default_rng(1).random(LARGE)


def kernels(device, work):
    return [line.split()[0].strip(":") for line in device.explain(work).splitlines() if not line.startswith(" ")]


def submissions(device, work):
    """Once its shaders are there, work is submitted only for a wait."""
    work()
    device.synchronize()
    before = device.stats()["submissions"]
    result = work()
    return device.stats()["submissions"] - before, result


def test_masks_and_indices_need_no_wait(device, host):
    x, places = nd.asarray(host, device=device), nd.asarray([5, -1, 7], device=device)

    def work():
        y = x.copy()
        low = y < 0.5
        y[low] += 1
        y[low] = y[low] * x[low]
        total = y[y > 0.6].sum() + x[places].sum()
        nd.eval(total)
        return total

    waits, total = submissions(device, work)
    expected = np.where(host < 0.5, (host + 1) * host, host)
    assert waits == 0
    assert_matches(total, expected[expected > 0.6].sum() + host[[5, -1, 7]].sum(), ulps=20)


def test_what_a_mask_leaves_out_has_no_effect(device):
    x = nd.asarray([np.nan, 1, np.inf, 3], device=device)
    powers = nd.asarray([-1, 2, -5, 3], device=device)
    keep = powers > 0
    assert (x[keep].sum(), x[keep].mean(), x[keep].prod(), x[~keep].size) == (4, 2, 3, 2)
    assert_matches(powers[keep] ** powers[keep], np.array([4, 27]))
    with pytest.raises(TypeError):
        powers[keep] += 0.5
    with pytest.raises(ValueError, match="shape"):
        x[keep] + x[powers > -3]


def test_a_list_of_selections_does_not_keep_their_sources(device, host):
    before = device.stats()["bytes_in_use"]
    frames = (nd.asarray(host, device=device) for _ in range(60))
    peaks = [frame[frame > 0.999] for frame in frames]
    assert device.stats()["bytes_in_use"] - before < 15 * host.nbytes
    assert_matches(peaks[-1], host[host > 0.999])


def test_a_bad_index_on_the_device_is_raised_later_and_one_on_the_host_at_once(device, host):
    x, bad = nd.asarray(host, device=device), nd.asarray([0, 184], device=device)
    with pytest.raises(IndexError, match="index 184"):
        x[np.array([[0, 184]])]
    with pytest.raises(IndexError, match="axis 0 with size 184"):
        (x[bad] + 1)[0, 0].item()
    unread = x[bad]
    with pytest.raises(IndexError):
        device.synchronize()
    with pytest.raises(IndexError):
        x[nd.asarray([1, 2], device=device)] = unread
    assert_matches(x, host)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("y = x.ravel()[i] * 2 + x", ["map"]),
        ("y = (x.ravel()[i] * x).sum(0)", ["reduce"]),
        ("y = xp.pad(x, 1, 'reflect')[2:, 2:] - x", ["map"]),
        ("y = xp.concatenate([x[-1:], x])[:-1] * 2 - x", ["map"]),
        ("y = x * 2; y += x; y *= 3; xp.sqrt(y, out=y)", ["map"]),
        ("y = xp.exp(x); y[...] = x + 1", ["map"]),
        ("y = x.min(), x.max(), (x * x).sum()", ["reduce"]),
        ("y = (2 * x) @ -x[0]", ["reduce"]),
        ("y = xp.exp(x.reshape(-1, 1) * x[0, :3] @ x[1, :3])", ["map"]),
        ("y = 1 / xp.linalg.norm(xp.broadcast_to(x[..., None], (*x.shape, 3)), axis=2)", ["map"]),
        ("old = x.copy(); x[1:] = old[:-1] + old[1:]; y = x", ["copy", "map"]),
    ],
)
def test_kernels_of(device, host, source, expected):
    places = np.arange(host.size).reshape(LARGE) * 7 % 1000
    theirs = {"xp": np, "x": host.copy(), "i": places}
    ours = {"xp": nd, "x": nd.asarray(host, device=device), "i": nd.asarray(places, device=device)}
    exec(source, theirs)

    def work():
        exec(source, ours)
        nd.eval(ours["y"][0] if isinstance(ours["y"], tuple) else ours["y"])

    assert kernels(device, work) == expected
    assert_matches(ours["y"], theirs["y"], ulps=20)


def test_a_loop_learns_to_store_a_value_in_the_pass_that_reduces_it(device, host):
    r, q = (nd.asarray(host, device=device) for _ in range(2))
    norms = []

    def one_round():
        nonlocal r
        r = r - 0.25 * q
        norms.append(float((r * r).sum()))

    assert [kernels(device, one_round) for _ in range(4)][-1] == ["reduce"]
    np.testing.assert_allclose(norms, [((host * share) ** 2).sum() for share in (0.75, 0.5, 0.25, 0)], atol=1e-9)


def test_small_work_is_fused_once_it_has_recurred_and_gives_the_same_bits():
    device = nd.Device()
    x = nd.linspace(0, 3, 100, device=device)
    results = []
    step = lambda: results.append(np.asarray(nd.sin(x * 3) * x + (x / 7 - 1)))  # noqa: E731
    counts = [len(kernels(device, step)) for _ in range(1000)]
    assert (counts[2], counts[-1]) == (6, 1)
    np.testing.assert_array_equal(results[2], results[-1])


def test_ever_new_small_formulas_compile_nothing():
    device, rng = nd.Device(), random.Random(0)
    x = nd.linspace(0, 1, 100, device=device)
    operations = [nd.tanh, nd.negative, lambda y: y * 0.5, lambda y: y + x]

    def shaders_after(formulas):
        for _ in range(formulas):
            y = x
            for operation in rng.choices(operations, k=9):
                y = operation(y)
            nd.eval(y)
        return device.stats()["shaders_compiled"]

    assert shaders_after(20) == shaders_after(40) <= 10
