"""The Community ID, by which an analyst finds one flow in every sensor's logs."""

from communityid import CommunityID, FlowTuple

from streams.events import Event

_NUMBERS = {"icmp": 1, "tcp": 6, "udp": 17}
_ICMP, _ICMP6 = 1, 58
_WITH_PORTS = frozenset((_ICMP, 6, 17, _ICMP6, 132))
_HASHER = CommunityID()


def community_id(event: Event) -> str:
    """The sensor's id, or else version 1 with seed 0. Empty without addresses or a protocol."""
    if event.community_id:
        return event.community_id
    is_number = event.proto.isdecimal() and len(event.proto) <= 3
    number = int(event.proto) if is_number else _NUMBERS.get(event.proto)
    if number is None or number > 255 or not event.src_ip or not event.dst_ip:
        return ""
    is_v6 = ":" in event.src_ip
    if is_v6 != (":" in event.dst_ip):
        return ""
    if number == _ICMP and is_v6:
        number = _ICMP6
    ports = (event.src_port, event.dst_port) if number in _WITH_PORTS else (None, None)
    return str(_HASHER.calc(FlowTuple(number, event.src_ip, event.dst_ip, *ports)))
