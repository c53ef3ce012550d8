"""A Flux repository under the controller, and the settings that exist for such repositories."""

import json

import yaml

from lab.kubeconfig import inline_kubeconfig
from lab.wait import wait_for
from support import manifests as m
from support import releases as r
from support.controller import install_crds

SOURCE = "source.toolkit.fluxcd.io/v1"
GIT = {"kind": "GitRepository", "name": "git"}


def kustomization(name, **spec):
    return m.manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, spec=spec)


def helm_release(name, **spec):
    return m.manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec=spec)


def generator(*copy):
    spec = {
        "sources": [GIT | {"alias": "repo"}],
        "artifacts": [{"name": "apps", "copy": [{"from": a, "to": b} for a, b in copy]}],
    }
    return m.manifest("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "g", spec=spec)


def chart_files(note, version="1.0.0"):
    """Its ConfigMap shows the chart's version, a value, and a note from the template."""
    data = {"version": "{{ .Chart.Version }}", "word": "{{ .Values.word }}", "note": note}
    hook = m.annotated(m.configmap("hook"), {"helm.sh/hook": "pre-install"})
    files = m.chart("c", {"a.yaml": m.configmap("{{ .Release.Name }}", **data), "b.yaml": hook})
    files["Chart.yaml"]["version"] = version
    files["values.schema.json"] = json.dumps({"$ref": "other.json"})
    return {f"chart/{path}": content for path, content in files.items()}


def chart_release(name, strategy, **spec):
    chart = {"chart": "./chart", "sourceRef": GIT, "reconcileStrategy": strategy}
    hookless = {"disableHooks": True}
    return helm_release(name, chart={"spec": chart}, install=hookless, upgrade=hookless, **spec)


def test_a_repository_runs_unedited(controller, convoy, kube, git_repo):
    first = git_repo.commit(
        chart_files("first")
        | {
            "apps/base/by-version.yaml": chart_release("by-version", "ChartVersion"),
            "apps/base/stray.yaml": m.configmap("ignored"),
            "apps/one.yaml": chart_release("by-commit", "Revision", values={"word": "is-${WORD}"}),
            ".sourceignore": "/apps/base/stray.yaml\n",
        }
    )
    git = {"url": git_repo.url, "interval": "300ms", "ref": {"branch": "main"}}
    roots = [
        m.manifest(SOURCE, "GitRepository", "git", spec=git),
        generator(
            ("@repo/apps/base/**", "@artifact/all/"), ("@repo/apps/one.yaml", "@artifact/all")
        ),
        kustomization(
            "apps",
            sourceRef={"kind": "ExternalArtifact", "name": "apps"},
            path="./all",
            targetNamespace=kube.namespace,
            postBuild={"substituteFrom": [{"kind": "Secret", "name": "words"}]},
        ),
    ]
    kube.apply(m.secret("words", WORD="hunter2"))
    imported = convoy.run("import", "-n", kube.namespace, "-f", "-", stdin=yaml.dump_all(roots))
    kube.kubectl("create", "--validate=strict", "-f", "-", stdin=imported.stdout)
    r.wait_data(kube, "by-commit", version=f"1.0.0+{first[:12]}", word="is-hunter2", note="first")
    r.wait_data(kube, "by-version", version="1.0.0", word="", note="first")
    r.wait_ready(kube, "by-commit.helm")
    assert not kube.exists("configmap", "hook") and not kube.exists("configmap", "ignored")

    # The parent's secret is one for the nested app too.
    kube.patch("configmap", "by-commit", {"data": {"word": "drifted"}})
    shown = convoy.run("release", "diff", "by-commit.helm", "-n", kube.namespace, code=None).output
    assert "is-***" in shown and "hunter2" not in shown

    second = git_repo.commit(chart_files("second"))
    r.wait_data(kube, "by-commit", version=f"1.0.0+{second[:12]}", word="is-hunter2", note="second")
    wait_for(lambda: second[:7] in r.status(kube, "by-version.helm")["revision"])
    r.wait_ready(kube, "by-version.helm")
    assert kube.get("configmap", "by-version")["data"]["note"] == "first"
    git_repo.commit(chart_files("second", "1.0.1"))
    r.wait_data(kube, "by-version", version="1.0.1", word="", note="second")


def test_a_kubeconfig_under_fluxs_key(controller, kube, lab):
    user = {"token": lab.control_plane.tokens["admin"]}
    kubeconfig = inline_kubeconfig(lab.control_plane.url, lab.pki.ca, user)
    kube.apply(m.secret("far-kubeconfig", **{"value.yaml": kubeconfig}), m.remote_cluster("far"))
    kube.wait_condition("cluster", "far", "Ready")


def test_every_field_gives_valid_objects(convoy, kube):
    install_crds(convoy, kube)
    target = {"group": "apps", "kind": "Deployment", "labelSelector": "a=b"}
    edits = {
        "patches": [{"patch": "[]", "target": target}],
        "images": [{"name": "a", "newTag": "b"}],
    }
    both = {
        "dependsOn": [{"name": "other", "namespace": "far"}],
        "commonMetadata": {"labels": {"a": "b"}, "annotations": {"a": "b"}},
        "healthCheckExprs": [{"apiVersion": "a/v1", "kind": "A", "current": "true"}],
        "kubeConfig": {"secretRef": {"name": "far"}},
        "serviceAccountName": "deployer",
        "timeout": "5m",
    }
    ignored = [{"paths": ["/spec/replicas"], "target": target}]
    login = {"secretRef": {"name": "login"}, "interval": "1h"}
    git = login | {"url": "https://git.example.com/a", "ignore": "/old", "ref": {"semver": "1.x"}}
    oci = login | {"url": "oci://example.com/a/b", "ignore": "/old", "insecure": True}
    charts = login | {"url": "https://example.com", "certSecretRef": {"name": "ca"}}
    chart = {"chart": "c", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}
    objects = [
        m.manifest(SOURCE, "GitRepository", "git", spec=git | {"provider": "github"}),
        m.manifest(SOURCE, "OCIRepository", "oci", spec=oci),
        m.manifest(SOURCE, "HelmRepository", "charts", spec=charts),
        kustomization(
            "folder",
            **both | edits,
            sourceRef={"kind": "OCIRepository", "name": "oci"},
            wait=True,
            ignore=ignored,
            components=["../a"],
            ignoreMissingComponents=True,
            buildMetadata=["originAnnotations"],
            namePrefix="a-",
            retryInterval="1m",
            decryption={"provider": "sops"},
            postBuild={"substitute": {"A": "b"}, "substituteStrategy": "Always"},
        ),
        helm_release(
            "chart",
            **both,
            chart={"spec": chart | {"valuesFiles": ["a.yaml"], "ignoreMissingValuesFiles": True}},
            valuesFrom=[{"kind": "Secret", "name": "s", "targetPath": "a.b", "literal": True}],
            postRenderers=[{"kustomize": edits}],
            postRenderStrategy="nohooks",
            driftDetection={"mode": "warn", "ignore": ignored},
            upgrade={"disableWait": True, "remediation": {"retries": 1}},
        ),
    ]
    result = convoy.run("import", "-n", kube.namespace, "-f", "-", stdin=yaml.dump_all(objects))
    assert "2 converted, 0 of them made manual" in result.stderr
    kube.kubectl("create", "--dry-run=server", "--validate=strict", "-f", "-", stdin=result.stdout)
