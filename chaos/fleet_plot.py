"""A Fleet's life, from a seed. No I/O."""

import random
from dataclasses import dataclass
from typing import Literal

type Deed = Literal["roll-out", "halt", "pause", "readme", "leave", "delete", "paused-delete"]
type Upset = Literal["", "kill", "freeze"]

# The names of the Clusters. A bad revision fails on the first canary, and only there.
CANARIES = FRAIL, STURDY = ("canary1", "canary2")
MAINS = STAYER, LEAVER = ("main1", "main2")
SITES = (*CANARIES, *MAINS)
MAX_CONCURRENT = 1
WRITES_IN_A_ROLLOUT = 40


@dataclass(frozen=True)
class Scene:
    deed: Deed
    stamp: str = ""  # of the revision that it commits
    upset: Upset = ""  # what happens to the leader while a gate holds
    skipped: str = ""  # a Cluster that is cut off before the commit, and catches up
    interrupted: str = ""  # a Cluster that is cut off while its sync waits, or once it has failed
    readme: bool = False  # an unrelated commit comes while a gate holds


@dataclass(frozen=True)
class FleetPlot:
    replicas: int
    remote: frozenset[str]
    rolls_back: bool
    scenes: tuple[Scene, ...]


def make_fleet_plot(seed: int, short: bool = False) -> FleetPlot:
    dice = random.Random(f"fleet {seed}")
    replicas = dice.choice((1, 2, 2))
    remote = (FRAIL, dice.choice(MAINS))
    upsets: list[Upset] = ["", "kill", "freeze" if replicas > 1 else "kill"]
    scenes = [Scene("roll-out", "1")]

    def add(deed: Deed, skipped: str = "", interrupted: str = "") -> None:
        stamp = str(len(scenes) + 1)
        upset, readme = dice.choice(upsets), dice.random() < 0.5
        scenes.append(Scene(deed, stamp, upset, skipped, interrupted, readme))

    ideas = ("halt", "halt", "skip", "interrupt", "pause", "readme")
    for idea in dict.fromkeys(dice.sample(ideas, 1 if short else 2)):
        if idea == "halt":
            add("halt", interrupted=dice.choice((FRAIL, FRAIL, FRAIL, "")))
            add("roll-out")
        elif idea == "skip":
            add("roll-out", skipped=dice.choice(remote))
        elif idea == "interrupt":
            add("roll-out", interrupted=dice.choice(remote))
        else:
            add("pause" if idea == "pause" else "readme")
    if dice.random() < 0.3:
        scenes.append(Scene("leave"))
    endings: list[Deed] = ["delete", "paused-delete"]
    scenes.append(Scene(dice.choice(endings), upset=dice.choice(upsets)))
    return FleetPlot(replicas, frozenset(remote), dice.random() < 0.5, tuple(scenes))
