"""Black and Scholes' formula, inverted by Newton's method for a million options."""

from typing import Any

import numpy as np


def density(x: Any) -> Any:
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


def distribution(x: Any) -> Any:
    """Abramowitz and Stegun, 26.2.17."""
    t = 1 / (1 + 0.2316419 * np.abs(x))
    series = t * (0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))))
    tail = density(x) * series
    return np.where(x > 0, 1 - tail, tail)


def call(strike: Any, years: Any, volatility: Any) -> tuple[Any, Any]:
    spread = volatility * np.sqrt(years)
    d1 = np.log(100 / strike) / spread + spread / 2
    return 100 * distribution(d1) - strike * distribution(d1 - spread), 100 * density(d1) * np.sqrt(years)


def run(n: int = 1 << 20) -> Any:
    strike, years = np.linspace(80, 120, n), np.linspace(2, 0.5, n)
    quoted, _ = call(strike, years, 0.2 + 1e-4 * (strike - 100) ** 2)
    volatility = np.full(n, 0.3)
    for _ in range(5):
        price, vega = call(strike, years, volatility)
        volatility = volatility - (price - quoted) / vega
    return volatility
