"""Einsum against NumPy, and its order against opt_einsum."""

import math
import random

import numpy as np
import opt_einsum.testing
import pytest
from support import DTYPES, IS_FULL_RUN, ROOT, assert_matches, run_python

import ndgpu as nd

BATCH = 25
BATCHES = 40 if IS_FULL_RUN else 1


def random_view(draw, shape, dtype, device):
    """Whole numbers, so that any order of summing gives the same bits."""
    order = draw.sample(range(len(shape)), len(shape))
    steps = [draw.choice([1, 1, 1, 2, -1]) for _ in shape]
    stored = [shape[axis] * abs(steps[axis]) + 1 for axis in order]
    values = np.random.default_rng(draw.getrandbits(32)).integers(0 if dtype[0] == "u" else -1, 2, [2, *stored])
    base = np.asarray(values[0] + 1j * values[1] if dtype[0] == "c" else values[0]).astype(dtype)
    index = (*(slice(1, None, step) if step > 0 else slice(None, 0, step) for step in steps), ...)
    return [x.transpose(np.argsort(order))[index] for x in (base, nd.asarray(base, device=device))]


def random_expression(draw):
    """Subscripts and shapes, with ellipses, diagonals, broadcasting, scalars and empty axes."""
    sizes = {label: draw.choice([0] + [1, 2, 3, 3, 4, 5] * 5) for label in draw.sample("ijklAB", draw.randint(1, 5))}
    sizes[draw.choice(list(sizes))] = draw.choice([2, 3, 17, 40])
    batch = [draw.randint(1, 3) for _ in range(draw.choice([0, 0, 1, 2]))]
    terms, shapes = [], []
    for _ in range(draw.choice([1, 2, 2, 2, 3, 3, 4, 5])):
        labels = draw.choices(list(sizes), k=draw.choice([0, 1, 2, 2, 3, 3]))
        lengths = {label: 1 if draw.random() < 0.1 else size for label, size in sizes.items()}
        shape = [lengths[label] for label in labels]
        if batch and draw.random() < 0.7:
            place, tail = draw.randint(0, len(labels)), batch[draw.randint(0, len(batch)) :]
            labels.insert(place, "...")
            shape[place:place] = [draw.choice([length, length, 1]) for length in tail]
        terms.append("".join(labels))
        shapes.append(shape)
    subscripts = ",".join(terms)
    if draw.random() < 0.75:
        output = [label for label in sizes if label in subscripts and draw.random() < 0.5]
        output += ["..."] * ("..." in subscripts)
        subscripts += "->" + "".join(draw.sample(output, len(output)))
    return subscripts, shapes


def check_random_einsum(seed, device):
    draw = random.Random(seed)
    subscripts, shapes = random_expression(draw)
    dtype = DTYPES[seed % len(DTYPES)]
    dtypes = [draw.choice(DTYPES) if draw.random() < 0.1 else dtype for _ in shapes]
    theirs, ours = zip(*(random_view(draw, *each, device) for each in zip(shapes, dtypes, strict=True)), strict=True)
    common = np.result_type(*theirs)
    # NumPy's own float16 sums round on the way.
    wide = [x.astype("f4" if common == "f2" else common) for x in theirs]
    expected = np.asarray(np.einsum(subscripts, *wide)).astype(common)
    options = {"optimize": draw.choice(["auto", "auto", "greedy", "optimal", True, False])}
    if draw.random() < 0.3:
        options["memory_limit"] = draw.choice([8, 30, 200])
        assert nd.einsum_plan(subscripts, *ours, **options).peak_memory <= options["memory_limit"]
    if draw.random() < 0.3:
        options["out"] = random_view(draw, expected.shape, common.str[1:].replace("b1", "?"), device)[1]
    try:
        result = nd.einsum(subscripts, *ours, **options)
        assert result is options.get("out", result)
        assert_matches(result, expected)
    except Exception as error:
        error.add_note(f"seed {seed}: {subscripts} of {shapes} and {dtypes}, with {options}")
        raise


@pytest.fixture(scope="module", params=["auto", "gpu", "portable"])
def device(request):
    return nd.Device(profile=request.param)


@pytest.mark.parametrize("batch", range(BATCHES))
def test_random_expressions_over_random_views(device, batch):
    first = 1_000_000 * ["auto", "gpu", "portable"].index(device.profile) + batch * BATCH
    for seed in range(first, first + BATCH):
        check_random_einsum(seed, device)


def test_numpys_call_forms_and_options():
    a, b, c = (np.arange(9.0).reshape(3, 3) + shift for shift in range(3))
    x, expected = nd.asarray(a), a @ b @ c
    their_path, _ = np.einsum_path("ij,jk,kl", a, b, c)
    our_path, table = nd.einsum_path("ij,jk,kl", x, b, c)
    assert "gemm" in table
    np.testing.assert_array_equal(np.einsum("ij,jk,kl", a, b, c, optimize=our_path), expected)
    for optimize in (their_path, our_path, [(1, 2), (0, 1)], ("greedy", 4), None):
        assert_matches(nd.einsum("ij,jk,kl", x, b, c, optimize=optimize), expected)
    assert_matches(nd.einsum(x, [0, 1], b, [1, 99], c, [99, 100]), expected)
    assert_matches(nd.einsum(x, [..., 1], b, [1, 2], [2, ...]), (a @ b).T)
    assert_matches(np.einsum("ij,->ji", x, 2, dtype="f4", casting="same_kind"), 2 * a.T.astype("f4"))
    assert_matches(nd.einsum("ij->ji", x, out=nd.zeros((3, 3), "f4"), casting="same_kind"), a.T.astype("f4"))
    plan = nd.einsum_plan("ij,jk,kl", (3, 3), (3, 3), (3, 3), shapes=True)
    assert (plan.flops, [step.kind for step in plan.steps]) == (108, ["gemm", "gemm"])
    assert_matches(plan(x, b, c, out=x), expected)


def test_the_order_is_as_good_as_opt_einsums():
    ratios = []
    for seed in range(50):
        operands = 4 + seed * 56 // 49
        subscripts, shapes = opt_einsum.testing.rand_equation(operands, 3, n_out=seed % 3, seed=seed, d_max=6)
        ours = nd.einsum_plan(subscripts, *shapes, shapes=True).path
        costs = [
            opt_einsum.contract_path(subscripts, *shapes, shapes=True, optimize=order)[1].opt_cost
            for order in (ours, "auto")
        ]
        ratios.append(float(costs[0] / costs[1]))
    mean = math.exp(np.log(ratios).mean())
    print(f"FLOPs over opt_einsum's: {mean:.3f} in geometric mean, {max(ratios):.3f} at worst")
    assert mean <= 1.1


def test_coupled_cluster_needs_only_its_import_changed():
    script = (ROOT / "examples/ccd.py").read_text()
    assert script.count("import numpy as np") == 1
    printed = [
        run_python(source, ROOT / "examples/data/water-6-31g")
        for source in (script, script.replace("import numpy as np", "import ndgpu as np"))
    ]
    theirs, ours = ([float(line.split()[-1]) for line in text.splitlines()] for text in printed)
    assert ours == pytest.approx(theirs, abs=1e-11)
    # The first amplitudes are those of MP2, whose energy PySCF gives.
    assert ours[0] == pytest.approx(-0.12885091716052977, abs=1e-8)


def test_operands_whose_summed_axes_lie_apart_are_packed():
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-4, 5, shape).astype("f4") for shape in [(2, 20, 11, 16, 12), (2, 16, 12, 20, 12)])
    subscripts = "zfbea,zecfd->zdcba"
    assert_matches(nd.einsum(subscripts, a, b), np.einsum(subscripts, a, b, optimize=True))
