#!/usr/bin/env bash
# Set up, and complete the small simulated taxonomy that ships in the package.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
"${VENV:-.venv}/bin/gpu-transit" complete gpu_transit/taxonomy/data/simulated.tsv.gz --no-broad --min-intermediates 3 --top 3 "$@"
