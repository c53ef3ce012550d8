"""What a running process has used, and what API servers have been asked to write."""

import re
from collections.abc import Sequence
from pathlib import Path

from lab.cluster import Lab

WRITE = re.compile(r'^apiserver_request_total\{.*verb="(POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$')


def memory_kib(pid: int, field: str = "VmRSS") -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0])


def cpu_seconds(pid: int) -> float:
    """Of its main thread, to the nanosecond."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def writes_so_far(labs: Sequence[Lab]) -> int:
    """By anyone, but for the Lease that each API server renews."""
    lines = [line for lab in labs for line in lab.api.text("GET", "/metrics").splitlines()]
    found = [WRITE.match(line) for line in lines if 'resource="leases"' not in line]
    return sum(int(float(match[2])) for match in found if match)
