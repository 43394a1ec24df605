"""A whole analysis: from events to a mass fit, sWeights, a blind lifetime, and a limit on a second, rarer decay.

    python examples/analysis.py [FOLDER [TOYS]]

It writes four plots into the folder. The events are simulated, with a lifetime of 1.52 ps and no second decay.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ndgpu import fit

KEY = "the first run"


def simulate(decays: int = 3000, others: int = 7000) -> dict[str, NDArray[np.float64]]:
    """Columns as a data frame or a ROOT tree has them. Each decay time comes with its own error."""
    rng = np.random.default_rng(1)
    errors = 0.02 + rng.gamma(4, 0.03, decays + others)
    peak = 5280 + 14 * rng.standard_normal(decays) + 2 * rng.standard_cauchy(decays)
    times = np.concatenate([rng.exponential(1.52, decays), rng.exponential(0.6, others)])
    masses = np.concatenate([peak, 5150 + rng.exponential(250, others)])
    return {"mass": masses, "time": rng.normal(times, errors), "error": errors}


def main(folder: Path, toys: int) -> None:
    P = fit.Parameter
    mass, time, error = P("mass", bounds=(5150, 5500)), P("time", bounds=(-2, 12)), P("error")
    data = fit.DataSet.from_records(simulate(), [mass, time, error])

    # The second decay would lie 87 MeV higher, with the same shape.
    mean, sigma = P("mean", 5275, (5250, 5300)), P("sigma", 10, (1, 50))
    parts = [
        fit.Voigtian("decay", mass, mean, sigma, 4),
        fit.Voigtian("rare decay", mass, fit.Formula("higher", "mean + 87", mean), sigma, 4),
        fit.Exponential("combinatorial", mass, P("slope", -0.003)),
    ]
    yields = [P("signal", 2500, (0, None)), P("rare", 10, (-200, 1000)), P("background", 5000, (0, None))]
    masses = fit.minimize("ueml", fit.AddPDFs("fit", parts, yields), data)
    print(masses, masses.goodness_of_fit(), sep="\n")
    masses.plot(folder / "mass.png", unit="MeV", parameters=["signal", "rare", "mean", "sigma"])

    decay = fit.GaussianDecay("decay", time, P("tau", 1, (0.1, 10)).blind(KEY, 0.3), 0, error)
    times = fit.minimize("uml", decay, masses.sweighted("signal"))
    print(times)
    times.plot(folder / "time.png", xlabel="decay time", unit="ps", log=True, bins=40)

    # The checks come before the unblinding.
    study = masses.toy_study(toys, seed=1)
    print(study)
    study.plot(folder / "pulls.png", "signal")
    final = times.unblind(KEY)
    print(f"lifetime: {final.values['tau']:.3f} ± {final.errors['tau']:.3f} ps")

    limit = masses.upper_limit("rare")
    print(f"the rare decay: {masses.significance('rare')}", limit, sep="\n")
    limit.plot(folder / "limit.png")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "."), int(sys.argv[2]) if len(sys.argv) > 2 else 100)
