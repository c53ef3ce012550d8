"""What the API server holds, and what a tool's processes use."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from bench.scale.stage import NAMESPACE
from bench.workload import COLLECTIONS, REVISION_LABEL
from lab.cluster import Lab

TICKS = os.sysconf("SC_CLK_TCK")
SAMPLE_EVERY = 0.25
FORKED_WITHOUT_EXEC = 0x40  # among the kernel's flags of a process


class Witness:
    """Watches the apps' objects, the same way for every tool."""

    def __init__(self, lab: Lab) -> None:
        self._changed = threading.Condition()
        self._revisions: dict[tuple[str, str], str] = {}
        self._counts: Counter[str] = Counter()
        self._stopped = threading.Event()
        for kind, path in COLLECTIONS.items():
            watch = lab, kind, path.format(NAMESPACE)
            threading.Thread(target=self._follow, args=watch, daemon=True).start()

    def _follow(self, lab: Lab, kind: str, path: str) -> None:
        for event, found in lab.api.follow(path, self._stopped):
            key = kind, found["metadata"]["name"]
            revision = found["metadata"].get("labels", {}).get(REVISION_LABEL, "")
            with self._changed:
                self._counts[self._revisions.pop(key, "")] -= 1
                if event != "DELETED":
                    self._revisions[key] = revision
                    self._counts[revision] += 1
                self._changed.notify_all()

    def wait(self, revision: int, apps: int, patience: float) -> None:
        """Until all objects of that many apps are at the revision."""
        wanted = apps * len(COLLECTIONS)
        self._wait(lambda: self._counts[f"r{revision}"] >= wanted, patience)

    def wait_exists(self, kind: str, name: str, exists: bool, patience: float) -> None:
        self._wait(lambda: ((kind, name) in self._revisions) == exists, patience)

    def _wait(self, condition: Callable[[], bool], patience: float) -> None:
        with self._changed:
            if not self._changed.wait_for(condition, patience):
                raise TimeoutError(f"after {patience:g} s, objects by revision: {+self._counts}")

    def close(self) -> None:
        self._stopped.set()


def _stat(pid: int) -> list[str]:
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def _family(pid: int) -> Iterator[int]:
    """Without a child that has yet to start its program: it reports its parent's memory again."""
    yield pid
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in listing.read_text().split():
                if not int(_stat(int(child))[6]) & FORKED_WITHOUT_EXEC:
                    yield from _family(int(child))


class Usage:
    """Of these processes and of all that they start."""

    def __init__(self, pids: Sequence[int]) -> None:
        self._pids = pids
        self._stopped = threading.Event()
        self.peak_mib = 0.0
        threading.Thread(target=self._sample, daemon=True).start()

    def _each(self, file: str) -> Iterator[str]:
        for pid in self._pids:
            with suppress(OSError):
                for member in _family(pid):
                    with suppress(OSError):
                        yield Path(f"/proc/{member}/{file}").read_text()

    def cpu(self) -> float:
        """User and system time, with that of the children that have ended."""
        fields = (stat.rpartition(")")[2].split()[11:15] for stat in self._each("stat"))
        return sum(int(ticks) for four in fields for ticks in four) / TICKS

    def _sample(self) -> None:
        """The proportional set size counts a page once, however many processes share it."""
        while not self._stopped.wait(SAMPLE_EVERY):
            sizes = (text.partition("\nPss:")[2].split()[:1] for text in self._each("smaps_rollup"))
            self.peak_mib = max(self.peak_mib, sum(int(kib) for one in sizes for kib in one) / 1024)

    def wait_until_idle(self, patience: float) -> None:
        """Under a twentieth of a core for three seconds."""
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            before = self.cpu()
            time.sleep(3)
            if self.cpu() - before < 0.15:
                return
        raise TimeoutError(f"it was still busy after {patience:g} s")

    def close(self) -> None:
        self._stopped.set()
