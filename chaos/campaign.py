"""Plays many stories side by side on one lab, and judges each."""

import json
import resource
import secrets
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from pprint import pformat
from typing import Literal

from chaos import oracle
from chaos.cycle_story import WRITES_FOR_A_NODE, CycleStory, make_cycle_plot
from chaos.fleet_plot import WRITES_IN_A_ROLLOUT, make_fleet_plot
from chaos.fleet_story import FleetStory
from chaos.release_plot import make_plot
from chaos.release_story import ReleaseStory
from chaos.schedule import CLOUD_FAULTS, FLEET_FAULTS, RELEASE_KINDS, Schedule
from chaos.stage import GaveUp, Stage, Theatre
from chaos.witness import Witness
from lab.cluster import Lab
from lab.tools import run
from support.kube import DISCOVERY

type Subject = Literal["release", "fleet", "cycle"]

KINDS = (*RELEASE_KINDS, *CLOUD_FAULTS, *FLEET_FAULTS)
# Starting all at once would only queue them up behind their first requests.
STAGGER = 0.5


@dataclass(frozen=True)
class Settings:
    program: Path
    folder: Path  # keeps the logs of the runs that fail
    jobs: int = 50
    patience: float = 180
    short: bool = False


@dataclass(frozen=True)
class Outcome:
    seed: int
    deeds: list[str]
    broken: dict[str, list[str]]
    fired: Counter[str]
    requests: int
    seconds: float


def subject(seed: int) -> Subject:
    return "cycle" if seed % 5 == 0 else "fleet" if seed % 7 in (0, 6) else "release"


def play(theatre: Theatre, seed: int, folder: Path) -> Outcome:
    began_at = time.monotonic()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    namespace = f"chaos-{seed}-{secrets.token_hex(2)}"
    theatre.lab.create_namespace(namespace)
    most_kills = 1 if theatre.short else 2
    story: ReleaseStory | CycleStory | FleetStory
    if subject(seed) == "cycle":
        cycle = make_cycle_plot(seed, theatre.short)
        schedule = Schedule(seed, 1, most_kills, WRITES_FOR_A_NODE * cycle.chosen)
        stage = Stage(theatre, namespace, folder, schedule)
        story, deeds = CycleStory(stage, cycle), [f"cycle-{cycle.ending}"]
    elif subject(seed) == "fleet":
        fleet = make_fleet_plot(seed, theatre.short)
        schedule = Schedule(seed, len(fleet.scenes), most_kills, WRITES_IN_A_ROLLOUT)
        if fleet.replicas > 1:
            schedule.spare_stalls()
        stage = Stage(theatre, namespace, folder, schedule, has_fleet=True, replicas=fleet.replicas)
        story = FleetStory(stage, fleet, folder)
        deeds = [f"fleet-{scene.deed}" for scene in fleet.scenes]
    else:
        plot = make_plot(seed, theatre.short)
        schedule = Schedule(seed, len(plot.scenes), most_kills)
        stage = Stage(theatre, namespace, folder, schedule)
        story, deeds = ReleaseStory(stage, plot, folder), [scene.deed for scene in plot.scenes]
    with closing(stage), closing(story):
        with suppress(GaveUp):
            story.play()
        last_seen = stage.objects
        stage.end()
    deeds = deeds[: len(stage.history.acts)]
    deeds += ["chart"] if stage.history.revision_limits else []
    deeds += [
        "closed-window" for act in stage.history.acts if act.closed and act.closed_by == "window"
    ]
    if broken := oracle.judge(stage.history):
        (folder / "history.txt").write_text(pformat(stage.history, width=160))
        (folder / "objects.json").write_text(json.dumps(last_seen, indent=1))
    else:
        shutil.rmtree(folder)
    seconds = time.monotonic() - began_at
    return Outcome(seed, deeds, broken, stage.proxy.fired, stage.proxy.requests, seconds)


def run_campaign(
    lab: Lab, seeds: Iterable[int], settings: Settings, tell: Callable[[Outcome], bool | None]
) -> list[Outcome]:
    """tell hears of each run as it ends, and ends the campaign by returning true."""
    # Each story holds some dozens of connections.
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    run(settings.program, "install", "--crds-only", env=lab.env)
    outcomes = []
    with closing(Witness(lab)) as witness, ThreadPoolExecutor(settings.jobs) as pool:
        paths = namespaced_paths(lab)
        theatre = Theatre(lab, witness, settings.program, paths, settings.patience, settings.short)

        def play_in_turn(place: int, seed: int) -> Outcome:
            if theatre.stopping.wait(place * STAGGER if place < settings.jobs else 0):
                raise InterruptedError
            return play(theatre, seed, settings.folder / str(seed))

        try:
            for ended in as_completed([pool.submit(play_in_turn, *at) for at in enumerate(seeds)]):
                outcomes.append(ended.result())
                if tell(outcomes[-1]):
                    break
        finally:
            theatre.stopping.set()
    return outcomes


def namespaced_paths(lab: Lab) -> dict[str, str]:
    paths: dict[str, str] = {}
    for root in ("/api", "/apis"):
        for group in json.loads(lab.api.text("GET", root, accept=DISCOVERY))["items"]:
            newest = group["versions"][0]
            api = "/".join(filter(None, (root, group["metadata"].get("name"), newest["version"])))
            for name in (r["resource"] for r in newest["resources"] if r["scope"] == "Namespaced"):
                paths.setdefault(name, f"{api}/namespaces/{{}}/{name}")
    return paths


def unfired(outcomes: list[Outcome]) -> list[str]:
    return [kind for kind in KINDS if not any(outcome.fired[kind] for outcome in outcomes)]
