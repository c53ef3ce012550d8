"""Makes the fixture with the binary that $CONVOY names. See README.md."""

from contextlib import closing

import pytest

from lab.cloud import Cloud
from lab.files import write_files
from lab.wait import wait_for
from support import fleets as f
from support import manifests as m
from support import releases as r
from support.cycling import STATUSES, Cycling
from upgrade import snapshot
from upgrade.snapshot import HELD, HOME, NAMESPACES


@pytest.fixture
def namespace(lab):
    for name in NAMESPACES:
        lab.create_namespace(name)
    return HOME


def fleet(name, **stage):
    label = {"fleet": name}
    spec = {
        "templateSelector": {"matchLabels": label},
        "rollout": f.staged(f.stage("canary", **stage)),
    }
    spec["clusterSelector"] = {"matchExpressions": [{"key": "stage", "operator": "Exists"}]}
    return [
        f.template(name, name) | {"metadata": {"name": name, "labels": label}},
        f.fleet(**spec) | {"metadata": {"name": name}},
    ]


def releases():
    def of(name, **spec):
        return m.git_release(name, HOME, (name,), **spec)

    chart = m.helm_release("chart", HOME)
    chart["spec"]["content"]["helm"]["values"] = [{"type": "secret", "secret": {"name": "values"}}]
    helm = {"path": "gitchart", "releaseName": "gitchart", "releaseNamespace": HOME}
    kustomize = {"path": "overlay", "targetNamespace": HOME}
    return [
        chart,
        of("gitchart", content={"type": "helm", "helm": helm}),
        of("overlay", content={"type": "kustomize", "kustomize": kustomize}),
        of("plain", syncPolicy=r.PRUNE),
        of("far", clusterRef={"name": "far"}),
        of("rejected", failurePolicy={"rollback": "OnReleaseFailure"}),
        *map(of, ("midway", *HELD)),
    ]


def deploy_apps(convoy, kube, git_repo, helm_repo):
    first = snapshot.commit(git_repo, 0)
    helm_repo.publish(snapshot.random_chart("chart"))
    kube.apply(
        *r.git_source(git_repo),
        m.helm_registry(helm_repo.url),
        m.secret("values", **{"values.yaml": "colour: red"}),
        m.secret("far-kubeconfig", kubeconfig=snapshot.own_kubeconfig(kube.lab)),
        *(m.remote_cluster("far"), f.cluster("canary"), f.cluster("shop")),
        *fleet("rolling"),
        *fleet("halted"),
        *releases(),
    )
    wait_for(lambda: len(kube.names("releases")) == len(releases()) + 4)
    for name in kube.names("releases"):
        r.wait_ready(kube, name)

    convoy.run("pause", "release/paused", "--reason", "incident")
    convoy.run("release", "pin", "pinned", "--reason", "sale")
    kube.patch("release", "manual", {"spec": {"syncPolicy": {"automatic": False}}})
    kube.apply(fleet("rolling", soak="1h"))
    kube.wait_condition("release", "pinned", "Applied", "True", "Pinned")
    kube.wait_condition("fleet", "rolling", "Ready")
    kube.set_outcome("lab/midway:2", "hold")
    second = snapshot.commit(git_repo, 1)
    for name in ("plain", "far", "overlay", "gitchart", "rolling-rolling-canary"):
        r.wait_ready(kube, name, second)
    for name, reason, *words in (
        ("midway", "WaitingForWaveHealth"),
        ("rejected", "RolledBack"),
        ("paused", "Paused"),
        ("manual", "WaitingForSync"),
        ("rolling-rolling-shop", "WaitingForStage", "to soak"),
        ("halted-halted-shop", "RolloutHalted"),
    ):
        r.wait_held(kube, reason, *words, name=name, commit=second)
    kube.wait_condition("release", "rejected", "Healthy")
    kube.wait_condition("fleet", "rolling", "Ready", "False", "WaitingForStage")
    kube.wait_condition("fleet", "halted", "Ready", "False", "RolloutHalted")
    return [first, second]


def begin_cycle(cycling, cloud):
    """The first of two nodes has been replaced, and a budget holds its drain."""
    group = cloud.add_group("workers", 2)
    for node in cycling.nodes(group):
        cycling.pin_pod(group, node, f"pinned-{node}")
    cycling.start()
    cycling.request(group)
    cycling.wait_phase("WaitingTermination")
    wait_for(lambda: "budget" in cycling.kube.items(STATUSES)[0]["status"]["gate"]["message"])
    cycling.kill()
    marks = {
        name: {
            "metadata": {
                part: node["metadata"].get(part) for part in ("labels", "annotations", "finalizers")
            },
            "spec": {"unschedulable": node["spec"].get("unschedulable")},
        }
        for name, node in cycling.nodes(group).items()
    }
    (detached,) = cloud.strays()
    return {"nodes": marks, "detached": detached.name}


@pytest.mark.private_lab
def test_record(controller, convoy, kube, lab, git_repo, helm_repo, tmp_path):
    chart = write_files(tmp_path / "applied", snapshot.random_chart("applied"))
    convoy.run("apply", "applied", "--chart", chart)
    commits = deploy_apps(convoy, kube, git_repo, helm_repo)
    controller.stop()
    archive = snapshot.encoded((helm_repo.folder / "chart-1.0.0.tgz").read_bytes())
    with closing(Cloud(lab, HOME)) as cloud, closing(Cycling(convoy, kube, cloud)) as cycling:
        facts = begin_cycle(cycling, cloud) | {"commits": commits, "archive": archive}
        snapshot.save(kube, cloud, facts)
