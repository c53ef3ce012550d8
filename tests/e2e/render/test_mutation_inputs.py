"""Mutations and hooks that read the Cluster, the Release, or a text that is kept elsewhere."""

import json

import pytest
import yaml

from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support import sources as s

SETTINGS = {"kind": "ConfigMap", "name": "settings"}


def patch_from(mutation_type, kind, name, path):
    source = {"kind": kind, "name": name, "path": path}
    return {"type": mutation_type, "target": SETTINGS, "from": source}


def test_a_render_follows_all_that_its_mutations_read(controller, convoy, kube, lab, git_repo):
    git_repo.commit({"all.yaml": [m.configmap("settings", a="0"), m.secret("keys", a="in-git")]})
    patches = lab.sources.git_repo(f"{kube.namespace}-patches")
    patches.commit({"local.cel": "{'data': {'git': object.data.a + '1'}}"})
    inline = {"data": {"a": "{{ .cluster.name }}-{{ .cluster.zone }}-{{ .release.labels.t }}"}}
    release = m.git_release("app", kube.namespace, syncPolicy={"interval": "1s"})
    release["metadata"]["labels"] = {"t": "x"}
    release["mutations"] = [
        patch_from("celTransform", "GitRepository", "patches", "{{ .cluster.name }}.cel"),
        {"type": "strategicMergePatch", "target": SETTINGS, "inline": [inline]},
        patch_from("goTemplate", "Secret", "patch", "key"),
    ]
    kube.apply(m.cluster(metadata={"zone": "eu"}), s.git_repository(git_repo.url), release)
    kube.apply(s.git_repository(patches.url, "patches"))
    r.wait_held(kube, "RenderFailed", "mutations[2].from: Secret patch does not exist")
    assert r.condition(kube, "app", "InSync")["status"] == "Unknown"
    kube.apply(m.secret("patch", key=f"data: {{token: {s.MARKER}-{{{{ .object.kind }}}} }}"))
    first = {"a": "local-eu-x", "git": "01", "token": f"{s.MARKER}-ConfigMap"}
    r.wait_data(kube, "settings", **first)
    kube.wait_condition("release", "app", "InSync")
    first_render = r.status(kube)["renderRef"]

    shown = convoy.run("release", "preview", "app").stdout
    data = {o["metadata"]["name"]: o["data"] for o in yaml.safe_load_all(shown)}
    assert data == {"settings": first | {"token": "***"}, "keys": {"a": "***"}}

    kube.apply(m.secret("patch", key="data: {token: other}"))
    r.wait_data(kube, "settings", a="local-eu-x", git="01", token="other")
    # From here on no poll of the Secret can stand in for a watch.
    kube.patch("release", "app", {"spec": {"syncPolicy": {"interval": "1h"}}})
    wait_for(lambda: r.status(kube)["observedGeneration"] == 2)
    kube.apply(m.cluster(metadata={"zone": "us"}))
    r.wait_data(kube, "settings", a="local-us-x", git="01", token="other")
    kube.patch("release", "app", {"metadata": {"labels": {"t": "y"}}})
    r.wait_data(kube, "settings", a="local-us-y", git="01", token="other")
    patches.commit({"local.cel": "{'data': {'git': '2'}}"})
    r.wait_data(kube, "settings", a="local-us-y", git="2", token="other")

    convoy.run("release", "pin", "app", "--render-ref", first_render)
    r.wait_data(kube, "settings", **first)
    assert s.MARKER not in controller.output + json.dumps([r.status(kube), r.events(kube)])


@pytest.mark.parametrize("reader", ["helm", "argocd", "mutation"])
def test_a_preview_fetches_the_other_repositories(
    stopped_controller, convoy, kube, lab, git_repo, reader
):
    git_repo.commit(m.chart("app", {"a.yaml": m.configmap("settings", a="a{{ .Values.a }}")}))
    other = lab.sources.git_repo(f"{kube.namespace}-other")
    other.commit({"values.yaml": {"a": "b"}, "patch.yaml": {"data": {"a": "ab"}}})
    values = [
        {"type": "gitRepository", "gitRepository": {"name": "local", "paths": ["values.yaml"]}}
    ]
    content = {"type": "helm", "helm": {"path": "."}}
    release = m.git_release("app", kube.namespace)
    if reader == "mutation":
        release["mutations"] = [
            patch_from("goTemplate", "GitRepository", "{{ .cluster.name }}", "patch.yaml")
        ]
    else:
        content = {"type": reader, reader: {"path": ".", "values": values}}
    release["spec"]["content"] = content
    kube.apply(r.git_source(git_repo), s.git_repository(other.url, "local"), release)
    (shown,) = yaml.safe_load_all(convoy.run("release", "preview", "app").stdout)
    assert shown["data"] == {"a": "ab"}


def test_a_text_is_read_with_the_releases_own_rights(controller, kube, git_repo):
    git_repo.commit({"all.yaml": m.configmap("settings")})
    mutation = patch_from("goTemplate", "ConfigMap", "patch", "key")
    kube.account_kubeconfig("nobody", [])
    bound = m.git_release("bound", kube.namespace, serviceAccountName="nobody")
    far = m.git_release("far", kube.namespace)
    bound["mutations"] = [mutation]
    far["mutations"] = [mutation | {"from": mutation["from"] | {"namespace": "default"}}]
    kube.apply(r.git_source(git_repo), m.configmap("patch", key="{}"), bound, far)
    r.wait_held(kube, "RenderFailed", "mutations[0].from", "forbidden", name="bound")
    r.wait_held(kube, "RenderFailed", "the Release's own namespace", name="far")


def test_a_templated_hook_runs_after_health(controller, kube, git_repo):
    git_repo.commit({"all.yaml": m.deployment("web", "hold")})
    spec = m.pod_template("{{ .release.name }}", "{{ .cluster.name }}")["spec"]
    spec["containers"][0]["args"] = ["{{ .object.kind }}"]
    hook = {"name": "check", "podTemplate": {"spec": spec}, "cleanup": "Never"}
    lifecycle = {
        "postSync": [hook | {"runAfter": "Healthy"}],
        "preDelete": [hook | {"name": "bye"}],
    }
    release = m.git_release("app", kube.namespace, syncPolicy={"selfHeal": False})
    kube.apply(r.git_source(git_repo), release | {"lifecycle": lifecycle})
    r.wait_held(kube, "WaitingForWaveHealth", "postSync hook")
    kube.set_outcome("lab/web", "ok")
    r.wait_ready(kube)
    (container,) = kube.get("pod", "app-check")["spec"]["containers"]
    assert (container["image"], container["args"]) == ("lab/app:local", ["{{ .object.kind }}"])

    kube.delete("deployment", "web")
    kube.wait_condition("release", "app", "InSync", "False", "Drifted")
    kube.apply(m.cluster(deletionPolicy={"pruneReleases": True}))
    kube.delete("cluster", "local")
    kube.wait_gone("release", "app")
    assert kube.get("pod", "app-bye")["spec"]["containers"][0]["image"] == "lab/app:local"
