"""Time, CPU and memory of each tool as it creates, updates and re-applies one workload."""

import resource
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import contenders
from bench.workload import COLLECTIONS, REVISION_LABEL, Workload, write_workload
from lab.cluster import Lab
from lab.tools import Arg, run

STEPS = {"create": "1", "update": "2", "unchanged": "2"}
WARM_UP_OBJECTS = 8


@dataclass(frozen=True)
class Sample:
    wall: float  # seconds
    cpu: float  # seconds, user and system
    rss: float  # MiB at the peak


type Samples = dict[tuple[str, str], list[Sample]]  # by tool and step


def compare(folder: Path, tools: Sequence[str], count: int, rounds: int) -> Samples:
    def workloads(name: str, size: int) -> dict[str, Workload]:
        return {r: write_workload(folder / f"{name}-{r}", size, r) for r in set(STEPS.values())}

    small, full = workloads("warm-up", WARM_UP_OBJECTS), workloads("workload", count)
    samples: Samples = defaultdict(list)
    # Controllers and the audit log would take CPU from the server, and hide differences.
    with Lab(folder / "lab", controllers=False, nodes=0, audited=False) as lab:
        # Fills kubectl's discovery cache and the page cache, and the server's lazy parts.
        for tool in tools:
            _turn(lab, tool, small, f"warm-up-{tool}")
        for number in range(rounds):
            first = number % len(tools)
            for tool in (*tools[first:], *tools[:first]):
                print(f"round {number + 1} of {rounds}: {tool}", file=sys.stderr)
                for step, sample in _turn(lab, tool, full, f"round-{number}-{tool}").items():
                    samples[tool, step].append(sample)
    return dict(samples)


def _turn(lab: Lab, tool: str, workloads: dict[str, Workload], namespace: str) -> dict[str, Sample]:
    lab.create_namespace(namespace)
    samples = {}
    for step, revision in STEPS.items():
        workload = workloads[revision]
        samples[step] = _measure(lab, contenders.command(tool, lab, workload, namespace))
        if missing := _missing(lab, workload, namespace):
            raise RuntimeError(f"{tool}, {step}: {len(missing)} objects missing, as {missing[0]}")
    # The next tool meets an equally empty server. Secrets are convoy's and Helm's records.
    for collection in (*COLLECTIONS.values(), "/api/v1/namespaces/{}/secrets"):
        lab.api.text("DELETE", collection.format(namespace))
    return samples


def _measure(lab: Lab, argv: list[Arg]) -> Sample:
    # A child's peak memory starts at its parent's, so a small parent has to report it: GNU time.
    # CPU comes from the kernel instead, as time rounds it to 10 ms.
    report = lab.folder / "peak-kib"
    cpu, start = _children_cpu(), time.perf_counter()
    run("time", "--format=%M", "--output", report, *argv, env=lab.env, timeout=3600)
    wall = time.perf_counter() - start
    return Sample(wall, _children_cpu() - cpu, int(report.read_text()) / 1024)


def _children_cpu() -> float:
    """Of children that have ended, so not of the lab's servers."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _missing(lab: Lab, workload: Workload, namespace: str) -> list[tuple[str, str]]:
    """The objects that the server lacks at this revision."""
    query = f"?labelSelector={REVISION_LABEL}={workload.revision}"
    live = {
        (kind, item["metadata"]["name"])
        for kind, collection in COLLECTIONS.items()
        for item in lab.api.get(collection.format(namespace) + query)["items"]
    }
    return sorted({(each["kind"], each["metadata"]["name"]) for each in workload.objects} - live)
