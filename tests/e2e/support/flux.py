"""Flux's objects, as a repository has them."""

from typing import Any

from lab.api import Json
from support import manifests as m


def _placed(api_version: str, kind: str, name: str, namespace: str, spec: Json) -> Json:
    made = m.manifest(api_version, kind, name, spec=spec)
    made["metadata"]["namespace"] = namespace
    return made


def git_repository(namespace: str, url: str, name: str = "repo", **spec: Any) -> Json:
    base = {"url": url, "interval": "1s", "ref": {"branch": "main"}}
    return _placed("source.toolkit.fluxcd.io/v1", "GitRepository", name, namespace, base | spec)


def helm_repository(namespace: str, url: str, name: str = "charts") -> Json:
    spec = {"url": url, "interval": "1s"}
    return _placed("source.toolkit.fluxcd.io/v1", "HelmRepository", name, namespace, spec)


def kustomization(namespace: str, name: str, **spec: Any) -> Json:
    """For the folder of that name in git_repository()."""
    source = {"kind": "GitRepository", "name": "repo"}
    base = {"sourceRef": source, "path": f"./{name}", "prune": True, "targetNamespace": namespace}
    return _placed("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, namespace, base | spec)


def helm_release(namespace: str, name: str, **spec: Any) -> Json:
    """For the chart of that name in helm_repository()."""
    chart = {"spec": {"chart": name, "sourceRef": {"kind": "HelmRepository", "name": "charts"}}}
    api_version = "helm.toolkit.fluxcd.io/v2"
    return _placed(api_version, "HelmRelease", name, namespace, {"chart": chart} | spec)


def controller() -> Json:
    """One of Flux's own, as `flux bootstrap` commits it."""
    deployment = m.deployment("kustomize-controller")
    container = deployment["spec"]["template"]["spec"]["containers"][0]
    container["image"] = "example.com/fluxcd/kustomize-controller:v1"
    return deployment
