"""A frozen network in ONNX Runtime that turns a byte image into features."""

from pathlib import Path

import numpy as np

from models.images.picture import Picture
from models.inference import CUDA, Device, open_session
from models.weights import Floats
from streams.errors import BadConfiguration, VedetteError

FORMAT_VERSION = "1"
PRETRAINED = {"resnet18": "resnet18.a1_in1k", "resnet50": "resnet50.a1_in1k"}


class Backbone:
    def __init__(self, path: Path, device: Device = "cpu") -> None:
        try:
            self._session = open_session(path, device)
        except VedetteError:
            raise
        except Exception as error:  # the runtime's errors share no other base
            raise BadConfiguration(
                f"{path} cannot be read as a backbone: `vedette model fetch` makes one"
            ) from error
        header = self._session.get_modelmeta().custom_metadata_map
        if header.get("format") != FORMAT_VERSION:
            raise BadConfiguration(f"{path} is not a Vedette backbone of format {FORMAT_VERSION}")
        self.name: str = header["name"]  # ends in a hash of its weights
        self.device = "cuda" if self._session.get_providers()[0] == CUDA else "cpu"

    def __call__(self, picture: Picture) -> Floats:
        """Of length 1, so a product of two is their similarity, and sums are bounded."""
        ((features,),) = self._session.run(None, {"pictures": picture[None]})
        return np.asarray(features / max(np.linalg.norm(features), 1e-12), np.float32)
