"""Each rule of the fault harness objects to a history that breaks it, and to no other."""

from dataclasses import replace

import pytest

from chaos import oracle, planted
from chaos.campaign import subject
from chaos.cycle_story import make_cycle_plot
from chaos.fleet_plot import make_fleet_plot
from chaos.history import (
    DAMAGED,
    Act,
    Attempt,
    Expectation,
    Fact,
    Grant,
    History,
    Rollout,
    Sighting,
    Write,
)
from chaos.proxy import Scope
from chaos.release_plot import make_plot, revision_limits
from chaos.schedule import CACHE_FAULTS, FAULTS, Schedule
from lab.tools import ROOT

HOOK, DB, WEB, OLD = "jobs/migrate", "deployments/db", "configmaps/web", "configmaps/old"
LOGIN = "secrets/login"
FRAIL, STURDY, EAST, WEST = (f"deployments/{name}" for name in ("frail", "sturdy", "east", "west"))


@pytest.fixture
def history():
    """A window opens at 110. A hook runs, two waves follow, an object and a Node are replaced."""
    order = [
        {Fact(HOOK, "ready", "2")},
        {Fact(DB, "written", "2")},
        {Fact(DB, "ready", "2")},
        {Fact(WEB, "written", "2")},
        {Fact(OLD, "gone")},
    ]
    present = {DB: "2", WEB: "2"}
    expected = Expectation(present, {"releases/*"}, {OLD}, [order], set(order[0]))
    first = Act("first", Expectation(), began_at=50)
    act = Act("second", expected, 100, 10, (100, 110), present | {"releases/app": ""})
    sightings = [
        Sighting(1, "nodes/a", "a", "", ready=True),
        Sighting(2, HOOK, "h1", "1", ready=True),
        Sighting(3, DB, "d", "1", ready=True),
        Sighting(4, LOGIN, "l", "1", password="p", revision=1),
        Sighting(20, HOOK, "h2", "2", ready=True),
        Sighting(30, DB, "d", "2"),
        Sighting(40, DB, "d", "2", ready=True),
        Sighting(50, WEB, "w", "2"),
        Sighting(55, LOGIN, "l", "2", password="p", revision=2),
        Sighting(60, OLD, "o", "1", gone=True),
        Sighting(70, "nodes/b", "b", "", ready=True),
        Sighting(80, "nodes/a", "a", ""),
    ]
    writes = [
        Write(105, "patch", "releases/app"),
        Write(110, "delete", HOOK),
        Write(111, "patch", DB),
        Write(112, "delete", OLD),
        Write(113, "delete", WEB, done=False),
    ]
    limits = {"1": 1, "2": 2, "3": 4}
    return History([first, act], sightings, writes, {HOOK}, {"configmaps/theirs"}, limits, 1, 1, 1)


@pytest.fixture
def fleet():
    """Revision 1 goes everywhere, and 2 fails on a canary, which misses 3. Replica b takes over."""
    changes = [
        (10, FRAIL, "1", 12),
        (11, STURDY, "1", 13),
        (14, EAST, "1", 15),
        (16, WEST, "1", 17),
        (20, FRAIL, "2", None),
        (21, STURDY, "2", 22),
        (30, STURDY, "3", 32),
        (34, WEST, "3", 36),
        (38, EAST, "3", 40),
        (42, FRAIL, "3", 44),
    ]
    sightings = [Sighting(written, target, "", stamp) for written, target, stamp, _ in changes]
    sightings += [Sighting(at, t, "", stamp, ready=True) for _, t, stamp, at in changes if at]
    return History(
        [
            Act("paused", Expectation(), 100, closed=(100, 110), closed_by="pause"),
            Act("readme", Expectation(), 120, closed=(120, 130), closed_by="idle"),
        ],
        sightings,
        [Write(105, "patch", "fleets/f"), Write(111, "patch", EAST), Write(125, "put", "leases/l")],
        rollout=Rollout([{FRAIL, STURDY}, {EAST, WEST}], 1, {"3": FRAIL}),
        # The answer to a's last renewal is noted late.
        grants=[Grant(1, 100, "a"), Grant(3, 110, "b"), Grant(2, 111, "a")],
        attempts=[Attempt(109, "a", "PATCH /x"), Attempt(112, "b", "PATCH /x")],
    )


def login(history, stamp, revision, password="p", uid="l"):
    version = max(each.version for each in history.sightings) + 1
    history.sightings.append(
        Sighting(version, LOGIN, uid, stamp, password=password, revision=revision)
    )


def moved(history, version, to):
    history.sightings = [
        replace(each, version=to) if each.version == version else each for each in history.sightings
    ]


def unseen(history, version):
    history.sightings = [each for each in history.sightings if each.version != version]


DOCTORED = {
    "stale object": ("convergence", lambda h: h.acts[1].state.update({WEB: "1"})),
    "missing object": ("convergence", lambda h: h.acts[1].state.pop(DB)),
    "wait ran out": ("convergence", lambda h: setattr(h.acts[1], "gave_up", "the status")),
    "hook never ran": (
        "convergence",
        lambda h: h.acts[1].expected.required.add(Fact("jobs/other", "ready", "2")),
    ),
    "object left": ("leak", lambda h: h.acts[1].state.update({OLD: "1"})),
    "secret left": ("leak", lambda h: h.acts[0].state.update({"secrets/convoy.x.0": ""})),
    "wanted object deleted": ("deletion", lambda h: h.writes.append(Write(120, "delete", WEB))),
    "deleted an act early": ("deletion", lambda h: h.writes.append(Write(99, "delete", OLD))),
    "foreign object written": (
        "trespass",
        lambda h: h.writes.append(Write(120, "patch", "configmaps/theirs")),
    ),
    "wave before health": ("order", lambda h: moved(h, 50, 35)),
    "never healthy": ("order", lambda h: unseen(h, 40)),
    "wave before hook": ("order", lambda h: moved(h, 20, 35)),
    "pruned before waves": ("order", lambda h: moved(h, 60, 45)),
    "cordon before replacement": ("capacity", lambda h: moved(h, 70, 90)),
    "write in closed window": ("window", lambda h: h.writes.append(Write(109.9, "patch", DB))),
    "refused write in closed window": (
        "window",
        lambda h: h.writes.append(Write(100, "detach", "machines/a", done=False)),
    ),
    "hook made again": ("hook", lambda h: h.sightings.append(Sighting(95, HOOK, "h3", "2"))),
    "trigger sent again": ("hook", lambda h: setattr(h, "triggers", 2)),
    "hand edit stays": ("convergence", lambda h: h.acts[1].state.update({DB: "2, edited by hand"})),
    "new password in an upgrade": ("password", lambda h: login(h, "3", 3, "q")),
    "new password in a rollback": ("password", lambda h: login(h, "1", 1, "q")),
    "new password in a new Secret": ("password", lambda h: login(h, "2", 2, "q", uid="m")),
    "password changed and put back": (
        "password",
        lambda h: (login(h, "2", 2, "q"), login(h, "2", 2)),
    ),
    "password removed": ("password", lambda h: login(h, "2", 2, "")),
    "revision counts with the same inputs": ("revision", lambda h: login(h, "2", 3)),
    "revision stays with new inputs": ("revision", lambda h: login(h, "3", 2)),
    "revision skips": ("revision", lambda h: login(h, "3", 5)),
    "damaged file deployed": (
        "content",
        lambda h: h.sightings.append(Sighting(95, WEB, "w", DAMAGED)),
    ),
    "crash": ("crash", lambda h: h.crashes.append("it ended with -11")),
}


def deleted_in_pause(history):
    history.acts[0].expected.doomed.add(EAST)
    history.writes.append(Write(105, "delete", EAST))


DOCTORED_FLEETS = {
    "bad revision passes": ("stage", lambda h: h.sightings.append(Sighting(25, WEST, "", "2"))),
    "stage before its canary is ready": ("stage", lambda h: moved(h, 32, 35)),
    "reachable canary passed over": ("stage", lambda h: h.rollout.skipped.clear()),
    "two at once": ("concurrency", lambda h: moved(h, 36, 39)),
    "slot freed without health": ("concurrency", lambda h: unseen(h, 15)),
    "write in a pause": ("pause", lambda h: h.writes.append(Write(109, "patch", EAST))),
    "deletion in a pause": ("pause", deleted_in_pause),
    "write after a README": ("idle", lambda h: h.writes.append(Write(121, "patch", EAST))),
    "old leader writes": ("leader", lambda h: h.attempts.append(Attempt(112, "a", "PATCH /x"))),
    "standby writes": ("leader", lambda h: h.attempts.append(Attempt(109, "b", "PATCH /x"))),
    "write before any Lease": ("leader", lambda h: h.attempts.append(Attempt(99, "a", "PUT /x"))),
}


def test_a_sound_history_breaks_no_rule(history, fleet):
    assert oracle.judge(history) == oracle.judge(fleet) == {}


def test_a_rollback_shows_its_old_revision_and_may_count_as_one(history):
    login(history, "1", 1)
    login(history, "3", 4)
    assert oracle.judge(history) == {}


@pytest.mark.parametrize("case", DOCTORED)
def test_a_doctored_history_breaks_its_rule_alone(history, case):
    rule, doctor = DOCTORED[case]
    doctor(history)
    assert list(oracle.judge(history)) == [rule]


@pytest.mark.parametrize("case", DOCTORED_FLEETS)
def test_a_doctored_rollout_breaks_its_rule_alone(fleet, case):
    rule, doctor = DOCTORED_FLEETS[case]
    doctor(fleet)
    assert list(oracle.judge(fleet)) == [rule]


def test_every_rule_is_shown_to_object():
    assert {rule for rule, _ in (DOCTORED | DOCTORED_FLEETS).values()} == set(oracle.RULES)


def test_a_seed_decides_the_story_and_the_faults():
    def told(seed):
        schedule = Schedule(seed, 1, 3)
        schedule.begin_act(0)
        faults = [schedule.next_fault(traffic) for traffic in list(FAULTS) * 200]
        return make_plot(seed), make_cycle_plot(seed), make_fleet_plot(seed), faults

    assert told(7) == told(7)
    assert all(a != b for a, b in zip(told(7), told(14), strict=True))


def test_no_plot_dooms_what_is_to_be_kept_or_ends_with_anything_else():
    for seed in range(300):
        scenes = make_plot(seed).scenes
        doomed = set().union(*(scene.expected.doomed for scene in scenes))
        assert not any(role in target for target in doomed for role in ("kept", "protected"))
        assert not any("plain" in target for target in scenes[-1].expected.present)


def test_charts_and_manifests_both_meet_every_deed_and_damage():
    plots = [make_plot(seed) for seed in range(1, 101) if subject(seed) == "release"]
    met = [
        {scene.damage or scene.deed for p in plots if p.is_chart == chart for scene in p.scenes}
        for chart in (True, False)
    ]
    assert met[0] == met[1] > {"hand-edit", "roll-back", "fail-wave", *CACHE_FAULTS}
    assert all(revision_limits(plot)["1"] == 1 for plot in plots)


def test_a_campaign_halts_a_fleet_through_each_upset_with_its_failed_canary_cut_off():
    plots = [make_fleet_plot(seed) for seed in range(1, 101) if subject(seed) == "fleet"]
    scenes = [scene for plot in plots for scene in plot.scenes]
    halts = [scene for scene in scenes if scene.deed == "halt" and scene.interrupted]
    assert {scene.upset for scene in halts} == {"", "kill", "freeze"}
    assert {scene.readme for scene in halts} == {True, False}
    assert {scene.deed for scene in scenes} > {"pause", "readme", "leave", "paused-delete"}


def test_lists_are_narrowed_to_the_story():
    narrow = Scope("s", frozenset({"pods"})).narrow
    assert narrow("/api/v1/pods?watch=true") == "/api/v1/namespaces/s/pods?watch=true"
    assert narrow("/api/v1/nodes?labelSelector=a").endswith("=a%2Cconvoy.lab%2Fgroup%3Ds-pool")
    assert narrow("/api/v1/namespaces/s/pods/x") == "/api/v1/namespaces/s/pods/x"


@pytest.mark.parametrize("name", planted.BUGS)
def test_a_planted_bug_still_fits_the_source(name):
    bug = planted.BUGS[name]
    source = (ROOT / bug.file).read_text()
    assert bug.planted_in(source) != source
    assert bug.rule in oracle.RULES
