"""Judges a History. No I/O, and nothing that convoy says of itself."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import partial

from chaos.history import DAMAGED, Act, Barrier, Fact, History, Sighting, Write

# convoy's records and locks, which it keeps whatever the window says.
BOOKKEEPING = {
    "secrets/convoy.*",
    "configmaps/cyclops-lock",
    "cyclenodestatuses/*",
}
REPORTS = {
    "events/*",
    "releases/*",
    "fleets/*",
    "clusters/*",
    "gitrepositories/*",
    "cyclenoderequests/*",
    "leases/*",
    "secrets/*-kubeconfig",  # its finalizer
}


def matches(target: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(target, pattern) for pattern in patterns)


def shortfalls(act: Act) -> Iterator[str]:
    for target, stamp in sorted(act.expected.present.items()):
        if (found := act.state.get(target, "absent")) != stamp:
            yield f"{target} is {found}, not {stamp}"


def leftovers(act: Act) -> Iterator[str]:
    for target in sorted(act.state.keys() - act.expected.present.keys()):
        if not matches(target, act.expected.tolerated):
            yield f"{target} is left"


def converges(history: History) -> Iterator[str]:
    for act, facts in zip(history.acts, _facts_by_act(history), strict=True):
        complaints = [f"waited in vain for {act.gave_up}"] if act.gave_up else []
        complaints += shortfalls(act)
        complaints += sorted(f"never saw {fact}" for fact in act.expected.required - facts.keys())
        yield from (f"{act.title}: {complaint}" for complaint in complaints)


def leaks_nothing(history: History) -> Iterator[str]:
    for act in history.acts:
        yield from (f"{act.title}: {complaint}" for complaint in leftovers(act))


def deletes_rightly(history: History) -> Iterator[str]:
    for write in history.writes:
        act = _act_of(history, write)
        allowed = act.expected.doomed | history.hooks | BOOKKEEPING
        if write.verb.startswith("delete") and write.done and not matches(write.target, allowed):
            yield f"{act.title}: {write.target} was deleted"


def leaves_others_alone(history: History) -> Iterator[str]:
    for write in history.writes:
        if write.target in history.foreign and write.done:
            yield f"{_act_of(history, write).title}: {write.verb} of {write.target}"


def keeps_order(history: History) -> Iterator[str]:
    for act, facts in zip(history.acts, _facts_by_act(history), strict=True):
        for chain in act.expected.chains:
            earlier: list[Fact] = []
            for stage in chain:
                for fact in sorted(stage & facts.keys()):
                    late = [e for e in earlier if facts.get(e, float("inf")) > facts[fact]]
                    if late:
                        yield f"{act.title}: {fact}, before {late[0]}"
                earlier += sorted(stage)


def keeps_capacity(history: History) -> Iterator[str]:
    serving: set[str] = set()
    for sighting in _in_order(history):
        if sighting.ready and sighting.target.startswith("nodes/"):
            serving.add(sighting.target)
        elif sighting.target in serving:
            serving.remove(sighting.target)
            if len(serving) < history.capacity:
                yield f"without {sighting.target}, {len(serving)} of {history.capacity} nodes serve"


def keeps_still(barrier: Barrier, when: str, history: History) -> Iterator[str]:
    for act in (act for act in history.acts if act.closed_by == barrier):
        for write in history.writes:
            inside = act.closed and act.closed[0] <= write.time < act.closed[1]
            if inside and not matches(write.target, BOOKKEEPING | REPORTS):
                yield f"{act.title}: {write.verb} of {write.target} while {when}"


def keeps_stages(history: History) -> Iterator[str]:
    rollout = history.rollout
    began: set[tuple[str, str]] = set()
    ready: set[tuple[str, str]] = set()
    for sighting in _in_order(history):
        target, stamp = fact = sighting.target, sighting.stamp
        stage = next((n for n, each in enumerate(rollout.stages) if target in each), 0)
        if fact not in began:
            for earlier in sorted(set().union(*rollout.stages[:stage])):
                if (earlier, stamp) not in ready and earlier != rollout.skipped.get(stamp):
                    yield f"{target} got revision {stamp}, with which {earlier} had not been ready"
        began.add(fact)
        if sighting.ready:
            ready.add(fact)


def keeps_max_concurrent(history: History) -> Iterator[str]:
    rollout = history.rollout
    limited = rollout.stages[-1] if rollout.stages else set()
    stamps: dict[str, str] = {}
    syncing: set[str] = set()
    for sighting in (each for each in _in_order(history) if each.target in limited):
        if stamps.get(sighting.target) != sighting.stamp:
            stamps[sighting.target] = sighting.stamp
            syncing.add(sighting.target)
            if len(syncing) > rollout.max_concurrent:
                yield f"{' and '.join(sorted(syncing))} changed at once, to {sighting.stamp}"
        if sighting.ready or sighting.gone:
            syncing.discard(sighting.target)


def has_one_writer(history: History) -> Iterator[str]:
    for attempt in history.attempts:
        last = max((each for each in history.grants if each.time <= attempt.time), default=None)
        if (holder := last.replica if last else "nobody") != attempt.replica:
            yield f"{attempt.replica} sent {attempt.line} while {holder} held the Lease"


def runs_hooks_once(history: History) -> Iterator[str]:
    runs = defaultdict(set)
    for sighting in history.sightings:
        if sighting.target in history.hooks:
            runs[sighting.target, sighting.stamp].add(sighting.uid)
    for (target, stamp), uids in sorted(runs.items()):
        if len(uids) > 1:
            yield f"{target} ran {len(uids)} times for revision {stamp}"
    if history.triggers > history.triggers_due:
        yield f"{history.triggers} triggers were sent to {history.triggers_due} nodes"


def keeps_passwords(history: History) -> Iterator[str]:
    last: dict[str, str] = {}
    for sighting in _in_order(history):
        if sighting.password or sighting.target in last:
            if last.get(sighting.target, sighting.password) != sighting.password:
                yield f"the password in {sighting.target} changed at revision {sighting.stamp}"
            last[sighting.target] = sighting.password


def counts_revisions(history: History) -> Iterator[str]:
    numbers: dict[str, int] = {}
    for sighting in _in_order(history):
        stamp, number = sighting.stamp, sighting.revision
        if not number or numbers.get(stamp) == number:
            continue
        lowest = max(numbers.values(), default=0) + 1
        highest = history.revision_limits.get(stamp, lowest)
        if stamp in numbers:
            yield f"the same inputs, {stamp}, were Helm revision {numbers[stamp]} and {number}"
        elif not lowest <= number <= highest:
            yield f"inputs {stamp} were Helm revision {number}, not {lowest} to {highest}"
        numbers[stamp] = number


def distrusts_the_cache(history: History) -> Iterator[str]:
    for target in sorted({each.target for each in history.sightings if each.stamp == DAMAGED}):
        yield f"{target} was deployed from a damaged file"


def never_crashes(history: History) -> Iterator[str]:
    yield from history.crashes


RULES: dict[str, Callable[[History], Iterator[str]]] = {
    "convergence": converges,
    "leak": leaks_nothing,
    "deletion": deletes_rightly,
    "trespass": leaves_others_alone,
    "order": keeps_order,
    "capacity": keeps_capacity,
    "window": partial(keeps_still, "window", "the window was closed"),
    "pause": partial(keeps_still, "pause", "the Fleet was paused"),
    "idle": partial(keeps_still, "idle", "only a README had changed"),
    "stage": keeps_stages,
    "concurrency": keeps_max_concurrent,
    "leader": has_one_writer,
    "hook": runs_hooks_once,
    "password": keeps_passwords,
    "revision": counts_revisions,
    "content": distrusts_the_cache,
    "crash": never_crashes,
}


def judge(history: History) -> dict[str, list[str]]:
    """The rules that were broken, and how."""
    return {name: found for name, rule in RULES.items() if (found := list(rule(history)))}


def _in_order(history: History) -> list[Sighting]:
    return sorted(history.sightings, key=lambda sighting: sighting.version)


def _act_of(history: History, write: Write) -> Act:
    begun = [act for act in history.acts if act.began_at <= write.time]
    return begun[-1] if begun else history.acts[0]


def _facts_of(sighting: Sighting) -> set[Fact]:
    if sighting.gone:
        return {Fact(sighting.target, "gone")}
    ready = {Fact(sighting.target, "ready", sighting.stamp)} if sighting.ready else set()
    return {Fact(sighting.target, "written", sighting.stamp), *ready}


def _facts_by_act(history: History) -> list[dict[Fact, int]]:
    """For each act, the version at which each fact first came about in it."""
    found: list[dict[Fact, int]] = [{} for _ in history.acts]
    holding: dict[str, set[Fact]] = defaultdict(set)
    for sighting in _in_order(history):
        now = _facts_of(sighting)
        if begun := sum(act.began_after < sighting.version for act in history.acts):
            for fact in now - holding[sighting.target]:
                found[begun - 1].setdefault(fact, sighting.version)
        holding[sighting.target] = now
    return found
