"""Measurements and targets as Markdown tables."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path
from statistics import median, quantiles

from bench.contenders import CONVOY, FLOOR, PEERS
from bench.throughput import STEPS, Sample, Samples

type Row = Sequence[str]


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    cores = f"{len(os.sched_getaffinity(0))} cores of {models[0] if models else os.uname().machine}"
    return f"{cores}, load {os.getloadavg()[0]:.2f} at the start\n"


def table(header: Row, rows: Sequence[Row]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def throughput_table(samples: Samples) -> str:
    rows = []
    for step in STEPS:
        for tool in (tool for tool, measured in samples if measured == step):
            middle = _median(samples[tool, step])
            walls = [sample.wall for sample in samples[tool, step]]
            spread = f"{min(walls):.3f} to {max(walls):.3f}"
            figures = (f"{middle.wall:.3f}", spread, f"{middle.cpu:.3f}", f"{middle.rss:.1f}")
            rows.append((step, tool, *figures))
    return table(("Step", "Tool", "Wall (s)", "Range (s)", "Client CPU (s)", "Peak MiB"), rows)


def gate_table(latencies: dict[str, list[float]]) -> str:
    rows = []
    for driver, seconds in latencies.items():
        points = (median(seconds), quantiles(seconds, n=10, method="inclusive")[-1], max(seconds))
        rows.append((driver, str(len(seconds)), *(f"{point * 1000:.1f}" for point in points)))
    return table(("Gate opened by", "Gates", "Median (ms)", "90th (ms)", "Worst (ms)"), rows)


def target_table(samples: Samples, latencies: dict[str, list[float]]) -> str:
    rows = [row for step in STEPS for row in _step_targets(samples, step)]
    for driver, seconds in latencies.items():
        middle = median(seconds) * 1000
        rows.append(target(f"gate, {driver}: median ms", middle, "under 50", middle < 50))
    return table(("convoy", "Measured", "Target", "Result"), rows)


def _step_targets(samples: Samples, step: str) -> Iterator[Row]:
    """A target is left out if a tool that it needs did not run."""
    medians = {tool: _median(runs) for (tool, each), runs in samples.items() if each == step}
    if not (own := medians.get(CONVOY)):
        return
    if step != "unchanged" and FLOOR in medians:
        ratio = own.wall / medians[FLOOR].wall
        yield target(f"{step}: time / floor", ratio, "at most 1.2", ratio <= 1.2)
    if peers := [tool for tool in PEERS if tool in medians]:
        fastest = min(peers, key=lambda tool: medians[tool].wall)
        lead = medians[fastest].wall / own.wall
        goal, met = ("at least 20", lead >= 20) if step == "unchanged" else ("over 1", lead > 1)
        yield target(f"{step}: times faster than {fastest}", lead, goal, met)
        leanest = min(peers, key=lambda tool: medians[tool].cpu)
        share = own.cpu / medians[leanest].cpu
        yield target(f"{step}: CPU / {leanest}", share, "at most 1/3", share <= 1 / 3)
    yield target(f"{step}: peak MiB", own.rss, "under 25", own.rss < 25)


def target(what: str, value: float, goal: str, met: bool) -> Row:
    return (what, f"{value:.2f}", goal, "met" if met else "MISSED")


def _median(runs: list[Sample]) -> Sample:
    return Sample(*map(median, zip(*map(astuple, runs), strict=True)))
