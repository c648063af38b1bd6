"""One short fine-tuning of ResNet-18 on the sites' pooled files, against leaving it frozen."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench.ensemble.experiments import Split, compare
from models.images import picture
from models.images.backbone import Backbone
from models.images.samples import Samples
from models.training import backbone
from models.training.backbone_tuning import fine_tune

NAME = "resnet18"


def against_frozen(split: Split, tests: dict[str, Samples]) -> dict[str, object]:
    pooled = Samples.join(split.sites)
    labels = np.unique(pooled.families, return_inverse=True)[1]
    network = fine_tune(backbone.pretrained(NAME), _pictures(pooled), labels)
    with TemporaryDirectory() as folder:
        backbone.export(network, NAME, Path(folder) / "tuned.onnx")
        tuned = Backbone(Path(folder) / "tuned.onnx")

    def again(samples: Samples) -> Samples:
        return replace(samples, features=np.stack([tuned(one) for one in _pictures(samples)]))

    sites, reference = [again(site) for site in split.sites], again(split.reference)
    return {
        name: {
            "frozen": compare([split._replace(test=test)]),
            "fine_tuned": compare([Split(sites, reference, again(test))]),
        }
        for name, test in tests.items()
    }


def _pictures(samples: Samples) -> picture.Picture:
    return np.stack([picture.of_bytes(Path(path).read_bytes()) for path in samples.paths])
