"""The posterior of a fit, by emcee's ensemble sampler."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndgpu import _ndgpu
from ndgpu._files import Path
from ndgpu.sas._pictures import save_figure
from ndgpu.sas._sasmodels import require

# A chain's own estimate of its autocorrelation time is too small until it is about this many times as long.
_ENOUGH = 25


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """Samples of the parameters that varied. It prints as a table.

    `chain` has the axes step, walker and parameter, and lacks the steps of the burn-in. `autocorrelation` is in steps.
    """

    names: list[str]
    chain: NDArray[np.float64]
    acceptance: float
    autocorrelation: dict[str, float]

    @property
    def samples(self) -> dict[str, NDArray[np.float64]]:
        """Each parameter's samples."""
        return {name: self.chain[..., at].ravel() for at, name in enumerate(self.names)}

    def interval(self, name: str, probability: float = 0.6827) -> tuple[float, float, float]:
        """The lower end, the median and the upper end of a central credible interval."""
        low, median, high = np.quantile(self.samples[name], [(1 - probability) / 2, 0.5, (1 + probability) / 2])
        return float(low), float(median), float(high)

    def figure(self) -> Any:
        """The corner plot, as a matplotlib figure."""
        require("a corner plot", "corner")
        import corner
        from matplotlib.figure import Figure

        side = 1 + 2.2 * len(self.names)
        samples, quantiles = self.chain.reshape(-1, len(self.names)), [0.1587, 0.5, 0.8413]
        style = {"quantiles": quantiles, "show_titles": True, "title_fmt": ".4g", "title_kwargs": {"fontsize": "small"}}
        return corner.corner(samples, labels=self.names, fig=Figure((side, side)), **style)

    def save(self, path: Path) -> None:
        """Writes the corner plot as .png or .svg."""
        save_figure(self.figure(), path)

    def __repr__(self) -> str:
        width, lines = max(map(len, self.names)), []
        for name in self.names:
            low, median, high = self.interval(name)
            lines.append(f"{name:{width}}  {median:.6g} -{median - low:.2g} +{high - median:.2g}")
        steps, walkers, _ = self.chain.shape
        return "\n".join([*lines, f"{steps} steps of {walkers} walkers, {self.acceptance:.0%} accepted"])


def sample(
    fit: _ndgpu.SasFit, steps: int, walkers: int | None, burn: int | None, seed: int | None, progress: bool
) -> Posterior:
    require("sampling a posterior", "emcee")
    import emcee

    errors, values = dict(fit.errors()), dict(fit.values())
    names, burn = list(errors), steps // 4 if burn is None else burn
    walkers = max(32, 4 * len(names)) if walkers is None else walkers
    if not names:
        raise ValueError("no parameter varied, so there is nothing to sample")
    if steps < 1 or burn < 0 or walkers < max(8, 2 * len(names)):
        raise ValueError(f"sampling needs a step or more, no negative burn, and {max(8, 2 * len(names))} walkers")
    best, (low, high), random = (
        np.array([values[name] for name in names]),
        np.transpose(fit.bounds()),
        np.random.default_rng(seed),
    )
    # Walkers start within the fit's errors, where it has some, and are mirrored at the bounds.
    known = np.isfinite(list(errors.values()))
    spread = np.where(
        known, list(errors.values()), np.minimum(1e-3 * np.maximum(np.abs(best), 1e-3), (high - low) / 10)
    )
    scales = np.outer(spread, spread)
    correlation = np.where(np.outer(known, known), np.array(fit.covariance()) / scales, np.eye(len(names)))
    start = best + 0.5 * spread * random.multivariate_normal(0 * best, correlation, walkers, check_valid="ignore")
    start = np.where(start < low, 2 * low - start, np.where(start > high, 2 * high - start, start)).clip(low, high)

    objective = fit.objective()
    # Differential evolution forgets its past two or three times as fast as the stretch move.
    moves = [(emcee.moves.DEMove(), 0.8), (emcee.moves.StretchMove(), 0.2)]
    sampler = emcee.EnsembleSampler(
        walkers, len(names), lambda xs: -np.array(objective.chi2(xs.tolist())) / 2, moves=moves, vectorize=True
    )
    state = emcee.State(start, random_state=np.random.RandomState(random.integers(2**32)).get_state())
    sampler.run_mcmc(state, burn + steps, progress=progress, progress_kwargs={"disable": None})
    times = sampler.get_autocorr_time(discard=burn, tol=0)
    if not steps >= _ENOUGH * times.max():
        message = f"{steps} steps are too few to trust: the chain takes {times.max():.0f} to forget where it was"
        warnings.warn(f"{message}, and needs {_ENOUGH} times that", stacklevel=3)
    autocorrelation = dict(zip(names, times.tolist(), strict=True))
    return Posterior(names, sampler.get_chain(discard=burn), float(sampler.acceptance_fraction.mean()), autocorrelation)
