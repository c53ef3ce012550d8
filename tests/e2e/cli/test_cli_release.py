"""`convoy release …`. Most tests write the status themselves, to reach each state exactly."""

import json
import re

import pytest

from lab.wait import wait_for
from support import manifests as m

REQUESTED = "convoy.kumodo.io/sync-requested-at"
SERVICES = {"type": "syncWave", "target": {"kind": "Service"}, "waveStrategy": {"wave": 1}}
JOBS = {"type": "syncWave", "target": {"kind": "Job"}, "waveStrategy": {"wave": -1}}


@pytest.fixture
def release(stopped_controller, kube):
    kube.apply(m.git_release("web", kube.namespace))


@pytest.fixture
def mutations(convoy, release):
    def run(verb, *flags, given=None, code=0):
        source = [] if given is None else ["-f", "-"]
        arguments = ["release", "mutations", verb, "web", *source, *flags]
        return convoy.run(*arguments, stdin=json.dumps(given), code=code, plugin=True)

    return run


def report(kube, handled, reason, message="", generation=1, started="2026-01-01T00:00:00Z"):
    ready = {
        "type": "Ready",
        "status": str(reason == "Applied"),
        "reason": reason,
        "message": message,
        "observedGeneration": generation,
        "lastTransitionTime": "2026-01-01T00:00:00Z",
    }
    waves = [{"number": 0, "state": "Completed", "applied": True, "resources": 1}]
    hooks = [{"object": "Job seed", "point": "preSync", "state": "Succeeded"}]
    for entry in waves + hooks:
        entry["startedAt"] = started
    status = {"lastHandledSyncAt": handled, "revision": "main@1", "waveCount": 2, "waves": waves}
    kube.patch(
        "release", "web", {"status": status | {"hooks": hooks, "conditions": [ready]}}, "status"
    )


def requested(kube):
    return wait_for(lambda: kube.get("release", "web")["metadata"]["annotations"][REQUESTED])


def test_mutations_are_added_once_listed_and_removed(mutations, kube, audit):
    assert "no mutations" in mutations("list").stdout
    assert mutations("add", given=[SERVICES, JOBS]).stdout.count("added") == 2
    audit.mark()
    with_null = SERVICES | {"target": {"kind": "Service", "name": None}}
    assert mutations("add", given=[with_null]).stdout.startswith("unchanged")
    assert audit.writes() == []
    assert re.search(r"\n1 +syncWave +every Job +wave -1", mutations("list").stdout)

    assert "no index 2" in mutations("remove", "--index", "2", code=2).stderr
    mutations("remove", "--index", "0")
    assert json.loads(mutations("list", "-o", "json").stdout) == [JOBS]
    mutations("add", given=[SERVICES])
    mutations("remove", given=[JOBS])
    assert kube.get("release", "web")["mutations"] == [SERVICES]
    assert mutations("remove", given=[JOBS]).stdout.startswith("absent")
    mutations("remove", "--all")
    assert "mutations" not in kube.get("release", "web")


def test_the_nulls_in_a_patch_are_stored(mutations, kube):
    target = {"target": {"kind": "Service"}}
    given = [
        target | {"type": "strategicMergePatch", "inline": [{"spec": {"selector": None}}]},
        target | {"type": "jsonPatch", "patches": [{"op": "add", "path": "/a", "value": None}]},
    ]
    mutations("add", given=given)
    assert kube.get("release", "web")["mutations"] == given
    assert mutations("add", given=given).stdout.count("unchanged") == 2


def test_bad_mutations_are_refused_without_a_cluster(offline_convoy, tmp_path):
    file = tmp_path / "waves.yaml"
    file.write_text(json.dumps([SERVICES, JOBS | {"waveStrategy": {"wave": "one"}}]))
    error = offline_convoy.run("release", "mutations", "add", "web", "-f", file, code=2).stderr
    assert "waves.yaml: mutations[1].waveStrategy.wave" in error
    assert "exactly one" in offline_convoy.run("release", "mutations", "remove", "a", code=2).stderr


def test_a_missing_release_is_named(convoy, release, namespace):
    for command in (["sync"], ["mutations", "list"]):
        error = convoy.run("release", *command, "other", code=1).stderr
        assert f"no Release other in namespace {namespace}" in error


def test_an_edit_keeps_what_another_wrote_meanwhile(convoy, release, kube, fault_proxy, tmp_path):
    def race(verb, *flags, theirs):
        held = fault_proxy.hold("PATCH .*/releases/web")
        command = ["release", "mutations", verb, "web", "--kubeconfig", fault_proxy.kubeconfig]
        edit = convoy.start(*command, *flags)
        held.wait_hit()
        kube.patch("release", "web", {"mutations": theirs})
        held.release()
        return edit.wait(), kube.get("release", "web")["mutations"]

    file = tmp_path / "waves.yaml"
    file.write_text(json.dumps([SERVICES]))
    assert race("add", "-f", file, theirs=[JOBS]) == (0, [JOBS, SERVICES])
    # Index 0 now means another mutation.
    assert race("remove", "--index", "0", theirs=[SERVICES]) == (1, [SERVICES])


def test_sync_without_waiting_only_asks(convoy, release, kube):
    convoy.run("release", "sync", "web", "--wait=false", "--rerender")
    token = requested(kube)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z", token)
    annotations = kube.get("release", "web")["metadata"]["annotations"]
    assert annotations["convoy.kumodo.io/rerender-requested-at"] == token


def test_sync_is_not_fooled_by_an_earlier_success(convoy, release, kube):
    report(kube, "2999-01-01T00:00:00Z", "Applied")
    error = convoy.run("release", "sync", "web", "--timeout", "1s", code=1).stderr
    assert "the controller has not answered" in error


@pytest.mark.parametrize(
    ("reason", "code"),
    [("Applied", 0), ("WaveFailed", 1), ("Invalid", 1), ("RolledBack", 1), ("PruneProtected", 3)],
)
def test_sync_follows_the_release_to_its_end(convoy, release, kube, reason, code):
    sync = convoy.start("release", "sync", "web")
    token = requested(kube)
    report(kube, token, "Applied", generation=0)
    sync.wait_output("wave 0 started")
    report(kube, token, "Degraded", "the \x1b[2J database")
    sync.wait_output("waiting: the ?[2J database")
    report(kube, "2999-01-01T00:00:00Z", reason, "the cause")
    assert sync.wait() == code
    assert sync.output.endswith("the cause\n" if code else "web is ready at revision main@1\n")


def test_sync_shows_only_what_starts_after_the_request(convoy, release, kube):
    report(kube, "", "Applied")
    sync = convoy.start("release", "sync", "web", "--wait-for-window")
    token = requested(kube)
    report(kube, token, "WaitingForWindow", "closed")
    sync.wait_output("closed")
    assert sync.output == "waiting: closed\n"
    for reason in ("Progressing", "Applied"):
        report(kube, token, reason, started="2026-01-02T00:00:00Z")
    assert sync.wait() == 0
    assert sync.output.count("wave 0 started") == sync.output.count("hook succeeded") == 1


def test_sync_waits_out_what_may_pass(convoy, release, kube):
    sync = convoy.start("release", "sync", "web")
    token = requested(kube)
    for reason in ("ApplyFailed", "ClusterError", "PruneFailed", "WaitingForHook", "RollingBack"):
        report(kube, token, reason)
        sync.wait_output(f"waiting: {reason}")
    report(kube, token, "Applied")
    assert sync.wait() == 0


def test_mutations_give_up_at_the_timeout(mutations, fault_proxy):
    fault_proxy.hold("GET .*/releases/web")
    flags = ["--kubeconfig", fault_proxy.kubeconfig, "--timeout", "300ms"]
    assert "timed out after 300ms" in mutations("list", *flags, code=1).stderr


def test_sync_ends_when_the_release_is_deleted(convoy, release, kube):
    sync = convoy.start("release", "sync", "web")
    report(kube, requested(kube), "Applying", "busy")
    sync.wait_output("busy")
    kube.delete("release", "web")
    assert sync.wait() == 1
    assert "was deleted" in sync.output


def test_status_shows_releases_to_an_account_without_secrets(convoy, release, kube):
    assert "WaitingForController" in convoy.run("status").stdout
    report(kube, "", "WaitingForWaveHealth", "the database")
    rules = [{"apiGroups": ["core.convoy.kumodo.io"], "resources": ["releases"], "verbs": ["list"]}]
    result = convoy.run("status", "--kubeconfig", kube.account_kubeconfig("reader", rules))
    assert re.search(r"web +controller +main@1 +1/2 .* WaitingForWaveHealth +the d", result.stdout)
    assert "only Releases are shown" in result.stderr


def test_sync_starts_a_manual_release(convoy, controller, kube, git_repo):
    git_repo.commit({"app.yaml": m.deployment("web")})
    manual = m.git_release("web", kube.namespace, syncPolicy={"automatic": False})
    kube.apply(m.cluster(), m.git_repository(git_repo.url), manual)
    kube.wait_condition("release", "web", "Ready", "False", "WaitingForSync")
    assert "web is ready at revision main@" in convoy.run("release", "sync", "web").stdout
    entry = json.loads(convoy.run("status", "web", "-o", "json").stdout)
    assert (entry["managedBy"], entry["state"]) == ("controller", "Ready")
    assert [item["health"] for item in entry["objects"]] == ["Healthy"]
