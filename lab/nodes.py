"""Simulated Nodes: registration and heartbeats."""

import contextlib
import threading
import time
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from ipaddress import ip_address

from lab.api import UNREACHABLE, Api, ApiError, Json, NotFound
from lab.pods import timestamp

LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
CAPACITY = {"cpu": "64", "memory": "256Gi", "ephemeral-storage": "1Ti", "pods": "1000"}


@dataclass
class Traits:
    labels: dict[str, str] = field(default_factory=dict)
    spec: Json = field(default_factory=dict)
    address: str = "127.0.0.1"
    ready: bool = True
    kubelet: str = "simulated"
    outcomes: dict[str, str] = field(default_factory=dict)  # of containers here, by image


def _ready_condition(status: str) -> Json:
    now = timestamp(time.time())
    reason = {"True": "KubeletReady", "False": "KubeletNotReady"}.get(status, "NodeStatusUnknown")
    times = {"lastHeartbeatTime": now, "lastTransitionTime": now}
    return {"type": "Ready", "status": status, "reason": reason, **times}


def _renewal() -> Json:
    return {"renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")}


def set_ready(api: Api, name: str, status: str) -> None:
    """status is "True", "False" or "Unknown"."""
    patch = {"status": {"conditions": [_ready_condition(status)]}}
    api.request("PATCH", f"/api/v1/nodes/{name}/status", patch)


def register(api: Api, name: str, kubelet_port: int, traits: Traits) -> None:
    """After a reboot the Node exists, and only its status is new."""
    if not ip_address(traits.address).is_loopback:
        raise ValueError(f"{traits.address} is not a loopback address")
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", **traits.labels}
    status = {
        "capacity": CAPACITY,
        "allocatable": CAPACITY,
        "conditions": [_ready_condition(str(traits.ready))],
        "addresses": [{"type": "InternalIP", "address": traits.address}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet_port}},
        "nodeInfo": {
            "kubeletVersion": traits.kubelet,
            "operatingSystem": "linux",
            "bootID": str(uuid.uuid4()),
        },
    }
    node = {"metadata": {"name": name, "labels": labels}, "spec": traits.spec, "status": status}
    try:
        api.request("POST", "/api/v1/nodes", node)
    except ApiError as error:
        if error.code != 409:
            raise
        api.request("PATCH", f"/api/v1/nodes/{name}/status", {"status": status})
        return
    # The controller manager ignores every renewal of a Lease that it first saw without a time.
    lease = {"holderIdentity": name, "leaseDurationSeconds": 40, **_renewal()}
    api.request("POST", LEASES, {"metadata": {"name": name}, "spec": lease})


def renew_leases(api: Api, names: list[str], stopped: threading.Event) -> None:
    while True:
        for name in list(names):
            with contextlib.suppress(ApiError, *UNREACHABLE):
                api.request("PATCH", f"{LEASES}/{name}", {"spec": _renewal()})
        if stopped.wait(10):
            return


def remove(api: Api, name: str) -> None:
    """Leave no trace of a Node whose kubelet has stopped, whatever holds it."""
    steps: list[tuple[str, str, Json | None]] = [
        ("PATCH", f"/api/v1/nodes/{name}", {"metadata": {"finalizers": None}}),
        ("DELETE", f"/api/v1/nodes/{name}", None),
        ("DELETE", f"{LEASES}/{name}", None),
    ]
    for step in steps:
        with contextlib.suppress(NotFound):
            api.request(*step)


def remove_pods(api: Api, names: set[str]) -> None:
    """Kubernetes takes up to a minute to collect the Pods of Nodes that are gone."""
    for pod in api.get("/api/v1/pods")["items"]:
        if pod["spec"].get("nodeName") in names:
            path = "/api/v1/namespaces/{namespace}/pods/{name}".format(**pod["metadata"])
            with contextlib.suppress(NotFound):
                api.request("DELETE", path, {"gracePeriodSeconds": 0})


def schedulable(api: Api) -> bool:
    """A new Node is tainted until the controller manager has seen it ready."""
    return not any(node["spec"].get("taints") for node in api.get("/api/v1/nodes")["items"])
