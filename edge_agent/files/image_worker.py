"""The worker process that holds the backbone: a file's bytes in, its image features out."""

import resource
import sys
from pathlib import Path
from typing import cast

from edge_agent.files.worker import MEMORY_BYTES
from models.images import picture
from models.images.backbone import Backbone
from models.inference import Device
from models.serve import serve

if __name__ == "__main__":
    backbone = Backbone(Path(sys.argv[2]), cast(Device, sys.argv[3]))
    if backbone.device == "cpu":  # CUDA reserves far more address space than it uses
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    serve(lambda data: backbone(picture.of_bytes(data)).tobytes())
