"""The cluster as a test sees it: stock kubectl for changes, direct reads for cheap polling."""

import contextlib
import json
from pathlib import Path
from urllib.parse import urlencode

from lab.api import ApiError, Json, NotFound
from lab.cluster import Lab
from lab.files import Content, to_yaml
from lab.kubeconfig import write_kubeconfig
from lab.tools import Arg, run
from lab.wait import wait_for
from support.manifests import annotated, manifest

DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Kube:
    """Acts in one namespace. A kind is a Kind or a plural, in any case, with an optional .group."""

    def __init__(self, lab: Lab, namespace: str) -> None:
        self.lab = lab
        self.namespace = namespace
        self._collections: dict[str, str] = {}

    def within(self, namespace: str) -> "Kube":
        return Kube(self.lab, namespace)

    def kubectl(self, *args: Arg, stdin: str = "") -> str:
        """Its output; a RuntimeError with its complaint if it fails."""
        env = self.env | {"GOGC": "off", "GOMAXPROCS": "1"}
        return run("kubectl", *args, env=env, stdin=stdin)

    @property
    def env(self) -> dict[str, str]:
        """Unlike -n, a namespace in the context lets a manifest name another."""
        path = self.lab.folder / f"{self.namespace}.kubeconfig"
        if not path.exists():
            self._write_kubeconfig(path, self.lab.control_plane.tokens["admin"])
        return self.lab.env | {"KUBECONFIG": str(path)}

    def apply(self, *contents: Content, server_side: bool = False) -> None:
        """As `kubectl apply`, which is started only for what cannot simply be created."""
        left: list[str | Json] = []
        for content in contents:
            left += [content] if isinstance(content, str | dict) else content
        while left and not server_side and self._create(left[0]):
            del left[0]
        if left:
            mode = ["--server-side"] if server_side else []
            self.kubectl("apply", *mode, "-f", "-", stdin=to_yaml(*left))

    def get(self, kind: str, name: str) -> Json:
        """The object, with its managedFields; NotFound, a LookupError, if there is none."""
        return self.lab.api.get(self.path(kind, name))

    def exists(self, kind: str, name: str) -> bool:
        try:
            self.get(kind, name)
        except NotFound:
            return False
        return True

    def is_going(self, kind: str, name: str) -> bool:
        """Being deleted, or gone."""
        try:
            return "deletionTimestamp" in self.get(kind, name)["metadata"]
        except NotFound:
            return True

    def items(self, kind: str, selector: str = "") -> list[Json]:
        query = urlencode({"labelSelector": selector})
        return list(self.lab.api.get(f"{self.path(kind)}?{query}")["items"])

    def names(self, kind: str, selector: str = "") -> list[str]:
        return [item["metadata"]["name"] for item in self.items(kind, selector)]

    def uid(self, kind: str, name: str) -> str:
        return str(self.get(kind, name)["metadata"]["uid"])

    def patch(self, kind: str, name: str, patch: Json, subresource: str = "") -> Json:
        """A JSON merge patch."""
        return self.lab.api.request("PATCH", self.path(kind, name, subresource), patch)

    def delete(self, kind: str, name: str) -> None:
        """Ask for the deletion, without waiting for finalizers."""
        self.lab.api.request("DELETE", self.path(kind, name), {"propagationPolicy": "Background"})

    def purge(self, *kinds: str) -> None:
        """Delete every object of those kinds, in that order, whatever finalizers it has."""
        for kind in kinds:
            for name in self.names(kind):
                with contextlib.suppress(NotFound):
                    self.patch(kind, name, {"metadata": {"finalizers": None}})
                    self.delete(kind, name)

    def wait_condition(
        self, kind: str, name: str, condition: str, status: str = "True", reason: str = ""
    ) -> Json:
        """Wait for a condition about the current generation, and return that condition."""
        __tracebackhide__ = True

        def reached() -> Json:
            live = self.get(kind, name)
            generation = live["metadata"].get("generation")
            for found in live.get("status", {}).get("conditions") or []:
                current = found.get("observedGeneration", generation) == generation
                matches = (found["type"], found["status"]) == (condition, status)
                if current and matches and reason in ("", found.get("reason")):
                    return dict(found)
            raise LookupError(f"generation {generation}, status {json.dumps(live.get('status'))}")

        return wait_for(reached, f"{kind}/{name} to have {condition}={status} {reason}")

    def wait_gone(self, kind: str, name: str) -> None:
        __tracebackhide__ = True
        wait_for(lambda: not self.exists(kind, name), f"{kind}/{name} to be gone")

    def set_outcome(self, image: str, outcome: str) -> None:
        """Make present and future containers whose image starts so be ok, hold, crash and so on."""
        self.lab.kubelets.set_outcome(self.namespace, image, outcome)

    def account_kubeconfig(self, name: str, rules: list[Json]) -> Path:
        """A kubeconfig for a new service account that has only these rules, in this namespace."""
        rbac = "rbac.authorization.k8s.io"
        self.apply(
            manifest("v1", "ServiceAccount", name),
            manifest(f"{rbac}/v1", "Role", name, rules=rules),
            manifest(
                f"{rbac}/v1",
                "RoleBinding",
                name,
                roleRef={"apiGroup": rbac, "kind": "Role", "name": name},
                subjects=[{"kind": "ServiceAccount", "name": name, "namespace": self.namespace}],
            ),
        )
        token = self.kubectl("create", "token", name).strip()
        return self._write_kubeconfig(self.lab.folder / f"{self.namespace}.{name}.config", token)

    def path(self, kind: str, *rest: str) -> str:
        """The URL path of a kind's collection, or of something in it."""
        if kind.lower() not in self._collections:
            self._discover()
        if kind.lower() not in self._collections:
            raise NotFound(404, f"the server has no kind {kind}")
        return "/".join([self._collections[kind.lower()], *filter(None, rest)])

    def _create(self, wanted: str | Json) -> bool:
        """Sends the request that kubectl would, without the 0.1 s that kubectl takes to start."""
        if isinstance(wanted, str) or "namespace" in wanted["metadata"]:
            return False
        group = wanted["apiVersion"].rpartition("/")[0]
        try:
            path = self.path(f"{wanted['kind']}.{group}")
            metadata = {"annotations": {}} | wanted["metadata"]
            if "/namespaces/" in path:
                metadata["namespace"] = self.namespace
            applied = wanted | {"metadata": metadata}
            note = json.dumps(applied, sort_keys=True, separators=(",", ":")) + "\n"
            query = "?fieldManager=kubectl-client-side-apply&fieldValidation=Strict"
            self.lab.api.text("POST", path + query, annotated(applied, {LAST_APPLIED: note}))
        except ApiError:
            return False
        return True

    def _discover(self) -> None:
        for root in ("/api", "/apis"):
            for group in json.loads(self.lab.api.text("GET", root, accept=DISCOVERY))["items"]:
                for version in group["versions"]:
                    self._learn(root, group["metadata"].get("name", ""), version)

    def _learn(self, root: str, group: str, version: Json) -> None:
        base = "/".join(filter(None, (root, group, version["version"])))
        for resource in version.get("resources", []):
            scope = f"/namespaces/{self.namespace}" if resource["scope"] == "Namespaced" else ""
            plural, kind = resource["resource"], resource["responseKind"]["kind"].lower()
            for name in (plural, kind, *resource.get("shortNames", [])):
                # Discovery lists preferred groups and versions first.
                for key in (name, f"{name}.{group}"):
                    self._collections.setdefault(key, f"{base}{scope}/{plural}")

    def _write_kubeconfig(self, path: Path, token: str) -> Path:
        server = self.lab.control_plane.url
        return write_kubeconfig(path, server, self.lab.pki.ca, {"token": token}, self.namespace)
