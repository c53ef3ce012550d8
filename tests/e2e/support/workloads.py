"""Pods and budgets on the Nodes of a group, for tests that drain them."""

from typing import Any

from lab.api import Json
from lab.cloud import Cloud
from lab.cloud_machines import Group
from lab.wait import wait_for
from support import cycling
from support import manifests as m
from support.kube import Kube

CORDONED_BY = "convoy.kumodo.io/cordoned-by"
SURGE = "convoy.kumodo.io/surge"
DO_NOT_DISRUPT = {"cyclops.atlassian.com/do-not-disrupt": "true"}


def is_ready(pod: Json) -> bool:
    conditions = pod["status"].get("conditions", [])
    ready = any((each["type"], each["status"]) == ("Ready", "True") for each in conditions)
    return ready and "deletionTimestamp" not in pod["metadata"]


def budget(app: str, name: str = "", **spec: Any) -> Json:
    """Named apart from its Pods, so that a message that names it can be told."""
    named = {"metadata": {"name": name or f"{app}-budget"}}
    return cycling.budget(app, **(spec or {"minAvailable": 1})) | named


class Workloads:
    def __init__(self, kube: Kube, cloud: Cloud, group: Group) -> None:
        self.kube = kube
        self.group = group
        self.nodes = [machine.name for machine in cloud.members(group)]
        self.placement = cloud.placement(group)

    def pod(
        self, name: str, node: str, tag: str = "1", labels: Json | None = None, **spec: Any
    ) -> Json:
        pod = m.pod(name, tag, nodeName=node, **spec)
        pod["metadata"]["labels"] = {"app": name} | (labels or {})
        return pod

    def deployment(self, name: str, node: str, **spec: Any) -> Json:
        """The scheduler puts its Pods on that node for as long as it can."""
        term = {"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}
        wish = [{"weight": 100, "preference": {"matchExpressions": [term]}}]
        affinity = {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": wish}}
        template = m.pod_template(name, "1", affinity=affinity, **self.placement)
        return m.deployment(name, template=template, **spec)

    def daemon_set(self, name: str) -> Json:
        template = m.pod_template(name, "1", **self.placement)
        return m.deployment(name, template=template) | {"kind": "DaemonSet"}

    def pods(self, app: str) -> list[Json]:
        return self.kube.items("pods", f"app={app}")

    def ready_on(self, app: str) -> list[str]:
        return sorted(pod["spec"]["nodeName"] for pod in self.pods(app) if is_ready(pod))

    def wait_ready(self, *apps: str) -> None:
        wait_for(lambda: all(map(self.ready_on, apps)), f"{apps} to be ready")

    def wait_budget(self, name: str, healthy: int = 1) -> None:
        def counted() -> bool:
            status = self.kube.get("pdb", name)["status"]
            return bool(status["observedGeneration"] and status["currentHealthy"] == healthy)

        wait_for(counted, f"{name} to count {healthy}")

    def cordoned(self, node: str) -> bool:
        return bool(self.kube.get("nodes", node)["spec"].get("unschedulable"))

    def cordon_owners(self, node: str) -> str:
        return str(
            self.kube.get("nodes", node)["metadata"].get("annotations", {}).get(CORDONED_BY, "")
        )

    def set_status(self, node: str, **status: Any) -> None:
        self.kube.patch("nodes", node, {"status": status}, "status")

    def attach(self, node: str, *volumes: str) -> None:
        attached = [{"name": name, "devicePath": ""} for name in volumes]
        self.set_status(node, volumesAttached=attached, volumesInUse=list(volumes))

    def grant(self, account: str, verbs: dict[str, str]) -> None:
        """Cluster-wide rights on RESOURCE[.GROUP], which go with the test's namespace."""
        namespace, rbac = self.kube.namespace, "rbac.authorization.k8s.io"
        rules = []
        for resource, words in verbs.items():
            plural, _, group = resource.partition(".")
            rules.append({"apiGroups": [group], "resources": [plural], "verbs": words.split()})
        role = m.manifest(f"{rbac}/v1", "ClusterRole", namespace, rules=rules)
        binding = m.manifest(f"{rbac}/v1", "ClusterRoleBinding", namespace)
        binding["roleRef"] = {"apiGroup": rbac, "kind": "ClusterRole", "name": namespace}
        binding["subjects"] = [{"kind": "ServiceAccount", "name": account, "namespace": namespace}]
        owner = m.manifest("v1", "Namespace", namespace)
        reference = owner.pop("metadata") | owner | {"uid": self.kube.uid("namespaces", namespace)}
        for each in (role, binding):
            each["metadata"]["ownerReferences"] = [reference]
        self.kube.apply(role, binding)
