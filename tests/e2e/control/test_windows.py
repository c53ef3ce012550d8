"""The controller's time gate: windows, freezes, pauses and overrides."""

import json
import time
from pathlib import Path

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support import schedules as s

pytestmark = pytest.mark.usefixtures("controller")

IGNORE = ["--ignore-window", "--reason", "checkout is down"]
NO_SCHEDULE = dict.fromkeys(("cron", "duration", "timeZone", "freezes"))
WAITING = "WaitingForWindow"


class App:
    """The Release app, of a folder whose ConfigMap a holds a version."""

    def __init__(self, kube, repo):
        self.kube, self.repo = kube, repo

    def commit(self, version, *objects, settings=None):
        files = {"app/a.yaml": [m.configmap("a", v=version), *objects]}
        return self.repo.commit(files | ({} if settings is None else {"app/fleet.yaml": settings}))

    def declare(self, **spec):
        release = m.git_release("app", self.kube.namespace, ("app",), **spec)
        self.kube.apply(r.git_source(self.repo), release)

    def deploy(self, **spec):
        commit = self.commit("1")
        self.declare(**spec)
        r.wait_ready(self.kube, commit=commit)

    def schedule(self, schedule):
        self.kube.patch("release", "app", {"spec": {"schedule": NO_SCHEDULE | schedule}})

    def schedule_cluster(self, schedule):
        spec = {"deploymentSchedule": NO_SCHEDULE | schedule}
        self.kube.patch("cluster", "local", {"spec": spec})

    def go_round(self):
        r.wait_fetches(self.repo, self.kube, 2)

    @property
    def version(self):
        return self.kube.get("configmap", "a")["data"]["v"]


@pytest.fixture
def app(kube, git_repo):
    return App(kube, git_repo)


def history(convoy):
    return json.loads(convoy.run("release", "history", "app", "-o", "json").stdout)


def in_two_waves(*later):
    """The second wave waits until the outcome of lab/gate is ok."""
    return [m.pod("gate", "hold"), *(m.in_wave(item, 1, "waitForHealthy") for item in later)]


def test_only_the_newest_commit_goes_at_the_opening(app, controller, convoy, kube, audit):
    app.deploy()
    app.schedule(s.closed())
    r.wait_ready(kube)
    audit.mark()
    for version in "234":
        newest = app.commit(version)
        r.wait_held(kube, WAITING, commit=newest)
    app.schedule(s.daily(later := s.soon(s.HOUR) // 60 * 60))
    wait_for(lambda: r.status(kube)["waitingUntil"] == s.stamp(later))
    # A cron line has only minutes, so a freeze sets the second at which the window opens.
    opening = s.soon(6)
    app.schedule(s.opened() | s.frozen(opening))
    wait_for(lambda: r.status(kube).get("waitingUntil") != s.stamp(later))
    controller.kill()
    controller.start()

    wait_for(lambda: app.version != "1")
    r.wait_ready(kube, commit=newest)
    (write,) = r.deployed_writes(audit)
    print(f"written {write.received - opening:.3f} s after the opening")
    assert opening <= write.received < opening + 10
    assert min(w.received for w in audit.writes(resource="secrets")) >= opening
    assert (app.version, len(history(convoy))) == ("4", 2)
    r.wait_ready(kube, commit=app.commit("5"))


def test_a_controller_that_missed_the_opening_deploys(app, controller, convoy, kube):
    """The Release is manual, so it also has to remember that a person asked."""
    opening = s.soon(3600)
    app.commit("1")
    app.declare(syncPolicy={"automatic": False})
    app.schedule_cluster(s.daily(opening))
    r.wait_held(kube, "WaitingForSync")
    assert "still requested" in convoy.run("release", "sync", "app", code=4).stderr
    controller.kill()
    app.schedule_cluster(s.opened())
    controller.start()
    r.wait_ready(kube)
    r.wait_held(kube, "WaitingForSync", commit=app.commit("2"))
    assert app.version == "1"


def test_waiting_costs_nothing(app, controller, kube, audit):
    app.commit("1")
    release = m.git_release("app", kube.namespace, ("app",), schedule=s.closed())
    kube.apply(r.git_source(app.repo, interval="1h"), release)
    r.wait_held(kube, WAITING)
    r.wait_event(kube, WAITING)
    schedstat = Path(f"/proc/{controller.process.pid}/schedstat")
    audit.mark()
    before = int(schedstat.read_text().split()[0])
    time.sleep(1.5)  # the span that is measured
    milliseconds = (int(schedstat.read_text().split()[0]) - before) / 1e6
    print(f"{milliseconds} ms of CPU")
    assert milliseconds < 15
    assert audit.writes() == []


def test_the_nearest_windows_count_and_all_freezes_hold(app, convoy, kube):
    def is_open(subject):
        return "Closed now" not in convoy.run("schedule", "calendar", subject).stdout

    app.deploy()
    app.schedule_cluster(s.closed())
    wait_for(lambda: kube.get("cluster", "local")["status"]["observedGeneration"] == 2)
    r.wait_held(kube, WAITING, commit=app.commit("2"))
    r.wait_ready(kube, commit=app.commit("3", settings={"schedule": s.opened()}))
    assert (is_open("app"), is_open("cluster/local")) == (True, False)
    app.schedule_cluster(s.opened())
    commit = app.commit("4", settings={"schedule": s.closed()})
    r.wait_held(kube, WAITING, commit=commit)
    assert (is_open("app"), is_open("cluster/local")) == (False, True)
    app.schedule({"windows": [s.closed(), s.opened(), s.closing(s.soon(600))]})
    r.wait_ready(kube, commit=commit)

    commit = app.commit("5", settings={"schedule": s.frozen(s.soon(1000), "by content")})
    r.wait_held(kube, WAITING, "by content", commit=commit)
    app.schedule_cluster(s.frozen(s.soon(2000), "by cluster"))
    commit = app.commit("6", settings={})
    r.wait_held(kube, WAITING, "by cluster", commit=commit)
    app.schedule(s.frozen(reason="by release"))
    app.schedule_cluster({})
    r.wait_held(kube, WAITING, "by release")
    assert app.version == "4"
    app.schedule(s.frozen(s.soon(2)))
    r.wait_ready(kube, commit=commit)


def test_nothing_else_writes_while_closed(app, controller, convoy, kube, audit):
    """The first render has no fleet.yaml, and going back to it must not open the window."""
    app.deploy()
    r.wait_ready(kube, commit=app.commit("2"))
    app.commit("2", settings={"schedule": s.closed()})
    wait_for(lambda: r.status(kube)["contentSchedule"])
    audit.mark()

    kube.patch("configmap", "a", {"data": {"v": "drifted"}})
    r.wait_held(kube, WAITING, "was changed")
    assert WAITING in convoy.run("release", "rollback", "app", code=4).stderr
    convoy.run("release", "pin", "app", "--to", "1")
    r.wait_held(kube, WAITING)
    controller.kill()
    controller.start()
    kube.delete("release", "app")
    wait_for(lambda: r.condition(kube, "app", "Healthy")["reason"] == "Deleting")
    r.wait_held(kube, WAITING)
    assert r.deployed_writes(audit) == []

    convoy.run("release", "sync", "app", *IGNORE, "--wait=false")
    kube.wait_gone("release", "app")
    assert not kube.exists("configmap", "a")


def test_a_rollback_waits_for_its_window(app, convoy, kube):
    app.deploy()
    r.wait_ready(kube, commit=app.commit("2"))
    app.schedule(s.closed())
    rollback = convoy.start("release", "rollback", "app", "--wait-for-window")
    rollback.wait_output("the next window opens")
    assert app.version == "2"
    app.schedule(s.opened())
    assert rollback.wait() == 0
    assert app.version == "1"


def test_a_fix_that_came_while_a_rollback_waited_follows_it(app, convoy, kube):
    app.deploy()
    r.wait_ready(kube, commit=app.commit("2"))
    app.schedule(s.closed())
    convoy.run("release", "rollback", "app", "--wait=false")
    wait_for(lambda: "heldRollbackAt" in r.status(kube))
    fix = app.commit("3")
    r.wait_held(kube, WAITING, commit=fix)
    app.schedule(s.opened())
    r.wait_ready(kube, commit=fix)
    assert app.version == "3"
    assert [run["kind"] for run in history(convoy)][:3] == ["Sync", "Rollback", "Sync"]


def test_a_sync_that_lets_a_deletion_through_succeeds(app, convoy, kube):
    app.deploy()
    app.schedule(s.closed())
    kube.kubectl("delete", "release", "app", "--wait=false")
    r.wait_held(kube, WAITING, "being deleted")
    assert "app is deleted" in convoy.run("release", "sync", "app", *IGNORE).stdout
    assert not kube.exists("configmap", "a")


def test_drift_and_retries_wait_for_the_window(app, kube, audit):
    refused = m.in_wave(m.configmap("b"), 1, "waitForHealthyWithTimeout", "1s")
    app.commit("1", m.pod("gate", "hold"), refused)
    app.declare(syncPolicy={"retryBackoff": {"initial": "300ms", "max": "300ms"}})
    wait_for(lambda: r.status(kube)["retries"])
    app.schedule(s.closed())
    r.wait_held(kube, "WaveFailed")
    audit.mark()
    kube.set_outcome("lab/gate", "ok")
    kube.delete("configmap", "a")
    r.wait_fetches(app.repo, kube, 3)
    assert r.deployed_writes(audit) == []
    app.schedule(s.opened())
    r.wait_ready(kube)
    assert (app.version, kube.exists("configmap", "b")) == ("1", True)


@pytest.mark.parametrize(("outcome", "version"), [("ok", "2"), ("fail", "1")])
def test_a_sync_that_has_begun_goes_on_after_the_close(app, kube, outcome, version):
    """Even when a newer commit waits behind it."""
    app.deploy(failurePolicy={"rollback": "OnReleaseFailure"})
    commit = app.commit("2", *in_two_waves(m.job("check", outcome)))
    r.wait_held(kube, "WaitingForWaveHealth", commit=commit)
    close = s.soon(1)
    app.schedule(s.closing(close))
    wait_for(lambda: time.time() > close)
    r.wait_held(kube, WAITING, commit=app.commit("3"))
    kube.set_outcome("lab/gate", "ok")
    if outcome == "ok":
        wait_for(lambda: kube.exists("job", "check"))
    r.wait_data(kube, "a", v=version)
    r.wait_held(kube, WAITING)


@pytest.mark.parametrize("subject", ["release/app", "cluster/local"])
def test_a_pause_holds_at_the_next_wave(app, convoy, kube, subject):
    app.commit("1", *in_two_waves(m.configmap("b")))
    app.declare()
    r.wait_held(kube, "WaitingForWaveHealth")
    convoy.run("pause", subject, "--reason", "on call")
    app.go_round()
    kube.set_outcome("lab/gate", "ok")
    r.wait_held(kube, "Paused", "on call")
    sync = convoy.start("release", "sync", "app", *IGNORE)
    sync.wait_output("is paused")
    assert not kube.exists("configmap", "b")
    convoy.run("resume", subject)
    assert sync.wait() == 0
    assert kube.exists("configmap", "b")


def test_the_timeout_has_to_fit(app, convoy, kube):
    app.commit("1")
    app.declare(schedule=s.opened(), syncPolicy={"timeout": "4h"})
    r.wait_held(kube, "WindowTooShort", "4h", "3h")
    convoy.run("release", "sync", "app", code=4)
    kube.patch("release", "app", {"spec": {"syncPolicy": {"timeout": "150m"}}})
    r.wait_held(kube, WAITING, "room for the timeout of 2h30m")
    sync = convoy.start("release", "sync", "app", "--wait-for-window")
    sync.wait_output("the next window")
    assert not kube.exists("configmap", "a")
    kube.patch("release", "app", {"spec": {"syncPolicy": {"timeout": "1h"}}})
    assert sync.wait() == 0


def test_a_mistake_keeps_it_closed(app, convoy, kube, audit):
    app.deploy()
    r.wait_ready(kube, commit=app.commit("2"))
    audit.mark()
    app.schedule({"cron": "0 25 * * *", "duration": "24h"})
    r.wait_ready(kube)
    assert "InvalidSchedule" in convoy.run("release", "rollback", "app", code=1).stderr
    app.commit("3")
    assert "schedule: cron: hour" in convoy.run("release", "sync", "app", code=1).stderr
    app.schedule_cluster(s.opened() | {"timeZone": "Mars/Base"})
    wait_for(lambda: kube.get("cluster", "local")["status"]["observedGeneration"] == 2)
    app.schedule(s.opened())
    r.wait_held(kube, "InvalidSchedule", "deploymentSchedule: timeZone")
    assert r.deployed_writes(audit) == []


def test_a_mistake_in_fleet_yaml_is_named(app, kube, audit):
    app.commit("1", settings={"schedule": {"cron": "0 0 31 2 *", "duration": "1h"}})
    app.declare()
    r.wait_held(kube, "RenderFailed", "fleet.yaml: schedule: cron", "never matches")
    assert r.deployed_writes(audit) == []


def test_an_override_is_recorded_and_counts_for_one_request(app, convoy, kube):
    app.deploy()
    app.schedule(s.closed())
    r.wait_ready(kube)
    app.commit("2")
    convoy.run("release", "sync", "app", *IGNORE)
    assert r.wait_event(kube, "WindowIgnored")["message"] == "checkout is down"
    r.wait_held(kube, WAITING, commit=app.commit("3"))
    assert app.version == "2"
    convoy.run("release", "rollback", "app", "--ignore-window", "--reason", "worse")
    assert app.version == "1"
    assert [run.get("override") for run in history(convoy)] == ["worse", "checkout is down", None]

    app.schedule(s.closed() | s.frozen(reason="year end"))
    r.wait_held(kube, WAITING)
    convoy.run("release", "rollback", "app", "--to", "2", *IGNORE, code=4)
    assert "heldRollbackAt" not in r.status(kube)
    convoy.run("release", "rollback", "app", "--to", "2", code=4)
    assert "year end" in convoy.run("release", "sync", "app", *IGNORE, code=4).stderr
    convoy.run("release", "sync", "app", code=4)
    app.schedule(s.closed())
    convoy.run("release", "sync", "app", code=4)
    assert app.version == "1"

    app.schedule(s.opened())
    r.wait_ready(kube)
    assert app.version == "3"
    assert "a sync was asked for" in r.wait_event(kube, "RollbackRefused")["message"]


def test_fleet_yaml_gives_a_release_its_namespace(app, kube):
    app.commit("1", settings={"defaultNamespace": kube.namespace})
    release = m.git_release("app", kube.namespace, ("app",))
    del release["spec"]["content"]["manifests"]["targetNamespace"]
    kube.apply(r.git_source(app.repo), release)
    r.wait_data(kube, "a", v="1")
