"""Which request meets which fault. No I/O: the same seed and requests give the same faults."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

type Traffic = Literal["read", "write", "watch"]

COMMON = ("drop", "delay", "429", "500")
FAULTS: dict[Traffic, tuple[str, ...]] = {
    "read": (*COMMON, "cut"),
    "write": (*COMMON, "cut", "lose-reply", "409"),
    "watch": (*COMMON, "410"),
}
# These strike the watches that are open, when a write comes by.
WATCH_FAULTS = ("watch-drop", "watch-expire", "watch-stall")
KILLS = ("kill-before", "kill-after")
CLOUD_FAULTS = ("cloud-fail", "cloud-fail-after", "cloud-lose-reply", "cloud-refuse", "kill-cloud")
CACHE_FAULTS = ("cache-file-deleted", "cache-file-changed", "cache-removed")
FLEET_FAULTS = ("cluster-outage", "freeze", "takeover")
RELEASE_KINDS = (
    *dict.fromkeys(kind for kinds in FAULTS.values() for kind in kinds),
    "outage",
    *WATCH_FAULTS,
    *CACHE_FAULTS,
    *KILLS,
    "kill-waiting",
)

# One more than convoy's client tries, so that the error reaches the code above it.
OUTAGE_TRIES = 6
# Well within the 4 s by which a lock outlasts its holder's last write.
LONGEST_DELAY = 1.5
WRITES_IN_AN_ACT = 14


@dataclass(frozen=True)
class Blow:
    """It falls on the write with that number, counted from the start of that act."""

    kind: str
    act: int
    write: int


class Schedule:
    """Not safe among threads."""

    def __init__(self, seed: int, acts: int, most_kills: int, writes: int = WRITES_IN_AN_ACT):
        dice = random.Random(f"schedule {seed}")
        self.rate = dice.choice((0.04, 0.08, 0.16))
        kinds = [KILLS[(seed + n) % 2] for n in range(dice.randint(1, most_kills))]
        kinds += [WATCH_FAULTS[seed % 3], dice.choice(WATCH_FAULTS[:2]), "outage"]
        self.blows = [Blow(kind, dice.randrange(acts), dice.randrange(writes)) for kind in kinds]
        self._draws = {traffic: self._draw(seed, traffic) for traffic in FAULTS}
        self._countdowns: dict[Blow, int] = {}

    @property
    def stalls(self) -> bool:
        return any(blow.kind == "watch-stall" for blow in self.blows)

    def spare_stalls(self) -> None:
        """A standby whose watch has stalled takes over with old news, as any controller would."""
        self.blows = [blow for blow in self.blows if blow.kind != "watch-stall"]

    def begin_act(self, number: int) -> None:
        """A blow that its act has too few writes for falls in the next."""
        self._countdowns |= {blow: blow.write for blow in self.blows if blow.act == number}

    def next_fault(self, traffic: Traffic, counts: bool = True) -> str:
        """Its kind, or "". counts is false for a write that no blow is spent on."""
        if traffic == "write" and counts:
            self._countdowns = {blow: left - 1 for blow, left in self._countdowns.items()}
            for blow, left in self._countdowns.items():
                if left < 0:
                    del self._countdowns[blow]
                    return blow.kind
        return next(self._draws[traffic])

    def _draw(self, seed: int, traffic: Traffic) -> Iterator[str]:
        """Kinds are dealt from a shuffled pack, so that even a short campaign has them all."""
        dice = random.Random(f"{traffic} {seed}")
        while True:
            for kind in dice.sample(FAULTS[traffic], len(FAULTS[traffic])):
                while dice.random() >= self.rate:
                    yield ""
                yield kind
