"""The price of an Asian option, by Monte Carlo."""

from typing import Any

import numpy as np

# Each library has random numbers of its own.
TOLERANCE = 0.02


def run(n: int = 1 << 20) -> Any:
    rng = np.random.default_rng(1)
    rate, volatility, steps = 0.03, 0.2, 12
    price, total = np.full(n, 100.0), np.zeros(n)
    for _ in range(steps):
        price = price * np.exp((rate - volatility**2 / 2) / steps + volatility / steps**0.5 * rng.standard_normal(n))
        total = total + price
    payoff = np.exp(-rate) * np.maximum(total / steps - 100, 0)
    return np.array([payoff.mean(), payoff.std()])
