#!/usr/bin/env bash
# Set up, and run the tests on every device that is present. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh dev
"${VENV:-.venv}/bin/python" -m pytest "$@"
