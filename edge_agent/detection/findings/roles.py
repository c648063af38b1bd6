"""What the two ends of a finding are for, as the traffic had shown it by then."""

from collections.abc import Sequence

import numpy as np

from models.network.observer import Observed
from streams.schema.addresses import address_texts
from streams.schema.findings import Finding


def name_roles(observed: Observed, found: Sequence[tuple[int, Finding]]) -> None:
    """Fill in `roles`. Each finding comes with the row of the event that completed it."""
    if not found:
        return
    context, events, rows = observed.context, observed.events, np.array([row for row, _ in found])
    for end, column in ((context.src, events.src_ip), (context.dst, events.dst_ip)):
        ends = zip(found, address_texts(column[rows]), context.roles(end, rows), strict=True)
        for (_, finding), address, role in ends:
            if role and address in (finding.host, finding.src_ip, finding.dst_ip):
                finding.roles = finding.roles | {address: role}
