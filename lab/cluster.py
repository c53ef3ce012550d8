"""The whole lab, started and stopped as one."""

import re
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from lab import nodes
from lab.api import ApiError
from lab.audit import Audit
from lab.control_plane import ControlPlane
from lab.egress import Egress
from lab.kubelets import Kubelets
from lab.pki import Pki
from lab.sources import Sources
from lab.tools import Arg, environment, run
from lab.wait import wait_for

# These spare what the controller manager would make again.
RESTORED = {
    "configmaps": "?fieldSelector=metadata.name!=kube-root-ca.crt",
    "serviceaccounts": "?fieldSelector=metadata.name!=default",
}


class Lab:
    """Use as `with Lab(folder) as lab`. All of its state and logs are in that folder.

    controllers=False leaves out the controller manager and the scheduler, and nodes=0 the
    kubelets. pod_delay is the seconds that a Pod takes to start, and to go. cores limits each
    program of the control plane; on one core they do the same work in much less CPU time.
    """

    def __init__(
        self,
        folder: Path,
        *,
        controllers: bool = True,
        nodes: int = 2,
        pod_delay: float = 0.05,
        audited: bool = True,
        cores: int = 0,
    ) -> None:
        self.folder = folder.absolute()
        self.kubeconfig = self.folder / "kubeconfig"
        self.env = environment(self.folder) | {"KUBECONFIG": str(self.kubeconfig)}
        self._controllers = controllers
        self._node_count = nodes
        self._pod_delay = pod_delay
        self._audited = audited
        self._cores = cores
        self._log_offsets: dict[str, int] = {}

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            self._start(undo)
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def audit(self) -> Audit:
        """The audit log from now on."""
        return Audit(self.control_plane.audit_log, self.api)

    def kubectl(self, *args: Arg, stdin: str = "") -> str:
        return run("kubectl", *args, env=self.env, stdin=stdin)

    def create_namespace(self, name: str) -> None:
        if self._audited:
            self._log_offsets[name] = self.control_plane.audit_log.stat().st_size
        self.api.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        if self._controllers:
            self._wait_for_account(name)

    def empty_namespace(self, name: str) -> None:
        """Deletes what was written there, but for events. Deleting it would visit every kind."""
        written = (
            rf'"requestURI":"(/api[^"?]*/namespaces/{name}/\w+)[^"]*","verb":"(?:create|patch)"'
        )
        with self.control_plane.audit_log.open() as log:
            log.seek(self._log_offsets[name])
            collections = set(re.findall(written, log.read()))
        # Workloads come before the Pods that they would make again.
        for collection in sorted(collections, reverse=True):
            resource = collection.rpartition("/")[2]
            if resource == "events":
                continue
            query = RESTORED.get(resource, "")
            # A kind may be gone, or be one that is never stored.
            with suppress(ApiError):
                self.api.text("DELETE", collection + query, {"propagationPolicy": "Background"})

    def _start(self, undo: ExitStack) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o700)
        self.pki = Pki(self.folder / "pki")
        self.egress = Egress()
        undo.callback(self.egress.close)
        self.sources = Sources(self.folder / "sources", self.pki)
        undo.callback(self.sources.close)

        plane = ControlPlane(self.folder, self.pki, self.egress, self._audited, self._cores)
        self.control_plane = plane
        undo.callback(plane.stop)
        plane.start_etcd()
        plane.start_api_server()
        plane.kubeconfig("admin", self.kubeconfig)
        self.api = plane.api("admin")

        if self._node_count:
            self.kubelets = Kubelets(
                plane.api("kubelet"), self.pki, self._node_count, self._pod_delay
            )
            undo.callback(self.kubelets.stop)
            self.kubelets.start()
        if self._controllers:
            plane.start_controllers()
            self._wait_for_account("default")
            wait_for(lambda: nodes.schedulable(self.api), "the Nodes to be schedulable")

    def _wait_for_account(self, namespace: str) -> None:
        """Pods are refused until the controller manager has made the default account."""

        def exists() -> object:
            self.control_plane.require_running()
            return self.api.get(f"/api/v1/namespaces/{namespace}/serviceaccounts/default")

        wait_for(exists, f"the default service account of {namespace}", timeout=120)
