"""Small valid manifests. Each builder returns a plain dict, for a test to change further."""

import random
from typing import Any

from lab.api import Json
from lab.files import Content

CORE = "core.convoy.kumodo.io/v1alpha1"
SOURCE = "source.convoy.kumodo.io/v1alpha1"


def manifest(api_version: str, kind: str, name: str, **fields: Any) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def annotated(target: Json, annotations: dict[str, str]) -> Json:
    merged = target["metadata"].get("annotations", {}) | annotations
    return target | {"metadata": target["metadata"] | {"annotations": merged}}


def in_wave(target: Json, wave: int, strategy: str = "", timeout: str = "") -> Json:
    values = {"wave": str(wave), "strategy": strategy, "timeout": timeout}
    return annotated(target, {f"convoy.kumodo.io/sync-{k}": v for k, v in values.items() if v})


def configmap(name: str, **data: str) -> Json:
    return manifest("v1", "ConfigMap", name, data=data or {"key": "value"})


def bulky_configmap(name: str) -> Json:
    """It makes a render too large to be stored inside its inventory."""
    return configmap(name, noise=random.Random(name).randbytes(8192).hex())


def secret(name: str, **data: str) -> Json:
    return manifest("v1", "Secret", name, stringData=data or {"key": "value"})


def service(name: str, port: int = 80, **spec: Any) -> Json:
    ports = [{"name": "main", "port": port, "protocol": "TCP"}]
    return manifest("v1", "Service", name, spec={"selector": {"app": name}, "ports": ports} | spec)


def pod_template(name: str, tag: str, **spec: Any) -> Json:
    """The image is lab/NAME:TAG, and the end of the tag chooses the Pod's outcome."""
    containers = [{"name": "main", "image": f"lab/{name}:{tag}"}]
    return {"metadata": {"labels": {"app": name}}, "spec": {"containers": containers} | spec}


def pod(name: str, tag: str = "1", **spec: Any) -> Json:
    return manifest("v1", "Pod", name, spec=pod_template(name, tag, **spec)["spec"])


def deployment(name: str, tag: str = "1", **spec: Any) -> Json:
    """It sets no replicas unless asked to."""
    base = {"selector": {"matchLabels": {"app": name}}, "template": pod_template(name, tag)}
    return manifest("apps/v1", "Deployment", name, spec=base | spec)


def job(name: str, tag: str = "1", **spec: Any) -> Json:
    base = {"backoffLimit": 0, "template": pod_template(name, tag, restartPolicy="Never")}
    return manifest("batch/v1", "Job", name, spec=base | spec)


def crd(
    group: str, kind: str = "Widget", versions: tuple[str, ...] = ("v1",), status: bool = False
) -> Json:
    """Namespaced, of any content, stored in the first version. Keep the group unique to a test."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    common = {"served": True, "schema": schema, "subresources": {"status": {}} if status else {}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": name, "storage": name == versions[0]} | common for name in versions],
    }
    name = f"{plural}.{group}"
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, spec=spec)


def chart(
    name: str, templates: dict[str, Content], version: str = "1.0.0", values: Json | None = None
) -> dict[str, Content]:
    """A chart's files, for HelmRepo.publish, GitRepo.commit or write_files."""
    return {
        "Chart.yaml": {"apiVersion": "v2", "name": name, "version": version},
        "values.yaml": values or {},
        **{f"templates/{file}": content for file, content in templates.items()},
    }


def cluster(name: str = "local", **spec: Any) -> Json:
    return manifest(CORE, "Cluster", name, spec={"connectionMode": "inCluster"} | spec)


def remote_cluster(name: str, **spec: Any) -> Json:
    """Its kubeconfig is in the Secret NAME-kubeconfig."""
    auth = {"type": "kubeconfig", "kubeconfig": {"secretRef": {"name": f"{name}-kubeconfig"}}}
    return cluster(name, **{"connectionMode": "agentless", "agentless": {"auth": auth}} | spec)


def git_repository(url: str, name: str = "repo", **spec: Any) -> Json:
    return manifest(SOURCE, "GitRepository", name, spec={"url": url, "interval": "1s"} | spec)


def helm_registry(url: str, name: str = "charts", **spec: Any) -> Json:
    return manifest(SOURCE, "HelmRegistry", name, spec={"url": url, "interval": "1s"} | spec)


def git_release(name: str, namespace: str, paths: tuple[str, ...] = (".",), **spec: Any) -> Json:
    """Manifests from branch main of git_repository(), into that namespace of cluster()."""
    source = {"name": "repo", "ref": {"branch": "main"}}
    content = {"paths": list(paths), "targetNamespace": namespace}
    return _release(name, _typed("gitRepository", source), _typed("manifests", content), spec)


def helm_release(name: str, namespace: str, version: str = "1.0.0", **spec: Any) -> Json:
    """The chart of the same name from helm_registry(), into that namespace of cluster()."""
    source = {"name": "charts", "chart": {"name": name, "version": version}}
    content = {"releaseName": name, "releaseNamespace": namespace}
    return _release(name, _typed("helmRegistry", source), _typed("helm", content), spec)


def _typed(kind: str, settings: Json) -> Json:
    return {"type": kind, kind: settings}


def _release(name: str, source: Json, content: Json, spec: Json) -> Json:
    rules = {"globalRuleSetSelector": {"matchLabels": {"convoy.kumodo.io/default": "true"}}}
    base = {
        "clusterRef": {"name": "local"},
        "source": source,
        "content": content,
        "healthAssessment": rules,
    }
    return manifest(CORE, "Release", name, spec=base | spec)
