#!/usr/bin/env bash
# On a machine with an NVIDIA card: the CUDA tests, then the benchmark as JSON on standard output.
set -euo pipefail
cd "$(dirname "$0")/../.."
[ -x .venv/bin/pytest ] || ./dev test --version >&2

# The two builds of ONNX Runtime overwrite each other, so this one lies apart from .venv.
version="$(sed -n 's/^onnxruntime==//p' constraints.txt)"
apart="$PWD/build/onnxruntime-gpu"
UV_SYSTEM_CERTS=1 .venv/bin/uv pip install --quiet --python .venv/bin/python --target "$apart" \
  --constraint constraints.txt "onnxruntime-gpu[cuda,cudnn]==$version"

export PYTHONPATH="$apart:$PWD"
.venv/bin/pytest -x tests/models/test_cuda.py >&2
.venv/bin/python -m bench inference --json
