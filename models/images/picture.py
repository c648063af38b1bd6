"""The byte image: one grey pixel for each byte, scaled to the square that a backbone takes.

Pillow is imported where it is used, so that an agent's own process never loads it.
"""

import io
from bisect import bisect
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from models.images.shape import SIDE
from streams.errors import BadInput

if TYPE_CHECKING:
    from PIL import Image

# Rows double in width at these sizes (Nataraj et al., "Malware Images"), as in the Malimg set.
_KILOBYTES = (10, 30, 60, 100, 200, 500, 1000)
_WIDTHS = (32, 64, 128, 256, 384, 512, 768, 1024)

THUMBNAIL_SIDE = 64

Picture = NDArray[np.uint8]


def of_file(path: Path, data: bytes) -> Picture:
    return of_png(data) if path.suffix.lower() == ".png" else of_bytes(data)


def of_bytes(data: bytes) -> Picture:
    from PIL import Image

    if not data:
        raise BadInput("it is empty")
    width = _WIDTHS[bisect(_KILOBYTES, len(data) / 1024)]
    height = -(-len(data) // width)
    return _scaled(Image.frombytes("L", (width, height), data.ljust(width * height, b"\0")))


def thumbnail(data: bytes) -> bytes:
    """For people to look at: evenly spaced bytes of the same rows, in a square."""
    width = _WIDTHS[bisect(_KILOBYTES, len(data) / 1024)]
    places = np.arange(THUMBNAIL_SIDE)
    rows, columns = places * (len(data) // width) // len(places), places * width // len(places)
    return (
        np.frombuffer(data, np.uint8).take(rows[:, None] * width + columns, mode="clip").tobytes()
    )


def of_png(data: bytes) -> Picture:
    """For a byte image that was drawn elsewhere."""
    from PIL import Image

    try:
        return _scaled(Image.open(io.BytesIO(data), formats=["PNG"]).convert("L"))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise BadInput("it is not a readable PNG image") from error


def _scaled(image: "Image.Image") -> Picture:
    from PIL import Image

    return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
