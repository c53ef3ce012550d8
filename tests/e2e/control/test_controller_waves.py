"""Waves within one Release, and what stock kubectl shows of them."""

import time
from datetime import datetime

import pytest

from lab.wait import wait_for
from support import manifests as m
from support import releases as r

pytestmark = pytest.mark.usefixtures("controller")

SERVICE_WAITS = """
- type: syncWave
  target: {group: "", version: v1, kind: Service}
  waveStrategy: {wave: 1, strategy: waitForHealthy}
"""


def gated(tag, strategy="waitForHealthy", timeout=""):
    return {
        "app/all.yaml": [m.deployment("db", tag), m.in_wave(m.service("db"), 1, strategy, timeout)]
    }


def columns(kube):
    header, row = kube.kubectl("get", "releases").splitlines()
    return dict(zip(header.split(), row.split(), strict=True))


@pytest.fixture(params=["own", "podinfo"])
def two_files(request):
    """The workload's name and image, and its two manifests."""
    if request.param == "own":
        return "web", "lab/web", m.deployment("web"), m.service("web")
    folder = request.getfixturevalue("shared_data") / "apps" / "podinfo" / "kustomize"
    texts = [(folder / name).read_text() for name in ("deployment.yaml", "service.yaml")]
    return "podinfo", "ghcr.io/stefanprodan/podinfo", *texts


def test_a_mutation_holds_the_service_until_the_deployment_is_ready(
    convoy, kube, git_repo, manifest_file, two_files
):
    name, image, *contents = two_files
    paths = ("kustomize/deployment.yaml", "kustomize/service.yaml")
    commit = git_repo.commit(dict(zip(paths, contents, strict=True)))
    kube.set_outcome(image, "hold")
    kube.apply(m.git_release("app", kube.namespace, paths))
    convoy.run(
        "release", "mutations", "add", "app", "-f", manifest_file(SERVICE_WAITS), plugin=True
    )
    kube.apply(r.git_source(git_repo))

    r.wait_held(kube, "WaitingForWaveHealth", "wave 0", f"Deployment {kube.namespace}/{name}")
    assert [wave["number"] for wave in r.status(kube)["waves"]] == [0]
    assert not kube.exists("service", name)
    shown = columns(kube)
    assert list(shown) == ["NAME", "APPLIED", "HEALTHY", "REVISION", "REASON", "AGE"]
    assert (shown["APPLIED"], shown["REASON"]) == ("False", "WaitingForWaveHealth")
    assert commit[:7] in shown["REVISION"]

    kube.set_outcome(image, "ok")
    kube.kubectl("wait", "--for=condition=Ready", "release/app", "--timeout=30s")
    waves = r.status(kube)["waves"]
    assert [(w["number"], w["state"], w["resources"]) for w in waves] == [
        (0, "Completed", 1),
        (1, "Completed", 1),
    ]
    assert (columns(kube)["APPLIED"], columns(kube)["HEALTHY"]) == ("True", "True")
    assert r.wait_event(kube, "WaitingForWaveHealth")["type"] == "Normal"
    assert commit[:7] in r.wait_event(kube, "Applied")["message"]

    kube.kubectl("delete", "release", "app", "--timeout=30s")
    assert kube.names("deployments") + kube.names("services") + kube.names("secrets") == []


def test_a_time_limit_runs_from_the_previous_wave_across_a_kill(controller, kube, git_repo):
    limit = 4
    git_repo.commit(gated("hold", "waitForHealthyWithTimeout", f"{limit}s"))
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app"))
    started = wait_for(lambda: r.status(kube)["waves"][0]["startedAt"])
    wait_for(lambda: kube.items("pods"))
    controller.kill()
    # startedAt is cut to whole seconds.
    wait_for(lambda: time.time() > datetime.fromisoformat(started).timestamp() + limit + 1)
    seen = {event["metadata"]["name"] for event in r.events(kube)}
    # With a new message to publish, a limit that began afresh would show as a second wait.
    kube.patch("release", "app", {"status": {"conditions": None}}, "status")

    controller.start()
    r.wait_held(kube, "WaveFailed", "within 4s", "Deployment")
    assert r.wait_event(kube, "WaveFailed")["type"] == "Warning"
    since = [event["reason"] for event in r.events(kube) if event["metadata"]["name"] not in seen]
    assert "WaitingForWaveHealth" not in since
    assert [(w["startedAt"], w["state"]) for w in r.status(kube)["waves"]] == [
        (started, "TimedOut")
    ]


@pytest.mark.parametrize("way_out", ["revision", "sync"])
def test_a_failed_wave_holds_until(way_out, controller, convoy, kube, git_repo):
    git_repo.commit(gated("hold", "waitForHealthyWithTimeout", "500ms"))
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_held(kube, "WaveFailed")
    kube.set_outcome("lab/db", "ok")
    wait_for(lambda: kube.get("deployment", "db")["status"]["availableReplicas"])
    controller.stop()
    controller.start()
    r.wait_fetches(git_repo, kube, 3)
    r.wait_held(kube, "WaveFailed")
    assert not kube.exists("service", "db")

    if way_out == "sync":
        convoy.run("release", "sync", "app", "--timeout", "30s")
    else:
        r.wait_ready(kube, commit=git_repo.commit(gated("2")))
    assert kube.exists("service", "db")


def test_a_pushed_fix_replaces_a_waiting_sync(kube, git_repo):
    git_repo.commit(gated("nopull") | {"app/old.yaml": m.in_wave(m.configmap("old"), 1)})
    kube.apply(r.git_source(git_repo), r.folder_release(kube, "app"))
    r.wait_held(kube, "WaitingForWaveHealth", "lab/db:nopull")
    r.wait_ready(kube, commit=git_repo.commit(gated("2") | {"app/old.yaml": None}))
    assert kube.exists("service", "db")
    assert not kube.exists("configmap", "old")


def test_a_health_gate_without_a_rule_set_is_refused_before_any_write(kube, git_repo, audit):
    git_repo.commit(gated("1"))
    release = r.folder_release(kube, "app")
    rules = release["spec"].pop("healthAssessment")
    kube.apply(r.git_source(git_repo), release)
    r.wait_held(kube, "Invalid", "healthAssessment", "rule set")
    assert r.deployed_writes(audit) + audit.writes(resource="secrets") == []
    kube.patch("release", "app", {"spec": {"healthAssessment": rules}})
    r.wait_ready(kube)


def test_past_its_health_deadline_a_release_has_failed_until_it_is_healthy(kube, git_repo):
    git_repo.commit({"app/db.yaml": m.deployment("db", "hold")})
    release = r.folder_release(kube, "app")
    release["spec"]["healthAssessment"]["deadline"] = "1s"
    kube.apply(r.git_source(git_repo), release)
    ready = kube.wait_condition("release", "app", "Ready", "False", "HealthDeadlineExceeded")
    assert f"Deployment {kube.namespace}/db" in ready["message"]
    assert r.condition(kube, "app", "Applied")["status"] == "True"
    assert r.wait_event(kube, "HealthDeadlineExceeded")["type"] == "Warning"
    kube.set_outcome("lab/db", "ok")
    r.wait_ready(kube)
