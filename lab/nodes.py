"""Simulated Nodes: registration and heartbeats."""

import contextlib
import threading
import time
from datetime import UTC, datetime

from lab.api import UNREACHABLE, Api, ApiError
from lab.pods import timestamp

LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
CAPACITY = {"cpu": "64", "memory": "256Gi", "ephemeral-storage": "1Ti", "pods": "1000"}


def register(api: Api, name: str, kubelet_port: int) -> None:
    now = timestamp(time.time())
    ready = {"type": "Ready", "status": "True", "reason": "KubeletReady"}
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}
    status = {
        "capacity": CAPACITY,
        "allocatable": CAPACITY,
        "conditions": [ready | {"lastHeartbeatTime": now, "lastTransitionTime": now}],
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet_port}},
        "nodeInfo": {"kubeletVersion": "simulated", "operatingSystem": "linux"},
    }
    node = {"metadata": {"name": name, "labels": labels}, "status": status}
    api.request("POST", "/api/v1/nodes", node)
    lease = {"holderIdentity": name, "leaseDurationSeconds": 40}
    api.request("POST", LEASES, {"metadata": {"name": name}, "spec": lease})


def renew_leases(api: Api, names: list[str], stopped: threading.Event) -> None:
    while True:
        renewal = {"spec": {"renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")}}
        for name in names:
            with contextlib.suppress(ApiError, *UNREACHABLE):
                api.request("PATCH", f"{LEASES}/{name}", renewal)
        if stopped.wait(10):
            return


def schedulable(api: Api) -> bool:
    """A new Node is tainted until the controller manager has seen it ready."""
    return not any(node["spec"].get("taints") for node in api.get("/api/v1/nodes")["items"])
