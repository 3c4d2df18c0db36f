"""The process around the commands: start-up, errors and exit status."""

import os
import sys
from typing import NoReturn

from gpu_transit.cli.signals import ignore_signals, stop_on_signals
from gpu_transit.cli.startup import tune_process
from gpu_transit.errors import TransitError


def main() -> NoReturn:
    os._exit(run())  # every file is closed by now, and tearing torch down takes half a second


def run() -> int:
    """Run the command in `sys.argv`, and return its exit status."""
    tune_process()
    stop_on_signals()

    from gpu_transit.cli.commands import app
    from gpu_transit.cli.display import reporting

    status = 0
    try:
        with reporting():
            app(prog_name="gpu-transit")
    except SystemExit as stop:
        ignore_signals()
        status = int(stop.code or 0)
    except TransitError as error:
        print(f"Error: {error}", file=sys.stderr)
        status = 2
    sys.stdout.flush()
    sys.stderr.flush()
    return status
