"""Releases that walk an UpdateStream's graph."""

import json
import re

import pytest

from lab.tools import environment, run
from lab.wait import wait_for
from support import fleets as f
from support import manifests as m
from support import releases as r
from support import schedules
from support import updates as u
from support.replicas import Replica

OPEN = (u.BARRIER, u.offer("3.0.0"))
ROLLS_BACK = {"failurePolicy": {"rollback": "OnReleaseFailure"}}


def walked(convoy, name="app"):
    """The versions of its syncs, oldest first; "" where a repeat has dropped out of the history."""
    history = json.loads(convoy.run("release", "history", name, "-o", "json").stdout)
    versions = {sync["number"]: re.search(r"\d\.\d\.\d", sync["revision"])[0] for sync in history}
    return [versions.get(number + 1, "") for number in range(max(versions))]


def push(repo, serial, *rules, **policy):
    return repo.commit(u.in_folder(u.stream_files(serial, *rules, **policy)))


def new_key(path):
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path, env=environment(path.parent))
    return path


def test_charts_pass_a_barrier_and_a_signed_pause_stops_the_rest(
    controller, convoy, kube, git_repo, helm_repo, tmp_path
):
    template = m.configmap("{{ .Release.Name }}", version="{{ .Chart.Version }}")
    for version in u.VERSIONS:
        helm_repo.publish(m.chart("web", {"all.yaml": template}, version))
    key = new_key(tmp_path / "key")
    first = u.signed(u.stream_files(1, *OPEN, u.offer("2.0.0", 0.5)), key)
    git_repo.commit(u.in_folder(first))

    def release(name, wariness):
        made = m.helm_release(name, kube.namespace, updates=u.updates(wariness=wariness))
        made["spec"]["source"]["helmRegistry"]["chart"]["name"] = "web"
        return made

    kube.apply(
        r.git_source(git_repo),
        m.helm_registry(helm_repo.url),
        m.configmap("signers", file="release@example.com " + key.with_suffix(".pub").read_text()),
        u.stream(verify={"allowedSignersRef": {"name": "signers", "key": "file"}}),
        release("early", 0.2),
        release("late", "0.9"),
    )
    u.wait_at(kube, "3.0.0", "UpToDate", name="early")
    assert walked(convoy, "early") == ["1.0.0", "2.0.0", "3.0.0"]
    r.wait_data(kube, "early", version="3.0.0")
    u.wait_at(kube, "1.0.0", "UpdateThrottled", "0.5", "0.9", name="late")
    barrier = u.count("2.0.0", barrier="migrates the database")
    u.wait_stream(kube, "Loaded", versions=[u.count("3.0.0", 1), barrier, u.count("1.0.0", 1)])

    paused = u.signed(u.stream_files(2, *OPEN, u.pause("2.0.0")), key)
    git_repo.commit(u.in_folder(paused))
    u.wait_at(kube, "1.0.0", "UpdatePaused", "checkout errors", name="late")
    assert "the update to 2.0.0 is paused: checkout errors" in convoy.run("why", "late").stdout
    assert "checkout errors" in convoy.run("status", "late").stdout

    resumed = u.stream_files(3, *OPEN)
    refusals = [
        (paused | resumed, "signature"),
        (first, "serial: 1 is lower than 2"),
        (u.signed(resumed, new_key(tmp_path / "stranger")), "sign"),
        (u.signed(u.stream_files(3, {"action": "skip"}), key), "policy.yaml:"),
    ]
    for files, cause in refusals:
        commit = git_repo.commit(u.in_folder(files))
        u.wait_stream(kube, "GraphRefused", commit[:7], cause, "last good graph stays", serial=2)
    u.wait_at(kube, "1.0.0", "UpdatePaused", "last good graph", name="late")

    controller.stop()
    git_repo.commit(u.in_folder(first))
    controller.start()
    u.wait_stream(kube, "GraphRefused", "serial: 1 is lower than 2", "stay where", serial=2)
    u.wait_at(kube, "3.0.0", "WaitingForStream", name="early")
    u.wait_at(kube, "1.0.0", "WaitingForStream", name="late")
    assert "lower than 2" in convoy.run("why", "late").stdout
    convoy.run("release", "diff", "early")

    git_repo.commit(u.in_folder(u.signed(resumed, key)))
    u.wait_at(kube, "3.0.0", "UpToDate", name="late")
    assert walked(convoy, "late") == walked(convoy, "early") == ["1.0.0", "2.0.0", "3.0.0"]


def test_a_target_that_was_paused_while_the_window_was_closed_is_not_applied(
    controller, convoy, kube, git_repo
):
    """The repository is polled once an hour, so only the look before the sync finds the pause."""
    u.tag_versions(git_repo, "app")
    push(git_repo, 1, *OPEN)
    kube.apply(r.git_source(git_repo, interval="1h"), u.tag_release(kube))
    u.wait_at(kube, "1.0.0", "WaitingForStream", "does not exist")
    kube.patch("cluster", "local", {"spec": {"deploymentSchedule": schedules.closed()}})
    kube.apply(u.stream())
    u.wait_staged(kube, "2.0.0", "WaitingForWindow")
    assert "2.0.0" in convoy.run("release", "diff", "app", code=1).stdout

    push(git_repo, 2, *OPEN, u.pause("2.0.0"))
    opening = schedules.frozen(schedules.soon(7)) | {"cron": None, "duration": None}
    kube.patch("cluster", "local", {"spec": {"deploymentSchedule": opening}})
    u.wait_at(kube, "1.0.0", "UpdatePaused")
    assert walked(convoy) == ["1.0.0"]


def test_a_rollout_wakes_it_and_limits_hold_it(controller, convoy, kube, git_repo):
    u.tag_versions(git_repo, "app")
    push(git_repo, 1)
    walk = u.updates(wariness=0.5, maxVersion="2.5.0")
    kube.apply(r.git_source(git_repo), u.stream(), u.tag_release(kube, walk=walk))
    u.wait_at(kube, "1.0.0", "UpToDate")
    start = schedules.soon(0)
    rollout = {
        "action": "rollout",
        "to": "2.0.0",
        "start": schedules.stamp(start),
        "duration": "10s",
    }
    push(git_repo, 2, *OPEN, rollout)
    status = u.wait_at(kube, "1.0.0", "WaitingForRollout")
    assert status["waitingUntil"] == schedules.stamp(start + 5)
    status = u.wait_at(kube, "2.0.0", "MaxVersion", "3.0.0")
    assert status["lastAppliedAt"] >= schedules.stamp(start + 5)

    dead_end = {"action": "deadend", "version": "2.0.0", "reason": "corrupts the cache"}
    push(git_repo, 3, *OPEN, dead_end)
    u.wait_at(kube, "2.0.0", "DeadEnd", "corrupts the cache")
    assert "corrupts the cache" in convoy.run("status").stdout
    push(git_repo, 4, {"action": "removeRelease", "version": "2.0.0"})
    u.wait_at(kube, "2.0.0", "UnknownVersion")

    kube.patch("release", "app", {"spec": {"updates": {"maxVersion": None}}})
    u.declare(kube, "3.0.0")
    u.wait_at(kube, "3.0.0", "UpToDate")
    u.declare(kube, "1.0.0")
    u.wait_at(kube, "3.0.0", "UpToDate")
    assert walked(convoy) == ["1.0.0", "2.0.0", "3.0.0"]


def test_it_keeps_its_place_without_its_stream_its_status_or_its_field(
    controller, convoy, kube, git_repo
):
    u.tag_versions(git_repo, "app")
    push(git_repo, 1, *OPEN)
    kube.apply(r.git_source(git_repo), u.stream(), u.tag_release(kube))
    u.wait_at(kube, "3.0.0", "UpToDate")
    controller.kill()
    kube.delete("updatestream", "stable")
    kube.patch("release", "app", {"status": {"updates": None}}, "status")
    controller.start()
    u.wait_at(kube, "3.0.0", "WaitingForStream")

    kube.patch("release", "app", {"spec": {"updates": None}})
    r.wait_held(kube, "WouldDowngrade", "3.0.0", "ref.tag")
    assert "go back to 1.0.0" in convoy.run("release", "sync", "app", code=1).stderr
    kube.delete("configmap", "app")
    r.wait_data(kube, "app", version="3.0.0")
    assert walked(convoy) == ["1.0.0", "2.0.0", "3.0.0"]
    u.declare(kube, "2.0.0")
    r.wait_data(kube, "app", version="2.0.0")
    r.wait_ready(kube)
    assert "updates" not in r.status(kube)


def test_a_stream_that_is_not_automatic_waits_to_be_asked(controller, convoy, kube, git_repo):
    u.tag_versions(git_repo, "app")
    push(git_repo, 1, *OPEN, automatic=False)
    kube.apply(r.git_source(git_repo), u.stream(), u.tag_release(kube))
    assert u.wait_at(kube, "1.0.0", "UpdateAvailable")["updates"]["available"] == "2.0.0"
    convoy.run("release", "update", "app", "--to", "2.x", code=2)
    assert "app is at 2.0.0" in convoy.run("release", "update", "app").output
    u.wait_at(kube, "2.0.0", "UpdateAvailable", "3.0.0")

    convoy.run("release", "pin", "app", "--to", "1")
    u.wait_at(kube, "1.0.0", "Pinned")
    convoy.run("release", "unpin", "app")
    convoy.run("release", "update", "app", "--to", "3.0.0")
    assert walked(convoy) == ["", "", "1.0.0", "2.0.0", "3.0.0"]
    assert "up to date" in convoy.run("release", "update", "app").stdout

    convoy.run("release", "rollback", "app", "--to", "3")
    status = u.wait_at(kube, "1.0.0", "FailedBefore", "2.0.0")
    assert sorted(status["updates"]["failed"]) == ["2.0.0", "3.0.0"]


def tag_deployments(repo, *names):
    for version in u.VERSIONS:
        repo.commit({f"{name}/all.yaml": m.deployment(name, version) for name in names})
        repo.git("tag", f"v{version}")


def test_a_version_that_failed_is_taken_neither_again_nor_by_others(
    controller, convoy, kube, git_repo
):
    tag_deployments(git_repo, "app", "other")
    kube.set_outcome("lab/app:2.0.0", "crash")
    push(git_repo, 1, u.offer("2.0.0", 0.5))
    kube.apply(
        r.git_source(git_repo),
        u.stream(maxFailures=0),
        u.tag_release(kube, "app", u.updates(wariness=0), **ROLLS_BACK),
        u.tag_release(kube, "other", u.updates(wariness=1)),
    )
    kube.patch("release", "app", {"spec": {"healthAssessment": {"deadline": "4s"}}})
    u.wait_at(kube, "1.0.0", "FailedBefore", "2.0.0")
    halted = u.count("2.0.0", failed=1, halted=True)
    u.wait_stream(kube, "Loaded", versions=[u.count("3.0.0"), halted, u.count("1.0.0", 2)])

    controller.kill()
    push(git_repo, 2, u.offer("2.0.0"))
    controller.start()
    u.wait_stream(kube, "Loaded", serial=2)
    r.wait_fetches(git_repo, kube, 3)
    u.wait_at(kube, "1.0.0", "TooManyFailures", "1 cluster failed on 2.0.0", name="other")
    u.wait_at(kube, "1.0.0", "FailedBefore")
    assert walked(convoy) == ["1.0.0", "2.0.0", "1.0.0"]
    assert walked(convoy, "other") == ["1.0.0"]

    kube.set_outcome("lab/app:2.0.0", "ok")
    convoy.run("release", "update", "app")
    u.wait_at(kube, "2.0.0", "UpToDate", name="other")


def test_a_later_stage_takes_only_what_an_earlier_one_has_had(shops, convoy, kube, git_repo):
    u.tag_versions(git_repo, "app")
    push(git_repo, 1, u.BARRIER, u.offer("3.0.0", 0.5))
    shops.join("canary1", wariness="0.9")
    shops.join("prod1", wariness="0.1")
    template = f.template(
        path="app", updates=u.updates(wariness="{{ .Cluster.metadata.wariness }}")
    )
    template["spec"]["source"]["gitRepository"]["ref"] = {"tag": "v1.0.0"}
    shops.open(u.stream(), template, f.fleet(rollout=f.staged(f.stage("canary"), f.stage("prod"))))
    u.wait_at(kube, "2.0.0", "UpdateThrottled", name="f-app-canary1")
    u.wait_at(kube, "2.0.0", "WaitingForStage", "canary", "3.0.0", name="f-app-prod1")
    why = json.loads(convoy.run("why", "f-app-prod1", "-o", "json").stdout)
    assert [link["reason"] for link in why["chain"]] == ["WaitingForStage", "UpdateThrottled"]
    push(git_repo, 2, *OPEN)
    u.wait_at(kube, "3.0.0", "UpToDate", name="f-app-prod1")
    r.wait_data(shops["canary1"], "app", version="3.0.0")
    shops.wait_fleet("RolledOut", healthy=2)


def test_a_manual_release_goes_one_step_and_passes_a_tag_of_the_same_commit(
    controller, convoy, kube, git_repo
):
    u.tag_versions(git_repo, "app")
    git_repo.git("tag", "--force", "v2.0.0", "v1.0.0")
    push(git_repo, 1, *OPEN)
    kube.apply(
        r.git_source(git_repo), u.stream(), u.tag_release(kube, syncPolicy={"automatic": False})
    )
    r.wait_held(kube, "WaitingForSync")
    convoy.run("release", "sync", "app", "--wait=false")
    u.wait_staged(kube, "3.0.0", "WaitingForSync")
    assert r.status(kube)["updates"]["version"] == "2.0.0"

    kube.patch("cluster", "local", {"spec": {"deploymentSchedule": schedules.closed()}})
    convoy.run("release", "update", "app", code=4)
    controller.kill()
    controller.start()
    kube.patch("cluster", "local", {"spec": {"deploymentSchedule": None}})
    u.wait_at(kube, "3.0.0", "UpToDate")
    assert walked(convoy) == ["1.0.0", "3.0.0"]


@pytest.mark.long
def test_a_canary_that_went_back_halts_that_version_and_no_other_change(shops, kube, git_repo):
    tag_deployments(git_repo, "web")
    push(git_repo, 1)
    shops.join("canary1", "prod1")
    shops["canary1"].set_outcome("lab/web:2.0.0", "crash")
    template = f.template(path="web", updates=u.updates(), **ROLLS_BACK)
    template["spec"]["source"]["gitRepository"]["ref"] = {"tag": "v1.0.0"}
    rollout = f.staged(f.stage("canary"), f.stage("prod"))
    fleet = f.fleet(rollout=rollout, healthAssessment=f.RULES | {"deadline": "5s"})
    shops.open(u.stream(), template, fleet)
    u.wait_at(kube, "1.0.0", "UpToDate", name="f-app-prod1")
    push(git_repo, 2, u.offer("2.0.0"))
    u.wait_at(kube, "1.0.0", "FailedBefore", name="f-app-canary1")
    u.wait_at(kube, "1.0.0", "RolloutHalted", "failed on 2.0.0", name="f-app-prod1")

    label = {"op": "add", "path": "/metadata/labels", "value": {"edited": "yes"}}
    edit = {"type": "jsonPatch", "target": {"kind": "Deployment"}, "patches": [label]}
    kube.patch("releasetemplate", "app", {"mutations": [edit]})
    wait_for(lambda: shops["prod1"].names("deployments", "edited=yes"))
    kube.patch("fleet", "f", {"spec": {"rollout": {"maxFailures": 1}}})
    u.wait_at(kube, "1.0.0", "WaitingForStage", "canary", name="f-app-prod1")
    assert shops.tags("prod1") == ["1.0.0"]
    push(git_repo, 3, u.offer("2.0.0"), u.offer("3.0.0"))
    shops.wait_tag("3.0.0", "canary1", "prod1")


@pytest.mark.long
def test_failures_in_one_shard_halt_another(stopped_controller, convoy, kube, git_repo):
    replicas = [Replica(convoy, "--shards", "2") for _ in range(2)]
    for replica in replicas:
        replica.wait_shards(1)
    tag_deployments(git_repo, "app", "other")
    kube.set_outcome("lab/app:2.0.0", "crash")
    push(git_repo, 1, u.offer("2.0.0", 0.5))
    impatient = f.RULES | {"deadline": "5s"}
    other = u.tag_release(kube, "other", u.updates(wariness=1), clusterRef={"name": "far"})
    kube.apply(
        r.git_source(git_repo),
        m.annotated(m.cluster("far"), {"convoy.kumodo.io/shard": "1"}),
        u.stream(maxFailures=0),
        u.tag_release(kube, "app", u.updates(wariness=0), healthAssessment=impatient),
        other,
    )
    u.wait_at(kube, "1.0.0", "TooManyFailures", name="other")
    push(git_repo, 2, u.offer("2.0.0"))
    u.wait_stream(kube, "Loaded", serial=2, releases=2)
    r.wait_fetches(git_repo, kube, 6)
    assert walked(convoy, "other") == ["1.0.0"]
    kube.set_outcome("lab/app:2.0.0", "ok")
    u.wait_at(kube, "2.0.0", "UpToDate", name="other")
    assert [replica.process.stop() for replica in replicas] == [0, 0]
