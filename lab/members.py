"""Further clusters, for one controller to deploy to."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from lab.cluster import Lab


@contextmanager
def running_members(folder: Path, count: int, **options: Any) -> Iterator[list[Lab]]:
    """That many labs, started side by side. The options are those of Lab."""
    labs = [Lab(folder / f"member-{number + 1}", **options) for number in range(count)]
    # The pool outlasts the labs, whose programs die with the thread that started them.
    with ThreadPoolExecutor(count) as pool, ExitStack() as undo:
        starts = [pool.submit(undo.enter_context, lab) for lab in labs]
        failures = [error for start in starts if (error := start.exception())]
        if failures:
            raise failures[0]
        yield labs
