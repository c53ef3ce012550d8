"""Watching how low a number of objects ever gets."""

import threading
from collections.abc import Callable, Iterator

from lab.api import Api, Json
from lab.wait import wait_for


def is_ready(found: Json) -> bool:
    conditions = found["status"].get("conditions", [])
    return any((each["type"], each["status"]) == ("Ready", "True") for each in conditions)


def serves(pod: Json) -> bool:
    return is_ready(pod) and "deletionTimestamp" not in pod["metadata"]


class Lowest:
    """The least number of a collection's objects that count, over every change from now on."""

    def __init__(self, api: Api, path: str, counts: Callable[[Json], bool], start: int) -> None:
        self.lowest = self._start = start
        self.now = 0
        self._stopped = threading.Event()
        events = api.follow(path, self._stopped)
        threading.Thread(target=self._follow, args=(events, counts), daemon=True).start()
        wait_for(lambda: self.now == start)

    def _follow(self, events: Iterator[tuple[str, Json]], counts: Callable[[Json], bool]) -> None:
        counted: set[str] = set()
        begun = False
        for kind, item in events:
            change = counted.add if kind != "DELETED" and counts(item) else counted.discard
            change(item["metadata"]["uid"])
            begun = begun or len(counted) == self._start
            self.lowest = min(self.lowest, len(counted)) if begun else self.lowest
            self.now = len(counted)

    def close(self) -> None:
        self._stopped.set()
