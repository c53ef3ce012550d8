"""Waiting for a condition, with a failure that says what was awaited and what was seen."""

import inspect
import time
from collections.abc import Callable

# What looking at an object that is not there yet, or has no status yet, raises.
NOT_YET = (LookupError, AssertionError)


def wait_for[T](condition: Callable[[], T | None], what: str = "", timeout: float = 30) -> T:
    """Return the first true result of condition.

    A LookupError or AssertionError from it means "not yet"; the last one explains a timeout.
    """
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.01
    while True:
        try:
            result = condition()
            if result:
                return result
            seen = repr(result)
        except NOT_YET as error:
            seen = f"{type(error).__name__}: {error}"
        if time.monotonic() > deadline:
            what = what or inspect.getsource(condition).strip()
            raise TimeoutError(f"waited {timeout:g}s for: {what}\nlast seen: {seen}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
