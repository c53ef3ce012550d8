"""A TCP proxy in front of the real API server. TLS and HTTP/2 pass through it untouched."""

import socket
from pathlib import Path

from lab.cluster import Lab
from lab.kubeconfig import write_kubeconfig
from lab.serving import Server, splice


class TcpProxy:
    """Point convoy at .kubeconfig."""

    def __init__(self, lab: Lab, folder: Path, namespace: str) -> None:
        self._accepted: list[socket.socket] = []
        self._silent: set[socket.socket] = set()
        self._silence_new = False
        self._refusing = False
        self._upstream = ("127.0.0.1", lab.control_plane.port)
        self._server = Server(self._relay)
        self.url = f"https://127.0.0.1:{self._server.port}"
        user = {"token": lab.control_plane.tokens["admin"]}
        path = folder / "tcp-proxy.kubeconfig"
        self.kubeconfig = write_kubeconfig(path, self.url, lab.pki.ca, user, namespace)

    @property
    def connections(self) -> int:
        """How many were ever made."""
        return len(self._accepted)

    def go_silent(self, new_too: bool = False) -> None:
        """Open connections lose every byte from now on, as when a NAT forgets them."""
        self._silence_new = new_too
        self._silent.update(self._accepted)

    def resume(self) -> None:
        """New connections work again. Silent ones stay silent."""
        self._silence_new = self._refusing = False

    def refuse(self) -> None:
        """Hang up on open connections, and on new ones until resume()."""
        self._refusing = True
        self.disconnect()

    def disconnect(self) -> None:
        self._server.disconnect()

    def close(self) -> None:
        self._server.close()

    def _relay(self, client: socket.socket, *_: object) -> None:
        self._accepted.append(client)
        if self._refusing:
            return
        if self._silence_new:
            self._silent.add(client)
        with socket.create_connection(self._upstream) as upstream:
            upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            splice(client, upstream, lambda: client not in self._silent)
