"""What Cluster API's core controller does with a MachineDeployment whose strategy is OnDelete."""

import secrets
from contextlib import suppress

from lab.api import Api, Json, NotFound

CORE, INFRA = "cluster.x-k8s.io", "infrastructure.cluster.x-k8s.io"
KINDS = ("MachineDeployment", "MachineSet", "Machine")
DEPLOYMENT_NAME = "cluster.x-k8s.io/deployment-name"


def crd(group: str, kind: str) -> Json:
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1beta2", "served": True, "storage": True, "schema": schema}
    return {
        "metadata": {"name": f"{plural}.{group}", "labels": {f"{CORE}/v1beta2": "v1beta2"}},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [version | {"subresources": {"status": {}}}],
        },
    }


def _name(found: Json) -> str:
    return str(found["metadata"]["name"])


def _owned(objects: list[Json], owner: Json) -> list[Json]:
    """The oldest first."""
    own = [
        o for o in objects if o["metadata"]["ownerReferences"][0]["uid"] == owner["metadata"]["uid"]
    ]
    return sorted(own, key=_name)


def _has(found: Json, annotation: str) -> bool:
    return f"{CORE}/{annotation}" in found["metadata"].get("annotations", {})


class StandIn:
    def __init__(self, api: Api, namespace: str) -> None:
        self._api, self._namespace = api, namespace
        self._made = 0

    def reconcile(self, query: str) -> None:
        deployments, sets, machines = (self._api.get(self._path(k) + query)["items"] for k in KINDS)
        for deployment in deployments:
            own = _owned(sets, deployment)
            if self._report_pause(deployment) or self._scale(deployment, own, machines):
                for each in own:
                    current = each["spec"]["template"] == deployment["spec"]["template"]
                    self._fill(each, _owned(machines, each), current)
        for machine in machines:
            self._run(machine)

    def _path(self, kind: str, name: str = "", group: str = CORE) -> str:
        return f"/apis/{group}/v1beta2/namespaces/{self._namespace}/{kind.lower()}s/{name}".rstrip(
            "/"
        )

    def _create(self, kind: str, owner: Json, spec: Json, **meta: object) -> None:
        self._made += 1
        name = f"{_name(owner)[:30]}-{self._made:04}{secrets.token_hex(1)}"
        reference = {key: owner[key] for key in ("apiVersion", "kind")}
        reference |= {"name": _name(owner), "uid": owner["metadata"]["uid"]}
        labels = owner["spec"]["selector"]["matchLabels"]
        metadata = {"name": name, "labels": labels, "ownerReferences": [reference], **meta}
        body = {"apiVersion": f"{CORE}/v1beta2", "kind": kind, "metadata": metadata, "spec": spec}
        self._api.request("POST", self._path(kind), body)

    def _set_status(self, found: Json, status: Json) -> None:
        if found.get("status") != status:
            path = f"{self._path(found['kind'], _name(found))}/status"
            self._api.request("PATCH", path, {"status": status})

    def _report_pause(self, deployment: Json) -> bool:
        paused = _has(deployment, "paused")
        seen = {"observedGeneration": deployment["metadata"]["generation"]}
        self._set_status(
            deployment, {"conditions": [{"type": "Paused", "status": str(paused)} | seen]}
        )
        return paused

    def _scale(self, deployment: Json, sets: list[Json], machines: list[Json]) -> bool:
        """False if that changed a set. The current one grows, and the oldest shrinks first."""
        spec = deployment["spec"]
        old = [each for each in sets if each["spec"]["template"] != spec["template"]]
        if len(old) == len(sets):
            copied = {key: spec[key] for key in ("selector", "template")}
            self._create("MachineSet", deployment, copied | {"replicas": 0})
            return False
        ordered = old + [each for each in sets if each not in old]
        sizes = [min(s["spec"]["replicas"], len(_owned(machines, s))) for s in old]
        sizes.append(ordered[-1]["spec"]["replicas"])
        sizes[-1] += max(spec["replicas"] - sum(sizes), 0)
        for at in range(len(sizes)):
            sizes[at] -= min(sizes[at], sum(sizes) - spec["replicas"])
        changed = [
            (s, n) for s, n in zip(ordered, sizes, strict=True) if s["spec"]["replicas"] != n
        ]
        for each, size in changed:
            version = {"resourceVersion": each["metadata"]["resourceVersion"]}
            patch = {"metadata": version, "spec": {"replicas": size}}
            self._api.request("PATCH", self._path("MachineSet", _name(each)), patch)
        return not changed

    def _fill(self, machine_set: Json, machines: list[Json], current: bool) -> None:
        surplus = len(machines) - machine_set["spec"]["replicas"]
        for _ in range(-surplus if current else 0):
            spec = machine_set["spec"]["template"]["spec"]
            self._create("Machine", machine_set, spec, finalizers=["machine.cluster.x-k8s.io"])
        machines.sort(
            key=lambda m: ("deletionTimestamp" not in m["metadata"], not _has(m, "delete-machine"))
        )
        for machine in machines[: max(surplus, 0)]:
            self._api.request("DELETE", self._path("Machine", _name(machine)))

    def _run(self, machine: Json) -> None:
        api, meta = self._api, machine["metadata"]
        own, theirs = (
            self._path("Machine", meta["name"]),
            self._path("LabMachine", meta["name"], INFRA),
        )
        if "deletionTimestamp" in meta:
            try:
                api.request("DELETE", theirs)
            except NotFound:
                api.request("PATCH", own, {"metadata": {"finalizers": None}})
        elif "status" not in machine:
            name = machine["spec"]["infrastructureRef"]["name"]
            spec = api.get(self._path("LabMachineTemplate", name, INFRA))["spec"]["template"][
                "spec"
            ]
            body = {"apiVersion": f"{INFRA}/v1beta2", "kind": "LabMachine", "spec": spec}
            metadata = {"name": meta["name"], "labels": meta["labels"]}
            api.request(
                "POST", self._path("LabMachine", group=INFRA), body | {"metadata": metadata}
            )
            self._set_status(machine, {"phase": "Provisioning"})
        elif machine["status"]["phase"] != "Running":
            with suppress(KeyError):
                api.request(
                    "PATCH", own, {"spec": {"providerID": api.get(theirs)["spec"]["providerID"]}}
                )
                self._set_status(machine, {"phase": "Running"})
