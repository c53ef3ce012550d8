"""The lab's cloud as an infrastructure provider of Cluster API, in one namespace."""

import json
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from lab.api import UNREACHABLE, ApiError, Json, NotFound
from lab.cloud import Cloud
from lab.cloud_machines import FIRST_IMAGE, Group, Machine
from lab.cluster import Lab
from lab.cluster_api_stand_in import CORE, DEPLOYMENT_NAME, INFRA, KINDS, StandIn, crd
from lab.kubeconfig import inline_kubeconfig
from lab.process import Process
from lab.serving import free_port, is_listening
from lab.wait import wait_for

PROGRAM = "cluster-api-manager"
CLUSTER = "lab"
OWN_KINDS = ("LabCluster", "LabControlPlane", "LabMachine", "LabMachineTemplate")


class ClusterApi:
    """With peers, Cluster API's own core controller runs; otherwise a stand-in for it.

    That folder has the program in bin/, its CRDs in crds/cluster-api, and its webhook
    configurations in crds/cluster-api-webhooks.yaml.
    """

    def __init__(self, lab: Lab, cloud: Cloud, namespace: str, peers: Path | None = None) -> None:
        self.flags = ("--cloud-provider", "cluster-api", "--cloud-namespace", namespace)
        self.controller: Process | None = None
        self._lab, self._cloud, self._namespace = lab, cloud, namespace
        self.only = ""  # the one group to look after, as each costs time at every change
        self._groups: dict[str, Group] = {}
        self._machines: dict[str, Machine] = {}
        self._stopped, self._due = threading.Event(), threading.Event()
        self._stand_in = None if peers else StandIn(lab.api, namespace)
        kinds = [(INFRA, kind) for kind in OWN_KINDS] + [(CORE, k) for k in KINDS if not peers]
        for group, kind in kinds:
            with suppress(ApiError):  # an earlier one has made it
                path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
                lab.api.request("POST", path, crd(group, kind))
        if peers:
            self._start_controller(peers)
        for group, kind in kinds:
            wait_for(partial(lab.api.get, self.path(kind, group=group)))
        if peers:
            self._create_cluster()
        watched = [self.path(kind) for kind in KINDS] + [self.path("LabMachine", group=INFRA)]
        for path in watched:
            threading.Thread(target=self._watch, args=(path,), daemon=True).start()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def path(self, kind: str, name: str = "", group: str = CORE) -> str:
        return f"/apis/{group}/v1beta2/namespaces/{self._namespace}/{kind.lower()}s/{name}".rstrip(
            "/"
        )

    def add_template(self, image: str) -> None:
        """It is named as its image is."""
        with suppress(ApiError):
            self._create(
                INFRA, "LabMachineTemplate", image, spec={"template": {"spec": {"image": image}}}
            )

    def add_group(self, name: str, size: int, strategy: str = "OnDelete", **settings: Any) -> Group:
        """A MachineDeployment, whose replicas are the group's desired size."""
        group = self._groups[name] = self._cloud.add_group(name, 0, launches=False, **settings)
        self.add_template(FIRST_IMAGE)
        labels = {"cluster.x-k8s.io/cluster-name": CLUSTER, DEPLOYMENT_NAME: name}
        template = {"apiGroup": INFRA, "kind": "LabMachineTemplate", "name": FIRST_IMAGE}
        machine = {
            "clusterName": CLUSTER,
            "bootstrap": {"dataSecretName": "none"},
            "infrastructureRef": template,
        }
        spec = {
            "clusterName": CLUSTER,
            "replicas": size,
            "selector": {"matchLabels": labels},
            "rollout": {"strategy": {"type": strategy}},
            "template": {"metadata": {"labels": labels}, "spec": machine},
        }
        metadata = {"name": name, "labels": labels}
        self._create(CORE, "MachineDeployment", name, spec=spec, metadata=metadata)
        wait_for(lambda: self.phases(group) == ["Running"] * size, f"the Machines of {name}", 120)
        self._cloud.resize(group, size)
        return group

    def phases(self, group: Group) -> list[str]:
        """A Machine's status says Running for a moment after it has been deleted."""
        found = self._lab.api.get(
            f"{self.path('Machine')}?labelSelector={DEPLOYMENT_NAME}={group.name}"
        )
        return [
            "Deleting"
            if "deletionTimestamp" in each["metadata"]
            else each.get("status", {}).get("phase", "")
            for each in found["items"]
        ]

    def deployment(self, group: Group) -> Json:
        return self._lab.api.get(self.path("MachineDeployment", group.name))

    def close(self) -> None:
        self._stopped.set()
        self._due.set()
        self._worker.join()
        if self.controller:
            self.controller.kill()

    def _create(self, group: str, kind: str, name: str, **parts: Json) -> None:
        body = {"apiVersion": f"{group}/v1beta2", "kind": kind, "metadata": {"name": name}, **parts}
        self._lab.api.request("POST", self.path(kind, group=group), body)
        if "status" in parts:
            self._lab.api.request("PATCH", f"{self.path(kind, name, group)}/status", parts)

    def _start_controller(self, peers: Path) -> None:
        lab, port = self._lab, free_port()
        lab.kubectl("apply", "--server-side", "-f", peers / "crds" / "cluster-api")
        lab.kubectl("wait", "--for=condition=Established", "crd", "--all")
        command = [
            str(peers / "bin" / PROGRAM),
            f"--webhook-port={port}",
            f"--webhook-cert-dir={lab.pki.server_cert.parent}",
            f"--webhook-cert-name={lab.pki.server_cert.name}",
            f"--webhook-key-name={lab.pki.server_key.name}",
            f"--health-addr=127.0.0.1:{free_port()}",
            "--diagnostics-address=0",
        ]
        controller = self.controller = Process(command, lab.folder / "cluster-api.log", lab.env)

        def listens() -> bool:
            controller.require_running()
            return is_listening(port)

        wait_for(listens, "Cluster API's webhooks", 120)
        inline = yaml.safe_load(inline_kubeconfig("", lab.pki.ca, {}))
        authority = inline["clusters"][0]["cluster"]["certificate-authority-data"]
        for each in yaml.safe_load_all((peers / "crds" / "cluster-api-webhooks.yaml").read_text()):
            for hook in each["webhooks"]:
                url = f"https://127.0.0.1:{port}{hook['clientConfig']['service']['path']}"
                hook["clientConfig"] = {"url": url, "caBundle": authority}
            lab.kubectl("apply", "-f", "-", stdin=json.dumps(each))

    def _create_cluster(self) -> None:
        """The lab manages itself."""
        lab, plane = self._lab, self._lab.control_plane
        kubeconfig = inline_kubeconfig(plane.url, lab.pki.ca, {"token": plane.tokens["admin"]})
        labels = {"cluster.x-k8s.io/cluster-name": CLUSTER}
        secret = {
            "metadata": {"name": f"{CLUSTER}-kubeconfig", "labels": labels},
            "stringData": {"value": kubeconfig},
        }
        lab.api.request("POST", f"/api/v1/namespaces/{self._namespace}/secrets", secret)
        up = {"initialization": {"provisioned": True, "controlPlaneInitialized": True}}
        spec: Json = {
            "controlPlaneEndpoint": {"host": "127.0.0.1", "port": int(plane.url.rpartition(":")[2])}
        }
        for field, kind in (
            ("infrastructureRef", "LabCluster"),
            ("controlPlaneRef", "LabControlPlane"),
        ):
            self._create(
                INFRA, kind, CLUSTER, spec={}, status=up | {"externalManagedControlPlane": True}
            )
            spec[field] = {"apiGroup": INFRA, "kind": kind, "name": CLUSTER}
        self._create(CORE, "Cluster", CLUSTER, spec=spec)

    def _watch(self, path: str) -> None:
        for _ in self._lab.api.follow(path, self._stopped):
            self._due.set()

    def _work(self) -> None:
        """Boots and conflicts have no event, so it looks again soon after either."""
        again = False
        while not self._stopped.is_set():
            self._due.wait(0.05 if again else None)
            self._due.clear()
            try:
                query = f"?labelSelector={DEPLOYMENT_NAME}={self.only}" if self.only else ""
                if self._stand_in:
                    self._stand_in.reconcile(query)
                listed = self._lab.api.get(self.path("LabMachine", group=INFRA) + query)["items"]
                again = sum(not self._provide(each) for each in listed) > 0
            except (ApiError, *UNREACHABLE):
                again = True

    def _provide(self, wanted: Json) -> bool:
        """Whether the machine is as it should be."""
        meta, api = wanted["metadata"], self._lab.api
        path = self.path("LabMachine", meta["name"], INFRA)
        machine = self._machines.get(meta["uid"])
        if "deletionTimestamp" in meta:
            if machine:
                self._cloud.terminate(machine)
                # As a cloud's controller manager does, also for a Node that no Machine names.
                with suppress(NotFound):
                    api.request("DELETE", f"/api/v1/nodes/{machine.name}")
            api.request("PATCH", path, {"metadata": {"finalizers": None}})
        elif not machine:
            api.request("PATCH", path, {"metadata": {"finalizers": ["convoy.lab/machine"]}})
            group = self._groups[meta["labels"][DEPLOYMENT_NAME]]
            self._machines[meta["uid"]] = self._cloud.launch(group, wanted["spec"]["image"])
        elif machine.state == "InService" and "initialization" not in wanted.get("status", {}):
            api.request("PATCH", path, {"spec": {"providerID": machine.provider_id}})
            api.request(
                "PATCH", f"{path}/status", {"status": {"initialization": {"provisioned": True}}}
            )
        return bool(machine and machine.state != "Pending")
