"""`convoy nodes observe` and `convoy nodes status`, on the NodeGroups of one test."""

import json
from collections.abc import Mapping
from typing import Any

from lab.api import Json
from lab.cloud import Cloud
from lab.cloud_machines import Group
from lab.tools import Arg
from lab.wait import wait_for
from support.convoy import Background, Convoy, Result
from support.kube import Kube
from support.manifests import manifest, pod_template

# The defaults would ask a host called "prometheus", and take a fixed port.
CONFINED = ("--prometheus-address=", "--addr=127.0.0.1:0", "--wait-interval=0")


class Observer:
    """It uses the HTTP provider until use_aws."""

    def __init__(self, convoy: Convoy, kube: Kube, cloud: Cloud) -> None:
        self._convoy = convoy
        self._kube = kube
        self._cloud = cloud
        self.provider: tuple[Arg, ...] = cloud.flags
        self.env: dict[str, str] = {}

    def use_aws(self, env: Mapping[str, str] | None = None) -> None:
        self.provider, self.env = (), dict(env or self._cloud.aws_env)

    @property
    def flags(self) -> tuple[Arg, ...]:
        namespace = self._kube.namespace
        return ("-n", namespace, f"--namespaces=default,{namespace}", *self.provider)

    def declare(self, name: str, labels: Mapping[str, str], **spec: Any) -> None:
        usual = {
            "nodeGroupName": name,
            "nodeSelector": {"matchLabels": labels},
            "cycleSettings": {"method": "Drain", "concurrency": 5},
        }
        group = manifest("atlassian.com/v1", "NodeGroup", name, spec=usual | spec)
        self._kube.lab.api.request("POST", self._kube.path("nodegroups"), group)

    def add_group(self, name: str, size: int, **spec: Any) -> Group:
        """Machines, and their NodeGroup."""
        group = self._cloud.add_group(name, size)
        self.declare(name, group.labels, **spec)
        return group

    def set_daemon(self, group: Group, tag: str, name: str = "agent") -> None:
        """Make or edit an OnDelete DaemonSet, and wait until it has a Pod on each Node."""
        spec = {
            "selector": {"matchLabels": {"app": name}},
            "updateStrategy": {"type": "OnDelete"},
            "template": pod_template(name, tag, **self._cloud.placement(group)),
        }
        self._kube.apply(manifest("apps/v1", "DaemonSet", name, spec=spec))

        def settled() -> bool:
            live = self._kube.get("daemonsets", name)
            seen = live["status"]["observedGeneration"] == live["metadata"]["generation"]
            return bool(seen and live["status"]["numberReady"] == group.desired)

        wait_for(settled)

    def once(self, *flags: Arg, code: int = 0) -> Result:
        args = ("nodes", "observe", "--once", *CONFINED, *self.flags, *flags)
        return self._convoy.run(*args, code=code, env=self.env)

    def start(self, *flags: Arg) -> Background:
        args = ("nodes", "observe", "--now", *CONFINED, *self.flags, *flags)
        return self._convoy.start(*args, env=self.env)

    def status(self, *flags: Arg, code: int = 0) -> Result:
        return self._convoy.run("nodes", "status", *self.flags, *flags, code=code, env=self.env)

    def report(self) -> dict[str, Json]:
        groups = json.loads(self.status("-o", "json").stdout)["groups"]
        return {group["name"]: group for group in groups}

    def stale(self, group: str) -> set[str]:
        return {node["name"] for node in self.report()[group]["staleNodes"]}

    def requests(self) -> list[Json]:
        return self._kube.items("cyclenoderequests", "name=observer")

    def clear(self) -> None:
        """NodeGroups belong to no namespace, so a test would see those of another."""
        self._kube.purge("nodegroups", "cyclenoderequests", "cyclenodestatuses")
