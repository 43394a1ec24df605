"""Plugins that use the corners of C, against the system's compiler."""

import numpy as np
import pytest
from sasmodels import core
from sasmodels.direct_model import call_kernel

import ndgpu as nd
from ndgpu.sas._c import launch

Q = np.linspace(0.03, 2.9, 23)
TABLE = """
name = "plugin"
parameters = [["a", "", 1.5, [0, 10], "", ""], ["count", "", 5, [0, 1e6], "", ""]]
source = ["body.c"]
"""

LANGUAGE = r"""
#define TWICE(x) /* a comment
    that spans lines */ (2 * (x))
typedef double real;
enum { FIRST, THIRD = 2, FOURTH };
static const int steps[] = {3, -7, 010};
double grid[2][3] = {{1, 2}, {4, 5, 6}};
static const real third = 1.0 / 3;
static double last = 0.25;

static void swap(double *x, double *y) { double kept = *x; *x = *y; *y = kept; }
static double total(const double *values, int n) { double sum = 0; while (n--) sum += *values++; return sum; }
static int bump(int *n) { return ++*n; }

double Iq(double q, double a, double count) {
    int n = (int)(q * 4) - 5, calls = 0, i, j;
    unsigned bits = 1u << (n + 5);
    double x, y, own[4] = {q, a}, result = 0;
    x = y = TWICE(q);
    y += n / 2 + n % 3 + (-n >> 1) + (bits ^ 5) + (~n & 3) + 1 / 2 + third;
    swap(&x, &y);
    swap(&own[n & 3], own + 2);
    switch (n) {
        case FIRST: result += 1;
        case THIRD: result += 2; break;
        default: result -= 4;
        case FOURTH: case -1: if (q > 1) break; result += 8;
    }
    for (i = 0, j = 9; i < j; i++, j--) {
        if (i == n) continue;
        if (i > n + 4) break;
        result += i * j * grid[i & 1][i % 3];
    }
    i = 0;
    do { if (++i == 2) continue; result += steps[i % 3]; } while (i < n);
    if (n > 0 && bump(&calls) || bump(&calls) > 5) result += 16;
    result += n < 0 ? bump(&calls) : 0.5;
    last *= q;
    { double x = 3; result += x; }
    double nothing = log(-q);
    result += (nothing != nothing) + isinf(1 / (q - q)) * 2 + !n + calls + own[1] * total(own, n > 0 ? 4 : 3);
    last = 0.25;
    return result + x + 10 * y + last;
}
"""

FUNCTIONS = """
double Iq(double q, double a, double count) {
    double x = 3 * q - 4.4;
    switch ((int)count) {
        case 0: return tgamma(x);
        case 1: return erfc(2 * x);
        case 2: return round(2 * x) + trunc(x) + floor(x) / 8 + ceil(x) / 64 + fmod(x, a) + abs((int)x);
        case 3: return pow(x, 3) + pow(x, -2) + pow(x, floor(a) + 2) + pow(q, a);
        default: return sin(1e4 * x) + 2 * cos(x) + cbrt(x) + expm1(x) + atan2(x, a) + fmax(x, NAN);
    }
}
"""

# Every kind of variable is live where a launch may end.
RESUMED = """
static double series(double x, int n, double *odd) {
    double sum = 0;
    for (int k = 1; k <= n; k++) {
        if (k & 1) { *odd += x / k; continue; }
        sum += x / (k + x);
    }
    return sum;
}

double Iq(double q, double a, double count) {
    double odd = 0, kept[20] = {0}, result = a;
    int n = count;
    for (int i = 0; i < n; i++) {
        if (q < 1) { q += 1e-3; result += series(q, i, &odd) * series(a, n, &kept[i % 20]); }
        else switch (i % 3) {
            case 0: result -= series(q, n, &odd); break;
            default: { int j = i; do result += 1e-3 * j; while (--j > 0); }
        }
    }
    return result + odd + kept[3];
}
"""


def plugin(folder, code, table=TABLE):
    (folder / "body.c").write_text(code)
    (folder / "plugin.py").write_text(table)
    return str(folder / "plugin.py")


def assert_agrees(path, *sets, q=(Q,), **options):
    ours, theirs = nd.sas.build_model(path, **options), core.load_model(path, "double", "dll")
    for pars in sets:
        found, expected = (call_kernel(model.make_kernel(q), pars) for model in (ours, theirs))
        np.testing.assert_allclose(found, expected, rtol=1e-11, equal_nan=False)


def test_the_language(tmp_path):
    assert_agrees(plugin(tmp_path, LANGUAGE), {})


def test_the_maths_functions(tmp_path):
    assert_agrees(plugin(tmp_path, FUNCTIONS), *({"count": count, "background": 0} for count in range(5)))


def test_a_launch_can_end_at_any_loop(tmp_path, monkeypatch):
    path = plugin(tmp_path, RESUMED)
    assert_agrees(path, {"count": 400})
    monkeypatch.setattr(launch, "BUDGET", 1)
    assert_agrees(path, {"count": 7})


def test_bodies_in_the_module_and_the_old_iqxy(tmp_path):
    table = """
name = "old"
parameters = [
    ["size", "Ang", 2, [0, 9], "volume", ""],
    ["theta", "degrees", 30, [-360, 360], "orientation", ""],
    ["phi", "degrees", 10, [-360, 360], "orientation", ""],
]
valid = "size < 2.5"
form_volume = "return cube(size);"
Iq = "return square(sas_sinx_x(q * size));"
Iqxy = "double q, sn, cn; ORIENT_SYMMETRIC(qx, qy, theta, phi, q, sn, cn); return exp(-q * size * sn);"
"""
    path, pars = plugin(tmp_path, "", table), {"size_pd": 0.2, "size_pd_n": 9, "size_pd_nsigma": 3, "theta": 50}
    model = nd.sas.load_model(path, "double")
    for q in [Q], [Q, Q[::-1]]:
        assert_agrees(path, pars, q=q)
        expected = call_kernel(core.load_model(path, "double", "dll").make_kernel(q), pars)
        np.testing.assert_allclose(model.make_kernel(model.make_input(q))(pars), expected, rtol=1e-11)


@pytest.mark.parametrize(
    "line, message",
    [
        ("goto end; end: ;", "`goto` is outside the subset"),
        ("struct { double x; } s;", "a struct"),
        ("return Iq(q / 2, a, count);", "`Iq` calls itself"),
        ("return gsl_sf_zeta(q);", "`gsl_sf_zeta` is not defined"),
        ("return radius;", "`radius` is not declared"),
        ("double many[(int)count];", "must be a constant integer"),
        ("long long n = q;", "the type `long long`"),
        ("static int calls; calls++;", "a static variable"),
        ("double *p = &a; if (q > 1) p = &q;", "a pointer may move"),
        ("double two[2]; two[2] = q;", "outside an array of 2"),
        ("q = (q + ;", "not valid C"),
        ("q = 1 q;", "not valid C"),
        ("#error no", "#error no"),
    ],
)
def test_c_outside_the_subset_is_an_error_at_its_line(tmp_path, line, message):
    table = "const double table[] = {" + "0.123456789,\n" * 50 + "};"
    path = plugin(
        tmp_path, f"/* one\n two */ {table}\ndouble Iq(double q, double a, double count) {{\n{line}\nreturn q; }}"
    )
    with pytest.raises(nd.ShaderError, match=f"body.c, line 54: .*{message}"):
        nd.sas.load_model(path)


def test_a_plugins_own_mistake_keeps_its_type(tmp_path):
    with pytest.raises(NameError, match="inf"):
        nd.sas.load_model(plugin(tmp_path, "", "parameters = [inf]"))
