"""Drift, manual syncs, restarts, and a controller with nothing to do."""

import os
import time
from pathlib import Path

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r

BARE = {"controllers": False, "nodes": 0}


def deploy(kube, git_repo, *objects, interval="300ms"):
    git_repo.commit({"app/all.yaml": [m.configmap("app", v="1"), *objects]})
    kube.apply(r.git_source(git_repo, interval=interval), r.folder_release(kube, "app"))
    r.wait_ready(kube)


def tamper(kube):
    kube.patch("configmap", "app", {"data": {"v": "tampered"}})


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def test_drift_is_corrected_by_watch_and_fields_of_others_stay(controller, kube, git_repo):
    deploy(kube, git_repo, interval="1h")
    kube.patch("configmap", "app", {"data": {"v": "tampered", "theirs": "x"}})
    r.wait_data(kube, "app", v="1", theirs="x")
    assert f"ConfigMap {kube.namespace}/app" in r.wait_event(kube, "DriftCorrected")["message"]
    kube.delete("configmap", "app")
    r.wait_data(kube, "app", v="1")


def test_a_large_watch_event_needs_no_later_traffic_to_arrive(controller, kube, git_repo, audit):
    deploy(kube, git_repo, interval="1h")
    audit.mark()
    for size in (9000, 14_000, 40_000, 100_000):
        padded = {"annotations": {"padding": "x" * size}}
        kube.patch("configmap", "app", {"metadata": padded, "data": {"v": "tampered"}})
        r.wait_data(kube, "app", v="1")
    # The probe of a silent connection is what would shake it loose.
    assert audit.requests(uri="/version") == []


def test_drift_is_corrected_while_a_newer_commit_is_broken(controller, kube, git_repo):
    deploy(kube, git_repo)
    r.wait_held(kube, "RenderFailed", commit=git_repo.commit({"app/all.yaml": "a: [\n"}))
    tamper(kube)
    r.wait_data(kube, "app", v="1")
    r.wait_held(kube, "RenderFailed")


def test_drift_is_corrected_after_a_restart_with_the_source_down(controller, kube, git_repo):
    deploy(kube, git_repo)
    controller.kill()
    away = git_repo.folder.rename(git_repo.folder.with_suffix(".away"))
    tamper(kube)
    controller.start()
    r.wait_data(kube, "app", v="1")
    r.wait_held(kube, "SourceFailed", "GitRepository")
    away.rename(git_repo.folder)
    r.wait_ready(kube)


def test_a_manual_release_only_reports_revisions_and_drift(
    controller, convoy, kube, git_repo, audit
):
    git_repo.commit({"app/all.yaml": m.configmap("app", v="1")})
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app", automatic=False))
    r.wait_held(kube, "WaitingForSync")
    assert r.deployed_writes(audit) == []
    convoy.run("release", "sync", "app", "--timeout", "30s")

    audit.mark()
    tamper(kube)
    r.wait_held(kube, "Drifted", f"ConfigMap {kube.namespace}/app")
    assert r.deployed_writes(audit) == []
    convoy.run("release", "sync", "app", "--timeout", "30s")
    assert kube.get("configmap", "app")["data"] == {"v": "1"}

    audit.mark()
    commit = git_repo.commit({"app/all.yaml": m.configmap("app", v="2")})
    r.wait_held(kube, "WaitingForSync", commit=commit)
    assert r.deployed_writes(audit) == []
    convoy.run("release", "sync", "app", "--timeout", "30s")
    assert kube.get("configmap", "app")["data"] == {"v": "2"}


def test_a_fight_with_another_writer_is_slowed(controller, kube, git_repo, audit):
    deploy(kube, git_repo, interval="1h")
    audit.mark()

    def fight():
        tamper(kube)
        return "keeps changing" in r.condition(kube, "app", "Applied")["message"]

    wait_for(fight)
    assert len(audit.writes(resource="configmaps")) < 30
    r.wait_data(kube, "app", v="1")
    r.wait_ready(kube)


def test_a_job_that_removes_itself_is_not_run_again(controller, kube, git_repo, audit):
    deploy(kube, git_repo, m.job("once", ttlSecondsAfterFinished=0))
    kube.wait_gone("job", "once")
    controller.stop()
    controller.start()
    r.wait_ready(kube, commit=git_repo.commit({"app/more.yaml": m.configmap("more")}))
    assert len(audit.writes(resource="jobs")) == 1


def test_a_restart_writes_nothing(controller, kube, git_repo, audit):
    git_repo.commit({"later/all.yaml": m.configmap("later")})
    deploy(kube, git_repo, m.deployment("web"), m.in_wave(m.service("web"), 1, "waitForHealthy"))
    kube.apply(r.folder_release(kube, "later", waveStrategy={"wave": 1}))
    r.wait_ready(kube, "later")
    controller.stop()
    audit.mark()
    controller.start()
    wait_for(lambda: audit.requests(resource="deployments", verb="watch"))
    r.wait_fetches(git_repo, kube, 4)
    assert audit.writes() == []


def test_an_idle_controller_neither_writes_nor_works(controller, kube, git_repo, audit):
    git_repo.commit({"later/all.yaml": m.configmap("later"), "stuck/all.yaml": m.pod("db", "hold")})
    deploy(kube, git_repo, m.deployment("web"), interval="1h")
    after_health = {"wave": 1, "strategy": "waitForHealthy"}
    kube.apply(
        r.folder_release(kube, "stuck"), r.folder_release(kube, "later", waveStrategy=after_health)
    )
    r.wait_held(kube, "WaitingForClusterWave", "Pod", name="later")

    def is_idle_for_a_while():
        audit.mark()
        before = cpu_seconds(controller.process.pid)
        time.sleep(1.5)  # the span that is measured
        assert audit.writes() == []
        assert cpu_seconds(controller.process.pid) - before < 0.05
        return True

    wait_for(is_idle_for_a_while, timeout=10)


@pytest.mark.private_lab(**BARE)
@pytest.mark.long
def test_the_controller_needs_its_crds_and_outlasts_the_api_server(convoy, lab, kube, git_repo):
    assert "convoy install --crds-only" in convoy.run("controller", code=1).stderr
    convoy.run("install", "--crds-only")
    controller = convoy.start("controller")
    deploy(kube, git_repo)

    lab.control_plane.stop_api_server()
    commit = git_repo.commit({"app/more.yaml": m.configmap("more")})
    r.wait_fetches(git_repo, kube, 2)
    lab.control_plane.start_api_server()
    r.wait_ready(kube, commit=commit)
    assert kube.exists("configmap", "more")
    tamper(kube)
    r.wait_data(kube, "app", v="1")
    kube.delete("release", "app")
    kube.wait_gone("configmap", "app")
    assert controller.stop() == 0
