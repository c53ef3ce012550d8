"""Putting the controller into a cluster, and whether the rights that it gets there suffice."""

import json
from contextlib import closing

import pytest

from lab.kubeconfig import write_kubeconfig
from lab.tools import ROOT, run
from lab.wait import wait_for
from support import chart, fleets
from support import manifests as m
from support.controller import remove_convoy_objects
from support.cycling import Cycling
from support.graph_server import GraphServer
from support.replicas import Replica

CLUSTER_WIDE = ("clusterrolebindings", "clusterroles")


@pytest.fixture(autouse=True)
def only_one_installation(kube):
    """Its cluster-wide names are fixed."""
    yield
    for kind in CLUSTER_WIDE:
        for name in kube.names(kind, "app.kubernetes.io/name=convoy"):
            kube.delete(kind, name)


def as_account(kube, name, tmp_path):
    user = {"token": kube.kubectl("create", "token", name).strip()}
    server, ca = kube.lab.control_plane.url, kube.lab.pki.ca
    return "--kubeconfig", write_kubeconfig(tmp_path / name, server, ca, user, kube.namespace)


def refusals(audit):
    return [request for request in audit.requests() if request.code == 403]


def test_install_waits_repeats_and_keeps_to_its_own(convoy, kube, audit):
    convoy.run("install", "--crds-only")
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    kube.patch("namespace", kube.namespace, {"metadata": {"labels": labels}})
    install = ("install", "--image", chart.IMAGE, "-n", kube.namespace)
    kube.set_outcome(chart.IMAGE, "nopull")
    first = convoy.start(*install, "--cluster-admin")
    first.wait_output(f"cannot pull image {chart.IMAGE}")
    kube.set_outcome(chart.IMAGE, "ok")
    assert first.wait() == 0
    assert kube.get("deployment", "convoy")["status"]["readyReplicas"] == 2
    *changes, last = convoy.run(*install, "--cluster-admin").stdout.splitlines()
    assert {line.split()[0] for line in changes} == {"unchanged"}
    assert "is ready" in last

    audit.mark()
    assert "--cluster-admin=false" in convoy.run(*install, code=2).stderr
    elsewhere = convoy.run("install", "--image", chart.IMAGE, code=2)
    assert f"installed in namespace {kube.namespace}" in elsewhere.stderr
    assert audit.writes() == []

    narrowed = convoy.run(*install, "--cluster-admin=false", "--wait=false")
    assert "kubectl create rolebinding" in narrowed.stdout
    assert [rule["verbs"] for rule in kube.get("clusterrole", "convoy-deploy")["rules"]] == [
        ["impersonate"]
    ]


def test_the_whole_chart_is_accepted(convoy, kube):
    convoy.run("install", "--crds-only")
    on = {"enabled": True}
    values = {
        "image": chart.IMAGE,
        "defaultRuleSet": False,
        "shards": 4,
        "webhook": on,
        "notifications": {"slackSecret": "slack", "webhookSecret": "hook", "name": "east"},
        "nodes": on | {"namespace": kube.namespace},
        "observer": on,
        "fleetlock": on,
        "graph": on | {"args": ["--git", "https://example.com/graph.git", "--data", "."]},
        "dashboard": on
        | {"url": "https://a.example", "issuer": "https://b.example", "secret": "s"},
        "rbac": {"accounts": ["web"]},
    }
    command = ("helm", "install", "convoy", chart.CHART, "--skip-crds", "--values", "-")
    run(*command, env=kube.env, stdin=json.dumps(values))
    deployments = kube.items("deployments")
    assert len(deployments) == 5
    for deployment in deployments:
        container = deployment["spec"]["template"]["spec"]["containers"][0]
        # The parser meets the flags in order, so all before this one are known to it.
        assert "flag --end" in convoy.run(*container["args"], "--end", code=2).stderr
    refused = convoy.run("install", "--image", chart.IMAGE, "-n", kube.namespace, code=2)
    assert "installed by Helm" in refused.stderr
    kinds = [each["kind"] for each in chart.render("x", monitoring=on)]
    assert {"ServiceMonitor", "PrometheusRule", "GlobalHealthRuleSet"} <= set(kinds)


def install_rights(convoy, kube, **values):
    """All but the Pods, in whose place the test runs convoy. Gives the controller's own flags."""
    convoy.run("install", "--crds-only")
    objects = chart.render(kube.namespace, defaultRuleSet=False, **values)
    kube.apply([each for each in objects if each["kind"] != "Deployment"])
    local = ("--cache-dir", "--metrics-listen")
    return [flag for flag in chart.container(objects)["args"][1:] if not flag.startswith(local)]


APPS = {"apiGroups": ["apps"], "resources": ["deployments"]}
DEPLOYS = APPS | {"verbs": ["get", "list", "watch", "create", "patch", "delete"]}


@pytest.mark.parametrize("rbac", [{"mode": "tenants"}, {"mode": "rules", "rules": [DEPLOYS]}])
def test_a_fleet_lives_under_the_charts_rights(convoy, kube, git_repo, audit, tmp_path, rbac):
    flags = install_rights(convoy, kube, rbac=rbac)
    account = f"{kube.namespace}:convoy-deployer"
    kube.kubectl("create", "rolebinding", "app", "--clusterrole=admin", "--serviceaccount", account)
    replica = Replica(convoy, *flags, *as_account(kube, "convoy", tmp_path))
    try:
        git_repo.commit({"web.yaml": m.deployment("web")})
        template = fleets.template(place=kube.namespace)
        kube.apply(fleets.cluster("a"), m.git_repository(git_repo.url), template, fleets.fleet())
        kube.wait_condition("fleet", "f", "Ready")
        git_repo.commit({"web.yaml": m.deployment("web", "2")})
        wait_for(lambda: fleets.image_tag(kube) == "2")
        kube.delete("fleet", "f")
        kube.wait_gone("release", "f-app-a")
        assert replica.process.stop() == 0
    finally:
        remove_convoy_objects(kube)
    # Node cycling is off, and finds that out by asking.
    assert [r for r in refusals(audit) if "/atlassian.com/" not in r.uri] == []
    expected = f"system:serviceaccount:{account}" if rbac["mode"] == "tenants" else ""
    assert {write.acting_as for write in audit.writes(resource="deployments")} == {expected}
    user = f"--as=system:serviceaccount:{kube.namespace}:convoy"
    for denied in (("create", "clusterrolebindings"), ("create", "pods"), ("patch", "nodes")):
        with pytest.raises(RuntimeError, match="exit 1\nno"):
            kube.kubectl("auth", "can-i", *denied, user)


def test_nodes_cycle_under_the_charts_rights(convoy, kube, cloud, audit, tmp_path):
    on = {"enabled": True}
    flags = install_rights(convoy, kube, nodes=on | {"namespace": kube.namespace}, observer=on)
    with closing(Cycling(convoy, kube, cloud)) as cycling:
        group = cloud.add_group("web", 1)
        old = set(cycling.nodes(group))
        app = m.deployment("web")
        app["spec"]["template"]["spec"] |= cloud.placement(group)
        kube.apply(app)
        kube.wait_condition("deployment", "web", "Available")
        name = cycling.node_group(group)
        observe = ("nodes", "observe", "--once", "--addr=", "--prometheus-address=", *cloud.flags)
        convoy.run(*observe, "-n", kube.namespace, *as_account(kube, "convoy-observer", tmp_path))
        cycling.process = convoy.start(
            *("controller", *flags, "--metrics-listen=127.0.0.1:0", *cloud.flags),
            *as_account(kube, "convoy", tmp_path),
            env={"CYCLOPS_NAMESPACE": kube.namespace, "POD_NAME": "convoy-0"},
        )
        cycling.request(group)
        cycling.wait_phase("Successful")
        cycling.assert_replaced(group, old)
        kube.patch("nodegroup", name, {"spec": {"target": cycling.add_image("ami-2")}})
        kube.wait_condition("nodegroup", name, "Ready")
        assert cycling.images(group) == ["ami-2"]
    assert refusals(audit) == []


def test_the_graph_server_keeps_its_state_under_the_charts_rights(convoy, kube, audit, tmp_path):
    graph = {"enabled": True, "args": ["--data", str(ROOT / "examples/graph")]}
    install_rights(convoy, kube, graph=graph)
    args = chart.container(chart.render(kube.namespace, graph=graph), "convoy-graph")["args"]
    flags = [flag for flag in args[2:] if not flag.startswith("--cache-dir")]
    GraphServer(convoy, *flags, *as_account(kube, "convoy-graph", tmp_path))
    wait_for(lambda: {"data", "binaryData"} & set(kube.get("configmap", "convoy-graph")))
    assert refusals(audit) == []
