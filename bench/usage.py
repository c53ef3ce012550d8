"""What a running process has used, and what API servers have been asked to write."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lab.cluster import Lab
from lab.wait import wait_for

VERBS = "POST|PUT|PATCH|APPLY|DELETE"
WRITE = re.compile(rf'^apiserver_request_total\{{.*,resource="(\w+)".*verb="({VERBS})".*\}} (\S+)$')


def memory_kib(pid: int, field: str = "VmRSS") -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0])


def cpu_seconds(pid: int) -> float:
    """Of its main thread, to the nanosecond."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def open_descriptors(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def wait_until_idle(pid: int, patience: float) -> None:
    def quiet() -> bool:
        before = cpu_seconds(pid)
        time.sleep(2)
        return cpu_seconds(pid) - before < 0.1

    wait_for(quiet, "the controller to fall idle", patience)


def writes_by_resource(lab: Lab) -> Counter[str]:
    """By anyone, but for Leases, as the API server renews one of its own."""
    counts: Counter[str] = Counter()
    for line in lab.api.text("GET", "/metrics").splitlines():
        if (match := WRITE.match(line)) and match[1] != "leases":
            counts[match[1]] += int(float(match[3]))
    return counts


def writes_so_far(labs: Sequence[Lab]) -> int:
    return sum(writes_by_resource(lab).total() for lab in labs)
