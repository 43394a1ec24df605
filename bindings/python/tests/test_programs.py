"""Short random programs run under NumPy and under ndgpu, and leave the same objects behind.

Single calls can agree while programs don't: what aliases what, what a name still holds after `+=` or after an error,
and what is a scalar all show only in later statements.
"""

import copy
import pickle
import random
import warnings

import numpy as np
import pytest
from support import IS_FULL_RUN

import ndgpu as nd

START = """
a = xp.arange(6.0).reshape(2, 3)
b = xp.asarray([3, 0, 2], "i4")
c = xp.asarray([[1, 4], [2, 0], [5, 3]], "f4").T
d = b[0]
e = xp.random.rand() * 0 + 1.5
kept = []
"""
NAMES = "abcde"
# X and Y are variables, N a number, I an index and O an operator.
VALUES = """
X; X; X[I]; X[I]; X[I]; X O Y; X O N; N O X; -X; X > Y; X.sum(); X.sum(0); X.max(); X.mean(dtype="f4"); X.argmax()
X.T; X.real; X.imag; X.ravel(); X.reshape(-1); X.reshape(X.shape); X.squeeze(); X.conj(); xp.flip(X); X.flatten()
X.copy(); X.astype("f4"); X.astype("i8", copy=False); xp.asarray(X); xp.array(X); xp.atleast_1d(X); xp.array([X, X])
copy.copy(X); copy.deepcopy(X); pickle.loads(pickle.dumps(X)); xp.where(X > 1, X, Y); X.clip(0, 3); (X * 1).round(1)
xp.sort(X, 0); X.cumsum(0); xp.diag(X); xp.broadcast_to(X, (2, 3)); xp.concatenate([X, Y]); xp.roll(X, 1, 0)
xp.random.rand() * 0 + N; kept[-1]; kept[0]; list(X)[-1]; xp.asarray(([7] * X.argmax()) + [1]); X[X > 1]
xp.asarray({0: 5, 1: 6, 2: 7}[X]); xp.asarray(X == None); X[np.asarray([0, 9])]; X.reshape(7)
"""
STATEMENTS = """
X = V; X = V; X = V; X = V; X O= N; X O= Y; X O= V; X[I] = V; X[I] = N; X[I] O= N; X.ravel()[0] = N; X[...] = Y
kept.append(V); kept.append(X); kept[-1] O= N; X, Y = Y, X; X[0], X[-1] = X[-1], X[0]; xp.add(X, N, out=Y)
X[X > 2] = N; X[xp.asarray([0, 9])] = N; X.sort(); xp.copyto(X, Y * 1)
X[I] = xp.asarray([xp.nan])[0] if X.dtype == "i4" else N
fail_to_write(X, np.s_[I]); fail_to_write(X, np.s_[I])
"""
CHOICES = {
    "N": ["1", "2", "-1", "0.5"],
    "I": ["0", "-1", "1:", "::-1", "...", "0, 1", "..., 0", "()", "None", "[0, 0]", "b.argmin()"],
    "O": ["+", "+", "-", "*"],
}


def items(table):
    return table.replace("; ", "\n").strip().splitlines()


def fill(template, rng):
    choices = {letter: rng.choice(options) for letter, options in CHOICES.items()}
    choices |= {"X": rng.choice(NAMES), "Y": rng.choice(NAMES)}
    if "V" in template:
        choices["V"] = fill(rng.choice(items(VALUES)), rng)
    return "".join(choices.get(letter, letter) for letter in template.replace("None", "\0")).replace("\0", "None")


def namespace(xp):
    def fail_to_write(x, index):
        """Stores the result of a bad `take`, which ndgpu finds only later. Then it recovers, as a user would."""
        x[index] = x[index]
        try:
            x[index] = xp.take(xp.arange(3, dtype=x.dtype), xp.full(x[index].shape, 9))[...]
            if xp is nd:
                nd.default_device().synchronize()
        except IndexError:
            x[index] = 8

    names = {"xp": xp, "np": np, "copy": copy, "pickle": pickle, "fail_to_write": fail_to_write}
    exec(START, names)
    return names


def outcome(statement, names):
    try:
        with warnings.catch_warnings(action="ignore"):
            exec(statement, names)
    except (TypeError, ValueError, LookupError, OverflowError, AttributeError) as error:
        return error
    return None


def describe(value):
    """What a program could tell about an object, without its elements."""
    if type(value) in (float, nd._ndgpu.WeakFloat):
        return "Python's float"
    if nd.isscalar(value):
        return "scalar", np.asarray(value).dtype
    return "array", value.dtype, value.shape, value.flags.writeable, value.flags.c_contiguous


def assert_same(ours, theirs, reads):
    for name, value in [*((name, theirs[name]) for name in NAMES), *enumerate(theirs["kept"])]:
        mine = ours[name] if name in ours else ours["kept"][name]
        assert describe(mine) == describe(value), name
        if reads:
            np.testing.assert_allclose(np.asarray(mine), value, rtol=1e-5, atol=1e-5, err_msg=str(name))


@pytest.mark.parametrize("seed", range(600 if IS_FULL_RUN else 40))
def test_a_random_program(seed):
    rng, ours, theirs = random.Random(seed), namespace(nd), namespace(np)
    for _ in range(30):
        statement = fill(rng.choice(items(STATEMENTS)), rng)
        expected = outcome(statement, theirs)
        # A Python float lacks the methods of an array, which one on the device has.
        has_pythons = any(type(theirs[name]) in (float, bool) for name in NAMES)
        if isinstance(expected, AttributeError) or (has_pythons and isinstance(expected, TypeError)):
            continue
        # Only NumPy's latest versions refuse to store a vector of one element in an element.
        if "element with a sequence" in str(expected):
            continue
        print(statement)
        error = outcome(statement, ours)
        assert (error is None) == (expected is None), (error, expected)
        # Mostly nothing is read, so that results stay deferred across the statements that follow.
        assert_same(ours, theirs, reads=rng.random() < 0.1)
    assert_same(ours, theirs, reads=True)
    nd.default_device().synchronize()
