"""A Release's life, from a seed: its revisions, and what the docs promise of each act. No I/O."""

import itertools
import random
from dataclasses import dataclass, field, replace
from typing import Literal

from chaos.history import Chain, Expectation, Fact, State
from chaos.schedule import CACHE_FAULTS

type Role = Literal["plain", "adopted", "kept", "protected"]
type Deed = Literal[
    "deploy",
    "stick",
    "fail-wave",
    "fail-hook",
    "roll-back",
    "drift",
    "hand-edit",
    "damage",
    "delete",
]

WAVES = 4
WEB, GATE = "deployments/web", "configmaps/gate"
SERVICE, LOGIN = "services/web", "secrets/login"
# Every revision has these, if the first has.
LASTING = (WEB, GATE, SERVICE, LOGIN)
BYSTANDER, LOOKALIKE = "configmaps/bystander", "configmaps/lookalike"
RELEASE, INVENTORY = "releases/app", "secrets/convoy.inventory.app"
# The stamp of what the story makes itself, and of delete hooks.
OLD = "old"


@dataclass(frozen=True)
class Thing:
    wave: int
    stamp: str
    role: Role = "plain"


@dataclass(frozen=True)
class Revision:
    stamp: str
    things: dict[str, Thing]
    deed: Deed = "deploy"
    held: bool = False  # its Deployment is not healthy until the story says so


@dataclass
class Scene:
    deed: Deed
    expected: Expectation
    revision: Revision | None = None
    window: Literal["", "edit", "clock"] = ""  # closed at first, and opened by that
    kill_waiting: bool = False
    victim: str = ""  # of drift, a hand edit or damage to its file
    damage: str = ""  # one of CACHE_FAULTS
    vanishes: bool = False  # or else it is edited


@dataclass
class Plot:
    hooks: dict[str, str]  # the target for each of Argo CD's points
    cleans_hooks: bool
    rolls_back: bool
    follows_branch: bool
    is_chart: bool
    scenes: list[Scene] = field(default_factory=list)
    preexisting: list[str] = field(default_factory=lambda: [BYSTANDER])


def make_plot(seed: int, short: bool = False) -> Plot:
    dice = random.Random(f"plot {seed}")
    middles: list[list[Deed]] = [
        ["deploy"],
        ["fail-wave"],
        ["stick", "deploy"],
        ["deploy", "roll-back"],
        ["fail-hook"],
        ["drift", "deploy"],
        ["stick"],
    ]
    middle = middles[seed % len(middles)]
    if not short and middle[-1] != "stick":
        extras: list[list[Deed]] = [[], ["drift"], ["deploy"]]
        middle = middle + dice.choice(extras)
    if middle[-1] != "stick":
        mishaps: list[Deed] = ["hand-edit", "damage"]
        chosen = [mishaps[seed % 2]] if short else [d for d in mishaps if dice.random() < 0.45]
        # Before the other acts, which then have to work, or after them, as in a rollback's hold.
        middle = [*chosen, *middle] if dice.random() < 0.6 else [*middle, *chosen]
    points = [point for point in ("PreSync", "PostSync", "PreDelete") if dice.random() < 0.6]
    points += ["PostSync"] if "fail-hook" in middle else []
    plot = Plot(
        hooks={point: f"{dice.choice(('jobs', 'pods'))}/{point.lower()}" for point in points},
        cleans_hooks=dice.random() < 0.6,
        rolls_back=any(deed.startswith("fail") for deed in middle) or dice.random() < 0.5,
        follows_branch=dice.random() < 0.25,
        # Each of the middles, with each kind of fault that goes by the seed, in time has a chart.
        is_chart=seed % 11 in (1, 3, 6, 9),
    )
    model = Model(plot, dice)
    deeds: list[Deed] = ["deploy", *middle, "delete"]
    for before, deed in zip(["", *deeds], deeds, strict=False):
        scene = model.play(deed)
        # A sync that has begun may go on in a closed window.
        if before != "stick" and deed != "damage" and dice.random() < (0.15 if short else 0.3):
            scene.window = "clock" if dice.random() < 0.4 else "edit"
        scene.kill_waiting = dice.random() < 0.4
        plot.scenes.append(scene)
    for scene in plot.scenes:
        # Those that a later act adopts are there from the start.
        scene.expected.present |= {t: OLD for t in plot.preexisting if model.awaits(t, scene)}
    return plot


def revision_limits(plot: Plot) -> dict[str, int]:
    """See History.revision_limits."""
    limits, count = {}, 0
    for scene in plot.scenes:
        if scene.revision:
            limits[scene.revision.stamp] = count = count + 1
        count += scene.deed in ("fail-wave", "fail-hook", "roll-back")
    return limits


class Model:
    """What ought to be in the cluster, act by act."""

    def __init__(self, plot: Plot, dice: random.Random) -> None:
        self._plot, self._dice = plot, dice
        self._live: State = {}
        self._owned: dict[str, Thing] = {}
        self._good: list[Revision] = []
        self._numbers = itertools.count(1)
        self._names = itertools.count(1)
        self._adopted_in: dict[str, int] = {}
        self._failed_hook: set[str] = set()

    def awaits(self, target: str, scene: Scene) -> bool:
        """Whether no sync has adopted it by the end of that scene."""
        number = next(n for n, each in enumerate(self._plot.scenes) if each is scene)
        return self._adopted_in.get(target, number + 1) > number

    def play(self, deed: Deed) -> Scene:
        scene = Scene(deed, Expectation())
        if deed == "drift":
            things = self._good[-1].things
            scene.victim = self._dice.choice([t for t in things if t not in (WEB, LOGIN)])
            scene.vanishes = self._dice.random() < 0.5
        elif deed == "hand-edit":
            scene.victim = self._dice.choice((SERVICE, WEB))
        elif deed == "damage":
            scene.victim = self._dice.choice([t for t in self._good[-1].things if t in LASTING])
            scene.damage = self._dice.choice(CACHE_FAULTS)
        elif deed == "delete":
            self._delete(scene.expected)
        elif deed == "roll-back":
            self._good.pop()
            self._go_back(scene.expected)
        else:
            scene.revision = self._revise(deed)
            self._go_forward(scene.revision, scene.expected)
            if deed == "deploy":
                self._good.append(scene.revision)
            elif deed != "stick":
                self._go_back(scene.expected)
        scene.expected.present = dict(self._live)
        scene.expected.tolerated = {LOOKALIKE}
        if deed != "delete":
            hooks = self._failed_hook if self._plot.cleans_hooks else self._plot.hooks.values()
            scene.expected.tolerated |= {RELEASE, INVENTORY, *hooks}
        elif "PreDelete" in self._plot.hooks and not self._plot.cleans_hooks:
            scene.expected.tolerated.add(self._plot.hooks["PreDelete"])
        return scene

    def _revise(self, deed: Deed) -> Revision:
        dice, stamp = self._dice, str(next(self._numbers))
        others: list[Role] = ["plain", "adopted", "kept"]
        roles: list[Role] = ["plain", *dice.sample(others, 2)]
        if self._good:
            things = dict(self._good[-1].things)
            loose = [t for t in things if t not in LASTING and things[t].role != "protected"]
            for target in dice.sample(loose, min(len(loose), dice.randint(1, 3))):
                del things[target]
        else:
            wave = dice.randrange(WAVES - 1)
            things = {WEB: Thing(wave, stamp), GATE: Thing(wave + 1, stamp)}
            for target in (SERVICE, LOGIN) if self._plot.is_chart else (SERVICE,):
                things[target] = Thing(dice.randrange(WAVES), stamp)
            roles += ["plain", "protected"]
        for target, thing in things.items():
            if target in (WEB, GATE, LOGIN) or dice.random() < 0.5:
                things[target] = replace(thing, stamp=stamp)
        for role in roles:
            target = f"configmaps/{role}-{next(self._names)}"
            things[target] = Thing(dice.randrange(WAVES), stamp, role)
            if role == "adopted":
                self._plot.preexisting.append(target)
        held = deed in ("stick", "fail-wave") or dice.random() < 0.5
        return Revision(stamp, things, deed, held)

    def _waves(self, revision: Revision, reached: int = WAVES) -> Chain:
        """Writes the first waves, and gives the order of all."""
        chain: Chain = []
        for wave in range(WAVES):
            things = {t: thing for t, thing in revision.things.items() if thing.wave == wave}
            changed = {t for t, thing in things.items() if self._live.get(t) != thing.stamp}
            chain.append({Fact(target, "written", things[target].stamp) for target in changed})
            if WEB in things:
                chain.append({Fact(WEB, "ready", things[WEB].stamp)})
            if wave < reached:
                self._owned |= things
                self._live |= {target: thing.stamp for target, thing in things.items()}
                for target in things:
                    self._adopted_in.setdefault(target, len(self._plot.scenes))
        return chain

    def _remove(self, targets: set[str], expected: Expectation) -> Chain:
        """Lets go of them, and deletes those that are not to be kept."""
        things = {target: self._owned.pop(target) for target in targets}
        doomed = {t for t, thing in things.items() if thing.role not in ("kept", "protected")}
        expected.doomed |= doomed
        self._live = {t: stamp for t, stamp in self._live.items() if t not in doomed}
        return [
            {Fact(target, "gone") for target in doomed if things[target].wave == wave}
            for wave in reversed(range(WAVES))
        ]

    def _hook(self, point: str, stamp: str) -> Chain:
        target = self._plot.hooks.get(point)
        return [{Fact(target, "written", stamp)}, {Fact(target, "ready", stamp)}] if target else []

    def _go_forward(self, revision: Revision, expected: Expectation) -> None:
        stops = revision.deed in ("stick", "fail-wave")
        before, after = (self._hook(point, revision.stamp) for point in ("PreSync", "PostSync"))
        waves = self._waves(revision, revision.things[GATE].wave if stops else WAVES)
        strays = set() if stops else self._owned.keys() - revision.things.keys()
        expected.chains.append(before + waves + self._remove(strays, expected) + after)
        runs = before + ([] if stops else after[:1] if revision.deed == "fail-hook" else after)
        expected.required = set().union(*runs)
        if revision.deed == "fail-hook":
            self._failed_hook = {self._plot.hooks["PostSync"]}
        elif not stops:
            self._failed_hook = set()

    def _go_back(self, expected: Expectation) -> None:
        good = self._good[-1]
        for target in self._owned.keys() - good.things.keys():
            if self._owned[target].role == "adopted":
                del self._owned[target]
        waves = self._waves(good)
        expected.chains.append(waves + self._remove(self._owned.keys() - good.things, expected))

    def _delete(self, expected: Expectation) -> None:
        hook = self._hook("PreDelete", OLD)
        removal = self._remove(set(self._owned), expected)
        expected.chains.append([*hook, *removal, {Fact(RELEASE, "gone")}])
        expected.required = set().union(*hook)
