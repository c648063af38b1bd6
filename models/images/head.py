"""A logistic regression: a site's head over the components, and the stack over the heads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.weights import Floats

Labels = NDArray[np.intp]


def softmax(logits: NDArray[Any]) -> NDArray[Any]:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))


def logits(head: Floats, rows: Floats) -> Floats:
    """A head has a column for each family, and its last row is the bias."""
    return np.asarray(rows @ head[:-1] + head[-1])


def labels_of(names: NDArray[np.str_], families: Sequence[str]) -> Labels:
    """-1 for a name that is not among the families."""
    places = {family: place for place, family in enumerate(families)}
    return np.array([places.get(name, -1) for name in names], np.intp)


def fit_head(
    rows: Floats, labels: Labels, prior: Floats, penalty: float, steps: int = 100
) -> Floats:
    """Starts from `prior`, and is drawn towards it."""
    from scipy.optimize import minimize  # an agent that only scores never loads it

    inputs, wanted = np.c_[rows, np.ones(len(rows))], np.eye(prior.shape[1])[labels]

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        head = flat.reshape(prior.shape)
        chances, away = softmax(inputs @ head), head - prior
        surprise = -np.log((chances * wanted).sum(axis=1) + 1e-300).sum()
        slope = inputs.T @ (chances - wanted) + penalty * away
        return surprise + penalty / 2 * (away**2).sum(), slope.ravel()

    start = prior.astype(np.float64).ravel()
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": steps})
    return np.asarray(best.x.reshape(prior.shape), np.float32)
