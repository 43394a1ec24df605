"""Trains a classifier with one hidden layer, by gradient descent."""

from typing import Any

import numpy as np


def run(n: int = 32768) -> Any:
    x = np.sin(np.arange(1, n + 1.0)[:, None] * np.sqrt(np.arange(2.0, 18.0)))
    wanted = np.eye(4)[(x[:, 0] > 0) + 2 * (x[:, 1] * x[:, 2] > 0)]
    w1, b1 = 0.3 * np.sin(np.arange(512.0) ** 1.1).reshape(16, 32), np.zeros(32)
    w2, b2 = 0.3 * np.cos(np.arange(128.0) ** 1.1).reshape(32, 4), np.zeros(4)
    for _ in range(8):
        hidden = np.tanh(x @ w1 + b1)
        scores = hidden @ w2 + b2
        e = np.exp(scores - scores.max(1, keepdims=True))
        outer = (e / e.sum(1, keepdims=True) - wanted) / n
        inner = (outer @ w2.T) * (1 - hidden**2)
        w2 -= hidden.T @ outer
        b2 -= outer.sum(0)
        w1 -= x.T @ inner
        b1 -= inner.sum(0)
    return w1
