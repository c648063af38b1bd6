"""One short fine-tuning of ResNet-18 on the sites' pooled files, against leaving it frozen."""

from pathlib import Path
from tempfile import TemporaryDirectory

from bench.ensemble.experiments import Split, compare
from models.images.backbone import Backbone
from models.images.samples import Samples
from models.training import backbone
from models.training.backbone_tuning import fine_tune

NAME = "resnet18"


def against_frozen(split: Split, tests: dict[str, Samples]) -> dict[str, object]:
    network = fine_tune(backbone.pretrained(NAME), Samples.join(split.sites))
    with TemporaryDirectory() as folder:
        backbone.export(network, NAME, Path(folder) / "tuned.onnx")
        tuned = Backbone(Path(folder) / "tuned.onnx")
    sites, reference = [site.through(tuned) for site in split.sites], split.reference.through(tuned)
    return {
        name: {
            "frozen": compare([split._replace(test=test)]),
            "fine_tuned": compare([Split(sites, reference, test.through(tuned))]),
        }
        for name, test in tests.items()
    }
