"""Many Releases of four objects each: one commit changes every object."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from statistics import median

from bench import report
from bench.scale.stage import CORE, PATIENCE, Controller, Stage, app_files, running_stage
from bench.scale.twin import Twin
from bench.usage import cpu_seconds, memory_kib, wait_until_idle, writes_by_resource
from bench.workload import COLLECTIONS
from lab.wait import wait_for

DEPLOYED = [collection.rpartition("/")[2] for collection in COLLECTIONS.values()]


@dataclass
class Result:
    size: int
    install: float = 0
    commits: tuple[float, ...] = ()
    floors: tuple[float, ...] = ()
    cpu: float = 0
    peak_mib: float = 0
    idle_mib: float = 0
    idle_percent: float = 0
    idle_writes: int = 0
    restart: float = 0
    writes: float = 0
    restart_writes: int = 0


def measure(sizes: Sequence[int], rounds: int, idle: int, history: int) -> list[report.Row]:
    results = [_measure_size(size, rounds, idle, history, size == sizes[0]) for size in sizes]
    header = ("Releases", "Install (s)", "Commit (s)", "Floor (s)", "CPU (s)", "Restart (s)")
    rows = [
        (
            str(r.size),
            f"{r.install:.1f}",
            _spread(r.commits),
            _spread(r.floors) if r.floors else "",
            f"{r.cpu:.1f}",
            f"{r.restart:.1f}",
            f"{r.peak_mib:.1f}",
            f"{r.idle_mib:.1f}",
        )
        for r in results
    ]
    print(report.table((*header, "Peak MiB", "Idle MiB"), rows))
    return [row for result in results for row in _targets(result, results[0])]


def _spread(seconds: Sequence[float]) -> str:
    return f"{median(seconds):.1f} ({min(seconds):.1f} to {max(seconds):.1f})"


def _targets(r: Result, smallest: Result) -> Iterator[report.Row]:
    if r is smallest:
        ratio = median(r.commits) / median(r.floors)
        yield report.target(f"{r.size}: time / floor", ratio, "at most 1.5", ratio <= 1.5)
    else:
        ratio = median(r.commits) / median(smallest.commits)
        most = 1.05 * r.size / smallest.size
        what = f"{r.size}: time / that of {smallest.size}"
        yield report.target(what, ratio, f"at most {most:g}", ratio <= most)
    yield report.target(f"{r.size}: writes for each", r.writes, "at most 7", round(r.writes) <= 7)
    most = 40 if r.size <= 1000 else 150
    yield report.target(f"{r.size}: peak MiB", r.peak_mib, f"under {most}", r.peak_mib < most)
    share = r.idle_percent
    yield report.target(f"{r.size}: idle, % of a core", share, "under 1", share < 1)
    yield report.target(f"{r.size}: idle, writes", r.idle_writes, "none", not r.idle_writes)
    what = f"{r.size}: restart, writes to objects"
    yield report.target(what, r.restart_writes, "none", not r.restart_writes)


def _measure_size(size: int, rounds: int, idle: int, history: int, with_floor: bool) -> Result:
    result = Result(size)
    with running_stage() as stage, running_stage() if with_floor else nullcontext() as other:
        stage.repo.commit(app_files(range(size), 0))
        stage.add_releases(f"svc-{number}" for number in range(size))
        twin = Twin(stage, other, size) if other else None
        _commit_and_idle(stage, twin, result, rounds, idle, history)
        _restart(stage, result)
    return result


def _commit_and_idle(
    stage: Stage, twin: Twin | None, result: Result, rounds: int, idle: int, history: int
) -> None:
    size, began = result.size, time.perf_counter()
    with stage.controller() as controller:
        controller.wait_applied(size)
        result.install = time.perf_counter() - began
        _fill_history(stage, controller, size, history)
        for revision in range(1, rounds + 1):
            print(f"{size} Releases: commit {revision} of {rounds}", file=sys.stderr)
            commit = stage.repo.commit(app_files(range(size), revision))
            wait_until_idle(controller.pid, PATIENCE)
            writes, cpu = writes_by_resource(stage.lab), cpu_seconds(controller.pid)
            began = time.perf_counter()
            controller.report_push()
            controller.wait_applied(size * (history + revision + 1))
            result.commits += (time.perf_counter() - began,)
            wait_until_idle(controller.pid, PATIENCE)
            result.cpu = cpu_seconds(controller.pid) - cpu
            writes = writes_by_resource(stage.lab) - writes
            stage.require_revision(revision, size)
            _require_applied(stage, commit, size)
            if twin:
                result.floors += (twin.repeat(writes, revision),)
        result.writes = writes.total() / size
        each = ", ".join(f"{name} {count / size:.2f}" for name, count in sorted(writes.items()))
        print(f"Writes for each of {size} Releases: {writes.total() / size:.2f} ({each})\n")

        wait_until_idle(controller.pid, PATIENCE)
        writes, cpu = writes_by_resource(stage.lab), cpu_seconds(controller.pid)
        time.sleep(idle)
        result.idle_percent = 100 * (cpu_seconds(controller.pid) - cpu) / idle
        result.idle_writes = (writes_by_resource(stage.lab) - writes).total()
        result.idle_mib = memory_kib(controller.pid) / 1024
        result.peak_mib = memory_kib(controller.pid, "VmHWM") / 1024


def _fill_history(stage: Stage, controller: Controller, size: int, syncs: int) -> None:
    """Each of these commits changes one object of every app, which is quicker than all four."""
    for number in range(1, syncs + 1):
        files = app_files(range(size), 0)
        stage.repo.commit(
            {p: t.replace("workers 4", f"workers 1{number}") for p, t in files.items()}
        )
        controller.report_push()
        controller.wait_applied(size * (number + 1))


def _require_applied(stage: Stage, commit: str, size: int) -> None:
    releases = stage.listed(f"{CORE}/releases")
    done = sum(commit[:7] in release["status"]["appliedRevision"] for release in releases)
    if done != size:
        raise RuntimeError(f"{done} of {size} Releases have applied {commit}")


def _restart(stage: Stage, result: Result) -> None:
    before, began = writes_by_resource(stage.lab), time.perf_counter()
    with stage.controller() as controller:
        looked_after = f'convoy_releases{{reason="Applied"}} {result.size}\n'
        wait_for(lambda: looked_after in controller.metrics(), "all to be looked at", PATIENCE)
        result.restart = time.perf_counter() - began
        wait_until_idle(controller.pid, PATIENCE)
        result.peak_mib = max(result.peak_mib, memory_kib(controller.pid, "VmHWM") / 1024)
    writes = writes_by_resource(stage.lab) - before
    result.restart_writes = sum(writes[resource] for resource in DEPLOYED)
    print(f"All writes of that restart: {dict(writes) or 'none'}\n")
