"""The examples and health rules of kumodo-io/convoy, from the checkout in KUMODO_CHECKOUT.

Only their URLs are changed, to servers of the lab that hold a small app in place of podinfo.
"""

import os
import re
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from lab import oci
from support import manifests as m
from support import releases as r

CHECKOUT = os.environ.get("KUMODO_CHECKOUT", "")
pytestmark = [pytest.mark.long, pytest.mark.skipif(not CHECKOUT, reason="needs KUMODO_CHECKOUT")]


def read(pattern):
    files = sorted(Path(CHECKOUT).glob(pattern))
    assert files, pattern
    return [found for file in files for found in yaml.safe_load_all(file.read_text()) if found]


def chart(version):
    templates = {"deployment.yaml": m.deployment("podinfo"), "service.yaml": m.service("podinfo")}
    return m.chart("podinfo", templates, version)


def serve_podinfo(lab, registry, releases):
    """Gives the URL for each source that the Releases use, by kind and name."""
    git, values = lab.sources.git_repo("podinfo"), lab.sources.git_repo("values")
    git.commit(
        {f"charts/podinfo/{path}": text for path, text in chart("1.0.0").items()}
        | {
            "kustomize/kustomization.yaml": {"resources": ["deployment.yaml", "service.yaml"]},
            "kustomize/deployment.yaml": m.deployment("podinfo"),
            "kustomize/service.yaml": m.service("podinfo"),
        }
    )
    git.git("branch", "master")
    values.commit({"podinfo/values.yaml": {"replicaCount": 1}})
    charts = lab.sources.helm_repo("podinfo")
    for source in (release["spec"]["source"] for release in releases):
        if tag := source.get("gitRepository", {}).get("ref", {}).get("tag"):
            git.git("tag", "--force", tag)
        if "helmRegistry" in source:
            charts.publish(chart(source["helmRegistry"]["chart"]["version"]))
        if "ociRegistry" in source:
            registry.push_chart("public", chart(source["ociRegistry"]["artifact"]["version"]))
    return {
        ("GitRepository", "podinfo"): git.url,
        ("GitRepository", "podinfo-values"): values.url,
        ("HelmRegistry", "podinfo"): charts.url,
        ("OCIRegistry", "podinfo"): f"{registry.url}/public",
    }


def deploy_and_delete(home, target, release):
    """One at a time, as several of them deploy the same objects."""
    name, content = release["metadata"]["name"], release["spec"]["content"]
    home.kubectl("apply", "-f", "-", stdin=yaml.safe_dump(release))
    r.wait_ready(home, name)
    home.wait_condition("release", name, "InSync")
    namespace = content[content["type"]].get("targetNamespace", "default")
    deployment = target.within(namespace).get("deployment", "podinfo")
    home.delete("release", name)
    home.wait_gone("release", name)
    return deployment


def assert_marked(deployment, patch):
    """It has each label and annotation that the patch names, with its template filled."""
    marks = {}
    for metadata in deployment["metadata"], deployment["spec"]["template"]["metadata"]:
        marks |= metadata.get("labels", {}) | metadata.get("annotations", {})
    values = [marks.get(key) for key in re.findall(r"[\w.]*kumodo\.io/[\w-]+", patch)]
    assert values
    assert all(value and "{{" not in value for value in values), marks


@pytest.mark.private_lab
def test_the_examples_deploy(lab, kube, members, stopped_controller, tmp_path):
    home, member = kube.within("default"), members[0]
    releases = read("dev/examples/releases/*.yaml")
    with closing(oci.Registry(tmp_path / "registry", lab.pki, "password", "token")) as registry:
        urls = serve_podinfo(lab, registry, releases)
        others = read("dev/deploy/health-rules.yaml") + read("dev/examples/[!r]*/*.yaml")
        for found in others:
            spec, key = found.get("spec", {}), (found["kind"], found["metadata"]["name"])
            if "url" in spec:
                # The examples of logins have made-up credentials, so they are only admitted.
                scheme = spec["url"].split(":")[0]
                spec["url"] = urls.get(key, f"{scheme}://{registry.host}/absent")
            if "agentless" in spec:
                spec["agentless"]["server"] = member.proxy.url
                secret = spec["agentless"]["auth"]["kubeconfig"]["secretRef"]
                home.apply(m.secret(secret["name"], **{secret["key"]: member.kubeconfig()}))
        home.kubectl("apply", "-f", "-", stdin=yaml.safe_dump_all(others))
        stopped_controller.start(env={"SSL_CERT_FILE": str(lab.pki.ca)})
        for rules in home.names("globalhealthrulesets"):
            home.wait_condition("globalhealthruleset", rules, "Ready")

        remote = {o["metadata"]["name"] for o in others if "agentless" in o.get("spec", {})}
        for release in releases:
            target = member.kube if release["spec"]["clusterRef"]["name"] in remote else kube
            deployed = deploy_and_delete(home, target, release)
            for source in (one["from"] for one in release.get("mutations", []) if "from" in one):
                assert_marked(
                    deployed, home.get("configmap", source["name"])["data"][source["path"]]
                )

        home.apply(m.cluster("mutated", metadata={"region": "eu", "type": "a", "role": "b"}))
        plain = next(one for one in releases if one["spec"]["content"]["type"] == "manifests")
        types = {"cel": "celTransform", "go": "goTemplate", "strategic": "strategicMergePatch"}
        for holder in read("dev/examples/mutations/*.yaml"):
            name = holder["metadata"]["name"]
            ((key, text),) = (holder.get("data") or holder["stringData"]).items()
            source = {"kind": holder["kind"], "name": name, "path": key}
            mutation = {"type": types[name.split("-")[1]], "target": {"kind": "Deployment"}}
            release = plain | {"mutations": [mutation | {"from": source}]}
            release["spec"]["clusterRef"] = {"name": "mutated"}
            assert_marked(deploy_and_delete(home, kube, release), text)
