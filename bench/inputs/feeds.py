"""A simulated feed of indicators, of any length."""

from collections.abc import Iterator
from ipaddress import IPv4Address, IPv4Network
from random import Random


def simulated_feed(count: int) -> Iterator[str]:
    """Of every kind. Random addresses and ranges also meet some of the records' real ones."""
    draw = Random(0)
    for number in range(count):
        word, share = f"{draw.getrandbits(48):x}", number % 1000
        if share < 400:
            yield str(IPv4Address(draw.getrandbits(32)))
        elif share < 402:
            yield str(IPv4Network((draw.getrandbits(32), draw.randint(14, 28)), strict=False))
        elif share < 700:
            yield f"{word}.{draw.choice(('com', 'net', 'top', 'duckdns.org'))}"
        elif share < 800:
            yield f"http://{word}.com/{word[:5]}/gate.php"
        else:
            yield f"{draw.getrandbits(256):064x}"[: draw.choice((32, 40, 64))]
