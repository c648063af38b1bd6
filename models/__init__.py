"""Computation with no bus: features, inference, training and federation maths."""

import os

# ONNX Runtime reports to its maker unless this is set when anything first imports it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
