"""The process around the commands: start-up, errors and exit status."""

import os
import signal
import sys
import threading
import time
from typing import NoReturn

from gpu_transit.cli.startup import tune_process
from gpu_transit.errors import TransitError

_GRACE_SECONDS = 3


def main() -> NoReturn:
    os._exit(run())  # every file is closed by now, and tearing torch down takes half a second


def run() -> int:
    """Run the command in `sys.argv`, and return its exit status."""
    tune_process()
    _stop_on_signals()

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


def _stop_on_signals() -> None:
    """Unwind, to remove partial files. If a long kernel holds that up, leave them for the next run to remove."""

    def unwind(number: int, _: object) -> None:
        for other in (signal.SIGTERM, signal.SIGINT):
            signal.signal(other, signal.SIG_IGN)
        sys.exit(128 + number)

    def insist() -> None:
        while (number := os.read(woken, 1)[0]) not in (signal.SIGTERM, signal.SIGINT):
            pass
        time.sleep(_GRACE_SECONDS)
        os._exit(128 + number)

    for number in (signal.SIGTERM, signal.SIGINT):
        if signal.getsignal(number) != signal.SIG_IGN:  # as Ctrl-C is for a shell's background jobs
            signal.signal(number, unwind)
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    threading.Thread(target=insist, daemon=True).start()
