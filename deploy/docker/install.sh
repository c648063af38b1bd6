#!/usr/bin/env bash
# Installs Vedette into a new virtual environment, for an image or for a gateway with systemd.
#   deploy/docker/install.sh cpu|gpu|slim FOLDER
set -euo pipefail
case "$#:${1:-}" in
  2:cpu | 2:gpu | 2:slim) ;;
  *) echo "usage: $0 cpu|gpu|slim FOLDER" >&2; exit 2 ;;
esac
root="$(cd "$(dirname "$0")/../.." && pwd)"
venv="$2"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work/uv"
"$work/uv/bin/pip" install --quiet uv
python3 -m venv --without-pip "$venv"
install() {
  UV_SYSTEM_CERTS=1 "$work/uv/bin/uv" pip install --quiet --python "$venv/bin/python" \
    --compile-bytecode --constraint "$root/constraints.txt" --reinstall-package vedette "$@"
}

case "$1" in
  slim)
    echo torch >"$work/without"
    install --excludes "$work/without" "$root"
    ;;
  cpu)
    if [ -n "${TORCH_INDEX:-}" ]; then
      install --no-deps --default-index "$TORCH_INDEX" torch
    else
      install --no-deps --torch-backend cpu torch
    fi
    install "$root"
    ;;
  gpu)
    # The two builds of ONNX Runtime overwrite each other.
    echo onnxruntime >"$work/without"
    version="$(sed -n 's/^onnxruntime==//p' "$root/constraints.txt")"
    install --excludes "$work/without" "$root" "onnxruntime-gpu[cuda,cudnn]==$version"
    # For LD_LIBRARY_PATH: ONNX Runtime does not look among Python's packages.
    ln -sfnr "$venv"/lib/python3*/site-packages/nvidia/cu13/lib "$venv/cuda"
    ln -sfnr "$venv"/lib/python3*/site-packages/nvidia/cudnn/lib "$venv/cudnn"
    ;;
esac
