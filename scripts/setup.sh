#!/usr/bin/env bash
# Create or update the virtual environment: setup.sh [EXTRAS], as in `setup.sh dev` or `setup.sh gpu,dev`.
# VENV names the folder (default .venv) and PYTHON the interpreter (default python3).
set -euo pipefail
cd "$(dirname "$0")/.."
venv=${VENV:-.venv}
wanted="${1:-} $(cksum <pyproject.toml) $PWD"
[[ -f $venv/.installed ]] && grep -qxF "$wanted" "$venv/.installed" && exit

[[ -x $venv/bin/python ]] || "${PYTHON:-python3}" -m venv "$venv"
pip=("$venv/bin/python" -m pip install --quiet)
# PyPI's torch for Linux brings gigabytes of CUDA, so a machine without a GPU takes PyTorch's CPU build first.
if [[ $(uname) == Linux ]] && ! nvidia-smi -L &>/dev/null && ! "$venv/bin/python" -c 'import torch' &>/dev/null; then
    "${pip[@]}" --no-deps --retries 1 torch==2.13.0 --extra-index-url https://download.pytorch.org/whl/cpu
fi
"${pip[@]}" --editable ".${1:+[$1]}"
echo "$wanted" >>"$venv/.installed"
