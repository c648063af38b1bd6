"""Find the IP packet inside a tunnel, such as those in which switches and clouds mirror traffic."""

from collections.abc import Callable

from streams.readers.capture.links import ETHERNET, IP_TYPES, ip_offset

GRE = 47
MAX_DEPTH = 3  # a mirror of an overlay network is two deep

_ETHERNET_TYPE, _ERSPAN_TYPE, _ERSPAN_3_TYPE = b"\x65\x58", b"\x88\xbe", b"\x22\xeb"
_GRE_CHECKSUM, _GRE_ROUTING, _GRE_KEY, _GRE_SEQUENCE = 0x80, 0x40, 0x20, 0x10
_VXLAN_HAS_ID = 0x08
_GPE_TYPES = {b"\x01": IP_TYPES[0], b"\x02": IP_TYPES[1], b"\x03": _ETHERNET_TYPE}


def _in_ethernet(frame: bytes) -> bytes:
    offset = ip_offset(ETHERNET, frame)
    return b"" if offset is None else frame[offset:]


def _of_type(ether_type: bytes, content: bytes) -> bytes:
    if ether_type == _ETHERNET_TYPE:
        return _in_ethernet(content)
    return content if ether_type in IP_TYPES else b""


def in_gre(message: bytes) -> bytes:
    """Also in ERSPAN, types I to III. Like the others here, it is empty if there is no packet."""
    if len(message) < 4 or message[0] & _GRE_ROUTING or message[1] & 7:  # version 0 only
        return b""
    flags, ether_type = message[0], message[2:4]
    options = (flags & (_GRE_CHECKSUM | _GRE_KEY | _GRE_SEQUENCE)).bit_count()
    content = message[4 + 4 * options :]
    if ether_type == _ERSPAN_TYPE:
        # Type I has no sequence number, and no header of its own.
        return _in_ethernet(content[8:] if flags & _GRE_SEQUENCE else content)
    if ether_type == _ERSPAN_3_TYPE and len(content) >= 12:
        has_subheader = content[11] & 1
        return _in_ethernet(content[20:] if has_subheader else content[12:])
    return _of_type(ether_type, content)


def _in_vxlan(message: bytes) -> bytes:
    return _in_ethernet(message[8:]) if message and message[0] & _VXLAN_HAS_ID else b""


def _in_vxlan_gpe(message: bytes) -> bytes:
    return _of_type(_GPE_TYPES.get(message[3:4], b""), message[8:])


def _in_geneve(message: bytes) -> bytes:
    if len(message) < 8 or message[0] >> 6:  # version 0 only
        return b""
    option_words = message[0] & 0x3F
    return _of_type(message[2:4], message[8 + 4 * option_words :])


def _in_gtp(message: bytes) -> bytes:
    """Only of a GTP-U message that has no extension headers."""
    if len(message) < 12 or message[0] & 0xF4 != 0x30 or message[1] != 255:
        return b""
    return message[12 if message[0] & 3 else 8 :]


# Linux took 8472 for VXLAN before the standard chose a port, and Flannel and Cilium still use it.
BY_UDP_PORT: dict[int, Callable[[bytes], bytes]] = {
    2152: _in_gtp,
    4789: _in_vxlan,
    4790: _in_vxlan_gpe,
    6081: _in_geneve,
    8472: _in_vxlan,
}
