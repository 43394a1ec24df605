"""Times single functions beside NumPy's, on a million elements, and checks that they agree.

A row is a name and a call. The call sees the library as `xp`, its SciPy as `scipy`, a generator as `rng`, and the
operands by name.
"""

import argparse
import re
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy  # type: ignore[import-untyped]

import ndgpu as nd

SIZE = 1 << 20


def operands() -> dict[str, Any]:
    rng = np.random.default_rng(0)
    blobs = scipy.ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(1024, 1024)), 3) > 0
    labels, count = scipy.ndimage.label(blobs)
    return {
        "x": rng.normal(size=SIZE),
        "y": rng.normal(size=SIZE),
        "u": rng.random(SIZE),
        "ascending": np.cumsum(rng.random(SIZE) + 0.5),
        "mask": rng.random(SIZE) < 0.5,
        "i": rng.integers(0, SIZE, SIZE),
        "j": rng.integers(0, SIZE, SIZE),
        "digits": rng.integers(0, 10, SIZE),
        "square": rng.normal(size=(1024, 1024)),
        "wide": rng.normal(size=(16, SIZE // 16)),
        "points": rng.normal(size=(SIZE // 3, 3)),
        "knots": np.sort(rng.normal(size=1000)),
        "pixels": rng.integers(0, 256, (1024, 1024), dtype=np.uint8),
        "coordinates": rng.uniform(0, 1023, (2, 1024, 1024)),
        "blobs": blobs,
        "labels": labels,
        "index": np.arange(1, count + 1),
        "reach": rng.uniform(0, 20, SIZE),
    }


DISTRIBUTIONS = [
    *((name, "") for name in ("exponential", "laplace", "gumbel", "logistic", "lognormal", "standard_cauchy")),
    *((name, "3, ") for name in ("rayleigh", "pareto", "weibull", "power", "standard_t", "poisson", "zipf")),
    *((name, "2, 5, ") for name in ("wald", "vonmises", "gamma", "beta", "f", "noncentral_chisquare")),
    *((name, "0.3, ") for name in ("geometric", "logseries")),
    ("triangular", "0, 1, 3, "),
    ("noncentral_f", "3, 20, 3, "),
    ("poisson", "100, "),
    ("binomial", "1, 0.3, "),
    ("binomial", "100, 0.3, "),
    ("negative_binomial", "10, 0.3, "),
    ("hypergeometric", "5, 10, 4, "),
    ("hypergeometric", "500, 1000, 400, "),
]

ROWS = {
    # Making, choosing and editing
    "indices": "xp.indices((1024, 1024))",
    "mgrid": "xp.mgrid[0:1:1024j, 0:1:1024j]",
    "fromfunction": "xp.fromfunction(lambda i, j: i * j + 1, (1024, 1024))",
    "r_": "xp.r_[x, 0, y]",
    "c_": "xp.c_[x, y]",
    "block": "xp.block([[square[:512, :512]] * 2] * 2)",
    "tri": "xp.tri(1024)",
    "triu_indices": "xp.triu_indices(1448)",
    "diagflat": "xp.diagflat(x[:1024])",
    "unravel_index": "xp.unravel_index(i, (1024, 1024))",
    "ravel_multi_index": "xp.ravel_multi_index((digits, i), (10, i.size))",
    "select": "xp.select([x > 1, x > 0], [x, y])",
    "choose": "xp.choose(digits, [x, y, 0], mode='clip')",
    "piecewise": "xp.piecewise(x, [mask], [lambda t: -t, lambda t: t * t])",
    "compress": "xp.compress(mask, x)",
    "put": "xp.put(z := x.copy(), i, y) or z",
    "putmask": "xp.putmask(z := x.copy(), mask, y) or z",
    "place": "xp.place(z := x.copy(), mask, y) or z",
    "put_along_axis": "xp.put_along_axis(z := square.copy(), i.reshape(1024, -1) // 1024, 0.5, 1) or z",
    "insert, one": "xp.insert(x, 500, 1)",
    "insert, 1,000": "xp.insert(x, i[:1000], 1)",
    "delete, one": "xp.delete(x, 500)",
    "delete, 1,000": "xp.delete(x, i[:1000])",
    "delete, two columns": "xp.delete(square, [3, 7], 1)",
    "resize": "xp.resize(knots, x.size)",
    "trim_zeros": "xp.trim_zeros(digits)",
    "packbits": "xp.packbits(mask)",
    "unpackbits": "xp.unpackbits(mask.view('u1'))",
    "byteswap": "i.byteswap()",
    "sliding_window_view, max of 8": "xp.lib.stride_tricks.sliding_window_view(x, 8).max(-1)",
    "apply_along_axis, 1,024 lines": "xp.apply_along_axis(xp.sum, 1, square)",
    # Statistics and sets
    "median": "xp.median(x)",
    "nanmedian of rows": "xp.nanmedian(square, 1)",
    "percentile, three": "xp.percentile(x, [5, 50, 95])",
    "nanquantile": "xp.nanquantile(x, 0.3)",
    "partition": "xp.partition(x, 1000)[1000]",
    "lexsort": "xp.lexsort((x, digits))",
    "digitize": "xp.digitize(x, knots)",
    "histogram2d": "xp.histogram2d(x, y, 32)",
    "histogramdd": "xp.histogramdd(points)[0]",
    "maximum.accumulate": "xp.maximum.accumulate(x)",
    "add.reduceat": "xp.add.reduceat(x, xp.arange(0, x.size, 100))",
    "average": "xp.average(x, weights=u)",
    "nancumsum": "xp.nancumsum(x)",
    "cov": "xp.cov(wide)",
    "corrcoef": "xp.corrcoef(x, y)",
    "mean, where": "xp.mean(x, where=mask)",
    "var, where": "xp.var(x, where=mask)",
    "max, where": "xp.max(x, initial=0, where=mask)",
    "isin, 1,000 floats": "xp.isin(x, knots)",
    "isin, 1,000 integers": "xp.isin(i, j[:1000])",
    "isin, a million integers": "xp.isin(i, j)",
    "union1d": "xp.union1d(i, j)",
    "intersect1d": "xp.intersect1d(i, j)",
    "setdiff1d": "xp.setdiff1d(i, j)",
    "setxor1d": "xp.setxor1d(i, j)",
    "unique rows": "xp.unique(digits.reshape(-1, 4), axis=0)",
    # Samples
    "convolve, 5 taps": "xp.convolve(x, y[:5], 'same')",
    "convolve, 25 taps": "xp.convolve(x, y[:25], 'same')",
    "convolve, 101 taps": "xp.convolve(x, y[:101])",
    "convolve, 1,000 taps": "xp.convolve(x, y[:1000])",
    "correlate, 20,000 each": "xp.correlate(x[:20000], y[:20000], 'full')",
    "interp": "xp.interp(x, knots, y[:1000])",
    "interp, ascending": "xp.interp(ascending, ascending[::1000], y[::1000])",
    "gradient": "xp.gradient(square)",
    "gradient, uneven": "xp.gradient(x, ascending)",
    "trapezoid": "xp.trapezoid(x, ascending)",
    "unwrap": "xp.unwrap(3 * x)",
    "ediff1d": "xp.ediff1d(x, to_begin=0)",
    "cross": "xp.cross(points, points[::-1])",
    "matvec": "xp.matvec(square, x[:1024])",
    "pad, mean": "xp.pad(square, 8, 'mean')",
    "pad, linear_ramp": "xp.pad(square, 8, 'linear_ramp')",
    "linspace of arrays": "xp.linspace(x[:1024], y[:1024], 1024)",
    "geomspace": "xp.geomspace(1, 1e6, x.size)",
    "hanning": "xp.hanning(x.size)",
    "blackman": "xp.blackman(x.size)",
    "kaiser": "xp.kaiser(x.size, 14)",
    # Elementwise
    "i0": "xp.i0(x)",
    "sinc": "xp.sinc(x)",
    "nan_to_num": "xp.nan_to_num(x)",
    "heaviside": "xp.heaviside(x, 0.5)",
    "float_power": "xp.float_power(u, x)",
    "logaddexp2": "xp.logaddexp2(x, y)",
    "modf": "xp.modf(x)",
    "frexp": "xp.frexp(x)",
    "ldexp": "xp.ldexp(x, digits)",
    "spacing": "xp.spacing(x)",
    "gcd": "xp.gcd(i, j)",
    "lcm": "xp.lcm(i, j)",
    "bitwise_count": "xp.bitwise_count(i)",
    "isposinf": "xp.isposinf(x)",
    "emath.sqrt": "xp.emath.sqrt(x)",
    "vectorize": "xp.vectorize(lambda a, b: a * b + 1)(x, y)",
    # Polynomials
    "polyval, degree 8": "xp.polyval(y[:9], x)",
    "polyfit, degree 3": "xp.polyfit(x, y, 3)",
    "polyder": "xp.polyder(x)",
    "vander": "xp.vander(x[: x.size // 8], 8)",
    # Random numbers, of which only the shapes agree
    **{
        f"random.{call}": f"rng.{call}"
        for call in [
            *(f"{name}({parameters}size=x.size)" for name, parameters in DISTRIBUTIONS),
            "poisson(100 * u)",
            "integers(i + 1)",
            "choice(x, x.size)",
            "choice(x.size, x.size, p=u / u.sum())",
            "choice(x, x.size // 2, replace=False)",
            "choice(x.size, 1000, replace=False, p=u / u.sum())",
            "permutation(x)",
            "permuted(square, axis=1)",
            "multivariate_normal(x[:4], square[:4] @ square[:4].T, x.size // 4)",
            "dirichlet(u[:4], x.size // 4)",
            "multinomial(100, [0.1, 0.2, 0.3, 0.4], x.size // 4)",
            "multivariate_hypergeometric([100, 200, 300, 400], 100, x.size // 4)",
        ]
    },
    # SciPy, beside SciPy's own
    "ndimage.gaussian_filter, sigma 2": "scipy.ndimage.gaussian_filter(square, 2)",
    "ndimage.gaussian_filter, sigma 20": "scipy.ndimage.gaussian_filter(square, 20)",
    "ndimage.uniform_filter, 51": "scipy.ndimage.uniform_filter(square, 51)",
    "ndimage.sobel": "scipy.ndimage.sobel(square)",
    "ndimage.correlate, 5 by 5": "scipy.ndimage.correlate(square, square[:5, :5])",
    "ndimage.maximum_filter, 31": "scipy.ndimage.maximum_filter(square, 31)",
    "ndimage.median_filter, 3": "scipy.ndimage.median_filter(pixels, 3)",
    "ndimage.median_filter, 7": "scipy.ndimage.median_filter(square, 7)",
    "ndimage.median_filter, 11": "scipy.ndimage.median_filter(pixels, 11)",
    "ndimage.median_filter, 101 in a line": "scipy.ndimage.median_filter(x, 101)",
    "ndimage.binary_erosion": "scipy.ndimage.binary_erosion(blobs)",
    "ndimage.binary_dilation, 10 steps": "scipy.ndimage.binary_dilation(blobs, iterations=10)",
    "ndimage.binary_fill_holes": "scipy.ndimage.binary_fill_holes(blobs)",
    "ndimage.distance_transform_edt": "scipy.ndimage.distance_transform_edt(blobs)",
    "ndimage.label": "scipy.ndimage.label(blobs)",
    "ndimage.sum_labels": "scipy.ndimage.sum_labels(square, labels, index)",
    "ndimage.maximum": "scipy.ndimage.maximum(square, labels, index)",
    "ndimage.center_of_mass": "scipy.ndimage.center_of_mass(pixels, labels, index)",
    "ndimage.spline_filter": "scipy.ndimage.spline_filter(square)",
    "ndimage.map_coordinates": "scipy.ndimage.map_coordinates(square, coordinates)",
    "ndimage.zoom": "scipy.ndimage.zoom(square, 1.1, mode='mirror')",
    "ndimage.rotate": "scipy.ndimage.rotate(square, 30, reshape=False)",
    "ndimage.find_objects": "scipy.ndimage.find_objects(labels)[-1][0].stop",
    "signal.fftconvolve": "scipy.signal.fftconvolve(square, square[:31, :31])",
    "signal.convolve, 100 taps": "scipy.signal.convolve(x, y[:100])",
    "signal.convolve2d": "scipy.signal.convolve2d(square, square[:5, :5])",
    "cdist, 16 columns": "scipy.spatial.distance.cdist(square[:, :16], square[:, 16:32])",
    "pdist, 3 columns": "scipy.spatial.distance.pdist(points[:1449])",
    "fft.dctn": "scipy.fft.dctn(square)",
    "fft.idctn": "scipy.fft.idctn(square)",
    "fft.dst, type 4": "scipy.fft.dst(square, 4)",
    "linalg.lu": "scipy.linalg.lu(square)",
    "linalg.toeplitz": "scipy.linalg.toeplitz(x[:1024])",
    **{f"special.{name}": f"scipy.special.{name}(x)" for name in ["erf", "erfc", "ndtr", "log_ndtr", "expit"]},
    **{f"special.{name}": f"scipy.special.{name}(u)" for name in ["erfinv", "ndtri", "logit", "entr"]},
    **{f"special.{name}": f"scipy.special.{name}(reach)" for name in ["gamma", "gammaln", "digamma"]},
    **{f"special.{name}": f"scipy.special.{name}(reach)" for name in ["j0", "y1", "i0e", "k1"]},
    **{f"special.{name}": f"scipy.special.{name}(5, reach)" for name in ["jv", "yn", "ive", "kn", "gammainc"]},
    "special.betaln": "scipy.special.betaln(reach, u)",
    "special.binom": "scipy.special.binom(reach, digits)",
    "special.factorial": "scipy.special.factorial(digits)",
    "special.rel_entr": "scipy.special.rel_entr(u, reach)",
    "special.logsumexp": "scipy.special.logsumexp(square, 1)",
    "special.softmax": "scipy.special.softmax(square, 1)",
}


def best_time(call: str, names: dict[str, Any], clock: Callable[[], float], repeats: int) -> tuple[float, list[Any]]:
    """The least of several times in milliseconds, and the results on the host."""
    code, times = compile(call, call, "eval"), []
    for _ in range(repeats):
        start = clock()
        results = eval(code, names)
        results = results if isinstance(results, tuple | list) else [results]
        if names["xp"] is nd:
            nd.eval(*(result for result in results if isinstance(result, nd.Array)))
            nd.default_device().synchronize()
        times.append(clock() - start)
    return 1000 * min(times), [np.asarray(result) for result in results]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression that picks rows by name")
    parser.add_argument("--cpu-time", action="store_true", help="count the time of all threads, for a busy machine")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    host = operands()
    sides = [
        {"xp": np, "scipy": scipy, "rng": np.random.default_rng(0)} | host,
        {"xp": nd, "scipy": nd.scipy, "rng": nd.random.default_rng(0)} | {k: nd.asarray(x) for k, x in host.items()},
    ]
    print("| Function | NumPy, ms | ndgpu, ms | Times NumPy's time |\n|---|---|---|---|")
    for name, call in ROWS.items():
        if re.search(options.pattern, name):
            (theirs, expected), (ours, found) = (best_time(call, names, clock, options.repeats) for names in sides)
            for result, reference in zip(found, expected, strict=True):
                assert result.shape == reference.shape, name
                if not call.startswith("rng."):
                    np.testing.assert_allclose(result, reference, atol=1e-7, err_msg=name)
            print(f"| {name} | {theirs:.1f} | {ours:.1f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
