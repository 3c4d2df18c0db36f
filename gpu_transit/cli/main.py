"""The process around the commands: start-up, errors and exit status."""

import gc
import os
import signal
import sys
from typing import NoReturn

from gpu_transit.errors import TransitError


def main() -> NoReturn:
    os._exit(run())  # every file is closed by now, and tearing torch down takes half a second


def run() -> int:
    """Run the command in `sys.argv`, and return its exit status."""
    # The imports make a million lasting objects and the work makes no cycles, so collecting is pure cost.
    gc.disable()
    # The reading threads need the GIL for moments, and would wait 5 ms each time while torch is imported.
    sys.setswitchinterval(1e-4)
    # Idle OpenMP threads would spin on the cores that the next kernel's threads need.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Huge pages for large tensors: blocks come and go, and would fault on every 4 kB.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwind, to remove partial files

    from gpu_transit.cli.commands import app
    from gpu_transit.cli.display import reporting

    status = 0
    try:
        with reporting():
            app(prog_name="gpu-transit")
    except SystemExit as stop:
        status = int(stop.code or 0)
    except TransitError as error:
        print(f"Error: {error}", file=sys.stderr)
        status = 2
    sys.stdout.flush()
    sys.stderr.flush()
    return status
