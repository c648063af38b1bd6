"""A tiny random backbone, and families of files that differ in the texture of their bytes."""

import numpy as np
import onnx
import onnx.parser

from models.images.backbone import FORMAT_VERSION
from models.images.picture import of_bytes
from models.images.shape import WIDTH
from tests import executables

FAMILIES = ("dark", "grey", "light")
_LEVELS = {"dark": 40, "grey": 130, "light": 220}
_GRAPH = """
<ir_version: 10, opset_import: ["" : 18]>
tiny (uint8[N, 224, 224] pictures) => (float[N, 512] features) {
    grey = Cast<to = 1>(pictures)
    bands = AveragePool<kernel_shape = [224]>(grey)
    mixed = Conv(bands, mixing, bias)
    raised = Relu(mixed)
    flat = Flatten(raised)
    features = LpNormalization(flat)
}"""


def write_backbone(path, seed=0, batch="batch"):
    random = np.random.default_rng(seed)
    model = onnx.parser.parse_model(_GRAPH.replace("[N,", f"[{batch},"))
    mixing = random.normal(0, 1e-3, (224, WIDTH)).T[..., None]
    weights = {"mixing": mixing, "bias": random.normal(0, 1, WIDTH)}
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(values.astype("f4"), name) for name, values in weights.items()
    )
    onnx.helper.set_model_props(model, {"format": FORMAT_VERSION, "name": f"tiny-{seed}"})
    onnx.save(model, path)
    return path


def texture(family, seed):
    random, level = np.random.default_rng(seed), _LEVELS[family]
    level += random.integers(-5, 6)
    return random.integers(level - 20, level + 20, 50_000, np.uint8).tobytes()


def pictures(count):
    return [of_bytes(texture(FAMILIES[seed % 3], seed)) for seed in range(count)]


def program(family, seed):
    return executables.harmless(texture(family, seed))


def write_families(folder, families=FAMILIES, seeds=range(24)):
    for family in families:
        (folder / family).mkdir(parents=True)
        for seed in seeds:
            (folder / family / f"{seed}.dll").write_bytes(program(family, seed))
    return folder
