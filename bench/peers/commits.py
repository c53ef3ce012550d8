"""A commit that changes every app, and one that changes a single app."""

import random
import re
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from bench import report
from bench.peers.tools import Convoy
from bench.peers.trial import Cost, Trial, installed

OWN = "convoy"
RENDERS = re.compile(r"^convoy_renders_total (\d+)", re.M)
HEADER = "Install (s)", "Install CPU (s)", "Commit (s)", "Commit CPU (s)", "Peak MiB"


@dataclass
class Result:
    install: Cost
    commit: Cost
    peak_mib: float
    renders: float = 0

    def row(self) -> list[str]:
        costs = self.install.seconds, self.install.cpu, self.commit.seconds, self.commit.cpu
        return [*(f"{each:.2f}" for each in costs), f"{self.peak_mib:.0f}"]


def _lead(what: str, results: dict[str, Result], wanted: int) -> Iterator[report.Row]:
    if peers := [name for name in results if name != OWN and OWN in results]:
        fastest = min(peers, key=lambda name: results[name].commit.seconds)
        lead = results[fastest].commit.seconds / results[OWN].commit.seconds
        goal = f"at least {wanted}"
        yield report.target(f"{what}: times faster than {fastest}", lead, goal, lead >= wanted)


def every_app(options: Namespace) -> Iterator[report.Row]:
    for kind in options.kinds:
        results = {}
        for name in options.tools:
            with installed(name, kind, options.apps) as trial:
                commit = trial.change(range(options.apps))
                results[name] = Result(trial.install, commit, trial.usage.peak_mib)
        rows = [(name, *result.row()) for name, result in results.items()]
        print(report.table((kind, *HEADER), rows), flush=True)
        yield from _lead(kind, results, 2 if kind == "helm" else 3)
        if peers := [name for name in results if name != OWN and OWN in results]:
            leanest = min(peers, key=lambda name: results[name].peak_mib)
            share = results[OWN].peak_mib / results[leanest].peak_mib
            yield report.target(f"{kind}: memory / {leanest}", share, "at most 0.2", share <= 0.2)


def _renders(trial: Trial) -> int:
    found = isinstance(trial.tool, Convoy) and RENDERS.search(trial.tool.controller.metrics())
    return int(found[1]) if found else 0


def _one_by_one(name: str, options: Namespace, files: int) -> Result:
    with installed(name, "kustomize", options.apps, files) as trial:
        before, chosen = (
            _renders(trial),
            random.Random(1).sample(range(options.apps), options.samples),
        )
        costs = [trial.change([number]) for number in chosen]
        middle = Cost(median(c.seconds for c in costs), median(c.cpu for c in costs))
        renders = (_renders(trial) - before) / len(costs)
        return Result(trial.install, middle, trial.usage.peak_mib, renders)


def one_app(options: Namespace) -> Iterator[report.Row]:
    results = {name: _one_by_one(name, options, options.files) for name in options.tools}
    rows = [(name, *result.row()) for name, result in results.items()]
    if own := results.get(OWN):
        larger = _one_by_one(OWN, options, 10 * options.files)
        rows.append((f"{OWN}, ten times the files", *larger.row()))
        ms, share = own.commit.seconds * 1000, own.commit.cpu / own.install.cpu
        growth = larger.commit.seconds / own.commit.seconds
        yield report.target("renders for each commit", own.renders, "1", own.renders == 1)
        yield report.target("webhook to live: median ms", ms, "under 500", ms < 500)
        yield report.target("CPU / that of the install", share, "under 0.1", share < 0.1)
        yield report.target("ten times the files: time", growth, "under 2", growth < 2)
    print(report.table(("one app", *HEADER), rows), flush=True)
    yield from _lead("one app", results, 10)
