"""The outermost frame of a command that owns a lab."""

import contextlib
import signal
import sys
import time
from collections.abc import Callable

ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run_command(name: str, command: Callable[[], None]) -> None:
    """Turn a signal into an orderly unwinding, and an expected failure into a message."""

    def interrupt(*_: object) -> None:
        # A second Ctrl-C must not cut the clean-up short.
        for number in ENDINGS:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in ENDINGS:
        signal.signal(number, interrupt)
    try:
        command()
    except KeyboardInterrupt:
        print(f"\n{name}: interrupted", file=sys.stderr)
        sys.exit(130)
    except (RuntimeError, TimeoutError, FileNotFoundError) as error:
        sys.exit(f"{name}: {error}")


def wait_for_interrupt() -> None:
    """Here a signal is the normal end."""
    with contextlib.suppress(KeyboardInterrupt):
        # Not signal.pause(), which sleeps on if another thread is given the signal.
        while True:
            time.sleep(1)
