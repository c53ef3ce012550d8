"""Repositories that were written for Rancher Fleet."""

import pytest
import yaml

from lab.files import write_files
from lab.kubeconfig import inline_kubeconfig
from lab.wait import wait_for
from support import manifests as m
from support import releases as r

FLEET = "fleet.cattle.io/v1alpha1"
URL = "https://git.example.com/shop.git"
# A ConfigMap that is named after the release, and shows the values.
SHOWING = """
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}{{ .Values.suffix }}"}
data: {values: {{ omit .Values "suffix" | toJson | quote }}}
"""


def git_repo_object(url, namespace="fleet-local", **spec):
    found = m.manifest(FLEET, "GitRepo", "shop", spec={"repo": url, "branch": "main"} | spec)
    found["metadata"]["namespace"] = namespace
    return found


def chart_in(folder, **values):
    files = m.chart("web", {"shown.yaml": SHOWING}, values=values)
    return {f"{folder}/{name}": content for name, content in files.items()}


@pytest.fixture
def render(offline_convoy, tmp_path):
    def run(files, *objects, code=0):
        folder = write_files(tmp_path / "shop", files)
        root = yaml.safe_dump_all([git_repo_object(URL), *objects])
        flags = ["-f", "-", "--fetch", "--checkout", f"{URL}={folder}"]
        result = offline_convoy.run("render", *flags, stdin=root, code=code)
        found = yaml.safe_load_all(result.stdout)
        maps = {o["metadata"]["name"]: o for o in found if o and o["kind"] == "ConfigMap"}
        return maps, result.stderr

    return run


def test_a_chart_gets_fleets_release_name(render):
    found, _ = render(chart_in("charts/my_app") | {"charts/my_app/fleet.yaml": ""})
    assert list(found) == ["shop-charts-my-app-dfd193ab"]


def test_ignored_files_are_not_deployed(render):
    found, _ = render(
        chart_in("web")
        | {
            "web/fleet.yaml": "",
            "web/.fleetignore": "debug.yaml",
            "web/templates/debug.yaml": m.configmap("debug"),
            "plain/.fleetignore": "*-old.yaml\ndrafts/*\n",
            "plain/a.yaml": m.configmap("kept"),
            "plain/a-old.yaml": m.configmap("old"),
            "plain/deep/drafts/a.yaml": m.configmap("draft"),
            "plain/notes.yaml": {"no": "kind"},
        }
    )
    assert sorted(found) == ["kept", "shop-web"]


def test_a_kustomization_runs_after_the_chart(render):
    kustomization = {"resources": ["more.yaml"], "namePrefix": "x-"}
    files = {"kustomization.yaml": kustomization, "more.yaml": m.configmap("more")}
    found, _ = render(files | chart_in("."))
    assert sorted(found) == ["x-more", "x-shop"]


def test_templates_need_no_chart(render):
    files = {"templates/a.yaml": SHOWING, "b.yaml": m.configmap("plain", a="{{ b }}")}
    found, _ = render(files | {"fleet.yaml": {"helm": {"values": {"a": 1}}}})
    assert found["shop"]["data"] == {"values": '{"a":1}'}
    assert found["plain"]["data"] == {"a": "{{ b }}"}


def test_overlays_add_replace_and_patch(render):
    local = {"clusterName": "local", "yaml": {"overlays": ["two"]}}
    found, _ = render(
        {
            "fleet.yaml": {"yaml": {"overlays": ["one"]}, "targetCustomizations": [local]},
            "a.yaml": m.configmap("a", kept="1", changed="1"),
            "b.yaml": m.configmap("b"),
            "overlays/one/a_patch.yaml": {"data": {"changed": "2"}},
            "overlays/one/b.yaml": m.configmap("replaced"),
            "overlays/two/a_patch.yaml": '[{"op": "add", "path": "/data/added", "value": "3"}]',
            "overlays/two/c.yaml": m.configmap("added"),
            "overlays/unused/d.yaml": m.configmap("unused"),
        }
    )
    assert sorted(found) == ["a", "added", "replaced"]
    assert found["a"]["data"] == {"kept": "1", "changed": "2", "added": "3"}


def test_values_are_filled_in_for_the_cluster(render):
    cluster = m.manifest(FLEET, "Cluster", "local", spec={"templateValues": {"size": 3}})
    cluster["metadata"] |= {"namespace": "fleet-local", "labels": {"env": "dev"}}
    values = {
        "label": "global.fleet.clusterLabels.env",
        "size": "${ .ClusterValues.size }",
        "host": '${ .ClusterLabels.env | upper }.${ get .ClusterLabels "no" | default "a" }',
        "helms": "{{ .Values.x }}",
        "file": "inline",
    }
    helm = {"chart": "web", "values": values, "valuesFiles": ["more.yaml"]}
    helm["templateValues"] = {"list": "${ range until 2 }\n- ${ . }\n${ end }"}
    files = chart_in("web") | {"fleet.yaml": {"helm": helm}, "more.yaml": {"file": "file"}}
    found, _ = render(files, cluster)
    assert yaml.safe_load(found["shop"]["data"]["values"]) == values | {
        "label": "dev",
        "size": 3,
        "host": "DEV.a",
        "file": "file",
        "list": [0, 1],
    }
    values["host"] = "${ .ClusterLabels.region | upper }"
    found, said = render(files, cluster, code=1)
    assert not found
    assert "fleet.yaml:1: helm: values" in said
    assert "the cluster has no .ClusterLabels.region" in said


def test_a_group_may_come_from_another_bundle(render):
    group = m.manifest(FLEET, "ClusterGroup", "all", spec={"selector": {}})
    inner = git_repo_object(URL, paths=["web"], targets=[{"clusterGroup": "all"}])
    inner["metadata"]["name"] = "inner"
    found, _ = render(
        {
            "groups/fleet.yaml": {"defaultNamespace": "fleet-local"},
            "groups/all.yaml": group,
            "repos/fleet.yaml": "",
            "repos/inner.yaml": inner,
        }
        | chart_in("web")
    )
    assert "inner-web" in found


def test_charts_are_fetched(render, helm_repo):
    for version in ("1.0.0", "2.0.0"):
        helm_repo.publish(m.chart("web", {"a.yaml": SHOWING}, version, {"suffix": f"-{version}"}))
    needy = {"apiVersion": "v2", "name": "needy", "version": "1.0.0"}
    needy["dependencies"] = [{"name": "web", "version": "2.0.0", "repository": helm_repo.url}]
    found, _ = render(
        {
            "index/fleet.yaml": {"helm": {"repo": helm_repo.url, "chart": "web", "version": "1.x"}},
            "url/fleet.yaml": {"helm": {"chart": f"{helm_repo.url}/web-2.0.0.tgz"}},
            "url/kustomization.yaml": {"namePrefix": "x-"},
            "needy/fleet.yaml": "",
            "needy/Chart.yaml": needy,
        }
    )
    assert sorted(found) == ["shop-index-1.0.0", "shop-needy-2.0.0", "x-shop-url-2.0.0"]


def follow(convoy, kube, repo):
    targets = [{"clusterSelector": {}}]
    root = git_repo_object(repo.url, kube.namespace, targets=targets, pollingInterval="300ms")
    imported = convoy.run("import", "-f", "-", stdin=yaml.safe_dump(root))
    kube.apply(imported.stdout)


def join(kube, *names):
    plane = kube.lab.control_plane
    kubeconfig = inline_kubeconfig(plane.url, kube.lab.pki.ca, {"token": plane.tokens["admin"]})
    for name in names:
        cluster = m.remote_cluster(name)
        cluster["metadata"]["labels"] = {"env": name}
        kube.apply(m.secret(f"{name}-kubeconfig", kubeconfig=kubeconfig), cluster)


def test_edits_of_the_repository_take_effect(controller, convoy, kube, git_repo):
    here = {"defaultNamespace": kube.namespace}
    helm = {"valuesFrom": [{"secretKeyRef": {"name": "values"}}]}
    kube.apply(m.secret("values", **{"values.yaml": "from: secret"}))
    git_repo.commit(chart_in("web") | {"web/fleet.yaml": here | {"helm": helm}})
    join(kube, "dev")
    follow(convoy, kube, git_repo)
    r.wait_data(kube, "shop-web", values='{"from":"secret"}')

    # A bundle that cannot be read keeps its objects, and stops no other.
    git_repo.commit(
        {
            "web/fleet.yaml": "name: other\npasued: true\n",
            "new/fleet.yaml": here,
            "new/a.yaml": m.configmap("new", a="1"),
        }
    )
    r.wait_data(kube, "new", a="1")
    r.wait_held(kube, "NotTranslated", "web/fleet.yaml:2: pasued", name="shop-web.dev")
    assert kube.exists("configmap", "shop-web")

    # A commit that pauses a bundle is not deployed.
    git_repo.commit(
        {
            "web/fleet.yaml": here | {"helm": {"values": {"a": 1}}},
            "new/fleet.yaml": here | {"paused": True},
            "new/a.yaml": m.configmap("new", a="2"),
        }
    )
    r.wait_data(kube, "shop-web", values='{"a":1}')
    r.wait_held(kube, "Paused", name="shop-new.dev")
    assert kube.get("configmap", "new")["data"] == {"a": "1"}


@pytest.mark.long
def test_a_partition_waits_for_the_one_before(controller, convoy, kube, git_repo):
    def push(dev_value):
        values = {"suffix": "-${ .ClusterName }", "a": dev_value}
        settings = {
            "defaultNamespace": kube.namespace,
            "helm": {"values": values},
            "rolloutStrategy": {"partitions": [{"clusterName": "dev"}, {"clusterName": "prod"}]},
        }
        check = (
            '{{ if and (eq .Values.a "bad") (eq .Values.suffix "-dev") }}{{ fail "no" }}{{ end }}'
        )
        files = {"web/fleet.yaml": settings, "web/templates/check.yaml": check}
        return git_repo.commit(chart_in("web") | files)

    push("first")
    join(kube, "dev")
    follow(convoy, kube, git_repo)
    r.wait_data(kube, "shop-web-dev", values='{"a":"first"}')
    join(kube, "prod")
    r.wait_data(kube, "shop-web-prod", values='{"a":"first"}')
    bad = push("bad")
    r.wait_held(kube, "WaitingForDependency", "shop-web.dev", name="shop-web.prod", commit=bad)
    assert kube.get("configmap", "shop-web-prod")["data"] == {"values": '{"a":"first"}'}
    push("mended")
    r.wait_data(kube, "shop-web-prod", values='{"a":"mended"}')
    kube.patch("cluster", "prod", {"metadata": {"labels": {"env": "other"}}})

    def labels():
        content = kube.get("release", "shop-web.prod")["spec"]["content"]
        return content["fleetBundle"]["cluster"]["labels"]

    wait_for(lambda: labels() == {"env": "other"}, "the new label")
