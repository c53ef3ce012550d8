"""The objects that every tool deploys: many small apps of four objects each."""

from dataclasses import dataclass
from pathlib import Path

from lab.api import Json
from lab.files import write_files
from support.manifests import configmap, deployment, manifest, service

COLLECTIONS = {
    "ServiceAccount": "/api/v1/namespaces/{}/serviceaccounts",
    "ConfigMap": "/api/v1/namespaces/{}/configmaps",
    "Service": "/api/v1/namespaces/{}/services",
    "Deployment": "/apis/apps/v1/namespaces/{}/deployments",
}
REVISION_LABEL = "bench/revision"


@dataclass(frozen=True)
class Workload:
    revision: str
    objects: list[Json]
    chart: Path

    @property
    def manifests(self) -> Path:
        """They hold no template syntax, so Helm and the other tools read the very same files."""
        return self.chart / "templates"


def write_workload(folder: Path, count: int, revision: str) -> Workload:
    """Revisions differ in one label on every object."""
    apps = [small_app(f"svc-{number}", revision) for number in range(count // len(COLLECTIONS))]
    write_files(folder, {f"templates/{app[0]['metadata']['name']}.yaml": app for app in apps})
    chart = {"apiVersion": "v2", "name": "bench", "version": f"{revision}.0.0"}
    write_files(folder, {"Chart.yaml": chart})
    return Workload(revision, [each for app in apps for each in app], folder)


def small_app(name: str, revision: str) -> list[Json]:
    workload = deployment(name, replicas=0)
    pod = workload["spec"]["template"]["spec"]
    pod["serviceAccountName"] = name
    pod["containers"][0] |= {
        "ports": [{"containerPort": 9000}],
        "envFrom": [{"configMapRef": {"name": name}}],
        "resources": {"requests": {"cpu": "50m", "memory": "32Mi"}},
    }
    objects = [
        manifest("v1", "ServiceAccount", name),
        configmap(name, settings=f"service {name}\nlisten 9000\nworkers 4\n"),
        # Headless, so that the server's address allocator is not what is measured.
        service(name, 9000, clusterIP="None"),
        workload,
    ]
    for each in objects:
        each["metadata"]["labels"] = {"app": name, REVISION_LABEL: revision}
    return objects
