"""Linear models whose weights are held within bounds."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import lsq_linear
from scipy.special import expit

from memory.search.arrays import offsets

_MOST_STEPS = 30

# The loss at some weights, and a function that gives its gradient and curvature there.
_Objective = Callable[[np.ndarray], tuple[float, Callable[[], tuple[np.ndarray, np.ndarray]]]]


def fit_softmax(
    values: np.ndarray, lengths: np.ndarray, targets: np.ndarray, bounds: np.ndarray, ridge: float
) -> np.ndarray:
    """Each run of `lengths` lines is one query, whose `targets` add up to its importance."""
    starts = offsets(lengths)
    importance = np.add.reduceat(targets, starts)

    def objective(weights: np.ndarray) -> tuple[float, Callable]:
        logits = values @ weights
        odds = np.exp(logits - np.maximum.reduceat(logits, starts).repeat(lengths))
        belief = odds / np.add.reduceat(odds, starts).repeat(lengths)

        def derivatives() -> tuple[np.ndarray, np.ndarray]:
            expected = belief * importance.repeat(lengths)
            means = np.add.reduceat(values * belief[:, None], starts)
            curvature = (values.T * expected) @ values - (means.T * importance) @ means
            return (expected - targets) @ values, curvature

        return float(-targets @ np.log(belief + 1e-300)), derivatives

    return _minimise(objective, bounds, ridge)


def fit_logistic(
    values: np.ndarray, labels: np.ndarray, importance: np.ndarray, bounds: np.ndarray, ridge: float
) -> np.ndarray:
    def objective(weights: np.ndarray) -> tuple[float, Callable]:
        logits = values @ weights

        def derivatives() -> tuple[np.ndarray, np.ndarray]:
            belief = expit(logits)
            curvature = (values.T * (importance * belief * (1 - belief))) @ values
            return importance * (belief - labels) @ values, curvature

        return float(importance @ (np.logaddexp(0, logits) - labels * logits)), derivatives

    return _minimise(objective, bounds, ridge)


def _minimise(objective: _Objective, bounds: np.ndarray, ridge: float) -> np.ndarray:
    """Newton's method, each step solved within the bounds."""
    lowest, highest = bounds.T
    weights = np.zeros(len(bounds)).clip(lowest, highest)
    loss, derivatives = objective(weights)
    for _ in range(_MOST_STEPS):
        penalised = loss + ridge * weights @ weights / 2
        gradient, curvature = derivatives()
        root = np.linalg.cholesky(curvature + ridge * np.eye(len(weights))).T
        aim = root @ weights - np.linalg.solve(root.T, gradient + ridge * weights)
        step = lsq_linear(root, aim, (lowest, highest), method="bvls").x - weights
        while True:
            loss, derivatives = objective(weights + step)
            gain = penalised - loss - ridge * (weights + step) @ (weights + step) / 2
            if gain > -1e-6:
                break
            step /= 2
        weights = weights + step
        if gain < 0.01:
            break
    return weights
