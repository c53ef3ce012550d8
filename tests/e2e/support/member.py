"""A member cluster for the length of one test."""

from typing import Any

from lab.api import Json
from lab.cluster import Lab
from lab.kubeconfig import inline_kubeconfig
from support import manifests as m
from support.kube import Kube
from support.tcp_proxy import TcpProxy


class Member:
    """home is the cluster of the controller, where the Cluster objects go."""

    def __init__(self, lab: Lab, home: Kube) -> None:
        self.lab = lab
        self._home = home
        lab.create_namespace(home.namespace)
        self.kube = Kube(lab, home.namespace)
        self.audit = lab.audit()
        self.proxy = TcpProxy(lab, lab.folder, home.namespace)

    def kubeconfig(self, user: Json | None = None, server: str = "") -> str:
        user = user or {"token": self.lab.control_plane.tokens["admin"]}
        return inline_kubeconfig(server or self.proxy.url, self.lab.pki.ca, user)

    def objects(
        self, name: str, labels: dict[str, str] | None = None, kubeconfig: str = "", **spec: Any
    ) -> list[Json]:
        """The Secret and the Cluster that lead here."""
        cluster = m.remote_cluster(name, **spec)
        cluster["metadata"]["labels"] = labels or {}
        return [m.secret(f"{name}-kubeconfig", kubeconfig=kubeconfig or self.kubeconfig()), cluster]

    def register(
        self, name: str, labels: dict[str, str] | None = None, kubeconfig: str = "", **spec: Any
    ) -> None:
        self._home.apply(*self.objects(name, labels, kubeconfig, **spec))

    def down(self) -> None:
        self.proxy.refuse()

    def up(self) -> None:
        self.proxy.resume()

    def close(self) -> None:
        self.proxy.close()
        self.lab.empty_namespace(self.kube.namespace)
