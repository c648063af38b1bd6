"""Fitting the ensemble: a head at each site, and all the rest on the reference set."""

from collections.abc import Sequence

import numpy as np

from models.images.basis import Basis, fit_basis, moments_of
from models.images.ensemble import Ensemble, opinions
from models.images.head import Labels, fit_head, labels_of, logits, softmax
from models.images.samples import Samples
from models.images.shape import COMPONENTS, MAX_FAMILIES, MAX_HEADS
from models.weights import Floats
from streams.errors import BadInput

MIN_REFERENCE_FILES = 2  # of a family, so that each fold is fitted on one
HEAD_PENALTY, STACK_PENALTY = 1.0, 0.3
VOTE_SHARPNESS = 8.0  # the logit of a family on which all heads agree
FOLDS = 5
REFERENCE_EVERY = 4  # on one machine, one file in this many goes to the reference set
FALSE_UNKNOWN = 0.05  # the share of known families' files that is called unknown


def families_of(reference: Samples) -> list[str]:
    families, counts = np.unique(reference.families, return_counts=True)
    if not 2 <= len(families) <= MAX_FAMILIES:
        raise BadInput(f"there must be 2 to {MAX_FAMILIES} families, not {len(families)}")
    if counts.min() < MIN_REFERENCE_FILES:
        raise BadInput(f"the family {families[counts.argmin()]} has too few different files")
    return [str(family) for family in families]


def blank_head(basis: Basis) -> Floats:
    return np.zeros((COMPONENTS + 1, len(basis.families)), np.float32)


def site_head(basis: Basis, samples: Samples) -> Floats:
    """Families that the reference set lacks are left out."""
    labels = labels_of(samples.families, basis.families)
    rows = basis(samples.features[labels >= 0])
    return fit_head(rows, labels[labels >= 0], blank_head(basis), HEAD_PENALTY)


def accuracies(heads: Floats, rows: Floats, labels: Labels) -> Floats:
    """Measured on the reference set: what a site says of itself could be a lie."""
    right = [logits(head, rows).argmax(axis=1) == labels for head in heads]
    return np.asarray(np.mean(right, axis=1), np.float32)


def weighted_vote(accuracy: Floats, families: int) -> Floats:
    """The stack that only averages the heads, each by its share of the accuracy."""
    weights = accuracy / max(accuracy.sum(), 1e-12)
    votes = np.kron(weights[:, None], VOTE_SHARPNESS * np.eye(families))
    return np.vstack([votes, np.zeros(families)]).astype(np.float32)


def fit_stack(basis: Basis, heads: Floats, reference: Samples) -> Ensemble:
    rows, labels = basis(reference.features), labels_of(reference.families, basis.families)
    accuracy = accuracies(heads, rows, labels)
    best = np.argsort(-accuracy, kind="stable")[:MAX_HEADS]
    # A small reference set cannot fit a stack from nothing, so it only corrects the vote.
    said, vote = opinions(heads[best], rows), weighted_vote(accuracy[best], len(basis.families))

    # Confidence and the threshold are set on files that the stack was not fitted on.
    unseen, folds = np.zeros((len(rows), len(basis.families)), np.float32), reference.deal(FOLDS)
    for held in (folds == fold for fold in range(FOLDS)):
        stack = fit_head(said[~held], labels[~held], vote, STACK_PENALTY)
        unseen[held] = logits(stack, said[held])
    scale = _calibration(unseen, labels)
    threshold = np.quantile(softmax(scale * unseen).max(axis=1), [FALSE_UNKNOWN])
    stack = scale * fit_head(said, labels, vote, STACK_PENALTY)
    return Ensemble(basis, heads[best], stack, threshold.astype(np.float32))


def fit_ensemble(backbone: str, sites: Sequence[Samples], reference: Samples) -> Ensemble:
    """In one process, the steps that a fleet takes over the bus."""
    moments = np.stack([moments_of(site.features) for site in sites])
    basis = fit_basis(moments, [len(site) for site in sites], backbone, families_of(reference))
    return fit_stack(basis, np.stack([site_head(basis, site) for site in sites]), reference)


def _calibration(unseen: Floats, labels: Labels) -> float:
    """Temperature scaling. Platt's soft targets keep a flawless small set from claiming 100%."""
    count, families = unseen.shape
    wanted = (np.eye(families)[labels] * count + 1) / (count + families)

    def surprise(scale: float) -> float:
        return float(-(wanted * np.log(softmax(scale * unseen) + 1e-30)).sum())

    return min(map(float, np.geomspace(0.1, 4, 80)), key=surprise)
