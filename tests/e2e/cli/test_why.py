"""`convoy why`: the chain of gates that holds something."""

import json
import re
from datetime import UTC, datetime, timedelta

from lab.wait import wait_for
from support import manifests as m
from support import releases as r


def why(convoy, name):
    return json.loads(convoy.run("why", name, "-o", "json").stdout)


def links(answer):
    return [(link["kind"], link["name"], link["reason"]) for link in answer["chain"]]


def deploy_pair(kube, git_repo, tag="ok", **backend_spec):
    git_repo.commit(
        {"backend/db.yaml": m.deployment("db", tag), "frontend/web.yaml": m.configmap("web")}
    )
    backend = r.folder_release(kube, "backend")
    backend["spec"] |= backend_spec
    after = {"wave": 1, "strategy": "waitForHealthy"}
    kube.apply(r.git_source(git_repo), backend)
    kube.apply(r.folder_release(kube, "frontend", waveStrategy=after))


def test_it_follows_a_cluster_wave_to_a_window(controller, convoy, kube, git_repo):
    opening = (datetime.now(UTC) + timedelta(hours=3)).replace(second=0, microsecond=0)
    tokyo = opening + timedelta(hours=9)
    cron = f"{tokyo.minute} {tokyo.hour} * * *"
    deploy_pair(kube, git_repo, schedule={"cron": cron, "duration": "1h", "timeZone": "Asia/Tokyo"})
    r.wait_held(kube, "WaitingForWindow", name="backend")
    r.wait_held(kube, "WaitingForClusterWave", name="frontend")

    answer = why(convoy, "frontend")
    assert links(answer) == [
        ("Release", "frontend", "WaitingForClusterWave"),
        ("Release", "backend", "WaitingForWindow"),
    ]
    assert datetime.fromisoformat(answer["chain"][1]["until"]) == opening
    sentence = (
        "frontend waits for backend, which waits for its window, which opens "
        rf"{tokyo:%A}.* {tokyo:%H:%M} Asia/Tokyo, in (3 h|2 h 5\d min)\n"
    )
    assert re.match(sentence, convoy.run("why", "frontend").stdout)


def test_it_goes_down_to_the_pod(controller, convoy, kube, git_repo):
    deploy_pair(kube, git_repo, "nopull")
    r.wait_held(kube, "WaitingForClusterWave", "cannot pull", name="frontend")
    summary = why(convoy, "frontend")["summary"]
    assert summary.startswith("frontend waits for backend: Deployment ")
    assert "cannot pull image lab/db:nopull" in summary


def test_it_names_a_pause_and_its_reason(controller, convoy, kube, git_repo):
    git_repo.commit({"app/a.yaml": m.configmap("a")})
    kube.apply(r.git_source(git_repo))
    convoy.run("pause", "cluster/local", "--reason", "stocktaking")
    kube.apply(r.folder_release(kube, "app"))
    r.wait_held(kube, "Paused")
    assert why(convoy, "app")["summary"] == (
        "app waits for Cluster local, which is paused until `convoy resume`: stocktaking"
    )
    convoy.run("resume", "cluster/local")
    r.wait_ready(kube)
    assert why(convoy, "app")["summary"].startswith("app waits for nothing")


def test_it_follows_a_fleet_to_its_canary(controller, convoy, kube, git_repo):
    git_repo.commit({"one/web.yaml": m.deployment("one", "hold"), "two/a.yaml": m.configmap("two")})
    clusters = [m.cluster() | {"metadata": {"name": n, "labels": {"n": n}}} for n in ("one", "two")]
    spec = m.git_release("web", kube.namespace, ("{{ .Cluster.name }}",))["spec"]
    del spec["clusterRef"]
    stages = [{"name": "canary", "clusterSelector": {"matchLabels": {"n": "one"}}}]
    fleet = {
        "clusterSelector": {},
        "templateSelector": {},
        "rollout": {"strategy": "staged", "stages": stages},
    }
    core = "core.convoy.kumodo.io/v1alpha1"
    kube.apply(m.git_repository(git_repo.url), clusters)
    kube.apply(m.manifest(core, "ReleaseTemplate", "web", spec=spec))
    kube.apply(m.manifest(core, "Fleet", "shops", spec=fleet))
    expected = [
        ("Release", "shops-web-two", "WaitingForStage"),
        ("Fleet", "shops", "RollingOut"),
        ("Release", "shops-web-one", "Progressing"),
    ]
    r.wait_held(kube, "WaitingForStage", name="shops-web-two")
    wait_for(lambda: links(why(convoy, "shops-web-two")) == expected)


def test_it_says_when_no_controller_has_looked(stopped_controller, convoy, kube):
    kube.apply(m.git_release("app", kube.namespace))
    assert links(why(convoy, "app")) == [("Release", "app", "WaitingForController")]


def test_it_explains_what_apply_deployed(convoy, manifest_file):
    convoy.run("apply", "app", "-f", manifest_file(m.deployment("db", "hold")), "--wait=false")
    assert links(why(convoy, "app")) == [("Release", "app", "Progressing")]
    assert "other" in convoy.run("why", "other", code=1).stderr
