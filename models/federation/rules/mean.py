"""Federated averaging (McMahan et al., "Communication-Efficient Learning of Deep Networks")."""

from models.federation.average import weighted_mean
from models.federation.rules.rule import Combined, Gathered


def combine(given: Gathered) -> Combined:
    examples = [part.examples for part in given.parts]
    return Combined(weighted_mean(given.updates, examples, given.members))
