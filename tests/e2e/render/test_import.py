"""`convoy import`: its output on a real API server, and under the controller."""

import json

import yaml

from lab.tools import ROOT
from lab.wait import wait_for
from support import manifests as m
from support.controller import install_crds

SAMPLES = sorted((ROOT / "tests" / "fuzz" / "corpus" / "render_import").iterdir())
FLUX_SOURCE = "source.toolkit.fluxcd.io/v1"


def application(url, namespace):
    spec = {
        "project": "default",
        "destination": {"server": "https://kubernetes.default.svc", "namespace": namespace},
        "source": {"repoURL": url, "path": "argo", "targetRevision": "HEAD"},
        "syncPolicy": {"automated": {"selfHeal": True}},
    }
    return m.manifest("argoproj.io/v1alpha1", "Application", "argo", spec=spec)


def flux_objects(git_url, charts_url):
    git = {"url": git_url, "interval": "1m", "ref": {"branch": "main"}}
    folder = {
        "sourceRef": {"kind": "GitRepository", "name": "git"},
        "path": "./flux",
        "prune": True,
    }
    chart = {"chart": "newsletter", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}
    release = {"chart": {"spec": chart}, "values": {"replicas": 2}}
    return [
        m.manifest(FLUX_SOURCE, "GitRepository", "git", spec=git),
        m.manifest(FLUX_SOURCE, "HelmRepository", "charts", spec={"url": charts_url}),
        m.manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux", spec=folder),
        m.manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "news", spec=release),
    ]


def test_apps_of_argo_cd_and_flux_deploy(controller, convoy, kube, git_repo, helm_repo):
    here = kube.namespace
    git_repo.commit(
        {
            "argo/settings.yaml": m.configmap("from-argo"),
            "flux/settings.yaml": m.configmap("flux"),
            "flux/kustomization.yaml": {
                "resources": ["settings.yaml"],
                "namePrefix": "from-",
                "namespace": here,
            },
        }
    )
    helm_repo.publish(ROOT / "examples" / "charts" / "newsletter")
    objects = [application(git_repo.url, here), *flux_objects(git_repo.url, helm_repo.url)]
    flags = ["-n", here, "--correct-drift", "--checkout", f"{git_repo.url}={git_repo.folder}"]
    result = convoy.run("import", "-f", "-", *flags, stdin=yaml.safe_dump_all(objects))
    assert result.stderr.endswith("3 converted, 0 of them made manual; 0 skipped\n")
    kube.kubectl("create", "--validate=strict", "-f", "-", stdin=result.stdout)
    for name in ("from-argo", "from-flux"):
        wait_for(lambda name=name: kube.exists("configmap", name), name, timeout=120)
    assert wait_for(lambda: kube.get("deployment", "news"), "the chart")["spec"]["replicas"] == 2


def test_all_that_is_printed_is_valid(convoy, kube):
    install_crds(convoy, kube)
    result = convoy.run("import", "-n", kube.namespace, "-f", *SAMPLES)
    assert "7 converted" in result.stderr
    kube.kubectl("create", "--dry-run=server", "--validate=strict", "-f", "-", stdin=result.stdout)
    convoy.run("check", "-f", "-", stdin=result.stdout)


def test_apps_are_read_from_the_cluster(convoy, kube):
    assert "found no Application" in convoy.run("import", code=1).stderr
    crd = m.crd("argoproj.io", "Application", ("v1alpha1",))
    kube.apply(crd)
    try:
        kube.wait_condition("crd", crd["metadata"]["name"], "Established")
        app = application("https://git.example.com/shop.git", "shop")
        kube.apply(app)
        result = json.loads(convoy.run("import", "--cluster-ref=ops/main", "-o", "json").stdout)
    finally:
        kube.delete("crd", crd["metadata"]["name"])
        kube.wait_gone("crd", crd["metadata"]["name"])
    source, release = result["objects"]
    assert (source["kind"], release["metadata"]["namespace"]) == ("GitRepository", kube.namespace)
    assert release["spec"]["clusterRef"] == {"namespace": "ops", "name": "main"}
    assert result["notes"] == []


def test_bad_input(offline_convoy, manifest_file):
    app = application("https://git.example.com/shop.git", "shop")
    other = manifest_file(application("https://git.example.com/shop.git", "other"))
    twice = offline_convoy.run("import", "-f", manifest_file(app), other, code=2)
    assert (twice.stdout, f"{other}:1: Application default/argo differs" in twice.stderr) == (
        "",
        True,
    )
    lone = flux_objects("", "")[2]
    lone["spec"]["sourceRef"]["kind"] = "Bucket"
    secret = m.secret("login", password="hunter2")
    partly = offline_convoy.run("import", "-f", manifest_file(app, lone, secret), code=1)
    assert "it names no GitRepository or OCIRepository" in partly.stderr
    assert "kind: Release" in partly.stdout
    assert "hunter2" not in partly.output
