"""Scoring with ONNX Runtime.

A task's graph ships in the package and takes its weights as inputs. So one session serves every
version, a swap costs nothing, and no graph ever arrives from outside.
"""

import os
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from models.model import Model
from models.tasks import Task
from models.weights import Floats
from streams.errors import VedetteError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at import
import onnxruntime

Device = Literal["auto", "cpu", "cuda"]
CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


class Scorer:
    def __init__(self, model: Model, device: Device = "cpu") -> None:
        self.model = model
        self._session = _session(model.task, device)
        self.device = "cuda" if self._session.get_providers()[0] == CUDA else "cpu"

    def __call__(self, rows: Floats) -> Floats:
        """Class probabilities, or the reconstruction for a task without classes."""
        (outputs,) = self._session.run(None, {"rows": rows, **self.model.learnt})
        # Matrix kernels differ in their last bits with the batch size; findings must not.
        return np.asarray(outputs.round(4), dtype=np.float32)


@cache
def _session(task: Task, device: Device) -> Any:
    return open_session(task.shipped("onnx"), device)


def open_session(graph: Path, device: Device) -> Any:
    offered = CUDA in onnxruntime.get_available_providers()
    if device == "cuda" and not offered:
        raise VedetteError(
            "device is cuda, but this ONNX Runtime has no CUDA provider: "
            "uninstall onnxruntime and install onnxruntime-gpu"
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers = [CUDA, CPU] if offered and device != "cpu" else [CPU]
    opened = onnxruntime.InferenceSession(graph, options, providers)
    if device == "cuda":
        # The runtime falls back to the CPU in silence, both at start and after a failed run.
        opened.disable_fallback()
        if opened.get_providers()[0] != CUDA:
            raise VedetteError(
                "device is cuda, but CUDA did not start: check the driver, CUDA and cuDNN"
            )
    return opened
