"""Other libraries give the same results for our arrays as for NumPy's, and keep them on the device."""

# ruff: noqa: E501

from pathlib import Path

import dask.array as da
import einops
import einops.array_api
import numpy as np
import pytest
import xarray as xr
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from support import IS_FULL_RUN, run_python

import ndgpu as nd
import ndgpu.einops

LABELS = np.arange(12) % 3
TABLE = np.random.default_rng(0).normal(size=(12, 4)) + 2 * LABELS[:, None]


def cases(always, in_full_run):
    return (always + in_full_run * IS_FULL_RUN).replace("\n\n", "\n").strip().splitlines()


def results(value):
    if isinstance(value, tuple | list):
        return [result for item in value for result in results(item)]
    value = value.data if isinstance(value, xr.DataArray) else value
    return [value.compute(scheduler="sync") if isinstance(value, da.Array) else value]


def compare(source, prepare, stays_on_device=True):
    """Runs `source` on both kinds of arrays, with the further names that `prepare` makes of them."""

    def run(xp):
        X, y, t = (xp.array(host) for host in (TABLE, LABELS, TABLE @ [1, -2, 3, 4]))
        return results(eval(source, {"xp": xp, "np": np, "X": X, "y": y, "t": t, **prepare(X)}))

    for ours, theirs in zip(run(nd), run(np), strict=True):
        assert isinstance(ours, nd.Array) or not stays_on_device, source
        np.testing.assert_allclose(np.asarray(ours), theirs, rtol=1e-7, atol=1e-9, strict=True, err_msg=source)


XARRAY = cases(
    """
a.rolling(t=3).mean(), a.rolling(t=3, center=True, min_periods=1).max()
a.groupby("g").mean(), a.groupby("g") - a.groupby("g").mean()
a.quantile([0.2, 0.5], "t"), gaps.median("t")
a.differentiate("t"), a.integrate("t")
a.cumsum("t"), gaps.cumsum("x")
gaps.mean("t"), gaps.fillna(0), gaps.dropna("t"), a.sel(x=[1, 3]), a.shift(t=2), xr.concat([a, a], "z"), np.sin(a)
""",
    """
a.rolling(t=3).std(), a.groupby_bins("t", 3).sum(), a.groupby("g").first(), a.coarsen(t=3).mean()
gaps.std(), gaps.count("t"), gaps.argmax("t"), gaps.idxmin("t"), gaps.cumprod("x"), gaps.quantile(0.5)
a.weighted(abs(a)).mean("t"), a.dot(a, dim="t"), xr.corr(a, a * a, "t"), a.polyfit("t", 1).polyfit_coefficients
a.stack(z=("t", "x")).unstack(), a.reindex(x=[0, 1, 2]), a.pad(x=1), a.roll(x=1), a.diff("t"), a.isin([1, 2])
""",
)


@pytest.mark.parametrize("source", XARRAY)
def test_xarray(source):
    def labelled(X):
        a = xr.DataArray(X, dims=("t", "x"), coords={"t": np.arange(12) ** 1.5, "x": [1, 2, 3, 4], "g": ("t", LABELS)})
        return {"xr": xr, "a": a, "gaps": a.where(a > 0)}

    compare(source, labelled)


DASK = cases(
    """
tiles.argmax(0), tiles.argmin()
tiles.topk(2, axis=0), tiles.argtopk(2, axis=0)
[abs(factor) for factor in da.linalg.svd(tall)]
tiles.cumsum(0), tiles[tiles > 0], tiles[[1, 5, 3]], da.pad(tiles, 1)
""",
    """
abs(da.linalg.qr(tall)[1]), da.linalg.norm(tiles, axis=0), da.cov(tiles.T), da.fft.rfft(tall), da.median(tall, 0)
da.histogram(tiles, 3, (-2, 2))[0], da.gradient(tiles, axis=0), da.nancumsum(tiles, 0), da.coarsen(np.mean, tiles, {0: 2})
da.lib.stride_tricks.sliding_window_view(tiles, 2, 0), da.apply_along_axis(np.sum, 0, tiles), tiles.vindex[[1, 2], [0, 3]]
""",
)


@pytest.mark.parametrize("source", DASK)
def test_dask(source):
    def chunked(X):
        return {"da": da, "tall": da.from_array(X, 4, asarray=False), "tiles": da.from_array(X, (4, 2), asarray=False)}

    compare(source, chunked)


@pytest.mark.parametrize("module", [einops, einops.array_api])
def test_einops(module):
    source = """(
        e.rearrange(X, "(a b) c -> b (c a)", a=3), e.rearrange([X, X], "n a b -> a (n b)"), e.pack([X, t], "a *")[0],
        e.reduce(X, "(a b) c -> a", "max", a=3), e.repeat(X, "a b -> a b c", c=2), e.unpack(X, [[1], [3]], "a *"),
    )"""
    compare(source, lambda X: {"e": module})


PLOTS = cases(
    """
bar(u, t, yerr=abs(t) / 4)
quiver(*grid, X, -X)
streamplot(*grid, X, X * X, density=0.1)
hist2d(u, t)
boxplot(X)
plot_surface(*grid, X)
""",
    """
plot(X)
scatter(u, t, c=t, s=abs(t))
hist(X, bins=u - 5)
violinplot(X)
imshow(X, vmin=X.min(), vmax=X.max())
pcolormesh(*grid, X)
contourf(X, levels=u - 5)
errorbar(u, t, abs(t))
fill_between(u, t, 0, where=t > 0)
barbs(*grid, X, X)
psd(t, NFFT=8)
""",
)


@pytest.mark.parametrize("call", PLOTS)
def test_matplotlib_draws_the_same_picture(call):
    def picture(xp):
        figure, X, u = Figure((2, 2), 40), xp.array(TABLE), xp.arange(12.0)
        axes = figure.add_subplot(projection="3d" if "surface" in call else None)
        eval(f"axes.{call}", {"axes": axes, "X": X, "u": u, "t": X[:, 0], "grid": xp.meshgrid(u[:4], u)})
        return FigureCanvasAgg(figure).print_to_buffer()[0]

    assert picture(nd) == picture(np)


ESTIMATORS = cases(
    """
sk.decomposition.PCA(2, svd_solver="full").fit_transform(X)
sk.linear_model.Ridge(solver="svd").fit(X, t).predict(X)
sk.discriminant_analysis.LinearDiscriminantAnalysis().fit(X, y).predict_proba(X)
sk.mixture.GaussianMixture(2, init_params="random", random_state=0).fit(X).predict_proba(X)
""",
    """
sk.decomposition.PCA(2, svd_solver="covariance_eigh").fit_transform(X), sk.linear_model.RidgeCV().fit(X, t).predict(X)
sk.linear_model.LogisticRegression().fit(X, y).predict(X), sk.naive_bayes.GaussianNB().fit(X, y).predict_proba(X)
sk.preprocessing.StandardScaler().fit_transform(X), sk.preprocessing.PolynomialFeatures().fit_transform(X)
sk.model_selection.train_test_split(X, y, random_state=0), sk.metrics.roc_curve(y % 2, t)
sk.metrics.confusion_matrix(y, y[::-1]), sk.metrics.pairwise.rbf_kernel(X)
""",
)

SCIPY = cases(
    """
scipy.signal.welch(X.ravel(), nperseg=16)
""",
    """
scipy.signal.welch(X, nperseg=8, axis=0, average="median"), scipy.signal.fftconvolve(t, t), scipy.signal.hilbert(t)
scipy.stats.zscore(X), scipy.stats.rankdata(t), scipy.special.logsumexp(X, axis=0), scipy.fft.rfftn(X)
""",
)


def check_scipy_and_scikit_learn():
    import scipy
    import sklearn

    sklearn.set_config(array_api_dispatch=True)
    for source in ESTIMATORS + SCIPY:
        compare(source, lambda X: {"sk": sklearn, "scipy": scipy}, stays_on_device="welch" not in source)
    print(len(ESTIMATORS + SCIPY))


def test_scipy_and_scikit_learn(monkeypatch):
    # SciPy reads this when it is imported, and other tests need it unset.
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    source = "import runpy, sys; sys.path.append(sys.argv[2]); runpy.run_path(sys.argv[1])[sys.argv[3]]()"
    assert int(run_python(source, __file__, Path(__file__).parent, "check_scipy_and_scikit_learn")) >= 5
