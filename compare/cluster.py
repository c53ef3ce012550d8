"""Reads what a tool has put in a lab, and clears it away for the next."""

import json
from collections.abc import Iterator
from contextlib import suppress

from compare.snapshot import Snapshot, take_snapshot
from lab.api import ApiError, Json, NotFound
from lab.audit import MACHINERY, parse_request
from lab.cluster import Lab
from lab.wait import wait_for

NAMESPACE = "compared"
DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
# By API group and resource. Kubernetes makes these for a chart's workloads.
ALWAYS_LISTED = {("", "pods"): "v1", ("", "persistentvolumeclaims"): "v1"}
NEVER_LISTED = ("events",)
# And these for each Namespace.
STANDARD = {("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt")}
WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet")
# Left behind, they would refuse or stall the deletion of the rest.
CLEARED_FIRST = ("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "APIService")
# What has not settled by then never will, as an object whose finalizer needs an operator.
SETTLING_TIME = 20


class Cluster:
    """Only the kinds that the audit log shows to be written are listed: there are few."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        lab.create_namespace(NAMESPACE)
        self._original: set[str] = set()
        self._original = {found["metadata"]["uid"] for _, found in self._list(self._served())}
        self._written: dict[tuple[str, str], str] = {}
        self._offset = 0

    def snapshot(self) -> Snapshot:
        found: dict[str, Json] = {}

        def settled() -> bool:
            found.clear()
            found.update(self._objects())
            return all(map(_is_settled, found.values()))

        with suppress(TimeoutError):
            wait_for(settled, "the objects to settle", SETTLING_TIME)
        for path, each in found.items():
            # Whether a later step still finds it must not depend on the machine's speed.
            if _expires(each):
                self._delete(path, each)
        return take_snapshot([each for each in found.values() if not _is_derived(each)])

    def clear(self) -> None:
        def is_empty() -> bool:
            objects = sorted(self._objects(), key=lambda pair: pair[1]["kind"] not in CLEARED_FIRST)
            for path, found in objects:
                self._delete(path, found)
            return not objects

        wait_for(is_empty, "the lab to be empty", 180)
        self._written = {}
        self._offset = self.lab.control_plane.audit_log.stat().st_size

    def _delete(self, path: str, found: Json) -> None:
        metadata = found["metadata"]
        # An error is tried again, and ends in the caller's timeout if it lasts.
        with suppress(ApiError):
            if "deletionTimestamp" not in metadata or found["kind"] == "Pod":
                options = {"propagationPolicy": "Background", "gracePeriodSeconds": 0}
                self.lab.api.text("DELETE", path, options)
            # That of a CRD removes its resources from storage.
            if metadata.get("finalizers") and found["kind"] != "CustomResourceDefinition":
                self.lab.api.text("PATCH", path, {"metadata": {"finalizers": None}})

    def _objects(self) -> Iterator[tuple[str, Json]]:
        self._read_audit_log()
        # Claims come last: they are all there only once their StatefulSet has settled.
        written = {key: v for key, v in self._written.items() if key not in ALWAYS_LISTED}
        return self._list(written | ALWAYS_LISTED)

    def _list(self, resources: dict[tuple[str, str], str]) -> Iterator[tuple[str, Json]]:
        for (group, resource), version in resources.items():
            api = f"/apis/{group}/{version}" if group else f"/api/{version}"
            try:
                listing = self.lab.api.get(f"{api}/{resource}")
            except NotFound:
                continue
            kind = listing["kind"].removesuffix("List")
            for found in listing["items"]:
                meta = found["metadata"]
                if meta["uid"] not in self._original and (kind, meta["name"]) not in STANDARD:
                    scope = f"/namespaces/{meta['namespace']}" if "namespace" in meta else ""
                    typed = found | {"apiVersion": listing["apiVersion"], "kind": kind}
                    yield f"{api}{scope}/{resource}/{meta['name']}", typed

    def _served(self) -> dict[tuple[str, str], str]:
        return {
            (group["metadata"].get("name", ""), resource["resource"]): version["version"]
            for root in ("/api", "/apis")
            for group in json.loads(self.lab.api.text("GET", root, accept=DISCOVERY))["items"]
            for version in group["versions"]
            for resource in version["resources"]
            if "watch" in resource["verbs"]
        }

    def _read_audit_log(self) -> None:
        with self.lab.control_plane.audit_log.open("rb") as log:
            log.seek(self._offset)
            for line in log:
                if not line.endswith(b"\n"):
                    break
                self._offset += len(line)
                creates = b'"verb":"create"' in line or b'"verb":"patch"' in line
                if creates and line.startswith(b'{"kind"') and MACHINERY.encode() not in line:
                    self._note(json.loads(line))

    def _note(self, event: Json) -> None:
        request = parse_request(event)
        if request.is_write and request.agent != "lab" and request.resource not in NEVER_LISTED:
            target = event["objectRef"]
            key = (target.get("apiGroup", ""), request.resource)
            self._written.setdefault(key, target["apiVersion"])


def _is_derived(found: Json) -> bool:
    """Whether Kubernetes made it, and no tool."""
    metadata = found["metadata"]
    match found["kind"]:
        case "Pod":
            return bool(metadata.get("ownerReferences"))
        case "APIService":
            return "kube-aggregator.kubernetes.io/automanaged" in metadata.get("labels", {})
        case "ClusterRole":
            # Its controller's last write can make an aggregated role again after its deletion.
            managers = {entry["manager"] for entry in metadata.get("managedFields", [])}
            return managers <= {"clusterrole-aggregation-controller"}
    return False


def _expires(found: Json) -> bool:
    return found["apiVersion"] == "batch/v1" and "ttlSecondsAfterFinished" in found["spec"]


def _is_settled(found: Json) -> bool:
    """Whether Kubernetes has done what follows from it, such as making a StatefulSet's claims."""
    metadata, status = found["metadata"], found.get("status", {})
    if _is_derived(found):
        return True
    if "deletionTimestamp" in metadata:
        return False
    if found["apiVersion"] == "apps/v1" and found["kind"] in WORKLOADS:
        return bool(status.get("observedGeneration") == metadata["generation"])
    if _expires(found):
        return "completionTime" in status and found["spec"]["ttlSecondsAfterFinished"] > 0
    return True
