"""`convoy nodes controller` beside the lab's cloud, and what must hold after any cycle."""

import contextlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lab.api import Json, NotFound
from lab.cloud import Cloud
from lab.cloud_machines import Group, Image
from lab.cluster_api import ClusterApi
from lab.lowest import serves
from lab.serving import DIRECT
from lab.tools import Arg
from lab.wait import wait_for
from support import manifests as m
from support.convoy import Background, Convoy
from support.kube import Kube

API = "atlassian.com/v1"
REQUESTS, STATUSES, GROUPS = "cyclenoderequests", "cyclenodestatuses", "nodegroups"
NODE_FINALIZER = "cyclops.atlassian.com/finalizer"
SCALE_DOWN_DISABLED = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
MARKS = re.compile(r"cyclops\.atlassian\.com/|convoy\.kumodo\.io/(?!reimaged)|cluster-autoscaler")
PATIENCE = 120
# Each provider, and the method that only one has.
WAYS = ("http", "aws", "cluster-api", "in-place")


class Cycling:
    """The controller looks only at the test's namespace, where its lock is too."""

    def __init__(self, convoy: Convoy, kube: Kube, cloud: Cloud) -> None:
        self.convoy, self.kube, self.cloud = convoy, kube, cloud
        self.process: Background | None = None
        self.way = "http"
        self.cluster_api: ClusterApi | None = None
        self.node_groups: list[str] = []  # to delete at the end

    def use(self, way: str, peers: Path | None = None) -> None:
        """For the groups, requests and controllers from now on."""
        self.way = way
        if way == "cluster-api":
            self.cluster_api = ClusterApi(self.kube.lab, self.cloud, self.kube.namespace, peers)

    def add_group(self, name: str, size: int, **settings: Any) -> Group:
        return (self.cluster_api or self.cloud).add_group(name, size, **settings)

    def add_image(self, name: str, **traits: Any) -> Json:
        """Gives it as a target."""
        self.cloud.images[name] = Image(**traits)
        if self.cluster_api:
            self.cluster_api.add_template(name)
        return {"image": name}

    def launched_image(self, group: Group) -> str:
        if not self.cluster_api:
            return group.image
        template = self.cluster_api.deployment(group)["spec"]["template"]
        return str(template["spec"]["infrastructureRef"]["name"])

    def images(self, group: Group) -> list[str]:
        return sorted(machine.image for machine in self.cloud.members(group))

    def run_app(self, group: Group, replicas: int, name: str = "web", **labels: str) -> None:
        """A Deployment that is spread over the group's Nodes, and needs those labels of them."""
        spec = self.cloud.placement(group)
        spec["nodeSelector"] |= labels
        apart = {
            "topologyKey": "kubernetes.io/hostname",
            "labelSelector": {"matchLabels": {"app": name}},
        }
        wish = [{"weight": 100, "podAffinityTerm": apart}]
        spec["affinity"] = {
            "podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": wish}
        }
        app = m.deployment(name, replicas=replicas, template=m.pod_template(name, "1", **spec))
        self.create("deployments", app)
        self.wait_app(replicas, name)

    def wait_app(self, replicas: int, name: str = "web") -> None:
        wait_for(
            lambda: sum(map(serves, self.kube.items("pods", f"app={name}"))) == replicas,
            timeout=PATIENCE,
        )

    def start(
        self, *flags: Arg, env: Mapping[str, str] | None = None, aws: bool = False
    ) -> Background:
        """It is always the same Pod, so after kill() it has its lock back at once."""
        assert not self.process, "the controller is already running"
        self.process = self.convoy.start(
            *("nodes", "controller", "--namespace", self.kube.namespace),
            *("--address", "127.0.0.1:0", "--cnr-requeue-duration", "500ms"),
            *(() if aws or self.way == "aws" else (self.cluster_api or self.cloud).flags),
            *flags,
            env={"POD_NAME": "cyclops", **self.cloud.aws_env, **(env or {})},
        )
        return self.process

    def stop(self) -> None:
        if process := self.process:
            self.process = None
            process.wait_output("metrics and probes on")
            assert process.stop() == 0, process.output[-4000:]

    def kill(self) -> None:
        assert self.process
        self.process.require_running()
        self.process.kill()
        self.process = None

    def metrics(self) -> str:
        assert self.process
        self.process.wait_output("metrics and probes on")
        address = re.findall(r"metrics and probes on (\S+)", self.process.output)[0]
        with DIRECT.open(f"http://{address}/metrics") as reply:
            return str(reply.read().decode())

    def create(self, kind: str, body: Json) -> Json:
        return self.kube.lab.api.request("POST", self.kube.path(kind), body)

    def request(
        self, group: Group, name: str = "cycle", settings: Json | None = None, **spec: Any
    ) -> Json:
        """Create a CycleNodeRequest. settings adds to Drain, one at a time."""
        spec = self.spec_for(group, "selector", settings) | spec
        return self.create(REQUESTS, m.manifest(API, "CycleNodeRequest", name, spec=spec))

    def node_group(self, group: Group, settings: Json | None = None, **spec: Any) -> str:
        """Create a NodeGroup that lasts for the test, and give its name."""
        name = f"{self.cloud.name}-{group.name}"
        spec = self.spec_for(group, "nodeSelector", settings) | spec
        self.node_groups.append(name)
        self.create(GROUPS, m.manifest(API, "NodeGroup", name, spec=spec))
        return name

    def status(self, name: str = "cycle") -> Json:
        if self.process:
            self.process.require_running()
        return dict(self.kube.get(REQUESTS, name)["status"])

    def wait_phase(self, *phases: str, name: str = "cycle") -> Json:
        """The status, once it is in one of the phases. Ending in another is a failure."""
        __tracebackhide__ = True

        def reached() -> Json:
            status = self.status(name)
            assert status["phase"] in (*phases, "Successful", "Failed"), status
            return status

        status = wait_for(reached, f"{name} to be {' or '.join(phases)}", PATIENCE)
        assert status["phase"] in phases, status
        return status

    def wait_gate(self, reason: str, name: str = "cycle", kind: str = REQUESTS) -> Json:
        __tracebackhide__ = True

        def reached() -> Json:
            status = self.kube.get(kind, name)["status"]
            assert status.get("gate", {}).get("reason") == reason, status
            return dict(status["gate"])

        return wait_for(reached, f"{name} to wait with {reason}", PATIENCE / 2)

    def nodes(self, group: Group) -> dict[str, Json]:
        found = self.kube.items("nodes", selector(group))
        return {node["metadata"]["name"]: node for node in found}

    def pin_pod(self, group: Group, node: str, name: str = "pinned") -> None:
        """A Pod on that node, and a budget of the same name that never lets it go."""
        pod = m.pod(name, nodeName=node, **self.cloud.placement(group))
        pod["metadata"]["labels"] = {"app": name}
        self.create("pods", pod)
        self.create("pdb", budget(name, minAvailable=1))
        wait_for(lambda: self.kube.get("pdb", name)["status"]["currentHealthy"] == 1)

    def assert_tidy(self, group: Group, cordoned_by_others: tuple[str, ...] = ()) -> None:
        """No machine is leaked, and no Node bears a trace of a cycle."""
        if capi := self.cluster_api:
            wait_for(lambda: set(capi.phases(group)) == {"Running"}, "the Machines to settle")
            deployment = capi.deployment(group)
            assert not any(
                re.search("convoy|paused", key)
                for key in deployment["metadata"].get("annotations", ())
            )
            assert deployment["spec"]["replicas"] == len(self.cloud.members(group))
        assert self.cloud.strays() == []
        members = {machine.name for machine in self.cloud.members(group)}
        for name, node in self.nodes(group).items():
            metadata = node["metadata"]
            keys = (
                key
                for part in ("labels", "annotations", "finalizers")
                for key in metadata.get(part, ())
            )
            assert list(filter(MARKS.match, keys)) == [], name
            assert node["spec"].get("unschedulable", False) == (name in cordoned_by_others), name
            assert name in members
        wait_for(lambda: self.kube.names(STATUSES) == [])
        for request in self.kube.items(REQUESTS):
            assert "finalizers" not in request["metadata"]

    def assert_replaced(self, group: Group, old: set[str]) -> None:
        self.assert_tidy(group)
        now = set(self.nodes(group))
        if self.way == "in-place":
            assert now == old and all(len(self.cloud.machine(name).reimages) == 1 for name in old)
        else:
            assert not now & old
        assert len(now) == len(self.cloud.members(group)) == len(old)

    def assert_restored(self, group: Group, old: set[str]) -> None:
        self.assert_tidy(group)
        assert (
            set(self.nodes(group)) == {machine.name for machine in self.cloud.members(group)} == old
        )
        assert group.desired == len(old)

    def spec_for(self, group: Group, selector_field: str, settings: Json | None = None) -> Json:
        usual = {"method": "Drain", "concurrency": 1} | (
            {"inPlace": True} if self.way == "in-place" else {}
        )
        return {
            "nodeGroupName": group.name,
            selector_field: {"matchLabels": group.labels},
            "cycleSettings": usual | (settings or {}),
        }

    def close(self) -> None:
        try:
            self.stop()
        finally:
            if self.cluster_api:
                self.cluster_api.close()
            for name in self.node_groups:
                with contextlib.suppress(NotFound):
                    self.kube.patch(GROUPS, name, {"metadata": {"finalizers": None}})
                    self.kube.delete(GROUPS, name)
            self.kube.purge(REQUESTS, STATUSES)


def selector(group: Group) -> str:
    return ",".join(f"{key}={value}" for key, value in group.labels.items())


def budget(app: str, **spec: Any) -> Json:
    spec = {"selector": {"matchLabels": {"app": app}}} | spec
    return m.manifest("policy/v1", "PodDisruptionBudget", app, spec=spec)
