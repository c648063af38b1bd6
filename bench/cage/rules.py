"""Defenders that have learned nothing."""

import numpy as np

from models.policy.layout import ANALYSIS, FEATURES, RECONNAISSANCE, RECOVERY, RESPONSE, WAIT
from models.policy.picture import Index, Picture
from models.policy.topology import IMPORTANT


def nothing(picture: Picture) -> tuple[Index, Index]:
    count = len(picture.suspected)
    return np.full(count, WAIT), np.zeros(count, np.intp)


def by_severity(picture: Picture, restore_from: float = IMPORTANT) -> tuple[Index, Index]:
    """The highest severity times importance first. Less important hosts are only contained."""
    worth = picture.topology.importance
    options = picture.allowed()
    option = np.where((worth >= restore_from) & options[:, :, RECOVERY], RECOVERY, RESPONSE)
    allowed = np.take_along_axis(options, option[:, :, None], axis=2)[:, :, 0]
    wishes = (1 + picture.confirmed + ~picture.contained) * worth * allowed
    host = wishes.argmax(axis=1)
    return np.where(wishes.any(axis=1), option[np.arange(len(host)), host], WAIT), host


def best_rule(picture: Picture) -> tuple[Index, Index]:
    """End an entry at once where it matters, in the cheapest way. Else set the best decoy."""
    facts = dict(zip(FEATURES, picture.rows().transpose(2, 0, 1), strict=False))
    hops, valued = picture.topology.hops, picture.topology.importance >= IMPORTANT
    fresh, probed = facts["entered 0 ticks ago"] > 0, picture.ever_probed
    # One that sweeps scans a host only once, and does not come back to it when it has taken it.
    sweeping = (probed & ~valued).sum(axis=1, keepdims=True) > 1
    removable = fresh & (facts["stage c2"] > 0) & (facts["severity"] == 0)
    is_gone = picture.contained & ~picture.confirmed
    wishes = np.zeros((*hops.shape, WAIT))
    wishes[:, :, RESPONSE] = removable * np.where(valued, 200, 0.5 * ~sweeping)
    wishes[:, :, RECOVERY] = np.where(valued, (100 - hops) * ~is_gone, 0.3 * (sweeping & ~fresh))
    wishes[:, :, RECONNAISSANCE] = facts["decoy's gain"] * ~(sweeping & probed)
    wishes[:, :, RECONNAISSANCE] *= np.where(valued, 2 + hops + 3 * probed, hops > 2)
    wishes[:, :, ANALYSIS] = 0.01 * valued * (1 - facts["lately looked at"])
    each = (wishes * picture.allowed()).reshape(len(hops), -1)
    host, option = np.divmod(each.argmax(axis=1), WAIT)
    return np.where(each.any(axis=1), option, WAIT), host
